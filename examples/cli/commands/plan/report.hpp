// What happened while the waves were played, and how each workload ended up: all that `plan` prints.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "commands/plan/reasons.hpp"
#include "output/json_writer.hpp"
#include "output/table.hpp"
#include "reader/scenario/scenario.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {

struct WaveReport {
  static constexpr std::size_t kMostListed = 20;  ///< Of each type of event.

  std::map<EventType, std::size_t> counts{};
  std::vector<RecordedEvent> listed{};
};

struct Evictions {
  std::size_t count = 0;
  std::string reason{};  ///< Of the last one, like the next two.
  std::string preemption{};
  std::string by{};
};

struct PlanReport {
  std::vector<WaveReport> waves{};
  absl::flat_hash_map<std::string, Evictions> evictions{};
  absl::flat_hash_map<std::string, std::bitset<16>> changes{};  ///< Each workload's types of event. Only for text.
  std::vector<std::string> events{};                            ///< As JSON, and only for `-o json`.
};

/// What Kueue would leave in a job's spec.
struct StartedJob {
  struct Part {
    std::string name{};  ///< Of the replicated job, or `main`.
    std::int32_t parallelism = 0;
    Labels node_selector{};
    std::vector<kube::Toleration> tolerations{};
  };

  const InputObject* job = nullptr;
  bool suspend = true;
  std::string managed_by{};
  std::vector<Part> parts{};
  std::string error{};  ///< Why it cannot start although it is admitted.
};

struct PodSetOutcome {
  std::string name{};
  std::int32_t count = 0;  ///< As admitted, or else as requested.
  std::int32_t requested = 0;
  std::vector<Charge> charges{};  ///< Without flavors if it holds no quota.
  std::optional<TopologyAssignment> placement{};
  DelayedPlacement delayed = DelayedPlacement::kNone;
};

struct WorkloadOutcome {
  std::string key{};
  std::string owner{};
  const InputObject* item = nullptr;
  Phase phase = Phase::kPending;
  Reason reason{};
  std::string local_queue{};
  std::string cluster_queue{};
  std::int32_t priority = 0;
  std::vector<PodSetOutcome> pod_sets{};
  bool holds_quota = false;
  std::vector<CheckStatus> checks{};
  std::string cluster{};
  std::string replaces{};
  std::optional<Seconds> time_left{};
  const Evictions* evictions = nullptr;
  std::optional<StartedJob> job{};
};

/// Of all workloads and stuck jobs, sorted.
[[nodiscard]] std::vector<std::string> all_keys(const WaveRunner& runner);
[[nodiscard]] std::vector<PodSetOutcome> pod_set_outcomes(const KubeWorkload& workload, const Status& status);
/// One at a time: there may be a million.
void for_each_outcome(const WaveRunner& runner, const PlanReport& plan, std::span<const std::string> keys,
                      const std::function<void(const WorkloadOutcome&)>& visit);

void print_changes(const WaveRunner& runner, const PlanReport& plan, std::ostream& out);
/// Without `all`, a large input's workloads that are finished or unchanged are only counted.
void print_outcomes(const WaveRunner& runner, const PlanReport& plan, bool all, std::ostream& out);
/// Empty unless one of them is on a topology.
[[nodiscard]] TextTable list_placements(const WaveRunner& runner, std::span<const std::string> keys);
void print_plan_json(const WaveRunner& runner, const PlanReport& plan, std::ostream& out);
void write_event(JsonWriter& json, std::size_t wave, const RecordedEvent& event, bool awaits_retry);

}  // namespace allot::cli
