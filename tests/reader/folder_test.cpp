#include "reader/manifest/manifest.hpp"
#include "support.hpp"

namespace allot::test {
namespace {

using FolderFiles = std::vector<std::pair<std::string, std::string>>;

// Beside `files`, the folder has one sound Cohort.
Reading read_folder_with(const FolderFiles& files, const std::string& path = "") {
  const TemporaryFolder folder;
  folder.write("a/cohort.yaml", kueue("Cohort", "spec: {parentName: p}"));
  for (const auto& [name, text] : files) folder.write(name, text);
  Reading reading;
  cli::ManifestReader(reading.diagnostics).read(folder.path() + path, [&](cli::Manifest&& one) {
    reading.manifests.push_back(std::move(one));
  });
  return reading;
}

}  // namespace

TEST_CASE("only a file about queues can stop a folder from being read") {
  const std::pair<std::string, std::string> chart{"c/Chart.yaml", "apiVersion: v2\nname: c"};
  const std::string templated = kueue("ClusterQueue", "spec: {{ .Values.spec }}");
  for (const auto& row : std::vector<std::pair<FolderFiles, std::string>>{
           {{{"kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nresources: [a]"}}, ""},
           {{{"kustomization.yaml", "resources: [a]\nmetadata: {name: k}\nnamePrefix: x-"}},
            "3 unapplied-kustomization? namePrefix"},
           {{{"tsconfig.json", "{\n // strict\n \"a\": 1\n}"}, {"list.json", "[1, 2]"}, {"word.yaml", "word"}}, ""},
           {{{"values.yaml", "replicas: 3"}, {"other.yaml", "metadata: {a: b}"}}, ""},
           {{{"service.yaml", "kind: Service\nmetadata:\n  name: {{ .Release.Name }}"}}, ""},
           {{chart, {"c/templates/hook.yaml", "{{- if .Values.hook }}\nkind: Job"}}, ""},
           {{chart, {"c/templates/queues/q.yaml", templated}}, "4 unrendered-template?"},
           {{{"j.yaml", "kind: Job\nspec: {{ .Values.spec }}"}}, "2 ignored?"},
           {{{"q.yaml", templated}}, "4 unrendered-template"},
           {{{"q.yaml", kueue("ClusterQueue", "spec: a: b")}}, "4 syntax"},
           {{{"n.yaml", "kind: Namespace\nmetadata: a: b"}}, "2 syntax"},
           {{{"dump.yaml.gz", "\x1f\x8b\x08"}}, "0 encoding"}}) {
    CAPTURE(row.first.back().second);
    const Reading reading = read_folder_with(row.first);
    CHECK(summary(reading.diagnostics) == row.second);
    CHECK(reading.only<kube::Cohort>().spec.parent_name == "p");
  }
}

TEST_CASE("a kustomize patch is never taken for a whole object") {
  for (const char* list : {"patches: [{path: p/x.yaml}]", "patchesStrategicMerge: [./p/x.yaml]"}) {
    const FolderFiles files{{"prod/kustomization.yml", list}, {"prod/p/x.yaml", kueue("Cohort", "spec: {}")}};
    const Reading whole = read_folder_with(files);
    CHECK(whole.only<kube::Cohort>().spec.parent_name == "p");
    CHECK(summary(whole.diagnostics) == "0 unapplied-kustomization?");
    CHECK(mentions(whole.diagnostics, "kubectl kustomize"));
    CHECK(read_folder_with(files, "/prod/p/x.yaml").manifests.empty());
  }
}

TEST_CASE("the configuration is found in Helm values") {
  const std::string values =
      "{managerConfig: {controllerManagerConfigYaml: \"apiVersion: config.kueue.x-k8s.io/v1beta2\\n"
      "kind: Configuration\\nmanageJobsWithoutQueueName: true\"}}";
  for (const std::string& text :
       {values, "kueue: " + values,
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values: " + values}) {
    const Reading reading = read_text(text);
    CHECK(reading.only<kube::Configuration>().manage_jobs_without_queue_name);
    CHECK(summary(reading.diagnostics) == "");
  }
}

TEST_CASE("OpenShift's Kueue object stands for a configuration") {
  const std::string head = "apiVersion: kueue.openshift.io/v1\nkind: Kueue\nspec:\n  config:\n    ";
  const auto plain = read_text(head + "integrations: {frameworks: [BatchJob]}").only<kube::Configuration>();
  CHECK_FALSE(plain.fair_sharing);
  CHECK_FALSE(plain.wait_for_pods_ready);
  CHECK(plain.managed_jobs_namespace_selector == kube::LabelSelector{{{"kueue.openshift.io/managed", "true"}}});
  const auto full = read_text(head +
                              "{preemption: {preemptionPolicy: FairSharing}, workloadManagement: {labelPolicy: None}, "
                              "gangScheduling: {policy: ByWorkload, byWorkload: {admission: Sequential}}}")
                        .only<kube::Configuration>();
  CHECK(full.fair_sharing == FairSharing{FairStrategy::kBoth});
  CHECK(full.manage_jobs_without_queue_name);
  CHECK(full.wait_for_pods_ready.value_or(WaitForPodsReady{.block_admission = false}).block_admission);
  CHECK(summary(read_text(head + "preemption: {preemptionPolicy: Fair}").diagnostics) ==
        "5 invalid-value spec.config.preemption.preemptionPolicy");
}

TEST_CASE("a strict reading refuses unknown fields, but not in a dump") {
  const std::string queue = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: Cohort\nspec: {novelty: 1}\nmetadata: {name: a";
  CHECK(summary(read_text(queue + '}', {.strict = true}).diagnostics) == "3 unknown-field spec.novelty");
  CHECK(summary(read_text(queue + ", uid: u}", {.strict = true}).diagnostics) == "3 unknown-field? spec.novelty");
  CHECK(summary(read_text(queue + '}').diagnostics) == "3 unknown-field? spec.novelty");
}

}  // namespace allot::test
