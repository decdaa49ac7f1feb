// How the time and memory of a `Scheduler` grow with the cluster.
#include <cstddef>
#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>
#include <malloc.h>

#include "cluster.hpp"

namespace allot::bench {
namespace {

// All workloads are submitted first, so the backlog is as large as the argument. What is admitted finishes at once.
void submit_to_finish(benchmark::State& timer) {
  constexpr std::int64_t kQueues = 100;
  const auto total = static_cast<std::uint64_t>(timer.range(0));
  const CohortTree<> tree = make_tree(kQueues, 2, 25);
  std::vector<Workload<>> kinds = make_applicants(kQueues, 1000);
  std::vector<std::uint64_t> admitted;
  const auto watch = [&](const Event<>& event) {
    if (event.type() == EventType::kAdmitted) admitted.push_back(event.workload());
  };
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<> scheduler;
    Time now = kStart;
    require(scheduler.apply(tree, now));
    for (std::uint64_t key = 0; key < total; ++key) {
      Workload<>& workload = kinds[key % kinds.size()];
      workload.key = key;
      require(scheduler.submit(workload, now += Seconds{1}));
    }
    std::uint64_t finished = 0;
    for (; scheduler.has_heads(); admitted.clear()) {
      scheduler.cycle(now += Seconds{1}, watch);
      for (const std::uint64_t key : admitted) require(scheduler.finish(key, now));
      finished += admitted.size();
    }
    require(finished == total, "every workload must run");
  }
  timer.counters["each"] = {static_cast<double>(total),
                            benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}
BENCHMARK(submit_to_finish)->ArgName("workloads")->Arg(10'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

// Ten queues have a workload that is admitted. Submitting and erasing those is inside the timing.
void cycle_of_ten_heads(benchmark::State& timer) {
  Scheduler<> scheduler;
  require(scheduler.apply(make_tree(timer.range(0), 4, 25), kStart));
  std::vector<Workload<>> heads;
  while (heads.size() < 10) heads.push_back(make_workload(heads.size(), std::ssize(heads) * timer.range(0) / 10, 1));
  for ([[maybe_unused]] auto iteration : timer) {
    for (const Workload<>& workload : heads) require(scheduler.submit(workload, kStart));
    require(scheduler.cycle(kStart, kIgnore).reserved == heads.size(), "each head must be admitted");
    for (const Workload<>& workload : heads) require(scheduler.erase(workload.key, kStart));
  }
}
BENCHMARK(cycle_of_ten_heads)->ArgName("queues")->Arg(100)->Arg(10'000)->Unit(benchmark::kMicrosecond);

// 100 queues. About 2,000 workloads run, and the rest wait.
void copy_scheduler(benchmark::State& timer) {
  Scheduler<> scheduler;
  require(scheduler.apply(make_tree(100, 2, 25), kStart));
  for (const Workload<>& workload : make_applicants(100, static_cast<std::size_t>(timer.range(0))))
    require(scheduler.submit(workload, kStart));
  settle(scheduler, {}, kIgnore);
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<> copy = scheduler;
    benchmark::DoNotOptimize(copy);
  }
  timer.SetComplexityN(timer.range(0));
}
BENCHMARK(copy_scheduler)
    ->ArgName("workloads")
    ->Arg(1000)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Complexity()
    ->Unit(benchmark::kMicrosecond);

// What the allocator has handed out, its own overhead included.
double heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

// Keys and uids as long as Kubernetes makes them.
struct Named : Simple {
  using Key = std::string;
};

void memory_of_pending(benchmark::State& timer) {
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<Named> scheduler;
    require(scheduler.apply(
        {.flavors = {{"l4"}}, .queues = {{.name = "team", .resource_groups = {{{quotas("l4", 1)}}}}}}, kStart));
    Workload<Named> workload{.queue = "team", .pod_sets = {{.requests = units(1)}}};
    const double before = heap_bytes();
    for (std::int64_t index = 0; index < timer.range(0); ++index) {
      const std::string number = std::to_string(10'000'000 + index);
      workload.key = "research/job-train-" + number + "-b3e3d";
      workload.uid = number + "-5374-4da3-aa67-691b5c1d07c1";
      require(scheduler.submit(workload, kStart));
    }
    timer.counters["bytes_each"] = (heap_bytes() - before) / static_cast<double>(timer.range(0));
  }
}
BENCHMARK(memory_of_pending)->ArgName("workloads")->Arg(1'000'000)->Iterations(1)->Unit(benchmark::kMillisecond);

// Batches of 1,000 workloads, no two alike, come, have their turns and are erased.
void memory_after_churn(benchmark::State& timer) {
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<> scheduler;
    require(scheduler.apply(make_tree(100, 2, 25), kStart));
    std::vector<Workload<>> batch = make_applicants(100, 1000);
    const double at_first = heap_bytes();
    Amount distinct = 0;
    while (distinct < timer.range(0)) {
      for (Workload<>& workload : batch) {
        workload.pod_sets[0].requests.back().amount = ++distinct;
        require(scheduler.submit(workload, kStart));
      }
      for (int cycle = 0; cycle < 5; ++cycle) scheduler.cycle(kStart, kIgnore);
      for (const Workload<>& workload : batch) require(scheduler.erase(workload.key, kStart));
      if (distinct == std::ssize(batch)) timer.counters["bytes_after_first_batch"] = heap_bytes() - at_first;
    }
    timer.counters["bytes_after_all"] = heap_bytes() - at_first;
  }
}
BENCHMARK(memory_after_churn)->ArgName("workloads")->Arg(1'000'000)->Iterations(1)->Unit(benchmark::kMillisecond);

void memory_of_private_flavors(benchmark::State& timer) {
  CohortTree<> tree = make_tree(timer.range(0), 4, 25);
  for (ClusterQueue<>& queue : tree.queues) {
    tree.flavors.push_back({queue.name});
    queue.resource_groups = {{{quotas(queue.name, 25)}}};
  }
  for ([[maybe_unused]] auto iteration : timer) {
    const double before = heap_bytes();
    Scheduler<> scheduler;
    require(scheduler.apply(tree, kStart));
    for (std::int64_t queue = 0; queue < timer.range(0); ++queue) {
      require(scheduler.submit(make_workload(static_cast<std::uint64_t>(queue), queue, 1), kStart));
    }
    require(std::cmp_equal(scheduler.cycle(kStart, kIgnore).reserved, timer.range(0)), "each queue must admit");
    timer.counters["bytes"] = heap_bytes() - before;
  }
}
BENCHMARK(memory_of_private_flavors)->ArgName("queues")->Arg(10'000)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace allot::bench

BENCHMARK_MAIN();
