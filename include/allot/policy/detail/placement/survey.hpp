// A pool and a failed placement, in names and figures. These look at every machine.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/policy/detail/placement/placer.hpp"
#include "allot/policy/placement_report.hpp"

namespace allot::detail {

/// `objection(machine)` judges those that belong to the pool.
template <class Judge>
[[nodiscard]] std::vector<ExcludedMachines> list_excluded(const MachineStore& store, const Pool& pool,
                                                          const Judge& objection) {
  std::map<std::pair<Exclusion, std::string>, std::vector<std::string>> names;
  for (const MachineId id : store.inventory().ids()) {
    const Machine* machine = store.inventory()[id].machine.get();
    if (machine == nullptr) continue;
    std::optional<Objection> why = pool.mismatch(*machine);
    if (!why && machine->health != MachineHealth::kReady) why = Objection{Exclusion::kNotReady};
    if (!why && !machine->schedulable) why = Objection{Exclusion::kUnschedulable};
    if (!why) why = objection(*machine);
    if (why) names[{why->reason, why->subject}].push_back(machine->name);
  }
  std::vector<ExcludedMachines> result;
  result.reserve(names.size());
  for (auto& [why, machines] : names) {
    std::sort(machines.begin(), machines.end());
    result.push_back({{why.first, why.second}, std::move(machines)});
  }
  return result;
}

[[nodiscard]] inline std::uint32_t stated_depth(const Pool& pool) {
  return pool.leaf_depth() - (pool.spec().level_added ? 1 : 0);
}

inline DomainRoom survey_domain(const MachineStore& store, const Pool& pool,
                                const std::map<std::string, MachineResourceId>& resources, DomainId domain,
                                std::uint32_t depth) {
  DomainRoom result{.value = pool.value(domain), .machines = pool.machines(domain).size()};
  result.resources.reserve(resources.size());
  for (const auto& [name, resource] : resources) {
    ResourceRoom& sum = result.resources.emplace_back(ResourceRoom{name});
    if (result.machines == 0) continue;
    for (const MachineId machine : pool.machines(domain)) {
      for (const MachineAmount& each : store.inventory()[machine].machine->offered) {
        if (each.resource == resource) sum.capacity = plus(sum.capacity, each.amount);
      }
    }
    const Amount unplaced = pool.room(Occupancy::kEmpty).amounts().at(resource, domain);
    const Amount left = pool.room(Occupancy::kPresent).amounts().at(resource, domain);
    sum.others = minus(sum.capacity, unplaced);
    sum.placed = minus(unplaced, left);
    sum.free = std::max<Amount>(left, 0);
  }
  for (const DomainId child : pool.children(domain)) {
    DomainRoom below = survey_domain(store, pool, resources, child, depth + 1);
    if (below.machines == 0) continue;
    result.machines += below.machines;
    for (std::size_t index = 0; index < resources.size(); ++index) {
      for (const auto field :
           {&ResourceRoom::capacity, &ResourceRoom::others, &ResourceRoom::placed, &ResourceRoom::free}) {
        result.resources[index].*field = plus(result.resources[index].*field, below.resources[index].*field);
      }
    }
    if (depth < stated_depth(pool)) result.children.push_back(std::move(below));
  }
  return result;
}

[[nodiscard]] inline TopologySurvey survey(const MachineStore& store, const Pool& pool) {
  std::map<std::string, MachineResourceId> resources;
  for (const DomainId leaf : pool.leaves()) {
    for (const MachineId machine : pool.machines(leaf)) {
      for (const MachineAmount& each : store.inventory()[machine].machine->offered) {
        if (each.resource == kPodSlots && each.amount == kUnlimitedPods) continue;
        resources.try_emplace(store.resources()[each.resource], each.resource);
      }
    }
  }
  return {.topology = pool.spec().topology.name,
          .levels = {pool.levels().begin(), pool.levels().begin() + stated_depth(pool)},
          .all = survey_domain(store, pool, resources, Pool::kRoot, 0),
          .excluded = list_excluded(store, pool, [](const Machine& /*machine*/) { return std::nullopt; })};
}

/// What is known at once. Requires the overlay as the failed attempt left it.
[[nodiscard]] inline PlacementFailure describe_failure(Placer& placer, Occupancy occupancy) {
  const Gang& gang = *placer.failed().gang;
  const Pool& pool = placer.room().store().pools()[gang.pool];
  PlacementFailure failure{.pod_set = gang.pod_set, .flavor = pool.spec().flavor, .wanted = placer.failed().count};
  if (gang.required && gang.named_depth != 0) failure.level = pool.levels()[gang.named_depth - 1];
  if (!placer.can_try(gang)) {
    const bool empty = gang.well_formed(pool) && !pool.has_machines();
    failure.fault = empty ? PlacementFault::kNoMachines : PlacementFault::kBadRequest;
    return failure;
  }
  DomainCounts& counts = placer.room().counts(placer.query(occupancy));
  if (Packer::has_room(counts, gang, placer.slices())) failure.fault = PlacementFault::kNoLeader;
  failure.total = counts.holds(Pool::kRoot).slices * counts.slice_size();
  return failure;
}

inline void add_levels(const DomainCounts& counts, const Gang& gang, PlacementFailure& failure) {
  const Pool& pool = counts.pool();
  failure.held = failure.total;
  for (std::uint32_t depth = 1; depth <= stated_depth(pool); ++depth) {
    LevelFit& fit = failure.levels.emplace_back(LevelFit{pool.levels()[depth - 1]});
    DomainId best = kNone;
    counts.find_domains(depth, 0, [&](DomainId domain) {
      const Holds holds = counts.holds(domain);
      const std::int64_t pods = depth <= counts.slice_depth() ? holds.slices * counts.slice_size() : holds.pods;
      if (pods > fit.pods) std::tie(best, fit.pods) = std::pair(domain, pods);
      return false;
    });
    if (best != kNone) fit.domain = pool.path(best);
    if (gang.required && depth == gang.named_depth) failure.held = fit.pods;
  }
}

template <Domain D>
void explain_failure(Placer& placer, Occupancy occupancy, std::span<const ResourceAmount> requests,
                     PlacementFailure& failure) {
  const Gang& gang = *placer.failed().gang;
  const MachineStore& store = placer.room().store();
  const Pool& pool = store.pools()[gang.pool];
  const auto objection = [&](const Machine& machine) -> std::optional<Objection> {
    if (!pool.by_machine()) return std::nullopt;
    return gang.filter ? gang.filter->objection(machine) : MachineRules<D>::objection({}, machine);
  };
  failure.excluded = list_excluded(store, pool, objection);
  if (placer.can_try(gang)) add_levels(placer.room().counts(placer.query(occupancy)), gang, failure);
  for (const auto& [resource, amount] : requests) {
    if (amount > 0) failure.resources.push_back({resource, amount});
  }
  for (const DomainId leaf : pool.leaves()) {
    if (pool.machines(leaf).empty() || objection(*store.inventory()[pool.machines(leaf)[0]].machine)) continue;
    for (std::size_t index = 0; index < failure.resources.size(); ++index) {
      const Amount left = placer.room().room(occupancy, {gang.pool, leaf}, gang.footprint[index].resource);
      ResourceFit& fit = failure.resources[index];
      fit.free = plus(fit.free, std::max<Amount>(left, 0));
      fit.most_on_one = std::max(fit.most_on_one, left);
    }
  }
}

}  // namespace allot::detail
