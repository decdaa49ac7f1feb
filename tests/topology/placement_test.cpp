// The pure functions: `place`, `survey_topology`, and `decide` on a topology flavor.
#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "topology/site.hpp"

namespace allot::topology_test {
namespace {

TEST_CASE("place follows the examples of the rules") {
  struct Row {
    std::int32_t count;
    TopologyRequest request;
    const char* placement;
  };
  const State<> state = state_with(seven_machines());
  Scratch scratch;
  for (const Row& row : std::vector<Row>{
           {5, {.required = "rack"}, "c4 d1"},
           {7, {.required = "rack"}, "e2 f1 g4"},
           {9, {.required = "rack"}, "fails"},
           {9, {.preferred = "rack"}, "a3 b2 c4"},
           {19, {.preferred = "machine"}, "a3 b3 c4 d1 e2 f2 g4"},
           {20, {.preferred = "rack"}, "fails"},
           {3, {.unconstrained = true}, "a3"},
           {5, {.unconstrained = true}, "d1 e2 f2"},
           {6, {.required = "block", .slices = {{"machine", 2}}}, "e2 g4"},
           {5, {.required = "rack", .slices = {{"rack", 5}}}, "c4 d1"},
           {6, {.required = "block", .slices = {{"rack", 6}}}, "e2 f2 g2"},
           {8, {.required = "block", .slices = {{"rack", 4}, {"machine", 2}}}, "a2 b2 c4"},
       }) {
    CAPTURE(row.placement);
    CHECK(text(place(state, job(1, {gang(row.count, row.request)}), "f", scratch)) == row.placement);
  }
  const TopologyRequest group{.required = "rack", .group = "g"};
  CHECK(text(place(state, job(1, {gang(1, group, 2, "leader"), gang(4, group)}), "f", scratch)) == "a1, a1 b3");
}

TEST_CASE("machines that hold very many pods are still ordered exactly") {
  const State<> state =
      state_with({machine("a", "b", "r", 200), machine("b", "b", "r", 70), machine("c", "b", "r", 90)});
  CHECK(text(place(state, job(1, {gang(80, {.unconstrained = true})}), "f")) == "c80");
  CHECK(text(place(state, job(1, {gang(250, {.unconstrained = true})}), "f")) == "a90 b70 c90");
}

TEST_CASE("a failure says which level fails, by how much, and which machines do not count") {
  std::vector<Machine> machines = seven_machines();
  machines.push_back({"bare", {{"block", "b1"}}, {{"gpu", 8}}});
  machines.push_back(machine("hurt", "b1", "r1", 8));
  machines.back().taints["repair"] = "";
  const State<> state = state_with(machines);
  const PlacementFailure failure = place(state, job(1, {gang(4, {.required = "rack"}, 3)}), "f").failure.value();
  CHECK(failure.fault == PlacementFault::kNoRoom);
  CHECK(failure.level == "rack");
  CHECK(std::vector{failure.wanted, failure.held, failure.total} == std::vector<std::int64_t>{4, 2, 4});
  CHECK(failure.levels ==
        std::vector<LevelFit>{{"block", {"b1"}, 3}, {"rack", {"b1", "r1"}, 2}, {"machine", {"b1", "r1", "a"}, 1}});
  CHECK(failure.resources == std::vector<ResourceFit>{{"gpu", 3, 19, 4}});
  CHECK(failure.excluded == std::vector<ExcludedMachines>{{{Exclusion::kMissingLevel, "rack"}, {"bare"}},
                                                          {{Exclusion::kTaint, "repair"}, {"hurt"}}});

  const auto fault = [](const State<>& on, const std::vector<PodSet<>>& pod_sets, const char* flavor = "f") {
    return place(on, job(1, pod_sets), flavor).failure.value().fault;
  };
  const TopologyRequest group{.required = "rack", .group = "g"};
  CHECK(fault(state, {gang(1, {.required = "hall"})}) == PlacementFault::kBadRequest);
  CHECK(fault(state, {gang(2, {.required = "rack", .slices = {{"block", 2}}})}) == PlacementFault::kBadRequest);
  CHECK(fault(state, {gang(1, {})}, "other") == PlacementFault::kNoTopology);
  CHECK(fault(state, {gang(1, group, 1, "leader"), gang(8, group)}) == PlacementFault::kNoLeader);
  CHECK(fault(state_with({}), {gang(1, {})}) == PlacementFault::kNoMachines);
}

TEST_CASE("a survey sums capacity, other people's pods and placements") {
  State<> state = state_with(seven_machines());
  must(state.set_machine_use({"daemon", "a", {{"gpu", 1}}}));
  const Workload<> running = job(1, {gang(5, {.required = "rack"})});
  must(state.restore(running, placed_at(running, {{{"b"}, 5}})));
  const TopologySurvey survey = survey_topology(state, "f").value();
  CHECK(survey.all.machines == 7);
  // The overbooked machine takes nothing from its neighbour.
  CHECK(survey.all.children[0].children[0].resources == std::vector<ResourceRoom>{{"gpu", 6, 1, 5, 2}});
  CHECK(text(place(state, job(2, {gang(6, {.required = "rack"})}), "f", {.on_empty_machines = true})) == "e2 g4");
  CHECK_FALSE(survey_topology(state, "other"));
}

TEST_CASE("decide places, and reserve refuses a placement that no longer holds") {
  State<> state = state_with(seven_machines());
  const Workload<> first = job(1, {gang(5, {.required = "rack"})});
  const Workload<> second = job(2, {gang(5, {.required = "rack"})});
  const Decision<> one = decide(state, Request{first});
  const Decision<> two = decide(state, Request{second});
  CHECK(text(*one.placement()) == "c4 d1");
  CHECK(one.admission().pod_sets[0].placement == *one.placement());

  State<> tainted = state;
  Machine hurt = machine("c", "b1", "r2", 4);
  hurt.taints["repair"] = "";
  must(tainted.set_machine(hurt));
  CHECK(tainted.reserve(one).error().code == ErrorCode::kStale);

  must(state.set_machine(machine("far", "b9", "r9", 1)));
  must(state.reserve(one));
  CHECK(state.reserve(two).error().code == ErrorCode::kStale);
  CHECK(text(*decide(state, Request{second}).placement()) == "a3 b2");
  must(state.release(1));
  must(state.reserve(two));

  const Workload<> huge = job(3, {gang(9, {.required = "rack"})});
  CHECK(decide(state, Request{huge}).reason() == WaitReason::kTopologyPlacementFailed);
}

TEST_CASE("skip_placement decides on quota alone, even without the topology") {
  CohortTree<> tree = one_flavor();
  const Workload<> workload = job(1, {gang(9, {.required = "rack"})});
  Options options = Options::kueue();
  options.skip_placement = true;
  for (const bool known : {true, false}) {
    if (!known) tree.topologies.clear();
    const Decision<> decision = decide(state_with({}, tree, options), Request{workload});
    CHECK(decision.outcome() == Outcome::kAdmit);
    CHECK(decision.placement() == nullptr);
  }
  CHECK(state_with({}, tree).queue("q")->inactive() == InactiveReason::kTopologyNotFound);
}

TEST_CASE("victims_by_location evicts one where the order of victims leads to four") {
  for (const bool by_location : {false, true}) {
    Options options = Options::kueue();
    options.improvements.victims_by_location = by_location;
    State<> state = state_with({machine("a", "b", "r1", 4), machine("b", "b", "r2", 4)}, one_flavor(), options);
    for (std::uint64_t key = 1; key <= 5; ++key) {
      const Workload<> small = job(key, {gang(1, {})});
      must(state.restore(small, placed_at(small, {{{key < 5 ? "a" : "b"}, 1}})));
    }
    const Workload<> large = job(9, {gang(4, {.required = "rack"})}, 1);
    const Decision<> decision = decide(state, Request{large});
    CHECK(decision.victims().size() == (by_location ? 1 : 4));
    CHECK(text(*decision.placement()) == (by_location ? "b4" : "a4"));
  }
}

TEST_CASE("a placement by rack that was made elsewhere takes room on the rack's machines") {
  State<> state =
      state_with(seven_machines(), one_flavor({"block", "rack"}), {.improvements = Improvements::recommended()});
  const Workload<> running = job(1, {gang(5, {.required = "rack"})});
  must(state.restore(running, placed_at(running, {{{"b2", "r3"}, 5}}, {"block", "rack"})));
  CHECK(place(state, job(2, {gang(7, {.required = "rack"})}), "f").failure);
  CHECK(text(place(state, job(2, {gang(3, {.required = "rack"})}), "f")) == "g3");
}

TEST_CASE("a changed machine is stored whole, and no copy of the state sees the change") {
  Machine changed = machine("a", "b1", "r1", 4);
  changed.labels["x"] = "1:y1:z";
  State<> state = state_with({changed});
  const auto change = [&](const auto& edit) {
    const Machine before = changed;
    const State<> copy = state;
    edit();
    must(state.set_machine(changed));
    CHECK(state.machines() == std::vector{changed});
    CHECK(copy.machines() == std::vector{before});
  };
  change([&] { changed.capacity[0].amount = 2; });
  CHECK(text(place(state, job(1, {gang(2, {.required = "rack"})}), "f")) == "a2");
  change([&] { changed.notes = "rebooted"; });
  change([&] { changed.taints["repair"] = ""; });
  change([&] { changed.labels = {{"block", "b1"}, {"rack", "r1"}, {"x", ""}, {"y", "z"}}; });
  change([&] { changed.labels = {{"block", "b1"}, {"rack", "r1"}, {"xy", "z"}}; });
}

TEST_CASE("bad topologies, machines and requests are refused") {
  State<> state = state_with({});
  const auto path = [](const Result<>& result) { return result ? "accepted" : result.error().path; };
  CHECK(path(state.apply(one_flavor({}))) == "topologies[0].levels");
  CHECK(path(state.apply(one_flavor({"machine", "rack"}))) == "topologies[0].levels");
  CHECK(state.apply(one_flavor({"rack"})).error().code == ErrorCode::kWrongState);
  CHECK(path(state.set_machine({})) == "name");
  CHECK(path(state.set_machine(machine("a", "b", "r", -1))) == "capacity[0]");
  CHECK(path(state.set_machine_use({"p", "a", {{"pods", 1}}})) == "requests[0]");
  CHECK(state.machine_count() == 0);
  const Workload<> workload = job(1, {gang(2, {.slices = {{"rack", 0}}})});
  CHECK(decide(state, Request{workload}).error().value().path == "pod_sets[0].topology.slices[0].size");
}

TEST_CASE("counts that a Scratch has kept give the answers of a state built afresh") {
  std::mt19937 random(7);
  const auto below = [&](unsigned end) { return static_cast<std::int32_t>(random() % end); };
  const auto name = [&](const char* prefix, unsigned end) { return prefix + std::to_string(below(end)); };
  const std::vector<TopologyRequest> requests{{.required = "rack"},
                                              {.preferred = "machine"},
                                              {.unconstrained = true},
                                              {.required = "block", .slices = {{"rack", 4}, {"machine", 2}}},
                                              {.preferred = "rack", .group = "g"}};
  State<> state = state_with({});
  std::vector<std::pair<Workload<>, Status>> running;
  Scratch scratch;
  int placed = 0;
  for (std::uint64_t step = 0; step < 600; ++step) {
    // Machines that keep moving leave enough behind for the store to be swept.
    for (int moves = step % 100 == 99 ? 700 : 1; moves > 0; --moves) {
      must(state.set_machine(machine(name("m", 24), name("b", 2), name("r", moves > 100 ? 1000 : 3), below(9))));
    }
    if (below(4) == 0) must(state.remove_machine(name("m", 24)));
    if (below(50) == 0) state = State<>(state);
    if (running.size() > 6) {
      must(state.release(running.front().first.key));
      running.erase(running.begin());
    }
    const TopologyRequest& request = requests[random() % requests.size()];
    Workload<> workload = job(step, {gang(4 * (1 + below(2)), request, 1 + below(2))});
    if (!request.group.empty()) workload.pod_sets.push_back(gang(1, request, 2, "leader"));

    State<> fresh = state_with(state.machines());
    for (const auto& [held, status] : running) must(fresh.restore(held, status));
    REQUIRE(place(state, workload, "f", scratch) == place(fresh, workload, "f"));
    const Decision<> decision = decide(state, Request{workload}, scratch);
    if (decision.outcome() != Outcome::kAdmit) continue;
    must(state.reserve(decision));
    running.emplace_back(workload, Status{.admission = decision.admission()});
    ++placed;
  }
  CHECK(placed > 200);
}

TEST_CASE("pods that ask for as many GPUs share their counts only while no other resource runs out first") {
  std::mt19937 random(3);
  const auto below = [&](unsigned end) { return static_cast<Amount>(random() % end); };
  State<> state = state_with({});
  std::vector<std::pair<Amount, Amount>> free(4);
  Scratch scratch;
  int bound_by_cpu = 0;
  for (int step = 0; step < 400; ++step) {
    // Many changes at once make the counts start afresh.
    for (int changes = step % 20 == 0 ? 40 : 1; changes > 0; --changes) {
      const auto index = static_cast<std::size_t>(below(4));
      const Amount gpus = below(9);
      free[index] = {gpus, gpus * 10 - (below(6) == 0 ? below(10) * gpus : 0)};
      Machine changed = machine("m" + std::to_string(index), "b", "r", gpus);
      changed.capacity.push_back({"cpu", free[index].second});
      must(state.set_machine(changed));
    }
    const Amount gpus = 1 + below(2);
    const Amount cpu = gpus * (3 + below(9));
    Amount by_gpus = 0;
    Amount by_both = 0;
    for (const auto& [its_gpus, its_cpu] : free) {
      by_gpus += its_gpus / gpus;
      by_both += std::min(its_gpus / gpus, its_cpu / cpu);
    }
    Workload<> workload = job(1, {gang(100, {.unconstrained = true}, gpus)});
    workload.pod_sets[0].requests.push_back({"cpu", cpu});
    REQUIRE(place(state, workload, "f", scratch).failure.value().total == by_both);
    bound_by_cpu += by_both < by_gpus ? 1 : 0;
  }
  CHECK(bound_by_cpu > 50);
  CHECK(bound_by_cpu < 350);
}

}  // namespace
}  // namespace allot::topology_test
