// The rules of docs/rules/lifecycle.md that change nothing themselves. Each is a function of what it reads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "allot/engine/detail/workloads/workload_state.hpp"
#include "allot/model/options.hpp"
#include "allot/policy/deadline.hpp"

namespace allot::detail {

/// Whether it belongs in a queue.
[[nodiscard, gnu::always_inline]] inline bool eligible(const WorkloadState& workload, bool reserved) {
  return workload.active && !workload.finished && !workload.gated && !reserved;
}

[[nodiscard]] inline std::int32_t capped_priority(std::int32_t priority, bool demoted, const Options& options) {
  return demoted ? std::min(priority, options.improvements.demote_at_deadline.value_or(priority)) : priority;
}

/// Whether its time limit bounds the present admission.
[[nodiscard]] inline bool has_deadline(const WorkloadState& workload) {
  return workload.time_limit.count() != 0 && !workload.demoted && !workload.budget_renewed;
}

[[nodiscard]] inline std::optional<Time> execution_deadline(const WorkloadState& workload, Time admitted_at) {
  if (!has_deadline(workload) || workload.deactivation_target) return std::nullopt;
  return deadline(workload.time_limit, workload.past, admitted_at);
}

/// When an admitted workload is evicted unless its pods become ready.
[[nodiscard]] inline std::optional<Time> pods_deadline(const WorkloadState& workload, Time admitted_at, Time pods_since,
                                                       const std::optional<WaitForPodsReady>& config) {
  if (!config || !workload.active || workload.evicted || workload.pods == PodsState::kReady) return std::nullopt;
  if (workload.pods != PodsState::kWaitForRecovery) return after(admitted_at, config->timeout);
  const Seconds timeout = config->recovery_timeout.value_or(config->timeout);
  return timeout.count() > 0 ? std::optional(after(pods_since, timeout)) : std::nullopt;
}

[[nodiscard]] constexpr PodsState pods_after_report(PodsState old, bool admitted, bool ready) {
  using enum PodsState;
  if (!admitted) return kWaitForStart;
  if (ready) return kReady;
  return old == kReady || old == kWaitForRecovery ? kWaitForRecovery : kWaitForStart;
}

/// Whether Kueue's `PodsReady` condition appears or flips, which dates it anew.
[[nodiscard]] constexpr bool pods_condition_flips(PodsState old, PodsState now) {
  return old == PodsState::kUnreported || (old == PodsState::kReady) != (now == PodsState::kReady);
}

/// After one more timeout. Absent once the limit is used up.
[[nodiscard]] inline std::optional<Backoff> backoff_after_timeout(const std::optional<Backoff>& old,
                                                                  const WaitForPodsReady& config, Time now) {
  const std::int32_t count = old ? std::min(old->count, INT32_MAX - 1) + 1 : 1;
  if (config.backoff_limit && count > *config.backoff_limit) return std::nullopt;
  const Time until = after(now, backoff_wait(config, count));
  return Backoff{count, old ? std::max(until, old->until.value_or(until)) : until};
}

}  // namespace allot::detail
