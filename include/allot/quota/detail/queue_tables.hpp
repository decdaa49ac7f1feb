// What the tree keeps of one ClusterQueue besides its cells.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/quota/detail/configured.hpp"
#include "allot/quota/detail/quota_tree.hpp"

namespace allot::detail {

/// Whether the queue lists a flavor that names a topology; with `missing`, one that does not exist.
template <Domain D>
[[nodiscard]] bool names_topology(const Configured<D>& configured, const ClusterQueue<D>& queue, bool missing = false) {
  for (const ResourceGroup& group : queue.resource_groups) {
    for (const FlavorQuotas& listed : group.flavors) {
      const Flavor<D>* flavor = configured.flavors.find(listed.flavor);
      if (flavor == nullptr || flavor->topology.empty()) continue;
      if (!missing || configured.topologies.find(flavor->topology) == nullptr) return true;
    }
  }
  return false;
}

/// docs/rules/quota.md 6, for a queue that is not leaving.
template <Domain D>
[[nodiscard]] std::optional<InactiveReason> why_inactive(const Configured<D>& configured, const ClusterQueue<D>& queue,
                                                         bool skip_placement = false) {
  using enum InactiveReason;
  if (queue.stop_policy != StopPolicy::kNone) return kStopped;
  for (const ResourceGroup& group : queue.resource_groups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      if (configured.flavors.find(flavor.flavor) == nullptr) return kFlavorNotFound;
    }
  }
  bool all_active = true;
  bool provisions = false;
  bool dispatches_per_flavor = false;
  int dispatchers = 0;
  for (const CheckRule& rule : queue.checks) {
    const AdmissionCheck* check = configured.checks.find(rule.name);
    if (check == nullptr) return kAdmissionCheckNotFound;
    all_active &= check->active;
    provisions |= check->kind == CheckKind::kProvisioning;
    if (check->kind != CheckKind::kMultiCluster) continue;
    ++dispatchers;
    dispatches_per_flavor |= !covers_all_flavors(rule, queue.resource_groups);
  }
  if (!all_active) return kAdmissionCheckInactive;
  if (dispatchers > 1) return kMultipleMultiKueueAdmissionChecks;
  if (dispatches_per_flavor) return kMultiKueueAdmissionCheckAppliedPerFlavor;
  if (dispatchers == 1 && provisions) return kMultiKueueWithProvisioningRequest;
  if (dispatchers == 0 && !skip_placement && names_topology(configured, queue, true)) return kTopologyNotFound;
  return std::nullopt;
}

/// Without its groups.
template <Domain D>
[[nodiscard]] QueuePolicy policy_of(const Configured<D>& configured, const ClusterQueue<D>& queue) {
  const bool dispatches = std::any_of(queue.checks.begin(), queue.checks.end(), [&](const CheckRule& rule) {
    const AdmissionCheck* check = configured.checks.find(rule.name);
    return check != nullptr && check->kind == CheckKind::kMultiCluster;
  });
  return {.preemption = queue.preemption,
          .fungibility = queue.fungibility,
          .strict = queue.strategy == QueueingStrategy::kStrictFifo,
          .has_checks = !queue.checks.empty(),
          .has_multi_cluster_check = dispatches,
          .usage_based = queue.usage_based,
          .has_topology_flavor = names_topology(configured, queue)};
}

template <class Visitor>
void for_each_quota(const std::vector<ResourceGroup>& groups, const Visitor& visit) {
  for (const ResourceGroup& group : groups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      for (const Quota& quota : flavor.quotas) visit(flavor.flavor, quota);
    }
  }
}

/// Sets what follows from a cell's total and lending limit.
inline void split_total(Cell& cell) {
  cell.kept = cell.lending_limit == kUnlimited ? 0 : std::max<Amount>(0, minus(cell.total, cell.lending_limit));
  cell.lent = minus(cell.total, cell.kept);
}

/// For a node whose cells are the last ones of the tree.
inline void close_cells(QuotaTree& tree, TreeNode& node) {
  node.cells.count = size_of(tree.cells) - index_of(node.cells.first);
  if (node.cells.count == 0) return;
  const FlavorResourceId first = tree.cells[node.cells.first].pair;
  if (tree.cells.back().pair == next_id(first, node.cells.count - 1)) node.first_pair = first;
}

/// Gives a node an excess for each of its resources. Its parent has its own already. `latest` has the entry that was
/// made last for each resource.
inline void lay_out_excesses(QuotaTree& tree, TreeNode& node, IdVector<ResourceId, ExcessId>& latest) {
  node.excesses.first = tree.excesses.end_id();
  for (const CellId id : node.cells) {
    Cell& cell = tree.cells[id];
    const ResourceId resource = tree.pairs[cell.pair].resource;
    ExcessId& entry = latest[resource];
    if (entry == kNone || entry < node.excesses.first) {
      entry = tree.excesses.end_id();
      tree.excesses.push_back(
          {.above = cell.parent == kNone ? kNone : tree.excess_of_cell[cell.parent], .resource = resource});
    }
    tree.excess_of_cell.reach(id) = entry;
    if (cell.parent != kNone) cell.excess = entry;
  }
  node.excesses.count = size_of(tree.excesses) - index_of(node.excesses.first);
}

/// Requires the cells of the queue.
inline void lay_out_groups(QuotaTree& tree, NodeId queue, const std::vector<ResourceGroup>& groups) {
  QueuePolicy& policy = tree.policies[queue];
  policy.groups.first = size_of(tree.groups);
  policy.covered.first = size_of(tree.covered);
  for (const ResourceGroup& group : groups) {
    const std::vector<Quota>& columns = group.flavors[0].quotas;
    tree.groups.push_back(
        {{size_of(tree.flavor_lists), size_of(group.flavors)}, size_of(tree.grids), size_of(columns)});
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const std::string& resource = columns[column].resource;
      tree.covered.push_back({resource_order(resource), tree.resource_names.find(resource),
                              static_cast<std::uint8_t>(policy.groups.count), static_cast<std::uint8_t>(column)});
    }
    for (const FlavorQuotas& flavor : group.flavors) {
      tree.flavor_lists.push_back(tree.flavor_names.find(flavor.flavor));
      for (const Quota& quota : flavor.quotas) {
        tree.grids.push_back(tree.find_cell(queue, tree.find_pair(flavor.flavor, quota.resource)));
      }
    }
    ++policy.groups.count;
  }
  policy.covered.count = size_of(tree.covered) - policy.covered.first;
  const auto covered = policy.covered.of(tree.covered);
  std::sort(covered.begin(), covered.end(), [](const Covered& a, const Covered& b) { return a.order < b.order; });
}

}  // namespace allot::detail
