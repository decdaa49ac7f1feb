// The library's questions about placement, compiled once for the Kubernetes domain.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "allot/kube/domain.hpp"
#include "allot/policy/decide.hpp"
#include "allot/policy/placement_report.hpp"
#include "allot/quota/state.hpp"

namespace allot::cli {

/// Absent unless the flavor has a topology that exists.
[[nodiscard]] std::optional<TopologySurvey> survey_flavor(const State<kube::Domain>& state, std::string_view flavor);

/// Why the pod sets have no place, each on the flavor at its position. Absent if they have one.
[[nodiscard]] std::optional<PlacementFailure> why_not_placed(const State<kube::Domain>& state,
                                                             const Workload<kube::Domain>& workload,
                                                             std::span<const std::string> flavors,
                                                             const PlacementOptions& options = {});

/// As if it were the only head of `queue`.
[[nodiscard]] Decision<kube::Domain> decide_alone(const State<kube::Domain>& state, Workload<kube::Domain> workload,
                                                  const std::string& queue, Time now, Scratch& scratch);

}  // namespace allot::cli
