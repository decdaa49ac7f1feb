// Job traces in CSV or the Standard Workload Format: docs/input.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/model/time.hpp"

#include "reader/text/diagnostics.hpp"
#include "reader/text/input.hpp"

namespace allot::cli {

inline constexpr std::size_t kMaxTraceRows = 10'000'000;

/// `name` and `queue` are the file's bytes: pass them through `printable` before showing them.
struct TraceRow {
  std::string name{};   ///< `job-N` for the Nth row if the trace gives none. Not always unique.
  std::string queue{};  ///< Empty if the trace gives none.
  Time submit{};
  Seconds runtime{};
  std::int32_t priority = 0;
  std::int32_t count = 1;
  std::optional<Seconds> time_limit{};
  std::vector<ResourceAmount> requests{};  ///< Of one pod, by name, without zeros. `cpu` is in thousandths.
  std::uint32_t line = 0;

  friend bool operator==(const TraceRow&, const TraceRow&) = default;
};

struct TraceOptions {
  /// `FIELD=COLUMN[:UNIT]` or `RESOURCE=COLUMN[:UNIT]`; also `dates=dmy|mdy|ymd` and `decimal=point|comma`.
  std::vector<std::string> mappings{};
};

struct Trace {
  std::vector<TraceRow> rows{};               ///< In the order of the file.
  std::size_t never_ran = 0;                  ///< Rows that are left out, with a warning, for having no run time.
  bool dated = false;                         ///< Times were dates, and not numbers from some origin.
  std::vector<std::string> mappings{};        ///< What was read from where, recognised or given. Printable.
  std::vector<std::string> unused_columns{};  ///< Printable.
};

/// After an error there are no rows. `path` is a file or `-`.
[[nodiscard]] Trace read_trace(const std::string& path, const TraceOptions& options, Diagnostics& diagnostics);
[[nodiscard]] Trace read_trace(Input input, const TraceOptions& options, Diagnostics& diagnostics);

}  // namespace allot::cli
