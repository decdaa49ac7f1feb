#include "commands/explain/report/report.hpp"

#include <algorithm>

#include "compiled/analysis.hpp"

namespace allot::cli::explaining {

ExplainReport make_report(const kube::Cluster& cluster, const Recorder<Kube>& recorder, const SettleOptions& settle) {
  ExplainOptions options;
  options.settle.checks_ready = settle.checks_ready;
  options.settle.max_cycles = std::min(options.settle.max_cycles, settle.max_cycles);
  ExplainReport report{cluster, *explain(recorder, options), cluster.scheduler().configuration()};
  report.kube_remedies = find_kube_remedies(report, options.settle);
  report.placement = find_placement_facts(report);
  return report;
}

}  // namespace allot::cli::explaining
