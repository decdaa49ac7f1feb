// The tree, its usage and the workloads that hold quota: all that a decision reads.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "allot/quota/decision.hpp"
#include "allot/quota/running.hpp"

namespace allot {

/// For a scheduler that has its own loop. A value: a copy is a what-if. Any number of threads may read one at once.
/// A change that is refused leaves it as it was.
template <Domain D = Simple>
class State {
 public:
  using Key = typename D::Key;

  State() = default;
  explicit State(const Options& options) { inner_.options = options; }

  /// Takes the flavors, cohorts, queues and checks of a batch; the rest is a `Scheduler`'s concern. Evicts nobody.
  /// It costs time in proportion to the whole state, so gather changes.
  Result<> apply(const CohortTree<D>& batch) {
    auto revision = inner_.revise(batch);
    if (!revision) return revision.error();
    if (revision->configured) inner_.adopt(std::move(*revision));
    return {};
  }

  /// Gives the workload its quota, as admitted at the time of the request, and releases the slice that it replaces.
  /// Answers `kStale` if the configuration has changed or the room has gone since the decision.
  Result<> reserve(const Decision<D>& decision) {
    const detail::DecisionData<D>& data = detail::Access::inner(decision);
    if (decision.outcome() != Outcome::kAdmit) {
      return Error{ErrorCode::kWrongState, "decision", "its outcome is not kAdmit"};
    }
    if (data.configured != inner_.configured) return stale("the configuration has changed");
    const detail::ReservationId old_slice = data.replaces ? inner_.find_counted(*data.replaces) : detail::kNone;
    if (data.replaces && old_slice == detail::kNone) return stale("the slice that it replaces has gone");
    if (!detail::fits_in_place_of(inner_.cache, data.assignment.flavors, old_slice))
      return stale("there is no room for it");
    const detail::WorkloadId added = inner_.add(data.key, inner_.hash_of(data.key), data.uid);
    if (added == detail::kNone) return inner_.refusal(data.key);

    const detail::ReservationId id = inner_.open(added, data.queue, data.assignment);
    detail::Reservation& reservation = inner_.cache.edit(id);
    reservation.priority = data.priority;
    reservation.order.reserved_at = reservation.admitted_at = data.now;
    reservation.admitted = true;
    reservation.queued_at = data.queued_at;
    reservation.time_limit = data.time_limit;
    for (std::size_t i = 0; i < data.pod_sets.size(); ++i) inner_.cache.set_needed_pods(id, i, data.pod_sets[i].needed);
    inner_.cache.set_counted(id, true);
    return data.replaces ? release(*data.replaces) : Result<>();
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
    const detail::WorkloadId added = inner_.add(workload.key, inner_.hash_of(workload.key), workload.uid);
    if (added == detail::kNone) return inner_.refusal(workload.key);

    const detail::ReservationId id = inner_.open(added, status, *pod_sets);
    detail::Reservation& reservation = inner_.cache.edit(id);
    reservation.queued_at = workload.created.value_or(status.reserved_at);
    reservation.time_limit = workload.time_limit.value_or(Seconds{});
    inner_.cache.place(id, true, workload.priority, status.eviction.has_value());
    return {};
  }

  /// The workload is stopping. It keeps its quota until `release`, and later searches choose it first.
  Result<> mark_evicted(const Key& key) {
    const detail::ReservationId id = inner_.find_counted(key);
    if (id == detail::kNone) return detail::unknown_workload();
    inner_.cache.place(id, true, inner_.cache.reservation(id).priority, true);
    return {};
  }

  /// Frees the workload's quota and forgets it.
  Result<> release(const Key& key) {
    const detail::ReservationId id = inner_.find_counted(key);
    if (id == detail::kNone) return detail::unknown_workload();
    const detail::NodeId queue = inner_.cache.reservation(id).queue;
    inner_.remove(inner_.cache.reservation(id).workload);
    const auto removal = inner_.removal_if_drained(queue);
    return removal ? apply(*removal) : Result<>();
  }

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

  /// The flavors, explicit cohorts, queues and checks in force, each by name.
  [[nodiscard]] CohortTree<D> configuration() const {
    const detail::Configured<D>& configured = *inner_.configured;
    return {configured.flavors.contents(), configured.cohorts.contents(), configured.queues.contents(),
            configured.checks.contents()};
  }

 private:
  friend detail::Access;

  static Error stale(const char* why) { return {ErrorCode::kStale, "decision", why}; }

  [[nodiscard]] std::optional<Node> node(detail::NodeId id) const {
    return id == detail::kNone ? std::nullopt : std::optional(detail::Access::make<Node>(&inner_.cache, id));
  }

  detail::StateData<D> inner_;
};

}  // namespace allot
