// What a release does to a workload (docs/rules/lifecycle.md 5), for the engine and for `kube`'s job reconciler.
#pragma once

#include <optional>

#include "allot/model/status.hpp"
#include "allot/policy/deadline.hpp"

namespace allot::detail {

/// What keeps a released workload from its queue. After a preemption or a node failure, nothing does.
[[nodiscard]] constexpr std::optional<Hold> hold_after_release(const Eviction& eviction, bool budget_renewed) {
  using enum EvictionReason;
  if (eviction.reason == kPreempted || eviction.reason == kNodeFailures) return std::nullopt;
  return Hold{eviction.reason, budget_renewed ? std::nullopt : eviction.cause};
}

/// Its past runtime once it has lost its reservation.
[[nodiscard]] constexpr Seconds runtime_after_release(Seconds past, std::optional<Time> admitted_at,
                                                      bool budget_renewed, Time now) {
  return admitted_at && !budget_renewed ? runtime(past, *admitted_at, now) : past;
}

}  // namespace allot::detail
