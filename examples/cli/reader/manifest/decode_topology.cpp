// Topologies, Nodes and a Workload's placements, in both API versions: docs/rules/topology.md 1 and 12.
#include <string>
#include <utility>
#include <vector>

#include "allot/kube/api/assignment_slices.hpp"

#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {
namespace {

// A label's value may be a number that YAML did not quote, or empty.
std::vector<std::string> decode_label_values(const Field& field) {
  return field.list([](const Field& value) { return value.text(); });
}

kube::SliceValues decode_slice_values(const Field& field) {
  field.only({"universal", "individual"});
  if (const Field universal = field["universal"]) return {.universal = universal.text()};
  const Field individual = field.required("individual", "it or universal").only({"prefix", "suffix", "roots"});
  return {.prefix = individual["prefix"].text(),
          .suffix = individual["suffix"].text(),
          .roots = decode_label_values(individual["roots"])};
}

kube::AssignmentSlice decode_assignment_slice(const Field& field) {
  field.only({"domainCount", "valuesPerLevel", "podCounts"});
  const Field counts = field["podCounts"].only({"universal", "individual"});
  return {.domain_count = field["domainCount"].int32().value_or(0),
          .values_per_level = field["valuesPerLevel"].capped(16).list(decode_slice_values),
          .universal_count = counts["universal"].int32(),
          .counts = counts["individual"].list([](const Field& count) { return count.int32().value_or(0); })};
}

DomainAssignment decode_domain_assignment(const Field& field) {
  field.only({"values", "count"});
  return {decode_label_values(field["values"]), field["count"].int32().value_or(0)};
}

}  // namespace

kube::Taint decode_taint(const Field& field) {
  field.only({"key", "value", "effect", "timeAdded"});
  return {.key = field["key"].name(), .value = field["value"].name(), .effect = field["effect"].name()};
}

TopologyAssignment decode_topology_assignment(const Field& field, Version version) {
  const bool sliced = version == Version::kV1Beta2;
  field.only({"levels", sliced ? "slices" : "domains"});
  std::vector<std::string> levels = field["levels"].capped(16).names();
  if (!sliced) return {std::move(levels), field["domains"].list(decode_domain_assignment)};
  auto placement = kube::from_slices(levels, field["slices"].capped(1000).list(decode_assignment_slice));
  if (placement) return *std::move(placement);
  field.fail(code::kInvalidValue, "cannot be read: " + placement.error().path + " " + placement.error().message);
  return {std::move(levels)};
}

kube::Topology decode_topology(const Field& object, Version /*version*/) {
  const auto level = [](const Field& field) { return field.only({"nodeLabel"})["nodeLabel"].name(); };
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .levels = object["spec"].only({"levels"})["levels"].capped(16).list(level)};
}

kube::Node decode_node(const Field& object, Version /*version*/) {
  const Field spec = object["spec"].mostly({"taints", "unschedulable"});
  const Field status = object["status"].mostly({"allocatable", "conditions"});
  // The rest of a condition changes with every heartbeat, and decides nothing.
  const auto condition = [](const Field& field) {
    const kube::Condition whole = decode_condition(field);
    return kube::Condition{.type = whole.type, .status = whole.status};
  };
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .taints = spec["taints"].list(decode_taint),
          .unschedulable = spec["unschedulable"].boolean().value_or(false),
          .allocatable = decode_resource_list(status["allocatable"]),
          .conditions = status["conditions"].list(condition)};
}

}  // namespace allot::cli::detail
