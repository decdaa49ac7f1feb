// A second pass as a head of a cycle, and what becomes of it (docs/rules/topology.md 9 and 10.1).
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "allot/engine/detail/cycle/put_back.hpp"
#include "allot/engine/detail/workloads/transitions.hpp"
#include "allot/policy/detail/placement/resolve.hpp"
#include "allot/policy/detail/workload_info.hpp"

namespace allot::detail {

template <Domain D>
[[nodiscard]] std::optional<WaitReason> refuse_second_pass(const Parts<D>& parts, WorkloadId id) {
  const NodeId queue = parts.reservation(id).queue;
  const auto failed = [](const CheckStatus& check) { return check.state >= CheckState::kRetry; };
  if (std::ranges::any_of(parts.workloads.checks(id), failed)) return WaitReason::kPendingEvaluation;
  if (parts.tree().nodes[queue].inactive || parts.tree().nodes[queue].broken) return WaitReason::kSuspended;
  const std::string& ns = parts.local_queue(id).ns;
  const bool served = Namespaces<D>::admits(parts.spec(queue).namespace_selector, ns, parts.objects.labels(ns));
  return served && !parts.workloads[id].misconfigured ? std::nullopt : std::optional(WaitReason::kMisconfigured);
}

/// Fills in all of `info` but the time and the cycle. It refers to `requests`.
template <Domain D>
void describe_second_pass(const Parts<D>& parts, WorkloadId id, Requests& requests, WorkloadInfo& info) {
  const Reservation& held = parts.reservation(id);
  const auto& shared = parts.workloads.pod_sets(id);
  const auto* more = parts.workloads.extras(id);
  resolve(parts.data(), held.queue, shared.pod_sets, requests, parts.workloads.checks(id));
  info.requests = &requests;
  info.queue = held.queue;
  info.priority = held.priority;
  info.queued_at = held.queued_at;
  info.pods = shared.pods;
  info.starts = {};
  info.old_slice = kNone;
  info.evicted_before = {};
  if (more != nullptr && more->victims_since == parts.calm.current(parts.tree().nodes[held.queue].root)) {
    info.evicted_before = more->victims;
  }
  info.held = parts.data().reservation_of(id);
  info.replaces_machine = more != nullptr && !more->unhealthy_machine.empty();
  info.unhealthy = unhealthy_site(parts, id);
}

/// It keeps its quota, and has another pass later.
template <Domain D>
void postpone_second_pass(Parts<D>& parts, WorkloadId id, WaitReason reason) {
  parts.add_event(EventType::kWaits, id).waits = reason;
  parts.second_passes.fail(id, parts.now, parts.cache().changes());
}

template <Domain D>
void record_placement(Parts<D>& parts, WorkloadId id, const Placed& placed) {
  const ReservationId held = parts.data().reservation_of(id);
  const bool moves = std::ranges::any_of(placed.pod_sets, &PlacedPodSet::has_placement);
  const bool marked = !std::exchange(parts.workloads.edit_extras(id).unhealthy_machine, "").empty();
  parts.data().cache.assign_machines(held, placed);
  if (std::ranges::any_of(parts.cache().machines().placed(held)->pod_sets, &PlacedPodSet::has_placement)) {
    parts.add_event(EventType::kPlaced, id);
  }
  const bool admitted = !parts.workloads[id].evicted && admit_if_ready(parts, id);
  if (moves || marked || admitted) on_update(parts, id);
}

template <Domain D>
void end_second_pass(Parts<D>& parts, const Entry& entry) {
  const WorkloadId id = entry.workload;
  const auto* more = parts.workloads.extras(id);
  const bool replaces = more != nullptr && !more->unhealthy_machine.empty();
  if (entry.verdict == Verdict::kReserves) {
    parts.second_passes.forget(id);
    record_placement(parts, id, entry.assignment->placed);
  } else if (replaces && entry.assignment->mode != Mode::kFit) {
    evict(parts, id, {.reason = EvictionReason::kNodeFailures});
    on_update(parts, id);
  } else {
    postpone_second_pass(parts, id, outcome_of(entry).reason);
    track_second_pass(parts, id);  // an earlier pass of this cycle may have evicted it
    if (entry.verdict != Verdict::kPreempts) return;
    for (const Target& target : entry.assignment->targets) preempt(parts, id, target);
  }
}

}  // namespace allot::detail
