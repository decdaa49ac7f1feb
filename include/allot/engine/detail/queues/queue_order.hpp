// The order of a queue (docs/rules/cycle.md 1). Nothing else compares pending workloads.
#pragma once

#include <cstdint>

#include "allot/engine/detail/workloads/workload_state.hpp"
#include "allot/model/options.hpp"

namespace allot::detail {

/// The part of the order that many workloads have in common.
struct QueueRank {
  double usage = 0;  ///< Of the LocalQueue, under admission fair sharing.
  std::int32_t priority = 0;
};

/// `tie()` decides between equals, by `queued_before`.
template <class Tie>
[[nodiscard, gnu::always_inline]] inline bool ranks_before(const QueueRank& a, const QueueRank& b, const Tie& tie) {
  if (a.usage != b.usage) return a.usage < b.usage;
  return a.priority != b.priority ? a.priority > b.priority : tie();
}

/// `tie()` decides between equals, by uid.
template <class Tie>
[[nodiscard, gnu::always_inline]] inline bool queued_before(Time a, Time b, const Tie& tie) {
  return a != b ? a < b : tie();
}

/// The sticky workload goes before any priority, but not before a lower usage.
[[nodiscard]] inline bool sticky_goes_before(const QueueRank& sticky, const QueueRank& other) {
  return sticky.usage <= other.usage;
}

/// A workload goes to the back if it was evicted for something of its own.
[[nodiscard]] inline Time queue_order_time(const WorkloadState& workload, const Options& options) {
  if (!workload.evicted) return workload.created;
  const auto& pods_ready = options.wait_for_pods_ready;
  const bool goes_back =
      workload.eviction == EvictionReason::kAdmissionCheck ||
      (workload.eviction == EvictionReason::kPodsReadyTimeout && !(pods_ready && pods_ready->requeue_by_creation));
  return goes_back ? workload.evicted_at : workload.created;
}

}  // namespace allot::detail
