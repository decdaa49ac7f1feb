// What each of Kueue's reasons means, and what can be done about it. The wording may change.
#pragma once

#include <string_view>

#include "allot/model/reasons.hpp"

namespace allot {

struct ReasonWords {
  std::string_view meaning{};  ///< A clause about the workload, or about the queue for an `InactiveReason`.
  std::string_view way_out{};  ///< An imperative. Empty if nothing needs doing.
};

[[nodiscard]] constexpr ReasonWords words_for(WaitReason reason) {
  using enum WaitReason;
  switch (reason) {
    case kPendingEvaluation:
      return {"it has not had its turn", "wait for those ahead of it, or raise its priority"};
    case kWaitingForQuota:
      return {"too little quota is free", "wait for others to finish, ask for less, or raise the quota"};
    case kExceedsMaxQuota:
      return {"it asks for more than a flavor of its queue can give", "ask for less, or raise the quota or its limits"};
    case kNoMatchingFlavor:
      return {"no flavor of its queue suits it",
              "match a flavor's resources, node labels and taints, or add a flavor to the queue"};
    case kWaitingForPreemptedWorkloads:
      return {"its victims are still stopping", "wait for their pods to end"};
    case kWaitingForPodsReady:
      return {"another workload's pods are not ready", "wait for them, or switch blockAdmission off"};
    case kSuspended:
      return {"its queue admits nothing", "resume or mend the queue"};
    case kMisconfigured:
      return {"its queue does not take it", "name a queue that serves its namespace, and keep within its limits"};
    case kDeactivated:
      return {"it is switched off", "set its spec.active to true"};
    case kAdmissionGated:
      return {"a gate keeps it out of its queue", "have the gate lifted by whoever set it"};
    case kTopologyPlacementFailed:
      return {"no set of nodes can hold it", "ask for a wider level or fewer pods, or add or label nodes"};
  }
  return {};
}

[[nodiscard]] constexpr ReasonWords words_for(InactiveReason reason) {
  using enum InactiveReason;
  switch (reason) {
    case kTerminating:
      return {"it is being deleted", "use another queue, or create it again once it has drained"};
    case kStopped:
      return {"it is stopped", "set its stopPolicy to None"};
    case kFlavorNotFound:
      return {"it names a flavor that does not exist", "create the flavor, or correct the name"};
    case kAdmissionCheckNotFound:
      return {"it names an admission check that does not exist", "create the check, or correct the name"};
    case kAdmissionCheckInactive:
      return {"one of its admission checks is not active", "start the check's controller, or drop the check"};
    case kMultipleMultiKueueAdmissionChecks:
      return {"it has several MultiKueue checks", "keep one of them"};
    case kMultiKueueAdmissionCheckAppliedPerFlavor:
      return {"its MultiKueue check is for some flavors only", "apply the check to all flavors"};
    case kMultiKueueWithProvisioningRequest:
      return {"it has both a MultiKueue and a provisioning check", "move the provisioning check to the workers"};
    case kTopologyNotFound:
      return {"one of its flavors names a topology that does not exist", "create the topology, or correct the name"};
  }
  return {};
}

[[nodiscard]] constexpr ReasonWords words_for(EvictionReason reason) {
  using enum EvictionReason;
  switch (reason) {
    case kPreempted:
      return {"it was preempted", "raise its priority, or its queue's own quota"};
    case kAdmissionCheck:
      return {"an admission check asked for a retry", "see that check's message"};
    case kPodsReadyTimeout:
      return {"its pods were not ready in time", "mend its pods, or raise the timeout of waitForPodsReady"};
    case kLocalQueueStopped:
      return {"its LocalQueue is being drained", "set the LocalQueue's stopPolicy to None"};
    case kClusterQueueStopped:
      return {"its ClusterQueue is being drained", "set the ClusterQueue's stopPolicy to None"};
    case kDeactivated:
      return words_for(WaitReason::kDeactivated);
    case kNodeFailures:
      return {"its nodes failed, and none could replace them", "mend or add nodes"};
    case kOther:
      break;
  }
  return {"something outside the scheduler stopped it", "see the message of its Evicted condition"};
}

[[nodiscard]] constexpr ReasonWords words_for(DeactivationCause cause) {
  using enum DeactivationCause;
  switch (cause) {
    case kAdmissionCheck:
      return {"an admission check rejected it", "mend what the check objects to, and submit it again"};
    case kRequeuingLimitExceeded:
      return {"its pods failed to become ready too many times", "mend its pods, and set its spec.active to true"};
    case kMaximumExecutionTimeExceeded:
      return {"it used up its maximumExecutionTimeSeconds", "submit it again with a longer limit"};
    case kEvictedOnManagerCluster:
      return {"the manager cluster evicted it", "look at its Workload on the manager"};
    case kMultiKueueCheckMissing:
      return {"it is left to MultiKueue, and its queue has no such check", "add the check, or submit it again"};
    case kOther:
      break;
  }
  return words_for(WaitReason::kDeactivated);
}

[[nodiscard]] constexpr ReasonWords words_for(FinishReason reason) {
  using enum FinishReason;
  switch (reason) {
    case kSucceeded:
      return {"it ran to its end"};
    case kFailed:
      return {"its job failed", "see its pods' logs, and submit it again"};
    case kWorkloadSliceReplaced:
      return {"a slice of another size took its place"};
    case kOutOfSync:
      return {"its job changed, and got a new workload"};
    case kOwnerNotFound:
      return {"its job no longer exists"};
    case kFailedToStart:
      return {"its job could not take the flavor's settings", "drop the node selector that conflicts with the flavor"};
    case kOther:
      break;
  }
  return {"it has ended"};
}

/// A clause about the preemptor, which follows its name.
[[nodiscard]] constexpr ReasonWords words_for(PreemptionReason reason) {
  using enum PreemptionReason;
  switch (reason) {
    case kInClusterQueue:
      return {"which goes first in their queue", "raise its priority"};
    case kInCohortReclamation:
      return {"which takes back lent quota", "raise its queue's own quota"};
    case kInCohortReclaimWhileBorrowing:
      return {"which borrows at a higher priority", "raise its priority, or its queue's own quota"};
    case kInCohortFairSharing:
      return {"whose side has the smaller share", "raise its queue's weight or own quota"};
  }
  return {};
}

}  // namespace allot
