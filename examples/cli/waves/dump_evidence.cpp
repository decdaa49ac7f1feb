#include "waves/dump_evidence.hpp"

#include <algorithm>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/api/job_kinds.hpp"
#include "allot/kube/domain.hpp"

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

constexpr std::string_view kGetConfiguration = "kubectl get configmap kueue-manager-config -n kueue-system -o yaml";
constexpr Seconds kUsualHalfLife{7 * 24 * 60 * 60};  // The default of 0 would forget the usage that a dump shows.

void add_matching_labels(const kube::LabelSelector& selector, Labels& labels) {
  labels.insert(selector.match_labels.begin(), selector.match_labels.end());
  for (const kube::Requirement& rule : selector.match_expressions) {
    if (rule.op == "In" || rule.op == "Exists") labels.emplace(rule.key, rule.values.empty() ? "" : rule.values[0]);
  }
}

// Kueue looks at quota only after the namespace has matched.
bool waits_for_quota(const kube::Workload& workload) {
  const kube::Condition* const reserved = kube::find_condition(workload.status.conditions, "QuotaReserved");
  return reserved != nullptr &&
         (reserved->reason == "WaitingForQuota" || reserved->message.starts_with("couldn't assign flavors"));
}

}  // namespace

void DumpEvidence::see(const kube::Object& object, const Source& source) {
  if (const auto* const workload = std::get_if<kube::Workload>(&object)) see_workload(*workload);
  if (const auto* const node = std::get_if<kube::Node>(&object)) stored_nodes_ |= is_stored(node->metadata);
  if (const auto* const flavor = std::get_if<kube::ResourceFlavor>(&object))
    has_topology_ |= !flavor->spec.topology_name.empty();
  if (const auto* const door = std::get_if<kube::LocalQueue>(&object))
    keeps_usage_ |= !door->consumed_resources.empty();
  const auto* const queue = std::get_if<kube::ClusterQueue>(&object);
  if (queue == nullptr && !std::holds_alternative<kube::Cohort>(object)) return;
  stored_queues_ |= queue != nullptr && is_stored(queue->metadata);
  // Kueue writes a share only while fair sharing is on.
  fair_sharing_ |= source.has("status.fairSharing.weightedShare");
}

void DumpEvidence::see_workload(const kube::Workload& workload) {
  const kube::WorkloadStatus& status = workload.status;
  if (is_finished(workload)) return;
  waits_for_pods_ |= kube::find_condition(status.conditions, "PodsReady") != nullptr;
  if (status.admission || waits_for_quota(workload)) let_in_.emplace(workload.metadata.ns, workload.spec.queue_name);
  for (const kube::PodSet& pod_set : workload.spec.pod_sets) {
    const auto compare_with = [&](const auto& entries, auto charged) {
      const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return entry.name == pod_set.name; });
      if (found == entries.end() || pod_set.count == 0 || ((*found).*charged).empty()) return;
      compare(pod_set.pod_template.spec, (*found).*charged, is_stored(workload.metadata));
    };
    if (status.admission) {
      compare_with(status.admission->pod_set_assignments, &kube::PodSetAssignment::resource_usage);
    } else {
      compare_with(status.resource_requests, &kube::PodSetRequest::resources);
    }
  }
}

void DumpEvidence::compare(const kube::PodSpec& pod, const kube::ResourceList& charged, bool stored) {
  std::vector<std::string_view> asked{"pods"};
  const auto ask = [&](const kube::ResourceList& list) {
    for (const auto& [name, quantity] : list) {
      asked.emplace_back(name);
      if (quantity != kube::Quantity() && charged.find(name) == nullptr) free_.insert(name);
    }
  };
  for (const auto* containers : {&pod.containers, &pod.init_containers}) {
    for (const kube::Container& container : *containers) {
      ask(container.resources.requests);
      ask(container.resources.limits);
    }
  }
  ask(pod.overhead);
  if (pod.resources) ask(pod.resources->requests);
  for (const auto& [name, quantity] : charged) {
    charged_.insert(name);
    if (stored && std::ranges::find(asked, name) == asked.end()) unexplained_.insert(name);
  }
}

kube::Configuration DumpEvidence::infer_configuration(const Waves& waves, std::vector<Caveat>& caveats) const {
  kube::Configuration result{.job_kinds = kube::all_job_kinds()};
  std::vector<std::string> shown;
  if (waits_for_pods_) result.wait_for_pods_ready.emplace();
  if (fair_sharing_) {
    result.fair_sharing.emplace();
    shown.emplace_back("fair sharing is on");
  }
  if (keeps_usage_) {
    result.admission_fair_sharing = AdmissionFairSharing{.half_life = kUsualHalfLife};
    shown.emplace_back("admission fair sharing is on (its weights are taken as 1, and its half-life as a week)");
  }
  std::vector<std::string>& excluded = result.resources.exclude_resource_prefixes;
  for (const std::string& name : free_) {
    const auto next = charged_.lower_bound(name);
    if (next == charged_.end() || !next->starts_with(name)) excluded.push_back(name);
  }
  if (!excluded.empty()) shown.push_back(some_of(excluded) + (excluded.size() == 1 ? " is" : " are") + " not charged");
  if (stored_queues_ || !shown.empty()) {
    const std::string but = shown.empty() ? "" : ", except for what the dump shows: " + absl::StrJoin(shown, ", and ");
    caveats.push_back({.code = "no-configuration",
                       .message = absl::StrFormat("The input has no Configuration, so Kueue's defaults are assumed%s. "
                                                  "Add the output of: %s",
                                                  but, kGetConfiguration)});
  }
  std::vector<std::string> unknown(unexplained_.begin(), unexplained_.end());
  if (waves.has_kind("LimitRange") || waves.has_kind("RuntimeClass")) {
    std::erase_if(unknown, [](const std::string& name) { return name.find('/') == std::string::npos; });
  }
  if (!unknown.empty()) {
    caveats.push_back({.code = "unexplained-charge",
                       .message = absl::StrFormat("The cluster charges %s to pods that do not ask for it, so new "
                                                  "admissions would be charged wrongly here. Add its Configuration, "
                                                  "LimitRanges and RuntimeClasses.",
                                                  some_of(unknown)),
                       .incomplete = true});
  }
  return result;
}

std::map<std::string, Labels, std::less<>> DumpEvidence::infer_namespaces(const Waves& waves,
                                                                          std::vector<Caveat>& caveats) const {
  std::map<std::string, Labels, std::less<>> result;
  for (const auto& [ns, name] : let_in_) {
    const InputObject* const door = waves.find(Kind::kLocalQueue, absl::StrFormat("%s/%s", ns, name));
    if (door == nullptr || waves.find(Kind::kNamespace, ns) != nullptr) continue;
    const InputObject* queue = waves.find(Kind::kClusterQueue, door->as<kube::LocalQueue>().spec.cluster_queue);
    while (queue != nullptr && queue->earlier != nullptr) queue = queue->earlier;
    const auto selector = queue == nullptr ? std::nullopt : queue->as<kube::ClusterQueue>().spec.namespace_selector;
    if (selector && !kube::Domain::admits(selector, ns, {})) add_matching_labels(*selector, result[ns]);
  }
  if (result.empty()) return result;
  std::vector<std::string> names;
  names.reserve(result.size());
  for (const auto& [name, labels] : result) names.push_back(name);
  caveats.push_back({.code = "no-namespaces",
                     .message = absl::StrFormat("The input lacks the Namespace of %s. It is taken to match the queues "
                                                "that have let its workloads in, and no other. Add the output of: "
                                                "kubectl get namespaces -o yaml",
                                                some_of(names))});
  return result;
}

void DumpEvidence::ask_for_missing_kinds(const Waves& waves, std::vector<Caveat>& caveats) const {
  if (stored_nodes_ && has_topology_ && !waves.has_kind("Pod")) {
    caveats.push_back({.code = "no-pods",
                       .message = "The dump has Nodes and no Pods, so only the placements of Workloads take room on "
                                  "them. Add the output of: kubectl get pods -A -o json"});
  }
  // Every cluster has Namespaces, so a dump without them was not taken whole.
  if (!stored_queues_ || waves.has_kind("Namespace")) return;
  std::vector<std::string> kinds;
  for (const std::string_view kind : {"Workload", "Cohort", "WorkloadPriorityClass", "PriorityClass", "LimitRange"}) {
    if (!waves.has_kind(kind)) kinds.emplace_back(kind);
  }
  if (kinds.empty()) return;
  caveats.push_back(
      {.code = "partial-dump",
       .message = absl::StrFormat("The dump has no objects of the kind%s %s, so the cluster is taken to have none. If "
                                  "it has, add them.",
                                  kinds.size() == 1 ? "" : "s", some_of(kinds))});
}

}  // namespace allot::cli
