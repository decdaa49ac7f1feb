// The snippets of docs/topology.md.
#include "topology/site.hpp"

namespace allot::topology_test {
namespace {

TEST_CASE("the tutorial's gang lands in the tighter rack, and a larger one says why it cannot") {
  CohortTree<> tree;
  tree.topologies = {{.name = "hall", .levels = {"rack", "machine"}}};
  tree.flavors = {{.name = "h100", .topology = "hall"}};
  tree.queues = {{.name = "research", .resource_groups = {{{{"h100", {{"gpu", 64}}}}}}}};
  State<> state;
  REQUIRE(state.apply(tree));
  for (const auto& [name, rack] : {std::pair{"a", "r1"}, {"b", "r1"}, {"c", "r1"}, {"d", "r2"}, {"e", "r2"}}) {
    REQUIRE(state.set_machine({.name = name, .labels = {{"rack", rack}}, .capacity = {{"gpu", 8}}}));
  }

  Workload<> training{.key = 1, .queue = "research", .pod_sets = {{.count = 4, .requests = {{"gpu", 4}}}}};
  training.pod_sets[0].topology = TopologyRequest{.required = "rack"};
  Scratch scratch;
  const Decision<> decision = decide(state, Request{training}, scratch);
  CHECK(decision.placement()->domains == std::vector<DomainAssignment>{{{"d"}, 2}, {{"e"}, 2}});
  REQUIRE(state.commit(decision));

  training.pod_sets[0].count = 7;
  const PlacementFailure failure = *place(state, training, "h100", scratch).failure;
  CHECK(failure.level == "rack");
  CHECK(failure.wanted - failure.held == 1);
}

}  // namespace
}  // namespace allot::topology_test
