#include "waves/references.hpp"

#include <algorithm>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "allot/kube/domain.hpp"

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

class ReferenceCheck {
 public:
  ReferenceCheck(const Waves& waves, bool strict)
      : waves_(waves),
        needs_topologies_(waves.configuration().gates.topology_aware_scheduling &&
                          (strict || waves.has_kind("Node") || waves.has_kind("Topology"))) {}

  void visit(const InputObject& item) {
    item_ = &item;
    if (is_queued(item.kind)) return follow_queued(item);
    known_[item.kind].push_back(item.key);
    std::visit([this](const auto& object) { follow(object); }, item.object());
  }

  /// A Namespace is only missed where its labels could matter. Call it after all visits.
  void follow_namespaces() {
    for (const InputObject* item : local_queues_) {
      item_ = item;
      const auto selector = selectors_.find(item->as<kube::LocalQueue>().spec.cluster_queue);
      if (selector == selectors_.end() || kube::Domain::admits(selector->second, item->ns(), {})) continue;
      if (waves_.inferred_namespaces().contains(item->ns())) continue;
      need(Kind::kNamespace, std::string(item->ns()),
           "its labels are unknown, and the ClusterQueue's namespaceSelector is taken not to match it",
           "metadata.namespace");
    }
  }

  void report(Diagnostics& diagnostics) {
    for (std::size_t index = 0; index < missing_.size(); ++index) {
      const Missing& missing = missing_[index];
      const std::string advice = index < kMostSearches ? suggestion(missing) : "";
      // A cohort needs no object, so only a slip is worth a word.
      if (missing.kind == Kind::kCohort && advice.empty()) continue;
      const std::string others = missing.uses > 1 ? absl::StrFormat(" (named %d times)", missing.uses) : "";
      diagnostics.add(
          missing.item->source.diagnose(Severity::kWarning, code::kMissingReference, missing.path,
                                        absl::StrFormat("%s %s is not in the input%s, so %s%s", to_string(missing.kind),
                                                        quote(missing.key), others, missing.effect, advice)));
    }
  }

 private:
  static constexpr std::size_t kMostSearches = 50;  // Each reads all names of its kind.

  struct Missing {
    Kind kind;
    std::string key;
    const InputObject* item;
    std::string path;
    std::string_view effect;
    std::size_t uses = 1;
  };

  template <class... Indexes>
  void need(Kind kind, const std::string& key, std::string_view effect, const absl::FormatSpec<Indexes...>& path,
            const Indexes&... indexes) {
    if (key.empty() || waves_.find(kind, key) != nullptr || waves_.refused(kind, key)) return;
    const auto [place, is_new] = places_.try_emplace({kind, key}, missing_.size());
    if (is_new) {
      missing_.push_back({kind, key, item_, absl::StrFormat(path, indexes...), effect});
    } else {
      ++missing_[place->second].uses;
    }
  }

  std::string suggestion(const Missing& missing) {
    const std::vector<std::string_view>& known = known_[missing.kind];
    if (const std::size_t slash = missing.key.find('/'); slash != std::string::npos) {
      const std::string_view name = std::string_view(missing.key).substr(slash);
      const auto elsewhere = std::ranges::find_if(known, [name](std::string_view key) { return key.ends_with(name); });
      if (elsewhere != known.end()) return "; there is one in another namespace: " + quote(*elsewhere);
    }
    const auto meant = near_miss(missing.key, known);
    return meant ? "; did you mean " + quote(*meant) + "?" : "";
  }

  void follow(const auto& /*names_nothing*/) {}

  void follow_groups(const std::vector<kube::ResourceGroup>& groups, std::string_view effect) {
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (std::size_t flavor = 0; flavor < groups[group].flavors.size(); ++flavor) {
        need(Kind::kResourceFlavor, groups[group].flavors[flavor].name, effect,
             "spec.resourceGroups[%d].flavors[%d].name", group, flavor);
      }
    }
  }

  void follow(const kube::ResourceFlavor& flavor) {
    if (!needs_topologies_) return;
    need(Kind::kTopology, flavor.spec.topology_name, "on a cluster the queues that list this flavor are inactive",
         "spec.topologyName");
  }

  void follow(const kube::Cohort& cohort) {
    need(Kind::kCohort, cohort.spec.parent_name, "it is a new cohort without quota", "spec.parentName");
    follow_groups(cohort.spec.resource_groups, "no queue can use this quota");
  }

  void follow(const kube::ClusterQueue& queue) {
    constexpr std::string_view kInactive = "the queue is inactive";
    need(Kind::kCohort, queue.spec.cohort_name, "it is a new cohort without quota", "spec.cohortName");
    follow_groups(queue.spec.resource_groups, kInactive);
    for (std::size_t index = 0; queue.spec.admission_checks && index < queue.spec.admission_checks->size(); ++index) {
      need(Kind::kAdmissionCheck, (*queue.spec.admission_checks)[index].name, kInactive,
           "spec.admissionChecksStrategy.admissionChecks[%d]", index);
    }
    if (queue.spec.namespace_selector) selectors_.emplace(queue.metadata.name, queue.spec.namespace_selector);
  }

  void follow(const kube::LocalQueue& queue) {
    need(Kind::kClusterQueue, queue.spec.cluster_queue, "this queue admits nothing", "spec.clusterQueue");
    local_queues_.push_back(item_);
  }

  void follow_queue_name(std::string_view name, std::string_view path) {
    if (name.empty()) return;
    need(Kind::kLocalQueue, std::string(item_->ns()).append("/").append(name), "nothing is admitted through it", "%s",
         path);
  }

  void follow_queued(const InputObject& item) {
    const bool is_job = item.kind == Kind::kJob;
    // Its Workload, or its owner, speaks for it.
    if (is_job && (item.stored || item.owned)) return;
    need(Kind::kClusterQueue, std::string(item.cluster_queue), "its usage counts against no quota",
         "status.admission.clusterQueue");
    follow_queue_name(item.local_queue, is_job ? "metadata.labels[kueue.x-k8s.io/queue-name]" : "spec.queueName");
    if (!item.names_runtime_class || item.local_queue.empty()) return;
    const std::vector<kube::PodSet> pod_sets =
        is_job ? item.as<kube::AnyJob>().pod_sets : item.as<kube::Workload>().spec.pod_sets;
    for (std::size_t index = 0; index < pod_sets.size(); ++index) {
      const kube::PodSpec& pod = pod_sets[index].pod_template.spec;
      if (!pod.overhead.empty()) continue;
      need(Kind::kRuntimeClass, pod.runtime_class_name, "its overhead is not counted", "%s",
           path_in(item, absl::StrFormat("spec.podSets[%d].template.spec.runtimeClassName", index)));
    }
  }

  const Waves& waves_;
  bool needs_topologies_;
  const InputObject* item_ = nullptr;
  std::map<Kind, std::vector<std::string_view>> known_;
  std::vector<Missing> missing_;
  absl::flat_hash_map<std::pair<Kind, std::string>, std::size_t> places_;
  absl::flat_hash_map<std::string, kube::Domain::NamespaceSelector> selectors_;
  std::vector<const InputObject*> local_queues_;
};

// Exclusions come before transformations: docs/rules/jobs.md 3.3.
void check_multipliers(const Waves& waves, Diagnostics& diagnostics) {
  const kube::ResourceSettings& settings = waves.configuration().resources;
  for (std::size_t index = 0; index < settings.transformations.size(); ++index) {
    const std::string& name = settings.transformations[index].multiply_by;
    const auto excludes = [&name](const std::string& prefix) { return name.starts_with(prefix); };
    if (name.empty() || std::ranges::none_of(settings.exclude_resource_prefixes, excludes)) continue;
    diagnostics.add(waves.configuration_source()->diagnose(
        Severity::kWarning, code::kExcludedMultiplier,
        absl::StrFormat("resources.transformations[%d].multiplyBy", index),
        absl::StrFormat("excludeResourcePrefixes removes %s first, so the factor is always 1; take it off that list, "
                        "and drop it with a transformation of its own, with strategy Replace and no outputs",
                        quote(name))));
  }
}

}  // namespace

std::string path_in(const InputObject& origin, const std::string& path) {
  if (origin.kind == Kind::kWorkload) return path;
  const std::size_t end = std::min(path.find(']'), path.size() - 1) + 1;
  const std::string rest = path.substr(end);
  if (origin.kind_name != "JobSet") return origin.source.has("spec.template.spec") ? "spec" + rest : "spec";
  return absl::StrReplaceAll(path.substr(0, end), {{"podSets", "replicatedJobs"}}) +
         (rest.empty() ? "" : ".template.spec" + rest);
}

void check_references(const Waves& waves, bool strict, Diagnostics& diagnostics) {
  check_multipliers(waves, diagnostics);
  ReferenceCheck check(waves, strict);
  for (const Wave& wave : waves.all()) {
    for (const InputObject& item : wave.items) {
      if (item.last && !item.deleted) check.visit(item);
    }
  }
  check.follow_namespaces();
  check.report(diagnostics);
}

}  // namespace allot::cli
