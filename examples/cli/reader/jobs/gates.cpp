#include "reader/jobs/gates.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/str_format.h>

#include "reader/text/text.hpp"

namespace allot::cli {
namespace detail {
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
    {"KueueDRAIntegration", [](kube::Configuration& of) { of.gates.dra = of.gates.dra_extended_resource = false; }},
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

const ObeyedGate* find_obeyed_gate(std::string_view name) {
  const auto* const found = std::ranges::find(kObeyedGates, name, &ObeyedGate::name);
  return found == kObeyedGates.end() ? nullptr : found;
}

bool is_switched_off(std::span<const GateSetting> settings, std::string_view name) {
  return std::ranges::any_of(settings, [name](const GateSetting& gate) { return gate.name == name && !gate.enabled; });
}

bool changes_decisions(const GateSetting& gate, bool has_topology) {
  if (const ObeyedGate* const obeyed = find_obeyed_gate(gate.name)) return gate.enabled != obeyed->standard;
  if (!has_topology && (gate.name.starts_with("TAS") || gate.name.starts_with("Skip"))) return false;
  return gate.enabled ? is_among(gate.name, kGatesOff) : is_among(gate.name, kGatesOn);
}

void check_device_gates(const GateSetting& off, std::span<const GateSetting> settings) {
  for (const char* name : {"KueueDRAIntegrationExtendedResource", "KueueDRAIntegrationPartitionableDevices"}) {
    if (is_switched_off(settings, name)) continue;
    off.place.reject(code::kInvalidValue,
                     absl::StrFormat("is off while %s is on, so Kueue does not start; switch both off", name));
  }
}

}  // namespace

bool is_gate(std::string_view name) {
  return find_obeyed_gate(name) != nullptr || is_among(name, kGatesOn) || is_among(name, kGatesOff) ||
         is_among(name, kGatesWithoutEffect);
}

void check_gates(std::span<const GateSetting> settings, const std::function<bool(std::string_view)>& take) {
  const bool has_topology = !is_switched_off(settings, "TopologyAwareScheduling");
  for (const GateSetting& gate : settings) {
    if (!is_gate(gate.name)) {
      gate.place.reject(code::kNotModelled,
                        absl::StrFormat("sets %s, a feature gate that Kueue v0.19.2 does not have, so it does not "
                                        "start; remove it",
                                        quote(gate.name)));
    }
    if (!changes_decisions(gate, has_topology)) continue;
    if (gate.name == "KueueDRAIntegration") check_device_gates(gate, settings);
    const bool can_obey = find_obeyed_gate(gate.name) != nullptr;
    if (can_obey && take && take(gate.name)) continue;
    gate.place.not_modelled(absl::StrFormat("the feature gate %s, switched %s%s,", quote(gate.name),
                                            gate.enabled ? "on" : "off",
                                            can_obey ? " by a flag and not in the Configuration's featureGates" : ""));
  }
}

}  // namespace detail

void flip_gate(std::string_view gate, kube::Configuration& configuration) {
  detail::find_obeyed_gate(gate)->flip(configuration);
}

}  // namespace allot::cli
