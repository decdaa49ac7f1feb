// The edit that removes an obstacle other than a lack of room.
#pragma once

#include <algorithm>
#include <vector>

#include "allot/analysis/detail/explain/edits.hpp"
#include "allot/quota/views.hpp"

namespace allot::detail {

/// The flavor on which a queue would best cover a resource: one that its tree has quota for, or else any.
template <Domain D>
[[nodiscard]] std::string flavor_to_cover(const Node& queue, const CohortTree<D>& known, std::string_view resource) {
  for (const QuotaFigures& quota : queue.root().quotas()) {
    if (quota.resource == resource && quota.subtree > 0) return std::string(quota.flavor);
  }
  const auto& groups = find_named(known.queues, queue.name())->resource_groups;
  if (!groups.empty()) return groups.front().flavors.front().flavor;
  return known.flavors.empty() ? std::string() : known.flavors.front().name;
}

template <Domain D>
[[nodiscard]] std::vector<Edit<D>> find_a_local_queue(const Workload<D>& workload, const CohortTree<D>& known) {
  const auto is_near = [&](const LocalQueue& queue) { return queue.ns == workload.ns; };
  // With a choice of queues, which one is right is not for a scheduler to say.
  if (std::ranges::count_if(known.local_queues, is_near) == 1) {
    const LocalQueue& only = *std::ranges::find_if(known.local_queues, is_near);
    return {{EditKind::kMove, {ObjectKind::kLocalQueue, only.name, only.ns}}};
  }
  const ClusterQueue<D>* queue =
      known.queues.size() == 1 ? &known.queues.front() : find_named(known.queues, workload.local_queue);
  if (queue == nullptr || workload.local_queue.empty()) return {};
  return {{EditKind::kCreate, {ObjectKind::kLocalQueue, workload.local_queue, workload.ns}, {}, {}, queue->name}};
}

template <Domain D>
[[nodiscard]] std::vector<Edit<D>> activate_queue(const Explanation<D>& facts) {
  if (facts.inactive == InactiveReason::kStopped)
    return {{EditKind::kResume, {ObjectKind::kClusterQueue, facts.queue}}};
  std::vector<Edit<D>> edits;
  if (facts.inactive > InactiveReason::kAdmissionCheckInactive) return edits;
  for (const ObjectName& object : facts.objects) edits.push_back({EditKind::kCreate, object});
  return edits;
}

template <Domain D>
[[nodiscard]] std::vector<Edit<D>> pass_checks(const Status& status, CheckState from_state) {
  std::vector<Edit<D>> edits;
  for (const CheckStatus& check : status.checks) {
    if (check.state >= from_state && check.state != CheckState::kReady) {
      edits.push_back({EditKind::kPassCheck, {}, {}, {}, check.name});
    }
  }
  return edits;
}

/// Empty if there is none to propose. `facts` were found on `scheduler`.
template <Domain D>
[[nodiscard]] std::vector<Edit<D>> obstacle_edits(const Explanation<D>& facts, const Scheduler<D>& scheduler) {
  using enum EditKind;
  const Workload<D> workload = *scheduler.workload(facts.workload.key);
  const Status status = *scheduler.status(workload.key);
  const ObjectName door{ObjectKind::kLocalQueue, workload.local_queue, workload.ns};
  const ObjectName queue{ObjectKind::kClusterQueue, facts.queue};
  switch (facts.cause) {
    case Cause::kDeactivated:
      return {{kReactivate}};
    case Cause::kNoLocalQueue:
      return find_a_local_queue(workload, scheduler.configuration());
    case Cause::kLocalQueueStopped:
      return {{kResume, door}};
    case Cause::kQueueInactive:
      return activate_queue(facts);
    case Cause::kCohortCycle:
      return {{kDetach, facts.objects.back()}};
    case Cause::kGated:
      return {{kUngate}};
    case Cause::kCheckFailed:
      return pass_checks<D>(status, CheckState::kRetry);
    case Cause::kBackoff:
      return {{kWait, {}, {}, {}, {}, 0, status.backoff->until->time_since_epoch().count()}};
    case Cause::kHeld:
      if (!workload.queue.empty()) return {};
      return {{kRecreate, door}};
    case Cause::kMissedRetry:
    case Cause::kScanResumed:
      return {{kRetry, queue}};
    case Cause::kUncoveredResource: {
      const std::string& resource = facts.turns.front().attempts.front().uncovered;
      const std::string flavor =
          flavor_to_cover(*scheduler.state().queue(facts.queue), scheduler.configuration(), resource);
      if (resource.empty() || flavor.empty()) return {};
      return {{kCoverResource, queue, flavor, resource}};
    }
    default:
      return {};
  }
}

}  // namespace allot::detail
