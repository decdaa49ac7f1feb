#include "reader/manifest/foreign.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "allot/kube/api/names.hpp"

#include "reader/jobs/decode_jobs.hpp"
#include "reader/manifest/kinds.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

// Kinds of Kueue's that need no decision of ours.
constexpr auto kOtherKueueKinds =
    std::to_array<std::string_view>({"MultiKueueCluster", "MultiKueueConfig", "ProvisioningRequestConfig"});

bool resembles(std::string_view word, std::string_view other) {
  return word == other || near_miss(word, std::array{other});
}

void check_kind(const Field& object, std::string_view name, std::string_view api_version) {
  const std::string_view group = split_api_version(api_version).group;
  for (const Kind& kind : kinds()) {
    const bool both_kueue = group.find("kueue") != std::string_view::npos && kind.group.ends_with("kueue.x-k8s.io");
    if (!both_kueue && !resembles(group, kind.group)) continue;
    if (name == kind.name) {
      object["apiVersion"].warn(code::kUnknownKind,
                                absl::StrFormat("is %s, so this %s is skipped; did you mean %s?", quote(api_version),
                                                name, newest_api_version(kind)));
      return;
    }
    if (resembles(name, kind.name)) {
      object["kind"].warn(code::kUnknownKind, absl::StrFormat("is %s, so this object is skipped; did you mean %s?",
                                                              quote(name), kind.name));
      return;
    }
  }
  if (group == "kueue.x-k8s.io" && std::ranges::find(kOtherKueueKinds, name) == kOtherKueueKinds.end()) {
    object["kind"].warn(code::kUnknownKind,
                        absl::StrFormat("is %s, which Kueue v0.19.2 does not have; it is skipped", quote(name)));
  }
}

Node find_queue_label(Node node) {
  if (const Node label = node["labels"][kube::kQueueNameLabel]) return label;
  for (const Node part : node) {
    if (const Node label = find_queue_label(part)) return label;
  }
  return {};
}

// Reads nodes, not fields: the shape of a foreign object is not ours to refuse.
void check_queue_label(const Field& object, std::string_view kind) {
  const Node root = object.node();
  // What something else owns is queued, if at all, through its owner.
  if (root["metadata"]["ownerReferences"].size() > 0) return;
  const Node own = root["metadata"]["labels"][kube::kQueueNameLabel];
  const Node label = own ? own : find_queue_label(root["spec"]);
  if (!label) return;
  object.at(label).warn(
      code::kNotModelled,
      absl::StrFormat("queues a %s, a kind that is not modelled and is skipped; add its Workload to have it counted",
                      kind));
}

void check_gate_list(const Field& place, std::string_view list) {
  for (const absl::string_view setting :
       absl::StrSplit(absl::string_view(list.data(), list.size()), ',', absl::SkipWhitespace())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(setting, absl::MaxSplits('=', 1));
    const std::string value = lower_case(trim(parts.second));
    check_feature_gate(place, trim(parts.first), value == "true" || value == "t" || value == "1");
  }
}

bool mentions_kueue(Node node) { return node.key().starts_with("kueue") || std::ranges::any_of(node, mentions_kueue); }

}  // namespace

void check_controller(const Field& deployment) {
  const Node root = deployment.node();
  constexpr std::string_view kFlag = "feature-gates";
  for (const Node container : root["spec"]["template"]["spec"]["containers"]) {
    const bool is_kueue = container["image"].text().find("kueue") != std::string_view::npos ||
                          root["metadata"]["name"].text().ends_with("kueue-controller-manager");
    if (!is_kueue) continue;
    for (const Node arguments : {container["command"], container["args"]}) {
      bool follows_flag = false;
      for (const Node argument : arguments) {
        std::string_view text = argument.text();
        if (follows_flag) check_gate_list(deployment.at(argument), text);
        text.remove_prefix(std::min(text.find_first_not_of('-'), text.size()));
        follows_flag = text == kFlag;
        if (text.starts_with(kFlag) && !follows_flag)
          check_gate_list(deployment.at(argument), text.substr(kFlag.size() + 1));
      }
    }
  }
}

bool is_bystander(const Kind& kind, Node object) {
  return kind.job != nullptr && kind.name != "Job" && kind.name != "JobSet" && !mentions_kueue(object);
}

void check_foreign(const Field& object, std::string_view kind, std::string_view api_version) {
  check_kind(object, kind, api_version);
  check_queue_label(object, kind);
}

}  // namespace allot::cli::detail
