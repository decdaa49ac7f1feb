// Which column of a trace holds what.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "allot/kube/quantity.hpp"

#include "reader/trace/cells.hpp"

namespace allot::cli::detail {

struct Column {
  std::size_t index = 0;
  kube::Quantity unit{1};
  std::string unit_name{};
};

struct Layout {
  /// By the name of a field, such as `submit`, or of a resource.
  std::map<std::string, Column, std::less<>> columns{};
  Conventions conventions{};
  /// What keeps this header from being used, if anything.
  std::vector<std::string> problems{};

  [[nodiscard]] const Column* find(std::string_view target) const {
    const auto found = columns.find(target);
    return found == columns.end() ? nullptr : &found->second;
  }
};

/// "Submit Time (s)" and "submit_time_s" both become "submittimes".
[[nodiscard]] std::string fold_header(std::string_view header);

/// Whether `target` is a field of a row, and not a resource.
[[nodiscard]] bool is_trace_field(std::string_view target);

/// Whether the field's cells are names, and hold no numbers or dates.
[[nodiscard]] bool holds_text(std::string_view target);

/// Takes units from a row such as `,s,(GiB)` under the header. False, with nothing changed, if it is no such row.
bool apply_units_row(Layout& layout, std::span<const std::string> cells);

/// Applies the mappings, a later one replacing an earlier, and recognises the other columns by their names.
[[nodiscard]] Layout lay_out(std::span<const std::string> header, std::span<const std::string> mappings);

}  // namespace allot::cli::detail
