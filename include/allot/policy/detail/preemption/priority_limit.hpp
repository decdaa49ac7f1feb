// Whom a preemption policy exposes.
#pragma once

#include <cstdint>
#include <limits>

#include "allot/model/cohort_tree.hpp"
#include "allot/quota/detail/victim_order.hpp"

namespace allot::detail {

/// The priorities that a policy lets the preemptor take.
struct PriorityLimit {
  static constexpr std::int64_t kNobody = std::numeric_limits<std::int32_t>::min();
  static constexpr std::int64_t kEverybody = std::int64_t{std::numeric_limits<std::int32_t>::max()} + 1;

  std::int64_t below = kNobody;
  bool newer_equal = false;  ///< Also priority `below` itself, if it queued later than the preemptor.

  [[nodiscard]] static PriorityLimit of(PreemptionPolicy policy, std::int32_t priority) {
    if (policy == PreemptionPolicy::kNever) return {};
    if (policy == PreemptionPolicy::kAny) return {kEverybody};
    return {priority, policy == PreemptionPolicy::kLowerOrNewerEqualPriority};
  }

  /// From this `VictimOrderKey::rank` on, nobody may be taken.
  [[nodiscard]] std::uint64_t end() const { return VictimOrderKey::rank_of(false, below + (newer_equal ? 1 : 0)); }
};

}  // namespace allot::detail
