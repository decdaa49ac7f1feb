// Who has a turn in a cycle, and with what (docs/rules/cycle.md 2 and 3).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "allot/base/detail/prefetch.hpp"
#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

// Those of the tree at `seat`, or of all if one reservation may hold up the others. Returns the next tree's seat.
template <Domain D>
[[gnu::flatten, gnu::noinline]] Id Engine<D>::gather_heads(Id seat) {
  buffers_.callers.clear();
  buffers_.entries.clear();
  buffers_.turned_away.clear();
  for (const Id end = blocks_admission(options()) ? kNone : pending_.end_of_tree(seat); seat < end;
       seat = pending_.next_with_a_head(seat + 1)) {
    const Line& line = pending_.lines[pending_.line_at(seat)];
    const Caller head = pending_.head(line);
    buffers_.callers.emplace_back(head.slot, head.queue, head.bucket);
    if (improvements().strict_fifo_per_flavor && layout().policies[line.node].strict) add_heads_of_free_flavors(head);
  }
  if (buffers_.assignments.size() < buffers_.callers.size()) buffers_.make_room();
  return seat;
}

// For the heads a little ahead of `next`: first what leads to the queue's cheapest victim, then that and the head.
template <Domain D>
[[gnu::always_inline]] inline void Engine<D>::prefetch_turns(std::size_t next) const {
  const auto& callers = buffers_.callers;
  if (next + 4 < callers.size()) prefetch(ledger().exposure(callers[next + 4].queue));
  if (next + 2 >= callers.size()) return;
  const Caller& caller = callers[next + 2];
  const Record& record = records_[caller.slot];
  prefetch(record.priority, record.last_turn, books().key(caller.slot));
  pending_.prefetch_turn(caller);
  const Id victim = ledger().exposure(caller.queue).members.first();
  if (victim != kNone) prefetch(ledger().holder(victim).seniority);
}

// Section 3.
template <Domain D>
[[gnu::always_inline]] inline bool Engine<D>::turn_away(Id slot, Id queue) {
  const auto as = [&](Verdict verdict, WaitReason reason) {
    buffers_.turned_away.emplace_back(slot, verdict, reason);
    return true;
  };
  for (const CheckStatus& check : checks(slot)) {
    if (check.state >= CheckState::kRetry) return as(Verdict::kTurnedAway, WaitReason::kPendingEvaluation);
  }
  if (layout().nodes[queue].broken) return as(Verdict::kTurnedAway, WaitReason::kSuspended);
  // All workloads of a namespace that the queue does not serve are stuck, so the others need not read their route.
  if (pending_.stuck(slot) && !route(slot).accepted) return as(Verdict::kWrongNamespace, WaitReason::kMisconfigured);
  if (records_[slot].misconfigured) return as(Verdict::kTurnedAway, WaitReason::kMisconfigured);
  return false;
}

// A workload that can use none of the flavors open to those ahead of it takes nothing from them, and is a head too.
template <Domain D>
[[gnu::noinline]] void Engine<D>::add_heads_of_free_flavors(Caller head) {
  std::array<std::uint64_t, kMaxGroups> spoken_for{};
  const auto claim = [&](const Caller& caller) {
    const auto earlier = spoken_for;
    bool free = true;
    for (const Scan& scan : ask_of(caller).scans) {
      if (scan.group == kUncovered) continue;
      free &= (earlier[scan.group] & scan.eligible) == 0;
      spoken_for[scan.group] |= scan.eligible;
    }
    return free;
  };
  claim(head);
  pending_.list_firsts(ledger(), line_of_[head.queue], buffers_.firsts);
  for (const Id slot : buffers_.firsts) {
    const Caller other{slot, head.queue, pending_.bucket_of(slot)};
    if (slot != head.slot && claim(other)) buffers_.callers.push_back(other);
  }
}

template <Domain D>
const Ask& Engine<D>::ask_of(const Caller& caller) {
  Bucket& bucket = pending_.bucket(caller.bucket);
  if (bucket.ask_revision != revision_) {
    bucket.ask_revision = revision_;
    resolve(books(), caller.queue, forms_[bucket.key.shape].pod_sets, bucket.ask);
  }
  return bucket.ask;
}

template <Domain D>
[[gnu::flatten]] void Engine<D>::introduce(const Caller& caller, Applicant& applicant) {
  const auto [slot, queue, bucket] = caller;
  const Record& record = records_[slot];
  applicant.ask = &ask_of(caller);
  applicant.queued_at = pending_.queued_at(slot);
  applicant.queue = queue;
  applicant.priority = record.priority;
  applicant.pods = forms_[record.form].pods;
  applicant.starts = {};
  if (record.memory != kNone) applicant.starts = fresh_starts(slot, queue);
  applicant.old_slice = kNone;
  applicant.evicted_before = {};
  if (record.extras == kNone) return;
  const Extras<Key>& more = extras_[record.extras];
  applicant.old_slice = find_old_slice(books(), more.replaces, queue);
  if (more.victims_since == calm_since_[layout().nodes[queue].root]) applicant.evicted_before = more.victims;
}

template <Domain D>
std::span<const ScanStart> Engine<D>::fresh_starts(Id slot, Id queue) const {
  const Record& record = records_[slot];
  const Memory& memory = memories_[record.memory];
  const bool same_shape = memory.priority == record.priority && memory.shape_hash == forms_[form(slot).shape].hash;
  const bool recent = memory.cycle + 1 == cycles_ || memory.generation == pending_.lines[line_of_[queue]].generation;
  return same_shape && recent ? std::span<const ScanStart>(memory.starts) : std::span<const ScanStart>();
}

}  // namespace allot::detail
