// Kubernetes quantities, such as `100m` and `1.5Gi`: docs/rules/jobs.md 1.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <absl/strings/numbers.h>

#include "allot/kube/detail/decimal.hpp"
#include "allot/kube/detail/quantity_syntax.hpp"
#include "allot/model/amount.hpp"
#include "allot/model/error.hpp"

namespace allot::kube {

namespace detail {
struct QuantityParts;
}  // namespace detail

/// A multiple of 10^-9 with up to 45 significant digits. Arithmetic is exact within those, and else rounds away from
/// zero. Quantities compare by value: `1000m` equals `1`.
class Quantity {
 public:
  static constexpr std::size_t kMaxLength = 256;
  static constexpr std::size_t kMaxDigits = 45;
  static constexpr int kMaxExponent = detail::kBeyondExponents - 1;

  constexpr Quantity() = default;
  constexpr explicit Quantity(std::int64_t units, QuantityFormat format = QuantityFormat::kDecimalSi)
      : units_(units % kLimb), high_(units / kLimb), format_(format) {}

  /// Takes `text` as it is, blanks included. An error has no path.
  [[nodiscard]] static Result<Quantity> parse(std::string_view text);

  /// The quantity that Kueue writes for an amount of `resource`.
  [[nodiscard]] static Quantity from_amount(std::string_view resource, Amount amount) {
    if (resource == "cpu") {
      Quantity cores(amount / 1000);
      cores.nanos_ = static_cast<std::int32_t>(amount % 1000 * 1'000'000);
      return cores;
    }
    const bool bytes = resource == "memory" || resource == "ephemeral-storage" || resource.starts_with("hugepages-");
    return Quantity(amount, bytes && amount % 1024 == 0 ? QuantityFormat::kBinarySi : QuantityFormat::kDecimalSi);
  }

  /// In thousandths for `cpu` and in ones for all else, rounded up and clamped.
  [[nodiscard]] Amount to_amount(std::string_view resource) const {
    Amount whole = units_;
    if (high_ != 0) [[unlikely]] {
      whole = allot::plus(allot::times(high_, kLimb), units_);
    }
    if (resource != "cpu") return allot::plus(whole, nanos_ > 0 ? 1 : 0);
    return allot::plus(allot::times(whole, 1000), (nanos_ + (nanos_ > 0 ? 999'999 : 0)) / 1'000'000);
  }

  /// The nearest `double`, or an infinity.
  [[nodiscard]] double to_double() const {
    if (high_ == 0 && nanos_ == 0) return static_cast<double>(units_);
    double value = 0;
    (void)absl::SimpleAtod(nanos() + "e-9", &value);  // The text is always a number.
    return value;
  }

  /// The exact value times 10^9, in decimal.
  [[nodiscard]] std::string nanos() const {
    return sign() == 0 ? "0" : std::string(sign() < 0 ? 1 : 0, '-').append(magnitude());
  }
  [[nodiscard]] constexpr QuantityFormat format() const { return format_; }
  [[nodiscard]] constexpr int sign() const {
    const std::int64_t any = high_ | units_ | nanos_;
    return any < 0 ? -1 : static_cast<int>(any != 0);
  }

  /// The result has the format of the first operand that is not zero.
  friend Quantity operator+(const Quantity& a, const Quantity& b) {
    const QuantityFormat format = a.sign() != 0 ? a.format_ : b.format_;
    if (a.ordinary() && b.ordinary()) [[likely]] {
      return carry(a.units_ + b.units_, a.nanos_ + b.nanos_, format);
    }
    return long_sum(a, b, format);
  }

  friend Quantity operator*(const Quantity& a, const Quantity& b) {
    if (a.ordinary() && b.ordinary() && (a.nanos_ == 0 || b.nanos_ == 0)) {
      const auto& [factor, other] = a.nanos_ == 0 ? std::pair{a.units_, b} : std::pair{b.units_, a};
      const Amount units = allot::times(other.units_, factor);
      if (factor < kBillion && units < kLimb) return carry(units, other.nanos_ * factor, a.format_);
    }
    return pack(a.sign() * b.sign() < 0, detail::shifted(detail::product(a.magnitude(), b.magnitude()), -9), a.format_);
  }

  friend constexpr bool operator==(const Quantity& a, const Quantity& b) { return a.rank() == b.rank(); }
  friend constexpr std::strong_ordering operator<=>(const Quantity& a, const Quantity& b) {
    return a.rank() <=> b.rank();
  }

 private:
  friend detail::QuantityParts;

  static constexpr std::int64_t kBillion = 1'000'000'000;
  static constexpr std::int64_t kLimb = kBillion * kBillion;

  [[nodiscard]] constexpr bool ordinary() const { return high_ == 0 && (units_ | nanos_) >= 0; }
  [[nodiscard]] constexpr std::tuple<int, std::int64_t, std::int64_t, std::int32_t> rank() const {
    return {high_ < 0 ? -exponent_ : exponent_, high_, units_, nanos_};
  }

  static Quantity carry(std::int64_t units, std::int64_t nanos, QuantityFormat format) {
    Quantity result(units + nanos / kBillion, format);
    result.nanos_ = static_cast<std::int32_t>(nanos % kBillion);
    return result;
  }

  [[gnu::cold]] static Quantity long_sum(const Quantity& a, const Quantity& b, QuantityFormat format) {
    detail::Digits larger = a.magnitude();
    detail::Digits other = b.magnitude();
    const bool swapped = detail::smaller(larger, other);
    if (swapped) larger.swap(other);
    return pack((swapped ? b : a).sign() < 0, detail::sum(larger, a.sign() * b.sign(), other), format);
  }

  /// In units of 10^-9.
  [[nodiscard]] detail::Digits magnitude() const {
    const auto padded = [](std::int64_t limb, std::size_t width) {
      const std::string digits = std::to_string(limb < 0 ? -limb : limb);
      return std::string(width - digits.size(), '0') + digits;
    };
    return detail::shifted(detail::trimmed(padded(high_, 18) + padded(units_, 18) + padded(nanos_, 9)), exponent_);
  }

  static Quantity pack(bool negative, detail::Digits magnitude, QuantityFormat format) {
    std::ptrdiff_t exponent = 0;
    while (magnitude.size() > kMaxDigits) {  // Twice, if rounding adds a digit.
      const auto excess = static_cast<std::ptrdiff_t>(magnitude.size() - kMaxDigits);
      magnitude = detail::shifted(std::move(magnitude), -excess);
      exponent += excess;
    }
    const auto limb = [&](std::size_t lowest, std::size_t width) {
      std::int64_t value = 0;
      for (std::size_t power = lowest + width; power > lowest;)
        value = value * 10 + detail::digit_at(magnitude, --power);
      return negative ? -value : value;
    };
    Quantity result(limb(9, 18), format);
    result.high_ = limb(27, 18);
    result.nanos_ = static_cast<std::int32_t>(limb(0, 9));
    result.exponent_ = static_cast<std::int16_t>(std::min(exponent, std::ptrdiff_t{4} * kMaxExponent));
    return result;
  }

  // The value is (high * 10^18 + units + nanos * 10^-9) * 10^exponent. The three limbs never differ in sign, and the
  // exponent is as small as they allow, so each value has one form.
  std::int64_t units_ = 0;
  std::int64_t high_ = 0;
  std::int32_t nanos_ = 0;
  std::int16_t exponent_ = 0;
  QuantityFormat format_ : 2 = QuantityFormat::kDecimalSi;
  std::uint16_t spelling_ : 14 = 0;  // See `detail::kept_spelling`.
};

namespace detail {

struct QuantityParts {
  std::int64_t units;
  std::int64_t high;
  std::int32_t nanos;
  std::int16_t exponent;
  QuantityFormat format;
  std::uint16_t spelling;

  explicit QuantityParts(const Quantity& q)
      : units(q.units_),
        high(q.high_),
        nanos(q.nanos_),
        exponent(q.exponent_),
        format(q.format_),
        spelling(q.spelling_) {}

  /// The family of the suffix in the canonical text, if that has one.
  [[nodiscard]] std::optional<QuantityFormat> suffix_family() const {
    const bool fraction = nanos != 0 || exponent != 0;
    if (!fraction && high == 0 && units == 0) return std::nullopt;
    const bool binary = format == QuantityFormat::kBinarySi;
    // 1024 divides 10^18, and so does 1000: the high limb has no say in either test.
    if (binary && !fraction && (high != 0 || units >= 1024 || units <= -1024)) {
      return units % 1024 == 0 ? std::optional(format) : std::nullopt;
    }
    if (!fraction && units % 1000 != 0) return std::nullopt;
    return binary ? QuantityFormat::kDecimalSi : format;
  }
};

}  // namespace detail

inline Result<Quantity> Quantity::parse(std::string_view text) {
  if (text.size() > kMaxLength) return Error{ErrorCode::kLimit, "", "a quantity has at most 256 characters"};
  const auto refuse = [text](ErrorCode code, std::string_view problem) {
    return Error{code, "", std::string("\"").append(text).append("\" ").append(problem)};
  };
  std::string_view rest = text;
  const bool negative = detail::take_sign(rest);
  detail::Digits digits(detail::take_digits(rest));
  std::string_view decimals;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    decimals = detail::take_digits(rest);
    digits.append(decimals);
  }
  const std::optional<detail::Suffix> suffix = detail::parse_suffix(rest);
  const bool binary = suffix && suffix->format == QuantityFormat::kBinarySi;
  // Kubernetes reads missing digits as zero, except with the suffixes that take its own slow path.
  if (text.empty() || !suffix || (digits.empty() && (binary ? suffix->power > 4 : suffix->power < -9))) {
    return refuse(ErrorCode::kInvalid,
                  "is not a quantity; expected a number and at most one suffix, such as 2, 500m, 1.5Gi or 1e3");
  }
  if (suffix->power > kMaxExponent || suffix->power < -kMaxExponent) {
    return refuse(ErrorCode::kLimit, "has too large an exponent; expected -999 to 999");
  }

  const auto spelled = [code = detail::kept_spelling(text, digits, decimals.size(), rest, *suffix)](Quantity quantity) {
    quantity.spelling_ = code & 0x3FFFU;
    return quantity;
  };
  if (const auto value = decimals.empty() ? detail::small_whole_number(digits, *suffix) : std::nullopt) {
    return spelled(Quantity(negative ? -*value : *value, suffix->format));
  }
  digits = detail::trimmed(std::move(digits));
  for (int step = 0; binary && step < suffix->power; ++step) digits = detail::product(digits, "1024");
  digits = detail::shifted(std::move(digits), 9 + (binary ? 0 : suffix->power) - std::ssize(decimals));
  if (binary) {
    constexpr std::string_view kCap = "9223372036854775807000000000";
    if (detail::smaller(kCap, digits)) digits = kCap;
    if (!digits.empty() && digits.size() <= 9) return pack(negative, std::move(digits), QuantityFormat::kDecimalSi);
  }
  if (digits.find_first_not_of('0', kMaxDigits) != detail::Digits::npos) {
    return refuse(ErrorCode::kLimit, "has too many significant digits; expected at most 45");
  }
  return spelled(pack(negative, std::move(digits), suffix->format));
}

/// The canonical text, which `parse` reads back.
[[nodiscard]] inline std::string to_string(const Quantity& quantity) {
  if (quantity.sign() == 0) return "0";
  std::string text = quantity.nanos();
  const std::optional<QuantityFormat> family = detail::QuantityParts(quantity).suffix_family();
  if (!family) return text.erase(text.size() - 9);

  const Amount units = quantity.to_amount("");
  const bool clamped = Quantity(units) != quantity;
  if (family == QuantityFormat::kBinarySi && !clamped) {
    const int power = __builtin_ctzll(static_cast<std::uint64_t>(units)) / 10;
    return std::to_string(units >> (10 * power)).append(detail::kBinarySuffixes[static_cast<std::size_t>(power)]);
  }
  const std::size_t most =
      family == QuantityFormat::kDecimalExponent ? text.size() : detail::kDecimalSuffixes.size() - 1;
  const std::size_t groups = std::min((text.size() - 1 - text.find_last_not_of('0')) / 3, most);
  text.erase(text.size() - 3 * groups);
  if (family != QuantityFormat::kDecimalExponent) return text.append(detail::kDecimalSuffixes[groups]);
  return text.append("e").append(std::to_string(3 * static_cast<int>(groups) - 9));
}

}  // namespace allot::kube
