// Feature gates that are off, by taking from an object what then means nothing: docs/rules/job-types.md 12.
#pragma once

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/queues.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/workload.hpp"

namespace allot::kube {
namespace detail {

inline void obey_gates(ObjectMeta& metadata, const FeatureGates& gates) {
  if (!gates.elastic_jobs) {
    drop(metadata.annotations, kElasticAnnotation);
    drop(metadata.annotations, kReplacementForAnnotation);
  }
  if (!gates.admission_gated_by) drop(metadata.annotations, kAdmissionGatesAnnotation);
  if (!gates.workload_identifier_annotations) {
    drop(metadata.annotations, kPodGroupNameLabel);
    drop(metadata.annotations, kPrebuiltWorkloadAnnotation);
  }
}

}  // namespace detail

/// `Cluster` does this to each object that it is given.
inline void obey_gates(Workload& workload, const FeatureGates& gates) {
  detail::obey_gates(workload.metadata, gates);
  if (!gates.reclaimable_pods) workload.status.reclaimable_pods.clear();
  for (PodSet& pod_set : workload.spec.pod_sets) {
    if (!gates.partial_admission) pod_set.min_count.reset();
    if (!gates.topology_aware_scheduling) pod_set.topology_request.reset();
  }
}

inline void obey_gates(AnyJob& job, const FeatureGates& gates) {
  detail::obey_gates(job.metadata, gates);
  if (!gates.reclaimable_pods) job.progress.reclaimable.clear();
  for (AnyJob& child : job.child) obey_gates(child, gates);
}

inline void obey_gates(ResourceFlavor& flavor, const FeatureGates& gates) {
  if (!gates.topology_aware_scheduling) flavor.spec.topology_name.clear();
}

/// Without MultiKueue, no controller makes such a check active.
inline void obey_gates(AdmissionCheck& check, const FeatureGates& gates) {
  if (!gates.multi_kueue && check.spec.controller_name == kMultiKueue) {
    check.conditions = {{.type = "Active", .status = ConditionStatus::kFalse, .reason = "NoController"}};
  }
}

}  // namespace allot::kube
