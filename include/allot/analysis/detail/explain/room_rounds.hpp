// Making room in rounds. Those who wait ahead may take what is added or freed, so each round looks at the settled
// result of the last, and makes up what is lacking there.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "allot/analysis/detail/explain/quota_edits.hpp"
#include "allot/analysis/detail/explain/remedy_trials.hpp"

namespace allot::detail {

template <Domain D>
class RoomRounds {
 public:
  using Key = typename D::Key;
  using Edits = std::vector<Edit<D>>;
  using Found = std::optional<Remedy<D>>;

  /// `facts` were found on `settled`.
  RoomRounds(WhatIf<D>& what_if, RemedyTrials<D>& trials, const Scheduler<D>& settled, const Explanation<D>& facts)
      : what_if_(what_if), trials_(trials), settled_(settled), facts_(facts) {}

  /// One round, for a lever that lets it preempt.
  [[nodiscard]] Found raise_once(Lever lever) {
    return facts_.closest ? trials_.prune(trials_.attempt(lacking(settled_, lever)), false) : std::nullopt;
  }

  /// What is left over for the workload never grows faster than the quota does. So for one resource, no amount
  /// between those of two rounds can work, and the first that works is the least.
  [[nodiscard]] Found raise(Lever lever) {
    const std::size_t exact_rounds = std::min(kMaxRounds, what_if_.copies_left() / 4);
    Edits total;
    std::optional<Scheduler<D>> last;
    for (std::size_t round = 0; round < exact_rounds + kHastyRounds; ++round) {
      Edits more = lacking(last ? *last : settled_, lever);
      if (more.empty() && lever == Lever::kMoreQuota && round < kFewExamples)
        more = all_it_wants(last ? *last : settled_);
      if (more.empty()) return std::nullopt;
      for (Edit<D>& edit : more) merge(total, std::move(edit), round > exact_rounds);
      if (round > exact_rounds) what_if_.note_cut_short();
      last.reset();
      if (Found found = trials_.attempt(total, &last)) return lower(*trials_.prune(std::move(found), false));
      if (!last) return std::nullopt;
    }
    what_if_.note_cut_short();
    return std::nullopt;
  }

  /// Who has to finish first: those who run, and those who would start in their place.
  [[nodiscard]] Found wait() {
    Edit<D> ends{EditKind::kEnd};
    std::optional<Scheduler<D>> last;
    for (std::size_t round = 0; round < kMaxRounds; ++round) {
      const Scheduler<D>& present = last ? *last : settled_;
      if (!what_if_.afford_copy()) return std::nullopt;
      const CohortTree<D> known = present.configuration();
      const Workload<D> workload = next_to_serve(present);
      const std::optional<std::vector<Key>> more = QuotaPlanner<D>(present, known, workload).departures();
      if (!more) break;
      if (more->empty()) return std::nullopt;
      for (const Key& key : *more) {
        if (!settled_.state().running(key)) ends.kind = EditKind::kAwait;
        ends.workloads.push_back(key);
      }
      last.reset();
      if (Found found = trials_.attempt({ends}, &last); found || !last) return found;
    }
    what_if_.note_cut_short();
    return std::nullopt;
  }

 private:
  static constexpr std::size_t kMaxRounds = 256;
  static constexpr std::size_t kHastyRounds = 16;

  // Behind a StrictFIFO head, room is of no use until the head has had its own.
  [[nodiscard]] Workload<D> next_to_serve(const Scheduler<D>& present) const {
    std::vector<Key> ahead;
    if (facts_.cause == Cause::kBehindHead) ahead = present.pending(facts_.queue);
    Workload<D> workload = *present.workload(ahead.empty() ? facts_.workload.key : ahead.front());
    workload.queue = facts_.queue;
    return workload;
  }

  [[nodiscard]] Edits lacking(const Scheduler<D>& present, Lever lever) {
    if (!what_if_.afford_copy()) return {};
    const CohortTree<D> known = present.configuration();
    const Workload<D> workload = next_to_serve(present);
    return QuotaPlanner<D>(present, known, workload).plan(lever);
  }

  // There is room at this moment, but another takes or holds it.
  [[nodiscard]] Edits all_it_wants(const Scheduler<D>& present) const {
    Edits edits;
    if (facts_.turns.empty()) return edits;
    for (const Charge& charge : facts_.turns.back().wanted) {
      const auto quota = present.state().queue(facts_.queue)->quota(charge.flavor, charge.resource);
      if (!quota || charge.amount <= 0 || plus(quota->nominal, charge.amount) == kUnlimited) continue;
      edits.push_back({EditKind::kNominalQuota,
                       {ObjectKind::kClusterQueue, facts_.queue},
                       charge.flavor,
                       charge.resource,
                       {},
                       quota->nominal,
                       quota->nominal + charge.amount});
    }
    return edits;
  }

  static void merge(Edits& total, Edit<D> edit, bool hasty) {
    constexpr Amount kHaste = 4;
    const auto known = std::ranges::find_if(total, [&](const Edit<D>& other) { return same_field(other, edit); });
    if (known == total.end()) return total.push_back(std::move(edit));
    const Amount leap = hasty ? plus(known->from, times(edit.to - known->from, kHaste)) : edit.to;
    known->to = std::min(leap, kUnlimited - 1);
  }

  // Lowers each amount as far as it goes without further victims. Round steps come first, in case the effort ends.
  [[nodiscard]] Remedy<D> lower(Remedy<D> best) {
    for (std::size_t index = 0; index < trials_.own_edits(best).size(); ++index) {
      Edits edits = trials_.own_edits(best);
      Edit<D>& edit = edits[index];
      for (const Amount unit : {std::gcd(edit.from, edit.to), Amount{1}}) {
        const Amount top = edit.to;
        Amount works = 0;
        Amount fails = (top - edit.from) / unit;
        for (Amount cut = 1; works + 1 < fails; cut = works + (fails - works) / 2) {
          edit.to = top - cut * unit;
          Found found = trials_.attempt(edits);
          const bool enough = found && found->forecast.evicts.size() <= best.forecast.evicts.size();
          if (enough) best = std::move(*found);
          (enough ? works : fails) = cut;
        }
        edit.to = top - works * unit;
      }
    }
    return best;
  }

  WhatIf<D>& what_if_;
  RemedyTrials<D>& trials_;
  const Scheduler<D>& settled_;
  const Explanation<D>& facts_;
};

}  // namespace allot::detail
