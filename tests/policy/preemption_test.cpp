// The victim searches (docs/rules/preemption.md), and the hooks that watch them.
#include <map>
#include <tuple>

#include "support/builders.hpp"

namespace allot::test {
namespace {

TEST_CASE("preemption: each policy at its boundary") {
  using enum PreemptionPolicy;
  struct Row {
    Preemption policy;
    const char* queue;
    std::int32_t priority;
    std::int64_t created;
    const char* expected;
  };
  const std::vector<Row> rows{
      {{kNever, kAny}, "Q", 0, 50, "no victims"},
      {{kLowerPriority}, "Q", 4, 50, "v:InClusterQueue"},
      {{kLowerPriority}, "Q", 5, 51, "no victims"},
      {{kLowerOrNewerEqualPriority}, "Q", 5, 51, "v:InClusterQueue"},
      {{kLowerOrNewerEqualPriority}, "Q", 5, 50, "no victims"},
      {{kLowerOrNewerEqualPriority}, "Q", 6, 51, "no victims"},
      {{kLowerPriority, kNever}, "T", 0, 50, "no victims"},
      {{kNever, kLowerPriority}, "T", 4, 50, "v:InCohortReclamation"},
      {{kNever, kLowerPriority}, "T", 5, 51, "no victims"},
      {{kNever, kAny}, "T", 9, 50, "v:InCohortReclamation"},
  };
  const Job workload = with(job("w", "Q", 4, 5), [](Job& w) { w.created = at(50); });
  for (const Options& options : {Options::kueue(), kFair}) {
    for (const Row& row : rows) {
      const Job victim = with(job("v", row.queue, 4, row.priority), [&](Job& w) { w.created = at(row.created); });
      const auto state = state_of(tree({queue("Q", "C", 4, row.policy), queue("T", "C", 0)}), {victim}, options);
      CHECK(decided(state, workload) == row.expected);
    }
  }
}

TEST_CASE("preemption: victims go by eviction, priority, latest reservation and uid") {
  auto state = state_of(tree({queue("Q", "", 5, kWithinQueue)}), {job("going", "Q", 1, 3),
                                                                  job("low", "Q", 1, 1),
                                                                  {job("late", "Q", 1, 2), "f", 9},
                                                                  job("b", "Q", 1, 2),
                                                                  job("a", "Q", 1, 2)});
  must(state.mark_evicted("going"));
  for (const char* next : {"going", "low", "late", "a", "b"}) {
    const Amount one_too_many = available(node(state, "Q"), "f", "cpu") + 1;
    CHECK(decided(state, job("w", "Q", one_too_many, 9)) == std::string(next) + ":InClusterQueue");
    must(state.release(next));
  }
}

TEST_CASE("preemption: a queue gives only while it is over its quota") {
  const auto state = state_of(
      tree({queue("Q", "C", 6, {PreemptionPolicy::kLowerPriority, PreemptionPolicy::kAny}), queue("T", "C", 4)}),
      {job("s", "Q", 3), job("t1", "T", 3), job("t2", "T", 4)});
  CHECK(decided(state, job("w", "Q", 5, 1)) == "s:InClusterQueue t1:InCohortReclamation");
}

TEST_CASE("preemption: among more than 64 pairs, only the needed one makes a borrower or a candidate") {
  // "r0" and "r64" share a bit in the masks of pairs.
  std::vector<std::string> names(65);
  std::vector<ResourceGroup> groups{{{{"f"}}}, {{{"g"}}}};
  for (std::size_t index = 0; index < names.size(); ++index) {
    names[index] = std::to_string(index).insert(0, "r");
    groups[index / 64].flavors[0].quotas.push_back({names[index], 2});
  }
  for (const Options& options : {Options::kueue(), kFair}) {
    auto state =
        state_of(tree({queue("Q", "C", groups, kReclaimAny), queue("T", "C", groups), queue("U", "C", groups)}),
                 {{asking("t-within", "T", {{"r0", 2}}), "f", 9},
                  {asking("t-other", "T", {{"r64", 3}}), "g", 8},
                  {asking("u-other", "U", {{"r64", 3}}), "g", 7},
                  {asking("u-over", "U", {{"r0", 4}}), "f", 1}},
                 options);
    CHECK(decided(state, asking("w", "Q", {{"r0", 2}})) == "u-over:InCohortReclamation");
    must(state.release("u-other"));
    CHECK(decided(state, asking("w", "Q", {{"r0", 2}})) == "u-over:InCohortReclamation");
  }
}

TEST_CASE("preemption: a workload that fits its cohort reclaims from outside it") {
  const auto state =
      state_of(tree({queue("Q", "M", 2, kReclaimAny), queue("Y", "M", 4), queue("Z", "R", 0)}, {{"M", "R"}}),
               {job("z", "Z", 6)});
  CHECK(decided(state, job("w", "Q", 5)) == "z:InCohortReclamation");
}

TEST_CASE("preemption: a borrower preempts up to the priority threshold") {
  const Preemption policy{{}, PreemptionPolicy::kAny, PreemptionPolicy::kLowerPriority, 3};
  const Tree batch = tree({queue("Q", "C", 1, policy), queue("T", "C", 0), queue("idle", "C", 3)});
  CHECK(decided(state_of(batch, {job("v", "T", 4, 3)}), job("w", "Q", 2, 9)) == "v:InCohortReclaimWhileBorrowing");
  CHECK(decided(state_of(batch, {job("v", "T", 4, 4)}), job("w", "Q", 2, 9)) == "no victims");
  CHECK(decided(state_of(batch, {job("v", "T", 4, 3)}), job("w", "Q", 2, 3)) == "no victims");
}

TEST_CASE("preemption: within_cluster_queue does not serve a workload above the nominal quota") {
  const auto state = state_of(tree({queue("Q", "C", 4, kWithinQueue), queue("T", "C", 2)}), {job("v", "Q", 6)});
  CHECK(decided(state, job("w", "Q", 4, 1)) == "v:InClusterQueue");
  CHECK(decided(state, job("w", "Q", 5, 1)) == "WaitingForQuota");
}

TEST_CASE("preemption: an inactive queue lends, but gives no victims") {
  const auto state =
      state_of(tree({queue("A", "C", 6, kReclaimAny), stopped(queue("S", "C", 4))}), {job("s", "S", 10)});
  CHECK(decided(state, job("w", "A", 1)) == "no victims");
  CHECK(node(state, "A").quota("f", "cpu")->potential == 10);
}

TEST_CASE("preemption: each fair strategy at its boundary") {
  using enum FairStrategy;
  const Tree batch = tree({queue("Q", "C", 0, kReclaimAny), queue("T", "C", 0)}, {{"C", "", on_f({{"cpu", 10}})}});
  const std::vector<Held> halves{job("a", "T", 5), job("b", "T", 5)};
  const std::vector<Held> whole{job("a", "T", 10)};
  for (const auto& [strategy, held, cpu, expected] :
       {std::tuple{kLessThanOrEqualToFinalShare, &halves, 5, "a:InCohortFairSharing"},
        {kLessThanOrEqualToFinalShare, &halves, 6, "no victims"},
        {kLessThanOrEqualToFinalShare, &whole, 4, "no victims"},
        {kLessThanInitialShare, &whole, 9, "a:InCohortFairSharing"},
        {kLessThanInitialShare, &whole, 10, "no victims"},
        {kBoth, &whole, 4, "a:InCohortFairSharing"},
        {kBoth, &halves, 6, "no victims"}}) {
    CHECK(decided(state_of(batch, *held, {FairSharing{strategy}}), job("w", "Q", cpu)) == expected);
  }
}

TEST_CASE("preemption: the highest share gives first, and of equal cohorts the one with the first candidate") {
  const Tree batch =
      tree({queue("Q", "R", 4, kReclaimAny), queue("X", "M", 0), queue("Y", "N", 0)}, {{"M", "R"}, {"N", "R"}});
  for (const auto& [x_cpu, x_priority, victim] : {std::tuple{3, 2, "x"}, {1, 0, "y"}, {2, 0, "x"}, {2, 2, "y"}}) {
    const auto state = state_of(batch, {job("x", "X", x_cpu, x_priority), job("y", "Y", 4 - x_cpu, 1)}, kFair);
    CHECK(decided(state, job("w", "Q", 1)) == std::string(victim) + ":InCohortReclamation");
  }
}

struct Witness {
  std::string protege{};
  std::string sizes{};
  std::string flavors{};
  std::map<std::string, Fate> fates{};

  [[nodiscard]] bool may_evict(const Running<Zones>& candidate) const { return candidate.key() != protege; }
  void on_attempt(const AttemptTrace& trace) { append(sizes, std::to_string(trace.counts[0])); }
  void on_flavor(const FlavorTrace& trace) {
    append(flavors, std::string(trace.flavor) + ":" + std::string(to_string(trace.fit)) + (trace.chosen ? "!" : ""));
  }
  void on_candidate(const Running<Zones>& candidate, Fate fate) { fates[candidate.key()] = fate; }
};

TEST_CASE("hooks: fill-back spares what it can, and a veto moves the choice") {
  using enum Fate;
  const auto state =
      state_of(tree({queue("Q", "", {group({{"small", 1}, {"f", 13}})}, kWithinQueue)}),
               {job("a", "Q", 1), job("b", "Q", 2), job("c", "Q", 4), job("d", "Q", 5), job("high", "Q", 1, 9)});
  const Job workload = job("w", "Q", 5, 1);
  Witness watching;
  CHECK(decided(state, workload) == "a:InClusterQueue c:InClusterQueue");
  CHECK(text(decide(state, Request{workload}, watching)) == "a:InClusterQueue c:InClusterQueue");
  CHECK(watching.flavors == "small:TooLarge f:Preempts!");
  CHECK(watching.fates == std::map<std::string, Fate>{
                              {"a", kVictim}, {"b", kSpared}, {"c", kVictim}, {"d", kNotReached}, {"high", kPriority}});
  Witness vetoing{"c"};
  CHECK(text(decide(state, Request{workload}, vetoing)) == "d:InClusterQueue");
  CHECK(vetoing.fates["c"] == kVetoed);
}

TEST_CASE("hooks: each search is reported, even one without candidates, and so is a resource without quota") {
  struct Steps {
    void on_search(const SearchTrace& trace) {
      append(seen, trace.joint ? "joint" : "probe");
      seen.append(":").append(trace.needed[0].resource).append(trace.found ? "!" : "");
    }
    void on_uncovered(const UncoveredTrace& trace) { append(seen, "uncovered:" + std::to_string(trace.request)); }

    std::string seen;
  };
  const auto state = state_of(tree({queue("Q", "", 4, kWithinQueue)}), {job("a", "Q", 4)});
  const auto steps_of = [&](const Job& workload) {
    Steps steps;
    (void)decide(state, Request{workload}, steps);
    return steps.seen;
  };
  CHECK(steps_of(job("w", "Q", 1, 1)) == "probe:cpu! joint:cpu!");
  CHECK(steps_of(job("w", "Q", 1)) == "probe:cpu joint:cpu");
  CHECK(steps_of(asking("w", "Q", {{"none", 0}, {"gpu", 1}})) == "uncovered:1");
}

TEST_CASE("hooks: partial admission probes by bisection") {
  const Job workload = with(job("w", "Q", {pods(10, 1)}), [](Job& w) { w.pod_sets[0].min_count = 3; });
  Witness watching;
  CHECK(decide(state_of(tree({queue("Q", "", 6)})), Request{workload}, watching).count() == 6);
  CHECK(watching.sizes == "10 6 8 7");
}

}  // namespace
}  // namespace allot::test
