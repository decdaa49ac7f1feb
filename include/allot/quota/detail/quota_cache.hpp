// Who holds what. Usage changes incrementally, and victims are kept in the order in which searches want them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <absl/numeric/int128.h>

#include "allot/base/detail/slab.hpp"
#include "allot/model/detail/uid.hpp"
#include "allot/quota/detail/deadline_order.hpp"
#include "allot/quota/detail/local_queue_usages.hpp"
#include "allot/quota/detail/machines/machine_store.hpp"
#include "allot/quota/detail/priority_usage.hpp"
#include "allot/quota/detail/quota_tree_builder.hpp"
#include "allot/quota/detail/reservation.hpp"

namespace allot::detail {

class QuotaCache {
 public:
  LocalQueueUsages local_queues;

  [[nodiscard]] const QuotaTree& tree() const { return tree_; }
  [[nodiscard]] Amount use(CellId cell) const { return tree_.cells[cell].use; }
  [[nodiscard]] Amount excess(ExcessId entry) const { return tree_.excesses[entry].amount; }
  [[nodiscard]] bool fair() const { return fair_; }
  [[nodiscard]] bool pair_bits_are_exact() const { return tree_.pairs.size() <= 64; }
  [[nodiscard]] const CandidateList& candidates(NodeId node) const { return candidates_[node]; }
  [[nodiscard]] const PriorityUsage& by_priority(NodeId queue) const { return by_priority_[queue]; }
  [[nodiscard]] const DeadlineOrder& deadlines() const { return deadlines_; }
  [[nodiscard]] const Reservation& reservation(ReservationId id) const { return reservations_[id]; }

  /// These count the changes of the configuration, and those of usage or of the order of victims.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  [[nodiscard]] const MachineStore& machines() const { return machines_; }
  MachineStore& edit_machines() {
    ++changes_;
    return machines_;
  }

  /// Gives a reservation the placements of a decision, or one of an admission from elsewhere.
  [[gnu::noinline]] void assign_machines(ReservationId id, const Placed& placed) {
    if (placed.empty()) return;
    edit_machines().assign(id, placed);
    note_machines(id);
  }
  void restore_machines(ReservationId id, std::size_t pod_set, const PodSetAssignment& assigned,
                        std::span<const ResourceAmount> requests) {
    machines_.restore(id, pod_set, assigned, requests);
    note_machines(id);
  }

  /// Usage that belongs to no reservation, for a decision in the middle of a cycle. It must be taken back.
  void suppose(CellId cell, Amount amount) {
    const std::uint64_t lasting = changes_;
    charge(cell, amount);
    refresh_path(tree_.cells[cell].node, kNone);
    changes_ = lasting;
  }

  /// For the fields that bear on neither usage nor order, and for all of them while it is not counted.
  Reservation& edit(ReservationId id) { return reservations_[id]; }

  [[nodiscard]] const Uid& uid(WorkloadId workload) const { return uids_[workload]; }
  void set_uid(WorkloadId workload, Uid uid) { uids_.reach(workload) = std::move(uid); }

  [[nodiscard, gnu::noinline]] bool uid_before(WorkloadId workload, WorkloadId other) const {
    const auto order = uids_[workload] <=> uids_[other];
    return order != 0 ? order < 0 : workload < other;
  }

  /// docs/rules/preemption.md 3, without the rule about the preemptor's own queue.
  [[nodiscard]] bool taken_before(ReservationId first, ReservationId second) const {
    return reservations_[first].order.before(reservations_[second].order, [&] { return breaks_tie(first, second); });
  }
  [[nodiscard, gnu::noinline]] bool breaks_tie(ReservationId first, ReservationId second) const {
    return uid_before(reservations_[first].workload, reservations_[second].workload);
  }

  /// A reservation that has nothing and is not counted yet.
  ReservationId open(WorkloadId workload, NodeId queue) {
    const ReservationId id = reservations_.acquire();
    Reservation& reservation = reservations_[id];
    reservation.workload = workload;
    reservation.queue = queue;
    reservation.order.uid_prefix = uids_[workload].prefix();
    reservation.local_queue = kNone;
    reservation.evicted = reservation.admitted = reservation.demoted = false;
    reservation.past_runtime = {};
    reservation.quotas.clear();
    reservation.pods.clear();
    return id;
  }

  void close(ReservationId id) {
    set_counted(id, false);
    if (std::exchange(reservations_[id].on_machines, false)) machines_.close(id);
    reservations_[id].delayed = false;
    reservations_[id].workload = kNone;
    ++reservations_[id].serial;
    reservations_.release(id);
  }

  void set_counted(ReservationId id, bool counted) {
    if (reservations_[id].counted != counted) toggle(id);
  }

  /// Sets all that bears on usage and order at once, and follows any edit of its deadline.
  void place(ReservationId id, bool counted, std::int32_t priority, bool evicted) {
    Reservation& reservation = reservations_[id];
    const bool reranked = reservation.priority != priority || reservation.evicted != evicted;
    reservation.priority = priority;
    reservation.evicted = evicted;
    if (reservation.counted != counted) {
      toggle(id);
    } else if (counted) {
      if (reranked) relist(id);
      order_deadline(id, reservation);
    }
  }

  /// Charges a pod set for no more than `needed` of its pods (docs/rules/quota.md 2.4).
  void set_needed_pods(ReservationId id, std::size_t pod_set, std::int32_t needed) {
    ReservedPods& pods = reservations_[id].pods[pod_set];
    needed = std::min(needed, pods.granted);
    if (std::exchange(pods.count, needed) != needed) rescale(id, pod_set);
  }

  /// The node of a queue that need not be configured.
  NodeId intern_queue(std::string_view name) {
    const NodeId node = tree_.intern_queue(name);
    candidates_.resize(tree_.nodes.size());
    by_priority_.resize(tree_.nodes.size());
    return node;
  }

  /// The cell of a pair that need not be listed.
  CellId intern_cell(NodeId queue, std::string_view flavor, std::string_view resource) {
    const CellId cell = tree_.intern_cell(queue, tree_.intern_pair(flavor, resource));
    sums_.resize(tree_.cells.size());
    return cell;
  }

  /// Carries every reservation over to a new tree, by name. Returns the old one.
  template <class = Lazy>
  [[gnu::cold]] QuotaTree move_to(QuotaTree tree, bool fair) {
    QuotaTree old = std::exchange(tree_, std::move(tree));
    fair_ = fair;
    ++revision_;
    candidates_.assign(tree_.nodes.size(), {});
    deadlines_ = {};
    by_priority_.assign(tree_.nodes.size(), {});
    sums_.assign(tree_.cells.size(), 0);
    excess_sums_.assign(tree_.excesses.size(), 0);
    IdVector<NodeId, NodeId> new_queue(old.nodes.size(), kNone);
    IdVector<CellId, CellId> new_cell(old.cells.size(), kNone);
    for (const ReservationId id : reservations_.ids()) {
      Reservation& reservation = reservations_[id];
      if (reservation.workload == kNone) continue;
      NodeId& queue = new_queue[reservation.queue];
      if (queue == kNone) queue = intern_queue(old.name_of(reservation.queue));
      reservation.queue = queue;
      for (ReservedQuota& quota : reservation.quotas) {
        CellId& cell = new_cell[quota.cell];
        if (cell == kNone) cell = intern_cell(queue, old.flavor_of(quota.cell), old.resource_of(quota.cell));
        quota.cell = cell;
      }
      set_counted(id, std::exchange(reservation.counted, false));
    }
    return old;
  }

  /// The next three change the tree in place: see `Amendment`. `edit` may add nodes and cells that have no quota.
  template <class Edit>
  void edit_tree(const Edit& edit) {
    edit(tree_);
    sums_.resize(tree_.cells.size());
    excess_sums_.resize(tree_.excesses.size());
  }

  template <class = Lazy>
  void set_quotas(NodeId node, const std::vector<ResourceGroup>& groups, double weight) {
    tree_.nodes[node].weight = weight;
    for_each_quota(groups, [&](const std::string& flavor, const Quota& quota) {
      set_quota(tree_.find_cell(node, flavor, quota.resource), quota);
    });
  }

  template <class = Lazy>
  void finish_edits(std::span<const NodeId> nodes) {
    ++revision_;
    tree_.lendable_is_stale = !fair_;
    std::vector<NodeId> moved(nodes.begin(), nodes.end());
    if (fair_) {
      // What the cohorts can lend has changed, and so has the share of every borrower in their trees.
      std::vector<NodeId> roots;
      roots.reserve(nodes.size());
      for (const NodeId node : nodes) roots.push_back(tree_.nodes[node].root);
      std::ranges::sort(roots);
      for (const NodeId cohort : tree_.cohorts_top_down) {
        if (!std::ranges::binary_search(roots, tree_.nodes[cohort].root)) continue;
        update_lendable(tree_, cohort);
        for (NodeId child = candidates_[cohort].borrowers.first(); child != kNone;
             child = candidates_[child].links.next)
          moved.push_back(child);
      }
    }
    for (const NodeId node : moved) refresh_path(node, kNone);
  }

 private:
  // The usage of the path is taken off and put back, which brings all that follows from it up to date.
  template <class = Lazy>
  void set_quota(CellId id, const Quota& quota) {
    Cell& own = tree_.cells[id];
    own.borrowing_limit = quota.borrowing_limit.value_or(kUnlimited);
    const Amount lending_limit = quota.lending_limit.value_or(kUnlimited);
    Amount change = quota.nominal - std::exchange(tree_.nominals[id], quota.nominal);
    if (std::exchange(own.lending_limit, lending_limit) == lending_limit && change == 0) return;
    SmallVector<CellAmount, 8> taken;
    for (CellId cell = id; cell != kNone; cell = tree_.cells[cell].parent)
      charge(cell, -taken.emplace_back(cell, use(cell)).amount);
    for (const CellAmount& each : taken) {
      Cell& cell = tree_.cells[each.cell];
      const Amount lent = cell.lent;
      cell.total += change;
      split_total(cell);
      change = cell.lent - lent;
    }
    for (const auto& [cell, amount] : taken) charge(cell, amount);
  }

  struct ReservationLinks {
    QuotaCache* cache;
    ListLinks<ReservationId>& operator()(ReservationId id) const { return cache->reservations_[id].links; }
  };
  struct NodeLinks {
    QuotaCache* cache;
    ListLinks<NodeId>& operator()(NodeId id) const { return cache->candidates_[id].links; }
  };

  // Adds to a sum that reads as saturated but is exact, so that a removal undoes an addition. `wide` is read and
  // written only while the sum is beyond 64 bits.
  static void add_exactly(Amount& sum, absl::int128& wide, absl::int128 change) {
    sum = saturate(wide = (sum == kUnlimited ? wide : sum) + change);
  }

  void note_machines(ReservationId id) {
    reservations_[id].on_machines = true;
    reservations_[id].delayed = machines_.placed(id)->delayed();
    count_machines(id, reservations_[id].counted);
  }
  [[gnu::noinline]] void count_machines(ReservationId id, bool counted) { machines_.set_counted(id, counted); }

  [[gnu::noinline]] void rescale(ReservationId id, std::size_t pod_set) {
    Reservation& reservation = reservations_[id];
    const ReservedPods pods = reservation.pods[pod_set];
    const bool counted = reservation.counted;
    set_counted(id, false);
    for (ReservedQuota& quota : reservation.quotas) {
      if (quota.pod_set != pod_set) continue;
      quota.amount = pods.count == pods.granted ? quota.granted : quota.granted / pods.granted * pods.count;
    }
    set_counted(id, counted);
  }

  void charge(CellId id, Amount change) {
    do {
      Cell& cell = tree_.cells[id];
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

  [[gnu::cold, gnu::noinline]] void charge_in_128_bits(CellId id, absl::int128 change) {
    for (; id != kNone && change != 0; id = tree_.cells[id].parent) {
      Cell& cell = tree_.cells[id];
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
      CandidateList& candidates = candidates_[cell.node];
      if (borrows) {
        ++candidates.borrowed_cells;
        candidates.borrowed_bits |= pair_bit(cell.pair);
      } else if (--candidates.borrowed_cells == 0) {
        candidates.borrowed_bits = 0;
      } else if (pair_bits_are_exact()) {
        candidates.borrowed_bits &= ~pair_bit(cell.pair);
      }
    }
    if (cell.excess != kNone) add_exactly(tree_.excesses[cell.excess].amount, excess_sums_[cell.excess], growth);
  }

  [[gnu::flatten, gnu::noinline]] void toggle(ReservationId id) {
    Reservation& reservation = reservations_[id];
    const bool counted = reservation.counted = !reservation.counted;
    if (reservation.on_machines) count_machines(id, counted);
    order_deadline(id, reservation);
    if (counted) {
      reservation.pair_bits = 0;
      for (const ReservedQuota& quota : reservation.quotas) {
        reservation.pair_bits |= pair_bit(tree_.cells[quota.cell].pair);
        charge(quota.cell, quota.amount);
      }
      enlist(id, reservation);
      tally(reservation, 1);
      if (by_priority_[reservation.queue].count_in()) tally_all(reservation.queue);
    } else {
      for (const ReservedQuota& quota : reservation.quotas) charge(quota.cell, -quota.amount);
      tally(reservation, -1);
      candidates_[reservation.queue].members.erase(id, ReservationLinks{this});
      by_priority_[reservation.queue].count_out();
    }
    refresh_path(reservation.queue, kNone);
  }

  [[gnu::flatten, gnu::noinline]] void relist(ReservationId id) {
    Reservation& reservation = reservations_[id];
    const bool changes_band = reservation.order.priority() != reservation.priority;
    if (changes_band) tally(reservation, -1);
    candidates_[reservation.queue].members.erase(id, ReservationLinks{this});
    enlist(id, reservation);
    if (changes_band) tally(reservation, 1);
    refresh_path(reservation.queue, id);
  }

  [[gnu::noinline]] void tally_all(NodeId queue) {
    for (ReservationId id = candidates_[queue].members.first(); id != kNone; id = reservations_[id].links.next)
      tally(reservations_[id], 1);
  }

  void order_deadline(ReservationId id, const Reservation& reservation) {
    if (reservation.time_limit.count() == 0 && deadlines_.empty()) return;
    const NodeId root = tree_.nodes[reservation.queue].root;
    if (deadlines_.set(id, root, reservation.counted ? reservation.deadline() : std::nullopt)) ++changes_;
  }

  void tally(const Reservation& reservation, Amount sign) {
    if (!by_priority_[reservation.queue].kept()) return;
    for (const ReservedQuota& quota : reservation.quotas) {
      by_priority_[reservation.queue].add(reservation.order.priority(), quota.cell, sign * quota.amount);
    }
  }

  void enlist(ReservationId id, Reservation& reservation) {
    const VictimOrderKey& own = reservation.order;
    reservation.order.rank = VictimOrderKey::rank_of(reservation.evicted, reservation.priority);
    candidates_[reservation.queue].members.insert(id, ReservationLinks{this}, [&](ReservationId other) {
      return own.before(reservations_[other].order, [&] { return breaks_tie(id, other); });
    });
  }

  [[nodiscard]] bool reclaimed_before(NodeId first, NodeId second) const {
    const CandidateList& a = candidates_[first];
    const CandidateList& b = candidates_[second];
    if (fair_) {
      if (a.share != b.share) return a.share > b.share;
      if (tree_.nodes[first].is_queue != tree_.nodes[second].is_queue) return tree_.nodes[second].is_queue;
    }
    return a.order.before(b.order, [&] { return breaks_tie(a.first, b.first); });
  }

  // From the bottom up, so that each node is placed by keys that are right already.
  void refresh_path(NodeId id, ReservationId reranked) {
    ++changes_;
    for (; tree_.nodes[id].parent != kNone; id = tree_.nodes[id].parent) {
      const TreeNode& node = tree_.nodes[id];
      CandidateList& candidates = candidates_[id];
      if (candidates.borrowed_cells == 0 && candidates.first == kNone && !candidates.share.borrowing) continue;
      const NodeShare share = fair_ ? share_of(*this, id) : NodeShare{};
      const bool borrowing = fair_ ? share.borrowing : candidates.borrowed_cells > 0;
      ReservationId first = borrowing && !node.inactive ? candidates.members.first() : kNone;
      if (borrowing && candidates.borrowers.first() != kNone) first = candidates_[candidates.borrowers.first()].first;

      const bool stays =
          first == candidates.first && (first == kNone || (first != reranked && share == candidates.share));
      candidates.share = share;
      if (stays) continue;
      OrderedList<NodeId>& siblings = candidates_[node.parent].borrowers;
      if (std::exchange(candidates.first, first) != kNone) siblings.erase(id, NodeLinks{this});
      if (first == kNone) continue;
      candidates.order = reservations_[first].order;
      siblings.insert(id, NodeLinks{this}, [&](NodeId other) { return reclaimed_before(id, other); });
    }
  }

  QuotaTree tree_;
  bool fair_ = false;
  std::uint64_t revision_ = 0;
  std::uint64_t changes_ = 0;
  IdVector<NodeId, CandidateList> candidates_;
  IdVector<NodeId, PriorityUsage> by_priority_;
  IdVector<CellId, absl::int128> sums_;
  IdVector<ExcessId, absl::int128> excess_sums_;
  Slab<ReservationId, Reservation> reservations_;
  Column<WorkloadId, Uid> uids_;
  DeadlineOrder deadlines_;
  MachineStore machines_;
};

}  // namespace allot::detail
