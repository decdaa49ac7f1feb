// What an administrator applies, in each of its API versions: docs/rules/validation.md 2 to 7 and 10.
#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {
namespace {

// The schema lets such a name be absent, but not empty.
std::string decode_reference(const Field& field) {
  if (field.node().is_string() && field.node().text().empty()) {
    field.reject(code::kInvalidValue, "is empty, which a cluster refuses; give a name, or leave the field out");
  }
  return field.name();
}

kube::ResourceQuota decode_quota(const Field& field) {
  field.only({"name", "nominalQuota", "borrowingLimit", "lendingLimit"});
  const Field nominal = field["nominalQuota"];
  if (!nominal) nominal.warn(code::kMissingField, "is missing, and counts as 0; write the quota that is meant");
  return {.name = field.required("name", "a resource name").name(),
          .nominal_quota = nominal.schema_quantity().value_or(kube::Quantity()),
          .borrowing_limit = field["borrowingLimit"].schema_quantity(),
          .lending_limit = field["lendingLimit"].schema_quantity()};
}

kube::FlavorQuotas decode_flavor_quotas(const Field& field) {
  field.only({"name", "resources"});
  return {.name = field.required("name", "the name of a ResourceFlavor").name(),
          .resources = field.required("resources", "a quota for each covered resource").capped(64).list(decode_quota)};
}

kube::ResourceGroup decode_resource_group(const Field& field) {
  field.only({"coveredResources", "flavors"});
  return {.covered_resources = field.required("coveredResources", "a list of resource names").names(),
          .flavors =
              field.required("flavors", "a list of flavors with their quotas").capped(64).list(decode_flavor_quotas)};
}

// In a ClusterQueue, Kueue's defaulting webhook writes a 0 before the schema is applied. A Cohort has no such webhook.
void require_nominal_quotas(const Field& spec) {
  for (const Node group : spec.node()["resourceGroups"]) {
    for (const Node flavor : group["flavors"]) {
      for (const Node quota : flavor["resources"])
        (void)spec.at(quota).required("nominalQuota", "a quantity, 0 if need be");
    }
  }
}

kube::Quantity decode_weight(const Field& spec) {
  return spec["fairSharing"].only({"weight"})["weight"].schema_quantity().value_or(kube::Quantity(1));
}

StopPolicy decode_stop_policy(const Field& field) {
  using enum StopPolicy;
  return field.choice<StopPolicy>({{"None", kNone}, {"Hold", kHold}, {"HoldAndDrain", kHoldAndDrain}}).value_or(kNone);
}

QueueingStrategy decode_strategy(const Field& field) {
  using enum QueueingStrategy;
  return field.choice<QueueingStrategy>({{"BestEffortFIFO", kBestEffortFifo}, {"StrictFIFO", kStrictFifo}})
      .value_or(kBestEffortFifo);
}

Preemption decode_preemption(const Field& field) {
  using enum PreemptionPolicy;
  using Choice = std::pair<std::string_view, PreemptionPolicy>;
  constexpr Choice kNone{"Never", kNever};
  constexpr Choice kLower{"LowerPriority", kLowerPriority};
  constexpr Choice kNewer{"LowerOrNewerEqualPriority", kLowerOrNewerEqualPriority};
  constexpr Choice kAll{"Any", kAny};
  field.only({"withinClusterQueue", "reclaimWithinCohort", "borrowWithinCohort"});
  const Field borrow = field["borrowWithinCohort"];
  borrow.only({"policy", "maxPriorityThreshold"});
  return {.within_cluster_queue = field["withinClusterQueue"].choice({kNone, kLower, kNewer}).value_or(kNever),
          .reclaim_within_cohort = field["reclaimWithinCohort"].choice({kNone, kLower, kAll}).value_or(kNever),
          .borrow_within_cohort = borrow["policy"].choice({kNone, kLower}).value_or(kNever),
          .max_priority_threshold = borrow["maxPriorityThreshold"].int32()};
}

std::optional<FlavorSearch> decode_search(const Field& field, std::string_view old_word, Version version) {
  using enum FlavorSearch;
  if (field.node().text() != old_word) {
    return field.choice<FlavorSearch>({{"MayStopSearch", kMayStopSearch}, {"TryNextFlavor", kTryNextFlavor}});
  }
  if (version == Version::kV1Beta2) field.refuse(code::kInvalidValue, "MayStopSearch, which is its name in v1beta2");
  return kMayStopSearch;
}

Fungibility decode_fungibility(const Field& field, Version version) {
  using enum FlavorPreference;
  field.only({"whenCanBorrow", "whenCanPreempt", "preference"});
  return {.when_can_borrow =
              decode_search(field["whenCanBorrow"], "Borrow", version).value_or(FlavorSearch::kMayStopSearch),
          .when_can_preempt =
              decode_search(field["whenCanPreempt"], "Preempt", version).value_or(FlavorSearch::kTryNextFlavor),
          .preference =
              field["preference"].choice<FlavorPreference>({{"BorrowingOverPreemption", kBorrowingOverPreemption},
                                                            {"PreemptionOverBorrowing", kPreemptionOverBorrowing}})};
}

CheckRule decode_check_rule(const Field& field) {
  field.only({"name", "onFlavors"});
  return {.name = field["name"].name(), .on_flavors = field["onFlavors"].names()};
}

std::optional<std::vector<CheckRule>> decode_check_rules(const Field& spec, Version version) {
  const Field strategy = spec["admissionChecksStrategy"];
  auto rules = strategy.only({"admissionChecks"})["admissionChecks"].capped(64).list(decode_check_rule);
  if (version == Version::kV1Beta2) return strategy ? std::optional(std::move(rules)) : std::nullopt;
  auto plain = spec["admissionChecks"].list([](const Field& name) { return CheckRule{.name = name.name()}; });
  if (plain.empty()) return rules.empty() ? std::nullopt : std::optional(std::move(rules));
  if (strategy) strategy.warn(code::kIgnored, "is ignored, as admissionChecks is given too; keep one of the two");
  return plain;
}

std::string decode_admission_mode(const Field& scope) { return scope.only({"admissionMode"})["admissionMode"].name(); }

std::string decode_migration_mode(const Field& policy) {
  policy.not_modelled("concurrent admission");
  return policy["migration"]["mode"].name();
}

kube::CheckParameters decode_parameters(const Field& field) {
  field.only({"apiGroup", "kind", "name"});
  return {.api_group = field["apiGroup"].name(), .kind = field["kind"].name(), .name = field["name"].name()};
}

}  // namespace

kube::ResourceFlavor decode_resource_flavor(const Field& object, Version /*version*/) {
  const Field spec = object["spec"];
  spec.only({"nodeLabels", "nodeTaints", "tolerations", "topologyName"});
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .spec = {.node_labels = spec["nodeLabels"].labels(),
                   .node_taints = spec["nodeTaints"].capped(8).list(decode_taint),
                   .tolerations = spec["tolerations"].list(decode_toleration),
                   .topology_name = spec["topologyName"].name()}};
}

kube::Cohort decode_cohort(const Field& object, Version version) {
  const Field spec = object["spec"];
  const std::string_view parent = version == Version::kV1Alpha1 ? "parent" : "parentName";
  spec.only({parent, "resourceGroups", "fairSharing"});
  require_nominal_quotas(spec);
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .spec = {.parent_name = decode_reference(spec[parent]),
                   .resource_groups = spec["resourceGroups"].capped(16).list(decode_resource_group),
                   .weight = decode_weight(spec)}};
}

kube::ClusterQueue decode_cluster_queue(const Field& object, Version version) {
  const Field spec = object["spec"];
  const bool newest = version == Version::kV1Beta2;
  const std::string_view cohort = newest ? "cohortName" : "cohort";
  spec.only({cohort, "resourceGroups", "queueingStrategy", "namespaceSelector", "preemption", "flavorFungibility",
             "admissionChecksStrategy", "stopPolicy", "fairSharing", "admissionScope",
             newest ? "concurrentAdmissionPolicy" : "admissionChecks"});
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .spec = {.cohort_name = decode_reference(spec[cohort]),
                   .resource_groups = spec["resourceGroups"].capped(16).list(decode_resource_group),
                   .queueing_strategy = decode_strategy(spec["queueingStrategy"]),
                   .namespace_selector = spec["namespaceSelector"].optional(decode_selector),
                   .preemption = decode_preemption(spec["preemption"]),
                   .flavor_fungibility = decode_fungibility(spec["flavorFungibility"], version),
                   .admission_checks = decode_check_rules(spec, version),
                   .stop_policy = decode_stop_policy(spec["stopPolicy"]),
                   .weight = decode_weight(spec),
                   .admission_mode = spec["admissionScope"].optional(decode_admission_mode),
                   .migration_mode =
                       newest ? spec["concurrentAdmissionPolicy"].optional(decode_migration_mode) : std::nullopt}};
}

kube::LocalQueue decode_local_queue(const Field& object, Version /*version*/) {
  const Field spec = object["spec"];
  spec.only({"clusterQueue", "stopPolicy", "fairSharing"});
  return {.metadata = decode_envelope(object, Scope::kNamespace),
          .spec = {.cluster_queue = spec["clusterQueue"].name(),
                   .stop_policy = decode_stop_policy(spec["stopPolicy"]),
                   .weight = decode_weight(spec)},
          .consumed_resources =
              decode_resource_list(object["status"]["fairSharing"]["admissionFairSharingStatus"]["consumedResources"])};
}

kube::AdmissionCheck decode_admission_check(const Field& object, Version version) {
  const Field spec = object["spec"];
  if (version == Version::kV1Beta2) {
    spec.only({"controllerName", "parameters"});
  } else {
    spec.only({"controllerName", "parameters", "retryDelayMinutes"});
  }
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .spec = {.controller_name = spec["controllerName"].name(),
                   .parameters = spec["parameters"].optional(decode_parameters)},
          .conditions = object["status"].mostly({"conditions"})["conditions"].list(decode_condition)};
}

kube::WorkloadPriorityClass decode_workload_priority_class(const Field& object, Version /*version*/) {
  object.only({"apiVersion", "kind", "metadata", "value", "description"});
  return {.metadata = decode_metadata(object["metadata"], Scope::kCluster),
          .value = object.required("value", "a whole number, at the top level and not under spec").int32().value_or(0),
          .description = object["description"].text()};
}

}  // namespace allot::cli::detail
