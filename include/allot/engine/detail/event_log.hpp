// The events that no observer has seen yet.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "allot/base/detail/small_vector.hpp"
#include "allot/engine/detail/call_state.hpp"
#include "allot/engine/event.hpp"

namespace allot::detail {

/// An event is a few ids, and reads the rest from its `source` when asked. That holds only while the source keeps
/// what it reads, so whoever is about to change that calls `detach` first.
template <Domain D>
class EventLog {
 public:
  [[gnu::always_inline]] EventData& add(EventType type, WorkloadId workload, Time at) {
    EventData& added = events_.emplace_back();
    added.type = type;
    added.workload = workload;
    added.at = at;
    return added;
  }

  /// A position that `since` takes. It holds until the next delivery.
  [[nodiscard]] std::size_t mark() const { return events_.size(); }
  [[nodiscard]] std::span<const EventData> since(std::size_t position) const {
    return std::span<const EventData>(events_).subspan(position);
  }

  /// From now until a delivery ends, any change may spoil an event, and not just an erasure.
  void expect_reservations() { fragile_ = true; }
  void before_change(EventSource<D> source) {
    if (fragile_) [[unlikely]] {
      detach(source);
    }
  }

  /// Gives each event its own data, the one that an observer is looking at included.
  [[gnu::noinline]] void detach(EventSource<D> source) {
    if (details_.size() < next_) details_.resize(next_);
    while (details_.size() < events_.size()) {
      details_.push_back(std::make_shared<const EventDetails<D>>(source.details(events_[details_.size()])));
    }
    if (current_.value != nullptr) Access::inner(*current_.value).details = details_[next_];
  }

  /// An event counts as delivered once `visit` has returned from it, or has asked for the events after it.
  template <class Visitor>
  void deliver(EventSource<D> source, Visitor& visit) {
    if (current_.value != nullptr) [[unlikely]] {
      detach(source);
      current_.value = nullptr;
      ++next_;
    }
    while (next_ < events_.size()) {
      fragile_ = true;
      Event<D> event = Access::make<Event<D>>(events_[next_], source);
      if (next_ < details_.size()) Access::inner(event).details = details_[next_];
      const ScopedValue<Event<D>*> looking(current_.value, &event);
      visit(std::as_const(event));
      if (current_.value != nullptr) ++next_;
    }
    events_.clear();
    details_.clear();
    next_ = 0;
    fragile_ = false;
  }

  /// Before the log and its source are overwritten.
  void abandon(EventSource<D> source) {
    if (current_.value != nullptr) detach(source);
    current_.value = nullptr;
  }

 private:
  SmallVector<EventData, 8> events_;
  std::vector<std::shared_ptr<const EventDetails<D>>> details_;  // beside the first events
  std::size_t next_ = 0;
  bool fragile_ = false;
  CallState<Event<D>*> current_;
};

}  // namespace allot::detail
