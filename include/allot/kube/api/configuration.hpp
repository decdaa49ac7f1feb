// The parts of Kueue's Configuration that bear on its decisions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/devices.hpp"
#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/model/options.hpp"

namespace allot::kube {

struct ResourceTransformation {
  std::string input{};
  bool replace = false;  ///< `strategy: Replace`: the input is dropped.
  std::string multiply_by{};
  ResourceList outputs{};

  friend bool operator==(const ResourceTransformation&, const ResourceTransformation&) = default;
};

struct ResourceSettings {
  std::vector<std::string> exclude_resource_prefixes{};
  std::vector<ResourceTransformation> transformations{};
  bool ignore_undeclared = false;  ///< `quotaCheckStrategy: IgnoreUndeclared`.
  std::vector<DeviceClassMapping> device_class_mappings{};

  friend bool operator==(const ResourceSettings&, const ResourceSettings&) = default;
};

inline constexpr std::string_view kAllAtOnceDispatcher = "kueue.x-k8s.io/multikueue-dispatcher-all-at-once";
inline constexpr std::string_view kIncrementalDispatcher = "kueue.x-k8s.io/multikueue-dispatcher-incremental";

struct MultiKueueSettings {
  std::string dispatcher_name{kAllAtOnceDispatcher};  ///< Any but the two above means an external one.
  std::int32_t step_size = 3;                         ///< Of `incrementalDispatcherConfig`.
  Seconds worker_lost_timeout{15 * 60};
  std::string origin = "multikueue";
  Seconds gc_interval{60};

  friend bool operator==(const MultiKueueSettings&, const MultiKueueSettings&) = default;
};

/// The gates that switch a feature of jobs off: docs/rules/job-types.md 12.
struct FeatureGates {
  bool partial_admission = true;
  bool reclaimable_pods = true;
  bool elastic_jobs = true;  ///< `ElasticJobsViaWorkloadSlices`.
  bool admission_gated_by = true;
  bool topology_aware_scheduling = true;
  bool multi_kueue = true;
  bool dra = true;                    ///< `KueueDRAIntegration`.
  bool dra_extended_resource = true;  ///< `KueueDRAIntegrationExtendedResource`.
  bool dra_rejects_when_off = true;   ///< `KueueDRARejectWorkloadsWhenDRADisabled`.
  bool finish_orphaned_workloads = true;
  bool workload_identifier_annotations = true;

  friend bool operator==(const FeatureGates&, const FeatureGates&) = default;
};

struct Configuration {
  std::optional<FairSharing> fair_sharing{};
  std::optional<WaitForPodsReady> wait_for_pods_ready{};
  ResourceSettings resources{};
  bool manage_jobs_without_queue_name = false;
  std::optional<LabelSelector> managed_jobs_namespace_selector{};  ///< Absent: all but `kube-system` and `ns`.
  MultiKueueSettings multi_kueue{};
  std::vector<std::string> label_keys_to_copy{};  ///< Of `integrations`.
  std::string ns = "kueue-system";                ///< Kueue's own namespace.
  Improvements improvements{};                    ///< Not Kueue's: the departures from it that are wanted.
  /// The kinds of job that are queued, as `group/Kind`: see `all_job_kinds`. What one of them controls gets no Workload
  /// of its own.
  std::vector<std::string> job_kinds{"batch/Job", "jobset.x-k8s.io/JobSet"};
  FeatureGates gates{};

  std::optional<AdmissionFairSharing> admission_fair_sharing{};  ///< `to_options` counts cpu in cores.

  friend bool operator==(const Configuration&, const Configuration&) = default;
};

}  // namespace allot::kube
