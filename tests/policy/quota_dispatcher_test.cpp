#include "allot/policy/quota_dispatcher.hpp"

#include <deque>

#include <doctest/doctest.h>

namespace allot {
namespace {

constexpr Time kNoon{Seconds(43'200)};

/// A worker whose queue has `own` GPUs, can borrow `lent`, and runs a workload of `used` since `age` seconds.
struct Site {
  Amount own = 0;
  Amount lent = 0;
  Amount used = 0;
  int age = 0;
  std::int32_t priority = 0;
};

State<> state_of(const Site& site) {
  const auto gpus = [](Amount amount) { return std::vector<ResourceGroup>{{{{"f", {{"gpu", amount}}}}}}; };
  State<> state;
  REQUIRE(state
              .apply({.flavors = {{"f"}},
                      .cohorts = {{.name = "all", .resource_groups = gpus(site.lent)}},
                      .queues = {{.name = "q",
                                  .cohort = "all",
                                  .resource_groups = gpus(site.own),
                                  .preemption = {.within_cluster_queue = PreemptionPolicy::kLowerPriority}}}})
              .ok());
  if (site.used == 0) return state;
  const Workload<> old{
      .key = 2, .queue = "q", .pod_sets = {{.requests = {{"gpu", site.used}}}}, .priority = site.priority};
  REQUIRE(state.reserve(decide(state, Request{old, kNoon - Seconds(site.age)})).ok());
  return state;
}

/// The workers are `a`, `b` and so on. The workload has four pods of one GPU.
struct Fleet {
  Workload<> workload{.key = 1, .pod_sets = {{.count = 4, .requests = {{"gpu", 1}}}}, .priority = 5};
  std::deque<State<>> states;
  std::vector<WorkerQuota<>> quotas;
  std::vector<Worker> workers;

  explicit Fleet(const std::vector<Site>& sites) {
    for (const Site& site : sites) {
      workers.push_back({std::string(1, static_cast<char>('a' + workers.size()))});
      quotas.push_back({workers.back().name, &states.emplace_back(state_of(site)), "q"});
    }
  }

  [[nodiscard]] Nomination nominate(const Nomination& last = {}, Time now = kNoon) const {
    return nominate_clusters(QuotaDispatcher(workload, quotas), workers, last, now);
  }
};

std::string joined(const Nomination& nomination) {
  std::string names;
  for (const std::string& name : nomination.clusters) names += name;
  return names;
}

}  // namespace

TEST_CASE("the dispatcher by quota ranks by fit, then borrowing, then evicted work") {
  struct Row {
    const char* name;
    std::vector<Site> sites;
    const char* expected;
    std::optional<std::int32_t> min_count{};
  };
  for (const Row& row : {
           Row{"equals go by their order", {{4}, {8}}, "a"},
           Row{"borrowing beats preempting", {{4, 0, 4}, {0, 4}}, "b"},
           Row{"own quota beats borrowing", {{2, 2}, {4}}, "b"},
           Row{"the younger victim", {{4, 0, 4, 900}, {4, 0, 4, 60}}, "b"},
           Row{"the smaller victim, though older", {{4, 0, 4, 60}, {4, 0, 1, 200}}, "b"},
           Row{"the smaller of two that have just begun", {{4, 0, 4}, {4, 0, 1}}, "b"},
           Row{"the full size beats a part", {{3}, {0, 4}}, "b", 2},
           Row{"no room: all that ever could", {{4, 0, 4, 0, 9}, {3}, {8, 0, 6, 0, 9}}, "ac"},
           Row{"the minimum could fit later", {{3, 0, 3, 0, 9}, {1}}, "a", 2},
           Row{"too big for all", {{3}, {1, 2}}, ""},
       }) {
    CAPTURE(std::string(row.name));
    Fleet fleet(row.sites);
    fleet.workload.pod_sets[0].min_count = row.min_count;
    CHECK(joined(fleet.nominate()) == row.expected);
    CHECK(fleet.nominate().exhausted == joined(fleet.nominate()).empty());
  }
}

TEST_CASE("racing all workers evicts where the dispatcher by quota does not") {
  const Fleet fleet({{4, 0, 4}, {4}});
  CHECK(joined(nominate_clusters(AllAtOnceDispatcher(), fleet.workers, {}, kNoon)) == "ab");
  CHECK(joined(fleet.nominate()) == "b");
}

TEST_CASE("a choice stands for a round, or until its worker is lost") {
  Fleet fleet({{4, 0, 4, 60}, {4, 0, 4, 900}});
  const Nomination first = fleet.nominate();
  REQUIRE(joined(first) == "a");
  REQUIRE(fleet.states[1].release(2).ok());
  CHECK(fleet.nominate(first, kNoon + Seconds(299)) == Nomination{{"a"}, kNoon, Seconds(1)});
  CHECK(joined(fleet.nominate(first, kNoon + Seconds(300))) == "b");
  fleet.workers[0].reachable = false;
  CHECK(joined(fleet.nominate(first)) == "b");
}

TEST_CASE("a worker that has given the copy its quota keeps it, and an unknown one is a last resort") {
  Fleet fleet({{4}, {4}});
  fleet.workload.queue = "q";
  REQUIRE(fleet.states[1].reserve(decide(fleet.states[1], Request{fleet.workload})).ok());
  CHECK(joined(fleet.nominate()) == "b");
  fleet.quotas.pop_back();
  CHECK(joined(fleet.nominate()) == "a");
  fleet.workload.pod_sets[0].count = 9;
  CHECK(joined(fleet.nominate()) == "b");
}

}  // namespace allot
