// Choosing the flavor for one resource group of one pod set (docs/rules/flavors.md 5).
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/victim_finder.hpp"

namespace allot::detail {

/// One resource on one flavor.
struct Try {
  Id cell = kNone;
  Standing standing{};
  Amount extra = 0;    ///< The request, less what an old slice holds.
  Amount overall = 0;  ///< That, plus what earlier pod sets took of the pair.
};

struct ScanBuffers {
  std::vector<Try> tries;  // a row for each flavor
  std::array<Standing, kMaxFlavorsInGroup> verdicts{};

  void make_room(std::size_t size) {
    if (tries.size() < size) [[unlikely]] {
      grow(size);
    }
  }
  [[gnu::noinline]] void grow(std::size_t size) { tries.resize(size); }
};

struct ScanResult {
  Id winner = kNone;
  Id end = 0;                        ///< One past the last flavor visited.
  Fit fit = Fit::kFits;              ///< The winner's.
  Fit mildest_failure = Fit::kFits;  ///< Among the flavors that cannot fit; `kFits` if there were none.
};

/// Victim searches are what a scan costs, so it first judges every flavor without them. It searches only on flavors
/// that could still win, and only until they cannot.
template <class Probe>
class FlavorScan {
 public:
  FlavorScan(const Ledger& ledger, const Options& options, const Applicant& applicant, ScanBuffers& memory,
             VictimFinder<Probe>& finder, Probe& probe)
      : ledger_(ledger),
        layout_(ledger.layout()),
        options_(options),
        applicant_(applicant),
        memory_(memory),
        finder_(finder),
        probe_(probe) {}

  /// `earlier` is what the pod sets before this one take.
  [[nodiscard]] ScanResult run(const Scan& scan, const Want* wants, Id start, std::span<const CellAmount> earlier) {
    memory_.make_room(std::size_t{scan.flavors} * scan.wants.count);
    ScanResult result{.end = start};
    std::uint64_t unsearched = 0;
    bool decided = false;
    bool usable = false;
    while (!decided && result.end < scan.flavors) {
      const Id flavor = result.end++;
      Standing verdict = judge(scan, wants, flavor, earlier);
      const bool stops_to_preempt = fungibility().when_can_preempt == FlavorSearch::kMayStopSearch;
      if (verdict.fit > Fit::kNoCandidates) {
        if (result.mildest_failure == Fit::kFits || verdict.fit < result.mildest_failure)
          result.mildest_failure = verdict.fit;
        decided = (scan.malformed >> flavor & 1U) != 0;
      } else {
        usable = true;
        if (verdict.fit == Fit::kNoCandidates) {
          // Unless it may stop the scan, such a flavor matters only if none does.
          if (stops_to_preempt || tracing(probe_)) {
            verdict = search(scan, flavor, kHopeless);
          } else {
            unsearched |= std::uint64_t{1} << flavor;
          }
        }
        decided = (verdict.fit == Fit::kFits || (stops_to_preempt && verdict.fit != Fit::kNoCandidates)) &&
                  (verdict.height == 0 || fungibility().when_can_borrow == FlavorSearch::kMayStopSearch);
        if (decided) result.winner = flavor;
      }
      memory_.verdicts[flavor] = verdict;
    }
    if (!decided && usable) result.winner = best(scan, start, result.end, unsearched);
    if (result.winner != kNone) result.fit = memory_.verdicts[result.winner].fit;
    report(scan, start, result);
    return result;
  }

  /// Holds until the next `run`.
  [[nodiscard]] std::span<Try> row(const Scan& scan, Id flavor) const {
    return {memory_.tries.data() + std::size_t{flavor} * scan.wants.count, scan.wants.count};
  }

 private:
  static constexpr int kHopeless = 2 << 16;

  [[nodiscard]] const QueuePolicy& policy() const { return layout_.policies[applicant_.queue]; }
  [[nodiscard]] const Fungibility& fungibility() const { return policy().fungibility; }
  [[nodiscard]] bool by_height() const {
    return fungibility().preference == FlavorPreference::kPreemptionOverBorrowing;
  }

  // docs/rules/flavors.md 5.2. Lower is better.
  [[nodiscard]] int rank(const Standing& standing) const {
    const int kind = static_cast<int>(standing.fit);
    if (standing.fit > Fit::kNoCandidates) return kHopeless + kind;
    if (standing.fit == Fit::kNoCandidates) return (1 << 16) + standing.height;
    return by_height() ? standing.height << 8 | kind : kind << 8 | standing.height;
  }

  // Without searching: `kNoCandidates` stands for "needs preemption".
  [[nodiscard]] Standing judge(const Scan& scan, const Want* want, Id flavor, std::span<const CellAmount> earlier) {
    if ((scan.eligible >> flavor & 1U) == 0) return {Fit::kWrongFlavor};
    const Id* cells = &layout_.grids[scan.grid + flavor * scan.columns];
    const bool follows_others = applicant_.old_slice != kNone || !earlier.empty();
    Standing verdict;
    for (Try& attempt : row(scan, flavor)) {
      attempt.cell = cells[want->column];
      attempt.extra = attempt.overall = want->amount;
      Standing standing;
      ++want;
      if (follows_others && !count_others_in(scan.pod_set, earlier, attempt)) {
        standing.fit = Fit::kWrongFlavor;
      } else if (attempt.overall > layout_.cells[attempt.cell].potential) {
        standing.fit = Fit::kTooLarge;
      } else if (verdict.fit <= Fit::kNoCandidates || tracing(probe_)) {
        // Otherwise, nothing that the usage could show is a graver failure than the one that is known already.
        standing = judge(attempt.cell, attempt.overall);
      }
      attempt.standing = standing;
      verdict = {std::max(verdict.fit, standing.fit), std::max(verdict.height, standing.height)};
    }
    return verdict;
  }

  // Returns false if an old slice runs on another flavor.
  [[nodiscard, gnu::noinline]] bool count_others_in(std::uint8_t pod_set, std::span<const CellAmount> earlier,
                                                    Try& attempt) const {
    const bool same_flavor = applicant_.old_slice == kNone || deduct_old_slice(pod_set, attempt);
    attempt.overall = attempt.extra;
    for (const CellAmount& taken : earlier) {
      if (taken.cell == attempt.cell) attempt.overall = plus(attempt.extra, taken.amount);
    }
    return same_flavor;
  }

  [[nodiscard]] bool deduct_old_slice(std::uint8_t pod_set, Try& attempt) const {
    for (const Holding& held : ledger_.holder(applicant_.old_slice).holdings) {
      if (held.pod_set != pod_set || held.cell != attempt.cell) continue;
      attempt.extra = minus(attempt.extra, held.amount);
      return true;
    }
    return false;
  }

  [[nodiscard]] Standing judge(Id id, Amount amount) const {
    const auto [source, has_room] = supply(ledger_, id, amount);
    if (has_room) return {Fit::kFits, height_at(layout_, source)};
    if (amount <= layout_.cells[id].total || below_root(layout_, source) || seeks_victims_while_borrowing())
      return {Fit::kNoCandidates, height_at(layout_, source)};
    return {Fit::kMayNotPreempt};
  }

  [[nodiscard]] bool seeks_victims_while_borrowing() const {
    const Preemption& preemption = policy().preemption;
    return preemption.borrow_within_cohort != PreemptionPolicy::kNever ||
           (ledger_.fair() && preemption.reclaim_within_cohort != PreemptionPolicy::kNever) ||
           (options_.improvements.preempt_above_nominal && preemption.within_cluster_queue != PreemptionPolicy::kNever);
  }

  // No search can give a better verdict. A resource that would borrow still would after reclaiming from others.
  [[nodiscard]] Standing best_case(std::span<const Try> tries) const {
    const auto borrows = [](const Try& t) { return t.standing.fit != Fit::kFits && t.standing.height > 0; };
    if (std::none_of(tries.begin(), tries.end(), borrows)) return {Fit::kReclaims, 0};
    return by_height() ? Standing{Fit::kPreempts, 0} : Standing{Fit::kReclaims, 1};
  }

  // The flavor's verdict; or, as soon as it is known not to rank below `bar`, something that does not either.
  [[nodiscard, gnu::noinline]] Standing search(const Scan& scan, Id flavor, int bar) {
    Standing verdict = best_case(row(scan, flavor));
    for (Try& attempt : row(scan, flavor)) {
      if (rank(verdict) >= bar) break;
      if (attempt.standing.fit != Fit::kFits) {
        attempt.standing = finder_.consult({attempt.cell, attempt.overall}, attempt.standing.height);
      }
      if (rank(attempt.standing) > rank(verdict)) verdict = attempt.standing;
    }
    return verdict;
  }

  // The best verdict wins, and the earliest flavor wins a tie.
  [[nodiscard, gnu::noinline]] Id best(const Scan& scan, Id start, Id end, std::uint64_t unsearched) {
    if (end - start == 1) {
      if (unsearched != 0) memory_.verdicts[start] = search(scan, start, kHopeless);
      return start;
    }
    Id winner = kNone;
    int bar = kHopeless;
    // The most promising first: those that need no search, then those within the queue's own quota.
    std::array<std::uint64_t, 3> rounds{};
    for (Id flavor = start; flavor < end; ++flavor) {
      const std::uint64_t bit = std::uint64_t{1} << flavor;
      rounds[(unsearched & bit) == 0 ? 0 : (memory_.verdicts[flavor].height == 0 ? 1 : 2)] |= bit;
    }
    for (std::uint64_t flavors : rounds) {
      for (; flavors != 0; flavors &= flavors - 1) {
        const auto flavor = static_cast<Id>(std::countr_zero(flavors));
        const int own_bar = winner != kNone && flavor < winner ? bar + 1 : bar;
        Standing& verdict = memory_.verdicts[flavor];
        if ((unsearched >> flavor & 1U) != 0) verdict = search(scan, flavor, own_bar);
        if (rank(verdict) >= own_bar) continue;
        winner = flavor;
        bar = rank(verdict);
      }
    }
    return winner;
  }

  void report([[maybe_unused]] const Scan& scan, [[maybe_unused]] Id start, [[maybe_unused]] const ScanResult& result) {
    if constexpr (Probe::kTraces) {
      const Group& group = layout_.groups[policy().groups.first + scan.group];
      for (Id flavor = start; probe_.tracing && flavor < result.end; ++flavor) {
        FlavorTrace trace{.pod_set = scan.pod_set,
                          .flavor = layout_.flavor_names[layout_.flavor_lists[group.flavors.first + flavor]],
                          .fit = memory_.verdicts[flavor].fit,
                          .chosen = flavor == result.winner};
        std::vector<ResourceTrace> resources;
        if ((scan.eligible >> flavor & 1U) != 0) {
          for (const Try& attempt : row(scan, flavor)) resources.push_back(describe(attempt));
        } else {
          trace.eligibility = (scan.malformed >> flavor & 1U) != 0 ? Eligibility::kMalformed : Eligibility::kIneligible;
        }
        trace.resources = resources;
        probe_.trace(trace);
      }
    }
  }

  [[nodiscard]] ResourceTrace describe(const Try& attempt) const {
    const Cell& cell = layout_.cells[attempt.cell];
    const auto node_of = [&](Id id) { return Access::make<Node>(&ledger_, layout_.cells[id].node); };
    return {.resource = layout_.resource_of(attempt.cell),
            .request = attempt.overall,
            .nominal = cell.total,
            .used = cell.use,
            .available = available(ledger_, attempt.cell),
            .potential = cell.potential,
            .fit = attempt.standing.fit,
            .height = attempt.standing.height,
            .available_bound_at = node_of(balance_bound_at(ledger_, attempt.cell)),
            .potential_bound_at = node_of(potential_bound_at(layout_, attempt.cell))};
  }

  const Ledger& ledger_;
  const Layout& layout_;
  const Options& options_;
  const Applicant& applicant_;
  ScanBuffers& memory_;
  VictimFinder<Probe>& finder_;
  Probe& probe_;
};

}  // namespace allot::detail
