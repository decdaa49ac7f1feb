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
  std::array<Amount, kMaxResourcesInGroup> requests{};

  void make_room(std::size_t size) {
    if (tries.size() < size) [[unlikely]] {
      grow(size);
    }
  }
  [[gnu::noinline]] void grow(std::size_t size) { tries.resize(size); }
};

struct ScanResult {
  Id winner = kNone;
  Id end = 0;  ///< One past the last flavor visited.
  Standing verdict{};
  Fit mildest_failure = Fit::kFits;  ///< Among the flavors that cannot fit; `kFits` if there were none.
  std::span<const Try> tries{};      ///< The winner's.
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
        policy_(layout_.policies[applicant.queue]),
        by_height_(policy_.fungibility.preference == FlavorPreference::kPreemptionOverBorrowing),
        memory_(memory),
        finder_(finder),
        probe_(probe) {}

  /// The amounts of the scan's wants are in `ScanBuffers::requests`.
  [[nodiscard]] ScanResult run(const Scan& scan, Id start, std::span<const CellAmount> earlier) {
    const Group& group = layout_.groups[policy_.groups.first + scan.group];
    width_ = scan.wants.count;
    memory_.make_room(std::size_t{group.flavors.count} * width_);
    const bool stops_to_preempt = policy_.fungibility.when_can_preempt == FlavorSearch::kMayStopSearch;
    ScanResult result;
    std::uint64_t unsearched = 0;
    bool decided = false;
    bool usable = false;
    for (result.end = start; result.end < group.flavors.count && !decided; ++result.end) {
      const Id flavor = result.end;
      Standing& verdict = memory_.verdicts[flavor] = judge(scan, group, flavor, earlier);
      usable |= verdict.fit <= Fit::kNoCandidates;
      if (verdict.fit == Fit::kNoCandidates) {
        // Unless it may stop the scan, such a flavor matters only if none does.
        if (!stops_to_preempt && !tracing(probe_)) {
          unsearched |= std::uint64_t{1} << flavor;
          continue;
        }
        verdict = search(flavor, kHopeless);
      }
      if (verdict.fit > Fit::kNoCandidates) {
        if (result.mildest_failure == Fit::kFits || verdict.fit < result.mildest_failure)
          result.mildest_failure = verdict.fit;
        decided = (scan.malformed >> flavor & 1U) != 0;
      } else if (verdict.fit != Fit::kNoCandidates && (verdict.fit == Fit::kFits || stops_to_preempt) &&
                 (verdict.height == 0 || policy_.fungibility.when_can_borrow == FlavorSearch::kMayStopSearch)) {
        result.winner = flavor;
        decided = true;
      }
    }
    if (!decided && usable) result.winner = best(start, result.end, unsearched);
    if (result.winner != kNone) {
      result.verdict = memory_.verdicts[result.winner];
      result.tries = row(result.winner);
    }
    report(scan, group, start, result);
    return result;
  }

 private:
  static constexpr int kHopeless = 2 << 16;

  // docs/rules/flavors.md 5.2. Lower is better.
  [[nodiscard]] int rank(const Standing& standing) const {
    const int kind = static_cast<int>(standing.fit);
    if (standing.fit > Fit::kNoCandidates) return kHopeless + kind;
    if (standing.fit == Fit::kNoCandidates) return (1 << 16) + standing.height;
    return by_height_ ? standing.height << 8 | kind : kind << 8 | standing.height;
  }

  [[nodiscard]] std::span<Try> row(Id flavor) { return {memory_.tries.data() + std::size_t{flavor} * width_, width_}; }

  // Without searching: `kNoCandidates` stands for "needs preemption".
  [[nodiscard]] Standing judge(const Scan& scan, const Group& group, Id flavor, std::span<const CellAmount> earlier) {
    if ((scan.eligible >> flavor & 1U) == 0) return {Fit::kWrongFlavor};
    const Id* cells = &layout_.grids[group.grid + flavor * group.columns];
    const Want* wants = &applicant_.ask->wants[scan.wants.first];
    const std::span<Try> tries = row(flavor);
    Standing verdict;
    for (Id index = 0; index < width_; ++index) {
      Try& attempt = tries[index];
      attempt.cell = cells[wants[index].column];
      attempt.extra = memory_.requests[index];
      const bool same_flavor = applicant_.old_slice == kNone || deduct_old_slice(scan.pod_set, attempt);
      attempt.overall = attempt.extra;
      for (const CellAmount& taken : earlier) {
        if (taken.cell == attempt.cell) attempt.overall = plus(attempt.extra, taken.amount);
      }
      attempt.standing = {attempt.overall > layout_.cells[attempt.cell].potential ? Fit::kTooLarge : Fit::kFits};
      if (!same_flavor) attempt.standing = {Fit::kWrongFlavor};
      verdict.fit = std::max(verdict.fit, attempt.standing.fit);
    }
    for (Try& attempt : tries) {
      // Nothing that the usage could show is a graver failure than one that is known already.
      if (verdict.fit > Fit::kNoCandidates && !tracing(probe_)) break;
      if (attempt.standing.fit == Fit::kFits) attempt.standing = judge(attempt.cell, attempt.overall);
      verdict = {std::max(verdict.fit, attempt.standing.fit), std::max(verdict.height, attempt.standing.height)};
    }
    return verdict;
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
    const Cell& cell = layout_.cells[id];
    const Level source = level(ledger_, id, amount);
    if (amount <= available(ledger_, id)) return {Fit::kFits, source.height};
    if (amount <= cell.total || source.nearby || seeks_victims_while_borrowing())
      return {Fit::kNoCandidates, source.height};
    return {Fit::kMayNotPreempt};
  }

  [[nodiscard]] bool seeks_victims_while_borrowing() const {
    const Preemption& preemption = policy_.preemption;
    return preemption.borrow_within_cohort != PreemptionPolicy::kNever ||
           (ledger_.fair() && preemption.reclaim_within_cohort != PreemptionPolicy::kNever) ||
           (options_.improvements.preempt_above_nominal && preemption.within_cluster_queue != PreemptionPolicy::kNever);
  }

  // No search can give a better verdict. A resource that would borrow still would after reclaiming from others.
  [[nodiscard]] Standing best_case(Id flavor) {
    const std::span<Try> tries = row(flavor);
    const auto borrows = [](const Try& t) { return t.standing.fit != Fit::kFits && t.standing.height > 0; };
    if (std::none_of(tries.begin(), tries.end(), borrows)) return {Fit::kReclaims, 0};
    return by_height_ ? Standing{Fit::kPreempts, 0} : Standing{Fit::kReclaims, 1};
  }

  // The flavor's verdict; or, as soon as it is known not to rank below `bar`, something that does not either.
  [[nodiscard, gnu::noinline]] Standing search(Id flavor, int bar) {
    Standing verdict = best_case(flavor);
    for (Try& attempt : row(flavor)) {
      if (rank(verdict) >= bar) break;
      if (attempt.standing.fit != Fit::kFits) {
        attempt.standing = finder_.consult({attempt.cell, attempt.overall}, attempt.standing.height);
      }
      if (rank(attempt.standing) > rank(verdict)) verdict = attempt.standing;
    }
    return verdict;
  }

  // The best verdict wins, and the earliest flavor wins a tie.
  [[nodiscard, gnu::noinline]] Id best(Id start, Id end, std::uint64_t unsearched) {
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
        if ((unsearched >> flavor & 1U) != 0) verdict = search(flavor, own_bar);
        if (rank(verdict) >= own_bar) continue;
        winner = flavor;
        bar = rank(verdict);
      }
    }
    return winner;
  }

  void report([[maybe_unused]] const Scan& scan, [[maybe_unused]] const Group& group, [[maybe_unused]] Id start,
              [[maybe_unused]] const ScanResult& result) {
    if constexpr (Probe::kTraces) {
      for (Id flavor = start; probe_.tracing && flavor < result.end; ++flavor) {
        FlavorTrace trace{.pod_set = scan.pod_set,
                          .flavor = layout_.flavor_names[layout_.flavor_lists[group.flavors.first + flavor]],
                          .fit = memory_.verdicts[flavor].fit,
                          .chosen = flavor == result.winner};
        std::vector<ResourceTrace> resources;
        if ((scan.eligible >> flavor & 1U) != 0) {
          for (const Try& attempt : row(flavor)) resources.push_back(describe(attempt));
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
  const QueuePolicy& policy_;
  const bool by_height_;
  ScanBuffers& memory_;
  VictimFinder<Probe>& finder_;
  Probe& probe_;
  Id width_ = 0;
};

}  // namespace allot::detail
