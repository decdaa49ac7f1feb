// A workload that is asked about again and again, validated and resolved once.
#pragma once

#include <cstdint>

#include "allot/policy/decide.hpp"

namespace allot {

/// It owns a copy of the workload, and any number of threads may use it at once. It serves any `State`, and is quick
/// on those that have the configuration that it was prepared for.
template <Domain D = Simple>
class PreparedRequest {
 public:
  [[nodiscard]] const Workload<D>& workload() const { return inner_.workload; }

 private:
  friend detail::Access;
  struct Inner {
    std::uint64_t revision = 0;
    bool resolved = false;  // not if it is refused, or if what it asks for depends on machines
    bool ignores_undeclared = false;
    detail::SmallVector<detail::PodCounts, 2> pods{};
    detail::Requests requests{};
    detail::DecisionData<D> opened{};
    Workload<D> workload{};
  } inner_;
};

/// A workload that is not valid gets its error from `decide`, as it would without this.
template <Domain D, WorkloadAdapter<D> Job = Workload<D>>
[[nodiscard]] PreparedRequest<D> prepare(const State<D>& state, const Job& job) {
  const detail::StateData<D>& stored = detail::Access::inner(state);
  PreparedRequest<D> prepared;
  auto& own = detail::Access::inner(prepared);
  own.workload = WorkloadTraits<Job>::to_workload(job);
  if (!detail::open_decision(stored, Request<D>{own.workload}, false, own.opened)) return prepared;
  for (const PodSet<D>& pod_set : own.workload.pod_sets) own.pods.push_back(detail::counts_of(pod_set));
  detail::resolve(stored, own.opened.queue, own.workload.pod_sets, own.requests);
  own.revision = stored.cache.revision();
  own.resolved = !own.requests.topological;
  own.ignores_undeclared = stored.options.ignore_undeclared_resources;
  return prepared;
}

/// What `decide` answers for the workload itself.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> decide(const State<D>& state, const PreparedRequest<D>& prepared, Time now, Scratch& scratch,
                                 H&& hooks = {}) {
  const detail::StateData<D>& stored = detail::Access::inner(state);
  const auto& own = detail::Access::inner(prepared);
  const Request<D> request{own.workload, now};
  const auto from_prepared = [&] {
    const detail::ScratchLease lease(scratch);
    Decision<D> decision;
    detail::DecisionData<D>& data = detail::Access::inner(decision);
    data.configured = stored.configured;
    data.queue = own.opened.queue;
    data.key = own.opened.key;
    if (!own.opened.uid.empty()) data.uid = own.opened.uid;
    data.priority = own.opened.priority;
    data.now = now;
    data.queued_at = own.workload.created.value_or(now);
    data.time_limit = own.opened.time_limit;
    data.pod_sets = own.opened.pod_sets;
    data.names = own.opened.names;
    detail::close_decision(state, request, own.requests, own.pods, scratch, hooks, detail::kWholeDecision, data);
    return decision;
  };
  const bool holds = own.resolved && own.opened.configured == stored.configured &&
                     own.revision == stored.cache.revision() &&
                     own.ignores_undeclared == stored.options.ignore_undeclared_resources;
  return holds && stored.find_counted(own.opened.key) == detail::kNone ? from_prepared()
                                                                       : decide(state, request, scratch, hooks);
}

}  // namespace allot
