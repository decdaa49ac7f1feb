#include "reader/manifest/manifest.hpp"

#include "support.hpp"

namespace allot::test {
namespace {

std::string names_in(const Reading& reading) {
  std::string names;
  for (const cli::Manifest& manifest : reading.manifests) names += cli::metadata_of(manifest.object)->name;
  return names + summary(reading.diagnostics);
}

std::string json_namespace(const std::string& name) {
  return R"({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": ")" + name + "\"}}";
}

// The metadata is on line 3, and the pod template on line 4.
std::string job(const std::string& metadata, const std::string& pod = "spec: {containers: [{name: c}]}") {
  return "apiVersion: batch/v1\nkind: Job\nmetadata: {" + metadata + "}\nspec: {template: {" + pod + "}}\n";
}

// The Configuration begins on line 5.
std::string config_map(const std::string& value) {
  return "apiVersion: v1\nkind: ConfigMap\ndata:\n  controller_manager_config.yaml: " + value;
}

}  // namespace

TEST_CASE("objects come in the order of the input, however they are packed") {
  const std::string a = json_namespace("a");
  const std::string b = json_namespace("b");
  const std::vector<std::string> texts{"---\n" + a + "\n---\n# nothing\n---\n" + b + "\n---\n",
                                       a + b,
                                       '[' + a + ',' + b + ']',
                                       R"({"items": [)" + a + ',' + b + R"(], "kind": "List"})",
                                       "kind: List\nitems:\n- {kind: List, items: [" + a + "]}\n- " + b,
                                       "apiVersion: v1\nitems: [{metadata: {name: a}}, " + b + "]\nkind: NamespaceList",
                                       "apiVersion: v1\nkind: List\nitems: []\n---\n" + a + "\n---\n" + b};
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK(names_in(read_text(text)) == "ab");
  }
}

TEST_CASE("a folder is read in sorted order, without hidden and other files") {
  const TemporaryFolder folder;
  for (const auto& [file, name] :
       {std::pair{"2.yml", "c"}, {"1/x.JSON", "a"}, {"10.yaml", "b"}, {".git/x.yaml", "no"}, {"x.md", "no"}}) {
    folder.write(file, json_namespace(name));
  }
  Reading reading;
  cli::ManifestReader reader(reading.diagnostics);
  const auto keep = [&](cli::Manifest&& manifest) { reading.manifests.push_back(std::move(manifest)); };
  reader.read(folder.path(), keep);
  CHECK(names_in(reading) == "abc");
  CHECK(reading.manifests.at(2).source.file() == folder.path() + "/2.yml");
  reader.read(folder.path() + "/absent.yaml", keep);
  CHECK(summary(reading.diagnostics) == "0 unreadable");
}

TEST_CASE("a watch event is handed over before another byte is asked for") {
  const std::vector<std::string> events{R"({"type": "ADDED", "object": )" + json_namespace("a") + '}',
                                        R"({"object": )" + json_namespace("a") + R"(, "type": "DELETED"})"};
  std::vector<cli::Change> changes;
  std::size_t sent = 0;
  cli::Input stream("watch", [&](char* bytes, std::size_t size) {
    CHECK(changes.size() == sent);
    return sent < events.size() ? events[sent++].copy(bytes, size) : 0;
  });
  cli::Diagnostics diagnostics;
  cli::ManifestReader(diagnostics, {.endless = true}).read(std::move(stream), [&](cli::Manifest&& manifest) {
    changes.push_back(manifest.change);
  });
  CHECK(changes == std::vector{cli::Change::kAdded, cli::Change::kDeleted});
  CHECK(mentions(read_text(R"({"type": "ERROR", "object": {"message": "too old"}})").diagnostics, "too old"));
}

TEST_CASE("the API server's defaults are filled in") {
  const Reading one = read_text(job("generateName: x-"), {.default_namespace = "lab"});
  CHECK(one.only<kube::AnyJob>().metadata == kube::ObjectMeta{.ns = "lab", .generate_name = "x-"});
  CHECK(std::ranges::count(one.only<kube::AnyJob>().fixed, kube::FixedField{"spec.completions", "1"}) == 1);
  CHECK(read_text(kueue("LocalQueue", "")).only<kube::LocalQueue>().metadata.ns == "default");
  const Reading range = read_text(
      "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, max: {a: 4, b: 4}, "
      "default: {b: 2}, min: {a: 1, c: 1}}]}}");
  using kube::Quantity;
  CHECK(range.only<kube::LimitRange>().limits.at(0).default_request ==
        kube::ResourceList{{"a", Quantity(4)}, {"b", Quantity(2)}, {"c", Quantity(1)}});
}

TEST_CASE("a Job in a dump may run at its minimum parallelism, which a new one may not ask for") {
  const std::string metadata = "name: j, annotations: {kueue.x-k8s.io/job-min-parallelism: '1'}";
  CHECK(names_in(read_text(job(metadata + ", uid: u"))) == "j");
  CHECK_FALSE(read_text(job(metadata)).diagnostics.ok());
}

TEST_CASE("a source finds the line of a path after its tree is gone") {
  const Reading reading = read_text(kueue(
      "ClusterQueue",
      "spec:\n  cohort: c\n  namespaceSelector:\n    matchLabels:\n      a.io/b: c\n  admissionChecks:\n  - a\n  - b",
      "v1beta1"));
  const cli::Source& source = reading.manifests.at(0).source;
  CHECK(source.line_of("spec.namespaceSelector.matchLabels[a.io/b]") == 8);
  CHECK(source.line_of("spec.namespaceSelector.matchLabels.a.io/b") == 8);
  CHECK(source.line_of("spec.admissionChecksStrategy.admissionChecks[1].name") == 11);
  CHECK(source.line_of("spec.preemption.withinClusterQueue") == 4);
  CHECK(source.has("spec.cohortName"));
  CHECK_FALSE(source.has("spec.namespaceSelector.matchLabels[a.io/c]"));
  CHECK(to_string(source.diagnose(cli::Severity::kError, "c", "spec.cohortName", "is odd")) ==
        "f:5: spec.cohort: is odd");
}

TEST_CASE("each fault is reported once, at its line and field") {
  struct Row {
    std::string text, found, words;
  };
  const std::string embedded = "|\n    apiVersion: config.kueue.x-k8s.io/v1beta2\n    kind: Configuration\n    ";
  for (const Row& row : std::vector<Row>{
           {kueue("ClusterQueue", "spec:\n  stopPolicy: hold\n  cohortName: A\n  resourceGroups: {}"),
            "7 wrong-type spec.resourceGroups; 5 invalid-value spec.stopPolicy; 6 invalid-value spec.cohortName",
            "did you mean Hold?"},
           {kueue("LocalQueue", "spec: {clusterQueue: 12}"), "4 wrong-type spec.clusterQueue", "in quotes"},
           {kueue("WorkloadPriorityClass", "value: 2147483648"), "4 invalid-value value", "2147483647"},
           {kueue("WorkloadPriorityClass", "spec: {value: 1}"), "4 unknown-field? spec; 1 missing-field value",
            "top level"},
           {kueue("ResourceFlavor", "spec:\n  nodeLabels:\n    a: ${POOL}"), "6 unrendered-template spec.nodeLabels.a",
            "render it first"},
           {kueue("Workload", "spec: {podSets: [{count: '{{ n }}', template: {}}]}"),
            "4 unrendered-template spec.podSets[0].count", "render"},
           {kueue("Workload", "spec:\n  podSets:\n  - template: {}\n    minCount: 2"),
            "7 invalid-value spec.podSets[0].minCount", "count"},
           {kueue("Workload", "spec: {podSets: [{}]}"), "4 missing-field spec.podSets[0].template", "pod template"},
           {kueue("Workload", "spec: {podSets: [" + repeat("{},", 2000) + "]}"), "4 limit spec.podSets", "limit is 18"},
           {job("name: j, labels: {kueue.x-k8s.io/max-exec-time-seconds: '0'}"),
            "3 invalid-value metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]", "0"},
           {job("name: j", ""), "4 missing-field spec.template.spec.containers", "at least one"},
           {job(""), "3 invalid-value metadata.name", "missing"},
           {configuration("namespace: a\nnamespace: b"), "4 duplicate-key namespace", "twice"},
           {kueue("ClusterQueue", "", "v1alpha1"), "1 unsupported-version apiVersion", "v1beta2 or v1beta1"},
           {kueue("ClusterQueue", "spec: {flavorFungibility: {whenCanBorrow: Borrow}}"),
            "4 invalid-value spec.flavorFungibility.whenCanBorrow", "MayStopSearch"},
           {"kind: Cohort", "1 missing-field apiVersion", "kueue.x-k8s.io/v1beta2"},
           {"metadata: {name: a}", "1 missing-field kind", "apiVersion and kind"},
           {"NAME  AGE\nteam  3d", "1 wrong-type", "-o yaml"},
           {config_map(embedded + "waitForPodsReady:\n      timeout: -1s"), "8 invalid-value waitForPodsReady.timeout",
            "-1s"},
           {config_map(embedded + "a: b: c"), "7 syntax", "YAML"},
           {config_map(R"("apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\nfairSharing: {}")"),
            "4 missing-field fairSharing.preemptionStrategies", "both"}}) {
    CAPTURE(row.text.substr(0, 300));
    const Reading reading = read_text(row.text);
    CHECK(summary(reading.diagnostics) == row.found);
    CHECK(mentions(reading.diagnostics, row.words));
    CHECK(reading.manifests.empty());
  }
}

TEST_CASE("what is valid but passed over draws a warning that names it") {
  struct Row {
    std::string text, found, words;
  };
  const std::string containers = "spec: {containers: [{name: c}], ";
  for (const Row& row : std::vector<Row>{
           {kueue("ClusterQueue", "spec: {preemtion: {}}"), "4 unknown-field? spec.preemtion",
            "did you mean preemption?"},
           {kueue("ClusterQueue", "spec: {cohort: c}"), "4 unknown-field? spec.cohort", "this one has cohortName"},
           {job("name: j", containers + "nodeSelecter: {}, hostIPC: true}"),
            "4 unknown-field? spec.template.spec.nodeSelecter", "nodeSelector"},
           {job("name: j, labels: {kueue.x-k8s.io/queue_name: q}"),
            "3 unknown-field? metadata.labels[kueue.x-k8s.io/queue_name]", "queue-name"},
           {job("name: j, annotations: {kueue.x-k8s.io/queue-name: q}"),
            "3 ignored? metadata.annotations[kueue.x-k8s.io/queue-name]", "metadata.labels"},
           {kueue("Clusterqueue", ""), "2 unknown-kind? kind", "did you mean ClusterQueue?"},
           {"apiVersion: kueue.k8s.io/v1beta2\nkind: Cohort", "1 unknown-kind? apiVersion", "kueue.x-k8s.io/v1beta2"},
           {"{apiVersion: apps/v1, kind: DaemonSet, metadata: {labels: {kueue.x-k8s.io/queue-name: q}}}",
            "1 not-modelled? metadata.labels[kueue.x-k8s.io/queue-name]", "DaemonSet"},
           {configuration("resources: {deviceClassMappings: [{name: g, deviceClassNames: [c], sources: [{}]}]}"),
            "3 not-modelled? resources.deviceClassMappings[0].sources", "partition"},
           {configuration("featureGates: {LendingLimit: true}"), "3 not-modelled? featureGates.LendingLimit",
            "does not start"},
           {configuration("integrations: {frameworks: [ray.io/rayjobs]}"),
            "3 invalid-value? integrations.frameworks[0]", "expected ray.io/rayjob"},
           {kueue("ClusterQueue", "spec: {concurrentAdmissionPolicy: {migration: {mode: TryPreferredFlavors}}}"),
            "4 not-modelled? spec.concurrentAdmissionPolicy", "concurrent"},
           {configuration("featureGates: {PartialAdmission: true, PriorityBoost: true, ConcurrentAdmission: false}"),
            "3 not-modelled? featureGates.PriorityBoost", "switched on"},
           {"{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{image: kueue, args: "
            "[--feature-gates, 'MultiKueue=true,PartialAdmission=false']}]}}}}",
            "1 not-modelled? spec.template.spec.containers[0].args[1]", "PartialAdmission"},
           {kueue("Cohort", "spec: {parentName: a,\n  parentName: b}"), "5 duplicate-key? spec.parentName",
            "last counts"},
           {"kind: Secret\napiVersion: v1\nkind: Service", "3 duplicate-key? kind", "---"},
           {"apiVersion: v1\nitems:\n- " + json_namespace("a"), "2 cut-short? items", "cut short"},
           {"apiVersion: v1\nitems:\n", "2 cut-short? items", "cut short"},
           {"{kind: List, items: [], metadata: {continue: x}}", "1 cut-short? metadata.continue", "one page"},
           {"{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {templates: [{metadata: {labels: "
            "{kueue.x-k8s.io/queue-name: q}}}]}}",
            "1 not-modelled? spec.templates[0].metadata.labels[kueue.x-k8s.io/queue-name]", "Workflow"},
           {"replicas: 3", "1 unknown-kind?", "no kind"},
           {"# nothing\n", "0 ignored?", "is empty"}}) {
    CAPTURE(row.text);
    const Reading reading = read_text(row.text);
    CHECK(summary(reading.diagnostics) == row.found);
    CHECK(mentions(reading.diagnostics, row.words));
  }
}

TEST_CASE("objects with an error are listed as refused") {
  const std::string text =
      kueue("LocalQueue", "spec: 1\n---") + kueue("Cohort", "---") + kueue("ClusterQueue", "", "v9");
  cli::Diagnostics diagnostics;
  cli::ManifestReader reader(diagnostics);
  reader.read(cli::Input::from_text("f", text), [](cli::Manifest&& /*manifest*/) {});
  CHECK(reader.refused() == std::vector<cli::RefusedObject>{{"LocalQueue", "default", "x"}, {"ClusterQueue", "", "x"}});
}

TEST_CASE("unrelated kinds are counted in silence, whatever they hold") {
  const Reading reading = read_text(R"([{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, spec: 1},
      {apiVersion: v1, kind: Secret, metadata: 3, data: {a: "${A}", a: b}}, {apiVersion: v1, kind: Secret},
      {apiVersion: v1, kind: ConfigMap, data: {note: "see config.kueue.x-k8s.io/: : :"}},
      {apiVersion: v1, kind: Pod, metadata: {name: "${POD}"}, spec: {containers: 3}},
      {apiVersion: example.com/v1, kind: Task, metadata: {ownerReferences: [{}], labels: {kueue.x-k8s.io/queue-name: q}}}])");
  CHECK(names_in(reading) == "");
  CHECK(reading.skipped ==
        std::map<std::string, std::size_t>{{"ConfigMap", 1}, {"Job", 1}, {"Pod", 1}, {"Secret", 2}, {"Task", 1}});
}

TEST_CASE("the manifests of the reports are read without a remark") {
  cli::Diagnostics diagnostics;
  std::size_t objects = 0;
  cli::ManifestReader(diagnostics).read(ALLOT_TEST_DATA "/reports", [&](cli::Manifest&& /*manifest*/) { ++objects; });
  CHECK(to_string(diagnostics) == "");
  CHECK(objects >= 117);
}

}  // namespace allot::test
