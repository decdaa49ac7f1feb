// Reading workloads back as plain values.
#pragma once

#include <algorithm>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

template <Domain D>
Status Engine<D>::status(Id slot) const {
  const Record& record = records_[slot];
  Status result{.finished = record.finished,
                .deactivated = !record.active,
                .deactivation_target = record.deactivation_target,
                .hold = record.hold,
                .pods = record.pods,
                .past_runtime = record.past,
                .demoted = record.demoted,
                .budget_renewed = record.budget_renewed};
  if (reserved(slot)) {
    result.admission = admission(slot);
    result.reserved_at = holder(slot).seniority.reserved_at;
    if (admitted(slot)) result.admitted_at = holder(slot).admitted_at;
  } else if (!record.finished) {
    result.waiting = why_waiting(slot);
  }
  if (record.evicted) result.eviction = Eviction{record.eviction, record.evicted_at, record.preemption, record.cause};
  for (const PodSet<D>& pod_set : form(slot).pod_sets) {
    if (pod_set.reclaimable > 0) result.reclaimable.push_back({pod_set.name, pod_set.reclaimable});
  }
  if (const auto* more = extras(slot)) {
    result.backoff = more->backoff;
    result.checks = more->checks;
    result.cluster = more->cluster;
    if (record.pods != PodsState::kUnreported) result.pods_since = more->pods_since;
  }
  return result;
}

// docs/rules/cycle.md 9, but never out of date: a workload that is parked with its shape has that shape's reason.
template <Domain D>
WaitReason Engine<D>::why_waiting(Id slot) const {
  using enum WaitReason;
  const Record& record = records_[slot];
  const Route& way = route(slot);
  if (!record.active) return kDeactivated;
  if (way.line == kNone) return way.exists && !way.running() ? kSuspended : kMisconfigured;
  if (const TreeNode& node = layout().nodes[queue_of(slot)]; node.inactive || node.broken) return kSuspended;
  if (!way.accepted || record.misconfigured) return kMisconfigured;
  if (record.gated) return kAdmissionGated;
  if (parked(slot)) {
    if (const auto& blocked = pending_.bucket(pending_.bucket_of(slot)).blocked) return *blocked;
  }
  return record.last_turn >= kSuspended ? kPendingEvaluation : record.last_turn;
}

template <Domain D>
Workload<D> Engine<D>::workload(Id slot) const {
  const Record& record = records_[slot];
  const Route& way = route(slot);
  Workload<D> result;
  result.key = books().key(slot);
  (way.direct ? result.queue : result.local_queue) = way.name;
  result.ns = way.ns;
  result.pod_sets = form(slot).pod_sets;
  result.priority = record.priority;
  result.created = record.created;
  if (record.time_limit.count() > 0) result.time_limit = record.time_limit;
  if (std::is_neq(ledger().uid(slot) <=> make_uid("", result.key, 0))) result.uid = ledger().uid(slot).text();
  if (extras(slot)) result.replaces = extras(slot)->replaces;
  if (record.priority_class != kNone) result.priority_class = class_names_[record.priority_class];
  result.active = record.active;
  result.gated = record.gated;
  result.misconfigured = record.misconfigured;
  result.runs_remotely = record.runs_remotely;
  return result;
}

template <Domain D>
std::vector<Id> Engine<D>::slots() const {
  std::vector<Id> result;
  result.reserve(books().size());
  for (Id slot = 0; slot < books().slot_end(); ++slot) {
    if (records_[slot].form != kNone) result.push_back(slot);
  }
  return result;
}

template <Domain D>
std::vector<Id> Engine<D>::waiting_in(Id queue) const {
  std::vector<Id> result;
  pending_.list_all(line_of_[queue], result);
  const Id sticky = pending_.lines[line_of_[queue]].sticky;
  std::sort(result.begin(), result.end(), [&](Id a, Id b) {
    if (parked(a) != parked(b)) return parked(b);
    return a == sticky || b == sticky ? b != sticky : pending_.ahead(ledger(), a, b);
  });
  return result;
}

}  // namespace allot::detail
