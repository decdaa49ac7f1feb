// The most that a victim search could free, from sums where a queue has many candidates.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "allot/policy/detail/preemption/priority_limit.hpp"
#include "allot/quota/detail/usage_overlay.hpp"

namespace allot::detail {

/// It takes everyone whose priority allows it, which is more than any search does. So what does not suffice here
/// cannot there.
class SearchBound {
 public:
  SearchBound(const QuotaCache& cache, std::span<const CellAmount> demand, UsageOverlay& usage)
      : cache_(cache), demand_(demand), usage_(usage) {
    usage_.bind(cache);
    usage_.track_shares(false);
  }

  void take_from_queue(NodeId queue, const PriorityLimit& limit) {
    const PriorityUsage& usage = cache_.by_priority(queue);
    if (!usage.kept()) return take_one_by_one(queue, limit);
    for (const PriorityUsage::Band& band : usage.bands()) {
      if (unknown_ || VictimOrderKey::rank_of(false, band.priority) >= limit.end()) break;
      unknown_ = saturated(band.cell);
      if (!unknown_ && band.amount > 0) usage_.remove(band.cell, static_cast<Amount>(band.amount));
    }
  }

  /// From the queues below `cohort`, those under `skipped` apart, that borrow one of these `pair_bit`s.
  void take_from_borrowers(NodeId cohort, NodeId skipped, std::uint64_t pair_bits, const PriorityLimit& limit) {
    if (limit.below == PriorityLimit::kNobody) return;
    for (NodeId child = cache_.candidates(cohort).borrowers.first(); child != kNone && !suffices();
         child = cache_.candidates(child).links.next) {
      if (child == skipped) continue;
      if (!cache_.tree().nodes[child].is_queue) {
        take_from_borrowers(child, kNone, pair_bits, limit);
      } else if ((cache_.candidates(child).borrowed_bits & pair_bits) != 0) {
        take_from_queue(child, limit);
      }
    }
  }

  [[nodiscard]] bool suffices() const { return unknown_ || fits(usage_, demand_); }

  /// Whether the preemptor's queue would still be above its nominal quota.
  [[nodiscard]] bool borrows() const {
    return !unknown_ && std::ranges::any_of(demand_, [&](const CellAmount& asked) {
      return would_borrow(usage_, asked.cell, asked.amount);
    });
  }

 private:
  void take_one_by_one(NodeId queue, const PriorityLimit& limit) {
    for (ReservationId id = cache_.candidates(queue).members.first(); id != kNone;
         id = cache_.reservation(id).links.next) {
      if (cache_.reservation(id).order.rank >= limit.end()) break;
      usage_.remove(cache_.reservation(id).quotas);
    }
  }

  [[nodiscard]] bool saturated(CellId cell) const { return cache_.use(cell) == kUnlimited; }

  const QuotaCache& cache_;
  std::span<const CellAmount> demand_;
  UsageOverlay& usage_;
  bool unknown_ = false;
};

}  // namespace allot::detail
