#include "reader/manifest/foreign.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/str_format.h>

#include "allot/kube/api/names.hpp"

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

bool mentions_kueue(Node node) { return node.key().starts_with("kueue") || std::ranges::any_of(node, mentions_kueue); }

}  // namespace

bool is_bystander(const Kind& kind, Node object) {
  return kind.job != nullptr && kind.name != "Job" && kind.name != "JobSet" && !mentions_kueue(object);
}

void check_foreign(const Field& object, std::string_view kind, std::string_view api_version) {
  check_kind(object, kind, api_version);
  check_queue_label(object, kind);
}

}  // namespace allot::cli::detail
