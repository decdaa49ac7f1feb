// Plain structs as bytes that mean nothing outside this process.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "allot/kube/api/pod.hpp"
#include "allot/kube/detail/fields.hpp"
#include "allot/kube/detail/fingerprint.hpp"

namespace allot::kube::detail {

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
using WordsOf = std::array<std::uint64_t, (sizeof(T) + 7) / 8>;

class Packer {
 public:
  explicit Packer(std::string& out) : bytes_(out) {}

  void operator()(const auto&... values) { (write(values), ...); }
  void flush() { bytes_.flush(); }

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      bytes_(static_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, std::string>) {
      bytes_(std::string_view(value));
    } else if constexpr (Optional<T>) {
      write(value.has_value());
      if (value) write(*value);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      WordsOf<T> words{};
      std::memcpy(words.data(), &value, sizeof value);
      for (const std::uint64_t word : words) write(word);
    } else if constexpr (std::is_aggregate_v<T>) {
      visit_fields(value, *this);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else {
      write(value.size());
      for (const auto& item : value) write(item);
    }
  }

  ByteWriter bytes_;
};

/// Reads into values that have their defaults still.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : bytes_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }

 private:
  template <class T>
  void read(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(bytes_.number());
    } else if constexpr (std::same_as<T, std::string>) {
      bytes_(value);
    } else if constexpr (Optional<T>) {
      value.reset();
      if (bytes_.number() != 0) read(value.emplace());
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      WordsOf<T> words{};
      for (std::uint64_t& word : words) read(word);
      std::memcpy(static_cast<void*>(&value), words.data(), sizeof value);
    } else if constexpr (std::is_aggregate_v<T>) {
      visit_fields(value, *this);
    } else if constexpr (requires(std::string name) { value[name]; }) {
      for (std::uint64_t left = bytes_.number(); left > 0; --left) {
        std::string name;
        read(name);
        read(value[std::move(name)]);
      }
    } else {
      value.resize(bytes_.number());
      for (auto& item : value) read(item);
    }
  }

  ByteReader bytes_;
};

}  // namespace allot::kube::detail
