// What `explain` answers. These structs only ever gain fields at their end, and the enums are open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/analysis/explain_records.hpp"
#include "allot/analysis/settlement.hpp"
#include "allot/model/workload.hpp"

namespace allot {

/// The rule that decides a workload's fate. Where several apply, it is the one that the workload meets first.
enum class Cause : std::uint8_t {
  kUndecided = 0,  ///< `SettleOptions::max_cycles` was reached before its fate was known.
  kAdmitted = 1,
  kFinished = 2,
  kAboutToStart = 3,   ///< It gets quota once the scheduler has run and evicted workloads have stopped.
  kChecksPending = 4,  ///< It has quota.
  kLoop = 5,           ///< Its tree preempts without end. `others` are the victims and preemptors.

  kDeactivated = 6,
  kNoLocalQueue = 7,
  kLocalQueueStopped = 8,
  kNoClusterQueue = 9,
  kQueueInactive = 10,  ///< See `inactive`.
  kCohortCycle = 11,
  kWrongNamespace = 12,
  kMisconfigured = 13,
  kGated = 14,
  kCheckFailed = 15,
  kBackoff = 16,
  kHeld = 17,  ///< See `Status::hold`.

  kUncoveredResource = 18,
  kNoEligibleFlavor = 19,
  kTooLarge = 20,       ///< It would not fit if nothing else ran.
  kMayNotPreempt = 21,  ///< There is no room, and as it would borrow, no victims are sought.
  kNoVictims = 22,      ///< There is no room, and a search finds no victims that would make it.

  kBehindHead = 23,       ///< `others` are ahead of it in its queue, and the first never steps aside.
  kRoomHeld = 24,         ///< In every cycle `others` come first, and hold the room that it wants.
  kEndlessSkip = 25,      ///< Its own assignment fails the cycle's last test of fit, every time.
  kMissedRetry = 26,      ///< It is parked, and nothing woke it when its prospects changed.
  kScanResumed = 27,      ///< It fails on later flavors, and does not go back to one that would do.
  kParkedWithShape = 28,  ///< It is parked untried, because a workload of its shape failed.
  kPodsNotReady = 29,     ///< `block_admission` waits for the pods of `others`.

  kNoPlacement = 30,  ///< The quota would do, but its pods have no place on the machines. `place` says why.
};

/// Each names the fields of `Edit` that it uses.
enum class EditKind : std::uint8_t {
  kNominalQuota = 0,  ///< `object`, `flavor`, `resource`, `from`, `to`; like the next two.
  kBorrowingLimit = 1,
  kLendingLimit = 2,
  kListFlavor = 3,          ///< `object` lists `flavor` last in the group of `resource`, with quotas of 0.
  kCoverResource = 4,       ///< `object` covers `resource` in the group of `flavor`, or a new one, with quotas of 0.
  kWithinClusterQueue = 5,  ///< `object`, `policy`; like the next two.
  kReclaimWithinCohort = 6,
  kBorrowWithinCohort = 7,
  kNoPriorityThreshold = 8,  ///< `object` loses its `max_priority_threshold`.
  kBestEffortFifo = 9,       ///< `object`.
  kResume = 10,              ///< `object`, a queue of either kind, gets the stop policy `kNone`.
  kCreate = 11,              ///< `object`: a plain flavor, an active check, or a LocalQueue for `target`.
  kDetach = 12,              ///< `object`, a cohort, loses its parent.
  kRetry = 13,               ///< `object` is changed and changed back, which wakes its tree.
  kRecreate = 14,            ///< `object`, a LocalQueue, is removed and created again.
  kPriority = 15,            ///< `from`, `to`; `target` is the lowest priority class that would do, if any.
  kCount = 16,               ///< Of pod set `target`: `from`, `to`.
  kRequest = 17,             ///< Of one pod of pod set `target`: `resource`, `from`, `to`.
  kMove = 18,                ///< To `object`, a LocalQueue.
  kReactivate = 19,
  kUngate = 20,
  kPassCheck = 21,  ///< The check `target` becomes ready.
  kWait = 22,       ///< Until `to`, in seconds since the epoch.
  kEnd = 23,        ///< `workloads` finish, or are deleted.
  kAwait = 24,      ///< `workloads` finish. Each runs now, or starts when those before it have finished.
};

template <>
struct detail::Spelling<Cause> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"Undecided",     "Admitted",      "Finished",       "AboutToStart",      "ChecksPending",
       "Loop",          "Deactivated",   "NoLocalQueue",   "LocalQueueStopped", "NoClusterQueue",
       "QueueInactive", "CohortCycle",   "WrongNamespace", "Misconfigured",     "Gated",
       "CheckFailed",   "Backoff",       "Held",           "UncoveredResource", "NoEligibleFlavor",
       "TooLarge",      "MayNotPreempt", "NoVictims",      "BehindHead",        "RoomHeld",
       "EndlessSkip",   "MissedRetry",   "ScanResumed",    "ParkedWithShape",   "PodsNotReady",
       "NoPlacement"});
};
template <>
struct detail::Spelling<EditKind> {
  static constexpr auto kWords = std::to_array<std::string_view>({"NominalQuota",
                                                                  "BorrowingLimit",
                                                                  "LendingLimit",
                                                                  "ListFlavor",
                                                                  "CoverResource",
                                                                  "WithinClusterQueue",
                                                                  "ReclaimWithinCohort",
                                                                  "BorrowWithinCohort",
                                                                  "NoPriorityThreshold",
                                                                  "BestEffortFIFO",
                                                                  "Resume",
                                                                  "Create",
                                                                  "Detach",
                                                                  "Retry",
                                                                  "Recreate",
                                                                  "Priority",
                                                                  "Count",
                                                                  "Request",
                                                                  "Move",
                                                                  "Reactivate",
                                                                  "Ungate",
                                                                  "PassCheck",
                                                                  "Wait",
                                                                  "End",
                                                                  "Await"});
};

/// One change, to the configuration or to the workload that is explained.
template <Domain D = Simple>
struct Edit {
  EditKind kind = EditKind::kRetry;
  ObjectName object{};
  std::string flavor{};
  std::string resource{};
  std::string target{};
  Amount from = 0;
  Amount to = 0;
  PreemptionPolicy policy = PreemptionPolicy::kNever;
  std::vector<typename D::Key> workloads{};

  bool operator==(const Edit&) const = default;
};

/// Where a workload stands once a changed copy of the scheduler has settled.
template <Domain D = Simple>
struct Forecast {
  Phase phase = Phase::kPending;
  bool loops = false;
  std::optional<Admission> admission{};
  std::vector<typename D::Key> evicts{};        ///< Whom it preempts on the way.
  std::vector<typename D::Key> also_evicted{};  ///< Who else is evicted on the way.

  /// It has quota, and keeps it.
  [[nodiscard]] bool starts() const { return admission && !loops; }
};

/// Edits that, made in this order with no cycle in between, let the workload start.
template <Domain D = Simple>
struct Remedy {
  std::vector<Edit<D>> edits{};
  Forecast<D> forecast{};
};

/// A switch that would change the workload's fate, if it were turned on now.
template <Domain D = Simple>
struct SwitchEffect {
  std::string name{};  ///< A field of `Improvements`; or `recommended`, if it takes several of those.
  Forecast<D> forecast{};
};

/// Idle quota in the workload's tree that it cannot reach.
struct IdleQuota {
  Charge charge{};
  ObjectName node{};
  bool unlisted = false;  ///< Its queue does not list the flavor. Otherwise the lending limit of `node` keeps it.
};

template <Domain D = Simple>
struct Explanation {
  Cause cause = Cause::kUndecided;
  Workload<D> workload{};
  Status status{};
  std::string queue{};  ///< Its ClusterQueue, if its LocalQueue names one.
  std::optional<InactiveReason> inactive{};
  std::vector<ObjectName> objects{};  ///< The missing or inactive flavors or checks, or the cohorts of a cycle.

  std::vector<typename D::Key> others{};  ///< See `Cause`. The first few, of `other_count`.
  std::size_t other_count = 0;
  std::size_t ahead = 0;  ///< How many wait before it in its queue, and would be offered any new room first.
  std::optional<Cause> head_cause{};  ///< With `kBehindHead`: why the head waits.

  /// How it fares on the present state. There are several if its flavor scans go on from turn to turn.
  std::vector<TurnRecord<D>> turns{};
  std::optional<FlavorRecord> closest{};  ///< Of the flavors that lack room, the one that comes nearest.
  std::vector<IdleQuota> idle{};          ///< The largest few.
  std::vector<Loan> loans{};              ///< What it borrows now.
  History<D> history{};

  std::vector<Remedy<D>> remedies{};
  std::vector<SwitchEffect<D>> switches{};
  bool cut_short = false;  ///< The search met its effort or a bound: there may be more remedies, or smaller ones.
};

struct ExplainOptions {
  SettleOptions settle{.max_cycles = 100'000};  ///< For each copy.
  /// Bounds the search for remedies and switches; 0 leaves it out. Copying a workload or machine costs 1, and an
  /// event 10.
  std::size_t effort = 10'000'000;
};

}  // namespace allot
