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
  const Record& record = records_[slot];
  const bool was_reserved = was.queue != kNone;
  sync_holder(slot);
  const Before is = before(slot);
  if (const Before& subject = was_reserved ? was : is; subject.holding && subject.queue < line_of_.size()) {
    ++pending_.lines[line_of_[subject.queue]].generation;
  }
  if (was.holding && !is.holding && layout().nodes[was.queue].inactive) vacated(was.queue);

  if (!eligible(slot)) {
    leave(slot);
  } else if (!was_reserved || !backing_off(slot)) {
    offer(slot, effect.unparks);
  }
  const bool frees_quota = was_reserved && (is.queue == kNone || effect.frees_quota);
  if (frees_quota || record.finished || !record.active) request_retry(queue_of(slot));
  changed_in(was_reserved ? was.queue : queue_of(slot));
  if (!beyond_the_rules(slot)) wake(slot);
}

template <Domain D>
void Engine<D>::sync_holder(Id slot) {
  Record& record = records_[slot];
  const Id id = holder_id(slot);
  const bool holding = id != kNone && record.active && !record.finished;
  if (id != kNone) {
    Ledger& accounts = edit_books().ledger;
    if (!holding) accounts.set_counted(id, false);
    accounts.rerank(id, record.priority, record.evicted);
    accounts.edit(id).queued_at = queued_at(slot);
    accounts.edit(id).time_limit = record.time_limit;
    if (holding) accounts.set_counted(id, true);
  }
  const bool unready = holding && record.pods != PodsState::kReady && options().wait_for_pods_ready;
  const bool in_transit = id != kNone && !record.finished && (record.evicted || unready || !admitted(slot));
  in_transit_ = in_transit_ + (in_transit ? 1 : 0) - (record.in_transit ? 1 : 0);
  record.in_transit = in_transit;
  unready_ = unready_ + (unready ? 1 : 0) - (record.unready ? 1 : 0);
  record.unready = unready;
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
  if (route(slot).line == kNone) return;
  const Id bucket = bucket_for(slot);
  const bool stays = pending_.filed(slot) && (pending_.ready(slot) || !changed);
  const bool blocked =
      pending_.bucket(bucket).blocked && spec(queue_of(slot)).strategy != QueueingStrategy::kStrictFifo;
  file(slot, bucket, stays ? pending_.ready(slot) : !blocked && !held_back(slot));
}

template <Domain D>
Id Engine<D>::bucket_for(Id slot) {
  const Record& record = records_[slot];
  BucketKey key{route(slot).line, form(slot).shape, record.priority};
  if (improvements().park_only_equals) {
    // The shape does not show an old slice, a count to shrink from, the age among equals, or earlier victims.
    const auto& pods = form(slot).pods;
    const auto* more = extras(slot);
    if ((more && (more->replaces || !more->victims.empty())) ||
        std::any_of(pods.begin(), pods.end(), [](const PodCounts& p) { return p.effective != p.count; }) ||
        spec(queue_of(slot)).preemption.within_cluster_queue == PreemptionPolicy::kLowerOrNewerEqualPriority) {
      key.owner = slot;
    }
  }
  const auto [bucket, added] = pending_.find_or_add(key);
  if (added) forms_.retain(key.shape);
  return bucket;
}

template <Domain D>
void Engine<D>::file(Id slot, Id bucket, bool ready) {
  pending_.file(ledger(), slot, bucket, held_back(slot) || !route(slot).accepted, queued_at(slot), ready);
}

template <Domain D>
void Engine<D>::leave(Id slot) {
  if (!pending_.filed(slot)) return;
  Id& sticky = pending_.lines[pending_.bucket(pending_.bucket_of(slot)).key.line].sticky;
  if (sticky == slot) sticky = kNone;
  pending_.remove(ledger(), slot);
  forget_scans(slot);
  records_[slot].entitled = records_[slot].deferred = false;
}

template <Domain D>
void Engine<D>::forget_scans(Id slot) {
  if (records_[slot].memory != kNone) memories_.release(std::exchange(records_[slot].memory, kNone));
}

template <Domain D>
Time Engine<D>::queued_at(Id slot) const {
  const Record& record = records_[slot];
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
  const Id queue = reserved(slot) ? holder(slot).queue : queue_of(slot);
  if (queue < calm_since_.size()) calm_since_[layout().nodes[queue].root] = ++disturbances_;
}

}  // namespace allot::detail
