// Numbers, quantities, durations and dates, as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "allot/kube/quantity.hpp"
#include "allot/model/time.hpp"

namespace allot::cli::detail {

enum class DateOrder : std::uint8_t { kDayFirst, kMonthFirst, kYearFirst };

/// What decides a cell that could be read in two ways.
struct Conventions {
  std::optional<char> decimal_mark{};
  std::optional<DateOrder> date_order{};
};

/// `what()` continues "is <the cell>; ".
class CellError : public std::runtime_error {
 public:
  explicit CellError(const std::string& advice, bool ambiguous = false)
      : std::runtime_error(advice), ambiguous_(ambiguous) {}
  [[nodiscard]] bool ambiguous() const { return ambiguous_; }

 private:
  bool ambiguous_;
};

/// Empty, or a word such as `N/A` that says so.
[[nodiscard]] bool is_missing(std::string_view cell);

/// The factor of a unit such as `ms` or `hours`, in seconds.
[[nodiscard]] std::optional<kube::Quantity> time_unit(std::string_view word);
/// The factor of a unit such as `m`, `Mi` or `GB`.
[[nodiscard]] std::optional<kube::Quantity> resource_unit(std::string_view word);

/// The convention that a cell can only have been written in.
[[nodiscard]] std::optional<char> decimal_mark_shown(std::string_view cell);
[[nodiscard]] std::optional<DateOrder> date_order_shown(std::string_view cell);

// These throw `CellError`. A unit in the cell wins over the column's.
[[nodiscard]] std::int32_t parse_whole(std::string_view cell, const Conventions& conventions);
[[nodiscard]] kube::Quantity parse_amount(std::string_view cell, const kube::Quantity& unit,
                                          const Conventions& conventions);
/// Rounded up to seconds.
[[nodiscard]] Seconds parse_duration(std::string_view cell, const kube::Quantity& unit, const Conventions& conventions);
/// To the nearest second. Nothing if the cell is no number.
[[nodiscard]] std::optional<Seconds> parse_offset(std::string_view cell, const kube::Quantity& unit,
                                                  const Conventions& conventions);
/// In UTC unless the cell names a zone.
[[nodiscard]] Time parse_date(std::string_view cell, const Conventions& conventions);

}  // namespace allot::cli::detail
