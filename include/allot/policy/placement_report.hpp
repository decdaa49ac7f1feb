// What the queries of placement.hpp answer. These structs only ever gain fields at their end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/model/topology.hpp"

namespace allot {

/// Machines that do not count, all for the same reason.
struct ExcludedMachines {
  Objection why{};
  std::vector<std::string> machines{};  ///< By name.

  bool operator==(const ExcludedMachines&) const = default;
};

struct ResourceRoom {
  std::string resource{};
  Amount capacity = 0;
  Amount others = 0;  ///< Taken by other people's pods.
  Amount placed = 0;
  Amount free = 0;  ///< An overbooked machine adds 0.

  bool operator==(const ResourceRoom&) const = default;
};

/// A domain of a topology, with sums over its machines.
struct DomainRoom {
  std::string value{};  ///< Of its level's label.
  std::size_t machines = 0;
  std::vector<ResourceRoom> resources{};  ///< By name. All domains of a survey list the same ones.
  std::vector<DomainRoom> children{};     ///< By value.

  bool operator==(const DomainRoom&) const = default;
};

/// The machines of one flavor.
struct TopologySurvey {
  std::string topology{};
  std::vector<std::string> levels{};
  DomainRoom all{};                          ///< Its children are the domains of the first level.
  std::vector<ExcludedMachines> excluded{};  ///< By reason, then by subject.

  bool operator==(const TopologySurvey&) const = default;
};

/// The domain of one level that holds the most of a pod set's pods. Only whole slices count.
struct LevelFit {
  std::string level{};
  std::vector<std::string> domain{};  ///< Its values, widest first.
  std::int64_t pods = 0;

  bool operator==(const LevelFit&) const = default;
};

/// One resource of a pod set, on the machines that suit it.
struct ResourceFit {
  std::string resource{};
  Amount per_pod = 0;
  Amount free = 0;
  Amount most_on_one = 0;  ///< The most that is free in one domain of the last level.

  bool operator==(const ResourceFit&) const = default;
};

enum class PlacementFault : std::uint8_t {
  kNoRoom = 0,
  kNoTopology = 1,  ///< The flavor or its topology does not exist.
  kNoMachines = 2,  ///< No machine counts for the flavor.
  kBadRequest = 3,  ///< It names a level that the topology lacks, its slices do not nest, or it contradicts itself.
  kNoLeader = 4,    ///< The workers have room, but not beside their leader.
};

/// Why a pod set has no place. The figures count the pod sets that were placed before it.
struct PlacementFailure {
  PlacementFault fault = PlacementFault::kNoRoom;
  std::size_t pod_set = 0;  ///< Of a group, the workers.
  std::string flavor{};
  std::string level{};      ///< One domain of it must hold all the pods. Empty: they may spread.
  std::int64_t wanted = 0;  ///< Pods.
  std::int64_t held = 0;    ///< By the best domain of `level`, or else by all machines.
  std::int64_t total = 0;   ///< By all machines. If that would do, the free room is scattered.
  std::vector<LevelFit> levels{};
  std::vector<ResourceFit> resources{};
  std::vector<ExcludedMachines> excluded{};

  bool operator==(const PlacementFailure&) const = default;
};

/// What `place` answers.
struct PlacementResult {
  std::vector<TopologyAssignment> pod_sets{};  ///< One for each pod set, or none after a failure.
  std::optional<PlacementFailure> failure{};

  bool operator==(const PlacementResult&) const = default;
};

struct PlacementOptions {
  bool on_empty_machines = false;  ///< As if no workload were placed. Other people's pods still count.
  /// Fills in a failure's `held`, `levels`, `resources` and `excluded`, which takes a look at every machine.
  bool explain = true;
};

}  // namespace allot
