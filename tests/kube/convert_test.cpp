#include "support.hpp"

namespace allot::kube::testing {
namespace {

std::string requests_text(const Workload& workload, const Catalog& catalog) {
  std::string text;
  for (const auto& [resource, amount] : pod_requests(workload.spec.pod_sets.at(0).pod_template.spec, "team", catalog)) {
    text += (text.empty() ? "" : " ") + resource + "=" + std::to_string(amount);
  }
  return text;
}

}  // namespace

TEST_CASE("resources are excluded, then transformed once") {
  const auto rule = [](const char* input, bool replace, ResourceList outputs, const char* multiply_by = "") {
    return ResourceTransformation{input, replace, multiply_by, std::move(outputs)};
  };
  const Quantity two(2);
  struct Row {
    const char* name;
    ResourceSettings settings;
    const char* requests;
    const char* expected;
  };
  for (const Row& row : {
           Row{"a prefix", {{"x.io/", "mem"}}, "cpu: 1, memory: 1, x.io/a: 1", "cpu=1000"},
           Row{"retained", {{}, {rule("gpu", false, {{"credits", two}})}}, "gpu: 3", "credits=6 gpu=3"},
           Row{"replaced", {{}, {rule("gpu", true, {{"credits", two}})}}, "gpu: 3", "credits=6"},
           Row{"not requested", {{}, {rule("gpu", true, {{"credits", two}})}}, "cpu: 1", "cpu=1000"},
           Row{"excluded first", {{"gpu"}, {rule("gpu", false, {{"credits", two}})}}, "gpu: 3", ""},
           Row{"into itself", {{}, {rule("gpu", true, {{"gpu", two}})}}, "gpu: 3", "gpu=6"},
           Row{"no chaining",
               {{}, {rule("a", true, {{"b", two}}), rule("b", true, {{"c", two}})}},
               "a: 1, b: 5",
               "b=2 c=10"},
           Row{"multiplied", {{}, {rule("mem", true, {{"all", two}}, "gpu")}}, "gpu: 3, mem: 5", "all=30 gpu=3"},
           Row{"no multiplier", {{}, {rule("mem", true, {{"all", two}}, "gpu")}}, "mem: 5", "all=10"},
           Row{"rounded last",
               {{}, {rule("a", true, {{"c", quantity("0.4")}}), rule("b", true, {{"c", quantity("0.4")}})}},
               "a: 1, b: 1",
               "c=1"},
           Row{"a discount",
               {{}, {rule("a", true, {{"c", Quantity(5)}}), rule("b", true, {{"c", Quantity(-2)}})}},
               "a: 1, b: 1",
               "c=3"},
           Row{"never below what was kept", {{}, {rule("a", true, {{"c", Quantity(-5)}})}}, "a: 1, c: 2", "c=2"},
           Row{"saturated", {{}, {rule("a", true, {{"c", quantity("1e90")}})}}, "a: 1e90", "c=9223372036854775807"},
       }) {
    CAPTURE(std::string(row.name));
    CHECK(requests_text(workload_with(requesting(row.requests)), Catalog({.resources = row.settings})) == row.expected);
  }
}

TEST_CASE("the catalog follows changes to LimitRanges and default priority classes") {
  const auto range = [](const std::string& name, const std::string& cpu) {
    return from_yaml<LimitRange>("{metadata: {namespace: team, name: " + name +
                                 "}, spec: {limits: [{type: Container, defaultRequest: {cpu: " + cpu + "}}]}}");
  };
  const Workload workload = workload_with("containers: [{name: c}]");
  Catalog catalog;
  catalog.apply(range("z", "1"));
  catalog.apply(range("a", "2"));
  CHECK(requests_text(workload, catalog) == "cpu=1000");
  catalog.apply(range("z", "3"));
  CHECK(requests_text(workload, catalog) == "cpu=3000");
  catalog.erase<LimitRange>("team", "z");
  CHECK(requests_text(workload, catalog) == "cpu=2000");
  catalog.erase<LimitRange>("team", "a");
  CHECK(requests_text(workload, catalog).empty());

  const auto priority = [&catalog] { return make_workload(queued_job(1), catalog)->spec.priority; };
  catalog.apply(PriorityClass{{.name = "low"}, 1, true});
  catalog.apply(PriorityClass{{.name = "high"}, 9, true});
  CHECK(priority() == 1);
  catalog.apply(PriorityClass{{.name = "low"}, 1, false});
  CHECK(priority() == 9);
  catalog.erase<PriorityClass>("high");
  CHECK(priority() == 0);
}

TEST_CASE("a Workload's fields reach the model, and none lingers in a reused one") {
  const auto rich = from_yaml<Workload>(R"(
metadata:
  {name: w, namespace: team, uid: u, creationTimestamp: "1970-01-01T00:01:00Z",
   annotations: {kueue.x-k8s.io/workload-slice-replacement-for: team/old, kueue.x-k8s.io/admission-gated-by: a.io/b}}
spec:
  queueName: main
  priority: 7
  priorityClassRef: {group: kueue.x-k8s.io, kind: WorkloadPriorityClass, name: high}
  active: false
  maximumExecutionTimeSeconds: 30
  podSets:
  - {name: a, count: 4, minCount: 2, template: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}}
  - {name: b, template: {spec: {nodeSelector: {zone: a}}}}
status: {reclaimablePods: [{name: a, count: 9}]})");
  allot::Workload<Domain> out{.queue = "stale", .runs_remotely = true};
  to_model(rich, {}, out);
  CHECK(out == allot::Workload<Domain>{.key = "team/w",
                                       .pod_sets = {{"a", 4, {{"cpu", 2000}}, 2, out.pod_sets.at(0).constraints, 4},
                                                    {"b", 1, {}, {}, out.pod_sets.at(1).constraints, 0}},
                                       .priority = 7,
                                       .created = Time(Seconds(60)),
                                       .time_limit = Seconds(30),
                                       .uid = "u",
                                       .replaces = "team/old",
                                       .ns = "team",
                                       .local_queue = "main",
                                       .priority_class = "high",
                                       .active = false,
                                       .gated = true,
                                       .misconfigured = true});
  const Workload plain = workload_with(requesting("memory: 1"));
  to_model(plain, {}, out);
  CHECK(out == to_model(plain, {}));
}

TEST_CASE("what the model must not take from a Workload") {
  Workload workload = workload_with("containers: [{name: c, resources: {requests: {cpu: 200u}, limits: {cpu: 100u}}}]");
  workload.metadata.annotations = {{std::string(kReplacementForAnnotation), "team-b/old"},
                                   {std::string(kAdmissionGatesAnnotation), ""}};
  workload.spec.priority_class_ref = PriorityClassRef{PriorityClassKind::kPriorityClass, "high"};
  const allot::Workload<Domain> model = to_model(workload, {});
  CHECK_FALSE(model.replaces);
  CHECK_FALSE(model.gated);
  CHECK_FALSE(model.misconfigured);  // Both round to one thousandth.
  CHECK(model.priority_class.empty());

  for (const Condition& condition : {Condition{"QuotaReserved", ConditionStatus::kFalse, "OnHold"},
                                     Condition{"WaitingForReplacementPods", ConditionStatus::kTrue, "PodsFailed"}}) {
    workload.status.conditions = {condition};
    CHECK(to_model(workload, {}).gated);
  }
}

TEST_CASE("a queue's quotas become amounts, and the largest are unlimited") {
  const allot::ClusterQueue<Domain> queue = to_model(from_yaml<ClusterQueue>(R"(
metadata: {name: q}
spec:
  cohortName: all
  fairSharing: {weight: 250m}
  admissionChecksStrategy: {admissionChecks: [{name: budget}]}
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: f
      resources:
      - {name: cpu, nominalQuota: "9223372036854775", borrowingLimit: "9223372036854774", lendingLimit: 100u}
      - {name: memory, nominalQuota: 1.1Gi, borrowingLimit: 1e30})"));
  CHECK(queue == allot::ClusterQueue<Domain>{
                     .name = "q",
                     .cohort = "all",
                     .resource_groups =
                         {{{{"f", {{"cpu", kUnlimited, 9223372036854774000, 1}, {"memory", 1181116007, kUnlimited}}}}}},
                     .weight = 0.25,
                     .checks = {{"budget"}}});
}

TEST_CASE("a check has its controller's kind, and is inactive until that says otherwise") {
  AdmissionCheck check{{.name = "c"}, {.controller_name = "kueue.x-k8s.io/provisioning-request"}};
  CHECK(to_model(check) == allot::AdmissionCheck{"c", false, CheckKind::kProvisioning});
  check.spec.controller_name = kMultiKueue;
  check.conditions = {{"Active", ConditionStatus::kTrue}};
  CHECK(to_model(check) == allot::AdmissionCheck{"c", true, CheckKind::kMultiCluster});
}

TEST_CASE("a configuration gives the options") {
  const Configuration configuration{.fair_sharing = FairSharing{},
                                    .resources = {.ignore_undeclared = true},
                                    .improvements = Improvements::recommended()};
  CHECK(to_options(configuration) == Options{FairSharing{}, std::nullopt, true, Improvements::recommended()});
}

}  // namespace allot::kube::testing
