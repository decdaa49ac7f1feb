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
