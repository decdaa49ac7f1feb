// When each waiting workload of a scheduler will start: docs/time.md.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "allot/analysis/detail/simulate/forecaster.hpp"

namespace allot {

/// Runs the scheduler on from `scheduler.now()`, as if nothing arrived and every workload ran to its time limit. Pods
/// start and stop at once, and admission checks say yes.
///
/// `estimate(key)` may give a run time for a workload that has no limit. One that has outrun it ends at once.
template <Domain D, class Estimate>
  requires std::is_invocable_r_v<std::optional<Seconds>, Estimate&, const typename D::Key&>
[[nodiscard]] StartForecast<D> forecast_starts(Scheduler<D> scheduler, const StartForecastOptions& options,
                                               Estimate&& estimate) {
  const auto runtime = [&](const typename D::Key& key) -> std::optional<Seconds> {
    const std::optional<Seconds> own = estimate(key);
    return own ? own : options.assumed_runtime;
  };
  return detail::Forecaster<D>(scheduler, options, runtime).run();
}

template <Domain D>
[[nodiscard]] StartForecast<D> forecast_starts(Scheduler<D> scheduler, const StartForecastOptions& options = {}) {
  return forecast_starts(std::move(scheduler), options,
                         [](const typename D::Key& /*key*/) { return std::optional<Seconds>(); });
}

}  // namespace allot
