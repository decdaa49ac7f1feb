// Settings for a whole cluster. These structs only ever gain fields at their end.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "allot/model/time.hpp"
#include "allot/model/usage.hpp"

namespace allot {

/// When a borrower may lose a workload to a queue that would borrow too.
enum class FairStrategy : std::uint8_t {
  kBoth = 0,  ///< The two below, in that order.
  kLessThanOrEqualToFinalShare = 1,
  kLessThanInitialShare = 2,
};

struct FairSharing {
  FairStrategy strategy = FairStrategy::kBoth;

  bool operator==(const FairSharing&) const = default;
};

/// Evicts an admitted workload whose pods do not become ready.
struct WaitForPodsReady {
  Seconds timeout{30 * 60};
  std::optional<Seconds> recovery_timeout{};  ///< Absent: as `timeout`. Zero: never.
  bool block_admission = false;               ///< Reserve nothing while any workload's pods are not ready.
  bool requeue_by_creation = false;           ///< A timed-out workload keeps its place, and does not go to the back.
  std::optional<std::int32_t> backoff_limit{};
  Seconds backoff_base{60};
  Seconds backoff_max{3600};  ///< Zero: no cap.

  bool operator==(const WaitForPodsReady&) const = default;
};

/// Departures from Kueue. By default every fault is removed and no policy is added. docs/improvements.md describes
/// them.
struct Improvements {
  // Faults removed.
  bool no_overcommit = true;               ///< Room that victims or old slices still occupy is not given out.
  bool keep_preempted_room = true;         ///< Room that a workload preempted for goes to that workload.
  bool no_repeated_preemption = true;      ///< Of two workloads one evicts the other once, until something changes.
  bool search_for_full_usage = true;       ///< The victim search frees all that is charged, `pods` included.
  bool preempt_despite_borrowing = true;   ///< A resource that borrows does not hide one that needs preemption.
  bool retry_on_every_change = true;       ///< Any change in a tree wakes its parked workloads.
  bool complete_flavor_scans = true;       ///< A workload fails only after a scan from the first flavor.
  bool park_only_equals = true;            ///< A workload with prospects of its own is not parked with its shape.
  bool fresh_reactivation = true;          ///< Reactivation always works, and renews the time budget.
  bool release_during_retry_delay = true;  ///< A check's retry delay passes after the eviction, not before.
  bool deactivate_stranded_jobs = true;    ///< A remote job whose queue has no multi-cluster check is deactivated.

  // Policies added.
  bool preempt_above_nominal = false;      ///< `within_cluster_queue` also serves workloads above the nominal quota.
  bool strict_fifo_per_flavor = false;     ///< A StrictFIFO head blocks only those who could use its flavors.
  bool cohort_reclaims_own_quota = false;  ///< Under fair sharing, whatever the cohort's share in other flavors.
  bool shrink_several_pod_sets = false;    ///< `kube` accepts a minimum on several pod sets, and on JobSets.
  std::optional<std::int32_t> demote_at_deadline{};  ///< Past its time limit a workload runs on, at this priority.
  Seconds minimum_runtime{};                         ///< An admitted workload is no victim for this long.

  /// A fault removed: usage orders a queue by its present spec, and tells LocalQueues of one name apart.
  bool consistent_usage_order = true;
  // Faults removed, on machines.
  bool no_overbooked_machines = true;  ///< A cycle counts every pod, and flavors that share a machine see each other.
  bool runnable_placements = true;     ///< Each pod gets one machine that suits it and has room, whatever the topology.
  bool try_flavors_for_room = true;    ///< A flavor that has quota but no room on its machines gives way to the next.
  bool no_stuck_placements = true;     ///< No group blocks its queue, and no second pass waits, without a cause.

  // Policies added, on machines.
  bool victims_by_location = false;  ///< A gang evicts where that costs least, not wherever the order of victims leads.

  // Policies added, in time.
  bool backfill = false;            ///< Others pass a workload that cannot start only if they do not delay it.
  std::int32_t backfill_depth = 1;  ///< How many are protected so in each tree. Less than 1 counts as 1.

  /// Kueue's policy without its accidents: all the faults removed, and no policy added. It is the default.
  [[nodiscard]] static constexpr Improvements recommended() { return {}; }

  /// No departure from Kueue.
  [[nodiscard]] static constexpr Improvements none();

  bool operator==(const Improvements&) const = default;
};

/// A field of `Improvements` that is only on or off.
struct ImprovementSwitch {
  std::string_view name{};
  bool Improvements::* field = nullptr;
};

inline constexpr auto kImprovementSwitches = std::to_array<ImprovementSwitch>({
    {"no_overcommit", &Improvements::no_overcommit},
    {"keep_preempted_room", &Improvements::keep_preempted_room},
    {"no_repeated_preemption", &Improvements::no_repeated_preemption},
    {"search_for_full_usage", &Improvements::search_for_full_usage},
    {"preempt_despite_borrowing", &Improvements::preempt_despite_borrowing},
    {"retry_on_every_change", &Improvements::retry_on_every_change},
    {"complete_flavor_scans", &Improvements::complete_flavor_scans},
    {"park_only_equals", &Improvements::park_only_equals},
    {"fresh_reactivation", &Improvements::fresh_reactivation},
    {"release_during_retry_delay", &Improvements::release_during_retry_delay},
    {"deactivate_stranded_jobs", &Improvements::deactivate_stranded_jobs},
    {"preempt_above_nominal", &Improvements::preempt_above_nominal},
    {"strict_fifo_per_flavor", &Improvements::strict_fifo_per_flavor},
    {"cohort_reclaims_own_quota", &Improvements::cohort_reclaims_own_quota},
    {"shrink_several_pod_sets", &Improvements::shrink_several_pod_sets},
    {"consistent_usage_order", &Improvements::consistent_usage_order},
    {"no_overbooked_machines", &Improvements::no_overbooked_machines},
    {"runnable_placements", &Improvements::runnable_placements},
    {"try_flavors_for_room", &Improvements::try_flavors_for_room},
    {"no_stuck_placements", &Improvements::no_stuck_placements},
    {"victims_by_location", &Improvements::victims_by_location},
    {"backfill", &Improvements::backfill},
});

constexpr Improvements Improvements::none() {
  Improvements result;
  for (const ImprovementSwitch& each : kImprovementSwitches) result.*each.field = false;
  return result;
}

struct Options {
  std::optional<FairSharing> fair_sharing{};
  std::optional<WaitForPodsReady> wait_for_pods_ready{};
  bool ignore_undeclared_resources = false;  ///< A resource that the queue has no quota for is free, not an obstacle.
  Improvements improvements{};

  /// Kueue's exact decisions, its faults included: for predicting a cluster.
  [[nodiscard]] static constexpr Options kueue() { return {.improvements = Improvements::none()}; }
  bool skip_placement = false;  ///< The machines are unknown: topology flavors are decided on quota alone.

  std::optional<AdmissionFairSharing> admission_fair_sharing{};

  bool operator==(const Options&) const = default;
};

}  // namespace allot
