// The scheduler's events in the words of the scenario format (docs/scenarios.md).
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "allot/engine/scheduler.hpp"
#include "allot/kube/domain.hpp"

#include "reader/scenario/scenario.hpp"

namespace allot::cli {

[[nodiscard]] inline RecordedPodSet to_recorded(const PodSetAssignment& pod_set, bool with_quota) {
  RecordedPodSet result{.name = pod_set.name, .topology = pod_set.placement};
  if (result.topology) std::ranges::sort(result.topology->domains, {}, &DomainAssignment::values);
  if (!with_quota) return result;
  result.count = pod_set.count;
  for (const Charge& charge : pod_set.charges) result.flavors[charge.resource] = charge.flavor;
  return result;
}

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
    const bool reserves = event.type() == EventType::kReserved;
    if (reserves) result.cluster_queue = admission->queue;
    result.cluster_name = event.cluster();
    for (const PodSetAssignment& pod_set : admission->pod_sets) {
      if (reserves || pod_set.placement) result.pod_sets.push_back(to_recorded(pod_set, reserves));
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
    nlohmann::ordered_json& entry = result["podSets"].emplace_back();
    entry["name"] = pod_set.name;
    if (event.type == "reserved") {
      entry["count"] = pod_set.count;
      entry["flavors"] = pod_set.flavors;
    }
    if (!pod_set.topology) continue;
    entry["topology"]["levels"] = pod_set.topology->levels;
    nlohmann::ordered_json& domains = entry["topology"]["domains"] = nlohmann::ordered_json::array();
    for (const auto& [values, count] : pod_set.topology->domains)
      domains.push_back({{"values", values}, {"count", count}});
  }
  if (event.past_seconds) result["pastSeconds"] = *event.past_seconds;
  return result;
}

}  // namespace allot::cli
