#include "durations.hpp"

#include <utility>

#include <absl/strings/numbers.h>
#include <absl/time/time.h>

namespace allot::cli {

std::optional<Seconds> parse_length_of_time(const std::string& text) {
  // Abseil has no days.
  const std::size_t mark = text.find('d');
  double days = 0;
  if (mark != std::string::npos && !(absl::SimpleAtod(text.substr(0, mark), &days) && days >= 0)) return std::nullopt;
  const std::string rest = mark == std::string::npos ? text : "0h" + text.substr(mark + 1);
  absl::Duration duration;
  if (!absl::ParseDuration(rest, &duration) && !absl::ParseDuration(rest + "s", &duration)) return std::nullopt;
  duration += days * absl::Hours(24);
  if (duration < absl::ZeroDuration() || duration == absl::InfiniteDuration()) return std::nullopt;
  return Seconds{absl::ToInt64Seconds(absl::Ceil(duration, absl::Seconds(1)))};
}

Flag duration_flag(std::string names, std::string help, Seconds& target) {
  const auto take = [&target](const Flag::Values& values) -> Result<> {
    const std::optional<Seconds> length = parse_length_of_time(values[0]);
    if (!length) return bad_value(values[0], "a duration, such as 30, 90s, 1h30m or 2d");
    target = *length;
    return {};
  };
  return {std::move(names), "DURATION", std::move(help), Arity::kOne, take};
}

}  // namespace allot::cli
