// The changes to a workload that come from outside. Each requires its check in change_checks.hpp, if it has one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/engine/detail/workloads/submission.hpp"

namespace allot::detail {

template <Domain D>
void set_pod_sets(Parts<D>& parts, WorkloadId id, const std::vector<PodSet<D>>& pod_sets) {
  const SharedPodSets<D>& old = parts.workloads.pod_sets(id);
  if (pod_sets == old.pod_sets) return;
  Effect effect{.unparks = true};
  for (std::size_t i = 0; parts.reserved(id) && i < pod_sets.size(); ++i) {
    effect.frees_quota |= pod_sets[i].count < old.pod_sets[i].count ||
                          (parts.admitted(id) && pod_sets[i].reclaimable != old.pod_sets[i].reclaimable);
  }
  WorkloadState& workload = parts.workloads[id];
  Shapes<D>& shapes = parts.workloads.shapes();
  const PodSetsId updated = *shapes.acquire(pod_sets);
  if (shapes[updated].shape != old.shape) parts.last_assignments.forget(workload.last_assignment);
  shapes.release(std::exchange(workload.pod_sets, updated));
  workload.deferred = false;
  if (parts.reserved(id)) charge_needed_pods(parts, id);
  end_calm(parts, id);
  on_update(parts, id, effect);
}

template <Domain D>
void set_active(Parts<D>& parts, WorkloadId id, bool active) {
  WorkloadState& workload = parts.workloads[id];
  if (workload.active == active) return;
  const Before was = before(parts, id);
  workload.active = active;
  if (active && parts.improvements().fresh_reactivation) {
    workload.deactivation_target.reset();
    workload.past = {};
    workload.budget_renewed = parts.reserved(id) && workload.evicted;
    if (workload.hold) workload.hold->cause.reset();
    if (workload.extras != kNone) reset_checks(parts.workloads.edit_extras(id).checks, parts.now);
  }
  end_calm(parts, id);
  on_change(parts, id, was, {.unparks = true});
}

template <Domain D>
void update(Parts<D>& parts, WorkloadId id, const Workload<D>& workload) {
  set_pod_sets(parts, id, workload.pod_sets);
  WorkloadState& state = parts.workloads[id];
  const auto terms = [&] {
    const auto* more = parts.workloads.extras(id);
    return std::tuple(state.time_limit, state.priority_class, bool{state.gated}, bool{state.misconfigured},
                      bool{state.runs_remotely}, more ? more->replaces : std::nullopt);
  };
  const auto old_terms = terms();
  const LocalQueueId way = find_local_queue(parts.local_queues, workload);
  const bool moves = way != state.local_queue;
  if (moves) {
    remove_from_queue(parts, id);
    if (parts.usage.enabled()) drop_penalty(parts, id);
    parts.local_queues.leave(state.local_queue, id);
    join_local_queue(parts, id, workload, way);
  }
  take_terms(parts.workloads, id, workload);
  if (moves || terms() != old_terms) on_update(parts, id, {.unparks = true});
  set_priority(parts, id, workload.priority);
  set_active(parts, id, workload.active);
}

/// docs/rules/lifecycle.md 5.
template <Domain D>
void release(Parts<D>& parts, WorkloadId id) {
  WorkloadState& workload = parts.workloads[id];
  const Before was = before(parts, id);
  workload.hold = hold_after_release(workload.last_eviction(), workload.budget_renewed);
  if (parts.options().wait_for_pods_ready || workload.pods != PodsState::kUnreported) {
    if (pods_condition_flips(workload.pods, PodsState::kWaitForStart)) {
      parts.workloads.edit_extras(id).pods_since = parts.now;
    }
    workload.pods = PodsState::kWaitForStart;
  }
  drop_reservation(parts, id);
  on_change(parts, id, was, {.unparks = true});
}

template <Domain D>
void deactivate(Parts<D>& parts, WorkloadId id, DeactivationCause cause) {
  WorkloadState& workload = parts.workloads[id];
  if (!workload.active || workload.finished || workload.deactivation_target) return;
  workload.deactivation_target = cause;
  on_update(parts, id);
}

template <Domain D>
void set_check(Parts<D>& parts, WorkloadId id, std::string_view name, CheckState state,
               std::optional<Seconds> requeue_after, const std::vector<PodSetUpdate>& updates) {
  std::vector<CheckStatus>& checks = parts.workloads.edit_extras(id).checks;
  const bool news = answer_check(checks, name, state, requeue_after, parts.now);
  if (std::exchange(find_or_add_check(checks, name, parts.now).first->updates, updates) != updates || news)
    on_update(parts, id);
}

template <Domain D>
void set_cluster(Parts<D>& parts, WorkloadId id, std::string_view name) {
  if (parts.workloads.cluster(id) == name) return;
  parts.workloads.edit_extras(id).cluster = name;
  on_update(parts, id);
}

/// docs/rules/lifecycle.md 9.
template <Domain D>
void set_pods_ready(Parts<D>& parts, WorkloadId id, bool ready) {
  WorkloadState& workload = parts.workloads[id];
  const PodsState old = std::exchange(workload.pods, pods_after_report(workload.pods, parts.admitted(id), ready));
  if (workload.pods == old) return;
  if (pods_condition_flips(old, workload.pods)) parts.workloads.edit_extras(id).pods_since = parts.now;
  on_update(parts, id);
}

/// As if it had never got its reservation.
template <Domain D>
void take_back_reservation(Parts<D>& parts, WorkloadId id, WaitReason reason) {
  WorkloadState& workload = parts.workloads[id];
  const Before was = before(parts, id);
  parts.data().close(id);
  workload.evicted = workload.evicted_before_reservation;
  workload.last_turn = reason;
  if (parts.usage.enabled()) drop_penalty(parts, id);
  const auto* more = parts.workloads.extras(id);
  const WorkloadId old_slice = more && more->replaces ? parts.data().find(*more->replaces) : kNone;
  if (old_slice != kNone && parts.workloads[old_slice].finished == FinishReason::kWorkloadSliceReplaced) {
    parts.workloads.edit_extras(id).cluster.clear();
    parts.workloads[old_slice].finished.reset();
    on_update(parts, old_slice);
  }
  on_change(parts, id, was, {.unparks = true});
}

template <Domain D>
void step_aside(Parts<D>& parts, WorkloadId id, Time until) {
  parts.workloads.step_aside(id, until);
  if (parts.reserved(id)) return take_back_reservation(parts, id, WaitReason::kTopologyPlacementFailed);
  remove_from_queue(parts, id);  // or it would stay ready, and keep its marks
  on_update(parts, id);
}

/// Does nothing to one that has not stepped aside.
template <Domain D>
void step_back_in(Parts<D>& parts, WorkloadId id) {
  if (!parts.workloads.aside_until(id)) return;
  parts.workloads.step_back_in(id);
  parts.add_event(EventType::kUpdated, id);
  on_update(parts, id, {.unparks = true});
}

template <Domain D>
void wake(Parts<D>& parts, WorkloadId id) {
  step_back_in(parts, id);
  parts.queues.request_retry(parts.queue_of(id));
  parts.queues.rouse(parts.queue_of(id));
}

template <Domain D>
void wake_all(Parts<D>& parts) {
  for (const WorkloadId id : parts.workloads.stepped_aside()) step_back_in(parts, id);
  parts.queues.request_all_retries();
}

template <Domain D>
void evict_from_outside(Parts<D>& parts, WorkloadId id, EvictionReason reason) {
  if (parts.workloads[id].evicted) return;
  evict(parts, id, {.reason = reason});
  end_calm(parts, id);
  on_update(parts, id);
}

template <Domain D>
void undo_preemption(Parts<D>& parts, WorkloadId id) {
  WorkloadState& workload = parts.workloads[id];
  workload.evicted = workload.evicted_before_reservation = false;
  if (workload.extras != kNone) {
    auto& more = parts.workloads.edit_extras(id);
    more.checks = more.earlier_checks;
    more.cluster = more.earlier_cluster;
    more.unhealthy_machine = more.earlier_unhealthy_machine;
  }
  end_calm(parts, id);
  on_update(parts, id);
}

}  // namespace allot::detail
