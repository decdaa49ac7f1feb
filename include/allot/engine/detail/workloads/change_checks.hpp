// Why a change of a workload may be refused. Whatever passes here, changes.hpp can do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/engine/detail/parts.hpp"

namespace allot::detail {

[[nodiscard, gnu::cold, gnu::noinline]] inline Error wrong_state(std::string path, std::string message) {
  return {ErrorCode::kWrongState, std::move(path), std::move(message)};
}

/// The fields besides the pod sets.
template <Domain D>
Result<> check_submission(const Workload<D>& workload) {
  if (!workload.queue.empty() && !workload.local_queue.empty()) {
    return invalid("queue", "is set beside local_queue; set one of them");
  }
  return check_terms(workload);
}

/// The LocalQueue that a workload names, if it is known.
template <Domain D>
[[nodiscard]] LocalQueueId find_local_queue(const LocalQueues<>& local_queues, const Workload<D>& workload) {
  const bool direct = !workload.queue.empty();
  return local_queues.find(workload.ns, direct ? workload.queue : workload.local_queue, direct);
}

template <Domain D>
Result<> check_new_pod_sets(const Parts<D>& parts, WorkloadId id, const std::vector<PodSet<D>>& pod_sets) {
  const std::vector<PodSet<D>>& old = parts.workloads.pod_sets(id).pod_sets;
  if (pod_sets == old) return {};
  if (parts.reserved(id)) {
    std::vector<PodSet<D>> allowed = old;
    for (std::size_t i = 0; i < std::min(old.size(), pod_sets.size()); ++i) {
      allowed[i].count = std::min(old[i].count, pod_sets[i].count);
      allowed[i].reclaimable = pod_sets[i].reclaimable;
    }
    if (allowed != pod_sets) {
      return wrong_state("pod_sets", "can only have counts lowered while the workload has a reservation");
    }
  }
  return check_pod_sets(pod_sets);
}

/// docs/rules/validation.md 8.3.
template <Domain D>
Result<> check_update(const Parts<D>& parts, WorkloadId id, const Workload<D>& workload) {
  if (auto result = check_submission(workload); !result) return result;
  const WorkloadState& old = parts.workloads[id];
  if (parts.reserved(id) && find_local_queue(parts.local_queues, workload) != old.local_queue) {
    return wrong_state(workload.queue.empty() ? "local_queue" : "queue",
                       "cannot change while the workload has a reservation");
  }
  if (parts.admitted(id) && workload.time_limit.value_or(Seconds{}) != old.time_limit) {
    return wrong_state("time_limit", "cannot change while the workload is admitted");
  }
  return check_new_pod_sets(parts, id, workload.pod_sets);
}

inline Result<> check_answer(std::string_view name, std::optional<Seconds> requeue_after) {
  if (name.empty()) return invalid("check", "is empty; expected the name of an admission check");
  if (requeue_after && requeue_after->count() < 0) return invalid("requeue_after", "is negative; expected 0 or more");
  return {};
}

inline Result<> check_release(const WorkloadState& workload, bool reserved) {
  if (workload.evicted && reserved && !workload.finished) return {};
  return wrong_state("key", "the workload is not one that is evicted and still has its reservation");
}

inline Result<> check_take_back(const WorkloadState& workload, bool reserved) {
  if (reserved && !workload.evicted && !workload.finished) return {};
  return wrong_state("key", "the workload has no reservation to take back");
}

inline Result<> check_step_aside(const WorkloadState& workload, bool reserved) {
  if (workload.finished) return wrong_state("key", "the workload is finished");
  return reserved && workload.evicted ? wrong_state("key", "the workload is evicted; release it first") : Result<>();
}

inline Result<> check_evict(const WorkloadState& workload, bool reserved, EvictionReason reason) {
  if (reason != EvictionReason::kNodeFailures && reason != EvictionReason::kPreempted) {
    return invalid("reason", "expected kNodeFailures or kPreempted");
  }
  return reserved && !workload.finished ? Result<>() : wrong_state("key", "the workload holds no quota");
}

inline Result<> check_undo_preemption(const WorkloadState& workload, bool reserved) {
  if (workload.evicted && reserved && !workload.finished && workload.eviction == EvictionReason::kPreempted) return {};
  return wrong_state("key", "the workload is not being preempted");
}

}  // namespace allot::detail
