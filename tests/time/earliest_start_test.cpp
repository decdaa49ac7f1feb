#include "allot/policy/earliest_start.hpp"

#include <tuple>

#include "time/worlds.hpp"

namespace allot::timing {
namespace {

bool hold(State<>& state, const Workload<>& workload, Time now = at(0)) {
  return state.reserve(decide(state, Request{workload, now})).ok();
}

bool starts(const State<>& state, const Workload<>& workload) {
  return decide(state, Request{workload, at(0)}).outcome() == Outcome::kAdmit;
}

TEST_CASE("an earliest start names the ends that it needs, and no others") {
  State<> state;
  REQUIRE(state.apply(one_queue(8)).ok());
  for (const Workload<>& holder : {job(1, "q0", 1, 10), job(2, "q0", 4, 20), job(3, "q0", 2), job(4, "q0", 1, 30)}) {
    REQUIRE(hold(state, holder));
  }
  const auto ask = [&](const Workload<>& workload, int now = 0) {
    return earliest_start(state, Request{workload, at(now)});
  };
  CHECK(ask(job(9, "q0", 0)) == EarliestStart<>{Outlook::kKnown, at(0)});
  CHECK(ask(job(9, "q0", 4)) == EarliestStart<>{Outlook::kKnown, at(20), {2}});
  CHECK(ask(job(9, "q0", 5)) == EarliestStart<>{Outlook::kKnown, at(20), {1, 2}});
  CHECK(ask(job(9, "q0", 5), 25) == EarliestStart<>{Outlook::kKnown, at(25), {1, 2}});
  CHECK(ask(job(9, "q0", 7)) == EarliestStart<>{Outlook::kUnknown, {}, {3}});
  CHECK(ask(job(9, "q0", 9)) == EarliestStart<>{});
  CHECK(ask(job(9, "absent", 1)) == EarliestStart<>{});

  Workload<> partial = job(9, "q0", 9);
  partial.pod_sets[0].min_count = 1;
  CHECK(ask(partial).at == at(10));
  Workload<> slice = job(9, "q0", 3);
  slice.replaces = 3;
  CHECK(ask(slice) == EarliestStart<>{Outlook::kKnown, at(10), {1}});
}

TEST_CASE("a latest end counts earlier runs, and outlasts a change of configuration") {
  State<> state;
  REQUIRE(state.apply(one_queue(1)).ok());
  Status status{.admission = Admission{"q0", {{"main", 1, {{"gpu", "a", 1}}}}}, .admitted_at = at(5)};
  status.past_runtime = Seconds{30};
  REQUIRE(state.restore(job(1, "q0", 1, 100), status).ok());
  CohortTree<> moved = one_queue(1);
  moved.queues[0].cohort = "new";
  REQUIRE(state.apply(moved).ok());
  CHECK(earliest_start(state, Request{job(2, "q0", 1), at(6)}).at == at(75));
}

TEST_CASE("an earliest start is when a decision first admits, as holders are released in order") {
  Scratch scratch;
  std::map<Outlook, int> seen;
  for (unsigned seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    State<> state;
    CohortTree<> tree = random_tree(dice, 3);
    tree.queues[0].fungibility.when_can_borrow = FlavorSearch::kTryNextFlavor;
    REQUIRE(state.apply(tree).ok());
    std::map<Time, Keys> ends;
    for (std::uint64_t key = 0; key < 25; ++key) {
      const int limit = dice.below(12);
      if (hold(state, job(key, "q" + std::to_string(dice.below(4)), 1 + dice.below(3), limit))) {
        ends[limit == 0 ? Time::max() : at(limit)].push_back(key);
      }
    }
    Workload<> asked = job(99, "q" + std::to_string(dice.below(4)), 1 + dice.below(16));
    if (dice.below(3) == 0) asked.pod_sets.push_back({.name = "second", .count = 2, .requests = {{"gpu", 1}}});

    State<> later = state;
    std::optional<Time> first = starts(later, asked) ? std::optional(at(0)) : std::nullopt;
    for (auto end = ends.begin(); !first && end != ends.end(); ++end) {
      for (const std::uint64_t key : end->second) REQUIRE(later.release(key).ok());
      if (starts(later, asked)) first = end->first;
    }
    const EarliestStart<> answer = earliest_start(state, Request{asked, at(0)}, scratch);
    ++seen[answer.outlook];
    CHECK(answer.outlook == (!first ? Outlook::kNever : first == Time::max() ? Outlook::kUnknown : Outlook::kKnown));
    if (answer.outlook != Outlook::kKnown) continue;
    CHECK(answer.at == first);
    for (const std::uint64_t key : answer.waits_for) REQUIRE(state.release(key).ok());
    if (asked.pod_sets.size() == 1) CHECK(starts(state, asked));
  }
  CHECK(seen.size() == 3);
}

// Two racks of two machines with a GPU each, which two queues share.
CohortTree<> racks() {
  CohortTree<> tree = one_queue(4);
  tree.queues.push_back(tree.queues[0]);
  tree.queues[1].name = "q1";
  tree.topologies = {{.name = "racks", .levels = {"rack", "machine"}}};
  tree.flavors[0].topology = "racks";
  return tree;
}

Machine machine(int index) {
  return {
      .name = "m" + std::to_string(index), .labels = {{"rack", std::to_string(index / 2)}}, .capacity = {{"gpu", 1}}};
}

Workload<> in_one_rack(Workload<> workload) {
  workload.pod_sets[0].topology = TopologyRequest{.required = "rack"};
  return workload;
}

TEST_CASE("an earliest start waits for a whole rack, whichever tree holds it") {
  State<> state;
  REQUIRE(state.apply(racks()).ok());
  for (int index = 0; index < 4; ++index) REQUIRE(state.set_machine(machine(index)).ok());
  for (const Workload<>& holder :
       {job(1, "q1", 1, 10), job(2, "q1", 1, 40), job(3, "q1", 1, 20), job(4, "q1", 1, 30)}) {
    REQUIRE(hold(state, in_one_rack(holder)));
  }
  CHECK(earliest_start(state, Request{in_one_rack(job(9, "q0", 2)), at(0)}) ==
        EarliestStart<>{Outlook::kKnown, at(30), {3, 4}});
  CHECK(earliest_start(state, Request{in_one_rack(job(9, "q0", 3)), at(0)}).outlook == Outlook::kNever);
}

TEST_CASE("backfill keeps a rack for a protected gang") {
  for (const int depth : {1, 2}) {
    Scheduler<> scheduler = scheduler_of(racks(), backfilling(depth));
    for (int index = 0; index < 4; ++index) REQUIRE(scheduler.set_machine(machine(index), at(0)).ok());
    std::vector<Planned> jobs;
    for (const auto& [queue, pods, limit, arrives] : std::vector<std::tuple<const char*, int, int, int>>{
             {"q1", 2, 100, 0}, {"q1", 1, 20, 0}, {"q0", 2, 10, 1}, {"q1", 1, 50, 2}, {"q1", 1, 15, 3}}) {
      jobs.push_back({in_one_rack(job(jobs.size(), queue, pods, limit)), at(arrives), Seconds{limit}});
    }
    CHECK(run_jobs(scheduler, jobs) ==
          std::map<std::uint64_t, Time>{{0, at(0)}, {1, at(0)}, {2, at(20)}, {3, at(30)}, {4, at(3)}});
  }
}

}  // namespace
}  // namespace allot::timing
