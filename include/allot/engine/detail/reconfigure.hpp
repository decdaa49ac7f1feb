// How the queues and LocalQueues follow a change of the quota tree (docs/rules/cycle.md 1.1, 7 and 8).
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "allot/engine/detail/config_diff.hpp"
#include "allot/engine/detail/machines/machine_changes.hpp"
#include "allot/engine/detail/on_change.hpp"

namespace allot::detail {

template <Domain D>
using Revision = typename StateData<D>::Revision;

template <Domain D>
[[nodiscard]] bool serves(const ClusterQueue<D>& queue, std::string_view ns, const Labels& labels) {
  return Namespaces<D>::admits(queue.namespace_selector, ns, labels);
}

/// Brings a LocalQueue, and its pending workloads, up to date with its spec, its ClusterQueue and its namespace.
template <Domain D>
[[gnu::noinline]] void link_local_queue(Parts<D>& parts, LocalQueueId id) {
  LocalQueueState& way = parts.local_queues[id];
  const auto for_each_workload = [&](const auto& visit) { parts.local_queues.for_each_workload(id, visit); };
  const NodeId named = way.running() ? parts.tree().find_queue(way.cluster_queue) : kNone;
  const PendingQueueId pending = parts.queues.pending_id(named);
  const bool moves = pending != way.pending;
  if (moves) for_each_workload([&](WorkloadId each) { remove_from_queue(parts, each); });

  const bool linked = pending != kNone;
  const bool accepted = linked && serves(parts.spec(named), way.ns, parts.objects.labels(way.ns));
  const bool by_usage = linked && parts.usage.enabled() &&
                        (parts.improvements().consistent_usage_order ? parts.tree().policies[named].usage_based
                                                                     : parts.queues.began_usage_based(named));
  const bool places_change = way.accepted != accepted || way.by_usage != by_usage;
  way.accepted = accepted;
  way.by_usage = by_usage;
  way.pending = pending;
  way.queue = linked ? named : kNone;
  way.plain = linked && !parts.tree().nodes[named].inactive && !parts.tree().policies[named].has_checks;
  if (parts.usage.enabled()) track_local_queue(parts, id);
  if (moves && linked) {
    // Straight to the ready list, whether backing off or of a blocked shape, as in Kueue.
    for_each_workload([&](WorkloadId each) {
      if (!eligible(parts.workloads[each], parts.reserved(each))) return;
      place_in_queue(parts, each, group_for(parts, each), !parts.workloads.aside_until(each));
    });
  } else if (places_change) {
    for_each_workload([&](WorkloadId each) { update_if_queued(parts, each); });
  }
}

template <Domain D>
void mark_workloads_due(Parts<D>& parts, LocalQueueId id) {
  parts.local_queues.for_each_workload(id, [&](WorkloadId each) { parts.workloads.mark_due(each); });
}

/// Queues that go take their pending workloads out while the old ids still hold.
template <Domain D>
void close_removed_queues(Parts<D>& parts, const Configured<D>& next) {
  parts.local_queues.for_each([&](LocalQueueId id) {
    LocalQueueState& way = parts.local_queues[id];
    if (way.queue == kNone || next.queues.find(way.cluster_queue)) return;
    parts.local_queues.for_each_workload(id, [&](WorkloadId each) { remove_from_queue(parts, each); });
    mark_workloads_due(parts, id);
    way.queue = kNone;
    way.pending = kNone;
  });
  for (const NodeId queue : parts.tree().queue_ids()) {
    if (!next.queues.find(parts.spec(queue).name)) parts.queues.close(parts.cache(), queue);
  }
}

/// For a LocalQueue whose ClusterQueue has changed.
template <Domain D>
void follow_queue(Parts<D>& parts, LocalQueueId id, const QueueDiff& diff) {
  if (diff.regroup) parts.local_queues.for_each_workload(id, [&](WorkloadId each) { update_if_queued(parts, each); });
  if (diff.reconcile) mark_workloads_due(parts, id);
}

template <Domain D>
[[gnu::cold]] void reconfigure(Parts<D>& parts, Revision<D> revision) {
  close_removed_queues(parts, *revision.configured);
  const auto old_objects = parts.data().configured;
  const QuotaTree old_tree = parts.data().adopt(std::move(revision));
  const Configured<D>& objects = *parts.data().configured;
  const ConfigDiff<D> diff({*old_objects, old_tree}, {objects, parts.tree()}, parts.queues.requested_retries());

  parts.queues.adopt(
      parts.tree(), [&](NodeId queue) { return diff[queue].former; }, groups_of_trees(objects, parts.tree()));
  parts.calm.disturb_all();
  for (const NodeId queue : parts.tree().queue_ids()) {
    if (diff[queue].next_generation) parts.queues.next_generation(queue);
    if (diff[queue].retry) parts.queues.request_retry(queue);
    changed_in(parts, queue);
  }
  retry_for_topologies(parts, *old_objects);
  parts.local_queues.for_each([&](LocalQueueId id) {
    link_local_queue(parts, id);
    const NodeId queue = parts.local_queues[id].queue;
    if (queue != kNone) follow_queue(parts, id, diff[queue]);
  });
}

/// A queue of the node's tree that the queue manager knows already, or none.
template <Domain D>
[[nodiscard]] NodeId known_queue_near(const Parts<D>& parts, NodeId node) {
  const NodeId root = parts.tree().nodes[node].root;
  NodeId queue = parts.tree().first_queue(root);
  while (queue != kNone && parts.queues.pending_id(queue) == kNone) queue = parts.tree().next_queue(queue, root);
  return queue;
}

/// `reconfigure` for a batch that leaves every id as it is. It costs by what the batch touches.
template <Domain D>
void amend(Parts<D>& parts, const Amendment<D>& amendment) {
  const std::vector<AmendedNode<D>> changes = parts.data().amend(amendment);
  const Configuration<D> now{*parts.data().configured, parts.tree()};
  bool shares_machines = false;
  for (const AmendedNode<D>& change : changes) {
    if (!change.added) continue;
    parts.queues.add_queue(now.tree, change.node, known_queue_near(parts, change.node));
    shares_machines |= uses_topology(now.objects, change.node);
  }
  if (shares_machines) parts.queues.regroup(now.tree, groups_of_trees(now.objects, now.tree));

  for (const AmendedNode<D>& change : changes) {
    const QueueDiff diff = change.old_queue ? compare_specs(*change.old_queue, now, change.node) : kNewQueue;
    const NodeId root = now.tree.nodes[change.node].root;
    const NodeId member = known_queue_near(parts, change.node);
    if (diff.next_generation) parts.queues.next_tree_generation(root);
    parts.queues.note_amendment();
    parts.queues.request_retry(member);
    parts.calm.disturb(root);
    changed_in(parts, member);
    if (!now.tree.nodes[change.node].is_queue) continue;
    parts.local_queues.for_each_naming(now.tree.name_of(change.node), [&](LocalQueueId id) {
      link_local_queue(parts, id);
      if (parts.local_queues[id].queue != kNone) follow_queue(parts, id, diff);
    });
  }
}

}  // namespace allot::detail
