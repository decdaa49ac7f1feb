// The changes to a Workload that Kueue refuses: docs/rules/validation.md 8.3 and docs/rules/multicluster.md 2.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/validate/workload.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::string_view kFixedWhileReserved = "cannot change while the workload has a reservation";

inline void check_reserved_spec(Report& report, const WorkloadSpec& before, const WorkloadSpec& after) {
  if (before.pod_sets.size() != after.pod_sets.size()) {
    report.forbid("spec.podSets", kFixedWhileReserved);
  } else {
    for (std::size_t index = 0; index < after.pod_sets.size(); ++index) {
      PodSet allowed = before.pod_sets[index];
      allowed.count = std::min(allowed.count, after.pod_sets[index].count);
      if (allowed == after.pod_sets[index]) continue;
      report.forbid(Path("spec.podSets") / std::to_string(index), kFixedWhileReserved, ", except for a lower count");
    }
  }
  std::optional<PriorityClassRef> allowed = before.priority_class_ref;
  if (allowed && after.priority_class_ref && allowed->kind == PriorityClassKind::kWorkloadPriorityClass) {
    allowed->name = after.priority_class_ref->name;
  }
  if (allowed != after.priority_class_ref) {
    report.forbid("spec.priorityClassRef", kFixedWhileReserved, ", except for the name of a WorkloadPriorityClass");
  }
}

[[nodiscard]] inline bool scaled_down(const Workload& workload, std::string_view name) {
  const PodSet* pod_set = named(workload.spec.pod_sets, name);
  const PodSetAssignment* admitted = named(workload.status.admission->pod_set_assignments, name);
  return is_elastic(workload.metadata) && pod_set != nullptr && admitted != nullptr &&
         pod_set->count < admitted->count.value_or(0);
}

inline void check_reclaimable_kept(Report& report, const Workload& before, const Workload& after) {
  const Path path("status.reclaimablePods");
  for (const PodSetCount& known : before.status.reclaimable_pods) {
    if (scaled_down(after, known.name)) continue;
    const PodSetCount* entry = named(after.status.reclaimable_pods, known.name);
    if (entry == nullptr) {
      report.forbid(path[known.name], "cannot be removed while the workload has a reservation");
    } else if (entry->count < known.count) {
      report.forbid(path[known.name] / "count", "is ", entry->count, "; expected no less than before (", known.count,
                    ")");
    }
  }
}

[[nodiscard]] inline Admission without_topology(Admission admission) {
  for (PodSetAssignment& assignment : admission.pod_set_assignments) {
    assignment.topology_assignment.reset();
    assignment.delayed_topology_request = DelayedPlacement::kNone;
  }
  return admission;
}

inline void check_status_change(Report& report, const WorkloadStatus& before, const WorkloadStatus& after) {
  if (before.admission && after.admission &&
      without_topology(*before.admission) != without_topology(*after.admission)) {
    report.forbid("status.admission", "cannot change; remove it first");
  }
  for (std::size_t index = 0; index < after.admission_checks.size(); ++index) {
    const AdmissionCheckState& check = after.admission_checks[index];
    const AdmissionCheckState* known = named(before.admission_checks, check.name);
    if (known == nullptr || known->state != CheckState::kReady || check.state != CheckState::kReady) continue;
    if (known->pod_set_updates == check.pod_set_updates) continue;
    report.forbid(Path("status.admissionChecks")[index] / "podSetUpdates", "cannot change while the check is Ready");
  }
}

/// May `workload` get this `clusterName`?
inline void check_cluster_change(Report& report, const Workload& workload, std::string_view cluster, bool replacement) {
  const WorkloadStatus& before = workload.status;
  if (cluster.empty() || cluster == before.cluster_name) return;
  if (!before.cluster_name.empty()) {
    report.forbid("status", "has the clusterName ", quote(before.cluster_name),
                  ", which can be cleared but not changed");
  } else if (!replacement &&
             std::ranges::find(before.nominated_cluster_names, cluster) == before.nominated_cluster_names.end()) {
    report.forbid("status.clusterName", "is ", quote(cluster), "; expected a cluster that was nominated before");
  }
}

}  // namespace detail

/// All that is wrong with `after`, or with the change to it.
[[nodiscard]] inline std::vector<Error> validate_update(const Workload& before, const Workload& after,
                                                        const Improvements& improvements = {}) {
  detail::Report report;
  detail::check_workload(report, after, before, improvements);
  if (has_reservation(before)) detail::check_reserved_spec(report, before.spec, after.spec);
  if (has_reservation(before) && has_reservation(after)) {
    if (before.spec.queue_name != after.spec.queue_name) report.forbid("spec.queueName", detail::kFixedWhileReserved);
    detail::check_reclaimable_kept(report, before, after);
  }
  if (is_admitted(before) && is_admitted(after) &&
      before.spec.maximum_execution_time_seconds != after.spec.maximum_execution_time_seconds) {
    report.forbid("spec.maximumExecutionTimeSeconds", "cannot change while the workload is admitted");
  }
  detail::check_status_change(report, before.status, after.status);
  detail::check_cluster_change(report, before, after.status.cluster_name, detail::is_replacement(after));
  detail::check_no_new_gates(report, before.metadata, after.metadata);
  return std::move(report).errors();
}

}  // namespace allot::kube
