// The integrations, device classes and feature gates of Kueue's Configuration: docs/rules/job-types.md 1, 11 and 12.
#include <algorithm>
#include <array>
#include <span>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "reader/jobs/decode_jobs.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

struct ObeyedGate {
  std::string_view name;
  void (*flip)(kube::Configuration&);
  bool standard = true;
};

template <bool kube::FeatureGates::* kGate>
void switch_off(kube::Configuration& configuration) {
  configuration.gates.*kGate = false;
}

constexpr auto kObeyedGates = std::to_array<ObeyedGate>({
    {"PartialAdmission", switch_off<&kube::FeatureGates::partial_admission>},
    {"ReclaimablePods", switch_off<&kube::FeatureGates::reclaimable_pods>},
    {"ElasticJobsViaWorkloadSlices", switch_off<&kube::FeatureGates::elastic_jobs>},
    {"AdmissionGatedBy", switch_off<&kube::FeatureGates::admission_gated_by>},
    {"TopologyAwareScheduling", switch_off<&kube::FeatureGates::topology_aware_scheduling>},
    {"MultiKueue", switch_off<&kube::FeatureGates::multi_kueue>},
    {"KueueDRAIntegration", switch_off<&kube::FeatureGates::dra>},
    {"KueueDRAIntegrationExtendedResource", switch_off<&kube::FeatureGates::dra_extended_resource>},
    {"KueueDRARejectWorkloadsWhenDRADisabled", switch_off<&kube::FeatureGates::dra_rejects_when_off>},
    {"FinishOrphanedWorkloads", switch_off<&kube::FeatureGates::finish_orphaned_workloads>},
    {"WorkloadIdentifierAnnotations", switch_off<&kube::FeatureGates::workload_identifier_annotations>},
    {"QuotaCheckStrategy", [](kube::Configuration& of) { of.resources.ignore_undeclared = false; }},
    {"AdmissionFairSharing", [](kube::Configuration& of) { of.admission_fair_sharing.reset(); }},
    {"DisableWaitForPodsReady", [](kube::Configuration& of) { of.wait_for_pods_ready.reset(); }, false},
});

// The other gates of Kueue v0.19.2 that change decisions, by their default.
constexpr auto kGatesOn = std::to_array<std::string_view>(
    {"FairSharingPreemptWithinNominal", "FairSharingPrioritizeNonBorrowing", "FlavorFungibility",
     "FlavorFungibilityPreserveScanProgress", "PrioritySortingWithinCohort", "SchedulingEquivalenceHashing",
     "TASFailedNodeReplacement", "TASFailedNodeReplacementFailFast", "TASHandleOverlappingFlavors",
     "TASMultiLayerTopology", "TASProfileMixed", "TASRecomputeAssignmentWithinSchedulingCycle",
     "TASReplaceNodeOnNodeTaints", "TASReplaceNodeOnPodTermination", "SkipReassignmentForPodOwnedWorkloads"});
constexpr auto kGatesOff = std::to_array<std::string_view>(
    {"ConcurrentAdmission", "ElasticJobsViaWorkloadSlicesWithTAS", "FastQuotaReleaseInPodIntegration",
     "KueueDRAIntegrationConsumableCapacity", "MultiKueueManagerQuotaAutomation", "MultiKueueOrchestratedPreemption",
     "PrioritizePreemptorWorkloads", "PriorityBoost", "RecomputeAssignmentUponPreemptionTargetsOverlap",
     "RejectUpdatesToCQWithInvalidOnFlavors", "SchedulerLibraryIntegration", "SchedulerLongRequeueInterval",
     "SchedulerTimestampPreemptionBuffer", "TASBalancedPlacement", "TASReplaceNodeDueToNotReadyOverFixedTime",
     "TASRespectNodeAffinityPreferred", "WorkloadPriorityClassDefaulting"});
// These change no answer of the command, or only allow a setting.
constexpr auto kGatesWithoutEffect =
    std::to_array<std::string_view>({"AssignQueueLabelsForPods",
                                     "CleanupProvisioningRequestsOnEviction",
                                     "CustomMetricLabels",
                                     "DeferRayServiceFinalizationForRedisCleanup",
                                     "FailureRecoveryPolicy",
                                     "KueueDRAIntegrationPartitionableDevices",
                                     "LocalQueueMetrics",
                                     "ManagedJobsNamespaceSelectorAlwaysRespected",
                                     "MetricForWorkloadCreationLatency",
                                     "MetricsForCohorts",
                                     "MultiKueueAdaptersForCustomJobs",
                                     "MultiKueueAllowInsecureKubeconfigs",
                                     "MultiKueueClusterProfile",
                                     "MultiKueueIncrementalDispatcherConfig",
                                     "MultiKueueIncrementalDispatcherRespectConfigOrder",
                                     "MultiKueueKubeConfigPathValidation",
                                     "MultiKueueRedoAdmissionOnEvictionInWorker",
                                     "MultiKueueWaitForWorkloadAdmitted",
                                     "RemoveFinalizersWithStrictPatch",
                                     "ShortWorkloadNames",
                                     "SkipFinalizersForPodsSuspendedByParent",
                                     "SparkApplicationIntegration",
                                     "TASAssignmentsEncodingByHostnamePrefix",
                                     "TASCacheNodeMatchResults",
                                     "TASCacheTopologyTree",
                                     "TASCachingRemainingResources",
                                     "TLSOptions",
                                     "UnadmittedWorkloadsExplicitStatus",
                                     "UnadmittedWorkloadsObservability",
                                     "VectorizedResourceRequests",
                                     "VisibilityOnDemand",
                                     "WorkloadRequestUseMergePatch",
                                     "WorkloadValidateResourcesAreNonNegative"});

bool is_among(std::string_view gate, std::span<const std::string_view> gates) {
  return std::ranges::find(gates, gate) != gates.end();
}

void decode_gates(const Field& gates, kube::Configuration& configuration) {
  const bool no_topology = gates["TopologyAwareScheduling"].boolean() == false;
  gates.for_members([&](std::string_view name, const Field& value) {
    const std::optional<bool> enabled = value.boolean();
    const auto* obeyed = std::ranges::find(kObeyedGates, name, &ObeyedGate::name);
    if (!enabled) return;
    if (obeyed != kObeyedGates.end()) {
      if (*enabled != obeyed->standard) obeyed->flip(configuration);
    } else if (!no_topology || !is_among(name, kGatesOn) || !(name.starts_with("TAS") || name.starts_with("Skip"))) {
      check_feature_gate(value, name, *enabled);
    }
  });
  if (configuration.gates.dra) return;
  configuration.gates.dra_extended_resource = false;
  for (const char* name : {"KueueDRAIntegrationExtendedResource", "KueueDRAIntegrationPartitionableDevices"}) {
    if (gates[name].boolean() == false) continue;
    gates["KueueDRAIntegration"].reject(
        code::kInvalidValue, absl::StrFormat("is off while %s is on, so Kueue does not start; switch both off", name));
  }
}

void add_kind(const Field& place, std::string kind, std::vector<std::string>& kinds) {
  if (std::ranges::find(kinds, kind) == kinds.end()) return kinds.push_back(std::move(kind));
  place.reject(code::kInvalidValue, "names a kind for the second time, so Kueue does not start");
}

std::vector<std::string> decode_frameworks(const Field& integrations, bool allows_spark) {
  std::vector<std::string_view> known;
  for (const kube::JobKind& kind : kube::kJobKinds) {
    if (!kind.framework.empty()) known.push_back(kind.framework);
  }
  std::vector<std::string> kinds;
  integrations["frameworks"].capped(known.size()).for_items([&](const Field& item) {
    const std::string name = item.name();
    const auto* kind = std::ranges::find(kube::kJobKinds, name, &kube::JobKind::framework);
    if (name.empty() || kind == kube::kJobKinds.end()) {
      const std::optional<std::string_view> meant = near_miss(name, known);
      return item.reject(code::kInvalidValue,
                         absl::StrFormat("is %s, which Kueue v0.19.2 does not have, so it does not start; expected %s",
                                         quote(name), meant ? std::string(*meant) : one_of(known)));
    }
    if (kind->kind == "SparkApplication" && !allows_spark) {
      item.warn(code::kInvalidValue, "needs the feature gate SparkApplicationIntegration, here or in Kueue's flags");
    }
    add_kind(item, kube::group_and_kind(*kind), kinds);
  });
  if (integrations.node()["frameworks"].size() == 0) kinds = {"batch/Job"};
  integrations["externalFrameworks"].capped(100).for_items([&](const Field& item) {
    const std::vector<std::string> parts = absl::StrSplit(item.name(), absl::MaxSplits('.', 2));
    if (parts.size() < 3)
      return item.refuse(code::kInvalidValue, "Kind.version.group, such as Workflow.v1.example.com");
    add_kind(item, absl::StrFormat("%s/%s", parts[2], parts[0]), kinds);
  });
  return kinds;
}

kube::DeviceClassMapping decode_mapping(const Field& field) {
  field.only({"name", "deviceClassNames", "sources"});
  field["sources"].not_modelled("charging for a partition of a device");
  return {.name = field["name"].name(), .device_class_names = field["deviceClassNames"].capped(8).names()};
}

}  // namespace

void check_feature_gate(const Field& place, std::string_view gate, bool enabled) {
  const auto* obeyed = std::ranges::find(kObeyedGates, gate, &ObeyedGate::name);
  const bool is_obeyed = obeyed != kObeyedGates.end();
  if (is_among(gate, kGatesWithoutEffect) ||
      is_among(gate, enabled ? std::span<const std::string_view>(kGatesOn) : kGatesOff) ||
      (is_obeyed && obeyed->standard == enabled)) {
    return;
  }
  if (!is_obeyed && !is_among(gate, kGatesOn) && !is_among(gate, kGatesOff)) {
    return place.reject(
        code::kNotModelled,
        absl::StrFormat("sets %s, a feature gate that Kueue v0.19.2 does not have, so it does not start; "
                        "remove it",
                        quote(gate)));
  }
  place.not_modelled(absl::StrFormat("the feature gate %s, switched %s%s,", quote(gate), enabled ? "on" : "off",
                                     is_obeyed ? " by a flag and not in the Configuration's featureGates" : ""));
}

void decode_job_settings(const Field& object, kube::Configuration& configuration) {
  const Field gates = object["featureGates"];
  const Field integrations = object["integrations"].mostly({"frameworks", "externalFrameworks", "labelKeysToCopy"});
  configuration.job_kinds = decode_frameworks(integrations, gates["SparkApplicationIntegration"].boolean() == true);
  configuration.resources.device_class_mappings =
      object["resources"]["deviceClassMappings"].capped(16).list(decode_mapping);
  decode_gates(gates, configuration);
}

}  // namespace allot::cli::detail
