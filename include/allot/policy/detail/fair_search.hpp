// The victim search with fair sharing (docs/rules/preemption.md 6).
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "allot/policy/detail/search.hpp"

namespace allot::detail {

/// What one search knows of a node that it has looked at.
struct Visit {
  std::uint64_t search = 0;
  NodeShare share{};       ///< Only for a node that has `moved`.
  Id next = kNone;         ///< A queue's next candidate; a cohort's first listed child that is still of interest.
  Id set_aside = kNone;    ///< A queue's first candidate that failed the first pass.
  Id first_moved = kNone;  ///< A cohort's children that have moved, linked by `next_moved`.
  Id next_moved = kNone;
  std::uint8_t pass = 0;
  bool moved = false;  ///< Its usage has changed, so its place in the ledger's list no longer holds.
  bool dead = false;   ///< It has nothing more to give in this pass.
};

struct FairMemory {
  std::vector<Visit> visits;
  std::uint64_t searches = 0;
};

/// The ledger lists each cohort's borrowers by share. Only the preemptor's path and the victims' paths differ from
/// that, so a pick reads the front of each list and those few.
template <class Probe>
class FairSearch : Search<Probe> {
  using Base = Search<Probe>;
  using Base::applicant, Base::depth, Base::goal, Base::layout, Base::ledger, Base::memory, Base::options, Base::trial;

 public:
  FairSearch(const Ledger& books_ledger, const Options& settings, const Applicant& preemptor, const Goal& wanted,
             SearchMemory& buffers, FairMemory& own, Probe& hooks)
      : Base(books_ledger, settings, preemptor, wanted, buffers, hooks), visits_(own.visits), search_(++own.searches) {
    if (visits_.size() < layout.nodes.size()) visits_.resize(layout.nodes.size());
  }

  /// If there are targets, leaves them removed from the trial. The caller rolls back.
  void run(Targets& targets) {
    trial.add(goal.demand);
    move_path(applicant.queue);
    for (int at = depth; at > 0; --at) {
      const bool counts = at == depth || options.improvements.cohort_reclaims_own_quota;
      within_quota_[static_cast<std::size_t>(at)] =
          counts && !this->over(trial, memory.path[static_cast<std::size_t>(at)]);
    }
    const FairStrategy strategy = options.fair_sharing->strategy;
    if (first_pass(strategy != FairStrategy::kLessThanInitialShare) ||
        (strategy == FairStrategy::kBoth && second_pass())) {
      this->ignore_shares();
      withdraw_demand();
      this->fill_back([&] { return fits(trial, goal.demand); }, targets);
    }
    this->report(targets, [&](const Holder& holder) { return foreign_fate(holder); });
  }

 private:
  bool first_pass(bool by_final_share) {
    for (Id holder = pick(memory.path[0]); holder != kNone; holder = pick(memory.path[0])) {
      const Id queue = ledger.holder(holder).queue;
      if (queue == applicant.queue) {
        if (take_next(queue, PreemptionReason::kInClusterQueue)) return true;
        continue;
      }
      const Id theirs = this->branch_of(queue);
      if (reclaims_from(theirs)) {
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
    for (Id holder = pick(memory.path[0]); holder != kNone; holder = pick(memory.path[0])) {
      const Id queue = ledger.holder(holder).queue;
      const Id theirs = this->branch_of(queue);
      if (outweighs(theirs)) continue;
      visit(queue).dead = true;
      if (my_share(theirs) < share(theirs) && take_next(queue, PreemptionReason::kInCohortFairSharing)) return true;
    }
    return false;
  }

  [[nodiscard]] bool reclaims_from(Id theirs) const {
    return within_quota_[static_cast<std::size_t>(depth)] ||
           (within_quota_[layout.nodes[theirs].depth] && this->over(trial, theirs));
  }

  // If the preemptor's side has the higher share and was not picked, it has nothing left to give, so neither share
  // can change in this pass, and everyone under `theirs` would fail either strategy. They are set aside unread.
  bool outweighs(Id theirs) { return visit(theirs).dead = my_share(theirs) > share(theirs); }

  bool skip_to_fair_victim(Id queue, Id theirs, bool by_final_share) {
    const NodeShare mine = my_share(theirs);
    Visit& state = visit(queue);
    for (; state.next != kNone; advance(queue)) {
      if (by_final_share ? mine <= share_without(state.next, theirs) : mine < share(theirs)) return true;
      if (state.set_aside == kNone) state.set_aside = state.next;
    }
    return false;
  }

  [[nodiscard]] NodeShare share_without(Id holder, Id node) {
    const Trial::Mark mark = trial.mark();
    trial.remove(ledger.holder(holder).holdings);
    const NodeShare result = share_of(trial, node);
    trial.roll_back(mark);
    return result;
  }

  // Returns whether the preemptor fits now.
  bool take_next(Id queue, PreemptionReason reason) {
    this->take(visit(queue).next, reason);
    const Trial::Mark mark = trial.mark();
    trial.track_shares(false);
    withdraw_demand();
    const bool enough = fits(trial, goal.demand);
    trial.track_shares(true);
    trial.roll_back(mark);
    if (!enough) {
      advance(queue);
      move_path(queue);
    }
    return enough;
  }

  void withdraw_demand() {
    for (const auto& [cell, amount] : goal.demand) {
      // A negative amount went to the queue alone, and must not come back from the cohorts.
      if (amount > 0) trial.remove(cell, amount);
    }
  }

  [[nodiscard]] const Reach& reach(Id queue) const {
    return queue == applicant.queue ? this->own_reach : this->foreign_reach;
  }

  void advance(Id queue) {
    Visit& state = visit(queue);
    state.next = this->next_candidate(ledger.holder(state.next).links.next, reach(queue));
  }

  [[gnu::always_inline]] Visit& visit(Id node) {
    Visit& state = visits_[node];
    if (state.search != search_ || state.pass != pass_) begin_visit(node, state);
    return state;
  }

  [[gnu::noinline]] void begin_visit(Id node, Visit& state) {
    const bool is_queue = layout.nodes[node].is_queue;
    if (state.search != search_) {
      state = {.search = search_};
      if (is_queue && (node == applicant.queue || this->over(ledger, node)))
        state.next = this->first_candidate(node, reach(node));
    }
    state.pass = pass_;
    state.dead = false;
    if (!is_queue) {
      state.next = this->foreign_reach.below == Reach::kNobody ? kNone : ledger.exposure(node).members.first();
    } else if (state.set_aside != kNone) {
      state.next = state.set_aside;
    }
  }

  void move_path(Id node) {
    for (; layout.nodes[node].parent != kNone; node = layout.nodes[node].parent) {
      Visit& state = visit(node);
      state.share = share_of(trial, node);
      if (!std::exchange(state.moved, true))
        state.next_moved = std::exchange(visit(layout.nodes[node].parent).first_moved, node);
    }
  }

  [[nodiscard]] const NodeShare& share(Id node) const {
    const Visit& state = visits_[node];
    return state.search == search_ && state.moved ? state.share : ledger.exposure(node).share;
  }
  [[nodiscard]] const NodeShare& my_share(Id theirs) const { return share(memory.path[layout.nodes[theirs].depth]); }

  struct Choice {
    Id child = kNone;
    Id holder = kNone;
  };

  // The next candidate of the queue that the descent from `node` ends at.
  [[gnu::noinline]] Id pick(Id node) {
    Visit& state = visit(node);
    if (state.dead) return kNone;
    if (layout.nodes[node].is_queue) return state.next;
    Choice best;
    for (Id child = state.next; child != kNone; child = ledger.exposure(child).links.next) {
      if (best.child != kNone && ends_list(child, best)) break;
      const bool gives = !visit(child).moved && consider(child, best);
      if (!gives && child == state.next) state.next = ledger.exposure(child).links.next;
    }
    for (Id child = state.first_moved; child != kNone; child = visits_[child].next_moved) {
      const bool live = visits_[child].share.borrowing || this->on_path(child);
      if (live && (best.child == kNone || share(child) >= share(best.child))) consider(child, best);
    }
    state.dead = best.child == kNone;
    return best.holder;
  }

  // Whether nothing from `child` on, in the ledger's list, can beat `best`.
  [[nodiscard]] bool ends_list(Id child, const Choice& best) const {
    const Exposure& listed = ledger.exposure(child);
    if (listed.share != share(best.child)) return true;
    return layout.nodes[child].is_queue &&
           (!layout.nodes[best.child].is_queue || ledger.taken_before(best.holder, listed.first));
  }

  bool consider(Id child, Choice& best) {
    const Choice choice{child, pick(child)};
    if (choice.holder != kNone && (best.child == kNone || beats(choice, best))) best = choice;
    return choice.holder != kNone;
  }

  [[nodiscard]] bool beats(const Choice& a, const Choice& b) const {
    if (share(a.child) != share(b.child)) return share(a.child) > share(b.child);
    if (layout.nodes[a.child].is_queue != layout.nodes[b.child].is_queue) return layout.nodes[b.child].is_queue;
    const Holder& first = ledger.holder(a.holder);
    const Holder& second = ledger.holder(b.holder);
    const bool second_is_own = second.queue == applicant.queue;
    if (first.evicted == second.evicted && (first.queue == applicant.queue) != second_is_own) return second_is_own;
    return ledger.taken_before(a.holder, b.holder);
  }

  [[nodiscard]] Fate foreign_fate(const Holder& holder) const {
    if (!this->over(ledger, holder.queue)) return Fate::kNotBorrowing;
    Fate result = Fate::kShare;
    for (Id node = holder.queue; !this->on_path(node); node = layout.nodes[node].parent) {
      if (!ledger.exposure(node).share.borrowing) return Fate::kNotBorrowing;
      if (!share(node).borrowing) result = Fate::kGaveEnough;
    }
    return result;
  }

  std::vector<Visit>& visits_;
  const std::uint64_t search_;
  std::uint8_t pass_ = 1;
  std::bitset<kMaxDepth + 1> within_quota_;  // by depth: that node of the preemptor's path would not borrow
};

}  // namespace allot::detail
