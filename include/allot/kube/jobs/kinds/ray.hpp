// The RayCluster, and the RayJob and RayService that wrap one: docs/rules/job-types.md 5.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"

namespace allot::kube {

enum class RayKind : std::uint8_t { kCluster = 0, kJob = 1, kService = 2 };

struct RayWorkerGroup {
  std::string name{};
  std::int32_t replicas = 0;
  std::int32_t hosts = 1;  ///< `numOfHosts`.
  PodTemplate pod_template{};

  friend bool operator==(const RayWorkerGroup&, const RayWorkerGroup&) = default;
};

struct RayClusterSpec {
  PodTemplate head{};
  std::vector<RayWorkerGroup> worker_groups{};
  bool fault_tolerant = false;  ///< It has `gcsFaultToleranceOptions`.
  bool autoscaling = false;     ///< `enableInTreeAutoscaling`.
  std::optional<Resources> autoscaler_resources{};

  friend bool operator==(const RayClusterSpec&, const RayClusterSpec&) = default;
};

/// Where a RayJob's submitter runs: in a pod (`K8sJobMode`), beside the head (`SidecarMode`), or outside.
enum class RaySubmitter : std::uint8_t { kPod = 0, kSidecar = 1, kNone = 2 };

struct RayStatus {
  bool ready = false;                   ///< The cluster's state is `ready`, or a RayService has the condition `Ready`.
  std::string job_deployment_status{};  ///< Of a RayJob.
  std::string job_status{};

  friend bool operator==(const RayStatus&, const RayStatus&) = default;
};

struct Ray {
  ObjectMeta metadata{};
  RayKind kind = RayKind::kCluster;
  std::optional<RayClusterSpec> cluster{};
  bool suspend = false;
  std::string managed_by{};
  RayStatus status{};

  // Of a RayJob.
  RaySubmitter submitter = RaySubmitter::kPod;
  std::optional<PodTemplate> submitter_pod_template{};
  bool selects_cluster = false;  ///< It has a `clusterSelector`.
  bool shutdown_after_job_finishes = false;

  friend bool operator==(const Ray&, const Ray&) = default;
};

namespace detail {

[[nodiscard]] inline ResourceList cpu_and_memory(Amount millicores, Amount mebibytes) {
  return {{"cpu", Quantity::from_amount("cpu", millicores)},
          {"memory", Quantity::from_amount("memory", mebibytes * 1024 * 1024)}};
}

[[nodiscard]] inline Container ray_submitter() {
  return {.resources = {cpu_and_memory(500, 200), cpu_and_memory(1000, 1024)}, .name = "ray-job-submitter"};
}

/// With what KubeRay will add to it.
[[nodiscard]] inline PodTemplate ray_head(const Ray& ray, const RayClusterSpec& cluster) {
  PodTemplate head = cluster.head;
  std::vector<Container>& containers = head.spec.containers;
  const bool cleans_up =
      cluster.fault_tolerant || lower_case(value_of(ray.metadata.annotations, "ray.io/ft-enabled")) == "true";
  if (cleans_up && !containers.empty()) {
    for (const auto& [name, least] : cpu_and_memory(200, 256)) {
      Quantity& request = containers.front().resources.requests[name];
      request = std::max(request, least);
    }
  }
  if (cluster.autoscaling) {
    const ResourceList usual = cpu_and_memory(500, 512);
    containers.push_back(
        {.resources = cluster.autoscaler_resources.value_or(Resources{usual, usual}), .name = "autoscaler"});
  }
  if (ray.kind == RayKind::kJob && ray.submitter == RaySubmitter::kSidecar) containers.push_back(ray_submitter());
  return head;
}

[[nodiscard]] inline std::int32_t pod_count(const RayWorkerGroup& group) {
  return clamp32(std::int64_t{group.replicas} * std::max(group.hosts, 1));
}

}  // namespace detail

template <>
struct JobTraits<Ray> {
  static JobKind kind(const Ray& ray) {
    constexpr std::array kKinds{detail::job_kind("RayCluster"), detail::job_kind("RayJob"),
                                detail::job_kind("RayService")};
    return kKinds[static_cast<std::size_t>(ray.kind)];
  }

  static auto& metadata(auto& ray) { return ray.metadata; }
  static auto& managed_by(auto& ray) { return ray.managed_by; }
  static auto& status(auto& ray) { return ray.status; }
  static bool suspended(const Ray& ray) { return ray.suspend; }
  static void set_suspended(Ray& ray, bool value) { ray.suspend = value; }

  static PodTemplate& pod_template(Ray& ray, std::size_t index) {
    RayClusterSpec& cluster = ray.cluster ? *ray.cluster : ray.cluster.emplace();
    if (index == 0) return cluster.head;
    if (index <= cluster.worker_groups.size()) return cluster.worker_groups[index - 1].pod_template;
    return ray.submitter_pod_template.emplace(submitter(ray));
  }

  static std::vector<PodSet> pod_sets(const Ray& ray) {
    if (!ray.cluster) return {};
    std::vector<PodSet> result;
    result.reserve(ray.cluster->worker_groups.size() + 2);
    result.push_back({.name = "head", .pod_template = detail::ray_head(ray, *ray.cluster)});
    for (const RayWorkerGroup& group : ray.cluster->worker_groups) {
      result.push_back({.name = detail::lower_case(group.name),
                        .count = detail::pod_count(group),
                        .pod_template = group.pod_template});
    }
    if (ray.kind == RayKind::kJob && ray.submitter == RaySubmitter::kPod) {
      result.push_back({.name = "submitter", .pod_template = submitter(ray)});
    }
    return result;
  }

  static Progress progress(const Ray& ray) {
    Progress result{.active = ray.status.ready, .pods_ready = ray.status.ready};
    if (ray.kind != RayKind::kJob) return result;
    const std::string& stage = ray.status.job_deployment_status;
    result.active = !stage.empty() && stage != "Suspended";
    result.on_hold = stage == "ValidationFailed";
    if (stage == "Complete" || stage == "Failed") {
      result.finished = ray.status.job_status == "SUCCEEDED" ? FinishReason::kSucceeded : FinishReason::kFailed;
    }
    return result;
  }

  static std::vector<Error> validate(const Ray* /*before*/, const Ray& ray, const Improvements& /*improvements*/) {
    if (!ray.cluster) return {};
    detail::Report report;
    detail::TopologyChecks checks(report);
    const detail::Path cluster = cluster_path(ray);
    checks.add(cluster / "headGroupSpec.template", ray.cluster->head.annotations, 1);
    for (std::size_t index = 0; index < ray.cluster->worker_groups.size(); ++index) {
      const RayWorkerGroup& group = ray.cluster->worker_groups[index];
      checks.add((cluster / "workerGroupSpecs")[index] / "template", group.pod_template.annotations,
                 detail::pod_count(group));
    }
    checks.check_groups();
    return std::move(report).errors();
  }

  static std::vector<Error> validate_queued(const Ray& ray) {
    detail::Report report;
    if (ray.kind == RayKind::kJob && ray.cluster.has_value() == ray.selects_cluster) {
      report.fail("spec.rayClusterSpec", "and clusterSelector are alternatives; expected exactly one of them");
    }
    if (!ray.cluster) return std::move(report).errors();
    if (ray.kind == RayKind::kJob && !ray.shutdown_after_job_finishes) {
      report.fail("spec.shutdownAfterJobFinishes", "is not true; expected true, so that the quota is given back");
    }
    const detail::Path cluster = cluster_path(ray);
    if (ray.cluster->autoscaling && !is_elastic(ray.metadata)) {
      report.fail(cluster / "enableInTreeAutoscaling", "is true; expected false, or the annotation ",
                  kElasticAnnotation, ": \"true\"");
    }
    const std::vector<RayWorkerGroup>& groups = ray.cluster->worker_groups;
    report.entries(cluster / "workerGroupSpecs", groups.size(), 0, 17);
    for (std::size_t index = 0; index < groups.size(); ++index) {
      report.expect(groups[index].name != "head", (cluster / "workerGroupSpecs")[index] / "groupName", "head",
                    "another name, since the head has that one");
    }
    return std::move(report).errors();
  }

 private:
  static detail::Path cluster_path(const Ray& ray) {
    constexpr std::array kPaths{"spec", "spec.rayClusterSpec", "spec.rayClusterConfig"};
    return kPaths[static_cast<std::size_t>(ray.kind)];
  }

  static PodTemplate submitter(const Ray& ray) {
    return ray.submitter_pod_template.value_or(PodTemplate{.spec = {.containers = {detail::ray_submitter()}}});
  }
};
static_assert(RemoteJobAdapter<Ray>);

}  // namespace allot::kube
