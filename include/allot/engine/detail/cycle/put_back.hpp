// What becomes of a head that got no reservation (docs/rules/cycle.md 6).
#pragma once

#include <span>

#include "allot/engine/detail/queues/queueing.hpp"
#include "allot/policy/detail/ordering/entry.hpp"

namespace allot::detail {

/// How a turn ended.
struct HeadOutcome {
  WorkloadId workload = kNone;
  Verdict verdict = Verdict::kTurnedAway;
  WaitReason reason = WaitReason::kPendingEvaluation;
  bool rejected = false;  ///< By a hook, which may well accept another workload of its shape.
};

[[nodiscard]] inline HeadOutcome outcome_of(const Entry& entry) {
  if (entry.verdict == Verdict::kNoFit)
    return {entry.workload, entry.verdict, entry.assignment->reason, entry.assignment->rejected};
  const bool preempts = entry.verdict == Verdict::kPreempts;
  return {entry.workload, entry.verdict,
          preempts ? WaitReason::kWaitingForPreemptedWorkloads : WaitReason::kWaitingForQuota};
}

template <Domain D>
[[gnu::noinline]] void park_alone(Parts<D>& parts, WorkloadId id) {
  place_in_queue(parts, id, parts.pending().group_of(id), false);
}

/// A head stays in the ready list while it is tried. `retried` says whether a retry has reached its queue meanwhile.
template <Domain D>
[[gnu::flatten, gnu::noinline]] void put_back(Parts<D>& parts, NodeId queue, const HeadOutcome& outcome,
                                              std::span<const ScanStart> starts, bool retried) {
  using enum Verdict;
  const auto [id, verdict, reason, rejected] = outcome;
  WorkloadState& workload = parts.workloads[id];
  const bool strict = parts.tree().policies[queue].strict;
  parts.add_event(EventType::kWaits, id).waits = workload.last_turn = reason;

  if (verdict == kPreempts) {
    parts.last_assignments.forget(workload.last_assignment);
    mark_preemptor(parts, id, queue);
  } else if (verdict != kWrongNamespace && verdict != kTurnedAway) {
    parts.last_assignments.remember(workload.last_assignment, starts, parts.queues.generation(queue));
  }
  const bool has_prospects =
      workload.last_assignment != kNone || verdict == kPreempts || verdict == kVictimClaimed || verdict == kNoRoomLeft;
  if (workload.entitled && !has_prospects) {
    workload.entitled = false;
    if (strict && parts.pending().sticky(parts.queues.pending_id(queue)) == id) parts.queues.set_sticky(queue, kNone);
  }
  const bool stays_ready = has_prospects || retried || (strict && verdict != kWrongNamespace);
  if (stays_ready && !parts.workloads.held_back(id, parts.now)) return;
  // Pod sets take flavors and machines one by one, so less room for the first can leave more for the second.
  if (parts.improvements().retry_on_every_change && parts.workloads.pod_sets(id).pods.size() > 1) {
    parts.queues.retry_on_reservation(queue);
  }
  if (!strict && !rejected && (verdict == kNoFit || verdict == kNoCandidates)) {
    parts.queues.block(parts.cache(), queue, parts.pending().group_of(id), reason);
  } else {
    park_alone(parts, id);
  }
}

}  // namespace allot::detail
