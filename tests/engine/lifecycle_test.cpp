// What happens to a workload between cycles (docs/rules/lifecycle.md).
#include "engine/cluster.hpp"

namespace allot::test {
namespace {

Options waiting_for_pods(const WaitForPodsReady& config) {
  return {.wait_for_pods_ready = config, .improvements = Improvements::none()};
}

TEST_CASE("lifecycle: the time limit counts every admission, to the second") {
  Cluster c(tree({queue("Q", "", 1, kWithinQueue)}));
  c.turn({with(job("w", "Q", 1), [](Job& w) { w.time_limit = Seconds{100}; })});
  c.news(25);
  c.turn({job("high", "Q", 1, 9)});
  must(c.release("w", at(30)));
  CHECK(c.of("w").past_runtime.count() == 30);
  must(c.erase("high", at(50)));
  CHECK(c.turn() == "w released reserved admitted");
  CHECK(c.next_timer() == at(120));
  CHECK(c.news(119).empty());
  CHECK(c.news(120) == "w deactivated evicted:DeactivatedDueToMaximumExecutionTimeExceeded");
  CHECK(used(c.state(), "Q") == 0);
  must(c.release("w", at(125)));
  CHECK(c.of("w").past_runtime.count() == 75);
}

TEST_CASE("lifecycle: backoffs double up to the cap, but the first is not capped") {
  const std::vector<std::pair<int, std::vector<int>>> rows{
      {200, {60, 120, 200}}, {20, {60, 20, 20}}, {0, {60, 120, 240}}};
  for (const auto& [cap, waits] : rows) {
    Cluster c(tree({queue("Q", "", 1)}), {},
              waiting_for_pods({.timeout = Seconds{10}, .backoff_limit = 3, .backoff_max = Seconds{cap}}));
    c.turn({job("w", "Q", 1)});
    std::int64_t clock = 0;
    for (const int wait : waits) {
      CHECK(c.news(clock += 10) == "w evicted:PodsReadyTimeout");
      must(c.release("w", at(clock + 1)));
      c.news(clock + wait - 1);
      CHECK(!c.has_heads());
      c.news(clock += wait);
      CHECK(c.turn() == "w reserved admitted");
    }
    CHECK(c.news(clock + 10) == "w deactivated evicted:DeactivatedDueToRequeuingLimitExceeded");
  }
}

TEST_CASE("lifecycle: nothing waits for pods unless that is configured") {
  Cluster c(tree({queue("Q", "", 1)}));
  CHECK(c.turn({job("w", "Q", 1)}) == "w reserved admitted");
  CHECK(!c.next_timer());
}

TEST_CASE("lifecycle: deactivating an evicted workload clears its target only along with a backoff") {
  Cluster c(tree({queue("Q", "", 1, kWithinQueue)}), {}, waiting_for_pods({.timeout = Seconds{10}}));
  c.turn({job("w", "Q", 1)});
  Cluster preempted = c;
  preempted.turn({job("high", "Q", 1, 9)});
  c.news(10);
  CHECK(c.of("w").backoff == Backoff{1, at(70)});
  for (Cluster* each : {&c, &preempted}) {
    must(each->deactivate("w", DeactivationCause::kAdmissionCheck, each->now()));
    CHECK(phase(each->of("w")) == Phase::kInactive);
    must(each->set_active("w", true, each->now()));
  }
  CHECK(!c.of("w").backoff);
  CHECK(!c.of("w").deactivated);
  CHECK(c.of("w").eviction->reason == EvictionReason::kPodsReadyTimeout);
  CHECK(preempted.of("w").deactivated);
}

TEST_CASE("lifecycle: a reserved workload can be admitted while it is evicted") {
  Cluster c(checked(tree({queue("Q", "", 1, kWithinQueue)})));
  CHECK(c.turn({job("w", "Q", 1)}) == "w reserved");
  CHECK(c.turn({job("high", "Q", 1, 9)}) == "high waits:WaitingForPreemptedWorkloads; w evicted:Preempted");
  must(c.set_check("w", "check", CheckState::kReady, at(5)));
  CHECK(c.news() == "w admitted");
  CHECK(c.of("w").eviction.has_value());
}

TEST_CASE("lifecycle: a check's retry delay passes before the eviction") {
  Cluster c(checked(tree({queue("Q", "", 1)})));
  c.turn({job("w", "Q", 1)});
  must(c.set_check("w", "check", CheckState::kRetry, at(100), Seconds{30}));
  Cluster recovering = c;
  must(recovering.set_check("w", "check", CheckState::kReady, at(110)));
  CHECK(c.news(129).empty());
  CHECK(recovering.news(129).empty());
  CHECK(c.news(130) == "w evicted:AdmissionCheck");
  CHECK(recovering.news(130) == "w admitted");
  CHECK(c.of("w").checks.at(0).retry_count == 1);
}

TEST_CASE("lifecycle: block_admission pauses the cycle, which goes on with no new test") {
  Cluster c(tree({queue("A", "", 1), queue("B", "", 1), queue("D", "", 1, kWithinQueue)}), {},
            waiting_for_pods({.block_admission = true}));
  c.turn({job("v", "D", 1)});
  must(c.set_pods_ready("v", true, at(0)));
  c.turn({job("first", "A", 1, 3), job("paused", "B", 1, 2), job("preemptor", "D", 1, 1)});
  c.configure(tree({queue("B", "", 0)}));
  c.turn();
  CHECK(phase(c.of("first")) == Phase::kAdmitted);
  CHECK(c.of("paused").waiting == WaitReason::kWaitingForPodsReady);
  CHECK(!c.of("v").eviction);

  must(c.set_pods_ready("first", true, at(1)));
  c.turn();
  CHECK(phase(c.of("paused")) == Phase::kAdmitted);
  CHECK(c.of("v").eviction.has_value());
}

TEST_CASE("lifecycle: a priority class reaches pending and running workloads, and its removal changes nothing") {
  const auto classed = [](Job workload) {
    return with(std::move(workload), [](Job& w) { w.priority_class = "gold"; });
  };
  Cluster c(tree({queue("Q", "", 1, kWithinQueue)}), {classed(job("r", "Q", 1))});
  c.add(job("plain", "Q", 1, 5));
  c.add(classed(job("w", "Q", 1)));
  CHECK(c.pending("Q").front() == "plain");
  c.configure(with(Tree{}, [](Tree& batch) { batch.priority_classes.push_back({"gold", 7}); }));
  c.configure(removal(ObjectKind::kPriorityClass, "gold"));
  CHECK(c.workload("r")->priority == 7);
  CHECK(c.turn() == "w waits:WaitingForQuota");
  CHECK(c.turn() == "plain waits:WaitingForQuota");
}

TEST_CASE("lifecycle: a stopped or removed queue cancels reservations, and only draining evicts") {
  struct Row {
    Tree change;
    const char* events;
    WaitReason reason;
  };
  const Queue spec = queue("Q", "", 2);
  const std::vector<Row> rows{
      {checked(tree({stopped(spec)})), "w released", WaitReason::kSuspended},
      {checked(tree({stopped(spec, StopPolicy::kHoldAndDrain)})), "r evicted:ClusterQueueStopped; w released",
       WaitReason::kSuspended},
      {with_door({}, StopPolicy::kHold), "w released", WaitReason::kSuspended},
      {with_door({}, StopPolicy::kHoldAndDrain), "r evicted:LocalQueueStopped; w released", WaitReason::kSuspended},
      {removal(ObjectKind::kLocalQueue, "door", "team"), "w released", WaitReason::kMisconfigured},
  };
  for (const Row& row : rows) {
    Cluster c(with_door(checked(tree({spec}))));
    c.turn({through_door("r", 1), through_door("w", 1)});
    must(c.set_check("r", "check", CheckState::kReady, at(0)));
    CHECK(c.turn() == "r admitted; w reserved");
    c.configure(row.change);
    CHECK(c.turn() == row.events);
    CHECK(c.of("w").waiting == row.reason);
    CHECK(used(c.state(), "Q") == 1);
    c.configure(with_door(checked(tree({spec}))));
    CHECK(c.turn() == "w reserved");
  }
}

/// "first" is not ready yet, so the cycle waits at "paused", and "last" has not had its turn.
Cluster paused_cycle() {
  Cluster c(tree({queue("B", "", 1), queue("D", "", 1), queue("E", "", 1)}), {},
            waiting_for_pods({.block_admission = true}));
  c.turn({job("first", "B", 1, 3), job("paused", "D", 1, 2), job("last", "E", 1, 1)});
  return c;
}

TEST_CASE("lifecycle: a paused cycle outlasts new queues and flavors") {
  Cluster c = paused_cycle();
  c.configure(tree({queue("A", "", {group({{"a", 9}}, "aaa")}), queue("D", "", {group({{"a", 1}, {"f", 1}})})}));
  must(c.finish("first", at(1)));
  c.turn();
  CHECK(c.of("paused").admission == Admission{"D", {{"main", 1, {{"cpu", "f", 1}}}}});
  CHECK(c.of("last").waiting == WaitReason::kWaitingForPodsReady);
}

TEST_CASE("lifecycle: a paused cycle passes over an entry that has left") {
  using Change = void (*)(Cluster&);
  const std::vector<Change> departures{
      [](Cluster& c) { must(c.erase("paused", at(0))); },
      [](Cluster& c) { must(c.finish("paused", at(0))); },
      [](Cluster& c) { must(c.set_active("paused", false, at(0))); },
      [](Cluster& c) { must(c.update(job("paused", "absent", 1), at(0))); },
      [](Cluster& c) { c.configure(removal(ObjectKind::kClusterQueue, "D")); },
  };
  for (const Change leave : departures) {
    Cluster c = paused_cycle();
    leave(c);
    c.add(job("newcomer", "absent", 1));
    must(c.set_pods_ready("first", true, at(1)));
    c.turn();
    CHECK(phase(c.of("last")) == Phase::kAdmitted);
    CHECK(!c.state().running("paused"));
    CHECK(!c.state().running("newcomer"));
  }
}

TEST_CASE("lifecycle: pods that stop being ready get the recovery timeout") {
  const std::vector<std::pair<std::optional<Seconds>, std::optional<Time>>> rows{
      {std::nullopt, at(60)}, {Seconds{3}, at(53)}, {Seconds{0}, std::nullopt}};
  for (const auto& row : rows) {
    Cluster c(tree({queue("Q", "", 1)}), {}, waiting_for_pods({Seconds{10}, row.first}));
    c.turn({job("w", "Q", 1)});
    must(c.set_pods_ready("w", true, at(9)));
    must(c.set_pods_ready("w", false, at(50)));
    CHECK(c.next_timer() == row.second);
  }
}

TEST_CASE("lifecycle: a check on one flavor applies only while the workload is on it") {
  Tree batch = checked(tree({queue("Q", "", {group({{"a", 1}, {"b", 1}})})}));
  batch.queues[0].checks[0].on_flavors = {"b"};
  Cluster c(batch);
  CHECK(c.turn({job("on a", "Q", 1), job("on b", "Q", 1)}) == "on a reserved admitted");
  CHECK(c.of("on b").checks.empty());
  CHECK(c.turn() == "on b reserved");
  must(c.set_check("on b", "check", CheckState::kRejected, at(0)));
  CHECK(c.news() == "on b deactivated evicted:DeactivatedDueToAdmissionCheck");
  must(c.release("on b", at(0)));
  CHECK(c.of("on b").checks.empty());
}

}  // namespace
}  // namespace allot::test
