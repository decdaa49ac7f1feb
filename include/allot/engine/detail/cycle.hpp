// One scheduling cycle (docs/rules/cycle.md 2 to 6).
#pragma once

#include <algorithm>
#include <array>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

template <Domain D>
std::size_t Engine<D>::cycle(NoHooks hooks) {
  return run_cycle(hooks);
}

template <Domain D>
template <class H>
std::size_t Engine<D>::run_cycle(H& hooks) {
  if (!deferred_.empty()) return resume();
  Id seat = pending_.next_with_a_head(0);
  if (seat == kNone) return 0;
  auto probe = make_probe(books(), hooks);
  Applicant applicant{.now = now_, .cycle = ++cycles_};
  Assigner assigner(ledger(), options(), applicant, buffers_.assigner, probe);
  std::size_t heads = 0;
  // Trees do not affect each other, and one at a time stays in the cache from its first step to its last.
  while (seat != kNone) {
    seat = gather_heads(seat);
    heads += buffers_.callers.size();
    Assignment* assignment = buffers_.assignments.data();
    for (std::size_t index = 0; index < buffers_.callers.size(); ++index) {
      prefetch_turns(index);
      const auto [slot, queue, bucket] = buffers_.callers[index];
      if (turn_away(slot, queue)) continue;
      if constexpr (TracesHeads<H, D>) probe.tracing = hooks.on_head(books().key(slot));
      introduce(buffers_.callers[index], applicant);
      assigner.decide(*assignment);
      buffers_.entries.emplace_back(assignment++, applicant.queued_at, queue, applicant.priority, slot,
                                    bool{records_[slot].entitled});
    }
    buffers_.turns = buffers_.arbiter.run(ledger(), options(), buffers_.entries, TracesTurns<H, D>);
    if constexpr (TracesTurns<H, D>) report_turns(hooks);
    carry_out();
  }
  return heads;
}

template <Domain D>
template <class H>
void Engine<D>::report_turns(H& hooks) {
  for (const Head& head : buffers_.turned_away) hooks.on_turn(books().key(head.slot), TurnTrace{head.verdict});
  for (const Id index : buffers_.turns) {
    const Entry& entry = buffers_.entries[index];
    const Assignment& assignment = *entry.assignment;
    std::vector<CellAmount> held;
    for (const auto& [cell, amount] : assignment.usage) {
      if (entry.verdict == Verdict::kReserves || entry.verdict == Verdict::kPreempts) {
        held.push_back({cell, amount});
      } else if (entry.verdict == Verdict::kNoCandidates && sets_room_aside(layout(), entry.queue)) {
        held.push_back(
            {cell, room_set_aside(layout().cells[cell], ledger().use(cell), amount, assignment.borrowing > 0)});
      }
    }
    hooks.on_turn(books().key(entry.slot),
                  TurnTrace{entry.verdict, named(layout(), assignment.usage), named(layout(), held)});
  }
}

// Those of the tree at `seat`, or of all if one reservation may hold up the others. Returns the next tree's seat.
template <Domain D>
[[gnu::flatten, gnu::noinline]] Id Engine<D>::gather_heads(Id seat) {
  buffers_.callers.clear();
  buffers_.entries.clear();
  buffers_.turned_away.clear();
  for (const Id end = blocks_admission() ? kNone : pending_.end_of_tree(seat); seat < end;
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

template <Domain D>
void Engine<D>::carry_out() {
  const auto turns = buffers_.turns.first(turns_before_pause());
  if (turns.size() < buffers_.turns.size()) defer(buffers_.turns.subspan(turns.size()));
  // Heads go back first: their memory notes the generation from before this cycle's reservations and evictions.
  for (const Head& head : buffers_.turned_away) put_back(head, {}, false);
  for (const Entry& entry : buffers_.entries) {
    if (entry.verdict == Verdict::kReserves) {
      prefetch(ledger().uid(entry.slot), records_[entry.slot].created);
      pending_.prefetch_successor(entry.slot);
    } else if (deferred_.empty() || !records_[entry.slot].deferred) {
      put_back(outcome_of(entry), entry.assignment->starts, false);
    }
  }
  for (const Id index : turns) {
    const Entry& entry = buffers_.entries[index];
    const Assignment& assignment = *entry.assignment;
    if (entry.verdict == Verdict::kPreempts) {
      for (const Target& target : assignment.targets)
        preempt(entry.slot, ledger().holder(target.holder).slot, target.reason);
    } else if (entry.verdict == Verdict::kReserves) {
      edit_books().open(entry.slot, entry.queue, assignment);
      reserve(entry.slot, assignment.replaces == kNone ? kNone : ledger().holder(assignment.replaces).slot);
    }
  }
  if (!deferred_.empty()) resume();
}

// Section 6. A head stays in the ready list while it is tried.
template <Domain D>
[[gnu::flatten, gnu::noinline]] void Engine<D>::put_back(const Head& head, std::span<const ScanStart> starts,
                                                         bool retried) {
  using enum Verdict;
  const Id slot = head.slot;
  Record& record = records_[slot];
  const Id bucket = pending_.bucket_of(slot);
  Line& line = pending_.lines[pending_.bucket(bucket).key.line];
  const bool strict = layout().policies[line.node].strict;
  note(EventType::kWaits, slot).waits = record.last_turn = head.reason;

  if (head.verdict == kPreempts) {
    forget_scans(slot);
    record.entitled = improvements().keep_preempted_room;
    line.sticky = strict && !record.entitled ? kNone : slot;
  } else if (head.verdict != kWrongNamespace && head.verdict != kTurnedAway) {
    starts.empty() ? forget_scans(slot) : remember_scans(slot, line, starts);
  }
  const bool has_prospects = record.memory != kNone || head.verdict == kPreempts || head.verdict == kVictimClaimed ||
                             head.verdict == kNoRoomLeft;
  if (record.entitled && !has_prospects) {
    record.entitled = false;
    if (strict && line.sticky == slot) line.sticky = kNone;
  }
  if ((has_prospects || retried || (strict && head.verdict != kWrongNamespace)) && !held_back(slot)) return;
  if (!strict && (head.verdict == kNoFit || head.verdict == kNoCandidates)) {
    pending_.block(ledger(), bucket, head.reason);
  } else {
    park_alone(slot);
  }
}

template <Domain D>
[[gnu::noinline]] void Engine<D>::park_alone(Id slot) {
  file(slot, pending_.bucket_of(slot), false);
}

template <Domain D>
[[gnu::noinline]] void Engine<D>::remember_scans(Id slot, const Line& line, std::span<const ScanStart> starts) {
  Record& record = records_[slot];
  if (record.memory == kNone) record.memory = memories_.acquire();
  Memory& memory = memories_[record.memory];
  memory.starts.assign(starts);
  memory.cycle = cycles_;
  memory.generation = line.generation;
  memory.shape_hash = forms_[form(slot).shape].hash;
  memory.priority = record.priority;
}

template <Domain D>
[[gnu::noinline]] void Engine<D>::preempt(Id slot, Id victim, PreemptionReason reason) {
  if (records_[victim].evicted) return;
  const Before was = before(victim);
  evict(victim, {.eviction = EvictionReason::kPreempted, .preemption = reason, .by = slot});
  react(victim, was);
  if (!improvements().no_repeated_preemption) return;
  // There are only so many pairs of workloads, so while a tree is left alone its preemptions must come to an end.
  Extras<Key>& more = edit_extras(slot);
  const std::uint64_t calm = calm_since_[layout().nodes[queue_of(slot)].root];
  if (std::exchange(more.victims_since, calm) != calm) more.victims.clear();
  more.victims.push_back(victim);
  offer(slot, false);
}

// docs/rules/lifecycle.md 2. The holder has just been opened.
template <Domain D>
void Engine<D>::reserve(Id slot, Id old_slice) {
  Record& record = records_[slot];
  Holder& account = edit_books().ledger.edit(holder_id(slot));
  account.seniority.reserved_at = std::max(now_, reservation_floor_);
  charge_needed_pods(slot);
  record.evicted_before_reservation = record.evicted;
  record.evicted = false;
  if (old_slice != kNone) edit_extras(slot).cluster = cluster(old_slice);
  note(EventType::kReserved, slot);
  if (!layout().policies[account.queue].has_checks || lists_all_checks(slot, account.queue)) admit_if_ready(slot);
  react(slot, {});
  if (old_slice == kNone) return;
  note(EventType::kReplaced, old_slice).by = slot;
  finish(old_slice, FinishReason::kWorkloadSliceReplaced);
}

// docs/rules/lifecycle.md 9. A workload that has just got quota is not ready, so the second reservation always waits.
template <Domain D>
std::size_t Engine<D>::turns_before_pause() const {
  if (!blocks_admission()) return buffers_.turns.size();
  bool blocked = unready_ > 0;
  const auto pause = std::find_if(buffers_.turns.begin(), buffers_.turns.end(), [&](Id index) {
    return buffers_.entries[index].verdict == Verdict::kReserves && std::exchange(blocked, true);
  });
  return static_cast<std::size_t>(pause - buffers_.turns.begin());
}

// Kueue goes on after a pause with the usage from before it, so the verdicts are known already.
template <Domain D>
void Engine<D>::defer(std::span<const Id> turns) {
  for (std::size_t left = turns.size(); left > 0; --left) {
    const Id index = turns[left - 1];
    const Assignment& assignment = *buffers_.entries[index].assignment;
    DeferredTurn<D>& turn = deferred_.emplace_back();
    turn.head = outcome_of(buffers_.entries[index]);
    turn.starts = assignment.starts;
    const Id slot = turn.head.slot;
    records_[slot].deferred = true;
    for (const Target& target : assignment.targets) {
      turn.victims.push_back({books().key(ledger().holder(target.holder).slot), target.reason});
    }
    if (turn.head.verdict != Verdict::kReserves) continue;
    edit_books().open(slot, buffers_.entries[index].queue, assignment);
    turn.admission = admission(slot);
    edit_books().close(slot);
  }
}

// Returns the number of turns that it got through.
template <Domain D>
std::size_t Engine<D>::resume() {
  std::size_t done = 0;
  for (; !deferred_.empty(); deferred_.pop_back(), ++done) {
    DeferredTurn<D>& turn = deferred_.back();
    const Id slot = turn.head.slot;
    if (!records_[slot].deferred) continue;
    if (turn.head.verdict == Verdict::kReserves && unready_ > 0) {
      if (!std::exchange(turn.announced, true)) {
        note(EventType::kWaits, slot).waits = records_[slot].last_turn = WaitReason::kWaitingForPodsReady;
      }
      break;
    }
    records_[slot].deferred = false;
    if (turn.head.verdict == Verdict::kReserves) {
      reserve_deferred(turn);
      continue;
    }
    put_back(turn.head, turn.starts, turn.retried);
    if (turn.head.verdict != Verdict::kPreempts) continue;
    for (const auto& [key, reason] : turn.victims) {
      if (const Id victim = books().find_counted(key); victim != kNone)
        preempt(slot, ledger().holder(victim).slot, reason);
    }
  }
  return done;
}

template <Domain D>
void Engine<D>::reserve_deferred(const DeferredTurn<D>& turn) {
  const Id slot = turn.head.slot;
  const Id id = edit_books().open(slot, turn.admission, form(slot).pod_sets);
  const Id old_slice =
      extras(slot) ? find_old_slice(books(), extras(slot)->replaces, ledger().holder(id).queue) : kNone;
  // Kueue makes no new test here, even if the quota has shrunk during the pause.
  if (!may_overcommit(options()) && !fits_in_place_of(ledger(), ledger().holder(id).holdings, old_slice)) {
    edit_books().close(slot);
    return put_back({slot, Verdict::kNoRoomLeft, WaitReason::kWaitingForQuota}, turn.starts, turn.retried);
  }
  reserve(slot, old_slice == kNone ? kNone : ledger().holder(old_slice).slot);
}

}  // namespace allot::detail
