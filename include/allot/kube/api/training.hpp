// What the pods of a TrainJob are made from: docs/rules/job-types.md 7.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"

namespace allot::kube {

/// A replicated job of a runtime's `spec.template`.
struct RuntimeJob {
  std::string name{};
  std::string step{};  ///< The label `trainer.kubeflow.org/trainjob-ancestor-step` of its Job template.
  std::int32_t replicas = 1;
  std::int32_t parallelism = 1;
  PodTemplate pod_template{};

  friend bool operator==(const RuntimeJob&, const RuntimeJob&) = default;
};

struct MlPolicy {
  std::int32_t num_nodes = 1;
  bool mpi = false;
  bool run_launcher_as_node = false;

  friend bool operator==(const MlPolicy&, const MlPolicy&) = default;
};

/// Without a namespace it is a ClusterTrainingRuntime.
struct TrainingRuntime {
  ObjectMeta metadata{};
  std::optional<MlPolicy> ml_policy{};
  std::vector<RuntimeJob> replicated_jobs{};

  friend bool operator==(const TrainingRuntime&, const TrainingRuntime&) = default;
};

/// What one of a TrainJob's `runtimePatches` does to the pod template of one replicated job.
struct RuntimePatch {
  std::string replicated_job{};
  Labels labels{};
  Labels annotations{};
  Labels node_selector{};
  std::vector<Toleration> tolerations{};

  friend bool operator==(const RuntimePatch&, const RuntimePatch&) = default;
};

/// A TrainJob's `runtimeRef`, and what the job changes in that runtime.
struct RuntimeUse {
  std::string name{};
  bool namespaced = false;  ///< `kind: TrainingRuntime`.
  std::optional<std::int32_t> num_nodes{};
  Resources resources_per_node{};
  std::vector<RuntimePatch> patches{};

  friend bool operator==(const RuntimeUse&, const RuntimeUse&) = default;
};

/// How the Jobs of one replicated job stand, in a JobSet or a TrainJob. These numbers count Jobs, not pods.
struct ReplicatedJobStatus {
  std::string name{};
  std::int32_t active = 0;
  std::int32_t ready = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  std::int32_t suspended = 0;

  friend bool operator==(const ReplicatedJobStatus&, const ReplicatedJobStatus&) = default;
};

}  // namespace allot::kube
