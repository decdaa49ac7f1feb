// What makes a configuration unacceptable, whatever the state it meets.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/model/cohort_tree.hpp"
#include "allot/model/detail/errors.hpp"
#include "allot/model/detail/limits.hpp"
#include "allot/model/detail/validate_machines.hpp"

namespace allot::detail {

template <class = Lazy>
Result<> check_quota(const Quota& quota, bool has_parent) {
  if (quota.nominal < 0) return invalid("nominal", "is negative; expected 0 or more");
  for (const auto& [field, limit] :
       {std::pair{"borrowing_limit", quota.borrowing_limit}, {"lending_limit", quota.lending_limit}}) {
    if (limit && *limit < 0) return invalid(field, "is negative; expected 0 or more");
    if (limit && !has_parent) return invalid(field, "is set on a node without a parent; name a cohort or remove it");
  }
  return {};
}

template <class = Lazy>
Result<> check_group(const ResourceGroup& group, bool has_parent) {
  if (group.flavors.empty()) return invalid("flavors", "is empty; expected at least one flavor");
  if (group.flavors.size() > kMaxFlavorsInGroup) return past_limit("flavors", "flavors in a group", kMaxFlavorsInGroup);
  return check_each("flavors", group.flavors, [&](const FlavorQuotas& flavor) -> Result<> {
    if (flavor.quotas.empty()) return invalid("quotas", "is empty; expected at least one resource");
    if (flavor.quotas.size() > kMaxResourcesInGroup) {
      return past_limit("quotas", "resources in a group", kMaxResourcesInGroup);
    }
    const std::vector<Quota>& first = group.flavors[0].quotas;
    if (!std::equal(first.begin(), first.end(), flavor.quotas.begin(), flavor.quotas.end(),
                    [](const Quota& a, const Quota& b) { return a.resource == b.resource; })) {
      return invalid("quotas", "must list the resources of the group's first flavor, in the same order");
    }
    return check_each("quotas", flavor.quotas, [&](const Quota& quota) { return check_quota(quota, has_parent); });
  });
}

template <class = Lazy>
Result<> check_node(const std::vector<ResourceGroup>& groups, bool has_parent, double weight) {
  if (!std::isfinite(weight) || weight < 0) return invalid("weight", "must be a finite number, 0 or more");
  if (groups.size() > kMaxGroups) return past_limit("resource_groups", "resource groups", kMaxGroups);
  auto result =
      check_each("resource_groups", groups, [&](const auto& group) { return check_group(group, has_parent); });
  if (!result) return result;
  std::vector<std::string_view> flavors;
  std::vector<std::string_view> resources;
  for (const ResourceGroup& group : groups) {
    for (const FlavorQuotas& flavor : group.flavors) flavors.emplace_back(flavor.flavor);
    for (const Quota& quota : group.flavors[0].quotas) resources.emplace_back(quota.resource);
  }
  for (const auto& [what, names] : {std::pair{"flavor", &flavors}, {"resource", &resources}}) {
    if (std::find(names->begin(), names->end(), "") != names->end()) {
      return invalid("resource_groups", std::string("has a ") + what + " without a name");
    }
    if (const std::size_t repeat = find_repeat(*names, std::identity{}); repeat < names->size()) {
      return invalid("resource_groups",
                     std::string("lists the ") + what + " " + in_quotes((*names)[repeat]) + " twice");
    }
  }
  return {};
}

template <class = Lazy>
Result<> check_policies(const Preemption& preemption, const Fungibility& fungibility) {
  using enum PreemptionPolicy;
  if (preemption.within_cluster_queue == kAny) {
    return invalid("preemption.within_cluster_queue", "expected kNever, kLowerPriority or kLowerOrNewerEqualPriority");
  }
  if (preemption.reclaim_within_cohort == kLowerOrNewerEqualPriority) {
    return invalid("preemption.reclaim_within_cohort", "expected kNever, kLowerPriority or kAny");
  }
  if (preemption.borrow_within_cohort != kNever &&
      (preemption.borrow_within_cohort != kLowerPriority || preemption.reclaim_within_cohort == kNever)) {
    return invalid("preemption.borrow_within_cohort", "expected kNever, or kLowerPriority with a reclaim policy");
  }
  if (fungibility.preference && (fungibility.when_can_borrow != FlavorSearch::kTryNextFlavor ||
                                 fungibility.when_can_preempt != FlavorSearch::kTryNextFlavor)) {
    return invalid("fungibility.preference", "needs when_can_borrow and when_can_preempt to be kTryNextFlavor");
  }
  return {};
}

template <Domain D>
Result<> check_queue(const ClusterQueue<D>& queue) {
  if (auto result = check_node(queue.resource_groups, !queue.cohort.empty(), queue.weight); !result) return result;
  if (auto result = check_names("checks", queue.checks); !result) return result;
  return check_policies(queue.preemption, queue.fungibility);
}

template <class = Lazy>
Result<> check_local_queue(const LocalQueue& queue) {
  if (!std::isfinite(queue.weight)) return invalid("weight", "must be a finite number");
  return check_each("consumed", queue.consumed, [](const ResourceUsage& usage) -> Result<> {
    if (std::isfinite(usage.amount) && usage.amount >= 0) return {};
    return invalid("amount", "must be a finite number, 0 or more");
  });
}

template <Domain D>
Result<> check_tree(const CohortTree<D>& tree) {
  if (tree.queues.size() + tree.cohorts.size() > kMaxNodes)
    return past_limit("queues", "queues and cohorts", kMaxNodes);
  const auto full_name = [](const LocalQueue& queue) { return queue.name.empty() ? "" : queue.ns + "/" + queue.name; };
  const auto check_cohort = [](const Cohort& c) { return check_node(c.resource_groups, !c.parent.empty(), c.weight); };
  for (const Result<>& result :
       {check_names("flavors", tree.flavors), check_names("cohorts", tree.cohorts), check_names("queues", tree.queues),
        check_names("checks", tree.checks), check_names("local_queues", tree.local_queues, full_name),
        check_names("namespaces", tree.namespaces), check_names("priority_classes", tree.priority_classes),
        check_each("cohorts", tree.cohorts, check_cohort), check_each("queues", tree.queues, check_queue<D>),
        check_each("local_queues", tree.local_queues, check_local_queue<>), check_names("topologies", tree.topologies),
        check_each("topologies", tree.topologies, check_topology)}) {
    if (!result) return result;
  }
  return {};
}

}  // namespace allot::detail
