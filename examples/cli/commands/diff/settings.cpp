// The policies of each kind of object as manifests spell them, and how two versions differ.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "commands/diff/report.hpp"
#include "output/format.hpp"
#include "output/names.hpp"

namespace allot::cli {
namespace {

using Settings = std::vector<std::pair<std::string_view, std::string>>;

template <class Enum, std::size_t kCount>
std::string word_of(Enum value, const std::array<const char*, kCount>& words) {
  return words.at(static_cast<std::size_t>(value));
}

std::string stop_word(StopPolicy policy) { return word_of(policy, std::array{"None", "Hold", "HoldAndDrain"}); }
std::string search_word(FlavorSearch search) { return word_of(search, std::array{"MayStopSearch", "TryNextFlavor"}); }
std::string labels_text(const Labels& labels) { return absl::StrJoin(labels, ",", absl::PairFormatter("=")); }

std::string joined_by(const auto& items, const char* separator, const auto& text_of) {
  return absl::StrJoin(items, separator, [&](std::string* out, const auto& item) { out->append(text_of(item)); });
}

std::string flavor_order(const std::vector<ResourceGroup>& groups) {
  return joined_by(groups, " | ", [](const ResourceGroup& group) {
    return joined_by(group.flavors, ",", [](const FlavorQuotas& row) { return row.flavor; });
  });
}

std::string selector_setting(const std::optional<kube::LabelSelector>& selector) {
  if (!selector) return "";
  const std::string labels = labels_text(selector->match_labels);
  const std::string rules = joined_by(selector->match_expressions, ",", selector_text);
  return absl::StrFormat("{%s%s%s}", labels, labels.empty() || rules.empty() ? "" : ",", rules);
}

Settings settings_of(const Flavor<kube::Domain>& flavor) {
  const auto toleration = [](const kube::Toleration& each) { return taint_text({each.key, each.value, each.effect}); };
  return {{"nodeLabels", labels_text(flavor.traits.node_labels)},
          {"nodeTaints", joined_by(flavor.traits.node_taints, ",", taint_text)},
          {"tolerations", joined_by(flavor.traits.tolerations, ",", toleration)},
          {"topologyName", flavor.traits.topology_name}};
}

Settings settings_of(const Cohort& cohort) {
  return {{"parentName", cohort.parent}, {"fairSharing.weight", absl::StrFormat("%g", cohort.weight)}};
}

Settings settings_of(const ClusterQueue<kube::Domain>& queue) {
  const Preemption& policy = queue.preemption;
  const auto& preference = queue.fungibility.preference;
  const auto check = [](const CheckRule& rule) {
    return rule.on_flavors.empty() ? rule.name
                                   : absl::StrFormat("%s(%s)", rule.name, absl::StrJoin(rule.on_flavors, ","));
  };
  return {
      {"cohortName", queue.cohort},
      {"flavors", flavor_order(queue.resource_groups)},
      {"queueingStrategy", word_of(queue.strategy, std::array{"BestEffortFIFO", "StrictFIFO"})},
      {"namespaceSelector", selector_setting(queue.namespace_selector)},
      {"preemption.withinClusterQueue", std::string(policy_word(policy.within_cluster_queue))},
      {"preemption.reclaimWithinCohort", std::string(policy_word(policy.reclaim_within_cohort))},
      {"preemption.borrowWithinCohort.policy", std::string(policy_word(policy.borrow_within_cohort))},
      {"preemption.borrowWithinCohort.maxPriorityThreshold",
       policy.max_priority_threshold ? std::to_string(*policy.max_priority_threshold) : ""},
      {"flavorFungibility.whenCanBorrow", search_word(queue.fungibility.when_can_borrow)},
      {"flavorFungibility.whenCanPreempt", search_word(queue.fungibility.when_can_preempt)},
      {"flavorFungibility.preference",
       preference ? word_of(*preference, std::array{"BorrowingOverPreemption", "PreemptionOverBorrowing"}) : ""},
      {"fairSharing.weight", absl::StrFormat("%g", queue.weight)},
      {"admissionScope.admissionMode", queue.usage_based ? "UsageBasedAdmissionFairSharing" : ""},
      {"admissionChecks", joined_by(queue.checks, ",", check)},
      {"stopPolicy", stop_word(queue.stop_policy)},
  };
}

Settings settings_of(const AdmissionCheck& check) { return {{"active", check.active ? "true" : "false"}}; }
Settings settings_of(const Namespace& ns) { return {{"labels", labels_text(ns.labels)}}; }
Settings settings_of(const PriorityClass& each) { return {{"value", std::to_string(each.value)}}; }
Settings settings_of(const Topology& topology) { return {{"levels", absl::StrJoin(topology.levels, ",")}}; }

Settings settings_of(const LocalQueue& queue) {
  return {{"clusterQueue", queue.cluster_queue},
          {"fairSharing.weight", absl::StrFormat("%g", queue.weight)},
          {"stopPolicy", stop_word(queue.stop_policy)}};
}

Settings settings_of(const kube::Configuration& all) {
  constexpr std::array kStrategies{"LessThanOrEqualToFinalShare,LessThanInitialShare", "LessThanOrEqualToFinalShare",
                                   "LessThanInitialShare"};
  const auto& ready = all.wait_for_pods_ready;
  const auto& usage = all.admission_fair_sharing;
  const auto weight = [](const ResourceWeight& each) { return absl::StrFormat("%s=%g", each.resource, each.weight); };
  return {
      {"fairSharing.preemptionStrategies", all.fair_sharing ? word_of(all.fair_sharing->strategy, kStrategies) : ""},
      {"waitForPodsReady.timeout", ready ? format_duration(ready->timeout) : ""},
      {"waitForPodsReady.blockAdmission", ready && ready->block_admission ? "true" : "false"},
      {"admissionFairSharing.usageHalfLifeTime", usage ? format_duration(usage->half_life) : ""},
      {"admissionFairSharing.resourceWeights", usage ? joined_by(usage->resource_weights, ",", weight) : ""},
      {"resources.excludeResourcePrefixes", absl::StrJoin(all.resources.exclude_resource_prefixes, ",")},
      {"manageJobsWithoutQueueName", all.manage_jobs_without_queue_name ? "true" : "false"}};
}

std::vector<FieldChange> differing(const Settings& from, const Settings& to) {
  std::vector<FieldChange> changes;
  for (std::size_t index = 0; index < from.size(); ++index) {
    if (from[index] != to[index])
      changes.push_back({std::string(to[index].first), from[index].second, to[index].second});
  }
  return changes;
}

/// By name, as a scheduler lists them. Null if there is none.
template <class Object>
const Object* object_named(const std::vector<Object>& objects, const ObjectName& name) {
  const auto address = [](const Object& object) {
    std::pair<std::string_view, std::string_view> result{"", object.name};
    if constexpr (requires { object.ns; }) result.first = object.ns;
    return result;
  };
  const std::pair<std::string_view, std::string_view> wanted{name.ns, name.name};
  const auto found = std::ranges::lower_bound(objects, wanted, {}, address);
  return found != objects.end() && address(*found) == wanted ? &*found : nullptr;
}

void describe_object(ObjectReport& entry, const CohortTree<kube::Domain>& before,
                     const CohortTree<kube::Domain>& after) {
  using Tree = CohortTree<kube::Domain>;
  const auto look_in = [&]<class Object>(ObjectKind kind, std::vector<Object> Tree::* list) {
    const Object* const to = kind == entry.object.kind ? object_named(after.*list, entry.object) : nullptr;
    if (to == nullptr) return;
    entry.lingers = entry.kind == ChangeKind::kRemoved;
    const Object* const from = object_named(before.*list, entry.object);
    if (!entry.lingers) entry.fields = differing(settings_of(from != nullptr ? *from : Object()), settings_of(*to));
  };
  look_in(ObjectKind::kFlavor, &Tree::flavors);
  look_in(ObjectKind::kCohort, &Tree::cohorts);
  look_in(ObjectKind::kClusterQueue, &Tree::queues);
  look_in(ObjectKind::kAdmissionCheck, &Tree::checks);
  look_in(ObjectKind::kLocalQueue, &Tree::local_queues);
  look_in(ObjectKind::kNamespace, &Tree::namespaces);
  look_in(ObjectKind::kPriorityClass, &Tree::priority_classes);
  look_in(ObjectKind::kTopology, &Tree::topologies);
}

}  // namespace

std::vector<ObjectReport> report_objects(const std::vector<ObjectChange>& changes,
                                         const std::vector<ObjectName>& removed, const KubeScheduler& before,
                                         const KubeScheduler& after) {
  const CohortTree<kube::Domain> from = before.configuration();
  const CohortTree<kube::Domain> to = after.configuration();
  std::vector<ObjectReport> entries;
  // No decision notices that a flavor is to go while a queue names it, but a reviewer should.
  for (const ObjectName& name : removed) {
    if (name.kind == ObjectKind::kFlavor && object_named(to.flavors, name) != nullptr)
      entries.push_back({{name, ChangeKind::kRemoved}});
  }
  entries.reserve(entries.size() + changes.size());
  for (const ObjectChange& change : changes) entries.push_back({change});
  for (ObjectReport& entry : entries) describe_object(entry, from, to);
  return entries;
}

std::vector<FieldChange> changed_fields(const kube::Configuration& from, const kube::Configuration& to) {
  std::vector<FieldChange> changes = differing(settings_of(from), settings_of(to));
  if (changes.empty() && from != to) changes.push_back({"other settings", "as they were", "changed"});
  return changes;
}

}  // namespace allot::cli
