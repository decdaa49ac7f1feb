// A `Status` as bytes to store, which every later release reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "allot/engine/detail/status_fields.hpp"
#include "allot/model/detail/errors.hpp"
#include "allot/model/status.hpp"

namespace allot {
namespace detail {

inline constexpr std::string_view kStatusMark = "ALST";
inline constexpr char kStatusVersion = 1;

/// The CRC-32 of `bytes`, lowest byte first.
[[nodiscard]] inline std::string seal_of(std::string_view bytes) {
  const std::uint32_t crc = crc32_of(bytes);
  return {static_cast<char>(crc), static_cast<char>(crc >> 8U), static_cast<char>(crc >> 16U),
          static_cast<char>(crc >> 24U)};
}

}  // namespace detail

/// The bytes are not text: `ALST`, a byte for the version, the fields, and a CRC-32 of all that. Equal statuses give
/// equal bytes on every machine.
template <class Later = detail::Lazy>
[[nodiscard]] std::string encode_status(const Status& status) {
  std::string bytes(detail::kStatusMark);
  bytes += detail::kStatusVersion;
  detail::ByteWriter<Later> writer(bytes);
  writer(status);
  return bytes += detail::seal_of(bytes);
}

/// Refuses, with `kInvalid`, bytes that are damaged, cut short or of a later version.
template <class Later = detail::Lazy>
[[nodiscard]] Result<Status> decode_status(std::string_view bytes) {
  constexpr std::size_t kHead = detail::kStatusMark.size() + 1;
  constexpr std::size_t kSeal = 4;
  if (!bytes.starts_with(detail::kStatusMark)) return detail::invalid("bytes", "are not a stored status");
  if (bytes.size() < kHead + kSeal || !bytes.ends_with(detail::seal_of(bytes.substr(0, bytes.size() - kSeal)))) {
    return detail::invalid("bytes", "are damaged or cut short: their checksum is wrong");
  }
  if (const auto version = static_cast<unsigned char>(bytes[kHead - 1]); version != detail::kStatusVersion) {
    return detail::invalid("bytes", "are of version " + std::to_string(version) + ", which this release cannot read");
  }
  Status status;
  detail::ByteReader<Later> reader(bytes.substr(kHead, bytes.size() - kHead - kSeal));
  reader(status);
  if (!reader.complete()) return detail::invalid("bytes", "have a field that this release cannot read");
  return status;
}

}  // namespace allot
