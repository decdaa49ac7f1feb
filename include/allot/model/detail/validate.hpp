// What makes a configuration or a workload unacceptable, whatever the state it meets.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/base/detail/short_text.hpp"
#include "allot/model/cohort_tree.hpp"
#include "allot/model/error.hpp"
#include "allot/model/options.hpp"
#include "allot/model/status.hpp"
#include "allot/model/workload.hpp"

namespace allot::detail {

inline constexpr std::size_t kMaxGroups = 16;
inline constexpr std::size_t kMaxFlavorsInGroup = 64;  // one bit each in a mask
inline constexpr std::size_t kMaxResourcesInGroup = 64;
inline constexpr std::size_t kMaxPodSets = 18;
inline constexpr std::size_t kMaxRequests = 1024;
inline constexpr std::size_t kMaxDepth = 100;
inline constexpr std::size_t kMaxNodes = 100'000;
inline constexpr std::size_t kMaxCells = 16'000'000;
inline constexpr std::size_t kMaxWorkloads = 10'000'000;

inline constexpr std::string_view kPodsResource = "pods";

[[nodiscard, gnu::cold, gnu::noinline]] inline Error invalid(std::string path, std::string message) {
  return {ErrorCode::kInvalid, std::move(path), std::move(message)};
}

[[nodiscard, gnu::cold, gnu::noinline]] inline Error past_limit(std::string path, std::string_view what,
                                                                std::size_t limit) {
  return {ErrorCode::kLimit, std::move(path),
          "is past the limit of " + std::to_string(limit) + " " + std::string(what)};
}

[[nodiscard, gnu::cold, gnu::noinline]] inline std::string in_quotes(std::string_view name) {
  return "\"" + std::string(name) + "\"";
}

[[nodiscard, gnu::cold, gnu::noinline]] inline std::string item(std::string_view list, std::size_t index) {
  return std::string(list) + "[" + std::to_string(index) + "]";
}

/// Checks each element, and puts its position before the path of the first error.
template <class List, class Check>
Result<> check_each(std::string_view name, const List& list, const Check& check) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (const Result<> result = check(list[index]); !result) {
      const Error& error = result.error();
      return Error{error.code, item(name, index) + "." + error.path, error.message};
    }
  }
  return {};
}

template <class List, class NameOf>
[[nodiscard, gnu::noinline]] std::size_t find_repeat_by_sorting(const List& list, const NameOf& name_of) {
  std::vector<std::pair<std::string, std::size_t>> sorted;
  sorted.reserve(list.size());
  for (const auto& element : list) sorted.emplace_back(name_of(element), sorted.size());
  std::sort(sorted.begin(), sorted.end());
  const auto found =
      std::adjacent_find(sorted.begin(), sorted.end(), [](auto& a, auto& b) { return a.first == b.first; });
  return found == sorted.end() ? list.size() : found[1].second;
}

/// The position of an element that repeats the name of an earlier one, or the size of the list.
template <class List, class NameOf>
[[nodiscard]] std::size_t find_repeat(const List& list, const NameOf& name_of) {
  constexpr std::size_t kFew = 8;  // comparing these pairwise is quicker than allocating
  if (list.size() > kFew) return find_repeat_by_sorting(list, name_of);
  for (std::size_t later = 1; later < list.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (same_text(name_of(list[earlier]), name_of(list[later]))) return later;
    }
  }
  return list.size();
}

template <class List, class NameOf>
Result<> check_names(std::string_view path, const List& list, const NameOf& name_of) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (name_of(list[index]).empty()) return invalid(item(path, index), "has no name");
  }
  const std::size_t repeat = find_repeat(list, name_of);
  if (repeat == list.size()) return {};
  return invalid(item(path, repeat), "repeats " + in_quotes(name_of(list[repeat])) + "; each name may stand once");
}

template <class List>
Result<> check_names(std::string_view path, const List& list) {
  return check_names(path, list, [](const auto& element) -> std::string_view { return element.name; });
}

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
        check_each("cohorts", tree.cohorts, check_cohort), check_each("queues", tree.queues, check_queue<D>)}) {
    if (!result) return result;
  }
  return {};
}

template <Domain D>
Result<> check_pod_set(const PodSet<D>& pod_set) {
  if (pod_set.count < 0) return invalid("count", "is negative; expected 0 or more");
  if (pod_set.reclaimable < 0) return invalid("reclaimable", "is negative; expected 0 or more");
  if (pod_set.min_count && (*pod_set.min_count < 1 || *pod_set.min_count > pod_set.count)) {
    return invalid("min_count", "is " + std::to_string(*pod_set.min_count) + "; expected 1 to count (" +
                                    std::to_string(pod_set.count) + ")");
  }
  if (pod_set.requests.size() > kMaxRequests) return past_limit("requests", "resources in a pod set", kMaxRequests);
  for (std::size_t index = 0; index < pod_set.requests.size(); ++index) {
    const ResourceAmount& request = pod_set.requests[index];
    if (request.amount < 0) return invalid(item("requests", index), "is negative; expected 0 or more");
    if (same_text(request.resource, kPodsResource))
      return invalid(item("requests", index), "names pods, which the count gives");
  }
  return check_names("requests", pod_set.requests, [](const auto& r) -> std::string_view { return r.resource; });
}

template <Domain D>
Result<> check_pod_sets(const std::vector<PodSet<D>>& pod_sets) {
  if (pod_sets.empty()) return invalid("pod_sets", "is empty; expected at least one pod set");
  if (pod_sets.size() > kMaxPodSets) return past_limit("pod_sets", "pod sets", kMaxPodSets);
  if (auto result = check_names("pod_sets", pod_sets); !result) return result;
  return check_each("pod_sets", pod_sets, check_pod_set<D>);
}

/// The fields besides the pod sets.
template <Domain D>
Result<> check_terms(const Workload<D>& workload) {
  if (workload.time_limit && workload.time_limit->count() < 1) return invalid("time_limit", "must be 1 second or more");
  if (workload.replaces == workload.key) return invalid("replaces", "names the workload itself");
  return {};
}

template <Domain D>
Result<> check_admission(const Admission& admission, const std::vector<PodSet<D>>& pod_sets) {
  if (admission.queue.empty()) return invalid("admission.queue", "is empty; expected the name of a ClusterQueue");
  if (admission.pod_sets.size() != pod_sets.size()) {
    return invalid("admission.pod_sets", "must have one entry for each pod set of the workload");
  }
  if (auto result = check_names("admission.pod_sets", admission.pod_sets); !result) return result;
  return check_each("admission.pod_sets", admission.pod_sets, [&](const PodSetAssignment& assigned) -> Result<> {
    if (std::none_of(pod_sets.begin(), pod_sets.end(), [&](const auto& p) { return p.name == assigned.name; })) {
      return invalid("name", in_quotes(assigned.name) + " is not a pod set of the workload");
    }
    if (assigned.count < 0) return invalid("count", "is negative; expected 0 or more");
    if (assigned.charges.size() > kMaxRequests) return past_limit("charges", "resources in a pod set", kMaxRequests);
    auto result =
        check_names("charges", assigned.charges, [](const Charge& c) -> std::string_view { return c.resource; });
    if (!result) return result;
    return check_each("charges", assigned.charges, [](const Charge& charge) -> Result<> {
      if (charge.amount < 0) return invalid("amount", "is negative; expected 0 or more");
      return {};
    });
  });
}

template <Domain D>
Result<> check_status(const Status& status, const std::vector<PodSet<D>>& pod_sets) {
  if (status.admitted_at && !status.admission) return invalid("admitted_at", "is set without an admission");
  if (status.past_runtime.count() < 0) return invalid("past_runtime", "is negative; expected 0 or more");
  if (status.backoff && status.backoff->count < 0) return invalid("backoff.count", "is negative; expected 0 or more");
  if (auto result = check_names("checks", status.checks); !result) return result;
  return status.admission ? check_admission(*status.admission, pod_sets) : Result<>();
}

/// Sets one field of the pod sets that `counts` names.
template <Domain D>
Result<> set_counts(std::string_view path, std::span<const PodSetCount> counts, std::int32_t PodSet<D>::* field,
                    std::vector<PodSet<D>>& pod_sets) {
  return check_each(path, counts, [&](const PodSetCount& entry) -> Result<> {
    const auto found =
        std::find_if(pod_sets.begin(), pod_sets.end(), [&](const auto& p) { return p.name == entry.name; });
    if (found == pod_sets.end()) return invalid("name", in_quotes(entry.name) + " is not a pod set of the workload");
    if (entry.count < 0) return invalid("count", "is negative; expected 0 or more");
    (*found).*field = entry.count;
    return {};
  });
}

/// The pod sets of a workload that has a past, checked, and with the reclaimable pods of its status.
template <Domain D>
Result<std::vector<PodSet<D>>> restored_pod_sets(const Workload<D>& workload, const Status& status) {
  auto pod_sets = workload.pod_sets;
  for (const Result<>& result : {check_pod_sets(pod_sets), check_status(status, pod_sets),
                                 set_counts<D>("reclaimable", status.reclaimable, &PodSet<D>::reclaimable, pod_sets)}) {
    if (!result) return result.error();
  }
  return pod_sets;
}

template <Domain D>
[[nodiscard]] std::int32_t effective_count(const PodSet<D>& pod_set) {
  return pod_set.count - std::min(pod_set.reclaimable, pod_set.count);
}

}  // namespace allot::detail
