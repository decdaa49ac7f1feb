// When to look at something again.
#pragma once

#include <optional>
#include <utility>

#include "allot/base/detail/pairing_heap.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/model/time.hpp"

namespace allot::detail {

/// At most one for each id. `tie(a, b)` says whether `a` goes first among those of one second.
template <DenseId I>
class Timers {
 public:
  [[nodiscard]] std::optional<Time> next() const { return heap_.empty() ? std::nullopt : due(heap_.top()); }
  [[nodiscard]] bool any_due(Time time) const { return !heap_.empty() && timers_[heap_.top()].due <= time; }
  /// Requires a timer.
  [[nodiscard]] I first() const { return heap_.top(); }

  [[nodiscard, gnu::always_inline]] bool contains(I id) const { return timers_.ids().contains(id) && timers_[id].set; }
  [[nodiscard]] std::optional<Time> due(I id) const {
    return contains(id) ? std::optional(timers_[id].due) : std::nullopt;
  }

  /// Without a time, it cancels.
  template <class Tie>
  [[gnu::noinline]] void set(I id, std::optional<Time> time, const Tie& tie) {
    if (due(id) == time) return;
    Timer& timer = timers_.reach(id);
    const Order<Tie> order{this, &tie};
    if (std::exchange(timer.set, time.has_value())) heap_.erase(id, order);
    if (!time) return;
    timer.due = *time;
    heap_.push(id, order);
  }

 private:
  struct Timer {
    Time due{};
    HeapLinks<I> links{};
    bool set = false;
  };

  template <class Tie>
  struct Order {
    Timers* owner;
    const Tie* tie;

    [[nodiscard]] HeapLinks<I>& links(I id) const { return owner->timers_[id].links; }
    [[nodiscard]] bool less(I first, I second) const {
      const Time a = owner->timers_[first].due;
      const Time b = owner->timers_[second].due;
      return a != b ? a < b : (*tie)(first, second);
    }
  };

  Column<I, Timer> timers_;
  PairingHeap<I> heap_;
};

}  // namespace allot::detail
