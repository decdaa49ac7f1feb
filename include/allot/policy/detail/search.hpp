// What the two victim searches share (docs/rules/preemption.md 1 to 3 and 4.3).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "allot/policy/detail/ask.hpp"
#include "allot/policy/detail/probe.hpp"
#include "allot/quota/detail/trial.hpp"

namespace allot::detail {

/// The priorities that a policy lets the preemptor take.
struct Reach {
  static constexpr std::int64_t kNobody = std::numeric_limits<std::int32_t>::min();
  static constexpr std::int64_t kEverybody = std::int64_t{std::numeric_limits<std::int32_t>::max()} + 1;

  std::int64_t below = kNobody;
  bool newer_equal = false;  ///< Also priority `below` itself, if it queued later than the preemptor.

  [[nodiscard]] static Reach of(PreemptionPolicy policy, std::int32_t priority) {
    if (policy == PreemptionPolicy::kNever) return {};
    if (policy == PreemptionPolicy::kAny) return {kEverybody};
    return {priority, policy == PreemptionPolicy::kLowerOrNewerEqualPriority};
  }

  /// From this `Seniority::rank` on, nobody is within reach.
  [[nodiscard]] std::uint64_t end() const { return Seniority::rank_of(false, below + (newer_equal ? 1 : 0)); }
};

/// What one search looks for.
struct Goal {
  std::span<const Id> needed{};  ///< Cells of the preemptor's queue.
  std::span<const CellAmount> demand{};
  bool joint = false;
};

struct SearchMemory {
  Trial trial;
  SmallVector<Target, 16> taken;
  std::vector<Id> ever_taken;  // only while tracing
  SmallVector<Id, 8> needed_pairs;
  std::array<Id, kMaxDepth + 1> path{};  // the preemptor's queue and its ancestors, by depth
};

template <class Probe>
class Search {
 protected:
  Search(const Ledger& books_ledger, const Options& settings, const Applicant& preemptor, const Goal& wanted,
         SearchMemory& buffers, Probe& hooks)
      : ledger(books_ledger),
        layout(ledger.layout()),
        options(settings),
        applicant(preemptor),
        goal(wanted),
        policy(layout.policies[applicant.queue].preemption),
        own_reach(Reach::of(policy.within_cluster_queue, applicant.priority)),
        foreign_reach(Reach::of(policy.reclaim_within_cohort, applicant.priority)),
        depth(layout.nodes[applicant.queue].depth),
        memory(buffers),
        trial(buffers.trial),
        probe(hooks) {
    trial.bind(ledger);
    memory.taken.clear();
    memory.ever_taken.clear();
    memory.needed_pairs.clear();
    for (const Id cell : goal.needed) {
      memory.needed_pairs.push_back(layout.cells[cell].pair);
      needed_bits |= pair_bit(layout.cells[cell].pair);
    }
    if (!ledger.fair()) ignore_shares();
    for (Id node = applicant.queue; node != kNone; node = layout.nodes[node].parent) {
      memory.path[layout.nodes[node].depth] = node;
    }
  }

  /// Shares depend on every pair. Without them, a search need only follow the pairs that it asks for.
  void ignore_shares() {
    trial.track_shares(false);
    watched_bits_ = needed_bits;
    for (const CellAmount& asked : goal.demand) watched_bits_ |= pair_bit(layout.cells[asked.cell].pair);
  }

  [[nodiscard]] bool on_path(Id node) const {
    const int at = layout.nodes[node].depth;
    return at <= depth && memory.path[static_cast<std::size_t>(at)] == node;
  }

  /// The node just below the lowest cohort that holds both `node` and the preemptor.
  [[nodiscard]] Id branch_of(Id node) const {
    while (!on_path(layout.nodes[node].parent)) node = layout.nodes[node].parent;
    return node;
  }

  /// Whether the node is over its quota for a needed pair.
  [[nodiscard]] bool over(const Ledger& usage, Id node) const {
    if ((usage.exposure(node).borrowed_bits & needed_bits) == 0) return false;
    return usage.pair_bits_are_exact() || over<Ledger>(usage, node);
  }
  template <Usage U>
  [[nodiscard]] bool over(const U& usage, Id node) const {
    for (const Id pair : memory.needed_pairs) {
      const Id cell = layout.find_cell(node, pair);
      if (cell != kNone && borrows(usage, cell)) return true;
    }
    return false;
  }

  /// The first holder from `id` on, in its queue's order, that may be taken.
  [[nodiscard, gnu::flatten, gnu::noinline]] Id next_candidate(Id id, const Reach& reach) const {
    const std::uint64_t end = reach.end();
    while (id != kNone) {
      const Holder& holder = ledger.holder(id);
      if (holder.seniority.rank >= end) return kNone;
      if (uses_needed(holder) && !protection(holder, reach)) return id;
      id = holder.links.next;
    }
    return kNone;
  }
  [[nodiscard]] Id first_candidate(Id queue, const Reach& reach) const {
    return next_candidate(ledger.exposure(queue).members.first(), reach);
  }

  void take(Id holder, PreemptionReason reason) {
    for_each_watched(holder, [&](const Holding& holding) { trial.remove(holding.cell, holding.amount); });
    memory.taken.push_back({holder, reason});
    if (tracing(probe)) memory.ever_taken.push_back(holder);
  }

  /// Spares whom it can. The targets stay removed from the trial.
  template <class Fits>
  void fill_back(const Fits& still_fits, Targets& targets) {
    const Target* target = memory.taken.end() - 1;
    targets.push_back(*target);
    while (target != memory.taken.begin()) {
      --target;
      const Trial::Mark mark = trial.mark();
      for_each_watched(target->holder, [&](const Holding& holding) { trial.add(holding.cell, holding.amount); });
      if (still_fits()) continue;
      trial.roll_back(mark);
      targets.push_back(*target);
    }
  }

  /// Tells the tracer of everyone who uses a needed pair. A search never looks at most of them, so the tests that it
  /// applies lazily are applied here to all. `foreign_fate` adds those that are particular to the search.
  template <class ForeignFate>
  void report([[maybe_unused]] const Targets& targets, [[maybe_unused]] const ForeignFate& foreign_fate) {
    if constexpr (Probe::kTraces) {
      if (!probe.tracing) return;
      std::vector<CellAmount> needed;
      for (const Id cell : goal.needed) needed.push_back({cell, 0});
      for (CellAmount& entry : needed) {
        for (const CellAmount& asked : goal.demand) entry.amount += asked.cell == entry.cell ? asked.amount : 0;
      }
      probe.trace(SearchTrace{named(layout, needed), goal.joint, !targets.empty()});
      std::sort(memory.ever_taken.begin(), memory.ever_taken.end());
      const Id root = memory.path[0];
      for (Id queue = layout.first_queue(root); queue != kNone; queue = layout.next_queue(queue, root)) {
        for (Id id = ledger.exposure(queue).members.first(); id != kNone; id = ledger.holder(id).links.next) {
          if (uses_needed(ledger.holder(id))) probe.trace(ledger.holder(id), fate(id, targets, foreign_fate));
        }
      }
    }
  }

  const Ledger& ledger;
  const Layout& layout;
  const Options& options;
  const Applicant& applicant;
  const Goal& goal;
  const Preemption& policy;
  const Reach own_reach;
  const Reach foreign_reach;
  const int depth;
  SearchMemory& memory;
  Trial& trial;
  Probe& probe;
  std::uint64_t needed_bits = 0;

 private:
  template <class Visitor>
  void for_each_watched(Id holder, const Visitor& visit) const {
    for (const Holding& holding : ledger.holder(holder).holdings) {
      if ((pair_bit(layout.cells[holding.cell].pair) & watched_bits_) != 0) visit(holding);
    }
  }

  [[nodiscard]] bool uses_needed(const Holder& holder) const {
    if ((holder.pair_bits & needed_bits) == 0) return false;
    if (ledger.pair_bits_are_exact()) return true;
    const auto& pairs = memory.needed_pairs;
    return std::any_of(holder.holdings.begin(), holder.holdings.end(), [&](const Holding& holding) {
      return std::find(pairs.begin(), pairs.end(), layout.cells[holding.cell].pair) != pairs.end();
    });
  }

  [[nodiscard]] std::optional<Fate> protection(const Holder& holder, const Reach& reach) const {
    const bool newer = reach.newer_equal && holder.priority == reach.below && holder.queued_at > applicant.queued_at;
    if (holder.priority >= reach.below && !newer) return Fate::kPriority;
    if (!holder.evicted) {
      const Seconds shelter = options.improvements.minimum_runtime;
      if (shelter.count() > 0 && holder.admitted && applicant.now < after(holder.admitted_at, shelter))
        return Fate::kTooYoung;
      for (const Id slot : applicant.evicted_before) {
        if (slot == holder.slot) return Fate::kEvictedBefore;
      }
    }
    return probe.allows(holder) ? std::nullopt : std::optional(Fate::kVetoed);
  }

  template <class ForeignFate>
  [[nodiscard]] Fate fate(Id id, const Targets& targets, const ForeignFate& foreign_fate) const {
    if (std::any_of(targets.begin(), targets.end(), [&](const Target& t) { return t.holder == id; }))
      return Fate::kVictim;
    if (std::binary_search(memory.ever_taken.begin(), memory.ever_taken.end(), id)) {
      return targets.empty() ? Fate::kNotEnough : Fate::kSpared;
    }
    const Holder& holder = ledger.holder(id);
    const bool own = holder.queue == applicant.queue;
    const Fate particular = own ? Fate::kNotReached : foreign_fate(holder);
    // No policy would give the preemptor a workload that is within its own quota, so that is the better reason.
    if (particular == Fate::kNotBorrowing) return particular;
    if (layout.nodes[holder.queue].inactive) return Fate::kInactiveQueue;
    if ((own ? policy.within_cluster_queue : policy.reclaim_within_cohort) == PreemptionPolicy::kNever)
      return Fate::kPolicyNever;
    if (const auto reason = protection(holder, own ? own_reach : foreign_reach)) return *reason;
    return targets.empty() || particular == Fate::kWouldBorrow ? particular : Fate::kNotReached;
  }

  std::uint64_t watched_bits_ = ~std::uint64_t{0};
};

}  // namespace allot::detail
