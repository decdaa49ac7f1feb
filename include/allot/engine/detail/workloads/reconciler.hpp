// The workload state machine. Rule numbers are those of docs/rules/lifecycle.md 3.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "allot/engine/detail/workloads/transitions.hpp"

namespace allot::detail {

/// Applies the rules to one workload until none has anything to do, and sets its timer. It marks no other as due.
template <Domain D>
class Reconciler {
 public:
  Reconciler(Parts<D>& parts, WorkloadId id) : parts_(parts), id_(id), workload_(parts.workloads[id]) {}

  void run() {
    while (!workload_.finished) {
      const Before was = before(parts_, id_);
      const std::size_t events = parts_.events.mark();
      const std::optional<Effect> effect = first_rule();
      if (!effect) break;
      if (parts_.events.mark() == events) parts_.add_event(EventType::kUpdated, id_);
      on_change(parts_, id_, was, *effect);
    }
    parts_.set_timer(id_, workload_.finished ? std::nullopt : next_look());
  }

 private:
  [[nodiscard]] auto& extras() { return parts_.workloads.edit_extras(id_); }
  [[nodiscard]] bool reached(std::optional<Time> time) const { return time && *time <= parts_.now; }

  // Applies the first rule that has something to do, if any.
  std::optional<Effect> first_rule() {
    if (reached(parts_.workloads.aside_until(id_))) {
      parts_.workloads.step_back_in(id_);
      return Effect{.unparks = true};
    }
    if (!workload_.active) {
      if (evict_inactive()) return Effect{};
    } else if (workload_.extras != kNone || workload_.hold || workload_.deactivation_target) {
      if (delay_for_retry()) return Effect{};
      if (workload_.deactivation_target) {  // rule 3
        workload_.active = false;
        parts_.add_event(EventType::kDeactivated, id_).cause = workload_.deactivation_target;
        return Effect{};
      }
      if (parts_.workloads.backing_off(id_, parts_.now)) {  // rule 4
        if (!parts_.improvements().release_during_retry_delay || !parts_.reserved(id_)) return std::nullopt;
      } else if (const auto effect = end_backoff()) {
        return effect;
      }
    }
    if (resume_with_queue()) return Effect{.unparks = true};
    if (update_checks()) return Effect{};
    if (!parts_.reserved(id_)) return std::nullopt;
    if (admit_if_ready(parts_, id_) || obey_checks() || obey_stop_policies() || deactivate_if_stranded())
      return Effect{};
    return parts_.admitted(id_) ? obey_deadlines() : std::nullopt;
  }

  // Rule 2. An inactive workload is left out, or rule 8 would undo it without end.
  bool delay_for_retry() {
    const std::optional<Time> until = retry_time(parts_.workloads.checks(id_), parts_.now);
    if (!until || parts_.workloads.backoff_end(id_) >= until) return false;
    std::optional<Backoff>& backoff = extras().backoff;
    backoff = Backoff{backoff ? backoff->count : 0, until};
    return true;
  }

  // Rules 5 and 6.
  std::optional<Effect> end_backoff() {
    std::optional<Hold>& hold = workload_.hold;
    const bool backed_off =
        hold && (hold->reason == EvictionReason::kPodsReadyTimeout || hold->reason == EvictionReason::kAdmissionCheck);
    if (parts_.workloads.backoff_end(id_) && (!parts_.reserved(id_) || backed_off)) {
      extras().backoff->until.reset();
      return Effect{};
    }
    if (!backed_off && hold != Hold{EvictionReason::kDeactivated}) return std::nullopt;
    hold.reset();
    return Effect{.unparks = true};
  }

  // Rules 7 and 8.
  bool evict_inactive() {
    const bool has_backoff = workload_.extras != kNone && extras().backoff;
    if (workload_.evicted && !has_backoff) return false;
    evict(
        parts_, id_,
        {.reason = EvictionReason::kDeactivated, .cause = std::exchange(workload_.deactivation_target, std::nullopt)});
    if (has_backoff) extras().backoff.reset();
    return true;
  }

  // Rule 9.
  bool resume_with_queue() {
    if (!workload_.hold) return false;
    const LocalQueueState& way = parts_.local_queue(id_);
    const bool queue_runs = way.queue != kNone && parts_.spec(way.queue).stop_policy == StopPolicy::kNone;
    const bool resumes = (workload_.hold->reason == EvictionReason::kLocalQueueStopped && way.running()) ||
                         (workload_.hold->reason == EvictionReason::kClusterQueueStopped && queue_runs);
    if (resumes) workload_.hold.reset();
    return resumes;
  }

  // Rule 10.
  bool update_checks() {
    const NodeId queue = parts_.queue_of(id_);
    if (queue == kNone || (parts_.workloads.checks(id_).empty() && has_all_checks(parts_, id_, queue))) return false;
    const auto applies = [&](const CheckRule& rule) { return check_applies(parts_, id_, rule, queue); };
    return sync_checks(extras().checks, parts_.spec(queue).checks, applies, parts_.now);
  }

  // Rules 12 and 13.
  bool obey_checks() {
    if (workload_.evicted) return false;
    if (any_check_is(parts_.workloads.checks(id_), CheckState::kRejected)) {
      workload_.deactivation_target = DeactivationCause::kAdmissionCheck;
      return true;
    }
    if (!any_check_is(parts_.workloads.checks(id_), CheckState::kRetry)) return false;
    evict(parts_, id_, {.reason = EvictionReason::kAdmissionCheck});
    return true;
  }

  // Rules 14 and 15.
  bool obey_stop_policies() {
    const LocalQueueState& way = parts_.local_queue(id_);
    if (!way.running()) return stop(way.stop_policy, EvictionReason::kLocalQueueStopped);
    if (way.queue == kNone) return stop(StopPolicy::kNone, EvictionReason::kClusterQueueStopped);
    const std::optional<InactiveReason> inactive = parts_.tree().nodes[way.queue].inactive;
    return (inactive == InactiveReason::kStopped || inactive == InactiveReason::kTerminating) &&
           stop(parts_.spec(way.queue).stop_policy, EvictionReason::kClusterQueueStopped);
  }

  // Section 8.
  bool stop(StopPolicy policy, EvictionReason reason) {
    if (!parts_.admitted(id_)) {
      drop_reservation(parts_, id_);
      return true;
    }
    if (policy != StopPolicy::kHoldAndDrain || workload_.evicted) return false;
    evict(parts_, id_, {.reason = reason});
    return true;
  }

  bool deactivate_if_stranded() {
    const NodeId queue = parts_.queue_of(id_);
    const bool stranded = workload_.runs_remotely && parts_.improvements().deactivate_stranded_jobs &&
                          workload_.active && !workload_.evicted && queue != kNone &&
                          !parts_.tree().policies[queue].has_multi_cluster_check;
    if (stranded) workload_.deactivation_target = DeactivationCause::kMultiKueueCheckMissing;
    return stranded;
  }

  // These two require an admitted workload.
  [[nodiscard]] std::optional<Time> pods_due() const {
    const auto* more = parts_.workloads.extras(id_);
    return pods_deadline(workload_, parts_.reservation(id_).admitted_at, more ? more->pods_since : Time{},
                         parts_.options().wait_for_pods_ready);
  }
  [[nodiscard]] std::optional<Time> end_due() const {
    return execution_deadline(workload_, parts_.reservation(id_).admitted_at);
  }

  // Rules 16 and 17.
  std::optional<Effect> obey_deadlines() {
    const bool overdue = reached(pods_due());
    if (overdue) time_out();
    const bool used_up = reached(end_due());
    if (used_up) pass_deadline();
    return overdue || used_up ? std::optional(Effect{.frees_quota = used_up && workload_.demoted}) : std::nullopt;
  }

  // Section 9.
  void time_out() {
    const auto backoff = backoff_after_timeout(extras().backoff, *parts_.options().wait_for_pods_ready, parts_.now);
    if (backoff) {
      extras().backoff = backoff;
      evict(parts_, id_, {.reason = EvictionReason::kPodsReadyTimeout});
    } else {
      workload_.deactivation_target = DeactivationCause::kRequeuingLimitExceeded;
    }
  }

  // Section 7.1.
  void pass_deadline() {
    if (parts_.improvements().demote_at_deadline) {
      workload_.demoted = true;
      workload_.priority = capped_priority(workload_.priority, true, parts_.options());
      parts_.add_event(EventType::kDemoted, id_);
      end_calm(parts_, id_);
    } else {
      workload_.deactivation_target = DeactivationCause::kMaximumExecutionTimeExceeded;
      workload_.past = {};
    }
  }

  // When the minimum runtime has just passed, this also wakes whoever may have been waiting for that.
  Time shelter_end() {
    const Reservation& reservation = parts_.reservation(id_);
    const Time end = after(reservation.admitted_at, parts_.improvements().minimum_runtime);
    if (workload_.sheltered && end <= parts_.now) {
      parts_.queues.request_group_retry(reservation.queue);
      parts_.queues.rouse(reservation.queue);
    }
    workload_.sheltered = end > parts_.now;
    return end;
  }

  std::optional<Time> next_look() {
    std::optional<Time> due;
    const auto consider = [&](std::optional<Time> time) {
      if (time > parts_.now && (!due || time < due)) due = time;
    };
    if (workload_.active) consider(parts_.workloads.backoff_end(id_));
    if (const auto until = parts_.workloads.aside_until(id_); until != Time::max()) consider(until);
    if (parts_.admitted(id_)) {
      for (const auto time : {pods_due(), end_due(), std::optional(shelter_end())}) consider(time);
    }
    return due;
  }

  Parts<D>& parts_;
  WorkloadId id_;
  WorkloadState& workload_;
};

}  // namespace allot::detail
