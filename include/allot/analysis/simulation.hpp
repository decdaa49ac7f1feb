// The input, the options and the result of `simulate`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "allot/analysis/settlement.hpp"
#include "allot/model/error.hpp"
#include "allot/model/workload.hpp"

namespace allot {

template <Domain D = Simple>
struct Arrival {
  Workload<D> workload{};
  Time at{};
  Seconds runtime{};  ///< It finishes once it has run for this long without a break.
};

struct SimulationOptions {
  std::size_t max_cycles = 10'000'000;  ///< At one instant. Past it the simulation stops, undecided.
  std::size_t max_samples = 256;        ///< The longest that a series over time gets.
};

struct SimulationProgress {
  Time now{};
  std::size_t arrived = 0;
  std::size_t ended = 0;
};

/// One resource, summed over its flavors.
struct ResourceReport {
  std::string resource{};
  Amount nominal = 0;
  double used = 0;  ///< Amount times seconds.
  double lost = 0;  ///< The part of `used` that went to runs that were cut short.
  /// `used` over what `nominal` offered in the whole time; above 1 by borrowing. Absent if it offered nothing.
  std::optional<double> utilisation{};
  std::vector<double> usage{};  ///< The mean in each step.
};

struct QueueReport {
  std::string name{};
  std::size_t jobs = 0;  ///< The sum of the next four.
  std::size_t finished = 0;
  std::size_t timed_out = 0;
  std::size_t unfinished = 0;  ///< They started, and neither finished nor timed out.
  std::size_t never_started = 0;
  std::size_t evictions = 0;  ///< Without those at a time limit.
  Seconds lost_runtime{};     ///< Of the runs that an eviction or a time limit cut short.
  /// A job's wait is all its time in the queue up to its last start. Percentiles are by nearest rank, over the jobs
  /// that started, and zero if none did.
  Seconds median_wait{};
  Seconds p95_wait{};
  Seconds max_wait{};
  std::vector<ResourceReport> resources{};  ///< By name.
  std::vector<double> backlog{};            ///< The mean number of waiting jobs in each step.
};

/// An arrival that was still waiting at the end.
struct StrandedArrival {
  std::size_t index = 0;
  std::optional<WaitReason> reason{};
};

/// An arrival that the scheduler did not take. It is in no figure.
struct RefusedArrival {
  std::size_t index = 0;
  Error error{};
};

/// Arrivals are named by their index, and listed in that order.
struct Simulation {
  Time start{};  ///< The first arrival.
  Time end{};    ///< The last arrival, start or stop.
  /// Sample `i` of a series begins at `start + i * step`, and the last one stops at `end`. The series of a queue that
  /// got no job are empty.
  Seconds step{1};
  std::vector<QueueReport> queues{};  ///< By name.
  QueueReport total{};                ///< Its nominal quota includes the cohorts' own.
  Rest rest = Rest::kSettled;         ///< Undecided if it stopped early; else it loops if it ever did.
  std::vector<std::size_t> loop{};    ///< Those who took part in a loop.
  std::vector<StrandedArrival> stranded{};
  std::vector<RefusedArrival> refused{};
};

}  // namespace allot
