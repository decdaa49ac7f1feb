// Scenario files: docs/scenarios.md.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/queues.hpp"
#include "allot/kube/api/topology.hpp"
#include "allot/kube/workload.hpp"

#include "reader/text/diagnostics.hpp"
#include "reader/text/input.hpp"

namespace allot::cli {

inline constexpr std::int64_t kScenarioVersion = 1;

enum class Op : std::uint8_t {
  kApply,
  kCycle,
  kTick,
  kRelease,
  kFinish,
  kDelete,
  kSetActive,
  kSetPriority,
  kResize,
  kReclaimPods,
  kSetCheck,
  kSetCluster,
  kSetPodsReady,
  kRemoveNode,
  kRemovePod,
  kFailNode,
};

struct RecordedPodSet {
  std::string name{};
  std::int32_t count = 0;
  Labels flavors{};                              ///< By resource.
  std::optional<TopologyAssignment> topology{};  ///< Its domains are sorted by their values.

  friend bool operator==(const RecordedPodSet&, const RecordedPodSet&) = default;
};

/// An event in the file's own words. What it does not have is empty.
struct RecordedEvent {
  std::string type{};
  std::string workload{};
  std::string reason{};
  std::string preemption{};
  std::string by{};
  std::string cause{};
  std::string cluster_queue{};
  std::string cluster_name{};
  std::vector<RecordedPodSet> pod_sets{};
  std::optional<std::int64_t> past_seconds{};

  friend bool operator==(const RecordedEvent&, const RecordedEvent&) = default;
};

using ScenarioObject = std::variant<kube::Namespace, kube::Topology, kube::ResourceFlavor, kube::AdmissionCheck,
                                    kube::Cohort, kube::ClusterQueue, kube::LocalQueue>;

/// What an operation says beyond its workload. Each field belongs to the operations named with it.
struct Operands {
  std::vector<ScenarioObject> objects{};    ///< `apply`: in the order of the variant, then of the file.
  std::vector<kube::Node> nodes{};          ///< `apply`: after `objects`.
  std::vector<kube::Pod> pods{};            ///< `apply`: after `nodes`.
  std::vector<kube::Workload> workloads{};  ///< `apply`: last.
  std::string name{};                       ///< `remove`, `failNode`: the node's, or the pod's `namespace/name`.
  bool active = false;                      ///< `setActive`
  bool ready = false;                       ///< `setPodsReady`
  std::int32_t priority = 0;                ///< `setPriority`
  std::vector<PodSetCount> counts{};        ///< `resize`, `reclaimPods`
  std::string check{};                      ///< `setCheck`
  CheckState state = CheckState::kPending;  ///< `setCheck`
  std::optional<Seconds> requeue_after{};   ///< `setCheck`
  std::vector<PodSetUpdate> updates{};      ///< `setCheck`
  std::string cluster_name{};               ///< `setCluster`
};

struct Step {
  Op op = Op::kTick;
  std::uint32_t line = 0;
  Time at{};               ///< The scenario's start plus the step's `at`.
  std::string workload{};  ///< Of an operation on one: `namespace/name`.
  /// Null for `cycle`, `tick`, `release`, `finish` and `delete`, which nearly all steps of a long run are.
  std::shared_ptr<const Operands> with{};
  std::vector<RecordedEvent> events{};  ///< What was recorded.
};

struct Scenario {
  std::string name{};
  std::string file{};
  std::uint32_t line = 0;
  Time start{};
  kube::Configuration config{};
  std::vector<Step> steps{};
  bool omits_waits = false;
};

using ScenarioHandler = std::function<void(Scenario&&)>;

/// Hands over each scenario as soon as it is read, unless it has an error. `path` is a file, a folder or `-`.
void read_scenarios(const std::string& path, const ScenarioHandler& handler, Diagnostics& diagnostics);
void read_scenarios(Input input, const ScenarioHandler& handler, Diagnostics& diagnostics);

}  // namespace allot::cli
