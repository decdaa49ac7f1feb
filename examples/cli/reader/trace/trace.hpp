// Job traces: CSV, Slurm's accounting, the Standard Workload Format, or finished Workloads. See docs/traces.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/pod.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/amount.hpp"
#include "allot/model/time.hpp"

#include "reader/text/diagnostics.hpp"
#include "reader/text/input.hpp"

namespace allot::cli {

inline constexpr std::size_t kMaxTraceRows = 10'000'000;

/// What a job asks for, and where. Rows that agree in this share one. Its texts are the file's bytes.
struct TraceShape {
  std::string queue{};  ///< Empty if the trace gives none.
  std::int32_t count = 1;
  std::vector<ResourceAmount> requests{};  ///< Of one pod, by name, without zeros. `cpu` is in thousandths.
  std::vector<std::string> flavors{};      ///< It runs on one of these. Empty: on any.
  Labels node_selector{};
  std::vector<kube::Toleration> tolerations{};
  std::string required_topology{};
  std::string preferred_topology{};

  // Of a Workload, whose `queue` is `namespace/name` and whose pod sets stand in place of the fields above.
  std::vector<kube::PodSet> pod_sets{};
  std::string cluster_queue{};

  friend bool operator==(const TraceShape&, const TraceShape&) = default;
};

struct TraceRow {
  std::string name{};  ///< The file's bytes, or `job-N` for the Nth row. Not always unique.
  Time submit{};
  Seconds runtime{};
  Seconds time_limit{};                ///< Zero: none.
  std::optional<Seconds> real_wait{};  ///< On the cluster that the trace is from.
  std::int32_t priority = 0;
  std::uint32_t shape = 0;  ///< Its position in `Trace::shapes`.
  std::uint32_t line = 0;

  friend bool operator==(const TraceRow&, const TraceRow&) = default;
};

struct TraceOptions {
  /// `FIELD=COLUMN[:UNIT]` or `RESOURCE=COLUMN[:UNIT]`; also `dates=dmy|mdy|ymd` and `decimal=point|comma`.
  std::vector<std::string> mappings{};
};

struct Trace {
  std::vector<TraceRow> rows{};  ///< In the order of the file.
  std::vector<TraceShape> shapes{};
  std::size_t never_ran = 0;                  ///< Rows that are left out, with a warning, for having no run time.
  bool dated = false;                         ///< Times were dates, and not numbers from some origin.
  std::vector<std::string> mappings{};        ///< What was read from where, recognised or given. Printable.
  std::vector<std::string> unused_columns{};  ///< Printable.
};

/// After an error there are no rows. `path` is a file, `-`, or a folder of Workloads.
[[nodiscard]] Trace read_trace(const std::string& path, const TraceOptions& options, Diagnostics& diagnostics);
[[nodiscard]] Trace read_trace(Input input, const TraceOptions& options, Diagnostics& diagnostics);

/// `KEY[=VALUE][:EFFECT]`, as `kubectl taint` spells a taint. Nothing if it is not that.
[[nodiscard]] std::optional<kube::Toleration> parse_toleration(std::string_view text);

}  // namespace allot::cli
