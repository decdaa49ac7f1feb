// Flavor assignment (docs/rules/flavors.md).
#include <tuple>

#include "support/builders.hpp"

namespace allot::test {
namespace {

Pods in_zone(Pods pod_set, const char* zone) {
  pod_set.constraints = zone;
  return pod_set;
}

Job shrinking(std::int32_t count, std::int32_t min_count, std::int32_t priority = 0) {
  return with(job("w", "Q", {pods(count, 1)}, priority), [&](Job& w) { w.pod_sets[0].min_count = min_count; });
}

Tree two_flavors() { return tree({queue("Q", "", {group({{"a", 4}, {"b", 6}})})}); }

TEST_CASE("flavors: the first with room wins, and the mildest cause is reported") {
  const auto state = state_of(two_flavors(), {{job("r", "Q", 1), "b"}});
  const std::vector<std::pair<std::vector<Pods>, std::string>> rows{
      {{pods(1, 4)}, "1 cpu=4@a"},
      {{pods(1, 5)}, "1 cpu=5@b"},
      {{pods(1, 6)}, "no victims"},
      {{pods(1, 7)}, "ExceedsMaxQuota"},
      {{in_zone(pods(1, 1), "b")}, "1 cpu=1@b"},
      {{in_zone(pods(1, 1), "c")}, "NoMatchingFlavor"},
      {{in_zone(pods(1, 7), "b")}, "ExceedsMaxQuota"},
      {{pods(2, 1), pods(1, 2, "second")}, "2 cpu=2@a, 1 cpu=2@a"},
      {{pods(3, 1), pods(1, 2, "second")}, "3 cpu=3@a, 1 cpu=2@b"},
      {{Pods{}}, "1"},
  };
  for (const auto& [pod_sets, expected] : rows) CHECK(decided(state, job("w", "Q", pod_sets)) == expected);
}

TEST_CASE("flavors: fungibility picks among preempting, borrowing and reclaiming") {
  using enum FlavorSearch;
  const std::vector<std::pair<Fungibility, std::string>> rows{
      {{}, "f2"},
      {{kMayStopSearch, kMayStopSearch}, "f1"},
      {{kTryNextFlavor, kMayStopSearch}, "f1"},
      {{kTryNextFlavor, kTryNextFlavor}, "f2"},
      {{kTryNextFlavor, kTryNextFlavor, FlavorPreference::kPreemptionOverBorrowing}, "f3"},
  };
  Tree batch = tree({queue("Q", "C", {group({{"f1", 2}, {"f2", 0}, {"f3", 2}})},
                           {PreemptionPolicy::kLowerPriority, PreemptionPolicy::kAny}),
                     queue("T", "C", {group({{"f2", 2}, {"f3", 0}})})});
  const Job workload = job("w", "Q", 2, 1);
  Scratch scratch;
  for (const auto& [fungibility, winner] : rows) {
    batch.queues[0].fungibility = fungibility;
    const auto state = state_of(batch, {{job("own", "Q", 2), "f1"}, {job("guest", "T", 2), "f3"}});
    const auto decision = assign_flavors(state, Request{workload}, scratch);
    CHECK(std::string(decision.flavor("cpu")) == winner);
    CHECK(decision.needs_preemption() == (winner != "f2"));
    CHECK(decision.victims().empty());
    CHECK(find_victims(state, Request{workload}, scratch).victims().size() == (winner == "f2" ? 0 : 1));
  }
}

TEST_CASE("flavors: malformed constraints fail the pod set, if the scan gets that far") {
  const Job workload = job("w", "Q", {in_zone(pods(1, 4), "!b")});
  CHECK(decided(state_of(two_flavors()), workload) == "1 cpu=4@a");
  const auto full = state_of(tree({queue("Q", "", {group({{"a", 4}, {"b", 4}, {"c", 4}})}, kWithinQueue)}),
                             {{job("low", "Q", 4, -1), "a"}});
  const auto decision = decision_for(full, workload);
  CHECK(decision.outcome() == Outcome::kWait);
  CHECK(decision.flavor("cpu").empty());
}

TEST_CASE("flavors: an uncovered resource is skipped if it is zero or ignored, and else has a reason") {
  const Tree batch = tree({queue("Q", "", on_f({{"cpu", 4}, {"memory", 4}}))});
  const auto blocking = state_of(batch);
  const auto ignoring = state_of(batch, {}, {.ignore_undeclared_resources = true});
  CHECK(decided(blocking, asking("w", "Q", {{"cpu", 1}, {"gpu", 0}})) == "1 cpu=1@f");
  CHECK(decided(blocking, asking("w", "Q", {{"cpu", 1}, {"gpu", 1}})) == "NoMatchingFlavor");
  CHECK(decided(blocking, asking("w", "Q", {{"memory", 1}, {"gpu", 1}})) == "NoMatchingFlavor");
  CHECK(decided(ignoring, asking("w", "Q", {{"cpu", 1}, {"gpu", 1}})) == "1 cpu=1@f");
  CHECK(decided(ignoring, asking("w", "Q", {{"cpu", 5}, {"gpu", 1}})) == "ExceedsMaxQuota");
}

TEST_CASE("flavors: a pod set whose requests are all skipped does not end the assignment") {
  const auto state = state_of(two_flavors());
  const Pods skipped{"first", 1, {{"gpu", 0}}};
  CHECK(decided(state, job("w", "Q", {skipped, pods(1, 4)})) == "1, 1 cpu=4@a");
  CHECK(decided(state, job("w", "Q", {skipped, pods(1, 7)})) == "ExceedsMaxQuota");
}

TEST_CASE("flavors: a queue with no groups admits only counts of 0") {
  const auto state = state_of(tree({Queue{"Q"}}));
  CHECK(decided(state, job("w", "Q", {Pods{}})) == "NoMatchingFlavor");
  CHECK(decided(state, job("w", "Q", {Pods{"main", 0}})) == "0");
}

TEST_CASE("flavors: a count of 0 needs an eligible flavor, always fits, and may count as borrowing") {
  const auto state = state_of(tree({queue("Q", "C", 1), queue("T", "C", 1)}), {job("r", "Q", 3)});
  const auto decision = decision_for(state, job("w", "Q", {pods(0, 9)}));
  CHECK(text(decision) == "0 cpu=0@f");
  CHECK(decision.borrowing_height() == 1);
  CHECK(decided(state, job("w", "Q", {in_zone(pods(0, 9), "elsewhere")})) == "NoMatchingFlavor");
}

TEST_CASE("flavors: a queue that covers pods charges one for each") {
  const auto state = state_of(tree({queue("Q", "", on_f({{"cpu", 100}, {"pods", 3}}))}));
  CHECK(decided(state, job("w", "Q", {pods(3, 2)})) == "3 cpu=6@f pods=3@f");
  CHECK(decided(state, job("w", "Q", {pods(4, 2)})) == "ExceedsMaxQuota");
  CHECK(decided(state, shrinking(9, 1)) == "3 cpu=3@f pods=3@f");
}

TEST_CASE("flavors: a scan goes on from its memory, unless that points past the list") {
  auto state = state_of(two_flavors());
  const Job workload = job("w", "Q", 1);
  const ScanMemory memory = decision_for(state, workload).memory();
  CHECK(memory.has_flavors_left());
  const auto second = decision_for(state, workload, memory);
  CHECK(text(second) == "1 cpu=1@b");
  CHECK(!second.memory().has_flavors_left());
  must(state.apply(tree({queue("Q", "", {group({{"a", 4}})})})));
  CHECK(text(decision_for(state, workload, memory)) == "1 cpu=1@a");
}

TEST_CASE("flavors: partial admission finds the largest size") {
  const Job workload = shrinking(10, 3);
  Scratch scratch;
  for (const auto& [room, count] : {std::pair{2, 0}, {3, 3}, {6, 6}, {9, 9}, {10, 10}}) {
    const auto state = state_of(tree({queue("Q", "", room)}));
    CHECK(search_partial_admission(state, Request{workload}, scratch).count() == count);
    CHECK(decision_for(state, workload).outcome() == (count == 0 ? Outcome::kWait : Outcome::kAdmit));
  }
  CHECK(decided(state_of(tree({queue("Q", "", 2)})), workload) == "ExceedsMaxQuota");
}

TEST_CASE("flavors: preempting for the full size beats fitting at a smaller one") {
  const auto state = state_of(tree({queue("Q", "", 10, kWithinQueue)}), {job("r", "Q", 4)});
  CHECK(decided(state, shrinking(10, 3, 1)) == "r:InClusterQueue");
  CHECK(decided(state, shrinking(10, 3, 0)) == "6 cpu=6@f");
}

TEST_CASE("flavors: partial admission ignores reclaimable pods") {
  Job workload = shrinking(10, 1);
  workload.pod_sets.push_back(with(pods(5, 1, "done"), [](Pods& p) { p.reclaimable = 2; }));
  CHECK(decided(state_of(tree({queue("Q", "", 13)})), workload) == "10 cpu=10@f, 3 cpu=3@f");
  CHECK(decided(state_of(tree({queue("Q", "", 12)})), workload) == "7 cpu=7@f, 5 cpu=5@f");
}

TEST_CASE("flavors: a slice keeps its flavor, needs only the difference, and may pick the old slice") {
  const auto state = state_of(tree({queue("Q", "", {group({{"a", 20}, {"f", 10}})}, kWithinQueue)}),
                              {job("old", "Q", {pods(4, 1)}), job("other", "Q", 2, 9)});
  for (const auto& [count, priority, expected] : {std::tuple{8, 0, "8 cpu=8@f"},
                                                  {9, 0, "no victims"},
                                                  {9, 1, "old:InClusterQueue"},
                                                  {15, 0, "ExceedsMaxQuota"}}) {
    Job slice = job("new", "Q", {pods(count, 1)}, priority);
    slice.replaces = "old";
    CHECK(decided(state, slice) == expected);
  }
}

}  // namespace
}  // namespace allot::test
