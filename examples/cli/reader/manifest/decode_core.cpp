// Kubernetes' own types: metadata, pod templates, and the small kinds around them.
#include <algorithm>

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_format.h>

#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {
namespace {

// Appends nothing for a value that is empty.
void append_opaque(std::string& text, Node node, Words except) {
  if (node.is_list()) {
    for (const Node item : node) {
      text += '[';
      append_opaque(text, item, {});
      text += ']';
    }
  } else if (node.is_map()) {
    absl::InlinedVector<Node, 16> members;
    for (const Node member : node) {
      if (std::ranges::find(except, member.key()) == except.end()) members.push_back(member);
    }
    if (!std::ranges::is_sorted(members, {}, &Node::key)) std::ranges::sort(members, {}, &Node::key);
    for (const Node member : members) {
      const std::size_t before = text.size();
      text.append(member.key()).push_back('{');
      const std::size_t opened = text.size();
      append_opaque(text, member, {});
      if (text.size() == opened) {
        text.resize(before);
      } else {
        text += '}';
      }
    }
  } else if (!node.is_string()) {
    if (node) text += to_json(node);
  } else if (!node.text().empty()) {
    text.append(std::to_string(node.text().size())).append(":").append(node.text());
  }
}

kube::OwnerReference decode_owner(const Field& field) {
  return {.api_version = field["apiVersion"].name(),
          .kind = field["kind"].name(),
          .name = field["name"].name(),
          .uid = field["uid"].name(),
          .controller = field["controller"].boolean().value_or(false)};
}

kube::Requirement decode_requirement(const Field& field) {
  field.only({"key", "operator", "values"});
  return {.key = field["key"].name(), .op = field["operator"].name(), .values = field["values"].names()};
}

kube::PodResourceClaim decode_pod_claim(const Field& field) {
  field.mostly({"name", "resourceClaimName", "resourceClaimTemplateName"});
  return {.name = field["name"].name(), .template_name = field["resourceClaimTemplateName"].name()};
}

kube::EnvVar decode_env_var(const Field& field) {
  return {.name = field["name"].text(), .definition = opaque(field.node(), {"name"})};
}

kube::NodeSelectorTerm decode_term(const Field& field) {
  field.only({"matchExpressions", "matchFields"});
  return {.match_expressions = field["matchExpressions"].list(decode_requirement),
          .match_fields = field["matchFields"].list(decode_requirement)};
}

constexpr std::string_view kRequiredAffinity = "requiredDuringSchedulingIgnoredDuringExecution";

std::string other_scheduling(Node spec) {
  const Node affinity = spec["affinity"];
  if (!affinity && !spec["topologySpreadConstraints"] && !spec["resourceClaims"]) return {};
  const std::array parts{opaque(affinity["nodeAffinity"], {kRequiredAffinity}), opaque(affinity, {"nodeAffinity"}),
                         opaque(spec["topologySpreadConstraints"]), opaque(spec["resourceClaims"])};
  if (std::ranges::all_of(parts, &std::string::empty)) return {};
  return absl::StrFormat("(%s)(%s)(%s)(%s)", parts[0], parts[1], parts[2], parts[3]);
}

kube::LimitRangeItem decode_limit(const Field& field) {
  field.only({"type", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio"});
  return {.type = field["type"].name(),
          .max = decode_resource_list(field["max"]),
          .min = decode_resource_list(field["min"]),
          .default_limit = decode_resource_list(field["default"]),
          .default_request = decode_resource_list(field["defaultRequest"])};
}

}  // namespace

std::string opaque(Node node, Words except) {
  std::string text;
  append_opaque(text, node, except);
  return text;
}

kube::ObjectMeta decode_metadata(const Field& field, Scope scope) {
  field.only({"name", "generateName", "namespace", "labels", "annotations", "uid", "creationTimestamp",
              "ownerReferences", "resourceVersion", "generation", "deletionTimestamp", "deletionGracePeriodSeconds",
              "finalizers", "managedFields", "selfLink"});
  return {.name = field["name"].name(),
          .ns = scope == Scope::kNamespace ? field["namespace"].name("default") : "",
          .uid = field["uid"].name(),
          .creation_timestamp = field["creationTimestamp"].time(),
          .annotations = field["annotations"].annotations(),
          .labels = field["labels"].labels(),
          .owner_references = field["ownerReferences"].list(decode_owner),
          .generate_name = field["generateName"].name(),
          .resource_version = std::string(field["resourceVersion"].node().text()),
          .generation = field["generation"].int64().value_or(0),
          .deletion_timestamp = field["deletionTimestamp"].time()};
}

kube::ObjectMeta decode_envelope(const Field& object, Scope scope) {
  return decode_metadata(object.only({"apiVersion", "kind", "metadata", "spec", "status"})["metadata"], scope);
}

kube::Condition decode_condition(const Field& field) {
  using enum kube::ConditionStatus;
  field.mostly({"type", "status", "reason", "lastTransitionTime", "message"});
  return {.type = field["type"].name(),
          .status = field["status"]
                        .choice<kube::ConditionStatus>({{"True", kTrue}, {"False", kFalse}, {"Unknown", kUnknown}})
                        .value_or(kUnknown),
          .reason = field["reason"].name(),
          .last_transition_time = field["lastTransitionTime"].time(),
          .message = field["message"].text()};
}

kube::LabelSelector decode_selector(const Field& field) {
  field.only({"matchLabels", "matchExpressions"});
  return {.match_labels = field["matchLabels"].labels(),
          .match_expressions = field["matchExpressions"].list(decode_requirement)};
}

kube::Toleration decode_toleration(const Field& field) {
  field.only({"key", "operator", "value", "effect", "tolerationSeconds"});
  return {.key = field["key"].name(),
          .op = field["operator"].name(),
          .value = field["value"].name(),
          .effect = field["effect"].name(),
          .toleration_seconds = field["tolerationSeconds"].int64()};
}

kube::ResourceList decode_resource_list(const Field& field) {
  absl::InlinedVector<std::pair<std::string_view, kube::Quantity>, 8> entries;
  field.for_members([&](std::string_view name, const Field& value) {
    if (has_placeholder(name))
      value.fail(code::kUnrendered, "the key is a placeholder that was not expanded; render it first");
    entries.emplace_back(name, value.quantity().value_or(kube::Quantity()));
  });
  // In order, each insertion is at the end.
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
  kube::ResourceList list;
  for (const auto& [name, quantity] : entries) list[name] = quantity;
  return list;
}

kube::Resources decode_resources(const Field& field) {
  field.only({"requests", "limits", "claims"});
  return {.requests = decode_resource_list(field["requests"]), .limits = decode_resource_list(field["limits"])};
}

kube::Container decode_container(const Field& field) {
  for (const std::string_view key : {"requests", "limits"}) {
    if (field[key]) field[key].reject(code::kUnknownField, "does not count here; indent it under resources");
  }
  field.mostly(
      {"name", "image", "resources", "ports", "env", "restartPolicy"},
      {"command", "args", "workingDir", "envFrom", "resizePolicy", "restartPolicyRules", "volumeMounts",
       "volumeDevices", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "terminationMessagePath",
       "terminationMessagePolicy", "imagePullPolicy", "securityContext", "stdin", "stdinOnce", "tty"});
  return {.resources = decode_resources(field["resources"]),
          .ports = opaque(field["ports"].node()),
          .sidecar = field["restartPolicy"].name() == "Always",
          .name = field["name"].text(),
          .env = field["env"].list(decode_env_var),
          .rest = opaque(field.node(), {"name", "resources", "ports", "env"})};
}

std::vector<kube::NodeSelectorTerm> decode_required_affinity(const Field& affinity) {
  if (!affinity) return {};
  const Field of_nodes = affinity.mostly({"nodeAffinity"}, {"podAffinity", "podAntiAffinity"})["nodeAffinity"];
  const Field required =
      of_nodes.mostly({kRequiredAffinity}, {"preferredDuringSchedulingIgnoredDuringExecution"})[kRequiredAffinity];
  std::vector<kube::NodeSelectorTerm> terms =
      required.only({"nodeSelectorTerms"})["nodeSelectorTerms"].list(decode_term);
  // Like an empty term, no term at all passes every flavor and no node.
  if (required && terms.empty()) terms.emplace_back();
  return terms;
}

kube::PodSpec decode_pod_spec(const Field& field) {
  field.mostly({"containers", "initContainers", "overhead", "tolerations", "affinity", "nodeSelector", "priority",
                "runtimeClassName", "resources", "priorityClassName", "schedulingGates", "resourceClaims"},
               {"volumes",
                "ephemeralContainers",
                "restartPolicy",
                "terminationGracePeriodSeconds",
                "activeDeadlineSeconds",
                "dnsPolicy",
                "serviceAccountName",
                "serviceAccount",
                "automountServiceAccountToken",
                "nodeName",
                "hostNetwork",
                "hostPID",
                "hostIPC",
                "shareProcessNamespace",
                "securityContext",
                "imagePullSecrets",
                "hostname",
                "subdomain",
                "schedulerName",
                "hostAliases",
                "dnsConfig",
                "readinessGates",
                "enableServiceLinks",
                "preemptionPolicy",
                "topologySpreadConstraints",
                "setHostnameAsFQDN",
                "os",
                "hostUsers",
                "hostnameOverride",
                "workloadRef",
                "schedulingGroup"});
  return {.containers = field["containers"].list(decode_container),
          .init_containers = field["initContainers"].list(decode_container),
          .overhead = decode_resource_list(field["overhead"]),
          .tolerations = field["tolerations"].list(decode_toleration),
          .required_node_affinity = decode_required_affinity(field["affinity"]),
          .node_selector = field["nodeSelector"].labels(),
          .priority = field["priority"].int32(),
          .runtime_class_name = field["runtimeClassName"].name(),
          .other_scheduling = other_scheduling(field.node()),
          .resources = field["resources"].optional(decode_resources),
          .priority_class_name = field["priorityClassName"].name(),
          .scheduling_gates = field["schedulingGates"].list([](const Field& gate) { return gate["name"].name(); }),
          .resource_claims = field["resourceClaims"].list(decode_pod_claim)};
}

kube::PodTemplate decode_pod_template(const Field& field) {
  const Field metadata = field.only({"metadata", "spec"})["metadata"];
  metadata.mostly({"labels", "annotations"});
  return {.spec = decode_pod_spec(field["spec"]),
          .labels = metadata["labels"].labels(),
          .annotations = metadata["annotations"].annotations()};
}

kube::Namespace decode_namespace(const Field& object, Version /*version*/) {
  return {.metadata = decode_envelope(object, Scope::kCluster)};
}

kube::LimitRange decode_limit_range(const Field& object, Version /*version*/) {
  return {.metadata = decode_envelope(object, Scope::kNamespace),
          .limits = object["spec"].only({"limits"})["limits"].list(decode_limit)};
}

kube::RuntimeClass decode_runtime_class(const Field& object, Version /*version*/) {
  object.only({"apiVersion", "kind", "metadata", "handler", "overhead", "scheduling"});
  return {.metadata = decode_metadata(object["metadata"], Scope::kCluster),
          .overhead = decode_resource_list(object["overhead"].only({"podFixed"})["podFixed"])};
}

kube::PriorityClass decode_priority_class(const Field& object, Version /*version*/) {
  object.only({"apiVersion", "kind", "metadata", "value", "globalDefault", "description", "preemptionPolicy"});
  return {.metadata = decode_metadata(object["metadata"], Scope::kCluster),
          .value = object["value"].int32().value_or(0),
          .global_default = object["globalDefault"].boolean().value_or(false)};
}

}  // namespace allot::cli::detail
