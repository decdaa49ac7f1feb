// Plays the steps of a scenario on a scheduler, for `allot replay` and the trace benchmark.
#pragma once

#include <variant>

#include "allot/engine/scheduler.hpp"
#include "allot/kube/convert.hpp"
#include "allot/kube/convert_status.hpp"

#include "reader/scenario/scenario.hpp"

namespace allot::cli {

class ScenarioRunner {
 public:
  explicit ScenarioRunner(const Scenario& scenario)
      : catalog_(scenario.config), scheduler_(kube::to_options(scenario.config)) {}

  /// Hands the step's events to `observer`.
  template <Observer<kube::Domain> O>
  Result<> play(const Step& step, O& observer) {
    if (step.op == Op::kCycle) {
      scheduler_.cycle(step.at, observer);
      return {};
    }
    Result<> result = change(step);
    scheduler_.advance(step.at, observer);
    return result;
  }

  [[nodiscard]] Scheduler<kube::Domain>& scheduler() { return scheduler_; }

 private:
  Result<> change(const Step& step) {
    switch (step.op) {
      case Op::kApply:
        return apply(step);
      case Op::kRelease:
        return release(step);
      case Op::kFinish:
        return scheduler_.finish(step.workload, step.at);
      case Op::kDelete:
        return scheduler_.erase(step.workload, step.at);
      case Op::kSetActive:
        return scheduler_.set_active(step.workload, step.active, step.at);
      case Op::kSetPriority:
        return scheduler_.set_priority(step.workload, step.priority, step.at);
      case Op::kResize:
        return scheduler_.resize(step.workload, step.counts, step.at);
      case Op::kReclaimPods:
        return scheduler_.set_reclaimable(step.workload, step.counts, step.at);
      case Op::kSetCheck:
        return scheduler_.set_check(step.workload, step.check, step.state, step.at, step.requeue_after);
      case Op::kSetCluster:
        return scheduler_.set_cluster(step.workload, step.cluster_name, step.at);
      case Op::kSetPodsReady:
        return scheduler_.set_pods_ready(step.workload, step.ready, step.at);
      case Op::kCycle:
      case Op::kTick:
        break;
    }
    return {};
  }

  // On a cluster, pods that go away from a workload that is not evicted change nothing either.
  Result<> release(const Step& step) {
    Result<> result = scheduler_.release(step.workload, step.at);
    return result || result.error().code == ErrorCode::kWrongState ? Result<>() : result;
  }

  Result<> apply(const Step& step) {
    Result<> result;
    scheduler_.together([&] {
      if (!step.objects.empty()) {
        CohortTree<kube::Domain> batch;
        for (const ScenarioObject& object : step.objects) {
          std::visit([&](const auto& typed) { add(batch, kube::to_model(typed)); }, object);
        }
        result = scheduler_.apply(batch, step.at);
      }
      for (auto workload = step.workloads.begin(); result && workload != step.workloads.end(); ++workload) {
        kube::to_model(*workload, catalog_, converted_);
        result = workload->status == no_status_
                     ? scheduler_.submit(converted_, step.at)
                     : scheduler_.restore(converted_, kube::to_status(*workload, step.at), step.at);
      }
    });
    return result;
  }

  using Batch = CohortTree<kube::Domain>;
  static void add(Batch& batch, Namespace object) { batch.namespaces.push_back(std::move(object)); }
  static void add(Batch& batch, Flavor<kube::Domain> object) { batch.flavors.push_back(std::move(object)); }
  static void add(Batch& batch, AdmissionCheck object) { batch.checks.push_back(std::move(object)); }
  static void add(Batch& batch, Cohort object) { batch.cohorts.push_back(std::move(object)); }
  static void add(Batch& batch, ClusterQueue<kube::Domain> object) { batch.queues.push_back(std::move(object)); }
  static void add(Batch& batch, LocalQueue object) { batch.local_queues.push_back(std::move(object)); }

  kube::WorkloadStatus no_status_;
  kube::Catalog catalog_;
  Scheduler<kube::Domain> scheduler_;
  Workload<kube::Domain> converted_;
};

}  // namespace allot::cli
