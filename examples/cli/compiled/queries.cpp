#include "compiled/queries.hpp"

#include "allot/policy/placement.hpp"

namespace allot {

template Decision<kube::Domain> decide(const State<kube::Domain>&, const Request<kube::Domain>&, Scratch&, NoHooks&&);
template EarliestStart<kube::Domain> earliest_start(const State<kube::Domain>&, const Request<kube::Domain>&, Scratch&);

}  // namespace allot

namespace allot::cli {

std::optional<TopologySurvey> survey_flavor(const State<kube::Domain>& state, std::string_view flavor) {
  return survey_topology(state, flavor);
}

std::optional<PlacementFailure> why_not_placed(const State<kube::Domain>& state, const Workload<kube::Domain>& workload,
                                               std::span<const std::string> flavors, const PlacementOptions& options) {
  Scratch scratch;
  return place(state, workload, flavors, scratch, options).failure;
}

Decision<kube::Domain> decide_alone(const State<kube::Domain>& state, Workload<kube::Domain> workload,
                                    const std::string& queue, Time now, Scratch& scratch) {
  workload.local_queue.clear();
  workload.queue = queue;
  return decide(state, Request<kube::Domain>{workload, now}, scratch);
}

}  // namespace allot::cli
