// A Pod, and the kinds that are queued through their pods.
#include "allot/kube/jobs/kinds/apps.hpp"
#include "allot/kube/jobs/kinds/leader_worker_set.hpp"
#include "allot/kube/jobs/kinds/pod.hpp"
#include "allot/kube/jobs/pod_group.hpp"

#include "reader/jobs/parts.hpp"

namespace allot::cli::detail {
namespace {

template <class Kind>
Kind decode_replicated_pods(const Field& object) {
  const Field spec = object["spec"].mostly({"replicas", "template"});
  return {.metadata = decode_job_metadata(object),
          .replicas = decode_count(spec["replicas"], 1),
          .pod_template = decode_pod_template(spec["template"]),
          .ready_replicas = decode_count(object["status"]["readyReplicas"], 0)};
}

}  // namespace

kube::Pod decode_pod(const Field& object, Version /*version*/) {
  return {.metadata = decode_job_metadata(object),
          .spec = decode_pod_spec(object["spec"]),
          .state = {.node_name = object["spec"]["nodeName"].name(),
                    .phase = object["status"]["phase"].name(),
                    .conditions = object["status"]["conditions"].list(decode_condition)}};
}

kube::AnyJob decode_any_pod(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  kube::AnyJob pod = kube::to_any(decode_pod(object, {}), improvements);
  if (!kube::group_name(pod).empty() && !pod.metadata.annotations.contains(kube::kRoleHashAnnotation)) {
    pod.metadata.annotations.emplace(kube::kRoleHashAnnotation,
                                     role_hash(object.node()["spec"], pod.pod_sets.front().pod_template.spec));
  }
  return pod;
}

kube::AnyJob decode_apps_kind(const Field& object, const kube::JobKind& kind, const Improvements& improvements) {
  if (kind.kind == "Deployment") return kube::to_any(decode_replicated_pods<kube::Deployment>(object), improvements);
  if (kind.kind == "StatefulSet") return kube::to_any(decode_replicated_pods<kube::StatefulSet>(object), improvements);
  const Field on_pods = object["spec"]["template"]["metadata"]["labels"][kube::kQueueNameLabel];
  if (!object["metadata"]["ownerReferences"]) on_pods.not_modelled("a ReplicaSet that queues pods by itself");
  return kube::to_any(kube::ReplicaSet{decode_envelope(object, Scope::kNamespace)}, improvements);
}

kube::AnyJob decode_leader_worker_set(const Field& object, const kube::JobKind& /*kind*/,
                                      const Improvements& improvements) {
  const Field spec = object["spec"].mostly({"replicas", "leaderWorkerTemplate"});
  const Field group = spec["leaderWorkerTemplate"].mostly({"size", "leaderTemplate", "workerTemplate"});
  const Node surge = spec.node()["rolloutStrategy"]["rollingUpdateConfiguration"]["maxSurge"];
  const Field status = object["status"];
  const kube::LeaderWorkerSet set{
      .metadata = decode_job_metadata(object),
      .replicas = decode_count(spec["replicas"], 1),
      .size = decode_count(group["size"], 1),
      .leader_template = group["leaderTemplate"].optional(decode_pod_template),
      .worker_template = decode_pod_template(group.required("workerTemplate", "a pod template")),
      .ready_replicas = decode_count(status["readyReplicas"], 0),
      .surge_replicas = surge && surge.text() != "0" && surge.text() != "0%" ? decode_count(status["replicas"], 0) : 0};
  return kube::to_any(set, improvements);
}

}  // namespace allot::cli::detail
