// One scheduling cycle (docs/rules/cycle.md 4 to 6).
#pragma once

#include <algorithm>

#include "allot/engine/detail/heads.hpp"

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

}  // namespace allot::detail
