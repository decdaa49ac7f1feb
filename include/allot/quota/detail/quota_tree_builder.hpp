// Works out, once for each batch, all that depends on the configuration alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/numeric/int128.h>

#include "allot/model/detail/validate_tree.hpp"
#include "allot/quota/detail/configured.hpp"
#include "allot/quota/detail/quota_tree.hpp"

namespace allot::detail {

[[nodiscard]] inline Amount saturate(absl::int128 sum) {
  return sum >= kUnlimited ? kUnlimited : static_cast<Amount>(sum);
}

/// docs/rules/quota.md 6.
template <Domain D>
[[nodiscard]] std::optional<InactiveReason> why_inactive(const Configured<D>& configured, NodeId position) {
  using enum InactiveReason;
  const ClusterQueue<D>& queue = configured.queues[position];
  if (configured.queues.leaving(position)) return kTerminating;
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
  return std::nullopt;
}

template <class = Lazy>
class QuotaTreeBuilder {
 public:
  template <Domain D>
  [[nodiscard]] static Result<QuotaTree> build(const Configured<D>& configured) {
    QuotaTreeBuilder builder;
    for (const FlavorId flavor : configured.flavors.ids()) {
      builder.tree_.flavor_names.intern(configured.flavors[flavor].name);
    }
    for (const NodeId position : configured.queues.ids()) {
      const ClusterQueue<D>& queue = configured.queues[position];
      builder.add_node(queue.name, queue.cohort, &queue.resource_groups, queue.weight, true).inactive =
          why_inactive(configured, position);
      const bool dispatches = std::any_of(queue.checks.begin(), queue.checks.end(), [&](const CheckRule& rule) {
        const AdmissionCheck* check = configured.checks.find(rule.name);
        return check != nullptr && check->kind == CheckKind::kMultiCluster;
      });
      builder.tree_.policies.push_back({.preemption = queue.preemption,
                                        .fungibility = queue.fungibility,
                                        .strict = queue.strategy == QueueingStrategy::kStrictFifo,
                                        .has_checks = !queue.checks.empty(),
                                        .has_multi_cluster_check = dispatches});
    }
    for (const ObjectId position : configured.cohorts.ids()) {
      const Cohort& cohort = configured.cohorts[position];
      builder.add_node(cohort.name, cohort.parent, &cohort.resource_groups, cohort.weight, false);
    }
    return builder.finish();
  }

 private:
  struct Source {
    std::string_view parent;
    const std::vector<ResourceGroup>* groups;  // null for an implicit cohort
  };

  TreeNode& add_node(std::string_view name, std::string_view parent, const std::vector<ResourceGroup>* groups,
                     double weight, bool is_queue) {
    sources_.push_back({parent, groups});
    const NameId name_id = (is_queue ? tree_.queue_names : tree_.cohort_names).intern(name);
    return tree_.nodes.emplace_back(TreeNode{.name = name_id, .weight = weight, .is_queue = is_queue});
  }

  Result<QuotaTree> finish() {
    link_parents();
    if (tree_.nodes.size() > kMaxNodes) return past_limit("queues", "queues and cohorts", kMaxNodes);
    if (auto result = order_top_down(); !result) return result.error();
    for (std::size_t left = top_down_.size(); left > 0; --left) {
      sum_up(top_down_[left - 1]);
      if (tree_.cells.size() > kMaxCells) return past_limit("queues", "quota cells", kMaxCells);
    }
    resource_entry_.resize(tree_.resource_names.size());
    entry_of_cell_.resize(tree_.cells.size());
    for (const NodeId node : top_down_) hand_down(node);
    for (const NodeId queue : tree_.queue_ids()) lay_out_groups(queue);
    return std::move(tree_);
  }

  void link_parents() {
    for (std::size_t left = sources_.size(); left > 0; --left) {
      const auto node = id_at<NodeId>(left - 1);
      const std::string_view name = sources_[node].parent;
      if (name.empty()) continue;
      if (tree_.find_cohort(name) == kNone) add_node(name, "", nullptr, 1.0, false);
      const NodeId parent = tree_.nodes[node].parent = tree_.find_cohort(name);
      tree_.nodes[node].next_sibling = std::exchange(tree_.nodes[parent].first_child, node);
    }
  }

  // What cannot be reached from a root is on or under a cycle.
  Result<> order_top_down() {
    auto& nodes = tree_.nodes;
    for (const NodeId node : nodes.ids()) {
      if (nodes[node].parent == kNone) top_down_.push_back(nodes[node].root = node);
    }
    for (std::size_t next = 0; next < top_down_.size(); ++next) {
      const TreeNode& parent = nodes[top_down_[next]];
      if (!parent.is_queue && parent.depth == kMaxDepth) {
        Error error = past_limit("cohorts", "levels of cohorts", kMaxDepth);
        error.message = in_quotes(tree_.name_of(top_down_[next])) + " " + error.message;
        return error;
      }
      for (NodeId child = parent.first_child; child != kNone; child = nodes[child].next_sibling) {
        nodes[child].root = parent.root;
        nodes[child].depth = static_cast<std::uint8_t>(parent.depth + 1);
        top_down_.push_back(child);
      }
    }
    for (const NodeId node : nodes.ids()) {
      if (nodes[node].root != kNone) continue;
      nodes[node].broken = true;
      nodes[node].parent = nodes[node].first_child = nodes[node].next_sibling = kNone;
      top_down_.push_back(nodes[node].root = node);
    }
    return {};
  }

  // A cell for each pair that the node or a child has.
  void sum_up(NodeId id) {
    TreeNode& node = tree_.nodes[id];
    auto& cells = tree_.cells;
    parts_.clear();
    if (sources_[id].groups != nullptr) list_own_quotas(*sources_[id].groups);
    for (NodeId child = node.first_child; child != kNone; child = tree_.nodes[child].next_sibling) {
      const TreeNode& below = tree_.nodes[child];
      if (!below.inactive) node.height = std::max(node.height, static_cast<std::uint8_t>(below.height + 1));
      for (const CellId cell : below.cells) parts_.push_back({cells[cell].pair, cell, nullptr});
    }
    std::sort(parts_.begin(), parts_.end(), [](const Part& a, const Part& b) { return a.pair < b.pair; });

    node.cells.first = cells.end_id();
    for (auto part = parts_.begin(); part != parts_.end();) {
      Cell cell{.node = id, .pair = part->pair};
      Amount& nominal = tree_.nominals.emplace_back();
      std::optional<Amount> lending_limit;
      for (; part != parts_.end() && part->pair == cell.pair; ++part) {
        if (part->own != nullptr) {
          nominal = part->own->nominal;
          cell.total = plus(cell.total, nominal);
          cell.borrowing_limit = part->own->borrowing_limit.value_or(kUnlimited);
          lending_limit = part->own->lending_limit;
        } else {
          cell.total = plus(cell.total, cells[part->child_cell].lent);
          cells[part->child_cell].parent = cells.end_id();
        }
      }
      if (lending_limit) cell.kept = std::max<Amount>(0, minus(cell.total, *lending_limit));
      cell.lent = minus(cell.total, cell.kept);
      cells.push_back(cell);
    }
    node.cells.count = size_of(cells) - index_of(node.cells.first);
    if (node.cells.count > 0 &&
        index_of(cells.back().pair) - index_of(cells[node.cells.first].pair) == node.cells.count - 1) {
      node.first_pair = cells[node.cells.first].pair;
    }
  }

  void list_own_quotas(const std::vector<ResourceGroup>& groups) {
    for (const ResourceGroup& group : groups) {
      for (const FlavorQuotas& flavor : group.flavors) {
        for (const Quota& quota : flavor.quotas) {
          parts_.push_back({tree_.intern_pair(flavor.flavor, quota.resource), kNone, &quota});
        }
      }
    }
  }

  // A node can lend the sum of its potentials over all the tree's pairs of a resource. For a pair without a cell its
  // potential is its parent's, so the sum is the parent's sum, corrected by the cells that it does have.
  void hand_down(NodeId id) {
    TreeNode& node = tree_.nodes[id];
    node.excesses.first = tree_.excesses.end_id();
    for (const CellId index : node.cells) {
      Cell& cell = tree_.cells[index];
      const bool is_root = cell.parent == kNone;
      const Amount above = is_root ? 0 : tree_.cells[cell.parent].potential;
      cell.potential = is_root ? cell.total : std::min(plus(cell.kept, above), plus(cell.total, cell.borrowing_limit));

      auto& [owner, entry] = resource_entry_[tree_.pairs[cell.pair].resource];
      if (std::exchange(owner, id) != id) {
        entry = tree_.excesses.end_id();
        const absl::int128 inherited = is_root ? 0 : can_lend_[entry_of_cell_[cell.parent]];
        tree_.excesses.push_back({.lendable = saturate(inherited)});
        can_lend_.push_back(inherited);
      }
      can_lend_[entry] += absl::int128(cell.potential) - above;
      entry_of_cell_[index] = entry;
      if (!is_root) cell.excess = entry;
    }
    node.excesses.count = size_of(tree_.excesses) - index_of(node.excesses.first);
  }

  void lay_out_groups(NodeId queue) {
    QueuePolicy& policy = tree_.policies[queue];
    policy.groups.first = size_of(tree_.groups);
    policy.covered.first = size_of(tree_.covered);
    for (const ResourceGroup& group : *sources_[queue].groups) {
      const std::vector<Quota>& columns = group.flavors[0].quotas;
      tree_.groups.push_back(
          {{size_of(tree_.flavor_lists), size_of(group.flavors)}, size_of(tree_.grids), size_of(columns)});
      for (std::size_t column = 0; column < columns.size(); ++column) {
        const std::string& resource = columns[column].resource;
        tree_.covered.push_back({resource_order(resource), tree_.resource_names.find(resource),
                                 static_cast<std::uint8_t>(policy.groups.count), static_cast<std::uint8_t>(column)});
      }
      for (const FlavorQuotas& flavor : group.flavors) {
        tree_.flavor_lists.push_back(tree_.flavor_names.find(flavor.flavor));
        for (const Quota& quota : flavor.quotas) {
          tree_.grids.push_back(tree_.find_cell(queue, tree_.find_pair(flavor.flavor, quota.resource)));
        }
      }
      ++policy.groups.count;
    }
    policy.covered.count = size_of(tree_.covered) - policy.covered.first;
    const auto covered = policy.covered.of(tree_.covered);
    std::sort(covered.begin(), covered.end(), [](const Covered& a, const Covered& b) { return a.order < b.order; });
  }

  // One contribution to a cell: the node's own quota, or a child's cell.
  struct Part {
    FlavorResourceId pair;
    CellId child_cell;
    const Quota* own;
  };
  struct ResourceEntry {
    NodeId owner = kNone;
    ExcessId entry = kNone;
  };

  QuotaTree tree_;
  IdVector<NodeId, Source> sources_;
  std::vector<NodeId> top_down_;
  std::vector<Part> parts_;
  IdVector<ResourceId, ResourceEntry> resource_entry_;  // by resource, for the node at hand
  IdVector<CellId, ExcessId> entry_of_cell_;
  IdVector<ExcessId, absl::int128> can_lend_;  // beside `QuotaTree::excesses`
};

}  // namespace allot::detail
