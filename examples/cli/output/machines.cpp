#include "output/machines.hpp"

#include <algorithm>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "allot/kube/api/topology.hpp"

namespace allot::cli {
namespace {

std::string some_nodes(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 4;
  if (names.size() == 1) return names.front();
  const std::size_t named = names.size() > kMostNamed ? kMostNamed - 1 : names.size() - 1;
  const std::string last = names.size() > kMostNamed ? absl::StrFormat("%d more", names.size() - named) : names.back();
  return absl::StrFormat("%s and %s",
                         absl::StrJoin(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(named), ", "), last);
}

}  // namespace

std::string level_noun(std::string_view level) {
  if (level == kube::kHostnameLabel) return "node";
  const std::string_view name = level.substr(level.find('/') + 1);
  return std::string(name.substr(name.rfind('-') + 1));  // As in cloud.google.com/gce-topology-block.
}

std::string describe(const ExcludedMachines& excluded) {
  const bool one = excluded.machines.size() == 1;
  const std::string nodes = some_nodes(excluded.machines);
  const std::string& subject = excluded.why.subject;
  switch (excluded.why.reason) {
    case Exclusion::kOtherFlavor:
      return absl::StrFormat("%s %s not match %s in the flavor's nodeLabels", nodes, one ? "does" : "do", subject);
    case Exclusion::kMissingLevel:
      return absl::StrFormat("%s %s the label %s", nodes, one ? "lacks" : "lack", subject);
    case Exclusion::kNotReady:
      return absl::StrFormat("%s %s not Ready", nodes, one ? "is" : "are");
    case Exclusion::kUnschedulable:
      return absl::StrFormat("%s %s cordoned", nodes, one ? "is" : "are");
    case Exclusion::kTaint:
      return absl::StrFormat("%s %s the taint %s, which the pods do not tolerate", nodes, one ? "has" : "have",
                             subject);
    case Exclusion::kSelector:
      return absl::StrFormat("%s %s not match %s in the nodeSelector", nodes, one ? "does" : "do", subject);
    case Exclusion::kAffinity:
      break;
  }
  return absl::StrFormat("%s %s not match the node affinity", nodes, one ? "does" : "do");
}

std::string describe(const TopologyAssignment& placement) {
  constexpr std::size_t kMostDomains = 8;
  const std::vector<DomainAssignment>& domains = placement.domains;
  std::string text;
  std::string last_parent;
  for (const auto& [path, count] : std::span(domains).first(std::min(domains.size(), kMostDomains))) {
    if (path.empty()) continue;
    const std::string parent = absl::StrJoin(path.begin(), path.end() - 1, "/");
    const bool moves_on = std::exchange(last_parent, parent) != parent;
    if (!text.empty()) text += moves_on ? "; " : ", ";
    absl::StrAppendFormat(&text, "%s%s%s (%d)", moves_on ? parent : "", moves_on ? ": " : "", path.back(), count);
  }
  if (domains.size() > kMostDomains) absl::StrAppendFormat(&text, " and %d more", domains.size() - kMostDomains);
  return text;
}

void write_excluded(JsonWriter& json, const std::vector<ExcludedMachines>& excluded) {
  json.objects("excluded", excluded, [&json](const ExcludedMachines& group) {
    json.field("reason", to_string(group.why.reason)).field_unless_empty("subject", group.why.subject);
    json.field("nodes", group.machines);
  });
}

void write_placement(JsonWriter& json, const std::optional<TopologyAssignment>& placement, DelayedPlacement delayed) {
  if (delayed == DelayedPlacement::kPending) json.field("placementDelayed", true);
  if (!placement) return;
  json.key("placement").object([&] {
    json.field("levels", placement->levels);
    json.objects("domains", placement->domains, [&json](const DomainAssignment& domain) {
      json.field("values", domain.values).field("count", domain.count);
    });
  });
}

PlacementWords::PlacementWords(const State<kube::Domain>& state) {
  if (state.machine_count() == 0) return;
  const CohortTree<kube::Domain> known = state.configuration();
  for (const Flavor<kube::Domain>& flavor : known.flavors) {
    const auto topology = std::ranges::find(known.topologies, flavor.topology, &Topology::name);
    if (topology != known.topologies.end()) levels_[flavor.name] = topology->levels;
  }
  for (Machine& machine : state.machines()) {
    std::string host(kube::value_of(machine.labels, kube::kHostnameLabel));
    labels_.emplace(std::move(host), std::move(machine.labels));
  }
}

std::vector<std::string> PlacementWords::path_of(const PodSetAssignment& pod_set,
                                                 const DomainAssignment& domain) const {
  const std::vector<std::string>& stated = pod_set.placement->levels;
  const bool by_host = stated.size() == 1 && stated.front() == kube::kHostnameLabel && domain.values.size() == 1;
  const auto labels = by_host ? labels_.find(domain.values.front()) : labels_.end();
  for (const Charge& charge : pod_set.charges) {
    const auto levels = levels_.find(charge.flavor);
    if (labels == labels_.end() || levels == levels_.end()) continue;
    std::vector<std::string> path;
    path.reserve(levels->second.size());
    for (const std::string& level : levels->second) path.emplace_back(kube::value_of(labels->second, level));
    return path;
  }
  return domain.values;
}

std::string PlacementWords::of(const PodSetAssignment& pod_set) const {
  if (!pod_set.placement) {
    return pod_set.delayed == DelayedPlacement::kPending ? "placed once its admission checks are ready" : "";
  }
  TopologyAssignment spelt = *pod_set.placement;
  for (DomainAssignment& domain : spelt.domains) domain.values = path_of(pod_set, domain);
  return describe(spelt);
}

}  // namespace allot::cli
