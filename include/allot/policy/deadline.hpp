// Execution time, counted over all of a workload's admissions (docs/rules/lifecycle.md 7.1).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "allot/model/options.hpp"
#include "allot/model/status.hpp"
#include "allot/quota/running.hpp"

namespace allot {
namespace detail {

[[nodiscard]] constexpr Seconds runtime(Seconds past, Time admitted_at, Time now) {
  return Seconds{plus(past.count(), std::max<std::int64_t>(0, between(admitted_at, now).count()))};
}

[[nodiscard]] constexpr Time deadline(Seconds limit, Seconds past, Time admitted_at) {
  return after(admitted_at, Seconds{minus(limit.count(), past.count())});
}

/// The wait after a workload's `count`th timeout (docs/rules/lifecycle.md 9). Kueue does not cap the first.
[[nodiscard]] constexpr Seconds backoff_wait(const WaitForPodsReady& config, std::int32_t count) {
  constexpr std::int32_t kMaxDoublings = 62;
  const Seconds wait{times(config.backoff_base.count(), std::int64_t{1} << std::min(count - 1, kMaxDoublings))};
  return count > 1 && config.backoff_max.count() > 0 ? std::min(wait, config.backoff_max) : wait;
}

}  // namespace detail

/// The time that it has been admitted for, in all. The time spent stopping after an eviction counts, and the time
/// spent waiting for checks does not. As in Kueue, a finish records nothing: the last run then no longer counts.
[[nodiscard]] inline Seconds execution_time(const Status& status, Time now) {
  const bool running = status.admitted_at && !status.finished;
  return running ? detail::runtime(status.past_runtime, *status.admitted_at, now) : status.past_runtime;
}

/// What is left of `limit`. At zero a running workload is deactivated.
[[nodiscard]] inline Seconds remaining_time(Seconds limit, const Status& status, Time now) {
  return Seconds{std::max<std::int64_t>(0, minus(limit.count(), execution_time(status, now).count()))};
}

/// The same two for a workload that holds quota in a `State`. The second is absent without a time limit.
template <Domain D>
[[nodiscard]] Seconds execution_time(const Running<D>& running, Time now) {
  return detail::runtime(running.past_runtime(), running.admitted_at().value_or(now), now);
}
template <Domain D>
[[nodiscard]] std::optional<Seconds> remaining_time(const Running<D>& running, Time now) {
  const std::optional<Seconds> limit = running.time_limit();
  if (!limit) return std::nullopt;
  return Seconds{std::max<std::int64_t>(0, minus(limit->count(), execution_time(running, now).count()))};
}

}  // namespace allot
