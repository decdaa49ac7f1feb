// Making the edits of a remedy.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "allot/analysis/explanation.hpp"
#include "allot/engine/scheduler.hpp"

namespace allot::detail {

template <class List>
[[nodiscard]] auto* find_named(List& objects, std::string_view name) {
  const auto found = std::ranges::find_if(objects, [&](const auto& object) { return object.name == name; });
  return found == objects.end() ? nullptr : &*found;
}

template <class List>
[[nodiscard]] auto* find_local_queue(List& queues, std::string_view ns, std::string_view name) {
  const auto found = std::ranges::find_if(queues, [&](const LocalQueue& q) { return q.ns == ns && q.name == name; });
  return found == queues.end() ? nullptr : &*found;
}

[[nodiscard]] inline bool lists(const ResourceGroup& group, std::string_view flavor) {
  return std::ranges::find(group.flavors, flavor, &FlavorQuotas::flavor) != group.flavors.end();
}

[[nodiscard]] inline bool covers(const ResourceGroup& group, std::string_view resource) {
  const std::vector<Quota>& quotas = group.flavors.front().quotas;
  return std::ranges::find(quotas, resource, &Quota::resource) != quotas.end();
}

[[nodiscard]] inline Error nothing_to_edit() {
  return {ErrorCode::kNotFound, "edit", "names something that is absent"};
}

template <Domain D>
bool edit_quota(const Edit<D>& edit, std::vector<ResourceGroup>& groups) {
  for (ResourceGroup& group : groups) {
    const auto row = std::ranges::find(group.flavors, edit.flavor, &FlavorQuotas::flavor);
    if (row == group.flavors.end()) continue;
    const auto quota = std::ranges::find(row->quotas, edit.resource, &Quota::resource);
    if (quota == row->quotas.end()) return false;
    if (edit.kind == EditKind::kNominalQuota) quota->nominal = edit.to;
    if (edit.kind == EditKind::kBorrowingLimit) quota->borrowing_limit = edit.to;
    if (edit.kind == EditKind::kLendingLimit) quota->lending_limit = edit.to;
    return true;
  }
  return false;
}

template <Domain D>
bool list_flavor(const Edit<D>& edit, std::vector<ResourceGroup>& groups) {
  const auto group = std::ranges::find_if(groups, [&](const ResourceGroup& g) { return covers(g, edit.resource); });
  if (group == groups.end()) return false;
  FlavorQuotas row{edit.flavor};
  for (const Quota& quota : group->flavors.front().quotas) row.quotas.push_back({quota.resource});
  group->flavors.push_back(std::move(row));
  return true;
}

template <Domain D>
void cover_resource(const Edit<D>& edit, std::vector<ResourceGroup>& groups) {
  auto group = std::ranges::find_if(groups, [&](const ResourceGroup& g) { return lists(g, edit.flavor); });
  if (group == groups.end()) group = groups.insert(group, ResourceGroup{{FlavorQuotas{edit.flavor}}});
  for (FlavorQuotas& row : group->flavors) row.quotas.push_back({edit.resource});
}

template <Domain D>
bool edit_queue(const Edit<D>& edit, ClusterQueue<D>& queue) {
  using enum EditKind;
  if (edit.kind <= kLendingLimit) return edit_quota(edit, queue.resource_groups);
  if (edit.kind == kListFlavor) return list_flavor(edit, queue.resource_groups);
  if (edit.kind == kCoverResource) cover_resource(edit, queue.resource_groups);
  if (edit.kind == kWithinClusterQueue) queue.preemption.within_cluster_queue = edit.policy;
  if (edit.kind == kReclaimWithinCohort) queue.preemption.reclaim_within_cohort = edit.policy;
  if (edit.kind == kBorrowWithinCohort) queue.preemption.borrow_within_cohort = edit.policy;
  if (edit.kind == kNoPriorityThreshold) queue.preemption.max_priority_threshold.reset();
  if (edit.kind == kBestEffortFifo) queue.strategy = QueueingStrategy::kBestEffortFifo;
  if (edit.kind == kResume) queue.stop_policy = StopPolicy::kNone;
  return true;
}

template <Domain D>
bool edit_cohort(const Edit<D>& edit, Cohort& cohort) {
  if (edit.kind != EditKind::kDetach) return edit_quota(edit, cohort.resource_groups);
  cohort.parent.clear();
  for (ResourceGroup& group : cohort.resource_groups) {
    for (FlavorQuotas& row : group.flavors) {
      for (Quota& quota : row.quotas) quota.borrowing_limit = quota.lending_limit = std::nullopt;
    }
  }
  return true;
}

/// The batch's copy of the object, made from `known` at first need.
template <class Object>
[[nodiscard]] Object* draft(std::vector<Object>& batch, const std::vector<Object>& known, std::string_view name) {
  if (Object* drafted = find_named(batch, name)) return drafted;
  const Object* original = find_named(known, name);
  return original == nullptr ? nullptr : &batch.emplace_back(*original);
}

/// Adds an edit of the configuration `known` to `batch`. Returns whether it found what to edit.
template <Domain D>
bool add_to_batch(const Edit<D>& edit, const CohortTree<D>& known, CohortTree<D>& batch) {
  const ObjectName& object = edit.object;
  if (object.kind == ObjectKind::kClusterQueue) {
    ClusterQueue<D>* queue = draft(batch.queues, known.queues, object.name);
    return queue != nullptr && edit_queue(edit, *queue);
  }
  if (object.kind == ObjectKind::kCohort) {
    Cohort* cohort = draft(batch.cohorts, known.cohorts, object.name);
    return cohort != nullptr && edit_cohort(edit, *cohort);
  }
  if (object.kind == ObjectKind::kFlavor) {
    batch.flavors.emplace_back().name = object.name;
  } else if (object.kind == ObjectKind::kAdmissionCheck) {
    const AdmissionCheck* check = find_named(known.checks, object.name);
    batch.checks.push_back({object.name, true, check != nullptr ? check->kind : CheckKind::kOther});
  } else {
    const LocalQueue* queue = find_local_queue(known.local_queues, object.ns, object.name);
    batch.local_queues.push_back(queue != nullptr ? *queue : LocalQueue{object.ns, object.name, edit.target});
    batch.local_queues.back().stop_policy = StopPolicy::kNone;
  }
  return true;
}

[[nodiscard]] constexpr bool edits_configuration(EditKind kind) { return kind <= EditKind::kDetach; }

template <Domain D>
Result<> edit_workload(Scheduler<D>& scheduler, const typename D::Key& key, const Edit<D>& edit) {
  std::optional<Workload<D>> workload = scheduler.workload(key);
  if (!workload) return nothing_to_edit();
  if (edit.kind == EditKind::kMove) workload->local_queue = edit.object.name;
  if (edit.kind == EditKind::kUngate) workload->gated = false;
  if (PodSet<D>* pod_set = find_named(workload->pod_sets, edit.target); pod_set && edit.kind == EditKind::kRequest) {
    for (ResourceAmount& request : pod_set->requests) {
      if (request.resource == edit.resource) request.amount = edit.to;
    }
  }
  return scheduler.update(*workload, scheduler.now());
}

template <Domain D>
Result<> undo_and_redo(Scheduler<D>& scheduler, const Edit<D>& edit, const CohortTree<D>& known) {
  CohortTree<D> away;
  CohortTree<D> back;
  if (!add_to_batch(edit, known, back)) return nothing_to_edit();
  if (edit.kind == EditKind::kRecreate) {
    away.removed.push_back(edit.object);
  } else {
    away = back;
    for (ClusterQueue<D>& queue : away.queues) queue.weight = queue.weight == 1.0 ? 2.0 : 1.0;
  }
  if (auto result = scheduler.apply(away, scheduler.now()); !result) return result;
  return scheduler.apply(back, scheduler.now());
}

template <Domain D>
Result<> make_edit(Scheduler<D>& scheduler, const typename D::Key& key, const Edit<D>& edit) {
  const Time now = scheduler.now();
  switch (edit.kind) {
    case EditKind::kRetry:
    case EditKind::kRecreate:
      return undo_and_redo(scheduler, edit, scheduler.configuration());
    case EditKind::kPriority:
      // The slices of a job share its priority, so one never comes to outrank the one that it succeeds.
      if (const auto workload = scheduler.workload(key); workload && workload->replaces)
        static_cast<void>(scheduler.set_priority(*workload->replaces, static_cast<std::int32_t>(edit.to), now));
      return scheduler.set_priority(key, static_cast<std::int32_t>(edit.to), now);
    case EditKind::kCount:
      return scheduler.resize(key, {{edit.target, static_cast<std::int32_t>(edit.to)}}, now);
    case EditKind::kReactivate:
      return scheduler.set_active(key, true, now);
    case EditKind::kPassCheck:
      return scheduler.set_check(key, edit.target, CheckState::kReady, now);
    case EditKind::kWait:
      scheduler.advance(Time{Seconds{edit.to}}, [](const Event<D>& /*event*/) {});
      return {};
    case EditKind::kEnd:
    case EditKind::kAwait:
      for (const auto& other : edit.workloads) {
        if (auto result = scheduler.finish(other, now); !result) return result;
      }
      return {};
    default:
      return edit_workload(scheduler, key, edit);
  }
}

/// Edits of the configuration that stand together go in one batch. `known` is the configuration before them all.
template <Domain D>
Result<> make_edits(Scheduler<D>& scheduler, const typename D::Key& key, const std::vector<Edit<D>>& edits,
                    const CohortTree<D>& known) {
  CohortTree<D> batch;
  for (auto edit = edits.begin(); edit != edits.end(); ++edit) {
    Result<> result;
    if (!edits_configuration(edit->kind)) {
      result = make_edit(scheduler, key, *edit);
    } else if (!add_to_batch(*edit, known, batch)) {
      result = nothing_to_edit();
    } else if (edit + 1 == edits.end() || !edits_configuration(edit[1].kind)) {
      result = scheduler.apply(batch, scheduler.now());
    }
    if (!result) return result;
  }
  return {};
}

}  // namespace allot::detail
