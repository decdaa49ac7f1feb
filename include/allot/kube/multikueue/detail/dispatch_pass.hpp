// One pass of the MultiKueue check. The step numbers are those of docs/rules/multicluster.md 3.
#pragma once

#include <algorithm>
#include <forward_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/jobs/make_workload.hpp"
#include "allot/kube/multikueue/managed_by.hpp"
#include "allot/kube/multikueue/remote.hpp"
#include "allot/kube/validate/workload_update.hpp"
#include "allot/policy/nomination.hpp"

namespace allot::kube::detail {

/// The Workload's first MultiKueue check, or null.
[[nodiscard]] auto* multi_kueue_check(Like<Workload> auto& workload, const Catalog& catalog) {
  auto& checks = workload.status.admission_checks;
  const auto found = std::ranges::find_if(
      checks, [&catalog](const AdmissionCheckState& check) { return is_multi_kueue_check(check.name, catalog); });
  return found == checks.end() ? nullptr : &*found;
}

/// Whether a dispatcher has any say.
[[nodiscard]] inline bool awaits_worker(const Workload& workload, const AdmissionCheckState* check) {
  return check != nullptr && check->state == CheckState::kPending &&
         (workload.status.cluster_name.empty() || is_elastic(workload.metadata));
}

inline Result<> check_nomination(const Workload& workload, const std::vector<std::string>& clusters) {
  Report report;
  check_clusters(report, {.cluster_name = workload.status.cluster_name, .nominated_cluster_names = clusters});
  if (report.empty()) return {};
  return std::move(report).errors().front();
}

[[nodiscard]] inline bool same_spec(WorkloadSpec a, const WorkloadSpec& b) {
  a.preemption_gates = b.preemption_gates;
  return a == b;
}

[[nodiscard]] inline bool shrank(const WorkloadSpec& copy, const WorkloadSpec& spec) {
  bool smaller = false;
  for (const PodSet& pod_set : spec.pod_sets) {
    const PodSet* old = named(copy.pod_sets, pod_set.name);
    if (old == nullptr || pod_set.count > old->count) return false;
    smaller |= pod_set.count < old->count;
  }
  return smaller;
}

[[nodiscard]] inline bool priority_moved(const WorkloadSpec& copy, const WorkloadSpec& spec) {
  const auto refers_to = [](const WorkloadSpec& of, PriorityClassKind kind) {
    return of.priority_class_ref && of.priority_class_ref->kind == kind;
  };
  return !refers_to(spec, PriorityClassKind::kPriorityClass) &&
         refers_to(copy, PriorityClassKind::kWorkloadPriorityClass) &&
         (copy.priority_class_ref != spec.priority_class_ref || copy.priority.value_or(0) != spec.priority.value_or(0));
}

template <RemoteJobAdapter J>
class DispatchPass {
 public:
  DispatchPass(Workload workload, const J* job, std::span<const WorkerView<J>> workers, const Catalog& catalog,
               Time now)
      : workload_(std::move(workload)),
        check_(multi_kueue_check(workload_, catalog)),
        job_(job),
        workers_(workers.begin(), workers.end()),
        settings_(&catalog.configuration().multi_kueue),
        now_(now) {
    for (View& worker : workers_) {
      if (!worker.reachable) worker = {.name = worker.name, .reachable = false, .lost_since = worker.lost_since};
    }
  }

  template <Dispatcher T>
  Dispatch<J> run(const T& dispatcher, std::optional<Time> round_start) && {
    if (has_reservation(workload_) && !is_finished(workload_)) result_.round_start = round_start;
    if (screen() && follow_finish() && follow_eviction()) {
      for (View& worker : workers_) align_copy(worker);
      if (follow_admission() && follow_loss() && may_spread()) spread(dispatcher);
    }
    if (result_.error) result_.look_again.reset();
    return std::move(result_);
  }

 private:
  using Traits = JobTraits<J>;
  using View = WorkerView<J>;
  static constexpr Seconds kSyncRetry{2};

  // A step returns whether the pass goes on.

  [[nodiscard]] bool may_own(const OwnerReference& owner) const {
    if constexpr (HasKind<J>) {
      return job_ == nullptr || is_kind(owner, job_kind_of(*job_));
    } else {
      return is_kind(owner, {Traits::kApiVersion, Traits::kKind});
    }
  }

  /// Steps 1 to 5.
  bool screen() {
    if (check_ == nullptr || check_->state == CheckState::kRejected) return false;
    const bool deleting = workload_.metadata.deletion_timestamp.has_value();
    const OwnerReference* owner = controller_of(workload_.metadata);
    if (owner == nullptr || !may_own(*owner)) {
      return set_check(CheckState::kRejected, "The workload has no owner of a kind that can run on another cluster");
    }
    if (!deleting && (job_ == nullptr || !runs_remotely(*job_))) {
      return set_check(CheckState::kRejected, concat("The job's managedBy is not ", kMultiKueue, "; create it again"));
    }
    const Condition* finished = true_condition(workload_.status.conditions, "Finished");
    if (!deleting) {
      if (finished == nullptr && has_reservation(workload_)) return true;
      // The remote job belongs to another slice, and must survive.
      const bool superseded =
          finished != nullptr ? finished->reason == "WorkloadSliceReplaced" : is_replacement(workload_);
      if (superseded && is_elastic(workload_.metadata)) return false;
      if (!std::ranges::all_of(workers_, &View::reachable)) result_.look_again = settings_->worker_lost_timeout;
    }
    for (View& worker : workers_) clear(worker);
    return false;
  }

  /// Step 6.
  bool follow_finish() {
    View* worker = earliest("Finished");
    if (worker == nullptr) return true;
    const Condition& finished = *find_condition(worker->copy->status.conditions, "Finished");
    if (finished.reason == "OutOfSync" && !is_elastic(workload_.metadata)) {
      return check_->state == CheckState::kReady && retry("The job is out of sync on ", *worker);
    }
    if (!sync(*worker)) return false;
    set_condition(workload_.status.conditions, "Finished", true, finished.reason, now_).message = finished.message;
    act(ActionKind::kFinish, *worker, workload_);
    result_.look_again.reset();
    return false;
  }

  /// Step 7.
  bool follow_eviction() {
    View* worker = earliest("Evicted");
    if (worker == nullptr) return true;
    if (!is_evicted(workload_)) return check_->state != CheckState::kReady || retry("Evicted on ", *worker);
    sync(*worker);
    return false;
  }

  /// Step 8.
  void align_copy(View& worker) {
    if (worker.copy == nullptr || same_spec(worker.copy->spec, workload_.spec)) return;
    Workload copy = *worker.copy;
    if (is_elastic(workload_.metadata) && shrank(copy.spec, workload_.spec)) {
      copy.spec = workload_.spec;
    } else if (priority_moved(copy.spec, workload_.spec)) {
      copy.spec.priority_class_ref = workload_.spec.priority_class_ref;
      copy.spec.priority = workload_.spec.priority;
    } else {
      return clear(worker);
    }
    act(ActionKind::kUpdateCopy, worker, copy);
    worker.copy = &aligned_.emplace_front(std::move(copy));
  }

  /// Step 9.
  bool follow_admission() {
    View* winner = earliest("Admitted");
    if (winner == nullptr) return true;
    for (View& worker : workers_) {
      if (&worker != winner && worker.copy != nullptr) clear(worker);
    }
    if (is_evicted(workload_)) {
      Workload copy = *winner->copy;
      set_condition(copy.status.conditions, "DeactivationTarget", true,
                    to_string(DeactivationCause::kEvictedOnManagerCluster), now_);
      if (copy != *winner->copy) act(ActionKind::kDeactivateCopy, *winner, copy);
    } else if (sync(*winner)) {
      if (check_->state != CheckState::kRetry) place(*winner);
      if (!result_.look_again) result_.look_again = settings_->worker_lost_timeout;
    }
    return false;
  }

  void place(const View& winner) {
    WorkloadStatus& status = workload_.status;
    if (check_->state == CheckState::kReady && status.cluster_name == winner.name) return;
    Report report;
    check_cluster_change(report, workload_, winner.name, is_replacement(workload_));
    if (!report.empty()) {
      result_.error = std::move(report).errors().front();
      result_.error->path = "status.clusterName";
      return;
    }
    status.cluster_name = winner.name;
    status.nominated_cluster_names.clear();
    set_state(CheckState::kReady, concat("Admitted on ", quote(winner.name)));
    act(ActionKind::kPlace, winner, workload_);
  }

  /// Step 10.
  bool follow_loss() {
    if (check_->state != CheckState::kReady) return true;
    if (const View* home = named(workers_, workload_.status.cluster_name); home != nullptr && !home->reachable) {
      const Time deadline = allot::detail::after(home->lost_since.value_or(now_), settings_->worker_lost_timeout);
      if (deadline <= now_) return retry("Lost the connection to ", *home);
      result_.look_again = allot::detail::between(now_, deadline);
      return false;
    }
    return set_check(CheckState::kRetry, "No worker has the workload admitted any more");
  }

  /// Step 11.
  [[nodiscard]] bool may_spread() const {
    return awaits_worker(workload_, check_) &&
           std::ranges::all_of(workload_.status.admission_checks, [this](const AdmissionCheckState& other) {
             return &other == check_ || other.state == CheckState::kReady;
           });
  }

  /// Step 12.
  template <Dispatcher T>
  void spread(const T& dispatcher) {
    std::vector<Worker> known;
    known.reserve(workers_.size());
    for (const View& worker : workers_) known.push_back({worker.name, worker.reachable});
    WorkloadStatus& status = workload_.status;
    const Nomination last{.clusters = status.nominated_cluster_names, .round_start = result_.round_start};
    const Nomination next = nominate_clusters(dispatcher, known, last, now_, status.cluster_name);
    if (status.cluster_name.empty() && !std::ranges::is_permutation(next.clusters, last.clusters)) {
      if (const Result<> allowed = check_nomination(workload_, next.clusters); !allowed) {
        result_.error = allowed.error();
        return;
      }
      status.nominated_cluster_names = next.clusters;
      act(ActionKind::kNominate, {}, workload_);
    }
    result_.round_start = next.round_start;
    result_.look_again = next.look_again;
    for (View& worker : workers_) {
      if (std::ranges::find(next.clusters, worker.name) == next.clusters.end()) {
        if (worker.copy != nullptr) clear(worker);
      } else if (worker.reachable && worker.copy == nullptr) {
        act(ActionKind::kCreateCopy, worker, remote_copy(workload_, settings_->origin));
      }
    }
    for (const std::string& name : next.clusters) {
      if (const View* worker = named(workers_, name); worker != nullptr && worker->reachable) continue;
      result_.error =
          Error{ErrorCode::kNotFound, "workers", concat("has no reachable ", quote(name), ", which is nominated")};
    }
  }

  /// The worker on whose copy the condition became true first. Their order breaks a tie.
  View* earliest(std::string_view type) {
    View* first = nullptr;
    Time first_at{};
    for (View& worker : workers_) {
      const Condition* condition =
          worker.copy == nullptr ? nullptr : true_condition(worker.copy->status.conditions, type);
      if (condition == nullptr) continue;
      const Time at = condition->last_transition_time.value_or(now_);
      if (first == nullptr || at < first_at) {
        first = &worker;
        first_at = at;
      }
    }
    return first;
  }

  [[nodiscard]] bool ours(const J& remote) const {
    return value_of(Traits::metadata(remote).labels, kOriginLabel) == settings_->origin;
  }

  void clear(View& worker) {
    if (worker.job != nullptr && ours(*worker.job))
      act(ActionKind::kDeleteJob, worker, *std::exchange(worker.job, nullptr));
    if (worker.copy != nullptr) act(ActionKind::kDeleteCopy, worker, *std::exchange(worker.copy, nullptr));
  }

  /// Section 4.3. Returns false if it fails.
  bool sync(const View& worker) {
    if (worker.job == nullptr) {
      act(ActionKind::kCreateJob, worker, remote_job(*job_, workload_, settings_->origin));
      return true;
    }
    if (!ours(*worker.job)) {
      result_.error = Error{ErrorCode::kAlreadyExists, Path("metadata.labels")[kOriginLabel].text(),
                            concat("of the job on ", quote(worker.name), " is not ", quote(settings_->origin),
                                   ": someone else has a job of that name")};
      return false;
    }
    J local = *job_;
    bool deferred = false;
    if constexpr (DefersStatus<J>) {
      deferred = Traits::defer_status(local, *worker.job, now_);
    }
    if (deferred) {
      result_.look_again = kSyncRetry;
    } else {
      Traits::status(local) = Traits::status(*worker.job);
    }
    if (local != *job_) act(deferred ? ActionKind::kMarkJobSuspended : ActionKind::kCopyJobStatus, worker, local);
    if constexpr (HasParallelism<J>) {
      if (is_elastic_job(*job_)) scale(worker);
    }
    return true;
  }

  void scale(const View& worker) {
    J remote = *worker.job;
    // An old slice has not been granted the larger size.
    if (Traits::parallelism(*job_) > Traits::parallelism(remote) && workload_.metadata.name != workload_name(*job_))
      return;
    Traits::parallelism(remote) = Traits::parallelism(*job_);
    if (prebuilt_name(Traits::metadata(remote)) != workload_.metadata.name) {
      put(Traits::metadata(remote).annotations, kPrebuiltWorkloadAnnotation, workload_.metadata.name);
    }
    if (remote != *worker.job) act(ActionKind::kUpdateJob, worker, remote);
  }

  void set_state(CheckState state, std::string message) {
    if (check_->state != state) check_->last_transition_time = now_;
    check_->state = state;
    check_->message = std::move(message);
  }

  bool set_check(CheckState state, std::string message) {
    set_state(state, std::move(message));
    act(ActionKind::kSetCheck, {}, workload_);
    return false;
  }

  bool retry(std::string_view why, const View& worker) {
    return set_check(CheckState::kRetry, concat(why, quote(worker.name)));
  }

  void act(ActionKind kind, const View& worker, const Workload& workload) {
    result_.actions.push_back({.kind = kind, .worker = worker.name, .workload = workload});
  }
  void act(ActionKind kind, const View& worker, const J& job) {
    result_.actions.push_back({.kind = kind, .worker = worker.name, .job = job});
  }

  Workload workload_;
  AdmissionCheckState* check_;
  const J* job_;
  std::vector<View> workers_;
  std::forward_list<Workload> aligned_;  // The copies that step 8 changed.
  const MultiKueueSettings* settings_;
  Time now_;
  Dispatch<J> result_;
};

}  // namespace allot::kube::detail
