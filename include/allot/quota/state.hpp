// The tree, its usage and the workloads that hold quota: all that a decision reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/quota/decision.hpp"
#include "allot/quota/detail/history.hpp"
#include "allot/quota/running.hpp"

namespace allot {

/// For a scheduler that has its own loop. A value: a copy is a what-if. Any number of threads may read one at once.
/// A change that is refused leaves it as it was.
///
/// The members that are costly to compile are not inline, so that `extern template class allot::State<D>;` spares them.
template <Domain D = Simple>
class State {
 public:
  using Key = typename D::Key;

  State();
  explicit State(const Options& options) : State() { inner_.options = options; }
  State(const State& other);
  State(State&& other) noexcept;
  State& operator=(const State& other);
  State& operator=(State&& other) noexcept;
  ~State();

  /// Takes a batch's flavors, topologies, cohorts, queues and checks; the rest is for a `Scheduler`. Evicts nobody.
  /// Changing quotas, weights and policies, or adding a queue to a cohort that has its flavors and resources, costs by
  /// what it touches. Any other change costs in proportion to the whole state, so gather those.
  Result<> apply(const CohortTree<D>& batch);

  /// Acts on a decision, whatever its outcome. `kAdmit` is a `reserve`. `kPreempt` marks the victims as evicted and
  /// keeps their room for the workload. `kWait` gives up room that was kept for it and no longer helps.
  /// Answers `kStale` if the configuration, the room or a victim has changed since the decision.
  Result<> commit(const Decision<D>& decision) {
    if (decision.outcome() == Outcome::kAdmit) return reserve(decision);
    if (decision.outcome() == Outcome::kPreempt) return preempt(decision);
    if (decision.reason() != WaitReason::kWaitingForPreemptedWorkloads) history_.drop_claim(decision.workload());
    return {};
  }

  /// Gives the workload its quota, as admitted at the time of the request, and releases the slice that it replaces.
  /// Answers `kStale` if the configuration has changed or the room has gone since the decision.
  Result<> reserve(const Decision<D>& decision) {
    const detail::DecisionData<D>& data = detail::Access::inner(decision);
    if (data.error && data.error->code == ErrorCode::kAlreadyExists) return *data.error;
    if (decision.outcome() != Outcome::kAdmit) {
      return Error{ErrorCode::kWrongState, "decision", "its outcome is not kAdmit"};
    }
    if (data.configured != inner_.configured) return stale("the configuration has changed");
    const detail::ReservationId old_slice = data.replaces ? inner_.find_counted(*data.replaces) : detail::kNone;
    if (data.replaces && old_slice == detail::kNone) return stale("the slice that it replaces has gone");
    if (!detail::fits_in_place_of(inner_.cache, data.assignment.flavors, old_slice))
      return stale("there is no room for it");
    if (!data.has_its_machines(inner_) || !inner_.cache.machines().has_room(data.assignment.placed)) {
      return stale("its machines have changed, or have no room for it");
    }
    if (!spares_claims(data)) return stale("its room is kept for a workload that preempted for it");
    const detail::WorkloadId added = inner_.add(data.key, inner_.expect_key(data.key), data.uid);
    if (added == detail::kNone) return inner_.refusal(data.key);

    const detail::ReservationId id = inner_.open(added, data.queue, data.assignment);
    detail::Reservation& reservation = inner_.cache.edit(id);
    reservation.priority = data.priority;
    reservation.order.reserved_at = reservation.admitted_at = data.now;
    reservation.admitted = true;
    reservation.queued_at = data.queued_at;
    reservation.time_limit = data.time_limit;
    for (std::size_t i = 0; i < data.pod_sets.size(); ++i) inner_.cache.set_needed_pods(id, i, data.pod_sets[i].needed);
    reservation.past_runtime = history_.runtime(data.key);
    reservation.demoted = data.time_limit.count() > 0 && reservation.past_runtime >= data.time_limit;
    inner_.cache.set_counted(id, true);
    started(data.key, reservation);
    return data.replaces ? forget(*data.replaces) : Result<>();
  }

  /// Records a workload that holds quota already, with no test of fit. Its queue and flavors need not exist.
  template <WorkloadAdapter<D> Job = Workload<D>>
  Result<> restore(const Job& job, const Status& status) {
    const Workload<D>& workload = WorkloadTraits<Job>::to_workload(job);
    if (!status.admission || status.finished || status.deactivated) {
      return Error{ErrorCode::kWrongState, "admission", "the status is not that of a workload that holds quota"};
    }
    if (auto result = detail::check_terms(workload); !result) return result;
    const auto pod_sets = detail::restored_pod_sets(workload, status);
    if (!pod_sets) return pod_sets.error();
    const detail::WorkloadId added = inner_.add(workload.key, inner_.expect_key(workload.key), workload.uid);
    if (added == detail::kNone) return inner_.refusal(workload.key);

    const detail::ReservationId id = inner_.open(added, status, *pod_sets);
    detail::Reservation& reservation = inner_.cache.edit(id);
    reservation.queued_at = workload.created.value_or(status.reserved_at);
    reservation.time_limit = workload.time_limit.value_or(Seconds{});
    const auto cap = status.demoted ? options().improvements.demote_at_deadline : std::nullopt;
    inner_.cache.place(id, true, std::min(workload.priority, cap.value_or(workload.priority)),
                       status.eviction.has_value());
    started(workload.key, reservation);
    return {};
  }

  /// The workload is stopping for a reason of your own, such as a dead machine. It keeps its quota until `release`, and
  /// later searches choose it first.
  Result<> mark_evicted(const Key& key) {
    const detail::ReservationId id = inner_.find_counted(key);
    if (id == detail::kNone) return detail::unknown_workload();
    inner_.cache.place(id, true, inner_.cache.reservation(id).priority, true);
    return {};
  }

  /// Frees the workload's quota. If it was evicted, the time that it has run counts against its limit when it is
  /// admitted again; if not, it is done and forgotten.
  Result<> release(const Key& key, Time now) {
    const detail::ReservationId id = inner_.find_counted(key);
    if (id == detail::kNone) return detail::unknown_workload();
    const detail::Reservation& reservation = inner_.cache.reservation(id);
    latest_ = std::max(latest_, now);
    if (!reservation.evicted) return forget(key);
    if (reservation.time_limit.count() > 0) history_.keep_runtime(key, reservation.runtime(now));
    return free_quota(reservation);
  }

  /// At the latest time that the state has been told.
  Result<> release(const Key& key) { return release(key, latest_); }

  /// The workload will not come back. Frees its quota and any room that is kept for it, and drops its execution time.
  Result<> forget(const Key& key) {
    bool known = false;
    if (!history_.empty()) {
      known |= history_.drop_claim(key);
      known |= history_.drop_runtime(key);
      known |= history_.drop_rivals(key);
    }
    const detail::ReservationId id = inner_.find_counted(key);
    if (id == detail::kNone) return known ? Result<>() : detail::unknown_workload();
    const detail::Reservation& reservation = inner_.cache.reservation(id);
    history_.disturb(root_of(reservation.queue));
    return free_quota(reservation);
  }

  /// Marks the workloads whose time limit has run out as evicted, and returns them: stop them, then `forget` them.
  /// With `Improvements::demote_at_deadline` it lowers their priority instead, and returns none.
  [[nodiscard]] std::vector<Key> expire(Time now) {
    std::vector<Key> expired;
    latest_ = std::max(latest_, now);
    if (now < first_deadline_) return expired;
    first_deadline_ = Time::max();
    for (const detail::WorkloadId workload : inner_.workload_ids()) {
      const detail::ReservationId id = inner_.reservation_of(workload);
      if (id == detail::kNone) continue;
      detail::Reservation& reservation = inner_.cache.edit(id);
      const std::optional<Time> deadline = reservation.deadline();
      if (!deadline || reservation.evicted) continue;
      if (*deadline > now) {
        first_deadline_ = std::min(first_deadline_, *deadline);
      } else if (const auto priority = options().improvements.demote_at_deadline) {
        reservation.demoted = true;
        inner_.cache.place(id, true, std::min(reservation.priority, *priority), false);
        history_.disturb(root_of(reservation.queue));
      } else {
        inner_.cache.place(id, true, reservation.priority, true);
        expired.push_back(inner_.key(workload));
      }
    }
    return expired;
  }

  /// The execution time of the admissions of a workload that have ended. It is kept for those with a time limit.
  [[nodiscard]] Seconds past_runtime(const Key& key) const {
    const detail::ReservationId id = inner_.find_counted(key);
    return id == detail::kNone ? history_.runtime(key) : inner_.cache.reservation(id).past_runtime;
  }

  /// Creates the machine or replaces the one of its name. The workloads that are placed on it stay.
  Result<> set_machine(Machine machine) {
    if (auto result = inner_.cache.machines().check(machine); !result) return result;
    const bool open = detail::open_to_all<D>(machine);
    inner_.cache.edit_machines().set_machine(std::move(machine), open);
    return {};
  }
  /// Likewise, for somebody else's pod.
  Result<> set_machine_use(const MachineUse& use) {
    if (auto result = inner_.cache.machines().check(use); !result) return result;
    inner_.cache.edit_machines().set_use(use, true);
    return {};
  }
  /// These two accept a name that is unknown.
  Result<> remove_machine(std::string_view name) {
    inner_.cache.edit_machines().remove_machine(name);
    return {};
  }
  Result<> remove_machine_use(std::string_view name) {
    inner_.cache.edit_machines().remove_use(name);
    return {};
  }

  [[nodiscard]] std::size_t machine_count() const { return inner_.cache.machines().inventory().machine_count(); }
  /// By name.
  [[nodiscard]] std::vector<Machine> machines() const { return inner_.cache.machines().inventory().list(); }

  [[nodiscard]] const Options& options() const { return inner_.options; }

  [[nodiscard]] std::optional<Node> queue(std::string_view name) const {
    const detail::NodeId id = inner_.tree().find_queue(name);
    return node(inner_.tree().is_configured_queue(id) ? id : detail::kNone);
  }
  [[nodiscard]] std::optional<Node> cohort(std::string_view name) const {
    return node(inner_.tree().find_cohort(name));
  }

  [[nodiscard]] std::optional<Running<D>> running(const Key& key) const {
    const detail::ReservationId id = inner_.find_counted(key);
    if (id == detail::kNone) return std::nullopt;
    return detail::Access::make<Running<D>>(&inner_, &inner_.cache.reservation(id));
  }

  /// The flavors, explicit cohorts, queues, checks and topologies in force, each by name.
  [[nodiscard]] CohortTree<D> configuration() const;

 private:
  friend detail::Access;

  static Error stale(const char* why) { return {ErrorCode::kStale, "decision", why}; }

  [[nodiscard]] std::optional<Node> node(detail::NodeId id) const {
    return id == detail::kNone ? std::nullopt : std::optional(detail::Access::make<Node>(&inner_.cache, id));
  }

  [[nodiscard]] detail::NodeId root_of(detail::NodeId queue) const { return inner_.tree().nodes[queue].root; }

  [[nodiscard]] bool spares_claims(const detail::DecisionData<D>& data) {
    return !history_.has_claims() || history_.spares_claims(inner_, data.key, data.queue, data.assignment, overlay_);
  }

  Result<> preempt(const Decision<D>& decision) {
    const detail::DecisionData<D>& data = detail::Access::inner(decision);
    if (data.configured != inner_.configured) return stale("the configuration has changed");
    if (inner_.find(data.key) != detail::kNone) return detail::key_taken();
    if (!data.has_its_victims(inner_)) return stale("a victim has gone");
    if (!spares_claims(data)) return stale("its room is kept for a workload that preempted for it");
    const Improvements& improvements = options().improvements;
    std::vector<Key> victims;
    victims.reserve(data.victims.size());
    for (const detail::Target& target : data.assignment.targets) {
      const detail::Reservation& victim = inner_.cache.reservation(target.reservation);
      victims.push_back(inner_.key(victim.workload));
      if (victim.evicted) continue;
      inner_.cache.place(target.reservation, true, victim.priority, true);
      if (improvements.no_repeated_preemption) history_.add_rivals(root_of(data.queue), data.key, victims.back());
    }
    if (improvements.keep_preempted_room)
      history_.claim(inner_.tree(), data.key, data.queue, data.assignment, std::move(victims));
    latest_ = std::max(latest_, data.now);
    return {};
  }

  void started(const Key& key, const detail::Reservation& reservation) {
    latest_ = std::max(latest_, reservation.admitted_at);
    first_deadline_ = std::min(first_deadline_, reservation.deadline().value_or(Time::max()));
    if (history_.empty()) return;
    history_.drop_claim(key);
    history_.drop_runtime(key);
  }

  Result<> free_quota(const detail::Reservation& reservation) {
    const detail::NodeId queue = reservation.queue;
    inner_.remove(reservation.workload);
    const auto removal = inner_.removal_if_drained(queue);
    return removal ? apply(*removal) : Result<>();
  }

  detail::StateData<D> inner_;
  detail::StateHistory<D> history_;
  detail::UsageOverlay overlay_;
  Time latest_ = Time::min();
  Time first_deadline_ = Time::max();  // no deadline is earlier
};

template <Domain D>
State<D>::State() = default;
template <Domain D>
State<D>::State(const State& other) = default;
template <Domain D>
State<D>::State(State&& other) noexcept = default;
template <Domain D>
State<D>& State<D>::operator=(const State& other) = default;
template <Domain D>
State<D>& State<D>::operator=(State&& other) noexcept = default;
template <Domain D>
State<D>::~State() = default;

template <Domain D>
Result<> State<D>::apply(const CohortTree<D>& batch) {
  if (const auto amendment = inner_.plan_amendment(batch)) {
    if (!inner_.amend(*amendment).empty()) history_.reconfigured(inner_.tree());
    return {};
  }
  auto revision = inner_.revise(batch);
  if (!revision) return revision.error();
  if (!revision->configured) return {};
  inner_.adopt(std::move(*revision));
  history_.reconfigured(inner_.tree());
  return {};
}

template <Domain D>
CohortTree<D> State<D>::configuration() const {
  const detail::Configured<D>& configured = *inner_.configured;
  return {.flavors = configured.flavors.contents(),
          .cohorts = configured.cohorts.contents(),
          .queues = configured.queues.contents(),
          .checks = configured.checks.contents(),
          .topologies = configured.topologies.contents()};
}

}  // namespace allot
