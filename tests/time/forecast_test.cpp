#include "allot/analysis/start_forecast.hpp"

#include "time/worlds.hpp"

namespace allot::timing {
namespace {

Scheduler<> with_waiting(const CohortTree<>& tree, const Options& options, const std::vector<Workload<>>& workloads) {
  Scheduler<> scheduler = scheduler_of(tree, options);
  for (const Workload<>& workload : workloads) REQUIRE(scheduler.submit(workload, at(0)).ok());
  static_cast<void>(settle(scheduler, {}, [](const Event<>& /*unwatched*/) {}));
  return scheduler;
}

TEST_CASE("a forecast is what happens if nothing arrives and all run to their limits") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const CohortTree<> tree = random_tree(dice, 2);
    const Options options = seed % 2 == 0 ? backfilling(2) : Options{};
    std::vector<Planned> jobs = random_jobs(dice, 4, 30);
    std::vector<Workload<>> workloads;
    workloads.reserve(jobs.size());
    for (Planned& each : jobs) {
      each = {each.workload, at(0), *each.workload.time_limit};
      workloads.push_back(each.workload);
    }
    const auto starts = run_jobs(scheduler_of(tree, options), jobs);
    const StartForecast<> forecast = forecast_starts(with_waiting(tree, options, workloads));
    REQUIRE_FALSE(forecast.workloads.empty());
    for (const ExpectedStart<>& each : forecast.workloads) CHECK(each.at == starts.at(each.workload));
  }
}

TEST_CASE("a forecast says whose room each takes, and why some have no start") {
  const std::vector workloads{job(0, "q0", 2, 10), job(1, "q0", 2, 20), job(2, "q0", 4), job(3, "q0", 1, 5),
                              job(4, "q0", 1, 5),  job(5, "q0", 9),     job(6, "q0", 1)};
  const Scheduler<> scheduler = with_waiting(one_queue(4), {}, workloads);
  const auto rows = forecast_starts(scheduler).workloads;
  REQUIRE(rows.size() == 5);
  CHECK((rows[0].at == at(20) && rows[0].waits_for == Keys{1, 0}));
  CHECK((rows[1].outlook == Outlook::kUnknown && rows[1].waits_for == Keys{2}));
  CHECK((rows[2].outlook == Outlook::kUnknown && rows[2].behind == 3));
  CHECK((rows[3].outlook == Outlook::kNever && rows[3].reason == WaitReason::kExceedsMaxQuota));

  const auto estimate = [](std::uint64_t key) { return key == 2 ? std::optional(Seconds{7}) : std::nullopt; };
  const auto estimated = forecast_starts(scheduler, {.assumed_runtime = Seconds{100}}, estimate).workloads;
  CHECK(estimated[1].at == at(27));
  CHECK((estimated[4].outlook == Outlook::kNever && estimated[4].behind == 5));
  CHECK(forecast_starts(scheduler, {.assumed_runtime = Seconds{100}}).workloads[1].at == at(120));
}

}  // namespace
}  // namespace allot::timing
