// How the ledger and the queues react to a change of a workload (docs/rules/cycle.md 1.1, 7 and 8).
#pragma once

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

template <Domain D>
Before Engine<D>::before(Id slot) const {
  return reserved(slot) ? Before{holder(slot).queue, holder(slot).counted} : Before{};
}

// Every change of a workload ends here.
template <Domain D>
[[gnu::flatten, gnu::noinline]] void Engine<D>::react(Id slot, Before was, Effect effect) {
  Record& record = records_[slot];
  const Id held = holder_id(slot);
  const bool live = record.active && !record.finished;
  const bool holding = live && held != kNone;
  const bool was_reserved = was.queue != kNone;
  sync_holder(record, held);
  if (was_reserved ? was.holding : holding) {
    const Id queue = was_reserved ? was.queue : ledger().holder(held).queue;
    if (queue < line_of_.size()) ++pending_.lines[line_of_[queue]].generation;
  }
  if (was.holding && !holding && layout().nodes[was.queue].inactive) vacated(was.queue);

  if (eligible(record, held)) {
    if (!was_reserved || !backing_off(slot)) offer(slot, effect.unparks);
  } else if (!was_reserved) {  // or else it was in no queue
    leave(slot);
  }
  if (!live || (was_reserved && (held == kNone || effect.frees_quota))) request_retry(routes_[record.route].queue);
  changed_in(was_reserved ? was.queue : routes_[record.route].queue);
  if (!beyond_the_rules(record, held)) wake(slot);
}

template <Domain D>
void Engine<D>::sync_holder(Id slot) {
  sync_holder(records_[slot], holder_id(slot));
}

template <Domain D>
void Engine<D>::sync_holder(Record& record, Id id) {
  bool unready = false;
  bool in_transit = false;
  if (id != kNone) {
    Holder& account = edit_books().ledger.edit(id);
    const bool holding = record.active && !record.finished;
    account.queued_at = queued_at(record);
    account.time_limit = record.time_limit;
    unready = holding && options().wait_for_pods_ready && record.pods != PodsState::kReady;
    in_transit = !record.finished && (record.evicted || unready || !account.admitted);
    edit_books().ledger.place(id, holding, record.priority, record.evicted);
  }
  if (record.in_transit != in_transit) {
    record.in_transit = in_transit;
    in_transit_ = in_transit ? in_transit_ + 1 : in_transit_ - 1;
  }
  if (record.unready != unready) {
    record.unready = unready;
    unready_ = unready ? unready_ + 1 : unready_ - 1;
  }
}

template <Domain D>
[[gnu::cold, gnu::noinline]] void Engine<D>::vacated(Id queue) {
  if (const auto farewell = books().farewell(queue)) vacated_.push_back(farewell->removed[0]);
}

template <Domain D>
void Engine<D>::changed_in(Id queue) {
  if (improvements().retry_on_every_change) request_retry(queue);
}

template <Domain D>
[[gnu::flatten, gnu::noinline]] void Engine<D>::offer(Id slot, bool changed) {
  const Route& way = route(slot);
  if (way.line == kNone) return;
  const Id bucket = bucket_for(slot);
  bool ready = pending_.filed(slot) && pending_.ready(slot);
  if (!ready && (changed || !pending_.filed(slot))) {
    ready = !held_back(slot) && (!pending_.bucket(bucket).blocked || layout().policies[way.queue].strict);
  }
  file(slot, bucket, ready);
}

template <Domain D>
Id Engine<D>::bucket_for(Id slot) {
  const Record& record = records_[slot];
  Route& way = routes_[record.route];
  const Id owner = improvements().park_only_equals && stands_alone(slot) ? slot : kNone;
  const BucketKey key{way.line, forms_[record.form].shape, record.priority, owner};
  const auto [bucket, added] = pending_.find_or_add(key, way.last_bucket);
  if (added) forms_.retain(key.shape);
  return way.last_bucket = bucket;
}

// The shape does not show an old slice, a count to shrink from, the age among equals, or earlier victims.
template <Domain D>
[[gnu::noinline]] bool Engine<D>::stands_alone(Id slot) const {
  const auto& pods = form(slot).pods;
  const auto* more = extras(slot);
  return (more && (more->replaces || !more->victims.empty())) ||
         std::any_of(pods.begin(), pods.end(), [](const PodCounts& p) { return p.effective != p.count; }) ||
         spec(queue_of(slot)).preemption.within_cluster_queue == PreemptionPolicy::kLowerOrNewerEqualPriority;
}

template <Domain D>
void Engine<D>::file(Id slot, Id bucket, bool ready) {
  pending_.file(ledger(), slot, bucket, held_back(slot) || !route(slot).accepted, queued_at(records_[slot]), ready);
}

template <Domain D>
[[gnu::flatten, gnu::noinline]] void Engine<D>::leave(Id slot) {
  if (!pending_.filed(slot)) return;
  pending_.withdraw(ledger(), slot);
  forget_scans(slot);
  records_[slot].entitled = records_[slot].deferred = false;
}

template <Domain D>
void Engine<D>::forget_scans(Id slot) {
  if (records_[slot].memory != kNone) memories_.release(std::exchange(records_[slot].memory, kNone));
}

template <Domain D>
Time Engine<D>::queued_at(const Record& record) const {
  if (!record.evicted) return record.created;
  const auto& pods_ready = options().wait_for_pods_ready;
  const bool goes_back =
      record.eviction == EvictionReason::kAdmissionCheck ||
      (record.eviction == EvictionReason::kPodsReadyTimeout && !(pods_ready && pods_ready->requeue_by_creation));
  return goes_back ? record.evicted_at : record.created;
}

template <Domain D>
void Engine<D>::request_retry(Id node) {
  if (node >= retry_requested_.size() || layout().nodes[node].broken) return;
  const Id root = layout().nodes[node].root;
  if (std::exchange(retry_requested_[root], 1) == 0) retries_.push_back(root);
}

template <Domain D>
void Engine<D>::deliver_retries() {
  for (DeferredTurn<D>& turn : deferred_) {
    const Id slot = turn.head.slot;
    turn.retried |= records_[slot].deferred && retry_requested_[layout().nodes[queue_of(slot)].root] != 0;
  }
  for (const Id root : retries_) {
    retry_requested_[root] = 0;
    pending_.retry(ledger(), root);
  }
  retries_.clear();
}

// Something that no preemption caused has changed the workload's tree, so earlier preemptions may happen again.
template <Domain D>
void Engine<D>::end_calm(Id slot) {
  if (!improvements().no_repeated_preemption) return;
  const Id queue = reserved(slot) ? holder(slot).queue : queue_of(slot);
  if (queue < calm_since_.size()) calm_since_[layout().nodes[queue].root] = ++disturbances_;
}

}  // namespace allot::detail
