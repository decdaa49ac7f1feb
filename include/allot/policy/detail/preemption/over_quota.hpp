// The search behind `find_over_quota`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include "allot/policy/detail/preemption/search.hpp"

namespace allot::detail {

template <class = Lazy>
class OverQuotaSearch {
 public:
  OverQuotaSearch(const QuotaCache& cache, absl::FunctionRef<bool(const Reservation&)> may_take)
      : cache_(cache), tree_(cache.tree()), may_take_(may_take) {
    usage_.bind(cache);
  }

  [[nodiscard]] std::vector<Target> run() && {
    std::vector<CellId> exceeded;
    for (const CellId cell : tree_.cells.ids()) {
      if (exceeds(cell)) exceeded.push_back(cell);
    }
    // From the leaves up, since what a queue must give up anyway may be enough for its cohort. Names settle the rest,
    // as ids depend on the order in which objects were applied.
    std::ranges::sort(exceeded, {}, [&](CellId cell) {
      const NodeId node = tree_.cells[cell].node;
      return std::tuple<int, const std::string&, const std::string&, const std::string&>(
          -tree_.nodes[node].depth, tree_.name_of(node), tree_.flavor_of(cell), tree_.resource_of(cell));
    });
    for (const CellId cell : exceeded) relieve(cell);
    return fill_back();
  }

 private:
  // A node that borrows the pair at hand. The children are a heap, with the one that has `next` on top.
  struct Borrower {
    CellId cell = kNone;
    ReservationId next = kNone;
    NodeShare share{};
    std::vector<Borrower> children{};
  };

  [[nodiscard]] bool exceeds(CellId id) const {
    const Cell& cell = tree_.cells[id];
    if (tree_.nodes[cell.node].broken) return false;
    return usage_.use(id) > plus(cell.total, cell.parent == kNone ? 0 : cell.borrowing_limit);
  }

  void relieve(CellId cell) {
    if (!exceeds(cell)) return;
    const bool in_queue = tree_.nodes[tree_.cells[cell].node].is_queue;
    for (Borrower top = open(cell); top.next != kNone && exceeds(cell); advance(top)) {
      usage_.remove(cache_.reservation(top.next).quotas);
      taken_.push_back(
          {top.next, in_queue ? PreemptionReason::kInClusterQueue : PreemptionReason::kInCohortReclamation});
      gone_.insert(top.next);
    }
  }

  [[nodiscard]] Borrower open(CellId cell) {
    Borrower borrower{cell};
    const NodeId node = tree_.cells[cell].node;
    for (NodeId child = tree_.nodes[node].first_child; child != kNone; child = tree_.nodes[child].next_sibling) {
      const CellId below = tree_.find_cell(child, tree_.cells[cell].pair);
      if (below == kNone || !borrows(usage_, below)) continue;
      if (Borrower opened = open(below); opened.next != kNone) borrower.children.push_back(std::move(opened));
    }
    std::ranges::make_heap(borrower.children, goes_later());
    refresh(borrower, cache_.candidates(node).members.first());
    return borrower;
  }

  // Only the path of the last one taken has changed.
  void advance(Borrower& borrower) {
    auto& children = borrower.children;
    if (children.empty()) return refresh(borrower, cache_.reservation(borrower.next).links.next);
    std::ranges::pop_heap(children, goes_later());
    advance(children.back());
    if (children.back().next == kNone) {
      children.pop_back();
    } else {
      std::ranges::push_heap(children, goes_later());
    }
    refresh(borrower, kNone);
  }

  // For a queue, the candidates are sought from `id` on.
  void refresh(Borrower& borrower, ReservationId id) {
    while (id != kNone && !is_candidate(id, borrower.cell)) id = cache_.reservation(id).links.next;
    if (!borrower.children.empty()) id = borrower.children.front().next;
    borrower.next = borrows(usage_, borrower.cell) ? id : kNone;
    if (cache_.fair()) borrower.share = share_of(usage_, tree_.cells[borrower.cell].node);
  }

  [[nodiscard]] bool is_candidate(ReservationId id, CellId cell) const {
    const Reservation& reservation = cache_.reservation(id);
    const auto uses = [&](const ReservedQuota& quota) { return quota.cell == cell && quota.amount > 0; };
    return std::ranges::any_of(reservation.quotas, uses) && !gone_.contains(id) && may_take_(reservation);
  }

  [[nodiscard]] auto goes_later() const {
    return [this](const Borrower& a, const Borrower& b) {
      const bool alike = cache_.reservation(a.next).evicted == cache_.reservation(b.next).evicted;
      return alike && a.share != b.share ? a.share < b.share : cache_.taken_before(b.next, a.next);
    };
  }

  [[nodiscard]] std::vector<Target> fill_back() {
    std::vector<Target> targets;
    for (std::size_t index = taken_.size(); index-- > 0;) {
      const auto& quotas = cache_.reservation(taken_[index].reservation).quotas;
      const UsageOverlay::Mark mark = usage_.mark();
      usage_.add(quotas);
      if (std::ranges::none_of(quotas, [&](const ReservedQuota& quota) { return adds_to_excess(quota); })) continue;
      usage_.roll_back(mark);
      targets.push_back(taken_[index]);
    }
    std::ranges::reverse(targets);
    return targets;
  }

  [[nodiscard]] bool adds_to_excess(const ReservedQuota& quota) const {
    for (CellId cell = quota.cell; quota.amount > 0 && cell != kNone; cell = tree_.cells[cell].parent) {
      if (exceeds(cell)) return true;
      if (usage_.use(cell) <= tree_.cells[cell].kept) break;
    }
    return false;
  }

  const QuotaCache& cache_;
  const QuotaTree& tree_;
  absl::FunctionRef<bool(const Reservation&)> may_take_;
  UsageOverlay usage_;
  std::vector<Target> taken_;
  std::unordered_set<ReservationId> gone_;
};

}  // namespace allot::detail
