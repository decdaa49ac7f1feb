// The victim search without fair sharing (docs/rules/preemption.md 4).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "allot/base/detail/prefetch.hpp"
#include "allot/policy/detail/preemption/search.hpp"

namespace allot::detail {

/// The classes H, P and S of the rules, in the order in which they are taken.
enum class CandidateClass : std::uint8_t { kAdvantage, kNoAdvantage, kOwnQueue };

/// A position in one of the cache's ordered lists.
struct CandidateCursor {
  VictimOrderKey order;       ///< Of `reservation`, with its class added to the rank.
  ReservationId reservation;  ///< The candidate, or for a `node` the earliest that it could yield.
  NodeId node;                ///< A borrower in its parent's list; none for a candidate.

  [[nodiscard]] CandidateClass kind() const { return static_cast<CandidateClass>(order.search_class()); }
};

struct ClassicalMemory {
  SmallVector<CandidateCursor, 32> cursors;
  SmallVector<CellAmount, 8> rest;
};

/// Kueue gathers and sorts all candidates. Here they come out of a merge of lists that are in order already, and a
/// subtree is opened only when its earliest reservation is next. The cost goes by the candidates used, not by the tree.
template <class Probe>
class ClassicalSearch : Search<Probe> {
  using Base = Search<Probe>;
  using Base::capacity, Base::info, Base::depth, Base::goal, Base::tree, Base::cache, Base::memory, Base::policy,
      Base::overlay;
  using enum CandidateClass;

 public:
  ClassicalSearch(const QuotaCache& quota_cache, const Options& settings, const WorkloadInfo& preemptor,
                  const Goal& wanted, SearchMemory& buffers, ClassicalMemory& own, Probe& hooks)
      : Base(quota_cache, settings, preemptor, wanted, buffers, hooks),
        cursors_(own.cursors),
        advantage_depth_(find_advantage(own.rest)),
        first_own_(this->first_candidate(info.queue, this->own_limit)) {}

  /// Leaves the targets removed from the capacity, for the caller to look at and roll back.
  void run(Targets& targets) {
    const bool has_two_attempts = may_succeed_without_borrowing();
    if (has_two_attempts && (policy.borrow_within_cohort != PreemptionPolicy::kNever || has_candidates(kAdvantage))) {
      if (!attempt(true, targets)) attempt(false, targets);
    } else if (!has_two_attempts || !has_candidates(kNoAdvantage) || !attempt(false, targets)) {
      attempt(true, targets);
    }
    this->report(targets, [&](const Reservation& reservation) { return foreign_fate(reservation, !targets.empty()); });
  }

 private:
  // The preemptor has the advantage at the ancestors of lesser depth than this.
  [[nodiscard]] int find_advantage(SmallVector<CellAmount, 8>& rest) const {
    rest.assign(goal.demand);
    for (int at = depth; at > 0; --at) {
      if (std::none_of(rest.begin(), rest.end(), [&](auto& r) { return would_borrow(cache, r.cell, r.amount); }))
        return at;
      for (CellAmount& entry : rest) {
        const Cell& cell = tree.cells[entry.cell];
        entry = {cell.parent, surplus(entry.amount, surplus(cell.kept, cell.use))};
      }
    }
    return 0;
  }

  // With the advantage everywhere, that attempt has the same candidates as the other and a stricter test. Without
  // it the queue would borrow now, which only its own workloads leaving can change.
  [[nodiscard]] bool may_succeed_without_borrowing() const {
    if (advantage_depth_ == depth || first_own_ == kNone) return false;
    if (std::any_of(goal.demand.begin(), goal.demand.end(),
                    [&](auto& d) { return d.amount > tree.cells[d.cell].total; })) {
      return false;
    }
    return policy.borrow_within_cohort != PreemptionPolicy::kNever ||
           std::all_of(goal.needed.begin(), goal.needed.end(),
                       [&](CellId c) { return cache.use(c) < tree.cells[c].total; });
  }

  [[nodiscard]] PriorityLimit low_limit() const {
    if (policy.borrow_within_cohort == PreemptionPolicy::kNever) return {};
    const auto& threshold = policy.max_priority_threshold;
    return {
        std::min<std::int64_t>(info.priority, threshold ? std::int64_t{*threshold} + 1 : PriorityLimit::kEverybody)};
  }

  [[nodiscard]] const PriorityLimit& limit(CandidateClass kind) const {
    if (kind == kOwnQueue) return this->own_limit;
    return kind == kAdvantage ? this->foreign_limit : no_advantage_limit_;
  }

  bool has_candidates(CandidateClass kind) {
    no_advantage_limit_ = this->foreign_limit;
    cursors_.clear();
    seed(kind);
    return next().reservation != kNone;
  }

  bool attempt(bool borrowing, Targets& targets) {
    no_advantage_limit_ = borrowing ? low_limit() : this->foreign_limit;
    borrowing_ = borrowing;
    tried_without_borrowing_ |= !borrowing;
    if (!borrowing && capacity.quota_only() && !cache.reservation(first_own_).evicted && !tracing(this->probe)) {
      if (const auto found = attempt_own_first(targets)) return *found;
    }
    seed_all(true);
    const auto enough = [&] { return (borrowing || within_nominal()) && has_room(); };
    if (take_until(enough, targets)) return true;
    capacity.roll_back();
    return false;
  }

  // Without borrowing, the rules take every other queue's candidate before the first own one, and then put back all
  // but the earliest that the room needs. Choosing the own ones first gives the same targets without the detour,
  // provided that those others suffice. If they do not, there is no answer yet.
  std::optional<bool> attempt_own_first(Targets& targets) {
    cursors_.clear();
    push_candidate(first_own_, kOwnQueue);
    const bool gets_within_nominal = take_until([&] { return within_nominal(); }, targets);
    if (gets_within_nominal) {
      if (has_room()) return true;
      seed_all(false);
      if (take_until([&] { return has_room(); }, targets)) return true;
    }
    capacity.roll_back();
    targets.clear();
    return gets_within_nominal ? std::nullopt : std::optional(false);
  }

  // Takes candidates in order, and once there are enough, fills back.
  template <class Enough>
  bool take_until(const Enough& enough, Targets& targets) {
    bool found = false;
    for (Candidate candidate = next(); candidate.reservation != kNone; candidate = next()) {
      const Reservation& reservation = cache.reservation(candidate.reservation);
      this->take(candidate.reservation, reason(candidate.kind, reservation));
      found = enough();
      if (found ||
          this->gives_up([&](int at) { return limit(at < advantage_depth_ ? kAdvantage : kNoAdvantage); }, borrowing_))
        break;
      push_candidate(this->candidate_after(candidate.reservation, limit(candidate.kind)), candidate.kind);
    }
    if (found) this->fill_back(enough, targets);
    memory.taken.clear();
    return found;
  }

  [[nodiscard, gnu::flatten, gnu::noinline]] bool has_room() const { return capacity.fits(goal.demand); }
  [[nodiscard]] bool within_nominal() const {
    return std::none_of(goal.demand.begin(), goal.demand.end(),
                        [&](auto& d) { return would_borrow(overlay, d.cell, d.amount); });
  }

  void seed_all(bool with_own) {
    cursors_.clear();
    seed(kAdvantage);
    seed(kNoAdvantage);
    if (with_own) push_candidate(first_own_, kOwnQueue);
  }

  [[nodiscard]] PreemptionReason reason(CandidateClass kind, const Reservation& reservation) const {
    if (kind == kOwnQueue) return PreemptionReason::kInClusterQueue;
    return kind == kNoAdvantage && reservation.priority < low_limit().below
               ? PreemptionReason::kInCohortReclaimWhileBorrowing
               : PreemptionReason::kInCohortReclamation;
  }

  void seed(CandidateClass kind) {
    if (limit(kind).below == PriorityLimit::kNobody) return;
    const int end = kind == kAdvantage ? advantage_depth_ : depth;
    for (int at = kind == kAdvantage ? 0 : advantage_depth_; at < end; ++at) {
      push_borrower(cache.candidates(memory.path[static_cast<std::size_t>(at)]).borrowers.first(), kind);
    }
  }

  // The first from `node` on, in its parent's list, that is over its quota for a needed pair before anyone is taken.
  [[gnu::flatten, gnu::noinline]] void push_borrower(NodeId node, CandidateClass kind) {
    const std::uint64_t end = limit(kind).end();
    while (node != kNone) {
      const CandidateList& listed = cache.candidates(node);
      if (listed.order.rank >= end) return;
      if (this->over(cache, node) && !this->on_path(node)) {
        if (tree.nodes[node].is_queue) prefetch(cache.reservation(listed.first));
        return push(listed.order, listed.first, node, kind);
      }
      node = listed.links.next;
    }
  }

  [[gnu::flatten, gnu::noinline]] void push_candidate(ReservationId reservation, CandidateClass kind) {
    if (reservation != kNone) push(cache.reservation(reservation).order, reservation, kNone, kind);
  }

  // The cursors are sorted, the next one last. A new one mostly belongs near that end, but a deep tree has one for each
  // level, so among many its place is found by halving.
  void push(const VictimOrderKey& order, ReservationId reservation, NodeId node, CandidateClass kind) {
    constexpr std::size_t kFew = 16;
    const VictimOrderKey own = order.in_class(static_cast<std::uint8_t>(kind));
    const auto goes_later = [&](const CandidateCursor& other) {
      return !other.order.before(own, [&] { return cache.breaks_tie(other.reservation, reservation); });
    };
    CandidateCursor* place = &cursors_.emplace_back();
    if (cursors_.size() <= kFew) {
      for (; place != cursors_.begin() && !goes_later(place[-1]); --place) *place = place[-1];
    } else if (!goes_later(place[-1])) {
      CandidateCursor* const end = std::exchange(place, std::partition_point(cursors_.begin(), place, goes_later));
      std::move_backward(place, end, end + 1);
    }
    place->order = order;  // not `own`, which is still on its way to memory
    place->order.rank = own.rank;
    place->reservation = reservation;
    place->node = node;
  }

  struct Candidate {
    ReservationId reservation = kNone;
    CandidateClass kind = kOwnQueue;
  };

  // Taking only lowers the usage, so what is no longer exposed never is again, and can be dropped whole.
  [[nodiscard, gnu::flatten, gnu::noinline]] Candidate next() {
    const bool untouched = memory.taken.empty();
    while (!cursors_.empty()) {
      const CandidateCursor& cursor = cursors_.end()[-1];
      const NodeId node = cursor.node;
      const ReservationId reservation = cursor.reservation;
      const CandidateClass kind = cursor.kind();
      cursors_.shrink_to(cursors_.size() - 1);
      if (!untouched &&
          !exposed(overlay, node == kNone ? cache.reservation(reservation).queue : tree.nodes[node].parent))
        continue;
      if (node == kNone) return {reservation, kind};
      const CandidateList& listed = cache.candidates(node);
      push_borrower(listed.links.next, kind);
      if (!tree.nodes[node].is_queue) {
        push_borrower(listed.borrowers.first(), kind);
        continue;
      }
      const ReservationId candidate = this->first_candidate(node, limit(kind));
      if (candidate == reservation && (untouched || this->over(overlay, node))) return {reservation, kind};
      push_candidate(candidate, kind);
    }
    return {};
  }

  template <Usage U>
  [[nodiscard]] bool exposed(const U& usage, NodeId node) const {
    for (; !this->on_path(node); node = tree.nodes[node].parent) {
      if (!this->over(usage, node)) return false;
    }
    return true;
  }

  [[nodiscard]] Fate foreign_fate(const Reservation& reservation, bool found) const {
    if (!exposed(cache, reservation.queue)) return Fate::kNotBorrowing;
    const bool advantage = tree.nodes[this->branch_of(reservation.queue)].depth <= advantage_depth_;
    const bool usable = advantage || reservation.priority < low_limit().below || (tried_without_borrowing_ && found);
    return usable ? Fate::kGaveEnough : Fate::kWouldBorrow;
  }

  SmallVector<CandidateCursor, 32>& cursors_;
  const int advantage_depth_;
  const ReservationId first_own_;
  PriorityLimit no_advantage_limit_;  // in the attempt at hand
  bool borrowing_ = false;            // likewise
  bool tried_without_borrowing_ = false;
};

}  // namespace allot::detail
