#include "compiled/over_time.hpp"

#include <utility>

#include "allot/analysis/simulate.hpp"
#include "allot/analysis/start_forecast.hpp"

namespace allot::cli {

Simulation simulate_kube(KubeScheduler scheduler, const KubeArrivals& arrivals, const SimulationOptions& options,
                         const std::function<void(const SimulationProgress&)>& progress) {
  return simulate(std::move(scheduler), arrivals, options, progress);
}

StartForecast<kube::Domain> forecast_kube(const KubeScheduler& scheduler, const StartForecastOptions& options) {
  return forecast_starts(scheduler, options);
}

}  // namespace allot::cli
