// What a new configuration means for each queue (docs/rules/cycle.md 7 and 8).
#pragma once

#include <span>

#include "allot/engine/detail/queues/tree_groups.hpp"
#include "allot/quota/detail/configured.hpp"
#include "allot/quota/detail/quota_tree.hpp"

namespace allot::detail {

template <Domain D>
struct Configuration {
  const Configured<D>& objects;
  const QuotaTree& tree;
};

template <Domain D>
[[nodiscard]] bool uses_topology(const Configured<D>& objects, NodeId queue) {
  for (const ResourceGroup& group : objects.queues[queue].resource_groups) {
    for (const FlavorQuotas& listed : group.flavors) {
      const Flavor<D>* flavor = objects.flavors.find(listed.flavor);
      if (flavor != nullptr && !flavor->topology.empty()) return true;
    }
  }
  return false;
}

/// All trees that can place workloads on machines may be sharing them.
template <Domain D>
[[nodiscard]] TreeGroups groups_of_trees(const Configured<D>& objects, const QuotaTree& tree) {
  TreeGroups groups;
  NodeId first = kNone;
  for (const NodeId queue : tree.queue_ids()) {
    if (!uses_topology(objects, queue)) continue;
    if (first == kNone) first = tree.nodes[queue].root;
    groups.join(first, tree.nodes[queue].root);
  }
  return groups;
}

struct QueueDiff {
  NodeId former = kNone;         ///< Its id before, unless it is new.
  bool next_generation = false;  ///< This and the next concern its whole tree.
  bool retry = false;
  bool reconcile = false;  ///< The lifecycle rules may have work with its workloads.
  bool regroup = false;    ///< Its workloads may belong in other shape groups.
};

/// What follows from a change of a queue's spec, from `was` to the one in force.
template <Domain D>
[[nodiscard]] QueueDiff compare_specs(const ClusterQueue<D>& was, const Configuration<D>& now, NodeId queue) {
  const ClusterQueue<D>& is = now.objects.queues[queue];
  if (&was == &is) return {};
  const TreeNode& node = now.tree.nodes[queue];
  const bool alone_in_implicit_cohort = node.parent != kNone && !now.objects.cohorts.find(is.cohort) &&
                                        now.tree.nodes[node.parent].first_child == queue && node.next_sibling == kNone;
  return {.next_generation =
              was.cohort != is.cohort || was.resource_groups != is.resource_groups || alone_in_implicit_cohort,
          .retry = true,
          .reconcile = was.stop_policy != is.stop_policy || was.checks != is.checks,
          .regroup = was.preemption != is.preemption};
}

inline constexpr QueueDiff kNewQueue{.next_generation = true, .retry = true, .reconcile = true};

/// The same, and what follows from a change of its state. `old` is the queue's former id.
template <Domain D>
[[nodiscard]] QueueDiff compare_queue(const Configuration<D>& before, NodeId old, const Configuration<D>& now,
                                      NodeId queue) {
  if (old == kNone) return kNewQueue;
  QueueDiff diff = compare_specs(before.objects.queues[old], now, queue);
  diff.former = old;
  diff.reconcile |=
      before.objects.queues.leaving(old) != now.objects.queues.leaving(queue) ||
      before.tree.policies[old].has_multi_cluster_check != now.tree.policies[queue].has_multi_cluster_check;
  return diff;
}

/// Versions of a configuration share the objects that did not change, so addresses are compared.
template <Domain D>
class ConfigDiff {
 public:
  /// `retried` are the roots of the old trees whose retry is still to be delivered.
  ConfigDiff(const Configuration<D>& before, const Configuration<D>& now, std::span<const NodeId> retried)
      : old_trees_(before.tree.nodes.size()), new_trees_(now.tree.nodes.size()), queues_(now.tree.nodes.size()) {
    for (const NodeId root : retried) old_trees_[root].retry = true;
    compare_cohorts(before, now);
    for (const NodeId old : before.tree.queue_ids()) {
      if (!now.objects.queues.find(before.objects.queues[old].name)) old_tree(before, old).next_generation = true;
    }
    for (const NodeId queue : now.tree.queue_ids()) compare(before, now, queue);
    for (const NodeId queue : now.tree.queue_ids()) {
      QueueDiff& diff = queues_[queue];
      const TreeDiff& present = new_trees_[now.tree.nodes[queue].root];
      const TreeDiff& former = diff.former == kNone ? present : old_tree(before, diff.former);
      diff.next_generation = present.next_generation || former.next_generation;
      diff.retry = present.retry || former.retry;
    }
  }

  /// For a queue of the new configuration.
  const QueueDiff& operator[](NodeId queue) const { return queues_[queue]; }

 private:
  struct TreeDiff {
    bool next_generation = false;
    bool retry = false;
  };

  TreeDiff& old_tree(const Configuration<D>& before, NodeId node) { return old_trees_[before.tree.nodes[node].root]; }

  void compare_cohorts(const Configuration<D>& before, const Configuration<D>& now) {
    const auto age_old_tree = [&](const Cohort& cohort) {
      const NodeId old = before.tree.find_cohort(cohort.name);
      if (old != kNone) old_tree(before, old).next_generation = true;
    };
    for (const auto position : now.objects.cohorts.ids()) {
      const Cohort& cohort = now.objects.cohorts[position];
      if (before.objects.cohorts.find(cohort.name) == &cohort) continue;
      age_old_tree(cohort);
      new_trees_[now.tree.nodes[now.tree.find_cohort(cohort.name)].root] = {true, true};
    }
    for (const auto position : before.objects.cohorts.ids()) {
      const Cohort& cohort = before.objects.cohorts[position];
      if (!now.objects.cohorts.find(cohort.name)) age_old_tree(cohort);
    }
  }

  void compare(const Configuration<D>& before, const Configuration<D>& now, NodeId queue) {
    const NodeId old = before.objects.queues.position(now.objects.queues[queue].name);
    const QueueDiff& own = queues_[queue] = compare_queue(before, old, now, queue);
    TreeDiff& present = new_trees_[now.tree.nodes[queue].root];
    present.next_generation |= own.next_generation;
    present.retry |= own.retry;
    if (old == kNone) return;
    TreeDiff& former = old_tree(before, old);
    former.next_generation |= own.next_generation;
    former.retry |= !own.retry && before.tree.nodes[old].inactive && !now.tree.nodes[queue].inactive;
    for (const ResourceGroup& group : before.objects.queues[old].resource_groups) {
      for (const FlavorQuotas& listed : group.flavors) {
        const Flavor<D>* was = before.objects.flavors.find(listed.flavor);
        former.retry |= was != nullptr && was != now.objects.flavors.find(listed.flavor);
      }
    }
  }

  IdVector<NodeId, TreeDiff> old_trees_;  // by root
  IdVector<NodeId, TreeDiff> new_trees_;
  IdVector<NodeId, QueueDiff> queues_;
};

}  // namespace allot::detail
