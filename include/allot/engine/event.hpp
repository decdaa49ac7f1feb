// What a `Scheduler` tells its observer.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "allot/engine/detail/workloads/workload_table.hpp"
#include "allot/quota/detail/state_data.hpp"

namespace allot {

enum class EventType : std::uint8_t {
  kReserved = 0,     ///< It got quota: see `admission` and `cluster`.
  kAdmitted = 1,     ///< Its pods may run.
  kWaits = 2,        ///< It had its turn and got no quota: see `wait_reason`.
  kEvicted = 3,      ///< It must stop: see `eviction` and `by`. Call `release` once its pods are gone.
  kReleased = 4,     ///< It lost its reservation: see `past_runtime`.
  kDeactivated = 5,  ///< The system switched it off: see `cause`.
  kReplaced = 6,     ///< This slice is finished, as the one named in `by` got quota.
  kDemoted = 7,      ///< See `Improvements::demote_at_deadline`.
  kUpdated = 8,      ///< The scheduler changed something else in its `Status`, such as the list of checks.
  kPlaced = 9,       ///< A second pass made its delayed placement, or replaced a failed machine: see `admission`.
};

template <>
struct detail::Spelling<EventType> {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"reserved", "admitted", "waits", "evicted", "released", "deactivated",
                                       "replaced", "demoted", "updated", "placed"});
};

namespace detail {

struct EventData {
  EventType type = EventType::kUpdated;
  WaitReason waits = WaitReason::kPendingEvaluation;
  EvictionReason eviction = EvictionReason::kOther;
  std::optional<PreemptionReason> preemption{};
  std::optional<DeactivationCause> cause{};
  WorkloadId workload = kNone;
  WorkloadId by = kNone;
  Time at{};
  Seconds past{};
};

/// What the ids of an event stood for.
template <Domain D>
struct EventDetails {
  typename D::Key workload;
  typename D::Key by;
  std::optional<Admission> admission;
  std::string cluster;
};

template <Domain D>
struct EventSource {
  const StateData<D>* state = nullptr;
  const WorkloadTable<D>* workloads = nullptr;

  [[nodiscard]] Admission admission(WorkloadId id) const {
    return state->admission(state->reservation_of(id), workloads->pod_sets(id).pod_sets);
  }
  [[nodiscard]] EventDetails<D> details(const EventData& event) const {
    const bool reserves = event.type == EventType::kReserved;
    return {state->key(event.workload), event.by == kNone ? typename D::Key{} : state->key(event.by),
            reserves || event.type == EventType::kPlaced ? std::optional(admission(event.workload)) : std::nullopt,
            std::string(reserves ? workloads->cluster(event.workload) : "")};
  }
};

}  // namespace detail

/// The event that an observer is handed reads from the scheduler and costs nothing. A copy of it owns its data.
template <Domain D = Simple>
class Event {
 public:
  using Key = typename D::Key;

  Event(const Event& other) : inner_{other.inner_.data, {}, other.shared_details()} {}
  Event& operator=(const Event& other) {
    if (this != &other) inner_ = {other.inner_.data, {}, other.shared_details()};
    return *this;
  }
  ~Event() = default;

  [[nodiscard]] EventType type() const { return inner_.data.type; }
  [[nodiscard]] Time at() const { return inner_.data.at; }
  [[nodiscard]] const Key& workload() const {
    return inner_.details ? inner_.details->workload : inner_.source.state->key(inner_.data.workload);
  }

  /// The preemptor, or the succeeding slice. Null if there is none.
  [[nodiscard]] const Key* by() const {
    if (inner_.data.by == detail::kNone) return nullptr;
    return inner_.details ? &inner_.details->by : &inner_.source.state->key(inner_.data.by);
  }

  [[nodiscard]] std::optional<Admission> admission() const {
    if (type() != EventType::kReserved && type() != EventType::kPlaced) return std::nullopt;
    return inner_.details ? inner_.details->admission : inner_.source.admission(inner_.data.workload);
  }

  /// The worker cluster that a new slice inherits; else empty.
  [[nodiscard]] std::string_view cluster() const {
    if (type() != EventType::kReserved) return {};
    return inner_.details ? inner_.details->cluster : inner_.source.workloads->cluster(inner_.data.workload);
  }

  [[nodiscard]] std::optional<WaitReason> wait_reason() const {
    return type() == EventType::kWaits ? std::optional(inner_.data.waits) : std::nullopt;
  }
  [[nodiscard]] std::optional<Eviction> eviction() const {
    if (type() != EventType::kEvicted) return std::nullopt;
    return Eviction{inner_.data.eviction, inner_.data.at, inner_.data.preemption, inner_.data.cause};
  }
  [[nodiscard]] std::optional<DeactivationCause> cause() const { return inner_.data.cause; }
  [[nodiscard]] std::optional<Seconds> past_runtime() const {
    return type() == EventType::kReleased ? std::optional(inner_.data.past) : std::nullopt;
  }

 private:
  friend detail::Access;
  using Details = std::shared_ptr<const detail::EventDetails<D>>;

  Event(const detail::EventData& data, detail::EventSource<D> source) : inner_{data, source, nullptr} {}

  [[nodiscard]] Details shared_details() const {
    if (inner_.details) return inner_.details;
    return std::make_shared<const detail::EventDetails<D>>(inner_.source.details(inner_.data));
  }

  struct Inner {
    detail::EventData data;
    detail::EventSource<D> source;
    Details details;
  } inner_;
};

/// A `std::vector<Event<D>>` to append to, or anything callable with a `const Event<D>&`. It may call the
/// scheduler: the events that this causes follow those that are waiting. If it throws, the next delivery begins with
/// the same event.
template <class O, class D>
concept Observer =
    std::same_as<std::remove_reference_t<O>, std::vector<Event<D>>> || std::invocable<O&, const Event<D>&>;

namespace detail {

template <Domain D, Observer<D> O>
void tell(O& observer, const Event<D>& event) {
  if constexpr (std::invocable<O&, const Event<D>&>) {
    observer(event);
  } else {
    observer.push_back(event);
  }
}

}  // namespace detail
}  // namespace allot
