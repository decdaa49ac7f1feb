// Runs victim searches for one decision, and remembers their results.
#pragma once

#include <algorithm>
#include <vector>

#include "allot/policy/detail/preemption/classical.hpp"
#include "allot/policy/detail/preemption/fair.hpp"

namespace allot::detail {

/// How a request fares on one pair.
struct Standing {
  Fit fit = Fit::kFits;
  int height = 0;
};

struct PreemptorMemory {
  struct Answer {
    CellAmount question;
    Standing standing;
    Extent targets;
  };

  /// The victims of a queue that reclaims its own quota. They depend on its cohort and not on the queue, so within
  /// one cycle its siblings need not search again.
  struct Precedent {
    std::uint64_t cycle = 0;
    CellAmount question;  ///< What it needs of the cohort's cell.
    std::int64_t limit = 0;
    Targets targets;
  };

  SearchMemory search;
  ClassicalMemory classical;
  FairMemory fair;
  std::vector<Precedent> precedents;
  SmallVector<Answer, 16> answers;
  SmallVector<Target, 32> answer_targets;
  Targets found;
};

template <class Probe>
class Preemptor {
 public:
  Preemptor(const QuotaCache& cache, const Options& options, const WorkloadInfo& info, PreemptorMemory& memory,
            Probe& probe)
      : cache_(cache), options_(options), info_(info), memory_(memory), probe_(probe) {}

  /// Begins another decision.
  void forget() {
    memory_.answers.clear();
    memory_.answer_targets.clear();
  }

  /// The oracle of docs/rules/flavors.md 5.1: a search for one pair alone. `height` is the pair's before any eviction.
  [[nodiscard]] Standing consult(const CellAmount& question, int height) {
    if (futile({&question, 1})) return {Fit::kNoCandidates, height};
    if (const auto* known = recall(question)) return known->standing;
    const CellAmount shared = question_to_cohort(question);
    if (shared.cell == kNone) return note(question, probe_pair(question, height), memory_.found);

    constexpr std::size_t kPrecedents = 64;
    memory_.precedents.resize(kPrecedents);
    auto& precedent =
        memory_.precedents[(std::uint64_t{index_of(shared.cell)} * 7 + static_cast<std::uint64_t>(shared.amount) % 61) %
                           kPrecedents];
    const Preemption& policy = cache_.tree().policies[info_.queue].preemption;
    const std::int64_t limit = PriorityLimit::of(policy.reclaim_within_cohort, info_.priority).below;
    if (precedent.cycle == info_.cycle && precedent.question == shared && precedent.limit == limit) {
      return note(question, {Fit::kReclaims, 0}, precedent.targets);
    }
    const Standing standing = probe_pair(question, height);
    if (standing.fit == Fit::kReclaims) precedent = {info_.cycle, shared, limit, memory_.found};
    return note(question, standing, memory_.found);
  }

  void find(std::span<const CellId> needed, std::span<const CellAmount> demand, Targets& targets) {
    if (futile(demand)) return;
    if (needed.size() == 1 && demand.size() == 1 && needed[0] == demand[0].cell) {
      if (const auto* known = recall(demand[0])) {
        for (const Target& target : known->targets.of(memory_.answer_targets)) targets.push_back(target);
        return;
      }
    }
    search({needed, demand, true}, targets);
    memory_.search.capacity.roll_back();
  }

 private:
  // Most searches of a full cluster have no candidate at all, which shows before one is set up: a queue that would
  // borrow from the root has the advantage nowhere, so without `borrow_within_cohort` it can take only its own.
  [[nodiscard, gnu::flatten]] bool futile(std::span<const CellAmount> demand) const {
    const Preemption& policy = cache_.tree().policies[info_.queue].preemption;
    if (cache_.fair() || tracing(probe_) || policy.borrow_within_cohort != PreemptionPolicy::kNever) return false;
    const ReservationId own = cache_.candidates(info_.queue).members.first();
    const std::uint64_t end = PriorityLimit::of(policy.within_cluster_queue, info_.priority).end();
    if (own != kNone && cache_.reservation(own).order.rank < end) return false;
    for (const auto& [cell, amount] : demand) {
      if (!below_root(cache_.tree(), supply(cache_, cell, amount).source)) return true;
    }
    return false;
  }

  [[nodiscard]] Standing probe_pair(const CellAmount& question, int height) {
    Targets& targets = memory_.found;
    targets.clear();
    search({{&question.cell, 1}, {&question, 1}, false}, targets);
    Standing standing{Fit::kNoCandidates, height};
    if (!targets.empty()) {
      const bool own = std::any_of(targets.begin(), targets.end(),
                                   [](const Target& t) { return t.reason == PreemptionReason::kInClusterQueue; });
      standing = {own ? Fit::kPreempts : Fit::kReclaims,
                  height_at(cache_.tree(), source_of(memory_.search.capacity.usage(), question.cell, question.amount))};
    }
    memory_.search.capacity.roll_back();
    return standing;
  }

  Standing note(const CellAmount& question, Standing standing, const Targets& targets) {
    memory_.answers.push_back({question, standing, {size_of(memory_.answer_targets), size_of(targets)}});
    for (const Target& target : targets) memory_.answer_targets.push_back(target);
    return standing;
  }

  // Within its nominal quota a queue has the advantage everywhere, is no candidate of its siblings, and is not bound
  // by its borrowing limit. Its own workloads come after all others, unless they are evicted. So if others suffice,
  // all that matters of it is how much it needs from its parent.
  [[nodiscard]] CellAmount question_to_cohort(const CellAmount& question) const {
    if (!std::same_as<Probe, NoProbe> || info_.cycle == 0 || cache_.fair() || !info_.evicted_before.empty() ||
        would_borrow(cache_, question.cell, question.amount)) {
      return {};
    }
    const ReservationId own = cache_.candidates(info_.queue).members.first();
    const Cell& cell = cache_.tree().cells[question.cell];
    if (cell.total == kUnlimited || (own != kNone && cache_.reservation(own).evicted)) return {};
    return {cell.parent, minus(question.amount, surplus(cell.kept, cell.use))};
  }

  // Repeats come close together, and looking no further keeps a decision with very many pairs linear.
  [[nodiscard]] const PreemptorMemory::Answer* recall(const CellAmount& question) const {
    constexpr std::size_t kRecent = 64;
    if (tracing(probe_)) return nullptr;
    for (const auto& answer : std::span(memory_.answers).last(std::min(kRecent, memory_.answers.size()))) {
      if (answer.question == question) return &answer;
    }
    return nullptr;
  }

  [[gnu::noinline]] void search(const Goal& goal, Targets& targets) {
    if (cache_.fair()) {
      FairSearch<Probe>(cache_, options_, info_, goal, memory_.search, memory_.fair, probe_).run(targets);
    } else {
      ClassicalSearch<Probe>(cache_, options_, info_, goal, memory_.search, memory_.classical, probe_).run(targets);
    }
  }

  const QuotaCache& cache_;
  const Options& options_;
  const WorkloadInfo& info_;
  PreemptorMemory& memory_;
  Probe& probe_;
};

}  // namespace allot::detail
