// Between the stored Workloads and the scheduler.
#include "allot/kube/convert_status.hpp"

#include "controller.hpp"

namespace controller {

namespace kube = allot::kube;

void Controller::take(const kube::Workload& workload, bool deleted) {
  const std::string key = kube::key_of(workload.metadata);
  const auto known = workloads_.find(key);
  const bool over = deleted || kube::is_finished(workload);
  bool scheduled = cluster_.scheduler().status(key).has_value();
  if (scheduled && (over || known->second.metadata.uid != workload.metadata.uid)) {
    report(key, cluster_.scheduler().erase(key, now_));
    scheduled = false;
  }
  if (!over) report(key, scheduled ? cluster_.update(known->second, workload, now_) : cluster_.submit(workload, now_));
  if (known != workloads_.end()) note_owner(known->second, /*deleted=*/true);
  note_owner(workload, deleted);
  if (deleted) {
    workloads_.erase(key);
  } else {
    workloads_[key] = workload;
    unwritten_.insert(key);
  }
}

/// Those that cannot be written go to `failed`. Returns false if one of them concerns quota.
bool Controller::write_workloads(std::set<std::string>& failed) {
  auto& scheduler = cluster_.scheduler();
  bool may_go_on = true;
  for (;;) {
    cluster_.advance(now_, [&](const allot::cli::KubeEvent& event) { unwritten_.insert(event.workload()); });
    if (unwritten_.empty()) return may_go_on;
    const std::string key = std::move(unwritten_.extract(unwritten_.begin()).value());
    if (failed.contains(key) || !scheduler.status(key) || write(key)) continue;
    failed.insert(key);
    const kube::Workload& stored = workloads_.at(key);
    const allot::Status status = *scheduler.status(key);
    may_go_on &= !status.admission && !kube::has_reservation(stored);
    // The scheduler's own decisions are taken back. All else follows from facts, and is written at the next try.
    if (status.admission && !status.eviction && !kube::has_reservation(stored)) {
      report(key, scheduler.reservation_failed(key, now_));
    } else if (status.admission && status.eviction && status.eviction->preemption && !kube::is_evicted(stored)) {
      report(key, scheduler.eviction_failed(key, now_));
    }
  }
}

/// A deactivation takes two writes. This one comes before them, so that a restart in between still knows the cause.
bool Controller::keep_cause(kube::Workload& stored, const allot::Status& status) {
  if (!stored.spec.active || !status.deactivated || !status.eviction || !status.eviction->cause) return true;
  kube::Workload marked = stored;
  kube::set_condition(marked.status.conditions, "DeactivationTarget", true, to_string(*status.eviction->cause), now_);
  return store_.update(stored, marked);
}

bool Controller::write(const std::string& key) {
  kube::Workload& stored = workloads_.at(key);
  const allot::Status status = *cluster_.scheduler().status(key);
  if (!keep_cause(stored, status)) return false;
  kube::Workload wanted = stored;
  kube::set_status(wanted, status, now_);
  if (wanted.spec.priority_class_ref) wanted.spec.priority = cluster_.scheduler().workload(key)->priority;
  if (wanted != stored) {
    note_owner(stored, /*deleted=*/false);
    if (!store_.update(stored, wanted)) return false;
  }
  // Only now that the eviction is stored can no more pods be started. Without a Job, whoever runs the pods keeps a
  // condition true for as long as any of them exists.
  const bool may_have_pods = has_job(stored) || kube::true_condition(stored.status.conditions, "PodsExist") != nullptr;
  if (status.eviction && status.admission && !status.finished && !may_have_pods) {
    report(key, cluster_.scheduler().release(key, now_));
  }
  return true;
}

}  // namespace controller
