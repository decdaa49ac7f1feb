// Who holds what. Usage changes incrementally, and victims are kept in the order in which searches want them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <absl/numeric/int128.h>

#include "allot/model/detail/uid.hpp"
#include "allot/quota/detail/holder.hpp"
#include "allot/quota/detail/layout_builder.hpp"

namespace allot::detail {

class Ledger {
 public:
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Amount use(Id cell) const { return layout_.cells[cell].use; }
  [[nodiscard]] Amount excess(Id entry) const { return layout_.excesses[entry].amount; }
  [[nodiscard]] bool fair() const { return fair_; }
  [[nodiscard]] bool pair_bits_are_exact() const { return layout_.pairs.size() <= 64; }
  [[nodiscard]] const Exposure& exposure(Id node) const { return exposures_[node]; }
  [[nodiscard]] const Holder& holder(Id id) const { return holders_[id]; }

  /// For the fields that bear on neither usage nor order, and for all of them while it is not counted.
  Holder& edit(Id id) { return holders_[id]; }

  [[nodiscard]] const Uid& uid(Id slot) const { return uids_[slot]; }
  void set_uid(Id slot, Uid uid) { uids_.reach(slot) = std::move(uid); }

  [[nodiscard, gnu::noinline]] bool uid_before(Id slot, Id other) const {
    const auto order = uids_[slot] <=> uids_[other];
    return order != 0 ? order < 0 : slot < other;
  }

  /// docs/rules/preemption.md 3, without the rule about the preemptor's own queue.
  [[nodiscard]] bool taken_before(Id first, Id second) const {
    return holders_[first].seniority.before(holders_[second].seniority, [&] { return breaks_tie(first, second); });
  }
  [[nodiscard, gnu::noinline]] bool breaks_tie(Id first, Id second) const {
    return uid_before(holders_[first].slot, holders_[second].slot);
  }

  /// A holder that has nothing and is not counted yet.
  Id open(Id slot, Id queue) {
    const Id id = holders_.acquire();
    Holder& holder = holders_[id];
    holder.slot = slot;
    holder.queue = queue;
    holder.seniority.uid_prefix = uids_[slot].prefix();
    holder.evicted = holder.admitted = false;
    holder.holdings.clear();
    holder.pods.clear();
    return id;
  }

  void close(Id id) {
    set_counted(id, false);
    holders_[id].slot = kNone;
    holders_.release(id);
  }

  void set_counted(Id id, bool counted) {
    if (holders_[id].counted != counted) toggle(id);
  }

  /// Sets all that bears on usage and order at once.
  void place(Id id, bool counted, std::int32_t priority, bool evicted) {
    Holder& holder = holders_[id];
    const bool reranked = holder.priority != priority || holder.evicted != evicted;
    holder.priority = priority;
    holder.evicted = evicted;
    if (holder.counted != counted) {
      toggle(id);
    } else if (counted && reranked) {
      relist(id);
    }
  }

  /// Charges a pod set for no more than `needed` of its pods (docs/rules/quota.md 2.4).
  void set_needed_pods(Id id, std::size_t pod_set, std::int32_t needed) {
    HeldPods& pods = holders_[id].pods[pod_set];
    needed = std::min(needed, pods.granted);
    if (std::exchange(pods.count, needed) != needed) rescale(id, pod_set);
  }

  /// The node of a queue that need not be configured.
  Id intern_queue(std::string_view name) {
    const Id node = layout_.intern_queue(name);
    exposures_.resize(layout_.nodes.size());
    return node;
  }

  /// The cell of a pair that need not be listed.
  Id intern_cell(Id queue, std::string_view flavor, std::string_view resource) {
    const Id cell = layout_.intern_cell(queue, layout_.intern_pair(flavor, resource));
    sums_.resize(layout_.cells.size());
    return cell;
  }

  /// Carries every holder over to a new layout, by name. Returns the old one.
  template <class = Lazy>
  [[gnu::cold]] Layout lay_out(Layout layout, bool fair) {
    Layout old = std::exchange(layout_, std::move(layout));
    fair_ = fair;
    exposures_.assign(layout_.nodes.size(), {});
    sums_.assign(layout_.cells.size(), 0);
    excess_sums_.assign(layout_.excesses.size(), 0);
    std::vector<Id> new_queue(old.nodes.size(), kNone);
    std::vector<Id> new_cell(old.cells.size(), kNone);
    for (Id id = 0; id < holders_.end(); ++id) {
      Holder& holder = holders_[id];
      if (holder.slot == kNone) continue;
      Id& queue = new_queue[holder.queue];
      if (queue == kNone) queue = intern_queue(old.name_of(holder.queue));
      holder.queue = queue;
      for (Holding& holding : holder.holdings) {
        Id& cell = new_cell[holding.cell];
        if (cell == kNone) cell = intern_cell(queue, old.flavor_of(holding.cell), old.resource_of(holding.cell));
        holding.cell = cell;
      }
      set_counted(id, std::exchange(holder.counted, false));
    }
    return old;
  }

 private:
  struct HolderLinks {
    Ledger* ledger;
    ListLinks& operator()(Id id) const { return ledger->holders_[id].links; }
  };
  struct NodeLinks {
    Ledger* ledger;
    ListLinks& operator()(Id id) const { return ledger->exposures_[id].links; }
  };

  // Adds to a sum that reads as saturated but is exact, so that a removal undoes an addition. `wide` is read and
  // written only while the sum is beyond 64 bits.
  static void add_exactly(Amount& sum, absl::int128& wide, absl::int128 change) {
    sum = saturate(wide = (sum == kUnlimited ? wide : sum) + change);
  }

  [[gnu::noinline]] void rescale(Id id, std::size_t pod_set) {
    Holder& holder = holders_[id];
    const HeldPods pods = holder.pods[pod_set];
    const bool counted = holder.counted;
    set_counted(id, false);
    for (Holding& holding : holder.holdings) {
      if (holding.pod_set != pod_set) continue;
      holding.amount = pods.count == pods.granted ? holding.granted : holding.granted / pods.granted * pods.count;
    }
    set_counted(id, counted);
  }

  void charge(Id id, Amount change) {
    Cell* const cells = layout_.cells.data();
    do {
      Cell& cell = cells[id];
      const Amount before = cell.use;
      const std::uint64_t sum = static_cast<std::uint64_t>(before) + static_cast<std::uint64_t>(change);
      if ((static_cast<std::uint64_t>(before) | sum) >> 62U != 0) [[unlikely]] {
        return charge_in_128_bits(id, change);
      }
      const Amount now = cell.use = static_cast<Amount>(sum);
      if (std::max(before, now) > cell.total)
        borrow(cell, before, std::max(now, cell.total) - std::max(before, cell.total));
      if (cell.kept != 0) change = std::max(now, cell.kept) - std::max(before, cell.kept);
      id = cell.parent;
    } while (id != kNone);
  }

  [[gnu::cold, gnu::noinline]] void charge_in_128_bits(Id id, absl::int128 change) {
    for (; id != kNone && change != 0; id = layout_.cells[id].parent) {
      Cell& cell = layout_.cells[id];
      const Amount old_use = cell.use;
      const absl::int128 before = old_use == kUnlimited ? sums_[id] : old_use;
      const auto growth_above = [&](Amount floor) -> absl::int128 {
        return floor == kUnlimited
                   ? 0
                   : std::max<absl::int128>(before + change, floor) - std::max<absl::int128>(before, floor);
      };
      add_exactly(cell.use, sums_[id], change);
      borrow(cell, old_use, growth_above(cell.total));
      change = growth_above(cell.kept);
    }
  }

  void borrow(const Cell& cell, Amount old_use, absl::int128 growth) {
    if (const bool borrows = cell.use > cell.total; borrows != (old_use > cell.total)) {
      Exposure& exposure = exposures_[cell.node];
      if (borrows) {
        ++exposure.borrowed_cells;
        exposure.borrowed_bits |= pair_bit(cell.pair);
      } else if (--exposure.borrowed_cells == 0) {
        exposure.borrowed_bits = 0;
      } else if (pair_bits_are_exact()) {
        exposure.borrowed_bits &= ~pair_bit(cell.pair);
      }
    }
    if (cell.excess != kNone) add_exactly(layout_.excesses[cell.excess].amount, excess_sums_[cell.excess], growth);
  }

  [[gnu::flatten, gnu::noinline]] void toggle(Id id) {
    Holder& holder = holders_[id];
    const bool counted = holder.counted = !holder.counted;
    if (counted) {
      holder.pair_bits = 0;
      for (const Holding& holding : holder.holdings) {
        holder.pair_bits |= pair_bit(layout_.cells[holding.cell].pair);
        charge(holding.cell, holding.amount);
      }
      enlist(id, holder);
    } else {
      for (const Holding& holding : holder.holdings) charge(holding.cell, -holding.amount);
      exposures_[holder.queue].members.erase(id, HolderLinks{this});
    }
    refresh_path(holder.queue, kNone);
  }

  [[gnu::flatten, gnu::noinline]] void relist(Id id) {
    exposures_[holders_[id].queue].members.erase(id, HolderLinks{this});
    enlist(id, holders_[id]);
    refresh_path(holders_[id].queue, id);
  }

  void enlist(Id id, Holder& holder) {
    const Seniority& own = holder.seniority;
    holder.seniority.rank = Seniority::rank_of(holder.evicted, holder.priority);
    exposures_[holder.queue].members.insert(id, HolderLinks{this}, [&](Id other) {
      return own.before(holders_[other].seniority, [&] { return breaks_tie(id, other); });
    });
  }

  [[nodiscard]] bool reclaimed_before(Id first, Id second) const {
    const Exposure& a = exposures_[first];
    const Exposure& b = exposures_[second];
    if (fair_) {
      if (a.share != b.share) return a.share > b.share;
      if (layout_.nodes[first].is_queue != layout_.nodes[second].is_queue) return layout_.nodes[second].is_queue;
    }
    return a.seniority.before(b.seniority, [&] { return breaks_tie(a.first, b.first); });
  }

  // From the bottom up, so that each node is placed by keys that are right already.
  void refresh_path(Id id, Id reranked) {
    for (; layout_.nodes[id].parent != kNone; id = layout_.nodes[id].parent) {
      const TreeNode& node = layout_.nodes[id];
      Exposure& exposure = exposures_[id];
      if (exposure.borrowed_cells == 0 && exposure.first == kNone && !exposure.share.borrowing) continue;
      const NodeShare share = fair_ ? share_of(*this, id) : NodeShare{};
      const bool borrowing = fair_ ? share.borrowing : exposure.borrowed_cells > 0;
      Id first = borrowing && !node.inactive ? exposure.members.first() : kNone;
      if (first != kNone && !node.is_queue) first = exposures_[first].first;

      const bool stays = first == exposure.first && (first == kNone || (first != reranked && share == exposure.share));
      exposure.share = share;
      if (stays) continue;
      OrderedList& siblings = exposures_[node.parent].members;
      if (std::exchange(exposure.first, first) != kNone) siblings.erase(id, NodeLinks{this});
      if (first == kNone) continue;
      exposure.seniority = holders_[first].seniority;
      siblings.insert(id, NodeLinks{this}, [&](Id other) { return reclaimed_before(id, other); });
    }
  }

  Layout layout_;
  bool fair_ = false;
  std::vector<Exposure> exposures_;
  std::vector<absl::int128> sums_;
  std::vector<absl::int128> excess_sums_;
  Slab<Holder> holders_;
  Column<Uid> uids_;
};

}  // namespace allot::detail
