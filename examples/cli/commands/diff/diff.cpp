#include "commands/diff/diff.hpp"

#include <algorithm>
#include <iostream>
#include <span>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

#include "commands/diff/report.hpp"
#include "compiled/analysis.hpp"
#include "output/format.hpp"
#include "output/progress.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

struct Removals {
  std::vector<ObjectName> names{};
  std::vector<kube::Change> changes{};
};

/// The flavors, cohorts and queues in force that no proposed wave has.
Removals find_removals(const CohortTree<kube::Domain>& present, std::span<const Wave> proposed) {
  absl::flat_hash_set<std::pair<Kind, std::string>> kept;
  for (const Wave& wave : proposed) {
    for (const InputObject& item : wave.items) kept.emplace(item.kind, item.key);
  }
  Removals removals;
  const auto consider = [&](Kind kind, const ObjectName& name, auto blank) {
    if (kept.contains(std::pair(kind, name.ns.empty() ? name.name : name.ns + '/' + name.name))) return;
    blank.metadata.name = name.name;
    blank.metadata.ns = name.ns;
    removals.names.push_back(name);
    removals.changes.push_back({.object = kube::PackedObject(blank), .erased = true});
  };
  for (const auto& each : present.flavors)
    consider(Kind::kResourceFlavor, {ObjectKind::kFlavor, each.name}, kube::ResourceFlavor());
  for (const auto& each : present.cohorts) consider(Kind::kCohort, {ObjectKind::kCohort, each.name}, kube::Cohort());
  for (const auto& each : present.queues)
    consider(Kind::kClusterQueue, {ObjectKind::kClusterQueue, each.name}, kube::ClusterQueue());
  for (const auto& each : present.local_queues)
    consider(Kind::kLocalQueue, {ObjectKind::kLocalQueue, each.name, each.ns}, kube::LocalQueue());
  return removals;
}

/// What the command line has decided stays as it is.
void reconfigure(WaveRunner& runner, kube::Configuration configuration) {
  KubeScheduler& scheduler = runner.scheduler();
  const Options earlier = scheduler.state().options();
  configuration.improvements = earlier.improvements;
  if (configuration == runner.catalog().configuration()) return;
  (void)runner.cluster().apply(kube::Object(std::move(configuration)), scheduler.now());
  Options options = scheduler.state().options();
  options.skip_placement = earlier.skip_placement;
  scheduler.set_options(options, scheduler.now());
}

/// The cluster as it would be without the change.
struct Baseline {
  explicit Baseline(const WaveRunner& runner)
      : scheduler(runner.scheduler()),
        settlement(runner.settlements().back()),
        configuration(runner.catalog().configuration()),
        stuck(runner.stuck()),
        caveats(runner.caveats()) {}

  KubeScheduler scheduler;
  KubeSettlement settlement;
  kube::Configuration configuration;
  std::map<std::string, WaveRunner::Stuck> stuck;
  std::vector<Caveat> caveats;
};

DiffReport make_report(const Baseline& before, const WaveRunner& after, const std::vector<KubeEvent>& evictions,
                       const std::vector<ObjectName>& removed) {
  DiffReport result{after, compare<kube::Domain>({before.scheduler, before.settlement},
                                                 {after.scheduler(), after.settlements().back()}, evictions,
                                                 {.format_amount = format_amount})};
  for (const auto& [key, job] : after.stuck()) {
    if (before.stuck.contains(key)) continue;
    result.difference.stranded.push_back(
        {.workload = key,
         .cause = Cause::kMisconfigured,
         .message = absl::StrFormat("Kueue can make no Workload for it: %s %s", job.error.path, job.error.message)});
  }
  result.objects = report_objects(result.difference.objects, removed, before.scheduler, after.scheduler());
  kube::Configuration present = before.configuration;
  const kube::Configuration& proposed = after.catalog().configuration();
  // It is on by default, so without the present Configuration nothing says that it was off.
  if (after.waves().configuration_source() == nullptr && proposed.wait_for_pods_ready && !present.wait_for_pods_ready)
    present.wait_for_pods_ready.emplace();
  result.configuration = changed_fields(present, proposed);
  result.caveats = after.caveats();
  // A patch that is left out may be the very change.
  for (Caveat& caveat : result.caveats) caveat.incomplete |= caveat.code == code::kUnapplied;
  // What the answer assumes or lacks stays. What would have befallen some workloads anyway does not.
  std::erase_if(result.caveats, [&](const Caveat& caveat) {
    return !caveat.incomplete && !caveat.workloads.empty() &&
           std::ranges::count(before.caveats, caveat.message, &Caveat::message) > 0;
  });
  return result;
}

Exit judge(const DiffReport& result, const DiffOptions& options) {
  const Difference<kube::Domain>& found = result.difference;
  const std::array counts{found.evicted.size(), found.stranded.size(), found.over_quota.size(), found.loop.size()};
  constexpr std::array kCounted{"workload", "workload", "quota", "workload"};
  Exit status = Exit::kDone;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (!options.fail_on[index] || counts[index] == 0) continue;
    std::cerr << absl::StrFormat("allot: --fail-on %s holds for %s\n", kDiffConditions[index],
                                 count_of(counts[index], kCounted[index]));
    status = Exit::kFailed;
  }
  return found.undecided ? Exit::kUndecided : exit_status(result.caveats, status);
}

Exit play_and_compare(const DiffOptions& options, const CommonOptions& common) {
  Diagnostics diagnostics;
  const Waves waves(common, diagnostics);
  const auto refuse = [&] {
    report(diagnostics, waves);
    return Exit::kBadInput;
  };
  if (!diagnostics.ok()) return refuse();
  const auto proposed = std::span(waves.all()).subspan(common.present_paths);
  for (const Wave& wave : proposed.first(options.replace.size())) {
    if (!wave.items.empty()) continue;
    diagnostics.add({.code = code::kInvalidValue,
                     .file = wave.path,
                     .message = "has no objects, and --replace would remove what it lacks; give the new queues"});
  }

  WaveRunner runner(waves, common, diagnostics);
  while (runner.wave() < common.present_paths && runner.next_wave()) runner.settle([](const KubeEvent& /*event*/) {});
  if (!diagnostics.ok()) return refuse();
  const Baseline before(runner);
  const Removals removals =
      options.replace.empty() ? Removals() : find_removals(before.scheduler.configuration(), proposed);

  if (const auto& configuration = waves.proposed_configuration()) reconfigure(runner, *configuration);
  // The change is one, so no cycle runs between its paths: quota that moves from one file to the next is never missing.
  for (std::size_t count = 1; count <= proposed.size(); ++count) {
    if (count == proposed.size()) runner.look_for_races();
    runner.next_wave(count == options.replace.size() ? std::span(removals.changes) : std::span<const kube::Change>());
  }
  std::vector<KubeEvent> evictions;
  runner.settle([&evictions](const KubeEvent& event) {
    if (event.type() == EventType::kEvicted) evictions.push_back(event);
  });
  if (!report(diagnostics, waves)) return Exit::kBadInput;

  note_stage("comparing");
  const DiffReport result = make_report(before, runner, evictions, removals.names);
  if (common.format == Format::kText) {
    print_diff_text(result, options.all, std::cout);
  } else {
    (common.format == Format::kJson ? print_diff_json : print_diff_markdown)(result, std::cout);
  }
  return judge(result, options);
}

}  // namespace

Exit run_diff(const DiffOptions& options) {
  if (options.apply.empty() && options.replace.empty())
    return usage_error("diff needs a change: give --apply PATH or --replace PATH (see --help)");
  CommonOptions common = options.common;
  common.present_paths = common.paths.size();
  common.gate = options.fail_on.any();
  for (const auto* paths : {&options.replace, &options.apply})
    common.paths.insert(common.paths.end(), paths->begin(), paths->end());
  if (std::ranges::count(common.paths, "-") > 1)
    return usage_error("- is given twice; standard input can be read once");
  return play_and_compare(options, common);
}

}  // namespace allot::cli
