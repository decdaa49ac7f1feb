// Taking over a batch, kind by kind, or new options.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/engine/detail/reconfigure.hpp"
#include "allot/engine/detail/workloads/transitions.hpp"
#include "allot/policy/detail/ordering/entry_processor.hpp"

namespace allot::detail {

/// How the quota tree takes a batch: in place if it can, or else by being built anew.
template <Domain D>
struct CheckedBatch {
  std::optional<Amendment<D>> amendment;
  Revision<D> revision{};
};

/// The half of `apply_batch` that can be refused.
template <Domain D>
[[nodiscard]] Result<CheckedBatch<D>> check_batch(const Parts<D>& parts, const CohortTree<D>& batch) {
  // Each new queue is put in its place among the names, so for many at once it is quicker to start afresh.
  constexpr std::size_t kFewQueues = 256;
  CheckedBatch<D> checked{batch.queues.size() <= kFewQueues ? parts.data().plan_amendment(batch) : std::nullopt};
  if (!checked.amendment) {
    auto revision = parts.data().revise(batch);
    if (!revision) return revision.error();
    checked.revision = std::move(*revision);
  }
  const Result<> result = check_each("local_queues", batch.local_queues, [&](const LocalQueue& queue) -> Result<> {
    const LocalQueueId id = parts.local_queues.find(queue.ns, queue.name, false);
    if (id == kNone) return {};
    const LocalQueueState& old = parts.local_queues[id];
    if (!old.exists || old.cluster_queue == queue.cluster_queue) return {};
    return Error{ErrorCode::kWrongState, "cluster_queue",
                 "cannot change from " + in_quotes(old.cluster_queue) + "; remove the LocalQueue first"};
  });
  if (!result) return result.error();
  return checked;
}

template <Domain D>
void apply_namespaces(Parts<D>& parts, const CohortTree<D>& batch) {
  const auto relink = [&](std::string_view ns) {
    parts.local_queues.for_each_in(ns, [&](LocalQueueId id) { link_local_queue(parts, id); });
  };
  // A paused cycle's heads are told of every retry. Otherwise one matters only where something is parked.
  const bool may_pause = blocks_admission(parts.options());
  for (const Namespace& updated : batch.namespaces) {
    const Labels old = parts.objects.put(updated);
    if (old == updated.labels) continue;
    relink(updated.name);
    if (!may_pause && !parts.queues.any_to_retry()) continue;
    for (const NodeId queue : parts.tree().queue_ids()) {
      if (parts.queues.retry_requested(queue) || (!may_pause && !parts.queues.any_to_retry(queue))) continue;
      const ClusterQueue<D>& spec = parts.spec(queue);
      if (serves(spec, updated.name, updated.labels) && !serves(spec, updated.name, old))
        parts.queues.request_retry(queue);
    }
  }
  for (const ObjectName& object : batch.removed) {
    if (object.kind != ObjectKind::kNamespace) continue;
    parts.objects.remove_namespace(object.name);
    relink(object.name);
  }
}

template <class Object>
[[nodiscard]] std::vector<const Object*> by_namespace_and_name(const std::vector<Object>& objects) {
  std::vector<const Object*> result;
  result.reserve(objects.size());
  for (const Object& object : objects) result.push_back(&object);
  std::sort(result.begin(), result.end(),
            [](const Object* a, const Object* b) { return std::tie(a->ns, a->name) < std::tie(b->ns, b->name); });
  return result;
}

template <Domain D>
void apply_local_queues(Parts<D>& parts, const CohortTree<D>& batch) {
  const auto change = [&](LocalQueueId id, bool exists, const LocalQueue& queue) {
    LocalQueueState& way = parts.local_queues[id];
    way.weight = queue.weight;
    // As in Kubernetes, applying a spec does not erase a status.
    if (!exists || !queue.consumed.empty()) way.consumed = queue.consumed;
    if (way.exists == exists && way.stop_policy == queue.stop_policy) {
      if (parts.usage.enabled()) track_local_queue(parts, id);
      return;
    }
    if (!exists && parts.usage.enabled()) close_account(parts, id);
    way.exists = exists;
    way.stop_policy = queue.stop_policy;
    parts.local_queues.set_cluster_queue(id, queue.cluster_queue);
    link_local_queue(parts, id);
    mark_workloads_due(parts, id);
    parts.local_queues.drop_if_unused(id);
  };
  // By name, or the order of the events would depend on that of the batch.
  for (const LocalQueue* queue : by_namespace_and_name(batch.local_queues)) {
    const LocalQueueId id = parts.local_queues.find(queue->ns, queue->name, false);
    change(id == kNone ? parts.local_queues.add(queue->ns, queue->name, false) : id, true, *queue);
  }
  for (const ObjectName* object : by_namespace_and_name(batch.removed)) {
    if (object->kind != ObjectKind::kLocalQueue) continue;
    if (const LocalQueueId id = parts.local_queues.find(object->ns, object->name, false); id != kNone)
      change(id, false, {});
  }
}

template <Domain D>
void apply_priority_classes(Parts<D>& parts, const CohortTree<D>& batch) {
  IdVector<PriorityClassId, std::optional<std::int32_t>> values;
  for (const PriorityClass& updated : batch.priority_classes) {
    const PriorityClassId id = parts.workloads.class_names().find(updated.name);
    if (parts.objects.put(updated) && id != kNone) values.reach(id) = updated.value;
  }
  for (const ObjectName& object : batch.removed) {
    if (object.kind == ObjectKind::kPriorityClass) parts.objects.remove_priority_class(object.name);
  }
  if (values.empty()) return;
  for (const WorkloadId id : parts.workloads.ids()) {
    const PriorityClassId named = parts.workloads[id].priority_class;
    if (!values.has(named) || !values[named] || parts.workloads[id].priority == *values[named]) continue;
    set_priority(parts, id, *values[named]);
    parts.add_event(EventType::kUpdated, id);
  }
}

/// `checked` is what `check_batch` gave for the parts as they are.
template <Domain D>
void apply_batch(Parts<D>& parts, const CohortTree<D>& batch, CheckedBatch<D> checked) {
  apply_namespaces(parts, batch);
  if (checked.amendment) amend(parts, *checked.amendment);
  if (checked.revision.configured) reconfigure(parts, std::move(checked.revision));
  apply_local_queues(parts, batch);
  apply_priority_classes(parts, batch);
}

template <Domain D>
void apply_options(Parts<D>& parts, const Options& options) {
  StateData<D>& data = parts.data();
  const bool had_accounts = parts.usage.enabled();
  if (!options.admission_fair_sharing) {
    parts.usage = {};
    data.cache.local_queues = {};
  } else if (options.admission_fair_sharing != data.options.admission_fair_sharing) {
    parts.usage.configure(*options.admission_fair_sharing, parts.now);
  }
  data.options = options;
  reconfigure(parts, {data.configured, *QuotaTreeBuilder<>::build(*data.configured, options)});
  for (const WorkloadId id : parts.workloads.ids()) {
    parts.last_assignments.forget(parts.workloads[id].last_assignment);
    sync_reservation(parts, parts.workloads[id], data.reservation_of(id));
    if (parts.usage.enabled() && !had_accounts) track_workload(parts, id, true);
    update_if_queued(parts, id);
    parts.workloads.mark_due(id);
  }
  parts.queues.request_all_retries();
}

template <Domain D>
void remove_drained_queues(Parts<D>& parts) {
  // Taking queues away cannot break a limit, so this cannot be refused.
  auto revision = parts.data().revise({.removed = std::exchange(parts.drained, {})});
  if (revision->configured) reconfigure(parts, std::move(*revision));
}

template <Domain D>
[[nodiscard]] CohortTree<D> configuration_of(const Parts<D>& parts) {
  CohortTree<D> tree = parts.state.configuration();
  parts.objects.list(tree.namespaces, tree.priority_classes);
  parts.local_queues.for_each([&](LocalQueueId id) {
    const LocalQueueState& way = parts.local_queues[id];
    if (!has_account(way)) return;
    tree.local_queues.push_back({way.ns, way.name, way.cluster_queue, way.stop_policy, way.weight,
                                 parts.usage.opened(id) ? parts.usage.account(id).consumed() : way.consumed});
  });
  std::sort(tree.local_queues.begin(), tree.local_queues.end(),
            [](const LocalQueue& a, const LocalQueue& b) { return std::tie(a.ns, a.name) < std::tie(b.ns, b.name); });
  return tree;
}

}  // namespace allot::detail
