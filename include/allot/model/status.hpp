// What has happened to a workload: plain values that a controller stores, and hands back after a restart.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/time.hpp"
#include "allot/model/topology.hpp"

namespace allot {

/// Quota of one resource on one flavor.
struct Charge {
  std::string resource{};
  std::string flavor{};
  Amount amount = 0;

  bool operator==(const Charge&) const = default;
};

struct PodSetAssignment {
  std::string name = "main";
  std::int32_t count = 0;
  std::vector<Charge> charges{};  ///< For all `count` pods. The library lists them by resource name.
  std::optional<TopologyAssignment> placement{};
  DelayedPlacement delayed = DelayedPlacement::kNone;

  bool operator==(const PodSetAssignment&) const = default;
};

struct Admission {
  std::string queue{};
  std::vector<PodSetAssignment> pod_sets{};

  bool operator==(const Admission&) const = default;
};

struct Eviction {
  EvictionReason reason = EvictionReason::kOther;
  Time at{};
  std::optional<PreemptionReason> preemption{};  ///< With `kPreempted`.
  std::optional<DeactivationCause> cause{};      ///< With `kDeactivated`, unless its user did it.

  bool operator==(const Eviction&) const = default;
};

/// Keeps a released workload from its queue: Kueue's `Requeued=False`, with the reason of the eviction behind it.
struct Hold {
  EvictionReason reason = EvictionReason::kOther;
  std::optional<DeactivationCause> cause{};

  bool operator==(const Hold&) const = default;
};

struct Backoff {
  std::int32_t count = 0;  ///< Timeouts of `WaitForPodsReady` so far.
  std::optional<Time> until{};

  bool operator==(const Backoff&) const = default;
};

struct CheckStatus {
  std::string name{};
  CheckState state = CheckState::kPending;
  Time since{};
  std::optional<Seconds> requeue_after{};  ///< With `kRetry`: how long after `since` to try again.
  std::int32_t retry_count = 0;
  std::vector<PodSetUpdate> updates{};

  bool operator==(const CheckStatus&) const = default;
};

struct PodSetCount {
  std::string name = "main";
  std::int32_t count = 0;

  bool operator==(const PodSetCount&) const = default;
};

enum class PodsState : std::uint8_t { kUnreported = 0, kWaitForStart = 1, kReady = 2, kWaitForRecovery = 3 };

struct Status {
  std::optional<Admission> admission{};  ///< Present from the reservation until the release. A finish leaves it.
  Time reserved_at{};                    ///< With `admission`.
  std::optional<Time> admitted_at{};     ///< Present while its pods may run.
  std::optional<Eviction> eviction{};    ///< Present from an eviction until the next reservation.
  std::optional<FinishReason> finished{};
  bool deactivated = false;                                ///< By its user or by the system.
  std::optional<DeactivationCause> deactivation_target{};  ///< The system wants it inactive.
  std::optional<Hold> hold{};
  std::optional<Backoff> backoff{};
  std::vector<CheckStatus> checks{};
  std::vector<PodSetCount> reclaimable{};
  PodsState pods = PodsState::kUnreported;
  Time pods_since{};                    ///< When the pods last became ready, or stopped being so.
  Seconds past_runtime{};               ///< Execution time of the admissions that have ended.
  std::string cluster{};                ///< The worker cluster that took it.
  std::optional<WaitReason> waiting{};  ///< Present while it has no reservation and is not finished.
  bool demoted = false;                 ///< See `Improvements::demote_at_deadline`.
  bool budget_renewed = false;          ///< Reactivated before its release: the run that is ending is not counted.
  std::string unhealthy_machine{};      ///< One that it is placed on has failed, and a second pass will replace it.
  std::optional<Time> created{};        ///< Its place in the queue, for a `Workload` that does not give one.
  std::string uid{};                    ///< Likewise, the last tie-break. Empty if that follows from the key.
  std::optional<Time> aside_until{};    ///< See `Scheduler::step_aside`. `Time::max()`: until it is woken.
  bool sticky = false;                  ///< It has preempted, and so is first in its queue.
  bool entitled = false;                ///< See `Improvements::keep_preempted_room`.

  bool operator==(const Status&) const = default;
};

enum class Phase : std::uint8_t { kPending = 0, kReserved = 1, kAdmitted = 2, kInactive = 3, kFinished = 4 };

template <>
struct detail::Spelling<Phase> {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"pending", "reserved", "admitted", "inactive", "finished"});
};

[[nodiscard]] inline Phase phase(const Status& status) {
  if (status.finished) return Phase::kFinished;
  if (status.deactivated) return Phase::kInactive;
  if (status.admitted_at) return Phase::kAdmitted;
  return status.admission ? Phase::kReserved : Phase::kPending;
}

/// The reason of Kueue's `Evicted` condition, such as `Preempted` or `DeactivatedDueToAdmissionCheck`.
[[nodiscard]] inline std::string to_string(const Eviction& eviction) {
  std::string text(to_string(eviction.reason));
  if (eviction.cause) text.append("DueTo").append(to_string(*eviction.cause));
  return text;
}

}  // namespace allot
