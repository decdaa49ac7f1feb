// A queue's usage by priority, which tells at once the most that preemption could free.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

/// It is kept only for a queue with many reservations and few priorities. For others it costs more than it saves.
class PriorityUsage {
 public:
  struct Band {
    std::int32_t priority;
    CellId cell;
    std::uint64_t amount;  ///< It may wrap, so it is right only while the cell's use is below `kUnlimited`.
  };

  [[nodiscard]] bool kept() const { return kept_; }

  /// These two count the reservations. The first returns whether all of them are now to be added.
  [[nodiscard]] bool count_in() {
    const bool begins = ++reservations_ == kManyReservations && !kept_;
    if (begins) bands_.clear();
    kept_ |= begins;
    return begins;
  }
  void count_out() { kept_ &= --reservations_ > 0; }

  void add(std::int32_t priority, CellId cell, Amount change) {
    if (!kept_) return;
    auto band = place_of(priority, cell);
    if (band == bands_.end() || band->priority != priority || band->cell != cell) band = open(priority, cell);
    band->amount += static_cast<std::uint64_t>(change);
  }

  /// Lowest priority first.
  [[nodiscard]] const std::vector<Band>& bands() const { return bands_; }

 private:
  static constexpr std::size_t kMaxBands = 1024;
  static constexpr std::uint32_t kManyReservations = 64;

  std::vector<Band>::iterator place_of(std::int32_t priority, CellId cell) {
    return std::partition_point(bands_.begin(), bands_.end(), [&](const Band& other) {
      return other.priority != priority ? other.priority < priority : other.cell < cell;
    });
  }

  // Empty bands stay until the room runs out, since their priority mostly comes back.
  [[gnu::noinline]] std::vector<Band>::iterator open(std::int32_t priority, CellId cell) {
    if (bands_.size() == bands_.capacity()) std::erase_if(bands_, [](const Band& band) { return band.amount == 0; });
    kept_ = bands_.size() < kMaxBands;
    return bands_.insert(place_of(priority, cell), {priority, cell, 0});
  }

  std::vector<Band> bands_;
  std::uint32_t reservations_ = 0;
  bool kept_ = false;
};

}  // namespace allot::detail
