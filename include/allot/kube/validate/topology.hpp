// What a cluster refuses of a Topology or a Node: docs/rules/topology.md 1.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "allot/kube/api/topology.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube {

[[nodiscard]] inline std::vector<Error> validate(const Topology& topology) {
  detail::Report report;
  const detail::Path levels("spec.levels");
  report.entries(levels, topology.levels.size(), 1, 16);
  report.distinct(levels, topology.levels, std::identity());
  for (std::size_t index = 0; index < topology.levels.size(); ++index) {
    report.label_key(levels[index] / "nodeLabel", topology.levels[index]);
    if (topology.levels[index] == kHostnameLabel && index + 1 != topology.levels.size()) {
      report.fail(levels[index] / "nodeLabel", "is ", kHostnameLabel, "; expected that only as the last level");
    }
  }
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate_update(const Topology& before, const Topology& after) {
  detail::Report report;
  report.add(validate(after));
  if (before.levels != after.levels) report.forbid("spec.levels", "cannot change; make a new Topology");
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const Node& node) {
  detail::Report report;
  const detail::Path taints("spec.taints");
  for (std::size_t index = 0; index < node.taints.size(); ++index) {
    report.label_key(taints[index] / "key", node.taints[index].key);
    report.effect(taints[index] / "effect", node.taints[index].effect);
  }
  const detail::Path allocatable("status.allocatable");
  for (const auto& [name, quantity] : node.allocatable) {
    if (quantity.sign() < 0) report.fail(allocatable[name], "is ", to_string(quantity), "; expected 0 or more");
  }
  return std::move(report).errors();
}

}  // namespace allot::kube
