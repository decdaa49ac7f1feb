// The candidates of a usage-based queue: those of the LocalQueue with the higher usage first (docs/rules/usage.md 6).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "allot/quota/detail/quota_cache.hpp"

namespace allot::detail {

[[nodiscard, gnu::always_inline]] inline bool ordered_by_usage(const QuotaCache& cache, NodeId queue) {
  return !cache.local_queues.empty() && cache.tree().policies[queue].usage_based;
}

/// Usages change at every sample, so the cache's lists ignore them, and stay lower bounds. A search sorts a queue's
/// candidates when it first needs one.
template <class = Lazy>
class UsageOrder {
 public:
  void begin_search() { ++search_; }

  /// `gather(add)` calls `add(id)` for each candidate. With `by_name`, LocalQueues of one name are not told apart.
  template <class Gather>
  [[nodiscard]] ReservationId first(const QuotaCache& cache, NodeId queue, bool by_name, const Gather& gather) {
    Sorted& sorted = queues_.reach(queue);
    if (sorted.search == search_) return sorted.first;
    sorted = {search_, kNone};
    list_.clear();
    gather([this](ReservationId id) { list_.push_back(id); });
    sort([&](ReservationId a, ReservationId b) { return taken_before(cache, a, b, by_name); });
    std::for_each(list_.rbegin(), list_.rend(),
                  [&](ReservationId id) { next_.reach(id) = std::exchange(sorted.first, id); });
    return sorted.first;
  }

  /// For a candidate of a queue that `first` has been asked for in this search.
  [[nodiscard]] ReservationId next(ReservationId id) const { return next_[id]; }

 private:
  struct Sorted {
    std::uint64_t search = 0;
    ReservationId first = kNone;
  };

  static bool taken_before(const QuotaCache& cache, ReservationId first, ReservationId second, bool by_name) {
    const Reservation& a = cache.reservation(first);
    const Reservation& b = cache.reservation(second);
    const LocalQueueUsages& usages = cache.local_queues;
    const bool plain = a.evicted != b.evicted || usages.usage(a.local_queue) == usages.usage(b.local_queue) ||
                       (by_name && usages.same_name(a.local_queue, b.local_queue));
    return plain ? cache.taken_before(first, second) : usages.usage(a.local_queue) > usages.usage(b.local_queue);
  }

  // Going by names can make circles in the order. Merging is safe with those, which the standard's sorts are not.
  template <class Before>
  void sort(const Before& before) {
    const auto size = static_cast<std::ptrdiff_t>(list_.size());
    merged_.resize(list_.size());
    for (std::ptrdiff_t width = 1; width < size; width *= 2, list_.swap(merged_)) {
      const auto at = [&](std::ptrdiff_t index) { return list_.begin() + std::min(index, size); };
      for (std::ptrdiff_t start = 0; start < size; start += 2 * width) {
        std::merge(at(start), at(start + width), at(start + width), at(start + 2 * width), merged_.begin() + start,
                   before);
      }
    }
  }

  std::uint64_t search_ = 0;
  IdVector<NodeId, Sorted> queues_;
  IdVector<ReservationId, ReservationId> next_;
  std::vector<ReservationId> list_;
  std::vector<ReservationId> merged_;
};

}  // namespace allot::detail
