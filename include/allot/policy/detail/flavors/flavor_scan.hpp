// Choosing the flavor for one resource group of one pod set (docs/rules/flavors.md 5).
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/preemption/preemptor.hpp"

namespace allot::detail {

/// One resource on one flavor.
struct Try {
  CellId cell = kNone;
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

inline constexpr std::uint32_t kNoFlavor = kMaxFlavorsInGroup;

/// Flavors are positions in the group.
struct ScanResult {
  std::uint32_t winner = kNoFlavor;
  std::uint32_t end = 0;             ///< One past the last flavor visited.
  Fit fit = Fit::kFits;              ///< The winner's.
  Fit mildest_failure = Fit::kFits;  ///< Among the flavors that cannot fit; `kFits` if there were none.
};

/// Victim searches are what a scan costs, so it first judges every flavor without them. It searches only on flavors
/// that could still win, and only until they cannot.
template <class Probe>
class FlavorScan {
 public:
  FlavorScan(const QuotaCache& cache, const Options& options, const WorkloadInfo& info, ScanBuffers& memory,
             Preemptor<Probe>& preemptor, Probe& probe)
      : cache_(cache),
        tree_(cache.tree()),
        options_(options),
        info_(info),
        memory_(memory),
        preemptor_(preemptor),
        probe_(probe) {}

  /// `earlier` is what the pod sets before this one take.
  [[nodiscard]] ScanResult run(const GroupRequest& request, const ResourceRequest* first, std::uint32_t start,
                               std::span<const CellAmount> earlier) {
    memory_.make_room(std::size_t{request.flavors} * request.resources.count);
    ScanResult result{.end = start};
    std::uint64_t unsearched = 0;
    bool decided = false;
    bool usable = false;
    while (!decided && result.end < request.flavors) {
      const std::uint32_t flavor = result.end++;
      Standing verdict = judge(request, first, flavor, earlier);
      const bool stops_to_preempt = fungibility().when_can_preempt == FlavorSearch::kMayStopSearch;
      if (verdict.fit > Fit::kNoCandidates) {
        const bool counts = !request.pinned || verdict.fit != Fit::kWrongFlavor;
        if (counts && (result.mildest_failure == Fit::kFits || verdict.fit < result.mildest_failure))
          result.mildest_failure = verdict.fit;
        decided = (request.malformed >> flavor & 1U) != 0;
      } else {
        usable = true;
        if (verdict.fit == Fit::kNoCandidates) {
          // Unless it may stop the scan, such a flavor matters only if none does.
          if (stops_to_preempt || tracing(probe_)) {
            verdict = search(request, flavor, kHopeless);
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
    if (!decided && usable) result.winner = best(request, start, result.end, unsearched);
    if (result.winner != kNoFlavor) result.fit = memory_.verdicts[result.winner].fit;
    if constexpr (Probe::kTraces) report(request, start, result);
    return result;
  }

  /// Holds until the next `run`.
  [[nodiscard]] std::span<Try> row(const GroupRequest& request, std::uint32_t flavor) const {
    return {memory_.tries.data() + std::size_t{flavor} * request.resources.count, request.resources.count};
  }

 private:
  static constexpr int kHopeless = 2 << 16;

  [[nodiscard]] const QueuePolicy& policy() const { return tree_.policies[info_.queue]; }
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
  [[nodiscard]] Standing judge(const GroupRequest& request, const ResourceRequest* resource, std::uint32_t flavor,
                               std::span<const CellAmount> earlier) {
    if ((request.eligible >> flavor & 1U) == 0) return {Fit::kWrongFlavor};
    if (info_.old_slice != kNone || !earlier.empty()) return judge_after_others(request, resource, flavor, earlier);
    return judge_row(request, resource, flavor, [](Try& /*attempt*/) { return true; });
  }

  [[nodiscard, gnu::flatten, gnu::noinline]] Standing judge_after_others(const GroupRequest& request,
                                                                         const ResourceRequest* resource,
                                                                         std::uint32_t flavor,
                                                                         std::span<const CellAmount> earlier) {
    return judge_row(request, resource, flavor, [&](Try& attempt) {
      return count_others_in(request.members | 1U << request.pod_set, earlier, attempt);
    });
  }

  // `adjust(attempt)` may change the amounts, or refuse the flavor.
  template <class Adjust>
  [[nodiscard]] Standing judge_row(const GroupRequest& request, const ResourceRequest* resource, std::uint32_t flavor,
                                   const Adjust& adjust) {
    const CellId* cells = &tree_.grids[request.grid + flavor * request.columns];
    Standing verdict;
    for (Try& attempt : row(request, flavor)) {
      attempt.cell = cells[resource->column];
      attempt.extra = attempt.overall = resource->amount;
      Standing standing;
      ++resource;
      if (!adjust(attempt)) {
        standing.fit = Fit::kWrongFlavor;
      } else if (verdict.fit <= Fit::kNoCandidates || tracing(probe_)) {
        standing = judge(attempt.cell, attempt.overall);
      } else if (too_large(attempt.cell, attempt.overall)) {
        // Nothing that the usage could show is a graver failure than the one that is known already.
        standing.fit = Fit::kTooLarge;
      }
      attempt.standing = standing;
      verdict = {std::max(verdict.fit, standing.fit), std::max(verdict.height, standing.height)};
    }
    return verdict;
  }

  // Returns false if an old slice runs on another flavor.
  [[nodiscard]] bool count_others_in(std::uint32_t pod_sets, std::span<const CellAmount> earlier, Try& attempt) const {
    const bool same_flavor = info_.old_slice == kNone || deduct_old_slice(pod_sets, attempt);
    attempt.overall = attempt.extra;
    for (const CellAmount& taken : earlier) {
      if (taken.cell == attempt.cell) attempt.overall = plus(attempt.extra, taken.amount);
    }
    return same_flavor;
  }

  [[nodiscard]] bool deduct_old_slice(std::uint32_t pod_sets, Try& attempt) const {
    for (const ReservedQuota& held : cache_.reservation(info_.old_slice).quotas) {
      if ((pod_sets >> held.pod_set & 1U) == 0 || held.cell != attempt.cell) continue;
      attempt.extra = minus(attempt.extra, held.amount);
      pod_sets &= ~(1U << held.pod_set);
    }
    return pod_sets == 0;
  }

  [[nodiscard]] bool too_large(CellId id, Amount amount) const {
    return amount > tree_.cells[id].total && amount > potential(tree_, id);
  }

  [[nodiscard]] Standing judge(CellId id, Amount amount) const {
    const auto [source, has_room] = supply(cache_, id, amount);
    if (has_room) return {Fit::kFits, height_at(tree_, source)};
    if (too_large(id, amount)) return {Fit::kTooLarge};
    if (amount <= tree_.cells[id].total || below_root(tree_, source) || seeks_victims_while_borrowing())
      return {Fit::kNoCandidates, height_at(tree_, source)};
    return {Fit::kMayNotPreempt};
  }

  [[nodiscard]] bool seeks_victims_while_borrowing() const {
    const Preemption& preemption = policy().preemption;
    return preemption.borrow_within_cohort != PreemptionPolicy::kNever ||
           (cache_.fair() && preemption.reclaim_within_cohort != PreemptionPolicy::kNever) ||
           (options_.improvements.preempt_above_nominal && preemption.within_cluster_queue != PreemptionPolicy::kNever);
  }

  // No search can give a better verdict. A resource that would borrow still would after reclaiming from others.
  [[nodiscard]] Standing best_case(std::span<const Try> tries) const {
    const auto borrows = [](const Try& t) { return t.standing.fit != Fit::kFits && t.standing.height > 0; };
    if (std::none_of(tries.begin(), tries.end(), borrows)) return {Fit::kReclaims, 0};
    return by_height() ? Standing{Fit::kPreempts, 0} : Standing{Fit::kReclaims, 1};
  }

  // The flavor's verdict; or, as soon as it is known not to rank below `bar`, something that does not either.
  [[nodiscard, gnu::noinline]] Standing search(const GroupRequest& request, std::uint32_t flavor, int bar) {
    Standing verdict = best_case(row(request, flavor));
    for (Try& attempt : row(request, flavor)) {
      if (rank(verdict) >= bar) break;
      // Once one resource lacks victims, another can only add a greater height, and a search never raises that.
      const bool settled =
          verdict.fit == Fit::kNoCandidates && attempt.standing.height <= verdict.height && !tracing(probe_);
      if (attempt.standing.fit != Fit::kFits && !settled) {
        attempt.standing = preemptor_.consult({attempt.cell, attempt.overall}, attempt.standing.height);
      }
      if (rank(attempt.standing) > rank(verdict)) verdict = attempt.standing;
    }
    return verdict;
  }

  // The best verdict wins, and the earliest flavor wins a tie.
  [[nodiscard, gnu::noinline]] std::uint32_t best(const GroupRequest& request, std::uint32_t start, std::uint32_t end,
                                                  std::uint64_t unsearched) {
    if (end - start == 1) {
      if (unsearched != 0) memory_.verdicts[start] = search(request, start, kHopeless);
      return start;
    }
    std::uint32_t winner = kNoFlavor;
    int bar = kHopeless;
    // The most promising first: those that need no search, then those within the queue's own quota.
    std::array<std::uint64_t, 3> rounds{};
    for (std::uint32_t flavor = start; flavor < end; ++flavor) {
      const std::uint64_t bit = std::uint64_t{1} << flavor;
      rounds[(unsearched & bit) == 0 ? 0 : (memory_.verdicts[flavor].height == 0 ? 1 : 2)] |= bit;
    }
    for (std::uint64_t flavors : rounds) {
      for (; flavors != 0; flavors &= flavors - 1) {
        const auto flavor = static_cast<std::uint32_t>(std::countr_zero(flavors));
        const int own_bar = winner != kNoFlavor && flavor < winner ? bar + 1 : bar;
        Standing& verdict = memory_.verdicts[flavor];
        if ((unsearched >> flavor & 1U) != 0) verdict = search(request, flavor, own_bar);
        if (rank(verdict) >= own_bar) continue;
        winner = flavor;
        bar = rank(verdict);
      }
    }
    return winner;
  }

  [[gnu::noinline]] void report(const GroupRequest& request, std::uint32_t start, const ScanResult& result) {
    const Group& group = tree_.groups[policy().groups.first + request.index];
    for (std::uint32_t flavor = start; probe_.tracing && flavor < result.end; ++flavor) {
      FlavorTrace trace{.pod_set = request.pod_set,
                        .flavor = tree_.flavor_names[tree_.flavor_lists[group.flavors.first + flavor]],
                        .fit = memory_.verdicts[flavor].fit,
                        .chosen = flavor == result.winner};
      std::vector<ResourceTrace> resources;
      if ((request.eligible >> flavor & 1U) != 0) {
        for (const Try& attempt : row(request, flavor)) resources.push_back(describe(attempt));
      } else {
        trace.eligibility =
            (request.malformed >> flavor & 1U) != 0 ? Eligibility::kMalformed : Eligibility::kIneligible;
      }
      trace.resources = resources;
      probe_.trace(trace);
    }
  }

  [[nodiscard]] ResourceTrace describe(const Try& attempt) const {
    const Cell& cell = tree_.cells[attempt.cell];
    const auto node_of = [&](CellId id) { return Access::make<Node>(&cache_, tree_.cells[id].node); };
    return {.resource = tree_.resource_of(attempt.cell),
            .request = attempt.overall,
            .nominal = cell.total,
            .used = cell.use,
            .available = available(cache_, attempt.cell),
            .potential = potential(tree_, attempt.cell),
            .fit = attempt.standing.fit,
            .height = attempt.standing.height,
            .available_bound_at = node_of(balance_bound_at(cache_, attempt.cell)),
            .potential_bound_at = node_of(potential_bound_at(tree_, attempt.cell))};
  }

  const QuotaCache& cache_;
  const QuotaTree& tree_;
  const Options& options_;
  const WorkloadInfo& info_;
  ScanBuffers& memory_;
  Preemptor<Probe>& preemptor_;
  Probe& probe_;
};

}  // namespace allot::detail
