// What the API server and the controllers do when jobs are applied.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <range/v3/algorithm/stable_sort.hpp>

#include "allot/kube/cluster/detail/cluster_state.hpp"
#include "allot/kube/cluster/detail/job_workload.hpp"
#include "allot/kube/convert_topology.hpp"
#include "allot/kube/jobs/children.hpp"
#include "allot/kube/jobs/defaults.hpp"
#include "allot/kube/jobs/kinds/pod.hpp"
#include "allot/kube/jobs/pod_group.hpp"
#include "allot/kube/validate/job.hpp"

namespace allot::kube::detail {

/// For one batch: `announce` each job, apply the Workloads, and then `run`.
template <class = void>
class JobController {
 public:
  JobController(ClusterState<>& state, std::vector<Notice>& notices)
      : state_(state), jobs_(state.jobs), notices_(notices) {}

  /// Lets the job's Workloads and children find it. The change must last until `run`.
  void announce(const Change& change) {
    const AnyJob job = change.object.as<AnyJob>();
    const ObjectMeta& metadata = job.metadata;
    JobId id = jobs_.find_or_add(job.kind, metadata.ns, metadata.name);
    const bool another = !metadata.uid.empty() && !jobs_[id].uid.empty() && metadata.uid != jobs_[id].uid;
    if (change.erased || another) {
      // The deletion of an earlier job of that name is old news, and an owner that was never applied keeps its own.
      if (!another || (!change.erased && jobs_[id].exists)) erase(id);
      if (change.erased) return;
      jobs_.forget(id);
      id = jobs_.find_or_add(job.kind, metadata.ns, metadata.name);
    }
    JobRecord& record = jobs_[id];
    record.exists = true;
    if (job.pod) take_room(job, change.origin);
    if (!metadata.uid.empty()) record.uid = metadata.uid;
    if (record.object.empty()) {
      record.runs_remotely = may_be_dispatched(job, state_.catalog);
      record.finished = job.progress.finished;
    }
    if (const OwnerReference* owner = controller_of(metadata))
      jobs_.set_parent(id, jobs_.owner_for(*owner, metadata.ns));
    if (const std::string_view name = prebuilt_name(metadata); !name.empty()) {
      const std::string key = concat(metadata.ns, "/", name);
      state_.prebuilt[key] = {job.kind, metadata.name};
      adopt(id, key);
    }
    announced_.emplace_back(id, &change);
  }

  /// `retries`: the catalog has changed, and may have what a stuck job waits for.
  void run(bool retries) {
    if (retries) {
      for (const auto& [key, stuck] : std::exchange(state_.stuck, {})) retry(stuck.job);
    }
    // A job's defaults depend on those of its owners.
    ranges::stable_sort(announced_, std::less(),
                        [this](const auto& entry) { return jobs_.ancestors(entry.first).size(); });
    for (const auto& [id, change] : announced_) apply(id, *change);
    for (const JobId group : groups_) JobWorkload<>(state_, group, notices_).follow_group();
  }

 private:
  void note(NoticeKind kind, Origin origin, std::string path, std::string message) {
    notices_.push_back({kind, origin, {ErrorCode::kInvalid, std::move(path), std::move(message)}});
  }

  // Whether or not it is queued, a pod on a node takes room there.
  void take_room(const AnyJob& pod, Origin origin) {
    Scheduler<Domain>& scheduler = state_.scheduler;
    const std::optional<MachineUse> use =
        pod.pod->node_name.empty() ? std::nullopt : machine_use(to_pod(pod), state_.catalog);
    const Result<> result = use ? scheduler.set_machine_use(*use, scheduler.now())
                                : scheduler.remove_machine_use(key_of(pod.metadata), scheduler.now());
    if (!result) note(NoticeKind::kInvalid, origin, "spec.containers", result.error().message);
  }

  void adopt(JobId id, const std::string& key) {
    const auto found = state_.sources.find(key);
    if (found == state_.sources.end() || found->second.predicted || found->second.job) return;
    found->second.job = id;
    jobs_[id].workload = key;
    ++jobs_[id].workloads;
  }

  void erase(JobId top) {
    std::vector<JobId> ids = jobs_.descendants(top);
    ids.push_back(top);
    for (const JobId id : ids) {
      JobRecord& record = jobs_[id];
      const auto newest = state_.scheduler.workload(record.workload);
      if (newest && newest->replaces) state_.remove(*newest->replaces);
      if (newest) state_.remove(newest->key);
      if (record.kind() == "Pod") (void)state_.scheduler.remove_machine_use(record.key(), state_.scheduler.now());
      state_.unstick(id);
      jobs_.forget(id);
      jobs_.suspect(id);
      if (is_group_member(record)) groups_.insert(*record.parent);
      if (!record.object.empty() && !state_.prebuilt.empty()) {
        state_.prebuilt.erase(concat(record.ns(), "/", prebuilt_name(record.object.metadata())));
      }
      record.object = {};
      record.exists = false;
    }
  }

  void retry(JobId id) {
    if (jobs_[id].kind() == kPodGroupKind) return void(groups_.insert(id));
    if (jobs_[id].workload.empty()) JobWorkload<>(state_, id, notices_).create(jobs_[id].object.template as<AnyJob>());
  }

  void apply(JobId id, const Change& change) {
    JobRecord& record = jobs_[id];
    if (!record.exists) return;
    auto job = change.object.as<AnyJob>();
    const bool stored = is_stored(job.metadata);
    std::optional<AnyJob> before;
    if (!record.object.empty()) before = state_.managed_job(id).job;
    job.metadata.uid = record.uid;
    PackedObject object = change.object;
    std::vector<Error> errors;
    if (before && !stored) {
      errors = validate_update(*before, job, state_.catalog);
    } else if (!stored && record.workload.empty()) {
      if (take_defaults(id, job)) object = PackedObject(job);
      errors = validate(job, state_.catalog);
    }
    // What is missing may come later, so the job waits for it.
    std::erase_if(errors, [](const Error& error) { return error.code == ErrorCode::kNotFound; });
    for (const Error& error : errors) {
      notices_.push_back({before ? NoticeKind::kImmutable : NoticeKind::kInvalid, change.origin, error});
    }
    record.exists = errors.empty() || before;
    if (!errors.empty()) return;
    if (!before) record.created = state_.arrive(change.created ? change.created : job.metadata.creation_timestamp);
    if (before && stored) before = record.object.template as<AnyJob>();
    record.object = std::move(object);
    record.origin = change.origin;
    record.qualified = change.qualified;
    reconcile(id, before ? &*before : nullptr, std::move(job), stored);
  }

  /// Returns whether more has changed than that it is suspended, which its workload tells anyway.
  bool take_defaults(JobId id, AnyJob& job) const {
    AnyJob plain = job;
    set_defaults(job, state_.catalog, jobs_.owners(id));
    plain.suspended = job.suspended;
    return plain != job;
  }

  void reconcile(JobId id, const AnyJob* before, AnyJob job, bool stored) {
    JobRecord& record = jobs_[id];
    state_.unstick(id);
    if (job.style == JobStyle::kParent) return scale(id, before, job, stored);
    record.runs_remotely = may_be_dispatched(job, state_.catalog);
    if (job.progress.finished) record.finished = job.progress.finished;
    JobWorkload<> workload(state_, id, notices_);
    if (!record.workload.empty()) {
      if (state_.is_finished(record.workload)) return;
      if (record.finished)
        return void(state_.scheduler.finish(record.workload, state_.scheduler.now(), *record.finished));
      // In a dump, its Workload speaks for it.
      if (before != nullptr || !stored || is_elastic_job(job)) return workload.follow(before, std::move(job));
      return mark_remote(record);
    }
    if (jobs_.is_covered(id) && !is_group_member(record)) return;
    if (!is_managed(job, state_.catalog, jobs_.owners(id))) return note_not_queued(record, job);
    if (const std::string group(group_name(job)); !group.empty()) return join(id, group);
    if (const std::string_view name = prebuilt_name(job.metadata); !name.empty()) {
      return note(NoticeKind::kWorkloadUnknown, record.origin, "metadata",
                  concat("this job waits for its prebuilt Workload ", quote(name), ", which is not in the input"));
    }
    const bool running = job.progress.active || (stored && job.style == JobStyle::kPod && !job.suspended);
    if (workload.create(job) && running && !record.finished) {
      note(NoticeKind::kWorkloadUnknown, record.origin, "status",
           "this job is running, but its Workload is not in the input, so it is planned as a new one");
    }
  }

  void mark_remote(const JobRecord& record) {
    if (!record.runs_remotely) return;
    Model model = *state_.scheduler.workload(record.workload);
    model.runs_remotely = true;
    (void)state_.scheduler.update(model, state_.scheduler.now());
  }

  // A dump is full of pods and the like that have nothing to do with queues.
  void note_not_queued(const JobRecord& record, const AnyJob& job) {
    const bool names_queue = !value_of(job.metadata.labels, kQueueNameLabel).empty();
    if (record.finished || record.parent || (!names_queue && job.style != JobStyle::kSuspended)) return;
    std::string why = "there is no label kueue.x-k8s.io/queue-name, so Kueue does not queue this job";
    if (names_queue) {
      why = namespace_selected(job.metadata.ns, state_.catalog)
                ? concat("the Configuration's integrations.frameworks does not name the kind ", job.kind,
                         ", so it runs outside of any quota")
                : "Kueue does not manage the jobs of this namespace, so it does not queue this one";
    }
    note(NoticeKind::kNotQueued, record.origin, "metadata.labels", std::move(why));
  }

  [[nodiscard]] bool is_group_member(const JobRecord& pod) const {
    return pod.parent && jobs_[*pod.parent].kind() == kPodGroupKind;
  }

  void join(JobId pod, const std::string& name) {
    const JobId id = jobs_.find_or_add(kPodGroupKind, jobs_[pod].ns(), name);
    JobRecord& group = jobs_[id];
    if (group.children.empty()) group.origin = jobs_[pod].origin;
    group.created = std::max(group.created, jobs_[pod].created);
    jobs_.move_under(pod, id);
    if (group.workload.empty()) adopt(id, std::string(group.key()));
    groups_.insert(id);
  }

  /// The pods or replicas that it has, those that it would give up first at the end.
  [[nodiscard]] std::vector<JobId> units_of(JobId id) const {
    std::vector<JobId> units = jobs_.descendants(id);
    const bool makes_pods = jobs_[id].kind() == "Deployment";
    std::erase_if(units, [&](JobId unit) {
      const JobRecord& record = jobs_[unit];
      const bool ours = record.predicted || record.kind() == kReplicaKind || (makes_pods && record.kind() == "Pod");
      return !ours ||
             (record.workload.empty() ? !record.exists || record.finished : state_.is_finished(record.workload));
    });
    if (!makes_pods) return units;
    ranges::stable_sort(units, std::less(), [this](JobId unit) {
      const std::optional<Status> status = state_.scheduler.status(jobs_[unit].workload);
      return std::pair(!status || !status->admitted_at, status ? status->reserved_at : Time());
    });
    return units;
  }

  /// A Deployment, LeaderWorkerSet or CronJob has no Workload, but what its controller creates has.
  void scale(JobId id, const AnyJob* before, const AnyJob& job, bool stored) {
    std::vector<JobId> units = units_of(id);
    // A dump has what it has created, unless someone has edited it.
    const bool as_dumped = stored && (before == nullptr || before->replicas == job.replicas);
    const bool names_queue = !value_of(job.metadata.labels, kQueueNameLabel).empty();
    if (as_dumped && (!units.empty() || !names_queue || job.kind == "CronJob")) return;
    const std::vector<AnyJob> wanted = children_of(job, state_.catalog, jobs_.owners(id));
    if (wanted.empty() && units.empty()) return note_not_queued(jobs_[id], job);
    const std::vector<AnyJob> earlier =
        before != nullptr ? children_of(*before, state_.catalog) : std::vector<AnyJob>();
    const bool rolls_out =
        !stored && !earlier.empty() && !wanted.empty() && !same_template(earlier.front(), wanted.front());
    if (rolls_out && !units.empty() && job.kind != "CronJob") {
      note(NoticeKind::kRecreated, jobs_[id].origin, "spec",
           "its template changes, so its workloads are deleted and created again; a rollout does that step by step");
    }
    for (; units.size() > (rolls_out ? 0 : wanted.size()); units.pop_back()) erase(units.back());
    std::size_t missing = wanted.size() - units.size();
    const Time created = before == nullptr ? jobs_[id].created : state_.arrive(std::nullopt);
    for (const AnyJob& child : wanted) {
      const JobId next = jobs_.find_or_add(child.kind, child.metadata.ns, child.metadata.name);
      // Those of a dump have other names, and stand for the first ones.
      const bool stood_for = std::cmp_less(&child - wanted.data(), units.size()) && !jobs_[units.front()].predicted;
      if (missing == 0 || stood_for || jobs_[next].exists) continue;
      --missing;
      create_child(next, id, child, created);
    }
  }

  [[nodiscard]] static bool same_template(const AnyJob& a, const AnyJob& b) {
    const auto same_label = [&](std::string_view key) {
      return value_of(a.metadata.labels, key) == value_of(b.metadata.labels, key);
    };
    return a.pod_sets == b.pod_sets && same_label(kQueueNameLabel) && same_label(kPriorityClassLabel);
  }

  void create_child(JobId id, JobId parent, const AnyJob& child, Time created) {
    jobs_.set_parent(id, parent);
    JobRecord& record = jobs_[id];
    record.exists = record.predicted = true;
    record.object = PackedObject(child);
    record.origin = jobs_[parent].origin;
    record.created = created;
    record.runs_remotely = may_be_dispatched(child, state_.catalog);
    JobWorkload<>(state_, id, notices_).create(child);
  }

  ClusterState<>& state_;
  JobTable<>& jobs_;
  std::vector<Notice>& notices_;
  std::vector<std::pair<JobId, const Change*>> announced_;
  std::set<JobId> groups_;  // Those that have changed.
};

}  // namespace allot::kube::detail
