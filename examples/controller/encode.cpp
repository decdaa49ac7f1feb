#include "encode.hpp"

#include <absl/time/time.h>

namespace controller {
namespace {

namespace kube = allot::kube;

/// The fields that have a value.
Json object(std::initializer_list<std::pair<const char*, Json>> fields) {
  Json result = Json::object();
  for (const auto& [name, value] : fields) {
    if (!value.empty() && value != Json("")) result[name] = value;
  }
  return result;
}

Json json_of(std::integral auto number) { return number; }
Json json_of(allot::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}
template <class T>
Json json_of(const std::optional<T>& value);
template <class T>
Json json_of(const std::vector<T>& values);

Json json_of(const kube::Condition& condition) {
  using enum kube::ConditionStatus;
  const char* if_known = condition.status == kTrue ? "True" : "False";
  return {{"type", condition.type},
          {"status", condition.status == kUnknown ? "Unknown" : if_known},
          {"reason", condition.reason},
          {"message", condition.message},
          {"lastTransitionTime", json_of(condition.last_transition_time)}};
}

Json json_of(const kube::PodSetAssignment& pod_set) {
  Json usage;
  for (const auto& [resource, quantity] : pod_set.resource_usage) usage[resource] = to_string(quantity);
  return object({{"name", pod_set.name},
                 {"count", json_of(pod_set.count)},
                 {"flavors", pod_set.flavors},
                 {"resourceUsage", usage}});
}

Json json_of(const kube::Admission& admission) {
  return {{"clusterQueue", admission.cluster_queue}, {"podSetAssignments", json_of(admission.pod_set_assignments)}};
}

Json json_of(const kube::Toleration& toleration) {
  return object({{"key", toleration.key},
                 {"operator", toleration.op},
                 {"value", toleration.value},
                 {"effect", toleration.effect},
                 {"tolerationSeconds", json_of(toleration.toleration_seconds)}});
}

Json json_of(const kube::PodSetUpdate& update) {
  return object({{"name", update.name},
                 {"labels", update.labels},
                 {"annotations", update.annotations},
                 {"nodeSelector", update.node_selector},
                 {"tolerations", json_of(update.tolerations)}});
}

Json json_of(const kube::AdmissionCheckState& check) {
  Json result = object({{"name", check.name},
                        {"state", to_string(check.state)},
                        {"lastTransitionTime", json_of(check.last_transition_time)},
                        {"requeueAfterSeconds", json_of(check.requeue_after_seconds)},
                        {"retryCount", json_of(check.retry_count)},
                        {"podSetUpdates", json_of(check.pod_set_updates)}});
  result["message"] = check.message;
  return result;
}

Json json_of(const kube::RequeueState& state) {
  return {{"count", json_of(state.count)}, {"requeueAt", json_of(state.requeue_at)}};
}

Json json_of(const kube::EvictionCount& entry) {
  return {{"reason", entry.reason}, {"underlyingCause", entry.underlying_cause}, {"count", entry.count}};
}

Json json_of(const allot::PodSetCount& entry) { return {{"name", entry.name}, {"count", entry.count}}; }

Json json_of(const kube::OwnerReference& owner) {
  return {{"apiVersion", owner.api_version},
          {"kind", owner.kind},
          {"name", owner.name},
          {"uid", owner.uid},
          {"controller", owner.controller}};
}

Json json_of(const kube::PriorityClassRef& ref) {
  const bool of_pods = ref.kind == kube::PriorityClassKind::kPriorityClass;
  return {{"group", of_pods ? "scheduling.k8s.io" : "kueue.x-k8s.io"},
          {"kind", of_pods ? "PriorityClass" : "WorkloadPriorityClass"},
          {"name", ref.name}};
}

/// What starting a job may change.
Json json_of(const kube::PodTemplate& pod) {
  Json gates;
  for (const std::string& gate : pod.spec.scheduling_gates) gates.push_back({{"name", gate}});
  return {{"metadata", {{"labels", pod.labels}, {"annotations", pod.annotations}}},
          {"spec",
           {{"nodeSelector", pod.spec.node_selector},
            {"tolerations", json_of(pod.spec.tolerations)},
            {"schedulingGates", gates}}}};
}

template <class T>
Json json_of(const std::optional<T>& value) {
  return value ? json_of(*value) : Json();
}

template <class T>
Json json_of(const std::vector<T>& values) {
  Json result;
  for (const T& value : values) result.push_back(json_of(value));
  return result;
}

}  // namespace

Json encode(const kube::Workload& workload) {
  const kube::WorkloadSpec& spec = workload.spec;
  return {{"metadata", object({{"labels", workload.metadata.labels},
                               {"annotations", workload.metadata.annotations},
                               {"ownerReferences", json_of(workload.metadata.owner_references)}})},
          {"spec", object({{"queueName", spec.queue_name},
                           {"active", spec.active},
                           {"priority", json_of(spec.priority)},
                           {"priorityClassRef", json_of(spec.priority_class_ref)},
                           {"maximumExecutionTimeSeconds", json_of(spec.maximum_execution_time_seconds)}})}};
}

Json encode_pod_sets(const kube::Workload& workload, const Json& pod_template) {
  Json pod_sets;
  for (const kube::PodSet& pod_set : workload.spec.pod_sets) {
    Json pod{{"spec", pod_template.at("spec")}};
    pod["spec"].erase("nodeSelector");
    pod.merge_patch(json_of(pod_set.pod_template));
    pod_sets.push_back(object({{"name", pod_set.name},
                               {"count", pod_set.count},
                               {"minCount", json_of(pod_set.min_count)},
                               {"template", pod}}));
  }
  return pod_sets;
}

Json encode(const kube::WorkloadStatus& status) {
  return object({{"conditions", json_of(status.conditions)},
                 {"admission", json_of(status.admission)},
                 {"admissionChecks", json_of(status.admission_checks)},
                 {"reclaimablePods", json_of(status.reclaimable_pods)},
                 {"requeueState", json_of(status.requeue_state)},
                 {"accumulatedPastExecutionTimeSeconds", json_of(status.accumulated_past_execution_time_seconds)},
                 {"clusterName", status.cluster_name},
                 {"nominatedClusterNames", status.nominated_cluster_names},
                 {"schedulingStats", object({{"evictions", json_of(status.evictions)}})}});
}

Json encode(const kube::Job& job) {
  return {{"metadata", {{"annotations", job.metadata.annotations}}},
          {"spec", object({{"suspend", job.spec.suspend},
                           {"parallelism", job.spec.parallelism},
                           {"completions", json_of(job.spec.completions)},
                           {"template", json_of(job.spec.pod_template)}})}};
}

Json difference(const Json& before, const Json& after) {
  if (!before.is_object() || !after.is_object()) return after;
  Json patch = Json::object();
  for (const auto& field : before.items()) {
    if (!after.contains(field.key())) patch[field.key()] = nullptr;
  }
  for (const auto& field : after.items()) {
    const Json old = before.value(field.key(), Json());
    if (old != field.value()) patch[field.key()] = difference(old, field.value());
  }
  return patch;
}

}  // namespace controller
