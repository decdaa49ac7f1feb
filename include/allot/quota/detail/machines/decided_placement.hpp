// What a `Decision` keeps of its placements, so that it stays readable and can tell when it is stale.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "allot/quota/detail/machines/machine_store.hpp"

namespace allot::detail {

class DecidedPlacement {
 public:
  DecidedPlacement(const MachineStore& store, const Placed& placed, std::size_t pod_sets) : pod_sets_(pod_sets) {
    store.describe(placed, true, pod_sets_);
    resources_.reserve(placed.footprints.size());
    for (const MachineAmount& each : placed.footprints) {
      resources_.push_back(each.resource == kNone ? std::string() : store.resources()[each.resource]);
    }
    versions_.reserve(placed.pod_sets.size());
    for (const PlacedPodSet& each : placed.pod_sets) {
      versions_.push_back(each.has_placement ? store.pools()[each.pool].room(Occupancy::kEmpty).version() : 0);
    }
  }

  /// Only its `placement` and `delayed` are filled in.
  const PodSetAssignment& operator[](std::size_t pod_set) const { return pod_sets_[pod_set]; }

  /// Whether the ids of `placed` mean the same in `store`, and none of its machines has changed since.
  [[nodiscard]] bool holds_in(const MachineStore& store, const Placed& placed) const {
    for (std::size_t index = 0; index < resources_.size(); ++index) {
      if (store.resources().find(resources_[index]) != placed.footprints[index].resource) return false;
    }
    for (std::size_t index = 0; index < placed.pod_sets.size(); ++index) {
      const PlacedPodSet& pod_set = placed.pod_sets[index];
      if (pod_set.has_placement && !untouched(store.pools(), placed, pod_set, versions_[index])) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool untouched(const Pools& pools, const Placed& placed, const PlacedPodSet& pod_set,
                               std::uint64_t version) const {
    const auto sites = pod_set.stated.of(placed.sites);
    const auto same = [&](const SitePods& entry, const DomainAssignment& domain) {
      return index_of(entry.site) < pools.site_count() && pools.site(entry.site).values == domain.values;
    };
    if (!std::ranges::equal(sites, pod_sets_[pod_set.pod_set].placement->domains, same)) return false;
    const Pool& pool = pools[pod_set.pool];
    bool touched = false;
    const auto look = [&](DomainId leaf) {
      touched |= std::ranges::find(sites, pool.site(leaf), &SitePods::site) != sites.end();
    };
    return pool.room(Occupancy::kEmpty).changes_since(version, look) && !touched;
  }

  std::vector<PodSetAssignment> pod_sets_;
  std::vector<std::string> resources_;   // beside `Placed::footprints`
  std::vector<std::uint64_t> versions_;  // beside `Placed::pod_sets`
};

}  // namespace allot::detail
