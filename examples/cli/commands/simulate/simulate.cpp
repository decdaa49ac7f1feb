#include "commands/simulate/simulate.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <system_error>
#include <utility>

#include <absl/strings/str_format.h>

#include "commands/simulate/arrivals.hpp"
#include "commands/simulate/output_file.hpp"
#include "commands/simulate/study.hpp"
#include "improvements.hpp"
#include "output/format.hpp"
#include "output/progress.hpp"
#include "reader/text/text.hpp"
#include "waves/caveats.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace {

void warn_of_workloads(const Waves& waves, Diagnostics& diagnostics) {
  for (const Wave& wave : waves.all()) {
    if (std::ranges::none_of(wave.items, [](const InputObject& item) { return is_queued(item.kind); })) continue;
    diagnostics.add({.severity = Severity::kWarning,
                     .code = code::kIgnored,
                     .file = wave.path,
                     .message = "workloads and jobs in the manifests are left out; only the trace's jobs run"});
  }
}

struct SimulatedCluster {
  CohortTree<kube::Domain> tree{};
  kube::Catalog catalog{};
  Options options{};
  std::vector<Machine> machines{};
  std::vector<Caveat> caveats{};
};

SimulatedCluster read_cluster(const CommonOptions& options, Diagnostics& diagnostics) {
  const Waves waves(options, diagnostics);
  if (!diagnostics.ok()) return {};
  WaveRunner runner(waves, options, diagnostics);
  runner.configure();
  warn_of_workloads(waves, diagnostics);
  SimulatedCluster cluster{runner.scheduler().configuration(), runner.catalog(), runner.scheduler().state().options(),
                           runner.scheduler().state().machines(), runner.caveats()};
  // The others are about the workloads of the manifests, which take no part.
  std::erase_if(cluster.caveats,
                [](const Caveat& each) { return !each.incomplete && each.code != "placement-not-checked"; });
  if (diagnostics.ok() && cluster.tree.queues.empty()) {
    diagnostics.add({.code = code::kMissingField,
                     .file = options.paths.back(),
                     .message = "has no ClusterQueue; give the manifests of the queues to simulate"});
  }
  return cluster;
}

Simulation run_trace(const Study& study, const SimulatedCluster& cluster, const StudyRun& run,
                     const SimulateOptions& given, Diagnostics& diagnostics) {
  CohortTree<kube::Domain> tree = cluster.tree;
  TraceArrivals arrivals(study.trace, study.file, tree, cluster.catalog, given.settings, diagnostics);
  if (!diagnostics.ok()) return {};
  Options options = cluster.options;
  options.improvements = run.options.improvements;
  // Pods are ready at once, so none times out.
  if (options.wait_for_pods_ready && !options.wait_for_pods_ready->block_admission) options.wait_for_pods_ready.reset();
  const Time start = std::ranges::min_element(study.trace.rows, {}, &TraceRow::submit)->submit;
  KubeScheduler scheduler(options);
  Result<> applied = scheduler.apply(tree, start);
  for (auto machine = cluster.machines.begin(); applied && machine != cluster.machines.end(); ++machine) {
    applied = scheduler.set_machine(*machine, start);
  }
  if (!applied) {
    diagnostics.add({.code = code::kInvalidValue,
                     .file = run.options.paths.back(),
                     .field = applied.error().path,
                     .message = applied.error().message});
    return {};
  }
  SimulationOptions simulating = given.simulation;
  simulating.max_cycles = run.options.settle.max_cycles;
  std::size_t instants = 0;
  const auto show = [&](const SimulationProgress& progress) {
    constexpr std::size_t kInstantsApart = 1024;
    if (instants++ % kInstantsApart != 0) return;
    note_stage(absl::StrFormat("simulating: %d of %d jobs ended, at %s", progress.ended, study.trace.rows.size(),
                               format_duration(progress.now - start)));
  };
  Simulation simulation = simulate_kube(std::move(scheduler), arrivals.source(), simulating, show);
  for (const RefusedArrival& refused : simulation.refused) {
    diagnostics.add({.code = code::kInvalidValue,
                     .file = study.file,
                     .line = study.trace.rows[refused.index].line,
                     .field = refused.error.path,
                     .message = refused.error.message});
  }
  arrivals.warn_of_uncovered(simulation);
  return simulation;
}

// A file that is written besides the answer.
struct SideOutput {
  std::string_view flag;
  std::string path;
  void (*write)(const Study&, std::ostream&);

  [[nodiscard]] Error fault(std::string_view what) const {
    return {.message = absl::StrFormat("%s: %s %s", flag, quote(path), what)};
  }
};

std::vector<SideOutput> side_outputs(const SimulateOptions& options) {
  std::vector<SideOutput> outputs{{"--report", options.report, write_page}, {"--jobs", options.jobs, write_jobs}};
  std::erase_if(outputs, [](const SideOutput& output) { return output.path.empty(); });
  return outputs;
}

// Before the run, which may be long.
Result<> check_files(const SimulateOptions& options) {
  std::vector<std::string> inputs = options.common.paths;
  inputs.insert(inputs.end(), options.compare.begin(), options.compare.end());
  inputs.push_back(options.trace);
  if (std::ranges::count(inputs, "-") > 1) return Error{.message = "- is given twice; standard input can be read once"};
  std::error_code absent;
  std::filesystem::path earlier;
  for (const SideOutput& output : side_outputs(options)) {
    const auto is_it = [&](const std::string& input) {
      return std::filesystem::equivalent(input, output.path, absent);
    };
    if (std::ranges::any_of(inputs, is_it)) return output.fault("is an input; choose another file");
    if (output.path == "-") return output.fault("is no file; standard output has the answer");
    if (const Result<> tried = try_saving(output.path); !tried) return output.fault(tried.error().message);
    const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(output.path, absent), absent);
    if (std::exchange(earlier, place) == place && !place.empty())
      return output.fault("is the report; choose another file");
  }
  return {};
}

Result<std::vector<StudyRun>> plan_runs(const SimulateOptions& options) {
  if (const Result<> files = check_files(options); !files) return files.error();
  std::vector<StudyRun> runs{{.options = options.common}};
  if (options.compare.empty() && options.compare_improve.empty()) return runs;
  std::vector<std::string> words = improvement_words(options.common.improvements);
  words.insert(words.end(), options.compare_improve.begin(), options.compare_improve.end());
  const Result<Improvements> improvements = parse_improvements(words);
  if (!improvements) return Error{.message = "--compare-improve: " + improvements.error().message};
  CommonOptions second = options.common;
  second.improvements = *improvements;
  if (!options.compare.empty()) second.paths = options.compare;
  runs.push_back({.options = std::move(second)});
  return runs;
}

}  // namespace

Exit run_simulate(const SimulateOptions& options) {
  Result<std::vector<StudyRun>> runs = plan_runs(options);
  if (!runs) return usage_error(runs.error().message);
  Diagnostics diagnostics;
  Study study{.file = options.trace == "-" ? "<stdin>" : options.trace, .runs = std::move(*runs)};
  std::vector<SimulatedCluster> clusters{read_cluster(options.common, diagnostics)};
  if (!options.compare.empty()) clusters.push_back(read_cluster(study.runs.back().options, diagnostics));
  note_stage("reading " + study.file);
  study.trace = read_trace(options.trace, {.mappings = options.mappings}, diagnostics);
  for (std::size_t i = 0; i < study.runs.size() && diagnostics.ok(); ++i) {
    StudyRun& run = study.runs[i];
    const SimulatedCluster& cluster = i == 0 ? clusters.front() : clusters.back();
    run.caveats = cluster.caveats;
    run.simulation = run_trace(study, cluster, run, options, diagnostics);
  }
  if (!report(diagnostics)) return Exit::kBadInput;

  measure(study);
  for (const SideOutput& output : side_outputs(options)) {
    const Result<> saved = save_file(output.path, [&](std::ostream& out) { output.write(study, out); });
    if (!saved) return usage_error(output.fault(saved.error().message).message);
  }
  (options.common.format == Format::kJson ? write_json : write_text)(study, std::cout);
  Exit status = exit_status(std::max(study.runs.front().simulation.rest, study.runs.back().simulation.rest));
  for (const StudyRun& run : study.runs) status = exit_status(run.caveats, status);
  return status;
}

}  // namespace allot::cli
