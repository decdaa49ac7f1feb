// What Kueue refuses in a Workload: docs/rules/validation.md 8.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/kube/requests.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/options.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::size_t kMaxPodSets = 18;
inline constexpr std::size_t kMaxNominated = 20;

[[nodiscard]] inline bool is_gate_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (name.size() > 63 || slash == std::string_view::npos || slash + 1 == name.size()) return false;
  return is_subdomain(name.substr(0, slash)) && std::ranges::all_of(name.substr(slash + 1), [](char c) {
           return is_letter_or_digit(c) || std::string_view("/-._~%!$&'()*+,;=:").find(c) != std::string_view::npos;
         });
}

inline void check_admission_gates(Report& report, const ObjectMeta& metadata) {
  const Path annotations("metadata.annotations");
  std::set<std::string_view> seen;
  for (const std::string_view gate : split_list(value_of(metadata.annotations, kAdmissionGatesAnnotation))) {
    if (is_gate_name(gate) && seen.insert(gate).second) continue;
    report.fail(annotations[kAdmissionGatesAnnotation], "lists ", quote(gate),
                "; expected distinct names such as example.com/gate, of at most 63 characters");
  }
}

inline void check_no_new_gates(Report& report, const ObjectMeta& before, const ObjectMeta& after) {
  std::vector<std::string_view> known = split_list(value_of(before.annotations, kAdmissionGatesAnnotation));
  std::ranges::sort(known);
  for (const std::string_view gate : split_list(value_of(after.annotations, kAdmissionGatesAnnotation))) {
    if (std::ranges::binary_search(known, gate)) continue;
    report.forbid(Path("metadata.annotations")[kAdmissionGatesAnnotation], "adds ", quote(gate),
                  "; gates can only be removed");
  }
}

inline void check_resources(Report& report, const Path& path, const Resources& resources) {
  for (const auto& [field, list] : {std::pair{"requests", &resources.requests}, {"limits", &resources.limits}}) {
    for (const auto& [name, quantity] : *list) {
      if (name == "pods") report.fail((path / field)[name], "is reserved: each pod is charged one, so leave it out");
      if (quantity.sign() < 0) report.fail((path / field)[name], "is ", to_string(quantity), "; expected 0 or more");
    }
  }
}

inline void check_topology(Report& report, const Path& path, const TopologyRequest& request) {
  report.length(path / "required", request.required, 0, 63);
  report.length(path / "preferred", request.preferred, 0, 63);
  report.length(path / "podSetSliceRequiredTopology", request.pod_set_slice_required_topology, 0, 63);
  report.length(path / "podIndexLabel", request.pod_index_label, 0, 317);
  report.length(path / "subGroupIndexLabel", request.sub_group_index_label, 0, 317);
  report.length(path / "podSetGroupName", request.pod_set_group_name, 0, 256);
  if (request.pod_set_slice_required_topology.empty() == request.pod_set_slice_size.has_value()) {
    report.fail(path / "podSetSliceSize", "and podSetSliceRequiredTopology come together; set both or neither");
  }
  report.at_least(path / "podSetSliceSize", request.pod_set_slice_size.value_or(1), 1);
  const Path slices = path / "podsetSliceRequiredTopologyConstraints";
  report.entries(slices, request.slice_constraints.size(), 0, 3);
  for (std::size_t index = 0; index < request.slice_constraints.size(); ++index) {
    report.length(slices[index] / "topology", request.slice_constraints[index].topology, 1, 63);
    report.at_least(slices[index] / "size", request.slice_constraints[index].size, 1);
  }
}

inline void check_pod_set(Report& report, const Path& path, const PodSet& pod_set) {
  report.dns_label(path / "name", pod_set.name);
  report.at_least(path / "count", pod_set.count, 0);
  if (pod_set.min_count && (*pod_set.min_count < 1 || *pod_set.min_count > pod_set.count)) {
    report.fail(path / "minCount", "is ", *pod_set.min_count, "; expected 1 to count (", pod_set.count, ")");
  }
  const PodTemplate& pod = pod_set.pod_template;
  report.labels(path / "template.metadata.labels", pod.labels);
  report.annotations(path / "template.metadata.annotations", pod.annotations);
  for_each_container(path / "template.spec", pod.spec, [&report](const Path& place, const Container& container) {
    check_resources(report, place / "resources", container.resources);
  });
  if (pod.spec.resources) check_resources(report, path / "template.spec.resources", *pod.spec.resources);
  if (pod_set.topology_request) check_topology(report, path / "topologyRequest", *pod_set.topology_request);
}

inline void check_spec(Report& report, const Workload& workload, const Improvements& improvements) {
  const WorkloadSpec& spec = workload.spec;
  const Path pod_sets("spec.podSets");
  report.entries(pod_sets, spec.pod_sets.size(), 1, kMaxPodSets);
  report.distinct(pod_sets, spec.pod_sets, &PodSet::name);
  std::size_t shrinking = 0;
  for (std::size_t index = 0; index < spec.pod_sets.size(); ++index) {
    check_pod_set(report, pod_sets[index], spec.pod_sets[index]);
    if (spec.pod_sets[index].min_count) ++shrinking;
  }
  if (shrinking > 1 && !improvements.shrink_several_pod_sets) {
    report.fail(pod_sets, "has minCount on ", shrinking, " pod sets; expected it on at most one");
  }
  if (shrinking > 0 && is_elastic(workload.metadata)) {
    report.fail(pod_sets, "has a minCount; expected none in an elastic workload");
  }
  if (!spec.queue_name.empty()) report.subdomain("spec.queueName", spec.queue_name);
  if (spec.priority_class_ref) {
    report.subdomain("spec.priorityClassRef.name", spec.priority_class_ref->name);
    if (!spec.priority) report.fail("spec.priority", "is missing; expected the value of the priority class");
  }
  report.at_least("spec.maximumExecutionTimeSeconds", spec.maximum_execution_time_seconds.value_or(1), 1);
  const Path gates("spec.preemptionGates");
  report.entries(gates, spec.preemption_gates.size(), 0, 8);
  report.distinct(gates, spec.preemption_gates, std::identity());
  for (std::size_t index = 0; index < spec.preemption_gates.size(); ++index) {
    report.length(gates[index] / "name", spec.preemption_gates[index], 1, 63);
  }
}

/// Reports a name that is no pod set's. Past the limit, which is reported elsewhere, nothing is searched.
inline const PodSet* check_pod_set_name(Report& report, const Path& path, std::string_view name,
                                        const Workload& workload) {
  if (workload.spec.pod_sets.size() > kMaxPodSets) return nullptr;
  const PodSet* pod_set = named(workload.spec.pod_sets, name);
  report.expect(pod_set != nullptr, path, name, "the name of a pod set");
  return pod_set;
}

inline void check_placement(Report& report, const Path& path, const TopologyAssignment& placement) {
  report.entries(path / "levels", placement.levels.size(), 1, 16);
  for (const DomainAssignment& domain : placement.domains) {
    if (domain.values.size() != placement.levels.size()) {
      return report.fail(path, "has a domain with ", domain.values.size(), " values; expected one for each level");
    }
    if (domain.count < 1) return report.fail(path, "has a domain with ", domain.count, " pods; expected 1 or more");
  }
}

inline void check_admission(Report& report, const Workload& workload) {
  if (!workload.status.admission) {
    if (true_condition(workload.status.conditions, "QuotaReserved") == nullptr) return;
    return report.fail("status.admission", "is missing; expected one while QuotaReserved is True");
  }
  if (!has_reservation(workload)) return;
  report.subdomain("status.admission.clusterQueue", workload.status.admission->cluster_queue);
  const std::vector<PodSetAssignment>& assignments = workload.status.admission->pod_set_assignments;
  const Path path("status.admission.podSetAssignments");
  if (assignments.size() != workload.spec.pod_sets.size()) {
    report.fail(path, "has ", assignments.size(), " entries; expected one for each pod set (",
                workload.spec.pod_sets.size(), ")");
  }
  report.distinct(path, assignments, &PodSetAssignment::name);
  for (std::size_t index = 0; index < assignments.size(); ++index) {
    const PodSetAssignment& assignment = assignments[index];
    check_pod_set_name(report, path[index] / "name", assignment.name, workload);
    const std::int32_t count = assignment.count.value_or(0);
    report.at_least(path[index] / "count", count, 0);
    if (assignment.topology_assignment) {
      check_placement(report, path[index] / "topologyAssignment", *assignment.topology_assignment);
    }
    for (const auto& [name, usage] : assignment.resource_usage) {
      if (count <= 0 || usage.to_amount(name) % count == 0) continue;
      report.fail((path[index] / "resourceUsage")[name], "is ", to_string(usage), "; expected a multiple of count (",
                  count, ")");
    }
  }
}

/// An elastic workload that shrinks may keep a figure that `before` had.
inline void check_reclaimable(Report& report, const Workload& workload, const Workload& before) {
  const Path path("status.reclaimablePods");
  report.distinct(path, workload.status.reclaimable_pods, &PodSetCount::name);
  for (const PodSetCount& entry : workload.status.reclaimable_pods) {
    const PodSet* pod_set = check_pod_set_name(report, path[entry.name] / "name", entry.name, workload);
    report.at_least(path[entry.name] / "count", entry.count, 0);
    if (pod_set == nullptr || entry.count <= pod_set->count) continue;
    const PodSetCount* known = named(before.status.reclaimable_pods, entry.name);
    if (is_elastic(workload.metadata) && known != nullptr && *known == entry) continue;
    report.fail(path[entry.name] / "count", "is ", entry.count, "; expected at most the pod set's count (",
                pod_set->count, ")");
  }
}

inline void check_check_state(Report& report, const Path& path, const AdmissionCheckState& check,
                              const Workload& workload) {
  report.length(path / "name", check.name, 1, 316);
  report.length(path / "message", check.message, 0, 32768);
  report.at_least(path / "requeueAfterSeconds", check.requeue_after_seconds.value_or(0), 0);
  report.at_least(path / "retryCount", check.retry_count.value_or(0), 0);
  const Path updates = path / "podSetUpdates";
  report.entries(updates, check.pod_set_updates.size(), 0, kMaxPodSets);
  for (std::size_t index = 0; index < check.pod_set_updates.size(); ++index) {
    const PodSetUpdate& update = check.pod_set_updates[index];
    check_pod_set_name(report, updates[index] / "name", update.name, workload);
    report.labels(updates[index] / "labels", update.labels);
    report.annotations(updates[index] / "annotations", update.annotations);
    report.labels(updates[index] / "nodeSelector", update.node_selector);
    report.tolerations(updates[index] / "tolerations", update.tolerations);
  }
}

[[nodiscard]] inline bool is_reason(std::string_view text) {
  if (text.empty() || text.size() > 1024 || text.back() == ',' || text.back() == ':') return false;
  return is_letter_or_digit(text.front()) && text.front() > '9' &&
         std::ranges::all_of(text, [](char c) { return is_letter_or_digit(c) || c == '_' || c == ',' || c == ':'; });
}

inline void check_clusters(Report& report, const WorkloadStatus& status) {
  report.entries("status.nominatedClusterNames", status.nominated_cluster_names.size(), 0, kMaxNominated);
  if (!status.cluster_name.empty() && !status.nominated_cluster_names.empty()) {
    report.fail("status", "has both clusterName and nominatedClusterNames; expected at most one of them");
  }
}

inline void check_status(Report& report, const Workload& workload, const Workload& before) {
  const WorkloadStatus& status = workload.status;
  check_admission(report, workload);
  check_reclaimable(report, workload, before);
  check_clusters(report, status);
  const Path checks("status.admissionChecks");
  report.entries(checks, status.admission_checks.size(), 0, 8);
  report.distinct(checks, status.admission_checks, &AdmissionCheckState::name);
  for (std::size_t index = 0; index < status.admission_checks.size(); ++index) {
    check_check_state(report, checks[index], status.admission_checks[index], workload);
  }
  const Path conditions("status.conditions");
  report.entries(conditions, status.conditions.size(), 0, 16);
  report.distinct(conditions, status.conditions, &Condition::type);
  for (std::size_t index = 0; index < status.conditions.size(); ++index) {
    const std::string& reason = status.conditions[index].reason;
    report.expect(is_reason(reason), conditions[index] / "reason", reason, "one word, such as QuotaReserved");
  }
  if (status.requeue_state) report.at_least("status.requeueState.count", status.requeue_state->count.value_or(0), 0);
  const Path evictions("status.schedulingStats.evictions");
  report.entries(evictions, status.evictions.size(), 0, 256);
  report.distinct(evictions, status.evictions,
                  [](const EvictionCount& entry) { return concat(entry.reason, "/", entry.underlying_cause); });
}

inline void check_workload(Report& report, const Workload& workload, const Workload& before,
                           const Improvements& improvements) {
  check_admission_gates(report, workload.metadata);
  check_spec(report, workload, improvements);
  check_status(report, workload, before);
}

}  // namespace detail

/// All that is wrong with it. As for every kind, the formats in `metadata` are left to `validate(const ObjectMeta&)`.
[[nodiscard]] inline std::vector<Error> validate(const Workload& workload, const Improvements& improvements = {}) {
  detail::Report report;
  detail::check_workload(report, workload, workload, improvements);
  return std::move(report).errors();
}

}  // namespace allot::kube
