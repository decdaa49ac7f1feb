// What a cycle keeps of its turns while it runs, or is paused.
#pragma once

#include <span>
#include <vector>

#include "allot/engine/detail/pending.hpp"
#include "allot/policy/decide.hpp"

namespace allot::detail {

/// How a turn ended.
struct Head {
  Id slot = kNone;
  Verdict verdict = Verdict::kTurnedAway;
  WaitReason reason = WaitReason::kPendingEvaluation;
};

[[nodiscard]] inline Head outcome_of(const Entry& entry) {
  if (entry.verdict == Verdict::kNoFit) return {entry.slot, entry.verdict, entry.assignment->reason};
  const bool preempts = entry.verdict == Verdict::kPreempts;
  return {entry.slot, entry.verdict,
          preempts ? WaitReason::kWaitingForPreemptedWorkloads : WaitReason::kWaitingForQuota};
}

/// A turn of a cycle that `block_admission` has paused. It is in names, as the configuration may change meanwhile.
template <Domain D>
struct DeferredTurn {
  Head head;
  ScanStarts starts;
  Admission admission;
  std::vector<Victim<D>> victims;
  bool retried = false;
  bool announced = false;
};

/// Working memory, which a copy of the engine has no use for.
struct CycleBuffers {
  CycleBuffers() = default;
  CycleBuffers(const CycleBuffers& /*other*/) {}
  CycleBuffers(CycleBuffers&&) noexcept = default;
  CycleBuffers& operator=(const CycleBuffers&) = delete;
  CycleBuffers& operator=(CycleBuffers&&) noexcept = default;
  ~CycleBuffers() = default;

  [[gnu::noinline]] void make_room() { assignments.resize(callers.size()); }

  AssignerMemory assigner;
  Arbiter<> arbiter;
  SmallVector<Caller, 8> callers;
  SmallVector<Head, 8> turned_away;
  std::vector<Assignment> assignments;  // never shrunk, so that their buffers last
  SmallVector<Entry, 8> entries;        // beside `assignments`
  std::span<const Id> turns;
  std::vector<Id> firsts;
};

}  // namespace allot::detail
