// What the controllers around the scheduler do about its events.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allot/engine/event.hpp"
#include "allot/kube/cluster/detail/cluster_state.hpp"
#include "allot/kube/jobs/pod_group.hpp"

namespace allot::kube::detail {

/// A slice that loses its quota while its successor waits is finished, and does not queue beside it.
template <class = void>
bool retire_slice(ClusterState<>& state, const std::string& key, const std::string& next) {
  const std::optional<Status> old_slice = state.scheduler.status(key);
  const std::optional<Status> successor = state.scheduler.status(next);
  if (!old_slice || !successor || old_slice->finished || successor->finished) return true;
  if (old_slice->admission && !successor->admission) return false;
  (void)state.scheduler.finish(key, state.scheduler.now(), FinishReason::kWorkloadSliceReplaced);
  return true;
}

template <class = void>
class FollowUp {
 public:
  /// `starts_pods`: the pods of a workload are ready as soon as it is admitted.
  FollowUp(ClusterState<>& state, bool starts_pods)
      : state_(state), starts_pods_(starts_pods && state.scheduler.state().options().wait_for_pods_ready) {}

  void see(const Event<Domain>& event) {
    const EventType type = event.type();
    if (type == EventType::kReleased || (type == EventType::kAdmitted && starts_pods_) ||
        (state_.has_multi_kueue && (type == EventType::kReserved || type == EventType::kUpdated))) {
      seen_.emplace_back(type, event.workload());
    }
  }

  /// Returns whether there was anything to look at.
  bool act();

 private:
  [[nodiscard]] AfterEviction fate_of(const JobRecord& record) const {
    if (record.kind() != "Pod" && record.kind() != kPodGroupKind) return AfterEviction::kRequeues;
    const bool is_group = record.kind() == kPodGroupKind;
    const JobRecord& pod = is_group && !record.children.empty() ? state_.jobs[record.children.front()] : record;
    if (!pod.object.empty()) return after_eviction(pod.object.template as<AnyJob>());
    if (is_group) return AfterEviction::kAwaitsPods;
    return record.parent ? AfterEviction::kIsReplaced : AfterEviction::kFinishes;
  }

  void released(const std::string& key, const WorkloadSource& from) {
    if (const auto next = state_.successors.find(key); next != state_.successors.end()) {
      if (retire_slice(state_, key, next->second)) state_.successors.erase(next);
    }
    const AfterEviction fate = from.job ? fate_of(state_.jobs[*from.job]) : AfterEviction::kRequeues;
    Scheduler<Domain>& scheduler = state_.scheduler;
    if (fate == AfterEviction::kRequeues || state_.is_finished(key) || !scheduler.status(key)->eviction) return;
    const Time now = scheduler.now();
    if (fate == AfterEviction::kFinishes) return void(scheduler.finish(key, now, FinishReason::kOwnerNotFound));
    Model model = *scheduler.workload(key);
    if (fate == AfterEviction::kAwaitsPods) {
      model.gated = true;
      return void(scheduler.update(model, now));
    }
    if (state_.jobs[*from.job].kind() == kPodGroupKind) return;
    // Nobody can know the name of the pod that takes its place, so that one's workload keeps the key.
    (void)scheduler.erase(key, now);
    model.created = state_.arrive(std::nullopt);
    model.active = true;
    (void)scheduler.submit(model, now);
  }

  /// docs/rules/multicluster.md 1.3. Of a job that was not applied, nobody can tell.
  void reject_if_local(const std::string& key, const WorkloadSource& from) {
    if (!state_.catalog.configuration().gates.multi_kueue) return;
    if (from.job) {
      const JobRecord& job = state_.jobs[*from.job];
      // A kind without `managedBy` needs none.
      if (job.object.empty() || job.runs_remotely || job.object.as<AnyJob>().controller.empty()) return;
    }
    const Status status = *state_.scheduler.status(key);
    for (const CheckStatus& entry : status.checks) {
      const auto* const check = state_.catalog.template find<AdmissionCheck>(entry.name);
      if (check == nullptr || check->spec.controller_name != kMultiKueue || entry.state != CheckState::kPending ||
          status.finished || status.deactivated) {
        continue;
      }
      (void)state_.scheduler.set_check(key, entry.name, CheckState::kRejected, state_.scheduler.now());
    }
  }

  ClusterState<>& state_;
  bool starts_pods_;
  std::vector<std::pair<EventType, std::string>> seen_;
};

template <class T>
bool FollowUp<T>::act() {
  if (seen_.empty()) return false;
  for (const auto& [type, key] : std::exchange(seen_, {})) {
    const WorkloadSource* const from = state_.source(key);
    if (type == EventType::kAdmitted) {
      (void)state_.scheduler.set_pods_ready(key, true, state_.scheduler.now());
    } else if (from != nullptr) {
      type == EventType::kReleased ? released(key, *from) : reject_if_local(key, *from);
    }
  }
  return true;
}

}  // namespace allot::kube::detail
