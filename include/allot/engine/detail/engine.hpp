// Owns the parts, keeps the clock, and takes each change through its steps in order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "allot/engine/detail/call_state.hpp"
#include "allot/engine/detail/configure.hpp"
#include "allot/engine/detail/cycle/backlog_sweep.hpp"
#include "allot/engine/detail/cycle/cycle.hpp"
#include "allot/engine/detail/workloads/change_checks.hpp"
#include "allot/engine/detail/workloads/reconciler.hpp"

namespace allot::detail {

template <Domain D>
class Engine {
 public:
  explicit Engine(const Options& options) : parts_(options) {}

  [[nodiscard, gnu::always_inline]] const Parts<D>& parts() const { return parts_; }

  /// A hook is running, in the middle of a decision, and nothing may change.
  [[nodiscard]] bool deciding() const { return deciding_.value; }

  /// `check(parts)` says whether it is allowed, and gives what `make(parts, checked)` needs. The clock moves between
  /// the two, so that a refusal leaves it alone. With `check_again`, timers that fire make `check` run once more.
  template <class Check, class Make>
  Result<> change(Time now, const Check& check, const Make& make, bool check_again = false) {
    if (deciding()) return called_from_hook();
    auto checked = check(parts_);
    if (!checked) return checked.error();
    if (advance(now) && check_again) checked = check(parts_);
    make(parts_, std::move(*checked));
    run_due_rules();
    return {};
  }

  /// The same for a change whose check reads nothing that time changes.
  template <class Make>
  Result<> change_if(Result<> allowed, Time now, const Make& make) {
    if (deciding()) return called_from_hook();
    if (!allowed) return allowed;
    advance(now);
    make(parts_);
    run_due_rules();
    return {};
  }

  /// The same for one workload: `check(parts, id)`, then `make(parts, id)`.
  template <class Check, class Make>
  Result<> change_workload(const typename D::Key& key, Time now, const Check& check, const Make& make) {
    if (deciding()) return called_from_hook();
    const WorkloadId id = find_to_change(key);
    if (id == kNone) return unknown_workload();
    if constexpr (!std::is_null_pointer_v<Check>) {
      // Only its own timer changes a workload. If that is due, a copy shows what the change would meet.
      const bool stale = parts_.timers.contains(id) && parts_.timers.due(id) <= now;
      if (Result<> result = stale ? check(advanced_copy(now)->parts_, id) : check(parts_, id); !result) return result;
    }
    advance(now);
    make(parts_, id);
    run_due_rules();
    return {};
  }

  void set_options(const Options& options) {
    if (parts_.options() == options) return;
    paused_.call_off(parts_.workloads);
    apply_options(parts_, options);
  }

  /// Before any change. Fires the timers up to `time`, each at its own time, and returns whether there were any.
  bool advance(Time time) {
    parts_.events.before_change(parts_.event_source());
    if (time <= parts_.now) return false;
    if (parts_.now == Time::min()) parts_.usage.start_clock(time);
    const bool fires = parts_.timers.any_due(time);
    if (fires) fire_timers(time);
    parts_.now = time;
    if (parts_.usage.enabled()) {
      take_due_samples(parts_, time);
      sample_penalised(parts_);
    }
    return fires;
  }

  /// All that follows from the changes so far, short of a cycle; unless they are to be simultaneous with later ones.
  void run_due_rules() {
    if (rules_due()) come_to_rest();
    if (parts_.usage.enabled() && !holding_rules_.value) sample_penalised(parts_);
  }
  [[nodiscard]] bool rules_due() const { return !at_rest() && !holding_rules_.value && !deciding(); }
  [[nodiscard]] ScopedValue<bool> hold_rules() { return {holding_rules_.value, true}; }

  [[nodiscard]] bool has_heads() const {
    if (parts_.second_passes.any_due(parts_.now)) return true;
    return paused_.empty() ? parts_.queues.has_heads() : !parts_.workloads.any_unready();
  }
  [[nodiscard]] std::optional<Time> next_timer() const {
    if (rules_due()) return parts_.now;
    const auto earlier = [](std::optional<Time> a, std::optional<Time> b) {
      return a && b ? std::min(a, b) : std::max(a, b);
    };
    return earlier(earlier(parts_.timers.next(), parts_.usage.timers().next()),
                   parts_.second_passes.next_after(parts_.now));
  }
  [[nodiscard]] bool paused() const { return !paused_.empty(); }

  /// Returns the number of heads. The rules are left to run later, so that each reservation is still as it was made.
  template <class H>
  std::size_t take_turns(H& hooks) {
    parts_.events.expect_reservations();
    if (paused() && !parts_.second_passes.any_due(parts_.now)) return paused_.resume(parts_);
    if (std::exchange(cycle_.value.spoilt, true)) cycle_.value.cycle = {};
    const ScopedValue<bool> scope(deciding_.value, true);
    const std::size_t heads = cycle_.value.cycle.run(parts_, paused_, hooks);
    cycle_.value.spoilt = false;
    return heads;
  }
  /// What is still due, even within `hold_rules`.
  void prepare_turns() {
    parts_.events.before_change(parts_.event_source());
    if (!at_rest()) come_to_rest();
  }

  template <class Visitor>
  void deliver(Visitor& visit) {
    parts_.events.deliver(parts_.event_source(), visit);
  }
  void before_assignment() {
    parts_.events.abandon(parts_.event_source());
    cycle_.value.spoilt = true;
  }

  // For `settle`, which runs cycles with the clock held still.
  void date_next_reservations_later() {
    parts_.reservation_floor = after(std::max(parts_.reservation_floor, parts_.now), Seconds{1});
  }
  void sweep_backlog(NodeId queue) { sweep_.run(parts_, queue); }
  void hasten_second_passes() { parts_.second_passes.hasten(parts_.now, parts_.cache().changes()); }
  void rest(NodeId queue) { parts_.queues.rest(queue); }
  void rouse(NodeId queue) { parts_.queues.rouse(queue); }
  void rouse_all() { parts_.queues.rouse_all(); }

 private:
  struct CycleMemory {
    Cycle<D> cycle;
    bool spoilt = false;  // by a hook that threw in the middle of a search, or by knowing another state
  };

  [[gnu::cold, gnu::noinline]] static Error called_from_hook() {
    return wrong_state("", "a hook cannot change the scheduler that is calling it; do so from the observer");
  }

  [[nodiscard]] WorkloadId find_to_change(const typename D::Key& key) const {
    return parts_.data().find_to_change(key, [this](WorkloadId id) { prefetch_whole(parts_.workloads[id]); });
  }

  [[nodiscard]] bool at_rest() const {
    return !parts_.workloads.any_due() && parts_.queues.requested_retries().empty() && parts_.drained.empty() &&
           !parts_.pending().groups().any_freed_shapes();
  }

  [[gnu::noinline]] void come_to_rest() {
    while (parts_.workloads.any_due() || !parts_.drained.empty()) {
      parts_.workloads.take_due([this](WorkloadId id) { Reconciler<D>(parts_, id).run(); });
      if (!parts_.drained.empty()) remove_drained_queues(parts_);
    }
    if (!parts_.queues.requested_retries().empty()) {
      paused_.note_retries(parts_);
      parts_.queues.deliver_retries(parts_.cache());
    }
    parts_.queues.groups().take_freed_shapes([this](PodSetsId shape) { parts_.workloads.shapes().release(shape); });
  }

  [[gnu::noinline]] void fire_timers(Time time) {
    while (parts_.timers.any_due(time)) {
      parts_.now = *parts_.timers.next();
      if (parts_.usage.enabled()) take_due_samples(parts_, parts_.now);
      while (parts_.timers.any_due(parts_.now)) {
        const WorkloadId id = parts_.timers.first();
        const PendingQueues<>& pending = parts_.pending();
        parts_.set_timer(id, std::nullopt);
        parts_.workloads.mark_due(id);
        // Its backoff may be over, and then a retry must no longer pass it by.
        if (pending.contains(id)) place_in_queue(parts_, id, pending.group_of(id), pending.ready(id));
      }
      come_to_rest();
    }
  }

  [[nodiscard, gnu::cold, gnu::noinline]] std::unique_ptr<Engine> advanced_copy(Time time) const {
    auto copy = std::make_unique<Engine>(*this);
    copy->advance(time);
    return copy;
  }

  Parts<D> parts_;
  PausedCycle<D> paused_;
  BacklogSweep<D> sweep_;
  CallState<CycleMemory> cycle_;
  CallState<bool> deciding_;
  CallState<bool> holding_rules_;
};

}  // namespace allot::detail
