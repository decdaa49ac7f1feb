#include "commands/simulate/simulate.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>

#include <absl/strings/str_format.h>
#include <unistd.h>

#include "allot/analysis/simulate.hpp"
#include "allot/kube/convert.hpp"

#include "commands/simulate/arrivals.hpp"
#include "commands/simulate/study.hpp"
#include "improvements.hpp"
#include "output/format.hpp"
#include "reader/text/text.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace {

/// One line on standard error that is redrawn, and wiped at the end. A short run never shows it.
class ProgressLine {
 public:
  explicit ProgressLine(std::size_t jobs) : jobs_(jobs) {}

  void show(const SimulationProgress& progress) {
    if (!terminal_ || Clock::now() < next_) return;
    next_ = Clock::now() + kPause;
    shown_ = true;
    std::cerr << absl::StrFormat("%ssimulating: %d of %d jobs ended (%d%%), at %s", kWipe, progress.ended, jobs_,
                                 100 * progress.ended / jobs_, format_duration(progress.now.time_since_epoch()));
  }

  void wipe() const {
    if (shown_) std::cerr << kWipe;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPause{250};
  static constexpr std::string_view kWipe = "\r\x1b[K";

  std::size_t jobs_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point next_ = Clock::now() + 2 * kPause;
};

void warn_of_workloads(const Waves& waves, Diagnostics& diagnostics) {
  for (const Wave& wave : waves.all()) {
    if (std::ranges::none_of(wave.items, [](const InputObject& item) { return item.kind >= Kind::kWorkload; }))
      continue;
    diagnostics.add({.severity = Severity::kWarning,
                     .code = code::kIgnored,
                     .file = wave.path,
                     .message = "workloads and jobs in the manifests are left out; only the trace's jobs run"});
  }
}

Cluster read_cluster(const CommonOptions& options, Diagnostics& diagnostics) {
  const Waves waves(options, diagnostics);
  if (!diagnostics.ok()) return {};
  WaveRunner runner(waves, options, diagnostics);
  runner.configure();
  warn_of_workloads(waves, diagnostics);
  Cluster cluster{runner.scheduler().configuration(), waves.configuration()};
  if (diagnostics.ok() && cluster.tree.queues.empty()) {
    diagnostics.add({.code = code::kMissingField,
                     .file = options.paths.back(),
                     .message = "has no ClusterQueue; give the manifests of the queues to simulate"});
  }
  return cluster;
}

Simulation run_trace(const Study& study, const Cluster& cluster, const Run& run, Diagnostics& diagnostics) {
  const auto arrivals = to_arrivals(study.trace, study.file, cluster, diagnostics);
  if (!diagnostics.ok()) return {};
  Options options = kube::to_options(cluster.configuration);
  options.improvements = run.options.improvements;
  KubeScheduler scheduler(options);
  if (const Result<> applied = scheduler.apply(cluster.tree, Time{}); !applied) {
    diagnostics.add({.code = code::kInvalidValue,
                     .file = run.options.paths.back(),
                     .field = applied.error().path,
                     .message = applied.error().message});
    return {};
  }
  ProgressLine line(arrivals.size());
  Simulation simulation = simulate(std::move(scheduler), arrivals, {.max_cycles = run.options.settle.max_cycles},
                                   [&line](const SimulationProgress& progress) { line.show(progress); });
  line.wipe();
  for (const RefusedArrival& refused : simulation.refused) {
    diagnostics.add({.code = code::kInvalidValue,
                     .file = study.file,
                     .line = study.trace.rows[refused.index].line,
                     .field = refused.error.path,
                     .message = refused.error.message});
  }
  warn_of_uncovered(study.trace, study.file, arrivals, simulation, diagnostics);
  return simulation;
}

Result<std::vector<Run>> plan_runs(const SimulateOptions& options) {
  std::vector<std::string> inputs = options.common.paths;
  inputs.insert(inputs.end(), options.compare.begin(), options.compare.end());
  inputs.push_back(options.trace);
  if (std::ranges::count(inputs, "-") > 1) return Error{.message = "- is given twice; standard input can be read once"};
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (!std::filesystem::equivalent(input, options.report, absent)) continue;
    return Error{.message = "--report: " + quote(options.report) + " is an input; choose another file"};
  }

  std::vector<Run> runs{{.options = options.common}};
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
  Result<std::vector<Run>> runs = plan_runs(options);
  if (!runs) return usage_error(runs.error().message);
  Diagnostics diagnostics;
  Study study{.file = options.trace == "-" ? "<stdin>" : options.trace, .runs = std::move(*runs)};
  std::vector<Cluster> clusters{read_cluster(options.common, diagnostics)};
  if (!options.compare.empty()) clusters.push_back(read_cluster(study.runs.back().options, diagnostics));
  study.trace = read_trace(options.trace, {.mappings = options.mappings}, diagnostics);
  for (std::size_t i = 0; i < study.runs.size() && diagnostics.ok(); ++i) {
    Run& run = study.runs[i];
    run.simulation = run_trace(study, i == 0 ? clusters.front() : clusters.back(), run, diagnostics);
  }
  if (!report(diagnostics)) return Exit::kBadInput;

  if (!options.report.empty()) {
    std::ofstream page(options.report);
    if (page) write_page(study, page);
    if (!page.flush()) {
      const std::string cause = std::generic_category().message(errno);
      return usage_error("--report: " + quote(options.report) + " could not be written: " + cause);
    }
  }
  (options.common.format == Format::kJson ? write_json : write_text)(study, std::cout);
  return exit_status(std::max(study.runs.front().simulation.rest, study.runs.back().simulation.rest));
}

}  // namespace allot::cli
