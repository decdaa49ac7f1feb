// The parts of Kueue's Configuration that bear on its decisions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  /// The kinds of job that are queued, as `group/Kind`. What one of them controls gets no Workload of its own.
  std::vector<std::string> job_kinds{"batch/Job", "jobset.x-k8s.io/JobSet"};

  friend bool operator==(const Configuration&, const Configuration&) = default;
};

}  // namespace allot::kube
