// Comparing two configurations, and what their nodes use.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/analysis/detail/diff/side.hpp"
#include "allot/analysis/detail/explain/loans.hpp"
#include "allot/quota/views.hpp"

namespace allot::detail {

template <Domain D>
[[nodiscard]] std::optional<Node> find_node(const State<D>& state, const ObjectName& name) {
  return name.kind == ObjectKind::kCohort ? state.cohort(name.name) : state.queue(name.name);
}

/// Either object may be null. `node` is what it is afterwards.
template <class Object>
[[nodiscard]] std::vector<QuotaChange> changed_quotas(const Object* from, const Object* to, std::optional<Node> node) {
  std::map<std::pair<std::string_view, std::string_view>, QuotaChange> pairs;
  for (const auto& [object, side] : {std::pair{from, &QuotaChange::from}, {to, &QuotaChange::to}}) {
    if (object == nullptr) continue;
    for (const ResourceGroup& group : object->resource_groups) {
      for (const FlavorQuotas& row : group.flavors) {
        for (const Quota& quota : row.quotas) pairs[{row.flavor, quota.resource}].*side = quota;
      }
    }
  }
  std::vector<QuotaChange> changes;
  for (const auto& [pair, change] : pairs) {
    if (change.from == change.to) continue;
    const std::optional<QuotaFigures> figures = node ? node->quota(pair.first, pair.second) : std::nullopt;
    changes.push_back(
        {std::string(pair.first), std::string(pair.second), change.from, change.to, figures ? figures->used : 0});
  }
  return changes;
}

template <Domain D>
[[nodiscard]] std::vector<ObjectChange> changed_objects(const DiffSide<D>& before, const DiffSide<D>& after) {
  std::vector<ObjectChange> changes;
  const auto compare_list = [&]<class Object>(ObjectKind kind, std::vector<Object> CohortTree<D>::* list) {
    std::map<std::pair<std::string_view, std::string_view>, std::pair<const Object*, const Object*>> versions;
    const auto versions_of = [&](const Object& object) -> auto& {
      if constexpr (requires { object.ns; }) {
        return versions[{object.ns, object.name}];
      } else {
        return versions[{"", object.name}];
      }
    };
    for (const Object& object : before.configuration().*list) versions_of(object).first = &object;
    for (const Object& object : after.configuration().*list) versions_of(object).second = &object;
    for (const auto& [address, both] : versions) {
      const auto [from, to] = both;
      if (from != nullptr && to != nullptr && *from == *to) continue;
      ObjectChange& change = changes.emplace_back();
      change.object = {kind, std::string(address.second), std::string(address.first)};
      if (from == nullptr) change.kind = ChangeKind::kAdded;
      if (to == nullptr) change.kind = ChangeKind::kRemoved;
      if constexpr (requires(Object node) { node.resource_groups; })
        change.quotas = changed_quotas(from, to, find_node(after.scheduler().state(), change.object));
    }
  };
  compare_list(ObjectKind::kFlavor, &CohortTree<D>::flavors);
  compare_list(ObjectKind::kCohort, &CohortTree<D>::cohorts);
  compare_list(ObjectKind::kClusterQueue, &CohortTree<D>::queues);
  compare_list(ObjectKind::kAdmissionCheck, &CohortTree<D>::checks);
  compare_list(ObjectKind::kLocalQueue, &CohortTree<D>::local_queues);
  compare_list(ObjectKind::kNamespace, &CohortTree<D>::namespaces);
  compare_list(ObjectKind::kPriorityClass, &CohortTree<D>::priority_classes);
  compare_list(ObjectKind::kTopology, &CohortTree<D>::topologies);
  return changes;
}

/// The most that the node could be given. A queue borrows nothing of a pair that it does not list.
template <Domain D>
[[nodiscard]] Amount reach_of(const DiffSide<D>& side, const Node& node, const QuotaFigures& quota) {
  const std::vector<ClusterQueue<D>>& all = side.configuration().queues;
  const auto queue = std::ranges::lower_bound(all, node.name(), std::less(), &ClusterQueue<D>::name);
  if (!node.is_queue() || queue == all.end() || queue->name != node.name()) return quota.potential;
  for (const ResourceGroup& group : queue->resource_groups) {
    const auto row = std::ranges::find(group.flavors, quota.flavor, &FlavorQuotas::flavor);
    if (row != group.flavors.end() && std::ranges::count(row->quotas, quota.resource, &Quota::resource) > 0)
      return quota.potential;
  }
  return 0;
}

template <Domain D>
void gather_overuses(const DiffSide<D>& before, const DiffSide<D>& after, const Node& node,
                     std::vector<Overuse>& overuses) {
  if (node.under_cycle()) return;
  const ObjectName name = object_name(node);
  const std::optional<Node> earlier = find_node(before.scheduler().state(), name);
  for (const QuotaFigures& quota : node.quotas()) {
    const Amount limit = reach_of(after, node, quota);
    if (quota.used <= limit) continue;
    const std::optional<QuotaFigures> was = earlier ? earlier->quota(quota.flavor, quota.resource) : std::nullopt;
    if (!was || minus(quota.used, limit) > minus(was->used, reach_of(before, *earlier, *was)))
      overuses.push_back({name, std::string(quota.flavor), std::string(quota.resource), quota.used, limit});
  }
  for (const Node& child : children(node)) gather_overuses(before, after, child, overuses);
}

template <Domain D>
[[nodiscard]] std::vector<Overuse> new_overuses(const DiffSide<D>& before, const DiffSide<D>& after) {
  std::vector<Overuse> overuses;
  for (const Node& root : roots(after.scheduler().state())) gather_overuses(before, after, root, overuses);
  return overuses;
}

}  // namespace allot::detail
