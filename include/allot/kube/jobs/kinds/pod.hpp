// A Pod, by itself or as one of a group: docs/rules/job-types.md 4.1 and 4.2.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/pod.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::string_view kAdmissionGate = "kueue.x-k8s.io/admission";

/// Kubernetes does this to a pod before it looks at LimitRanges, and Kueue to a template after.
inline void requests_from_limits(PodSpec& pod) {
  for (std::vector<Container>* containers : {&pod.containers, &pod.init_containers}) {
    for (Container& container : *containers) container.resources.requests.fill_gaps(container.resources.limits);
  }
}

[[nodiscard]] inline std::vector<Error> pod_refusals(const ObjectMeta& pod) {
  Report report;
  const Path labels("metadata.labels");
  const Path annotations("metadata.annotations");
  check_topology_annotations(report, annotations, pod.annotations, std::nullopt);
  const std::string_view group = annotation_or_label(pod, kPodGroupNameLabel);
  const std::optional<std::string_view> total = label_of(pod.annotations, kPodGroupCountAnnotation);
  const Path name = (value_of(pod.annotations, kPodGroupNameLabel).empty() ? labels : annotations)[kPodGroupNameLabel];
  if (!group.empty()) report.subdomain(name, group);
  if (total) {
    report.expect(parse_integer(*total).value_or(0) > 0, annotations[kPodGroupCountAnnotation], *total,
                  "a whole number above 0");
    if (group.empty()) report.fail(annotations[kPodGroupCountAnnotation], "needs the label ", kPodGroupNameLabel);
  } else if (!group.empty()) {
    report.fail(name, "needs the annotation ", kPodGroupCountAnnotation, ", the number of pods in the group");
  }
  return std::move(report).errors();
}

}  // namespace detail

[[nodiscard]] inline AnyJob to_any(const Pod& pod, const Improvements& /*improvements*/ = {}) {
  AnyJob job = detail::blank_job(detail::job_kind("Pod"), pod.metadata);
  PodSet& main =
      job.pod_sets.emplace_back(PodSet{.pod_template = {.spec = pod.spec},
                                       .topology_request = detail::indexed_by("kueue.x-k8s.io/pod-group-pod-index")});
  detail::requests_from_limits(main.pod_template.spec);
  detail::read_topology(pod.metadata.annotations, main.topology_request);
  job.suspended = std::erase(main.pod_template.spec.scheduling_gates, detail::kAdmissionGate) > 0;
  job.pod = pod.state;
  job.progress.pods_ready = true_condition(pod.state.conditions, "Ready") != nullptr;
  if (pod.metadata.deletion_timestamp) job.progress.finished = FinishReason::kOwnerNotFound;
  if (pod.state.phase == "Succeeded") job.progress.finished = FinishReason::kSucceeded;
  if (pod.state.phase == "Failed") job.progress.finished = FinishReason::kFailed;
  job.refusals = detail::pod_refusals(pod.metadata);
  job.fixed = {{"spec.containers", detail::resources_text(main.pod_template.spec)}};
  return job;
}

/// The pod that `job` stands for, with what `set_defaults` and `start` have added. Requires `job.pod`.
[[nodiscard]] inline Pod to_pod(const AnyJob& job) {
  const PodTemplate& added = job.pod_sets.front().pod_template;
  Pod pod{.metadata = job.metadata, .spec = added.spec, .state = job.pod.value_or(PodState())};
  pod.metadata.labels.insert(added.labels.begin(), added.labels.end());
  pod.metadata.annotations.insert(added.annotations.begin(), added.annotations.end());
  if (job.suspended) detail::add_gate(pod.spec.scheduling_gates, detail::kAdmissionGate);
  return pod;
}

}  // namespace allot::kube
