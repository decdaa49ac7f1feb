// The spellings of a date and time.
#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "reader/text/text.hpp"
#include "reader/trace/cells.hpp"

namespace allot::cli::detail {
namespace {

struct DateNumber {
  int value = 0;
  std::size_t figures = 0;
};

struct DateParts {
  std::vector<DateNumber> numbers;  // Those of the date, as they stand.
  int named_month = 0;
  bool dotted = false;
  std::optional<Seconds> clock;
  Seconds zone{};
};

// From 1, for a name or its first three letters or more. Else 0.
int index_of_name(std::span<const std::string_view> names, std::string_view word) {
  const auto found = std::ranges::find_if(names, [word](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

class DateScanner {
 public:
  explicit DateScanner(std::string_view cell) : text_(lower_case(cell)) {
    absl::StrReplaceAll({{"\u00a0", " "}, {"\u202f", " "}, {"a.m.", "am"}, {"p.m.", "pm"}}, &text_);
    // ISO 8601 without separators: 20260131T080000Z.
    if (text_.size() >= 15 && text_.find_first_not_of("0123456789") == 8 && text_[8] == 't' && text_[11] != ':') {
      text_.insert(13, ":").insert(11, ":").insert(6, "-").insert(4, "-");
    }
    rest_ = text_;
  }

  std::optional<DateParts> scan() {
    while (valid_ && !rest_.empty()) {
      if (is_next(absl::ascii_isdigit)) {
        const DateNumber number = take_number();
        if (rest_.starts_with(':')) {
          take_clock(number.value);
        } else {
          parts_.numbers.push_back(number);
          parts_.dotted = parts_.dotted || (parts_.numbers.size() == 1 && rest_.starts_with('.'));
        }
      } else if (is_next(absl::ascii_isalpha)) {
        take_word();
      } else if (parts_.clock && (rest_[0] == '+' || rest_[0] == '-')) {
        take_zone();
      } else {
        valid_ = rest_.find_first_of(" ,./-") == 0;
        rest_.remove_prefix(1);
      }
    }
    const bool complete = parts_.numbers.size() == (parts_.named_month != 0 ? 2 : 3);
    return valid_ && complete ? std::optional(parts_) : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_next(bool (*test)(unsigned char)) const {
    return !rest_.empty() && test(static_cast<unsigned char>(rest_[0]));
  }

  bool skip(char mark) {
    const bool found = rest_.starts_with(mark);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string_view take_while(bool (*test)(unsigned char)) {
    const std::string_view before = rest_;
    while (is_next(test)) rest_.remove_prefix(1);
    return before.substr(0, before.size() - rest_.size());
  }

  DateNumber take_number() {
    const std::string_view figures = take_while(absl::ascii_isdigit);
    DateNumber number{.figures = figures.size()};
    valid_ = valid_ && !figures.empty() && figures.size() <= 4;
    if (valid_) std::from_chars(figures.data(), figures.data() + figures.size(), number.value);
    return number;
  }

  void take_clock(int hour) {
    skip(':');
    const int minute = take_number().value;
    const int second = skip(':') ? take_number().value : 0;
    if (skip('.') || skip(',')) take_while(absl::ascii_isdigit);
    valid_ = valid_ && !parts_.clock && hour < 24 && minute < 60 && second <= 60;
    parts_.clock = Seconds{hour * 3600 + minute * 60 + second};
  }

  void take_zone() {
    const int sign = rest_[0] == '-' ? -1 : 1;
    rest_.remove_prefix(1);
    const DateNumber first = take_number();
    const int hours = first.figures > 2 ? first.value / 100 : first.value;
    const int minutes = first.figures > 2 ? first.value % 100 : skip(':') ? take_number().value : 0;
    valid_ = valid_ && hours < 24 && minutes < 60;
    parts_.zone = Seconds{sign * (hours * 3600 + minutes * 60)};
  }

  void take_word() {
    static constexpr auto kMonths =
        std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                         "september", "october", "november", "december"});
    static constexpr auto kDays =
        std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
    static constexpr auto kFillers =
        std::to_array<std::string_view>({"t", "z", "utc", "gmt", "at", "st", "nd", "rd", "th"});
    constexpr Seconds kNoon{12 * 3600};
    const std::string_view word = take_while(absl::ascii_isalpha);
    if (const int month = index_of_name(kMonths, word); month != 0 && parts_.named_month == 0) {
      parts_.named_month = month;
    } else if ((word == "am" || word == "pm") && parts_.clock && *parts_.clock < kNoon + Seconds{3600}) {
      parts_.clock = *parts_.clock % kNoon + (word == "pm" ? kNoon : Seconds{0});
    } else {
      valid_ = index_of_name(kDays, word) != 0 || std::ranges::find(kFillers, word) != kFillers.end();
    }
  }

  std::string text_;
  std::string_view rest_;
  DateParts parts_;
  bool valid_ = true;
};

std::optional<DateParts> scan_date(std::string_view cell) {
  return cell.size() <= 100 ? DateScanner(cell).scan() : std::nullopt;
}

std::optional<DateOrder> order_shown(const DateParts& parts) {
  using enum DateOrder;
  const std::vector<DateNumber>& numbers = parts.numbers;
  if (parts.named_month != 0 || numbers[0].figures > 2) return std::nullopt;
  // With a year of two figures, a first number above 12 may be that year.
  const bool year_is_last = numbers[2].figures == 4 || numbers[2].value > 31;
  if (numbers[1].value > 12) return kMonthFirst;
  return numbers[0].value > 12 && year_is_last ? std::optional(kDayFirst) : std::nullopt;
}

DateOrder choose_order(const DateParts& parts, const Conventions& conventions) {
  using enum DateOrder;
  const std::vector<DateNumber>& numbers = parts.numbers;
  if (numbers[0].figures > 2) return kYearFirst;
  if (conventions.date_order) return *conventions.date_order;
  if (const auto shown = order_shown(parts)) return *shown;
  // Wherever dates have dots, the day comes first.
  if (parts.dotted || (numbers[0].value == numbers[1].value && numbers[2].figures == 4)) return kDayFirst;
  throw CellError("the order of day and month is not clear, so add the mapping dates=dmy, dates=mdy or dates=ymd",
                  true);
}

std::chrono::year_month_day to_date(const DateParts& parts, const Conventions& conventions) {
  std::vector<DateNumber> numbers = parts.numbers;
  if (parts.named_month != 0) numbers.insert(numbers.begin() + 1, {parts.named_month, 2});
  const DateOrder order = parts.named_month == 0   ? choose_order(parts, conventions)
                          : numbers[0].figures > 2 ? DateOrder::kYearFirst
                                                   : DateOrder::kDayFirst;
  if (order == DateOrder::kMonthFirst) std::swap(numbers[0], numbers[1]);
  if (order == DateOrder::kYearFirst) std::swap(numbers[0], numbers[2]);
  const int century = numbers[2].figures > 2 ? 0 : numbers[2].value < 69 ? 2000 : 1900;  // As POSIX has it.
  // Clamped, as chrono keeps only eight bits of each.
  return std::chrono::year(century + numbers[2].value) / std::min(numbers[1].value, 99) /
         std::min(numbers[0].value, 99);
}

}  // namespace

std::optional<DateOrder> date_order_shown(std::string_view cell) {
  const auto parts = scan_date(cell);
  return parts ? order_shown(*parts) : std::nullopt;
}

Time parse_date(std::string_view cell, const Conventions& conventions) {
  const auto parts = scan_date(cell);
  if (!parts)
    throw CellError("expected seconds, or a date such as 2026-01-31 08:00:00, with a zone only as Z or +01:00");
  const std::chrono::year_month_day date = to_date(*parts, conventions);
  if (!date.ok()) throw CellError("there is no such day");
  return std::chrono::sys_days(date) + parts->clock.value_or(Seconds{0}) - parts->zone;
}

}  // namespace allot::cli::detail
