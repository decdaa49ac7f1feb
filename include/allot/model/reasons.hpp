// Why things happen. `to_string` spells each value as Kueue does. The enums are open: later releases may add values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace allot {

enum class WaitReason : std::uint8_t {
  kPendingEvaluation = 0,  ///< It has not had its turn, or one of its checks has failed.
  kWaitingForQuota = 1,
  kExceedsMaxQuota = 2,  ///< It would not fit even if nothing else ran.
  kNoMatchingFlavor = 3,
  kWaitingForPreemptedWorkloads = 4,
  kWaitingForPodsReady = 5,
  kSuspended = 6,      ///< Its queue is stopped, inactive or under a cohort cycle.
  kMisconfigured = 7,  ///< Its queue is missing or does not serve its namespace, or its requests are not allowed.
  kDeactivated = 8,
  kAdmissionGated = 9,
  kTopologyPlacementFailed = 10,  ///< It would have no place even if no other workload ran on the machines.
};

enum class PreemptionReason : std::uint8_t {
  kInClusterQueue = 0,
  kInCohortReclamation = 1,
  kInCohortReclaimWhileBorrowing = 2,
  kInCohortFairSharing = 3,
};

enum class EvictionReason : std::uint8_t {
  kOther = 0,
  kPreempted = 1,
  kAdmissionCheck = 2,
  kPodsReadyTimeout = 3,
  kLocalQueueStopped = 4,
  kClusterQueueStopped = 5,
  kDeactivated = 6,
  kNodeFailures = 7,
};

/// Why the system, and not its user, deactivates a workload.
enum class DeactivationCause : std::uint8_t {
  kOther = 0,
  kAdmissionCheck = 1,
  kRequeuingLimitExceeded = 2,
  kMaximumExecutionTimeExceeded = 3,
  kEvictedOnManagerCluster = 4,
  kMultiKueueCheckMissing = 5,  ///< Only with `Improvements::deactivate_stranded_jobs`.
};

enum class FinishReason : std::uint8_t {
  kOther = 0,
  kSucceeded = 1,
  kFailed = 2,
  kWorkloadSliceReplaced = 3,
  kOutOfSync = 4,
  kOwnerNotFound = 5,
  kFailedToStart = 6,
};

enum class CheckState : std::uint8_t { kPending = 0, kReady = 1, kRetry = 2, kRejected = 3 };

/// Why a ClusterQueue admits nothing.
enum class InactiveReason : std::uint8_t {
  kTerminating = 0,
  kStopped = 1,
  kFlavorNotFound = 2,
  kAdmissionCheckNotFound = 3,
  kAdmissionCheckInactive = 4,
  kMultipleMultiKueueAdmissionChecks = 5,
  kMultiKueueAdmissionCheckAppliedPerFlavor = 6,
  kMultiKueueWithProvisioningRequest = 7,
  kTopologyNotFound = 8,
};

namespace detail {

/// Specialisations list an enum's words in the order of its values.
template <class Enum>
struct Spelling;

template <>
struct Spelling<WaitReason> {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"PendingEvaluation", "WaitingForQuota", "ExceedsMaxQuota", "NoMatchingFlavor",
                                       "WaitingForPreemptedWorkloads", "WaitingForPodsReady", "Suspended",
                                       "Misconfigured", "Deactivated", "AdmissionGated", "TopologyPlacementFailed"});
};
template <>
struct Spelling<PreemptionReason> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"InClusterQueue", "InCohortReclamation", "InCohortReclaimWhileBorrowing", "InCohortFairSharing"});
};
template <>
struct Spelling<EvictionReason> {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"Other", "Preempted", "AdmissionCheck", "PodsReadyTimeout", "LocalQueueStopped",
                                       "ClusterQueueStopped", "Deactivated", "NodeFailures"});
};
template <>
struct Spelling<DeactivationCause> {
  static constexpr auto kWords = std::to_array<std::string_view>({"Other", "AdmissionCheck", "RequeuingLimitExceeded",
                                                                  "MaximumExecutionTimeExceeded",
                                                                  "EvictedOnManagerCluster", "MultiKueueCheckMissing"});
};
template <>
struct Spelling<FinishReason> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"Other", "Succeeded", "Failed", "WorkloadSliceReplaced", "OutOfSync", "OwnerNotFound", "FailedToStart"});
};
template <>
struct Spelling<CheckState> {
  static constexpr auto kWords = std::to_array<std::string_view>({"Pending", "Ready", "Retry", "Rejected"});
};
template <>
struct Spelling<InactiveReason> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"Terminating", "Stopped", "FlavorNotFound", "AdmissionCheckNotFound", "AdmissionCheckInactive",
       "MultipleMultiKueueAdmissionChecks", "MultiKueueAdmissionCheckAppliedPerFlavor",
       "MultiKueueWithProvisioningRequest", "TopologyNotFound"});
};

template <class Enum>
concept Spelled = requires { Spelling<Enum>::kWords; };

}  // namespace detail

template <detail::Spelled Enum>
[[nodiscard]] constexpr std::string_view to_string(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < detail::Spelling<Enum>::kWords.size() ? detail::Spelling<Enum>::kWords[index] : "Unknown";
}

/// The inverse of `to_string`.
template <detail::Spelled Enum>
[[nodiscard]] constexpr std::optional<Enum> from_string(std::string_view word) {
  for (std::size_t index = 0; index < detail::Spelling<Enum>::kWords.size(); ++index) {
    if (detail::Spelling<Enum>::kWords[index] == word) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

}  // namespace allot
