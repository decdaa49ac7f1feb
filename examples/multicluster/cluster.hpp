// One cluster in memory: its objects, a Scheduler, and a controller for at most one Job.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allot/allot.hpp"
#include "allot/kube/kube.hpp"

namespace example {

namespace kube = allot::kube;
using allot::Time;

inline void require(const allot::Result<>& result) {
  if (result) return;
  std::cerr << result.error().path << ": " << result.error().message << '\n';
  std::exit(EXIT_FAILURE);
}

struct Cluster {
  std::string name;
  kube::Catalog catalog;
  allot::Scheduler<kube::Domain> scheduler;
  std::optional<kube::Job> job;
  std::vector<kube::Workload> workloads;
  std::optional<Time> lost_since;

  /// One queue of `cpus`, which only the manager guards with a MultiKueue check.
  Cluster(std::string cluster_name, std::int64_t cpus, bool manager) : name(std::move(cluster_name)) {
    const kube::ResourceFlavor flavor{.metadata = {.name = "standard"}};
    const kube::LocalQueue local{.metadata = {.name = "main", .ns = "team"}, .spec = {.cluster_queue = "batch"}};
    const kube::AdmissionCheck check{.metadata = {.name = "dispatch"},
                                     .spec = {.controller_name = std::string(kube::kMultiKueue)},
                                     .conditions = {{"Active", kube::ConditionStatus::kTrue}}};
    kube::ClusterQueue queue{.metadata = {.name = "batch"}};
    queue.spec.namespace_selector.emplace();
    queue.spec.resource_groups = {{{"cpu"}, {{"standard", {{"cpu", kube::Quantity(cpus)}}}}}};
    if (manager) queue.spec.admission_checks.emplace().push_back({"dispatch"});

    allot::CohortTree<kube::Domain> tree;
    const auto add = [this](auto& list, const auto& object) {
      list.push_back(kube::to_model(object));
      catalog.apply(object);
    };
    add(tree.flavors, flavor);
    add(tree.local_queues, local);
    add(tree.checks, check);
    add(tree.queues, queue);
    require(scheduler.apply(tree, Time()));
  }

  void say(Time now, const std::string& text) const {
    std::cout << "minute " << now.time_since_epoch().count() / 60 << ", " << name << ": " << text << '\n';
  }

  [[nodiscard]] const kube::Workload* find(const std::string& workload) const {
    const auto found = std::ranges::find(workloads, workload, name_of);
    return found == workloads.end() ? nullptr : &*found;
  }

  void erase(const kube::Workload& workload, Time now) {
    if (find(workload.metadata.name) == nullptr) return;
    require(scheduler.erase(kube::key_of(workload.metadata), now));
    workloads.erase(std::ranges::find(workloads, workload.metadata.name, name_of));
  }

  /// Creates or replaces it. Handing the scheduler the whole object is the shortest way; `set_check`, `release` and
  /// their like are the quickest.
  void write(kube::Workload workload, Time now) {
    erase(workload, now);
    if (!workload.metadata.creation_timestamp) workload.metadata.creation_timestamp = now;
    require(scheduler.restore(kube::to_model(workload, catalog), kube::to_status(workload, now), now));
    workloads.push_back(std::move(workload));
  }

  /// One pass over the Job and one scheduling cycle. Returns whether anything changed.
  bool step(Time now) {
    const auto before = std::pair(job, workloads);
    if (job) {
      const kube::JobWrites<kube::Job> writes = kube::reconcile(*job, workloads, catalog, now);
      if (writes.error) require(*writes.error);
      if (writes.job) job = writes.job;
      for (const kube::Workload& workload : writes.updated) write(workload, now);
      for (const kube::Workload& workload : writes.deleted) erase(workload, now);
      if (writes.created) write(*writes.created, now);
      run_pods(now);
    }
    scheduler.cycle(now, [&](const allot::Event<kube::Domain>& event) {
      if (event.type() == allot::EventType::kUpdated) return;
      say(now, event.workload() + " " + std::string(to_string(event.type())));
    });
    for (kube::Workload& workload : workloads) {
      kube::set_status(workload, *scheduler.status(kube::key_of(workload.metadata)), now);
    }
    return before != std::pair(job, workloads);
  }

 private:
  static const std::string& name_of(const kube::Workload& workload) { return workload.metadata.name; }

  /// Stands in for Kubernetes: pods come and go at once.
  void run_pods(Time now) {
    if (job->spec.suspend) {
      job->status.active = 0;
    } else if (const std::int32_t pods = std::min(job->spec.parallelism, kube::granted_pods(workloads));
               !kube::runs_remotely(*job) && job->status.active != pods && pods > 0) {
      job->status.active = pods;
      say(now, "runs " + std::to_string(pods) + " pods");
    }
  }
};

}  // namespace example
