// Synthetic clusters for the microbenchmarks.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/allot.hpp"

namespace allot::bench {

inline constexpr auto kIgnore = [](const auto& /*event*/) {};
inline constexpr std::array<const char*, 4> kFlavors{"h100", "a100", "l4", "t4"};
inline constexpr Time kStart{Seconds{1'800'000'000}};

/// A benchmark whose set-up does not do what it says must not report a time.
inline void require(bool condition, std::string_view what) {
  if (condition) return;
  std::cerr << "benchmark is not valid: " << what << "\n";
  std::exit(1);
}
inline void require(const Result<>& result) {
  if (!result) require(false, result.error().path + ": " + result.error().message);
}

inline std::string queue_name(std::int64_t index) { return "team-" + std::to_string(index); }

/// For the simplest trees, which have the one flavor `f`.
inline ClusterQueue<> cpu_queue(std::int64_t index, std::string cohort, Amount cpu, const Preemption& preemption = {}) {
  return {queue_name(index), std::move(cohort), {{{{"f", {{"cpu", cpu}, {"memory", Amount{1} << 40U}}}}}}, preemption};
}

/// Everything is counted in units: one GPU with its share of CPU and memory.
inline std::vector<ResourceAmount> units(Amount count) {
  return {{"cpu", 8000 * count}, {"example.com/gpu", count}, {"memory", (Amount{64} << 30) * count}};
}

inline FlavorQuotas quotas(std::string flavor, Amount count) {
  FlavorQuotas result{std::move(flavor), {}};
  for (const auto& [resource, amount] : units(count)) result.quotas.push_back({resource, amount});
  return result;
}

/// One tree with `levels` levels of cohorts of even fan-out. Each queue has `nominal` units of four flavors.
inline CohortTree<> make_tree(std::int64_t queues, int levels, Amount nominal) {
  CohortTree<> tree;
  ResourceGroup group;
  for (const char* flavor : kFlavors) {
    tree.flavors.push_back({flavor});
    group.flavors.push_back(quotas(flavor, nominal));
  }
  const auto fan_out = static_cast<std::int64_t>(std::ceil(std::pow(static_cast<double>(queues), 1.0 / levels) - 1e-9));
  const auto cohort = [](int level, std::int64_t index) {
    return "level-" + std::to_string(level) + "-" + std::to_string(index);
  };
  for (std::int64_t index = 0; index < queues; ++index) {
    tree.queues.push_back({.name = queue_name(index),
                           .cohort = cohort(1, index / fan_out),
                           .resource_groups = {group},
                           .preemption = {.within_cluster_queue = PreemptionPolicy::kLowerPriority,
                                          .reclaim_within_cohort = PreemptionPolicy::kAny}});
  }
  std::int64_t count = queues;
  for (int level = 1; level < levels; ++level) {
    count = (count + fan_out - 1) / fan_out;
    for (std::int64_t index = 0; index < count; ++index)
      tree.cohorts.push_back({cohort(level, index), cohort(level + 1, index / fan_out)});
  }
  return tree;
}

inline Workload<> make_workload(std::uint64_t key, std::int64_t queue, std::int32_t pods, std::int32_t priority = 0) {
  return {.key = key,
          .queue = queue_name(queue),
          .pod_sets = {{.count = pods, .requests = units(1)}},
          .priority = priority};
}

/// Every flavor is used to the last unit by one-unit workloads of three priorities: `per_queue` for each queue on
/// average. Queues are paired at random, and one of each pair borrows up to 60% of the other's quota.
inline State<> make_full_state(std::int64_t queues, int levels, std::int64_t per_queue, const Options& options) {
  const Amount nominal = per_queue / static_cast<std::int64_t>(kFlavors.size());
  State<> state(options);
  require(state.apply(make_tree(queues, levels, nominal)));
  std::mt19937 random(1);
  std::vector<std::int64_t> order(static_cast<std::size_t>(queues));
  std::iota(order.begin(), order.end(), 0);
  std::uint64_t key = 0;
  for (const char* flavor : kFlavors) {
    std::shuffle(order.begin(), order.end(), random);
    Status status{.admission = Admission{"", {{"main", 1, {}}}}};
    for (const auto& [resource, amount] : units(1))
      status.admission->pod_sets[0].charges.push_back({resource, flavor, amount});
    Amount lent = 0;
    for (std::size_t place = 0; place < order.size(); ++place) {
      lent = place % 2 == 0 ? std::uniform_int_distribution<Amount>(0, nominal * 6 / 10)(random) : -lent;
      status.admission->queue = queue_name(order[place]);
      for (Amount used = 0; used < nominal - lent; ++used) {
        status.reserved_at = kStart - Seconds{random() % 86'400};
        require(
            state.restore(make_workload(++key, order[place], 1, static_cast<std::int32_t>(random() % 3 * 50)), status));
      }
    }
  }
  return state;
}

/// Workloads of 1 to 8 units in random queues, of a priority that lets them preempt two thirds of their own queue.
inline std::vector<Workload<>> make_applicants(std::int64_t queues, std::size_t count) {
  std::mt19937 random(2);
  std::vector<Workload<>> result;
  while (result.size() < count) {
    const auto queue = static_cast<std::int64_t>(random()) % queues;
    result.push_back(
        make_workload(1'000'000'000 + result.size(), queue, static_cast<std::int32_t>(1 + random() % 8), 100));
  }
  return result;
}

}  // namespace allot::bench
