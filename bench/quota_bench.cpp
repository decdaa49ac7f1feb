// Shapes of cluster that are hard on a victim search, or on a change of a `State`'s configuration.
#include <cstdint>
#include <string>

#include <benchmark/benchmark.h>

#include "cluster.hpp"

namespace allot::bench {
namespace {

constexpr Preemption kPreempting{PreemptionPolicy::kLowerPriority, PreemptionPolicy::kAny};

Workload<> cpu_workload(std::uint64_t key, std::int64_t queue, Amount cpu, std::int32_t priority = 0) {
  return {key, queue_name(queue), {{.requests = {{"cpu", cpu}}}}, priority};
}

Options options_for(std::int64_t safe, bool fair) {
  Options options = safe != 0 ? Options{} : Options::kueue();
  if (fair) options.fair_sharing = FairSharing{};
  return options;
}

// Even queues borrow all that odd queues own and want more; then the odd ones take it back, which is what is timed.
void contend(benchmark::State& timer, const Options& options, std::int64_t queues, std::int64_t cohorts) {
  CohortTree<> tree{.flavors = {{"f"}}};
  const auto cohort = [](std::int64_t level) { return "level-" + std::to_string(level); };
  for (std::int64_t level = 1; level < cohorts; ++level) tree.cohorts.push_back({cohort(level), cohort(level - 1)});
  for (std::int64_t queue = 0; queue < queues; ++queue)
    tree.queues.push_back(cpu_queue(queue, cohort(queue * cohorts / queues), 4, kPreempting));
  Scheduler<> start(options);
  require(start.apply(tree, kStart));
  std::uint64_t key = 0;
  const auto submit = [&](std::int64_t first, int each) {
    for (std::int64_t queue = first; queue < queues; queue += 2) {
      for (int count = 0; count < each; ++count) require(start.submit(cpu_workload(++key, queue, 1), kStart));
    }
  };
  submit(0, 10);
  settle(start, {}, kIgnore);
  submit(1, 4);
  for ([[maybe_unused]] auto iteration : timer) {
    Scheduler<> scheduler = start;
    require(settle(scheduler, {}, kIgnore).rest == Rest::kSettled && scheduler.state().running(key),
            "the owners must get their quota");
  }
}

void reclaim_flat(benchmark::State& timer) { contend(timer, options_for(timer.range(1), false), timer.range(0), 1); }
void reclaim_fair(benchmark::State& timer) { contend(timer, options_for(timer.range(1), true), timer.range(0), 1); }
void reclaim_chain(benchmark::State& timer) { contend(timer, options_for(timer.range(1), false), 500, timer.range(0)); }
BENCHMARK(reclaim_flat)->ArgNames({"queues", "safe"})->ArgsProduct({{50, 500}, {0, 1}})->Unit(benchmark::kMillisecond);
BENCHMARK(reclaim_fair)->ArgNames({"queues", "safe"})->ArgsProduct({{50, 500}, {0, 1}})->Unit(benchmark::kMillisecond);
BENCHMARK(reclaim_chain)->ArgNames({"cohorts", "safe"})->ArgsProduct({{10, 99}, {0, 1}})->Unit(benchmark::kMillisecond);

// Evicting every candidate would leave it just short.
void hopeless_preemptor(benchmark::State& timer) {
  const std::int64_t candidates = timer.range(0);
  State<> state(options_for(1, timer.range(1) != 0));
  require(state.apply({.flavors = {{"f"}}, .queues = {cpu_queue(0, "", candidates + 10, kPreempting)}}));
  Scratch scratch;
  for (std::int64_t key = 0; key <= candidates; ++key) {
    const Workload<> workload =
        cpu_workload(static_cast<std::uint64_t>(key) + 1, 0, key == 0 ? 10 : 1, key == 0 ? 9 : 0);
    require(state.commit(decide(state, {workload}, scratch)));
  }
  const Workload<> large = cpu_workload(0, 0, candidates + 5, 5);
  for ([[maybe_unused]] auto iteration : timer)
    require(decide(state, {large}, scratch).outcome() == Outcome::kWait, "it must wait");
}
BENCHMARK(hopeless_preemptor)
    ->ArgNames({"candidates", "fair"})
    ->ArgsProduct({{1000, 100'000}, {0, 1}})
    ->Unit(benchmark::kMicrosecond);

void queues_one_at_a_time(benchmark::State& timer) {
  for ([[maybe_unused]] auto iteration : timer) {
    State<> state(options_for(1, timer.range(1) != 0));
    require(state.apply({.flavors = {{"f"}}}));
    for (std::int64_t queue = 0; queue < timer.range(0); ++queue)
      require(state.apply({.queues = {cpu_queue(queue, "all", 4, kPreempting)}}));
  }
}
BENCHMARK(queues_one_at_a_time)
    ->ArgNames({"queues", "fair"})
    ->ArgsProduct({{500, 5000}, {0, 1}})
    ->Unit(benchmark::kMillisecond);

// Among 100,000 running workloads, under four levels of cohorts.
void state_changes_one_quota(benchmark::State& timer) {
  const std::int64_t queues = timer.range(0);
  State<> state = make_full_state(queues, 4, 100'000 / queues + 2, options_for(1, timer.range(1) != 0));
  CohortTree<> batch{.queues = {state.configuration().queues[static_cast<std::size_t>(queues / 2)]}};
  for ([[maybe_unused]] auto iteration : timer) {
    batch.queues[0].resource_groups[0].flavors[0].quotas[1].nominal ^= 1;
    require(state.apply(batch));
  }
}
BENCHMARK(state_changes_one_quota)
    ->ArgNames({"queues", "fair"})
    ->ArgsProduct({{100, 10'000}, {0, 1}})
    ->Iterations(200)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace allot::bench
