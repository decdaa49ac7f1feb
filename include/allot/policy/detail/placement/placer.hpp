// Places the pod sets of one workload, one after the other (docs/rules/topology.md 5.3 and 10.1).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "allot/model/options.hpp"
#include "allot/policy/detail/placement/packer.hpp"
#include "allot/policy/detail/placement/replacement.hpp"
#include "allot/policy/detail/placement/room_overlay.hpp"

namespace allot::detail {

/// A pod set that is to be placed.
struct Want {
  const Gang* gang = nullptr;
  std::int32_t count = 0;
};

class Placer {
 public:
  /// Begins another workload.
  void begin(const MachineStore& store, const Improvements& improvements) {
    room_.bind(store);
    runnable_ = improvements.runnable_placements;
    wants_.clear();
  }

  /// The gang must outlive the placing.
  void want(const Gang& gang, std::int32_t count) {
    const auto rank = [&](const Gang& of) { return std::tie(pool(of).spec().flavor, of.group); };
    const auto later = std::ranges::find_if(wants_, [&](const Want& other) { return rank(gang) < rank(*other.gang); });
    wants_.insert(later, {&gang, count});
  }

  [[nodiscard]] std::span<const Want> wants() const { return wants_; }
  [[nodiscard]] RoomOverlay& room() { return room_; }

  /// After a failure: the workers of the group that had no place, and its leader if it has one.
  [[nodiscard]] const Want& failed() const { return workers_; }
  [[nodiscard]] const Want& failed_leader() const { return leader_; }

  [[nodiscard]] bool fits(Occupancy occupancy) {
    return undone([&] { return attempt(occupancy, nullptr); });
  }

  /// Appends to `placed`, unless it fails.
  [[nodiscard]] bool place(Occupancy occupancy, Placed& placed) {
    const std::size_t before = placed.pod_sets.size();
    const bool done = undone([&] { return attempt(occupancy, &placed); });
    if (!done) placed.pod_sets.resize(before);
    return done;
  }

  /// Leaves taken the room of all groups but the last. Without `placed`, it only asks whether that one has room.
  [[nodiscard]] bool attempt(Occupancy occupancy, Placed* placed) {
    for (std::size_t next = 0; next < wants_.size();) {
      next = take_group(next);
      const bool last = next == wants_.size();
      const Gang& gang = *workers_.gang;
      if (!can_try(gang)) return false;
      DomainCounts& counts = room_.counts(query(occupancy));
      if (last && placed == nullptr && leader_.gang == nullptr) return Packer::has_room(counts, gang, slices());
      if (!pack(counts)) return false;
      give(workers_, occupancy, !last, placed);
      if (leader_.gang == nullptr) continue;
      const auto seat = std::ranges::find(packer_.leaves(), true, &DomainShare::leads);
      sites_.assign(1, {pool(gang).site(seat->domain), runnable_ ? leader_.count : 1});
      give(leader_, occupancy, !last, placed);
    }
    return true;
  }

  /// Moves the pods that `old` has on one site. All others stay.
  [[nodiscard]] bool replace(const Placed& old, SiteId unhealthy, Placed& placed) {
    return undone([&] {
      return std::ranges::all_of(wants_, [&](const Want& want) { return replace_one(want, old, unhealthy, placed); });
    });
  }

  /// For the group that was tried last.
  [[nodiscard]] CountQuery query(Occupancy occupancy) {
    CountQuery result{.workers = workers_.gang, .occupancy = occupancy};
    if (leader_.gang == nullptr) return result;
    leaders_ = leader_.gang->footprint;
    if (runnable_) {
      for (MachineAmount& each : leaders_) each.amount = times(each.amount, leader_.count);
    }
    result.leader = &leaders_;
    result.leader_filter = &(runnable_ ? leader_ : workers_).gang->filter;
    return result;
  }

  /// Those of the workers that were tried last. Kueue gives the pods of an incomplete slice no place.
  [[nodiscard]] std::int64_t slices() const {
    const std::int64_t size = workers_.gang->layers.slice_size();
    return (workers_.count + (runnable_ ? size - 1 : 0)) / size;
  }

  [[nodiscard]] bool can_try(const Gang& gang) const {
    const bool leader_can_run = !runnable_ || leader_.gang == nullptr || leader_.gang->consistent;
    return pool(gang).has_machines() && gang.well_formed(pool(gang)) && leader_can_run;
  }

 private:
  [[nodiscard]] const Pool& pool(const Gang& gang) const { return room_.store().pools()[gang.pool]; }

  template <class Attempt>
  [[nodiscard]] bool undone(const Attempt& run) {
    const RoomOverlay::Mark mark = room_.mark();
    const bool done = run();
    room_.roll_back(mark);
    return done;
  }

  // Returns where the next group starts. Kueue has no result for a third member; here the members go in pairs.
  std::size_t take_group(std::size_t first) {
    workers_ = wants_[first];
    leader_ = {};
    const Gang* second = first + 1 < wants_.size() ? wants_[first + 1].gang : nullptr;
    if (second == nullptr || second->pool != workers_.gang->pool || second->group != workers_.gang->group) {
      return first + 1;
    }
    leader_ = wants_[first + 1];
    if (leader_.count > workers_.count) std::swap(leader_, workers_);
    return first + 2;
  }

  // Leaves the workers' placement in `sites_`.
  [[nodiscard]] bool pack(DomainCounts& counts) {
    if (!packer_.pack(counts, *workers_.gang, slices())) return false;
    sites_.clear();
    std::int64_t left = workers_.count;
    for (const DomainShare& share : packer_.leaves()) {
      const std::int64_t pods = std::min(share.amount, left);
      if (pods > 0) sites_.push_back({counts.pool().site(share.domain), static_cast<std::int32_t>(pods)});
      left -= pods;
    }
    return true;
  }

  void give(const Want& want, Occupancy occupancy, bool takes_room, Placed* placed) {
    const Gang& gang = *want.gang;
    if (takes_room) {
      room_.take(occupancy, kNone, sites_, gang.footprint, 1);
      room_.write_down();
    }
    if (placed == nullptr) return;
    const Extent sites = append(placed->sites, sites_);
    placed->pod_sets.push_back({.pool = gang.pool,
                                .footprint = append(placed->footprints, gang.footprint),
                                .stated = sites,
                                .claimed = sites,
                                .pod_set = gang.pod_set,
                                .has_placement = true,
                                .has_requests = gang.has_requests});
  }

  [[nodiscard]] bool replace_one(const Want& want, const Placed& old, SiteId unhealthy, Placed& placed) {
    const Pools& pools = room_.store().pools();
    const Pool& machines = pool(*want.gang);
    const PlacedPodSet& held = *old.find(want.gang->pod_set);
    const std::int32_t missing = old.pods_on(held, unhealthy);
    std::vector<LeafPods> others;
    for (const auto [site, pods] : held.stated.of(old.sites)) {
      if (site == unhealthy) continue;
      others.push_back({pools.leaf_of(site, want.gang->pool), pods});
      if (others.back().leaf == kNone) return false;
    }
    Gang reduced = *want.gang;
    workers_ = {&reduced, missing};
    leader_ = {};
    CountQuery where = query(Occupancy::kPresent);
    std::tie(where.bound, where.bound_depth) = find_bound(machines, others, missing, reduced);
    if (runnable_) {
      where.barred = pools.leaf_of(unhealthy, reduced.pool);
      if (others.empty() && reduced.required) stay_with_group(reduced, old, unhealthy, placed, where);
      // An incomplete slice has no domain to complete, but the required one still binds it.
      if (!others.empty() && reduced.required && where.bound_depth == 0) {
        where.bound = machines.ancestor(others[0].leaf, where.bound_depth = reduced.named_depth);
      }
    }
    const bool bound_is_one_machine = where.bound_depth == machines.leaf_depth() && where.bound_depth > 1;
    const bool found = !bound_is_one_machine && can_try(reduced) && pack(room_.counts(where)) && !sites_.empty();
    workers_ = want;
    if (!found) return false;

    give(want, Occupancy::kPresent, true, &placed);
    for (SitePods& added : placed.pod_sets.back().claimed.of(placed.sites)) {
      others.push_back({pools.leaf_of(added.site, reduced.pool), added.pods});
      if (added.site == unhealthy) added.pods = 0;  // it has that room already
    }
    sites_ = merge_in_path_order(machines, others);
    placed.pod_sets.back().stated = append(placed.sites, sites_);
    return true;
  }

  // A pod set that has lost its only machine has nothing of its own that tells where its group runs.
  void stay_with_group(const Gang& gang, const Placed& old, SiteId unhealthy, const Placed& moved,
                       CountQuery& where) const {
    for (const Placed* from : {&moved, &old}) {
      for (const PlacedPodSet& other : from->pod_sets) {
        if (other.pool != gang.pool || (gang.partners >> other.pod_set & 1U) == 0) continue;
        for (const SitePods& entry : other.stated.of(from->sites)) {
          const DomainId leaf = entry.site == unhealthy ? kNone : room_.store().pools().leaf_of(entry.site, gang.pool);
          if (leaf == kNone) continue;
          where.bound = pool(gang).ancestor(leaf, where.bound_depth = gang.named_depth);
          return;
        }
      }
    }
  }

  RoomOverlay room_;
  Packer packer_;
  std::vector<Want> wants_;  // by flavor, then by group
  Want workers_;
  Want leader_;
  Footprint leaders_;
  std::vector<SitePods> sites_;
  bool runnable_ = false;
};

}  // namespace allot::detail
