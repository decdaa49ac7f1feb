// Who needs a second pass (docs/rules/topology.md 9).
#pragma once

#include <algorithm>

#include "allot/engine/detail/parts.hpp"
#include "allot/engine/detail/workloads/admission_checks.hpp"

namespace allot::detail {

[[nodiscard]] inline bool placed_on(const Placed& placed, SiteId site) {
  return std::ranges::any_of(placed.pod_sets, [&](const PlacedPodSet& each) { return placed.pods_on(each, site) > 0; });
}

/// None if it has no unhealthy machine, or no placement has ever named that.
template <Domain D>
[[nodiscard]] SiteId unhealthy_site(const Parts<D>& parts, WorkloadId id) {
  const auto* more = parts.workloads.extras(id);
  if (more == nullptr || more->unhealthy_machine.empty()) return kNone;
  return parts.cache().machines().pools().find_machine_site(more->unhealthy_machine);
}

template <Domain D>
[[nodiscard]] bool needs_second_pass(const Parts<D>& parts, WorkloadId id) {
  const WorkloadState& workload = parts.workloads[id];
  if (!parts.reserved(id) || workload.evicted || workload.finished) return false;
  const Placed* placed = parts.cache().machines().placed(parts.data().reservation_of(id));
  if (placed == nullptr) return false;
  if (parts.admitted(id)) return placed_on(*placed, unhealthy_site(parts, id));
  // Kueue waits for good if the check has been taken off the queue.
  const auto checks = parts.workloads.checks(id);
  const bool none_to_come = parts.improvements().no_stuck_placements && parts.queue_of(id) != kNone &&
                            !parts.tree().policies[parts.queue_of(id)].has_multi_cluster_check;
  return placed->delayed() && (!checks.empty() || none_to_come) && all_checks_ready(checks);
}

template <Domain D>
[[gnu::noinline]] void track_second_pass(Parts<D>& parts, WorkloadId id) {
  needs_second_pass(parts, id) ? parts.second_passes.need(id, parts.now) : parts.second_passes.forget(id);
}

}  // namespace allot::detail
