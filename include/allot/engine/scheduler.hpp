// Kueue's whole behaviour as a state machine: changes and the time go in, events come out.
#pragma once

#include <cassert>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/engine/detail/engine.hpp"
#include "allot/engine/detail/workloads/changes.hpp"
#include "allot/engine/detail/workloads/inspect.hpp"
#include "allot/engine/event.hpp"

namespace allot {

struct CycleSummary {
  std::size_t heads = 0;  ///< The workloads that had a turn.
  std::size_t reserved = 0;
  std::size_t preempted = 0;
  Seconds behind{};  ///< How far the call's time was behind the scheduler's. If it is far, one of them is wrong.
};

/// A value: a copy is a what-if, and goes on exactly as the original would.
///
/// Every change takes the time. One that is refused changes nothing, the clock included. Otherwise the clock moves
/// there, never back, and timers fire; then the change is made, and all that follows from it happens, short of a
/// cycle. Events are kept until the next `cycle` or `advance` hands them over.
///
/// An observer may make any call. A hook may only read: its changes are refused with `kWrongState`, and its `cycle`
/// or `advance` does nothing. An exception from either leaves the scheduler sound.
///
/// To compile it once, write `extern template class allot::Scheduler<D>;` in a header that all its users include, and
/// `template class allot::Scheduler<D>;` in one source file.
template <Domain D = Simple>
class Scheduler {
 public:
  using Key = typename D::Key;

  Scheduler();
  explicit Scheduler(const Options& options);
  Scheduler(const Scheduler& other);
  Scheduler(Scheduler&& other) noexcept;
  Scheduler& operator=(const Scheduler& other);
  Scheduler& operator=(Scheduler&& other) noexcept;
  ~Scheduler();

  /// New figures, policies and queues mostly cost by what they touch. A change of the form of a tree, or of flavors or
  /// checks, costs time in proportion to the whole state, so gather those.
  Result<> apply(const CohortTree<D>& batch, Time now);

  /// Every pending workload gets a fresh try under the new options. False if it is refused, as it is from a hook.
  bool set_options(const Options& options, Time now);

  /// Its queue need not exist yet.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> submit(const Job& job, Time now) {
    return add(WorkloadTraits<Job>::to_workload(job), nullptr, now);
  }

  /// `submit` for a workload with a past. An admission in `status` holds its quota with no test of fit. Apply the
  /// configuration first: a reservation that is not admitted yet is cancelled if its queue is missing.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> restore(const Job& job, const Status& status, Time now) {
    return add(WorkloadTraits<Job>::to_workload(job), &status, now);
  }

  /// Replaces all but `uid` and `created`. Under a reservation the queue is fixed, and counts can only fall.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> update(const Job& job, Time now) {
    return replace(WorkloadTraits<Job>::to_workload(job), now);
  }

  /// One scheduling cycle: each queue's first ready workload has a turn.
  template <Observer<D> O, Hooks<D> H = NoHooks>
  CycleSummary cycle(Time now, O&& observer, H&& hooks = {}) {
    if (inner_.deciding()) return {};
    CycleSummary summary{.behind = now < this->now() ? detail::between(now, this->now()) : Seconds{}};
    advance(now, observer);
    const std::size_t first_event = prepare_turns();
    if constexpr (std::same_as<std::remove_cvref_t<H>, NoHooks>) {
      summary.heads = take_turns();
    } else {
      summary.heads = inner_.take_turns(hooks);
    }
    for (const detail::EventData& event : inner_.parts().events.since(first_event)) {
      summary.reserved += event.type == EventType::kReserved ? 1U : 0U;
      summary.preempted += event.type == EventType::kEvicted ? 1U : 0U;
    }
    deliver(observer);
    advance(now, observer);
    return summary;
  }

  /// Fires the timers up to `now`, each at its own time, and hands over all events so far.
  template <Observer<D> O>
  void advance(Time now, O&& observer) {
    if (inner_.deciding()) return;
    move_clock(now);
    deliver(observer);
  }

  /// Runs `changes()`, whose calls on this scheduler count as simultaneous: their consequences follow at the end, or
  /// before a cycle that it runs. If it throws, they follow at the next call.
  template <std::invocable Changes>
  void together(Changes&& changes) {
    {
      const auto held = inner_.hold_rules();
      std::forward<Changes>(changes)();
    }
    if (!inner_.deciding()) move_clock(now());
  }

  /// An evicted workload's pods are gone: it gives up its quota and queues again.
  Result<> release(const Key& key, Time now);

  /// Frees its quota for good. Its status stays readable until `erase`.
  Result<> finish(const Key& key, Time now, FinishReason reason = FinishReason::kSucceeded);

  /// Forgets it, in whatever state.
  Result<> erase(const Key& key, Time now);

  /// As its user would.
  Result<> set_active(const Key& key, bool active, Time now);

  /// As the system would.
  Result<> deactivate(const Key& key, DeactivationCause cause, Time now);

  /// For a reason of the caller's: `kNodeFailures` for a dead machine, or `kPreempted`, as after a cut in quota. It
  /// keeps its quota until `release`, and then waits at its old place. One that is evicted already stays as it is.
  Result<> evict(const Key& key, Time now, EvictionReason reason = EvictionReason::kNodeFailures);

  Result<> set_priority(const Key& key, std::int32_t priority, Time now);

  /// Changes the counts of the pod sets named. Under a reservation they can only fall.
  Result<> resize(const Key& key, const std::vector<PodSetCount>& counts, Time now);

  /// Pod sets that are not named have none.
  Result<> set_reclaimable(const Key& key, const std::vector<PodSetCount>& counts, Time now);

  /// An admission check answers. The answer of one that does not apply to the workload is dropped. While it is ready,
  /// `updates` narrow down the machines that the workload is placed on.
  Result<> set_check(const Key& key, std::string_view check, CheckState state, Time now,
                     std::optional<Seconds> requeue_after = std::nullopt,
                     const std::vector<PodSetUpdate>& updates = {});

  /// A worker cluster took it.
  Result<> set_cluster(const Key& key, std::string_view cluster, Time now);

  Result<> set_pods_ready(const Key& key, bool ready, Time now);

  /// Its reservation could not be stored: it is pending again, and a slice that it replaced runs on.
  Result<> reservation_failed(const Key& key, Time now);

  /// It could not be placed. Its reservation, if it has one, is taken back as by `reservation_failed`. It then has
  /// no turn and blocks nobody, in a StrictFIFO queue too, until `until` or a `wake`, and returns to its old place.
  Result<> step_aside(const Key& key, Time now, Time until = Time::max());

  /// Something that the scheduler cannot see has changed, such as room on machines. The workload ends its stepping
  /// aside, and the parked workloads of its tree are tried again.
  Result<> wake(const Key& key, Time now);
  /// The same for every workload.
  Result<> wake_all(Time now);

  /// Its preemption could not be stored: it runs on as before, and the preemptor will search again.
  Result<> eviction_failed(const Key& key, Time now);

  /// Creates the machine or replaces the one of its name, and gives parked workloads another try. The cost does not
  /// grow with the number of machines.
  Result<> set_machine(Machine machine, Time now);

  /// Each admitted workload on it gets a second pass to replace it, or is evicted if it has lost another already.
  Result<> remove_machine(std::string_view name, Time now);

  /// The pods on a machine have ended. If it is not ready, or has a taint that a workload does not tolerate for good,
  /// it counts for that workload as removed, until it recovers.
  Result<> fail_machine(std::string_view name, Time now);

  /// Somebody else's pod comes, changes or goes. Like the two above, a removal accepts a name that is unknown.
  Result<> set_machine_use(const MachineUse& use, Time now);
  Result<> remove_machine_use(std::string_view name, Time now);

  /// Whether a cycle has anything to do. A blocked StrictFIFO head keeps this true: see `settle`.
  [[nodiscard]] bool has_heads() const;

  /// When to call `advance`, or `cycle` if `has_heads` is true by then.
  [[nodiscard]] std::optional<Time> next_timer() const;

  /// The latest time that it has accepted.
  [[nodiscard]] Time now() const { return inner_.parts().now; }

  /// For the pure functions and the views.
  [[nodiscard]] const State<D>& state() const { return inner_.parts().state; }

  /// Everything in force, as one batch, each list by name.
  [[nodiscard]] CohortTree<D> configuration() const;

  [[nodiscard]] std::optional<Status> status(const Key& key) const;

  /// As submitted, with all later changes. With `status`, it is what `restore` takes.
  [[nodiscard]] std::optional<Workload<D>> workload(const Key& key) const;

  /// The ClusterQueue that it has its reservation in, or else asks for. Empty if it or its LocalQueue is unknown.
  [[nodiscard]] std::string cluster_queue(const Key& key) const;

  /// Of all workloads, in an order that depends only on the calls so far.
  [[nodiscard]] std::vector<Key> keys() const;

  /// The workloads that wait in a ClusterQueue: the ready ones in the order of their turns, then the parked ones.
  [[nodiscard]] std::vector<Key> pending(std::string_view queue) const;

  /// Whether it waits aside, and gets no turn until something changes.
  [[nodiscard]] bool parked(const Key& key) const;

  /// If `Improvements::backfill` protects it: the time by which it starts, as the last cycle planned it.
  [[nodiscard]] std::optional<Time> promised_start(const Key& key) const;

  /// Absent if there is no such LocalQueue, or admission fair sharing is off.
  [[nodiscard]] std::optional<LocalQueueUsage> local_queue_usage(std::string_view ns, std::string_view name) const;

 private:
  friend detail::Access;

  // All that is costly to compile lies behind members that are not inline, which `extern template` spares.
  Result<> add(const Workload<D>& workload, const Status* status, Time now);
  Result<> replace(const Workload<D>& workload, Time now);
  Result<> set_counts(const Key& key, const std::vector<PodSetCount>& counts, bool reclaimable, Time now);
  void move_clock(Time now);
  std::size_t prepare_turns();
  std::size_t take_turns();

  template <class O>
  void deliver(O& observer) {
    auto telling = [&](const Event<D>& event) { detail::tell(observer, event); };
    inner_.deliver(telling);
  }

  detail::Engine<D> inner_;
};

// Each member names the check and the step of its change.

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
  inner_.before_assignment();
  inner_ = std::move(other.inner_);
  return *this;
}

template <Domain D>
Result<> Scheduler<D>::apply(const CohortTree<D>& batch, Time now) {
  // A timer may empty a terminating queue, which outdates the check but cannot make the batch wrong.
  return inner_.change(
      now, [&](const auto& parts) { return detail::check_batch(parts, batch); },
      [&](auto& parts, detail::CheckedBatch<D> checked) { detail::apply_batch(parts, batch, std::move(checked)); },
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
                                 std::optional<Seconds> requeue_after, const std::vector<PodSetUpdate>& updates) {
  if (auto result = detail::check_answer(check, requeue_after); !result) return result;
  return inner_.change_workload(key, now, nullptr, [&](auto& parts, auto id) {
    detail::set_check(parts, id, check, state, requeue_after, updates);
  });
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
Result<> Scheduler<D>::set_machine(Machine machine, Time now) {
  return inner_.change_if(inner_.parts().cache().machines().check(machine), now,
                          [&](auto& parts) { detail::set_machine(parts, std::move(machine)); });
}

template <Domain D>
Result<> Scheduler<D>::remove_machine(std::string_view name, Time now) {
  return inner_.change_if({}, now, [&](auto& parts) { detail::remove_machine(parts, name); });
}

template <Domain D>
Result<> Scheduler<D>::fail_machine(std::string_view name, Time now) {
  return inner_.change_if(
      {}, now, [&](auto& parts) { detail::judge_health(parts, name, parts.cache().machines().site_of(name), true); });
}

template <Domain D>
Result<> Scheduler<D>::set_machine_use(const MachineUse& use, Time now) {
  return inner_.change_if(inner_.parts().cache().machines().check(use), now, [&](auto& parts) {
    const bool every_change = parts.improvements().retry_on_every_change;
    detail::retry_users_of(parts, parts.data().cache.edit_machines().set_use(use, every_change));
  });
}

template <Domain D>
Result<> Scheduler<D>::remove_machine_use(std::string_view name, Time now) {
  return inner_.change_if({}, now, [&](auto& parts) {
    detail::retry_users_of(parts, parts.data().cache.edit_machines().remove_use(name));
  });
}

template <Domain D>
bool Scheduler<D>::has_heads() const {
  return inner_.has_heads() || inner_.rules_due();
}

template <Domain D>
std::optional<Time> Scheduler<D>::next_timer() const {
  return inner_.next_timer();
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
std::optional<LocalQueueUsage> Scheduler<D>::local_queue_usage(std::string_view ns, std::string_view name) const {
  const detail::Parts<D>& parts = inner_.parts();
  const detail::LocalQueueId id = parts.local_queues.find(ns, name, false);
  if (!parts.usage.enabled() || id == detail::kNone || !parts.local_queues[id].exists) return std::nullopt;
  return detail::usage_of(parts, id);
}

template <Domain D>
std::optional<Time> Scheduler<D>::promised_start(const Key& key) const {
  return detail::promised_start(inner_.parts(), inner_.parts().data().find(key));
}

template <Domain D>
bool Scheduler<D>::parked(const Key& key) const {
  const detail::WorkloadId id = inner_.parts().data().find(key);
  return id != detail::kNone && inner_.parts().pending().parked(id);
}

}  // namespace allot
