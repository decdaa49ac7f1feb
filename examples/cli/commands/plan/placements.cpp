// Where each gang lands.
#include <optional>

#include "commands/plan/report.hpp"
#include "output/machines.hpp"
#include "output/table.hpp"

namespace allot::cli {

TextTable list_placements(const WaveRunner& runner, std::span<const std::string> keys) {
  const KubeScheduler& scheduler = runner.scheduler();
  const PlacementWords words(scheduler.state());
  TextTable table({{"WORKLOAD"}, {"POD SET"}, {"PLACEMENT (PODS)"}});
  for (const std::string& key : keys) {
    const std::optional<Status> status = scheduler.status(key);
    if (!status || !status->admission || status->finished) continue;
    const std::vector<PodSetAssignment>& pod_sets = status->admission->pod_sets;
    for (const PodSetAssignment& pod_set : pod_sets) {
      const std::string where = words.of(pod_set);
      if (!where.empty()) table.row({key, pod_sets.size() > 1 ? pod_set.name : "", where});
    }
  }
  return table;
}

}  // namespace allot::cli
