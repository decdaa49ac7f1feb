// The input, the options and the result of `simulate`.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/analysis/settlement.hpp"
#include "allot/model/error.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/workload.hpp"

namespace allot {

template <Domain D = Simple>
struct Arrival {
  Workload<D> workload{};
  Time at{};
  Seconds runtime{};  ///< It finishes once it has run for this long without a break.
};

/// Arrivals by index, for a trace too large to hold a whole `Workload` for each. `workload` is asked once, when the job
/// arrives, and its result need only last until the next call.
template <class Source, class D>
concept ArrivalSource = requires(Source& source, std::size_t index) {
  { source.size() } -> std::convertible_to<std::size_t>;
  { source.at(index) } -> std::convertible_to<Time>;
  { source.runtime(index) } -> std::convertible_to<Seconds>;
  { source.workload(index) } -> std::convertible_to<const Workload<D>&>;
};

struct SimulationOptions {
  std::size_t max_cycles = 10'000'000;  ///< At one instant. Past it the simulation stops, undecided.
  std::size_t max_samples = 256;        ///< The longest that a series over time gets.
  Seconds grace_period{30};             ///< A victim keeps its quota for this long, and does no work.
  Seconds checkpoint_interval{};        ///< An evicted job goes on from its last checkpoint. Zero: from nothing.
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
  double lost = 0;  ///< The part of `used` whose work was lost, or that went to stopping.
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
  std::size_t evictions = 0;  ///< Without those at a time limit, and those in a loop.
  Seconds lost_runtime{};     ///< Work that an eviction or a time limit undid, and the time to stop.
  /// A job's wait is all its time in the queue up to its last start. Percentiles are by nearest rank, over the jobs
  /// that started, and zero if none did.
  Seconds median_wait{};
  Seconds p95_wait{};
  Seconds max_wait{};
  std::vector<ResourceReport> resources{};  ///< By name.
  std::vector<double> backlog{};            ///< The mean number of waiting jobs in each step.
  /// A job that evicts the same victim for the third time is in a loop. That eviction and the later ones count here.
  std::size_t loop_evictions = 0;
};

enum class JobOutcome : std::uint8_t { kRefused = 0, kNeverStarted = 1, kUnfinished = 2, kFinished = 3, kTimedOut = 4 };

template <>
struct detail::Spelling<JobOutcome> {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"refused", "never-started", "unfinished", "finished", "timed-out"});
};

/// What became of one arrival.
struct JobReport {
  std::optional<Time> start{};  ///< Of its last run.
  std::optional<Time> end{};    ///< When it finished or timed out.
  Seconds wait{};               ///< All its time in the queue up to `start`.
  std::uint32_t queue = 0;      ///< Its position in `Simulation::queues`, unless it was refused.
  std::uint32_t evictions = 0;  ///< This and the next are counted as in `QueueReport`.
  std::uint32_t loop_evictions = 0;
  JobOutcome outcome = JobOutcome::kRefused;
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
  std::vector<JobReport> jobs{};  ///< One for each arrival.
};

/// Takes every utilisation over `period` from the first arrival on. Two simulations of one trace compare only over one
/// period, the longer of theirs: else the queues that are the same in both seem busier in the one that ends sooner.
inline void measure_over(Simulation& simulation, Seconds period) {
  const auto measure = [period](QueueReport& queue) {
    for (ResourceReport& resource : queue.resources) {
      const double offered = static_cast<double>(resource.nominal) * static_cast<double>(period.count());
      resource.utilisation = offered > 0 ? std::optional(resource.used / offered) : std::nullopt;
    }
  };
  for (QueueReport& queue : simulation.queues) measure(queue);
  measure(simulation.total);
}

}  // namespace allot
