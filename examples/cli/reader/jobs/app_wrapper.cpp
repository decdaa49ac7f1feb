// An AppWrapper, and the pods of the objects that it wraps: docs/rules/job-types.md 8.
#include "allot/kube/jobs/kinds/app_wrapper.hpp"

#include <algorithm>
#include <iterator>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "allot/kube/jobs/kinds/batch_job.hpp"
#include "allot/kube/jobs/kinds/job_set.hpp"

#include "reader/jobs/parts.hpp"

namespace allot::cli::detail {
namespace {

// A path such as `template.spec.roles[0].pod`.
Node follow_path(Node node, const std::string& path) {
  for (const absl::string_view step : absl::StrSplit(path, absl::ByAnyChar(".[]"), absl::SkipEmpty())) {
    std::size_t index = 0;
    if (node.is_list() && absl::SimpleAtoi(step, &index) && index < node.size()) {
      node = *std::next(node.begin(), static_cast<std::ptrdiff_t>(index));
    } else {
      node = node[std::string_view(step.data(), step.size())];
    }
  }
  return node;
}

// A wrapped Pod has `apiVersion` and `kind` besides, so this is not `decode_pod_template`.
kube::PodSet wrapped_pods(const Field& pod, std::int32_t count) {
  return {.count = count,
          .pod_template = {.spec = decode_pod_spec(pod["spec"]),
                           .labels = pod["metadata"]["labels"].labels(),
                           .annotations = pod["metadata"]["annotations"].annotations()}};
}

std::vector<kube::PodSet> declared_pods(const Field& component) {
  std::vector<kube::PodSet> pod_sets;
  component["podSets"].capped(18).for_items([&](const Field& entry) {
    const Node pod = follow_path(component.node(), entry["path"].name());
    if (!pod["spec"].is_map())
      return entry["path"].warn(code::kIgnored, "leads to no pod template, so it is not charged");
    pod_sets.push_back(wrapped_pods(component.at(pod), decode_count(entry["replicas"], 1)));
  });
  return pod_sets;
}

std::vector<kube::PodSet> wrapped_ray_pods(const Field& cluster) {
  if (!cluster) return {};
  std::vector<kube::PodSet> pod_sets{wrapped_pods(cluster["headGroupSpec"]["template"], 1)};
  cluster["workerGroupSpecs"].capped(17).for_items([&pod_sets](const Field& group) {
    pod_sets.push_back(wrapped_pods(group["template"], decode_count(group["replicas"], 1)));
  });
  return pod_sets;
}

template <class J>
std::vector<kube::PodSet> own_pods(const J& job) {
  return kube::JobTraits<J>::pod_sets(job);
}

std::vector<kube::PodSet> inferred_pods(const Field& object) {
  const kube::JobKind* known = kube::find_job_kind(object["apiVersion"].name(), object["kind"].name());
  const std::string_view kind = known == nullptr ? "" : known->kind;
  const Field spec = object["spec"];
  if (kind == "Pod") return {wrapped_pods(object, 1)};
  if (kind == "Deployment" || kind == "StatefulSet") {
    return {wrapped_pods(spec["template"], decode_count(spec["replicas"], 1))};
  }
  if (kind == "Job") return own_pods(kube::Job{.spec = decode_job_spec(spec)});
  if (kind == "JobSet") return own_pods(kube::JobSet{.spec = {decode_replicated_jobs(spec["replicatedJobs"])}});
  if (kind == "PyTorchJob") return own_pods(decode_kubeflow_spec(spec, kube::KubeflowKind::kPyTorch));
  if (kind == "RayCluster") return wrapped_ray_pods(spec);
  if (kind == "RayJob") return wrapped_ray_pods(spec["rayClusterSpec"]);
  return {};
}

}  // namespace

kube::AnyJob decode_app_wrapper(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  const Field spec = object["spec"].mostly({"components", "suspend", "managedBy"});
  kube::AppWrapper wrapper{.metadata = decode_job_metadata(object),
                           .suspend = spec["suspend"].boolean().value_or(false),
                           .managed_by = spec["managedBy"].name(),
                           .status = {.conditions = object["status"]["conditions"].list(decode_condition),
                                      .phase = object["status"]["phase"].name()}};
  spec["components"].for_items([&wrapper](const Field& component) {
    const bool declared = component.node()["podSets"].size() > 0;
    std::ranges::move(declared ? declared_pods(component) : inferred_pods(component["template"]),
                      std::back_inserter(wrapper.pod_sets));
  });
  return kube::to_any(wrapper, improvements);
}

}  // namespace allot::cli::detail
