// Runs victim searches for one decision, and remembers their results.
#pragma once

#include <algorithm>
#include <vector>

#include "allot/policy/detail/classical_search.hpp"
#include "allot/policy/detail/fair_search.hpp"

namespace allot::detail {

/// How a request fares on one pair.
struct Standing {
  Fit fit = Fit::kFits;
  int height = 0;
};

struct FinderMemory {
  struct Answer {
    CellAmount question;
    Standing standing;
    Run targets;
  };

  /// The victims of a queue that reclaims its own quota. They depend on its cohort and not on the queue, so within
  /// one cycle its siblings need not search again.
  struct Precedent {
    std::uint64_t cycle = 0;
    CellAmount question;  ///< What it needs of the cohort's cell.
    std::int64_t reach = 0;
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
class VictimFinder {
 public:
  VictimFinder(const Ledger& ledger, const Options& options, const Applicant& applicant, FinderMemory& memory,
               Probe& probe)
      : ledger_(ledger), options_(options), applicant_(applicant), memory_(memory), probe_(probe) {}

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
        memory_.precedents[(std::uint64_t{shared.cell} * 7 + static_cast<std::uint64_t>(shared.amount) % 61) %
                           kPrecedents];
    const Preemption& policy = ledger_.layout().policies[applicant_.queue].preemption;
    const std::int64_t reach = Reach::of(policy.reclaim_within_cohort, applicant_.priority).below;
    if (precedent.cycle == applicant_.cycle && precedent.question == shared && precedent.reach == reach) {
      return note(question, {Fit::kReclaims, 0}, precedent.targets);
    }
    const Standing standing = probe_pair(question, height);
    if (standing.fit == Fit::kReclaims) precedent = {applicant_.cycle, shared, reach, memory_.found};
    return note(question, standing, memory_.found);
  }

  void find(std::span<const Id> needed, std::span<const CellAmount> demand, Targets& targets) {
    if (futile(demand)) return;
    if (needed.size() == 1 && demand.size() == 1 && needed[0] == demand[0].cell) {
      if (const auto* known = recall(demand[0])) {
        for (const Target& target : known->targets.of(memory_.answer_targets)) targets.push_back(target);
        return;
      }
    }
    search({needed, demand, true}, targets);
    memory_.search.trial.roll_back();
  }

 private:
  // Most searches of a full cluster have no candidate at all, which shows before one is set up: a queue that would
  // borrow from the root has the advantage nowhere, so without `borrow_within_cohort` it can take only its own.
  [[nodiscard, gnu::flatten]] bool futile(std::span<const CellAmount> demand) const {
    const Preemption& policy = ledger_.layout().policies[applicant_.queue].preemption;
    if (ledger_.fair() || tracing(probe_) || policy.borrow_within_cohort != PreemptionPolicy::kNever) return false;
    const Id own = ledger_.exposure(applicant_.queue).members.first();
    const std::uint64_t end = Reach::of(policy.within_cluster_queue, applicant_.priority).end();
    if (own != kNone && ledger_.holder(own).seniority.rank < end) return false;
    for (const auto& [cell, amount] : demand) {
      if (!below_root(ledger_.layout(), supply(ledger_, cell, amount).source)) return true;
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
                  height_at(ledger_.layout(), source_of(memory_.search.trial, question.cell, question.amount))};
    }
    memory_.search.trial.roll_back();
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
    if (!std::same_as<Probe, NoProbe> || applicant_.cycle == 0 || ledger_.fair() ||
        !applicant_.evicted_before.empty() || would_borrow(ledger_, question.cell, question.amount)) {
      return {};
    }
    const Id own = ledger_.exposure(applicant_.queue).members.first();
    const Cell& cell = ledger_.layout().cells[question.cell];
    if (cell.total == kUnlimited || (own != kNone && ledger_.holder(own).evicted)) return {};
    return {cell.parent, minus(question.amount, surplus(cell.kept, cell.use))};
  }

  // Repeats come close together, and looking no further keeps a decision with very many pairs linear.
  [[nodiscard]] const FinderMemory::Answer* recall(const CellAmount& question) const {
    constexpr std::size_t kRecent = 64;
    if (tracing(probe_)) return nullptr;
    for (const auto& answer : std::span(memory_.answers).last(std::min(kRecent, memory_.answers.size()))) {
      if (answer.question == question) return &answer;
    }
    return nullptr;
  }

  [[gnu::noinline]] void search(const Goal& goal, Targets& targets) {
    if (ledger_.fair()) {
      FairSearch<Probe>(ledger_, options_, applicant_, goal, memory_.search, memory_.fair, probe_).run(targets);
    } else {
      ClassicalSearch<Probe>(ledger_, options_, applicant_, goal, memory_.search, memory_.classical, probe_)
          .run(targets);
    }
  }

  const Ledger& ledger_;
  const Options& options_;
  const Applicant& applicant_;
  FinderMemory& memory_;
  Probe& probe_;
};

}  // namespace allot::detail
