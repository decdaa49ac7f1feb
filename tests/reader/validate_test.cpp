#include "allot/kube/validate/configuration.hpp"
#include "allot/kube/validate/queues.hpp"

#include "support.hpp"

namespace allot::test {
namespace {

template <class T>
T with_spec(const std::string& spec) {
  return cli::decode<T>(cli::parse_document("spec: {" + spec + '}').root());
}

std::string paths_of(const std::vector<Error>& errors) {
  std::string paths;
  for (const Error& error : errors) paths += (paths.empty() ? "" : " ") + error.path;
  return paths;
}

// Each row is a spec, and the paths that fail in it.
template <class T>
void check_specs(const std::vector<std::pair<std::string, std::string>>& rows) {
  for (const auto& row : rows) {
    CAPTURE(row.first.substr(0, 200));
    CHECK(paths_of(kube::validate(with_spec<T>(row.first))) == row.second);
  }
}

template <class T>
std::string update_fails(const std::string& before, const std::string& after) {
  return paths_of(kube::validate_update(with_spec<T>(before), with_spec<T>(after)));
}

std::string one_quota(const std::string& fields) {
  return "resourceGroups: [{coveredResources: [cpu], flavors: [{name: f, resources: [{name: cpu, " + fields + "}]}]}]";
}

std::string grid(std::size_t groups, std::size_t flavors, std::size_t resources) {
  std::string text = "resourceGroups: [";
  for (std::size_t index = 0; index < groups; ++index) {
    const std::string name = 'g' + std::to_string(index) + "-#";
    text += "{coveredResources: [" + repeat(name + ',', resources) + "], flavors: [";
    text += repeat("{name: " + name + ", resources: [" + repeat("{nominalQuota: 1, name: " + name + "},", resources) +
                       "]},",
                   flavors) +
            "]},";
  }
  return text + ']';
}

}  // namespace

TEST_CASE("a ResourceFlavor is validated") {
  check_specs<kube::ResourceFlavor>(
      {{"nodeLabels: {" + repeat("k#: v,", 8) + '}', ""},
       {"nodeLabels: {" + repeat("k#: v,", 9) + '}', "spec.nodeLabels"},
       {"nodeLabels: {a: 'b c'}", "spec.nodeLabels"},
       {"nodeTaints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]", ""},
       {"nodeTaints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]", "spec.nodeTaints[1]"},
       {"nodeTaints: [{value: '-'}]", "spec.nodeTaints[0].key spec.nodeTaints[0].value spec.nodeTaints[0].effect"},
       {"tolerations: [{operator: Exists}, {value: a}]", "spec.tolerations[1].operator"},
       {"topologyName: t", "spec.nodeLabels"}});
}

TEST_CASE("quotas are validated, a queue's more strictly than a cohort's") {
  const std::string quota = "spec.resourceGroups[0].flavors[0].resources[0].";
  check_specs<kube::ClusterQueue>(
      {{"cohortName: c, " + one_quota("nominalQuota: 1, lendingLimit: 1000m, borrowingLimit: 0"), ""},
       {"cohortName: c, " + one_quota("nominalQuota: 1, lendingLimit: 1000000001n"), quota + "lendingLimit"},
       {one_quota("nominalQuota: -1n, borrowingLimit: 1"), quota + "nominalQuota " + quota + "borrowingLimit"},
       {"resourceGroups: [{coveredResources: [a], flavors: [{name: f, resources: [{name: b, nominalQuota: 0}]}]}]",
        quota + "name"},
       {"resourceGroups: [" +
            repeat("{coveredResources: [a], flavors: [{name: f, resources: [{name: a, nominalQuota: 0}]}]},", 2) + ']',
        "spec.resourceGroups[1].coveredResources[0] spec.resourceGroups[1].flavors[0].name"},
       {"resourceGroups: [{coveredResources: [a], flavors: [{name: f, resources: []}]}]",
        "spec.resourceGroups[0].flavors[0].resources"},
       {grid(1, 64, 8), ""},
       {grid(1, 64, 9), "spec.resourceGroups[0]"},
       {grid(1, 65, 1), "spec.resourceGroups[0].flavors"},
       {grid(16, 16, 1), ""},
       {grid(17, 1, 1), "spec.resourceGroups"},
       {grid(5, 52, 1), "spec.resourceGroups"},
       {grid(5, 1, 52), "spec.resourceGroups"},
       {"fairSharing: {weight: 0}", ""},
       {"fairSharing: {weight: 2n}", ""},
       {"fairSharing: {weight: 1n}", "spec.fairSharing.weight"},
       {"fairSharing: {weight: -1}", "spec.fairSharing.weight"}});
  check_specs<kube::Cohort>({{"parentName: p, " + one_quota("nominalQuota: 1, lendingLimit: 2"), ""},
                             {one_quota("nominalQuota: 1, lendingLimit: 1"), quota + "lendingLimit"},
                             {grid(1, 64, 9), ""},
                             {"parentName: P", "spec.parentName"}});
}

TEST_CASE("a ClusterQueue's policies are validated") {
  const std::string rules = "spec.admissionChecksStrategy.admissionChecks";
  const std::string expression = "spec.namespaceSelector.matchExpressions";
  check_specs<kube::ClusterQueue>(
      {{"preemption: {borrowWithinCohort: {policy: LowerPriority}}", "spec.preemption.borrowWithinCohort.policy"},
       {"preemption: {borrowWithinCohort: {policy: LowerPriority}, reclaimWithinCohort: Any}", ""},
       {"flavorFungibility: {preference: BorrowingOverPreemption}", "spec.flavorFungibility.preference"},
       {"flavorFungibility: {preference: BorrowingOverPreemption, whenCanBorrow: TryNextFlavor}", ""},
       {"namespaceSelector: {matchExpressions: [{key: a, operator: In}, {key: a, operator: Exists, values: [b]}, {key: "
        "a, operator: Gt}]}",
        expression + "[0].values " + expression + "[1].values " + expression + "[2].operator"},
       {"admissionChecksStrategy: {}", rules},
       {one_quota("nominalQuota: 1") +
            ", admissionChecksStrategy: {admissionChecks: [{name: a, onFlavors: [f, g]}, {name: a}]}",
        rules + "[1] " + rules + "[0].onFlavors[1]"},
       {"admissionScope: {}", "spec.admissionScope.admissionMode"},
       {"concurrentAdmissionPolicy: {}", "spec.concurrentAdmissionPolicy.migration.mode"}});
}

TEST_CASE("the small kinds, metadata and the Configuration are validated") {
  check_specs<kube::LocalQueue>({{"clusterQueue: a_b, fairSharing: {weight: -1}", "spec.clusterQueue"}});
  check_specs<kube::AdmissionCheck>({{"", "spec.controllerName"},
                                     {"controllerName: c, parameters: {apiGroup: a.io, kind: Config, name: c}", ""},
                                     {"controllerName: c, parameters: {kind: 1a, name: a.b}",
                                      "spec.parameters.apiGroup spec.parameters.kind spec.parameters.name"}});
  CHECK(paths_of(kube::validate(kube::WorkloadPriorityClass{.description = repeat("é", 2048)})) == "");
  CHECK(paths_of(kube::validate(kube::WorkloadPriorityClass{.description = repeat("e", 2049)})) == "description");
  CHECK(paths_of(kube::validate(kube::ObjectMeta{.ns = "a.b", .generate_name = "X-"})) ==
        "metadata.generateName metadata.namespace");
  const kube::Configuration config{
      .wait_for_pods_ready = WaitForPodsReady{.recovery_timeout = Seconds{0}, .backoff_limit = -1},
      .resources = {
          .exclude_resource_prefixes = {"a"}, .transformations = {{"cpu"}, {"cpu"}}, .ignore_undeclared = true}};
  CHECK(
      paths_of(kube::validate(config)) ==
      "waitForPodsReady.requeuingStrategy.backoffLimitCount resources.transformations[1] resources.quotaCheckStrategy");
  CHECK(
      summary(read_text(configuration(
                            "fairSharing: {preemptionStrategies: [LessThanInitialShare, LessThanOrEqualToFinalShare]}"))
                  .diagnostics) == "3 invalid-value fairSharing.preemptionStrategies");
}

TEST_CASE("an update may not change what is fixed") {
  CHECK(update_fails<kube::LocalQueue>("clusterQueue: a", "clusterQueue: b") == "spec.clusterQueue");
  CHECK(update_fails<kube::AdmissionCheck>("controllerName: a", "controllerName: b") == "spec.controllerName");
  CHECK(update_fails<kube::ResourceFlavor>("nodeLabels: {a: b}", "nodeLabels: {a: c}, topologyName: t") == "");
  CHECK(update_fails<kube::ResourceFlavor>("nodeLabels: {a: b}, topologyName: t", "nodeLabels: {a: c}") ==
        "spec.topologyName spec.nodeLabels");
  CHECK(update_fails<kube::ClusterQueue>("", "concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}") ==
        "spec.concurrentAdmissionPolicy");
  const std::string stale = "admissionChecksStrategy: {admissionChecks: [{name: a, onFlavors: [gone]}]}, ";
  CHECK(update_fails<kube::ClusterQueue>(stale, stale + "cohortName: c") == "");
  CHECK(update_fails<kube::ClusterQueue>(stale, stale + one_quota("nominalQuota: 1")) ==
        "spec.admissionChecksStrategy.admissionChecks[0].onFlavors[0]");
}

}  // namespace allot::test
