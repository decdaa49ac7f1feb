// The rows of a trace as workloads of one configuration.
#pragma once

#include <string>
#include <vector>

#include "allot/analysis/simulation.hpp"
#include "allot/kube/api/configuration.hpp"
#include "allot/kube/domain.hpp"
#include "allot/model/cohort_tree.hpp"

#include "reader/trace/trace.hpp"

namespace allot::cli {

struct Cluster {
  CohortTree<kube::Domain> tree{};
  kube::Configuration configuration{};
};

/// An arrival for each row, with the earliest at time zero. A row whose queue is not in the cluster is an error.
[[nodiscard]] std::vector<Arrival<kube::Domain>> to_arrivals(const Trace& trace, const std::string& file,
                                                             const Cluster& cluster, Diagnostics& diagnostics);

/// Warns of each resource that the trace asks for and no queue has quota for.
void warn_of_uncovered(const Trace& trace, const std::string& file, const std::vector<Arrival<kube::Domain>>& arrivals,
                       const Simulation& simulation, Diagnostics& diagnostics);

}  // namespace allot::cli
