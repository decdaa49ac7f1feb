// What makes a topology, a machine, a request or a placement unacceptable.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "allot/model/detail/errors.hpp"
#include "allot/model/detail/limits.hpp"
#include "allot/model/topology.hpp"

namespace allot::detail {

inline Result<> check_topology(const Topology& topology) {
  const auto& levels = topology.levels;
  if (levels.empty()) return invalid("levels", "is empty; expected at least one label key");
  if (levels.size() > kMaxLevels) return past_limit("levels", "levels", kMaxLevels);
  if (std::find(levels.begin(), levels.end() - 1, topology.machine_level) != levels.end() - 1) {
    return invalid("levels", "may have " + in_quotes(topology.machine_level) + " only as the last");
  }
  return check_names("levels", levels, std::identity{});
}

inline Result<> check_amounts(std::string_view path, const std::vector<ResourceAmount>& amounts, bool may_name_pods) {
  if (amounts.size() > kMaxRequests) return past_limit(path, "resources", kMaxRequests);
  for (std::size_t index = 0; index < amounts.size(); ++index) {
    if (amounts[index].amount < 0) return invalid(item(path, index), "is negative; expected 0 or more");
    if (!may_name_pods && amounts[index].resource == kPodsResource) {
      return invalid(item(path, index), "names pods, of which each pod takes one");
    }
  }
  return check_names(path, amounts, [](const ResourceAmount& each) -> std::string_view { return each.resource; });
}

inline Result<> check_machine(const Machine& machine) {
  if (machine.name.empty()) return invalid("name", "is empty; expected the name of the machine");
  return check_amounts("capacity", machine.capacity, true);
}

inline Result<> check_machine_use(const MachineUse& use) {
  if (use.name.empty()) return invalid("name", "is empty; expected the name of the pod");
  if (use.machine.empty()) return invalid("machine", "is empty; expected the name of a machine");
  return check_amounts("requests", use.requests, false);
}

inline Result<> check_topology_request(const TopologyRequest& request) {
  if (request.slices.size() > kMaxSliceLayers) return past_limit("topology.slices", "layers", kMaxSliceLayers);
  return check_each("topology.slices", request.slices, [](const SliceLayer& layer) -> Result<> {
    if (layer.size < 1) return invalid("size", "must be 1 or more");
    return {};
  });
}

inline Result<> check_placement(const TopologyAssignment& placement) {
  if (placement.levels.size() > kMaxLevels) return past_limit("placement.levels", "levels", kMaxLevels);
  return check_each("placement.domains", placement.domains, [&](const DomainAssignment& domain) -> Result<> {
    if (domain.values.size() != placement.levels.size()) return invalid("values", "must have one for each level");
    if (domain.count < 0) return invalid("count", "is negative; expected 0 or more");
    return {};
  });
}

}  // namespace allot::detail
