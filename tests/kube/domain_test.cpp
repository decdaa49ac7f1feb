#include "support.hpp"

namespace allot::kube::testing {
namespace {

Constraints constraints_of(const Workload& workload, const Catalog& catalog = {}) {
  return to_model(workload, catalog).pod_sets.at(0).constraints;
}

std::string affinity(const std::string& terms) {
  return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms +
         "]}}}";
}

std::string term(const std::string& expression) { return "{matchExpressions: [{" + expression + "}]}"; }

}  // namespace

TEST_CASE("a flavor is judged by its own labels only") {
  using enum Eligibility;
  const ResourceFlavorSpec flavor{.node_labels = {{"zone", "a"}, {"cores", "8"}}};
  const std::string malformed = term("key: zone, operator: In");
  struct Row {
    std::string pod;
    Eligibility expected;
  };
  for (const Row& row : {
           Row{"nodeSelector: {zone: a, tier: spot}", kEligible},
           Row{"nodeSelector: {zone: b}", kIneligible},
           Row{affinity(""), kEligible},
           Row{affinity(term("key: zone, operator: In, values: [b, a]")), kEligible},
           Row{affinity(term("key: zone, operator: NotIn, values: [a]")), kIneligible},
           Row{affinity(term("key: zone, operator: Exists")), kEligible},
           Row{affinity(term("key: zone, operator: DoesNotExist")), kIneligible},
           Row{affinity(term("key: zone, operator: DoesNotExist") + "," + term("key: tier, operator: Exists")),
               kEligible},
           Row{affinity("{matchFields: [{key: zone, operator: In, values: [b]}]}"), kEligible},
           Row{affinity(term("key: cores, operator: Gt, values: ['7']")), kEligible},
           Row{affinity(term("key: cores, operator: Gt, values: ['8']")), kIneligible},
           Row{affinity(term("key: cores, operator: Lt, values: ['09']")), kEligible},
           Row{affinity(term("key: zone, operator: Lt, values: ['9']")), kIneligible},
           Row{affinity(term("key: cores, operator: Gt, values: [many]")), kMalformed},
           Row{affinity(term("key: cores, operator: Gt, values: ['-1']")), kMalformed},
           Row{affinity(term("key: cores, operator: Gt, values: ['1', '2']")), kMalformed},
           Row{affinity(term("key: zone, operator: Exists, values: [a]")), kMalformed},
           Row{affinity(term("key: zone, operator: Near, values: [a]")), kMalformed},
           Row{affinity(term("key: zone, operator: In, values: [a, 'b c']")), kMalformed},
           Row{affinity(term("key: tier, operator: Near")), kEligible},
           Row{affinity(malformed), kMalformed},
           Row{affinity(malformed + "," + term("key: zone, operator: Exists")), kEligible},
           Row{affinity(malformed) + ", nodeSelector: {zone: b}", kIneligible},
       }) {
    CAPTURE(row.pod);
    CHECK(Domain::judge(constraints_of(workload_with(row.pod)), flavor) == row.expected);
  }
}

TEST_CASE("a taint needs a toleration of the pod or of the flavor") {
  struct Row {
    Toleration toleration;
    bool tolerated;
  };
  for (const Row& row :
       {Row{{"level", "", "5", ""}, true}, Row{{"level", "Equal", "6", ""}, false}, Row{{"", "Exists", "", ""}, true},
        Row{{"other", "Exists", "", ""}, false}, Row{{"level", "Exists", "", "NoExecute"}, false},
        Row{{"level", "Gt", "4", ""}, true}, Row{{"level", "Gt", "5", ""}, false}, Row{{"level", "Gt", "-1", ""}, true},
        Row{{"level", "Lt", "6", ""}, true}, Row{{"level", "Lt", "06", ""}, false},
        Row{{"level", "Lt", "+6", ""}, false}, Row{{"level", "Near", "5", ""}, false}}) {
    CAPTURE(row.toleration.op + row.toleration.value);
    ResourceFlavorSpec flavor{.node_taints = {{"level", "5", "NoSchedule"}, {"soft", "", "PreferNoSchedule"}}};
    Workload workload = workload_with("");
    workload.spec.pod_sets[0].pod_template.spec.tolerations = {row.toleration};
    CHECK((Domain::judge(constraints_of(workload), flavor) == Eligibility::kEligible) == row.tolerated);
    flavor.tolerations = {row.toleration};
    CHECK((Domain::judge({}, flavor) == Eligibility::kEligible) == row.tolerated);
  }
}

TEST_CASE("constraints give their placement back") {
  Workload workload = workload_with(affinity(term("key: a, operator: In, values: [b, c]")) +
                                    ", tolerations: [{key: k, effect: NoExecute, tolerationSeconds: -3}]");
  PodSpec& pod = workload.spec.pod_sets[0].pod_template.spec;
  for (const std::size_t length : {0U, 100U, 127U, 128U, 5000U}) {
    pod.node_selector = {{"long", std::string(length, 'x')}, {"zone", "a"}};
    CHECK(constraints_of(workload).placement() ==
          Placement{pod.node_selector, pod.tolerations, pod.required_node_affinity});
  }
}

TEST_CASE("the spellings that Kubernetes keeps make shapes of their own") {
  // Each row is one shape.
  const std::vector<std::vector<std::string>> shapes{{"1", "1.000", "1000m"},
                                                     {"+1"},
                                                     {"01"},
                                                     {"1."},
                                                     {"1e0"},
                                                     {"+1e0"},
                                                     {"1.125"},
                                                     {"1125m"},
                                                     {"1.500"},
                                                     {"1.5", "1500m", "+1.5"},
                                                     {"0.125", "125m"},
                                                     {"1.125G"},
                                                     {"1125M"},
                                                     {"1e9"},
                                                     {"1E9"},
                                                     {"1e+9"},
                                                     {"100", "1e2"},
                                                     {"1Gi"},
                                                     {"+1Gi"},
                                                     {"3Mi"},
                                                     {"03Mi"},
                                                     {"8Gi", "+8Gi"}};
  std::vector<Constraints> seen;
  for (const std::vector<std::string>& texts : shapes) {
    const auto shape = [](const std::string& text) {
      return constraints_of(workload_with(requesting("memory: '" + text + "'")));
    };
    CAPTURE(texts.front());
    CHECK(std::ranges::count(seen, shape(texts.front())) == 0);
    seen.push_back(shape(texts.front()));
    for (const std::string& text : texts) CHECK(shape(text) == seen.back());
  }
}

TEST_CASE("two pod sets have one shape if their quantities have one canonical text") {
  const std::vector<const char*> texts{"0",     "0Gi",          "1",   "1000m",  "1000e-3",     "0.5",  "500e-3",
                                       "0.5Ki", "512",          "1k",  "1e3",    "0.9765625Ki", "2000", "1.953125Ki",
                                       "1500",  "1.46484375Ki", "1Gi", "1024Mi", "1073741824",  "1e40", "1e41"};
  for (const std::string a : texts) {
    for (const std::string b : texts) {
      CAPTURE(a);
      CAPTURE(b);
      const bool same = constraints_of(workload_with(requesting("memory: '" + a + "'"))) ==
                        constraints_of(workload_with(requesting("memory: '" + b + "'")));
      CHECK(same == (to_string(quantity(a)) == to_string(quantity(b))));
    }
  }
}

TEST_CASE("the fields that set shapes apart, and those that do not") {
  const std::string base = requesting("cpu: 1");
  std::vector<Constraints> seen;
  for (const std::string& pod :
       {base, requesting("memory: 1"), requesting("gpu: 1"), base + ", nodeSelector: {a: b}", base + ", priority: 0",
        base + ", tolerations: [{key: a}, {key: b}]", base + ", tolerations: [{key: b}, {key: a}]",
        base + ", runtimeClassName: kata", base + ", overhead: {cpu: 1}", base + ", resources: {requests: {cpu: 1}}",
        base + ", initContainers: [{name: i}]", base + ", topologySpreadConstraints: [{maxSkew: 1}]",
        base + ", resourceClaims: [{name: gpu}]", base + "," + affinity(term("key: a, operator: Exists")),
        std::string("containers: [{name: c, ports: [{containerPort: 80}], resources: {requests: {cpu: 1}}}]"),
        std::string("containers: [{name: c, resources: {requests: {cpu: 1}}}, {name: d}]")}) {
    CAPTURE(pod);
    seen.push_back(constraints_of(workload_with(pod)));
    CHECK(std::ranges::count(seen, seen.back()) == 1);
  }
  for (const std::string& pod : {base + ", priorityClassName: high", base + ", resources: {}",
                                 std::string("containers: [{name: other, image: x, resources: {limits: {cpu: 1}}}]")}) {
    CAPTURE(pod);
    CHECK(constraints_of(workload_with(pod)) == seen.front());
  }
}

TEST_CASE("a namespace selector knows the namespace's name") {
  const Labels labels{{"team", "a"}};
  CHECK_FALSE(Domain::admits(std::nullopt, "ns", labels));
  CHECK(Domain::admits(LabelSelector{}, "ns", labels));
  CHECK(Domain::admits(LabelSelector{{{"kubernetes.io/metadata.name", "ns"}, {"team", "a"}}}, "ns", labels));
  CHECK_FALSE(Domain::admits(LabelSelector{{{"kubernetes.io/metadata.name", "ns"}}}, "other", labels));
  CHECK_FALSE(Domain::admits(LabelSelector{{{"absent", ""}}}, "ns", labels));
  CHECK(matches({.match_expressions = {{"absent", "NotIn", {"x"}}, {"absent", "DoesNotExist"}}}, labels));
  CHECK_FALSE(matches({.match_expressions = {{"absent", "In", {""}}}}, labels));
}

}  // namespace allot::kube::testing
