// Remedies in words, and those that the library cannot propose because they are Kubernetes' own.
#include <algorithm>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include "allot/analysis/explain.hpp"
#include "allot/kube/convert.hpp"

#include "commands/explain/report/words.hpp"

namespace allot::cli::explaining {
namespace {

std::string from_and_to(const Edit<Kube>& edit) {
  return StrFormat("from %s to %s", format_amount(edit.resource, edit.from), format_amount(edit.resource, edit.to));
}

std::string raise_words(const Edit<Kube>& edit, std::string_view field) {
  return StrFormat("raise the %s of %s on flavor %s in %s %s", field, edit.resource, edit.flavor, name_of(edit.object),
                   from_and_to(edit));
}

bool raise_alike(const Edit<Kube>& a, const Edit<Kube>& b) {
  return a.kind <= EditKind::kLendingLimit && a.kind == b.kind && a.object == b.object && a.flavor == b.flavor;
}

std::string create_words(const ExplainReport& report, const Edit<Kube>& edit) {
  const std::string object = name_of(edit.object);
  if (edit.object.kind == ObjectKind::kLocalQueue)
    return StrFormat("create %s for ClusterQueue %s", object, edit.target);
  const bool exists = edit.object.kind == ObjectKind::kAdmissionCheck &&
                      std::ranges::count(report.known.checks, edit.object.name, &AdmissionCheck::name) > 0;
  return exists ? StrFormat("make %s active", object) : "create " + object;
}

std::string end_words(const ExplainReport& report, const std::vector<std::string>& keys) {
  const bool all_run =
      std::ranges::all_of(keys, [&](auto& key) { return report.cluster.scheduler().state().running(key).has_value(); });
  return all_run ? StrFormat("wait for %s to finish", listed(keys)) : "delete " + listed(keys);
}

std::string priority_words(const ExplainReport& report, const Edit<Kube>& edit) {
  std::string raise = StrFormat("raise its priority from %d to %d", edit.from, edit.to);
  const std::vector<PriorityClass>& classes = report.known.priority_classes;
  if (const auto named = std::ranges::find(classes, edit.target, &PriorityClass::name); named != classes.end())
    return StrFormat("%s, as the WorkloadPriorityClass %s (%d) does", raise, named->name, named->value);
  return classes.empty() ? raise : raise + ", which takes a new WorkloadPriorityClass";
}

std::string edit_words(const ExplainReport& report, const Edit<Kube>& edit) {
  const std::string object = name_of(edit.object);
  switch (edit.kind) {
    case EditKind::kNominalQuota:
      return raise_words(edit, "nominalQuota");
    case EditKind::kBorrowingLimit:
      return raise_words(edit, "borrowingLimit");
    case EditKind::kLendingLimit:
      return raise_words(edit, "lendingLimit");
    case EditKind::kListFlavor:
      return StrFormat("list flavor %s in %s, with a nominalQuota of 0", edit.flavor, object);
    case EditKind::kCoverResource:
      return StrFormat("cover %s on flavor %s in %s, with a nominalQuota of 0", edit.resource, edit.flavor, object);
    case EditKind::kWithinClusterQueue:
      return StrFormat("set withinClusterQueue to %s in %s", policy_word(edit.policy), object);
    case EditKind::kReclaimWithinCohort:
      return StrFormat("set reclaimWithinCohort to %s in %s", policy_word(edit.policy), object);
    case EditKind::kBorrowWithinCohort:
      return StrFormat("set borrowWithinCohort.policy to %s in %s", policy_word(edit.policy), object);
    case EditKind::kNoPriorityThreshold:
      return "remove maxPriorityThreshold from " + object;
    case EditKind::kBestEffortFifo:
      return "set queueingStrategy to BestEffortFIFO in " + object;
    case EditKind::kResume:
      return "set stopPolicy to None in " + object;
    case EditKind::kCreate:
      return create_words(report, edit);
    case EditKind::kDetach:
      return "remove parentName, and any limits, from " + object;
    case EditKind::kRetry:
      return StrFormat("change the spec of %s and change it back, which makes Kueue try again", object);
    case EditKind::kRecreate:
      return StrFormat("delete %s and create it again", object);
    case EditKind::kPriority:
      return priority_words(report, edit);
    case EditKind::kCount:
      return StrFormat("lower the count of its pod set %s from %d to %d", edit.target, edit.from, edit.to);
    case EditKind::kRequest:
      return StrFormat("lower the %s of each pod of %s from %s to %s", edit.resource, edit.target,
                       format_amount(edit.resource, edit.from), format_amount(edit.resource, edit.to));
    case EditKind::kMove:
      return "submit it to " + object;
    case EditKind::kReactivate:
      return "set its spec.active to true";
    case EditKind::kUngate:
      return "lift its gate";
    case EditKind::kPassCheck:
      return StrFormat("let the admission check %s become Ready", edit.target);
    case EditKind::kWait:
      return "wait until " + format_time(Time{Seconds{edit.to}});
    case EditKind::kAwait:
      return StrFormat("wait for %s to finish, of which those that wait will start before it", listed(edit.workloads));
    case EditKind::kEnd:
      break;
  }
  return end_words(report, edit.workloads);
}

std::string side_effects(const Forecast<Kube>& forecast, const Workload<Kube>& workload) {
  std::vector<std::string> effects;
  if (!forecast.evicts.empty()) effects.push_back("evicts " + listed(forecast.evicts));
  const std::string size = forecast.admission ? size_of(*forecast.admission, workload) : "";
  if (size.find(" of ") != std::string::npos) effects.push_back("gets " + size);
  if (forecast.phase == Phase::kReserved) effects.emplace_back("waits for its admission checks");
  std::string text = effects.empty() ? "" : StrFormat(" It then %s.", listed(effects));
  if (forecast.also_evicted.empty()) return text;
  return text + StrFormat(" On the way, %s %s evicted.", listed(forecast.also_evicted),
                          forecast.also_evicted.size() == 1 ? "is" : "are");
}

std::string sentence(std::string words) {
  words.front() = absl::ascii_toupper(static_cast<unsigned char>(words.front()));
  return words + ".";
}

class KubeRemedies {
 public:
  KubeRemedies(const ExplainReport& report, const SettleOptions& options) : report_(report), options_(options) {}

  std::vector<KubeRemedy> find() && {
    if (report_.facts.cause == Cause::kWrongNamespace && !label_namespace()) serve_all_namespaces();
    if (report_.facts.cause >= Cause::kNoEligibleFlavor && report_.facts.cause <= Cause::kNoVictims) tolerate();
    if (report_.facts.cause == Cause::kNoLocalQueue && report_.facts.remedies.empty()) mend_queue_name();
    return std::move(found_);
  }

 private:
  bool attempt(const char* kind, std::string text, const std::function<Result<>(KubeScheduler&)>& change) {
    const auto outcome = forecast(report_.cluster.scheduler(), report_.key(), change, options_);
    if (outcome && outcome->starts()) found_.push_back({kind, std::move(text), *outcome});
    return outcome && outcome->starts();
  }

  bool attempt(const char* kind, std::string text, const CohortTree<Kube>& batch) {
    return attempt(kind, std::move(text), [&](KubeScheduler& copy) { return copy.apply(batch, copy.now()); });
  }

  void mend_queue_name() {
    Workload<Kube> workload = report_.facts.workload;
    workload.local_queue = local_queue_meant(report_);
    if (workload.local_queue.empty()) return;
    attempt("Move", StrFormat("submit it to LocalQueue %s/%s", workload.ns, workload.local_queue),
            [&](KubeScheduler& copy) { return copy.update(workload, copy.now()); });
  }

  bool label_namespace() {
    const auto& selector = report_.queue().namespace_selector;
    if (!selector || selector->match_labels.empty()) return false;
    const std::string& name = report_.facts.workload.ns;
    CohortTree<Kube> batch;
    batch.namespaces.push_back({name, selector->match_labels});
    const auto known = std::ranges::find(report_.known.namespaces, name, &Namespace::name);
    if (known != report_.known.namespaces.end())
      batch.namespaces[0].labels.insert(known->labels.begin(), known->labels.end());
    return attempt("LabelNamespace",
                   StrFormat("label namespace %s with %s", name, selector_words({selector->match_labels, {}})), batch);
  }

  void serve_all_namespaces() {
    CohortTree<Kube> batch;
    batch.queues.emplace_back(report_.queue()).namespace_selector.emplace();
    attempt("NamespaceSelector", "set namespaceSelector to {} in ClusterQueue " + report_.facts.queue, batch);
  }

  void tolerate() {
    int tries_left = 3;
    for (const FlavorRecord& flavor : report_.facts.turns.front().attempts.front().flavors) {
      if (flavor.eligibility == Eligibility::kEligible) continue;
      std::optional<kube::Workload> manifest = report_.cluster.manifest(report_.key());
      if (!manifest) return;
      const std::vector<std::string> taints = add_tolerations(*manifest, report_.flavor(flavor.flavor));
      if (taints.empty()) continue;
      Workload<Kube> workload = report_.facts.workload;
      workload.pod_sets = kube::to_model(*manifest, report_.cluster.catalog()).pod_sets;
      const auto update = [&](KubeScheduler& copy) { return copy.update(workload, copy.now()); };
      const std::string text = StrFormat("let its pods tolerate %s, for flavor %s", listed(taints), flavor.flavor);
      if (attempt("Tolerate", text, update) || --tries_left == 0) return;
    }
  }

  std::vector<std::string> add_tolerations(kube::Workload& manifest, const kube::ResourceFlavorSpec& flavor) const {
    std::vector<std::string> taints;
    for (std::size_t index = 0; index < manifest.spec.pod_sets.size(); ++index) {
      kube::Placement placement = report_.facts.workload.pod_sets.at(index).constraints.placement();
      while (const kube::Taint* taint = kube::untolerated_taint(placement, flavor)) {
        placement.tolerations.push_back({taint->key, "Equal", taint->value, taint->effect});
        manifest.spec.pod_sets[index].pod_template.spec.tolerations.push_back(placement.tolerations.back());
        if (std::ranges::count(taints, taint_text(*taint)) == 0) taints.push_back(taint_text(*taint));
      }
    }
    return taints;
  }

  const ExplainReport& report_;
  const SettleOptions& options_;
  std::vector<KubeRemedy> found_;
};

}  // namespace

std::string describe(const ExplainReport& report, const Remedy<Kube>& remedy) {
  std::vector<std::string> steps;
  Workload<Kube> workload = report.facts.workload;
  const Edit<Kube>* previous = nullptr;
  for (const Edit<Kube>& edit : remedy.edits) {
    steps.push_back(previous != nullptr && raise_alike(*previous, edit)
                        ? StrFormat("that of %s %s", edit.resource, from_and_to(edit))
                        : edit_words(report, edit));
    previous = &edit;
    // Policies of one queue name it once, after the last of them.
    const std::string place = " in " + name_of(edit.object);
    if (steps.size() > 1 && steps.back().ends_with(place) && steps.end()[-2].ends_with(place)) {
      steps.end()[-2].resize(steps.end()[-2].size() - place.size());
    }
    for (PodSet<Kube>& pod_set : workload.pod_sets) {
      if (edit.kind == EditKind::kCount && pod_set.name == edit.target)
        pod_set.count = static_cast<std::int32_t>(edit.to);
    }
  }
  if (steps.size() > 1) steps.back().insert(0, "and ");
  return sentence(absl::StrJoin(steps, ", ")) + side_effects(remedy.forecast, workload);
}

std::string describe(const ExplainReport& report, const KubeRemedy& remedy) {
  return sentence(remedy.text) + side_effects(remedy.forecast, report.facts.workload);
}

std::string describe(const ExplainReport& report, const SwitchEffect<Kube>& effect) {
  const Forecast<Kube>& forecast = effect.forecast;
  std::string fate = forecast.admission ? "it starts" : "it waits";
  if (forecast.phase == Phase::kInactive) fate = "it is deactivated";
  if (report.facts.cause == Cause::kAdmitted && forecast.phase == Phase::kPending) fate = "it is evicted";
  if (report.facts.cause == Cause::kLoop)
    fate = "the loop ends, and " + std::string(forecast.admission ? "it runs" : fate);
  if (forecast.loops) return "It ends up in a preemption loop.";
  return sentence(fate) + side_effects(forecast, report.facts.workload);
}

std::string general_advice(const ExplainReport& report) {
  const Explanation<Kube>& facts = report.facts;
  if (facts.cause < Cause::kLoop || !facts.remedies.empty() || !report.kube_remedies.empty()) return "";
  if (facts.cause == Cause::kLoop) return "narrow the preemption policies of the queues in the loop";
  if (facts.cause == Cause::kNoClusterQueue) return "create that ClusterQueue, or submit it to another LocalQueue";
  if (facts.cause == Cause::kMisconfigured) return "change the request, or the limit or setting that refuses it";
  if (facts.cause == Cause::kNoPlacement) return placement_advice(report);
  if (facts.inactive) return std::string(words_for(*facts.inactive).way_out);
  if (facts.cause == Cause::kDeactivated && facts.status.eviction && facts.status.eviction->cause)
    return std::string(words_for(*facts.status.eviction->cause).way_out);
  return std::string(words_for(facts.status.waiting.value_or(WaitReason::kWaitingForQuota)).way_out);
}

std::vector<KubeRemedy> find_kube_remedies(const ExplainReport& report, const SettleOptions& options) {
  return KubeRemedies(report, options).find();
}

}  // namespace allot::cli::explaining
