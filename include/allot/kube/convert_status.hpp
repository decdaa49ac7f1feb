// Between the status of a Workload and the model's `Status`, in both directions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/detail/machines.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/status.hpp"

namespace allot::kube {
namespace detail {

// Two improvements have state that Kueue has no field for.
inline constexpr std::string_view kDemoted = "Demoted";
inline constexpr std::string_view kBudgetRenewed = "BudgetRenewed";

/// Reads `Preempted`, or `DeactivatedDueToAdmissionCheck`.
[[nodiscard]] inline Hold parse_eviction_reason(std::string_view text) {
  constexpr std::string_view kDueTo = "DueTo";
  const std::size_t split = text.find(kDueTo);
  Hold result{.reason = from_string<EvictionReason>(text.substr(0, split)).value_or(EvictionReason::kOther)};
  if (split != std::string_view::npos) {
    result.cause =
        from_string<DeactivationCause>(text.substr(split + kDueTo.size())).value_or(DeactivationCause::kOther);
  }
  return result;
}

[[nodiscard]] inline allot::Admission read_admission(const Workload& workload) {
  allot::Admission result{.queue = workload.status.admission->cluster_queue};
  for (const PodSetAssignment& assignment : workload.status.admission->pod_set_assignments) {
    const PodSet* pod_set = named(workload.spec.pod_sets, assignment.name);
    allot::PodSetAssignment& out = result.pod_sets.emplace_back();
    out.name = assignment.name;
    out.count = assignment.count.value_or(pod_set == nullptr ? 0 : pod_set->count);
    out.placement = assignment.topology_assignment;
    out.delayed = assignment.delayed_topology_request;
    for (const auto& [resource, flavor] : assignment.flavors) {
      const Quantity* usage = assignment.resource_usage.find(resource);
      out.charges.push_back({resource, flavor, usage == nullptr ? 0 : usage->to_amount(resource)});
    }
  }
  return result;
}

[[nodiscard]] inline WaitReason read_wait_reason(const Condition* reserved) {
  if (reserved == nullptr) return WaitReason::kPendingEvaluation;
  if (reserved->reason == "OnHold") return WaitReason::kAdmissionGated;
  return from_string<WaitReason>(reserved->reason).value_or(WaitReason::kPendingEvaluation);
}

inline void read_condition(const Condition& condition, Time fallback, Status& status) {
  const Time at = condition.last_transition_time.value_or(fallback);
  const std::string_view type = condition.type;
  if (type == "PodsReady") {
    status.pods = condition.reason == "WaitForRecovery" ? PodsState::kWaitForRecovery : PodsState::kWaitForStart;
    if (condition.status == ConditionStatus::kTrue) status.pods = PodsState::kReady;
    status.pods_since = at;
  } else if (condition.status != ConditionStatus::kTrue) {
    if (type == "Requeued" && condition.status == ConditionStatus::kFalse) {
      status.hold = parse_eviction_reason(condition.reason);
    }
  } else if (type == "QuotaReserved" && status.admission) {
    status.reserved_at = at;
  } else if (type == "Admitted" && status.admission) {
    status.admitted_at = at;
  } else if (type == "Evicted") {
    const Hold why = parse_eviction_reason(condition.reason);
    status.eviction = Eviction{.reason = why.reason, .at = at, .cause = why.cause};
  } else if (type == "Finished") {
    status.finished = from_string<FinishReason>(condition.reason).value_or(FinishReason::kOther);
  } else if (type == "DeactivationTarget") {
    status.deactivation_target = from_string<DeactivationCause>(condition.reason).value_or(DeactivationCause::kOther);
  } else {
    status.demoted |= type == kDemoted;
    status.budget_renewed |= type == kBudgetRenewed;
  }
}

/// Writes the parts of `after` that differ from `before`, so that what the model does not know of stays.
struct StatusWriter {
  WorkloadStatus& out;
  const Status& before;
  const Status& after;
  Time now;

  void set_at(std::string_view type, bool value, std::string_view reason, Time at) const {
    set_condition(out.conditions, type, value, reason, at).last_transition_time = at;
  }

  void lower(std::string_view type, std::string_view reason) const {
    if (true_condition(out.conditions, type) != nullptr) set_condition(out.conditions, type, false, reason, now);
  }

  void remove(std::string_view type) const {
    std::erase_if(out.conditions, [type](const Condition& condition) { return condition.type == type; });
  }

  void admission() const {
    if (!after.admission) {
      out.admission.reset();
    } else if (after.admission != before.admission) {
      out.admission = Admission{.cluster_queue = after.admission->queue};
      for (const allot::PodSetAssignment& pod_set : after.admission->pod_sets) {
        PodSetAssignment& assignment = out.admission->pod_set_assignments.emplace_back();
        assignment.name = pod_set.name;
        assignment.count = pod_set.count;
        assignment.topology_assignment = pod_set.placement;
        assignment.delayed_topology_request = pod_set.delayed;
        for (const Charge& charge : pod_set.charges) {
          assignment.flavors[charge.resource] = charge.flavor;
          assignment.resource_usage[charge.resource] = Quantity::from_amount(charge.resource, charge.amount);
        }
      }
    }
  }

  void reservation() const {
    const Condition* reserved = find_condition(out.conditions, "QuotaReserved");
    const bool held = reserved != nullptr && reserved->reason == "OnHold";  // Only who set it may lift it.
    if (after.admission) {
      set_at("QuotaReserved", true, "QuotaReserved", after.reserved_at);
    } else if (before.admission || (after.waiting && after.waiting != before.waiting && !held)) {
      const WaitReason reason = after.waiting.value_or(WaitReason::kPendingEvaluation);
      set_condition(out.conditions, "QuotaReserved", false, to_string(reason), now);
    }
    if (after.admitted_at) {
      set_at("Admitted", true, "Admitted", *after.admitted_at);
    } else {
      lower("Admitted", "NoReservation");
    }
  }

  void count_eviction(const Eviction& eviction) const {
    const std::string_view reason = to_string(eviction.reason);
    std::string_view cause = eviction.cause ? to_string(*eviction.cause) : "";
    if (eviction.reason == EvictionReason::kPodsReadyTimeout) {
      cause = before.pods == PodsState::kWaitForRecovery ? "WaitForRecovery" : "WaitForStart";
    }
    const auto known = std::ranges::find_if(out.evictions, [&](const EvictionCount& entry) {
      return entry.reason == reason && entry.underlying_cause == cause;
    });
    if (known == out.evictions.end()) {
      out.evictions.push_back({std::string(reason), std::string(cause), 1});
    } else {
      known->count = clamp32(std::int64_t{known->count} + 1);
    }
  }

  void eviction() const {
    if (after.eviction == before.eviction) return;
    if (after.eviction && after.eviction->preemption) {
      set_at("Preempted", true, to_string(*after.eviction->preemption), after.eviction->at);
    } else {
      lower("Preempted", "QuotaReserved");
    }
    if (!after.eviction) return lower("Evicted", "QuotaReserved");
    // An eviction whose time was only filled in is not a new one.
    if (!before.eviction || before.eviction->at != Time::min()) count_eviction(*after.eviction);
    set_at("Evicted", true, to_string(*after.eviction), after.eviction->at);
    out.nominated_cluster_names.clear();
  }

  void requeued() const {
    if (after.hold && after.hold != before.hold) {
      const Eviction why{.reason = after.hold->reason, .cause = after.hold->cause};
      set_condition(out.conditions, "Requeued", false, to_string(why), now);
    } else if (!after.hold && before.hold) {
      set_condition(out.conditions, "Requeued", true, lifted(before.hold->reason), now);
    } else if (!after.hold && before.admission && !after.admission && after.eviction) {
      set_condition(out.conditions, "Requeued", true, to_string(*after.eviction), now);
    }
    out.requeue_state.reset();
    if (!after.backoff) return;
    out.requeue_state = RequeueState{.requeue_at = after.backoff->until};
    if (after.backoff->count != 0) out.requeue_state->count = after.backoff->count;
  }

  static std::string_view lifted(EvictionReason reason) {
    if (reason == EvictionReason::kDeactivated) return "Reactivated";
    if (reason == EvictionReason::kLocalQueueStopped) return "LocalQueueRestarted";
    return reason == EvictionReason::kClusterQueueStopped ? "ClusterQueueRestarted" : "BackoffFinished";
  }

  void checks() const {
    std::vector<AdmissionCheckState> known = std::exchange(out.admission_checks, {});
    for (const CheckStatus& check : after.checks) {
      AdmissionCheckState& entry = out.admission_checks.emplace_back();
      if (auto* old = named(known, check.name); old != nullptr && old->state == check.state) entry = *old;
      entry.name = check.name;
      entry.state = check.state;
      entry.last_transition_time = check.since;
      entry.requeue_after_seconds =
          check.requeue_after ? std::optional(clamp32(check.requeue_after->count())) : std::nullopt;
      entry.retry_count = check.retry_count != 0 ? std::optional(check.retry_count) : std::nullopt;
    }
  }

  void pods() const {
    if (after.pods == before.pods && after.pods_since == before.pods_since) return;
    if (after.pods == PodsState::kUnreported) return remove("PodsReady");
    std::string_view reason = after.pods == PodsState::kWaitForStart ? "WaitForStart" : "WaitForRecovery";
    if (after.pods == PodsState::kReady) reason = before.pods == PodsState::kWaitForRecovery ? "Recovered" : "Started";
    set_at("PodsReady", after.pods == PodsState::kReady, reason, after.pods_since);
  }

  /// A condition that is either true or absent.
  template <class Value>
  void mark(std::string_view type, Value Status::* field) const {
    const Value& value = after.*field;
    if (value == before.*field) return;
    if (!value) return remove(type);
    if constexpr (std::is_same_v<Value, bool>) {
      set_condition(out.conditions, type, true, type, now);
    } else {
      set_condition(out.conditions, type, true, to_string(*value), now);
    }
  }
};

}  // namespace detail

/// What `Scheduler::restore` takes. Times that the Workload does not give are `fallback`.
[[nodiscard]] inline Status to_status(const Workload& workload, Time fallback) {
  const WorkloadStatus& from = workload.status;
  Status status;
  if (has_reservation(workload)) {
    status.admission = detail::read_admission(workload);
    status.reserved_at = fallback;
  }
  for (const Condition& condition : from.conditions) detail::read_condition(condition, fallback, status);
  if (status.eviction && status.eviction->reason == EvictionReason::kPreempted) {
    const Condition* preempted = true_condition(from.conditions, "Preempted");
    if (preempted != nullptr) status.eviction->preemption = from_string<PreemptionReason>(preempted->reason);
  }
  if (!status.admission && !status.finished) {
    status.waiting = detail::read_wait_reason(find_condition(from.conditions, "QuotaReserved"));
  }
  if (from.requeue_state)
    status.backoff = Backoff{from.requeue_state->count.value_or(0), from.requeue_state->requeue_at};
  for (const AdmissionCheckState& check : from.admission_checks) {
    status.checks.push_back({.name = check.name,
                             .state = check.state,
                             .since = check.last_transition_time.value_or(fallback),
                             .requeue_after = std::optional<Seconds>(check.requeue_after_seconds),
                             .retry_count = check.retry_count.value_or(0),
                             .updates = detail::to_updates(check, workload.spec)});
  }
  status.deactivated = !workload.spec.active;
  status.reclaimable = from.reclaimable_pods;
  status.past_runtime = Seconds(from.accumulated_past_execution_time_seconds.value_or(0));
  status.cluster = from.cluster_name;
  if (!from.unhealthy_nodes.empty()) status.unhealthy_machine = from.unhealthy_nodes[0];
  return status;
}

/// The inverse of `to_status`, for a controller to patch. It writes `status` and `spec.active`, and keeps what the
/// model does not hold: other conditions, messages, and the pod set updates of checks that keep their state.
inline void set_status(Workload& workload, const Status& status, Time now) {
  const Status before = to_status(workload, Time::min());
  WorkloadStatus& out = workload.status;
  const detail::StatusWriter write{out, before, status, now};
  write.admission();
  write.reservation();
  write.eviction();
  write.requeued();
  write.checks();
  write.pods();
  write.mark("Finished", &Status::finished);
  write.mark("DeactivationTarget", &Status::deactivation_target);
  write.mark(detail::kDemoted, &Status::demoted);
  write.mark(detail::kBudgetRenewed, &Status::budget_renewed);
  workload.spec.active = !status.deactivated;
  out.reclaimable_pods = status.reclaimable;
  out.accumulated_past_execution_time_seconds =
      status.past_runtime != Seconds() ? std::optional(detail::clamp32(status.past_runtime.count())) : std::nullopt;
  out.cluster_name = status.cluster;
  if (status.unhealthy_machine != before.unhealthy_machine) {
    out.unhealthy_nodes.assign(status.unhealthy_machine.empty() ? 0 : 1, status.unhealthy_machine);
  }
  if (!status.cluster.empty()) out.nominated_cluster_names.clear();
}

/// Marks the Workload as evicted, unless it is already: docs/rules/lifecycle.md 4. Its reservation stays until the
/// release. A `Scheduler` does this itself; it is for a controller that acts on `decide`.
inline void evict(Workload& workload, const Eviction& eviction) {
  if (is_evicted(workload)) return;
  Status status = to_status(workload, eviction.at);
  status.eviction = eviction;
  status.cluster.clear();
  status.unhealthy_machine.clear();
  for (CheckStatus& check : status.checks) {
    if (check.state == CheckState::kPending) continue;
    const std::int32_t retries =
        check.state == CheckState::kRetry ? detail::clamp32(std::int64_t{check.retry_count} + 1) : 0;
    check = {.name = check.name, .since = eviction.at, .retry_count = retries};
  }
  set_status(workload, status, eviction.at);
}

}  // namespace allot::kube
