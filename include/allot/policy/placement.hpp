// Placement as pure functions: where pods would run, why they cannot, and what room a topology has. None looks at
// quota.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/policy/decide.hpp"
#include "allot/policy/detail/placement/survey.hpp"
#include "allot/policy/placement_report.hpp"

namespace allot {

/// Places each pod set on the flavor at its position, at its full count. One whose flavor is empty or missing from
/// the list, or that has no pods, is left out and gets an empty assignment. One without a request may go anywhere.
template <Domain D>
[[nodiscard]] PlacementResult place(const State<D>& state, const Workload<D>& workload,
                                    std::span<const std::string> flavors, Scratch& scratch,
                                    const PlacementOptions& options = {}) {
  const detail::StateData<D>& stored = detail::Access::inner(state);
  const detail::MachineStore& store = stored.cache.machines();
  if (!detail::check_pod_sets(workload.pod_sets)) return {.failure = PlacementFailure{PlacementFault::kBadRequest}};
  const detail::ScratchLease lease(scratch);
  auto& memory = detail::Access::inner(scratch);
  detail::Placer& placer = memory.assigner.topology.placer;
  placer.begin(store, stored.options.improvements);
  memory.gangs.assign(workload.pod_sets.size(), {});
  for (std::size_t index = 0; index < workload.pod_sets.size() && index < flavors.size(); ++index) {
    const std::int32_t count = effective_count(workload.pod_sets[index]);
    if (flavors[index].empty() || count == 0) continue;
    const detail::PoolId pool = store.pools().find(flavors[index]);
    if (pool == detail::kNone) return {.failure = PlacementFailure{PlacementFault::kNoTopology, index, flavors[index]}};
    detail::make_gang(store, pool, stored.configured->flavors.find(flavors[index])->traits, workload.pod_sets, index,
                      {}, memory.gangs[index]);
    placer.want(memory.gangs[index], count);
  }

  PlacementResult result;
  const auto occupancy = options.on_empty_machines ? detail::Occupancy::kEmpty : detail::Occupancy::kPresent;
  memory.placed.clear();
  if (placer.attempt(occupancy, &memory.placed)) {
    result.pod_sets.resize(workload.pod_sets.size());
    for (const detail::PlacedPodSet& each : memory.placed.pod_sets) {
      result.pod_sets[each.pod_set] = store.spell(memory.placed, each, true);
    }
  } else {
    const auto& requests = detail::machine_requests(workload.pod_sets[placer.failed().gang->pod_set]);
    result.failure = detail::describe_failure(placer, occupancy);
    if (options.explain) detail::explain_failure<D>(placer, occupancy, requests, *result.failure);
  }
  placer.room().roll_back(0);
  return result;
}

/// All pod sets on one flavor.
template <Domain D>
[[nodiscard]] PlacementResult place(const State<D>& state, const Workload<D>& workload, std::string_view flavor,
                                    Scratch& scratch, const PlacementOptions& options = {}) {
  return place(state, workload, std::vector<std::string>(workload.pod_sets.size(), std::string(flavor)), scratch,
               options);
}

/// With a `Scratch` of its own, which costs a look at every machine.
template <Domain D>
[[nodiscard]] PlacementResult place(const State<D>& state, const Workload<D>& workload, std::string_view flavor,
                                    const PlacementOptions& options = {}) {
  Scratch scratch;
  return place(state, workload, flavor, scratch, options);
}

/// Absent unless the flavor and its topology exist.
template <Domain D>
[[nodiscard]] std::optional<TopologySurvey> survey_topology(const State<D>& state, std::string_view flavor) {
  const detail::MachineStore& store = detail::Access::inner(state).cache.machines();
  const detail::PoolId pool = store.pools().find(flavor);
  return pool == detail::kNone ? std::nullopt : std::optional(detail::survey(store, store.pools()[pool]));
}

}  // namespace allot
