// What makes a workload or its status unacceptable, whatever the state it meets.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/detail/errors.hpp"
#include "allot/model/detail/limits.hpp"
#include "allot/model/detail/validate_machines.hpp"
#include "allot/model/status.hpp"
#include "allot/model/workload.hpp"

namespace allot::detail {

template <Domain D>
Result<> check_pod_set(const PodSet<D>& pod_set) {
  if (pod_set.count < 0) return invalid("count", "is negative; expected 0 or more");
  if (pod_set.reclaimable < 0) return invalid("reclaimable", "is negative; expected 0 or more");
  if (pod_set.min_count && (*pod_set.min_count < 1 || *pod_set.min_count > pod_set.count)) {
    return invalid("min_count", "is " + std::to_string(*pod_set.min_count) + "; expected 1 to count (" +
                                    std::to_string(pod_set.count) + ")");
  }
  if (pod_set.topology) {
    if (auto result = check_topology_request(*pod_set.topology); !result) return result;
  }
  if (pod_set.footprint) {
    if (auto result = check_amounts("footprint", *pod_set.footprint, false); !result) return result;
  }
  if (pod_set.requests.size() > kMaxRequests) return past_limit("requests", "resources in a pod set", kMaxRequests);
  for (std::size_t index = 0; index < pod_set.requests.size(); ++index) {
    const ResourceAmount& request = pod_set.requests[index];
    if (request.amount < 0) return invalid(item("requests", index), "is negative; expected 0 or more");
    if (request.resource == kPodsResource) return invalid(item("requests", index), "names pods, which the count gives");
  }
  return check_names("requests", pod_set.requests, [](const auto& r) -> std::string_view { return r.resource; });
}

template <Domain D>
[[gnu::flatten]] Result<> check_pod_sets(const std::vector<PodSet<D>>& pod_sets) {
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
    if (assigned.placement) {
      if (auto result = check_placement(*assigned.placement); !result) return result;
    }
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

}  // namespace allot::detail
