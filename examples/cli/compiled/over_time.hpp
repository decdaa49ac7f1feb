// The analyses that move the clock, for the Kubernetes domain. They are compiled once, in over_time.cpp.
#pragma once

#include <cstddef>
#include <functional>

#include "allot/analysis/expected_start.hpp"
#include "allot/analysis/simulation.hpp"

#include "engine.hpp"

namespace allot::cli {

/// An `ArrivalSource`.
struct KubeArrivals {
  std::size_t count = 0;
  std::function<Time(std::size_t)> at{};
  std::function<Seconds(std::size_t)> runtime{};
  std::function<const Workload<kube::Domain>&(std::size_t)> workload{};

  [[nodiscard]] std::size_t size() const { return count; }
};

[[nodiscard]] Simulation simulate_kube(KubeScheduler scheduler, const KubeArrivals& arrivals,
                                       const SimulationOptions& options,
                                       const std::function<void(const SimulationProgress&)>& progress);

[[nodiscard]] StartForecast<kube::Domain> forecast_kube(const KubeScheduler& scheduler,
                                                        const StartForecastOptions& options);

}  // namespace allot::cli
