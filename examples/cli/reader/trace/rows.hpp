// The rows of a table as jobs.
#pragma once

#include <string>

#include "reader/trace/table.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli::detail {

[[nodiscard]] Trace read_rows(Table table, const std::string& file, Diagnostics& diagnostics);

}  // namespace allot::cli::detail
