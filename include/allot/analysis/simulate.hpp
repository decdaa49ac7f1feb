// Replaying arrivals and run times through a scheduler: docs/simulate.md.
#pragma once

#include <concepts>
#include <utility>
#include <vector>

#include "allot/analysis/detail/simulate/simulator.hpp"

namespace allot {

/// Runs until nothing more can happen. Pods start and stop at once, admission checks say yes, and an evicted job
/// starts again from nothing. Arrivals may be in any order; one before `scheduler.now()` comes then. Workloads that the
/// scheduler has already take part, but never finish and are in no figure.
///
/// `progress` is called after each instant at which something happened.
template <Domain D, std::invocable<const SimulationProgress&> Progress>
[[nodiscard]] Simulation simulate(Scheduler<D> scheduler, const std::vector<Arrival<D>>& arrivals,
                                  const SimulationOptions& options, Progress&& progress) {
  detail::Simulator<D> simulator(scheduler, arrivals, options);
  while (simulator.step()) progress(simulator.progress());
  return simulator.finish();
}

template <Domain D>
[[nodiscard]] Simulation simulate(Scheduler<D> scheduler, const std::vector<Arrival<D>>& arrivals,
                                  const SimulationOptions& options = {}) {
  return simulate(std::move(scheduler), arrivals, options, [](const SimulationProgress& /*unwatched*/) {});
}

}  // namespace allot
