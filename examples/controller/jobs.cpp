// Between the stored Jobs and their stored Workloads.
#include <algorithm>

#include "allot/kube/jobs/kinds/batch_job.hpp"
#include "allot/kube/jobs/reconcile.hpp"

#include "controller.hpp"

namespace controller {

namespace kube = allot::kube;

namespace {

/// Empty unless a Job controls it.
std::string job_key(const kube::Workload& workload) {
  const kube::OwnerReference* const owner = kube::controller_of(workload.metadata);
  const bool is_job = owner != nullptr && owner->kind == "Job" && owner->api_version == "batch/v1";
  return is_job ? workload.metadata.ns + '/' + owner->name : "";
}

}  // namespace

void Controller::take_job(const allot::cli::Manifest& event, bool deleted) {
  auto job = allot::cli::decode<kube::Job>(allot::cli::parse_document(event.json).root());
  const std::string key = kube::key_of(job.metadata);
  if (deleted) {
    // The garbage collector deletes its Workloads. One that is evicted need not wait for that.
    jobs_.erase(key);
    if (const auto owned = workloads_of_.find(key); owned != workloads_of_.end()) {
      unwritten_.insert(owned->second.begin(), owned->second.end());
    }
    return;
  }
  StoredJob& stored = jobs_[key];
  if (stored.job.metadata.uid != job.metadata.uid) stored.awaited.clear();
  stored.job = std::move(job);
  stored.pod_template = Json::parse(event.json).at("spec").at("template");
  due_jobs_.insert(key);
}

void Controller::note_owner(const kube::Workload& workload, bool deleted) {
  const std::string owner = job_key(workload);
  if (owner.empty()) return;
  std::set<std::string>& owned = workloads_of_[owner];
  owned.insert(kube::key_of(workload.metadata));
  if (deleted) owned.erase(kube::key_of(workload.metadata));
  if (owned.empty()) workloads_of_.erase(owner);
  if (const auto job = jobs_.find(owner); job != jobs_.end()) {
    if (job->second.awaited == workload.metadata.name) job->second.awaited.clear();
    due_jobs_.insert(owner);
  }
}

bool Controller::has_job(const kube::Workload& workload) const { return jobs_.contains(job_key(workload)); }

bool Controller::write_for_job(const kube::Workload& wanted, const Json& pod_template) {
  const std::string key = kube::key_of(wanted.metadata);
  kube::Workload changed = workloads_.at(key);
  if (changed.status.admission && !wanted.status.admission) {
    // The Job's pods are gone. The scheduler has to know, and then writes the status itself.
    const std::optional<allot::Status> status = cluster_.scheduler().status(key);
    if (status && status->eviction && status->admission) report(key, cluster_.scheduler().release(key, now_));
    return true;
  }
  const bool stored = store_.update(changed, wanted, pod_template);
  if (changed != workloads_.at(key)) take(changed, /*deleted=*/false);
  return stored;
}

/// Returns false if a write failed.
bool Controller::reconcile_job(const std::string& key) {
  const auto found = jobs_.find(key);
  if (found == jobs_.end() || !found->second.awaited.empty()) return true;
  auto& [job, pod_template, awaited] = found->second;
  std::vector<kube::Workload> own;
  if (const auto owned = workloads_of_.find(key); owned != workloads_of_.end()) {
    own.reserve(owned->second.size());
    for (const std::string& name : owned->second) own.push_back(workloads_.at(name));
  }
  const kube::JobWrites<kube::Job> writes = kube::reconcile(job, own, cluster_.catalog(), now_);
  if (writes.error) report(key, *writes.error);
  if (writes.job && !store_.update(job, *writes.job)) return false;
  for (const kube::Workload& workload : writes.updated) {
    if (!write_for_job(workload, pod_template)) return false;
  }
  if (!std::ranges::all_of(writes.deleted, [this](const kube::Workload& gone) { return store_.remove(gone); }))
    return false;
  if (writes.created) {
    if (!store_.create(*writes.created, pod_template)) return false;
    awaited = writes.created->metadata.name;
  }
  return true;
}

}  // namespace controller
