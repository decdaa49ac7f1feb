#include "case.hpp"

#include <set>
#include <stdexcept>
#include <utility>

#include <absl/time/time.h>

namespace allot::vectors {
namespace {

template <class Object>
void apply_all(Node list, kube::Catalog& catalog) {
  for (const Node node : list) catalog.apply(decode<Object>(node));
}

kube::Configuration configuration_of(Node in) {
  kube::Configuration configuration{.improvements = Improvements::none()};
  configuration.manage_jobs_without_queue_name = in["manageJobsWithoutQueueName"].boolean().value_or(false);
  if (in["namespaceExcluded"].boolean().value_or(false)) configuration.ns = in["job"]["metadata"]["namespace"].text();
  kube::MultiKueueSettings& settings = configuration.multi_kueue;
  if (in["dispatcher"].text() == "Incremental") settings.dispatcher_name = kube::kIncrementalDispatcher;
  if (in["dispatcher"].text() == "External") settings.dispatcher_name = "example.com/dispatcher";
  if (const auto step = in["stepSize"].integer()) settings.step_size = static_cast<std::int32_t>(*step);
  if (const auto seconds = in["workerLostTimeoutSeconds"].integer()) settings.worker_lost_timeout = Seconds(*seconds);
  return configuration;
}

}  // namespace

kube::Catalog catalog_of(Node in) {
  kube::Catalog catalog(configuration_of(in));
  apply_all<kube::LocalQueue>(in["localQueues"], catalog);
  apply_all<kube::ClusterQueue>(in["clusterQueues"], catalog);
  apply_all<kube::AdmissionCheck>(in["admissionChecks"], catalog);
  apply_all<kube::ResourceFlavor>(in["flavors"], catalog);
  apply_all<kube::PriorityClass>(in["priorityClasses"], catalog);
  apply_all<kube::WorkloadPriorityClass>(in["workloadPriorityClasses"], catalog);
  apply_all<kube::LimitRange>(in["limitRanges"], catalog);
  apply_all<kube::RuntimeClass>(in["runtimeClasses"], catalog);
  apply_all<kube::DeviceClass>(in["deviceClasses"], catalog);
  apply_all<kube::ResourceClaimTemplate>(in["resourceClaimTemplates"], catalog);
  apply_all<kube::TrainingRuntime>(in["trainingRuntimes"], catalog);
  return catalog;
}

std::vector<kube::Workload> workloads_of(Node in) {
  std::vector<kube::Workload> workloads;
  if (in["workload"]) workloads.push_back(decode<kube::Workload>(in["workload"]));
  for (const Node node : in["workloads"]) workloads.push_back(decode<kube::Workload>(node));
  return workloads;
}

std::optional<Time> time_of(Node node) {
  if (!node) return std::nullopt;
  absl::Time time;
  std::string problem;
  if (!absl::ParseTime(absl::RFC3339_sec, std::string(node.text()), &time, &problem)) throw std::runtime_error(problem);
  return Time(Seconds(absl::ToUnixSeconds(time)));
}

// Where a case gives no time, none shows in its output.
Time now_of(Node in) { return time_of(in["now"]).value_or(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1)); }

std::string time_text(Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

void set_if(Json& out, const char* key, Json value) {
  if (!value.empty() && value != Json(false) && value != Json("")) out[key] = std::move(value);
}

Json fields_of(const std::vector<Error>& errors) {
  std::set<std::string> fields;
  for (const Error& error : errors) fields.insert(error.path);
  return fields;
}

Json failure(const std::vector<Error>& errors, Json out) {
  const Json fields = fields_of(errors);
  out["error"] = true;
  out["field"] = fields.front();
  if (fields.size() > 1) out["fields"] = fields;
  return out;
}

Json verdict(const std::vector<Error>& errors) { return errors.empty() ? Json{{"ok", true}} : failure(errors); }

Json counts_of(const kube::Workload& workload) {
  Json counts = Json::array();
  for (const kube::PodSet& pod_set : workload.spec.pod_sets) counts.push_back(pod_set.count);
  return counts;
}

Json workload_json(const kube::Workload& workload) {
  const kube::WorkloadSpec& spec = workload.spec;
  Json out{{"name", workload.metadata.name}, {"priority", spec.priority.value_or(0)}};
  if (const auto& ref = spec.priority_class_ref) {
    const bool of_pods = ref->kind == kube::PriorityClassKind::kPriorityClass;
    out["priorityClassRef"] = {{"group", of_pods ? "scheduling.k8s.io" : "kueue.x-k8s.io"},
                               {"kind", of_pods ? "PriorityClass" : "WorkloadPriorityClass"},
                               {"name", ref->name}};
  }
  set_if(out, "queueName", spec.queue_name);
  set_if(out, "maximumExecutionTimeSeconds", or_null(spec.maximum_execution_time_seconds));
  return out;
}

Json tolerations_json(const std::vector<kube::Toleration>& tolerations) {
  Json out = Json::array();
  for (const kube::Toleration& toleration : tolerations) {
    Json& entry = out.emplace_back(Json::object());
    set_if(entry, "key", toleration.key);
    set_if(entry, "operator", toleration.op);
    set_if(entry, "value", toleration.value);
    set_if(entry, "effect", toleration.effect);
    set_if(entry, "tolerationSeconds", or_null(toleration.toleration_seconds));
  }
  return out;
}

Json reason_of(const kube::Workload& workload, std::string_view type) {
  const kube::Condition* condition = kube::true_condition(workload.status.conditions, type);
  return condition == nullptr ? Json() : Json(condition->reason);
}

}  // namespace allot::vectors
