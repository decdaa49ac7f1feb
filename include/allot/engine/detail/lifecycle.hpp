// The workload state machine. Rule numbers are those of docs/rules/lifecycle.md 3.
#pragma once

#include <algorithm>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

template <Domain D>
void Engine<D>::come_to_rest() {
  while (!awake_.empty() || !vacated_.empty()) {
    // The rules for one workload wake no other, so the list does not grow meanwhile.
    for (const Id slot : awake_) {
      if (records_[slot].awake) run_rules(slot);
    }
    awake_.clear();
    if (!vacated_.empty()) remove_vacated_queues();
  }
  if (!retries_.empty()) deliver_retries();
  for (const Id shape : pending_.freed_shapes) forms_.release(shape);
  pending_.freed_shapes.clear();
}

// Most workloads have no checks, deadlines or holds and run in a queue that is open: no rule can apply to them.
template <Domain D>
bool Engine<D>::beyond_the_rules(const Record& record, Id held) const {
  if (record.finished) return true;
  if (record.extras != kNone || !record.active || record.hold || record.deactivation_target ||
      !routes_[record.route].plain)
    return false;
  return held == kNone || (ledger().holder(held).admitted && record.time_limit.count() == 0 && !record.runs_remotely &&
                           !options().wait_for_pods_ready && improvements().minimum_runtime.count() == 0);
}

template <Domain D>
void Engine<D>::run_rules(Id slot) {
  Record& record = records_[slot];
  while (!record.finished) {
    const Before was = before(slot);
    const std::size_t notes = notes_.size();
    const std::optional<Effect> effect = first_rule(slot);
    if (!effect) break;
    if (notes_.size() == notes) note(EventType::kUpdated, slot);
    react(slot, was, *effect);
  }
  record.awake = false;

  std::optional<Time> due;
  const auto consider = [&](std::optional<Time> time) {
    if (time > now_ && (!due || time < due)) due = time;
  };
  if (!record.finished) {
    if (record.active) consider(backoff_end(slot));
    if (admitted(slot)) {
      for (const auto time : {pods_deadline(slot), execution_deadline(slot), shelter_end(slot)}) consider(time);
    }
  }
  set_timer(slot, due);
}

// Applies the first rule that has something to do, if any.
template <Domain D>
std::optional<Effect> Engine<D>::first_rule(Id slot) {
  Record& record = records_[slot];
  if (!record.active) {
    if (const auto effect = deactivation_rules(slot)) return effect;
  } else if (record.extras != kNone || record.hold || record.deactivation_target) {
    if (delay_for_retry(slot)) return Effect{};
    if (record.deactivation_target) {  // rule 3
      record.active = false;
      note(EventType::kDeactivated, slot).cause = record.deactivation_target;
      return Effect{};
    }
    if (backing_off(slot)) {  // rule 4
      if (!improvements().release_during_retry_delay || !reserved(slot)) return std::nullopt;
    } else if (const auto effect = requeue_rules(slot)) {
      return effect;
    }
  }

  const Id queue = queue_of(slot);
  if (record.hold) {  // rule 9
    const bool queue_runs = queue != kNone && spec(queue).stop_policy == StopPolicy::kNone;
    if ((record.hold->reason == EvictionReason::kLocalQueueStopped && route(slot).running()) ||
        (record.hold->reason == EvictionReason::kClusterQueueStopped && queue_runs)) {
      record.hold.reset();
      return Effect{.unparks = true};
    }
  }
  if (queue != kNone && sync_checks(slot, queue)) return Effect{};  // rule 10
  if (!reserved(slot)) return std::nullopt;
  if (admit_if_ready(slot)) return Effect{};  // rule 11
  return reservation_rules(slot);
}

// Rule 2. An inactive workload is left out, or rule 8 would undo it without end.
template <Domain D>
bool Engine<D>::delay_for_retry(Id slot) {
  Time latest = now_;
  for (const CheckStatus& check : checks(slot)) {
    if (check.state == CheckState::kRetry && check.requeue_after)
      latest = std::max(latest, after(check.since, *check.requeue_after));
  }
  if (latest == now_ || backoff_end(slot) >= latest) return false;
  std::optional<Backoff>& backoff = edit_extras(slot).backoff;
  backoff = Backoff{backoff ? backoff->count : 0, latest};
  return true;
}

// Rules 5 and 6.
template <Domain D>
std::optional<Effect> Engine<D>::requeue_rules(Id slot) {
  std::optional<Hold>& hold = records_[slot].hold;
  const bool backed_off =
      hold && (hold->reason == EvictionReason::kPodsReadyTimeout || hold->reason == EvictionReason::kAdmissionCheck);
  if (backoff_end(slot) && (!reserved(slot) || backed_off)) {
    edit_extras(slot).backoff->until.reset();
    return Effect{};
  }
  if (!backed_off && hold != Hold{EvictionReason::kDeactivated}) return std::nullopt;
  hold.reset();
  return Effect{.unparks = true};
}

// Rules 7 and 8.
template <Domain D>
std::optional<Effect> Engine<D>::deactivation_rules(Id slot) {
  Record& record = records_[slot];
  const bool has_backoff = extras(slot) && extras(slot)->backoff;
  if (record.evicted && !has_backoff) return std::nullopt;
  evict(slot,
        {.eviction = EvictionReason::kDeactivated, .cause = std::exchange(record.deactivation_target, std::nullopt)});
  if (has_backoff) edit_extras(slot).backoff.reset();
  return Effect{};
}

// Rules 12 to 17.
template <Domain D>
std::optional<Effect> Engine<D>::reservation_rules(Id slot) {
  Record& record = records_[slot];
  const auto any_check = [&](CheckState state) {
    const auto listed = checks(slot);
    return !record.evicted &&
           std::any_of(listed.begin(), listed.end(), [&](auto& check) { return check.state == state; });
  };
  if (any_check(CheckState::kRejected)) {
    record.deactivation_target = DeactivationCause::kAdmissionCheck;
    return Effect{};
  }
  if (any_check(CheckState::kRetry)) {
    evict(slot, {.eviction = EvictionReason::kAdmissionCheck});
    return Effect{};
  }

  const Route& way = route(slot);
  const Id queue = queue_of(slot);
  if (obey_stop_policy(slot, !way.running(), way.stop_policy, EvictionReason::kLocalQueueStopped)) return Effect{};
  if (way.running() && (queue == kNone || layout().nodes[queue].inactive)) {
    const StopPolicy policy = queue == kNone ? StopPolicy::kNone : spec(queue).stop_policy;
    const bool stopped = queue == kNone || policy != StopPolicy::kNone || books().catalog->queues.leaving(queue);
    if (obey_stop_policy(slot, stopped, policy, EvictionReason::kClusterQueueStopped)) return Effect{};
  }
  if (record.runs_remotely && improvements().deactivate_stranded_jobs && record.active && !record.evicted &&
      queue != kNone && !layout().policies[queue].has_multi_cluster_check) {
    record.deactivation_target = DeactivationCause::kMultiKueueCheckMissing;
    return Effect{};
  }
  if (!admitted(slot)) return std::nullopt;

  const auto reached = [&](std::optional<Time> time) { return time && *time <= now_; };
  const bool overdue = reached(pods_deadline(slot));
  if (overdue) time_out(slot);
  const bool used_up = reached(execution_deadline(slot));
  if (used_up) pass_deadline(slot);
  return overdue || used_up ? std::optional(Effect{.frees_quota = used_up && record.demoted}) : std::nullopt;
}

// Section 8. Returns whether it changed anything.
template <Domain D>
bool Engine<D>::obey_stop_policy(Id slot, bool stopped, StopPolicy policy, EvictionReason reason) {
  if (!stopped) return false;
  if (!admitted(slot)) {
    drop_reservation(slot);
    return true;
  }
  if (policy != StopPolicy::kHoldAndDrain || records_[slot].evicted) return false;
  evict(slot, {.eviction = reason});
  return true;
}

// Section 6.
template <Domain D>
bool Engine<D>::check_applies(Id slot, const CheckRule& rule, Id queue) const {
  const auto& groups = spec(queue).resource_groups;
  if (!reserved(slot)) return covers_all_flavors(rule, groups);
  const auto& named = rule.on_flavors;
  return std::any_of(holder(slot).holdings.begin(), holder(slot).holdings.end(), [&](const Holding& holding) {
    const std::string& flavor = layout().flavor_of(holding.cell);
    return named.empty() ? lists_flavor(groups, flavor) : std::find(named.begin(), named.end(), flavor) != named.end();
  });
}

template <Domain D>
bool Engine<D>::lists_all_checks(Id slot, Id queue) const {
  if (!layout().policies[queue].has_checks) return true;
  const auto listed = checks(slot);
  return std::all_of(spec(queue).checks.begin(), spec(queue).checks.end(), [&](const CheckRule& rule) {
    return std::any_of(listed.begin(), listed.end(), [&](auto& check) { return check.name == rule.name; }) ||
           !check_applies(slot, rule, queue);
  });
}

// Returns whether the list changed.
template <Domain D>
bool Engine<D>::sync_checks(Id slot, Id queue) {
  if (checks(slot).empty() && lists_all_checks(slot, queue)) return false;
  const std::vector<CheckRule>& rules = spec(queue).checks;
  std::vector<CheckStatus>& listed = edit_extras(slot).checks;
  bool changed = 0 < std::erase_if(listed, [&](const CheckStatus& check) {
                   return std::none_of(rules.begin(), rules.end(), [&](const CheckRule& rule) {
                     return rule.name == check.name && check_applies(slot, rule, queue);
                   });
                 });
  for (const CheckRule& rule : rules) {
    const auto place =
        std::partition_point(listed.begin(), listed.end(), [&](auto& check) { return check.name < rule.name; });
    if ((place != listed.end() && place->name == rule.name) || !check_applies(slot, rule, queue)) continue;
    listed.insert(place, {.name = rule.name, .since = now_});
    changed = true;
  }
  return changed;
}

template <Domain D>
[[gnu::flatten]] bool Engine<D>::admit_if_ready(Id slot) {
  Holder& account = edit_books().ledger.edit(holder_id(slot));
  if (account.admitted) return false;
  for (const CheckStatus& check : checks(slot)) {
    if (check.state != CheckState::kReady) return false;
  }
  account.admitted = true;
  account.admitted_at = now_;
  note(EventType::kAdmitted, slot);
  return true;
}

// Section 4.
template <Domain D>
void Engine<D>::evict(Id slot, Note details) {
  Record& record = records_[slot];
  if (record.evicted) return;
  record.evicted = true;
  record.evicted_at = now_;
  record.eviction = details.eviction;
  record.preemption = details.preemption;
  record.cause = details.cause;
  if (record.extras != kNone) {
    Extras<Key>& more = edit_extras(slot);
    more.earlier_checks = more.checks;
    more.earlier_cluster = more.cluster;
    more.cluster.clear();
    reset_checks(slot);
  }
  details.type = EventType::kEvicted;
  details.slot = slot;
  details.at = now_;
  notes_.push_back(details);
}

template <Domain D>
void Engine<D>::reset_checks(Id slot) {
  if (!extras(slot)) return;
  for (CheckStatus& check : edit_extras(slot).checks) {
    if (check.state == CheckState::kPending) continue;
    check.retry_count = check.state == CheckState::kRetry ? std::min(check.retry_count, INT32_MAX - 1) + 1 : 0;
    check.state = CheckState::kPending;
    check.since = now_;
    check.requeue_after.reset();
  }
}

// Section 5: what a release and a cancellation have in common.
template <Domain D>
void Engine<D>::drop_reservation(Id slot) {
  Record& record = records_[slot];
  if (admitted(slot) && !record.budget_renewed) record.past = runtime(record.past, holder(slot).admitted_at, now_);
  record.budget_renewed = false;
  record.last_turn = WaitReason::kPendingEvaluation;
  edit_books().close(slot);
  note(EventType::kReleased, slot).past = record.past;
}

// Section 9.
template <Domain D>
void Engine<D>::time_out(Id slot) {
  const WaitForPodsReady& config = *options().wait_for_pods_ready;
  std::optional<Backoff>& backoff = edit_extras(slot).backoff;
  const std::int32_t count = backoff ? std::min(backoff->count, INT32_MAX - 1) + 1 : 1;
  if (config.backoff_limit && count > *config.backoff_limit) {
    records_[slot].deactivation_target = DeactivationCause::kRequeuingLimitExceeded;
    return;
  }
  backoff = Backoff{count, std::max(after(now_, backoff_wait(config, count)), backoff_end(slot).value_or(Time::min()))};
  evict(slot, {.eviction = EvictionReason::kPodsReadyTimeout});
}

// Section 7.1.
template <Domain D>
void Engine<D>::pass_deadline(Id slot) {
  Record& record = records_[slot];
  if (improvements().demote_at_deadline) {
    record.demoted = true;
    record.priority = capped_priority(slot, record.priority);
    note(EventType::kDemoted, slot);
    end_calm(slot);
  } else {
    record.deactivation_target = DeactivationCause::kMaximumExecutionTimeExceeded;
    record.past = {};
  }
}

}  // namespace allot::detail
