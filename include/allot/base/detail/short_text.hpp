// Names are short, and calling the C library to copy or compare them costs more than doing it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

namespace allot::detail {

/// These two are for texts of `kWidth` to `2 * kWidth` characters.
template <std::size_t kWidth>
void copy_ends(char* to, std::string_view text) {
  std::memcpy(to, text.data(), kWidth);
  std::memcpy(to + text.size() - kWidth, text.data() + text.size() - kWidth, kWidth);
}

template <std::size_t kWidth>
[[nodiscard, gnu::always_inline]] inline bool same_ends(std::string_view a, std::string_view b) {
  const std::size_t last = a.size() - kWidth;
  return std::memcmp(&a[0], &b[0], kWidth) == 0 && std::memcmp(&a[last], &b[last], kWidth) == 0;
}

[[nodiscard, gnu::always_inline]] inline bool same_text(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 16) return std::memcmp(a.data(), b.data(), size) == 0;
  if (size >= 8) return same_ends<8>(a, b);
  if (size >= 4) return same_ends<4>(a, b);
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

/// `a == b`, for a type of the user's that may be text.
template <class T>
[[nodiscard, gnu::always_inline]] inline bool same(const T& a, const T& b) {
  if constexpr (std::same_as<T, std::string>) {
    return same_text(a, b);
  } else {
    return a == b;
  }
}

[[gnu::always_inline]] inline void copy_text(char* to, std::string_view text) {
  if (text.size() > 16) {
    std::memcpy(to, text.data(), text.size());
  } else if (text.size() >= 8) {
    copy_ends<8>(to, text);
  } else if (text.size() >= 4) {
    copy_ends<4>(to, text);
  } else if (text.size() >= 2) {
    copy_ends<2>(to, text);
  } else if (!text.empty()) {
    *to = text.front();
  }
}

/// Quick if `to` has the right length already, as it mostly has in a reused value.
[[gnu::always_inline]] inline void refill(std::string& to, std::string_view text) {
  if (to.size() == text.size()) {
    copy_text(to.data(), text);
  } else {
    to.assign(text);
  }
}

}  // namespace allot::detail
