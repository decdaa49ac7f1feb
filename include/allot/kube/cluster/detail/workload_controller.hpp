// What happens when a Workload is applied.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allot/kube/cluster/detail/cluster_state.hpp"
#include "allot/kube/convert.hpp"
#include "allot/kube/validate/workload_update.hpp"

namespace allot::kube::detail {

/// A refusal of the scheduler, as one of a Workload or a job.
[[nodiscard]] inline Notice refusal(const Error& error, Origin origin) {
  return {NoticeKind::kInvalid,
          origin,
          {error.code, error.path.starts_with("admission") ? "status.admission" : "spec",
           error.path + " " + error.message}};
}

/// Its job was deleted without its dependents: docs/rules/lifecycle.md 10.
[[nodiscard]] inline bool is_orphan(const ObjectMeta& workload, const Catalog& catalog) {
  return workload.owner_references.empty() && !value_of(workload.labels, kJobUidLabel).empty() &&
         catalog.configuration().gates.finish_orphaned_workloads;
}

template <class = void>
class WorkloadController {
 public:
  WorkloadController(ClusterState<>& state, std::vector<Notice>& notices) : state_(state), notices_(notices) {}

  void apply(const Change& change) {
    if (change.erased) return state_.remove(key_of(change.object.metadata()));
    auto workload = change.object.as<Workload>();
    const std::string key = key_of(workload.metadata);
    const WorkloadSource* const known = state_.source(key);
    if (known == nullptr) return add(change, workload);
    if (known->predicted && workload.metadata.owner_references.empty()) {
      const Error error{ErrorCode::kAlreadyExists, "metadata.name", "is that of the workload of a job; choose another"};
      return notices_.push_back({NoticeKind::kInvalid, change.origin, error});
    }
    if (known->object.index() == kIndexOf<Workload> && known->object.template as<Workload>() == workload) return;
    // With a status it is a new observation, which stands in place of the old.
    if (workload.status == WorkloadStatus() && !is_stored(workload.metadata) && !known->predicted) {
      return update(change, std::move(workload), *known);
    }
    const std::optional<Time> created = state_.scheduler.workload(key)->created;
    if (!workload.metadata.creation_timestamp) workload.metadata.creation_timestamp = created;
    state_.remove(key);
    add(change, workload);
  }

  /// For after a change of what requests are made from. A workload that holds quota keeps what it has.
  void convert_again() {
    for (const std::string& key : state_.scheduler.keys()) {
      const WorkloadSource* const from = state_.source(key);
      const Status status = *state_.scheduler.status(key);
      if (from == nullptr || status.admission || status.finished) continue;
      Model model = *state_.scheduler.workload(key);
      Model fresh = to_model(state_.manifest(key, *from), state_.catalog);
      model.pod_sets = std::move(fresh.pod_sets);
      model.misconfigured = fresh.misconfigured;
      (void)state_.scheduler.update(model, state_.scheduler.now());
    }
  }

 private:
  void add(const Change& change, const Workload& workload) {
    Model model = to_model(workload, state_.catalog);
    Status status = to_status(workload, state_.scheduler.now());
    model.created = state_.arrive(change.created ? change.created : model.created);
    const std::optional<JobId> job = owner_of(workload.metadata, model.key);
    if (job) {
      model.runs_remotely = state_.jobs[*job].runs_remotely;
      if (!status.finished) status.finished = state_.jobs[*job].finished;
    } else if (!status.finished && is_orphan(workload.metadata, state_.catalog)) {
      status.finished = FinishReason::kOwnerNotFound;
    }
    const bool has_past = status.finished || workload.status != WorkloadStatus();
    const Result<> added = state_.add(model, has_past ? &status : nullptr, {change.object, change.origin, job});
    if (!added) return notices_.push_back(refusal(added.error(), change.origin));
    if (model.replaces && !status.finished) state_.successors[*model.replaces] = model.key;
    if (job) stand_for(*job, model.key, status.finished.has_value());
  }

  void update(const Change& change, Workload workload, const WorkloadSource& known) {
    const std::string key = key_of(workload.metadata);
    Workload before = state_.manifest(key, known);
    if (!workload.spec.priority && before.spec.priority == 0) before.spec.priority.reset();
    workload.status = before.status;
    const std::vector<Error> errors = validate_update(before, workload, state_.catalog.configuration().improvements);
    for (const Error& error : errors) notices_.push_back({NoticeKind::kImmutable, change.origin, error});
    if (!errors.empty()) return;
    Model model = to_model(workload, state_.catalog);
    const Model present = *state_.scheduler.workload(key);
    model.runs_remotely = present.runs_remotely;
    if (workload.spec.pod_sets == before.spec.pod_sets) model.pod_sets = present.pod_sets;
    const Result<> updated = state_.scheduler.update(model, state_.scheduler.now());
    if (!updated) return notices_.push_back(refusal(updated.error(), change.origin));
    state_.sources[key] = {change.object, change.origin, known.job};
  }

  std::optional<JobId> owner_of(const ObjectMeta& workload, const std::string& key) {
    if (const auto found = state_.prebuilt.find(key); found != state_.prebuilt.end()) {
      if (const auto job = state_.jobs.find(found->second.first, workload.ns, found->second.second)) return job;
    }
    // The pods of a group all own its Workload, and so does the StatefulSet that they belong to.
    const std::vector<OwnerReference>& references = workload.owner_references;
    const OwnerReference* owner = controller_of(workload);
    if (owner == nullptr) {
      const auto other = std::ranges::find_if(references, [](const auto& next) { return next.kind != "Pod"; });
      if (other == references.end() && !references.empty()) {
        return state_.jobs.find_or_add(kPodGroupKind, workload.ns, workload.name);
      }
      if (other == references.end()) return std::nullopt;
      owner = &*other;
    }
    const JobId id = state_.jobs.owner_for(*owner, workload.ns);
    if (owner->kind != "LeaderWorkerSet") return id;
    const JobId replica = state_.jobs.find_or_add(kReplicaKind, workload.ns, workload.name);
    state_.jobs.set_parent(replica, id);
    return replica;
  }

  // What was predicted for the job, or for those below it, gives way.
  void stand_for(JobId id, const std::string& key, bool finished) {
    const std::string present = state_.jobs[id].workload;
    const WorkloadSource* const other = present.empty() ? nullptr : state_.source(present);
    const bool predicted = other != nullptr && other->predicted;
    if (predicted) state_.remove(present);
    if (other == nullptr || predicted || (!finished && !state_.successors.contains(key))) {
      state_.jobs[id].workload = key;
    }
    state_.withdraw_below(id);
  }

  ClusterState<>& state_;
  std::vector<Notice>& notices_;
};

}  // namespace allot::kube::detail
