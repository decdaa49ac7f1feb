// The victim search with fair sharing (docs/rules/preemption.md 6).
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <utility>

#include "allot/policy/detail/preemption/search.hpp"
#include "allot/policy/detail/share_after.hpp"

namespace allot::detail {

/// What one search knows of a node that it has looked at.
struct Visit {
  std::uint64_t search = 0;
  NodeShare share{};                ///< Only for a node that has `moved`.
  ReservationId next = kNone;       ///< A queue's next candidate.
  NodeId next_child = kNone;        ///< A cohort's first listed child that is still of interest.
  ReservationId set_aside = kNone;  ///< A queue's first candidate that failed the first pass.
  ReservationId picked = kNone;     ///< What `pick` gave for a cohort, until something below it changes.
  NodeId first_moved = kNone;       ///< A cohort's children that have moved, linked by `next_moved`.
  NodeId next_moved = kNone;
  std::uint8_t pass = 0;
  bool moved = false;  ///< Its usage has changed, so its place in the cache's list no longer holds.
  bool dead = false;   ///< It has nothing more to give in this pass.
};

struct FairMemory {
  IdVector<NodeId, Visit> visits;
  std::uint64_t searches = 0;
};

/// The cache lists each cohort's borrowers by share. Only the preemptor's path and the victims' paths differ from
/// that, so a pick reads the front of each list and those few.
template <class Probe>
class FairSearch : Search<Probe> {
  using Base = Search<Probe>;
  using Base::capacity, Base::info, Base::depth, Base::goal, Base::tree, Base::cache, Base::memory, Base::options,
      Base::overlay;

 public:
  FairSearch(const QuotaCache& quota_cache, const Options& settings, const WorkloadInfo& preemptor, const Goal& wanted,
             SearchMemory& buffers, FairMemory& own, Probe& hooks)
      : Base(quota_cache, settings, preemptor, wanted, buffers, hooks), visits_(own.visits), search_(++own.searches) {
    if (visits_.size() < tree.nodes.size()) visits_.resize(tree.nodes.size());
  }

  /// If there are targets, leaves them removed from the capacity. The caller rolls back.
  void run(Targets& targets) {
    overlay.add(goal.demand);
    move_path(info.queue);
    for (int at = depth; at > 0; --at) {
      const bool counts = at == depth || cohorts_reclaim();
      within_quota_[static_cast<std::size_t>(at)] =
          counts && !this->over(overlay, memory.path[static_cast<std::size_t>(at)]);
    }
    const FairStrategy strategy = options.fair_sharing->strategy;
    if (first_pass(strategy != FairStrategy::kLessThanInitialShare) ||
        (strategy == FairStrategy::kBoth && any_set_aside_ && !this->hopeless && second_pass())) {
      this->ignore_shares();
      withdraw_demand();
      this->fill_back([&] { return capacity.fits(goal.demand); }, targets);
      if (cohorts_reclaim() && invites_reclaim(targets)) targets.clear();
    }
    this->report(targets, [&](const Reservation& reservation) { return foreign_fate(reservation); });
  }

 private:
  bool first_pass(bool by_final_share) {
    for (ReservationId reservation = pick(memory.path[0]); reservation != kNone; reservation = pick(memory.path[0])) {
      if (this->gives_up([&](int /*at*/) { return this->foreign_limit; }, true)) return false;
      const NodeId queue = unpick(reservation);
      if (queue == info.queue) {
        if (take_next(queue, PreemptionReason::kInClusterQueue)) return true;
        continue;
      }
      const NodeId theirs = this->branch_of(queue);
      if (keeps_own_quota(theirs)) {
        visit(theirs).dead = true;
      } else if (reclaims_from(theirs)) {
        if (take_next(queue, PreemptionReason::kInCohortReclamation)) return true;
      } else if (!outweighs(theirs) && skip_to_fair_victim(queue, theirs, by_final_share) &&
                 take_next(queue, PreemptionReason::kInCohortFairSharing)) {
        return true;
      }
    }
    return false;
  }

  bool second_pass() {
    ++pass_;
    for (ReservationId reservation = pick(memory.path[0]); reservation != kNone; reservation = pick(memory.path[0])) {
      const NodeId queue = unpick(reservation);
      const NodeId theirs = this->branch_of(queue);
      if (outweighs(theirs)) continue;
      visit(queue).dead = true;
      if (could_reclaim(reservation, theirs)) continue;
      if (my_share(theirs) < share(theirs) && take_next(queue, PreemptionReason::kInCohortFairSharing)) return true;
    }
    return false;
  }

  [[nodiscard]] bool reclaims_from(NodeId theirs) const {
    return within_quota_[static_cast<std::size_t>(depth)] ||
           (within_quota_[tree.nodes[theirs].depth] && this->over(overlay, theirs));
  }

  [[nodiscard]] bool cohorts_reclaim() const { return options.improvements.cohort_reclaims_own_quota; }

  // The next four keep `cohort_reclaims_own_quota` two-sided: what a cohort could reclaim is not taken from it.
  [[nodiscard]] bool keeps_own_quota(NodeId theirs) const {
    return cohorts_reclaim() && !tree.nodes[theirs].is_queue && !this->over(overlay, theirs);
  }

  // With the reservation in place, the node is within its quota for a needed pair that it uses.
  [[nodiscard]] bool within_quota_at(NodeId node, const Reservation& reservation) const {
    return std::ranges::any_of(reservation.quotas, [&](const ReservedQuota& quota) {
      const FlavorResourceId pair = tree.cells[quota.cell].pair;
      return std::ranges::find(memory.needed_pairs, pair) != memory.needed_pairs.end() &&
             !borrows(overlay, tree.find_cell(node, pair));
    });
  }
  [[nodiscard]] bool could_reclaim(ReservationId id, NodeId theirs) const {
    return cohorts_reclaim() && !tree.nodes[theirs].is_queue && within_quota_at(theirs, cache.reservation(id));
  }

  // Several victims together can take their side or their queue so far below its quota that one of them could reclaim.
  [[nodiscard]] bool invites_reclaim(const Targets& targets) {
    return std::ranges::any_of(targets, [&](const Target& target) {
      if (target.reason != PreemptionReason::kInCohortFairSharing) return false;
      const Reservation& victim = cache.reservation(target.reservation);
      const UsageOverlay::Mark mark = overlay.mark();
      overlay.add(victim.quotas);
      const bool reclaims =
          could_reclaim(target.reservation, this->branch_of(victim.queue)) || !this->over(overlay, victim.queue);
      overlay.roll_back(mark);
      return reclaims;
    });
  }

  // If the preemptor's side has the higher share and was not picked, it has nothing left to give, so neither share
  // can change in this pass, and everyone under `theirs` would fail either strategy. They are set aside unread. So are
  // its siblings, whose shares are no higher, unless the preemptor's side may reclaim from them.
  bool outweighs(NodeId theirs) {
    if (my_share(theirs) <= share(theirs)) return false;
    visit(within_quota_[tree.nodes[theirs].depth] ? theirs : tree.nodes[theirs].parent).dead = true;
    return true;
  }

  bool skip_to_fair_victim(NodeId queue, NodeId theirs, bool by_final_share) {
    const NodeShare mine = my_share(theirs);
    Visit& state = visit(queue);
    for (ReservationId too_large = kNone; state.next != kNone; advance(queue)) {
      if (could_reclaim(state.next, theirs)) continue;
      if (too_large == kNone || !holds_as_much(state.next, too_large)) {
        if (by_final_share ? mine <= share_without(state.next, theirs) : mine < share(theirs)) return true;
        too_large = state.next;
      }
      if (state.set_aside == kNone) state.set_aside = state.next;
      any_set_aside_ = true;
    }
    return false;
  }

  [[nodiscard]] bool holds_as_much(ReservationId one, ReservationId other) const {
    return std::ranges::equal(
        cache.reservation(one).quotas, cache.reservation(other).quotas,
        [](const ReservedQuota& a, const ReservedQuota& b) { return a.cell == b.cell && a.amount >= b.amount; });
  }

  [[nodiscard]] NodeShare share_without(ReservationId id, NodeId node) {
    const Reservation& reservation = cache.reservation(id);
    return (reservation.pods.size() == 1 ? share_after<false>(overlay, node, reservation.quotas)
                                         : share_by_trying<false>(overlay, node, reservation.quotas))
        .share;
  }

  // Returns whether the preemptor fits now.
  bool take_next(NodeId queue, PreemptionReason reason) {
    this->take(visit(queue).next, reason);
    if (has_room()) return true;
    advance(queue);
    move_path(queue);
    return false;
  }

  bool has_room() {
    for (const auto& [cell, amount] : goal.demand) {
      if (amount > 0 && overdrawn(overlay, cell)) return false;
    }
    const UsageOverlay::Mark mark = overlay.mark();
    overlay.track_shares(false);
    withdraw_demand();
    const bool enough = capacity.fits(goal.demand);
    overlay.track_shares(true);
    overlay.roll_back(mark);
    return enough;
  }

  void withdraw_demand() {
    for (const auto& [cell, amount] : goal.demand) {
      // A negative amount went to the queue alone, and must not come back from the cohorts.
      if (amount > 0) overlay.remove(cell, amount);
    }
  }

  [[nodiscard]] const PriorityLimit& limit(NodeId queue) const {
    return queue == info.queue ? this->own_limit : this->foreign_limit;
  }

  void advance(NodeId queue) {
    Visit& state = visit(queue);
    state.next = this->candidate_after(state.next, limit(queue));
  }

  [[gnu::always_inline]] Visit& visit(NodeId node) {
    Visit& state = visits_[node];
    if (state.search != search_ || state.pass != pass_) begin_visit(node, state);
    return state;
  }

  [[gnu::noinline]] void begin_visit(NodeId node, Visit& state) {
    const bool is_queue = tree.nodes[node].is_queue;
    if (state.search != search_) {
      state = {.search = search_};
      if (is_queue && (node == info.queue || this->over(cache, node)))
        state.next = this->first_candidate(node, limit(node));
    }
    state.pass = pass_;
    state.dead = false;
    state.picked = kNone;
    if (!is_queue) {
      state.next_child =
          this->foreign_limit.below == PriorityLimit::kNobody ? kNone : cache.candidates(node).borrowers.first();
    } else if (state.set_aside != kNone) {
      state.next = state.set_aside;
    }
  }

  void move_path(NodeId node) {
    for (; tree.nodes[node].parent != kNone; node = tree.nodes[node].parent) {
      Visit& state = visit(node);
      state.share = share_of(overlay, node);
      if (!std::exchange(state.moved, true))
        state.next_moved = std::exchange(visit(tree.nodes[node].parent).first_moved, node);
    }
  }

  [[nodiscard]] const NodeShare& share(NodeId node) const {
    const Visit& state = visits_[node];
    return state.search == search_ && state.moved ? state.share : cache.candidates(node).share;
  }
  [[nodiscard]] const NodeShare& my_share(NodeId theirs) const { return share(memory.path[tree.nodes[theirs].depth]); }

  struct Choice {
    NodeId child = kNone;
    ReservationId reservation = kNone;
    const NodeShare* share = nullptr;
  };

  // Returns its queue. All that a turn changes lies on the path from there.
  NodeId unpick(ReservationId id) {
    const NodeId queue = cache.reservation(id).queue;
    for (NodeId node = tree.nodes[queue].parent; node != kNone; node = tree.nodes[node].parent)
      visits_[node].picked = kNone;
    return queue;
  }

  // The next candidate of the queue that the descent from `node` ends at.
  [[gnu::always_inline]] ReservationId pick(NodeId node) {
    Visit& state = visit(node);
    if (state.dead) return kNone;
    if (tree.nodes[node].is_queue) return state.next;
    return state.picked != kNone ? state.picked : pick_among_children(state);
  }

  [[gnu::noinline]] ReservationId pick_among_children(Visit& state) {
    Choice best;
    for (NodeId child = state.first_moved; child != kNone; child = visits_[child].next_moved) {
      const NodeShare& now = visits_[child].share;
      if ((now.borrowing || this->on_path(child)) && (best.child == kNone || now >= *best.share))
        consider(child, now, best);
    }
    for (NodeId child = state.next_child; child != kNone;) {
      const CandidateList& listed = cache.candidates(child);
      if (best.child != kNone && ends_list(child, listed, best)) break;
      const bool borrows_elsewhere = tree.nodes[child].is_queue && !this->over(cache, child);
      const bool gives = !borrows_elsewhere && !visit(child).moved && consider(child, listed.share, best);
      if (!gives && child == state.next_child) state.next_child = listed.links.next;
      child = listed.links.next;
    }
    state.dead = best.child == kNone;
    return state.picked = best.reservation;
  }

  // Whether nothing from `child` on, in the cache's list, can beat `best`.
  [[nodiscard, gnu::always_inline]] bool ends_list(NodeId child, const CandidateList& listed,
                                                   const Choice& best) const {
    if (listed.share != *best.share) return listed.share < *best.share;
    return tree.nodes[child].is_queue &&
           (!tree.nodes[best.child].is_queue ||
            (best.child != info.queue && cache.taken_before(best.reservation, listed.first)));
  }

  // Requires that the child's share is no lower than that of `best`. Returns whether it has a candidate.
  [[gnu::always_inline]] bool consider(NodeId child, const NodeShare& its_share, Choice& best) {
    const Choice choice{child, pick(child), &its_share};
    if (choice.reservation == kNone) return false;
    if (best.child == kNone || its_share != *best.share || wins_tie(choice, best)) best = choice;
    return true;
  }

  [[nodiscard, gnu::noinline]] bool wins_tie(const Choice& a, const Choice& b) const {
    if (tree.nodes[a.child].is_queue != tree.nodes[b.child].is_queue) return tree.nodes[b.child].is_queue;
    const Reservation& first = cache.reservation(a.reservation);
    const Reservation& second = cache.reservation(b.reservation);
    const bool second_is_own = second.queue == info.queue;
    if (first.evicted == second.evicted && (first.queue == info.queue) != second_is_own) return second_is_own;
    return cache.taken_before(a.reservation, b.reservation);
  }

  [[nodiscard]] Fate foreign_fate(const Reservation& reservation) const {
    if (!this->over(cache, reservation.queue)) return Fate::kNotBorrowing;
    if (cohorts_reclaim() && !this->over(cache, this->branch_of(reservation.queue))) return Fate::kNotBorrowing;
    Fate result = Fate::kShare;
    for (NodeId node = reservation.queue; !this->on_path(node); node = tree.nodes[node].parent) {
      if (!cache.candidates(node).share.borrowing) return Fate::kNotBorrowing;
      if (!share(node).borrowing) result = Fate::kGaveEnough;
    }
    return result;
  }

  IdVector<NodeId, Visit>& visits_;
  const std::uint64_t search_;
  std::uint8_t pass_ = 1;
  bool any_set_aside_ = false;               // after a look at it: those that were outweighed would be so again
  std::bitset<kMaxDepth + 1> within_quota_;  // by depth: that node of the preemptor's path would not borrow
};

}  // namespace allot::detail
