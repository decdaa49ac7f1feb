// What a controller does to a `Scheduler`: updates, removals, failed writes and restarts.
#include "engine/cluster.hpp"

namespace allot::test {
namespace {

TEST_CASE("changes: a failed reservation is withdrawn, and made again") {
  Cluster c(tree({queue("Q", "", 4)}));
  c.turn({job("w", "Q", 3)});
  must(c.reservation_failed("w", at(5)));
  CHECK(used(c.state(), "Q") == 0);
  CHECK(c.of("w").past_runtime.count() == 0);
  CHECK(refused(c.reservation_failed("w", at(5)), ErrorCode::kWrongState));
  CHECK(c.turn() == "w reserved admitted");
}

TEST_CASE("changes: a slice inherits the cluster, and if its reservation fails the old one runs on") {
  Cluster c(tree({queue("Q", "", 10)}), {job("old", "Q", {pods(4, 1)})});
  must(c.set_cluster("old", "east", at(0)));
  const Status before = c.of("old");
  CHECK(c.turn({with(job("new", "Q", {pods(9, 1)}), [](Job& w) { w.replaces = "old"; })}) ==
        "new reserved admitted; old replaced");
  CHECK(c.of("new").cluster == "east");
  CHECK(used(c.state(), "Q") == 9);
  must(c.reservation_failed("new", at(0)));
  CHECK(c.of("old") == before);
  CHECK(used(c.state(), "Q") == 4);
  CHECK(c.turn() == "new reserved admitted; old replaced");
}

TEST_CASE("changes: after a failed eviction the victim is as it was, and is chosen again") {
  Cluster c(checked(tree({queue("Q", "", 1, kWithinQueue)})));
  c.turn({job("v", "Q", 1)});
  must(c.set_check("v", "check", CheckState::kReady, at(1)));
  must(c.set_cluster("v", "east", at(1)));
  const Status before = c.of("v");
  CHECK(refused(c.eviction_failed("v", at(2)), ErrorCode::kWrongState));
  c.turn({job("w", "Q", 1, 9)});
  CHECK(c.of("v").cluster.empty());
  must(c.eviction_failed("v", at(3)));
  CHECK(c.of("v") == before);
  CHECK(c.turn() == "v evicted:Preempted; w waits:WaitingForPreemptedWorkloads");
}

TEST_CASE("changes: erase frees the quota, the timer and the key") {
  Cluster c(tree({queue("Q", "", 1)}));
  c.turn({with(job("a", "Q", 1), [](Job& w) { w.time_limit = Seconds{9}; }), job("b", "Q", 1)});
  CHECK(c.turn() == "b waits:WaitingForQuota");
  CHECK(refused(c.submit(job("a", "Q", 1), at(0)), ErrorCode::kAlreadyExists));
  must(c.erase("a", at(0)));
  CHECK(c.keys() == std::vector<std::string>{"b"});
  CHECK(!c.next_timer());
  CHECK(refused(c.erase("a", at(0)), ErrorCode::kNotFound));
  CHECK(c.turn({job("a", "Q", 1, -1)}) == "b reserved admitted");
}

TEST_CASE("changes: an update moves a pending workload, and can only shrink a running one") {
  Cluster c(tree({queue("A", "", 1), queue("B", "", 4)}));
  CHECK(c.turn({job("w", "A", {pods(4, 1)})}) == "w waits:ExceedsMaxQuota");
  must(c.update(job("w", "A", {pods(4, 1)}), at(0)));
  CHECK(c.parked("w"));
  must(c.update(job("w", "B", {pods(4, 1)}), at(0)));
  CHECK(c.pending("A").empty());
  CHECK(c.turn() == "w reserved admitted");
  CHECK(c.turn({job("next", "B", 1)}) == "next waits:WaitingForQuota");

  const auto before = c.workload("w");
  for (const Job& bad :
       {job("w", "A", {pods(3, 1)}, 1), job("w", "B", {pods(5, 1)}, 1), job("w", "B", {pods(4, 2)}, 1)}) {
    CHECK(refused(c.update(bad, at(0)), ErrorCode::kWrongState));
    CHECK(c.workload("w") == before);
  }
  CHECK(refused(c.release("w", at(0)), ErrorCode::kWrongState));
  must(c.update(job("w", "B", {pods(3, 1)}), at(0)));
  CHECK(c.turn() == "next reserved admitted");
}

TEST_CASE("changes: a removed queue terminates, and its pending workloads wait for a new one") {
  Cluster c(tree({queue("Q", "", 2)}), {job("r", "Q", 1)});
  c.add(job("w", "Q", 1));
  c.configure(removal(ObjectKind::kClusterQueue, "Q"));
  CHECK(node(c.state(), "Q").inactive() == InactiveReason::kTerminating);
  CHECK(c.turn().empty());
  must(c.finish("r", at(0)));
  CHECK(!c.state().queue("Q"));
  CHECK(c.of("w").waiting == WaitReason::kMisconfigured);
  c.configure(tree({queue("Q", "", 1)}));
  CHECK(c.turn() == "w reserved admitted");
}

// A departure: docs/compatibility.md.
TEST_CASE("changes: applying a terminating queue again calls off its removal, unless the batch repeats that") {
  Cluster c(tree({queue("Q", "", 2)}), {job("r", "Q", 1)});
  Tree batch = removal(ObjectKind::kClusterQueue, "Q");
  c.configure(batch);
  batch.queues = {queue("Q", "", 9)};
  c.configure(batch);
  CHECK(node(c.state(), "Q").inactive() == InactiveReason::kTerminating);
  CHECK(node(c.state(), "Q").quota("f", "cpu")->nominal == 9);
  c.configure(tree(batch.queues));
  must(c.finish("r", at(0)));
  CHECK(c.turn({job("w", "Q", 9)}) == "w reserved admitted");
}

TEST_CASE("changes: a removed flavor works until no queue names it") {
  Cluster c(tree({queue("Q", "", 2)}));
  c.configure(removal(ObjectKind::kFlavor, "f"));
  CHECK(c.turn({job("w", "Q", 1)}) == "w reserved admitted");
  c.configure(tree({queue("Q", "", {group({{"g", 1}})})}));
  CHECK(c.configuration().flavors == std::vector<Flavor<Zones>>{{"g", "g"}});
  CHECK(text(c.of("w").admission.value()) == "1 cpu=1@f");
}

TEST_CASE("changes: events outlive their workloads and the scheduler") {
  std::vector<Event<Zones>> events;
  {
    Cluster c(tree({queue("Q", "", 4, kWithinQueue)}));
    c.add(job("v", "Q", 4));
    c.cycle(at(1), events);
    c.add(job("w", "Q", 4, 9));
    c.cycle(at(2), events);
    must(c.release("v", at(3)));
    must(c.erase("v", at(3)));  // before its last event is handed over
    c.add(job("successor", "Q", 1));
    c.advance(at(3), events);
  }
  CHECK(text(events) == "v reserved admitted evicted:Preempted released; w waits:WaitingForPreemptedWorkloads");
  for (const Event<Zones>& event : events) {
    if (event.type() == EventType::kReserved) CHECK(text(event.admission().value()) == "1 cpu=4@f");
    if (event.type() == EventType::kEvicted) CHECK(*event.by() == "w");
    if (event.type() == EventType::kReleased) CHECK(event.past_runtime() == Seconds{2});
  }
}

TEST_CASE("changes: timers fire at their own time, and the clock never moves back") {
  Cluster c(tree({queue("Q", "", 1)}));
  c.turn({with(job("w", "Q", 1), [](Job& w) { w.time_limit = Seconds{10}; })});
  c.news(99);
  CHECK(c.of("w").eviction->at == at(10));
  must(c.release("w", at(50)));
  CHECK(c.now() == at(99));
}

TEST_CASE("changes: a failed reservation brings back the eviction before it") {
  Cluster c(tree({queue("Q", "", 1, kWithinQueue)}), {job("v", "Q", 1)});
  c.turn({job("w", "Q", 1, 9)});
  must(c.release("v", at(1)));
  must(c.erase("w", at(2)));
  const auto eviction = c.of("v").eviction;
  CHECK(c.turn() == "v released reserved admitted");
  CHECK(!c.of("v").eviction);
  must(c.reservation_failed("v", at(3)));
  CHECK(c.of("v").eviction == eviction);
}

TEST_CASE("changes: simultaneous answers count together") {
  Cluster c(checked(tree({queue("Q", "", 1)})));
  c.turn({job("w", "Q", 1)});
  c.together([&] {
    must(c.set_check("w", "check", CheckState::kRejected, at(0)));
    must(c.set_check("w", "check", CheckState::kReady, at(0)));
  });
  CHECK(c.news() == "w admitted");
}

TEST_CASE("changes: new options give parked workloads a fresh try, and running ones a timer") {
  Cluster c(tree({queue("Q", "", 2)}), {job("r", "Q", 1)});
  CHECK(c.turn({asking("w", "Q", {{"cpu", 1}, {"gpu", 1}})}) == "w waits:NoMatchingFlavor");
  c.set_options({.wait_for_pods_ready = WaitForPodsReady{}, .ignore_undeclared_resources = true}, at(5));
  CHECK(c.next_timer() == at(1800));
  CHECK(c.turn() == "w reserved admitted");
}

TEST_CASE("changes: reclaimable pods free quota, and wake those who wait for it") {
  Cluster c(tree({queue("Q", "", 4)}), {job("r", "Q", {pods(4, 1)})});
  c.turn({job("w", "Q", 2)});
  must(c.set_reclaimable("r", {{"main", 1}}, at(0)));
  CHECK(c.turn() == "w waits:WaitingForQuota");
  CHECK(!c.set_reclaimable("r", {{"absent", 2}}, at(0)).ok());
  must(c.set_reclaimable("r", {{"main", 2}}, at(0)));
  CHECK(c.turn() == "w reserved admitted");
}

TEST_CASE("apply: queues that come one at a time serve the workloads that were waiting for them") {
  Cluster c(tree({queue("first-C", "C", 0), queue("first-D", "D", 0)}));
  for (int index = 0; index < 40; ++index) c.add(job(std::to_string(index).c_str(), std::to_string(index).c_str(), 1));
  c.turn({job("parked", "first-C", 10)});
  for (int index = 0; index < 40; ++index) {
    c.configure(
        tree({queue(std::to_string(index), std::array{"C", "D", ""}.at(static_cast<std::size_t>(index % 3)), 2)}));
  }
  CHECK_FALSE(c.parked("parked"));
  std::vector<Event<Zones>> events;
  CHECK(c.cycle(at(0), events).reserved == 41);
}

}  // namespace
}  // namespace allot::test
