// The decisions of the MultiKueue check: docs/rules/multicluster.md 3 and 5.
#pragma once

#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "allot/kube/catalog.hpp"
#include "allot/kube/multikueue/detail/dispatch_pass.hpp"
#include "allot/kube/multikueue/remote.hpp"
#include "allot/policy/nomination.hpp"

namespace allot::kube {

/// One pass over a Workload on the manager, with `dispatcher` to nominate the workers. `job` is its owner, or null if
/// that is gone. `workers` stand in their configured order. `round_start` is that of the previous pass.
template <RemoteJobAdapter J, Dispatcher T>
[[nodiscard]] Dispatch<J> dispatch(const Workload& workload, const J* job,
                                   std::span<const WorkerView<std::type_identity_t<J>>> workers, const Catalog& catalog,
                                   Time now, const T& dispatcher, std::optional<Time> round_start = {}) {
  return detail::DispatchPass<J>(workload, job, workers, catalog, now).run(dispatcher, round_start);
}

/// The same with the configured dispatcher, as in Kueue: all at once nominates here, and with any other the list is
/// written apart from this pass, by `next_round` or by someone else.
template <RemoteJobAdapter J>
[[nodiscard]] Dispatch<J> dispatch(const Workload& workload, const J* job,
                                   std::span<const WorkerView<std::type_identity_t<J>>> workers, const Catalog& catalog,
                                   Time now) {
  if (catalog.configuration().multi_kueue.dispatcher_name == kAllAtOnceDispatcher) {
    return dispatch(workload, job, workers, catalog, now, AllAtOnceDispatcher());
  }
  return dispatch(workload, job, workers, catalog, now, ExternalDispatcher());
}

/// Kueue's incremental dispatcher: the Workload's next `nominatedClusterNames`, and the round to remember. It fails,
/// and changes nothing, if that list would be refused, as it is for a slice that has its worker already.
[[nodiscard]] inline Result<Nomination> next_round(const Workload& workload, std::span<const Worker> workers,
                                                   std::optional<Time> round_start, const Catalog& catalog, Time now) {
  Nomination last{.clusters = workload.status.nominated_cluster_names};
  if (workload.metadata.deletion_timestamp) return last;
  const bool waits = detail::awaits_worker(workload, detail::multi_kueue_check(workload, catalog));
  if (waits && (is_finished(workload) || !has_reservation(workload))) return last;
  last.round_start = round_start;
  if (!waits) return last;
  const IncrementalDispatcher dispatcher{.step_size = catalog.configuration().multi_kueue.step_size};
  Nomination next = dispatcher.nominate(workers, last, now);
  // Kueue names the round's last second, and nothing when it begins one.
  const auto rest = std::exchange(next.look_again, std::nullopt);
  if (next.clusters == last.clusters) {
    if (rest) next.look_again = *rest - Seconds{1};
    return next;
  }
  if (const Result<> allowed = detail::check_nomination(workload, next.clusters); !allowed) return allowed.error();
  return next;
}

}  // namespace allot::kube
