// The fields of version 1 of a stored status, in their order.
//
// Each struct is taken apart by a structured binding, so one that gains a field stops compiling here. Such a field
// needs a new version, and must be read only from bytes of that version on.
#pragma once

#include <cstdint>

#include "allot/engine/detail/byte_codec.hpp"
#include "allot/model/status.hpp"

namespace allot::detail {

template <>
inline constexpr std::int64_t kLastValue<PodsState> = static_cast<std::int64_t>(PodsState::kWaitForRecovery);
template <>
inline constexpr std::int64_t kLastValue<DelayedPlacement> = static_cast<std::int64_t>(DelayedPlacement::kReady);

template <>
struct StoredFields<Charge> {
  static void visit(auto& value, auto& codec) {
    auto& [resource, flavor, amount] = value;
    codec(resource, flavor, amount);
  }
};

template <>
struct StoredFields<DomainAssignment> {
  static void visit(auto& value, auto& codec) {
    auto& [values, count] = value;
    codec(values, count);
  }
};

template <>
struct StoredFields<TopologyAssignment> {
  static void visit(auto& value, auto& codec) {
    auto& [levels, domains] = value;
    codec(levels, domains);
  }
};

template <>
struct StoredFields<PodSetAssignment> {
  static void visit(auto& value, auto& codec) {
    auto& [name, count, charges, placement, delayed] = value;
    codec(name, count, charges, placement, delayed);
  }
};

template <>
struct StoredFields<Admission> {
  static void visit(auto& value, auto& codec) {
    auto& [queue, pod_sets] = value;
    codec(queue, pod_sets);
  }
};

template <>
struct StoredFields<Eviction> {
  static void visit(auto& value, auto& codec) {
    auto& [reason, at, preemption, cause] = value;
    codec(reason, at, preemption, cause);
  }
};

template <>
struct StoredFields<Hold> {
  static void visit(auto& value, auto& codec) {
    auto& [reason, cause] = value;
    codec(reason, cause);
  }
};

template <>
struct StoredFields<Backoff> {
  static void visit(auto& value, auto& codec) {
    auto& [count, until] = value;
    codec(count, until);
  }
};

template <>
struct StoredFields<PodSetUpdate> {
  static void visit(auto& value, auto& codec) {
    auto& [pod_set, machine_labels, more] = value;
    codec(pod_set, machine_labels, more);
  }
};

template <>
struct StoredFields<CheckStatus> {
  static void visit(auto& value, auto& codec) {
    auto& [name, state, since, requeue_after, retry_count, updates] = value;
    codec(name, state, since, requeue_after, retry_count, updates);
  }
};

template <>
struct StoredFields<PodSetCount> {
  static void visit(auto& value, auto& codec) {
    auto& [name, count] = value;
    codec(name, count);
  }
};

template <>
struct StoredFields<Status> {
  static void visit(auto& value, auto& codec) {
    auto& [admission, reserved_at, admitted_at, eviction, finished, deactivated, deactivation_target, hold, backoff,
           checks, reclaimable, pods, pods_since, past_runtime, cluster, waiting, demoted, budget_renewed,
           unhealthy_machine, created, uid, aside_until, sticky, entitled] = value;
    codec(admission, reserved_at, admitted_at, eviction, finished, deactivated, deactivation_target, hold, backoff,
          checks, reclaimable, pods, pods_since, past_runtime, cluster, waiting, demoted, budget_renewed,
          unhealthy_machine, created, uid, aside_until, sticky, entitled);
  }
};

}  // namespace allot::detail
