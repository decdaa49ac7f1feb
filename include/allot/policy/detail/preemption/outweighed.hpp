// The commonest search under fair sharing is that of a borrower whose side has the highest share wherever its path
// meets someone that it could take. That shows without a search.
#pragma once

#include <cstdint>
#include <span>

#include "allot/model/options.hpp"
#include "allot/policy/detail/preemption/priority_limit.hpp"
#include "allot/policy/detail/share_after.hpp"
#include "allot/policy/detail/workload_info.hpp"

namespace allot::detail {

/// Whether a queue at or below `node` may borrow the pair of this `pair_bit`.
[[nodiscard]] inline bool has_borrower_of(const QuotaCache& cache, NodeId node, std::uint64_t bit) {
  if (cache.tree().nodes[node].is_queue) return (cache.candidates(node).borrowed_bits & bit) != 0;
  for (NodeId child = cache.candidates(node).borrowers.first(); child != kNone;
       child = cache.candidates(child).links.next) {
    if (has_borrower_of(cache, child, bit)) return true;
  }
  return false;
}

/// Whether the queue's side, with the request, has a higher share than each other side that borrows the pair.
[[nodiscard]] inline bool has_highest_share(const QuotaCache& cache, UsageOverlay& usage, const CellAmount& request) {
  const QuotaTree& tree = cache.tree();
  const Cell& cell = tree.cells[request.cell];
  for (NodeId node = cell.node; tree.nodes[node].parent != kNone; node = tree.nodes[node].parent) {
    const NodeShare mine = share_after<true>(usage, node, std::span(&request, 1)).share;
    for (NodeId rival = cache.candidates(tree.nodes[node].parent).borrowers.first();
         rival != kNone && mine <= cache.candidates(rival).share; rival = cache.candidates(rival).links.next) {
      if (rival != node && has_borrower_of(cache, rival, pair_bit(cell.pair))) return false;
    }
  }
  return true;
}

/// Whether a search for one pair is sure to fail: all its own candidates are too few, and even without them it has the
/// highest share. It may miss that.
[[nodiscard]] inline bool is_outweighed(const QuotaCache& cache, const Options& options, const WorkloadInfo& info,
                                        const CellAmount& question, UsageOverlay& usage) {
  if (!cache.fair() || options.improvements.cohort_reclaims_own_quota || question.amount <= 0 ||
      !would_borrow(cache, question.cell, question.amount)) {
    return false;
  }
  usage.bind(cache);
  if (!has_highest_share(cache, usage, question)) return false;
  constexpr int kMostTried = 8;
  const std::uint64_t bit = pair_bit(cache.tree().cells[question.cell].pair);
  const std::uint64_t end =
      PriorityLimit::of(cache.tree().policies[info.queue].preemption.within_cluster_queue, info.priority).end();
  int tried = 0;
  for (ReservationId id = cache.candidates(info.queue).members.first();
       id != kNone && cache.reservation(id).order.rank < end; id = cache.reservation(id).links.next) {
    if ((cache.reservation(id).pair_bits & bit) == 0) continue;
    if (++tried > kMostTried) return false;
    usage.remove(cache.reservation(id).quotas);
  }
  return tried == 0 || (!fits(usage, std::span(&question, 1)) && has_highest_share(cache, usage, question));
}

}  // namespace allot::detail
