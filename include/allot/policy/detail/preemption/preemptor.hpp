// Runs the victim searches of a decision, unless their results are known.
#pragma once

#include <algorithm>
#include <concepts>
#include <optional>
#include <span>
#include <utility>

#include "allot/policy/detail/placement/victim_sites.hpp"
#include "allot/policy/detail/preemption/answers.hpp"
#include "allot/policy/detail/preemption/classical.hpp"
#include "allot/policy/detail/preemption/fair.hpp"
#include "allot/policy/detail/preemption/outweighed.hpp"
#include "allot/policy/detail/preemption/shortcuts.hpp"

namespace allot::detail {

struct PreemptorMemory {
  SearchMemory search;
  ClassicalMemory classical;
  FairMemory fair;
  Precedents precedents;
  Answers answers;
  Targets found;
  VictimSites sites;
};

template <class Probe>
class Preemptor {
 public:
  Preemptor(const QuotaCache& cache, const Options& options, const WorkloadInfo& info, PreemptorMemory& memory,
            Probe& probe)
      : cache_(cache), options_(options), info_(info), memory_(memory), probe_(probe) {}

  /// Begins another decision. A hook may answer differently for each.
  void begin() {
    memory_.answers.begin(std::same_as<Probe, NoProbe> ? info_.epoch : 0);
    asker_.reset();
  }

  /// The oracle of docs/rules/flavors.md 5.1: a search for one pair alone. `height` is the pair's before any eviction.
  [[nodiscard]] Standing consult(const CellAmount& question, int height) {
    if (futile({&question, 1})) return {Fit::kNoCandidates, height};
    if (const auto* known = recall(question)) return known->standing;
    const auto note = [&](Standing standing, std::span<const Target> targets) {
      memory_.answers.keep(asker(), info_.evicted_before, question, standing, targets);
      return standing;
    };
    if (!tracing(probe_) && is_outweighed(cache_, options_, info_, question, memory_.search.bound)) {
      return note({Fit::kNoCandidates, height}, {});
    }
    const auto asked = std::same_as<Probe, NoProbe>
                           ? Precedents::case_of(cache_, options_, info_, question, memory_.search.bound)
                           : std::nullopt;
    if (const Targets* known = asked ? memory_.precedents.find(*asked) : nullptr) {
      return note(known->empty() ? Standing{Fit::kNoCandidates, height} : Standing{Fit::kReclaims, 0}, *known);
    }
    const Standing standing = probe_pair(question, height);
    const bool took_nobody = memory_.search.taken.empty() && !memory_.search.spared_former_victim;
    if (asked && (cache_.fair() ? took_nobody : standing.fit == Fit::kReclaims))
      memory_.precedents.keep(*asked, memory_.found);
    return note(standing, memory_.found);
  }

  void find(std::span<const CellId> needed, std::span<const CellAmount> demand, Targets& targets) {
    if (futile(demand)) return;
    if (needed.size() == 1 && demand.size() == 1 && needed[0] == demand[0].cell) {
      if (const auto* known = recall(demand[0])) {
        for (const Target& target : memory_.answers.targets(*known)) targets.push_back(target);
        return;
      }
    }
    search({needed, demand, true}, targets);
    memory_.search.capacity.roll_back();
  }

  /// The same, where the workload must also be placed. No answer about quota alone holds for that.
  [[gnu::noinline]] void find_with_machines(std::span<const CellId> needed, std::span<const CellAmount> demand,
                                            Placer& placer, Targets& targets) {
    if (futile(demand)) return;
    Goal goal{needed, demand, true, &placer};
    const auto run = [&](std::span<const ReservationId> among, Targets& found) {
      goal.among = among;
      found.clear();
      search(goal, found);
      memory_.search.capacity.roll_back();
    };
    if (!options_.improvements.victims_by_location) return run({}, targets);
    // A tracer sees only the search that wins.
    bool traced = false;
    if constexpr (Probe::kTraces) traced = std::exchange(probe_.tracing, false);
    run({}, targets);
    const std::span<const ReservationId> cheapest = memory_.sites.improve(cache_, placer, targets, run);
    if constexpr (Probe::kTraces) probe_.tracing = traced;
    if (traced) run(cheapest, targets);
  }

 private:
  [[nodiscard]] bool futile(std::span<const CellAmount> demand) const {
    return !tracing(probe_) && has_no_candidates(cache_, info_, demand);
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

  [[nodiscard]] const Answers::Asker& asker() {
    return asker_ ? *asker_ : asker_.emplace(memory_.answers.asker(cache_, info_));
  }

  [[nodiscard]] const Answers::Answer* recall(const CellAmount& question) {
    return tracing(probe_) ? nullptr : memory_.answers.find(asker(), info_.evicted_before, question);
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
  std::optional<Answers::Asker> asker_;  // of the decision at hand
};

}  // namespace allot::detail
