// What only an embedder can reach: another domain, partial admission, refusals and progress.
#include <vector>

#include <doctest/doctest.h>

#include "allot/analysis/simulate.hpp"

namespace allot {
namespace {

Scheduler<> four_gpus() {
  CohortTree<> tree;
  tree.flavors.emplace_back().name = "a100";
  tree.queues.emplace_back().name = "main";
  tree.queues[0].resource_groups = {{{{"a100", {{"gpu", 4}}}}}};
  Scheduler<> scheduler;
  REQUIRE(scheduler.apply(tree, Time{}).ok());
  return scheduler;
}

Arrival<> arrival(std::uint64_t key, int at, int runtime, int pods) {
  Arrival<> result;
  result.at = Time{Seconds{at}};
  result.runtime = Seconds{runtime};
  result.workload.key = key;
  result.workload.queue = "main";
  PodSet<>& pod_set = result.workload.pod_sets.emplace_back();
  pod_set.count = pods;
  pod_set.requests = {{"gpu", 1}};
  return result;
}

TEST_CASE("usage is what was granted, in steps that end with the simulation") {
  std::vector arrivals{arrival(1, 0, 5, 1), arrival(2, 2, 4, 8)};
  arrivals[1].workload.pod_sets[0].min_count = 1;
  std::vector<std::size_t> ended;
  const Simulation result =
      simulate(four_gpus(), arrivals, {.max_samples = 2}, [&](auto& progress) { ended.push_back(progress.ended); });
  CHECK(ended == std::vector<std::size_t>{0, 0, 1, 2});
  CHECK(result.step == Seconds{4});
  CHECK(result.total.resources.at(0).usage == std::vector{2.5, 3.5});
}

TEST_CASE("refused arrivals are listed, and the others run") {
  std::vector arrivals{arrival(1, 0, 5, 1), arrival(1, 1, 5, 1), arrival(2, 1, -1, 1), arrival(3, 1, 5, 1),
                       arrival(1, 5, 5, 1)};
  arrivals[3].workload.queue = "absent";
  const Simulation result = simulate(four_gpus(), arrivals);
  REQUIRE(result.refused.size() == 3);
  CHECK(result.refused[0].error.code == ErrorCode::kAlreadyExists);
  CHECK(result.refused[1].error.path == "runtime");
  CHECK(result.refused[2].error.code == ErrorCode::kNotFound);
  CHECK(result.total.jobs == 2);
  CHECK(result.total.finished == 2);
}

TEST_CASE("a victim keeps its quota while it stops, even one that the scheduler had before") {
  Scheduler<> scheduler = four_gpus();
  CohortTree<> tree = scheduler.configuration();
  tree.queues[0].preemption.within_cluster_queue = PreemptionPolicy::kLowerPriority;
  REQUIRE(scheduler.apply(tree, Time{}).ok());
  REQUIRE(scheduler.submit(arrival(9, 0, 0, 4).workload, Time{}).ok());
  REQUIRE(scheduler.cycle(Time{}, [](const Event<>& /*unwatched*/) {}).reserved == 1);
  std::vector arrivals{arrival(1, 10, 5, 1)};
  arrivals[0].workload.priority = 1;
  const JobReport job = simulate(scheduler, arrivals).jobs.at(0);
  CHECK(job.start == Time{Seconds{40}});
  CHECK(job.end == Time{Seconds{45}});
  CHECK(job.outcome == JobOutcome::kFinished);
}

TEST_CASE("a job that arrives as another leaves has none of its past") {
  Scheduler<> scheduler = four_gpus();
  CohortTree<> tree = scheduler.configuration();
  tree.queues[0].preemption.within_cluster_queue = PreemptionPolicy::kLowerPriority;
  REQUIRE(scheduler.apply(tree, Time{}).ok());
  std::vector arrivals{arrival(1, 0, 100, 4), arrival(2, 10, 5, 4), arrival(3, 145, 7, 4)};
  arrivals[1].workload.priority = 1;
  const Simulation result = simulate(scheduler, arrivals);
  CHECK(result.jobs.at(0).evictions == 1);
  CHECK(result.jobs.at(0).end == Time{Seconds{145}});
  CHECK(result.jobs.at(2).evictions == 0);
  CHECK(result.jobs.at(2).wait == Seconds{});
  CHECK(result.jobs.at(2).end == Time{Seconds{152}});
}

TEST_CASE("without arrivals there is no time to be utilised") {
  const Simulation result = simulate(four_gpus(), {});
  CHECK(result.start == result.end);
  CHECK_FALSE(result.queues.at(0).resources.at(0).utilisation.has_value());
}

}  // namespace
}  // namespace allot
