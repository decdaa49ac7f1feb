// Amounts by resource and place.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/base/detail/prefetch.hpp"
#include "allot/quota/detail/machines/placed.hpp"

namespace allot::detail {

/// Even absurd amounts then come off again without a trace.
[[nodiscard]] inline Amount wrapping_sum(Amount a, Amount b) {
  return static_cast<Amount>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

/// Resources stand side by side in blocks of this many, so a change of one place touches a cache line or two.
inline constexpr std::size_t kLanes = 4;

/// What one pod takes, laid out to be added in many places.
struct PodRows {
  struct Part {
    std::array<Amount, kLanes> lanes;
    std::size_t block;
  };

  std::span<const MachineAmount> amounts;
  SmallVector<Part, 2> parts;
  std::int64_t most_pods = 0;  ///< From this many on, a product may have to be cut to size.

  explicit PodRows(std::span<const MachineAmount> footprint) : amounts(footprint) {
    std::uint64_t bits = 0;
    for (const auto [resource, amount] : footprint) {
      if (resource == kNone) continue;
      Part* part = std::ranges::find(parts, index_of(resource) / kLanes, &Part::block);
      if (part == parts.end()) part = &parts.emplace_back(std::array<Amount, kLanes>{}, index_of(resource) / kLanes);
      Amount& lane = part->lanes[index_of(resource) % kLanes];
      lane = wrapping_sum(lane, amount);
      bits |= static_cast<std::uint64_t>(amount);
    }
    most_pods = kLargestCapacity >> std::min(64 - std::countl_zero(bits), 63);
  }
};

/// A block is as long as its last row that was ever used, and all other amounts are 0.
template <DenseId I>
class AmountTable {
  struct alignas(kLanes * sizeof(Amount)) Row {
    std::array<Amount, kLanes> lanes{};
  };

 public:
  /// Of one resource. It holds until the table changes.
  struct Column {
    std::span<const Row> rows{};
    std::size_t lane = 0;

    Amount operator[](I id) const { return index_of(id) < rows.size() ? rows[index_of(id)].lanes[lane] : 0; }
  };

  [[nodiscard]] Column column(MachineResourceId resource) const {
    const std::size_t block = index_of(resource) / kLanes;
    return block < blocks_.size() ? Column{blocks_[block], index_of(resource) % kLanes} : Column{};
  }
  [[nodiscard]] Amount at(MachineResourceId resource, I id) const { return column(resource)[id]; }
  [[nodiscard]] IdRange<MachineResourceId> resources() const {
    return {MachineResourceId{}, static_cast<std::uint32_t>(blocks_.size() * kLanes)};
  }

  void expect(I id) const {
    if (!blocks_.empty() && index_of(id) < blocks_[0].size()) prefetch(blocks_[0][index_of(id)]);
  }

  [[gnu::noinline]] void add(std::span<const MachineAmount> amounts, I id, std::int32_t pods) {
    for (const MachineAmount& each : amounts) {
      if (each.resource == kNone) continue;
      Amount& sum = reach(index_of(each.resource) / kLanes, id).lanes[index_of(each.resource) % kLanes];
      sum = wrapping_sum(sum, each.for_pods(pods));
    }
  }

  [[gnu::always_inline]] void add(const PodRows& pod, I id, std::int32_t pods) {
    if (pods >= pod.most_pods || pods <= -pod.most_pods) [[unlikely]] {
      return add(pod.amounts, id, pods);
    }
    for (const auto& [lanes, block] : pod.parts) {
      Row& row = reach(block, id);
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        row.lanes[lane] = wrapping_sum(row.lanes[lane], lanes[lane] * pods);
    }
  }

 private:
  Row& reach(std::size_t block, I id) {
    if (block >= blocks_.size() || index_of(id) >= blocks_[block].size()) [[unlikely]] {
      grow(block, id);
    }
    return blocks_[block][index_of(id)];
  }

  [[gnu::noinline]] void grow(std::size_t block, I id) {
    if (block >= blocks_.size()) blocks_.resize(block + 1);
    blocks_[block].resize(std::size_t{index_of(id)} + 1);
  }

  std::vector<std::vector<Row>> blocks_;
};

}  // namespace allot::detail
