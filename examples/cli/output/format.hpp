// Numbers and times as people write them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "allot/model/amount.hpp"
#include "allot/model/time.hpp"

namespace allot::cli {

/// Exact, and valid in a manifest: `500m`, `2.5`, `1000`, `1.5Gi`, `20G`. `kUnlimited` is `unlimited`.
[[nodiscard]] std::string format_amount(std::string_view resource, Amount amount);

/// For JSON: cores, bytes or pieces, without a suffix.
[[nodiscard]] std::string format_number(std::string_view resource, Amount amount);

/// The two largest units: `45s`, `1h30m`, `2d4h`.
[[nodiscard]] std::string format_duration(Seconds duration);

/// RFC 3339, in UTC.
[[nodiscard]] std::string format_time(Time time);

/// Adds `clause`, unless it is empty, after `separator`, unless `text` is.
void append_clause(std::string& text, std::string_view separator, std::string_view clause);

/// `1 pod`, `2 pods`.
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

}  // namespace allot::cli
