// How a workload enters its queue, moves in it and leaves it (docs/rules/cycle.md 1.1).
#pragma once

#include <algorithm>

#include "allot/engine/detail/parts.hpp"
#include "allot/engine/detail/queues/queue_order.hpp"
#include "allot/engine/detail/workloads/admission_checks.hpp"

namespace allot::detail {

/// Its shape does not show an old slice, a count to shrink from, the age among equals, or earlier victims.
template <Domain D>
[[nodiscard, gnu::noinline]] bool has_prospects_of_its_own(const Parts<D>& parts, WorkloadId id) {
  const auto& pods = parts.workloads.pod_sets(id).pods;
  const auto* more = parts.workloads.extras(id);
  const bool has_rivals = more && !more->victims.empty() &&
                          more->victims_since == parts.calm.current(parts.tree().nodes[parts.queue_of(id)].root);
  return (more && more->replaces) || has_rivals ||
         std::any_of(pods.begin(), pods.end(), [](const PodCounts& p) { return p.effective != p.count; }) ||
         parts.tree().policies[parts.queue_of(id)].preemption.within_cluster_queue ==
             PreemptionPolicy::kLowerOrNewerEqualPriority;
}

/// Requires that its LocalQueue leads to a queue. The workload must be placed next.
template <Domain D>
[[nodiscard]] ShapeGroupId group_for(Parts<D>& parts, WorkloadId id) {
  const WorkloadState& workload = parts.workloads[id];
  LocalQueueState& way = parts.local_queues[workload.local_queue];
  const bool alone = parts.improvements().park_only_equals && has_prospects_of_its_own(parts, id);
  const ShapeKey key{way.pending, parts.workloads.pod_sets(id).shape, workload.priority, alone ? id : kNone,
                     way.by_usage ? workload.local_queue : kNone};
  const double usage = way.by_usage ? parts.cache().local_queues.usage(workload.local_queue) : 0;
  return way.last_group = parts.queues.group_for(key, usage, way.last_group,
                                                 [&](PodSetsId shape) { parts.workloads.shapes().retain(shape); });
}

template <Domain D>
void place_in_queue(Parts<D>& parts, WorkloadId id, ShapeGroupId group, bool ready) {
  const LocalQueueState& way = parts.local_queue(id);
  const bool stuck = parts.workloads.held_back(id, parts.now) || !way.accepted;
  const auto* more = parts.workloads.extras(id);
  if ((stuck && ready) || parts.workloads[id].misconfigured ||
      (more && (more->replaces || any_check_failed(more->checks)))) {
    parts.queues.groups().mark_irregular(group);
  }
  if (parts.improvements().backfill) {
    const bool anew = !parts.pending().contains(id) || parts.pending().group_of(id) != group;
    parts.protections.placed(id, group, time_left(parts.workloads[id]), anew);
  }
  parts.queues.place(parts.cache(), way.queue, id,
                     {group, queue_order_time(parts.workloads[id], parts.options()), ready, stuck});
}

/// For an eligible workload. Unless it has `changed`, one that is parked stays so.
template <Domain D>
[[gnu::flatten, gnu::noinline]] void push_or_update(Parts<D>& parts, WorkloadId id, bool changed) {
  const NodeId queue = parts.queue_of(id);
  if (queue == kNone) return;
  const PendingQueues<>& pending = parts.pending();
  const ShapeGroupId group = group_for(parts, id);
  bool ready = pending.contains(id) && pending.ready(id);
  if (!ready && (changed || !pending.contains(id))) {
    ready = !parts.workloads.held_back(id, parts.now) &&
            (!pending.blocked(group) || parts.tree().policies[queue].strict || parts.improvements().backfill);
  }
  place_in_queue(parts, id, group, ready);
}

/// After a change of what decides its group, or whether it is stuck.
template <Domain D>
void update_if_queued(Parts<D>& parts, WorkloadId id) {
  if (parts.pending().contains(id)) push_or_update(parts, id, false);
}

/// Its LocalQueue must still lead to the queue that it is in, if it is in one.
template <Domain D>
[[gnu::flatten, gnu::noinline]] void remove_from_queue(Parts<D>& parts, WorkloadId id) {
  if (!parts.pending().contains(id)) return;
  WorkloadState& workload = parts.workloads[id];
  parts.queues.remove(parts.cache(), parts.queue_of(id), id);
  parts.last_assignments.forget(workload.last_assignment);
  parts.protections.removed();
  workload.entitled = workload.deferred = false;
}

/// A workload that has preempted is first in its queue. In Kueue, a StrictFIFO queue has no such mark.
template <Domain D>
void mark_preemptor(Parts<D>& parts, WorkloadId id, NodeId queue) {
  const bool entitled = parts.workloads[id].entitled = parts.keeps_preempted_room();
  parts.queues.set_sticky(queue, parts.tree().policies[queue].strict && !entitled ? kNone : id);
}

}  // namespace allot::detail
