// All that a `State` knows of machines: the inventory, the pools, and each reservation's placements.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/model/detail/validate_machines.hpp"
#include "allot/model/status.hpp"
#include "allot/quota/detail/machines/inventory.hpp"

namespace allot::detail {

/// Tells working memory whose counts it has. A copy gets its own, as it will have another history.
class Identity {
 public:
  Identity() = default;
  Identity(const Identity& other) : token_(other.token_ ? std::make_shared<char>() : nullptr) {}
  Identity(Identity&&) noexcept = default;
  Identity& operator=(const Identity& other) { return *this = Identity(other); }
  Identity& operator=(Identity&&) noexcept = default;
  ~Identity() = default;

  void renew() { token_ = std::make_shared<char>(); }
  [[nodiscard]] const std::shared_ptr<const char>& token() const { return token_; }

 private:
  std::shared_ptr<const char> token_;
};

class MachineStore {
 public:
  [[nodiscard]] const Pools& pools() const { return pools_; }
  [[nodiscard]] bool has_pools() const { return !specs_.empty(); }
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] const Names<MachineResourceId>& resources() const { return resources_; }
  /// It grows when sites are numbered anew. Unlike the identity, a copy has the same.
  [[nodiscard]] std::uint64_t rebuilds() const { return rebuilds_; }
  [[nodiscard]] const Identity& identity() const { return identity_; }

  /// Null if it is neither placed nor delayed.
  [[nodiscard]] const Placed* placed(ReservationId id) const {
    return tenants_.has(id) && !tenants_[id].placed.empty() ? &tenants_[id].placed : nullptr;
  }

  [[nodiscard]] const Machine* machine(std::string_view name) const {
    const MachineId id = inventory_.find(name);
    return id == kNone ? nullptr : inventory_[id].machine.get();
  }

  /// What placements name for a machine, if anything does. Its one value is their word for it.
  [[nodiscard]] SiteId site_of(std::string_view name) const {
    if (const MachineId id = inventory_.find(name); id != kNone) {
      for (const PoolLeaf& each : inventory_[id].leaves) {
        if (pools_[each.pool].by_machine()) return pools_[each.pool].site(each.leaf);
      }
    }
    return pools_.find_machine_site(std::string(name));
  }

  void footprint_of(std::span<const ResourceAmount> requests, Footprint& footprint) const {
    footprint.clear();
    for (const auto& [resource, amount] : requests) {
      if (amount > 0) footprint.push_back({resources_.find(resource), amount});
    }
    footprint.push_back({kPodSlots, 1});
  }

  /// `specs` stand by flavor. Only a change of them costs anything.
  void configure(std::vector<PoolSpec> specs) {
    if (specs == specs_) return;
    specs_ = std::move(specs);
    rebuild();
  }

  /// The two setters require these.
  [[nodiscard]] Result<> check(const Machine& added) const {
    if (auto result = check_machine(added); !result) return result;
    if (inventory_.machine_count() >= kMaxMachines && machine(added.name) == nullptr) {
      return past_limit("name", "machines", kMaxMachines);
    }
    return check_resources("capacity", added.capacity);
  }
  [[nodiscard]] Result<> check(const MachineUse& use) const {
    inventory_.expect(use);
    if (auto result = check_machine_use(use); !result) return result;
    return check_resources("requests", use.requests);
  }

  /// These two return whether a machine changed that has, or had, the labels of a pool.
  bool set_machine(Machine added, bool open_to_all) {
    Footprint capacity;
    for (const auto& [resource, amount] : added.capacity) {
      if (amount > 0) capacity.push_back({learn(resource), std::min(amount, kLargestCapacity)});
    }
    if (std::ranges::find(added.capacity, kPodsResource, &ResourceAmount::resource) == added.capacity.end()) {
      capacity.push_back({learn(kPodsResource), kUnlimitedPods});
    }
    const bool matters = inventory_.set_machine(pools_, std::move(added), capacity, open_to_all);
    sweep();
    return matters;
  }

  bool remove_machine(std::string_view name) {
    if (machine(name) == nullptr) return false;
    const MachineId id = inventory_.find(name);
    const bool matched = !inventory_[id].leaves.empty();
    inventory_.remove_machine(pools_, id);
    return matched;
  }

  /// These two give the machine that has more room for it, or none. Kueue does not notice a request that is dropped.
  MachineId set_use(const MachineUse& use, bool notices_dropped) {
    Footprint footprint;
    for (const auto& [resource, amount] : use.requests) footprint.push_back({learn(resource), amount});
    footprint.push_back({learn(kPodsResource), 1});
    return inventory_.set_use(pools_, use, footprint, notices_dropped);
  }
  MachineId remove_use(std::string_view name) { return inventory_.remove_use(pools_, name); }

  /// Whether placements that are not counted yet would overbook no machine.
  template <class = Lazy>
  [[nodiscard]] bool has_room(const Placed& placed) const {
    std::vector<std::tuple<SiteId, MachineResourceId, PoolId, Amount>> wanted;
    for (const PlacedPodSet& pod_set : placed.pod_sets) {
      for (const auto [site, pods] : pod_set.claimed.of(placed.sites)) {
        for (const MachineAmount& each : pod_set.footprint.of(placed.footprints)) {
          wanted.emplace_back(site, each.resource, pod_set.pool, each.for_pods(pods));
        }
      }
    }
    if (placed.pod_sets.size() > 1) std::sort(wanted.begin(), wanted.end());
    std::pair<SiteId, MachineResourceId> summing{kNone, kNone};
    Amount sum = 0;
    for (const auto& [site, resource, pool, amount] : wanted) {
      sum = std::exchange(summing, {site, resource}) == std::pair(site, resource) ? plus(sum, amount) : amount;
      const DomainId leaf = pools_.leaf_of(site, pool);
      if (leaf == kNone || pools_[pool].room(Occupancy::kPresent).amounts().at(resource, leaf) < sum) return false;
    }
    return true;
  }

  /// Records the pod sets of a decision. They replace those that the reservation has, and its others stay.
  void assign(ReservationId id, const Placed& decided) {
    Tenant& tenant = tenants_.reach(id);
    const bool counted = tenant.counted;
    set_counted(id, false);
    for (PlacedPodSet pod_set : decided.pod_sets) {
      const auto same = [&](const PlacedPodSet& each) { return each.pod_set == pod_set.pod_set; };
      if (const PlacedPodSet* old = tenant.placed.find(pod_set.pod_set)) {
        if (!pod_set.has_placement) continue;
        if (old->delayed != DelayedPlacement::kNone) pod_set.delayed = DelayedPlacement::kReady;
        std::erase_if(tenant.placed.pod_sets, same);
      }
      pod_set.footprint = append(tenant.placed.footprints, pod_set.footprint.of(decided.footprints));
      pod_set.claimed = pod_set.stated = append(tenant.placed.sites, pod_set.stated.of(decided.sites));
      if (pod_set.has_placement) pod_set.levels = levels_of_pool_[pod_set.pool];
      tenant.placed.pod_sets.push_back(pod_set);
    }
    set_counted(id, counted);
  }

  /// Records one pod set of an admission that was made elsewhere, before the reservation is counted.
  void restore(ReservationId id, std::size_t position, const PodSetAssignment& assigned,
               std::span<const ResourceAmount> requests) {
    Placed& held = tenants_.reach(id).placed;
    PlacedPodSet pod_set{.pod_set = static_cast<std::uint8_t>(position), .delayed = assigned.delayed};
    for (const Charge& charge : assigned.charges) {
      if (pod_set.pool == kNone) pod_set.pool = pools_.find(charge.flavor);
    }
    if (pod_set.pool == kNone) pod_set.pool = pools_.intern(assigned.charges.empty() ? "" : assigned.charges[0].flavor);
    if (assigned.placement) {
      // Past the limit no machine can have the new resources either.
      if (check_resources("requests", requests)) {
        for (const ResourceAmount& each : requests) learn(each.resource);
      }
      Footprint footprint;
      footprint_of(requests, footprint);
      pod_set.footprint = append(held.footprints, footprint);
      lay_down(*assigned.placement, held, pod_set);
    }
    held.pod_sets.push_back(pod_set);
  }

  void set_counted(ReservationId id, bool counted) {
    Tenant& tenant = tenants_[id];
    if (std::exchange(tenant.counted, counted) == counted) return;
    for (const PlacedPodSet& each : tenant.placed.pod_sets) pools_.charge(id, tenant.placed, each, counted ? 1 : -1);
  }

  void close(ReservationId id) {
    set_counted(id, false);
    tenants_[id].placed.clear();
  }

  /// Fills in the placements of a reservation, or of a decision if `decided`.
  void describe(const Placed& from, bool decided, std::span<PodSetAssignment> pod_sets) const {
    for (const PlacedPodSet& each : from.pod_sets) {
      pod_sets[each.pod_set].delayed = each.delayed;
      if (each.has_placement) pod_sets[each.pod_set].placement = spell(from, each, decided);
    }
  }

  [[nodiscard]] TopologyAssignment spell(const Placed& from, const PlacedPodSet& pod_set, bool decided) const {
    TopologyAssignment result{level_lists_[decided ? levels_of_pool_[pod_set.pool] : pod_set.levels]};
    result.domains.reserve(pod_set.stated.count);
    for (const auto [site, pods] : pod_set.stated.of(from.sites)) {
      result.domains.push_back({pools_.site(site).values, pods});
    }
    return result;
  }

 private:
  struct Tenant {
    Placed placed;
    bool counted = false;
  };

  [[nodiscard]] Result<> check_resources(std::string_view path, std::span<const ResourceAmount> amounts) const {
    if (resources_.size() + amounts.size() < kMaxMachineResources) return {};
    const auto is_new = [&](const ResourceAmount& each) { return resources_.find(each.resource) == kNone; };
    const auto added = static_cast<std::size_t>(std::ranges::count_if(amounts, is_new));
    if (added == 0 || resources_.size() + added <= kMaxMachineResources) return {};
    return past_limit(path, "different resources on machines", kMaxMachineResources);
  }

  MachineResourceId learn(std::string_view resource) {
    if (resources_.size() == 0) resources_.intern(kPodsResource);
    return resources_.intern(resource);
  }

  std::uint32_t intern_levels(std::span<const std::string> levels) {
    const auto found =
        std::ranges::find_if(level_lists_, [&](const auto& known) { return std::ranges::equal(known, levels); });
    const auto position = static_cast<std::uint32_t>(found - level_lists_.begin());
    if (found == level_lists_.end()) level_lists_.emplace_back(levels.begin(), levels.end());
    return position;
  }

  void lay_down(const TopologyAssignment& placement, Placed& held, PlacedPodSet& pod_set) {
    pod_set.has_placement = true;
    pod_set.levels = intern_levels(placement.levels);
    pod_set.claimed = pod_set.stated = {size_of(held.sites), size_of(placement.domains)};
    for (const auto& [values, pods] : placement.domains) {
      held.sites.push_back({pools_.intern_site(pod_set.pool, values), pods});
    }
    const Pool& pool = pools_[pod_set.pool];
    if (!pool.spec().level_added || std::ranges::equal(placement.levels, pool.stated_levels())) return;
    pod_set.claimed.first = size_of(held.sites);
    for (const auto& [values, pods] : placement.domains) {
      const DomainId domain = values.size() + 1 == pool.leaf_depth() ? pool.find(values) : kNone;
      if (domain != kNone) spread(pool, domain, pod_set.footprint.of(held.footprints), pods, held.sites);
    }
    pod_set.claimed.count = size_of(held.sites) - pod_set.claimed.first;
  }

  // A placement that does not name machines is charged to the first of its domain that have room.
  static void spread(const Pool& pool, DomainId domain, std::span<const MachineAmount> footprint, std::int32_t pods,
                     std::vector<SitePods>& sites) {
    for (const DomainId leaf : pool.children(domain)) {
      Amount taken = pods;
      for (const auto [resource, amount] : footprint) {
        taken = std::min(taken, pool.room(Occupancy::kPresent).amounts().at(resource, leaf) / amount);
      }
      if (leaf == pool.children(domain).back()) taken = pods;
      if (taken <= 0) continue;
      sites.push_back({pool.site(leaf), static_cast<std::int32_t>(taken)});
      pods -= sites.back().pods;
    }
  }

  // Machines that have gone leave their domains and sites behind.
  void sweep() {
    std::size_t leaves = 0;
    for (const PoolId id : pools_.ids()) leaves += pools_[id].leaves().size();
    if (leaves > 2 * specs_.size() * inventory_.machine_count() + tenants_.size() + 1024) rebuild();
  }

  void rebuild() {
    std::vector<TopologyAssignment> stated;
    for (const Tenant& tenant : tenants_) {
      for (const PlacedPodSet& each : tenant.placed.pod_sets) {
        if (each.has_placement) stated.push_back(spell(tenant.placed, each, false));
      }
    }
    identity_.renew();
    ++rebuilds_;
    pools_.reset(specs_);
    for (const PoolId id : pools_.ids()) levels_of_pool_.reach(id) = intern_levels(pools_[id].stated_levels());
    inventory_.fill(pools_);
    auto next = stated.begin();
    for (const ReservationId id : tenants_.ids()) {
      Tenant& tenant = tenants_[id];
      tenant.placed.sites.clear();
      for (PlacedPodSet& each : tenant.placed.pod_sets) {
        each.claimed = each.stated = {};
        if (each.has_placement) lay_down(*next++, tenant.placed, each);
      }
      set_counted(id, std::exchange(tenant.counted, false));
    }
  }

  std::vector<PoolSpec> specs_;
  Names<MachineResourceId> resources_;
  Inventory inventory_;
  Pools pools_;
  IdVector<ReservationId, Tenant> tenants_;
  std::vector<std::vector<std::string>> level_lists_;
  IdVector<PoolId, std::uint32_t> levels_of_pool_;
  Identity identity_;
  std::uint64_t rebuilds_ = 0;
};

}  // namespace allot::detail
