#include "output/format.hpp"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include <absl/strings/str_format.h>
#include <absl/time/time.h>

namespace allot::cli {
namespace {

std::string without_idle_zeros(std::string decimal) {
  decimal.erase(decimal.find_last_not_of('0') + 1);
  if (decimal.back() == '.') decimal.pop_back();
  return decimal;
}

// `amount / unit`, if three decimals hold it exactly.
std::optional<std::string> exact_quotient(Amount amount, Amount unit) {
  const Amount step = unit % 1000 == 0 ? unit / 1000 : unit / 8;
  if (amount < unit || amount % step != 0) return std::nullopt;
  if (amount % unit == 0) return std::to_string(amount / unit);
  return without_idle_zeros(absl::StrFormat("%d.%03d", amount / unit, amount % unit / step * (1000 / (unit / step))));
}

bool counts_bytes(std::string_view resource) {
  return resource.ends_with("memory") || resource.ends_with("storage") || resource.starts_with("hugepages-");
}

std::string shortest_with_suffix(Amount amount) {
  std::string best = std::to_string(amount);
  for (const auto& [base, ending] : {std::pair<Amount, const char*>{1000, ""}, {1024, "i"}}) {
    Amount unit = 1;
    for (const char prefix : {base == 1000 ? 'k' : 'K', 'M', 'G', 'T', 'P', 'E'}) {
      const std::optional<std::string> number = exact_quotient(amount, unit *= base);
      if (!number) continue;
      std::string text = *number + prefix + ending;
      if (text.size() <= best.size()) best = std::move(text);
    }
  }
  return best;
}

}  // namespace

std::string format_amount(std::string_view resource, Amount amount) {
  if (amount == kUnlimited) return "unlimited";
  if (amount == 0) return "0";
  if (resource == "cpu") return amount < 1000 ? std::to_string(amount) + "m" : *exact_quotient(amount, 1000);
  constexpr Amount kTooLongToRead = 1'000'000;
  return counts_bytes(resource) || amount >= kTooLongToRead ? shortest_with_suffix(amount) : std::to_string(amount);
}

std::string format_number(std::string_view resource, Amount amount) {
  if (resource != "cpu" || amount == 0) return std::to_string(amount);
  return without_idle_zeros(
      absl::StrFormat("%s%d.%03d", amount < 0 ? "-" : "", std::abs(amount / 1000), std::abs(amount % 1000)));
}

std::string format_duration(Seconds duration) {
  static constexpr auto kUnits =
      std::to_array<std::pair<std::int64_t, char>>({{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}});
  const std::int64_t seconds = duration.count();
  for (std::size_t index = 0; index + 1 < kUnits.size(); ++index) {
    const auto [unit, letter] = kUnits[index];
    if (seconds < unit) continue;
    const auto [next_unit, next_letter] = kUnits[index + 1];
    const std::int64_t rest = seconds % unit / next_unit;
    return absl::StrFormat("%d%c%s", seconds / unit, letter, rest == 0 ? "" : std::to_string(rest) + next_letter);
  }
  return std::to_string(seconds) + 's';
}

std::string format_time(Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::string count_of(std::size_t count, std::string_view noun) {
  return absl::StrFormat("%d %s%s", count, noun, count == 1 ? "" : "s");
}

}  // namespace allot::cli
