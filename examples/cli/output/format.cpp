#include "output/format.hpp"

#include <array>
#include <cstdint>
#include <cstdlib>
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

}  // namespace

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

void append_clause(std::string& text, std::string_view separator, std::string_view clause) {
  if (!clause.empty()) text.append(text.empty() ? "" : separator).append(clause);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return absl::StrFormat("%d %s%s", count, noun, count == 1 ? "" : "s");
}

}  // namespace allot::cli
