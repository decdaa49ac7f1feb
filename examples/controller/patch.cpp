#include "patch.hpp"

#include <absl/time/time.h>
#include <nlohmann/json.hpp>

namespace controller {
namespace {

namespace kube = allot::kube;
using Json = nlohmann::json;

/// The fields that have a value.
Json object(std::initializer_list<std::pair<const char*, Json>> fields) {
  Json result = Json::object();
  for (const auto& [name, value] : fields) {
    if (!value.empty() && value != Json("")) result[name] = value;
  }
  return result;
}

Json encode(std::integral auto number) { return number; }
Json encode(allot::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}
template <class T>
Json encode(const std::optional<T>& value);
template <class T>
Json encode(const std::vector<T>& values);

Json encode(const kube::Condition& condition) {
  using enum kube::ConditionStatus;
  const char* if_known = condition.status == kTrue ? "True" : "False";
  return {{"type", condition.type},
          {"status", condition.status == kUnknown ? "Unknown" : if_known},
          {"reason", condition.reason},
          {"message", condition.message},
          {"lastTransitionTime", encode(condition.last_transition_time)}};
}

Json encode(const kube::PodSetAssignment& pod_set) {
  Json usage;
  for (const auto& [resource, quantity] : pod_set.resource_usage) usage[resource] = to_string(quantity);
  return object({{"name", pod_set.name},
                 {"count", encode(pod_set.count)},
                 {"flavors", pod_set.flavors},
                 {"resourceUsage", usage}});
}

Json encode(const kube::Admission& admission) {
  return {{"clusterQueue", admission.cluster_queue}, {"podSetAssignments", encode(admission.pod_set_assignments)}};
}

Json encode(const kube::Toleration& toleration) {
  return object({{"key", toleration.key},
                 {"operator", toleration.op},
                 {"value", toleration.value},
                 {"effect", toleration.effect},
                 {"tolerationSeconds", encode(toleration.toleration_seconds)}});
}

Json encode(const kube::PodSetUpdate& update) {
  return object({{"name", update.name},
                 {"labels", update.labels},
                 {"annotations", update.annotations},
                 {"nodeSelector", update.node_selector},
                 {"tolerations", encode(update.tolerations)}});
}

Json encode(const kube::AdmissionCheckState& check) {
  Json result = object({{"name", check.name},
                        {"state", to_string(check.state)},
                        {"lastTransitionTime", encode(check.last_transition_time)},
                        {"requeueAfterSeconds", encode(check.requeue_after_seconds)},
                        {"retryCount", encode(check.retry_count)},
                        {"podSetUpdates", encode(check.pod_set_updates)}});
  result["message"] = check.message;
  return result;
}

Json encode(const kube::RequeueState& state) {
  return {{"count", encode(state.count)}, {"requeueAt", encode(state.requeue_at)}};
}

Json encode(const kube::EvictionCount& entry) {
  return {{"reason", entry.reason}, {"underlyingCause", entry.underlying_cause}, {"count", entry.count}};
}

template <class T>
Json encode(const std::optional<T>& value) {
  return value ? encode(*value) : Json();
}

template <class T>
Json encode(const std::vector<T>& values) {
  Json result;
  for (const T& value : values) result.push_back(encode(value));
  return result;
}

/// The fields that the scheduler writes. In a merge patch, null removes one.
Json encode(const kube::WorkloadStatus& status) {
  return {{"conditions", encode(status.conditions)},
          {"admission", encode(status.admission)},
          {"admissionChecks", encode(status.admission_checks)},
          {"requeueState", encode(status.requeue_state)},
          {"accumulatedPastExecutionTimeSeconds", encode(status.accumulated_past_execution_time_seconds)},
          {"clusterName", status.cluster_name.empty() ? Json() : Json(status.cluster_name)},
          {"nominatedClusterNames", status.nominated_cluster_names},
          {"schedulingStats", {{"evictions", encode(status.evictions)}}}};
}

}  // namespace

std::string make_patch(const kube::Workload& stored, const kube::Workload& wanted) {
  Json patch{{"metadata", object({{"namespace", stored.metadata.ns},
                                  {"name", stored.metadata.name},
                                  {"resourceVersion", stored.metadata.resource_version}})}};
  if (wanted.spec.active != stored.spec.active) patch["spec"]["active"] = wanted.spec.active;
  const Json before = encode(stored.status);
  const Json after = encode(wanted.status);
  for (const auto& field : after.items()) {
    if (field.value() != before.at(field.key())) patch["status"][field.key()] = field.value();
  }
  return patch.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace controller
