// Running until nothing more would happen.
#include "allot/analysis/settle.hpp"

#include "engine/cluster.hpp"

namespace allot::test {
namespace {

Settlement<Zones> settled(Cluster& cluster, const SettleOptions& options = {}) {
  std::vector<Event<Zones>> events;
  return settle<Zones>(cluster, options, events);
}

TEST_CASE("settle: victims are released, and a blocked StrictFIFO head is at rest") {
  Cluster c(tree({strict(queue("Q", "", 4, kWithinQueue))}), {job("v", "Q", 4)});
  c.add(job("w", "Q", 4, 9));
  const auto result = settled(c);
  CHECK(result.rest == Rest::kSettled);
  CHECK(result.loop.empty());
  CHECK(c.has_heads());
  CHECK(phase(c.of("w")) == Phase::kAdmitted);
  CHECK(phase(c.of("v")) == Phase::kPending);
  CHECK(c.now() == at(0));
}

TEST_CASE("settle: a loop names its workloads, and other trees still finish") {
  // w reclaims its cpu from v, but borrows a gpu. So v, with the lower share, takes the freed cpu back.
  const Queue heavy = with(queue("T", "C", on_f({{"cpu", 0}, {"gpu", 1}})), [](Queue& q) { q.weight = 2; });
  Cluster c(tree({queue("Q", "C", on_f({{"cpu", 4}, {"gpu", 0}}), kReclaimAny), heavy, queue("calm", "", 50)}),
            {job("v", "T", 4)}, kFair);
  c.add(asking("w", "Q", {{"cpu", 4}, {"gpu", 1}}));
  for (int index = 0; index < 50; ++index) c.add(job(std::to_string(index).c_str(), "calm", 1));
  const auto result = settled(c, {.max_cycles = 1000});
  CHECK(result.rest == Rest::kLoops);
  CHECK(result.loop == std::vector<std::string>{"v", "w"});
  CHECK(used(c.state(), "calm") == 50);
}

TEST_CASE("settle: it is undecided only if work is left after max_cycles") {
  for (const auto& [limit, rest] : {std::pair{0U, Rest::kUndecided}, {2U, Rest::kUndecided}, {3U, Rest::kSettled}}) {
    Cluster c(tree({queue("Q", "", 3)}));
    for (const char* key : {"a", "b", "c"}) c.add(job(key, "Q", 1));
    const auto result = settled(c, {.max_cycles = limit});
    CHECK(result.rest == rest);
    CHECK(result.cycles == limit);
  }
}

TEST_CASE("settle: checks stay pending unless told otherwise") {
  for (const bool ready : {false, true}) {
    Cluster c(checked(tree({queue("Q", "", 1)})));
    c.add(job("w", "Q", 1));
    CHECK(settled(c, {.checks_ready = ready}).rest == Rest::kSettled);
    CHECK(phase(c.of("w")) == (ready ? Phase::kAdmitted : Phase::kReserved));
  }
}

TEST_CASE("settle: with keep_resting, only a tree that was touched has turns again") {
  Cluster c(tree({strict(queue("A", "", 1)), strict(queue("B", "", 1))}), {job("a", "A", 1), job("b", "B", 1)});
  c.add(job("next-a", "A", 1));
  c.add(job("next-b", "B", 1));
  settled(c, {.keep_resting = true});
  CHECK(settled(c, {.keep_resting = true}).cycles == 0);
  must(c.finish("a", at(0)));
  CHECK(c.turn() == "next-a reserved admitted");
  settled(c);
  CHECK(c.turn() == "next-b waits:WaitingForQuota");
}

TEST_CASE("settle: with keep_resting, hopeless shapes are parked together, as their turns would have left them") {
  Cluster plain(tree({queue("Q", "", on_f({{"cpu", 4}, {"memory", 1000}}))}), {job("a", "Q", 2), job("b", "Q", 2)});
  const auto shape = [](const std::string& key, Amount memory) {
    return asking(key.c_str(), "Q", {{"cpu", 2}, {"memory", memory}});
  };
  plain.add(shape("0-too-large", 5000));
  for (int index = 1; index < 100; ++index) plain.add(shape(std::to_string(index), index));
  Cluster quick = plain;
  const auto both = [&](const auto& change) {
    change(plain);
    change(quick);
    settled(plain);
    CHECK(settled(quick, {.keep_resting = true}).cycles <= 4);
    CHECK(quick.pending("Q") == plain.pending("Q"));
    for (const std::string& key : plain.keys()) {
      CHECK(std::tuple(quick.parked(key), quick.of(key).waiting, phase(quick.of(key))) ==
            std::tuple(plain.parked(key), plain.of(key).waiting, phase(plain.of(key))));
    }
  };
  both([](Cluster& /*c*/) {});
  both([&](Cluster& c) { c.add(shape("twin", 50)); });
  both([](Cluster& c) { must(c.erase("60", at(0))); });
  both([](Cluster& c) { must(c.finish("a", at(0))); });
  both([](Cluster& c) { c.add(asking("fits", "Q", {{"memory", 1}})); });
  CHECK(phase(quick.of("1")) == Phase::kAdmitted);
}

TEST_CASE("settle: the caller can play the victims' part itself") {
  Cluster c(tree({queue("Q", "", 1, kWithinQueue)}), {job("v", "Q", 1)});
  c.add(job("w", "Q", 1, 9));
  CHECK(settled(c, {.release_victims = false}).rest == Rest::kSettled);
  CHECK(phase(c.of("w")) == Phase::kPending);
  std::vector<Event<Zones>> events;
  settle<Zones>(c, {}, events, NoHooks{}, [&] { return c.erase("v", at(0)).ok(); });
  CHECK(text(events) == "w reserved admitted");
}

TEST_CASE("settle: the workload that started last is the first victim") {
  for (const auto& [ordered, victim] : {std::pair{true, "b"}, {false, "a"}}) {
    Cluster c(tree({queue("Q", "", 2, kWithinQueue)}));
    for (const char* key : {"a", "b"}) c.add(job(key, "Q", 1));
    settled(c, {.order_reservations = ordered});
    c.add(job("high", "Q", 1, 9));
    settled(c, {.order_reservations = ordered});
    CHECK(phase(c.of(victim)) == Phase::kPending);
  }
}

}  // namespace
}  // namespace allot::test
