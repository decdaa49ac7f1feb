#include "reader/manifest/installers.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

std::string openshift_framework(const Field& name) {
  const auto framework = name.choice<std::string_view>({{"BatchJob", "batch/job"},
                                                        {"JobSet", "jobset.x-k8s.io/jobset"},
                                                        {"Pod", "pod"},
                                                        {"Deployment", "deployment"},
                                                        {"StatefulSet", "statefulset"},
                                                        {"LeaderWorkerSet", "leaderworkerset.x-k8s.io/leaderworkerset"},
                                                        {"RayJob", "ray.io/rayjob"},
                                                        {"RayCluster", "ray.io/raycluster"},
                                                        {"RayService", "ray.io/rayservice"},
                                                        {"MPIJob", "kubeflow.org/mpijob"},
                                                        {"PaddleJob", "kubeflow.org/paddlejob"},
                                                        {"PyTorchJob", "kubeflow.org/pytorchjob"},
                                                        {"TFJob", "kubeflow.org/tfjob"},
                                                        {"XGBoostJob", "kubeflow.org/xgboostjob"},
                                                        {"JaxJob", "kubeflow.org/jaxjob"},
                                                        {"JAXJob", "kubeflow.org/jaxjob"},
                                                        {"TrainJob", "trainer.kubeflow.org/trainjob"},
                                                        {"AppWrapper", "workload.codeflare.dev/appwrapper"},
                                                        {"SparkApplication", "sparkoperator.k8s.io/sparkapplication"}});
  return std::string(framework.value_or("batch/job"));
}

// A field with two values. Absent or empty, it has the first.
const char* is_second(const Field& field, std::string_view first, std::string_view second) {
  const bool set = field && !(field.node().is_string() && field.node().text().empty());
  return set && field.choice<bool>({{first, false}, {second, true}}).value_or(false) ? "true" : "false";
}

void add_gate_list(const Field& place, std::string_view list, std::vector<GateSetting>& settings) {
  for (const absl::string_view setting :
       absl::StrSplit(absl::string_view(list.data(), list.size()), ',', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(setting, absl::MaxSplits('=', 1));
    const std::string value = lower_case(trim(parts.second));
    settings.push_back({place, std::string(trim(parts.first)), value == "true" || value == "t" || value == "1"});
  }
}

// Other charts have a list of this name too.
Node find_helm_gates(Node values) {
  const Node list = values["controllerManager"]["featureGates"];
  if (std::ranges::any_of(list, [](Node gate) { return is_gate(gate["name"].text()); })) return list;
  for (const Node part : values) {
    if (const Node found = find_helm_gates(part)) return found;
  }
  return {};
}

}  // namespace

std::vector<GateSetting> gates_in_helm_values(const Field& document) {
  std::vector<GateSetting> settings;
  for (const Node gate : find_helm_gates(document.node())) {
    settings.push_back({document.at(gate), std::string(gate["name"].text()),
                        gate["enabled"].boolean().value_or(gate["enabled"].text() == "true")});
  }
  return settings;
}

std::vector<GateSetting> gates_in_arguments(const Field& deployment) {
  constexpr std::string_view kFlag = "feature-gates";
  const Node root = deployment.node();
  std::vector<GateSetting> settings;
  for (const Node container : root["spec"]["template"]["spec"]["containers"]) {
    const bool is_kueue = container["image"].text().find("kueue") != std::string_view::npos ||
                          root["metadata"]["name"].text().ends_with("kueue-controller-manager");
    if (!is_kueue) continue;
    for (const Node arguments : {container["command"], container["args"]}) {
      bool follows_flag = false;
      for (const Node argument : arguments) {
        std::string_view text = argument.text();
        if (follows_flag) add_gate_list(deployment.at(argument), text, settings);
        text.remove_prefix(std::min(text.find_first_not_of('-'), text.size()));
        follows_flag = text == kFlag;
        if (text.starts_with(kFlag) && !follows_flag)
          add_gate_list(deployment.at(argument), text.substr(kFlag.size() + 1), settings);
      }
    }
  }
  return settings;
}

Node find_in_helm_values(Node document) {
  if (const Node text = document["managerConfig"]["controllerManagerConfigYaml"]; text.is_string()) return text;
  for (const Node part : document) {
    if (const Node text = find_in_helm_values(part)) return text;
  }
  return {};
}

std::optional<std::string> from_openshift(const Field& object) {
  const std::string_view api_version = object.node()["apiVersion"].text();
  const bool ours = api_version.starts_with("kueue.openshift.io/") || api_version.starts_with("operator.openshift.io/");
  if (!ours || object.node()["kind"].text() != "Kueue") return std::nullopt;
  const Field config = object["spec"]["config"];
  const Field integrations = config["integrations"];
  const Field gang = config["gangScheduling"];
  for (const Node section : config.node()) {
    const Words read{"integrations", "gangScheduling", "preemption", "workloadManagement"};
    if (std::ranges::find(read, section.key()) == read.end())
      config.at(section).not_modelled("this part of OpenShift's Kueue");
  }
  const std::vector<std::string> frameworks = integrations["frameworks"].list(openshift_framework);
  const std::vector<std::string> keys =
      integrations["labelKeysToCopy"].list([](const Field& label) { return to_json(label["key"].node()); });
  const char* const unlabelled = is_second(config["workloadManagement"]["labelPolicy"], "QueueName", "None");
  const char* const fair = is_second(config["preemption"]["preemptionPolicy"], "Classical", "FairSharing");
  const char* const waits = is_second(gang["policy"], "None", "ByWorkload");
  const char* const blocks = is_second(gang["byWorkload"]["admission"], "Parallel", "Sequential");
  // In v1beta1, as that can say of a section that it is off.
  return absl::StrFormat(R"(apiVersion: config.kueue.x-k8s.io/v1beta1
kind: Configuration
namespace: openshift-kueue-operator
managedJobsNamespaceSelector: {matchLabels: {kueue.openshift.io/managed: "true"}}
manageJobsWithoutQueueName: %s
integrations: {frameworks: [%s], labelKeysToCopy: [%s]}
fairSharing: {enable: %s}
waitForPodsReady: {enable: %s, blockAdmission: %s}
)",
                         unlabelled, absl::StrJoin(frameworks, ", "), absl::StrJoin(keys, ", "), fair, waits, blocks);
}

}  // namespace allot::cli::detail
