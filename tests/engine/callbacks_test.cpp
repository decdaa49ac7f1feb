// Calls from observers and hooks, exceptions from them, and the clock of a refused call.
#include <functional>
#include <stdexcept>

#include "engine/cluster.hpp"

namespace allot::test {
namespace {

using Seen = const Event<Zones>&;

std::string line_of(Seen event) { return event.workload() + ":" + std::string(to_string(event.type())); }

/// "owner" is about to evict twelve workloads, more than the log holds without growing.
Cluster about_to_reclaim() {
  Cluster c(tree({queue("guest", "C", 0), queue("owner", "C", 12, kReclaimAny)}));
  for (int index = 0; index < 12; ++index) c.turn({job(std::to_string(index).c_str(), "guest", 1)});
  c.add(job("w", "owner", 12));
  return c;
}

struct CallingHook {
  bool may_evict(const Running<Zones>& /*candidate*/) {
    action();
    return true;
  }
  std::function<void()> action;
};

TEST_CASE("observer: the events of its own call follow those that are waiting") {
  Cluster c(checked(tree({queue("A", "", 1), queue("B", "", 1)})));
  c.add(job("a", "A", 1));
  c.add(job("b", "B", 1));
  c.news();
  std::string seen;
  c.cycle(at(0), [&](Seen event) {
    append(seen, line_of(event));
    if (event.type() == EventType::kReserved) must(c.set_check(event.workload(), "check", CheckState::kReady, at(0)));
  });
  CHECK(seen == "a:reserved b:reserved a:admitted b:admitted");
}

TEST_CASE("observer: every victim that it releases is reported") {
  Cluster c = about_to_reclaim();
  int released = 0;
  const CycleSummary summary = c.cycle(at(0), [&](Seen event) {
    released += event.type() == EventType::kReleased ? 1 : 0;
    if (event.type() == EventType::kEvicted) must(c.release(event.workload(), at(0)));
  });
  CHECK(released == 12);
  CHECK(summary.preempted == 12);
  CHECK(used(c.state(), "guest") == 0);
}

TEST_CASE("observer: events stay readable when it removes what they are about") {
  const std::function<void(Cluster&)> removals[] = {[](Cluster& c) {
                                                      c.together([&] {
                                                        for (const auto& key : c.keys()) must(c.erase(key, at(0)));
                                                      });
                                                    },
                                                    [](Cluster& c) {
                                                      for (const char* key : {"a", "b"})
                                                        must(c.reservation_failed(key, at(0)));
                                                    }};
  for (const auto& remove : removals) {
    Cluster c(tree({queue("A", "", 1), queue("B", "", 2)}));
    c.add(job("a", "A", 1));
    c.add(job("b", "B", 2));
    std::string seen;
    c.cycle(at(0), [&](Seen event) {
      if (seen.empty()) remove(c);
      if (event.admission()) append(seen, event.workload() + " " + text(*event.admission()), "; ");
    });
    CHECK(seen == "a 1 cpu=1@f; b 1 cpu=2@f");
  }
}

TEST_CASE("observer: a cycle that it runs takes over the remaining events, each once") {
  Cluster c(tree({queue("Q", "", 2)}));
  for (const char* key : {"a", "b"}) c.add(job(key, "Q", 1));
  std::string outer;
  std::string inner;
  c.cycle(at(0), [&](Seen event) {
    c.cycle(at(0), [&](Seen nested) { append(inner, line_of(nested)); });
    append(outer, line_of(event));
  });
  CHECK(outer == "a:reserved");
  CHECK(inner == "a:admitted b:reserved b:admitted");
  CHECK(c.news() == "");
}

TEST_CASE("observer: it may overwrite the scheduler") {
  Cluster c(tree({queue("Q", "", 1)}));
  c.add(job("a", "Q", 1));
  std::string seen;
  c.cycle(at(0), [&](Seen event) {
    static_cast<Scheduler<Zones>&>(c) = Scheduler<Zones>();
    append(seen, line_of(event));
  });
  CHECK(seen == "a:reserved");
  CHECK(c.keys().empty());
}

TEST_CASE("observer: after it throws, delivery goes on with the same event") {
  Cluster c(tree({queue("Q", "", 1)}));
  c.add(job("a", "Q", 1));
  std::string seen;
  const auto failing = [&](Seen event) {
    if (event.type() == EventType::kAdmitted) throw std::runtime_error("busy");
    append(seen, line_of(event));
  };
  CHECK_THROWS(c.cycle(at(0), failing));
  CHECK(seen == "a:reserved");
  must(c.erase("a", at(0)));
  CHECK(c.news() == "a admitted");
}

TEST_CASE("hook: its changes are refused, and the cycle goes on") {
  Cluster c = about_to_reclaim();
  const auto ignore = [](Seen /*event*/) {};
  const CycleSummary summary =
      c.cycle(at(0), ignore, CallingHook{[&] {
                CHECK(refused(c.erase("0", at(9)), ErrorCode::kWrongState));
                CHECK(refused(c.submit(job("new", "guest", 1), at(9)), ErrorCode::kWrongState));
                CHECK_FALSE(c.set_options(kFair, at(9)));
                CHECK(c.cycle(at(9), ignore).heads == 0);
                c.advance(at(9), ignore);
              }});
  CHECK(summary.preempted == 12);
  CHECK(c.now() == at(0));
}

TEST_CASE("hook: after it throws in the middle of a search, the next cycle decides as if it had not") {
  Cluster c = about_to_reclaim();
  Cluster untouched = c;
  int asked = 0;
  CHECK_THROWS(c.cycle(
      at(0), [](Seen /*event*/) {}, CallingHook{[&] {
        if (++asked == 6) throw std::runtime_error("no answer");
      }}));
  CHECK(c.turn() == untouched.turn());
  CHECK(c.of("11").eviction.has_value());
}

TEST_CASE("together: it ends however it is left, and a copy is not within it") {
  Cluster c(tree({queue("Q", "", 1)}), {job("a", "Q", 1)});
  c.turn({job("b", "Q", 1)});
  std::optional<Cluster> copy;
  CHECK_THROWS(c.together([&] {
    must(c.finish("a", at(0)));
    CHECK_FALSE(c.has_heads());
    copy = c;
    throw std::runtime_error("a field is missing");
  }));
  for (Cluster* each : {&c, &copy.value()}) {
    CHECK(each->has_heads());
    CHECK(each->turn() == "b reserved admitted");
  }
}

TEST_CASE("assignment: a scheduler forgets the victims that it found in the state that it had") {
  const auto contested = [](std::int32_t first, std::int32_t second) {
    Cluster c(tree({queue("Q", "", 2, kWithinQueue)}), {job("a", "Q", 1, first), job("b", "Q", 1, second)});
    c.add(job("w", "Q", 1, 9));
    return c;
  };
  Cluster c = contested(1, 2);
  c.turn();
  CHECK(c.of("a").eviction.has_value());
  c = contested(2, 1);
  c.turn();
  CHECK_FALSE(c.of("a").eviction.has_value());
  CHECK(c.of("b").eviction.has_value());
}

TEST_CASE("clock: a refused call leaves it alone, and fires no timer") {
  constexpr Time kWrong = at(1'000'000);
  const std::function<Result<>(Cluster&)> calls[] = {
      [&](Cluster& c) { return c.finish("nobody", kWrong); },
      [&](Cluster& c) { return c.submit(job("a", "Q", 1), kWrong); },
      [&](Cluster& c) { return c.submit(job("new", "Q", -1), kWrong); },
      [&](Cluster& c) { return c.apply(tree({queue("Q", "", -1)}), kWrong); },
      [&](Cluster& c) { return c.set_check("a", "", CheckState::kReady, kWrong); },
      [&](Cluster& c) { return c.resize("a", {{"main", 5}}, kWrong); },
      [&](Cluster& c) { return c.eviction_failed("a", kWrong); },
      // Allowed now, but not once its time limit has passed.
      [&](Cluster& c) { return c.reservation_failed("a", kWrong); }};
  Cluster c(tree({queue("Q", "", 1)}));
  c.turn({with(job("a", "Q", 1), [](Job& j) { j.time_limit = Seconds{60}; })});
  for (const auto& call : calls) {
    CHECK_FALSE(call(c).ok());
    CHECK(c.now() == at(0));
    CHECK(c.news() == "");
  }
  must(c.release("a", at(60)));  // refused now, but allowed by then
  CHECK(phase(c.of("a")) == Phase::kInactive);
}

TEST_CASE("clock: a cycle says how far its time is behind") {
  Cluster c(tree({queue("Q", "", 1)}));
  std::vector<Event<Zones>> events;
  CHECK(c.cycle(at(5000), events).behind == Seconds{0});
  CHECK(c.cycle(at(5), events).behind == Seconds{4995});
}

}  // namespace
}  // namespace allot::test
