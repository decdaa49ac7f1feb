// Machines, the levels that group them, and where a pod set runs among them (docs/topology.md).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/model/domain.hpp"
#include "allot/model/reasons.hpp"

namespace allot {

/// A level that needs no label: a machine's value for it is its name.
inline constexpr std::string_view kMachineLevel = "machine";

/// Groups machines into domains by their labels, such as blocks of racks of machines. Its levels cannot change.
struct Topology {
  std::string name{};
  std::vector<std::string> levels{};  ///< Label keys, widest first.
  /// The level whose domains are single machines. It may only be the last, and need not be among `levels`.
  std::string machine_level{kMachineLevel};

  bool operator==(const Topology&) const = default;
};

enum class MachineHealth : std::uint8_t {
  kReady = 0,
  kNotReady = 1,  ///< It takes no new pods. Those that it has run on until `Scheduler::fail_machine`.
  kLost = 2,      ///< Its pods are gone, as if it had been removed.
};

/// Kubernetes' Node.
struct Machine {
  std::string name{};
  Labels labels{};
  std::vector<ResourceAmount> capacity{};  ///< Without an entry for `pods`, their number has no limit.
  MachineHealth health = MachineHealth::kReady;
  bool schedulable = true;
  Labels taints{};      ///< What keeps pods away, in the domain's own words.
  std::string notes{};  ///< No decision reads it, but a change of it gives parked workloads another try.

  bool operator==(const Machine&) const = default;
};

/// Somebody else's pod: it takes room on a machine, and no quota. The machine need not exist yet.
struct MachineUse {
  std::string name{};
  std::string machine{};
  std::vector<ResourceAmount> requests{};

  bool operator==(const MachineUse&) const = default;
};

/// The pods form slices of `size`, each within one domain of `level`.
struct SliceLayer {
  std::string level{};
  std::int32_t size = 1;

  bool operator==(const SliceLayer&) const = default;
};

/// How close together a pod set's pods must be (docs/rules/topology.md 2).
struct TopologyRequest {
  std::string required{};               ///< All within one domain of this level.
  std::string preferred{};              ///< The same if possible, else within a wider one, else anywhere.
  std::optional<bool> unconstrained{};  ///< Anywhere, using up the scraps first.
  std::vector<SliceLayer> slices{};     ///< Up to three layers, outermost first.
  /// Pod sets of one group get the same flavors, with or without a topology. Of two, the smaller is the leader.
  std::string group{};

  /// Whether it asks for a topology flavor. A group alone does not.
  [[nodiscard]] bool is_explicit() const {
    return !required.empty() || !preferred.empty() || unconstrained.has_value() || !slices.empty();
  }

  bool operator==(const TopologyRequest&) const = default;
};

struct DomainAssignment {
  std::vector<std::string> values{};  ///< One for each of the assignment's levels.
  std::int32_t count = 0;

  bool operator==(const DomainAssignment&) const = default;
};

/// A placement: where the pods of one pod set run.
struct TopologyAssignment {
  std::vector<std::string> levels{};        ///< The topology's, or its machine level alone if it ends with that.
  std::vector<DomainAssignment> domains{};  ///< In the order of the topology, which is that of the pods' ranks.

  bool operator==(const TopologyAssignment&) const = default;
};

/// Kueue's `delayedTopologyRequest`: the machines may not exist until the admission checks are ready.
enum class DelayedPlacement : std::uint8_t { kNone = 0, kPending = 1, kReady = 2 };

/// What an admission check adds to the constraints of one pod set. It counts while the check is ready.
struct PodSetUpdate {
  std::string pod_set{};  ///< Empty: all.
  Labels machine_labels{};
  std::string more{};  ///< Whatever else, in the domain's own encoding.

  bool operator==(const PodSetUpdate&) const = default;
};

/// Why a machine does not count for a flavor, or for a pod set on it.
enum class Exclusion : std::uint8_t {
  kOtherFlavor = 0,  ///< It lacks one of the flavor's `machine_labels`.
  kMissingLevel = 1,
  kNotReady = 2,
  kUnschedulable = 3,
  kTaint = 4,
  kSelector = 5,
  kAffinity = 6,
};

template <>
struct detail::Spelling<Exclusion> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"OtherFlavor", "MissingLevel", "NotReady", "Unschedulable", "Taint", "Selector", "Affinity"});
};

struct Objection {
  Exclusion reason = Exclusion::kSelector;
  std::string subject{};  ///< The label or taint at fault, if it is a single one.

  bool operator==(const Objection&) const = default;
};

}  // namespace allot
