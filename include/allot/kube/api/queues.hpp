// The objects that an administrator applies, in the shape of kueue.x-k8s.io/v1beta2.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/quantity.hpp"
#include "allot/model/cohort_tree.hpp"

namespace allot::kube {

struct ResourceFlavorSpec {
  Labels node_labels{};
  std::vector<Taint> node_taints{};
  std::vector<Toleration> tolerations{};
  std::string topology_name{};

  friend bool operator==(const ResourceFlavorSpec&, const ResourceFlavorSpec&) = default;
};

struct ResourceFlavor {
  ObjectMeta metadata{};
  ResourceFlavorSpec spec{};

  friend bool operator==(const ResourceFlavor&, const ResourceFlavor&) = default;
};

struct ResourceQuota {
  std::string name{};
  Quantity nominal_quota{};
  std::optional<Quantity> borrowing_limit{};
  std::optional<Quantity> lending_limit{};

  friend bool operator==(const ResourceQuota&, const ResourceQuota&) = default;
};

struct FlavorQuotas {
  std::string name{};
  std::vector<ResourceQuota> resources{};

  friend bool operator==(const FlavorQuotas&, const FlavorQuotas&) = default;
};

struct ResourceGroup {
  std::vector<std::string> covered_resources{};
  std::vector<FlavorQuotas> flavors{};

  friend bool operator==(const ResourceGroup&, const ResourceGroup&) = default;
};

struct CohortSpec {
  std::string parent_name{};
  std::vector<ResourceGroup> resource_groups{};
  Quantity weight{1};  ///< `fairSharing.weight`.

  friend bool operator==(const CohortSpec&, const CohortSpec&) = default;
};

struct Cohort {
  ObjectMeta metadata{};
  CohortSpec spec{};

  friend bool operator==(const Cohort&, const Cohort&) = default;
};

struct ClusterQueueSpec {
  std::string cohort_name{};
  std::vector<ResourceGroup> resource_groups{};
  QueueingStrategy queueing_strategy = QueueingStrategy::kBestEffortFifo;
  std::optional<LabelSelector> namespace_selector{};  ///< Absent: no namespace. Empty: all.
  Preemption preemption{};
  Fungibility flavor_fungibility{};
  std::optional<std::vector<CheckRule>> admission_checks{};  ///< Of `admissionChecksStrategy`, if that is present.
  StopPolicy stop_policy = StopPolicy::kNone;
  Quantity weight{1};                           ///< `fairSharing.weight`.
  std::optional<std::string> admission_mode{};  ///< Of `admissionScope`, if that is present.
  std::optional<std::string> migration_mode{};  ///< Of `concurrentAdmissionPolicy`, if that is present.

  friend bool operator==(const ClusterQueueSpec&, const ClusterQueueSpec&) = default;
};

struct ClusterQueue {
  ObjectMeta metadata{};
  ClusterQueueSpec spec{};

  friend bool operator==(const ClusterQueue&, const ClusterQueue&) = default;
};

struct LocalQueueSpec {
  std::string cluster_queue{};
  StopPolicy stop_policy = StopPolicy::kNone;
  Quantity weight{1};  ///< `fairSharing.weight`.

  friend bool operator==(const LocalQueueSpec&, const LocalQueueSpec&) = default;
};

struct LocalQueue {
  ObjectMeta metadata{};
  LocalQueueSpec spec{};
  ResourceList consumed_resources{};  ///< Of `status.fairSharing.admissionFairSharingStatus`.

  friend bool operator==(const LocalQueue&, const LocalQueue&) = default;
};

struct CheckParameters {
  std::string api_group{};
  std::string kind{};
  std::string name{};

  friend bool operator==(const CheckParameters&, const CheckParameters&) = default;
};

struct AdmissionCheckSpec {
  std::string controller_name{};
  std::optional<CheckParameters> parameters{};

  friend bool operator==(const AdmissionCheckSpec&, const AdmissionCheckSpec&) = default;
};

struct AdmissionCheck {
  ObjectMeta metadata{};
  AdmissionCheckSpec spec{};
  std::vector<Condition> conditions{};  ///< Of its status. It is active while `Active` is true.

  friend bool operator==(const AdmissionCheck&, const AdmissionCheck&) = default;
};

struct WorkloadPriorityClass {
  ObjectMeta metadata{};
  std::int32_t value = 0;
  std::string description{};

  friend bool operator==(const WorkloadPriorityClass&, const WorkloadPriorityClass&) = default;
};

struct Namespace {
  ObjectMeta metadata{};

  friend bool operator==(const Namespace&, const Namespace&) = default;
};

}  // namespace allot::kube
