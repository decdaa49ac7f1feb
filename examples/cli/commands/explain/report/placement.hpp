// Why a workload's pods have no place on the nodes, or where they run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "allot/analysis/explain_records.hpp"
#include "allot/policy/placement_report.hpp"

#include "output/json_writer.hpp"

namespace allot::cli::explaining {

struct ExplainReport;

/// On the flavors that its scan chose. Each failure is absent if the pods would have a place then.
struct PlacementFacts {
  std::optional<PlacementFailure> now{};
  std::optional<PlacementFailure> on_empty_nodes{};
  std::optional<PlacementFailure> after_evictions{};
  std::vector<std::string> evictable{};  ///< All that it may preempt, if they are few.
  std::vector<ResourceAmount> freed{};   ///< The quota that they hold on the flavor.
  std::size_t nodes = 0;                 ///< That count for the flavor.
};

[[nodiscard]] PlacementFacts find_placement_facts(const ExplainReport& report);

/// For the summary of `Cause::kNoPlacement`.
[[nodiscard]] std::string no_placement(const ExplainReport& report);
[[nodiscard]] std::string placement_advice(const ExplainReport& report);
/// Why the topology of the flavor, or its lack of one, rules the pod set out. Empty if it does not.
[[nodiscard]] std::string topology_exclusion(const ExplainReport& report, const FlavorRecord& flavor);
/// For the summary: idle quota on a flavor of its own queue that is ruled out so. Empty, or it begins with `; `.
[[nodiscard]] std::string idle_on_other_kind(const ExplainReport& report);
[[nodiscard]] std::vector<std::string> placement_lines(const ExplainReport& report);
void write_placement_facts(JsonWriter& json, const ExplainReport& report);

}  // namespace allot::cli::explaining
