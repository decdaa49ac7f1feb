#include "reader/jobs/gates.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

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

bool changes_decisions(const GateSetting& gate, bool has_topology) {
  if (const ObeyedGate* const obeyed = find_obeyed_gate(gate.name)) return gate.enabled != obeyed->standard;
  if (!has_topology && (gate.name.starts_with("TAS") || gate.name.starts_with("Skip"))) return false;
  return gate.enabled ? is_among(gate.name, kGatesOff) : is_among(gate.name, kGatesOn);
}

bool is_on(std::span<const GateSetting> settings, std::string_view name) {
  const auto set = std::ranges::find(settings, name, &GateSetting::name);
  return set == settings.end() ? !is_among(name, kGatesOff) : set->enabled;
}

// Kueue does not start if one of these is on while `gate` is off.
std::vector<std::string_view> dependents_of(std::string_view gate) {
  if (gate == "KueueDRAIntegration") {
    return {"KueueDRAIntegrationExtendedResource", "KueueDRAIntegrationPartitionableDevices"};
  }
  if (gate == "ElasticJobsViaWorkloadSlices") return {"ElasticJobsViaWorkloadSlicesWithTAS"};
  if (gate == "TASFailedNodeReplacement") return {"TASFailedNodeReplacementFailFast", "TASReplaceNodeOnPodTermination"};
  if (gate != "TopologyAwareScheduling") return {};
  return {"ElasticJobsViaWorkloadSlicesWithTAS",
          "TASBalancedPlacement",
          "TASFailedNodeReplacement",
          "TASFailedNodeReplacementFailFast",
          "TASHandleOverlappingFlavors",
          "TASMultiLayerTopology",
          "TASProfileMixed",
          "TASRecomputeAssignmentWithinSchedulingCycle",
          "TASReplaceNodeOnNodeTaints",
          "TASReplaceNodeOnPodTermination",
          "TASRespectNodeAffinityPreferred"};
}

void check_dependents(const GateSetting& off, std::span<const GateSetting> settings) {
  std::vector<std::string_view> names = dependents_of(off.name);
  std::erase_if(names, [settings](std::string_view name) { return !is_on(settings, name); });
  if (names.empty()) return;
  off.place.reject(
      code::kInvalidValue,
      absl::StrFormat("is off while gates that need it are on, so Kueue does not start; also switch off %s",
                      absl::StrJoin(names, ", ", [](std::string* out, auto name) { out->append(name); })));
}

}  // namespace

bool is_gate(std::string_view name) {
  return find_obeyed_gate(name) != nullptr || is_among(name, kGatesOn) || is_among(name, kGatesOff) ||
         is_among(name, kGatesWithoutEffect);
}

void check_gates(std::span<const GateSetting> settings, const std::function<bool(std::string_view)>& take) {
  const bool has_topology = is_on(settings, "TopologyAwareScheduling");
  for (const GateSetting& gate : settings) {
    if (!is_gate(gate.name)) {
      gate.place.reject(code::kNotModelled,
                        absl::StrFormat("sets %s, a feature gate that Kueue v0.19.2 does not have, so it does not "
                                        "start; remove it",
                                        quote(gate.name)));
    }
    if (!gate.enabled) check_dependents(gate, settings);
    if (!changes_decisions(gate, has_topology)) continue;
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
