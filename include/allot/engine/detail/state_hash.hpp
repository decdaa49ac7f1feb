// Hashes of all that decides a tree's next cycles, by which `settle` sees a state recur. Only their equality is used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <absl/hash/hash.h>

#include "allot/engine/detail/parts.hpp"

namespace allot::detail {

/// Zero for a workload that is in no queue.
template <Domain D>
[[nodiscard]] std::uint64_t hash_pending(const Parts<D>& parts, WorkloadId id) {
  const PendingQueues<>& pending = parts.pending();
  if (!pending.contains(id)) return 0;
  const WorkloadState& workload = parts.workloads[id];
  std::uint64_t hash = absl::HashOf(id, pending.ready(id), pending.blocked(pending.group_of(id)).has_value(),
                                    pending.sticky(pending.queue_of(id)) == id, bool{workload.entitled});
  if (workload.last_assignment == kNone) return hash;
  const LastAssignment& last = parts.last_assignments[workload.last_assignment];
  for (const ScanStart& start : last.starts) hash = absl::HashOf(hash, start.resource, start.pod_set, start.flavor);
  return absl::HashOf(hash, last.generation == parts.queues.generation(parts.queue_of(id)),
                      last.cycle == parts.last_assignments.cycle());
}

/// Victims from before the tree's last disturbance are no longer spared, so they are no part of its state.
template <Domain D>
[[nodiscard]] std::uint64_t hash_victims(const Parts<D>& parts, WorkloadId id) {
  const auto* more = parts.workloads.extras(id);
  if (!more || more->victims.empty()) return 0;
  const bool current = more->victims_since == parts.calm.current(parts.tree().nodes[parts.home_of(id)].root);
  return current ? absl::HashOf(id, more->victims.size(), more->victims_since) : 0;
}

/// Of the group of trees that a queue is in. Reservations count by their order in time, and not by their dates.
template <Domain D>
[[nodiscard]] std::uint64_t hash_group(const Parts<D>& parts, NodeId member) {
  const QuotaCache& cache = parts.cache();
  std::vector<WorkloadId> waiting;
  std::vector<std::pair<Time, WorkloadId>> running;
  for (const SeatId seat : parts.queues.group_seats(member)) {
    const NodeId queue = parts.queues.seats().queue_at(seat);
    parts.pending().list(parts.queues.pending_id(queue), waiting);
    for (ReservationId id = cache.candidates(queue).members.first(); id != kNone;
         id = cache.reservation(id).links.next) {
      running.emplace_back(cache.reservation(id).order.reserved_at, cache.reservation(id).workload);
    }
  }
  std::uint64_t hash = 0;
  for (const WorkloadId id : waiting) hash += hash_pending(parts, id) + hash_victims(parts, id);
  std::sort(running.begin(), running.end());
  Time previous = Time::min();
  for (const auto& [reserved_at, id] : running) {
    const Reservation& reservation = parts.reservation(id);
    hash = absl::HashOf(hash, id, reservation.admitted, hash_victims(parts, id),
                        std::exchange(previous, reserved_at) == reserved_at);
    for (const ReservedQuota& quota : reservation.quotas) hash = absl::HashOf(hash, quota.cell, quota.granted);
    for (const ReservedPods& pods : reservation.pods) hash = absl::HashOf(hash, pods.granted);
    if (const Placed* placed = cache.machines().placed(parts.data().reservation_of(id))) {
      for (const auto [site, pods] : placed->sites) hash = absl::HashOf(hash, site, pods);
    }
  }
  return hash;
}

}  // namespace allot::detail
