// The scheduler's events in the words of the scenario format (docs/scenarios.md).
#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "allot/engine/scheduler.hpp"
#include "allot/kube/domain.hpp"

#include "reader/scenario/scenario.hpp"

namespace allot::cli {

/// Nothing for an event that the format does not have.
[[nodiscard]] inline std::optional<RecordedEvent> to_recorded(const Event<kube::Domain>& event) {
  if (event.type() == EventType::kUpdated) return std::nullopt;
  RecordedEvent result{.type = std::string(to_string(event.type())), .workload = event.workload()};
  if (event.by() != nullptr) result.by = *event.by();
  if (const auto reason = event.wait_reason()) result.reason = to_string(*reason);
  if (const auto past = event.past_runtime()) result.past_seconds = past->count();
  if (event.type() == EventType::kDeactivated) result.cause = to_string(*event.cause());
  if (const auto eviction = event.eviction()) {
    result.reason = to_string(*eviction);
    if (eviction->preemption) result.preemption = to_string(*eviction->preemption);
  }
  if (const auto admission = event.admission()) {
    result.cluster_queue = admission->queue;
    result.cluster_name = event.cluster();
    for (const PodSetAssignment& pod_set : admission->pod_sets) {
      Labels& flavors = result.pod_sets.emplace_back(RecordedPodSet{pod_set.name, pod_set.count}).flavors;
      for (const Charge& charge : pod_set.charges) flavors[charge.resource] = charge.flavor;
    }
  }
  return result;
}

[[nodiscard]] inline nlohmann::ordered_json to_json(const RecordedEvent& event) {
  nlohmann::ordered_json result;
  for (const auto& [field, text] : {std::pair{"type", &event.type},
                                    {"workload", &event.workload},
                                    {"reason", &event.reason},
                                    {"preemption", &event.preemption},
                                    {"by", &event.by},
                                    {"cause", &event.cause},
                                    {"clusterQueue", &event.cluster_queue},
                                    {"clusterName", &event.cluster_name}}) {
    if (!text->empty()) result[field] = *text;
  }
  for (const RecordedPodSet& pod_set : event.pod_sets) {
    result["podSets"].push_back({{"name", pod_set.name}, {"count", pod_set.count}, {"flavors", pod_set.flavors}});
  }
  if (event.past_seconds) result["pastSeconds"] = *event.past_seconds;
  return result;
}

}  // namespace allot::cli
