// The small formats that labels and annotations hold.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

namespace allot::kube::detail {

// Some builds of Abseil have a `string_view` of their own, which does not convert.
[[nodiscard]] inline absl::string_view to_absl(std::string_view text) { return {text.data(), text.size()}; }

template <std::integral Number>
[[nodiscard]] Number to_absl(Number number) {
  return number;
}

template <class... Parts>
[[nodiscard]] std::string concat(const Parts&... parts) {
  return absl::StrCat(to_absl(parts)...);
}

/// `to = text`. A value that is reused mostly has the right length already, and then this takes half the time.
inline void refill(std::string& to, std::string_view text) {
  if (to.size() != text.size()) to.resize(text.size());
  text.copy(to.data(), text.size());
}

/// An optional sign and decimal digits, within 64 bits.
[[nodiscard]] inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

[[nodiscard]] inline std::optional<bool> parse_boolean(std::string_view text) {
  for (const std::string_view word : {"1", "t", "T", "true", "True", "TRUE"}) {
    if (text == word) return true;
  }
  for (const std::string_view word : {"0", "f", "F", "false", "False", "FALSE"}) {
    if (text == word) return false;
  }
  return std::nullopt;
}

[[nodiscard]] inline std::string lower_case(std::string_view text) { return absl::AsciiStrToLower(to_absl(text)); }

[[nodiscard]] inline std::string_view without_blanks(std::string_view text) {
  const absl::string_view stripped = absl::StripAsciiWhitespace(to_absl(text));
  return {stripped.data(), stripped.size()};
}

/// The items of a comma-separated list, without the blanks around them. An empty text has none.
[[nodiscard]] inline std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  if (text.empty()) return items;
  for (const absl::string_view item : absl::StrSplit(to_absl(text), ',')) {
    items.push_back(without_blanks({item.data(), item.size()}));
  }
  return items;
}

}  // namespace allot::kube::detail
