// Questions about time.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#include "allot/policy/earliest_start.hpp"

#include "cluster.hpp"

namespace allot::bench {
namespace {

// Every unit of 1,000 queues in three levels is held, by 100,000 workloads with limits of up to a day.
State<> state_with_ends() {
  constexpr std::int64_t kQueues = 1000;
  constexpr Amount kNominal = 25;
  State<> state;
  require(state.apply(make_tree(kQueues, 3, kNominal)));
  std::mt19937 random(1);
  std::uint64_t key = 0;
  for (const char* flavor : kFlavors) {
    Status status{.admission = Admission{"", {{"main", 1, {}}}}, .reserved_at = kStart, .admitted_at = kStart};
    for (const auto& [resource, amount] : units(1))
      status.admission->pod_sets[0].charges.push_back({resource, flavor, amount});
    for (std::int64_t unit = 0; unit < kQueues * kNominal; ++unit) {
      Workload<> workload = make_workload(++key, unit % kQueues, 1);
      workload.time_limit = Seconds{1 + random() % 86'400};
      status.admission->queue = workload.queue;
      require(state.restore(workload, status));
    }
  }
  return state;
}

void earliest_start_in_a_full_tree(benchmark::State& run) {
  static const State<> kState = state_with_ends();
  const std::vector<Workload<>> applicants = make_applicants(1000, 1024);
  Scratch scratch;
  std::vector<double> microseconds;
  for ([[maybe_unused]] const auto iteration : run) {
    const Workload<>& workload = applicants[microseconds.size() % applicants.size()];
    const auto begin = std::chrono::steady_clock::now();
    const EarliestStart<> answer = earliest_start(kState, Request{workload, kStart}, scratch);
    microseconds.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count());
    require(answer.at > kStart && !answer.waits_for.empty(), "the request waits for known ends");
  }
  std::ranges::sort(microseconds);
  run.counters["median_us"] = microseconds[microseconds.size() / 2];
  run.counters["p99_us"] = microseconds[microseconds.size() * 99 / 100];
}
BENCHMARK(earliest_start_in_a_full_tree);

}  // namespace
}  // namespace allot::bench
