// Tracing switches the shortcuts of a search off, so a traced decision shows whether they change anything.
#include "allot/policy/prepared.hpp"

#include "support/random_trees.hpp"

namespace allot::test {
namespace {

struct Watching {
  void on_search(const SearchTrace& /*trace*/) {}
};

struct Counting {
  int asked = 0;
  bool may_evict(const Running<Zones>& /*candidate*/) { return ++asked > 0; }
};

TEST_CASE("shortcuts: a search that cannot succeed ends early, and one that just can does not") {
  std::vector<Held> held{job("top", "Q", 10, 9)};
  for (int index = 0; index < 500; ++index) held.emplace_back(job(std::to_string(index).c_str(), "Q", 1));
  for (const Options& options : {Options::kueue(), kFair}) {
    const auto state = state_of(tree({queue("Q", "", 510, kWithinQueue)}), held, options);
    Counting hook;
    CHECK(text(decide(state, Request<Zones>{job("w", "Q", 501, 5)}, hook)) == "no victims");
    CHECK(hook.asked < 50);
    CHECK(decision_for(state, job("w", "Q", 500, 5)).victims().size() == 500);
  }
}

TEST_CASE("shortcuts: long searches give the same victims with and without the bound") {
  int long_successes = 0;
  int failures = 0;
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    RandomTrees random(seed);
    Tree batch = random.any_tree();
    for (Queue& spec : batch.queues) spec.resource_groups = on_f({{"cpu", 20 + random.below(60)}});
    auto state = state_of(batch, {}, seed % 2 == 0 ? kFair : Options::kueue());
    for (int number = 0; number < 260; ++number) {
      const Held one(job(std::to_string(number).c_str(),
                         number % 3 == 0   ? "q1"
                         : number % 7 == 0 ? "q2"
                                           : "q0",
                         1, random.below(3)),
                     "f", number);
      if (available(node(state, one.workload.queue), "f", "cpu") > 0) must(state.restore(one.workload, one.status));
    }
    for (int round = 0; round < 12; ++round) {
      const Job workload =
          job("w", ("q" + std::to_string(round % 4)).c_str(), 25 + random.below(60), 1 + random.below(3));
      const auto decision = decision_for(state, workload);
      REQUIRE(text(decision) == text(decide(state, Request<Zones>{workload, at(100)}, Watching{})));
      long_successes += decision.victims().size() > 24 ? 1 : 0;
      failures += text(decision) == "no victims" ? 1 : 0;
    }
  }
  CHECK(long_successes > 30);
  CHECK(failures > 30);
}

TEST_CASE("shortcuts: under fair sharing, a borrower is refused a search only where that would find nobody") {
  int by_share = 0;
  int failures = 0;
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    RandomTrees random(seed);
    auto state = state_of(random.any_tree(), {}, kFair);
    random.fill(state, 30);
    for (int number = 30; number < 45; ++number) {
      const Job workload = random.any_job(number);
      const auto decision = decision_for(state, workload);
      REQUIRE(text(decision) == text(decide(state, Request<Zones>{workload, at(100)}, Watching{})));
      for (const auto& victim : decision.victims())
        by_share += victim.reason == PreemptionReason::kInCohortFairSharing ? 1 : 0;
      failures += text(decision) == "no victims" ? 1 : 0;
    }
  }
  CHECK(by_share > 30);
  CHECK(failures > 30);
}

TEST_CASE("prepared: it gets the decision of its workload, whatever has become of the state") {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    RandomTrees random(seed);
    auto state = state_of(random.any_tree(), {}, Options{});
    std::vector<PreparedRequest<Zones>> requests{prepare(state, job("bad", "q0", -1)),
                                                 prepare(state, job("early", "a", 1))};
    for (int number = 0; number < 12; ++number) requests.push_back(prepare(state, random.any_job(number)));
    Scratch scratch;
    for (const Tree& batch : {Tree{}, Tree{}, tree({random.any_queue("a", "new")})}) {
      must(state.apply(batch));
      for (const auto& request : requests) {
        const auto decision = decide(state, request, at(100), scratch);
        const auto plain = decision_for(state, request.workload());
        REQUIRE(text(decision) == text(plain));
        CHECK(decision.admission() == plain.admission());
        CHECK(decision.error() == plain.error());
        must(decision.error() ? Result<>() : state.commit(decision));
      }
    }
  }
}

TEST_CASE("flavors: a queue without quota admits a pod set whose requests are all zero") {
  const auto state = state_of(tree({queue("Q", "", std::vector<ResourceGroup>())}));
  CHECK(decision_for(state, job("w", "Q", 0)).outcome() == Outcome::kAdmit);
  CHECK(decided(state, asking("w", "Q", {})) == "NoMatchingFlavor");
}

}  // namespace
}  // namespace allot::test
