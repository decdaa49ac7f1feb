// A cycle that `block_admission` holds up (docs/rules/lifecycle.md 9).
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "allot/engine/detail/cycle/put_back.hpp"
#include "allot/engine/detail/workloads/transitions.hpp"
#include "allot/policy/decide.hpp"

namespace allot::detail {

/// A workload that has just got quota is not ready, so the second reservation always waits.
[[nodiscard]] inline std::size_t turns_before_pause(std::span<const Entry> entries, std::span<const EntryId> turns,
                                                    bool any_unready) {
  std::size_t count = 0;
  for (const EntryId turn : turns) {
    if (entries[index_of(turn)].verdict == Verdict::kReserves && std::exchange(any_unready, true)) break;
    ++count;
  }
  return count;
}

/// Kueue goes on after a pause with the usage from before it, so the verdicts are known already. They are kept in
/// names, as the configuration may change meanwhile. A turn lapses when its workload is no longer `deferred`.
template <Domain D>
class PausedCycle {
 public:
  [[nodiscard]] bool empty() const { return turns_.empty(); }

  void defer(Parts<D>& parts, std::span<const Entry> entries, std::span<const EntryId> turns) {
    for (std::size_t left = turns.size(); left > 0; --left) {
      const Entry& entry = entries[index_of(turns[left - 1])];
      DeferredTurn& turn = turns_.emplace_back();
      turn.outcome = outcome_of(entry);
      turn.starts = entry.assignment->starts;
      parts.workloads[entry.workload].deferred = true;
      for (const Target& target : entry.assignment->targets) {
        turn.victims.push_back(
            {parts.data().key(parts.cache().reservation(target.reservation).workload), target.reason});
      }
      if (entry.verdict != Verdict::kReserves) continue;
      parts.data().open(entry.workload, entry.queue, *entry.assignment);
      turn.admission = parts.event_source().admission(entry.workload);
      parts.data().close(entry.workload);
    }
  }

  /// Returns the number of turns that it got through.
  std::size_t resume(Parts<D>& parts) {
    std::size_t done = 0;
    for (; !turns_.empty(); turns_.pop_back(), ++done) {
      DeferredTurn& turn = turns_.back();
      const WorkloadId id = turn.outcome.workload;
      WorkloadState& workload = parts.workloads[id];
      if (!workload.deferred) continue;
      if (turn.outcome.verdict == Verdict::kReserves && parts.workloads.any_unready()) {
        if (!std::exchange(turn.announced, true)) {
          parts.add_event(EventType::kWaits, id).waits = workload.last_turn = WaitReason::kWaitingForPodsReady;
        }
        break;
      }
      workload.deferred = false;
      turn.outcome.verdict == Verdict::kReserves ? take_quota(parts, turn) : wait(parts, turn);
    }
    return done;
  }

  /// Call it before retries are delivered.
  void note_retries(const Parts<D>& parts) {
    for (DeferredTurn& turn : turns_) {
      const WorkloadId id = turn.outcome.workload;
      turn.retried |= parts.workloads[id].deferred && parts.queues.retry_requested(parts.queue_of(id));
    }
  }

  void call_off(WorkloadTable<D>& workloads) {
    for (const DeferredTurn& turn : turns_) workloads[turn.outcome.workload].deferred = false;
    turns_.clear();
  }

 private:
  struct DeferredTurn {
    HeadOutcome outcome;
    ScanStarts starts;
    Admission admission;
    std::vector<Victim<D>> victims;
    bool retried = false;
    bool announced = false;
  };

  static void wait(Parts<D>& parts, const DeferredTurn& turn) {
    const WorkloadId id = turn.outcome.workload;
    put_back(parts, parts.queue_of(id), turn.outcome, turn.starts, turn.retried);
    if (turn.outcome.verdict != Verdict::kPreempts) return;
    for (const auto& [key, reason] : turn.victims) {
      if (const ReservationId held = parts.data().find_counted(key); held != kNone) preempt(parts, id, {held, reason});
    }
  }

  static void take_quota(Parts<D>& parts, const DeferredTurn& turn) {
    const WorkloadId id = turn.outcome.workload;
    parts.data().open(id, turn.admission, parts.workloads.pod_sets(id).pod_sets);
    const Reservation& reservation = parts.reservation(id);
    const auto* more = parts.workloads.extras(id);
    const ReservationId old_slice = more ? find_old_slice(parts.data(), more->replaces, reservation.queue) : kNone;
    // Kueue makes no new test here, even if the quota has shrunk during the pause.
    const Placed* placed = parts.cache().machines().placed(parts.data().reservation_of(id));
    const bool has_room =
        placed == nullptr || !parts.improvements().no_overbooked_machines || parts.cache().machines().has_room(*placed);
    if (has_room &&
        (may_overcommit(parts.options()) || fits_in_place_of(parts.cache(), reservation.quotas, old_slice))) {
      return reserve(parts, id, old_slice);
    }
    parts.data().close(id);
    put_back(parts, parts.queue_of(id), {id, Verdict::kNoRoomLeft, WaitReason::kWaitingForQuota}, turn.starts,
             turn.retried);
  }

  std::vector<DeferredTurn> turns_;  // the next one last
};

}  // namespace allot::detail
