// The pure functions, one at a time.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include <benchmark/benchmark.h>

#include "cluster.hpp"

namespace allot::bench {
namespace {

constexpr std::size_t kApplicants = 1024;
constexpr std::int64_t kRunningPerQueue = 100;

Options sharing(bool fair) {
  return {.fair_sharing = fair ? std::optional(FairSharing{}) : std::nullopt, .improvements = Improvements::none()};
}

// Google Benchmark calls a function several times, and filling a tree takes longer than measuring it.
const State<>& full_state(std::int64_t queues, std::int64_t levels, bool fair) {
  static std::map<std::array<std::int64_t, 3>, State<>> states;
  const auto [place, added] = states.try_emplace({queues, levels, fair ? 1 : 0});
  if (added) place->second = make_full_state(queues, static_cast<int>(levels), kRunningPerQueue, sharing(fair));
  return place->second;
}

State<> idle_state(std::int64_t queues, std::int64_t levels) {
  State<> state;
  require(state.apply(make_tree(queues, static_cast<int>(levels), 25)));
  return state;
}

// Asks about another workload, mostly of another queue, in each iteration.
template <class Function>
void ask_in_turn(benchmark::State& timer, const State<>& state, const std::vector<Workload<>>& applicants,
                 const Function& function) {
  Scratch scratch;
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    benchmark::DoNotOptimize(function(state, Request<>{applicants[next++ % kApplicants], kStart}, scratch).outcome());
  }
  timer.SetComplexityN(timer.range(0));
}

void decide_fits(benchmark::State& timer) {
  const State<> state = idle_state(timer.range(0), timer.range(1));
  const auto applicants = make_applicants(timer.range(0), kApplicants);
  for (const auto& workload : applicants)
    require(decide(state, {workload}).outcome() == Outcome::kAdmit, "it must fit");
  ask_in_turn(timer, state, applicants, [](auto&&... arguments) { return decide(arguments...); });
}
BENCHMARK(decide_fits)->ArgNames({"queues", "depth"})->ArgsProduct({{10, 100, 1000, 10'000}, {4}})->Complexity();

void decide_prepared(benchmark::State& timer) {
  const State<> state = idle_state(timer.range(0), timer.range(1));
  std::vector<PreparedRequest<>> requests;
  requests.reserve(kApplicants);
  for (const auto& workload : make_applicants(timer.range(0), kApplicants))
    requests.push_back(prepare(state, workload));
  Scratch scratch;
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    if (decide(state, requests[next++ % kApplicants], kStart, scratch).outcome() != Outcome::kAdmit)
      require(false, "it must fit");
  }
}
BENCHMARK(decide_prepared)->ArgNames({"queues", "depth"})->ArgsProduct({{10, 1000}, {1, 4}});

void decide_preempts(benchmark::State& timer) {
  const State<>& state = full_state(timer.range(0), timer.range(1), timer.range(2) != 0);
  const auto applicants = make_applicants(timer.range(0), kApplicants);
  Scratch scratch;
  std::vector<double> times;
  std::size_t preempting = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = decide(state, {applicants[times.size() % kApplicants], kStart}, scratch).outcome();
    times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    preempting += outcome == Outcome::kPreempt ? 1 : 0;
  }
  std::sort(times.begin(), times.end());
  timer.counters["median_us"] = times[times.size() / 2];
  timer.counters["p99_us"] = times[times.size() * 99 / 100];
  timer.counters["preempting"] = static_cast<double>(preempting) / static_cast<double>(times.size());
}
BENCHMARK(decide_preempts)
    ->ArgNames({"queues", "depth", "fair"})
    ->ArgsProduct({{1000}, {1, 4}, {0, 1}})
    ->Unit(benchmark::kMicrosecond);

void flavor_assignment(benchmark::State& timer) {
  ask_in_turn(timer, idle_state(timer.range(0), 4), make_applicants(timer.range(0), kApplicants),
              [](auto&&... arguments) { return assign_flavors(arguments...); });
}
BENCHMARK(flavor_assignment)->ArgName("queues")->Arg(1000);

void victim_search(benchmark::State& timer) {
  ask_in_turn(timer, full_state(timer.range(0), 4, false), make_applicants(timer.range(0), kApplicants),
              [](auto&&... arguments) { return find_victims(arguments...); });
}
BENCHMARK(victim_search)->ArgName("queues")->Arg(10)->Arg(100)->Arg(1000)->Complexity()->Unit(benchmark::kMicrosecond);

// One queue with room for 25 pods, asked for ever more.
void partial_admission(benchmark::State& timer) {
  Workload<> workload = make_workload(1, 0, static_cast<std::int32_t>(timer.range(0)));
  workload.pod_sets[0].min_count = 1;
  const State<> state = idle_state(1, 1);
  require(decide(state, {workload}).count() == 25, "it must shrink to the quota");
  ask_in_turn(timer, state, std::vector(kApplicants, workload),
              [](auto&&... arguments) { return search_partial_admission(arguments...); });
}
BENCHMARK(partial_admission)->ArgName("pods")->RangeMultiplier(32)->Range(32, 1 << 20)->Complexity(benchmark::oLogN);

void availability(benchmark::State& timer) {
  const State<> state = idle_state(1000, timer.range(0));
  const Node queue = *state.queue(queue_name(0));
  for ([[maybe_unused]] auto iteration : timer) benchmark::DoNotOptimize(available(queue, "l4", "cpu"));
}
BENCHMARK(availability)->ArgName("depth")->Arg(1)->Arg(4)->Arg(10);

void height_of_borrowing(benchmark::State& timer) {
  const State<> state = idle_state(1000, timer.range(0));
  const Node queue = *state.queue(queue_name(0));
  for ([[maybe_unused]] auto iteration : timer)
    benchmark::DoNotOptimize(borrowing_height(queue, "l4", "example.com/gpu", 20'000));
}
BENCHMARK(height_of_borrowing)->ArgName("depth")->Arg(1)->Arg(4)->Arg(10);

void dominant_share(benchmark::State& timer) {
  const State<>& state = full_state(timer.range(0), 4, true);
  std::vector<Node> nodes;
  for (const Node queue : queues(state.queue(queue_name(0))->root())) nodes.push_back(queue);
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : timer)
    benchmark::DoNotOptimize(fair_share(nodes[next++ % nodes.size()]).value());
}
BENCHMARK(dominant_share)->ArgName("queues")->Arg(1000);

void entry_order(benchmark::State& timer) {
  State<> state(sharing(timer.range(1) != 0));
  require(state.apply(make_tree(timer.range(0), 4, 25)));
  std::vector<Decision<>> decisions;
  decisions.reserve(static_cast<std::size_t>(timer.range(0)));
  for (std::int64_t queue = 0; queue < timer.range(0); ++queue) {
    decisions.push_back(
        decide(state, {make_workload(decisions.size(), queue, static_cast<std::int32_t>(1 + queue * 7 % 40))}));
  }
  Scratch scratch;
  for ([[maybe_unused]] auto iteration : timer)
    benchmark::DoNotOptimize(order_entries(state, decisions, scratch).size());
}
BENCHMARK(entry_order)->ArgNames({"heads", "fair"})->ArgsProduct({{10, 1000}, {0, 1}})->Unit(benchmark::kMicrosecond);

void deadline_accounting(benchmark::State& timer) {
  Status status{.admission = Admission{}, .admitted_at = kStart, .past_runtime = Seconds{30}};
  Time now = kStart;
  for ([[maybe_unused]] auto iteration : timer) {
    benchmark::DoNotOptimize(status);
    benchmark::DoNotOptimize(remaining_time(Seconds{3600}, status, now += Seconds{1}));
  }
}
BENCHMARK(deadline_accounting);

template <Dispatcher Kind>
void nomination(benchmark::State& timer) {
  std::vector<Worker> workers;
  for (std::int64_t index = timer.range(0); index > 0; --index) workers.push_back({"worker-" + std::to_string(index)});
  for ([[maybe_unused]] auto iteration : timer)
    benchmark::DoNotOptimize(nominate_clusters(Kind{}, workers, {}, kStart).clusters.size());
}
BENCHMARK_TEMPLATE(nomination, AllAtOnceDispatcher)->ArgName("workers")->Arg(3)->Arg(20);
BENCHMARK_TEMPLATE(nomination, IncrementalDispatcher)->ArgName("workers")->Arg(3)->Arg(20);

}  // namespace
}  // namespace allot::bench
