#include "waves/wave_runner.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/jobs/pod_group.hpp"

#include "output/progress.hpp"
#include "waves/merge.hpp"
#include "waves/node_shortage.hpp"
#include "waves/notes.hpp"
#include "waves/overdrafts.hpp"
#include "waves/races.hpp"

namespace allot::cli {
namespace {

kube::Configuration with_improvements(kube::Configuration configuration, const Improvements& improvements) {
  configuration.improvements = improvements;
  return configuration;
}

void merge(KubeSettlement& into, const KubeSettlement& from) {
  if (into.rest != Rest::kLoops && from.rest != Rest::kSettled) into.rest = from.rest;
  into.cycles += from.cycles;
  std::vector<std::string> parties;
  std::ranges::set_union(into.loop, from.loop, std::back_inserter(parties));
  into.loop = std::move(parties);
}

const char* code_of(const kube::Notice& notice) {
  switch (notice.kind) {
    case kube::NoticeKind::kImmutable:
      return code::kImmutable;
    case kube::NoticeKind::kRecreated:
      return code::kRecreated;
    case kube::NoticeKind::kNotQueued:
      return code::kNotQueued;
    case kube::NoticeKind::kRenamed:
      return code::kRepeated;
    case kube::NoticeKind::kWorkloadUnknown:
      return code::kMissingReference;
    case kube::NoticeKind::kInvalid:
      break;
  }
  return notice.error.code == ErrorCode::kLimit ? code::kLimit : code::kInvalidValue;
}

bool ends_pods(const kube::Node& node) {
  const kube::Condition* const ready = kube::find_condition(node.conditions, "Ready");
  return (ready != nullptr && ready->status != kube::ConditionStatus::kTrue) ||
         std::ranges::count(node.taints, "NoExecute", &kube::Taint::effect) > 0;
}

/// The flavors with a topology, if the input has no machines for them.
std::vector<std::string> unplaced_flavors(const Waves& waves) {
  std::vector<std::string> names;
  if (waves.has_kind("Node") || !waves.configuration().gates.topology_aware_scheduling) return names;
  for (const Wave& wave : waves.all()) {
    for (const InputObject& item : wave.items) {
      if (item.kind != Kind::kResourceFlavor || item.as<kube::ResourceFlavor>().spec.topology_name.empty()) continue;
      if (std::ranges::find(names, item.key) == names.end()) names.push_back(item.key);
    }
  }
  return names;
}

}  // namespace

WaveRunner::WaveRunner(const Waves& waves, const CommonOptions& options, Diagnostics& diagnostics)
    : waves_(&waves),
      diagnostics_(&diagnostics),
      settle_options_(options.settle),
      ns_(options.ns),
      cluster_(with_improvements(waves.configuration(), options.improvements)) {
  for (const InputObject* fact : waves.facts()) facts_ahead_.emplace(fact->key, fact);
  std::vector<kube::Change> namespaces;
  namespaces.reserve(waves.inferred_namespaces().size());
  for (const auto& [name, labels] : waves.inferred_namespaces()) {
    namespaces.push_back({.object = kube::PackedObject(kube::Namespace{{.name = name, .labels = labels}})});
  }
  apply(namespaces);
  const std::vector<std::string> flavors = unplaced_flavors(waves);
  if (flavors.empty()) return;
  Options on_quota = scheduler().state().options();
  on_quota.skip_placement = true;
  scheduler().set_options(on_quota, waves.now());
  caveats_.push_back({.code = "placement-not-checked",
                      .message = absl::StrFormat("Decided on quota alone, placement not checked: the input has no "
                                                 "Nodes for the topology of %s. Add the output of: kubectl get "
                                                 "topologies,nodes,pods -A -o json",
                                                 some_of(flavors))});
}

bool WaveRunner::next_wave(std::span<const kube::Change> also) {
  if (wave_ == waves_->all().size()) return false;
  note_stage(absl::StrFormat("wave %d of %d", wave_ + 1, waves_->all().size()));
  std::vector<kube::Change> changes = configuration_of(wave_++);
  changes.insert(changes.end(), also.begin(), also.end());
  settlements_.emplace_back();
  new_jobs_.clear();
  for (const std::vector<const InputObject*>& batch : arrivals()) {
    std::ranges::transform(batch, std::back_inserter(changes), [this](auto* item) { return change_for(*item); });
    if (looks_for_races_ && new_jobs_.empty()) {
      new_jobs_ = find_new_jobs(batch);
      one_by_one_ = arrive_one_by_one(cluster_, changes, new_jobs_, settle_options_);
    }
    apply(std::exchange(changes, {}));
  }
  end_pods_on_failed_nodes();
  stuck_.clear();
  for (const auto& [key, job] : cluster_.stuck()) stuck_.emplace_hint(stuck_.end(), key, Stuck{job, at(job.origin)});
  if (wave_ == waves_->all().size()) warn_of_stuck_jobs();
  return true;
}

void WaveRunner::play(const KubeObserver& observer) {
  while (next_wave()) settle(observer);
}

void WaveRunner::configure() {
  for (; wave_ < waves_->all().size(); ++wave_) apply(configuration_of(wave_));
}

KubeSettlement WaveRunner::outcome() const {
  KubeSettlement result;
  for (const KubeSettlement& settlement : settlements_) merge(result, settlement);
  return result;
}

std::vector<Caveat> WaveRunner::caveats() const {
  std::vector<Caveat> result = waves_->caveats();
  dump_watch_.add_caveats(result);
  result.insert(result.end(), caveats_.begin(), caveats_.end());
  std::ranges::move(find_node_shortages(*waves_, cluster_), std::back_inserter(result));
  std::ranges::move(find_notes(cluster_), std::back_inserter(result));
  return result;
}

std::vector<std::string> WaveRunner::keys_called(std::string_view name) const {
  std::vector<std::string> keys;
  if (ns_ != "default") keys = cluster_.keys_called(absl::StrFormat("%s/%s", ns_, name));
  if (keys.empty()) keys = cluster_.keys_called(name);
  if (keys.empty()) keys = keys_of_pod(name);
  const auto is_anothers = [&](const std::string& key) { return owner(key) != owner(keys.front()); };
  if (keys.size() < 2 || std::ranges::any_of(keys, is_anothers)) return keys;
  const auto waits = [this](const std::string& key) { return !scheduler().status(key).value_or(Status()).admission; };
  const auto waiting = std::ranges::find_if(keys, waits);
  return {waiting != keys.end() ? *waiting : keys.front()};
}

std::vector<std::string> WaveRunner::keys_of_pod(std::string_view name) const {
  std::set<std::string> keys;
  for (const Wave& wave : waves_->all()) {
    for (const InputObject& item : wave.items) {
      if (item.kind_name != "Pod" || (item.key != name && item.name() != name)) continue;
      const auto pod = item.as<kube::AnyJob>();
      const kube::OwnerReference* const controller = controller_of(pod.metadata);
      std::string_view above = kube::group_name(pod);
      if (above.empty() && controller != nullptr) above = controller->name;
      std::ranges::move(cluster_.keys_called(absl::StrFormat("%s/%s", item.ns(), above)),
                        std::inserter(keys, keys.end()));
    }
  }
  return {keys.begin(), keys.end()};
}

kube::Change WaveRunner::change_for(const InputObject& item) const {
  kube::Change change{.object = item.packed,
                      .erased = item.deleted,
                      .created = item.created,
                      .origin = item.origin,
                      .qualified = item.kind == Kind::kJob && waves_->find(Kind::kWorkload, item.key) != nullptr};
  if (item.earlier == nullptr || item.observed) return change;
  // What a workload or job is by now, only the run can tell.
  if (item.kind == Kind::kWorkload) {
    if (auto live = cluster_.manifest(item.key)) change.object = kube::PackedObject(merge_applied(item, *live));
  } else if (item.kind == Kind::kJob) {
    const auto live = cluster_.find_job(item.kind_name, item.ns(), item.name());
    if (live) change.object = kube::PackedObject(merge_applied(item, live->job));
  }
  return change;
}

std::vector<kube::Change> WaveRunner::configuration_of(std::size_t wave) const {
  std::vector<kube::Change> changes;
  for (const InputObject& item : waves_->all()[wave].items) {
    if (!is_queued(item.kind)) changes.push_back(change_for(item));
  }
  return changes;
}

// The workloads and jobs of the current wave, in one batch or more. Those of the waves up to the start all arrive
// then, and find their queues and each other: first the facts and first versions, and then the others wave by wave.
std::vector<std::vector<const InputObject*>> WaveRunner::arrivals() {
  const std::size_t start = waves_->start() + 1;
  std::vector<std::vector<const InputObject*>> batches(1);
  if (wave_ < start) return batches;
  const auto arrived = std::span(waves_->all()).first(wave_).last(wave_ == start ? start : 1);
  if (wave_ == start) batches.front() = waves_->facts();
  for (const Wave& wave : arrived) {
    std::vector<const InputObject*> later;
    for (const InputObject& item : wave.items) {
      if (!is_queued(item.kind)) continue;
      const auto fact = item.kind == Kind::kWorkload ? facts_ahead_.find(item.key) : facts_ahead_.end();
      if (fact == facts_ahead_.end()) {
        (wave_ == start && item.earlier != nullptr ? later : batches.front()).push_back(&item);
      } else if (fact->second == &item) {
        facts_ahead_.erase(fact);
      }
    }
    if (!later.empty()) batches.push_back(std::move(later));
  }
  return batches;
}

void WaveRunner::apply(std::span<const kube::Change> changes) {
  for (const kube::Notice& notice : cluster_.apply(changes, waves_->now())) {
    diagnostics_->add(waves_->at(notice.origin)
                          .source.diagnose(notice.refused() ? Severity::kError : Severity::kWarning, code_of(notice),
                                           notice.error.path, notice.error.message));
  }
}

// Like victims, they stop at once. What a dump shows on such a node is still running there.
void WaveRunner::end_pods_on_failed_nodes() {
  for (const InputObject& item : waves_->all()[wave_ - 1].items) {
    if (item.kind != Kind::kNode || item.deleted || item.earlier == nullptr) continue;
    if (ends_pods(item.as<kube::Node>()) && !ends_pods(item.earlier->as<kube::Node>()))
      (void)scheduler().fail_machine(item.key, scheduler().now());
  }
}

void WaveRunner::warn_of_stuck_jobs() {
  for (const auto& [key, entry] : stuck_) {
    const Error& error = entry.error;
    const Source& source = entry.job->source;
    if (error.code != ErrorCode::kNotFound) {
      diagnostics_->add(source.diagnose(
          Severity::kWarning, code::kNotQueued, "spec",
          absl::StrFormat("Kueue would refuse this job's Workload, whose %s %s", error.path, error.message)));
      continue;
    }
    const std::string in_template = "spec.template.spec." + error.path;
    diagnostics_->add(source.diagnose(Severity::kWarning, code::kMissingReference,
                                      source.has(in_template) ? in_template : error.path,
                                      error.message + "; until then Kueue makes no Workload for this job"));
  }
}

void WaveRunner::settle(const KubeObserver& observer, Recorder<kube::Domain>* hooks) {
  if (wave_ <= waves_->start()) return;
  Overdrafts overdrafts;
  const auto watching = [&](const KubeEvent& event) {
    if (wave_ == waves_->start() + 1) dump_watch_.see(event, *this);
    note_event();
    overdrafts.see(event, scheduler().state());
    observer(event);
  };
  const KubeSettlement settlement = settle_kube(cluster_, settle_options_, watching, hooks);
  merge(settlements_.back(), settlement);
  if (auto caveat = overdrafts.describe(scheduler().state(), wave_)) caveats_.push_back(std::move(*caveat));
  if (settlement.rest == Rest::kSettled) {
    if (auto caveat = describe_race(cluster_, one_by_one_, new_jobs_, wave_)) caveats_.push_back(std::move(*caveat));
  }
  one_by_one_.reset();
  new_jobs_.clear();
}

std::string describe_unrest(const KubeSettlement& settlement) {
  if (settlement.rest == Rest::kSettled) return "";
  if (settlement.rest == Rest::kUndecided) return "Undecided: the scheduler was still at work at --max-cycles.";
  return "Preemption loop: it goes on without end between " + absl::StrJoin(settlement.loop, ", ") + ".";
}

}  // namespace allot::cli
