// Nodes and placements, in words and in JSON. None of the strings here is printable yet.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/kube/domain.hpp"
#include "allot/policy/placement_report.hpp"
#include "allot/quota/state.hpp"

#include "output/json_writer.hpp"

namespace allot::cli {

inline constexpr std::string_view kEveryLevel = "a node counts only if it has the label of every level";

/// What one domain of a level is called: `node`, or `rack` for `example.com/rack`.
[[nodiscard]] std::string level_noun(std::string_view level);

/// `node-1 and node-2 lack the label example.com/rack`.
[[nodiscard]] std::string describe(const ExcludedMachines& excluded);
void write_excluded(JsonWriter& json, const std::vector<ExcludedMachines>& excluded);

/// `node-1 (2), node-2 (2)`, with the levels that the placement states.
[[nodiscard]] std::string describe(const TopologyAssignment& placement);

/// As Kueue's `topologyAssignment` in v1beta1.
void write_placement(JsonWriter& json, const std::optional<TopologyAssignment>& placement, DelayedPlacement delayed);

/// Spells placements with all their levels, where Kueue records only the host names.
class PlacementWords {
 public:
  explicit PlacementWords(const State<kube::Domain>& state);

  /// `block-1/rack-2: node-1 (2), node-2 (2)`. Empty for a pod set that needs no placement.
  [[nodiscard]] std::string of(const PodSetAssignment& pod_set) const;

 private:
  [[nodiscard]] std::vector<std::string> path_of(const PodSetAssignment& pod_set, const DomainAssignment& domain) const;

  absl::flat_hash_map<std::string, std::vector<std::string>> levels_;  // By flavor.
  absl::flat_hash_map<std::string, Labels> labels_;                    // By host name.
};

}  // namespace allot::cli
