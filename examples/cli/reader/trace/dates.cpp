// The spellings of a date and time. Words and punctuation are evened out, and Abseil reads the rest.
#include <algorithm>
#include <array>
#include <initializer_list>
#include <vector>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include "reader/text/text.hpp"
#include "reader/trace/cells.hpp"

namespace allot::cli::detail {
namespace {

constexpr std::string_view kDateFigures = "0123456789";
constexpr std::string_view kDateLetters = "abcdefghijklmnopqrstuvwxyz";

struct DateParts {
  std::vector<std::string> numbers;  // Those of the date, as they stand.
  std::string month;                 // If it is named.
  bool dotted = false;
  Seconds clock{};  // In UTC, so it may lie outside of the day.

  [[nodiscard]] int value(std::size_t index) const { return std::stoi(numbers[index]); }
};

std::optional<Seconds> parse_as(std::initializer_list<const char*> formats, const std::string& text) {
  for (const char* const format : formats) {
    if (absl::Time time; absl::ParseTime(format, text, &time, nullptr)) return Seconds{absl::ToUnixSeconds(time)};
  }
  return std::nullopt;
}

// Replaces the run of `characters` at `at` with a blank, and returns it.
std::string cut_run(std::string& text, std::size_t at, std::string_view characters) {
  std::string run = text.substr(at, text.find_first_not_of(characters, at) - at);
  text.replace(at, run.size(), " ");
  return run;
}

// Takes the words out. False if one has no place in a date.
bool cut_words(std::string& text, std::string& month, std::string& half_of_day) {
  const auto begins_one_of = [](const std::string& word, std::string_view names) {
    return word.size() >= 3 && names.find(" " + word) != std::string_view::npos;
  };
  static constexpr auto kFillers =
      std::to_array<std::string_view>({"t", "z", "utc", "gmt", "at", "st", "nd", "rd", "th"});
  for (std::size_t at = 0; (at = text.find_first_of(kDateLetters, at)) != std::string::npos;) {
    const std::string word = cut_run(text, at, kDateLetters);
    if (month.empty() &&
        begins_one_of(word, " january february march april may june july august september october november december")) {
      month = word.substr(0, 3);
    } else if (word == "am" || word == "pm") {
      half_of_day = word;
    } else if (!begins_one_of(word, " monday tuesday wednesday thursday friday saturday sunday") &&
               std::ranges::find(kFillers, word) == kFillers.end()) {
      return false;
    }
  }
  return true;
}

// Takes the time of day out, with the zone after it.
std::optional<Seconds> cut_clock(std::string& text, const std::string& half_of_day) {
  constexpr Seconds kNoon{12 * 3600};
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) return half_of_day.empty() ? std::optional(Seconds{}) : std::nullopt;
  const std::size_t at = text.find_last_not_of("0123456789:", colon) + 1;
  auto clock = parse_as({"%H:%M:%S", "%H:%M"}, cut_run(text, at, "0123456789:"));
  if (text.find_first_of(".,", at) == at + 1) cut_run(text.erase(at + 1, 1), at + 1, kDateFigures);  // A fraction.
  if (!clock || (!half_of_day.empty() && *clock >= kNoon + Seconds{3600})) return std::nullopt;
  if (!half_of_day.empty()) clock = *clock % kNoon + (half_of_day == "pm" ? kNoon : Seconds{});

  const std::size_t sign = text.find_first_of("+-", at);
  if (sign == std::string::npos) return clock;
  std::string zone = cut_run(text, sign, "+-0123456789:");
  if (std::min(zone.find(':'), zone.size()) % 2 == 0) zone.insert(1, "0");  // +1 and +5:30
  const auto shift = parse_as({"%Ez"}, zone);
  return shift ? std::optional(*clock + *shift) : std::nullopt;
}

std::optional<DateParts> split_date(std::string_view cell) {
  if (cell.size() > 100) return std::nullopt;
  std::string text =
      absl::StrReplaceAll(lower_case(cell), {{"\u00a0", " "}, {"\u202f", " "}, {"a.m.", "am"}, {"p.m.", "pm"}});
  // ISO 8601 without separators: 20260131T080000Z.
  if (text.size() >= 15 && text.find_first_not_of(kDateFigures) == 8 && text[8] == 't' && text[11] != ':') {
    text.insert(13, ":").insert(11, ":").insert(6, "-").insert(4, "-");
  }
  DateParts parts;
  std::string half_of_day;
  const auto clock = cut_words(text, parts.month, half_of_day) ? cut_clock(text, half_of_day) : std::nullopt;
  parts.numbers = absl::StrSplit(text, absl::ByAnyChar(" ,./-"), absl::SkipEmpty());
  const auto is_number = [](const std::string& part) {
    return part.size() <= 4 && part.find_first_not_of(kDateFigures) == std::string::npos;
  };
  if (!clock || parts.numbers.size() != (parts.month.empty() ? 3 : 2) ||
      !std::ranges::all_of(parts.numbers, is_number)) {
    return std::nullopt;
  }
  parts.clock = *clock;
  parts.dotted = text[text.find_first_of(kDateFigures) + parts.numbers[0].size()] == '.';
  return parts;
}

std::optional<DateOrder> order_shown(const DateParts& parts) {
  using enum DateOrder;
  if (!parts.month.empty() || parts.numbers[0].size() > 2) return std::nullopt;
  // With a year of two figures, a first number above 12 may be that year.
  const bool year_is_last = parts.numbers[2].size() == 4 || parts.value(2) > 31;
  if (parts.value(1) > 12) return kMonthFirst;
  return parts.value(0) > 12 && year_is_last ? std::optional(kDayFirst) : std::nullopt;
}

DateOrder choose_order(const DateParts& parts, const Conventions& conventions) {
  using enum DateOrder;
  if (parts.numbers[0].size() > 2) return kYearFirst;
  if (!parts.month.empty()) return kDayFirst;
  if (conventions.date_order) return *conventions.date_order;
  if (const auto shown = order_shown(parts)) return *shown;
  // Wherever dates have dots, the day comes first.
  if (parts.dotted || (parts.value(0) == parts.value(1) && parts.numbers[2].size() == 4)) return kDayFirst;
  throw CellError("the order of day and month is not clear, so add the mapping dates=dmy, dates=mdy or dates=ymd",
                  true);
}

}  // namespace

std::optional<DateOrder> date_order_shown(std::string_view cell) {
  const auto parts = split_date(cell);
  return parts ? order_shown(*parts) : std::nullopt;
}

Time parse_date(std::string_view cell, const Conventions& conventions) {
  // What programs write needs no evening out.
  if (cell.find('-') == 4) {
    const auto time = parse_as({"%E4Y-%m-%dT%H:%M:%S", absl::RFC3339_full, "%E4Y-%m-%d %H:%M:%S"}, std::string(cell));
    if (time) return Time{*time};
  }
  auto parts = split_date(cell);
  if (!parts) {
    throw CellError("expected seconds, or a date such as 2026-01-31 08:00:00, with a zone only as Z or +01:00");
  }
  // By `DateOrder`, and then by whether the year has its century.
  static constexpr std::array<std::array<const char*, 2>, 3> kFormats{
      {{"%d %m %y", "%d %m %Y"}, {"%m %d %y", "%m %d %Y"}, {"%y %m %d", "%Y %m %d"}}};
  const DateOrder order = choose_order(*parts, conventions);
  std::vector<std::string>& fields = parts->numbers;
  const bool has_century = (order == DateOrder::kYearFirst ? fields.front() : fields.back()).size() > 2;
  for (std::string& field : fields) {
    if (&field != (order == DateOrder::kYearFirst ? &fields.front() : &fields.back()))
      field = std::to_string(std::stoi(field));
  }
  std::string format = kFormats[static_cast<std::size_t>(order)][has_century ? 1 : 0];
  if (!parts->month.empty()) {
    fields.insert(fields.begin() + 1, parts->month);
    absl::StrReplaceAll({{"%m", "%b"}}, &format);
  }
  const auto day = parse_as({format.c_str()}, absl::StrJoin(fields, " "));
  if (!day) throw CellError("there is no such day");
  return Time{*day + parts->clock};
}

}  // namespace allot::cli::detail
