// Reading workloads back as plain values.
#pragma once

#include <algorithm>
#include <compare>
#include <string>
#include <vector>

#include "allot/engine/detail/parts.hpp"

namespace allot::detail {

/// docs/rules/cycle.md 9, but never out of date: a workload that is parked with its shape has that shape's reason.
template <Domain D>
[[nodiscard]] WaitReason why_waiting(const Parts<D>& parts, WorkloadId id) {
  using enum WaitReason;
  const WorkloadState& workload = parts.workloads[id];
  const LocalQueueState& way = parts.local_queue(id);
  if (!workload.active) return kDeactivated;
  if (way.queue == kNone) return way.exists && !way.running() ? kSuspended : kMisconfigured;
  if (const TreeNode& node = parts.tree().nodes[way.queue]; node.inactive || node.broken) return kSuspended;
  if (!way.accepted || workload.misconfigured) return kMisconfigured;
  if (workload.gated) return kAdmissionGated;
  if (parts.workloads.aside_until(id)) return kTopologyPlacementFailed;
  if (parts.pending().parked(id)) {
    if (const auto blocked = parts.pending().blocked(parts.pending().group_of(id))) return *blocked;
  }
  const bool ruled_out = workload.last_turn >= kSuspended && workload.last_turn <= kAdmissionGated;
  return ruled_out ? kPendingEvaluation : workload.last_turn;
}

/// Empty if it follows from the key.
template <Domain D>
[[nodiscard]] std::string uid_of(const StateData<D>& data, WorkloadId id) {
  const Uid& uid = data.cache.uid(id);
  // Where the order of arrival stands in for the key, it differs from one of these two.
  const bool follows =
      std::is_eq(uid <=> make_uid("", data.key(id), 0)) && std::is_eq(uid <=> make_uid("", data.key(id), 1));
  return follows ? std::string() : uid.text();
}

template <Domain D>
[[nodiscard]] Status status_of(const Parts<D>& parts, WorkloadId id) {
  const WorkloadState& workload = parts.workloads[id];
  const PendingQueues<>& pending = parts.pending();
  Status result{.finished = workload.finished,
                .deactivated = !workload.active,
                .deactivation_target = workload.deactivation_target,
                .hold = workload.hold,
                .pods = workload.pods,
                .past_runtime = workload.past,
                .demoted = workload.demoted,
                .budget_renewed = workload.budget_renewed,
                .created = workload.created,
                .uid = uid_of(parts.data(), id),
                .sticky = pending.contains(id) && pending.sticky(pending.queue_of(id)) == id,
                .entitled = workload.entitled};
  if (parts.reserved(id)) {
    result.admission = parts.event_source().admission(id);
    result.reserved_at = parts.reservation(id).order.reserved_at;
    if (parts.admitted(id)) result.admitted_at = parts.reservation(id).admitted_at;
  } else if (!workload.finished) {
    result.waiting = why_waiting(parts, id);
  }
  if (workload.evicted) result.eviction = workload.last_eviction();
  for (const PodSet<D>& pod_set : parts.workloads.pod_sets(id).pod_sets) {
    if (pod_set.reclaimable > 0) result.reclaimable.push_back({pod_set.name, pod_set.reclaimable});
  }
  if (const auto* more = parts.workloads.extras(id)) {
    result.backoff = more->backoff;
    result.checks = more->checks;
    result.cluster = more->cluster;
    result.unhealthy_machine = more->unhealthy_machine;
    result.aside_until = more->aside_until;
    if (workload.pods != PodsState::kUnreported) result.pods_since = more->pods_since;
  }
  return result;
}

template <Domain D>
[[nodiscard]] Workload<D> workload_of(const Parts<D>& parts, WorkloadId id) {
  const WorkloadState& workload = parts.workloads[id];
  const LocalQueueState& way = parts.local_queue(id);
  Workload<D> result;
  result.key = parts.data().key(id);
  (way.direct ? result.queue : result.local_queue) = way.name;
  result.ns = way.ns;
  result.pod_sets = parts.workloads.pod_sets(id).pod_sets;
  result.priority = workload.priority;
  result.created = workload.created;
  if (workload.time_limit.count() > 0) result.time_limit = workload.time_limit;
  result.uid = uid_of(parts.data(), id);
  if (const auto* more = parts.workloads.extras(id)) result.replaces = more->replaces;
  if (workload.priority_class != kNone) result.priority_class = parts.workloads.class_names()[workload.priority_class];
  result.active = workload.active;
  result.gated = workload.gated;
  result.misconfigured = workload.misconfigured;
  result.runs_remotely = workload.runs_remotely;
  return result;
}

template <Domain D>
[[nodiscard]] const std::string& cluster_queue_of(const Parts<D>& parts, WorkloadId id) {
  return parts.reserved(id) ? parts.tree().name_of(parts.reservation(id).queue) : parts.local_queue(id).cluster_queue;
}

template <Domain D>
[[nodiscard]] std::vector<typename D::Key> keys_of(const StateData<D>& data, const std::vector<WorkloadId>& ids) {
  std::vector<typename D::Key> result;
  result.reserve(ids.size());
  for (const WorkloadId id : ids) result.push_back(data.key(id));
  return result;
}

/// The ready ones in the order of their turns, then the parked ones in the same order.
template <class = Lazy>
[[nodiscard]] std::vector<WorkloadId> waiting_in(const PendingQueues<>& pending, const QuotaCache& cache,
                                                 PendingQueueId queue) {
  std::vector<WorkloadId> result;
  pending.list(queue, result);
  std::sort(result.begin(), result.end(), [&](WorkloadId a, WorkloadId b) {
    return pending.ready(a) != pending.ready(b) ? pending.ready(a) : pending.has_turn_before(cache, a, b);
  });
  return result;
}

}  // namespace allot::detail
