#include "allot/analysis/lint.hpp"

#include <functional>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <doctest/doctest.h>

namespace allot {
namespace {

// A pod set suits the flavors whose trait is at least its constraint.
struct Graded {
  using Key = int;
  using Constraints = int;
  using Traits = int;
  static Eligibility judge(int needed, int grade) {
    return grade >= needed ? Eligibility::kEligible : Eligibility::kIneligible;
  }
};
using Tree = CohortTree<Graded>;

std::vector<ResourceGroup> gpus(const std::vector<std::pair<std::string, Amount>>& flavors) {
  ResourceGroup group;
  for (const auto& [flavor, amount] : flavors) group.flavors.push_back({flavor, {{"gpu", amount}}});
  return {group};
}

// Queue a can reach 6 old and 4 new GPUs.
Tree clean_tree() {
  Tree tree;
  tree.flavors = {{"old", 1}, {"new", 2}};
  tree.cohorts = {{.name = "top"}, {.name = "lab", .parent = "top"}};
  tree.queues = {{"a", "lab", gpus({{"old", 4}, {"new", 0}})}, {"b", "top", gpus({{"old", 2}, {"new", 4}})}};
  return tree;
}

State<Graded> state_of(const Tree& tree, const Options& options = {}) {
  State<Graded> state(options);
  REQUIRE(state.apply(tree).ok());
  return state;
}

std::string summary(const std::vector<LintFinding>& findings) {
  std::string text;
  for (const LintFinding& finding : findings) {
    text += absl::StrFormat("%s%s %s %s", text.empty() ? "" : "; ", to_string(finding.rule), finding.object.name,
                            finding.path);
  }
  return text;
}

TEST_CASE("lint finds each fault of a tree, and spares its nearest sound neighbour") {
  using enum PreemptionPolicy;
  struct Row {
    std::string name;
    std::function<void(Tree&)> change;
    std::string expected;
    bool fair = false;
  };
  const std::string idle_reclaim = "idle-policy a preemption.reclaim_within_cohort";
  const auto reclaim_without_quota = [](Tree& t) {
    t.queues[0].resource_groups = gpus({{"old", 0}, {"new", 0}});
    t.queues[0].preemption.reclaim_within_cohort = kAny;
  };
  const std::vector<Row> rows{
      {"nothing wrong", [](Tree&) {}, ""},
      {"a cycle, once", [](Tree& t) { t.cohorts[0].parent = "lab"; }, "cohort-cycle lab parent"},
      {"a cycle, not the cohort below it", [](Tree& t) { t.cohorts[0].parent = "top"; }, "cohort-cycle top parent"},
      {"a missing flavor", [](Tree& t) { t.flavors.pop_back(); },
       "inactive-queue a resource_groups; inactive-queue b resource_groups"},
      {"a missing check", [](Tree& t) { t.queues[0].checks = {{"budget"}}; }, "inactive-queue a checks"},
      {"stopped on purpose", [](Tree& t) { t.queues[0].stop_policy = StopPolicy::kHold; }, ""},
      {"a flavor that it could borrow", [](Tree& t) { t.queues[0].resource_groups = gpus({{"old", 4}}); },
       "unlisted-flavor a resource_groups[0].flavors"},
      {"a flavor that is not lent",
       [](Tree& t) {
         t.queues[0].resource_groups = gpus({{"old", 4}});
         t.queues[1].resource_groups[0].flavors[1].quotas[0].lending_limit = 0;
       },
       ""},
      {"a queue that never borrows",
       [](Tree& t) {
         t.queues[0].resource_groups = gpus({{"old", 4}});
         t.queues[0].resource_groups[0].flavors[0].quotas[0].borrowing_limit = 0;
       },
       ""},
      {"quota on both levels", [](Tree& t) { t.cohorts[1].resource_groups = gpus({{"new", 1}, {"old", 1}}); },
       "added-quota lab resource_groups[0].flavors[1].quotas[0].nominal"},
      {"quota on the cohort alone", [](Tree& t) { t.cohorts[1].resource_groups = gpus({{"new", 1}, {"old", 0}}); }, ""},
      {"quota that nobody lists", [](Tree& t) { t.cohorts[0].resource_groups = {{{{"old", {{"tpu", 1}}}}}}; },
       "unusable-quota top resource_groups[0].flavors[0].quotas[0].nominal"},
      {"reclaim with quota", [](Tree& t) { t.queues[0].preemption.reclaim_within_cohort = kAny; }, ""},
      {"reclaim without a cohort",
       [](Tree& t) {
         t.queues[0].preemption.reclaim_within_cohort = kAny;
         t.queues[0].cohort = "";
       },
       idle_reclaim},
      {"reclaim without neighbours",
       [](Tree& t) {
         t.queues[0].preemption.reclaim_within_cohort = kAny;
         t.queues.pop_back();
       },
       idle_reclaim},
      {"reclaim without quota", reclaim_without_quota, idle_reclaim},
      {"reclaim without quota, by share", reclaim_without_quota, "", true},
      {"reclaim with its cohort's quota",
       [&](Tree& t) {
         reclaim_without_quota(t);
         t.cohorts[1].resource_groups = gpus({{"old", 1}});
       },
       ""},
      {"borrowing policy", [](Tree& t) { t.queues[0].preemption = {kNever, kAny, kLowerPriority, 5}; }, ""},
      {"borrowing policy under fair sharing", [](Tree& t) { t.queues[0].preemption = {kNever, kAny, kLowerPriority}; },
       "idle-policy a preemption.borrow_within_cohort", true},
      {"a threshold alone", [](Tree& t) { t.queues[0].preemption.max_priority_threshold = 5; },
       "idle-policy a preemption.max_priority_threshold"},
      {"a weight without fair sharing", [](Tree& t) { t.queues[0].weight = 2; }, "idle-policy a weight"},
      {"weights with it, one at the root", [](Tree& t) { t.queues[0].weight = t.cohorts[0].weight = 2; },
       "idle-policy top weight", true},
      {"fungibility with a choice",
       [](Tree& t) { t.queues[0].fungibility.when_can_borrow = FlavorSearch::kTryNextFlavor; }, ""},
      {"fungibility without",
       [](Tree& t) {
         t.queues = {{"a", "", gpus({{"old", 4}})}};
         t.queues[0].fungibility.when_can_borrow = FlavorSearch::kTryNextFlavor;
       },
       "idle-policy a fungibility"},
  };
  for (const Row& row : rows) {
    CAPTURE(row.name);
    Tree tree = clean_tree();
    row.change(tree);
    CHECK(summary(lint(state_of(tree, row.fair ? Options{.fair_sharing = FairSharing()} : Options()))) == row.expected);
  }
}

PodSet<Graded> pods(std::string name, std::int32_t count, int grade = 0, std::optional<std::int32_t> least = {}) {
  return {std::move(name), count, {{"gpu", 1}}, least, grade};
}

TEST_CASE("lint says that a workload can never fit only if that is certain") {
  struct Row {
    std::string name;
    std::vector<PodSet<Graded>> pod_sets;
    std::string path;
    std::string part;
  };
  const std::vector<Row> rows{
      {"all that it can borrow", {pods("x", 6)}, "", ""},
      {"one more",
       {pods("x", 7)},
       "pod_sets[0]",
       "needs 7 of gpu, which is 1 more than the 6 that the queue can reach on \"old\""},
      {"it can shrink", {pods("x", 9, 0, 6)}, "", ""},
      {"but not enough", {pods("x", 9, 0, 7)}, "pod_sets[0]", "needs 7 of gpu"},
      {"only the smaller flavor suits", {pods("x", 5, 2)}, "pod_sets[0]", "the 4 that the queue can reach on \"new\""},
      {"no flavor suits", {pods("x", 1), pods("y", 1, 3)}, "pod_sets[1]", "none of its flavors"},
      {"it fits if the first pod set takes the second flavor", {pods("x", 4), pods("y", 6)}, "", ""},
      {"too large together", {pods("x", 5), pods("y", 6)}, "pod_sets", "1 more than the 10"},
      {"an uncovered resource", {{"x", 1, {{"tpu", 1}}}}, "pod_sets[0]", "no quota for tpu"},
      {"none of an uncovered resource", {{"x", 1, {{"tpu", 0}}}}, "", ""},
  };
  const State<Graded> state = state_of(clean_tree());
  for (const Row& row : rows) {
    CAPTURE(row.name);
    const LintFinding finding = lint(state, Workload<Graded>{1, "a", row.pod_sets}).value_or(LintFinding());
    CAPTURE(finding.message);
    CHECK(finding.path == row.path);
    CHECK(finding.message.find(row.part) != std::string::npos);
  }
  CHECK_FALSE(lint(state, Workload<Graded>{1, "missing", {pods("x", 99)}}));
  CHECK_FALSE(lint(state_of(clean_tree(), {.ignore_undeclared_resources = true}),
                   Workload<Graded>{1, "a", {{"x", 1, {{"tpu", 1}}}}}));
}

}  // namespace
}  // namespace allot
