#include <random>

#include "support.hpp"

namespace allot::kube::testing {
namespace {

Status random_status(std::mt19937& random) {
  const auto below = [&random](int bound) { return static_cast<int>(random() % static_cast<unsigned>(bound)); };
  const auto time = [&] { return kNow + Seconds(below(3)); };
  const auto cause = [&] {
    return below(2) == 0 ? std::nullopt : std::optional(static_cast<DeactivationCause>(below(6)));
  };
  Status status;
  if (below(2) == 0) {
    const int count = below(3);
    status.admission = allot::Admission{
        "cq", {{"main", count, {{"cpu", "a", Amount{1500} * count}, {"memory", "b", Amount{1024} * count}}}}};
    status.reserved_at = time();
    if (below(2) == 0) status.admitted_at = time();
    if (below(2) == 0) status.cluster = "east";
  }
  if (below(2) == 0) {
    status.eviction = Eviction{static_cast<EvictionReason>(below(8)), time()};
    if (status.eviction->reason == EvictionReason::kPreempted)
      status.eviction->preemption = static_cast<PreemptionReason>(below(4));
    if (status.eviction->reason == EvictionReason::kDeactivated) status.eviction->cause = cause();
  }
  if (below(5) == 0) status.finished = static_cast<FinishReason>(below(7));
  if (!status.admission && !status.finished) status.waiting = static_cast<WaitReason>(below(10));
  if (below(3) == 0) status.hold = Hold{static_cast<EvictionReason>(below(8)), cause()};
  if (below(3) == 0) status.backoff = Backoff{below(3), below(2) == 0 ? std::nullopt : std::optional(time())};
  if (below(2) == 0)
    status.checks = {{"a", static_cast<CheckState>(below(4)), time(), Seconds(below(2)), below(2)}, {"b"}};
  if (below(3) == 0) status.reclaimable = {{"main", 1}};
  status.pods = static_cast<PodsState>(below(4));
  if (status.pods != PodsState::kUnreported) status.pods_since = time();
  status.deactivation_target = cause();
  status.past_runtime = Seconds(below(2));
  status.deactivated = below(2) == 0;
  status.demoted = below(2) == 0;
  status.budget_renewed = below(2) == 0;
  return status;
}

Workload with_status(const std::string& status) {
  return from_yaml<Workload>("metadata: {name: w}\nspec: {podSets: [{count: 2, template: {}}]}\nstatus: " + status);
}

}  // namespace

TEST_CASE("any status survives the trip through a Workload, whatever that held before") {
  std::mt19937 random(1);
  Workload workload = workload_with("");
  for (int round = 0; round < 3000; ++round) {
    CAPTURE(round);
    const Status status = random_status(random);
    set_status(workload, status, kNow);
    REQUIRE(to_status(workload, Time()) == status);
    REQUIRE(paths(validate(workload)) == "");
    const Workload written = workload;
    set_status(workload, status, kNow + Seconds(9));
    REQUIRE(workload == written);
  }
}

TEST_CASE("an admission without conditions is a reservation since the fallback") {
  const std::string admission =
      "admission: {clusterQueue: cq, podSetAssignments: [{flavors: {cpu: a}, resourceUsage: {cpu: 3}}]}";
  CHECK(to_status(with_status("{" + admission + "}"), kNow) ==
        Status{.admission = allot::Admission{"cq", {{"main", 2, {{"cpu", "a", 3000}}}}}, .reserved_at = kNow});
  CHECK(to_status(
            with_status("{conditions: [{type: QuotaReserved, status: 'False', reason: Pending}], " + admission + "}"),
            kNow) == Status{.waiting = WaitReason::kPendingEvaluation});
}

TEST_CASE("writing a status keeps what the model does not hold") {
  const Workload before = with_status(R"({
    conditions: [{type: Theirs, status: 'True', reason: X, message: hello},
                 {type: QuotaReserved, status: 'False', reason: OnHold},
                 {type: Evicted, status: 'True', reason: Unheard, message: why, lastTransitionTime: "2026-01-01T00:00:00Z"}],
    admissionChecks: [{name: a, state: Ready, message: ok, lastTransitionTime: "2026-01-01T00:00:00Z",
                       podSetUpdates: [{name: main, labels: {a: b}}]}],
    nominatedClusterNames: [east]})");
  Workload workload = before;
  Status status = to_status(workload, kNow);
  status.waiting = WaitReason::kSuspended;
  set_status(workload, status, kNow);
  CHECK(workload == before);

  status.checks[0].state = CheckState::kPending;
  set_status(workload, status, kNow);
  CHECK(workload.status.admission_checks.at(0).pod_set_updates.empty());
}

TEST_CASE("an eviction is counted once, and resets the checks") {
  Workload workload = admitted(
      with_status(
          "{admissionChecks: [{name: a, state: Retry, retryCount: 1}, {name: b, state: Ready, retryCount: 4}]}"),
      {2});
  evict(workload, {.reason = EvictionReason::kDeactivated, .at = kNow, .cause = DeactivationCause::kAdmissionCheck});
  evict(workload, {.reason = EvictionReason::kPreempted, .at = kNow});
  CHECK(find_condition(workload.status.conditions, "Evicted")->reason == "DeactivatedDueToAdmissionCheck");
  CHECK(workload.status.evictions == std::vector<EvictionCount>{{"Deactivated", "AdmissionCheck", 1}});
  CHECK(to_status(workload, Time()).checks ==
        std::vector<CheckStatus>{{.name = "a", .since = kNow, .retry_count = 2}, {.name = "b", .since = kNow}});
}

}  // namespace allot::kube::testing
