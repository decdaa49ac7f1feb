// What a switch lets a workload take, no rule lets the victim take back.
#include <algorithm>
#include <numeric>

#include "support/random_trees.hpp"

namespace allot::test {
namespace {

bool evicts(const Decision<Zones>& decision, const std::string& key) {
  return std::ranges::any_of(decision.victims(), [&](const auto& victim) { return victim.key == key; });
}

// The state remembers no preemption here, so only the rules stand in the way. Kueue's own let some victims take back,
// which is `no_repeated_preemption`'s concern: a switch is at fault if Kueue would not have made both evictions.
struct Exchange {
  State<Zones> switched;
  State<Zones> kueue;
  int takes = 0;

  std::string taken_back(const std::vector<Job>& jobs, const Job& taker) {
    const auto take = decision_for(switched, taker);
    if (take.outcome() != Outcome::kPreempt) return "";
    ++takes;
    const auto kueue_take = decision_for(kueue, taker);
    Exchange after = *this;
    for (const auto& victim : take.victims()) {
      must(after.switched.release(victim.key));
      must(after.kueue.release(victim.key));
    }
    Held admitted(taker, "f", 100);
    admitted.status.admission = take.admission();
    must(after.switched.restore(taker, admitted.status));
    must(after.kueue.restore(taker, admitted.status));
    for (const Job& victim : jobs) {
      if (!evicts(take, victim.key) || !evicts(decision_for(after.switched, victim), taker.key)) continue;
      const auto kueue_back = decision_for(after.kueue, victim);
      const bool overcommits = kueue_back.outcome() == Outcome::kAdmit && !State(after.kueue).reserve(kueue_back);
      if (!evicts(kueue_take, victim.key) || !(evicts(kueue_back, taker.key) || overcommits))
        return victim.key + " from " + taker.key;
    }
    return "";
  }
};

TEST_CASE("take back: a cohort that reclaims its own quota keeps it, whatever its share in other flavors") {
  const Tree batch =
      tree({queue("a", "left", {group({{"f", 0}, {"g", 0}})}, kReclaimAny),
            queue("b", "right", {group({{"f", 0}, {"g", 0}})}, kReclaimAny)},
           {{"left", "all", {group({{"f", 4}, {"g", 0}})}}, {"right", "all", {group({{"f", 0}, {"g", 10}})}}});
  const auto on_flavor_f = [](Job spec) {
    return with(std::move(spec), [](Job& w) { w.pod_sets[0].constraints = "f"; });
  };
  const Job owner = on_flavor_f(job("owner", "a", 4));
  const Job borrower = on_flavor_f(job("borrower", "b", 4));
  const Held elsewhere(job("elsewhere", "a", 10), "g");
  const Options options = with(kFair, [](Options& o) { o.improvements.cohort_reclaims_own_quota = true; });
  CHECK(decided(state_of(batch, {elsewhere, borrower}, options), owner) == "borrower:InCohortReclamation");
  CHECK(decided(state_of(batch, {elsewhere, owner}, options), borrower) == "no victims");
  CHECK(decided(state_of(batch, {elsewhere, owner}, kFair), borrower) == "owner:InCohortFairSharing");
}

// In the last two, several victims together leave their queue far below its quota.
std::vector<std::uint32_t> seeds_for(const Improvements& improvements) {
  std::vector<std::uint32_t> seeds(improvements.cohort_reclaims_own_quota ? 150 : 15);
  std::iota(seeds.begin(), seeds.end(), 0U);
  seeds.insert(seeds.end(), {934, 1145});
  return seeds;
}

TEST_CASE("take back: no switch brings one about, alone or with the others") {
  std::vector<std::pair<std::string, Improvements>> choices{{"all", {}}};
  for (const auto& [name, field] : kImprovementSwitches) {
    choices.emplace_back(name, Improvements::none()).second.*field = true;
    choices[0].second.*field = true;
  }
  for (const auto& choice : choices) {
    CAPTURE(choice.first);
    int takes = 0;
    for (const std::uint32_t seed : seeds_for(choice.second)) {
      CAPTURE(seed);
      Options options = seed % 4 == 0 ? Options::kueue() : kFair;
      RandomTrees random(seed);
      const Tree batch = random.any_tree();
      Exchange exchange{{}, state_of(batch, {}, options)};
      const std::vector<Job> jobs = random.fill(exchange.kueue, 20);
      options.improvements = choice.second;
      exchange.switched = exchange.kueue;
      detail::Access::inner(exchange.switched).options = options;
      for (const Job& taker : jobs) CHECK(exchange.taken_back(jobs, taker) == "");
      takes += exchange.takes;
    }
    CHECK(takes > 5);
  }
}

}  // namespace
}  // namespace allot::test
