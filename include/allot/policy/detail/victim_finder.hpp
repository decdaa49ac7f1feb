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

  SearchMemory search;
  ClassicalMemory classical;
  FairMemory fair;
  std::vector<Answer> answers;
  std::vector<Target> answer_targets;
  Targets found;
};

template <class Probe>
class VictimFinder {
 public:
  VictimFinder(const Ledger& ledger, const Options& options, const Applicant& applicant, FinderMemory& memory,
               Probe& probe)
      : ledger_(ledger), options_(options), applicant_(applicant), memory_(memory), probe_(probe) {
    memory_.answers.clear();
    memory_.answer_targets.clear();
  }

  /// The oracle of docs/rules/flavors.md 5.1: a search for one pair alone. `height` is the pair's before any eviction.
  [[nodiscard]] Standing consult(const CellAmount& question, int height) {
    if (const auto* known = recall(question)) return known->standing;
    Targets& targets = memory_.found;
    truncate(targets);
    search({{&question.cell, 1}, {&question, 1}, false}, targets);
    Standing standing{Fit::kNoCandidates, height};
    if (!targets.empty()) {
      const bool own = std::any_of(targets.begin(), targets.end(),
                                   [](const Target& t) { return t.reason == PreemptionReason::kInClusterQueue; });
      standing = {own ? Fit::kPreempts : Fit::kReclaims,
                  level(memory_.search.trial, question.cell, question.amount).height};
    }
    memory_.search.trial.roll_back();
    memory_.answers.push_back({question, standing, {size_of(memory_.answer_targets), size_of(targets)}});
    for (const Target& target : targets) memory_.answer_targets.push_back(target);
    return standing;
  }

  void find(std::span<const Id> needed, std::span<const CellAmount> demand, Targets& targets) {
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
  // Repeats come close together, and looking no further keeps a decision with very many pairs linear.
  [[nodiscard]] const FinderMemory::Answer* recall(const CellAmount& question) const {
    constexpr std::size_t kRecent = 64;
    if (tracing(probe_)) return nullptr;
    for (const auto& answer : std::span(memory_.answers).last(std::min(kRecent, memory_.answers.size()))) {
      if (answer.question.cell == question.cell && answer.question.amount == question.amount) return &answer;
    }
    return nullptr;
  }

  void search(const Goal& goal, Targets& targets) {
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
