// The parts of an engine that hold state. None refers to another, so a copy needs no fix-up: the steps that join
// them are functions that take this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/engine/detail/backfill/protections.hpp"
#include "allot/engine/detail/cluster_objects.hpp"
#include "allot/engine/detail/event_log.hpp"
#include "allot/engine/detail/machines/second_passes.hpp"
#include "allot/engine/detail/queues/local_queues.hpp"
#include "allot/engine/detail/queues/queue_manager.hpp"
#include "allot/engine/detail/queues/scan_memory.hpp"
#include "allot/engine/detail/usage/usage_accounts.hpp"
#include "allot/engine/detail/workloads/calm_periods.hpp"
#include "allot/engine/detail/workloads/timers.hpp"
#include "allot/engine/detail/workloads/workload_table.hpp"
#include "allot/quota/state.hpp"

namespace allot::detail {

template <Domain D>
struct Parts {
  State<D> state;
  Time now = Time::min();
  Time reservation_floor = Time::min();  ///< No reservation is dated before it.
  WorkloadTable<D> workloads{};
  LocalQueues<> local_queues{};
  QueueManager<> queues{};
  LastAssignments last_assignments{};
  Timers<WorkloadId> timers{};
  SecondPasses<> second_passes{};
  CalmPeriods calm{};
  Protections protections{};
  UsageAccounts<> usage{};
  ClusterObjects<> objects{};
  std::vector<ObjectName> drained{};  ///< Terminating queues whose last reservation has gone.
  EventLog<D> events{};

  explicit Parts(const Options& settings) : state(settings) {
    if (settings.admission_fair_sharing) usage.configure(*settings.admission_fair_sharing, now);
  }

  // Shorthand for reading across parts.
  [[gnu::always_inline]] StateData<D>& data() { return Access::inner(state); }
  [[nodiscard, gnu::always_inline]] const StateData<D>& data() const { return Access::inner(state); }
  [[nodiscard, gnu::always_inline]] const QuotaCache& cache() const { return data().cache; }
  [[nodiscard, gnu::always_inline]] const QuotaTree& tree() const { return data().tree(); }
  [[nodiscard, gnu::always_inline]] const Options& options() const { return data().options; }
  [[nodiscard, gnu::always_inline]] const Improvements& improvements() const { return options().improvements; }
  /// Backfill would otherwise hand that room straight back to the victim.
  [[nodiscard]] bool keeps_preempted_room() const {
    return improvements().keep_preempted_room || improvements().backfill;
  }
  [[nodiscard, gnu::always_inline]] const PendingQueues<>& pending() const { return queues.pending(); }
  [[nodiscard]] const ClusterQueue<D>& spec(NodeId queue) const { return data().configured->queues[queue]; }
  [[nodiscard]] EventSource<D> event_source() const { return {&data(), &workloads}; }

  [[nodiscard, gnu::always_inline]] bool reserved(WorkloadId id) const { return data().reservation_of(id) != kNone; }
  [[nodiscard, gnu::always_inline]] const Reservation& reservation(WorkloadId id) const {
    return cache().reservation(data().reservation_of(id));
  }
  [[nodiscard, gnu::always_inline]] bool admitted(WorkloadId id) const {
    return reserved(id) && reservation(id).admitted;
  }
  [[nodiscard, gnu::always_inline]] const LocalQueueState& local_queue(WorkloadId id) const {
    return local_queues[workloads[id].local_queue];
  }
  /// The queue that its running LocalQueue leads to, which need not be the one that it holds quota in.
  [[nodiscard, gnu::always_inline]] NodeId queue_of(WorkloadId id) const { return local_queue(id).queue; }
  /// The queue that it holds quota in, or else `queue_of`.
  [[nodiscard]] NodeId home_of(WorkloadId id) const { return reserved(id) ? reservation(id).queue : queue_of(id); }

  [[gnu::always_inline]] EventData& add_event(EventType type, WorkloadId id) { return events.add(type, id, now); }

  void set_timer(WorkloadId id, std::optional<Time> due) {
    timers.set(id, due, [this](WorkloadId a, WorkloadId b) { return cache().uid_before(a, b); });
  }
};

}  // namespace allot::detail
