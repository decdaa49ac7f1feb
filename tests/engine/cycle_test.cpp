// Heads, parking and retries (docs/rules/cycle.md).
#include "engine/cluster.hpp"

namespace allot::test {
namespace {

TEST_CASE("cycle: a head that does not fit blocks a StrictFIFO queue, and steps aside in the other kind") {
  const std::vector<Job> arrivals{job("big", "Q", 9, 1), job("small", "Q", 1)};
  Cluster blocked(tree({strict(queue("Q", "", 4))}));
  CHECK(blocked.turn(arrivals) == "big waits:ExceedsMaxQuota");
  CHECK(blocked.turn() == "big waits:ExceedsMaxQuota");
  Cluster flowing(tree({queue("Q", "", 4)}));
  CHECK(flowing.turn(arrivals) == "big waits:ExceedsMaxQuota");
  CHECK(flowing.pending("Q") == std::vector<std::string>{"small", "big"});
  CHECK(flowing.turn() == "small reserved admitted");
  CHECK(!flowing.has_heads());
}

TEST_CASE("cycle: trees whose queues alternate by name each settle their own conflicts") {
  Cluster c(tree(
      {queue("A", "one", 2), queue("B", "two", 2), queue("C", "one", 2), queue("D", "two", 2), queue("E", "", 2)}));
  CHECK(c.turn({job("a", "A", 3), job("b", "B", 3, 1), job("c", "C", 3, 1), job("d", "D", 3), job("e", "E", 2)}) ==
        "a waits:WaitingForQuota; b reserved admitted; c reserved admitted; d waits:WaitingForQuota; "
        "e reserved admitted");
}

TEST_CASE("cluster_queue: where a workload has its reservation, or else where it asks for one") {
  Cluster c(with_door(tree({queue("Q", "", 4), queue("R", "", 4)})));
  c.turn({through_door("runs", 4), job("direct", "not yet", 1)});
  c.add(through_door("waits", 1));
  CHECK(c.cluster_queue("direct") == "not yet");
  CHECK(c.cluster_queue("waits") == "Q");
  CHECK(c.cluster_queue("unknown") == "");
  c.configure(removal(ObjectKind::kLocalQueue, "door", "team"));
  CHECK(c.cluster_queue("waits") == "");
  c.configure(with(Tree{}, [](Tree& batch) { batch.local_queues.push_back({"team", "door", "R"}); }));
  CHECK(c.cluster_queue("waits") == "R");
  CHECK(c.cluster_queue("runs") == "Q");
}

TEST_CASE("cycle: a head with a failed check is turned away, and the check's recovery does not wake it") {
  for (const CheckState failure : {CheckState::kRetry, CheckState::kRejected}) {
    Cluster c(checked(tree({queue("Q", "", 4)})));
    c.add(job("w", "Q", 1));
    must(c.set_check("w", "check", failure, at(0)));
    CHECK(c.turn() == "w waits:PendingEvaluation");
    must(c.set_check("w", "check", CheckState::kReady, at(0)));
    CHECK(c.parked("w"));
    c.configure(checked(tree({queue("Q", "", 5)})));
    CHECK(c.turn() == "w reserved admitted");
  }
}

TEST_CASE("cycle: a head past a limit is turned away without blocking its shape") {
  Cluster c(tree({queue("Q", "", 4)}));
  CHECK(c.turn({with(job("a", "Q", 1), [](Job& w) { w.misconfigured = true; }), job("b", "Q", 1)}) ==
        "a waits:Misconfigured");
  CHECK(c.turn() == "b reserved admitted");
  must(c.update(job("a", "Q", 1), at(0)));
  CHECK(c.turn() == "a reserved admitted");
}

TEST_CASE("cycle: a head under a cohort cycle is turned away until the repair") {
  Cluster c(tree({queue("Q", "M", 4)}, {{"M", "M"}}), {job("r", "Q", 3)});
  CHECK(c.turn({job("w", "Q", 4)}) == "w waits:Suspended");
  CHECK(c.of("w").waiting == WaitReason::kSuspended);  // a departure: docs/compatibility.md
  must(c.finish("r", at(0)));
  CHECK(c.parked("w"));
  c.configure(tree({}, {{"M"}}));
  CHECK(c.turn() == "w reserved admitted");
}

TEST_CASE("cycle: a shape is parked whole, and pod set names and priorities tell shapes apart") {
  Cluster c(tree({queue("Q", "", 4)}));
  CHECK(c.turn({job("a", "Q", 9), job("twin", "Q", 9), job("renamed", "Q", {pods(1, 9, "other")}),
                job("lower", "Q", 9, -1)}) == "a waits:ExceedsMaxQuota");
  c.add(job("later twin", "Q", 9));
  CHECK(c.parked("twin"));
  CHECK(c.parked("later twin"));
  CHECK(!c.parked("renamed"));
  CHECK(!c.parked("lower"));
}

TEST_CASE("cycle: scan memory outlasts a skip, but not a change of shape") {
  Cluster c(tree({queue("A", "C", {group({{"a", 4}})}), queue("B", "C", {group({{"a", 0}, {"b", 4}})})}));
  CHECK(c.turn({job("x", "A", 4), job("w", "B", 2)}) == "w waits:WaitingForQuota; x reserved admitted");
  must(c.finish("x", at(0)));
  Cluster reshaped = c;
  must(reshaped.set_priority("w", 1, at(0)));
  c.turn();
  reshaped.turn();
  CHECK(text(c.of("w").admission.value()) == "1 cpu=2@b");
  CHECK(text(reshaped.of("w").admission.value()) == "1 cpu=2@a");
}

TEST_CASE("cycle: a namespace that newly matches retries the whole tree") {
  const Queue choosy = with(queue("Q", "C", 4), [](Queue& q) { q.namespace_selector = "gold"; });
  Cluster c(with_door(tree({strict(choosy), queue("T", "C", 0)})));
  const auto label = [&](const Labels& labels) {
    c.configure(with(Tree{}, [&](Tree& batch) { batch.namespaces.push_back({"team", labels}); }));
  };
  label({});
  CHECK(c.turn({through_door("w", 1), job("big", "T", 9)}) == "big waits:ExceedsMaxQuota; w waits:Misconfigured");
  label({{"silver", ""}});
  CHECK(!c.has_heads());
  label({{"gold", ""}});
  CHECK(c.turn() == "big waits:ExceedsMaxQuota; w reserved admitted");
  label({{"gold", ""}, {"silver", ""}});
  CHECK(!c.has_heads());
}

TEST_CASE("cycle: a preemptor stays the head, except in a StrictFIFO queue") {
  const Queue spec = queue("Q", "", 4, kWithinQueue);
  for (const auto& [kind, winner] : {std::pair{spec, "w"}, {strict(spec), "high"}}) {
    Cluster c(tree({kind}), {job("v", "Q", 4)});
    CHECK(c.turn({job("w", "Q", 4, 5)}) == "v evicted:Preempted; w waits:WaitingForPreemptedWorkloads");
    CHECK(c.turn() == "w waits:WaitingForPreemptedWorkloads");
    must(c.release("v", at(0)));
    CHECK(c.news() == "v released");
    CHECK(c.turn({job("high", "Q", 4, 9)}) == std::string(winner) + " reserved admitted");
  }
}

TEST_CASE("cycle: an old slice that the search picks is evicted") {
  Cluster c(tree({queue("Q", "", 10, kWithinQueue)}), {job("old", "Q", {pods(4, 1)}), job("other", "Q", 2, 9)});
  const Job slice = with(job("new", "Q", {pods(9, 1)}, 1), [](Job& w) { w.replaces = "old"; });
  CHECK(c.turn({slice}) == "new waits:WaitingForPreemptedWorkloads; old evicted:Preempted");
}

struct TurnLog {
  std::string turns{};
  void on_turn(const std::string& key, const TurnTrace& trace) {
    append(turns, key + ":" + std::string(to_string(trace.verdict)));
  }
  static bool may_evict(const Running<Zones>& candidate) { return candidate.key() != "a"; }
};

TEST_CASE("cycle: hooks see each turn and can veto, and the summary counts") {
  Cluster c(tree({queue("A", "", 2, kWithinQueue), queue("B", "", 1), queue("D", "", 1)}),
            {job("a", "A", 1), job("b", "A", 1)});
  for (const Job& head : {job("x", "A", 1, 3), job("y", "B", 1, 2), job("z", "D", 2, 1)}) c.add(head);
  TurnLog log;
  std::vector<Event<Zones>> events;
  const CycleSummary summary = c.cycle(at(0), events, log);
  CHECK(log.turns == "x:Preempts y:Reserves z:NoFit");
  CHECK(c.of("b").eviction == Eviction{EvictionReason::kPreempted, at(0), PreemptionReason::kInClusterQueue});
  CHECK((summary.heads == 3 && summary.reserved == 1 && summary.preempted == 1));
}

TEST_CASE("cycle: a shape that changes and changes back forgets where its scan ended") {
  for (const auto& [changes, flavor] : {std::pair{false, "g"}, {true, "f"}}) {
    Cluster c(tree({queue("Q", "", std::vector{group({{"f", 1}, {"g", 1}}), group({{"h", 1}}, "gpu")})}),
              {Held(asking("v", "Q", {{"gpu", 1}}), "h")}, Options::kueue());
    c.turn({job("w", "Q", {pods(1, 1), Pods{"second", 1, {{"gpu", 1}}}})});
    if (changes) {
      for (const std::int32_t priority : {1, 0}) must(c.set_priority("w", priority, at(0)));
    }
    must(c.finish("v", at(0)));
    c.turn();
    CHECK(c.of("w").admission.value().pod_sets[0].charges[0].flavor == flavor);
  }
}

}  // namespace
}  // namespace allot::test
