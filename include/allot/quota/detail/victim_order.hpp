// The order in which victims are taken. Nothing else compares two candidates.
#pragma once

#include <cstdint>

#include "allot/model/time.hpp"

namespace allot::detail {

/// The candidate order (docs/rules/preemption.md 3) as three numbers. Only the rest of the uid is missing.
struct VictimOrderKey {
  static constexpr std::uint64_t kNotEvicted = std::uint64_t{1} << 40U;
  static constexpr unsigned kClassShift = 36;

  std::uint64_t rank = 0;  ///< Eviction and priority.
  Time reserved_at{};
  std::uint64_t uid_prefix = 0;

  [[nodiscard]] static constexpr std::uint64_t rank_of(bool evicted, std::int64_t priority) {
    return (evicted ? 0 : kNotEvicted) + static_cast<std::uint64_t>(priority - INT32_MIN);
  }

  [[nodiscard]] std::int32_t priority() const {
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(rank) ^ 1U << 31U);
  }

  /// A search may sort its candidates into up to four classes, which count after eviction and before priority.
  [[nodiscard]] VictimOrderKey in_class(std::uint8_t kind) const {
    return {rank + (std::uint64_t{kind} << kClassShift), reserved_at, uid_prefix};
  }
  [[nodiscard]] std::uint8_t search_class() const { return static_cast<std::uint8_t>(rank >> kClassShift & 3U); }

  /// `tie` decides between equals.
  template <class Tie>
  [[nodiscard, gnu::always_inline]] bool before(const VictimOrderKey& other, const Tie& tie) const {
    if (rank != other.rank) return rank < other.rank;
    if (reserved_at != other.reserved_at) return reserved_at > other.reserved_at;
    return uid_prefix != other.uid_prefix ? uid_prefix < other.uid_prefix : tie();
  }
};

}  // namespace allot::detail
