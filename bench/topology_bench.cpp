// Placement among many machines: 8 GPUs each, 16 to a rack, 16 racks to a block, 16 blocks to a zone.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include "allot/engine/scheduler.hpp"
#include "allot/policy/placement.hpp"

#include "cluster.hpp"

namespace allot::bench {
namespace {

constexpr std::int64_t kManyMachines = 65'000;
constexpr std::int32_t kPriorities = 1000;

Machine numbered_machine(std::int64_t number, Amount gpus = 8) {
  const auto name = [](const char* prefix, std::int64_t n) { return prefix + std::to_string(1'000'000 + n); };
  return {name("n", number),
          {{"zone", name("z", number / 4096)}, {"block", name("b", number / 256)}, {"rack", name("r", number / 16)}},
          {{"cpu", 96'000}, {"gpu", gpus}, {"memory", Amount{768} << 30U}, {"pods", 110}}};
}

CohortTree<> one_queue() {
  CohortTree<> tree;
  tree.topologies.push_back({"site", {"zone", "block", "rack", "machine"}});
  tree.flavors.push_back({"gpus", {}, "site"});
  const ResourceGroup ample{{{"gpus", {{"cpu", Amount{1} << 40U}, {"gpu", 1 << 30}, {"memory", Amount{1} << 58U}}}}};
  tree.queues.push_back({"q", "", {ample}, {.within_cluster_queue = PreemptionPolicy::kLowerPriority}});
  return tree;
}

Workload<> gang_of(std::uint64_t key, std::int32_t pods, Amount gpus, const TopologyRequest& request) {
  Workload<> workload{key, "q", {{"main", pods, {{"cpu", 8000 * gpus}, {"gpu", gpus}, {"memory", gpus << 36U}}}}};
  workload.pod_sets[0].topology = request;
  return workload;
}

// Gangs of 1 to 64 pods of 1 to 8 GPUs come until none fits, and random ones go until a given share is free.
class FullSite {
 public:
  explicit FullSite(std::int64_t percent_free) {
    require(state.apply(one_queue()));
    for (std::int64_t number = 0; number < kManyMachines; ++number)
      require(state.set_machine(numbered_machine(number)));
    fill();
    free_gpus_ = kManyMachines * 8 * percent_free / 100;
    churn();
  }

  /// Some gangs end and others start, so that the counts have something to catch up with.
  void churn() {
    add_one();
    while (kManyMachines * 8 - used_gpus_ < free_gpus_) end(running_[random_() % running_.size()]);
  }

  /// They end, and others fill their room.
  void replace(const std::vector<std::uint64_t>& keys) {
    for (const std::uint64_t key : keys) end(*std::ranges::find(running_, key, &Running::key));
    fill();
  }

  State<> state;
  Scratch scratch;

 private:
  struct Running {
    std::uint64_t key = 0;
    Amount gpus = 0;
  };

  void fill() {
    for (int failures = 0; failures < 50;) failures += add_one() ? 0 : 1;
  }

  void end(Running& gang) {
    require(state.release(gang.key));
    used_gpus_ -= gang.gpus;
    gang = running_.back();
    running_.pop_back();
  }

  bool add_one() {
    const std::int32_t pods = 1 << (random_() % 7);
    const Amount gpus = Amount{1} << (random_() % 4);
    Workload<> workload = gang_of(++keys_, pods, gpus, {.preferred = "rack"});
    workload.priority = static_cast<std::int32_t>(random_() % kPriorities);
    if (place(state, workload, "gpus", scratch, {.explain = false}).failure) return false;
    const Decision<> decision = decide(state, Request{workload, Time{Seconds{keys_}}}, scratch);
    require(state.reserve(decision));
    running_.push_back({keys_, pods * gpus});
    used_gpus_ += pods * gpus;
    return true;
  }

  std::mt19937 random_{1};
  std::vector<Running> running_;
  std::uint64_t keys_ = 0;
  Amount used_gpus_ = 0;
  Amount free_gpus_ = 0;
};

// Times `ask` alone, and reports percentiles. It returns how many pods or victims it found.
template <class Change, class Ask>
void time_between_changes(benchmark::State& timer, const Change& change, const Ask& ask) {
  std::vector<double> times;
  double found = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    change();
    const auto start = std::chrono::steady_clock::now();
    found += static_cast<double>(ask(times.size()));
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    timer.SetIterationTime(times.back());
  }
  std::sort(times.begin(), times.end());
  timer.counters["median_us"] = times[times.size() / 2] * 1e6;
  timer.counters["p99_us"] = times[times.size() * 99 / 100] * 1e6;
  timer.counters["found"] = found / static_cast<double>(times.size());
}

// Of 64 pods, in each style, with pods of every size that the style can hold.
std::vector<Workload<>> large_gangs(std::int32_t priority) {
  std::vector<Workload<>> gangs;
  for (const Amount gpus : {1, 2, 4, 8}) {
    for (const TopologyRequest& request : std::array<TopologyRequest, 3>{
             {{.required = gpus <= 2 ? "rack" : "block"}, {.preferred = "rack"}, {.unconstrained = true}}}) {
      gangs.push_back(gang_of(0, 64, gpus, request));
      gangs.back().priority = priority;
    }
  }
  return gangs;
}

void place_gang(benchmark::State& timer) {
  FullSite site(3);
  const std::vector<Workload<>> gangs = large_gangs(0);
  const std::vector<std::string> flavors{"gpus"};
  const auto change = [&] { site.churn(); };
  time_between_changes(timer, change, [&](std::size_t turn) {
    return place(site.state, gangs[turn % gangs.size()], flavors, site.scratch, {.explain = false}).failure ? 0 : 64;
  });
}
BENCHMARK(place_gang)->UseManualTime()->Iterations(6000)->Unit(benchmark::kMicrosecond);

// Hardly a GPU is free, and every running gang is a candidate. Priorities are random, so the order of victims jumps
// about the site. The victims of each turn are replaced before the next. That wears the site: in time only small gangs
// have low priorities, and a search takes hundreds of them.
void place_gang_by_preemption(benchmark::State& timer) {
  FullSite site(0);
  const std::vector<Workload<>> gangs = large_gangs(kPriorities);
  std::vector<std::uint64_t> victims;
  const auto change = [&] { site.replace(std::exchange(victims, {})); };
  const auto ask = [&](std::size_t turn) {
    const Decision<> decision = decide(site.state, Request{gangs[turn % gangs.size()]}, site.scratch);
    for (const auto& victim : decision.victims()) victims.push_back(victim.key);
    return victims.size();
  };
  for (std::size_t turn = 0; std::cmp_less(turn, timer.range(0)); ++turn) {
    change();
    ask(turn);
  }
  time_between_changes(timer, change, ask);
}
BENCHMARK(place_gang_by_preemption)
    ->ArgName("earlier_turns")
    ->Arg(0)
    ->Arg(2400)
    ->UseManualTime()
    ->Iterations(1200)
    ->Unit(benchmark::kMicrosecond);

Scheduler<> scheduler_with_machines(std::int64_t count) {
  Scheduler<> scheduler;
  require(scheduler.apply(one_queue(), Time{}));
  for (std::int64_t number = 0; number < count; ++number)
    require(scheduler.set_machine(numbered_machine(number), Time{}));
  return scheduler;
}

// The objects are made inside the timing, as they are by whoever receives such a change.
void change_machine(benchmark::State& timer) {
  Scheduler<> scheduler = scheduler_with_machines(timer.range(0));
  std::mt19937 random(1);
  Amount version = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    const auto number = static_cast<std::int64_t>(random()) % timer.range(0);
    require(scheduler.set_machine(numbered_machine(number, ++version), Time{}));
  }
}
BENCHMARK(change_machine)->Arg(kManyMachines / 100)->Arg(kManyMachines)->Iterations(200'000);

void replace_machine(benchmark::State& timer) {
  Scheduler<> scheduler = scheduler_with_machines(timer.range(0));
  std::mt19937 random(1);
  for ([[maybe_unused]] auto iteration : timer) {
    Machine machine = numbered_machine(static_cast<std::int64_t>(random()) % timer.range(0));
    require(scheduler.remove_machine(machine.name, Time{}));
    require(scheduler.set_machine(std::move(machine), Time{}));
  }
}
BENCHMARK(replace_machine)->Arg(kManyMachines / 100)->Arg(kManyMachines)->Iterations(200'000);

void change_pod(benchmark::State& timer) {
  Scheduler<> scheduler = scheduler_with_machines(timer.range(0));
  std::mt19937 random(1);
  Amount version = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    const std::string number = std::to_string(1'000'000 + static_cast<std::int64_t>(random()) % timer.range(0));
    require(
        scheduler.set_machine_use({"pod" + number, "n" + number, {{"cpu", ++version}, {"memory", 1 << 30}}}, Time{}));
  }
}
BENCHMARK(change_pod)->Arg(kManyMachines / 100)->Arg(kManyMachines)->Iterations(400'000);

}  // namespace
}  // namespace allot::bench
