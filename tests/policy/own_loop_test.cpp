// The loop of docs/embedding.md on a `State`, and what it promises.
#include <map>

#include "allot/policy/deadline.hpp"

#include "support/random_trees.hpp"

namespace allot::test {
namespace {

/// Asks about each waiting job in every second. Victims take `grace` seconds to stop.
struct OwnLoop {
  State<Zones> state;
  std::vector<Job> jobs;
  int grace = 30;
  std::map<std::string, int> stops_at{};
  std::vector<std::pair<std::string, std::string>> evictions{};
  Scratch scratch{};

  void run_second(int second) {
    std::erase_if(stops_at,
                  [&](const auto& stop) { return stop.second <= second && state.release(stop.first, at(second)); });
    for (const Job& each : jobs) {
      if (state.running(each.key)) continue;
      const auto decision = decide(state, Request<Zones>{each, at(second)}, scratch);
      must(state.commit(decision));
      for (const auto& victim : decision.victims()) {
        if (stops_at.emplace(victim.key, second + grace).second) evictions.emplace_back(each.key, victim.key);
      }
    }
  }
};

const Tree& guest_and_owner() {
  static const Tree batch = tree({queue("guest", "lab", 0), queue("owner", "lab", 8, kReclaimAny)});
  return batch;
}

TEST_CASE("own loop: the room of a victim goes to its preemptor, though the victim asks first") {
  Options repeating = Options::kueue();
  Options keeping = Options::kueue();
  keeping.improvements.keep_preempted_room = true;
  for (const auto& [options, evictions] : {std::pair{Options{}, 1U}, {keeping, 1U}, {repeating, 4U}}) {
    OwnLoop loop{state_of(guest_and_owner(), {}, options), {job("g", "guest", 8), job("o", "owner", 8)}};
    for (int second = 0; second < 100; ++second) loop.run_second(second);
    CHECK(loop.evictions.size() == evictions);
    CHECK(loop.state.running("o").has_value() == (evictions == 1));
  }
}

TEST_CASE("own loop: kept room outlasts a change of configuration, and ends with its workload or its quota") {
  auto state = state_of(guest_and_owner(), {job("g", "guest", 8)}, Options{});
  must(state.commit(decision_for(state, job("o", "owner", 6))));
  must(state.release("g", at(100)));
  must(state.apply(tree({queue("another", "elsewhere", 1)})));
  CHECK(decided(state, job("small", "guest", 2)) == "1 cpu=2@f");
  const Job large = job("large", "guest", 3);
  CHECK(decided(state, large) == "WaitingForPreemptedWorkloads");
  Scratch scratch;
  CHECK(refused(state.reserve(assign_flavors(state, Request<Zones>{large}, scratch)), ErrorCode::kStale));

  auto cancelled = state;
  must(cancelled.forget("o"));
  CHECK(decided(cancelled, large) == "1 cpu=3@f");
  auto hopeless = state;
  must(hopeless.commit(decision_for(hopeless, job("o", "owner", 9))));
  CHECK(decided(hopeless, large) == "1 cpu=3@f");
  must(state.apply(tree({queue("owner", "lab", 5, kReclaimAny)})));
  CHECK(decided(state, large) == "1 cpu=3@f");
}

TEST_CASE("own loop: a preemption is stale once a victim has gone") {
  auto state = state_of(guest_and_owner(), {job("g", "guest", 8)}, Options{});
  const auto decision = decision_for(state, job("o", "owner", 8));
  must(state.release("g"));
  CHECK(refused(state.commit(decision), ErrorCode::kStale));
}

TEST_CASE("own loop: with a grace period it keeps to quota, comes to rest, and no eviction is repeated or returned") {
  std::size_t evictions = 0;
  for (std::uint32_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    RandomTrees random(seed);
    Options options;
    if (seed % 2 == 0) options.fair_sharing = FairSharing{};
    options.improvements.cohort_reclaims_own_quota = random.below(2) == 0;
    options.improvements.preempt_above_nominal = random.below(2) == 0;
    OwnLoop loop{state_of(random.any_tree(), {}, options), {}, 1 + random.below(3)};
    loop.jobs = random.fill(loop.state, 14);
    for (int second = 100, quiet = 0; quiet < 2; ++second) {
      REQUIRE(second < 300);
      loop.run_second(second);
      REQUIRE(within_quota(loop.state));
      quiet = loop.stops_at.empty() ? quiet + 1 : 0;
    }
    std::set<std::pair<std::string, std::string>> pairs;
    for (const auto& [by, victim] : loop.evictions) CHECK(pairs.insert(std::minmax(by, victim)).second);
    evictions += pairs.size();
    // No room is left kept for a workload that does not take it.
    for (const Job& each : loop.jobs) CHECK(decided(loop.state, each) != "WaitingForPreemptedWorkloads");
  }
  CHECK(evictions > 100);
}

TEST_CASE("own loop: a workload that holds quota is not its own victim") {
  const auto state = state_of(tree({queue("Q", "", 8, kWithinQueue)}), {job("w", "Q", 8)});
  const auto decision = decision_for(state, job("w", "Q", 8, 5));
  CHECK(decision.victims().empty());
  CHECK(text(decision.error().value()) == "exists: key");
}

Job limited_job() {
  return with(job("w", "Q", 8, 3), [](Job& w) { w.time_limit = Seconds{300}; });
}

TEST_CASE("own loop: the time limit counts over all admissions") {
  auto state = state_of(tree({queue("Q", "", 8)}));
  const Job workload = limited_job();
  must(state.commit(decide(state, Request<Zones>{workload, at(0)})));
  must(state.mark_evicted("w"));
  must(state.release("w", at(180)));
  CHECK(state.past_runtime("w") == Seconds{180});
  must(state.commit(decide(state, Request<Zones>{workload, at(1000)})));
  CHECK(remaining_time(*state.running("w"), at(1060)) == Seconds{60});
  CHECK(state.running("w")->deadline() == at(1120));

  CHECK(state.expire(at(1119)).empty());
  CHECK(state.expire(at(1120)) == std::vector<std::string>{"w"});
  CHECK(state.expire(at(1121)).empty());
  must(state.release("w", at(1125)));
  CHECK(decided(state, workload) == "Deactivated");
  must(state.forget("w"));
  CHECK(decided(state, workload) == "1 cpu=8@f");
}

TEST_CASE("own loop: demote_at_deadline lowers the priority for good") {
  auto state = state_of(tree({queue("Q", "", 8)}), {}, {.improvements = {.demote_at_deadline = -1}});
  const Job workload = limited_job();
  must(state.commit(decide(state, Request<Zones>{workload, at(0)})));
  CHECK(state.expire(at(300)).empty());
  CHECK(state.running("w")->priority() == -1);
  must(state.mark_evicted("w"));
  must(state.release("w", at(400)));
  must(state.commit(decide(state, Request<Zones>{workload, at(500)})));
  CHECK(state.running("w")->priority() == -1);
  CHECK(!state.running("w")->deadline());
}

}  // namespace
}  // namespace allot::test
