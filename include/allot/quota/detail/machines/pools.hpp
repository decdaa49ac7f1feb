// All topology flavors, and the sites through which they share machines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/quota/detail/ids.hpp"
#include "allot/quota/detail/machines/pool.hpp"

namespace allot::detail {

struct PoolLeaf {
  PoolId pool = kNone;
  DomainId leaf = kNone;
};

/// What a placement names. It need not have a machine. The flavors that go down to single machines share their sites,
/// and each of the others has its own.
struct Site {
  SmallVector<PoolLeaf, 1> leaves;
  SmallVector<ReservationId, 2> tenants;  ///< Once for each pod set that takes room here.
  PoolId owner = kNone;                   ///< None for a machine.
  std::vector<std::string> values;
};

class Pools {
 public:
  [[nodiscard]] IdRange<PoolId> ids() const { return pools_.ids(); }
  const Pool& operator[](PoolId id) const { return pools_[id]; }
  Pool& operator[](PoolId id) { return pools_[id]; }
  [[nodiscard]] const Site& site(SiteId id) const { return sites_[id]; }
  [[nodiscard]] std::size_t site_count() const { return sites_.size(); }

  /// None unless the flavor and its topology exist.
  [[nodiscard]] PoolId find(std::string_view flavor) const {
    const PoolId id = flavors_.find(flavor);
    return id != kNone && pools_[id].exists() ? id : kNone;
  }

  /// A flavor keeps its id for good.
  PoolId intern(std::string_view flavor) {
    const PoolId id = flavors_.intern(flavor);
    if (!pools_.has(id)) pools_.emplace_back(PoolSpec{.flavor = std::string(flavor)});
    return id;
  }

  /// Starts again, without machines or sites.
  void reset(std::span<const PoolSpec> specs) {
    for (const PoolId id : ids()) pools_[id] = Pool({.flavor = flavors_[id]});
    for (const PoolSpec& spec : specs) {
      const PoolId id = intern(spec.flavor);
      pools_[id] = Pool(spec);
    }
    sites_.clear();
    site_index_ = {};
    leafless_ = {};
  }

  [[nodiscard]] SiteId find_machine_site(const std::string& value) const { return find_site(kNone, {&value, 1}); }

  [[nodiscard]] SiteId find_site(PoolId pool, std::span<const std::string> values) const {
    const PoolId owner = owner_of(pool, values);
    return site_index_.find(hash(owner, values), [&](SiteId id) {
      return sites_[id].owner == owner && std::ranges::equal(sites_[id].values, values);
    });
  }

  SiteId intern_site(PoolId pool, std::span<const std::string> values) {
    if (const SiteId known = find_site(pool, values); known != kNone) return known;
    const SiteId id = sites_.end_id();
    Site& added = sites_.emplace_back();
    added.owner = owner_of(pool, values);
    added.values.assign(values.begin(), values.end());
    site_index_.insert(hash(added.owner, values), id);
    return id;
  }

  /// The site's leaf in a pool, if that has a machine.
  [[nodiscard]] DomainId leaf_of(SiteId id, PoolId pool) const {
    for (const PoolLeaf& each : sites_[id].leaves) {
      if (each.pool == pool && !pools_[pool].machines(each.leaf).empty()) return each.leaf;
    }
    return kNone;
  }

  DomainId intern_leaf(PoolId id, const Machine& machine) {
    Pool& pool = pools_[id];
    const DomainId leaf = pool.intern_leaf(machine);
    if (pool.site(leaf) != kNone) return leaf;
    const SiteId at = pool.by_machine() ? intern_site(id, {&pool.value(leaf), 1}) : intern_site(id, pool.path(leaf));
    pool.set_site(leaf, at);
    if (!sites_[at].tenants.empty()) pool.add_placed(PodRows(placed_on(at)), leaf, 1);
    sites_[at].leaves.push_back({id, leaf});
    return leaf;
  }

  /// Takes the room of a placement, or with a `sign` of -1 gives it back.
  void charge(ReservationId tenant, const Placed& placed, const PlacedPodSet& pod_set, std::int32_t sign) {
    const PodRows footprint(pod_set.footprint.of(placed.footprints));
    for (const auto [at, pods] : pod_set.claimed.of(placed.sites)) {
      if (sites_[at].leaves.empty()) leafless_.add(footprint, at, sign * pods);
      for (const auto [pool, leaf] : sites_[at].leaves) pools_[pool].add_placed(footprint, leaf, sign * pods);
      auto& tenants = sites_[at].tenants;
      if (sign > 0) {
        tenants.push_back(tenant);
      } else {
        *std::find(tenants.begin(), tenants.end(), tenant) = tenants.end()[-1];
        tenants.shrink_to(tenants.size() - 1);
      }
    }
  }

 private:
  [[nodiscard]] Footprint placed_on(SiteId at) const {
    Footprint taken;
    if (sites_[at].leaves.empty()) {
      for (const MachineResourceId each : leafless_.resources()) taken.push_back({each, leafless_.at(each, at)});
      return taken;
    }
    const auto [pool, leaf] = sites_[at].leaves[0];
    const AmountTable<DomainId>& left = pools_[pool].room(Occupancy::kPresent).amounts();
    for (const MachineResourceId each : left.resources()) {
      taken.push_back(
          {each, minus(pools_[pool].room(Occupancy::kEmpty).amounts().at(each, leaf), left.at(each, leaf))});
    }
    return taken;
  }

  [[nodiscard]] PoolId owner_of(PoolId pool, std::span<const std::string> values) const {
    return pool != kNone && (!pools_[pool].by_machine() || values.size() != 1) ? pool : kNone;
  }

  static std::size_t hash(PoolId owner, std::span<const std::string> values) {
    std::size_t result = index_of(owner);
    for (const std::string& value : values) result = result * 31 + hash_text(value);
    return result;
  }

  Names<PoolId> flavors_;
  IdVector<PoolId, Pool> pools_;
  IdVector<SiteId, Site> sites_;
  Index<SiteId> site_index_;
  AmountTable<SiteId> leafless_;  // what is placed on a site until it has a leaf
};

}  // namespace allot::detail
