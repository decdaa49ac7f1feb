#include "compiled/analysis.hpp"

namespace allot {

template Result<Explanation<kube::Domain>> explain(const Recorder<kube::Domain>&, const ExplainOptions&);
template std::optional<Forecast<kube::Domain>> forecast(cli::KubeScheduler, const std::string&,
                                                        const std::function<Result<>(cli::KubeScheduler&)>&,
                                                        const SettleOptions&);
template std::vector<LintFinding> lint(const State<kube::Domain>&, const LintOptions&);
template std::optional<LintFinding> lint(const State<kube::Domain>&, const Workload<kube::Domain>&, const LintOptions&);
template Difference<kube::Domain> compare(const Settled<kube::Domain>&, const Settled<kube::Domain>&,
                                          const std::vector<Event<kube::Domain>>&, const LintOptions&);

}  // namespace allot
