// The kinds of kubeflow.org, and the TrainJob with its runtimes.
#include <algorithm>

#include <absl/strings/str_format.h>

#include "allot/kube/jobs/kinds/train_job.hpp"

#include "reader/jobs/parts.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

void decode_runtime_patch(const Field& field, std::vector<kube::RuntimePatch>& patches) {
  field["trainingRuntimeSpec"]["template"]["spec"]["replicatedJobs"].for_items([&](const Field& job) {
    const Field pod = job["template"]["spec"]["template"];
    patches.push_back({.replicated_job = job["name"].name(),
                       .labels = pod["metadata"]["labels"].labels(),
                       .annotations = pod["metadata"]["annotations"].annotations(),
                       .node_selector = pod["spec"]["nodeSelector"].labels(),
                       .tolerations = pod["spec"]["tolerations"].list(decode_toleration)});
  });
}

kube::RuntimeJob decode_runtime_job(const Field& field) {
  const Field job = field["template"];
  return {.name = field["name"].name(),
          .step = job["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"].name(),
          .replicas = decode_count(field["replicas"], 1),
          .parallelism = decode_count(job["spec"]["parallelism"], 1),
          .pod_template = decode_pod_template(job["spec"]["template"])};
}

kube::MlPolicy decode_ml_policy(const Field& field) {
  return {.num_nodes = decode_count(field.mostly({"numNodes"})["numNodes"], 1),
          .mpi = static_cast<bool>(field["mpi"]),
          .run_launcher_as_node = field["mpi"]["runLauncherAsNode"].boolean().value_or(false)};
}

kube::TrainingRuntime decode_runtime(const Field& object, Scope scope) {
  const Field spec = object["spec"].mostly({"mlPolicy", "template"});
  return {.metadata = decode_envelope(object, scope),
          .ml_policy = spec["mlPolicy"].optional(decode_ml_policy),
          .replicated_jobs = spec["template"]["spec"]["replicatedJobs"].capped(18).list(decode_runtime_job)};
}

}  // namespace

kube::KubeflowJob decode_kubeflow_spec(const Field& spec, kube::KubeflowKind kind) {
  const kube::KubeflowNames& names = kube::kKubeflowKinds[static_cast<std::size_t>(kind)];
  const Field policy = spec.mostly({names.replica_specs, "runPolicy"})["runPolicy"];
  kube::KubeflowJob job{.kind = kind,
                        .suspend = policy["suspend"].boolean().value_or(false),
                        .managed_by = policy["managedBy"].name(),
                        .priority_class = policy["schedulingPolicy"]["priorityClass"].name(),
                        .run_launcher_as_worker =
                            kind == kube::KubeflowKind::kMpi && spec["runLauncherAsWorker"].boolean().value_or(false)};
  const std::span roles(names.roles.begin(), std::ranges::find(names.roles, ""));
  spec[names.replica_specs].for_members([&](std::string_view role, const Field& field) {
    if (std::ranges::find(roles, role) == roles.end()) {
      return field.warn(code::kIgnored,
                        absl::StrFormat("is a role that Kueue does not charge; expected %s", one_of(roles)));
    }
    field.mostly({"replicas", "template"});
    job.replica_specs.push_back(
        {std::string(role), decode_count(field["replicas"], 1), decode_pod_template(field["template"])});
  });
  return job;
}

kube::AnyJob decode_kubeflow(const Field& object, const kube::JobKind& kind, const Improvements& improvements) {
  const auto* names = std::ranges::find(kube::kKubeflowKinds, kind.kind, [](const auto& row) { return row.kind.kind; });
  kube::KubeflowJob job =
      decode_kubeflow_spec(object["spec"], static_cast<kube::KubeflowKind>(names - kube::kKubeflowKinds.begin()));
  job.metadata = decode_job_metadata(object);
  job.status.conditions = object["status"]["conditions"].list(decode_condition);
  object["status"]["replicaStatuses"].for_members([&job](std::string_view /*role*/, const Field& pods) {
    job.status.active |= pods["active"].int32().value_or(0) != 0;
  });
  return kube::to_any(job, improvements);
}

kube::AnyJob decode_train_job(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  const Field spec = object["spec"].mostly({"runtimeRef", "trainer", "runtimePatches", "suspend", "managedBy"});
  const Field runtime = spec.required("runtimeRef", "the name of a runtime");
  const Field trainer = spec["trainer"].mostly({"numNodes", "resourcesPerNode"});
  kube::TrainJob job{
      .metadata = decode_job_metadata(object),
      .runtime = {.name = runtime["name"].name(),
                  .namespaced = runtime["kind"]
                                    .choice<bool>({{"ClusterTrainingRuntime", false}, {"TrainingRuntime", true}})
                                    .value_or(false),
                  .num_nodes = trainer["numNodes"].optional([](const Field& nodes) { return decode_count(nodes, 1); }),
                  .resources_per_node = decode_resources(trainer["resourcesPerNode"])},
      .suspend = spec["suspend"].boolean().value_or(false),
      .managed_by = spec["managedBy"].name(),
      .conditions = object["status"]["conditions"].list(decode_condition),
      .jobs_status = object["status"]["jobsStatus"].list(decode_replicated_job_status)};
  spec["runtimePatches"].for_items([&job](const Field& patch) { decode_runtime_patch(patch, job.runtime.patches); });
  return kube::to_any(job, improvements);
}

kube::TrainingRuntime decode_training_runtime(const Field& object, Version /*version*/) {
  return decode_runtime(object, Scope::kNamespace);
}

kube::TrainingRuntime decode_cluster_training_runtime(const Field& object, Version /*version*/) {
  return decode_runtime(object, Scope::kCluster);
}

}  // namespace allot::cli::detail
