// What Kueue refuses in the objects that an administrator applies: docs/rules/validation.md 2 to 7.
//
// Each function returns all failures, with their Kubernetes field paths. References to other objects are not followed,
// and `metadata` is left to `validate(const ObjectMeta&)`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/queues.hpp"
#include "allot/kube/validate/detail/quotas.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube {
namespace detail {

inline void check_label_selector(Report& report, const Path& path, const LabelSelector& selector) {
  report.labels(path / "matchLabels", selector.match_labels);
  const Path expressions = path / "matchExpressions";
  for (std::size_t index = 0; index < selector.match_expressions.size(); ++index) {
    const auto& [key, op, values] = selector.match_expressions[index];
    const Path item = expressions[index];
    const bool compares = op == "In" || op == "NotIn";
    const bool tests = op == "Exists" || op == "DoesNotExist";
    report.label_key(item / "key", key);
    report.expect(compares || tests, item / "operator", op, "In, NotIn, Exists or DoesNotExist");
    if (compares && values.empty()) report.fail(item / "values", "is empty; expected at least one value with ", op);
    if (tests && !values.empty()) report.fail(item / "values", "is given; expected none with ", op);
    for (std::size_t at = 0; at < values.size(); ++at) report.label_value((item / "values")[at], values[at]);
  }
}

inline void check_preemption(Report& report, const Preemption& preemption) {
  using enum PreemptionPolicy;
  if (preemption.within_cluster_queue == kAny) {
    report.fail("spec.preemption.withinClusterQueue",
                "is Any; expected Never, LowerPriority or LowerOrNewerEqualPriority");
  }
  if (preemption.reclaim_within_cohort == kLowerOrNewerEqualPriority) {
    report.fail("spec.preemption.reclaimWithinCohort",
                "is LowerOrNewerEqualPriority; expected Never, LowerPriority or Any");
  }
  if (preemption.borrow_within_cohort == kNever) return;
  const Path policy("spec.preemption.borrowWithinCohort.policy");
  if (preemption.borrow_within_cohort != kLowerPriority) {
    report.fail(policy, "is neither Never nor LowerPriority; expected one of the two");
  } else if (preemption.reclaim_within_cohort == kNever) {
    report.fail(policy, "is LowerPriority while reclaimWithinCohort is Never; set that to LowerPriority or Any");
  }
}

inline void check_policies(Report& report, const ClusterQueueSpec& spec) {
  check_preemption(report, spec.preemption);
  const auto& [borrow, preempt, preference] = spec.flavor_fungibility;
  if (preference && (borrow != FlavorSearch::kTryNextFlavor || preempt != FlavorSearch::kTryNextFlavor)) {
    report.fail("spec.flavorFungibility.preference",
                "is set; it needs whenCanBorrow and whenCanPreempt to be TryNextFlavor");
  }
  if (const auto& mode = spec.admission_mode) {
    report.expect(mode == "UsageBasedAdmissionFairSharing" || mode == "NoAdmissionFairSharing",
                  "spec.admissionScope.admissionMode", *mode,
                  "UsageBasedAdmissionFairSharing or NoAdmissionFairSharing");
  }
  if (const auto& mode = spec.migration_mode) {
    report.expect(mode == "TryPreferredFlavors" || mode == "RetainFirstAdmission",
                  "spec.concurrentAdmissionPolicy.migration.mode", *mode,
                  "TryPreferredFlavors or RetainFirstAdmission");
  }
}

using NameSet = std::set<std::string_view>;

[[nodiscard]] inline NameSet flavor_names(const ClusterQueueSpec& spec) {
  NameSet names;
  for (const ResourceGroup& group : spec.resource_groups) {
    for (const FlavorQuotas& flavor : group.flavors) names.insert(flavor.name);
  }
  return names;
}

[[nodiscard]] inline bool had_rule(const ClusterQueueSpec& before, const CheckRule& rule) {
  const auto flavors = [](const CheckRule& of) { return NameSet(of.on_flavors.begin(), of.on_flavors.end()); };
  return before.admission_checks && std::ranges::any_of(*before.admission_checks, [&](const CheckRule& old) {
           return old.name == rule.name && flavors(old) == flavors(rule);
         });
}

/// An update that changes neither a rule's flavors nor the queue's may keep one that is unknown.
inline void check_check_rules(Report& report, const ClusterQueueSpec& spec, const ClusterQueueSpec& before) {
  if (!spec.admission_checks) return;
  const std::vector<CheckRule>& rules = *spec.admission_checks;
  const Path path("spec.admissionChecksStrategy.admissionChecks");
  report.entries(path, rules.size(), 1, 64);
  report.distinct(path, rules, &CheckRule::name);
  const NameSet flavors = flavor_names(spec);
  const bool same_flavors = flavors == flavor_names(before);
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const CheckRule& rule = rules[index];
    const Path item = path[index];
    const Path on_flavors = item / "onFlavors";
    report.length(item / "name", rule.name, 1, 316);
    report.entries(on_flavors, rule.on_flavors.size(), 0, 64);
    report.distinct(on_flavors, rule.on_flavors, std::identity());
    if (same_flavors && had_rule(before, rule)) continue;
    for (std::size_t at = 0; at < rule.on_flavors.size(); ++at) {
      report.expect(flavors.contains(rule.on_flavors[at]), on_flavors[at], rule.on_flavors[at],
                    "a flavor of this queue");
    }
  }
}

inline void check_cluster_queue(Report& report, const ClusterQueueSpec& spec, const ClusterQueueSpec& before) {
  if (!spec.cohort_name.empty()) report.subdomain("spec.cohortName", spec.cohort_name);
  check_resource_groups(report, spec.resource_groups, {.has_parent = !spec.cohort_name.empty(), .is_queue = true});
  check_weight(report, spec.weight);
  if (spec.namespace_selector) check_label_selector(report, "spec.namespaceSelector", *spec.namespace_selector);
  check_policies(report, spec);
  check_check_rules(report, spec, before);
}

inline void check_flavor(Report& report, const ResourceFlavorSpec& spec) {
  report.entries("spec.nodeLabels", spec.node_labels.size(), 0, 8);
  report.labels("spec.nodeLabels", spec.node_labels);
  const Path taints("spec.nodeTaints");
  report.entries(taints, spec.node_taints.size(), 0, 8);
  report.distinct(taints, spec.node_taints, [](const Taint& taint) { return concat(taint.key, ":", taint.effect); });
  for (std::size_t index = 0; index < spec.node_taints.size(); ++index) {
    report.label_key(taints[index] / "key", spec.node_taints[index].key);
    report.label_value(taints[index] / "value", spec.node_taints[index].value);
    report.effect(taints[index] / "effect", spec.node_taints[index].effect);
  }
  report.tolerations("spec.tolerations", spec.tolerations);
  if (spec.topology_name.empty()) return;
  report.subdomain("spec.topologyName", spec.topology_name);
  if (spec.node_labels.empty()) report.fail("spec.nodeLabels", "is empty; expected at least one with a topologyName");
}

inline void check_admission_check(Report& report, const AdmissionCheck& check) {
  report.length("spec.controllerName", check.spec.controller_name, 1, 253);
  report.entries("status.conditions", check.conditions.size(), 0, 16);
  report.distinct("status.conditions", check.conditions, &Condition::type);
  if (!check.spec.parameters) return;
  const auto& [api_group, kind, name] = *check.spec.parameters;
  const bool is_kind =
      is_label_value(kind) && !kind.empty() && kind[0] > '9' && kind.find_first_of("_.") == std::string::npos;
  report.subdomain("spec.parameters.apiGroup", api_group);
  report.expect(is_kind, "spec.parameters.kind", kind, "1 to 63 letters, digits and '-', beginning with a letter");
  report.dns_label("spec.parameters.name", name);
}

inline void check_local_queue(Report& report, const LocalQueueSpec& spec) {
  if (!spec.cluster_queue.empty()) report.subdomain("spec.clusterQueue", spec.cluster_queue);
}

inline void check_unchanged(Report& report, const Path& path, bool unchanged) {
  if (!unchanged) report.forbid(path, "cannot change; delete the object and create it again");
}

}  // namespace detail

/// The rules of Kubernetes for every kind. A `generate_name` may stand in for the name.
[[nodiscard]] inline std::vector<Error> validate(const ObjectMeta& metadata) {
  detail::Report report;
  if (!metadata.name.empty()) {
    report.subdomain("metadata.name", metadata.name);
  } else if (metadata.generate_name.empty()) {
    report.fail("metadata.name", "is missing; expected a name");
  } else {
    report.expect(is_subdomain(metadata.generate_name.substr(0, 252) + '0'), "metadata.generateName",
                  metadata.generate_name, "the beginning of a name: lower-case letters, digits, '-' and '.'");
  }
  if (!metadata.ns.empty()) report.dns_label("metadata.namespace", metadata.ns);
  report.labels("metadata.labels", metadata.labels);
  report.annotations("metadata.annotations", metadata.annotations);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const ResourceFlavor& flavor) {
  detail::Report report;
  detail::check_flavor(report, flavor.spec);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const Cohort& cohort) {
  detail::Report report;
  const CohortSpec& spec = cohort.spec;
  if (!spec.parent_name.empty()) report.subdomain("spec.parentName", spec.parent_name);
  detail::check_resource_groups(report, spec.resource_groups, {.has_parent = !spec.parent_name.empty()});
  detail::check_weight(report, spec.weight);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const ClusterQueue& queue) {
  detail::Report report;
  detail::check_cluster_queue(report, queue.spec, {});
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const LocalQueue& queue) {
  detail::Report report;
  detail::check_local_queue(report, queue.spec);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const AdmissionCheck& check) {
  detail::Report report;
  detail::check_admission_check(report, check);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const WorkloadPriorityClass& priority_class) {
  const auto characters = std::ranges::count_if(priority_class.description, [](char c) { return (c & 0xC0) != 0x80; });
  detail::Report report;
  if (characters > 2048) report.fail("description", "has ", characters, " characters; expected at most 2048");
  return std::move(report).errors();
}

// An update has to pass `validate` too, which these include. In the other kinds everything may change.

[[nodiscard]] inline std::vector<Error> validate_update(const ResourceFlavor& before, const ResourceFlavor& after) {
  detail::Report report;
  detail::check_flavor(report, after.spec);
  if (!before.spec.topology_name.empty()) {
    detail::check_unchanged(report, "spec.topologyName", before.spec.topology_name == after.spec.topology_name);
    detail::check_unchanged(report, "spec.nodeLabels", before.spec.node_labels == after.spec.node_labels);
    detail::check_unchanged(report, "spec.tolerations", before.spec.tolerations == after.spec.tolerations);
  }
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate_update(const ClusterQueue& before, const ClusterQueue& after) {
  detail::Report report;
  detail::check_cluster_queue(report, after.spec, before.spec);
  detail::check_unchanged(report, "spec.concurrentAdmissionPolicy",
                          before.spec.migration_mode == after.spec.migration_mode);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate_update(const LocalQueue& before, const LocalQueue& after) {
  detail::Report report;
  detail::check_local_queue(report, after.spec);
  const bool unset = before.spec.cluster_queue.empty() || after.spec.cluster_queue.empty();
  detail::check_unchanged(report, "spec.clusterQueue", unset || before.spec.cluster_queue == after.spec.cluster_queue);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate_update(const AdmissionCheck& before, const AdmissionCheck& after) {
  detail::Report report;
  detail::check_admission_check(report, after);
  detail::check_unchanged(report, "spec.controllerName", before.spec.controller_name == after.spec.controller_name);
  return std::move(report).errors();
}

}  // namespace allot::kube
