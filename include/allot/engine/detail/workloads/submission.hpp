// A workload's coming and going.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "allot/engine/detail/reconfigure.hpp"
#include "allot/engine/detail/workloads/change_checks.hpp"
#include "allot/engine/detail/workloads/transitions.hpp"

namespace allot::detail {

/// A workload that has been accepted, and that nothing can see yet.
struct Accepted {
  WorkloadId id = kNone;
  PodSetsId pod_sets = kNone;
  LocalQueueId local_queue = kNone;  ///< None if no other workload or LocalQueue has its name.
};

template <Domain D>
[[gnu::noinline]] Result<PodSetsId> acquire_restored(Shapes<D>& shapes, const Workload<D>& workload,
                                                     const Status& status) {
  const auto pod_sets = restored_pod_sets(workload, status);
  return pod_sets ? shapes.acquire(*pod_sets) : Result<PodSetsId>(pod_sets.error());
}

/// The half of a submission that can be refused. `status` is null for a workload without a past.
template <Domain D>
Result<Accepted> accept(Parts<D>& parts, const Workload<D>& workload, const Status* status) {
  const std::size_t hash = parts.data().expect_key(workload.key);
  if (auto result = check_submission(workload); !result) return result.error();
  Shapes<D>& shapes = parts.workloads.shapes();
  const Result<PodSetsId> pod_sets =
      status == nullptr ? shapes.acquire(workload.pod_sets) : acquire_restored(shapes, workload, *status);
  if (!pod_sets) return pod_sets.error();
  const LocalQueueId way = find_local_queue(parts.local_queues, workload);
  const std::string& uid = workload.uid.empty() && status != nullptr ? status->uid : workload.uid;
  const WorkloadId id = parts.data().add(workload.key, hash, uid);
  if (id != kNone) return Accepted{id, *pod_sets, way};
  shapes.release(*pod_sets);
  return parts.data().refusal(workload.key);
}

/// `way` is what `find_local_queue` gives.
template <Domain D>
void join_local_queue(Parts<D>& parts, WorkloadId id, const Workload<D>& workload, LocalQueueId way) {
  if (way == kNone) {
    const bool direct = !workload.queue.empty();
    way = parts.local_queues.add(workload.ns, direct ? workload.queue : workload.local_queue, direct);
    link_local_queue(parts, way);
  }
  parts.workloads[id].local_queue = way;
  parts.local_queues.join(way, id);
}

/// The fields whose change needs no more than `on_change`.
template <Domain D>
[[gnu::always_inline]] inline void take_terms(WorkloadTable<D>& workloads, WorkloadId id, const Workload<D>& workload) {
  WorkloadState& state = workloads[id];
  state.time_limit = workload.time_limit.value_or(Seconds{});
  state.priority_class =
      workload.priority_class.empty() ? kNone : workloads.class_names().intern(workload.priority_class);
  state.gated = workload.gated;
  state.misconfigured = workload.misconfigured;
  state.runs_remotely = workload.runs_remotely;
  if (workload.replaces || state.extras != kNone) workloads.edit_extras(id).replaces = workload.replaces;
}

template <Domain D>
[[gnu::noinline]] void take_status(Parts<D>& parts, WorkloadId id, const Status& status) {
  WorkloadState& workload = parts.workloads[id];
  workload.active = workload.active && !status.deactivated;
  workload.finished = status.finished;
  workload.deactivation_target = status.deactivation_target;
  workload.hold = status.hold;
  workload.pods = status.pods;
  workload.past = status.past_runtime;
  workload.last_turn = status.waiting.value_or(WaitReason::kPendingEvaluation);
  workload.demoted = status.demoted;
  workload.budget_renewed = status.budget_renewed;
  workload.priority = capped_priority(workload.priority, status.demoted, parts.options());
  if (status.eviction) workload.set_eviction(*status.eviction);
  if (!status.checks.empty() || status.backoff || !status.cluster.empty() || status.pods != PodsState::kUnreported) {
    auto& more = parts.workloads.edit_extras(id);
    more.checks = status.checks;
    std::sort(more.checks.begin(), more.checks.end(), [](auto& a, auto& b) { return a.name < b.name; });
    more.earlier_checks = more.checks;
    more.backoff = status.backoff;
    more.cluster = status.cluster;
    more.pods_since = status.pods_since;
  }
  if (status.aside_until) parts.workloads.step_aside(id, *status.aside_until);
  if (!status.admission) return;
  sync_reservation(parts, workload, parts.data().open(id, status, parts.workloads.pod_sets(id).pod_sets));
  if (!status.unhealthy_machine.empty()) parts.workloads.edit_extras(id).unhealthy_machine = status.unhealthy_machine;
  if (parts.reservation(id).on_machines) track_second_pass(parts, id);
  changed_in(parts, parts.reservation(id).queue);
}

template <Domain D>
void submit(Parts<D>& parts, Accepted accepted, const Workload<D>& workload, const Status* status) {
  const WorkloadId id = accepted.id;
  WorkloadState& state = parts.workloads.add(id, accepted.pod_sets);
  state.created = workload.created.value_or(status == nullptr ? parts.now : status->created.value_or(parts.now));
  state.priority = workload.priority;
  state.active = workload.active;
  parts.queues.make_room_for(id);
  join_local_queue(parts, id, workload, accepted.local_queue);
  take_terms(parts.workloads, id, workload);
  if (status != nullptr) take_status(parts, id, *status);
  if (parts.usage.enabled()) track_workload(parts, id, true);
  const ReservationId held = status == nullptr ? kNone : parts.data().reservation_of(id);
  if (eligible(state, held != kNone)) push_or_update(parts, id, true);
  if (status != nullptr && parts.pending().contains(id)) {
    if (status->sticky) parts.queues.set_sticky(parts.queue_of(id), id);
    state.entitled = status->entitled && parts.keeps_preempted_room();
  }
  if (!beyond_the_rules(parts, id, state, held)) parts.workloads.mark_due(id);
}

template <Domain D>
void erase(Parts<D>& parts, WorkloadId id) {
  if (parts.events.mark() != 0) parts.events.detach(parts.event_source());
  WorkloadState& workload = parts.workloads[id];
  workload.finished.reset();  // even a finished workload's deletion retries its tree
  finish(parts, id, FinishReason::kOther);
  parts.local_queues.leave(workload.local_queue, id);
  parts.workloads.remove(id);
  parts.data().remove(id);
}

}  // namespace allot::detail
