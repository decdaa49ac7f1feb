// Nodes, Pods and placements, between their Kubernetes forms and the model.
#include <random>

#include "support.hpp"

namespace allot::kube::testing {
namespace {

Workload placed_workload(const std::string& version, const std::string& assignment) {
  return from_yaml<Workload>("apiVersion: kueue.x-k8s.io/" + version + R"(
metadata: {name: w, namespace: team}
spec: {podSets: [{count: 9, template: {}}]}
status:
  conditions: [{type: QuotaReserved, status: "True", reason: R}]
  unhealthyNodes: [{name: cpu-7}]
  admission:
    clusterQueue: q
    podSetAssignments:
    - delayedTopologyRequest: Ready
      topologyAssignment: {levels: [kubernetes.io/hostname], )" +
                             assignment + "}");
}

TEST_CASE("a topologyAssignment reads the same in both API versions, and survives a status") {
  const Workload plain = placed_workload(
      "v1beta1",
      "domains: [{values: [gpu-1-a], count: 4}, {values: [gpu-2-a], count: 4}, {values: [cpu-7], count: 1}]");
  const Workload sliced = placed_workload("v1beta2", R"(slices: [
        {domainCount: 2, valuesPerLevel: [{individual: {prefix: gpu-, suffix: -a, roots: ["1", "2"]}}], podCounts: {universal: 4}},
        {domainCount: 1, valuesPerLevel: [{universal: cpu-7}], podCounts: {individual: [1]}}])");
  CHECK(plain == sliced);
  CHECK(paths(validate(plain)) == "");
  const Status status = to_status(plain, kNow);
  CHECK(status.unhealthy_machine == "cpu-7");
  CHECK(status.admission->pod_sets[0].placement->domains[1] == DomainAssignment{{"gpu-2-a"}, 4});

  Workload written{.metadata = plain.metadata, .spec = plain.spec};
  set_status(written, status, kNow);
  CHECK(to_status(written, kNow) == status);
  CHECK(paths(validate(placed_workload("v1beta1", "domains: [{values: [a, b], count: 1}]"))) ==
        "status.admission.podSetAssignments[0].topologyAssignment");
}

TEST_CASE("any assignment comes back from its slices") {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    TopologyAssignment assignment{{"rack", "host"}};
    // Short words of two letters make prefixes and suffixes overlap.
    for (std::size_t left = 1 + random() % 4; left > 0; --left) {
      DomainAssignment domain{{"", ""}, static_cast<std::int32_t>(1 + random() % 2)};
      for (std::string& value : domain.values) {
        for (std::size_t letters = random() % 4; letters > 0; --letters) value += "ab"[random() % 2];
      }
      if (std::ranges::count(assignment.domains, domain.values, &DomainAssignment::values) == 0)
        assignment.domains.push_back(domain);
    }
    REQUIRE(*from_slices(assignment.levels, to_slices(assignment)) == assignment);
  }
}

TEST_CASE("slices that contradict themselves are refused, and repeats take no memory") {
  const auto read = [](const AssignmentSlice& slice) { return from_slices({"host"}, {&slice, 1}); };
  CHECK(read({0, {{"a"}}, 1}).error().path == "slices[0].domainCount");
  CHECK(read({1, {}, 1}).error().path == "slices[0].valuesPerLevel");
  CHECK(read({2, {{.roots = {"a"}}}, 1}).error().path == "slices[0].valuesPerLevel");
  CHECK(read({2, {{"a"}}, std::nullopt, {1}}).error().path == "slices[0].podCounts");
  CHECK(read({100'000, {{"a"}}, 2})->domains == std::vector<DomainAssignment>{{{"a"}, 200'000}});
}

TEST_CASE("a Topology's levels are validated, and cannot change") {
  const auto with = [](std::vector<std::string> levels) { return Topology{{.name = "t"}, std::move(levels)}; };
  CHECK(paths(validate(with({"rack", "kubernetes.io/hostname"}))) == "");
  CHECK(paths(validate(with({}))) == "spec.levels");
  CHECK(paths(validate(with({"rack", "rack"}))) == "spec.levels[1]");
  CHECK(paths(validate(with({"kubernetes.io/hostname", "a b"}))) ==
        "spec.levels[0].nodeLabel spec.levels[1].nodeLabel");
  CHECK(paths(validate_update(with({"rack"}), with({"hall"}))) == "spec.levels");
}

TEST_CASE("a Node becomes a machine, and a heartbeat changes nothing") {
  const auto node = [](const std::string& heartbeat) {
    return to_model(from_yaml<Node>(R"(
metadata: {name: n1}
spec: {taints: [{key: gpu, value: "yes", effect: NoSchedule}, {key: old, effect: PreferNoSchedule}]}
status: {allocatable: {cpu: 1500m}, conditions: [{type: Ready, status: Unknown, lastHeartbeatTime: )" +
                                    heartbeat + "}]}"));
  };
  const Machine machine = node("2026-01-01T00:00:00Z");
  CHECK(machine.capacity == std::vector<ResourceAmount>{{"cpu", 1500}, {"pods", 0}});
  CHECK(machine.health == MachineHealth::kNotReady);
  CHECK(machine.taints == Labels{{"gpu:NoSchedule", "yes"}});
  CHECK(machine == node("2026-01-02T00:00:00Z"));
}

TEST_CASE("excluded resources are free of quota, and still take room on a node") {
  const Catalog catalog(Configuration{.resources = {.exclude_resource_prefixes = {"memory"}}});
  const auto pod_set = to_model(workload_with(requesting("cpu: 1, memory: 5")), catalog).pod_sets[0];
  CHECK(pod_set.requests == std::vector<ResourceAmount>{{"cpu", 1000}});
  CHECK(pod_set.footprint == std::vector<ResourceAmount>{{"cpu", 1000}, {"memory", 5}});
}

TEST_CASE("a check's update adds tolerations, and must not contradict the pod") {
  const Machine tainted{.name = "n", .labels = {{"pool", "new"}}, .taints = {{"fresh:NoSchedule", ""}}};
  const auto suits = [&](const PodSetUpdate& update) {
    Workload workload = workload_with("nodeSelector: {pool: new}");
    workload.spec.pod_sets[0].pod_template.labels["team"] = "a";
    workload.status.admission_checks = {{.name = "c", .state = CheckState::kReady, .pod_set_updates = {update}}};
    const auto filter = Domain::machine_filter(to_model(workload, Catalog()).pod_sets[0].constraints, {},
                                               to_status(workload, kNow).checks[0].updates);
    return filter && !Domain::objection(*filter, tainted);
  };
  const std::vector<Toleration> tolerant{{.key = "fresh", .op = "Exists"}};
  CHECK_FALSE(suits({.name = "main"}));
  CHECK(suits({.name = "main", .tolerations = tolerant}));
  CHECK_FALSE(suits({.name = "main", .node_selector = {{"pool", "old"}}, .tolerations = tolerant}));
  CHECK_FALSE(suits({.name = "main", .labels = {{"team", "b"}}, .tolerations = tolerant}));
}

}  // namespace
}  // namespace allot::kube::testing
