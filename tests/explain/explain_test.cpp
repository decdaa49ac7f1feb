// What only an embedder sees: any domain, a scheduler in mid-flight, and the bounds on history and effort.
#include "allot/analysis/explain.hpp"

#include <cstdint>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include "support/simple_scheduler.hpp"

namespace allot::test {
namespace {

constexpr Time kStart{Seconds{1000}};

/// A queue of 4 gpus, which workload 1 fills.
struct FullQueue {
  explicit FullQueue(QueueingStrategy strategy = QueueingStrategy::kBestEffortFifo) {
    tree.flavors = {{"a"}};
    tree.queues = {{.name = "team", .resource_groups = {{{{"a", {{"gpu", 4}}}}}}, .strategy = strategy}};
    tree.queues[0].preemption.within_cluster_queue = PreemptionPolicy::kLowerPriority;
    tree.local_queues = {{"ns", "first", "team"}, {"ns", "second", "team"}};
    REQUIRE(scheduler.apply(tree, kStart));
    submit(1, 4, 0, "first");
    settle(scheduler, {}, recorder, recorder);
  }

  void submit(std::uint64_t key, std::int32_t pods, std::int32_t priority = 0, const char* queue = "second") {
    Workload<> workload;
    workload.key = key;
    workload.pod_sets.push_back({"main", pods, {{"gpu", 1}}});
    workload.priority = priority;
    workload.ns = "ns";
    workload.local_queue = queue;
    REQUIRE(scheduler.submit(workload, kStart));
  }

  CohortTree<> tree;
  Scheduler<> scheduler{Options::kueue()};
  Recorder<> recorder{scheduler, 2};
};

TEST_CASE("an unknown key is an error") {
  const FullQueue full;
  CHECK(explain(full.recorder).error().code == ErrorCode::kNotFound);
}

TEST_CASE("a workload that has had no turn is explained, and the scheduler is left alone") {
  FullQueue full;
  full.submit(2, 3);
  const Explanation<> told = *explain(full.scheduler, 2);
  CHECK(told.cause == Cause::kNoVictims);
  CHECK(told.turns.at(0).attempts.at(0).searches.back().candidates.at(0).fate == Fate::kPriority);
  CHECK(full.scheduler.status(2)->waiting == WaitReason::kPendingEvaluation);

  REQUIRE(told.remedies.size() == 3);
  CHECK(told.remedies[0].edits.at(0).to == 7);
  CHECK(told.remedies[1].edits.at(0).kind == EditKind::kPriority);
  CHECK(told.remedies[1].forecast.evicts == std::vector<std::uint64_t>{1});
  CHECK(told.remedies[2].edits.at(0).workloads == std::vector<std::uint64_t>{1});
}

TEST_CASE("under block_admission, a workload that fits waits for the pods of another") {
  FullQueue full;
  full.tree.queues[0].resource_groups[0].flavors[0].quotas[0].nominal = 8;
  REQUIRE(full.scheduler.apply(full.tree, kStart));
  full.scheduler.set_options({.wait_for_pods_ready = WaitForPodsReady{.block_admission = true}}, kStart);
  // It holds quota and is not admitted, so its pods cannot become ready.
  full.tree.checks = {{"budget"}};
  full.tree.queues[0].checks = {{"budget"}};
  REQUIRE(full.scheduler.apply(full.tree, kStart));
  full.submit(3, 1, 1);
  full.submit(2, 1);
  const Explanation<> told = *explain(full.scheduler, 2, {.settle = {.checks_ready = false}});
  CHECK(told.cause == Cause::kPodsNotReady);
  CHECK(told.others == std::vector<std::uint64_t>{3});
}

TEST_CASE("more quota must also serve those who wait ahead") {
  FullQueue full;
  full.submit(3, 2);
  full.scheduler.advance(kStart + Seconds{1}, full.recorder);
  full.submit(2, 3);
  const Explanation<> told = *explain(full.scheduler, 2);
  CHECK(told.ahead == 1);
  CHECK(told.remedies.at(0).edits.at(0).to == 4 + 2 + 3);
}

TEST_CASE("those ahead take what is added or freed, and the remedies allow for it") {
  FullQueue full;
  full.tree.queues[0].resource_groups[0].flavors[0].quotas.push_back({"cpu", 80});
  full.tree.priority_classes = {{"top", 900}, {"low", -5}, {"high", 100}};
  REQUIRE(full.scheduler.apply(full.tree, kStart));
  REQUIRE(full.scheduler.erase(1, kStart));
  for (const std::uint64_t key : {1U, 2U, 3U}) {
    const Workload<> workload{.key = key, .queue = "team", .pod_sets = {{"main", 1, {{"cpu", 40}, {"gpu", 4}}}}};
    REQUIRE(full.scheduler.submit(workload, kStart));
  }
  const Explanation<> told = *explain(full.scheduler, 3);
  CHECK(!told.cut_short);
  REQUIRE(told.remedies.size() == 3);
  REQUIRE(told.remedies[0].edits.size() == 2);
  CHECK(told.remedies[0].edits[0].to == 12);
  CHECK(told.remedies[0].edits[1].to == 120);
  CHECK(told.remedies[1].edits.at(0).target == "high");
  CHECK(told.remedies[2].edits.at(0).kind == EditKind::kAwait);
  CHECK(told.remedies[2].edits.at(0).workloads == std::vector<std::uint64_t>{1, 2});
}

TEST_CASE("no smaller quota than the one proposed would do, although more is not always better") {
  std::mt19937 random(11);
  for (int round = 0; round < 25; ++round) {
    FullQueue full;
    for (std::uint64_t key = 2; key <= 6; ++key) full.submit(key, static_cast<std::int32_t>(1 + random() % 9));
    Amount& nominal = full.tree.queues[0].resource_groups[0].flavors[0].quotas[0].nominal;
    while (!forecast(full.scheduler, 6, [&](Scheduler<>& copy) { return copy.apply(full.tree, kStart); })->starts())
      ++nominal;
    INFO("round ", round);
    const Explanation<> told = *explain(full.scheduler, 6);
    CHECK(told.remedies.at(0).edits.at(0).to == nominal);
  }
}

TEST_CASE("a preemptor whose victim is still stopping is about to start") {
  FullQueue full;
  full.submit(2, 3, 10);
  full.scheduler.cycle(kStart, full.recorder, full.recorder);
  const Explanation<> told = *explain(full.recorder);
  CHECK(told.cause == Cause::kAboutToStart);
  CHECK(told.history.turns.at(0).victims.at(0).key == 1);
}

TEST_CASE("quota freed behind a stopped LocalQueue leaves a parked workload behind") {
  FullQueue full;
  full.submit(2, 3);
  settle(full.scheduler, {}, full.recorder, full.recorder);
  full.tree.local_queues[0].stop_policy = StopPolicy::kHoldAndDrain;
  REQUIRE(full.scheduler.apply(full.tree, kStart));
  settle(full.scheduler, {}, full.recorder, full.recorder);
  const Explanation<> told = *explain(full.recorder);
  CHECK(told.cause == Cause::kMissedRetry);
  CHECK(told.remedies.at(0).edits.at(0).kind == EditKind::kRetry);
  CHECK(told.switches.at(0).name == "retry_on_every_change");
}

TEST_CASE("turns that end alike are kept as one") {
  FullQueue full(QueueingStrategy::kStrictFifo);
  full.submit(2, 3);
  for (int cycle = 0; cycle < 50; ++cycle) full.scheduler.cycle(kStart, full.recorder, full.recorder);
  REQUIRE(full.recorder.history().turns.size() == 1);
  CHECK(full.recorder.history().turns[0].times == 50);
}

TEST_CASE("little effort cuts the search short, and leaves the cause") {
  FullQueue full;
  full.submit(2, 3);
  const Explanation<> told = *explain(full.recorder, {.effort = 1});
  CHECK(told.cause == Cause::kNoVictims);
  CHECK(told.cut_short);
  CHECK(told.remedies.empty());
}

TEST_CASE("forecast tries a change of the caller's own") {
  FullQueue full;
  full.submit(2, 3);
  CHECK(forecast(full.scheduler, 2, [](Scheduler<>& copy) { return copy.finish(1, kStart); })->starts());
  CHECK(!forecast(full.scheduler, 2, [](Scheduler<>& copy) { return copy.finish(9, kStart); }));
}

}  // namespace
}  // namespace allot::test
