// The decimals of a LocalQueue's account (docs/rules/usage.md 2). They are exact, so equal histories tie.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include <absl/numeric/int128.h>

#include "allot/model/time.hpp"

namespace allot::detail {

/// Billionths of a resource's unit, from 0 to `kMostNanos`.
using Nanos = absl::int128;

inline constexpr std::int64_t kNanosInUnit = 1'000'000'000;
inline constexpr std::int64_t kEighteenDigits = kNanosInUnit * kNanosInUnit;
inline constexpr Nanos kMostNanos = absl::MakeInt128(std::int64_t{1} << 50U, 0);

/// `digits` times ten to the power of `exponent`.
struct Decimal {
  std::int64_t digits = 0;
  int exponent = 0;
};

/// The shortest that reads back as `value`, which must be finite and not negative.
[[nodiscard]] inline Decimal shortest_decimal(double value) {
  std::array<char, 32> text{};
  const char* const end =
      std::to_chars(text.data(), text.data() + text.size(), std::abs(value), std::chars_format::scientific).ptr;
  Decimal result{.exponent = 1};
  const char* next = text.data();
  for (; *next != 'e'; ++next) {
    if (*next != '.') result = {result.digits * 10 + (*next - '0'), result.exponent - 1};
  }
  int written = 0;
  std::from_chars(next + (next[1] == '+' ? 2 : 1), end, written);
  result.exponent += written;
  return result;
}

/// Cut down to whole nanos.
[[nodiscard]] inline Nanos times_power_of_ten(Nanos value, int exponent) {
  for (; exponent < 0 && value != 0; ++exponent) value /= 10;
  for (; exponent > 0 && value < kMostNanos; --exponent) value *= 10;
  return std::min(value, kMostNanos);
}

/// A factor from 0 to 1. Kueue multiplies by its shortest decimal, and not by its binary value.
class Fraction {
 public:
  explicit Fraction(double value) : decimal_(shortest_decimal(value)) {
    for (; decimal_.exponent > -18; --decimal_.exponent) decimal_.digits *= 10;
  }

  [[nodiscard]] Nanos of(Nanos value) const {
    // The whole product can pass 128 bits, so its last 18 digits are cut off on the way.
    const Nanos cut =
        value / kEighteenDigits * decimal_.digits + value % kEighteenDigits * decimal_.digits / kEighteenDigits;
    return times_power_of_ten(cut, decimal_.exponent + 18);
  }

 private:
  Decimal decimal_;
};

/// The weight that the present gets against the past, after this long.
[[nodiscard]] inline double decay_rate(Seconds elapsed, Seconds half_life) {
  if (half_life.count() <= 0 || elapsed.count() <= 0) return 0;
  return 1 - std::pow(0.5, static_cast<double>(elapsed.count()) / static_cast<double>(half_life.count()));
}

/// Requires a finite amount that is not negative.
[[nodiscard]] inline Nanos to_nanos(double units) {
  const Decimal decimal = shortest_decimal(units);
  return times_power_of_ten(decimal.digits, decimal.exponent + 9);
}

}  // namespace allot::detail
