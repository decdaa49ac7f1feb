#include "waves/merge.hpp"

#include <algorithm>
#include <optional>

#include <absl/strings/str_format.h>

namespace allot::cli {
namespace {

/// Empty if the object was created in another way.
struct LastApplied {
  Source source{};
  std::optional<kube::AnyJob> job{};
};

LastApplied find_last_applied(const InputObject& live) {
  LastApplied result;
  if (live.last_applied.empty()) {
    if (live.observed) return result;
    result.source = live.source;
    if (live.kind == Kind::kJob) result.job = live.as<kube::AnyJob>();
    return result;
  }
  Diagnostics ignored;  // The note is no input of ours. One that cannot be read counts as none.
  report_failure("", ignored, [&] {
    const Document document = parse_document(live.last_applied);
    result.source = Source(nullptr, document.root());
    if (live.kind != Kind::kJob) return;
    if (auto job = decode_as(live.kind_name, document.root(), "", ignored)) {
      result.job = std::get<kube::AnyJob>(std::move(*job));
    }
  });
  return result;
}

bool same_requests(const std::vector<kube::Container>& a, const std::vector<kube::Container>& b) {
  return std::ranges::equal(a, b, {}, &kube::Container::resources, &kube::Container::resources);
}

void merge_labels(Labels& mine, const Labels& live, const Labels& applied) {
  for (const auto& [key, value] : live) {
    if (!applied.contains(key)) mine.emplace(key, value);
  }
}

// The server has filled in the live template, and Kueue has added what the flavors need.
void merge_template(kube::PodTemplate& mine, const kube::PodTemplate& live, const kube::PodTemplate* applied) {
  if (applied != nullptr && *applied == mine) return void(mine = live);
  const kube::PodTemplate none;
  const kube::PodTemplate& before = applied != nullptr ? *applied : none;
  merge_labels(mine.labels, live.labels, before.labels);
  merge_labels(mine.annotations, live.annotations, before.annotations);
  merge_labels(mine.spec.node_selector, live.spec.node_selector, before.spec.node_selector);
  if (mine.spec.tolerations.empty() && before.spec.tolerations.empty()) mine.spec.tolerations = live.spec.tolerations;
  if (mine.spec.scheduling_gates.empty()) mine.spec.scheduling_gates = live.spec.scheduling_gates;
  for (const auto list : {&kube::PodSpec::containers, &kube::PodSpec::init_containers}) {
    if (applied != nullptr ? before.spec.*list == mine.spec.*list : same_requests(live.spec.*list, mine.spec.*list)) {
      mine.spec.*list = live.spec.*list;
    }
  }
}

void merge_templates(kube::AnyJob& mine, const kube::AnyJob& live, const kube::AnyJob* applied) {
  for (std::size_t index = 0; index < std::min(mine.pod_sets.size(), live.pod_sets.size()); ++index) {
    const bool known = applied != nullptr && index < applied->pod_sets.size();
    merge_template(mine.pod_sets[index].pod_template, live.pod_sets[index].pod_template,
                   known ? &applied->pod_sets[index].pod_template : nullptr);
  }
  if (mine.child.empty() || live.child.empty()) return;
  const kube::AnyJob* const child = applied == nullptr || applied->child.empty() ? nullptr : applied->child.data();
  merge_labels(mine.child[0].metadata.labels, live.child[0].metadata.labels, child ? child->metadata.labels : Labels());
  merge_templates(mine.child[0], live.child[0], child);
}

bool same_templates(const kube::AnyJob& a, const kube::AnyJob& b) {
  const auto spec = [](const kube::PodSet& pods) -> const kube::PodSpec& { return pods.pod_template.spec; };
  return std::ranges::equal(a.pod_sets, b.pod_sets, {}, spec, spec) && a.child.size() == b.child.size() &&
         (a.child.empty() || same_templates(a.child[0], b.child[0]));
}

bool is_template_path(std::string_view path) {
  return path.starts_with("spec.template") || path == "spec.leaderWorkerTemplate" || path == "spec.containers";
}

// Of a Job's template, only where it runs may change, and only while it is suspended.
bool changes_fixed_template(const kube::AnyJob& mine, const kube::AnyJob& applied, bool suspended) {
  const kube::PodSpec& after = mine.pod_sets.front().pod_template.spec;
  const kube::PodSpec& before = applied.pod_sets.front().pod_template.spec;
  if (!suspended) return after != before;
  return after.containers != before.containers || after.init_containers != before.init_containers ||
         after.priority_class_name != before.priority_class_name;
}

class Merge {
 public:
  Merge(const Source& manifest, LastApplied applied) : manifest_(manifest), applied_(std::move(applied)) {}

  void metadata(kube::ObjectMeta& mine, const kube::ObjectMeta& live) const {
    map("metadata.labels", mine.labels, live.labels);
    map("metadata.annotations", mine.annotations, live.annotations);
    field("metadata.ownerReferences", mine.owner_references, live.owner_references);
    mine.deletion_timestamp = live.deletion_timestamp;
  }

  void spec(auto& /*mine*/, const auto& /*live*/) const {}

  void spec(kube::ResourceFlavor& mine, const kube::ResourceFlavor& live) const {
    map("spec.nodeLabels", mine.spec.node_labels, live.spec.node_labels);
    field("spec.nodeTaints", mine.spec.node_taints, live.spec.node_taints);
    field("spec.tolerations", mine.spec.tolerations, live.spec.tolerations);
    field("spec.topologyName", mine.spec.topology_name, live.spec.topology_name);
  }

  void spec(kube::Node& mine, const kube::Node& live) const {
    field("spec.taints", mine.taints, live.taints);
    field("spec.unschedulable", mine.unschedulable, live.unschedulable);
    mine.allocatable = live.allocatable;
    mine.conditions = live.conditions;
  }

  void spec(kube::AdmissionCheck& mine, const kube::AdmissionCheck& live) const {
    field("spec.parameters", mine.spec.parameters, live.spec.parameters);
    if (mine.conditions.empty()) mine.conditions = live.conditions;
  }

  void spec(kube::PriorityClass& mine, const kube::PriorityClass& live) const {
    field("globalDefault", mine.global_default, live.global_default);
  }

  void spec(kube::Cohort& mine, const kube::Cohort& live) const {
    field("spec.parentName", mine.spec.parent_name, live.spec.parent_name);
    field("spec.resourceGroups", mine.spec.resource_groups, live.spec.resource_groups);
    field("spec.fairSharing.weight", mine.spec.weight, live.spec.weight);
  }

  void spec(kube::LocalQueue& mine, const kube::LocalQueue& live) const {
    field("spec.clusterQueue", mine.spec.cluster_queue, live.spec.cluster_queue);
    field("spec.stopPolicy", mine.spec.stop_policy, live.spec.stop_policy);
    field("spec.fairSharing.weight", mine.spec.weight, live.spec.weight);
    if (mine.consumed_resources.empty()) mine.consumed_resources = live.consumed_resources;
  }

  void spec(kube::ClusterQueue& queue, const kube::ClusterQueue& live_queue) const {
    kube::ClusterQueueSpec& mine = queue.spec;
    const kube::ClusterQueueSpec& live = live_queue.spec;
    field("spec.cohortName", mine.cohort_name, live.cohort_name);
    field("spec.resourceGroups", mine.resource_groups, live.resource_groups);
    field("spec.queueingStrategy", mine.queueing_strategy, live.queueing_strategy);
    field("spec.admissionChecksStrategy.admissionChecks", mine.admission_checks, live.admission_checks);
    field("spec.stopPolicy", mine.stop_policy, live.stop_policy);
    field("spec.fairSharing.weight", mine.weight, live.weight);
    field("spec.admissionScope", mine.admission_mode, live.admission_mode);
    field("spec.concurrentAdmissionPolicy", mine.migration_mode, live.migration_mode);
    field("spec.namespaceSelector", mine.namespace_selector, live.namespace_selector);
    if (mine.namespace_selector && live.namespace_selector) {
      selector(*mine.namespace_selector, *live.namespace_selector);
    }
    preemption(mine.preemption, live.preemption);
    fungibility(mine.flavor_fungibility, live.flavor_fungibility);
  }

  void spec(kube::Workload& workload, const kube::Workload& live) const {
    kube::WorkloadSpec& mine = workload.spec;
    field("spec.queueName", mine.queue_name, live.spec.queue_name);
    field("spec.priority", mine.priority, live.spec.priority);
    field("spec.priorityClassRef", mine.priority_class_ref, live.spec.priority_class_ref);
    field("spec.active", mine.active, live.spec.active);
    field("spec.maximumExecutionTimeSeconds", mine.maximum_execution_time_seconds,
          live.spec.maximum_execution_time_seconds);
  }

  void spec(kube::AnyJob& mine, const kube::AnyJob& live) const {
    const kube::AnyJob* const applied = applied_.job ? &*applied_.job : nullptr;
    if (mine.kind == "Job" && applied != nullptr && changes_fixed_template(mine, *applied, live.suspended)) {
      mine.refusals.push_back({ErrorCode::kWrongState, "spec.template", "cannot change; create the Job again"});
      std::erase_if(mine.fixed, [](const kube::FixedField& fixed) { return fixed.path == "spec.template"; });
    }
    merge_templates(mine, live, applied);
    // What others have added to the live templates stays, and so is no change.
    const bool unchanged = same_templates(mine, live);
    std::erase_if(mine.fixed, [&](const kube::FixedField& fixed) {
      return keeps(fixed.path) || (unchanged && is_template_path(fixed.path));
    });
    if (mine.kind == "Job" ? keeps("spec.parallelism")
                           : mine.style != kube::JobStyle::kSuspended && keeps("spec.replicas")) {
      mine.replicas = live.replicas;
      mine.parallelism = live.parallelism;
      mine.progress.on_hold = live.progress.on_hold;
      if (mine.pod_sets.size() == 1 && live.pod_sets.size() == 1) mine.pod_sets[0].count = live.pod_sets[0].count;
    }
    // Kueue has the last word on this, and the manifest of a job that names its own controller was overruled.
    mine.suspended = live.suspended || (mine.suspended && mine.style == kube::JobStyle::kSuspended);
    if (mine.managed_by.empty() || mine.managed_by == mine.controller) mine.managed_by = live.managed_by;
    // A status in a manifest is how a wave says that a job gets on.
    if (mine.progress.finished || !mine.progress.reclaimable.empty()) return;
    const bool on_hold = mine.progress.on_hold;
    mine.progress = live.progress;
    mine.progress.on_hold = on_hold;
    mine.pod = live.pod;
  }

 private:
  [[nodiscard]] bool removes(std::string_view path) const { return applied_.source.has(path) && !manifest_.has(path); }

  /// Removing a field takes all below it along.
  [[nodiscard]] bool keeps(std::string_view path) const {
    for (std::size_t end = path.find('.', path.find('.') + 1); end != std::string_view::npos;
         end = path.find('.', end + 1)) {
      if (removes(path.substr(0, end))) return false;
    }
    return !manifest_.has(path) && !applied_.source.has(path);
  }

  template <class T>
  void field(std::string_view path, T& mine, const T& live) const {
    if (keeps(path)) mine = live;
  }

  void map(std::string_view path, Labels& mine, const Labels& live) const {
    // kubectl always notes annotations, and keeps those of others.
    if (removes(path) && path != "metadata.annotations") return;
    for (const auto& [key, value] : live) {
      const std::string entry = absl::StrFormat("%s[%s]", path, key);
      if (!manifest_.has(entry) && !applied_.source.has(entry)) mine.emplace(key, value);
    }
  }

  void selector(kube::LabelSelector& mine, const kube::LabelSelector& live) const {
    map("spec.namespaceSelector.matchLabels", mine.match_labels, live.match_labels);
    field("spec.namespaceSelector.matchExpressions", mine.match_expressions, live.match_expressions);
  }

  void preemption(Preemption& mine, const Preemption& live) const {
    field("spec.preemption.withinClusterQueue", mine.within_cluster_queue, live.within_cluster_queue);
    field("spec.preemption.reclaimWithinCohort", mine.reclaim_within_cohort, live.reclaim_within_cohort);
    field("spec.preemption.borrowWithinCohort.policy", mine.borrow_within_cohort, live.borrow_within_cohort);
    field("spec.preemption.borrowWithinCohort.maxPriorityThreshold", mine.max_priority_threshold,
          live.max_priority_threshold);
  }

  void fungibility(Fungibility& mine, const Fungibility& live) const {
    field("spec.flavorFungibility.whenCanBorrow", mine.when_can_borrow, live.when_can_borrow);
    field("spec.flavorFungibility.whenCanPreempt", mine.when_can_preempt, live.when_can_preempt);
    field("spec.flavorFungibility.preference", mine.preference, live.preference);
  }

  const Source& manifest_;
  LastApplied applied_;
};

}  // namespace

kube::Object merge_applied(const InputObject& manifest, const kube::Object& live) {
  const Merge merge(manifest.source, find_last_applied(*manifest.earlier));
  kube::Object result = manifest.object();
  merge.metadata(*kube::metadata_of(result), *kube::metadata_of(live));
  std::visit([&]<class T>(T& mine) { merge.spec(mine, std::get<T>(live)); }, result);
  return result;
}

}  // namespace allot::cli
