// What a change does, against what would have happened without it.
#pragma once

#include <concepts>
#include <vector>

#include "allot/analysis/detail/diff/objects.hpp"
#include "allot/analysis/detail/diff/workloads.hpp"
#include "allot/analysis/difference.hpp"
#include "allot/analysis/settle.hpp"

namespace allot {

/// A scheduler, and what its last `settle` returned.
template <Domain D = Simple>
struct Settled {
  const Scheduler<D>& scheduler;
  const Settlement<D>& settlement;
};

/// For a caller who settles by itself. `after` began as a copy of `before`, and `events` has at least its evictions
/// since then. `wording` is for `Stranded::message`.
template <Domain D>
[[nodiscard]] Difference<D> compare(const Settled<D>& before, const Settled<D>& after,
                                    const std::vector<Event<D>>& events, const LintOptions& wording = {}) {
  Difference<D> result;
  const detail::DiffSide<D> old_side(before.scheduler, before.settlement.loop);
  const detail::DiffSide<D> new_side(after.scheduler, after.settlement.loop);
  result.objects = detail::changed_objects(old_side, new_side);
  result.over_quota = detail::new_overuses(old_side, new_side);
  detail::compare_workloads(old_side, new_side, events, wording, result);
  for (const auto& key : after.settlement.loop) {
    if (!old_side.loops(key)) result.loop.push_back(key);
  }
  for (const auto& key : before.settlement.loop) {
    if (!new_side.loops(key)) result.calmed.push_back(key);
  }
  result.undecided = before.settlement.rest == Rest::kUndecided || after.settlement.rest == Rest::kUndecided;
  return result;
}

/// Settles a copy of the scheduler, makes the change on a copy of that, settles again, and compares the two. `change`
/// takes a `Scheduler<D>&` and returns a `Result<>`, whose error is passed on.
template <Domain D, std::invocable<Scheduler<D>&> Change>
[[nodiscard]] Result<Difference<D>> diff(Scheduler<D> before, const Change& change, const SettleOptions& options = {}) {
  std::vector<Event<D>> evictions;
  const auto keep = [&evictions](const Event<D>& event) {
    if (event.type() == EventType::kEvicted) evictions.push_back(event);
  };
  const Settlement<D> without = settle(before, options, keep);
  evictions.clear();
  Scheduler<D> after = before;
  if (const Result<> changed = change(after); !changed) return changed.error();
  const Settlement<D> with = settle(after, options, keep);
  return compare<D>({before, without}, {after, with}, evictions);
}

}  // namespace allot
