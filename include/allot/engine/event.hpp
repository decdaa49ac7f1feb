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

#include "allot/quota/detail/books.hpp"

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
};

template <>
struct detail::Spelling<EventType> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"reserved", "admitted", "waits", "evicted", "released", "deactivated", "replaced", "demoted", "updated"});
};

namespace detail {

struct Note {
  EventType type = EventType::kUpdated;
  WaitReason waits = WaitReason::kPendingEvaluation;
  EvictionReason eviction = EvictionReason::kOther;
  std::optional<PreemptionReason> preemption{};
  std::optional<DeactivationCause> cause{};
  Id slot = kNone;
  Id by = kNone;
  Time at{};
  Seconds past{};
};

template <Domain D>
class Engine;

}  // namespace detail

/// The event that an observer is handed reads from the scheduler and costs nothing. A copy of it owns its data.
template <Domain D = Simple>
class Event {
 public:
  using Key = typename D::Key;

  Event(const Event& other) : inner_(other.inner_), owned_(other.owned_ ? other.owned_ : other.gather()) {}
  Event& operator=(const Event& other) {
    if (this == &other) return *this;
    owned_ = other.owned_ ? other.owned_ : other.gather();
    inner_ = other.inner_;
    return *this;
  }
  ~Event() = default;

  [[nodiscard]] EventType type() const { return inner_.type; }
  [[nodiscard]] Time at() const { return inner_.at; }
  [[nodiscard]] const Key& workload() const { return owned_ ? owned_->workload : engine_->books().key(inner_.slot); }

  /// The preemptor, or the succeeding slice. Null if there is none.
  [[nodiscard]] const Key* by() const {
    if (inner_.by == detail::kNone) return nullptr;
    return owned_ ? &owned_->by : &engine_->books().key(inner_.by);
  }

  [[nodiscard]] std::optional<Admission> admission() const {
    if (type() != EventType::kReserved) return std::nullopt;
    return owned_ ? owned_->admission : engine_->admission(inner_.slot);
  }

  /// The worker cluster that a new slice inherits; else empty.
  [[nodiscard]] std::string_view cluster() const {
    if (type() != EventType::kReserved) return {};
    return owned_ ? owned_->cluster : engine_->cluster(inner_.slot);
  }

  [[nodiscard]] std::optional<WaitReason> wait_reason() const {
    return type() == EventType::kWaits ? std::optional(inner_.waits) : std::nullopt;
  }
  [[nodiscard]] std::optional<Eviction> eviction() const {
    if (type() != EventType::kEvicted) return std::nullopt;
    return Eviction{inner_.eviction, inner_.at, inner_.preemption, inner_.cause};
  }
  [[nodiscard]] std::optional<DeactivationCause> cause() const { return inner_.cause; }
  [[nodiscard]] std::optional<Seconds> past_runtime() const {
    return type() == EventType::kReleased ? std::optional(inner_.past) : std::nullopt;
  }

 private:
  friend detail::Access;
  struct Owned {
    Key workload;
    Key by;
    std::optional<Admission> admission;
    std::string cluster;
  };

  Event(const detail::Note& note, const detail::Engine<D>* engine) : inner_(note), engine_(engine) {}

  [[nodiscard]] std::shared_ptr<const Owned> gather() const {
    return std::make_shared<const Owned>(Owned{workload(), by() ? *by() : Key{}, admission(), std::string(cluster())});
  }

  detail::Note inner_;
  const detail::Engine<D>* engine_ = nullptr;
  std::shared_ptr<const Owned> owned_;
};

/// A `std::vector<Event<D>>` to append to, or anything callable with a `const Event<D>&`. It must not change the
/// scheduler that is calling it.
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
