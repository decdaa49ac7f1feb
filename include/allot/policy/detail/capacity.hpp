// The one place where victim searches and the cycle ask for room.
#pragma once

#include <cstdint>
#include <span>

#include "allot/quota/detail/assignment.hpp"
#include "allot/quota/detail/usage_overlay.hpp"

namespace allot::detail {

/// All that a workload needs room in, as it would be after some tentative changes.
class Capacity {
 public:
  using Mark = UsageOverlay::Mark;

  void bind(const QuotaCache& cache) {
    usage_.bind(cache);
    watched_bits_ = ~std::uint64_t{0};
  }

  /// Whether room is a matter of quota cells alone. The shortcuts that reason from cells hold only then.
  [[nodiscard]] static constexpr bool quota_only() { return true; }

  /// For the questions about borrowing and shares.
  [[nodiscard]] UsageOverlay& usage() { return usage_; }

  /// Until the next `bind`, follows only the pairs of these `pair_bit`s, and no share.
  void watch_only(std::uint64_t pair_bits) {
    usage_.track_shares(false);
    watched_bits_ = pair_bits;
  }

  void remove(const Reservation& reservation) {
    for (const ReservedQuota& quota : reservation.quotas) {
      if (watches(quota.cell)) usage_.remove(quota.cell, quota.amount);
    }
  }
  void add(const Reservation& reservation) {
    for (const ReservedQuota& quota : reservation.quotas) {
      if (watches(quota.cell)) usage_.add(quota.cell, quota.amount);
    }
  }
  void add(const Assignment& assignment) { usage_.add(assignment.usage); }

  [[nodiscard]] bool fits(std::span<const CellAmount> demand) const { return detail::fits(usage_, demand); }
  [[nodiscard]] bool fits(const Assignment& assignment) const { return fits(assignment.usage); }

  [[nodiscard]] Mark mark() const { return usage_.mark(); }
  void roll_back(Mark mark = {}) { usage_.roll_back(mark); }

 private:
  [[nodiscard]] bool watches(CellId cell) const {
    return (pair_bit(usage_.tree().cells[cell].pair) & watched_bits_) != 0;
  }

  UsageOverlay usage_;
  std::uint64_t watched_bits_ = 0;
};

}  // namespace allot::detail
