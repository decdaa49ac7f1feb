// The victim search without fair sharing (docs/rules/preemption.md 4).
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "allot/policy/detail/search.hpp"

namespace allot::detail {

/// The classes H, P and S of the rules, in the order in which they are taken.
enum class CandidateClass : std::uint8_t { kAdvantage, kNoAdvantage, kOwnQueue };

/// A position in one of the ledger's ordered lists.
struct Lead {
  std::uint64_t rank;  ///< Eviction, class and priority of `holder`, in one number.
  Id holder;           ///< The candidate, or for a `node` the earliest that it could yield.
  Id node;             ///< A borrower in its parent's list; none for a candidate.
  CandidateClass kind;
};

struct ClassicalMemory {
  std::vector<Lead> leads;
  std::vector<CellAmount> rest;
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
    if (!may_succeed_without_borrowing()) {
      attempt(true, targets);
    } else if (policy.borrow_within_cohort != PreemptionPolicy::kNever || has_candidates(kAdvantage)) {
      if (!attempt(true, targets)) attempt(false, targets);
    } else if (!has_candidates(kNoAdvantage) || !attempt(false, targets)) {
      attempt(true, targets);
    }
    this->report(targets, [&](const Holder& holder) { return foreign_fate(holder, !targets.empty()); });
  }

 private:
  // The preemptor has the advantage at the ancestors of lesser depth than this.
  [[nodiscard]] int find_advantage(std::vector<CellAmount>& rest) const {
    rest.assign(goal.demand.begin(), goal.demand.end());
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
    leads_.clear();
    seed(kAdvantage);
    seed(kNoAdvantage);
    push(first_own_, kNone, kOwnQueue);
    const auto enough = [&] {
      return fits(trial, goal.demand) &&
             (borrowing || std::none_of(goal.demand.begin(), goal.demand.end(),
                                        [&](auto& d) { return would_borrow(trial, d.cell, d.amount); }));
    };
    for (Lead lead = next(); lead.holder != kNone; lead = next()) {
      const Holder& holder = ledger.holder(lead.holder);
      this->take(lead.holder, reason(lead.kind, holder));
      if (enough()) {
        this->fill_back(enough, targets);
        return true;
      }
      push(this->next_candidate(holder.links.next, reach(lead.kind)), kNone, lead.kind);
    }
    trial.roll_back();
    memory.taken.clear();
    return false;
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

  // The first from `node` on, in its parent's list, that is over its quota for a needed pair.
  void push_borrower(Id node, CandidateClass kind) {
    for (; node != kNone; node = ledger.exposure(node).links.next) {
      const Id first = ledger.exposure(node).first;
      if (reach(kind).ends_at(ledger.holder(first))) return;
      if (this->over(trial, node) && !this->on_path(node)) return push(first, node, kind);
    }
  }

  [[nodiscard]] auto later() const {
    return [this](const Lead& a, const Lead& b) {
      return a.rank != b.rank ? a.rank > b.rank : ledger.taken_before(b.holder, a.holder);
    };
  }

  void push(Id id, Id node, CandidateClass kind) {
    if (id == kNone) return;
    const Holder& holder = ledger.holder(id);
    const std::uint64_t tier = (holder.evicted ? 0U : 4U) + static_cast<unsigned>(kind);
    leads_.push_back({tier << 32U | static_cast<std::uint64_t>(holder.priority - Reach::kNobody), id, node, kind});
    std::push_heap(leads_.begin(), leads_.end(), later());
  }

  // Taking only lowers the usage, so what is no longer exposed never is again, and can be dropped whole.
  [[nodiscard]] Lead next() {
    while (!leads_.empty()) {
      std::pop_heap(leads_.begin(), leads_.end(), later());
      const Lead lead = leads_.back();
      leads_.pop_back();
      const Id owner = lead.node == kNone ? ledger.holder(lead.holder).queue : layout.nodes[lead.node].parent;
      if (!memory.taken.empty() && !exposed(trial, owner)) continue;
      if (lead.node == kNone) return lead;
      push_borrower(ledger.exposure(lead.node).links.next, lead.kind);
      if (layout.nodes[lead.node].is_queue) {
        push(this->first_candidate(lead.node, reach(lead.kind)), kNone, lead.kind);
      } else {
        push_borrower(ledger.exposure(lead.node).members.first(), lead.kind);
      }
    }
    return {0, kNone, kNone, kOwnQueue};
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

  std::vector<Lead>& leads_;
  const int advantage_depth_;
  const Id first_own_;
  Reach no_advantage_reach_;  // in the attempt at hand
  bool tried_without_borrowing_ = false;
};

}  // namespace allot::detail
