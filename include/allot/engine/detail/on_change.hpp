// How the cache and the queues follow a change of a workload (docs/rules/cycle.md 1.1, 7 and 8).
#pragma once

#include "allot/engine/detail/machines/second_pass_rule.hpp"
#include "allot/engine/detail/queues/queueing.hpp"
#include "allot/engine/detail/usage/track_usage.hpp"
#include "allot/engine/detail/workloads/lifecycle_rules.hpp"

namespace allot::detail {

/// What `on_change` needs to know of the workload before the change.
struct Before {
  NodeId queue = kNone;  ///< Of its reservation, if it had one.
  bool holding = false;
};

/// What kind of change it was.
struct Effect {
  bool unparks = false;      ///< docs/rules/cycle.md 1.1.
  bool frees_quota = false;  ///< Those rows of docs/rules/cycle.md 7 that the states before and after do not show.
  /// A cycle's reservation or eviction. It frees nothing, and waking all for it would only feed further evictions.
  bool by_cycle = false;
};

template <Domain D>
[[nodiscard]] Before before(const Parts<D>& parts, WorkloadId id) {
  return parts.reserved(id) ? Before{parts.reservation(id).queue, parts.reservation(id).counted} : Before{};
}

/// Brings its reservation, if it has one, up to date with its state.
template <Domain D>
void sync_reservation(Parts<D>& parts, WorkloadState& workload, ReservationId id) {
  if (id == kNone) return parts.workloads.set_progress(workload, false, false);
  QuotaCache& cache = parts.data().cache;
  Reservation& reservation = cache.edit(id);
  const bool holding = workload.active && !workload.finished;
  const bool unready = holding && parts.options().wait_for_pods_ready && workload.pods != PodsState::kReady;
  reservation.local_queue = workload.local_queue;
  reservation.queued_at = queue_order_time(workload, parts.options());
  reservation.time_limit = workload.time_limit;
  reservation.past_runtime = workload.past;
  reservation.demoted = workload.demoted || workload.budget_renewed;
  parts.workloads.set_progress(workload, unready,
                               !workload.finished && (workload.evicted || unready || !reservation.admitted));
  cache.place(id, holding, workload.priority, workload.evicted);
}

/// Most workloads have no checks, deadlines or holds and run in a queue that is open: no rule can apply to them.
template <Domain D>
[[nodiscard]] bool beyond_the_rules(const Parts<D>& parts, WorkloadId id, const WorkloadState& workload,
                                    ReservationId held) {
  if (workload.finished) return true;
  if (workload.extras != kNone || !workload.active || workload.hold || workload.deactivation_target ||
      !parts.local_queues[workload.local_queue].plain || parts.timers.contains(id)) {
    return false;
  }
  return held == kNone ||
         (parts.cache().reservation(held).admitted && workload.time_limit.count() == 0 && !workload.runs_remotely &&
          !parts.options().wait_for_pods_ready && parts.improvements().minimum_runtime.count() == 0);
}

/// Something has changed in the queue that Kueue retries nobody for.
template <Domain D>
void changed_in(Parts<D>& parts, NodeId queue) {
  parts.queues.rouse(queue);
  if (parts.improvements().retry_on_every_change) parts.queues.request_group_retry(queue);
}

/// Something that no preemption caused has changed the workload's tree, so earlier preemptions may happen again.
template <Domain D>
void end_calm(Parts<D>& parts, WorkloadId id) {
  if (!parts.improvements().no_repeated_preemption) return;
  if (const NodeId queue = parts.home_of(id); queue != kNone) parts.calm.disturb(parts.tree().nodes[queue].root);
}

template <Domain D>
[[gnu::cold, gnu::noinline]] void note_if_drained(Parts<D>& parts, NodeId queue) {
  if (const auto removal = parts.data().removal_if_drained(queue)) parts.drained.push_back(removal->removed[0]);
}

/// Every change of a workload ends here.
template <Domain D>
[[gnu::flatten, gnu::noinline]] void on_change(Parts<D>& parts, WorkloadId id, const Before& was,
                                               const Effect& effect = {}) {
  WorkloadState& workload = parts.workloads[id];
  const ReservationId held = parts.data().reservation_of(id);
  const bool live = workload.active && !workload.finished;
  const bool holding = live && held != kNone;
  const bool was_reserved = was.queue != kNone;
  sync_reservation(parts, workload, held);
  if (parts.usage.enabled()) track_workload(parts, id);
  if (!parts.second_passes.empty() || (held != kNone && parts.cache().reservation(held).on_machines)) {
    track_second_pass(parts, id);
  }
  if (was_reserved ? was.holding : holding) {
    parts.queues.next_generation(was_reserved ? was.queue : parts.cache().reservation(held).queue);
  }
  if (was.holding && !holding && parts.tree().nodes[was.queue].inactive) note_if_drained(parts, was.queue);

  if (eligible(workload, held != kNone)) {
    if (!was_reserved || !parts.workloads.backing_off(id, parts.now)) push_or_update(parts, id, effect.unparks);
  } else if (!was_reserved) {  // or else it was in no queue
    remove_from_queue(parts, id);
  }
  const NodeId queue = parts.local_queues[workload.local_queue].queue;
  if (!live || (was_reserved && (held == kNone || effect.frees_quota))) parts.queues.request_retry(queue);
  const NodeId home = was_reserved ? was.queue : queue;
  effect.by_cycle ? parts.queues.note_turn(home) : changed_in(parts, home);
  if (!beyond_the_rules(parts, id, workload, held)) parts.workloads.mark_due(id);
}

/// For a change that neither makes nor ends a reservation, nor changes whether it counts.
template <Domain D>
void on_update(Parts<D>& parts, WorkloadId id, const Effect& effect = {}) {
  on_change(parts, id, before(parts, id), effect);
}

}  // namespace allot::detail
