// What the caller knows and the scheduler does not: a gang without a place, and a reason to evict.
#include "engine/cluster.hpp"

namespace allot::test {
namespace {

TEST_CASE("step_aside: it blocks nobody until its time, and returns to its place") {
  for (const Queue& spec : {queue("Q", "", 9), strict(queue("Q", "", 9))}) {
    Cluster c(tree({spec}));
    CHECK(c.turn({job("a", "Q", 8), job("b", "Q", 1)}) == "a reserved admitted");
    must(c.step_aside("a", at(0), at(30)));
    CHECK(c.of("a").waiting == WaitReason::kTopologyPlacementFailed);
    CHECK(c.turn() == "b reserved admitted");
    must(c.finish("b", at(1)));  // a retry passes it by
    CHECK_FALSE(c.has_heads());
    CHECK(c.next_timer() == at(30));
    c.add(job("c", "Q", 8));
    c.news(30);
    CHECK(c.turn() == "a reserved admitted");
  }
}

TEST_CASE("step_aside: without a time it waits for a wake, whatever happens to its queue") {
  for (const bool all : {false, true}) {
    Cluster c(with_door(tree({queue("Q", "", 1)})));
    c.add(through_door("a", 1));
    must(c.step_aside("a", at(0)));
    c.configure(with_door({}, StopPolicy::kHold));
    c.configure(with_door({}));
    CHECK(c.parked("a"));
    CHECK(c.next_timer() == std::nullopt);
    must(all ? c.wake_all(at(0)) : c.wake("a", at(0)));
    CHECK(c.of("a").aside_until == std::nullopt);
    CHECK(c.turn() == "a reserved admitted");
  }
}

TEST_CASE("step_aside: it outlasts a restart, and not its workload") {
  Cluster c(tree({queue("Q", "", 1)}));
  c.add(job("a", "Q", 1));
  must(c.step_aside("a", at(0), at(30)));
  const Status stored = c.of("a");
  must(c.erase("a", at(0)));
  must(c.wake_all(at(0)));
  CHECK(c.next_timer() == std::nullopt);
  must(c.restore(job("a", "Q", 1), stored, at(0)));
  CHECK(c.parked("a"));
  CHECK(c.next_timer() == at(30));
}

TEST_CASE("wake: parked workloads are tried again") {
  Cluster c(tree({queue("Q", "", 1)}));
  c.turn({job("a", "Q", 2)});
  must(c.wake("a", at(0)));
  CHECK(c.turn() == "a waits:ExceedsMaxQuota");
}

TEST_CASE("evict: it keeps its quota until the release, and then its place") {
  Cluster c(tree({queue("Q", "", 1)}), {job("a", "Q", 1)});
  c.add(job("b", "Q", 1));
  CHECK(text(c.evict("b", at(0))) == "wrong state: key");
  CHECK(text(c.evict("a", at(0), EvictionReason::kDeactivated)) == "invalid: reason");
  must(c.evict("a", at(5)));
  must(c.evict("a", at(6), EvictionReason::kPreempted));
  CHECK(text(c.step_aside("a", at(6))) == "wrong state: key");
  CHECK(c.turn() == "a evicted:NodeFailures; b waits:WaitingForQuota");
  must(c.release("a", at(7)));
  CHECK(c.of("a").past_runtime == Seconds{7});
  CHECK(c.turn() == "a released reserved admitted");
}

}  // namespace
}  // namespace allot::test
