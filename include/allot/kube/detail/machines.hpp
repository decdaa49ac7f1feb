// Kubernetes' taints, node affinity and topology requests, in the words of the model and back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/selectors.hpp"
#include "allot/kube/detail/fingerprint.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/topology.hpp"

namespace allot::kube::detail {

[[nodiscard]] inline bool repels(const Taint& taint) {
  return taint.effect == "NoSchedule" || taint.effect == "NoExecute";
}

/// Its key among a `Machine`'s taints.
[[nodiscard]] inline std::string taint_name(const Taint& taint) { return taint.key + ':' + taint.effect; }

[[nodiscard]] inline Taint parse_taint(std::string_view name, std::string_view value) {
  const std::size_t colon = std::min(name.rfind(':'), name.size());
  return {std::string(name.substr(0, colon)), std::string(value),
          std::string(name.substr(std::min(colon + 1, name.size())))};
}

[[nodiscard]] inline bool term_holds(const NodeSelectorTerm& term, const Machine& machine) {
  const auto on_label = [&](const Requirement& rule) { return holds(rule, label_of(machine.labels, rule.key)); };
  const auto on_name = [&](const Requirement& rule) {
    return holds(rule, rule.key == "metadata.name" ? std::optional<std::string_view>(machine.name) : std::nullopt);
  };
  return term != NodeSelectorTerm() && std::ranges::all_of(term.match_expressions, on_label) &&
         std::ranges::all_of(term.match_fields, on_name);
}

/// The index labels decide nothing, so a request of those alone gives none.
[[gnu::noinline]] inline void refill_topology(const TopologyRequest& request,
                                              std::optional<allot::TopologyRequest>& out) {
  if (!out) out = allot::TopologyRequest();
  out->required = request.required;
  out->preferred = request.preferred;
  out->unconstrained = request.unconstrained;
  out->group = request.pod_set_group_name;
  out->slices.clear();
  for (const SliceConstraint& layer : request.slice_constraints) out->slices.push_back({layer.topology, layer.size});
  if (out->slices.empty() && !request.pod_set_slice_required_topology.empty()) {
    out->slices.push_back({request.pod_set_slice_required_topology, request.pod_set_slice_size.value_or(1)});
  }
  if (!out->is_explicit() && out->group.empty()) out.reset();
}

[[nodiscard]] inline bool contradicts(const Labels& added, const Labels& known) {
  return std::ranges::any_of(
      added, [&](const auto& entry) { return label_of(known, entry.first).value_or(entry.second) != entry.second; });
}

/// `PodSetUpdate::more` says whether the update contradicts the template's metadata, and lists its tolerations.
[[nodiscard]] inline std::vector<allot::PodSetUpdate> to_updates(const AdmissionCheckState& check,
                                                                 const WorkloadSpec& spec) {
  std::vector<allot::PodSetUpdate> updates;
  for (const PodSetUpdate& update : check.pod_set_updates) {
    const auto pod_set = std::ranges::find(spec.pod_sets, update.name, &PodSet::name);
    if (pod_set == spec.pod_sets.end()) continue;
    const PodTemplate& pod = pod_set->pod_template;
    const bool clashes = contradicts(update.labels, pod.labels) || contradicts(update.annotations, pod.annotations);
    allot::PodSetUpdate converted{update.name, update.node_selector};
    if (clashes || !update.tolerations.empty()) {
      ByteWriter bytes(converted.more);
      bytes(clashes, update.tolerations);
      bytes.flush();
    }
    if (!converted.machine_labels.empty() || !converted.more.empty()) updates.push_back(std::move(converted));
  }
  return updates;
}

}  // namespace allot::kube::detail
