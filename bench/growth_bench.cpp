// Shapes of cluster on which cost could outgrow the change. Each runs at two sizes, ten times apart, with Kueue's
// options and with the defaults.
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "cluster.hpp"

namespace allot::bench {
namespace {

Options options_of(const benchmark::State& timer) { return timer.range(1) == 0 ? Options::kueue() : Options{}; }

template <std::int64_t kSmall>
void two_sizes(benchmark::internal::Benchmark* run) {
  run->ArgNames({"size", "defaults"})->ArgsProduct({{kSmall, kSmall * 10}, {0, 1}})->Unit(benchmark::kMillisecond);
}

Workload<> cpu_job(std::size_t key, std::int64_t queue, Amount cpu, Amount memory = 1) {
  return {key, queue_name(queue), {{.requests = {{"cpu", cpu}, {"memory", memory}}}}};
}

void simulate_all(benchmark::State& timer, const CohortTree<>& tree, const std::vector<Arrival<>>& arrivals) {
  Scheduler<> scheduler(options_of(timer));
  require(scheduler.apply(tree, kStart));
  for ([[maybe_unused]] auto iteration : timer) {
    require(simulate(scheduler, arrivals).total.finished == arrivals.size(), "every job must finish");
  }
}

// StrictFIFO queues without a cohort. Each runs its 20 jobs one after another.
void strict_queues(benchmark::State& timer) {
  std::mt19937 random(1);
  CohortTree<> tree{.flavors = {{"f"}}};
  std::vector<Arrival<>> arrivals;
  for (std::int64_t queue = 0; queue < timer.range(0); ++queue) {
    tree.queues.emplace_back(cpu_queue(queue, "", 4)).strategy = QueueingStrategy::kStrictFifo;
    for (int job = 0; job < 20; ++job)
      arrivals.push_back({cpu_job(arrivals.size(), queue, 3), kStart, Seconds{3600 + random() % 82'800}});
  }
  simulate_all(timer, tree, arrivals);
}
BENCHMARK(strict_queues)->Apply(two_sizes<100>);

// Ten queues in a cohort get jobs of many sizes, 1.3 times as fast as they can finish.
void backlog(benchmark::State& timer, std::uint32_t sizes) {
  std::mt19937 random(1);
  CohortTree<> tree{.flavors = {{"f"}}};
  for (std::int64_t queue = 0; queue < 10; ++queue) tree.queues.push_back(cpu_queue(queue, "all", 40));
  std::vector<Arrival<>> arrivals;
  const auto below = [&](std::uint32_t end) { return static_cast<std::int64_t>(random() % end); };
  for (std::int64_t job = 0; job < timer.range(0); ++job) {
    const std::int64_t queue = below(10);
    arrivals.push_back({cpu_job(arrivals.size(), queue, 4, 1000 + below(sizes)), kStart + Seconds{job * 4},
                        Seconds{260 + below(521)}});
  }
  simulate_all(timer, tree, arrivals);
}
BENCHMARK_CAPTURE(backlog, usual, 200)->Apply(two_sizes<3000>);
BENCHMARK_CAPTURE(backlog, distinct, 1'000'000)->Apply(two_sizes<1000>);

// Tenants come one at a time, each with a namespace, a ClusterQueue in a common cohort and a LocalQueue.
void tenants(benchmark::State& timer) {
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<> scheduler(options_of(timer));
    require(scheduler.apply({.flavors = {{"f"}}}, kStart));
    for (std::int64_t index = 0; index < timer.range(0); ++index) {
      const std::string name = queue_name(index);
      require(scheduler.apply({.queues = {cpu_queue(index, "all", 4)},
                               .local_queues = {{name, "door", name}},
                               .namespaces = {{name, {{"team", name}}}}},
                              kStart));
    }
  }
}
BENCHMARK(tenants)->Apply(two_sizes<500>);

// Each namespace has a LocalQueue, and they get a label one at a time.
void namespaces(benchmark::State& timer) {
  CohortTree<> tree{.flavors = {{"f"}}, .queues = {cpu_queue(0, "", 4)}};
  for (std::int64_t index = 0; index < timer.range(0); ++index)
    tree.local_queues.push_back({queue_name(index), "door", queue_name(0)});
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<> scheduler(options_of(timer));
    require(scheduler.apply(tree, kStart));
    for (const LocalQueue& door : tree.local_queues)
      require(scheduler.apply({.namespaces = {{door.ns, {{"team", "t"}}}}}, kStart));
  }
}
BENCHMARK(namespaces)->Apply(two_sizes<500>);

// One quota goes up and down, among queues of ten running workloads each.
void one_quota(benchmark::State& timer) {
  const CohortTree<> tree = make_tree(timer.range(0), 4, 25);
  Scheduler<> scheduler(options_of(timer));
  require(scheduler.apply(tree, kStart));
  for (std::int64_t key = 0; key < timer.range(0) * 10; ++key) {
    require(scheduler.submit(make_workload(static_cast<std::uint64_t>(key), key / 10, 1), kStart));
  }
  settle(scheduler, {}, kIgnore);
  CohortTree<> change{.queues = {tree.queues[7]}};
  for ([[maybe_unused]] auto iteration : timer) {
    change.queues[0].resource_groups[0].flavors[0].quotas[0].nominal ^= 1;
    require(scheduler.apply(change, kStart));
  }
}
BENCHMARK(one_quota)->Apply(two_sizes<1000>)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace allot::bench
