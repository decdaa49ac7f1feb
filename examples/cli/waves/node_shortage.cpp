#include "waves/node_shortage.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include <absl/strings/str_format.h>

#include "allot/quota/views.hpp"

#include "output/format.hpp"

namespace allot::cli {
namespace {

struct Supply {
  Amount promised = 0;
  Amount admitted = 0;
  std::optional<Amount> on_nodes{};  // Absent where no node has the resource: they may come on demand.
};

using Supplies = std::map<std::string, std::map<std::string, Supply>>;  // By flavor and resource.

void add_quotas(const allot::Node& node, Supplies& supplies) {
  for (const QuotaFigures& quota : node.quotas()) {
    Supply& supply = supplies[std::string(quota.flavor)][std::string(quota.resource)];
    supply.promised = plus(supply.promised, quota.nominal);
    if (node.is_queue()) supply.admitted = plus(supply.admitted, quota.used);
  }
  for (const allot::Node child : children(node)) add_quotas(child, supplies);
}

void add_node(const kube::Node& node, const kube::Catalog& catalog, Supplies& supplies) {
  for (auto& [name, resources] : supplies) {
    const auto* const flavor = catalog.find<kube::ResourceFlavor>(name);
    if (flavor == nullptr || !flavor->spec.topology_name.empty()) continue;
    if (!std::ranges::includes(node.metadata.labels, flavor->spec.node_labels)) continue;
    for (auto& [resource, supply] : resources) {
      const kube::Quantity* const room = node.allocatable.find(resource);
      if (room != nullptr) supply.on_nodes = plus(supply.on_nodes.value_or(0), room->to_amount(resource));
    }
  }
}

}  // namespace

std::vector<Caveat> find_node_shortages(const Waves& waves, const kube::Cluster& cluster) {
  if (!waves.has_kind("Node")) return {};
  Supplies supplies;
  for (const allot::Node root : roots(cluster.scheduler().state())) add_quotas(root, supplies);
  for (const Wave& wave : waves.all()) {
    for (const InputObject& item : wave.items) {
      if (item.kind != Kind::kNode || !item.last || item.deleted) continue;
      add_node(item.as<kube::Node>(), cluster.catalog(), supplies);
    }
  }
  std::vector<Caveat> caveats;
  for (const auto& [flavor, resources] : supplies) {
    for (const auto& [resource, supply] : resources) {
      if (!supply.on_nodes || supply.admitted <= *supply.on_nodes) continue;
      caveats.push_back(
          {.code = "too-few-nodes",
           .message = absl::StrFormat(
               "The queues promise %s %s on %s and have admitted %s, but the nodes have %s. Unless more nodes come, "
               "kube-scheduler leaves pods pending, or preempts across queues by the pods' PriorityClass; a "
               "WorkloadPriorityClass would not cause that. Lower the quotas, or give the flavor a topology.",
               format_amount(resource, supply.promised), resource, flavor, format_amount(resource, supply.admitted),
               format_amount(resource, *supply.on_nodes))});
    }
  }
  return caveats;
}

}  // namespace allot::cli
