// The one place where victim searches and the cycle ask for room.
#pragma once

#include <cstdint>
#include <span>

#include "allot/policy/detail/placement/placer.hpp"
#include "allot/policy/detail/placement/working_room.hpp"
#include "allot/quota/detail/assignment.hpp"
#include "allot/quota/detail/usage_overlay.hpp"

namespace allot::detail {

/// All that a workload needs room in, as it would be after some tentative changes.
class Capacity {
 public:
  struct Mark {
    UsageOverlay::Mark usage = 0;
    RoomOverlay::Mark room = 0;
  };

  void bind(const QuotaCache& cache) {
    usage_.bind(cache);
    cache_ = &cache;
    watch_all();
    room_ = {};
  }

  /// After `bind`, for room on machines too. The changes that `room` has already are not rolled back here. A demand
  /// then fits only if `placer` can place the workload.
  void include(const WorkingRoom& room, Placer* placer = nullptr) {
    room_ = room;
    placer_ = placer;
    first_room_change_ = room.mark();
  }

  /// Whether room is a matter of quota cells alone. The shortcuts that reason from cells hold only then.
  [[nodiscard]] bool quota_only() const { return !room_; }

  /// For the questions about borrowing and shares.
  [[nodiscard]] UsageOverlay& usage() { return usage_; }

  /// Until the next `bind`, follows only the pairs of these `pair_bit`s, and no share.
  void watch_only(std::uint64_t pair_bits) {
    usage_.track_shares(false);
    watched_bits_ = pair_bits;
  }

  /// Whether `test()` holds without these reservations. It may read only the pairs that `assignment` uses, and no
  /// share.
  template <class Test>
  [[nodiscard]] bool without(std::span<const ReservationId> gone, const Assignment& assignment, const Test& test) {
    const Mark before = mark();
    std::uint64_t used = 0;
    for (const CellAmount& each : assignment.usage) used |= pair_bit(usage_.tree().cells[each.cell].pair);
    watch_only(used);
    for (const ReservationId id : gone) remove(id);
    const bool result = test();
    roll_back(before);
    watch_all();
    return result;
  }

  void remove(ReservationId id) {
    if (room_) room_.add(id, -1);
    if ((cache_->reservation(id).pair_bits & watched_bits_) == 0) return;
    for (const ReservedQuota& quota : cache_->reservation(id).quotas) {
      if (watches(quota.cell)) usage_.remove(quota.cell, quota.amount);
    }
  }
  void add(ReservationId id) {
    if (room_) room_.add(id, 1);
    for (const ReservedQuota& quota : cache_->reservation(id).quotas) {
      if (watches(quota.cell)) usage_.add(quota.cell, quota.amount);
    }
  }
  void add(const Placed& placed) const {
    if (!placed.empty()) room_.add(placed);
  }

  [[nodiscard]] bool fits(std::span<const CellAmount> demand) const {
    return detail::fits(usage_, demand) && (!room_ || can_place());
  }
  [[nodiscard]] bool has_quota(const Assignment& assignment) const { return detail::fits(usage_, assignment.usage); }
  [[nodiscard]] bool has_room(const Placed& placed) const { return placed.empty() || room_.holds(placed); }

  [[nodiscard]] Mark mark() const { return {usage_.mark(), room_ ? room_.mark() : 0}; }
  void roll_back() { roll_back({0, first_room_change_}); }
  void roll_back(Mark mark) {
    usage_.roll_back(mark.usage);
    if (room_) room_.roll_back(mark.room);
  }

 private:
  [[nodiscard, gnu::noinline]] bool can_place() const { return placer_->fits(Occupancy::kPresent); }

  void watch_all() {
    usage_.track_shares(cache_->fair());
    watched_bits_ = ~std::uint64_t{0};
  }

  [[nodiscard]] bool watches(CellId cell) const {
    return (pair_bit(usage_.tree().cells[cell].pair) & watched_bits_) != 0;
  }

  const QuotaCache* cache_ = nullptr;
  UsageOverlay usage_;
  WorkingRoom room_;
  Placer* placer_ = nullptr;
  RoomOverlay::Mark first_room_change_ = 0;
  std::uint64_t watched_bits_ = 0;
};

}  // namespace allot::detail
