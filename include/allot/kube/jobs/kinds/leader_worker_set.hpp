// The LeaderWorkerSet, which has a Workload for each replica: docs/rules/job-types.md 4.3.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"
#include "allot/kube/jobs/kinds/apps.hpp"

namespace allot::kube {

struct LeaderWorkerSet {
  ObjectMeta metadata{};
  std::int32_t replicas = 1;
  std::int32_t size = 1;  ///< The pods of one replica, its leader among them.
  std::optional<PodTemplate> leader_template{};
  PodTemplate worker_template{};
  std::int32_t ready_replicas = 0;
  std::int32_t surge_replicas = 0;  ///< `status.replicas`, during a rollout with `maxSurge`.

  friend bool operator==(const LeaderWorkerSet&, const LeaderWorkerSet&) = default;
};

[[nodiscard]] inline AnyJob to_any(const LeaderWorkerSet& set, const Improvements& /*improvements*/ = {}) {
  constexpr JobKind kKind = detail::job_kind("LeaderWorkerSet");
  AnyJob job = detail::blank_job(kKind, set.metadata);
  AnyJob replica = detail::blank_job(kKind, {});
  replica.style = JobStyle::kServing;
  replica.suspended = job.suspended = set.ready_replicas == 0;
  replica.progress.pods_ready = set.ready_replicas >= set.replicas;

  detail::Report report;
  detail::TopologyChecks checks(report);
  std::string roles;
  const auto add = [&](const char* path, const PodTemplate& pod, PodSet pod_set) {
    checks.add(path, pod.annotations, pod_set.count);
    roles += detail::role_text(pod.spec);
    pod_set.pod_template = {.spec = pod.spec, .annotations = pod.annotations};
    replica.pod_sets.push_back(std::move(pod_set));
  };
  const bool leader = set.leader_template.has_value();
  if (set.leader_template) add("spec.leaderWorkerTemplate.leaderTemplate", *set.leader_template, {.name = "leader"});
  add("spec.leaderWorkerTemplate.workerTemplate", set.worker_template,
      {.name = leader ? "worker" : "main",
       .count = std::max(set.size, 1) - (leader ? 1 : 0),
       .topology_request = detail::indexed_by("leaderworkerset.sigs.k8s.io/worker-index")});
  checks.check_groups();
  Labels& workers = replica.pod_sets.back().pod_template.annotations;
  if (leader && !workers.contains(detail::kPodSetGroup)) detail::put(workers, detail::kPodIndexOffset, "1");

  job.refusals = std::move(report).errors();
  if (set.metadata.labels.contains(kQueueNameLabel)) {
    job.fixed = {{"spec.leaderWorkerTemplate.size", std::to_string(set.size)}, {"spec.leaderWorkerTemplate", roles}};
  }
  detail::set_children(job, std::move(replica), std::max(set.replicas, set.surge_replicas));
  return job;
}

}  // namespace allot::kube
