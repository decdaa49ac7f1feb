// What follows from a change of configuration (docs/rules/cycle.md 1.1, 7 and 8).
#pragma once

#include <algorithm>
#include <memory>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

/// The configuration before a batch, and what the batch means for each tree and queue.
template <Domain D>
struct Engine<D>::Upheaval {
  static constexpr std::uint8_t kAgesMemory = 1;
  static constexpr std::uint8_t kRetries = 2;

  std::shared_ptr<const Catalog<D>> catalog;
  Layout layout;
  std::vector<std::uint8_t> old_trees;  // by root
  std::vector<std::uint8_t> new_trees;
  std::vector<Id> old_queue;  // by new queue
  std::vector<bool> wakes;

  void mark_old(Id node, std::uint8_t what) {
    if (node != kNone) old_trees[layout.nodes[node].root] |= what;
  }
};

template <Domain D>
Result<> Engine<D>::apply(const CohortTree<D>& batch) {
  auto revision = books().revise(batch);
  if (!revision) return revision.error();
  if (auto result = check_local_queues(batch); !result) return result;
  apply_namespaces(batch);
  if (revision->catalog) reconfigure(std::move(*revision));
  apply_local_queues(batch);
  apply_priority_classes(batch);
  return {};
}

template <Domain D>
void Engine<D>::set_options(const Options& settings) {
  if (options() == settings) return;
  edit_books().options = settings;
  reconfigure({books().catalog, *LayoutBuilder<>::build(*books().catalog)});
  for (const DeferredTurn<D>& turn : std::exchange(deferred_, {})) records_[turn.head.slot].deferred = false;
  for (const Id slot : slots()) {
    forget_scans(slot);
    sync_holder(slot);
    if (pending_.filed(slot)) offer(slot, false);
    wake(slot);
  }
  for (Id queue = 0; queue < layout().queue_count(); ++queue) request_retry(queue);
}

template <Domain D>
CohortTree<D> Engine<D>::configuration() const {
  CohortTree<D> tree = state_.configuration();
  tree.namespaces = namespaces_.contents();
  tree.priority_classes = priority_classes_.contents();
  for (Id id = 0; id < routes_.end(); ++id) {
    const Route& way = routes_[id];
    if (way.exists && !way.direct) tree.local_queues.push_back({way.ns, way.name, way.cluster_queue, way.stop_policy});
  }
  std::sort(tree.local_queues.begin(), tree.local_queues.end(),
            [](const LocalQueue& a, const LocalQueue& b) { return std::tie(a.ns, a.name) < std::tie(b.ns, b.name); });
  return tree;
}

template <Domain D>
Result<> Engine<D>::check_local_queues(const CohortTree<D>& batch) const {
  return check_each("local_queues", batch.local_queues, [&](const LocalQueue& queue) -> Result<> {
    const Id id = routes_.find(queue.ns, queue.name, false);
    if (id == kNone || !routes_[id].exists || routes_[id].cluster_queue == queue.cluster_queue) return {};
    return Error{ErrorCode::kWrongState, "cluster_queue",
                 "cannot change from " + in_quotes(routes_[id].cluster_queue) + "; remove the LocalQueue first"};
  });
}

template <Domain D>
bool Engine<D>::serves(Id queue, std::string_view ns) const {
  const Namespace* known = namespaces_.find(ns);
  const auto& selector = spec(queue).namespace_selector;
  return known ? Namespaces<D>::admits(selector, ns, known->labels) : Namespaces<D>::admits(selector, ns, Labels());
}

template <Domain D>
void Engine<D>::apply_namespaces(const CohortTree<D>& batch) {
  for (const Namespace& updated : batch.namespaces) {
    const Namespace* known = namespaces_.find(updated.name);
    if (known ? *known == updated : updated.labels.empty()) continue;
    for (Id queue = 0; queue < layout().queue_count(); ++queue) {
      const bool admits = Namespaces<D>::admits(spec(queue).namespace_selector, updated.name, updated.labels);
      if (admits && !serves(queue, updated.name)) request_retry(queue);
    }
  }
  bool changed = namespaces_.put(batch.namespaces);
  changed |= namespaces_.remove(batch.removed, ObjectKind::kNamespace);
  for (Id id = 0; changed && id < routes_.end(); ++id) {
    if (routes_[id].in_use) link(id);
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
void Engine<D>::apply_local_queues(const CohortTree<D>& batch) {
  const auto change = [&](Id id, bool exists, const LocalQueue& queue) {
    Route& way = routes_[id];
    if (way.exists == exists && way.stop_policy == queue.stop_policy) return;
    way.exists = exists;
    way.stop_policy = queue.stop_policy;
    way.cluster_queue = queue.cluster_queue;
    link(id);
    for_each_on_route(id, [&](Id slot) { wake(slot); });
    routes_.drop_if_unused(id);
  };
  // By name, or the order of the events would depend on that of the batch.
  for (const LocalQueue* queue : by_namespace_and_name(batch.local_queues)) {
    const Id id = routes_.find(queue->ns, queue->name, false);
    change(id == kNone ? routes_.add(queue->ns, queue->name, false) : id, true, *queue);
  }
  for (const ObjectName* object : by_namespace_and_name(batch.removed)) {
    const Id id = object->kind == ObjectKind::kLocalQueue ? routes_.find(object->ns, object->name, false) : kNone;
    if (id != kNone) change(id, false, {});
  }
}

template <Domain D>
void Engine<D>::apply_priority_classes(const CohortTree<D>& batch) {
  std::vector<std::optional<std::int32_t>> values;
  for (const PriorityClass& updated : batch.priority_classes) {
    const PriorityClass* known = priority_classes_.find(updated.name);
    const Id id = class_names_.find(updated.name);
    if (id == kNone || (known && *known == updated)) continue;
    values.resize(class_names_.size());
    values[id] = updated.value;
  }
  priority_classes_.put(batch.priority_classes);
  priority_classes_.remove(batch.removed, ObjectKind::kPriorityClass);
  if (values.empty()) return;
  for (const Id slot : slots()) {
    const Id id = records_[slot].priority_class;
    if (id == kNone || !values[id] || records_[slot].priority == *values[id]) continue;
    set_priority(slot, *values[id]);
    note(EventType::kUpdated, slot);
  }
}

template <Domain D>
[[gnu::cold]] void Engine<D>::reconfigure(typename Books<D>::Revision revision) {
  // The queues that go take their pending workloads out first, while the old numbering still holds.
  for (Id id = 0; id < routes_.end(); ++id) {
    Route& way = routes_[id];
    if (way.line == kNone || revision.catalog->queues.find(way.cluster_queue)) continue;
    way.line = way.queue = kNone;
    for_each_on_route(id, [&](Id slot) {
      leave(slot);
      wake(slot);
    });
  }
  for (Id queue = 0; queue < layout().queue_count(); ++queue) {
    if (!revision.catalog->queues.find(spec(queue).name))
      pending_.close_line(ledger(), std::exchange(line_of_[queue], kNone));
  }

  Upheaval change;
  change.catalog = books().catalog;
  change.layout = edit_books().adopt(std::move(revision));
  ++revision_;
  change.old_trees.resize(change.layout.nodes.size());
  change.new_trees.resize(layout().nodes.size());
  for (const Id root : retries_) change.mark_old(root, Upheaval::kRetries);
  retries_.clear();
  for (Id queue = 0; queue < line_of_.size(); ++queue) {
    if (line_of_[queue] == kNone) change.mark_old(queue, Upheaval::kAgesMemory);
  }
  compare_cohorts(change);
  for (Id queue = 0; queue < layout().queue_count(); ++queue) compare_queue(change, queue);
  carry_lines_over(change);

  for (Id id = 0; id < routes_.end(); ++id) {
    if (!routes_[id].in_use) continue;
    link(id);
    if (routes_[id].line == kNone) continue;
    const Id queue = routes_[id].queue;
    const Id old = change.old_queue[queue];
    if (old != kNone && change.catalog->queues[old].preemption != spec(queue).preemption) refile_route(id);
    if (change.wakes[queue]) for_each_on_route(id, [&](Id slot) { wake(slot); });
  }
}

template <Domain D>
void Engine<D>::compare_cohorts(Upheaval& change) const {
  const Shelf<Cohort>& old = change.catalog->cohorts;
  const Shelf<Cohort>& present = books().catalog->cohorts;
  for (Id position = 0; position < present.size(); ++position) {
    const Cohort& cohort = present[position];
    if (old.find(cohort.name) == &cohort) continue;
    change.mark_old(change.layout.find_cohort(cohort.name), Upheaval::kAgesMemory);
    change.new_trees[layout().nodes[layout().find_cohort(cohort.name)].root] |=
        Upheaval::kAgesMemory | Upheaval::kRetries;
  }
  for (Id position = 0; position < old.size(); ++position) {
    if (!present.find(old[position].name))
      change.mark_old(change.layout.find_cohort(old[position].name), Upheaval::kAgesMemory);
  }
}

template <Domain D>
void Engine<D>::compare_queue(Upheaval& change, Id queue) const {
  const ClusterQueue<D>& present = spec(queue);
  const TreeNode& node = layout().nodes[queue];
  const Id id = change.old_queue.emplace_back(change.catalog->queues.position(present.name));
  std::uint8_t& tree = change.new_trees[node.root];
  if (id == kNone) {
    tree |= Upheaval::kAgesMemory | Upheaval::kRetries;
    change.wakes.push_back(true);
    return;
  }
  const ClusterQueue<D>& old = change.catalog->queues[id];
  change.wakes.push_back(old.stop_policy != present.stop_policy || old.checks != present.checks ||
                         change.catalog->queues.leaving(id) != books().catalog->queues.leaving(queue) ||
                         change.layout.policies[id].has_multi_cluster_check !=
                             layout().policies[queue].has_multi_cluster_check);
  if (&old != &present) {
    tree |= Upheaval::kRetries;
    const bool alone_in_implicit_cohort = node.parent != kNone && !books().catalog->cohorts.find(present.cohort) &&
                                          layout().nodes[node.parent].first_child == queue &&
                                          node.next_sibling == kNone;
    if (old.cohort != present.cohort || old.resource_groups != present.resource_groups || alone_in_implicit_cohort) {
      tree |= Upheaval::kAgesMemory;
      change.mark_old(id, Upheaval::kAgesMemory);
    }
  } else if (change.layout.nodes[id].inactive && !node.inactive) {
    change.mark_old(id, Upheaval::kRetries);
  }
  for (const ResourceGroup& group : old.resource_groups) {
    for (const FlavorQuotas& listed : group.flavors) {
      const Flavor<D>* was = change.catalog->flavors.find(listed.flavor);
      if (was && was != books().catalog->flavors.find(listed.flavor)) change.mark_old(id, Upheaval::kRetries);
    }
  }
}

template <Domain D>
void Engine<D>::carry_lines_over(const Upheaval& change) {
  const std::vector<Id> old_lines = std::exchange(line_of_, {});
  retry_requested_.assign(layout().nodes.size(), 0);
  calm_since_.assign(layout().nodes.size(), ++disturbances_);
  for (Id queue = 0; queue < layout().queue_count(); ++queue) {
    const Id old = change.old_queue[queue];
    line_of_.push_back(old == kNone ? pending_.lines.acquire() : old_lines[old]);
    std::uint8_t effects = change.new_trees[layout().nodes[queue].root];
    if (old != kNone) effects |= change.old_trees[change.layout.nodes[old].root];
    if ((effects & Upheaval::kAgesMemory) != 0) ++pending_.lines[line_of_[queue]].generation;
    if ((effects & Upheaval::kRetries) != 0) request_retry(queue);
    changed_in(queue);
  }
  pending_.renumber(ledger(), line_of_);
}

// Brings a route up to date with its LocalQueue, its ClusterQueue and its namespace.
template <Domain D>
[[gnu::noinline]] void Engine<D>::link(Id route_id) {
  Route& way = routes_[route_id];
  const Id queue = way.running() ? layout().find_queue(way.cluster_queue) : kNone;
  const Id line = queue < layout().queue_count() ? line_of_[queue] : kNone;
  const bool accepted = line != kNone && serves(queue, way.ns);
  way.queue = line == kNone ? kNone : queue;
  way.plain = line != kNone && !layout().nodes[queue].inactive && !layout().policies[queue].has_checks;
  const bool acceptance_changed = std::exchange(way.accepted, accepted) != accepted;
  if (std::exchange(way.line, line) == line) {
    if (acceptance_changed) refile_route(route_id);
    return;
  }
  // Straight to the ready list, whether held back or of a blocked shape, as in Kueue.
  for_each_on_route(route_id, [&](Id slot) {
    leave(slot);
    if (line != kNone && eligible(records_[slot], holder_id(slot))) file(slot, bucket_for(slot), true);
  });
}

template <Domain D>
void Engine<D>::refile_route(Id route_id) {
  for_each_on_route(route_id, [&](Id slot) {
    if (pending_.filed(slot)) offer(slot, false);
  });
}

template <Domain D>
void Engine<D>::remove_vacated_queues() {
  // Taking queues away cannot break a limit, so this cannot be refused.
  auto revision = books().revise({.removed = std::exchange(vacated_, {})});
  if (revision->catalog) reconfigure(std::move(*revision));
}

}  // namespace allot::detail
