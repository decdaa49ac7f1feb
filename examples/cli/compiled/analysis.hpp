// `explain`, `forecast`, `lint` and `compare` for the Kubernetes domain. They are compiled once, in analysis.cpp.
#pragma once

#include <functional>

#include "allot/analysis/diff.hpp"
#include "allot/analysis/explain.hpp"
#include "allot/analysis/lint.hpp"

#include "engine.hpp"

namespace allot {

extern template Result<Explanation<kube::Domain>> explain(const Recorder<kube::Domain>&, const ExplainOptions&);
extern template std::optional<Forecast<kube::Domain>> forecast(cli::KubeScheduler, const std::string&,
                                                               const std::function<Result<>(cli::KubeScheduler&)>&,
                                                               const SettleOptions&);
extern template std::vector<LintFinding> lint(const State<kube::Domain>&, const LintOptions&);
extern template std::optional<LintFinding> lint(const State<kube::Domain>&, const Workload<kube::Domain>&,
                                                const LintOptions&);
extern template Difference<kube::Domain> compare(const Settled<kube::Domain>&, const Settled<kube::Domain>&,
                                                 const std::vector<Event<kube::Domain>>&, const LintOptions&);

}  // namespace allot
