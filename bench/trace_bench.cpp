// allot-trace-bench [Google Benchmark flags] FILE.jsonl...
//
// Times whole recorded runs. Reading the file into `kube` objects is outside the timing; all else is inside.
#include <algorithm>
#include <cstddef>
#include <deque>
#include <iostream>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include "commands/replay/events.hpp"
#include "commands/replay/scenario_runner.hpp"
#include "reader/text/text.hpp"

namespace {

using allot::cli::RecordedEvent;
using allot::cli::Scenario;
using allot::cli::Step;
using Event = allot::Event<allot::kube::Domain>;

// Where Kueue gave no reason for waiting, any is right.
bool agrees(const RecordedEvent& recorded, RecordedEvent given) {
  if (recorded.type == "waits" && recorded.reason.empty()) given.reason.clear();
  return recorded == given;
}

bool same_events(std::vector<RecordedEvent> recorded, std::vector<RecordedEvent> given) {
  const auto before = [](const RecordedEvent& a, const RecordedEvent& b) {
    return std::tie(a.workload, a.type, a.reason, a.cause) < std::tie(b.workload, b.type, b.reason, b.cause);
  };
  std::ranges::sort(recorded, before);
  std::ranges::sort(given, before);
  return std::ranges::equal(recorded, given, agrees);
}

std::optional<std::size_t> first_wrong_step(const Scenario& trace) {
  allot::cli::ScenarioRunner runner(trace);
  std::vector<RecordedEvent> given;
  auto record = [&](const Event& event) {
    if (trace.omits_waits && event.type() == allot::EventType::kWaits) return;
    if (auto recorded = allot::cli::to_recorded(event)) given.push_back(std::move(*recorded));
  };
  for (std::size_t index = 0; index < trace.steps.size(); ++index) {
    given.clear();
    if (!runner.play(trace.steps[index], record) || !same_events(trace.steps[index].events, given)) return index;
  }
  return std::nullopt;
}

void time_trace(benchmark::State& state, const Scenario* trace) {
  std::size_t events = 0;
  auto observe = [&](const Event& event) {
    ++events;
    benchmark::DoNotOptimize(event.workload().size());
  };
  for ([[maybe_unused]] auto iteration : state) {
    allot::cli::ScenarioRunner runner(*trace);
    for (const Step& step : trace->steps) benchmark::DoNotOptimize(runner.play(step, observe).ok());
  }
  state.counters["events"] = benchmark::Counter(static_cast<double>(events), benchmark::Counter::kAvgIterations);
}

// A trace's arrivals and ends under other options. Those choose other victims, which are released after each step in
// place of the recorded ones. `see` gets the scheduler and each victim.
template <class See>
void play_arrivals(const Scenario& trace, const allot::Improvements& improvements, const See& see) {
  Scenario settings{.config = trace.config};
  settings.config.improvements = improvements;
  allot::cli::ScenarioRunner runner(settings);
  std::vector<std::string> victims;
  auto observe = [&](const Event& event) {
    if (event.type() == allot::EventType::kEvicted) victims.push_back(event.workload());
  };
  for (const Step& step : trace.steps) {
    if (step.op != allot::cli::Op::kRelease) benchmark::DoNotOptimize(runner.play(step, observe).ok());
    for (const std::string& victim : std::exchange(victims, {})) {
      see(runner.scheduler(), victim);
      benchmark::DoNotOptimize(runner.scheduler().release(victim, step.at).ok());
    }
  }
}

void time_arrivals(benchmark::State& state, const Scenario* trace, const allot::Improvements& improvements) {
  play_arrivals(*trace, improvements, [&](const allot::cli::KubeScheduler& scheduler, const std::string& victim) {
    state.counters["evictions"].value += 1;
    const auto workload = scheduler.workload(victim);
    for (const auto& pod_set : workload->pod_sets) state.counters["evicted_pods"].value += pod_set.count;
  });
  for ([[maybe_unused]] auto iteration : state) play_arrivals(*trace, improvements, [](const auto&... /*victim*/) {});
}

int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::deque<Scenario> traces;
  allot::cli::Diagnostics diagnostics;
  for (int index = 1; index < argc; ++index) {
    allot::cli::read_scenarios(argv[index], [&](Scenario&& trace) { traces.push_back(std::move(trace)); }, diagnostics);
  }
  std::cerr << to_string(diagnostics);
  if (!diagnostics.ok() || traces.empty()) {
    std::cerr << "usage: allot-trace-bench [Google Benchmark flags] FILE.jsonl...\n";
    return 2;
  }
  for (const Scenario& trace : traces) {
    if (const auto step = first_wrong_step(trace)) {
      std::cerr << allot::cli::printable(trace.file) << ":" << trace.steps[*step].line << ": steps[" << *step
                << "].events: allot's events differ from the recorded ones\n";
      return 1;
    }
    const std::string name = "trace/" + allot::cli::printable(trace.name);
    benchmark::RegisterBenchmark(name.c_str(), time_trace, &trace)->Unit(benchmark::kMillisecond);
    for (const auto& [label, improvements] : {std::pair("/kueue", allot::Improvements::none()),
                                              {"/defaults", {}},
                                              {"/by_location", {.victims_by_location = true}}}) {
      if (improvements.victims_by_location &&
          std::ranges::all_of(trace.steps, [](const Step& step) { return !step.with || step.with->nodes.empty(); }))
        continue;
      benchmark::RegisterBenchmark(("arrivals/" + allot::cli::printable(trace.name) + label).c_str(), time_arrivals,
                                   &trace, improvements)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
