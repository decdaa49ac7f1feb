// The rows of a trace as workloads of one configuration.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "allot/kube/catalog.hpp"

#include "commands/simulate/directory.hpp"
#include "compiled/over_time.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli {

/// Each shape of the trace is converted once, and a row becomes a workload only when it arrives. It refers to its
/// arguments, which must outlive it.
class TraceArrivals {
 public:
  /// A row whose queue or flavor is not in `tree` is an error. If rows name flavors, those of `tree` get a mark.
  TraceArrivals(const Trace& trace, const std::string& file, CohortTree<kube::Domain>& tree,
                const kube::Catalog& catalog, const JobSettings& settings, Diagnostics& diagnostics);

  [[nodiscard]] KubeArrivals source();

  /// Warns of each resource that stranded jobs ask for and no queue has quota for.
  void warn_of_uncovered(const Simulation& simulation) const;

 private:
  struct Converted {
    const QueueAddress* address = nullptr;
    std::vector<PodSet<kube::Domain>> pod_sets{};
    bool misconfigured = false;
  };

  [[nodiscard]] Converted convert(const TraceShape& shape, const QueueAddress& address, std::uint32_t line);
  void allow_flavors(const TraceShape& shape, const QueueAddress& address, std::uint32_t line, kube::PodSpec& pod);
  [[nodiscard]] const Workload<kube::Domain>& workload(std::size_t index);

  const Trace& trace_;
  const std::string& file_;
  const kube::Catalog& catalog_;
  const JobSettings& settings_;
  Diagnostics& diagnostics_;
  kube::Catalog bare_catalog_;
  bool marks_flavors_;
  std::map<std::pair<std::string_view, std::string_view>, Result<QueueAddress>> addresses_;
  std::vector<std::optional<Converted>> shapes_;
  Workload<kube::Domain> workload_;
};

}  // namespace allot::cli
