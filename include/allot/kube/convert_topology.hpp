// From Topologies, Nodes and other people's Pods to the model (docs/rules/topology.md 3). They are taken to be valid.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/topology.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/detail/machines.hpp"
#include "allot/kube/requests.hpp"
#include "allot/model/topology.hpp"

namespace allot::kube {
namespace detail {

/// A pod with one of these is in some workload's placement.
inline constexpr auto kPlacementAnnotations = std::to_array<std::string_view>(
    {"kueue.x-k8s.io/podset-required-topology", "kueue.x-k8s.io/podset-preferred-topology",
     "kueue.x-k8s.io/podset-unconstrained-topology", "kueue.x-k8s.io/podset-slice-required-topology",
     "kueue.x-k8s.io/podset-slice-required-topology-constraints"});

/// A digest of all else whose change makes Kueue try its parked workloads again.
[[nodiscard]] inline std::string notes_on(const Node& node) {
  const auto digest = [](std::string_view a, std::string_view b, std::string_view c) {
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const std::string_view text : {a, b, c}) {
      for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
      hash = (hash ^ 0x100U) * 0x100000001b3U;
    }
    return hash ^ hash >> 32U;
  };
  std::uint64_t sum = 0;
  for (const auto& [key, value] : node.metadata.annotations) sum += digest(key, value, "");
  for (const Taint& taint : node.taints) sum += digest(taint.key, taint.value, taint.effect);
  for (const Condition& condition : node.conditions) {
    sum += digest("", condition.type, std::to_string(static_cast<int>(condition.status)));
  }
  return std::to_string(sum % 1'000'000'000'000'000U);
}

}  // namespace detail

[[nodiscard]] inline allot::Topology to_model(const Topology& topology) {
  return {.name = topology.metadata.name, .levels = topology.levels, .machine_level = std::string(kHostnameLabel)};
}

[[nodiscard]] inline Machine to_model(const Node& node) {
  Machine machine{.name = node.metadata.name,
                  .labels = node.metadata.labels,
                  .schedulable = !node.unschedulable,
                  .notes = detail::notes_on(node)};
  machine.capacity.reserve(node.allocatable.size() + 1);
  for (const auto& [name, quantity] : node.allocatable) {
    detail::refill_amount(machine.capacity.emplace_back(), name, quantity);
  }
  if (node.allocatable.find("pods") == nullptr) machine.capacity.push_back({"pods", 0});
  if (const Condition* ready = find_condition(node.conditions, "Ready"); ready == nullptr) {
    machine.health = MachineHealth::kLost;
  } else if (ready->status != ConditionStatus::kTrue) {
    machine.health = MachineHealth::kNotReady;
  }
  for (const Taint& taint : node.taints) {
    if (detail::repels(taint)) machine.taints[detail::taint_name(taint)] = taint.value;
  }
  return machine;
}

/// Its name is the pod's `key_of`. Absent if the pod takes no room, or only that of its workload's placement.
[[nodiscard]] inline std::optional<MachineUse> machine_use(const Pod& pod, const Catalog& catalog) {
  const auto annotated = [&](std::string_view key) { return pod.metadata.annotations.contains(key); };
  if (pod.state.node_name.empty() || pod.state.phase == "Succeeded" || pod.state.phase == "Failed" ||
      std::ranges::any_of(detail::kPlacementAnnotations, annotated)) {
    return std::nullopt;
  }
  MachineUse use{.name = key_of(pod.metadata), .machine = pod.state.node_name};
  detail::refill_requests(detail::PodView(pod.spec, nullptr, catalog), {}, use.requests);
  std::erase_if(use.requests, [](const ResourceAmount& each) { return each.resource == "pods"; });
  return use;
}

}  // namespace allot::kube
