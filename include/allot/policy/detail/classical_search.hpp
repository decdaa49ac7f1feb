// The victim search without fair sharing (docs/rules/preemption.md 4).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "allot/base/detail/prefetch.hpp"
#include "allot/policy/detail/search.hpp"

namespace allot::detail {

/// The classes H, P and S of the rules, in the order in which they are taken.
enum class CandidateClass : std::uint8_t { kAdvantage, kNoAdvantage, kOwnQueue };

/// A position in one of the ledger's ordered lists.
struct Lead {
  static constexpr unsigned kKindShift = 36;

  Seniority seniority;  ///< Of `holder`, with its class added to the rank.
  Id holder;            ///< The candidate, or for a `node` the earliest that it could yield.
  Id node;              ///< A borrower in its parent's list; none for a candidate.

  [[nodiscard]] CandidateClass kind() const { return static_cast<CandidateClass>(seniority.rank >> kKindShift & 3U); }
};

struct ClassicalMemory {
  SmallVector<Lead, 32> leads;
  SmallVector<CellAmount, 8> rest;
};

/// Kueue gathers and sorts all candidates. Here they come out of a merge of lists that are in order already, and a
/// subtree is opened only when its earliest holder is next. The cost goes by the candidates used, not by the tree.
template <class Probe>
class ClassicalSearch : Search<Probe> {
  using Base = Search<Probe>;
  using Base::applicant, Base::depth, Base::goal, Base::layout, Base::ledger, Base::memory, Base::policy, Base::trial;
  using enum CandidateClass;

 public:
  ClassicalSearch(const Ledger& books_ledger, const Options& settings, const Applicant& preemptor, const Goal& wanted,
                  SearchMemory& buffers, ClassicalMemory& own, Probe& hooks)
      : Base(books_ledger, settings, preemptor, wanted, buffers, hooks),
        leads_(own.leads),
        advantage_depth_(find_advantage(own.rest)),
        first_own_(this->first_candidate(applicant.queue, this->own_reach)) {}

  /// Leaves the targets removed from the trial, for the caller to look at and roll back.
  void run(Targets& targets) {
    const bool has_two_attempts = may_succeed_without_borrowing();
    if (has_two_attempts && (policy.borrow_within_cohort != PreemptionPolicy::kNever || has_candidates(kAdvantage))) {
      if (!attempt(true, targets)) attempt(false, targets);
    } else if (!has_two_attempts || !has_candidates(kNoAdvantage) || !attempt(false, targets)) {
      attempt(true, targets);
    }
    this->report(targets, [&](const Holder& holder) { return foreign_fate(holder, !targets.empty()); });
  }

 private:
  // The preemptor has the advantage at the ancestors of lesser depth than this.
  [[nodiscard]] int find_advantage(SmallVector<CellAmount, 8>& rest) const {
    rest.assign(goal.demand);
    for (int at = depth; at > 0; --at) {
      if (std::none_of(rest.begin(), rest.end(), [&](auto& r) { return would_borrow(ledger, r.cell, r.amount); }))
        return at;
      for (CellAmount& entry : rest) {
        const Cell& cell = layout.cells[entry.cell];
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
                    [&](auto& d) { return d.amount > layout.cells[d.cell].total; })) {
      return false;
    }
    return policy.borrow_within_cohort != PreemptionPolicy::kNever ||
           std::all_of(goal.needed.begin(), goal.needed.end(),
                       [&](Id c) { return ledger.use(c) < layout.cells[c].total; });
  }

  [[nodiscard]] Reach low_reach() const {
    if (policy.borrow_within_cohort == PreemptionPolicy::kNever) return {};
    const auto& threshold = policy.max_priority_threshold;
    return {std::min<std::int64_t>(applicant.priority, threshold ? std::int64_t{*threshold} + 1 : Reach::kEverybody)};
  }

  [[nodiscard]] const Reach& reach(CandidateClass kind) const {
    if (kind == kOwnQueue) return this->own_reach;
    return kind == kAdvantage ? this->foreign_reach : no_advantage_reach_;
  }

  bool has_candidates(CandidateClass kind) {
    no_advantage_reach_ = this->foreign_reach;
    leads_.clear();
    seed(kind);
    return next().holder != kNone;
  }

  bool attempt(bool borrowing, Targets& targets) {
    no_advantage_reach_ = borrowing ? low_reach() : this->foreign_reach;
    tried_without_borrowing_ |= !borrowing;
    if (!borrowing && !ledger.holder(first_own_).evicted && !tracing(this->probe)) {
      if (const auto found = attempt_own_first(targets)) return *found;
    }
    seed_all(true);
    const auto enough = [&] { return (borrowing || within_nominal()) && has_room(); };
    if (take_until(enough, targets)) return true;
    trial.roll_back();
    return false;
  }

  // Without borrowing, the rules take every other queue's candidate before the first own one, and then put back all
  // but the earliest that the room needs. Choosing the own ones first gives the same targets without the detour,
  // provided that those others suffice. If they do not, there is no answer yet.
  std::optional<bool> attempt_own_first(Targets& targets) {
    leads_.clear();
    push_candidate(first_own_, kOwnQueue);
    const bool gets_within_nominal = take_until([&] { return within_nominal(); }, targets);
    if (gets_within_nominal) {
      if (has_room()) return true;
      seed_all(false);
      if (take_until([&] { return has_room(); }, targets)) return true;
    }
    trial.roll_back();
    targets.clear();
    return gets_within_nominal ? std::nullopt : std::optional(false);
  }

  // Takes candidates in order, and once there are enough, fills back.
  template <class Enough>
  bool take_until(const Enough& enough, Targets& targets) {
    bool found = false;
    for (Candidate lead = next(); lead.holder != kNone; lead = next()) {
      const Holder& holder = ledger.holder(lead.holder);
      this->take(lead.holder, reason(lead.kind, holder));
      found = enough();
      if (found) break;
      push_candidate(this->next_candidate(holder.links.next, reach(lead.kind)), lead.kind);
    }
    if (found) this->fill_back(enough, targets);
    memory.taken.clear();
    return found;
  }

  [[nodiscard, gnu::flatten, gnu::noinline]] bool has_room() const { return fits(trial, goal.demand); }
  [[nodiscard]] bool within_nominal() const {
    return std::none_of(goal.demand.begin(), goal.demand.end(),
                        [&](auto& d) { return would_borrow(trial, d.cell, d.amount); });
  }

  void seed_all(bool with_own) {
    leads_.clear();
    seed(kAdvantage);
    seed(kNoAdvantage);
    if (with_own) push_candidate(first_own_, kOwnQueue);
  }

  [[nodiscard]] PreemptionReason reason(CandidateClass kind, const Holder& holder) const {
    if (kind == kOwnQueue) return PreemptionReason::kInClusterQueue;
    return kind == kNoAdvantage && holder.priority < low_reach().below
               ? PreemptionReason::kInCohortReclaimWhileBorrowing
               : PreemptionReason::kInCohortReclamation;
  }

  void seed(CandidateClass kind) {
    if (reach(kind).below == Reach::kNobody) return;
    const int end = kind == kAdvantage ? advantage_depth_ : depth;
    for (int at = kind == kAdvantage ? 0 : advantage_depth_; at < end; ++at) {
      push_borrower(ledger.exposure(memory.path[static_cast<std::size_t>(at)]).members.first(), kind);
    }
  }

  // The first from `node` on, in its parent's list, that is over its quota for a needed pair before anyone is taken.
  [[gnu::flatten, gnu::noinline]] void push_borrower(Id node, CandidateClass kind) {
    const std::uint64_t end = reach(kind).end();
    while (node != kNone) {
      const Exposure& listed = ledger.exposure(node);
      if (listed.seniority.rank >= end) return;
      if (this->over(ledger, node) && !this->on_path(node)) {
        if (layout.nodes[node].is_queue) prefetch(ledger.holder(listed.first));
        return push(listed.seniority, listed.first, node, kind);
      }
      node = listed.links.next;
    }
  }

  [[gnu::flatten, gnu::noinline]] void push_candidate(Id holder, CandidateClass kind) {
    if (holder != kNone) push(ledger.holder(holder).seniority, holder, kNone, kind);
  }

  // The leads are sorted, the next one last. There are few, and a new one mostly belongs near that end.
  void push(Seniority own, Id holder, Id node, CandidateClass kind) {
    own.rank += std::uint64_t{static_cast<std::uint8_t>(kind)} << Lead::kKindShift;
    Lead* place = &leads_.emplace_back();
    for (const Lead* first = leads_.begin(); place != first; --place) {
      const Lead& other = place[-1];
      if (!other.seniority.before(own, [&] { return ledger.breaks_tie(other.holder, holder); })) break;
      *place = other;
    }
    place->seniority = own;
    place->holder = holder;
    place->node = node;
  }

  struct Candidate {
    Id holder = kNone;
    CandidateClass kind = kOwnQueue;
  };

  // Taking only lowers the usage, so what is no longer exposed never is again, and can be dropped whole.
  [[nodiscard, gnu::flatten, gnu::noinline]] Candidate next() {
    const bool untouched = memory.taken.empty();
    while (!leads_.empty()) {
      const Lead& lead = leads_.end()[-1];
      const Id node = lead.node;
      const Id holder = lead.holder;
      const CandidateClass kind = lead.kind();
      leads_.shrink_to(leads_.size() - 1);
      if (!untouched && !exposed(trial, node == kNone ? ledger.holder(holder).queue : layout.nodes[node].parent))
        continue;
      if (node == kNone) return {holder, kind};
      const Exposure& listed = ledger.exposure(node);
      push_borrower(listed.links.next, kind);
      if (!layout.nodes[node].is_queue) {
        push_borrower(listed.members.first(), kind);
        continue;
      }
      const Id candidate = this->next_candidate(holder, reach(kind));
      if (candidate == holder && (untouched || this->over(trial, node))) return {holder, kind};
      push_candidate(candidate, kind);
    }
    return {};
  }

  template <Usage U>
  [[nodiscard]] bool exposed(const U& usage, Id node) const {
    for (; !this->on_path(node); node = layout.nodes[node].parent) {
      if (!this->over(usage, node)) return false;
    }
    return true;
  }

  [[nodiscard]] Fate foreign_fate(const Holder& holder, bool found) const {
    if (!exposed(ledger, holder.queue)) return Fate::kNotBorrowing;
    const bool advantage = layout.nodes[this->branch_of(holder.queue)].depth <= advantage_depth_;
    const bool usable = advantage || holder.priority < low_reach().below || (tried_without_borrowing_ && found);
    return usable ? Fate::kGaveEnough : Fate::kWouldBorrow;
  }

  SmallVector<Lead, 32>& leads_;
  const int advantage_depth_;
  const Id first_own_;
  Reach no_advantage_reach_;  // in the attempt at hand
  bool tried_without_borrowing_ = false;
};

}  // namespace allot::detail
