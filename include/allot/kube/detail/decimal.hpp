// Whole numbers of any length, as text: the slow path of `Quantity`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace allot::kube::detail {

/// Decimal digits, the most significant first, without leading zeros. Zero is empty.
using Digits = std::string;

[[nodiscard]] inline Digits trimmed(Digits digits) {
  digits.erase(0, digits.find_first_not_of('0'));
  return digits;
}

[[nodiscard]] inline bool smaller(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

/// Each column stands for a power of ten, the lowest first. Their total is not negative, and has a column to spare.
[[nodiscard]] inline Digits carried(const std::vector<int>& columns) {
  Digits digits;
  int carry = 0;
  for (const int column : columns) {
    const int digit = ((column + carry) % 10 + 10) % 10;
    carry = (column + carry - digit) / 10;
    digits.push_back(static_cast<char>('0' + digit));
  }
  std::reverse(digits.begin(), digits.end());
  return trimmed(std::move(digits));
}

[[nodiscard]] inline int digit_at(std::string_view digits, std::size_t power) {
  return power < digits.size() ? digits[digits.size() - 1 - power] - '0' : 0;
}

/// `a + sign * b`, which must not be negative.
[[nodiscard]] inline Digits sum(std::string_view a, int sign, std::string_view b) {
  std::vector<int> columns(std::max(a.size(), b.size()) + 1);
  for (std::size_t power = 0; power < columns.size(); ++power) {
    columns[power] = digit_at(a, power) + sign * digit_at(b, power);
  }
  return carried(columns);
}

[[nodiscard]] inline Digits product(std::string_view a, std::string_view b) {
  std::vector<int> columns(a.size() + b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) columns[i + j] += digit_at(a, i) * digit_at(b, j);
  }
  return carried(columns);
}

/// `digits * 10^power`, rounded up.
[[nodiscard]] inline Digits shifted(Digits digits, std::ptrdiff_t power) {
  if (digits.empty()) return digits;
  if (power >= 0) return digits.append(static_cast<std::size_t>(power), '0');
  const std::size_t kept = digits.size() - std::min(digits.size(), static_cast<std::size_t>(-power));
  const bool inexact = digits.find_first_not_of('0', kept) != Digits::npos;
  digits.resize(kept);
  return inexact ? sum(digits, 1, "1") : digits;
}

}  // namespace allot::kube::detail
