// Plain values as bytes and back. A struct takes part through a `StoredFields` that both directions share.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/model/domain.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/time.hpp"

namespace allot::detail {

/// The checksum of zlib and Ethernet.
[[nodiscard]] constexpr std::uint32_t crc32_of(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) != 0 ? 0xedb88320U : 0U);
  }
  return ~crc;
}

/// Specialise it with `static void visit(auto& value, auto& codec)`, which calls `codec(fields...)`.
template <class T>
struct StoredFields;

/// The highest value of an enum. Specialise it for one that has no `Spelling`.
template <class Enum>
inline constexpr std::int64_t kLastValue = static_cast<std::int64_t>(Spelling<Enum>::kWords.size()) - 1;

/// Numbers are zigzag varints. Texts and lists follow their length, and optional values a 0 or a 1.
template <class = Lazy>
class ByteWriter {
 public:
  explicit ByteWriter(std::string& bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

 private:
  void number(std::int64_t value) {
    std::uint64_t rest = static_cast<std::uint64_t>(value) << 1U ^ (value < 0 ? ~std::uint64_t{0} : 0);
    for (; rest >= 0x80; rest >>= 7U) bytes_ += static_cast<char>(rest | 0x80U);
    bytes_ += static_cast<char>(rest);
  }

  void write(Seconds value) { number(value.count()); }
  void write(Time value) { write(value.time_since_epoch()); }
  void write(const std::string& text) {
    number(std::ssize(text));
    bytes_ += text;
  }
  void write(const Labels& labels) {
    number(std::ssize(labels));
    for (const auto& [key, value] : labels) (*this)(key, value);
  }
  template <class T>
  void write(const std::vector<T>& list) {
    number(std::ssize(list));
    for (const T& element : list) write(element);
  }
  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_class_v<T>) {
      StoredFields<T>::visit(value, *this);
    } else {
      number(static_cast<std::int64_t>(value));
    }
  }

  std::string& bytes_;
};

/// Reads into values that are as constructed. After the first thing that makes no sense, it reads only zeros.
template <class = Lazy>
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (read(values), ...);
  }

  /// Whether all made sense, and nothing is left over.
  [[nodiscard]] bool complete() const { return sound_ && rest_.empty(); }

 private:
  std::int64_t number(std::int64_t least, std::int64_t most) {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; sound_ && shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte >= 0x80) continue;
      const auto value = static_cast<std::int64_t>(bits >> 1U ^ (0 - (bits & 1U)));
      if (value >= least && value <= most) return value;
      break;
    }
    sound_ = false;
    return 0;
  }

  // Every element takes a byte at least.
  std::size_t length() {
    const auto count = static_cast<std::size_t>(number(0, std::ssize(rest_)));
    sound_ &= count <= rest_.size();
    return sound_ ? count : 0;
  }

  void read(Seconds& value) { value = Seconds{number(INT64_MIN, INT64_MAX)}; }
  void read(Time& value) { value = Time{Seconds{number(INT64_MIN, INT64_MAX)}}; }
  void read(std::string& text) {
    const std::size_t size = length();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  void read(Labels& labels) {
    for (std::size_t left = length(); left > 0 && sound_; --left) {
      std::string key;
      read(key);
      read(labels[key]);
    }
  }
  template <class T>
  void read(std::vector<T>& list) {
    for (std::size_t left = length(); left > 0 && sound_; --left) read(list.emplace_back());
  }
  template <class T>
  void read(std::optional<T>& value) {
    if (number(0, 1) != 0) read(value.emplace());
  }
  template <class T>
  void read(T& value) {
    if constexpr (std::is_class_v<T>) {
      StoredFields<T>::visit(value, *this);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(number(0, kLastValue<T>));
    } else {
      value = static_cast<T>(number(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    }
  }

  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace allot::detail
