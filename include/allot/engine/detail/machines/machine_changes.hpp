// What follows when a machine, or somebody else's pod, comes, changes or goes (docs/rules/topology.md 10 and 11).
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/engine/detail/workloads/transitions.hpp"
#include "allot/policy/detail/placement/gang.hpp"

namespace allot::detail {

/// `concerns(queue)` says whether the queue's tree is retried.
template <Domain D, class Concerns>
void retry_for_machines(Parts<D>& parts, const Concerns& concerns) {
  for (const NodeId queue : parts.tree().queue_ids()) {
    if (!concerns(queue)) continue;
    parts.queues.request_retry(queue);
    parts.queues.rouse(queue);
    if (parts.tree().policies[queue].has_topology_flavor) parts.calm.disturb(parts.tree().nodes[queue].root);
  }
}

template <Domain D>
void retry_active_queues(Parts<D>& parts) {
  retry_for_machines(parts, [&](NodeId queue) { return !parts.tree().nodes[queue].inactive; });
}

/// After a batch, for the topologies and topology flavors that it has brought.
template <Domain D>
void retry_for_topologies(Parts<D>& parts, const Configured<D>& before) {
  const Configured<D>& now = *parts.data().configured;
  bool changed = false;
  for (const FlavorId id : now.flavors.ids()) {
    const Flavor<D>& flavor = now.flavors[id];
    if (flavor.topology.empty()) continue;
    changed |= before.flavors.find(flavor.name) != &flavor;
    if (before.topologies.find(flavor.topology) || !now.topologies.find(flavor.topology)) continue;
    retry_for_machines(parts,
                       [&](NodeId queue) { return lists_flavor(parts.spec(queue).resource_groups, flavor.name); });
  }
  if (changed) retry_active_queues(parts);
}

/// Those that run there by a placement of their own, and have not been evicted.
template <Domain D>
[[nodiscard]] std::vector<WorkloadId> workloads_on(const Parts<D>& parts, SiteId site) {
  std::vector<WorkloadId> found;
  if (site == kNone) return found;
  const MachineStore& store = parts.cache().machines();
  for (const ReservationId tenant : store.pools().site(site).tenants) {
    const Reservation& held = parts.cache().reservation(tenant);
    if (held.admitted && !held.evicted && placed_on(*store.placed(tenant), site)) found.push_back(held.workload);
  }
  std::sort(found.begin(), found.end(), [&](WorkloadId a, WorkloadId b) { return parts.cache().uid_before(a, b); });
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

/// Whether the pod set, one of its flavors or a check tolerates the taint for good.
template <Domain D>
[[nodiscard]] bool outlasts(const Parts<D>& parts, WorkloadId id, std::size_t position,
                            const Labels::value_type& taint) {
  const PodSet<D>& pod_set = parts.workloads.pod_sets(id).pod_sets[position];
  const std::vector<PodSetUpdate> updates = updates_for(pod_set, parts.workloads.checks(id), false);
  return std::ranges::any_of(parts.reservation(id).quotas, [&](const ReservedQuota& quota) {
    const Flavor<D>* flavor = parts.data().configured->flavors.find(parts.tree().flavor_of(quota.cell));
    if (quota.pod_set != position || flavor == nullptr) return false;
    auto filter = MachineRules<D>::machine_filter(pod_set.constraints, flavor->traits, updates);
    if (!filter) filter = MachineRules<D>::machine_filter(pod_set.constraints, flavor->traits, {});
    return filter && MachineRules<D>::tolerates_for_good(*filter, taint.first, taint.second);
  });
}

template <Domain D>
[[nodiscard]] bool unfit(const Parts<D>& parts, WorkloadId id, const Machine& machine, SiteId site) {
  if (machine.health != MachineHealth::kReady) return true;
  const Placed& placed = *parts.cache().machines().placed(parts.data().reservation_of(id));
  return std::ranges::any_of(placed.pod_sets, [&](const PlacedPodSet& pod_set) {
    return placed.pods_on(pod_set, site) > 0 && !std::ranges::all_of(machine.taints, [&](const auto& taint) {
             return outlasts(parts, id, pod_set.pod_set, taint);
           });
  });
}

/// Marks the machine as unhealthy, or with an empty name lifts the mark. Only one machine is replaced at a time.
template <Domain D>
void mark_unhealthy(Parts<D>& parts, WorkloadId id, const std::string& machine) {
  std::string& noted = parts.workloads.edit_extras(id).unhealthy_machine;
  if (noted == machine) return;
  if (noted.empty() || machine.empty()) {
    noted = machine;
    parts.add_event(EventType::kUpdated, id);
  } else {
    evict(parts, id, {.reason = EvictionReason::kNodeFailures});
  }
  on_update(parts, id);
}

/// `site` is that of the machine called `name`. With `pods_ended`, being unfit makes it unhealthy.
template <Domain D>
void judge_health(Parts<D>& parts, std::string_view name, SiteId site, bool pods_ended) {
  const Machine* machine = parts.cache().machines().machine(name);
  for (const WorkloadId id : workloads_on(parts, site)) {
    const std::string& stated = parts.cache().machines().pools().site(site).values[0];
    const bool noted = unhealthy_site(parts, id) == site;
    if (machine == nullptr || machine->health == MachineHealth::kLost) {
      mark_unhealthy(parts, id, stated);
    } else if (pods_ended) {
      if (unfit(parts, id, *machine, site)) mark_unhealthy(parts, id, stated);
    } else if (noted && !unfit(parts, id, *machine, site)) {
      mark_unhealthy(parts, id, "");
    }
  }
}

template <Domain D>
void set_machine(Parts<D>& parts, Machine machine) {
  MachineStore& store = parts.data().cache.edit_machines();
  const std::string name = machine.name;
  const bool open = open_to_all<D>(machine);
  if (store.set_machine(std::move(machine), open)) retry_active_queues(parts);
  judge_health(parts, name, store.site_of(name), false);
}

template <Domain D>
void remove_machine(Parts<D>& parts, std::string_view name) {
  MachineStore& store = parts.data().cache.edit_machines();
  const SiteId site = store.site_of(name);
  if (store.remove_machine(name)) retry_active_queues(parts);
  judge_health(parts, name, site, false);
}

/// For a machine on which somebody else has made room, or none.
template <Domain D>
void retry_users_of(Parts<D>& parts, MachineId relieved) {
  if (relieved == kNone) return;
  const MachineStore& store = parts.cache().machines();
  retry_for_machines(parts, [&](NodeId queue) {
    return parts.tree().policies[queue].has_topology_flavor &&
           std::ranges::any_of(store.inventory()[relieved].leaves, [&](const PoolLeaf& each) {
             return lists_flavor(parts.spec(queue).resource_groups, store.pools()[each.pool].spec().flavor);
           });
  });
}

}  // namespace allot::detail
