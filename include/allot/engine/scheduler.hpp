// Kueue's whole behaviour as a state machine: changes and the time go in, events come out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/engine/detail/changes.hpp"
#include "allot/engine/detail/configure.hpp"
#include "allot/engine/detail/cycle.hpp"
#include "allot/engine/detail/inspect.hpp"
#include "allot/engine/detail/lifecycle.hpp"
#include "allot/engine/detail/pause.hpp"
#include "allot/engine/detail/queueing.hpp"
#include "allot/engine/detail/timers.hpp"

namespace allot {

struct CycleSummary {
  std::size_t heads = 0;  ///< The workloads that had a turn.
  std::size_t reserved = 0;
  std::size_t preempted = 0;
};

/// A value: a copy is a what-if, and goes on exactly as the original would.
///
/// Every change takes the time. First the clock moves there and timers fire; it never moves back. Then the change is
/// made, or refused with nothing changed, and all that follows from it happens, short of a cycle. Events are kept
/// until the next `cycle` or `advance` hands them over.
template <Domain D = Simple>
class Scheduler {
 public:
  using Key = typename D::Key;

  Scheduler() : inner_(Options{}) {}
  explicit Scheduler(const Options& options) : inner_(options) {}

  /// A batch with flavors, cohorts, queues or checks costs time in proportion to the whole state, so gather changes.
  Result<> apply(const CohortTree<D>& batch, Time now) {
    return change(now, [&] { return inner_.apply(batch); });
  }

  /// Every pending workload gets a fresh try under the new options.
  void set_options(const Options& options, Time now) {
    inner_.advance(now);
    inner_.set_options(options);
    inner_.settle();
  }

  /// Its queue need not exist yet.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> submit(const Job& job, Time now) {
    return change(now, [&] { return inner_.submit(WorkloadTraits<Job>::to_workload(job), nullptr); });
  }

  /// `submit` for a workload with a past. An admission in `status` holds its quota with no test of fit. Apply the
  /// configuration first: a reservation that is not admitted yet is cancelled if its queue is missing.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> restore(const Job& job, const Status& status, Time now) {
    return change(now, [&] { return inner_.submit(WorkloadTraits<Job>::to_workload(job), &status); });
  }

  /// Replaces all but `uid` and `created`. Under a reservation the queue is fixed, and counts can only fall.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> update(const Job& job, Time now) {
    const Workload<D>& workload = WorkloadTraits<Job>::to_workload(job);
    return change(workload.key, now, [&](detail::Id slot) { return inner_.update(slot, workload); });
  }

  /// One scheduling cycle: each queue's first ready workload has a turn.
  template <Observer<D> O, Hooks<D> H = NoHooks>
  CycleSummary cycle(Time now, O&& observer, H&& hooks = {}) {
    advance(now, observer);
    CycleSummary summary{.heads = inner_.cycle(hooks)};
    auto counting = [&](const Event<D>& event) {
      summary.reserved += event.type() == EventType::kReserved ? 1U : 0U;
      summary.preempted += event.type() == EventType::kEvicted ? 1U : 0U;
      detail::tell(observer, event);
    };
    // Before the lifecycle rules run, so that each reservation is still as it was made.
    inner_.deliver(counting);
    inner_.settle();
    advance(now, observer);
    return summary;
  }

  /// Fires the timers up to `now`, each at its own time, and hands over all events so far.
  template <Observer<D> O>
  void advance(Time now, O&& observer) {
    inner_.advance(now);
    auto telling = [&](const Event<D>& event) { detail::tell(observer, event); };
    inner_.deliver(telling);
  }

  /// Runs `changes()`, whose calls on this scheduler count as simultaneous: their consequences follow at the end.
  /// It must not run a cycle.
  template <std::invocable Changes>
  void together(Changes&& changes) {
    inner_.begin_together();
    std::forward<Changes>(changes)();
    inner_.end_together();
    inner_.settle();
  }

  /// An evicted workload's pods are gone: it gives up its quota and queues again.
  Result<> release(const Key& key, Time now) {
    return change(key, now, [&](detail::Id slot) { return inner_.release(slot); });
  }

  /// Frees its quota for good. Its status stays readable until `erase`.
  Result<> finish(const Key& key, Time now, FinishReason reason = FinishReason::kSucceeded) {
    return change(key, now, [&](detail::Id slot) { inner_.finish(slot, reason); });
  }

  /// Forgets it, in whatever state.
  Result<> erase(const Key& key, Time now) {
    return change(key, now, [&](detail::Id slot) { inner_.erase(slot); });
  }

  /// As its user would.
  Result<> set_active(const Key& key, bool active, Time now) {
    return change(key, now, [&](detail::Id slot) { inner_.set_active(slot, active); });
  }

  /// As the system would.
  Result<> deactivate(const Key& key, DeactivationCause cause, Time now) {
    return change(key, now, [&](detail::Id slot) { inner_.deactivate(slot, cause); });
  }

  Result<> set_priority(const Key& key, std::int32_t priority, Time now) {
    return change(key, now, [&](detail::Id slot) { inner_.set_priority(slot, priority); });
  }

  /// Changes the counts of the pod sets named. Under a reservation they can only fall.
  Result<> resize(const Key& key, const std::vector<PodSetCount>& counts, Time now) {
    return change(key, now, [&](detail::Id slot) { return inner_.resize(slot, counts); });
  }

  /// Pod sets that are not named have none.
  Result<> set_reclaimable(const Key& key, const std::vector<PodSetCount>& counts, Time now) {
    return change(key, now, [&](detail::Id slot) { return inner_.set_reclaimable(slot, counts); });
  }

  /// An admission check answers. The answer of one that does not apply to the workload is dropped.
  Result<> set_check(const Key& key, std::string_view check, CheckState state, Time now,
                     std::optional<Seconds> requeue_after = std::nullopt) {
    return change(key, now, [&](detail::Id slot) { return inner_.set_check(slot, check, state, requeue_after); });
  }

  /// A worker cluster took it.
  Result<> set_cluster(const Key& key, std::string_view cluster, Time now) {
    return change(key, now, [&](detail::Id slot) { inner_.set_cluster(slot, cluster); });
  }

  Result<> set_pods_ready(const Key& key, bool ready, Time now) {
    return change(key, now, [&](detail::Id slot) { inner_.set_pods_ready(slot, ready); });
  }

  /// Its reservation could not be stored: it is pending again, and a slice that it replaced runs on.
  Result<> reservation_failed(const Key& key, Time now) {
    return change(key, now, [&](detail::Id slot) { return inner_.reservation_failed(slot); });
  }

  /// Its preemption could not be stored: it runs on as before, and the preemptor will search again.
  Result<> eviction_failed(const Key& key, Time now) {
    return change(key, now, [&](detail::Id slot) { return inner_.eviction_failed(slot); });
  }

  /// Whether a cycle would give anyone a turn. A blocked StrictFIFO head keeps this true: see `settle`.
  [[nodiscard]] bool has_heads() const { return inner_.has_heads(); }

  /// When to call `advance`.
  [[nodiscard]] std::optional<Time> next_timer() const { return inner_.next_timer(); }

  /// The latest time that it has been given.
  [[nodiscard]] Time now() const { return inner_.now(); }

  /// For the pure functions and the views.
  [[nodiscard]] const State<D>& state() const { return inner_.state(); }

  /// Everything in force, as one batch, each list by name.
  [[nodiscard]] CohortTree<D> configuration() const { return inner_.configuration(); }

  [[nodiscard]] std::optional<Status> status(const Key& key) const {
    const detail::Id slot = inner_.books().find(key);
    return slot == detail::kNone ? std::nullopt : std::optional(inner_.status(slot));
  }

  /// As submitted, with all later changes. With `status`, it is what `restore` takes.
  [[nodiscard]] std::optional<Workload<D>> workload(const Key& key) const {
    const detail::Id slot = inner_.books().find(key);
    return slot == detail::kNone ? std::nullopt : std::optional(inner_.workload(slot));
  }

  /// The ClusterQueue that it has its reservation in, or else asks for. Empty if it or its LocalQueue is unknown.
  [[nodiscard]] std::string cluster_queue(const Key& key) const {
    const detail::Id slot = inner_.books().find(key);
    return slot == detail::kNone ? std::string() : inner_.cluster_queue(slot);
  }

  /// Of all workloads, in an order that depends only on the calls so far.
  [[nodiscard]] std::vector<Key> keys() const { return keys_of(inner_.slots()); }

  /// The workloads that wait in a ClusterQueue: the ready ones in the order of their turns, then the parked ones.
  [[nodiscard]] std::vector<Key> pending(std::string_view queue) const {
    const detail::Id id = inner_.books().catalog->queues.position(queue);
    return id == detail::kNone ? std::vector<Key>() : keys_of(inner_.waiting_in(id));
  }

  /// Whether it waits aside, and gets no turn until something changes.
  [[nodiscard]] bool parked(const Key& key) const {
    const detail::Id slot = inner_.books().find(key);
    return slot != detail::kNone && inner_.parked(slot);
  }

 private:
  friend detail::Access;

  template <class Action>
  Result<> change(Time now, const Action& action) {
    inner_.advance(now);
    Result<> result = action();
    inner_.settle();
    return result;
  }

  template <class Action>
  Result<> change(const Key& key, Time now, const Action& action) {
    return change(now, [&]() -> Result<> {
      const detail::Id slot = inner_.books().find(key);
      if (slot == detail::kNone) return detail::unknown_workload();
      if constexpr (std::is_void_v<decltype(action(slot))>) {
        action(slot);
        return {};
      } else {
        return action(slot);
      }
    });
  }

  [[nodiscard]] std::vector<Key> keys_of(const std::vector<detail::Id>& slots) const {
    std::vector<Key> result;
    result.reserve(slots.size());
    for (const detail::Id slot : slots) result.push_back(inner_.books().key(slot));
    return result;
  }

  detail::Engine<D> inner_;
};

}  // namespace allot
