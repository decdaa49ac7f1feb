// The changes to a workload that come from outside. Each is checked before anything is touched.
#pragma once

#include <algorithm>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

[[nodiscard]] inline Error wrong_state(std::string path, std::string message) {
  return {ErrorCode::kWrongState, std::move(path), std::move(message)};
}

template <Domain D>
Result<> check_submission(const Workload<D>& workload) {
  if (!workload.queue.empty() && !workload.local_queue.empty())
    return invalid("queue", "is set beside local_queue; set one of them");
  return check_terms(workload);
}

template <Domain D>
Result<> Engine<D>::submit(const Workload<D>& workload, const Status* status) {
  const std::size_t hash = books().announce(workload.key);
  if (auto result = check_submission(workload); !result) return result;
  const Result<Id> form_id = status == nullptr ? forms_.acquire(workload.pod_sets) : form_for(workload, *status);
  if (!form_id) return form_id.error();
  const Id route_id = route_for(workload);
  const Id slot = edit_books().enrol(workload.key, hash, workload.uid);
  if (slot == kNone) {
    routes_.drop_if_unused(route_id);
    forms_.release(*form_id);
    return books().refusal(workload.key);
  }
  Record& record = records_.reach(slot);
  record.form = *form_id;
  record.created = workload.created.value_or(now_);
  record.priority = workload.priority;
  record.active = workload.active;
  pending_.make_room_for(slot);
  routes_.join(route_id, slot, records_);
  take_terms(slot, workload);
  if (status != nullptr) take_status(slot, *status);
  const Id held = status == nullptr ? kNone : holder_id(slot);
  if (eligible(record, held)) offer(slot, true);
  if (!beyond_the_rules(record, held)) wake(slot);
  return {};
}

template <Domain D>
[[gnu::noinline]] Result<Id> Engine<D>::form_for(const Workload<D>& workload, const Status& status) {
  const auto pod_sets = restored_pod_sets(workload, status);
  return pod_sets ? forms_.acquire(*pod_sets) : Result<Id>(pod_sets.error());
}

template <Domain D>
Id Engine<D>::route_for(const Workload<D>& workload) {
  const bool direct = !workload.queue.empty();
  const std::string& name = direct ? workload.queue : workload.local_queue;
  Id id = routes_.find(workload.ns, name, direct);
  if (id == kNone) link(id = routes_.add(workload.ns, name, direct));
  return id;
}

// The fields whose change needs no more than `react`.
template <Domain D>
[[gnu::always_inline]] inline void Engine<D>::take_terms(Id slot, const Workload<D>& workload) {
  Record& record = records_[slot];
  record.time_limit = workload.time_limit.value_or(Seconds{});
  record.priority_class = workload.priority_class.empty() ? kNone : class_names_.intern(workload.priority_class);
  record.gated = workload.gated;
  record.misconfigured = workload.misconfigured;
  record.runs_remotely = workload.runs_remotely;
  if (workload.replaces || record.extras != kNone) edit_extras(slot).replaces = workload.replaces;
}

template <Domain D>
[[gnu::noinline]] void Engine<D>::take_status(Id slot, const Status& status) {
  Record& record = records_[slot];
  record.active = record.active && !status.deactivated;
  record.finished = status.finished;
  record.deactivation_target = status.deactivation_target;
  record.hold = status.hold;
  record.pods = status.pods;
  record.past = status.past_runtime;
  record.last_turn = status.waiting.value_or(WaitReason::kPendingEvaluation);
  record.demoted = status.demoted;
  record.budget_renewed = status.budget_renewed;
  record.priority = capped_priority(slot, record.priority);
  if (status.eviction) {
    record.evicted = true;
    record.evicted_at = status.eviction->at;
    record.eviction = status.eviction->reason;
    record.preemption = status.eviction->preemption;
    record.cause = status.eviction->cause;
  }
  if (!status.checks.empty() || status.backoff || !status.cluster.empty() || status.pods != PodsState::kUnreported) {
    Extras<Key>& more = edit_extras(slot);
    more.checks = status.checks;
    std::sort(more.checks.begin(), more.checks.end(), [](auto& a, auto& b) { return a.name < b.name; });
    more.earlier_checks = more.checks;
    more.backoff = status.backoff;
    more.cluster = status.cluster;
    more.pods_since = status.pods_since;
  }
  if (!status.admission) return;
  edit_books().open(slot, status, form(slot).pod_sets);
  sync_holder(slot);
  changed_in(holder(slot).queue);
}

template <Domain D>
void Engine<D>::charge_needed_pods(Id slot) {
  const Id id = holder_id(slot);
  std::size_t pod_set = 0;
  for (const PodCounts& pods : form(slot).pods) edit_books().ledger.set_needed_pods(id, pod_set++, pods.effective);
}

template <Domain D>
std::int32_t Engine<D>::capped_priority(Id slot, std::int32_t priority) const {
  return records_[slot].demoted ? std::min(priority, improvements().demote_at_deadline.value_or(priority)) : priority;
}

// docs/rules/validation.md 8.3.
template <Domain D>
Result<> Engine<D>::update(Id slot, const Workload<D>& workload) {
  if (auto result = check_submission(workload); !result) return result;
  Record& record = records_[slot];
  const bool direct = !workload.queue.empty();
  const bool moves = routes_.find(workload.ns, direct ? workload.queue : workload.local_queue, direct) != record.route;
  if (moves && reserved(slot))
    return wrong_state(direct ? "queue" : "local_queue", "cannot change while the workload has a reservation");
  if (admitted(slot) && workload.time_limit.value_or(Seconds{}) != record.time_limit) {
    return wrong_state("time_limit", "cannot change while the workload is admitted");
  }
  if (auto result = change_form(slot, workload.pod_sets); !result) return result;

  const auto terms = [&] {
    return std::tuple(record.time_limit, record.priority_class, bool{record.gated}, bool{record.misconfigured},
                      bool{record.runs_remotely}, extras(slot) ? extras(slot)->replaces : std::nullopt);
  };
  const auto old_terms = terms();
  if (moves) {
    leave(slot);
    routes_.part(slot, records_);
    routes_.join(route_for(workload), slot, records_);
  }
  take_terms(slot, workload);
  if (moves || terms() != old_terms) react(slot, before(slot), {.unparks = true});
  set_priority(slot, workload.priority);
  set_active(slot, workload.active);
  return {};
}

template <Domain D>
Result<> Engine<D>::change_form(Id slot, const std::vector<PodSet<D>>& pod_sets) {
  const std::vector<PodSet<D>>& old = form(slot).pod_sets;
  if (pod_sets == old) return {};
  Effect effect{.unparks = true};
  if (reserved(slot)) {
    std::vector<PodSet<D>> allowed = old;
    for (std::size_t i = 0; i < std::min(old.size(), pod_sets.size()); ++i) {
      allowed[i].count = std::min(old[i].count, pod_sets[i].count);
      allowed[i].reclaimable = pod_sets[i].reclaimable;
      effect.frees_quota |=
          allowed[i].count < old[i].count || (admitted(slot) && allowed[i].reclaimable != old[i].reclaimable);
    }
    if (allowed != pod_sets)
      return wrong_state("pod_sets", "can only have counts lowered while the workload has a reservation");
  }
  const Result<Id> form_id = forms_.acquire(pod_sets);
  if (!form_id) return form_id.error();
  forms_.release(std::exchange(records_[slot].form, *form_id));
  records_[slot].deferred = false;
  if (reserved(slot)) charge_needed_pods(slot);
  end_calm(slot);
  react(slot, before(slot), effect);
  return {};
}

template <Domain D>
Result<> Engine<D>::resize(Id slot, std::span<const PodSetCount> counts) {
  auto pod_sets = form(slot).pod_sets;
  if (auto result = set_counts<D>("counts", counts, &PodSet<D>::count, pod_sets); !result) return result;
  return change_form(slot, pod_sets);
}

template <Domain D>
Result<> Engine<D>::set_reclaimable(Id slot, std::span<const PodSetCount> counts) {
  auto pod_sets = form(slot).pod_sets;
  for (PodSet<D>& pod_set : pod_sets) pod_set.reclaimable = 0;
  if (auto result = set_counts<D>("counts", counts, &PodSet<D>::reclaimable, pod_sets); !result) return result;
  return change_form(slot, pod_sets);
}

template <Domain D>
void Engine<D>::erase(Id slot) {
  for (const Note& undelivered : notes_) backlog_.push_back(Access::make<Event<D>>(undelivered, this));
  notes_.clear();
  Record& record = records_[slot];
  record.finished.reset();  // even a finished workload's deletion retries its tree
  finish(slot, FinishReason::kOther);
  routes_.part(slot, records_);
  forms_.release(record.form);
  if (record.extras != kNone) extras_.release(record.extras);
  edit_books().dismiss(slot);
  record = {};
}

template <Domain D>
[[gnu::flatten]] void Engine<D>::finish(Id slot, FinishReason reason) {
  if (records_[slot].finished) return;
  const Before was = before(slot);
  records_[slot].finished = reason;
  if (extras(slot)) set_timer(slot, std::nullopt);
  end_calm(slot);
  react(slot, was);
}

// docs/rules/lifecycle.md 5.
template <Domain D>
Result<> Engine<D>::release(Id slot) {
  Record& record = records_[slot];
  if (!record.evicted || !reserved(slot) || record.finished) {
    return wrong_state("key", "the workload is not one that is evicted and still has its reservation");
  }
  const Before was = before(slot);
  const bool requeues =
      record.eviction == EvictionReason::kPreempted || record.eviction == EvictionReason::kNodeFailures;
  record.hold.reset();
  if (!requeues) record.hold = Hold{record.eviction, record.budget_renewed ? std::nullopt : record.cause};
  if (options().wait_for_pods_ready || record.pods != PodsState::kUnreported) {
    if (record.pods == PodsState::kReady || record.pods == PodsState::kUnreported) edit_extras(slot).pods_since = now_;
    record.pods = PodsState::kWaitForStart;
  }
  drop_reservation(slot);
  react(slot, was, {.unparks = true});
  return {};
}

template <Domain D>
void Engine<D>::set_active(Id slot, bool active) {
  Record& record = records_[slot];
  if (record.active == active) return;
  const Before was = before(slot);
  record.active = active;
  if (active && improvements().fresh_reactivation) {
    record.deactivation_target.reset();
    record.past = {};
    record.budget_renewed = reserved(slot) && record.evicted;
    if (record.hold) record.hold->cause.reset();
    reset_checks(slot);
  }
  end_calm(slot);
  react(slot, was, {.unparks = true});
}

template <Domain D>
void Engine<D>::deactivate(Id slot, DeactivationCause cause) {
  Record& record = records_[slot];
  if (!record.active || record.finished || record.deactivation_target) return;
  record.deactivation_target = cause;
  react(slot, before(slot));
}

template <Domain D>
void Engine<D>::set_priority(Id slot, std::int32_t priority) {
  Record& record = records_[slot];
  priority = capped_priority(slot, priority);
  if (std::exchange(record.priority, priority) == priority) return;
  end_calm(slot);
  react(slot, before(slot), {.unparks = true, .frees_quota = record.priority_class != kNone});
}

template <Domain D>
Result<> Engine<D>::set_check(Id slot, std::string_view name, CheckState state, std::optional<Seconds> requeue_after) {
  if (name.empty()) return invalid("check", "is empty; expected the name of an admission check");
  if (requeue_after && requeue_after->count() < 0) return invalid("requeue_after", "is negative; expected 0 or more");
  std::vector<CheckStatus>& listed = edit_extras(slot).checks;
  auto check = std::partition_point(listed.begin(), listed.end(), [&](const CheckStatus& c) { return c.name < name; });
  if (check == listed.end() || check->name != name) {
    check = listed.insert(check, {.name = std::string(name), .since = now_});
  } else if (check->state == state && check->requeue_after == requeue_after) {
    return {};
  }
  if (std::exchange(check->state, state) != state) check->since = now_;
  check->requeue_after = requeue_after;
  react(slot, before(slot));
  return {};
}

template <Domain D>
void Engine<D>::set_cluster(Id slot, std::string_view name) {
  if (cluster(slot) == name) return;
  edit_extras(slot).cluster = name;
  react(slot, before(slot));
}

// docs/rules/lifecycle.md 9.
template <Domain D>
void Engine<D>::set_pods_ready(Id slot, bool ready) {
  using enum PodsState;
  Record& record = records_[slot];
  const PodsState old = record.pods;
  const PodsState not_ready = old == kReady || old == kWaitForRecovery ? kWaitForRecovery : kWaitForStart;
  record.pods = !admitted(slot) ? kWaitForStart : ready ? kReady : not_ready;
  if (record.pods == old) return;
  if (old == kUnreported || old == kReady || record.pods == kReady) edit_extras(slot).pods_since = now_;
  react(slot, before(slot));
}

template <Domain D>
Result<> Engine<D>::reservation_failed(Id slot) {
  Record& record = records_[slot];
  if (!reserved(slot) || record.evicted || record.finished)
    return wrong_state("key", "the workload has no reservation to take back");
  const Before was = before(slot);
  edit_books().close(slot);
  record.evicted = record.evicted_before_reservation;
  record.last_turn = WaitReason::kWaitingForQuota;
  const Id old_slice = extras(slot) && extras(slot)->replaces ? books().find(*extras(slot)->replaces) : kNone;
  if (old_slice != kNone && records_[old_slice].finished == FinishReason::kWorkloadSliceReplaced) {
    edit_extras(slot).cluster.clear();
    records_[old_slice].finished.reset();
    react(old_slice, before(old_slice));
  }
  react(slot, was, {.unparks = true});
  return {};
}

template <Domain D>
Result<> Engine<D>::eviction_failed(Id slot) {
  Record& record = records_[slot];
  if (!record.evicted || !reserved(slot) || record.finished || record.eviction != EvictionReason::kPreempted) {
    return wrong_state("key", "the workload is not being preempted");
  }
  record.evicted = record.evicted_before_reservation = false;
  if (extras(slot)) {
    Extras<Key>& more = edit_extras(slot);
    more.checks = more.earlier_checks;
    more.cluster = more.earlier_cluster;
  }
  end_calm(slot);
  react(slot, before(slot));
  return {};
}

}  // namespace allot::detail
