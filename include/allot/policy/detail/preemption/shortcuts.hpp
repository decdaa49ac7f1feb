// Victim searches that need not run, because their result is known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "allot/policy/detail/preemption/priority_limit.hpp"
#include "allot/policy/detail/share_after.hpp"
#include "allot/policy/detail/workload_info.hpp"

namespace allot::detail {

/// Whether the priority of any workload of the preemptor's own queue allows taking it.
[[nodiscard]] inline bool has_own_candidates(const QuotaCache& cache, const WorkloadInfo& info) {
  const PreemptionPolicy policy = cache.tree().policies[info.queue].preemption.within_cluster_queue;
  const ReservationId first = cache.candidates(info.queue).members.first();
  return policy != PreemptionPolicy::kNever && first != kNone &&
         cache.reservation(first).order.rank < PriorityLimit::of(policy, info.priority).end();
}

/// Most searches of a full cluster have no candidate at all, which shows before one is set up: a queue that would
/// borrow from the root has the advantage nowhere, so without `borrow_within_cohort` it can take only its own.
[[nodiscard, gnu::flatten]] inline bool has_no_candidates(const QuotaCache& cache, const WorkloadInfo& info,
                                                          std::span<const CellAmount> demand) {
  if (has_own_candidates(cache, info)) return false;
  const Preemption& policy = cache.tree().policies[info.queue].preemption;
  if (policy.reclaim_within_cohort == PreemptionPolicy::kNever) return true;
  if (cache.fair() || policy.borrow_within_cohort != PreemptionPolicy::kNever) return false;
  for (const auto& [cell, amount] : demand) {
    if (!below_root(cache.tree(), supply(cache, cell, amount).source)) return true;
  }
  return false;
}

/// Results of searches for one pair that depend on the preemptor's cohort and not on its queue, so that within one
/// epoch its siblings need not search again. Without fair sharing they are the victims of a queue that reclaims its own
/// quota. With it, they say that a borrower of some share could take nobody, which among siblings of that very share
/// takes a look at each to find out.
class Precedents {
 public:
  struct Case {
    std::uint64_t epoch = 0;
    CellAmount question{};  ///< What it needs of the cohort's cell.
    std::int64_t limit = 0;
    NodeShare share{};  ///< With the demand.
  };

  [[nodiscard]] static std::optional<Case> case_of(const QuotaCache& cache, const Options& options,
                                                   const WorkloadInfo& info, const CellAmount& question,
                                                   UsageOverlay& usage) {
    const Cell& cell = cache.tree().cells[question.cell];
    if (info.epoch == 0 || cell.parent == kNone || cell.total == kUnlimited ||
        would_borrow(cache, question.cell, question.amount) != cache.fair()) {
      return std::nullopt;
    }
    const PreemptionPolicy policy = cache.tree().policies[info.queue].preemption.reclaim_within_cohort;
    Case asked{info.epoch,
               {cell.parent, minus(question.amount, surplus(cell.kept, cell.use))},
               PriorityLimit::of(policy, info.priority).below};
    if (!cache.fair()) {
      if (!info.evicted_before.empty()) return std::nullopt;
      // Within its nominal quota a queue has the advantage everywhere, is no candidate of its siblings, and is not
      // bound by its borrowing limit. Its own workloads come after all others, unless they are evicted.
      const ReservationId own = cache.candidates(info.queue).members.first();
      return own != kNone && cache.reservation(own).evicted ? std::nullopt : std::optional(asked);
    }
    if (options.improvements.cohort_reclaims_own_quota || has_own_candidates(cache, info)) return std::nullopt;
    usage.bind(cache);
    asked.share = share_after<true>(usage, info.queue, std::span(&question, 1)).share;
    // Its own share is then below that of any sibling that follows the precedent, so it is no candidate of theirs.
    return asked.share > cache.candidates(info.queue).share ? std::optional(asked) : std::nullopt;
  }

  [[nodiscard]] const Targets* find(const Case& asked) const {
    if (entries_.empty()) return nullptr;
    const auto& [known, targets] = entries_[place(asked)];
    const bool holds = known.epoch == asked.epoch && known.question == asked.question && known.limit == asked.limit &&
                       known.share <= asked.share;
    return holds ? &targets : nullptr;
  }

  void keep(const Case& asked, const Targets& targets) {
    entries_.resize(kEntries);
    entries_[place(asked)].known = asked;
    entries_[place(asked)].targets = targets;
  }

 private:
  static constexpr std::size_t kEntries = 256;

  struct Entry {
    Case known;
    Targets targets;
  };

  static std::size_t place(const Case& asked) {
    return (std::size_t{index_of(asked.question.cell)} * 7 + static_cast<std::size_t>(asked.question.amount) % 251) %
           kEntries;
  }

  std::vector<Entry> entries_;
};

}  // namespace allot::detail
