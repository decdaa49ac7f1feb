// The questions to a `State` of the Kubernetes domain. They are compiled once, in queries.cpp.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "allot/policy/decide.hpp"
#include "allot/policy/earliest_start.hpp"
#include "allot/policy/placement_report.hpp"

#include "engine.hpp"

namespace allot {

extern template Decision<kube::Domain> decide(const State<kube::Domain>&, const Request<kube::Domain>&, Scratch&,
                                              NoHooks&&);
extern template EarliestStart<kube::Domain> earliest_start(const State<kube::Domain>&, const Request<kube::Domain>&,
                                                           Scratch&);

}  // namespace allot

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
