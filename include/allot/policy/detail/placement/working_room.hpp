// The room on machines as a search or a cycle sees it (docs/rules/topology.md 7 and 8).
#pragma once

#include <algorithm>
#include <cstdint>

#include "allot/model/options.hpp"
#include "allot/policy/detail/placement/room_overlay.hpp"
#include "allot/quota/detail/quota_cache.hpp"

namespace allot::detail {

/// A view: the changes are in the overlay.
class WorkingRoom {
 public:
  WorkingRoom() = default;
  WorkingRoom(const QuotaCache& cache, const Improvements& improvements, RoomOverlay& overlay)
      : cache_(&cache),
        overlay_(&overlay),
        exact_(improvements.no_overbooked_machines),
        needs_requests_(!improvements.no_stuck_placements) {
    overlay.bind(cache.machines());
  }

  /// False if only quota matters.
  explicit operator bool() const { return overlay_ != nullptr; }

  [[nodiscard]] RoomOverlay::Mark mark() const { return overlay_->mark(); }
  [[gnu::noinline]] void roll_back(RoomOverlay::Mark mark) const { overlay_->roll_back(mark); }

  /// With a `sign` of -1, the reservation's pods leave.
  [[gnu::noinline]] void add(ReservationId id, std::int32_t sign) const {
    const Placed* placed = cache_->machines().placed(id);
    if (placed == nullptr) return;
    for (const PlacedPodSet& pod_set : placed->pod_sets) {
      if (exact_ || on_listed_flavor(cache_->reservation(id), pod_set)) take(*placed, pod_set, sign);
    }
  }

  [[gnu::noinline]] void add(const Placed& placed, std::int32_t sign = 1) const {
    for (const PlacedPodSet& pod_set : placed.pod_sets) take(placed, pod_set, sign);
  }

  /// The re-check. Kueue tests each pod set alone, and leaves out the number of pods that a machine allows.
  [[nodiscard, gnu::noinline]] bool holds(const Placed& placed) const {
    const RoomOverlay::Mark before = mark();
    const bool result = std::ranges::all_of(placed.pod_sets, [&](const PlacedPodSet& pod_set) {
      if (!holds(placed, pod_set)) return false;
      if (exact_ && &pod_set != &placed.pod_sets.back()) take(placed, pod_set, 1);
      return true;
    });
    roll_back(before);
    return result;
  }

 private:
  // In Kueue each flavor sees only its own changes.
  void take(const Placed& placed, const PlacedPodSet& pod_set, std::int32_t sign) const {
    overlay_->take(Occupancy::kPresent, exact_ ? kNone : pod_set.pool, pod_set.claimed.of(placed.sites),
                   pod_set.footprint.of(placed.footprints), sign);
  }

  [[nodiscard]] bool holds(const Placed& placed, const PlacedPodSet& pod_set) const {
    auto footprint = pod_set.footprint.of(placed.footprints);
    if (!exact_ && !footprint.empty()) footprint = footprint.first(footprint.size() - 1);
    return std::ranges::all_of(pod_set.claimed.of(placed.sites), [&](const SitePods& claim) {
      if (claim.pods == 0) return true;
      const PoolLeaf at{pod_set.pool, cache_->machines().pools().leaf_of(claim.site, pod_set.pool)};
      if (at.leaf == kNone || (needs_requests_ && !pod_set.has_requests)) return false;
      return std::ranges::all_of(footprint, [&](const MachineAmount& each) {
        return overlay_->room(Occupancy::kPresent, at, each.resource) >= each.for_pods(claim.pods);
      });
    });
  }

  [[nodiscard]] bool on_listed_flavor(const Reservation& reservation, const PlacedPodSet& pod_set) const {
    const QuotaTree& tree = cache_->tree();
    if (tree.stray_cells().empty()) return true;
    return std::ranges::any_of(reservation.quotas, [&](const ReservedQuota& quota) {
      return tree.flavor_of(quota.cell) == cache_->machines().pools()[pod_set.pool].spec().flavor &&
             tree.nodes[reservation.queue].cells.contains(quota.cell);
    });
  }

  const QuotaCache* cache_ = nullptr;
  RoomOverlay* overlay_ = nullptr;
  bool exact_ = false;
  bool needs_requests_ = false;
};

}  // namespace allot::detail
