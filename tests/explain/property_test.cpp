// On the recorded scenarios, every waiting workload gets a cause that its facts bear out, and every remedy works.
// A seeded share of them runs by default; ALLOT_ALL_CASES=1 runs them all.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "commands/replay/scenario_runner.hpp"
#include "compiled/analysis.hpp"
#include "explain/operator.hpp"

namespace allot::test {
namespace {

using Kube = kube::Domain;
using Tally = std::map<std::string, std::size_t>;

Settlement<Kube> settle_quietly(Scheduler<Kube>& scheduler, std::vector<Event<Kube>>& events) {
  return settle(scheduler, {}, events);
}

void check_remedy(Scheduler<Kube> scheduler, const std::string& key, const Remedy<Kube>& remedy) {
  INFO("remedy ", to_string(remedy.edits.back().kind));
  Operator(scheduler, key).carry_out(remedy.edits);
  std::vector<Event<Kube>> events;
  const Settlement<Kube> settlement = settle_quietly(scheduler, events);
  CHECK(scheduler.state().running(key).has_value());
  CHECK(scheduler.status(key)->admission == remedy.forecast.admission);
  CHECK(std::ranges::count(settlement.loop, key) == 0);
  std::vector<std::string> victims;
  for (const Event<Kube>& event : events) {
    const bool is_victim = event.type() == EventType::kEvicted && event.by() != nullptr && *event.by() == key;
    if (is_victim && std::ranges::count(victims, event.workload()) == 0) victims.push_back(event.workload());
  }
  CHECK(victims == remedy.forecast.evicts);
}

void check_shortage(const Scheduler<Kube>& settled, const Explanation<Kube>& told) {
  REQUIRE(told.closest);
  bool lacks = false;
  bool never_fits = false;
  for (const ResourceRecord& resource : told.closest->resources) {
    const QuotaFigures quota = *settled.state().queue(told.queue)->quota(told.closest->flavor, resource.resource);
    CHECK(resource.available == quota.available);
    lacks |= resource.request > quota.available;
    never_fits |= resource.request > quota.potential;
  }
  CHECK(lacks);
  CHECK(never_fits == (told.cause == Cause::kTooLarge));
}

void check_cause(const Scheduler<Kube>& settled, const Explanation<Kube>& told) {
  using enum Cause;
  const std::string& key = told.workload.key;
  const std::optional<WaitReason> reason = settled.status(key)->waiting;
  switch (told.cause) {
    case kUndecided:
    case kAdmitted:
    case kFinished:
      FAIL_CHECK("no specific cause");
      break;
    case kAboutToStart:
      CHECK(settled.state().running(key).has_value());
      break;
    case kTooLarge:
    case kMayNotPreempt:
    case kNoVictims:
      check_shortage(settled, told);
      break;
    case kBehindHead:
      CHECK(settled.pending(told.queue).front() == told.others.at(0));
      CHECK(told.head_cause.value_or(kUndecided) != kUndecided);
      break;
    case kLoop:
    case kRoomHeld:
    case kPodsNotReady:
    case kParkedWithShape:
      CHECK(!told.others.empty());
      break;
    case kLocalQueueStopped:
    case kQueueInactive:
    case kCohortCycle:
      CHECK(reason == WaitReason::kSuspended);
      break;
    case kNoLocalQueue:
    case kNoClusterQueue:
    case kWrongNamespace:
    case kMisconfigured:
      CHECK(reason == WaitReason::kMisconfigured);
      break;
    case kMissedRetry:
      CHECK(settled.parked(key));
      break;
    default:
      CHECK(!settled.status(key)->admitted_at);
  }
}

void check_waiting(const Scheduler<Kube>& scheduler, std::size_t at_most, Tally& tally) {
  Scheduler<Kube> settled = scheduler;
  std::vector<Event<Kube>> events;
  settle_quietly(settled, events);
  for (const std::string& key : scheduler.keys()) {
    const Phase now = phase(*scheduler.status(key));
    if (now == Phase::kAdmitted || now == Phase::kFinished) continue;
    if (at_most-- == 0) break;
    const Explanation<Kube> told = *explain(scheduler, key);
    INFO(key, ": ", to_string(told.cause));
    check_cause(settled, told);
    for (const Remedy<Kube>& remedy : told.remedies) {
      check_remedy(scheduler, key, remedy);
      ++tally["remedies"];
      for (const Edit<Kube>& edit : remedy.edits) ++tally["edit " + std::string(to_string(edit.kind))];
    }
    ++tally["waiting workloads"];
    ++tally["cause " + std::string(to_string(told.cause))];
    if (told.remedies.empty()) ++tally["no remedy for " + std::string(to_string(told.cause))];
    for (const SwitchEffect<Kube>& effect : told.switches) ++tally["switch " + effect.name];
  }
}

void check_scenario(const cli::Scenario& scenario, std::size_t stop, std::size_t at_most, Tally& tally) {
  cli::ScenarioRunner runner(scenario);
  std::vector<Event<Kube>> events;
  for (std::size_t step = 0; step < scenario.steps.size(); ++step) {
    INFO(scenario.name, ", step ", step);
    REQUIRE(runner.play(scenario.steps[step], events));
    if (step == stop || step + 1 == scenario.steps.size()) check_waiting(runner.scheduler(), at_most, tally);
  }
  ++tally["scenarios"];
}

std::vector<std::filesystem::path> case_files() {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(ALLOT_TEST_DATA "/cases")) {
    if (entry.is_regular_file() && entry.path().extension() == ".gz") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

TEST_CASE("every waiting workload gets a specific cause, and every remedy works") {
  const bool all = std::getenv("ALLOT_ALL_CASES") != nullptr;
  constexpr unsigned kOneIn = 10;
  constexpr std::size_t kFewWorkloads = 2;
  std::mt19937 random(7);
  Tally tally;
  for (const std::filesystem::path& file : case_files()) {
    // Reading a file takes longer than its share of the checks, and this one has every feature.
    if (!all && file.filename() != "mixed.jsonl.gz") continue;
    cli::Diagnostics diagnostics;
    const auto visit = [&](cli::Scenario&& scenario) {
      const std::size_t stop = random() % scenario.steps.size();
      if (random() % kOneIn == 0 || all) check_scenario(scenario, stop, all ? SIZE_MAX : kFewWorkloads, tally);
    };
    cli::read_scenarios(file.string(), visit, diagnostics);
    REQUIRE(diagnostics.ok());
  }
  CHECK(tally["waiting workloads"] > 30);
  CHECK(tally["remedies"] > tally["waiting workloads"] / 2);
  if (!all) return;
  for (const auto& [what, count] : tally) std::cout << count << '\t' << what << '\n';
}

}  // namespace
}  // namespace allot::test
