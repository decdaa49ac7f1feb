// Trying edits on copies, and making those that work smaller. Whatever it returns has been seen to work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "allot/analysis/detail/explain/edits.hpp"
#include "allot/analysis/detail/explain/what_if.hpp"

namespace allot::detail {

template <Domain D>
class RemedyTrials {
 public:
  using Edits = std::vector<Edit<D>>;
  using Found = std::optional<Remedy<D>>;

  RemedyTrials(WhatIf<D>& what_if, const Scheduler<D>& scheduler, const typename D::Key& key)
      : what_if_(what_if), key_(key), known_(scheduler.configuration()) {}

  /// Every later trial begins with these: they clear the obstacles that come before the one at hand.
  void prepend(const Edits& edits) { prefix_.insert(prefix_.end(), edits.begin(), edits.end()); }

  [[nodiscard]] Found attempt(const Edits& edits, std::optional<Scheduler<D>>* settled = nullptr) {
    if (edits.empty()) return std::nullopt;
    Remedy<D> remedy;
    remedy.edits = prefix_;
    remedy.edits.insert(remedy.edits.end(), edits.begin(), edits.end());
    auto forecast =
        what_if_.run([&](Scheduler<D>& copy) { return make_edits(copy, key_, remedy.edits, known_); }, settled);
    if (!forecast || !forecast->starts()) return std::nullopt;
    remedy.forecast = std::move(*forecast);
    return remedy;
  }

  /// The edits of a remedy that come after the prefix.
  [[nodiscard]] Edits own_edits(const Remedy<D>& remedy) const {
    return {remedy.edits.begin() + static_cast<std::ptrdiff_t>(prefix_.size()), remedy.edits.end()};
  }

  /// Drops, last first, the edits that it can do without.
  [[nodiscard]] Found prune(Found best, bool may_evict_more = true) {
    for (std::size_t index = best ? own_edits(*best).size() : 0; index-- > 0;) {
      Edits fewer = own_edits(*best);
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
      Found found = attempt(fewer);
      if (found && (may_evict_more || found->forecast.evicts.size() <= best->forecast.evicts.size()))
        best = std::move(found);
    }
    return best;
  }

  /// The least step from 0 to `last` for which `edits_at(step)` works. Success need not grow with the step, so this
  /// may miss a smaller one.
  template <class EditsAt>
  [[nodiscard]] Found least(std::int64_t last, const EditsAt& edits_at) {
    if (last < 0) return std::nullopt;
    if (Found first = attempt(edits_at(0)); first || last == 0) return first;
    Found best = attempt(edits_at(last));
    // Small steps are likelier, so it doubles before it halves.
    for (std::int64_t failed = 0, worked = last; best && worked - failed > 1;) {
      const std::int64_t step = std::min(2 * failed + 1, failed + (worked - failed) / 2);
      if (Found found = attempt(edits_at(step))) {
        best = std::move(found);
        worked = step;
      } else {
        failed = step;
      }
    }
    return best;
  }

 private:
  WhatIf<D>& what_if_;
  const typename D::Key& key_;
  const CohortTree<D> known_;
  Edits prefix_;
};

}  // namespace allot::detail
