// Why a workload waits, runs or was evicted, and what would change that.
#pragma once

#include <concepts>
#include <optional>
#include <utility>

#include "allot/analysis/detail/explain/remedies.hpp"
#include "allot/analysis/detail/explain/switch_effects.hpp"
#include "allot/analysis/explain_recorder.hpp"
#include "allot/analysis/explanation.hpp"

namespace allot {
namespace detail {

/// Fills in the cause and its facts. `settled` is a copy of the scheduler, and is left settled.
template <Domain D>
void find_cause(Scheduler<D>& settled, const SettleOptions& options, Explanation<D>& result) {
  const auto& key = result.workload.key;
  SteadyState<D> future = watch(settled, key, options);
  const bool has_quota = result.status.admission && !result.status.eviction;
  const Phase eventually = phase(*settled.status(key));
  if (std::ranges::find(future.settlement.loop, key) != future.settlement.loop.end()) {
    result.cause = Cause::kLoop;
    result.turns = std::move(future.history.turns);
    std::erase_if(result.turns, [](const TurnRecord<D>& turn) { return turn.wanted.empty(); });
    set_others(result, in_same_tree(settled, key, std::move(future.settlement.loop)));
  } else if (has_quota) {
    result.cause = eventually == Phase::kAdmitted ? Cause::kAboutToStart : Cause::kChecksPending;
    if (result.status.admitted_at) result.cause = Cause::kAdmitted;
  } else if (eventually == Phase::kReserved || eventually == Phase::kAdmitted) {
    result.cause = Cause::kAboutToStart;
    result.turns = std::move(future.history.turns);
  } else if (future.settlement.rest != Rest::kUndecided) {
    Diagnosis<D>(settled, key, options, result).run();
  }
}

}  // namespace detail

/// Explains the workload that `recorder` follows, on the present state of its scheduler. `kNotFound` if there is none.
///
/// The scheduler is not changed. It need not have settled: a workload without quota is explained on a copy that has.
template <Domain D>
[[nodiscard]] Result<Explanation<D>> explain(const Recorder<D>& recorder, const ExplainOptions& options = {}) {
  const Scheduler<D>& scheduler = recorder.scheduler();
  const auto& key = recorder.key();
  std::optional<Workload<D>> workload = scheduler.workload(key);
  if (!workload) return detail::unknown_workload();
  Explanation<D> result;
  result.workload = std::move(*workload);
  result.status = *scheduler.status(key);
  result.queue = scheduler.cluster_queue(key);
  result.history = recorder.history();
  if (result.status.finished) {
    result.cause = Cause::kFinished;
    return result;
  }
  if (const auto running = scheduler.state().running(key)) result.loans = detail::loans_of(*running);
  Scheduler<D> settled = scheduler;
  detail::find_cause(settled, options.settle, result);
  if (options.effort == 0 || result.cause == Cause::kUndecided) return result;

  detail::WhatIf<D> what_if(scheduler, key, options);
  what_if.share_among(3);
  result.switches = detail::find_switch_effects(what_if, key, scheduler.state().options(), result.cause);
  what_if.share_among(1);
  result.remedies = detail::find_remedies(what_if, scheduler, std::move(settled), result, options.settle);
  result.cut_short = what_if.cut_short();
  return result;
}

/// For a workload that nobody has followed: the same, with an empty `history`.
template <Domain D>
[[nodiscard]] Result<Explanation<D>> explain(const Scheduler<D>& scheduler, const typename D::Key& key,
                                             const ExplainOptions& options = {}) {
  return explain(Recorder<D>(scheduler, key), options);
}

/// Where a workload would end up after a change of your own: `change` takes a `Scheduler<D>&`, which is a copy, and
/// returns a `Result<>`. Absent if that is an error, the workload is unknown, or the copy stays undecided.
template <Domain D, std::invocable<Scheduler<D>&> Change>
[[nodiscard]] std::optional<Forecast<D>> forecast(Scheduler<D> scheduler, const typename D::Key& key,
                                                  const Change& change, const SettleOptions& options = {}) {
  if (!change(scheduler)) return std::nullopt;
  std::size_t events = 0;
  return detail::settle_and_see(scheduler, key, options, events);
}

}  // namespace allot
