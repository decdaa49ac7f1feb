// A manager and three workers. A Job is nominated, one worker wins, the Job grows and stays there, the worker is lost,
// and the Job moves.
#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "cluster.hpp"

namespace example {
namespace {

struct Fleet {
  Cluster manager{"manager", 100, true};
  std::vector<Cluster> workers{{"east", 2, false}, {"west", 8, false}, {"north", 8, false}};

  /// Runs every controller until none has anything left to do.
  void settle(Time now) {
    for (bool changed = true; changed;) {
      changed = false;
      while (manager.step(now)) changed = true;
      for (const kube::Workload& workload : std::vector(manager.workloads)) changed |= check(workload, now);
      for (Cluster& worker : workers) changed |= worker.step(now);
    }
  }

  bool check(const kube::Workload& workload, Time now) {
    std::vector<kube::WorkerView<kube::Job>> views;
    views.reserve(workers.size());
    for (const Cluster& worker : workers) {
      views.push_back({.name = worker.name,
                       .reachable = !worker.lost_since,
                       .lost_since = worker.lost_since,
                       .copy = worker.find(workload.metadata.name),
                       .job = worker.job ? &*worker.job : nullptr});
    }
    const kube::Dispatch<kube::Job> pass = kube::dispatch(workload, &*manager.job, views, manager.catalog, now);
    for (const kube::Action<kube::Job>& action : pass.actions) perform(action, now);
    if (pass.error) manager.say(now, pass.error->path + " " + pass.error->message);
    return !pass.actions.empty();
  }

  void perform(const kube::Action<kube::Job>& action, Time now) {
    if (const std::string text = describe(action); !text.empty()) manager.say(now, text);
    Cluster& target = on_worker(action.kind) ? *std::ranges::find(workers, action.worker, &Cluster::name) : manager;
    if (action.kind == kube::ActionKind::kDeleteCopy) {
      target.erase(*action.workload, now);
    } else if (action.kind == kube::ActionKind::kDeleteJob) {
      target.job.reset();
    } else if (action.workload) {
      target.write(*action.workload, now);
    } else {
      target.job = action.job;
    }
  }

  static std::string describe(const kube::Action<kube::Job>& action) {
    switch (action.kind) {
      case kube::ActionKind::kNominate: {
        std::string text = "nominates";
        for (const std::string& name : action.workload->status.nominated_cluster_names) text += " " + name;
        return text;
      }
      case kube::ActionKind::kSetCheck:
        return "gives up: " + action.workload->status.admission_checks.front().message;
      case kube::ActionKind::kCreateCopy:
        return "offers it to " + action.worker;
      case kube::ActionKind::kDeleteCopy:
        return "withdraws it from " + action.worker;
      case kube::ActionKind::kCreateJob:
        return "creates the Job on " + action.worker;
      case kube::ActionKind::kUpdateJob:
        return "resizes the Job on " + action.worker;
      default:
        return "";
    }
  }
};

kube::Job elastic_job() {
  kube::Job job{.metadata = {.name = "train", .ns = "team", .generation = 1}, .spec = {.parallelism = 4}};
  job.metadata.labels.emplace(kube::kQueueNameLabel, "main");
  job.metadata.annotations.emplace(kube::kElasticAnnotation, "true");
  job.spec.pod_template.spec.containers.push_back({.resources = {.requests = {{"cpu", kube::Quantity(1)}}}});
  return job;
}

Time minute(int count) { return Time(std::chrono::minutes(count)); }

}  // namespace
}  // namespace example

int main() {
  using namespace example;
  Fleet fleet;
  Cluster& manager = fleet.manager;

  kube::Job job = elastic_job();
  kube::set_defaults(job, manager.catalog);
  manager.job = job;
  manager.say(minute(0), "a Job of 4 pods arrives, managed by " + job.spec.managed_by);
  fleet.settle(minute(0));

  manager.say(minute(10), "the Job grows to 6 pods");
  manager.job->spec.parallelism = 6;
  ++manager.job->metadata.generation;
  fleet.settle(minute(10));

  manager.say(minute(20), "west stops answering");
  fleet.workers[1].lost_since = minute(20);
  fleet.settle(minute(20));
  fleet.settle(minute(35));  // The default workerLostTimeout is 15 minutes.
}
