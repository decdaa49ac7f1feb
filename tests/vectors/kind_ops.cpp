// The ops of `job_types`, on objects of any kind.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "case.hpp"

namespace allot::vectors {
namespace {

kube::Catalog full_catalog(Node in) {
  kube::Catalog catalog = catalog_of(in);
  kube::Configuration configuration = catalog.configuration();
  configuration.job_kinds = kube::all_job_kinds();
  for (const Node mapping : in["deviceClassMappings"]) {
    auto& added = configuration.resources.device_class_mappings.emplace_back();
    added.name = mapping["name"].text();
    for (const Node name : mapping["deviceClassNames"]) added.device_class_names.emplace_back(name.text());
  }
  catalog.configure(std::move(configuration));
  return catalog;
}

/// An owner of another kind, such as a DaemonSet, is only a name.
std::optional<kube::AnyJob> any_job_of(Node node) {
  const kube::JobKind* kind = kube::find_job_kind(node["apiVersion"].text(), node["kind"].text());
  if (kind == nullptr) return kube::AnyJob{.style = kube::JobStyle::kOwner};
  cli::Diagnostics diagnostics;
  std::optional<kube::Object> object = cli::decode_as(kind->kind, node, "", diagnostics);
  return object ? std::optional(std::get<kube::AnyJob>(*std::move(object))) : std::nullopt;
}

Json topology_json(const kube::TopologyRequest& request) {
  Json out = Json::object();
  set_if(out, "required", request.required);
  set_if(out, "preferred", request.preferred);
  if (request.unconstrained) out["unconstrained"] = *request.unconstrained;
  set_if(out, "podIndexLabel", request.pod_index_label);
  set_if(out, "subGroupIndexLabel", request.sub_group_index_label);
  set_if(out, "subGroupCount", or_null(request.sub_group_count));
  set_if(out, "podSetGroupName", request.pod_set_group_name);
  set_if(out, "podSetSliceRequiredTopology", request.pod_set_slice_required_topology);
  set_if(out, "podSetSliceSize", or_null(request.pod_set_slice_size));
  for (const auto& [topology, size] : request.slice_constraints) {
    out["podsetSliceRequiredTopologyConstraints"].push_back({{"topology", topology}, {"size", size}});
  }
  return out;
}

Json made_json(const kube::Workload& workload, const kube::Catalog& catalog) {
  Json out = workload_json(workload);
  for (const kube::PodSet& pod_set : workload.spec.pod_sets) {
    const kube::PodSpec& pod = pod_set.pod_template.spec;
    Json& entry =
        out["podSets"].emplace_back(Json{{"name", pod_set.name}, {"count", pod_set.count}, {"perPod", Json::object()}});
    for (const auto& [resource, amount] : kube::pod_requests(pod, workload.metadata.ns, catalog)) {
      entry["perPod"][resource] = amount;
    }
    if (pod_set.topology_request) entry["topologyRequest"] = topology_json(*pod_set.topology_request);
    set_if(entry, "nodeSelector", pod.node_selector);
    set_if(entry, "tolerations", tolerations_json(pod.tolerations));
  }
  return out;
}

std::vector<kube::ObjectMeta> owners_among(const kube::AnyJob& job, const std::vector<kube::AnyJob>& jobs,
                                           const kube::Catalog& catalog) {
  return kube::owners_of(job.metadata, catalog, [&jobs](const kube::OwnerReference& owner) {
    const auto found = std::ranges::find_if(jobs, [&owner](const kube::AnyJob& other) {
      return other.kind == owner.kind && other.metadata.name == owner.name;
    });
    return found == jobs.end() ? nullptr : &found->metadata;
  });
}

Json workloads_json(const std::vector<kube::AnyJob>& jobs, const kube::Catalog& catalog) {
  std::map<std::string, Json> made;
  const auto add = [&](const Result<kube::Workload>& workload) {
    if (workload && kube::validate(*workload, Improvements::none()).empty()) {
      made[workload->metadata.name] = made_json(*workload, catalog);
    }
  };
  std::map<std::string_view, std::vector<const kube::AnyJob*>> groups;
  for (const kube::AnyJob& job : jobs) {
    const std::vector<kube::ObjectMeta> owners = owners_among(job, jobs, catalog);
    // The children that are objects are listed in the case.
    for (const kube::AnyJob& child : kube::children_of(job, catalog, owners)) {
      if (child.style == kube::JobStyle::kServing) add(kube::make_workload(child, catalog));
    }
    if (!kube::is_managed(job, catalog, owners) || job.progress.on_hold) continue;
    if (kube::group_name(job).empty()) {
      add(kube::make_workload(job, catalog));
    } else {
      groups[kube::group_name(job)].push_back(&job);
    }
  }
  for (const auto& [name, pods] : groups) add(kube::make_group_workload(pods, catalog));
  Json out = Json::array();
  for (const auto& [name, workload] : made) out.push_back(workload);
  return out;
}

}  // namespace

Json make_op(Node in) {
  const kube::Catalog catalog = full_catalog(in);
  std::vector<kube::AnyJob> jobs;
  Json suspended = Json::array();
  for (const Node node : in["objects"]) {
    Json refused{{"error", true}, {"object", jobs.size()}};
    std::optional<kube::AnyJob> job = any_job_of(node);
    if (!job) return refused;
    kube::set_defaults(*job, catalog, owners_among(*job, jobs, catalog));
    if (!kube::validate(*job, catalog).empty()) return refused;
    const bool suspends = job->style == kube::JobStyle::kSuspended || job->style == kube::JobStyle::kPod;
    if (suspends && job->suspended) suspended.push_back(jobs.size());
    jobs.push_back(*std::move(job));
  }
  return {{"suspended", suspended}, {"workloads", workloads_json(jobs, catalog)}};
}

Json kind_progress_op(Node in) {
  std::vector<kube::AnyJob> jobs;
  for (const Node node : in["objects"]) jobs.push_back(any_job_of(node).value());
  if (!kube::resolve_runtime(jobs.at(0), full_catalog(in))) throw std::runtime_error("the runtime is missing");
  std::vector<const kube::AnyJob*> pods;
  pods.reserve(jobs.size());
  for (const kube::AnyJob& job : jobs) pods.push_back(&job);
  const kube::Progress progress = kube::group_name(jobs[0]).empty() ? jobs[0].progress : kube::group_progress(pods);
  Json out{{"active", progress.active}, {"podsReady", progress.pods_ready}};
  set_if(out, "onHold", progress.on_hold);
  if (progress.finished) out["finished"] = to_string(*progress.finished);
  for (const auto& [name, count] : progress.reclaimable) out["reclaimable"][name] = count;
  return out;
}

Json devices_op(Node in) {
  const Workload<kube::Domain> workload = kube::to_model(workloads_of(in).at(0), full_catalog(in));
  if (workload.misconfigured) return {{"inadmissible", true}};
  Json out;
  for (const auto& pod_set : workload.pod_sets) {
    Json& entry = out["podSets"].emplace_back(Json{{"name", pod_set.name}, {"total", Json::object()}});
    for (const auto& [resource, amount] : pod_set.requests) entry["total"][resource] = amount * pod_set.count;
  }
  return out;
}

}  // namespace allot::vectors
