#include "reader/trace/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

using Unit = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kFigures = "0123456789";
constexpr std::size_t kLongestCell = 100;
constexpr std::int64_t kLongestTime = 100'000'000'000;  // Seconds. Milliseconds since 1970 lie above it.

std::optional<kube::Quantity> find_unit(std::span<const Unit> units, std::string_view word) {
  const auto found = std::ranges::find(units, word, &Unit::first);
  return found == units.end() ? std::nullopt : std::optional(*kube::Quantity::parse(found->second));
}

// Most cells of a large trace are this, and need none of the care below.
std::optional<std::int64_t> plain_number(std::string_view cell) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc{} && end == cell.data() + cell.size() ? std::optional<std::int64_t>(value) : std::nullopt;
}

// A cell's leading number, with points and commas as they stand, and the rest.
struct Numeral {
  std::string sign;
  std::string figures;
  std::string exponent;
  std::string unit;
};

Numeral split_numeral(std::string_view cell) {
  if (cell.size() > kLongestCell) return {};
  std::string text(cell);
  if (text.find_first_not_of(kFigures) == std::string::npos) return {"", std::move(text), "", ""};
  absl::StrReplaceAll({{"\u00a0", " "}, {"\u202f", " "}, {"\u2009", " "}, {"\u2019", "'"}, {"\u2212", "-"}}, &text);
  Numeral numeral;
  std::string_view rest = text;
  const auto take = [&rest](std::size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  };
  if (rest.starts_with('-') || rest.starts_with('+')) numeral.sign = take(1);
  for (;;) {
    numeral.figures += take(rest.find_first_not_of("0123456789.,"));
    const bool groups = !numeral.figures.empty() && rest.find_first_of(" '_") == 0 &&
                        std::min(rest.find_first_not_of(kFigures, 1), rest.size()) == 4;
    if (!groups) break;
    take(1);
  }
  if (rest.find_first_of("eE") == 0 && rest.find_first_of("0123456789+-", 1) == 1) {
    numeral.exponent = take(rest.find_first_not_of(kFigures, 2));
  }
  numeral.unit = trim(rest);
  return numeral;
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// Whether `mark` stands between groups of thousands in `whole`, or nowhere in it.
bool groups_thousands(std::string_view whole, char mark) {
  if (whole.find(mark) == std::string_view::npos) return true;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    if ((whole[at] == mark) != ((whole.size() - at) % 4 == 0)) return false;
  }
  return whole[0] != '0' && whole[0] != mark;
}

bool fits_mark(std::string_view figures, char mark) {
  const std::size_t at = std::min(figures.find(mark), figures.size());
  return figures.find_first_of(".,", at + 1) == std::string_view::npos &&
         groups_thousands(figures.substr(0, at), other_mark(mark));
}

std::optional<kube::Quantity> value_of(Numeral numeral, const Conventions& conventions) {
  std::string& figures = numeral.figures;
  if (figures.find_first_of(kFigures) == std::string::npos) return std::nullopt;
  if (figures.find_first_of(".,") != std::string::npos) {
    const bool point = fits_mark(figures, '.');
    const bool comma = fits_mark(figures, ',');
    if (!point && !comma) return std::nullopt;
    if (point && comma && !conventions.decimal_mark) {
      throw CellError("that may be a fraction or thousands, so add the mapping decimal=point or decimal=comma", true);
    }
    const char mark = point && comma ? *conventions.decimal_mark : point ? '.' : ',';
    std::erase(figures, other_mark(mark));
    std::ranges::replace(figures, mark, '.');
  }
  if (std::int64_t whole = 0; numeral.sign.empty() && numeral.exponent.empty() && absl::SimpleAtoi(figures, &whole))
    return kube::Quantity(whole);
  const auto parsed = kube::Quantity::parse(numeral.sign + figures + numeral.exponent);
  return parsed ? std::optional(*parsed) : std::nullopt;
}

std::optional<kube::Quantity> parse_seconds(std::string_view cell, const kube::Quantity& unit,
                                            const Conventions& conventions) {
  const Numeral numeral = split_numeral(cell);
  const auto factor = numeral.unit.empty() ? unit : time_unit(numeral.unit);
  const auto value = factor ? value_of(numeral, conventions) : std::nullopt;
  if (!value) return std::nullopt;
  const kube::Quantity seconds = *value * *factor;
  if (seconds > kube::Quantity(kLongestTime) || seconds < kube::Quantity(-kLongestTime)) {
    throw CellError("too large for seconds, so name the column's unit in a mapping, as in submit=COLUMN:ms");
  }
  return seconds;
}

// `[D-]H:MM:SS` as Slurm writes it, and `[D days[,] ]H:MM:SS` as Python does.
std::optional<kube::Quantity> parse_clock(std::string_view cell, const kube::Quantity& unit) {
  std::string text = absl::StrReplaceAll(
      std::string(cell), {{" days, ", "-"}, {" day, ", "-"}, {" days ", "-"}, {" day ", "-"}, {",", "."}});
  const std::size_t dash = text.find('-');
  std::vector<std::string> parts = absl::StrSplit(dash == std::string::npos ? text : text.substr(dash + 1), ':');
  if (parts.size() == 2) {
    const bool hours_first = dash != std::string::npos || unit == kube::Quantity(3600);
    if (!hours_first && unit != kube::Quantity(60)) {
      throw CellError("that may be hours or minutes first, so map the column with the unit :h or :min");
    }
    parts.insert(hours_first ? parts.end() : parts.begin(), "0");
  }
  if (parts.size() != 3) return std::nullopt;
  parts.insert(parts.begin(), dash == std::string::npos ? "0" : text.substr(0, dash));
  kube::Quantity total;
  constexpr std::array kFactors{86400, 3600, 60, 1};
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const auto part = kube::Quantity::parse(parts[index]);
    if (!part || parts[index].find_first_not_of("0123456789.") != std::string::npos) return std::nullopt;
    total = total + *part * kube::Quantity(kFactors[index]);
  }
  return total;
}

}  // namespace

bool is_missing(std::string_view cell) {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"-", "--", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "unknown", "\\n"});
  return cell.empty() ||
         (cell.size() <= 7 && !plain_number(cell) && std::ranges::find(kWords, lower_case(cell)) != kWords.end());
}

std::optional<kube::Quantity> time_unit(std::string_view word) {
  static constexpr auto kUnits =
      std::to_array<Unit>({{"ns", "1n"},   {"us", "1u"},     {"ms", "1m"},     {"millis", "1m"}, {"milliseconds", "1m"},
                           {"s", "1"},     {"sec", "1"},     {"secs", "1"},    {"second", "1"},  {"seconds", "1"},
                           {"m", "60"},    {"min", "60"},    {"mins", "60"},   {"minute", "60"}, {"minutes", "60"},
                           {"h", "3600"},  {"hr", "3600"},   {"hrs", "3600"},  {"hour", "3600"}, {"hours", "3600"},
                           {"d", "86400"}, {"day", "86400"}, {"days", "86400"}});
  return find_unit(kUnits, lower_case(word));
}

std::optional<kube::Quantity> resource_unit(std::string_view word) {
  static constexpr auto kExact =
      std::to_array<Unit>({{"n", "1n"}, {"u", "1u"}, {"m", "1m"}, {"M", "1M"}, {"P", "1P"}, {"E", "1E"}});
  static constexpr auto kAnyCase = std::to_array<Unit>(
      {{"milli", "1m"}, {"millis", "1m"}, {"millicores", "1m"}, {"cores", "1"}, {"b", "1"},     {"bytes", "1"},
       {"k", "1k"},     {"kb", "1k"},     {"mb", "1M"},         {"g", "1G"},    {"gb", "1G"},   {"t", "1T"},
       {"tb", "1T"},    {"ki", "1Ki"},    {"kib", "1Ki"},       {"mi", "1Mi"},  {"mib", "1Mi"}, {"gi", "1Gi"},
       {"gib", "1Gi"},  {"ti", "1Ti"},    {"tib", "1Ti"},       {"pi", "1Pi"},  {"ei", "1Ei"}});
  const auto exact = find_unit(kExact, word);
  return exact ? exact : find_unit(kAnyCase, lower_case(word));
}

std::optional<char> decimal_mark_shown(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos) return std::nullopt;
  const std::string figures = split_numeral(cell).figures;
  const bool point = fits_mark(figures, '.');
  if (point == fits_mark(figures, ',')) return std::nullopt;
  return point ? '.' : ',';
}

std::int32_t parse_whole(std::string_view cell, const Conventions& conventions) {
  if (const auto plain = plain_number(cell); plain && std::in_range<std::int32_t>(*plain)) {
    return static_cast<std::int32_t>(*plain);
  }
  const Numeral numeral = split_numeral(cell);
  const auto value = numeral.unit.empty() ? value_of(numeral, conventions) : std::nullopt;
  const Amount whole = value ? value->to_amount("") : 0;
  if (value != kube::Quantity(whole) || !std::in_range<std::int32_t>(whole)) {
    throw CellError("expected a whole number within 32 bits");
  }
  return static_cast<std::int32_t>(whole);
}

kube::Quantity parse_amount(std::string_view cell, const kube::Quantity& unit, const Conventions& conventions) {
  const Numeral numeral = split_numeral(cell);
  const auto factor = numeral.unit.empty() ? unit : resource_unit(numeral.unit);
  const auto value = factor ? value_of(numeral, conventions) : std::nullopt;
  if (!value || value->sign() < 0) throw CellError("expected a quantity of 0 or more, such as 4, 500m or 16Gi");
  return *value * *factor;
}

Seconds parse_duration(std::string_view cell, const kube::Quantity& unit, const Conventions& conventions) {
  if (const auto plain = plain_number(cell); plain && unit == kube::Quantity(1)) return Seconds{*plain};
  const bool is_clock = cell.size() <= kLongestCell && cell.find(':') != std::string_view::npos;
  auto seconds = is_clock ? parse_clock(cell, unit) : parse_seconds(cell, unit, conventions);
  if (absl::Duration parsed; !seconds &&
                             absl::ParseDuration(absl::StrReplaceAll(std::string(cell), {{" ", ""}}), &parsed) &&
                             cell.find_first_of("hms") != std::string_view::npos) {
    seconds = kube::Quantity(absl::ToInt64Milliseconds(parsed)) * *time_unit("ms");
  }
  if (!seconds || seconds->sign() < 0 || *seconds > kube::Quantity(kLongestTime)) {
    throw CellError("expected a duration of 0 or more, such as 5400, 1h30m or 01:30:00");
  }
  return Seconds{seconds->to_amount("")};
}

std::optional<Seconds> parse_offset(std::string_view cell, const kube::Quantity& unit, const Conventions& conventions) {
  if (const auto plain = plain_number(cell); plain && unit == kube::Quantity(1)) return Seconds{*plain};
  if (cell.find(':') != std::string_view::npos) return std::nullopt;
  const auto seconds = parse_seconds(cell, unit, conventions);
  if (!seconds) return std::nullopt;
  const Amount whole = seconds->to_amount("");
  return Seconds{kube::Quantity(whole) == *seconds ? whole : std::llround(seconds->to_double())};
}

}  // namespace allot::cli::detail
