// Kueue's Workload, in the shape of kueue.x-k8s.io/v1beta2.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/status.hpp"

namespace allot::kube {

struct SliceConstraint {
  std::string topology{};
  std::int32_t size = 0;

  friend bool operator==(const SliceConstraint&, const SliceConstraint&) = default;
};

struct TopologyRequest {
  std::string required{};
  std::string preferred{};
  std::optional<bool> unconstrained{};
  std::string pod_index_label{};
  std::string sub_group_index_label{};
  std::optional<std::int32_t> sub_group_count{};
  std::string pod_set_group_name{};
  std::string pod_set_slice_required_topology{};
  std::optional<std::int32_t> pod_set_slice_size{};
  std::vector<SliceConstraint> slice_constraints{};  ///< `podsetSliceRequiredTopologyConstraints`.

  friend bool operator==(const TopologyRequest&, const TopologyRequest&) = default;
};

struct PodSet {
  std::string name = "main";
  std::int32_t count = 1;
  std::optional<std::int32_t> min_count{};
  PodTemplate pod_template{};
  std::optional<TopologyRequest> topology_request{};

  friend bool operator==(const PodSet&, const PodSet&) = default;
};

enum class PriorityClassKind : std::uint8_t { kWorkloadPriorityClass = 0, kPriorityClass = 1 };

struct PriorityClassRef {
  PriorityClassKind kind = PriorityClassKind::kWorkloadPriorityClass;
  std::string name{};

  friend bool operator==(const PriorityClassRef&, const PriorityClassRef&) = default;
};

struct WorkloadSpec {
  std::vector<PodSet> pod_sets{};
  std::string queue_name{};
  std::optional<std::int32_t> priority{};
  std::optional<PriorityClassRef> priority_class_ref{};
  bool active = true;
  std::optional<std::int32_t> maximum_execution_time_seconds{};
  std::vector<std::string> preemption_gates{};

  friend bool operator==(const WorkloadSpec&, const WorkloadSpec&) = default;
};

struct PodSetAssignment {
  std::string name = "main";
  Labels flavors{};  ///< By resource.
  ResourceList resource_usage{};
  std::optional<std::int32_t> count{};                      ///< Absent: the pod set's.
  std::optional<TopologyAssignment> topology_assignment{};  ///< Decoded. `to_slices` gives the form of v1beta2.
  DelayedPlacement delayed_topology_request = DelayedPlacement::kNone;

  friend bool operator==(const PodSetAssignment&, const PodSetAssignment&) = default;
};

struct Admission {
  std::string cluster_queue{};
  std::vector<PodSetAssignment> pod_set_assignments{};

  friend bool operator==(const Admission&, const Admission&) = default;
};

/// What an admission check wants added to the pods of one pod set.
struct PodSetUpdate {
  std::string name{};
  Labels labels{};
  Labels annotations{};
  Labels node_selector{};
  std::vector<Toleration> tolerations{};

  friend bool operator==(const PodSetUpdate&, const PodSetUpdate&) = default;
};

struct AdmissionCheckState {
  std::string name{};
  CheckState state = CheckState::kPending;
  std::optional<Time> last_transition_time{};
  std::string message{};
  std::optional<std::int32_t> requeue_after_seconds{};
  std::optional<std::int32_t> retry_count{};
  std::vector<PodSetUpdate> pod_set_updates{};

  friend bool operator==(const AdmissionCheckState&, const AdmissionCheckState&) = default;
};

struct RequeueState {
  std::optional<std::int32_t> count{};
  std::optional<Time> requeue_at{};

  friend bool operator==(const RequeueState&, const RequeueState&) = default;
};

struct EvictionCount {
  std::string reason{};
  std::string underlying_cause{};
  std::int32_t count = 0;

  friend bool operator==(const EvictionCount&, const EvictionCount&) = default;
};

/// What Kueue would charge a pod set that waits, after exclusions and transformations.
struct PodSetRequest {
  std::string name{};
  ResourceList resources{};

  friend bool operator==(const PodSetRequest&, const PodSetRequest&) = default;
};

struct WorkloadStatus {
  std::vector<Condition> conditions{};
  std::vector<PodSetCount> reclaimable_pods{};
  std::optional<Admission> admission{};
  std::vector<AdmissionCheckState> admission_checks{};
  std::optional<RequeueState> requeue_state{};
  std::optional<std::int32_t> accumulated_past_execution_time_seconds{};
  std::string cluster_name{};
  std::vector<std::string> nominated_cluster_names{};
  std::vector<EvictionCount> evictions{};  ///< `schedulingStats.evictions`.
  std::vector<PodSetRequest> resource_requests{};
  std::vector<std::string> unhealthy_nodes{};

  friend bool operator==(const WorkloadStatus&, const WorkloadStatus&) = default;
};

struct Workload {
  ObjectMeta metadata{};
  WorkloadSpec spec{};
  WorkloadStatus status{};

  friend bool operator==(const Workload&, const Workload&) = default;
};

}  // namespace allot::kube
