// Kueue's Configuration, in both of its API versions.
#include <cmath>

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include "allot/kube/domain.hpp"

#include "reader/jobs/decode_jobs.hpp"
#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {
namespace {

// In v1beta1 a section has a switch. In v1beta2 it is on by being there.
bool is_enabled(const Field& section, Version version) {
  const Field enable = section["enable"];
  if (version != Version::kV1Beta2) return enable.boolean().value_or(false);
  if (enable) {
    enable.reject(code::kUnknownField,
                  "belongs to v1beta1, so Kueue does not start; in v1beta2 the section is on if it is there");
  }
  return static_cast<bool>(section);
}

std::optional<FairSharing> decode_fair_sharing(const Field& field, Version version, bool needs_strategies) {
  using enum FairStrategy;
  if (!is_enabled(field.only({"preemptionStrategies", "enable"}), version)) return std::nullopt;
  constexpr std::string_view kExpected = "LessThanOrEqualToFinalShare, LessThanInitialShare, or both in that order";
  const Field list =
      needs_strategies ? field.required("preemptionStrategies", kExpected) : field["preemptionStrategies"];
  const auto strategies = list.list([](const Field& item) {
    return item.choice<FairStrategy>({{"LessThanOrEqualToFinalShare", kLessThanOrEqualToFinalShare},
                                      {"LessThanInitialShare", kLessThanInitialShare}});
  });
  if (strategies.size() == 1) return FairSharing{strategies[0].value_or(kBoth)};
  const bool both =
      strategies.size() == 2 && strategies[0] != kLessThanInitialShare && strategies[1] != kLessThanOrEqualToFinalShare;
  if (strategies.empty() ? needs_strategies : !both) list.refuse(code::kInvalidValue, kExpected);
  return FairSharing{kBoth};
}

std::optional<WaitForPodsReady> decode_wait_for_pods_ready(const Field& field, Version version, bool on_by_default) {
  if (!field && on_by_default) return WaitForPodsReady();
  field.only({"timeout", "recoveryTimeout", "blockAdmission", "requeuingStrategy", "enable"});
  if (!is_enabled(field, version)) return std::nullopt;
  const Field requeuing = field["requeuingStrategy"];
  requeuing.only({"timestamp", "backoffLimitCount", "backoffBaseSeconds", "backoffMaxSeconds"});
  WaitForPodsReady wait{
      .recovery_timeout = field["recoveryTimeout"].duration(),
      // v1beta1 takes the default from `enable`.
      .block_admission = field["blockAdmission"].boolean().value_or(version != Version::kV1Beta2),
      .requeue_by_creation =
          requeuing["timestamp"].choice<bool>({{"Eviction", false}, {"Creation", true}}).value_or(false),
      .backoff_limit = requeuing["backoffLimitCount"].int32()};
  if (version != Version::kV1Beta2) wait.timeout = Seconds{5 * 60};
  if (const auto timeout = field["timeout"].duration(); timeout && *timeout != Seconds{0}) wait.timeout = *timeout;
  if (const auto base = requeuing["backoffBaseSeconds"].int32()) wait.backoff_base = Seconds{*base};
  if (const auto most = requeuing["backoffMaxSeconds"].int32()) wait.backoff_max = Seconds{*most};
  return wait;
}

AdmissionFairSharing decode_admission_fair_sharing(const Field& field) {
  field.only({"usageHalfLifeTime", "usageSamplingInterval", "resourceWeights"});
  AdmissionFairSharing sharing{.half_life = field["usageHalfLifeTime"].duration().value_or(Seconds{0})};
  const Seconds interval = field["usageSamplingInterval"].duration().value_or(Seconds{0});
  if (interval != Seconds{0}) sharing.sampling_interval = interval;
  field["resourceWeights"].for_members([&](std::string_view resource, const Field& value) {
    // Not a quantity, which has only nine decimal places: a weight for bytes needs more.
    double weight = 0;
    if (!absl::SimpleAtod(std::string(value.node().text()), &weight) || !std::isfinite(weight)) {
      value.refuse(code::kInvalidValue, "a plain number, such as 1 or 0.5");
    }
    sharing.resource_weights.push_back({std::string(resource), weight});
  });
  return sharing;
}

kube::ResourceTransformation decode_transformation(const Field& field) {
  field.only({"input", "strategy", "multiplyBy", "outputs"});
  return {.input = field.required("input", "a resource name").name(),
          .replace = field["strategy"].choice<bool>({{"Retain", false}, {"Replace", true}}).value_or(false),
          .multiply_by = field["multiplyBy"].name(),
          .outputs = decode_resource_list(field["outputs"])};
}

kube::ResourceSettings decode_resource_settings(const Field& field) {
  field.only({"excludeResourcePrefixes", "transformations", "quotaCheckStrategy", "deviceClassMappings"});
  return {.exclude_resource_prefixes = field["excludeResourcePrefixes"].names(),
          .transformations = field["transformations"].list(decode_transformation),
          .ignore_undeclared = field["quotaCheckStrategy"]
                                   .choice<bool>({{"BlockUndeclared", false}, {"IgnoreUndeclared", true}})
                                   .value_or(false)};
}

kube::MultiKueueSettings decode_multi_kueue(const Field& field) {
  field.mostly({"dispatcherName", "incrementalDispatcherConfig", "workerLostTimeout", "origin", "gcInterval"});
  const kube::MultiKueueSettings defaults;
  return {.dispatcher_name = field["dispatcherName"].name(defaults.dispatcher_name),
          .step_size = field["incrementalDispatcherConfig"].mostly({"stepSize"})["stepSize"].int32().value_or(
              defaults.step_size),
          .worker_lost_timeout = field["workerLostTimeout"].duration().value_or(defaults.worker_lost_timeout),
          .origin = field["origin"].name(defaults.origin),
          .gc_interval = field["gcInterval"].duration().value_or(defaults.gc_interval)};
}

// A scenario's is lenient, and has only what it names. One of v1beta1 has switches.
kube::Configuration decode_settings(const Field& object, Version version, bool is_v1beta2_file) {
  object.only({"apiVersion",
               "kind",
               "fairSharing",
               "waitForPodsReady",
               "resources",
               "manageJobsWithoutQueueName",
               "managedJobsNamespaceSelector",
               "multiKueue",
               "integrations",
               "namespace",
               "featureGates",
               "admissionFairSharing",
               "objectRetentionPolicies",
               "queueVisibility",
               "visibilityServer",
               "clientConnection",
               "controller",
               "health",
               "internalCertManagement",
               "leaderElection",
               "metrics",
               "pprofBindAddress",
               "tls",
               "webhook"});

  kube::Configuration configuration{
      .fair_sharing = decode_fair_sharing(object["fairSharing"], version, is_v1beta2_file),
      .wait_for_pods_ready = decode_wait_for_pods_ready(object["waitForPodsReady"], version, is_v1beta2_file),
      .resources = decode_resource_settings(object["resources"]),
      .manage_jobs_without_queue_name = object["manageJobsWithoutQueueName"].boolean().value_or(false),
      .managed_jobs_namespace_selector = object["managedJobsNamespaceSelector"].optional(decode_selector),
      .multi_kueue = decode_multi_kueue(object["multiKueue"]),
      .label_keys_to_copy = object["integrations"]["labelKeysToCopy"].names(),
      .ns = object["namespace"].name(kube::Configuration().ns)};
  configuration.admission_fair_sharing = object["admissionFairSharing"].optional(decode_admission_fair_sharing);
  decode_job_settings(object, configuration);
  return configuration;
}

}  // namespace

kube::Configuration decode_configuration(const Field& object, Version version) {
  kube::Configuration configuration = decode_settings(object, version, version == Version::kV1Beta2);
  for (const std::string& name : {std::string("kube-system"), configuration.ns}) {
    if (!kube::Domain::admits(configuration.managed_jobs_namespace_selector, name, {})) continue;
    object["managedJobsNamespaceSelector"].reject(
        code::kInvalidValue,
        absl::StrFormat("matches the namespace %s, so Kueue does not start; exclude it with a NotIn on "
                        "kubernetes.io/metadata.name",
                        name));
    break;
  }
  return configuration;
}

kube::Configuration decode_scenario_configuration(const Field& config) {
  kube::Configuration configuration = decode_settings(config, Version::kV1Beta2, false);
  configuration.improvements = Improvements::none();  // a scenario records Kueue
  return configuration;
}

}  // namespace allot::cli::detail
