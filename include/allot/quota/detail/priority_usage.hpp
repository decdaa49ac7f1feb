// A queue's usage by priority, which tells at once the most that preemption could free.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

class PriorityUsage {
 public:
  struct Band {
    std::int32_t priority;
    CellId cell;
    std::uint64_t amount;  ///< It may wrap, so it is right only while the cell's use is below `kUnlimited`.
  };

  void add(std::int32_t priority, CellId cell, Amount change) {
    if (overflowed_ || change == 0) return;
    auto band = std::partition_point(bands_.begin(), bands_.end(), [&](const Band& other) {
      return std::tie(other.priority, other.cell) < std::tie(priority, cell);
    });
    if (band == bands_.end() || band->priority != priority || band->cell != cell) band = open(priority, cell);
    band->amount += static_cast<std::uint64_t>(change);
  }

  /// For a queue that has become empty.
  void reset() {
    if (overflowed_) *this = {};
  }

  /// With very many priorities the bands would cost more than they save, and are no longer kept.
  [[nodiscard]] bool known() const { return !overflowed_; }

  /// Lowest priority first.
  [[nodiscard]] const std::vector<Band>& bands() const { return bands_; }

 private:
  static constexpr std::size_t kMaxBands = 1024;

  // Empty bands stay until the room runs out, since their priority mostly comes back.
  [[gnu::noinline]] std::vector<Band>::iterator open(std::int32_t priority, CellId cell) {
    if (bands_.size() == bands_.capacity()) std::erase_if(bands_, [](const Band& band) { return band.amount == 0; });
    overflowed_ = bands_.size() >= kMaxBands;
    const auto place = std::partition_point(bands_.begin(), bands_.end(), [&](const Band& other) {
      return std::tie(other.priority, other.cell) < std::tie(priority, cell);
    });
    return bands_.insert(place, {priority, cell, 0});
  }

  std::vector<Band> bands_;
  bool overflowed_ = false;
};

}  // namespace allot::detail
