// Amounts of a resource, and their saturating arithmetic.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace allot {

/// How much of a resource, in a unit of the caller's choice. `kube` counts cpu in thousandths and all else in ones.
using Amount = std::int64_t;

/// Absorbs whatever is added to it or taken from it. Sums and products that would pass it stop here.
inline constexpr Amount kUnlimited = std::numeric_limits<Amount>::max();

struct ResourceAmount {
  std::string resource{};
  Amount amount = 0;

  bool operator==(const ResourceAmount&) const = default;
};

namespace detail {

/// `template <class = Lazy>` marks code that is only compiled if it is used. As plain inline code, it would make every
/// file that includes it instantiate all the containers and algorithms that it calls.
struct Lazy;

inline constexpr Amount kLowest = std::numeric_limits<Amount>::min();

}  // namespace detail

/// `a + b`, `a - b` and `a * b`, which stop at the ends of the range and never overflow.
[[nodiscard, gnu::always_inline]] constexpr Amount plus(Amount a, Amount b) {
  if (a == kUnlimited || b == kUnlimited) [[unlikely]] {
    return kUnlimited;
  }
  Amount sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) [[unlikely]] {
    return b > 0 ? kUnlimited : detail::kLowest;
  }
  return sum;
}

[[nodiscard, gnu::always_inline]] constexpr Amount minus(Amount a, Amount b) {
  if (a == kUnlimited || b == kUnlimited) [[unlikely]] {
    if (a == b) return 0;
    return a == kUnlimited ? kUnlimited : detail::kLowest;
  }
  Amount difference = 0;
  if (__builtin_sub_overflow(a, b, &difference)) [[unlikely]] {
    return b < 0 ? kUnlimited : detail::kLowest;
  }
  return difference;
}

[[nodiscard, gnu::always_inline]] constexpr Amount times(Amount a, Amount b) {
  Amount product = 0;
  if (__builtin_mul_overflow(a, b, &product)) [[unlikely]] {
    return (a < 0) == (b < 0) ? kUnlimited : detail::kLowest;
  }
  return product;
}

}  // namespace allot
