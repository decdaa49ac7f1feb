// A Workload, in both of its API versions: docs/rules/validation.md 8 and 10.
#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {
namespace {

kube::SliceConstraint decode_slice_constraint(const Field& field) {
  field.only({"topology", "size"});
  return {.topology = field["topology"].name(), .size = field["size"].int32().value_or(0)};
}

kube::TopologyRequest decode_topology_request(const Field& field) {
  constexpr std::string_view kConstraints = "podsetSliceRequiredTopologyConstraints";
  field.only({"required", "preferred", "unconstrained", "podIndexLabel", "subGroupIndexLabel", "subGroupCount",
              "podSetGroupName", "podSetSliceRequiredTopology", "podSetSliceSize", kConstraints});
  return {.required = field["required"].name(),
          .preferred = field["preferred"].name(),
          .unconstrained = field["unconstrained"].boolean(),
          .pod_index_label = field["podIndexLabel"].name(),
          .sub_group_index_label = field["subGroupIndexLabel"].name(),
          .sub_group_count = field["subGroupCount"].int32(),
          .pod_set_group_name = field["podSetGroupName"].name(),
          .pod_set_slice_required_topology = field["podSetSliceRequiredTopology"].name(),
          .pod_set_slice_size = field["podSetSliceSize"].int32(),
          .slice_constraints = field[kConstraints].list(decode_slice_constraint)};
}

// What a Job's own type takes, the schema of a Workload does not.
void check_bare_fractions(const Field& pod) {
  const auto check = [&pod](Node resources) {
    for (const Node list : {resources["requests"], resources["limits"]}) {
      for (const Node amount : list) {
        if (amount.type() == NodeType::kFloat) (void)pod.at(amount).schema_quantity();
      }
    }
  };
  const Node spec = pod.node()["spec"];
  check(spec["resources"]);
  for (const Node containers : {spec["initContainers"], spec["containers"]}) {
    for (const Node container : containers) check(container["resources"]);
  }
}

kube::PodSet decode_pod_set(const Field& field) {
  check_bare_fractions(field["template"]);
  field.only({"name", "count", "minCount", "template", "topologyRequest"});
  return {.name = field["name"].name("main"),
          .count = field["count"].int32().value_or(1),
          .min_count = field["minCount"].int32(),
          .pod_template = decode_pod_template(field["template"]),
          .topology_request = field["topologyRequest"].optional(decode_topology_request)};
}

kube::PriorityClassRef decode_class_ref(const Field& field) {
  using enum kube::PriorityClassKind;
  field.only({"group", "kind", "name"});
  const auto kind = field.required("kind", "WorkloadPriorityClass or PriorityClass")
                        .choice<kube::PriorityClassKind>(
                            {{"WorkloadPriorityClass", kWorkloadPriorityClass}, {"PriorityClass", kPriorityClass}});
  const std::string_view expected = kind == kPriorityClass ? "scheduling.k8s.io" : "kueue.x-k8s.io";
  const Field group = field.required("group", expected);
  if (kind && group.name() != expected) group.refuse(code::kInvalidValue, std::string(expected) + " for this kind");
  return {.kind = kind.value_or(kWorkloadPriorityClass), .name = field["name"].name()};
}

std::optional<kube::PriorityClassRef> decode_class_name(const Field& spec) {
  using enum kube::PriorityClassKind;
  std::string name = spec["priorityClassName"].name();
  if (name.empty()) return std::nullopt;
  (void)spec.required("priority", "a whole number, as priorityClassName is set");
  // Without a source the name is lost on the way to v1beta2.
  const Field source = spec["priorityClassSource"];
  if (source.name().empty()) return std::nullopt;
  const auto kind =
      source.choice<kube::PriorityClassKind>({{"kueue.x-k8s.io/workloadpriorityclass", kWorkloadPriorityClass},
                                              {"scheduling.k8s.io/priorityclass", kPriorityClass}});
  return kube::PriorityClassRef{.kind = kind.value_or(kWorkloadPriorityClass), .name = std::move(name)};
}

kube::WorkloadSpec decode_workload_spec(const Field& field, Version version) {
  const bool newest = version == Version::kV1Beta2;
  field.only({"podSets", "queueName", "priority", newest ? "priorityClassRef" : "priorityClassName", "active",
              "maximumExecutionTimeSeconds", newest ? "preemptionGates" : "priorityClassSource"});
  kube::WorkloadSpec spec{
      .pod_sets = field["podSets"].capped(18).list(decode_pod_set),
      .queue_name = field["queueName"].name(),
      .priority = field["priority"].int32(),
      .priority_class_ref = newest ? field["priorityClassRef"].optional(decode_class_ref) : decode_class_name(field),
      .active = field["active"].boolean().value_or(true),
      .maximum_execution_time_seconds = field["maximumExecutionTimeSeconds"].int32()};
  if (newest)
    spec.preemption_gates = field["preemptionGates"].list([](const Field& gate) { return gate["name"].name(); });
  return spec;
}

kube::PodSetAssignment decode_assignment(const Field& field, Version version) {
  field.mostly({"name", "flavors", "resourceUsage", "count", "topologyAssignment", "delayedTopologyRequest"});
  const auto placement = [version](const Field& assigned) { return decode_topology_assignment(assigned, version); };
  return {.name = field["name"].name("main"),
          .flavors = field["flavors"].labels(),
          .resource_usage = decode_resource_list(field["resourceUsage"]),
          .count = field["count"].int32(),
          .topology_assignment = field["topologyAssignment"].optional(placement),
          .delayed_topology_request = field["delayedTopologyRequest"]
                                          .choice<DelayedPlacement>({{"Pending", DelayedPlacement::kPending},
                                                                     {"Ready", DelayedPlacement::kReady}})
                                          .value_or(DelayedPlacement::kNone)};
}

kube::Admission decode_admission(const Field& field, Version version) {
  field.mostly({"clusterQueue", "podSetAssignments"});
  return {.cluster_queue = field["clusterQueue"].name(),
          .pod_set_assignments = field["podSetAssignments"].list(
              [version](const Field& each) { return decode_assignment(each, version); })};
}

kube::PodSetUpdate decode_pod_set_update(const Field& field) {
  field.mostly({"name", "labels", "annotations", "nodeSelector", "tolerations"});
  return {.name = field["name"].name(),
          .labels = field["labels"].labels(),
          .annotations = field["annotations"].annotations(),
          .node_selector = field["nodeSelector"].labels(),
          .tolerations = field["tolerations"].list(decode_toleration)};
}

kube::AdmissionCheckState decode_check(const Field& field) {
  field.mostly(
      {"name", "state", "lastTransitionTime", "message", "requeueAfterSeconds", "retryCount", "podSetUpdates"});
  return {.name = field["name"].name(),
          .state = decode_check_state(field["state"]),
          .last_transition_time = field["lastTransitionTime"].time(),
          .message = field["message"].text(),
          .requeue_after_seconds = field["requeueAfterSeconds"].int32(),
          .retry_count = field["retryCount"].int32(),
          .pod_set_updates = field["podSetUpdates"].list(decode_pod_set_update)};
}

PodSetCount decode_reclaimable(const Field& field) {
  field.mostly({"name", "count"});
  return {.name = field["name"].name(), .count = field["count"].int32().value_or(0)};
}

kube::RequeueState decode_requeue_state(const Field& field) {
  field.mostly({"count", "requeueAt"});
  return {.count = field["count"].int32(), .requeue_at = field["requeueAt"].time()};
}

kube::EvictionCount decode_eviction_count(const Field& field) {
  return {.reason = field["reason"].name(),
          .underlying_cause = field["underlyingCause"].text(),
          .count = field["count"].int32().value_or(0)};
}

kube::PodSetRequest decode_pod_set_request(const Field& field) {
  return {.name = field["name"].name("main"), .resources = decode_resource_list(field["resources"])};
}

kube::WorkloadStatus decode_workload_status(const Field& field, Version version) {
  const std::string_view past_time =
      version == Version::kV1Beta2 ? "accumulatedPastExecutionTimeSeconds" : "accumulatedPastExexcutionTimeSeconds";
  field.mostly({"conditions", "reclaimablePods", "admission", "admissionChecks", "requeueState", past_time,
                "clusterName", "nominatedClusterNames", "schedulingStats", "unhealthyNodes"});
  return {.conditions = field["conditions"].list(decode_condition),
          .reclaimable_pods = field["reclaimablePods"].list(decode_reclaimable),
          .admission =
              field["admission"].optional([version](const Field& each) { return decode_admission(each, version); }),
          .admission_checks = field["admissionChecks"].list(decode_check),
          .requeue_state = field["requeueState"].optional(decode_requeue_state),
          .accumulated_past_execution_time_seconds = field[past_time].int32(),
          .cluster_name = field["clusterName"].name(),
          .nominated_cluster_names = field["nominatedClusterNames"].names(),
          .evictions = field["schedulingStats"]["evictions"].list(decode_eviction_count),
          .resource_requests = field["resourceRequests"].list(decode_pod_set_request),
          .unhealthy_nodes = field["unhealthyNodes"].list([](const Field& node) { return node["name"].name(); })};
}

}  // namespace

CheckState decode_check_state(const Field& field) {
  using enum CheckState;
  return field
      .choice<CheckState>({{"Pending", kPending}, {"Ready", kReady}, {"Retry", kRetry}, {"Rejected", kRejected}})
      .value_or(kPending);
}

kube::Workload decode_workload(const Field& object, Version version) {
  return {.metadata = decode_envelope(object, Scope::kNamespace),
          .spec = decode_workload_spec(object["spec"], version),
          .status = decode_workload_status(object["status"], version)};
}

}  // namespace allot::cli::detail
