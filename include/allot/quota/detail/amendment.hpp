// A batch that changes only figures and policies, or adds queues, is applied in place and costs by what it touches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allot/quota/detail/quota_cache.hpp"

namespace allot::detail {

/// A node that an amendment has changed. Its id, and every other, stays.
template <Domain D>
struct AmendedNode {
  NodeId node = kNone;
  bool added = false;
  std::shared_ptr<const ClusterQueue<D>> old_queue{};  ///< Null for a cohort, and for a queue that was added.
};

/// It refers to the batch.
template <Domain D>
class Amendment {
 public:
  /// Absent if the batch, which is valid, changes the form of the tree: its links, pairs, heights or active queues.
  [[nodiscard]] static std::optional<Amendment> plan(const Configured<D>& configured, const QuotaTree& tree,
                                                     const CohortTree<D>& batch) {
    const auto concerns_quota = [](const ObjectName& object) {
      return object.kind <= ObjectKind::kAdmissionCheck || object.kind == ObjectKind::kTopology;
    };
    if (std::ranges::any_of(batch.removed, concerns_quota) || !all_known(configured.flavors, batch.flavors) ||
        !all_known(configured.checks, batch.checks) || !all_known(configured.topologies, batch.topologies)) {
      return std::nullopt;
    }
    Amendment result;
    for (const Cohort& cohort : batch.cohorts) {
      if (!result.take(configured, tree, cohort)) return std::nullopt;
    }
    for (const ClusterQueue<D>& queue : batch.queues) {
      if (!result.take(configured, tree, queue)) return std::nullopt;
    }
    if (!result.empty() && (tree.has_strays() || !result.has_room(tree))) return std::nullopt;
    std::ranges::sort(result.cohorts_, {}, &Cohort::name);
    std::ranges::sort(result.queues_, {}, &ClusterQueue<D>::name);
    return result;
  }

  [[nodiscard]] bool empty() const { return cohorts_.empty() && queues_.empty(); }

  std::vector<AmendedNode<D>> apply(Configured<D>& configured, QuotaCache& cache) const {
    std::vector<AmendedNode<D>> changed;
    std::vector<NodeId> nodes;
    changed.reserve(cohorts_.size() + queues_.size());
    for (const Cohort* cohort : cohorts_) {
      configured.cohorts.replace(configured.cohorts.position(cohort->name), *cohort);
      changed.push_back({nodes.emplace_back(cache.tree().find_cohort(cohort->name))});
      cache.set_quotas(nodes.back(), cohort->resource_groups, cohort->weight);
    }
    for (const ClusterQueue<D>* queue : queues_) {
      AmendedNode<D>& each = changed.emplace_back(AmendedNode<D>{configured.queues.position(queue->name)});
      if (each.node == kNone) {
        cache.edit_tree([&](QuotaTree& tree) { add_queue(configured, tree, *queue); });
        each = {configured.queues.append(*queue), true};
      } else {
        each.old_queue = configured.queues.replace(each.node, *queue);
      }
      cache.edit_tree([&](QuotaTree& tree) {
        QueuePolicy policy = policy_of(configured, *queue);
        policy.groups = tree.policies[each.node].groups;
        policy.covered = tree.policies[each.node].covered;
        tree.policies[each.node] = policy;
      });
      cache.set_quotas(nodes.emplace_back(each.node), queue->resource_groups, queue->weight);
    }
    cache.finish_edits(nodes);
    return changed;
  }

 private:
  // Below this no sum saturates, so totals and usage can be changed by differences.
  static constexpr Amount kLarge = Amount{1} << 61U;

  template <class Objects, class T>
  static bool all_known(const Objects& known, const std::vector<T>& objects) {
    return std::ranges::all_of(objects, [&](const T& object) {
      const auto position = known.position(object.name);
      return position != kNone && !known.leaving(position) && known[position] == object;
    });
  }

  static bool same_pairs(const std::vector<ResourceGroup>& a, const std::vector<ResourceGroup>& b) {
    const auto same_row = [](const FlavorQuotas& x, const FlavorQuotas& y) {
      return x.flavor == y.flavor && std::ranges::equal(x.quotas, y.quotas, {}, &Quota::resource, &Quota::resource);
    };
    return std::ranges::equal(a, b, [&](const ResourceGroup& x, const ResourceGroup& y) {
      return std::ranges::equal(x.flavors, y.flavors, same_row);
    });
  }

  bool take(const Configured<D>& configured, const QuotaTree& tree, const Cohort& cohort) {
    const Cohort* old = configured.cohorts.find(cohort.name);
    if (old != nullptr && *old == cohort) return true;
    cohorts_.push_back(&cohort);
    return old != nullptr && old->parent == cohort.parent && same_pairs(old->resource_groups, cohort.resource_groups) &&
           weigh(tree, tree.find_cohort(cohort.name), cohort.resource_groups);
  }

  bool take(const Configured<D>& configured, const QuotaTree& tree, const ClusterQueue<D>& queue) {
    const NodeId id = configured.queues.position(queue.name);
    if (id == kNone) {
      queues_.push_back(&queue);
      ++added_queues_;
      if (names_topology(configured, queue)) return false;  // its tree may begin to share machines
      if (queue.cohort.empty()) return weigh(tree, kNone, queue.resource_groups);
      const NodeId parent = tree.find_cohort(queue.cohort);
      return parent != kNone && tree.nodes[parent].height > 0 && weigh(tree, parent, queue.resource_groups);
    }
    const ClusterQueue<D>& old = configured.queues[id];
    if (configured.queues.leaving(id)) return false;
    if (old == queue) return true;
    queues_.push_back(&queue);
    return old.cohort == queue.cohort && old.checks == queue.checks && old.stop_policy == queue.stop_policy &&
           same_pairs(old.resource_groups, queue.resource_groups) && weigh(tree, id, queue.resource_groups);
  }

  // Whether the pairs exist, and have a cell at `node` if that is given. Notes how large their figures are.
  bool weigh(const QuotaTree& tree, NodeId node, const std::vector<ResourceGroup>& groups) {
    bool found = node == kNone || !tree.nodes[node].broken;
    for_each_quota(groups, [&](const std::string& flavor, const Quota& quota) {
      ++cells_;
      nominals_ = plus(nominals_, quota.nominal);
      const FlavorResourceId pair = tree.find_pair(flavor, quota.resource);
      CellId cell = pair == kNone || node == kNone ? kNone : tree.find_cell(node, pair);
      found &= node == kNone ? pair != kNone : cell != kNone;
      for (; cell != kNone; cell = tree.cells[cell].parent)
        largest_ = std::max({largest_, tree.cells[cell].total, tree.cells[cell].use});
    });
    return found;
  }

  [[nodiscard]] bool has_room(const QuotaTree& tree) const {
    const std::size_t queues = tree.queue_count() + added_queues_;
    return plus(largest_, nominals_) < kLarge && queues <= index_of(tree.first_cohort) &&
           queues + tree.cohort_names.size() <= kMaxNodes && tree.cells.size() + cells_ <= kMaxCells;
  }

  // With no quota yet.
  static void add_queue(const Configured<D>& configured, QuotaTree& tree, const ClusterQueue<D>& queue) {
    const NodeId id = tree.policies.end_id();
    const NodeId parent = queue.cohort.empty() ? kNone : tree.find_cohort(queue.cohort);
    TreeNode& node =
        tree.nodes[id] = {.parent = parent,
                          .root = parent == kNone ? id : tree.nodes[parent].root,
                          .cells = {tree.cells.end_id()},
                          .name = tree.queue_names.intern(queue.name),
                          .depth = static_cast<std::uint8_t>(parent == kNone ? 0 : tree.nodes[parent].depth + 1),
                          .is_queue = true,
                          .inactive = why_inactive(configured, queue)};
    tree.policies.emplace_back();

    const auto earlier = configured.queues.before(queue.name);
    const auto sibling = std::find_if(earlier.rbegin(), earlier.rend(),
                                      [&](NodeId other) { return tree.nodes[other].parent == parent; });
    NodeId& first = parent == kNone ? tree.first_root : tree.nodes[parent].first_child;
    node.next_sibling = std::exchange(sibling == earlier.rend() ? first : tree.nodes[*sibling].next_sibling, id);

    std::vector<FlavorResourceId> pairs;
    for_each_quota(queue.resource_groups, [&](const std::string& flavor, const Quota& quota) {
      pairs.push_back(tree.find_pair(flavor, quota.resource));
    });
    std::ranges::sort(pairs);
    for (const FlavorResourceId pair : pairs) {
      tree.cells.push_back(
          {.parent = parent == kNone ? kNone : tree.find_cell(parent, pair), .node = id, .pair = pair});
    }
    tree.nominals.resize(tree.cells.size());
    close_cells(tree, node);
    IdVector<ResourceId, ExcessId> latest(tree.resource_names.size(), kNone);
    lay_out_excesses(tree, node, latest);
    lay_out_groups(tree, id, queue.resource_groups);
  }

  std::vector<const Cohort*> cohorts_;
  std::vector<const ClusterQueue<D>*> queues_;
  std::size_t added_queues_ = 0;
  std::size_t cells_ = 0;
  Amount nominals_ = 0;
  Amount largest_ = 0;
};

}  // namespace allot::detail
