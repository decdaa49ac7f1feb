// The comparison as an embedder calls it. tests/cli/diff_test.py has each kind of finding in Kubernetes' words.
#include "allot/analysis/diff.hpp"

#include <cstdint>
#include <vector>

#include <doctest/doctest.h>

#include "support/simple_scheduler.hpp"

namespace allot::test {
namespace {

constexpr Time kMorning{Seconds{1000}};
constexpr Time kNoon{Seconds{8200}};

/// Two queues of 4 gpus in one cohort. Workload 1 has borrowed all of it since the morning, and 2 can never fit.
struct SharedLab {
  SharedLab() {
    tree.flavors = {{"a"}};
    for (const char* name : {"guest", "owner"}) {
      tree.queues.push_back({.name = name,
                             .cohort = "lab",
                             .resource_groups = {{{{"a", {{"gpu", 4}}}}}},
                             .preemption = {.reclaim_within_cohort = PreemptionPolicy::kAny}});
    }
    REQUIRE(scheduler.apply(tree, kMorning));
    REQUIRE(scheduler.submit(gpus(1, "guest", 8), kMorning));
    REQUIRE(scheduler.submit(gpus(2, "owner", 9), kMorning));
    std::vector<Event<>> events;
    scheduler.cycle(kMorning, events);
    scheduler.advance(kNoon, events);
  }

  static Workload<> gpus(std::uint64_t key, const char* queue, Amount amount) {
    return {.key = key, .queue = queue, .pod_sets = {{"main", 1, {{"gpu", amount}}}}};
  }
  Difference<> after(const CohortTree<>& batch, const std::vector<Workload<>>& arrivals = {}) const {
    return *diff(scheduler, [&](Scheduler<>& copy) {
      for (const Workload<>& workload : arrivals) REQUIRE(copy.submit(workload, kNoon));
      return copy.apply(batch, kNoon);
    });
  }

  CohortTree<> tree;
  Scheduler<> scheduler{Options::kueue()};
};

TEST_CASE("a change of nothing has no findings, whatever was wrong before") {
  const SharedLab lab;
  const Difference<> found = lab.after(lab.tree);
  CHECK(found.objects.size() + found.evicted.size() + found.started.size() + found.waiting.size() == 0);
  CHECK(found.stranded.size() + found.over_quota.size() + found.loop.size() == 0);
}

TEST_CASE("a new workload evicts, and the work that is lost is counted") {
  const SharedLab lab;
  const Difference<> found = lab.after({}, {SharedLab::gpus(3, "owner", 4), SharedLab::gpus(4, "owner", 5)});
  REQUIRE(found.evicted.size() == 1);
  CHECK(found.evicted[0].by == 3);
  CHECK(found.evicted[0].ran == Seconds{7200});
  CHECK(found.evicted[0].charges == std::vector<Charge>{{"gpu", "a", 8}});
  CHECK(found.started.at(0).workload == 3);
  CHECK(found.waiting.at(0).workload == 4);
  CHECK(lab.scheduler.state().running(1).has_value());
}

TEST_CASE("a cut shows from and to, and who is over quota") {
  SharedLab lab;
  lab.tree.queues[1].resource_groups[0].flavors[0].quotas[0].nominal = 1;
  const Difference<> found = lab.after(lab.tree);
  REQUIRE(found.objects.size() == 1);
  CHECK(found.objects[0].quotas.at(0).from->nominal == 4);
  CHECK(found.objects[0].quotas.at(0).to->nominal == 1);
  REQUIRE(found.over_quota.size() == 2);
  CHECK(found.over_quota[0].node.name == "lab");
  CHECK(found.over_quota[0].limit == 5);
  CHECK(found.stranded.empty());
}

TEST_CASE("a queue that is removed strands even those who run on in it") {
  const Difference<> found = SharedLab().after({.removed = {{ObjectKind::kClusterQueue, "guest"}}});
  CHECK(found.objects.at(0).kind == ChangeKind::kRemoved);
  REQUIRE(found.stranded.size() == 1);
  CHECK(found.stranded[0].cause == Cause::kNoClusterQueue);
  CHECK(found.stranded[0].running);
}

TEST_CASE("the error of a change is passed on") {
  const auto change = [](Scheduler<>& copy) { return copy.finish(9, kNoon); };
  CHECK(diff(SharedLab().scheduler, change).error().code == ErrorCode::kNotFound);
}

}  // namespace
}  // namespace allot::test
