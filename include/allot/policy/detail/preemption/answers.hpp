// What the searches for one pair have found. A head that waits for its victims asks the same in every cycle, and so do
// the other shapes and priorities of its queue.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/preemption/shortcuts.hpp"
#include "allot/policy/hooks.hpp"

namespace allot::detail {

/// How a request fares on one pair.
struct Standing {
  Fit fit = Fit::kFits;
  int height = 0;
};

/// It may forget any answer, and forgets all when the epoch ends.
class Answers {
 public:
  /// All that a search reads of its preemptor, beside the question.
  struct Asker {
    std::int64_t own_limit = 0;
    std::int64_t foreign_limit = 0;
    std::uint64_t decision = 0;  ///< Zero, unless the answer holds for this one alone.

    bool operator==(const Asker&) const = default;
  };

  struct Answer {
    std::uint64_t generation = 0;
    CellAmount question{};
    Asker asker{};
    Extent spared{};
    Extent targets{};
    Standing standing{};
  };

  /// Before each decision. See `WorkloadInfo::epoch`.
  void begin(std::uint64_t epoch) {
    ++decisions_;
    if (epoch != 0 && epoch == epoch_ && targets_.size() + spared_.size() < kMostKept) return;
    epoch_ = epoch;
    ++generation_;
    targets_.clear();
    spared_.clear();
  }

  [[nodiscard]] Asker asker(const QuotaCache& cache, const WorkloadInfo& info) const {
    const Preemption& policy = cache.tree().policies[info.queue].preemption;
    const PriorityLimit own = has_own_candidates(cache, info)
                                  ? PriorityLimit::of(policy.within_cluster_queue, info.priority)
                                  : PriorityLimit{};
    const PriorityLimit foreign = PriorityLimit::of(policy.reclaim_within_cohort, info.priority);
    // `borrow_within_cohort` has a limit of its own.
    const bool particular = own.newer_equal || foreign.newer_equal ||
                            (!cache.fair() && policy.borrow_within_cohort != PreemptionPolicy::kNever);
    return {own.below, foreign.below, particular ? decisions_ : 0};
  }

  [[nodiscard]] const Answer* find(const Asker& asker, std::span<const WorkloadId> spared,
                                   const CellAmount& question) const {
    if (slots_.empty()) return nullptr;
    const Answer& known = slots_[slot_of(asker, spared, question)];
    const bool holds = known.generation == generation_ && known.question == question && known.asker == asker &&
                       std::ranges::equal(known.spared.of(spared_), spared);
    return holds ? &known : nullptr;
  }

  [[nodiscard]] std::span<const Target> targets(const Answer& answer) const { return answer.targets.of(targets_); }

  void keep(const Asker& asker, std::span<const WorkloadId> spared, const CellAmount& question, Standing standing,
            std::span<const Target> targets) {
    if (slots_.empty()) slots_.resize(kSlots);
    slots_[slot_of(asker, spared, question)] = {
        generation_, question, asker, append(spared_, spared), append(targets_, targets), standing};
  }

 private:
  static constexpr unsigned kSlotBits = 8;
  static constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;
  static constexpr std::size_t kMostKept = 2048;

  static std::size_t slot_of(const Asker& asker, std::span<const WorkloadId> spared, const CellAmount& question) {
    std::uint64_t hash = index_of(question.cell) + (spared.size() << 32U);
    for (const std::int64_t part : {question.amount, asker.own_limit + asker.foreign_limit}) {
      hash = (hash * 0x9e3779b97f4a7c15U + static_cast<std::uint64_t>(part)) * 0xbf58476d1ce4e5b9U;
    }
    return hash >> (64 - kSlotBits);
  }

  std::vector<Answer> slots_;
  SmallVector<Target, 32> targets_;
  SmallVector<WorkloadId, 4> spared_;
  std::uint64_t epoch_ = 0;
  std::uint64_t generation_ = 1;
  std::uint64_t decisions_ = 0;
};

}  // namespace allot::detail
