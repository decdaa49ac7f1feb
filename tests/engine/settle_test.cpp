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
