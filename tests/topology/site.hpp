// Short ways to write machines and gangs, and to read placements as text.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "allot/policy/placement.hpp"

#include "support/simple_scheduler.hpp"

namespace allot::topology_test {

constexpr Time at(std::int64_t seconds) { return Time{Seconds{seconds}}; }

inline void must(const Result<>& result) {
  REQUIRE((result ? "" : result.error().path + " " + result.error().message) == "");
}

inline Machine machine(const std::string& name, const std::string& block, const std::string& rack, Amount gpus) {
  return {name, {{"block", block}, {"rack", rack}}, {{"gpu", gpus}}};
}

/// Those of docs/rules/topology.md 4.5.
inline std::vector<Machine> seven_machines() {
  return {machine("g", "b2", "r3", 4), machine("b", "b1", "r1", 3), machine("a", "b1", "r1", 3),
          machine("c", "b1", "r2", 4), machine("d", "b1", "r2", 1), machine("f", "b2", "r3", 2),
          machine("e", "b2", "r3", 2)};
}

inline ClusterQueue<> queue_on(const std::string& name, const std::vector<std::string>& flavors, Amount gpus) {
  ClusterQueue<> queue{name, "", {{}}, {.within_cluster_queue = PreemptionPolicy::kLowerPriority}};
  for (const std::string& flavor : flavors) queue.resource_groups[0].flavors.push_back({flavor, {{"gpu", gpus}}});
  return queue;
}

/// The queue "q", with ample quota on the flavor "f".
inline CohortTree<> one_flavor(std::vector<std::string> levels = {"block", "rack", "machine"}) {
  CohortTree<> tree;
  tree.topologies.push_back({"site", std::move(levels)});
  tree.flavors.push_back({"f", {}, "site"});
  tree.queues.push_back(queue_on("q", {"f"}, 1000));
  return tree;
}

inline State<> state_with(const std::vector<Machine>& machines, const CohortTree<>& tree = one_flavor(),
                          const Options& options = Options::kueue()) {
  State<> state(options);
  must(state.apply(tree));
  for (const Machine& each : machines) must(state.set_machine(each));
  return state;
}

inline PodSet<> gang(std::int32_t count, const TopologyRequest& request, Amount gpus = 1, const char* name = "main") {
  PodSet<> pods{name, count, {{"gpu", gpus}}};
  pods.topology = request;
  return pods;
}

inline Workload<> job(std::uint64_t key, std::vector<PodSet<>> pod_sets, std::int32_t priority = 0) {
  return {key, "q", std::move(pod_sets), priority};
}

/// Such as "a3 b2".
inline std::string text(const TopologyAssignment& placement) {
  std::string result;
  for (const auto& [values, count] : placement.domains) {
    result.append(result.empty() ? "" : " ").append(values.back()).append(std::to_string(count));
  }
  return result;
}

inline std::string text(const PlacementResult& placed) {
  std::string result = placed.failure ? "fails" : "";
  for (const TopologyAssignment& each : placed.pod_sets) result.append(result.empty() ? "" : ", ").append(text(each));
  return result;
}

/// A workload that runs where `domains` say, on the flavor "f".
inline Status placed_at(const Workload<>& workload, std::vector<DomainAssignment> domains,
                        std::vector<std::string> levels = {"machine"}) {
  const PodSet<>& pods = workload.pod_sets[0];
  const PodSetAssignment assigned{pods.name,
                                  pods.count,
                                  {{"gpu", "f", pods.requests[0].amount * pods.count}},
                                  TopologyAssignment{std::move(levels), std::move(domains)}};
  return {.admission = Admission{workload.queue, {assigned}}, .admitted_at = at(0)};
}

}  // namespace allot::topology_test
