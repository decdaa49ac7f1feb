// The steps of a workload's life that cycles, rules and callers have in common (docs/rules/lifecycle.md 2 to 6).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "allot/engine/detail/on_change.hpp"
#include "allot/engine/detail/workloads/admission_checks.hpp"
#include "allot/engine/detail/workloads/release_rule.hpp"

namespace allot::detail {

/// Before a reservation, only the rules for all flavors apply.
template <Domain D>
[[nodiscard]] bool check_applies(const Parts<D>& parts, WorkloadId id, const CheckRule& rule, NodeId queue) {
  const auto& groups = parts.spec(queue).resource_groups;
  if (!parts.reserved(id)) return covers_all_flavors(rule, groups);
  const auto& named = rule.on_flavors;
  const auto& quotas = parts.reservation(id).quotas;
  return std::any_of(quotas.begin(), quotas.end(), [&](const ReservedQuota& quota) {
    const std::string& flavor = parts.tree().flavor_of(quota.cell);
    return named.empty() ? lists_flavor(groups, flavor) : std::find(named.begin(), named.end(), flavor) != named.end();
  });
}

template <Domain D>
[[nodiscard]] bool has_all_checks(const Parts<D>& parts, WorkloadId id, NodeId queue) {
  return !parts.tree().is_configured_queue(queue) || !parts.tree().policies[queue].has_checks ||
         lists_all_checks(parts.workloads.checks(id), parts.spec(queue).checks,
                          [&](const CheckRule& rule) { return check_applies(parts, id, rule, queue); });
}

template <Domain D>
void charge_needed_pods(Parts<D>& parts, WorkloadId id) {
  const ReservationId held = parts.data().reservation_of(id);
  std::size_t pod_set = 0;
  for (const PodCounts& pods : parts.workloads.pod_sets(id).pods) {
    parts.data().cache.set_needed_pods(held, pod_set++, pods.effective);
  }
}

// The caller of these three calls `on_change`.

/// Requires a reservation. Returns whether it was admitted now.
template <Domain D>
[[gnu::flatten]] bool admit_if_ready(Parts<D>& parts, WorkloadId id) {
  Reservation& reservation = parts.data().cache.edit(parts.data().reservation_of(id));
  if (reservation.admitted || reservation.delayed || !all_checks_ready(parts.workloads.checks(id))) return false;
  reservation.admitted = true;
  reservation.admitted_at = parts.now;
  parts.add_event(EventType::kAdmitted, id);
  return true;
}

/// It is dated now. A workload that is evicted already stays as it is.
template <Domain D>
void evict(Parts<D>& parts, WorkloadId id, Eviction eviction, WorkloadId by = kNone) {
  WorkloadState& workload = parts.workloads[id];
  if (workload.evicted) return;
  eviction.at = parts.now;
  workload.set_eviction(eviction);
  if (workload.extras != kNone) {
    auto& more = parts.workloads.edit_extras(id);
    more.earlier_checks = more.checks;
    more.earlier_cluster = more.cluster;
    more.cluster.clear();
    more.earlier_unhealthy_machine = std::exchange(more.unhealthy_machine, "");
    reset_checks(more.checks, parts.now);
  }
  EventData& event = parts.add_event(EventType::kEvicted, id);
  event.eviction = eviction.reason;
  event.preemption = eviction.preemption;
  event.cause = eviction.cause;
  event.by = by;
}

/// What a release and a cancellation have in common.
template <Domain D>
void drop_reservation(Parts<D>& parts, WorkloadId id) {
  WorkloadState& workload = parts.workloads[id];
  const Reservation& reservation = parts.reservation(id);
  const auto admitted_at = reservation.admitted ? std::optional(reservation.admitted_at) : std::nullopt;
  workload.past = runtime_after_release(workload.past, admitted_at, workload.budget_renewed, parts.now);
  workload.budget_renewed = false;
  workload.last_turn = WaitReason::kPendingEvaluation;
  parts.data().close(id);
  if (workload.extras != kNone) parts.workloads.edit_extras(id).unhealthy_machine.clear();
  parts.add_event(EventType::kReleased, id).past = workload.past;
}

template <Domain D>
[[gnu::flatten]] void finish(Parts<D>& parts, WorkloadId id, FinishReason reason) {
  if (parts.workloads[id].finished) return;
  const Before was = before(parts, id);
  parts.workloads[id].finished = reason;
  if (parts.timers.contains(id)) parts.set_timer(id, std::nullopt);
  end_calm(parts, id);
  on_change(parts, id, was);
}

template <Domain D>
void set_priority(Parts<D>& parts, WorkloadId id, std::int32_t priority) {
  WorkloadState& workload = parts.workloads[id];
  priority = capped_priority(priority, workload.demoted, parts.options());
  if (std::exchange(workload.priority, priority) == priority) return;
  parts.last_assignments.forget(workload.last_assignment);  // the priority is part of the shape
  end_calm(parts, id);
  on_update(parts, id, {.unparks = true, .frees_quota = workload.priority_class != kNone});
}

/// The workload's reservation has just been opened. `old_slice` is the one that it replaces, or none.
template <Domain D>
void reserve(Parts<D>& parts, WorkloadId id, ReservationId old_slice) {
  WorkloadState& workload = parts.workloads[id];
  const WorkloadId replaced = old_slice == kNone ? kNone : parts.cache().reservation(old_slice).workload;
  Reservation& reservation = parts.data().cache.edit(parts.data().reservation_of(id));
  reservation.order.reserved_at = std::max(parts.now, parts.reservation_floor);
  charge_needed_pods(parts, id);
  workload.evicted_before_reservation = workload.evicted;
  workload.evicted = false;
  if (replaced != kNone) parts.workloads.edit_extras(id).cluster = parts.workloads.cluster(replaced);
  parts.add_event(EventType::kReserved, id);
  if (has_all_checks(parts, id, reservation.queue)) admit_if_ready(parts, id);
  on_change(parts, id, {}, {.by_cycle = true});
  if (replaced == kNone) return;
  parts.add_event(EventType::kReplaced, replaced).by = id;
  finish(parts, replaced, FinishReason::kWorkloadSliceReplaced);
}

template <Domain D>
[[gnu::noinline]] void preempt(Parts<D>& parts, WorkloadId id, const Target& target) {
  const WorkloadId victim = parts.cache().reservation(target.reservation).workload;
  if (parts.workloads[victim].evicted) return;
  evict(parts, victim, {.reason = EvictionReason::kPreempted, .preemption = target.reason}, id);
  on_update(parts, victim, {.by_cycle = true});
  if (!parts.improvements().no_repeated_preemption) return;
  const std::uint64_t period = parts.calm.current(parts.tree().nodes[parts.home_of(id)].root);
  for (const auto& [one, other] : {std::pair(id, victim), std::pair(victim, id)}) {
    auto& more = parts.workloads.edit_extras(one);
    if (std::exchange(more.victims_since, period) != period) more.victims.clear();
    more.victims.push_back(other);
  }
  update_if_queued(parts, id);
}

}  // namespace allot::detail
