#include "reader/manifest/decode.hpp"

#include "support.hpp"

namespace allot::test {
namespace {

template <class T>
T decoded(const std::string& text) {
  return cli::decode<T>(cli::parse_document(text).root());
}

kube::PodSpec pod_spec(const std::string& text) {
  return decoded<kube::Job>("spec: {template: {spec: " + text + "}}").spec.pod_template.spec;
}

}  // namespace

TEST_CASE("an older API version gives the same object as the newest") {
  struct Row {
    std::string kind, version, older, newest;
  };
  const std::string pod_sets = "podSets: [{template: {}}], priority: 5";
  for (const Row& row : std::vector<Row>{
           {"Cohort", "v1alpha1", "spec: {parent: p}", "spec: {parentName: p}"},
           {"ClusterQueue", "v1beta1", "spec: {cohort: c, admissionChecks: [k]}",
            "spec: {cohortName: c, admissionChecksStrategy: {admissionChecks: [{name: k}]}}"},
           {"ClusterQueue", "v1beta1", "spec: {flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}}",
            "spec: {flavorFungibility: {whenCanPreempt: MayStopSearch}}"},
           {"AdmissionCheck", "v1beta1", "spec: {controllerName: c, retryDelayMinutes: 15}",
            "spec: {controllerName: c}"},
           {"Workload", "v1beta1",
            "spec: {" + pod_sets + ", priorityClassName: p, priorityClassSource: scheduling.k8s.io/priorityclass}",
            "spec: {" + pod_sets + ", priorityClassRef: {group: scheduling.k8s.io, kind: PriorityClass, name: p}}"},
           {"Workload", "v1beta1",
            "spec: {" + pod_sets + ", priorityClassName: lost}\nstatus: {accumulatedPastExexcutionTimeSeconds: 4}",
            "spec: {" + pod_sets + "}\nstatus: {accumulatedPastExecutionTimeSeconds: 4}"}}) {
    CAPTURE(row.older);
    const Reading both = read_text(kueue(row.kind, row.older, row.version) + "---\n" + kueue(row.kind, row.newest));
    CHECK(summary(both.diagnostics) == "");
    REQUIRE(both.manifests.size() == 2);
    CHECK(both.manifests[0].object == both.manifests[1].object);
  }
}

TEST_CASE("a ClusterQueue's fields reach their places") {
  const kube::ClusterQueueSpec spec = decoded<kube::ClusterQueue>(R"(spec:
  cohortName: c
  queueingStrategy: StrictFIFO
  stopPolicy: HoldAndDrain
  namespaceSelector: {}
  fairSharing: {weight: 2}
  preemption: {withinClusterQueue: LowerOrNewerEqualPriority, reclaimWithinCohort: Any,
               borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: -1}}
  resourceGroups:
  - {coveredResources: [cpu], flavors: [{name: f, resources: [{name: cpu, nominalQuota: 3, borrowingLimit: 2, lendingLimit: 1}]}]})")
                                          .spec;
  using enum PreemptionPolicy;
  using kube::Quantity;
  CHECK(spec == kube::ClusterQueueSpec{
                    .cohort_name = "c",
                    .resource_groups = {{{"cpu"}, {{"f", {{"cpu", Quantity(3), Quantity(2), Quantity(1)}}}}}},
                    .queueing_strategy = QueueingStrategy::kStrictFifo,
                    .namespace_selector = kube::LabelSelector{},
                    .preemption = {kLowerOrNewerEqualPriority, kAny, kLowerPriority, -1},
                    .stop_policy = StopPolicy::kHoldAndDrain,
                    .weight = Quantity(2)});
  CHECK(decoded<kube::ClusterQueue>("spec: {namespaceSelector: null}").spec == kube::ClusterQueueSpec{});
}

TEST_CASE("a quantity may be a number or a string") {
  for (const auto& row : std::vector<std::pair<std::string, Amount>>{{"2", 2000},
                                                                     {"0.5", 500},
                                                                     {"' 1500m '", 1500},
                                                                     {"1e3", 1'000'000},
                                                                     {"0x10", 16'000},
                                                                     {"010", 8000},
                                                                     {"'010'", 10'000},
                                                                     {"1_000.5", 1'000'500},
                                                                     {"99999999999999999999", kUnlimited}}) {
    CAPTURE(row.first);
    CHECK(pod_spec("{overhead: {cpu: " + row.first + "}}").overhead.find("cpu")->to_amount("cpu") == row.second);
  }
  CHECK_THROWS_WITH(pod_spec("{overhead: {cpu: 1GB}}"), doctest::Contains("spec.template.spec.overhead.cpu"));
}

TEST_CASE("opaque parts differ only where their values do") {
  const auto container = [](const std::string& text) {
    return pod_spec("{containers: [" + text + "]}").containers.at(0);
  };
  CHECK(container("{image: a, args: [x], command: [], ports: []}") ==
        container("{args: [x], image: a, workingDir: ''}"));
  CHECK(container("{args: [a, b]}") != container("{args: ['a][b']}"));
  CHECK(container("{env: [{name: A, value: '1'}]}") != container("{env: [{name: A, value: '2'}]}"));
  CHECK(container("{name: c, resources: {}}").rest.empty());
  CHECK(pod_spec(
            "{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}")
            .other_scheduling.empty());
  CHECK_FALSE(pod_spec("{topologySpreadConstraints: [{maxSkew: 1}]}").other_scheduling.empty());
}

TEST_CASE("a time is read in any zone") {
  for (const std::string time : {"2026-01-01T00:00:10Z", "2026-01-01T01:00:10.75+01:00", "2026-01-01 00:00:10+00:00"}) {
    CHECK(decoded<kube::Workload>("metadata:\n  creationTimestamp: " + time).metadata.creation_timestamp ==
          Time{Seconds{1767225610}});
  }
  const auto created = [](const std::string& time) {
    return decoded<kube::Workload>("metadata:\n  creationTimestamp: " + time).metadata.creation_timestamp;
  };
  for (const std::string time : {"2024-02-29T23:59:59", "1969-12-31T00:00:00", "2016-12-31T23:59:60"}) {
    CHECK(created(time + "Z") == created(time + "+00:00"));
  }
  for (const char* time : {"infinite-future", "2026-02-29T00:00:00Z", "2026-13-01T00:00:00Z", "2026-01-00T00:00:00Z",
                           "2026-01-01T24:00:00Z", "2026-01-01T00:60:00Z", "2026-01-01T00:00:61Z"}) {
    CHECK_THROWS_AS(created(time), cli::ReadError);
  }
}

TEST_CASE("sections of a Configuration are switched on as their version says") {
  const auto config = [](const std::string& rest, const std::string& version) {
    return decoded<kube::Configuration>(configuration(rest, version));
  };
  CHECK(config("fairSharing: {enable: false}\nwaitForPodsReady: {timeout: 1m}", "v1beta1") ==
        kube::Configuration{.job_kinds = {"batch/Job"}});
  CHECK(config("fairSharing: {enable: true}", "v1beta1").fair_sharing == FairSharing{FairStrategy::kBoth});
  CHECK(config("waitForPodsReady: {enable: true}", "v1beta1").wait_for_pods_ready ==
        WaitForPodsReady{.timeout = Seconds{300}, .block_admission = true});
  CHECK(config("fairSharing: {preemptionStrategies: [LessThanInitialShare]}", "v1beta2").fair_sharing ==
        FairSharing{FairStrategy::kLessThanInitialShare});
  CHECK(config("waitForPodsReady: {timeout: 0s, recoveryTimeout: 1h1.5s, requeuingStrategy: {timestamp: Creation, "
               "backoffMaxSeconds: 0}}",
               "v1beta2")
            .wait_for_pods_ready ==
        WaitForPodsReady{.recovery_timeout = Seconds{3602}, .requeue_by_creation = true, .backoff_max = Seconds{0}});
}

}  // namespace allot::test
