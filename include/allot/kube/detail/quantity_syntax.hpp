// The text of a quantity: docs/rules/jobs.md 1.1.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace allot::kube {

/// The family of suffixes that a quantity is printed with.
enum class QuantityFormat : std::uint8_t { kDecimalSi = 0, kBinarySi = 1, kDecimalExponent = 2 };

namespace detail {

inline constexpr int kBeyondExponents = 1000;

inline constexpr auto kDecimalSuffixes =
    std::to_array<std::string_view>({"n", "u", "m", "", "k", "M", "G", "T", "P", "E"});
inline constexpr auto kBinarySuffixes = std::to_array<std::string_view>({"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"});

struct Suffix {
  QuantityFormat format = QuantityFormat::kDecimalSi;
  int power = 0;  ///< Of 1024 for `kBinarySi`, else of 10.
};

[[nodiscard]] inline std::string_view take_digits(std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && text[size] >= '0' && text[size] <= '9') ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

/// `digits` with that suffix, if it is a whole number that is sure to be below 10^18.
[[nodiscard]] inline std::optional<std::int64_t> small_whole_number(std::string_view digits, Suffix suffix) {
  const bool binary = suffix.format == QuantityFormat::kBinarySi;
  if (digits.empty() || suffix.power < 0 || std::ssize(digits) + (binary ? 1 + 3 * suffix.power : suffix.power) > 18) {
    return std::nullopt;
  }
  std::int64_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  for (int step = 0; step < suffix.power; ++step) value *= binary ? 1024 : 10;
  return value;
}

/// Returns whether the sign was a minus.
inline bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

[[nodiscard]] inline std::optional<Suffix> parse_suffix(std::string_view text) {
  if (const auto* found = std::ranges::find(kDecimalSuffixes, text); found != kDecimalSuffixes.end()) {
    return Suffix{QuantityFormat::kDecimalSi, 3 * static_cast<int>(found - kDecimalSuffixes.begin()) - 9};
  }
  if (const auto* found = std::ranges::find(kBinarySuffixes, text); found != kBinarySuffixes.end()) {
    return Suffix{QuantityFormat::kBinarySi, static_cast<int>(found - kBinarySuffixes.begin())};
  }
  if (text.front() != 'e' && text.front() != 'E') return std::nullopt;
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  if (digits.empty() || !text.empty()) return std::nullopt;
  int power = 0;
  for (const char digit : digits) power = std::min(power * 10 + (digit - '0'), kBeyondExponents);
  return Suffix{QuantityFormat::kDecimalExponent, negative ? -power : power};
}

/// Kubernetes keeps some spellings in place of the canonical one, and Kueue's shapes tell them apart
/// (docs/rules/cycle.md 6.1). This gives 14 bits that, with the value, identify such a spelling, and 0 for any other.
/// Runs of more than 7 leading zeros count as one length.
[[nodiscard]] inline unsigned kept_spelling(std::string_view text, std::string_view digits, std::size_t decimals,
                                            std::string_view suffix_text, Suffix suffix) {
  const auto zeros = [](std::string_view of) { return std::min(of.find_first_not_of('0'), of.size()); };
  const std::string_view kept = digits.substr(zeros(digits));
  if (kept.size() <= decimals) return 0;
  if (suffix.format == QuantityFormat::kBinarySi) {
    if (decimals > 0 || std::ssize(kept) > 14 - 3 * suffix.power) return 0;
    if (small_whole_number(kept, {}).value_or(0) % 8 == 0) return 0;
  } else {
    const std::ptrdiff_t place = suffix.power - static_cast<std::ptrdiff_t>(decimals);
    if (kept.size() > 18 || kept.ends_with("000") || place < -9 || place % 3 != 0) return 0;
  }
  std::size_t code = 0;
  const auto add = [&code](std::size_t value, std::size_t most) { code = code * (most + 1) + std::min(value, most); };
  add(text.starts_with('+') ? 1 : 0, 1);
  add(zeros(digits), 7);
  add(text.find('.') == std::string_view::npos ? 0 : decimals + 1, 31);
  const bool exponent = suffix.format == QuantityFormat::kDecimalExponent;
  const std::string_view power = exponent ? suffix_text.substr(1) : "";
  const bool signed_power = power.starts_with('+') || power.starts_with('-');
  add(exponent && suffix_text.front() == 'E' ? 1 : 0, 1);
  add(signed_power && suffix.power >= 0 ? 1 : 0, 1);
  add(zeros(power.substr(signed_power ? 1 : 0)), 3);
  if (code != 0) add(exponent ? 1 : 0, 1);
  return static_cast<unsigned>(code);
}

}  // namespace detail
}  // namespace allot::kube
