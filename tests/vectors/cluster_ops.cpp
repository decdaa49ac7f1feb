// The ops on a manager cluster and its workers.
#include <algorithm>
#include <deque>
#include <stdexcept>
#include <type_traits>

#include "case.hpp"
#include "engine.hpp"

namespace allot::vectors {
namespace {

using kube::ActionKind;

/// These cases take it for granted that the check `dispatch` is MultiKueue's.
kube::Catalog manager_catalog(Node in) {
  kube::Catalog catalog = catalog_of(in);
  catalog.apply(kube::AdmissionCheck{.metadata = {.name = "dispatch"},
                                     .spec = {.controller_name = std::string(kube::kMultiKueue)}});
  return catalog;
}

Json placement_json(const kube::Workload& workload) {
  Json out{{"checks", Json::object()}};
  for (const auto& check : workload.status.admission_checks) out["checks"][check.name] = to_string(check.state);
  std::vector<std::string> nominated = workload.status.nominated_cluster_names;
  std::ranges::sort(nominated);
  set_if(out, "nominated", nominated);
  set_if(out, "clusterName", workload.status.cluster_name);
  return out;
}

template <class J>
void record_on_worker(const kube::Action<J>& action, Json& worker) {
  if (action.kind == ActionKind::kCreateCopy)
    worker["workload"] = worker.contains("workload") ? "recreated" : "created";
  if (action.kind == ActionKind::kDeactivateCopy) worker["workload"] = "deactivated";
  if (action.kind == ActionKind::kCreateJob) worker["job"] = "created";
  if (action.kind == ActionKind::kDeleteJob) worker["job"] = "deleted";
  if (action.kind == ActionKind::kDeleteCopy) {
    worker["workload"] = "deleted";
    worker.erase("counts");
    worker.erase("priority");
  }
  if (action.kind == ActionKind::kUpdateCopy) {
    worker.update({{"workload", "updated"},
                   {"counts", counts_of(*action.workload)},
                   {"priority", action.workload->spec.priority.value_or(0)}});
  }
  if constexpr (std::is_same_v<J, kube::Job>) {
    if (action.kind != ActionKind::kUpdateJob) return;
    worker.update(
        {{"job", "updated"},
         {"parallelism", action.job->spec.parallelism},
         {"prebuiltWorkload", kube::value_of(action.job->metadata.annotations, kube::kPrebuiltWorkloadAnnotation)}});
  }
}

/// Runs one pass, and makes its writes to `job` and `workload`.
template <class J>
Json run_dispatch(Node in, J& job, kube::Workload& workload) {
  std::deque<kube::Workload> copies;
  std::deque<J> jobs;
  std::vector<kube::WorkerView<J>> workers;
  for (const Node worker : in["workers"]) {
    workers.push_back(
        {.name = std::string(worker["name"].text()),
         .reachable = worker["connected"].boolean().value_or(false),
         .lost_since = time_of(worker["lostSince"]),
         .copy = worker["workload"] ? &copies.emplace_back(decode<kube::Workload>(worker["workload"])) : nullptr,
         .job = worker["job"] ? &jobs.emplace_back(decode<J>(worker["job"])) : nullptr});
  }
  const kube::Dispatch<J> pass = kube::dispatch(workload, &job, workers, manager_catalog(in), now_of(in));
  Json out{{"workers", Json::object()}};
  for (const kube::Action<J>& action : pass.actions) {
    if (on_worker(action.kind)) {
      record_on_worker(action, out["workers"][action.worker]);
    } else if (action.workload) {
      workload = *action.workload;
    } else {
      job = *action.job;
      out.update(action.kind == ActionKind::kCopyJobStatus ? Json{{"jobStatusFrom", action.worker}}
                                                           : Json{{"jobMarkedSuspended", true}});
    }
  }
  out.update(placement_json(workload));
  set_if(out, "finished", reason_of(workload, "Finished"));
  if (pass.look_again) out["requeueAfterSeconds"] = pass.look_again->count();
  return pass.error ? failure({*pass.error}, out) : out;
}

/// Runs the incremental dispatcher, and carries its list and its round along.
Json run_round(Node in, kube::Workload& workload, std::optional<Time>& round_start, Time now) {
  std::vector<Worker> workers;
  for (const Node name : in["clusters"]) workers.push_back({std::string(name.text())});
  const Result<Nomination> next = kube::next_round(workload, workers, round_start, manager_catalog(in), now);
  Json out = next ? Json::object() : failure({next.error()});
  if (next) {
    workload.status.nominated_cluster_names = next->clusters;
    round_start = next->round_start;
    set_if(out, "exhausted", next->exhausted);
    if (next->look_again > Seconds(0)) out["requeueAfterSeconds"] = next->look_again->count();
  }
  out["nominated"] = workload.status.nominated_cluster_names;
  if (round_start) out["roundStart"] = time_text(*round_start);
  return out;
}

template <class Object, class List>
void convert_all(Node objects, List& list) {
  for (const Node node : objects) list.push_back(kube::to_model(decode<Object>(node)));
}

void require(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().path + ": " + result.error().message);
}

Json scheduled_json(const kube::Workload& workload) {
  Json out{{"quotaReserved", kube::has_reservation(workload)}, {"admitted", kube::is_admitted(workload)}};
  set_if(out, "finished", reason_of(workload, "Finished"));
  set_if(out, "evicted", reason_of(workload, "Evicted"));
  set_if(out, "clusterName", workload.status.cluster_name);
  if (workload.status.admission) {
    const kube::PodSetAssignment& assignment = workload.status.admission->pod_set_assignments.at(0);
    out.update({{"count", assignment.count.value()}, {"flavors", assignment.flavors}});
  }
  return out;
}

}  // namespace

Json schedule_op(Node in) {
  const Time now = now_of(in);
  CohortTree<kube::Domain> tree;
  convert_all<kube::ResourceFlavor>(in["flavors"], tree.flavors);
  convert_all<kube::AdmissionCheck>(in["admissionChecks"], tree.checks);
  convert_all<kube::ClusterQueue>(in["clusterQueues"], tree.queues);
  convert_all<kube::LocalQueue>(in["localQueues"], tree.local_queues);
  Scheduler<kube::Domain> scheduler(Options::kueue());
  require(scheduler.apply(tree, now));
  const kube::Catalog catalog = catalog_of(in);
  std::vector<kube::Workload> workloads = workloads_of(in);
  for (const kube::Workload& workload : workloads) {
    require(scheduler.restore(kube::to_model(workload, catalog), kube::to_status(workload, now), now));
  }
  scheduler.cycle(now, [](const Event<kube::Domain>& /*event*/) {});
  Json out;
  for (kube::Workload& workload : workloads) {
    kube::set_status(workload, scheduler.status(kube::key_of(workload.metadata)).value(), now);
    out["workloads"][workload.metadata.name] = scheduled_json(workload);
  }
  return out;
}

Json dispatch_op(Node in) {
  kube::Workload workload = workloads_of(in).at(0);
  return with_job(in, [&](auto job) { return run_dispatch(in, job, workload); });
}

Json drift_op(Node in) {
  kube::Workload workload = workloads_of(in).at(0);
  return with_job(in, [&](auto job) {
    const Json workers = run_dispatch(in, job, workload).at("workers");
    const auto writes = kube::reconcile(job, {&workload, 1}, catalog_of(in), now_of(in));
    if (writes.job) job = *writes.job;
    if (!writes.updated.empty()) workload = writes.updated.front();
    Json out = placement_json(workload);
    out.erase("clusterName");
    out.update(
        {{"workers", workers}, {"suspend", job.spec.suspend}, {"quotaReserved", kube::has_reservation(workload)}});
    set_if(out, "managedBy", job.spec.managed_by);
    return out;
  });
}

Json incremental_op(Node in) {
  kube::Workload workload = workloads_of(in).at(0);
  std::optional<Time> round_start = time_of(in["roundStart"]);
  return run_round(in, workload, round_start, now_of(in));
}

Json rounds_op(Node in) {
  kube::Workload workload = workloads_of(in).at(0);
  std::optional<Time> round_start;
  Json steps = Json::array();
  for (const Node at : in["at"]) {
    steps.push_back(run_round(in, workload, round_start, now_of(in) + Seconds(at.integer().value())));
  }
  return {{"steps", steps}};
}

Json evict_op(Node in) {
  kube::Workload workload = workloads_of(in).at(0);
  const EvictionReason reason = from_string<EvictionReason>(in["reason"].text()).value_or(EvictionReason::kOther);
  kube::evict(workload, {.reason = reason, .at = now_of(in)});
  Json out = placement_json(workload);
  out["quotaReserved"] = kube::has_reservation(workload);
  return out;
}

}  // namespace allot::vectors
