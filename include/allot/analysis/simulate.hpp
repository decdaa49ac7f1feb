// Replaying arrivals and run times through a scheduler: docs/simulate.md.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/analysis/detail/simulate/simulator.hpp"

namespace allot {
namespace detail {

template <Domain D>
struct ListedArrivals {
  const std::vector<Arrival<D>>& list;

  [[nodiscard]] std::size_t size() const { return list.size(); }
  [[nodiscard]] Time at(std::size_t index) const { return list[index].at; }
  [[nodiscard]] Seconds runtime(std::size_t index) const { return list[index].runtime; }
  [[nodiscard]] const Workload<D>& workload(std::size_t index) const { return list[index].workload; }
};

}  // namespace detail

/// Runs until nothing more can happen. Pods start at once, victims stop after the grace period, and admission checks
/// say yes. Arrivals may be in any order; one before `scheduler.now()` comes then. Workloads that the scheduler has
/// already take part, but never finish and are in no figure.
///
/// `progress` is called after each instant at which something happened.
template <Domain D, ArrivalSource<D> Source, std::invocable<const SimulationProgress&> Progress>
[[nodiscard]] Simulation simulate(Scheduler<D> scheduler, Source&& arrivals, const SimulationOptions& options,
                                  Progress&& progress) {
  detail::Simulator<D, std::remove_reference_t<Source>> simulator(scheduler, arrivals, options);
  while (simulator.step()) {
    const SimulationProgress reached = simulator.progress();
    progress(reached);
  }
  return simulator.finish();
}

template <Domain D, std::invocable<const SimulationProgress&> Progress>
[[nodiscard]] Simulation simulate(Scheduler<D> scheduler, const std::vector<Arrival<D>>& arrivals,
                                  const SimulationOptions& options, Progress&& progress) {
  return simulate(std::move(scheduler), detail::ListedArrivals<D>{arrivals}, options, progress);
}

template <Domain D>
[[nodiscard]] Simulation simulate(Scheduler<D> scheduler, const std::vector<Arrival<D>>& arrivals,
                                  const SimulationOptions& options = {}) {
  return simulate(std::move(scheduler), arrivals, options, [](const SimulationProgress& /*unwatched*/) {});
}

}  // namespace allot
