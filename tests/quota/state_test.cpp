// Changing a `State`, and what it refuses.
#include <limits>

#include "support/builders.hpp"

namespace allot::test {
namespace {

TEST_CASE("state: reserve charges a decision once, and only while it holds") {
  auto state = state_of(tree({queue("Q", "", 10)}));
  const auto first = decision_for(state, job("a", "Q", 4));
  const auto just_fits = decision_for(state, job("b", "Q", 6));
  const auto one_more = decision_for(state, job("c", "Q", 7));
  must(state.reserve(first));
  CHECK(state.running("a")->admitted_at() == at(100));
  CHECK(state.running("a")->charges() == std::vector<Charge>{{"cpu", "f", 4}});
  CHECK(refused(state.reserve(first), ErrorCode::kAlreadyExists));
  CHECK(refused(state.reserve(one_more), ErrorCode::kStale));
  CHECK(refused(state.reserve(decision_for(state, job("d", "Q", 7))), ErrorCode::kWrongState));
  CHECK(refused(state.release("c"), ErrorCode::kNotFound));
  CHECK(refused(state.mark_evicted("c"), ErrorCode::kNotFound));

  auto changed = state;
  must(changed.apply(tree({queue("Q", "", 20)})));
  CHECK(refused(changed.reserve(just_fits), ErrorCode::kStale));
  must(state.apply(tree({queue("Q", "", 10)})));  // no change
  must(state.reserve(just_fits));
  CHECK(used(state, "Q") == 10);
  CHECK(used(changed, "Q") == 4);
}

TEST_CASE("state: reserving a slice releases the one it replaces") {
  auto state = state_of(tree({queue("Q", "", 10)}), {job("old", "Q", {pods(4, 1)})});
  const auto slice = decision_for(state, with(job("new", "Q", {pods(9, 1)}), [](Job& w) { w.replaces = "old"; }));
  auto without = state;
  must(without.release("old"));
  CHECK(refused(without.reserve(slice), ErrorCode::kStale));
  must(state.reserve(slice));
  CHECK(used(state, "Q") == 9);
  CHECK(!state.running("old"));
}

TEST_CASE("state: reclaimable pods come off the spec's count, not the admitted one") {
  for (const auto& [reclaimable, charged] : {std::pair{3, 12}, {4, 12}, {5, 10}, {10, 0}}) {
    Held partial(job("w", "Q", {pods(6, 2)}));
    partial.workload.pod_sets[0].count = 10;
    partial.status.reclaimable = {{"main", reclaimable}};
    CHECK(used(state_of(tree({queue("Q", "", 20)}), {partial}), "Q") == charged);
  }
}

TEST_CASE("state: a removed queue stays while it has holders, and a flavor while it is named") {
  auto state = state_of(tree({queue("Q", "", 10)}), {job("a", "Q", 4)});
  must(state.apply(removal(ObjectKind::kFlavor, "f")));
  CHECK(decided(state, job("w", "Q", 1)) == "1 cpu=1@f");
  must(state.apply(removal(ObjectKind::kClusterQueue, "Q")));
  CHECK(node(state, "Q").inactive() == InactiveReason::kTerminating);
  must(state.release("a"));
  CHECK(state.configuration() == Tree{});
}

TEST_CASE("state: a bad batch is refused whole, by the field at fault") {
  using enum PreemptionPolicy;
  const std::string quota = "invalid: queues[1].resource_groups[0].flavors[0].quotas[0].";
  const std::vector<std::pair<Queue, std::string>> rows{
      {queue("", "", 1), "invalid: queues[1]"},
      {queue("good", "", 1), "invalid: queues[1]"},
      {queue("Q", "", -1), quota + "nominal"},
      {queue("Q", "C", on_f({{"cpu", 1, -1}})), quota + "borrowing_limit"},
      {queue("Q", "", on_f({{"cpu", 1, {}, 1}})), quota + "lending_limit"},
      {queue("Q", "", {group({{"a", 1}, {"a", 1}})}), "invalid: queues[1].resource_groups"},
      {queue("Q", "", {group({{"a", 1}}), group({{"b", 1}})}), "invalid: queues[1].resource_groups"},
      {queue("Q", "", 1, {kAny}), "invalid: queues[1].preemption.within_cluster_queue"},
      {queue("Q", "", 1, {kNever, kLowerOrNewerEqualPriority}), "invalid: queues[1].preemption.reclaim_within_cohort"},
      {queue("Q", "", 1, {kNever, kNever, kLowerPriority}), "invalid: queues[1].preemption.borrow_within_cohort"},
      {with(queue("Q", "", 1), [](Queue& q) { q.weight = std::numeric_limits<double>::quiet_NaN(); }),
       "invalid: queues[1].weight"},
      {with(queue("Q", "", 1), [](Queue& q) { q.fungibility.preference.emplace(); }),
       "invalid: queues[1].fungibility.preference"},
  };
  for (const auto& [bad, error] : rows) {
    State<Zones> state;
    CHECK(text(state.apply(tree({queue("good", "", 1), bad}))) == error);
    CHECK(state.configuration() == Tree{});
  }
}

TEST_CASE("state: a group takes 64 flavors, and the last one serves") {
  std::vector<std::pair<std::string, Amount>> flavors;
  for (int index = 1; index <= 64; ++index) flavors.emplace_back("f" + std::to_string(index), index);
  auto state = state_of(tree({queue("Q", "", {group(flavors)})}));
  CHECK(decided(state, job("w", "Q", 64)) == "1 cpu=64@f64");
  flavors.emplace_back("f65", 1);
  CHECK(refused(state.apply(tree({queue("Q", "", {group(flavors)})})), ErrorCode::kLimit));
}

TEST_CASE("state: a tree may be 100 cohorts deep") {
  std::vector<Cohort> chain;
  for (int level = 1; level < 100; ++level) chain.push_back({std::to_string(level), std::to_string(level + 1)});
  auto state = state_of(tree({queue("Q", "1", 0), queue("top", "100", 1)}, chain));
  CHECK(decision_for(state, job("w", "Q", 1)).borrowing_height() == 100);
  CHECK(refused(state.apply(tree({}, {{"100", "101"}})), ErrorCode::kLimit));
  CHECK(node(state, "Q").root().name() == "100");
}

TEST_CASE("state: a bad workload is misconfigured, by the field at fault") {
  const std::vector<std::pair<Job, std::string>> rows{
      {job("w", "absent", 1), "not found: queue"},
      {job("w", "Q", std::vector<Pods>()), "invalid: pod_sets"},
      {job("w", "Q", std::vector(19, pods(1, 1))), "limit: pod_sets"},
      {job("w", "Q", {pods(1, 1), pods(1, 1)}), "invalid: pod_sets[1]"},
      {job("w", "Q", {pods(-1, 1)}), "invalid: pod_sets[0].count"},
      {job("w", "Q", -1), "invalid: pod_sets[0].requests[0]"},
      {asking("w", "Q", {{"pods", 1}}), "invalid: pod_sets[0].requests[0]"},
      {asking("w", "Q", {{"cpu", 1}, {"cpu", 1}}), "invalid: pod_sets[0].requests[1]"},
      {with(job("w", "Q", 1), [](Job& w) { w.pod_sets[0].min_count = 2; }), "invalid: pod_sets[0].min_count"},
      {with(job("w", "Q", 1), [](Job& w) { w.time_limit = Seconds{0}; }), "invalid: time_limit"},
      {with(job("w", "Q", 1), [](Job& w) { w.replaces = "w"; }), "invalid: replaces"},
  };
  const auto state = state_of(tree({queue("Q", "", 10)}));
  for (const auto& [bad, error] : rows) {
    const auto decision = decision_for(state, bad);
    CHECK(text(decision) == "Misconfigured");
    CHECK(text(decision.error().value()) == error);
  }
}

}  // namespace
}  // namespace allot::test
