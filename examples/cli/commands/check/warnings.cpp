#include "commands/check/warnings.hpp"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "allot/kube/multikueue/managed_by.hpp"
#include "allot/kube/requests.hpp"

#include "compiled/analysis.hpp"
#include "compiled/queries.hpp"
#include "output/format.hpp"
#include "reader/text/text.hpp"
#include "waves/references.hpp"

namespace allot::cli {
namespace {

constexpr LintOptions kInManifestUnits{.format_amount = format_amount};

std::string manifest_path(const std::string& model_path) {
  return "spec." +
         absl::StrReplaceAll(model_path, {{"resource_groups", "resourceGroups"},
                                          {"quotas", "resources"},
                                          {"nominal", "nominalQuota"},
                                          {"parent", "parentName"},
                                          {"checks", "admissionChecksStrategy.admissionChecks"},
                                          {"reclaim_within_cohort", "reclaimWithinCohort"},
                                          {"borrow_within_cohort", "borrowWithinCohort"},
                                          {"max_priority_threshold", "borrowWithinCohort.maxPriorityThreshold"},
                                          {"fungibility", "flavorFungibility"},
                                          {"weight", "fairSharing.weight"},
                                          {"pod_sets", "podSets"}});
}

class WarningPass {
 public:
  WarningPass(const WaveRunner& runner, Diagnostics& diagnostics)
      : runner_(runner),
        waves_(runner.waves()),
        catalog_(runner.catalog()),
        scheduler_(runner.scheduler()),
        diagnostics_(diagnostics) {}

  void run() {
    for (const LintFinding& finding : lint(scheduler_.state(), kInManifestUnits)) add_finding(finding);
    for (const Wave& wave : waves_.all()) {
      for (const InputObject& item : wave.items) {
        if (waves_.find(item.kind, item.key) != &item) continue;
        if (item.kind == Kind::kClusterQueue) check_selector(item);
        if (item.kind == Kind::kLocalQueue) check_namespace(item);
      }
    }
    std::vector<std::string> keys = scheduler_.keys();
    std::ranges::sort(keys);
    for (const std::string& key : keys) {
      const Status status = *scheduler_.status(key);
      if (status.finished) continue;
      if (!status.admission) check_fit(key);
      check_drift(key);
    }
  }

 private:
  void warn(const InputObject& item, std::string_view kind, std::string_view path, std::string message) {
    diagnostics_.add(item.source.diagnose(Severity::kWarning, std::string(kind), path, std::move(message)));
  }

  /// If a queue or cohort was left out for its errors, the tree is not the one that was meant.
  [[nodiscard]] bool tree_is_whole() const {
    return !waves_.refused(Kind::kClusterQueue) && !waves_.refused(Kind::kCohort);
  }

  void add_finding(const LintFinding& finding) {
    const Kind kind = finding.object.kind == ObjectKind::kCohort ? Kind::kCohort : Kind::kClusterQueue;
    const InputObject* const item = waves_.find(kind, finding.object.name);
    if (item == nullptr || (finding.rule == LintRule::kUnusableQuota && !tree_is_whole())) return;
    if (finding.rule == LintRule::kInactiveQueue) {
      // A missing reference has been reported, with its name.
      const auto why = scheduler_.state().queue(item->key)->inactive();
      if (why == InactiveReason::kFlavorNotFound || why == InactiveReason::kAdmissionCheckNotFound ||
          why == InactiveReason::kTopologyNotFound) {
        return;
      }
    }
    warn(*item, to_string(finding.rule), manifest_path(finding.path), finding.message);
  }

  void check_selector(const InputObject& item) {
    if (item.as<kube::ClusterQueue>().spec.namespace_selector) return;
    warn(item, code::kNoNamespace, "spec.namespaceSelector",
         "is missing, so queue " + quote(item.key) + " admits from no namespace; write {} for all");
  }

  void check_namespace(const InputObject& item) {
    const auto* const queue = catalog_.find<kube::ClusterQueue>(item.as<kube::LocalQueue>().spec.cluster_queue);
    const auto* const ns = catalog_.find<kube::Namespace>(item.ns());
    if (queue == nullptr || ns == nullptr || !queue->spec.namespace_selector) return;
    if (kube::Domain::admits(queue->spec.namespace_selector, item.ns(), ns->metadata.labels)) return;
    warn(item, code::kNoNamespace, "spec.clusterQueue",
         absl::StrFormat("the namespaceSelector of %s does not match namespace %s, so this queue admits nothing",
                         quote(queue->metadata.name), quote(item.ns())));
  }

  [[nodiscard]] std::string queue_of(const KubeWorkload& workload) const {
    const auto* const queue = catalog_.find<kube::LocalQueue>(workload.ns, workload.local_queue);
    return queue == nullptr ? "" : queue->spec.cluster_queue;
  }

  void check_fit(const std::string& key) {
    const InputObject& origin = *runner_.item(key);
    KubeWorkload workload = *scheduler_.workload(key);
    if (workload.misconfigured) {
      for (const Error& error : kube::check_requests(runner_.manifest(key), catalog_)) {
        warn(origin, to_string(LintRule::kNeverFits), path_in(origin, error.path), error.message);
      }
    }
    if (!tree_is_whole()) return;
    workload.queue = queue_of(workload);
    if (const auto finding = lint(scheduler_.state(), workload, kInManifestUnits)) {
      warn(origin, to_string(finding->rule), path_in(origin, manifest_path(finding->path)),
           quote(key) + " " + finding->message);
    } else if (scheduler_.state().machine_count() > 0 &&
               decide_alone(scheduler_.state(), workload, workload.queue, scheduler_.now(), scratch_).reason() ==
                   WaitReason::kTopologyPlacementFailed) {
      warn(origin, to_string(LintRule::kNeverFits), "spec",
           quote(key) + " has no place on the nodes even if no other workload runs; allot explain says what is short");
    }
  }

  void check_drift(const std::string& key) {
    const InputObject* const origin = runner_.job_item(key);
    if (origin == nullptr || !jobs_seen_.insert(origin).second) return;
    const kube::Drift drift = kube::find_drift(runner_.job(key)->job, catalog_);
    // Whether a check that is not in the input is MultiKueue's, nobody can tell.
    const auto queue = scheduler_.state().queue(queue_of(*scheduler_.workload(key)));
    if (drift == kube::Drift::kNone || (queue && queue->inactive() == InactiveReason::kAdmissionCheckNotFound)) return;
    warn(*origin, code::kDrift, "spec.managedBy",
         quote(origin->key) +
             (drift == kube::Drift::kStranded
                  ? " is left to MultiKueue, but its queue has no MultiKueue check: it will hold quota and never run"
                  : " is not left to MultiKueue, but its queue has a MultiKueue check, which will reject it; create it "
                    "again"));
  }

  const WaveRunner& runner_;
  const Waves& waves_;
  const kube::Catalog& catalog_;
  const KubeScheduler& scheduler_;
  Diagnostics& diagnostics_;
  absl::flat_hash_set<const InputObject*> jobs_seen_;
  Scratch scratch_;
};

}  // namespace

void add_warnings(const WaveRunner& runner, Diagnostics& diagnostics) {
  WarningPass(runner, diagnostics).run();
  check_capacity(runner, diagnostics);
}

}  // namespace allot::cli
