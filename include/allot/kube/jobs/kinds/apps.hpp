// The Deployment, StatefulSet and ReplicaSet of apps/v1: docs/rules/job-types.md 4.3.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/children.hpp"
#include "allot/kube/jobs/defaults.hpp"
#include "allot/kube/jobs/kinds/pod.hpp"

namespace allot::kube {

struct Deployment {
  ObjectMeta metadata{};
  std::int32_t replicas = 1;
  PodTemplate pod_template{};
  std::int32_t ready_replicas = 0;

  friend bool operator==(const Deployment&, const Deployment&) = default;
};

struct StatefulSet {
  ObjectMeta metadata{};
  std::int32_t replicas = 1;
  PodTemplate pod_template{};
  std::int32_t ready_replicas = 0;

  friend bool operator==(const StatefulSet&, const StatefulSet&) = default;
};

/// It only links pods to their Deployment.
struct ReplicaSet {
  ObjectMeta metadata{};

  friend bool operator==(const ReplicaSet&, const ReplicaSet&) = default;
};

namespace detail {

inline void set_children(AnyJob& parent, AnyJob model, std::int32_t replicas) {
  parent.style = JobStyle::kParent;
  parent.child.push_back(std::move(model));
  parent.replicas = replicas;
  if (replicas <= kMaxReplicas) return;
  parent.refusals_if_queued.push_back(
      {ErrorCode::kLimit, "spec.replicas", concat("is ", replicas, "; expected at most ", kMaxReplicas)});
}

[[nodiscard]] inline AnyJob pod_from(const PodTemplate& pod) {
  return to_any(Pod{.metadata = {.annotations = pod.annotations, .labels = pod.labels}, .spec = pod.spec});
}

/// Opaque: what a role is made of, as far as a manifest and a dump agree on it.
[[nodiscard]] inline std::string role_text(const PodSpec& pod) {
  std::string text = resources_text(pod);
  for (const auto& [key, value] : pod.node_selector) text += concat(key, "=", value, ",");
  for (const Toleration& toleration : pod.tolerations) text += concat(toleration.key, ":", toleration.value, ",");
  return text;
}

}  // namespace detail

[[nodiscard]] inline AnyJob to_any(const Deployment& deployment, const Improvements& /*improvements*/ = {}) {
  AnyJob job = detail::blank_job(detail::job_kind("Deployment"), deployment.metadata);
  job.suspended = deployment.ready_replicas == 0;
  detail::set_children(job, detail::pod_from(deployment.pod_template), deployment.replicas);
  return job;
}

[[nodiscard]] inline AnyJob to_any(const StatefulSet& set, const Improvements& /*improvements*/ = {}) {
  AnyJob job = detail::blank_job(detail::job_kind("StatefulSet"), set.metadata);
  job.suspended = set.ready_replicas == 0;
  const auto parent = detail::label_of(set.pod_template.annotations, detail::kSuspendingParent);
  if (parent && parent != detail::job_kind("StatefulSet").framework) {
    job.style = JobStyle::kOwner;
    return job;
  }
  if (!set.metadata.labels.contains(kQueueNameLabel) && set.pod_template.labels.contains(kQueueNameLabel)) {
    detail::set_children(job, detail::pod_from(set.pod_template), set.replicas);  // Its pods queue one by one.
    return job;
  }
  PodSet& main =
      job.pod_sets.emplace_back(PodSet{.count = set.replicas,
                                       .pod_template = {.spec = set.pod_template.spec},
                                       .topology_request = detail::indexed_by("apps.kubernetes.io/pod-index")});
  detail::read_topology(set.pod_template.annotations, main.topology_request);
  job.progress = {.pods_ready = set.ready_replicas >= set.replicas, .on_hold = set.replicas == 0};
  if (set.metadata.labels.contains(kQueueNameLabel)) {
    job.fixed = {{"spec.replicas", set.replicas == 0 ? "" : std::to_string(set.replicas)},
                 {"spec.template.spec", detail::role_text(set.pod_template.spec)}};
  }
  return job;
}

[[nodiscard]] inline AnyJob to_any(const ReplicaSet& set, const Improvements& /*improvements*/ = {}) {
  return detail::blank_job(detail::job_kind("ReplicaSet"), set.metadata);
}

}  // namespace allot::kube
