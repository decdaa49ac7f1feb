// A RayCluster, a RayJob and a RayService.
#include "allot/kube/jobs/kinds/ray.hpp"

#include "reader/jobs/parts.hpp"

namespace allot::cli::detail {
namespace {

kube::RayWorkerGroup decode_worker_group(const Field& field) {
  field.mostly({"groupName", "replicas", "numOfHosts", "template"});
  if (!field["replicas"] && field["minReplicas"].int32() > 0) {
    field["minReplicas"].warn(code::kIgnored, "is not read by Kueue, which charges this group nothing; set replicas");
  }
  return {.name = field.required("groupName", "the name of the group").name(),
          .replicas = decode_count(field["replicas"], 0),
          .hosts = decode_count(field["numOfHosts"], 1),
          .pod_template = decode_pod_template(field["template"])};
}

kube::RayClusterSpec decode_ray_cluster(const Field& field) {
  field.mostly({"headGroupSpec", "workerGroupSpecs", "enableInTreeAutoscaling", "gcsFaultToleranceOptions"});
  return {.head = decode_pod_template(field["headGroupSpec"]["template"]),
          .worker_groups = field["workerGroupSpecs"].capped(17).list(decode_worker_group),
          .fault_tolerant = static_cast<bool>(field["gcsFaultToleranceOptions"]),
          .autoscaling = field["enableInTreeAutoscaling"].boolean().value_or(false),
          .autoscaler_resources = field["autoscalerOptions"]["resources"].optional(decode_resources)};
}

void decode_ray_job(const Field& spec, const Field& status, kube::Ray& ray) {
  using enum kube::RaySubmitter;
  spec.mostly(
      {"rayClusterSpec", "clusterSelector", "submissionMode", "submitterPodTemplate", "shutdownAfterJobFinishes"});
  const std::string mode = spec["submissionMode"].name("K8sJobMode");
  ray.kind = kube::RayKind::kJob;
  ray.cluster = spec["rayClusterSpec"].optional(decode_ray_cluster);
  if (mode != "K8sJobMode") ray.submitter = mode == "SidecarMode" ? kSidecar : kNone;
  ray.submitter_pod_template = spec["submitterPodTemplate"].optional(decode_pod_template);
  ray.selects_cluster = !spec["clusterSelector"].labels().empty();
  ray.shutdown_after_job_finishes = spec["shutdownAfterJobFinishes"].boolean().value_or(false);
  ray.status = {.ready = status["rayClusterStatus"]["state"].name() == "ready",
                .job_deployment_status = status["jobDeploymentStatus"].name(),
                .job_status = status["jobStatus"].name()};
}

}  // namespace

kube::AnyJob decode_ray(const Field& object, const kube::JobKind& kind, const Improvements& improvements) {
  const Field spec = object["spec"];
  const Field status = object["status"];
  kube::Ray ray{.metadata = decode_job_metadata(object),
                .suspend = spec["suspend"].boolean().value_or(false),
                .managed_by = spec["managedBy"].name()};
  if (kind.kind == "RayJob") {
    decode_ray_job(spec, status, ray);
  } else if (kind.kind == "RayService") {
    ray.kind = kube::RayKind::kService;
    ray.cluster = decode_ray_cluster(spec["rayClusterConfig"]);
    ray.suspend = spec["rayClusterConfig"]["suspend"].boolean().value_or(false);
    ray.status.ready = kube::true_condition(status["conditions"].list(decode_condition), "Ready") != nullptr;
  } else {
    ray.cluster = decode_ray_cluster(spec);
    ray.status.ready = status["state"].name() == "ready";
  }
  return kube::to_any(ray, improvements);
}

}  // namespace allot::cli::detail
