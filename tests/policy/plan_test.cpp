// The hook that accepts or rejects a whole plan, and who goes after a cut in quota.
#include <tuple>

#include "allot/policy/over_quota.hpp"

#include "support/random_trees.hpp"

namespace allot::test {
namespace {

/// Notes each plan, such as "2@f-v" for two pods on "f" with the victim "v", and accepts the one that is wanted.
struct Choosy {
  std::string wanted;
  std::string seen{};

  bool accepts(const Plan<Zones>& plan) {
    std::string words;
    for (std::size_t index = 0; index < plan.pod_sets(); ++index) {
      words.append(std::to_string(plan.count(index))).append("@").append(plan.flavor("cpu", index));
    }
    for (const auto& victim : plan.victims()) words.append("-").append(victim.key);
    append(seen, words);
    return words == wanted;
  }
};

TEST_CASE("plan: a rejected one is followed by the other flavors, then by smaller sizes") {
  const auto state = state_of(tree({queue("Q", "", {group({{"f", 4}, {"g", 4}, {"h", 4}})}, kWithinQueue)}),
                              {{job("v", "Q", 4), "g"}});
  const Job plain = job("w", "Q", {pods(2, 1)}, 1);
  const Job pair = job("w", "Q", {pods(1, 1, "a"), pods(1, 1, "b")});
  const Job elastic = with(job("w", "Q", {pods(2, 1)}), [](Job& w) { w.pod_sets[0].min_count = 1; });
  struct Row {
    const Job& workload;
    const char* wanted;
    const char* seen;
    const char* decision;
  };
  for (const Row& row : {Row{plain, "2@f", "2@f", "2 cpu=2@f"},
                         {plain, "2@h", "2@f 2@h", "2 cpu=2@h"},
                         {plain, "2@g-v", "2@f 2@h 2@g-v", "v:InClusterQueue"},
                         {plain, "", "2@f 2@h 2@g-v", "WaitingForQuota"},
                         {pair, "1@h1@h", "1@f1@f 1@f1@h 1@h1@f 1@h1@h", "1 cpu=1@h, 1 cpu=1@h"},
                         {elastic, "1@h", "2@f 2@h 1@f 1@h 2@f 2@h", "1 cpu=1@h"}}) {
    Choosy hook{row.wanted};
    const auto decision = decide(state, Request<Zones>{row.workload}, hook);
    CHECK(hook.seen == row.seen);
    CHECK(text(decision) == row.decision);
    CHECK(decision.rejected() == (decision.outcome() == Outcome::kWait));
  }
}

TEST_CASE("plan: a Scratch serves again after an exception from a hook") {
  struct Throwing {
    int left = 2;
    bool may_evict(const Running<Zones>& /*candidate*/) { return left-- > 0 ? true : throw 0; }
  };
  const auto state =
      state_of(tree({queue("Q", "", 3, kWithinQueue)}), {job("a", "Q", 1), job("b", "Q", 1), job("c", "Q", 1)});
  const Job workload = job("w", "Q", 3, 1);
  Scratch scratch;
  CHECK_THROWS_AS(std::ignore = decide(state, Request<Zones>{workload}, scratch, Throwing{}), int);
  CHECK(decide(state, Request<Zones>{workload}, scratch).victims().size() == 3);
}

struct SpareOne {
  std::string key;
  [[nodiscard]] bool may_evict(const Running<Zones>& candidate) const { return candidate.key() != key; }
};

std::string listed(const std::vector<Victim<Zones>>& victims) {
  std::string result;
  for (const auto& victim : victims) append(result, victim.key + ":" + std::string(to_string(victim.reason)));
  return result;
}

TEST_CASE("over quota: borrowers go, lowest priority first, and no more than must") {
  auto state =
      state_of(tree({queue("A", "all", 4), queue("B", "all", 6)}),
               {job("small", "A", 1, 1), job("large", "A", 5, 2), job("urgent", "A", 2, 3), job("own", "B", 2)});
  CHECK(listed(find_over_quota(state, at(0))) == "");
  must(state.apply(tree({queue("B", "all", 5)})));
  CHECK(listed(find_over_quota(state, at(0))) == "small:InCohortReclamation");
  must(state.apply(tree({queue("B", "all", 3)})));
  CHECK(listed(find_over_quota(state, at(0))) == "large:InCohortReclamation");
  CHECK(listed(find_over_quota(state, at(0), SpareOne{"large"})) ==
        "small:InCohortReclamation urgent:InCohortReclamation");
  must(state.apply(tree({queue("A", "all", on_f({{"cpu", 4, 3}})), queue("B", "all", 9)})));
  CHECK(listed(find_over_quota(state, at(0))) == "small:InClusterQueue");
}

TEST_CASE("over quota: after any cut the victims suffice, and each is needed") {
  std::size_t found = 0;
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    RandomTrees random(seed);
    auto state = state_of(random.any_tree(), {}, seed % 2 == 0 ? kFair : Options{});
    random.fill(state, 20);
    must(state.apply(random.any_tree()));
    const auto victims = find_over_quota(state, at(100));
    found += victims.size();
    for (std::size_t spared = 0; spared <= victims.size(); ++spared) {
      auto trial = state;
      for (std::size_t index = 0; index < victims.size(); ++index) {
        if (index != spared) must(trial.release(victims[index].key));
      }
      CHECK(within_quota(trial) == (spared == victims.size()));
    }
  }
  CHECK(found > 100);
}

}  // namespace
}  // namespace allot::test
