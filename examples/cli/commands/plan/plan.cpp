#include "commands/plan/plan.hpp"

#include <iostream>
#include <sstream>

#include <absl/strings/str_format.h>

#include "commands/plan/report.hpp"
#include "commands/replay/events.hpp"
#include "output/format.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

class PlanRecorder {
 public:
  PlanRecorder(const WaveRunner& runner, PlanReport& plan, bool keeps_events)
      : runner_(runner), plan_(plan), keeps_events_(keeps_events) {}

  void see(const KubeEvent& event) {
    if (event.type() == EventType::kWaits || event.type() == EventType::kUpdated) return;
    const std::size_t wave = runner_.wave();
    if (keeps_events_) keep(wave, event);
    if (event.type() == EventType::kEvicted) {
      if (loses_nothing(event)) return;
      const RecordedEvent recorded = *to_recorded(event);
      Evictions& evictions = plan_.evictions[recorded.workload];
      evictions = {evictions.count + 1, recorded.reason, recorded.preemption, recorded.by};
    }
    if (!keeps_events_) plan_.changes[event.workload()].set(static_cast<std::size_t>(event.type()));
    WaveReport& part = plan_.waves[wave - 1];
    if (++part.counts[event.type()] <= WaveReport::kMostListed) part.listed.push_back(*to_recorded(event));
  }

 private:
  // Kueue marks a workload that is switched off as evicted, even if it never had quota.
  [[nodiscard]] bool loses_nothing(const KubeEvent& eviction) const {
    if (eviction.eviction()->reason != EvictionReason::kDeactivated) return false;
    const std::optional<Status> status = runner_.scheduler().status(eviction.workload());
    return status && !status->admission;
  }

  // Not printed yet: a later wave may have an error.
  void keep(std::size_t wave, const KubeEvent& event) {
    line_.str("");
    write_event(json_, wave, *to_recorded(event), runner_.awaits_retry(event));
    plan_.events.emplace_back(line_.view().substr(0, line_.view().size() - 1));
  }

  const WaveRunner& runner_;
  PlanReport& plan_;
  bool keeps_events_;
  std::ostringstream line_;
  JsonWriter json_{line_, 0};
};

std::size_t count_pending(const WaveRunner& runner) {
  const KubeScheduler& scheduler = runner.scheduler();
  const auto waits = [&](const std::string& key) { return phase(*scheduler.status(key)) == Phase::kPending; };
  return runner.stuck().size() + static_cast<std::size_t>(std::ranges::count_if(scheduler.keys(), waits));
}

bool fails(std::size_t workloads, std::string_view condition) {
  if (workloads > 0)
    std::cerr << absl::StrFormat("allot: --fail-on %s holds for %s\n", condition, count_of(workloads, "workload"));
  return workloads > 0;
}

}  // namespace

Exit run_plan(const PlanOptions& options) {
  Diagnostics diagnostics;
  CommonOptions common = options.common;
  common.gate = options.fail_on_evicted || options.fail_on_pending;
  const Waves waves(common, diagnostics);
  WaveRunner runner(waves, common, diagnostics);
  runner.look_for_races();
  const bool json = options.common.format == Format::kJson;
  PlanReport plan{.waves = std::vector<WaveReport>(waves.all().size())};
  PlanRecorder recorder(runner, plan, json);
  if (diagnostics.ok()) runner.play([&](const KubeEvent& event) { recorder.see(event); });
  if (!report(diagnostics, waves)) return Exit::kBadInput;

  if (json) {
    print_plan_json(runner, plan, std::cout);
  } else {
    print_changes(runner, plan, std::cout);
    print_outcomes(runner, plan, options.all, std::cout);
  }
  const std::vector<Caveat> caveats = runner.caveats();
  if (!json) print_caveats(caveats, std::cout);
  const bool evicted = options.fail_on_evicted && fails(plan.evictions.size(), "evicted");
  const bool pending = options.fail_on_pending && fails(count_pending(runner), "pending");
  const Exit status = exit_status(runner.outcome().rest);
  return exit_status(caveats, status == Exit::kDone && (evicted || pending) ? Exit::kFailed : status);
}

}  // namespace allot::cli
