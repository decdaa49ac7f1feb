// The ops on one job in one cluster.
#include <algorithm>
#include <tuple>

#include "case.hpp"

namespace allot::vectors {
namespace {

Json pod_set_json(const kube::PodSet& pod_set, const std::vector<ResourceAmount>& requests) {
  Json out{{"name", pod_set.name}, {"count", pod_set.count}, {"perPod", Json::object()}, {"total", Json::object()}};
  for (const auto& [resource, amount] : requests) {
    out["perPod"][resource] = amount;
    out["total"][resource] = (kube::Quantity(amount) * kube::Quantity(pod_set.count)).to_amount("");
  }
  set_if(out, "minCount", or_null(pod_set.min_count));
  set_if(out, "labels", pod_set.pod_template.labels);
  set_if(out, "schedulingGates", pod_set.pod_template.spec.scheduling_gates);
  return out;
}

Json created_json(const kube::Workload& workload, const Workload<kube::Domain>& model) {
  Json out = workload_json(workload);
  set_if(out, "annotations", workload.metadata.annotations);
  for (std::size_t index = 0; index < model.pod_sets.size(); ++index) {
    out["podSets"].push_back(pod_set_json(workload.spec.pod_sets[index], model.pod_sets[index].requests));
  }
  return out;
}

Json template_json(kube::PodTemplate pod) {
  Json out = Json::object();
  set_if(out, "labels", pod.labels);
  set_if(out, "annotations", pod.annotations);
  set_if(out, "nodeSelector", pod.spec.node_selector);
  set_if(out, "schedulingGates", pod.spec.scheduling_gates);
  std::ranges::sort(pod.spec.tolerations, {}, [](const auto& t) { return std::tie(t.key, t.op, t.value, t.effect); });
  set_if(out, "tolerations", tolerations_json(pod.spec.tolerations));
  return out;
}

Json job_json(const kube::Job& job) {
  Json out{{"suspend", job.spec.suspend}, {"parallelism", job.spec.parallelism}};
  out["templates"].push_back(template_json(job.spec.pod_template));
  set_if(out, "completions", or_null(job.spec.completions));
  if (job.status.start_time) out["startTime"] = time_text(*job.status.start_time);
  return out;
}

Json job_json(const kube::JobSet& set) {
  Json out{{"suspend", set.spec.suspend}};
  for (const auto& job : set.spec.replicated_jobs) out["templates"].push_back(template_json(job.spec.pod_template));
  return out;
}

Json change_json(const char* change, const kube::Workload& workload) {
  const kube::WorkloadSpec& spec = workload.spec;
  Json out{{"change", change},
           {"counts", counts_of(workload)},
           {"quotaReserved", kube::has_reservation(workload)},
           {"priority", spec.priority.value_or(0)}};
  if (spec.priority_class_ref) out["priorityClass"] = spec.priority_class_ref->name;
  if (!spec.active) out["active"] = false;
  if (const kube::Condition* requeued = kube::find_condition(workload.status.conditions, "Requeued")) {
    out["requeued"] = requeued->status == kube::ConditionStatus::kTrue;
  }
  set_if(out, "queueName", spec.queue_name);
  set_if(out, "minCount", or_null(spec.pod_sets.at(0).min_count));
  set_if(out, "maximumExecutionTimeSeconds", or_null(spec.maximum_execution_time_seconds));
  set_if(out, "finished", reason_of(workload, "Finished"));
  set_if(out, "replacementFor", kube::value_of(workload.metadata.annotations, kube::kReplacementForAnnotation));
  set_if(out, "sliceName", kube::value_of(workload.metadata.annotations, kube::kSliceNameAnnotation));
  return out;
}

}  // namespace

Json create_op(Node in) {
  const kube::Catalog catalog = catalog_of(in);
  return with_job(in, [&](auto job) {
    kube::set_defaults(job, catalog);
    if (const auto errors = kube::validate(job); !errors.empty()) return failure(errors, {{"stage", "job"}});
    Json out{{"suspend", job.spec.suspend}, {"workload", nullptr}};
    if (!kube::is_managed(job, catalog)) return out;
    const Result<kube::Workload> workload = kube::make_workload(job, catalog);
    if (!workload) return failure({workload.error()}, {{"stage", "priority"}});
    if (const auto errors = kube::validate(*workload); !errors.empty()) return failure(errors, {{"stage", "workload"}});
    const Workload<kube::Domain> model = kube::to_model(job, *workload, catalog);
    out["workload"] = created_json(*workload, model);
    if (model.misconfigured) {
      const std::vector<Error> errors = kube::check_requests(*workload, catalog);
      out["inadmissible"] = {{"cause", errors.at(0).code == ErrorCode::kLimit ? "limitRange" : "requestsAboveLimits"},
                             {"fields", fields_of(errors)}};
    }
    return out;
  });
}

Json pass_op(Node in) {
  const std::vector<kube::Workload> workloads = workloads_of(in);
  return with_job(in, [&](const auto& job) {
    const auto writes = kube::reconcile(job, workloads, catalog_of(in), now_of(in));
    Json changes = Json::object();
    for (const kube::Workload& before : workloads) {
      const auto written =
          std::ranges::find(writes.updated, before.metadata.name, [](auto& w) { return w.metadata.name; });
      const kube::Workload& after = written == writes.updated.end() ? before : *written;
      changes[before.metadata.name] = change_json(after.spec == before.spec ? "kept" : "updated", after);
    }
    for (const kube::Workload& gone : writes.deleted) changes[gone.metadata.name] = {{"change", "deleted"}};
    if (writes.created) changes[writes.created->metadata.name] = change_json("created", *writes.created);
    const Json out{{"job", job_json(writes.job.value_or(job))}, {"workloads", changes}};
    return writes.error ? failure({*writes.error}, out) : out;
  });
}

Json equivalent_op(Node in) {
  return with_job(in, [&](const auto& job) {
    return Json{{"equivalent", kube::equivalent(job, workloads_of(in).at(0), catalog_of(in))}};
  });
}

Json progress_op(Node in) {
  if (in["objects"]) return kind_progress_op(in);
  kube::Workload workload = workloads_of(in).at(0);
  return with_job(in, [&](const auto& job) {
    const kube::Progress progress = kube::progress(job, workload);
    kube::record_pods_ready(workload, progress.pods_ready, now_of(in));
    const kube::Condition& ready = *kube::find_condition(workload.status.conditions, "PodsReady");
    const char* status = ready.status == kube::ConditionStatus::kTrue ? "True" : "False";
    Json out{{"active", progress.active},
             {"podsReady", progress.pods_ready},
             {"podsReadyCondition", {{"status", status}, {"reason", ready.reason}}},
             {"reclaimable", Json::object()}};
    for (const auto& [name, count] : progress.reclaimable) out["reclaimable"][name] = count;
    if (progress.finished) out["finished"] = to_string(*progress.finished);
    return out;
  });
}

Json update_op(Node in) {
  return with_job(in, [&]<class J>(const J& job) {
    std::vector<Error> errors = kube::validate_update(decode<J>(in["oldJob"]), job, catalog_of(in));
    // That rule is Kubernetes', and the cases record Kueue's alone.
    std::erase_if(errors, [](const Error& error) { return error.path == "spec.managedBy"; });
    return verdict(errors);
  });
}

Json default_op(Node in) {
  std::vector<kube::ObjectMeta> owners;
  if (in["owner"]) owners.push_back(decode<kube::JobSet>(in["owner"]).metadata);
  return with_job(in, [&](auto job) {
    kube::set_defaults(job, catalog_of(in), owners);
    Json out{{"suspend", job.spec.suspend}};
    set_if(out, "queueName", kube::value_of(job.metadata.labels, kube::kQueueNameLabel));
    set_if(out, "managedBy", job.spec.managed_by);
    return out;
  });
}

}  // namespace allot::vectors
