// How the accounts follow workloads and LocalQueues, and the queue and the victim order follow the accounts. All of
// it requires that admission fair sharing is on.
#pragma once

#include <optional>
#include <utility>

#include "allot/engine/detail/parts.hpp"

namespace allot::detail {

/// Only a configured LocalQueue has an account. The others have usage 0.
[[nodiscard]] inline bool has_account(const LocalQueueState& way) { return way.exists && !way.direct; }

template <Domain D>
void publish_usage(Parts<D>& parts, LocalQueueId id) {
  const LocalQueueState& way = parts.local_queues[id];
  const double usage = has_account(way) ? parts.usage.account(id).usage(parts.usage.config(), way.weight) : 0;
  if (parts.data().cache.local_queues.set(id, way.name, usage))
    parts.queues.set_usage(parts.cache(), way.queue, id, usage);
}

/// After any change of a LocalQueue, or of where it leads.
template <Domain D>
[[gnu::noinline]] void track_local_queue(Parts<D>& parts, LocalQueueId id) {
  const LocalQueueState& way = parts.local_queues[id];
  parts.usage.make_room_for(id);
  if (has_account(way)) {
    parts.usage.set_sampled(id, way.queue != kNone && !parts.tree().nodes[way.queue].inactive, way.consumed, parts.now);
  }
  publish_usage(parts, id);
}

template <Domain D>
[[gnu::noinline]] void close_account(Parts<D>& parts, LocalQueueId id) {
  parts.local_queues.for_each_workload(id, [&](WorkloadId each) { parts.usage.drop_penalty(id, each); });
  parts.usage.close(id);
}

/// After any change of a workload. One that is `restored` is not charged for what it arrives with.
template <Domain D>
[[gnu::noinline]] void track_workload(Parts<D>& parts, WorkloadId id, bool restored = false) {
  const WorkloadState& workload = parts.workloads[id];
  const LocalQueueId way = workload.local_queue;
  const bool reserved = parts.reserved(id);
  const bool admitted = parts.admitted(id);
  const auto was = std::exchange(parts.usage.progress(id), {reserved, admitted});
  parts.usage.set_admitted(way, id, parts.now, [&](const auto& add) {
    if (!admitted || !parts.reservation(id).counted) return;
    for (const ReservedQuota& quota : parts.reservation(id).quotas)
      add(parts.tree().resource_of(quota.cell), quota.amount);
  });

  const NodeId queue = reserved ? parts.reservation(id).queue : kNone;
  const bool charged = !restored && has_account(parts.local_queues[way]) && parts.tree().is_configured_queue(queue) &&
                       parts.tree().policies[queue].usage_based;
  if (charged && !was.reserved) {
    parts.usage.set_penalty(way, id, [&](const auto& add) {
      for (const PodSet<D>& pod_set : parts.workloads.pod_sets(id).pod_sets) {
        for (const auto& [resource, amount] : pod_set.requests) add(resource, times(amount, effective_count(pod_set)));
      }
    });
  }
  if (charged && admitted && !was.admitted && workload.active) parts.usage.settle(way, id, parts.now);
  if (workload.finished || (!workload.active && !reserved)) parts.usage.drop_penalty(way, id);
  publish_usage(parts, way);
}

/// When a workload moves to another LocalQueue, or its reservation is taken back.
template <Domain D>
[[gnu::noinline]] void drop_penalty(Parts<D>& parts, WorkloadId id) {
  parts.usage.drop_penalty(parts.workloads[id].local_queue, id);
  publish_usage(parts, parts.workloads[id].local_queue);
}

template <Domain D>
[[gnu::noinline]] void take_due_samples(Parts<D>& parts, Time time) {
  parts.usage.take_due_samples(time, [&](LocalQueueId id) { publish_usage(parts, id); });
}

template <Domain D>
[[gnu::noinline]] void sample_penalised(Parts<D>& parts) {
  parts.usage.sample_penalised(parts.now, [&](LocalQueueId id) { publish_usage(parts, id); });
}

template <Domain D>
[[nodiscard]] LocalQueueUsage usage_of(const Parts<D>& parts, LocalQueueId id) {
  const Account<>& account = parts.usage.account(id);
  return {parts.cache().local_queues.usage(id), account.consumed(), account.penalties(),
          parts.usage.last_update(id, parts.now)};
}

}  // namespace allot::detail
