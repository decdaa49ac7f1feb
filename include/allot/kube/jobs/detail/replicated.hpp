// What a JobSet and a TrainJob share: pod sets that are several Jobs each. docs/rules/jobs.md 3.1 and 8.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "allot/kube/api/training.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"

namespace allot::kube::detail {

inline constexpr std::string_view kCompletionIndexLabel = "batch.kubernetes.io/job-completion-index";

/// A replicated job, by its numbers.
struct Replicas {
  std::string_view name;
  std::int32_t jobs;
  std::int32_t pods_each;

  [[nodiscard]] std::int32_t pods() const { return clamp32(std::int64_t{jobs} * pods_each); }
};

[[nodiscard]] inline PodSet replicated_pod_set(const Replicas& replicas, PodTemplate pod) {
  TopologyRequest request = indexed_by(kCompletionIndexLabel);
  request.sub_group_index_label = "jobset.sigs.k8s.io/job-index";
  request.sub_group_count = replicas.jobs;
  return {.name = lower_case(replicas.name),
          .count = replicas.pods(),
          .pod_template = std::move(pod),
          .topology_request = std::move(request)};
}

/// Sets all but `finished` and `on_hold`. `replicas_of` gives the `Replicas` of one of the `jobs`.
template <class Jobs, class ReplicasOf>
void count_replicas(const Jobs& jobs, ReplicasOf replicas_of, std::span<const ReplicatedJobStatus> statuses,
                    Progress& progress) {
  std::int64_t missing = 0;
  for (const ReplicatedJobStatus& status : statuses) {
    progress.active |= status.active > 0;
    missing -= std::int64_t{status.ready} + status.succeeded;
  }
  for (const auto& job : jobs) {
    const Replicas replicas = replicas_of(job);
    missing += replicas.jobs;
    const ReplicatedJobStatus* status = named(statuses, replicas.name);
    if (status == nullptr || status->succeeded <= 0 || status->succeeded > replicas.jobs) continue;
    progress.reclaimable.push_back(
        {lower_case(replicas.name), clamp32(std::int64_t{status->succeeded} * replicas.pods_each)});
  }
  progress.pods_ready = missing == 0;
}

}  // namespace allot::kube::detail
