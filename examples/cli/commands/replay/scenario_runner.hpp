// Plays the steps of a scenario on a scheduler, for `allot replay` and the trace benchmark.
#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "compiled/cluster.hpp"
#include "reader/scenario/scenario.hpp"

namespace allot::cli {

class ScenarioRunner {
 public:
  explicit ScenarioRunner(const Scenario& scenario) : cluster_(scenario.config) {}

  /// Hands the step's events to `observer`.
  template <Observer<kube::Domain> O>
  Result<> play(const Step& step, O& observer) {
    if (step.op == Op::kCycle) {
      scheduler().cycle(step.at, observer);
      return {};
    }
    Result<> result = change(step);
    scheduler().advance(step.at, observer);
    return result;
  }

  [[nodiscard]] Scheduler<kube::Domain>& scheduler() { return cluster_.scheduler(); }

 private:
  Result<> change(const Step& step) {
    switch (step.op) {
      case Op::kApply:
        return apply(*step.with, step.at);
      case Op::kRelease:
        return release(step);
      case Op::kFinish:
        return scheduler().finish(step.workload, step.at);
      case Op::kDelete:
        return scheduler().erase(step.workload, step.at);
      case Op::kSetActive:
        return scheduler().set_active(step.workload, step.with->active, step.at);
      case Op::kSetPriority:
        return scheduler().set_priority(step.workload, step.with->priority, step.at);
      case Op::kResize:
        return scheduler().resize(step.workload, step.with->counts, step.at);
      case Op::kReclaimPods:
        return scheduler().set_reclaimable(step.workload, step.with->counts, step.at);
      case Op::kSetCheck:
        return scheduler().set_check(step.workload, step.with->check, step.with->state, step.at,
                                     step.with->requeue_after, step.with->updates);
      case Op::kSetCluster:
        return scheduler().set_cluster(step.workload, step.with->cluster_name, step.at);
      case Op::kSetPodsReady:
        return scheduler().set_pods_ready(step.workload, step.with->ready, step.at);
      case Op::kRemoveNode:
        return scheduler().remove_machine(step.with->name, step.at);
      case Op::kRemovePod:
        return scheduler().remove_machine_use(step.with->name, step.at);
      case Op::kFailNode:
        return scheduler().fail_machine(step.with->name, step.at);
      case Op::kCycle:
      case Op::kTick:
        break;
    }
    return {};
  }

  // On a cluster, pods that go away from a workload that is not evicted change nothing either.
  Result<> release(const Step& step) {
    Result<> result = scheduler().release(step.workload, step.at);
    return result || result.error().code == ErrorCode::kWrongState ? Result<>() : result;
  }

  Result<> apply(const Operands& with, Time at) {
    Result<> result;
    scheduler().together([&] {
      if (!with.objects.empty()) {
        std::vector<kube::Object> objects;
        objects.reserve(with.objects.size());
        for (const ScenarioObject& object : with.objects) {
          std::visit([&](const auto& typed) { objects.emplace_back(typed); }, object);
        }
        result = cluster_.configure(std::move(objects), at);
      }
      for (auto node = with.nodes.begin(); result && node != with.nodes.end(); ++node) {
        result = scheduler().set_machine(kube::to_model(*node), at);
      }
      for (auto pod = with.pods.begin(); result && pod != with.pods.end(); ++pod) {
        const std::optional<MachineUse> use = kube::machine_use(*pod, cluster_.catalog());
        result = use ? scheduler().set_machine_use(*use, at)
                     : scheduler().remove_machine_use(kube::key_of(pod->metadata), at);
      }
      if (result) result = cluster_.submit_all(with.workloads, at);
    });
    return result;
  }

  kube::Cluster cluster_;
};

}  // namespace allot::cli
