// From the configured topologies and flavors to the pools that they ask for.
#pragma once

#include <vector>

#include "allot/model/detail/errors.hpp"
#include "allot/model/options.hpp"
#include "allot/quota/detail/configured.hpp"
#include "allot/quota/detail/machines/pool.hpp"

namespace allot::detail {

/// The placements that workloads hold would lose their meaning.
template <Domain D>
[[nodiscard]] Result<> check_levels_stay(const Configured<D>& configured, const CohortTree<D>& batch) {
  return check_each("topologies", batch.topologies, [&](const Topology& topology) -> Result<> {
    const Topology* known = configured.topologies.find(topology.name);
    if (known == nullptr || *known == topology) return {};
    return Error{ErrorCode::kWrongState, "levels", "cannot change; give the new topology another name"};
  });
}

template <Domain D>
[[nodiscard]] std::vector<PoolSpec> pool_specs(const Configured<D>& configured, const Options& options) {
  std::vector<PoolSpec> specs;
  for (const FlavorId id : configured.flavors.ids()) {
    const Flavor<D>& flavor = configured.flavors[id];
    const Topology* topology = configured.topologies.find(flavor.topology);
    if (topology == nullptr) continue;
    PoolSpec& spec = specs.emplace_back(PoolSpec{flavor.name, flavor.machine_labels, *topology});
    spec.level_added = options.improvements.runnable_placements && topology->levels.back() != topology->machine_level;
    if (spec.level_added) spec.topology.levels.push_back(topology->machine_level);
  }
  return specs;
}

}  // namespace allot::detail
