// The members of `Scheduler` that are compiled once: each names the check and the step of its change.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/engine/detail/workloads/changes.hpp"
#include "allot/engine/detail/workloads/inspect.hpp"
#include "allot/engine/scheduler.hpp"

namespace allot {

template <Domain D>
Scheduler<D>::Scheduler() : inner_(Options{}) {}
template <Domain D>
Scheduler<D>::Scheduler(const Options& options) : inner_(options) {}
template <Domain D>
Scheduler<D>::Scheduler(const Scheduler& other) : inner_(other.inner_) {}
template <Domain D>
Scheduler<D>::Scheduler(Scheduler&& other) noexcept : inner_(std::move(other.inner_)) {}
template <Domain D>
Scheduler<D>::~Scheduler() = default;

template <Domain D>
Scheduler<D>& Scheduler<D>::operator=(const Scheduler& other) {
  if (this != &other) *this = Scheduler(other);
  return *this;
}

template <Domain D>
Scheduler<D>& Scheduler<D>::operator=(Scheduler&& other) noexcept {
  assert(!inner_.deciding() && "a hook cannot assign to the scheduler that is calling it");
  inner_.abandon_events();
  inner_ = std::move(other.inner_);
  return *this;
}

template <Domain D>
Result<> Scheduler<D>::apply(const CohortTree<D>& batch, Time now) {
  // A timer may empty a terminating queue, which outdates the revision but cannot make the batch wrong.
  return inner_.change(
      now, [&](const auto& parts) { return detail::check_batch(parts, batch); },
      [&](auto& parts, auto&& revision) {
        detail::apply_batch(parts, batch, std::forward<decltype(revision)>(revision));
      },
      true);
}

template <Domain D>
bool Scheduler<D>::set_options(const Options& options, Time now) {
  if (inner_.deciding()) return false;
  inner_.advance(now);
  inner_.set_options(options);
  inner_.run_due_rules();
  return true;
}

template <Domain D>
Result<> Scheduler<D>::add(const Workload<D>& workload, const Status* status, Time now) {
  return inner_.change(
      now, [&](auto& parts) { return detail::accept(parts, workload, status); },
      [&](auto& parts, detail::Accepted accepted) { detail::submit(parts, accepted, workload, status); });
}

template <Domain D>
Result<> Scheduler<D>::replace(const Workload<D>& workload, Time now) {
  return inner_.change_workload(
      workload.key, now, [&](const auto& parts, auto id) { return detail::check_update(parts, id, workload); },
      [&](auto& parts, auto id) { detail::update(parts, id, workload); });
}

template <Domain D>
void Scheduler<D>::move_clock(Time now) {
  inner_.advance(now);
  inner_.run_due_rules();
}

template <Domain D>
std::size_t Scheduler<D>::prepare_turns() {
  inner_.prepare_turns();
  return inner_.parts().events.mark();
}

template <Domain D>
std::size_t Scheduler<D>::take_turns() {
  NoHooks none;
  return inner_.take_turns(none);
}

template <Domain D>
Result<> Scheduler<D>::release(const Key& key, Time now) {
  return inner_.change_workload(
      key, now,
      [&](const auto& parts, auto id) { return detail::check_release(parts.workloads[id], parts.reserved(id)); },
      [&](auto& parts, auto id) { detail::release(parts, id); });
}

template <Domain D>
Result<> Scheduler<D>::finish(const Key& key, Time now, FinishReason reason) {
  return inner_.change_workload(key, now, nullptr, [&](auto& parts, auto id) { detail::finish(parts, id, reason); });
}

template <Domain D>
Result<> Scheduler<D>::erase(const Key& key, Time now) {
  return inner_.change_workload(key, now, nullptr, [&](auto& parts, auto id) { detail::erase(parts, id); });
}

template <Domain D>
Result<> Scheduler<D>::set_active(const Key& key, bool active, Time now) {
  return inner_.change_workload(key, now, nullptr,
                                [&](auto& parts, auto id) { detail::set_active(parts, id, active); });
}

template <Domain D>
Result<> Scheduler<D>::deactivate(const Key& key, DeactivationCause cause, Time now) {
  return inner_.change_workload(key, now, nullptr, [&](auto& parts, auto id) { detail::deactivate(parts, id, cause); });
}

template <Domain D>
Result<> Scheduler<D>::evict(const Key& key, Time now, EvictionReason reason) {
  return inner_.change_workload(
      key, now,
      [&](const auto& parts, auto id) { return detail::check_evict(parts.workloads[id], parts.reserved(id), reason); },
      [&](auto& parts, auto id) { detail::evict_from_outside(parts, id, reason); });
}

template <Domain D>
Result<> Scheduler<D>::set_priority(const Key& key, std::int32_t priority, Time now) {
  return inner_.change_workload(key, now, nullptr,
                                [&](auto& parts, auto id) { detail::set_priority(parts, id, priority); });
}

template <Domain D>
Result<> Scheduler<D>::set_counts(const Key& key, const std::vector<PodSetCount>& counts, bool reclaimable, Time now) {
  std::vector<PodSet<D>> pod_sets;
  const auto check = [&](const auto& parts, auto id) {
    pod_sets = parts.workloads.pod_sets(id).pod_sets;
    for (PodSet<D>& pod_set : pod_sets) pod_set.reclaimable = reclaimable ? 0 : pod_set.reclaimable;
    const auto field = reclaimable ? &PodSet<D>::reclaimable : &PodSet<D>::count;
    const Result<> result = detail::set_counts<D>("counts", counts, field, pod_sets);
    return result ? detail::check_new_pod_sets(parts, id, pod_sets) : result;
  };
  return inner_.change_workload(key, now, check,
                                [&](auto& parts, auto id) { detail::set_pod_sets(parts, id, pod_sets); });
}

template <Domain D>
Result<> Scheduler<D>::resize(const Key& key, const std::vector<PodSetCount>& counts, Time now) {
  return set_counts(key, counts, false, now);
}

template <Domain D>
Result<> Scheduler<D>::set_reclaimable(const Key& key, const std::vector<PodSetCount>& counts, Time now) {
  return set_counts(key, counts, true, now);
}

template <Domain D>
Result<> Scheduler<D>::set_check(const Key& key, std::string_view check, CheckState state, Time now,
                                 std::optional<Seconds> requeue_after) {
  if (auto result = detail::check_answer(check, requeue_after); !result) return result;
  return inner_.change_workload(
      key, now, nullptr, [&](auto& parts, auto id) { detail::set_check(parts, id, check, state, requeue_after); });
}

template <Domain D>
Result<> Scheduler<D>::set_cluster(const Key& key, std::string_view cluster, Time now) {
  return inner_.change_workload(key, now, nullptr,
                                [&](auto& parts, auto id) { detail::set_cluster(parts, id, cluster); });
}

template <Domain D>
Result<> Scheduler<D>::set_pods_ready(const Key& key, bool ready, Time now) {
  return inner_.change_workload(key, now, nullptr,
                                [&](auto& parts, auto id) { detail::set_pods_ready(parts, id, ready); });
}

template <Domain D>
Result<> Scheduler<D>::reservation_failed(const Key& key, Time now) {
  return inner_.change_workload(
      key, now,
      [&](const auto& parts, auto id) { return detail::check_take_back(parts.workloads[id], parts.reserved(id)); },
      [&](auto& parts, auto id) { detail::take_back_reservation(parts, id, WaitReason::kWaitingForQuota); });
}

template <Domain D>
Result<> Scheduler<D>::step_aside(const Key& key, Time now, Time until) {
  return inner_.change_workload(
      key, now,
      [&](const auto& parts, auto id) { return detail::check_step_aside(parts.workloads[id], parts.reserved(id)); },
      [&](auto& parts, auto id) { detail::step_aside(parts, id, until); });
}

template <Domain D>
Result<> Scheduler<D>::wake(const Key& key, Time now) {
  return inner_.change_workload(key, now, nullptr, [&](auto& parts, auto id) { detail::wake(parts, id); });
}

template <Domain D>
Result<> Scheduler<D>::wake_all(Time now) {
  return inner_.change(
      now, [](const auto& /*parts*/) { return Result<Nothing>(Nothing{}); },
      [](auto& parts, Nothing /*checked*/) { detail::wake_all(parts); });
}

template <Domain D>
Result<> Scheduler<D>::eviction_failed(const Key& key, Time now) {
  return inner_.change_workload(
      key, now,
      [&](const auto& parts, auto id) {
        return detail::check_undo_preemption(parts.workloads[id], parts.reserved(id));
      },
      [&](auto& parts, auto id) { detail::undo_preemption(parts, id); });
}

template <Domain D>
bool Scheduler<D>::has_heads() const {
  return inner_.has_heads() || inner_.rules_due();
}

template <Domain D>
std::optional<Time> Scheduler<D>::next_timer() const {
  return inner_.rules_due() ? now() : inner_.parts().timers.next();
}

template <Domain D>
CohortTree<D> Scheduler<D>::configuration() const {
  return detail::configuration_of(inner_.parts());
}

template <Domain D>
std::optional<Status> Scheduler<D>::status(const Key& key) const {
  const detail::WorkloadId id = inner_.parts().data().find(key);
  return id == detail::kNone ? std::nullopt : std::optional(detail::status_of(inner_.parts(), id));
}

template <Domain D>
std::optional<Workload<D>> Scheduler<D>::workload(const Key& key) const {
  const detail::WorkloadId id = inner_.parts().data().find(key);
  return id == detail::kNone ? std::nullopt : std::optional(detail::workload_of(inner_.parts(), id));
}

template <Domain D>
std::string Scheduler<D>::cluster_queue(const Key& key) const {
  const detail::WorkloadId id = inner_.parts().data().find(key);
  return id == detail::kNone ? std::string() : detail::cluster_queue_of(inner_.parts(), id);
}

template <Domain D>
std::vector<typename D::Key> Scheduler<D>::keys() const {
  return detail::keys_of(inner_.parts().data(), inner_.parts().workloads.ids());
}

template <Domain D>
std::vector<typename D::Key> Scheduler<D>::pending(std::string_view queue) const {
  const detail::Parts<D>& parts = inner_.parts();
  const detail::PendingQueueId id = parts.queues.pending_id(parts.tree().find_queue(queue));
  if (id == detail::kNone) return {};
  return detail::keys_of(parts.data(), detail::waiting_in(parts.pending(), parts.cache(), id));
}

template <Domain D>
bool Scheduler<D>::parked(const Key& key) const {
  const detail::WorkloadId id = inner_.parts().data().find(key);
  return id != detail::kNone && inner_.parts().pending().parked(id);
}

}  // namespace allot
