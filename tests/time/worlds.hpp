// Small random trees and jobs, and a clock that runs them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "allot/analysis/settle.hpp"

#include "support/simple_scheduler.hpp"

namespace allot::timing {

using Keys = std::vector<std::uint64_t>;

inline Time at(std::int64_t seconds) { return Time{Seconds{seconds}}; }

struct Dice {
  explicit Dice(unsigned seed) : engine(seed) {}
  int below(int bound) { return static_cast<int>(engine() % static_cast<unsigned>(bound)); }

  std::mt19937 engine;
};

inline ResourceGroup gpus(Amount on_a, Amount on_b) { return {{{"a", {{"gpu", on_a}}}, {"b", {{"gpu", on_b}}}}}; }

inline Workload<> job(std::uint64_t key, std::string queue, int pods, int limit = 0) {
  Workload<> result{.key = key, .queue = std::move(queue), .pod_sets = {{.count = pods, .requests = {{"gpu", 1}}}}};
  if (limit > 0) result.time_limit = Seconds{limit};
  return result;
}

inline CohortTree<> one_queue(Amount size, QueueingStrategy strategy = QueueingStrategy::kStrictFifo) {
  return {.flavors = {{"a"}, {"b"}},
          .queues = {{.name = "q0", .resource_groups = {gpus(size, 0)}, .strategy = strategy}}};
}

/// Four queues under two cohorts. Of `owners` of them each has quota of its own, and the root has the rest.
inline CohortTree<> random_tree(Dice& dice, int owners) {
  CohortTree<> tree{.flavors = {{"a"}, {"b"}}};
  tree.cohorts = {{"root", "", {gpus(owners == 0 ? 8 + dice.below(4) : dice.below(3), dice.below(2) * Amount{6})}},
                  {"c0", "root"},
                  {"c1", "root"}};
  for (int index = 0; index < 4; ++index) {
    ClusterQueue<>& queue = tree.queues.emplace_back();
    queue.name = "q" + std::to_string(index);
    queue.cohort = index % 2 == 0 ? "c0" : "c1";
    queue.resource_groups = {index < owners ? gpus(4 + dice.below(5), dice.below(4)) : gpus(0, 0)};
    queue.strategy = dice.below(2) == 0 ? QueueingStrategy::kStrictFifo : QueueingStrategy::kBestEffortFifo;
    Quota& quota = queue.resource_groups[0].flavors[0].quotas[0];
    if (dice.below(4) == 0) quota.borrowing_limit = 6 + dice.below(3);
    if (dice.below(4) == 0 && index > 0) quota.lending_limit = quota.nominal / 2;
  }
  return tree;
}

struct Planned {
  Workload<> workload;
  Time arrives;
  Seconds runtime;
};

/// Each fits into an empty tree of `random_tree`, and runs for up to its limit.
inline std::vector<Planned> random_jobs(Dice& dice, int queues, int count) {
  std::vector<Planned> jobs;
  jobs.reserve(static_cast<std::size_t>(count));
  for (int index = 0, now = 0; index < count; ++index, now += dice.below(8)) {
    const int limit = 5 + dice.below(60);
    const int pods = 1 + dice.below(dice.below(3) == 0 ? 4 : 2);
    jobs.push_back({job(static_cast<std::uint64_t>(index), "q" + std::to_string(dice.below(queues)), pods, limit),
                    at(now), Seconds{dice.below(2) == 0 ? limit : 1 + dice.below(limit)}});
  }
  return jobs;
}

inline Options backfilling(int depth = 1) {
  Options options;
  options.improvements.backfill = true;
  options.improvements.backfill_depth = depth;
  return options;
}

inline Scheduler<> scheduler_of(const CohortTree<>& tree, const Options& options) {
  Scheduler<> scheduler(options);
  REQUIRE(scheduler.apply(tree, at(0)).ok());
  return scheduler;
}

/// Runs the jobs, whose keys are their positions, and returns their last starts. `look(scheduler)` follows each
/// instant.
template <class Look>
std::map<std::uint64_t, Time> run_jobs(Scheduler<> scheduler, const std::vector<Planned>& jobs, const Look& look) {
  std::map<std::uint64_t, Time> starts;
  std::map<std::uint64_t, Time> ends;
  const auto see = [&](const Event<>& event) {
    if (event.type() == EventType::kEvicted) ends.erase(event.workload());
    if (event.type() != EventType::kAdmitted) return;
    starts[event.workload()] = event.at();
    ends[event.workload()] = event.at() + jobs[event.workload()].runtime;
  };
  for (std::size_t next = 0; next < jobs.size() || !ends.empty();) {
    Time now = next < jobs.size() ? jobs[next].arrives : Time::max();
    for (const auto& [key, end] : ends) now = std::min(now, end);
    now = std::min(now, scheduler.next_timer().value_or(now));
    std::erase_if(ends, [&](const auto& end) { return end.second == now && scheduler.erase(end.first, now).ok(); });
    for (; next < jobs.size() && jobs[next].arrives == now; ++next)
      REQUIRE(scheduler.submit(jobs[next].workload, now).ok());
    scheduler.advance(now, see);
    REQUIRE(settle(scheduler, {.keep_resting = true}, see).rest == Rest::kSettled);
    look(scheduler);
  }
  return starts;
}

inline std::map<std::uint64_t, Time> run_jobs(const Scheduler<>& scheduler, const std::vector<Planned>& jobs) {
  return run_jobs(scheduler, jobs, [](const Scheduler<>& /*unwatched*/) {});
}

}  // namespace allot::timing
