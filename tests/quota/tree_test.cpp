// The figures of the tree (docs/rules/quota.md, and preemption.md 5).
#include <limits>

#include "allot/quota/views.hpp"

#include "support/builders.hpp"

namespace allot::test {
namespace {

/// Subtree quota, kept, used, borrowed, available and potential.
std::string figures(const State<Zones>& state, const char* name) {
  const QuotaFigures q = node(state, name).quota("f", "cpu").value();
  CHECK(available(node(state, name), "f", "cpu") == q.available);
  std::string result;
  for (const Amount amount : {q.subtree, q.kept, q.used, q.borrowed, q.available, q.potential}) {
    append(result, amount == kUnlimited ? "INF" : std::to_string(amount));
  }
  return result;
}

std::string names(auto&& nodes) {
  std::string result;
  for (const Node& each : nodes) append(result, each.name());
  return result;
}

Tree two_levels() { return tree({queue("X", "M", 2), queue("Y", "M", 3), queue("Z", "R", 10)}, {{"M", "R"}}); }

TEST_CASE("quota: lending and borrowing limits") {
  const Tree batch = tree({queue("A", "C", on_f({{"cpu", 10, {}, 4}})), queue("B", "C", on_f({{"cpu", 5, 3}}))});
  auto state = state_of(batch, {job("a", "A", 2), job("b", "B", 6)});
  CHECK(figures(state, "C") == "9 0 6 0 3 9");
  CHECK(figures(state, "A") == "10 6 2 0 7 15");
  CHECK(figures(state, "B") == "5 0 6 1 2 8");
  CHECK(available(node(state, "A"), "f", "memory") == 0);

  const Held beyond_kept(job("a2", "A", 5));
  must(state.restore(beyond_kept.workload, beyond_kept.status));
  CHECK(figures(state, "C") == "9 0 7 0 2 9");
  must(state.release("a"));
  CHECK(figures(state, "C") == "9 0 6 0 3 9");
}

TEST_CASE("quota: a cohort's limits apply to its whole subtree") {
  const auto state = state_of(tree({queue("X", "M", 4), queue("Z", "R", 10)}, {{"M", "R", on_f({{"cpu", 2, 1, 3}})}}));
  CHECK(figures(state, "M") == "6 3 0 0 7 7");
  CHECK(figures(state, "X") == "4 0 0 0 7 7");
  CHECK(figures(state, "Z") == "10 0 0 0 13 13");
}

TEST_CASE("quota: a debt higher up eats into what a queue keeps") {
  const Tree batch = tree({queue("A", "C", on_f({{"cpu", 10, {}, 4}})), queue("B", "C", 0)});
  for (const auto& [use, left] : {std::pair{4, 6}, {5, 5}, {10, 0}, {11, 0}}) {
    CHECK(available(node(state_of(batch, {job("b", "B", use)}), "A"), "f", "cpu") == left);
  }
}

TEST_CASE("quota: unlimited amounts absorb, and sums saturate") {
  auto state = state_of(tree({queue("A", "C", kUnlimited), queue("B", "C", 1)}), {job("b", "B", 5)});
  CHECK(figures(state, "B") == "1 0 5 4 INF INF");
  must(state.apply(tree({queue("A", "C", kUnlimited - 1), queue("B", "C", 2)})));
  CHECK(figures(state, "C") == "INF 0 5 0 INF INF");

  // INF - INF = 0: a lending limit on an unlimited quota lends nothing.
  must(state.apply(tree({queue("A", "C", on_f({{"cpu", kUnlimited, {}, 4}}))})));
  CHECK(figures(state, "C") == "2 0 5 0 0 2");

  const Job huge = job("w", "Q", {pods(4, Amount{1} << 62)});  // would wrap to 0
  CHECK(decided(state_of(tree({queue("Q", "", kUnlimited - 1)})), huge) == "ExceedsMaxQuota");
  CHECK(decided(state_of(tree({queue("Q", "", kUnlimited)})), huge) == "4 cpu=9223372036854775807@f");
}

TEST_CASE("quota: the borrowing height is that of the lowest cohort with room") {
  const auto state = state_of(two_levels());
  for (const auto& [extra, height] : {std::pair{0, 0}, {2, 0}, {3, 1}, {5, 1}, {6, 2}, {15, 2}, {16, 2}}) {
    CHECK(borrowing_height(node(state, "X"), "f", "cpu", extra) == height);
  }
  CHECK(borrowing_height(node(state, "Z"), "f", "cpu", 11) == 2);
  CHECK(!borrowing_height(node(state, "Z"), "g", "cpu", 1));
  CHECK(borrowing_height(node(state_of(tree({queue("Q", "", 1)})), "Q"), "f", "cpu", 9) == 0);
}

TEST_CASE("quota: empty cohorts count in the height, and inactive queues do not") {
  const Queue z = queue("Z", "R", 1);
  const std::vector<std::pair<Tree, int>> rows{
      {tree({z}, {{"M", "R"}}), 1},
      {tree({z}, {{"M", "R"}, {"N", "M"}}), 2},
      {tree({z, queue("X", "M", 1)}, {{"M", "R"}}), 2},
      {tree({z, stopped(queue("X", "M", 1))}, {{"M", "R"}}), 1},
  };
  for (const auto& [batch, height] : rows) CHECK(borrowing_height(node(state_of(batch), "Z"), "f", "cpu", 2) == height);
}

TEST_CASE("quota: an inactive queue shows its first cause") {
  using enum InactiveReason;
  const std::vector<std::pair<std::vector<CheckRule>, std::optional<InactiveReason>>> rows{
      {{{"multi"}, {"plain"}}, std::nullopt},
      {{{"multi", {"b", "a"}}}, std::nullopt},
      {{{"provision", {"a"}}}, std::nullopt},
      {{{"off"}, {"absent"}}, kAdmissionCheckNotFound},
      {{{"multi"}, {"multi2"}, {"off"}}, kAdmissionCheckInactive},
      {{{"multi", {"a"}}, {"multi2"}}, kMultipleMultiKueueAdmissionChecks},
      {{{"multi", {"a"}}, {"provision"}}, kMultiKueueAdmissionCheckAppliedPerFlavor},
      {{{"multi"}, {"provision"}}, kMultiKueueWithProvisioningRequest},
  };
  Tree batch = tree({queue("Q", "", {group({{"a", 1}, {"b", 1}})})});
  batch.checks = {{"plain"},
                  {"off", false},
                  {"multi", true, CheckKind::kMultiCluster},
                  {"multi2", true, CheckKind::kMultiCluster},
                  {"provision", true, CheckKind::kProvisioning}};
  for (const auto& row : rows) {
    batch.queues[0].checks = row.first;
    const auto state = state_of(batch);
    CHECK(node(state, "Q").inactive() == row.second);
    CHECK(decided(state, job("w", "Q", 1)) == (row.second ? "Suspended" : "1 cpu=1@a"));
  }
  batch.flavors.pop_back();
  CHECK(node(state_of(batch), "Q").inactive() == kFlavorNotFound);
  batch.queues[0].stop_policy = StopPolicy::kHold;
  CHECK(node(state_of(batch), "Q").inactive() == kStopped);
}

TEST_CASE("quota: a cohort cycle leaves its tree, keeps its usage and spec, and recovers") {
  auto state = state_of(two_levels(), {job("x", "X", 4), job("y", "Y", 3)});
  must(state.apply(tree({}, {{"M", "N"}, {"N", "M"}})));
  CHECK(node(state, "X").under_cycle());
  CHECK(!node(state, "X").inactive());
  CHECK(decided(state, job("w", "Y", 0)) == "Suspended");
  CHECK(figures(state, "R") == "10 0 0 0 10 10");

  must(state.release("y"));
  must(state.apply(tree({queue("new", "M", 1, kReclaimAny)})));
  CHECK(used(state, "X") == 4);
  must(state.apply(tree({}, {{"M", "R"}})));
  CHECK(figures(state, "R") == "16 0 4 0 12 16");
  CHECK(decided(state, job("w", "new", 12)) == "1 cpu=12@f");

  must(state.apply(tree({}, {{"R", "R"}})));
  CHECK(node(state, "Z").under_cycle());
}

TEST_CASE("quota: a removed cohort with children loses its quota and its parent") {
  auto state = state_of(tree({queue("X", "M", 1), queue("Z", "R", 10)}, {{"M", "R", on_f({{"cpu", 2}})}}));
  must(state.apply(removal(ObjectKind::kCohort, "M")));
  CHECK(figures(state, "X") == "1 0 0 0 1 1");
  CHECK(!node(state, "M").parent());
}

TEST_CASE("quota: the share is dominant, weighted, and infinite at weight 0") {
  const auto both = [](const char* name, Amount cpu, Amount gpu, double weight) {
    return with(queue(name, "C", on_f({{"cpu", cpu}, {"gpu", gpu}})), [&](Queue& q) { q.weight = weight; });
  };
  const auto state =
      state_of(tree({both("A", 2, 2, 2), both("idle", 10, 6, 0), both("light", 0, 0, 0), both("heavy", 0, 0, 0)}),
               {asking("a", "A", {{"cpu", 6}, {"gpu", 3}}), job("l", "light", 1), job("h", "heavy", 2)});
  const auto share = [&](const char* name) { return fair_share(node(state, name)); };
  CHECK(share("A").value() == 4 * 1000.0 / 12 / 2);
  CHECK(share("A").borrowing());
  CHECK(share("idle").value() == 0);
  CHECK(share("C").value() == 0);
  CHECK(share("light").value() == std::numeric_limits<double>::infinity());
  CHECK((share("A") < share("light") && share("light") < share("heavy")));
}

TEST_CASE("quota: with nothing to lend, a borrower has share 0") {
  const auto state = state_of(tree({queue("A", "C", 0)}), {job("a", "A", 1)});
  CHECK(fair_share(node(state, "A")).value() == 0);
  CHECK(fair_share(node(state, "A")).borrowing());
}

TEST_CASE("quota: usage of a removed pair stays in the cohort, but is in no share") {
  auto state = state_of(tree({queue("A", "C", 0), queue("B", "C", 6, kReclaimAny)}), {job("a", "A", 4)}, kFair);
  CHECK(decided(state, job("w", "B", 3)) == "a:InCohortReclamation");
  must(state.apply(tree({queue("A", "C", {group({{"g", 1}})})})));
  CHECK(available(node(state, "B"), "f", "cpu") == 2);
  CHECK(fair_share(node(state, "A")).value() == 0);
  CHECK(!fair_share(node(state, "A")).borrowing());
  CHECK(decided(state, job("w", "B", 3)) == "no victims");

  const auto classical = state_of(state.configuration(), {job("a", "A", 4)});
  CHECK(decided(classical, job("w", "B", 3)) == "a:InCohortReclamation");
}

TEST_CASE("quota: the views walk the tree and the likeliest victims") {
  auto state = state_of(
      two_levels(),
      {job("high", "Z", 1, 5), {job("old", "Z", 1), "f", 1}, {job("new", "Z", 1), "f", 2}, job("going", "Z", 1, 9)});
  must(state.apply(tree({queue("alone", "", 1)})));
  must(state.mark_evicted("going"));
  CHECK(names(roots(state)) == "alone R");
  CHECK(names(ancestors(node(state, "X"))) == "M R");
  CHECK(names(children(node(state, "R"))) == "Z M");
  CHECK(names(queues(node(state, "M"))) == "X Y");
  CHECK(names(queues(node(state, "X"))) == "X");
  CHECK(names(roots(State<Zones>())).empty());
  std::string keys;
  for (const auto& holder : running(state, node(state, "Z"))) append(keys, holder.key());
  CHECK(keys == "going new old high");
}

}  // namespace
}  // namespace allot::test
