// The pod sets that a TrainJob gets from its runtime: docs/rules/job-types.md 7.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/training.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/jobs/detail/replicated.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/model/error.hpp"

namespace allot::kube::detail {

inline void patch_pods(const RuntimePatch& patch, PodTemplate& pod) {
  const auto overlay = [](Labels& into, const Labels& from) {
    for (const auto& [key, value] : from) into.insert_or_assign(key, value);
  };
  overlay(pod.labels, patch.labels);
  overlay(pod.annotations, patch.annotations);
  overlay(pod.spec.node_selector, patch.node_selector);
  if (!patch.tolerations.empty()) pod.spec.tolerations = patch.tolerations;
}

[[nodiscard]] inline std::int32_t pods_for_replica(const RuntimeJob& job, const TrainingRuntime& runtime,
                                                   const RuntimeUse& use) {
  const MlPolicy policy = runtime.ml_policy.value_or(MlPolicy());
  if (use.num_nodes && policy.mpi && job.name == "node") {
    return policy.run_launcher_as_node ? std::max(*use.num_nodes, 2) - 1 : *use.num_nodes;
  }
  if (job.step != "trainer") return job.parallelism;
  if (use.num_nodes && !policy.mpi) return *use.num_nodes;
  return runtime.ml_policy ? policy.num_nodes : job.parallelism;
}

/// The runtime's replicated jobs, as the TrainJob changes them.
[[nodiscard]] inline Result<std::vector<RuntimeJob>> runtime_jobs(const RuntimeUse& use, std::string_view ns,
                                                                  const Catalog& catalog) {
  const auto* runtime = catalog.find<TrainingRuntime>(use.namespaced ? ns : "", use.name);
  if (runtime == nullptr) {
    return Error{ErrorCode::kNotFound, "spec.runtimeRef.name",
                 concat("is ", quote(use.name), "; expected the name of a ",
                        use.namespaced ? "TrainingRuntime" : "ClusterTrainingRuntime", " that exists")};
  }
  const bool launcher_is_node = runtime->ml_policy && runtime->ml_policy->run_launcher_as_node;
  std::vector<RuntimeJob> jobs = runtime->replicated_jobs;
  for (RuntimeJob& job : jobs) {
    for (const RuntimePatch& patch : use.patches) {
      if (patch.replicated_job == job.name) patch_pods(patch, job.pod_template);
    }
    if (job.step == "trainer" || job.step == "dataset-initializer" || job.step == "model-initializer") job.replicas = 1;
    job.parallelism = pods_for_replica(job, *runtime, use);
    Container* node = named(job.pod_template.spec.containers, "node");
    const bool trains = job.step == "trainer" || (launcher_is_node && job.name == "node");
    if (node != nullptr && trains && use.resources_per_node != Resources()) node->resources = use.resources_per_node;
  }
  return jobs;
}

}  // namespace allot::kube::detail
