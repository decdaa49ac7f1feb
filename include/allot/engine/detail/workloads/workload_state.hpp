// What the engine keeps of each workload, besides its key, its reservation and its place in a queue.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/base/detail/small_vector.hpp"
#include "allot/engine/detail/ids.hpp"
#include "allot/model/status.hpp"

namespace allot::detail {

/// Every workload has one, so it is small. The fields mean what they do in `Workload` and `Status`.
struct WorkloadState {
  Time created{};
  Time evicted_at{};
  Seconds past{};
  Seconds time_limit{};  ///< Zero: none.
  std::int32_t priority = 0;
  PodSetsId pod_sets = kNone;  ///< None while the id is free.
  LocalQueueId local_queue = kNone;
  ExtrasId extras = kNone;
  LastAssignmentId last_assignment = kNone;
  PriorityClassId priority_class = kNone;
  EvictionReason eviction = EvictionReason::kOther;  ///< This and the next two count while `evicted`.
  std::optional<PreemptionReason> preemption{};
  std::optional<DeactivationCause> cause{};
  std::optional<DeactivationCause> deactivation_target{};
  std::optional<Hold> hold{};
  std::optional<FinishReason> finished{};
  PodsState pods = PodsState::kUnreported;
  WaitReason last_turn = WaitReason::kPendingEvaluation;
  bool active : 1 = true;
  bool gated : 1 = false;
  bool misconfigured : 1 = false;
  bool runs_remotely : 1 = false;
  bool evicted : 1 = false;
  bool evicted_before_reservation : 1 = false;  ///< For `reservation_failed`.
  bool demoted : 1 = false;
  bool budget_renewed : 1 = false;
  bool due : 1 = false;         ///< The lifecycle rules are to run for it.
  bool unready : 1 = false;     ///< It holds quota, and its pods are not ready.
  bool in_transit : 1 = false;  ///< It has a reservation, and waits for its pods or its checks.
  bool starting : 1 = false;    ///< In transit, and not evicted.
  bool sheltered : 1 = false;   ///< Within its minimum runtime.
  bool entitled : 1 = false;    ///< It has preempted, and the room is kept for it.
  bool deferred : 1 = false;    ///< Its turn in a paused cycle is still to come.

  [[nodiscard]] Eviction last_eviction() const { return {eviction, evicted_at, preemption, cause}; }
  void set_eviction(const Eviction& details) {
    evicted = true;
    evicted_at = details.at;
    eviction = details.reason;
    preemption = details.preemption;
    cause = details.cause;
  }
};

/// What only some workloads have.
template <class Key>
struct Extras {
  std::vector<CheckStatus> checks{};  ///< Sorted by name.
  std::optional<Backoff> backoff{};
  std::optional<Time> aside_until{};
  Time pods_since{};
  std::string cluster{};
  std::optional<Key> replaces{};
  std::string unhealthy_machine{};

  SmallVector<WorkloadId, 8> victims{};  ///< Whom it has evicted or been evicted by...
  std::uint64_t victims_since = 0;       ///< ...in this period of calm of its tree.

  // As they were before a preemption, for `eviction_failed`.
  std::vector<CheckStatus> earlier_checks{};
  std::string earlier_cluster{};
  std::string earlier_unhealthy_machine{};

  /// Keeps the buffers, so that the next workload to need them allocates nothing.
  void reset() {
    checks.clear();
    backoff.reset();
    aside_until.reset();
    pods_since = {};
    cluster.clear();
    replaces.reset();
    unhealthy_machine.clear();
    victims.clear();
    earlier_checks.clear();
    earlier_cluster.clear();
    earlier_unhealthy_machine.clear();
  }
};

}  // namespace allot::detail
