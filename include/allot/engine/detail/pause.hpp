// A cycle that `block_admission` holds up (docs/rules/lifecycle.md 9).
#pragma once

#include <algorithm>
#include <cstddef>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

// A workload that has just got quota is not ready, so the second reservation always waits.
template <Domain D>
std::size_t Engine<D>::turns_before_pause() const {
  if (!blocks_admission(options())) return buffers_.turns.size();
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
