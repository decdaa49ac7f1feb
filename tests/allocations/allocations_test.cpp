#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "support/zones_scheduler.hpp"

namespace {

using namespace allot;

std::size_t allocations = 0;

// Its keys are strings, here too long for a string's own buffer: an event that copied one would allocate.
using test::Zones;

CohortTree<Zones> two_teams() {
  const ResourceGroup group{{{"reserved", {{"cpu", 4}, {"memory", 4}}}, {"spot", {{"cpu", 2}, {"memory", 2}}}}};
  const Preemption preemption{PreemptionPolicy::kLowerPriority, PreemptionPolicy::kAny};
  return {.flavors = {{"reserved"}, {"spot"}},
          .cohorts = {{"left", "root"}, {"right", "root"}},
          .queues = {{"guest", "left", {group}, preemption}, {"owner", "right", {group}, preemption}}};
}

struct Round {
  std::size_t allocations = 0;
  std::size_t reserved = 0;
  std::size_t preempted = 0;
};

// The guest fills the tree and has a backlog; the owner takes its quota back; all leave. Only cycles are counted.
Round play_round(Scheduler<Zones>& scheduler, Time& now) {
  Round round;
  std::vector<std::string> keys;
  for (const char* queue : {"guest", "owner"}) {
    for (int index = 0; index < 8; ++index) {
      keys.push_back(std::string("a-namespace/a-workload-of-") + queue + std::to_string(index));
      const PodSet<Zones> pods{.count = 3, .requests = {{"cpu", 1}, {"memory", 1}}, .min_count = 2};
      REQUIRE(
          scheduler.submit({.key = keys.back(), .queue = queue, .pod_sets = {pods}, .time_limit = Seconds{999}}, now));
    }
    for (int cycle = 0; cycle < 16; ++cycle) {
      const std::size_t before = allocations;
      const CycleSummary summary = scheduler.cycle(now += Seconds{1}, [](const Event<Zones>& /*event*/) {});
      round.allocations += allocations - before;
      round.reserved += summary.reserved;
      round.preempted += summary.preempted;
      for (const std::string& key : keys) {
        if (const Status status = *scheduler.status(key); status.eviction && status.admission)
          REQUIRE(scheduler.release(key, now));
      }
    }
  }
  for (const std::string& key : keys) REQUIRE(scheduler.erase(key, now));
  return round;
}

TEST_CASE("a cycle in steady state allocates nothing") {
  for (const Options& options : {Options{}, Options{.fair_sharing = FairSharing{}}, Options::kueue()}) {
    Scheduler<Zones> scheduler(options);
    Time now{};
    REQUIRE(scheduler.apply(two_teams(), now));
    CHECK(play_round(scheduler, now).allocations > 0);
    for (int repeat = 0; repeat < 20; ++repeat) {
      const Round round = play_round(scheduler, now);
      CHECK(round.reserved > 0);
      CHECK(round.preempted > 0);
      CHECK(round.allocations == 0);
    }
  }
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  if (void* memory = std::aligned_alloc(static_cast<std::size_t>(alignment), size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
