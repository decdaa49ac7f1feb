// When the lifecycle rules must look at a workload again.
#pragma once

#include <optional>
#include <utility>

#include "allot/engine/detail/engine.hpp"

namespace allot::detail {

template <Domain D>
struct Engine<D>::TimerOrder {
  Engine* engine;

  [[nodiscard]] HeapLinks& links(Id id) const { return engine->extras_[id].timer; }
  [[nodiscard]] bool less(Id first, Id second) const {
    const Extras<Key>& a = engine->extras_[first];
    const Extras<Key>& b = engine->extras_[second];
    return a.due != b.due ? a.due < b.due : engine->ledger().uid_before(a.slot, b.slot);
  }
};

template <Domain D>
void Engine<D>::fire_timers(Time time) {
  while (next_timer() && *next_timer() <= time) {
    now_ = *next_timer();
    while (next_timer() == now_) {
      const Id slot = extras_[timers_.top()].slot;
      set_timer(slot, std::nullopt);
      wake(slot);
      // Its backoff may be over, and then a retry must no longer pass it by.
      if (pending_.filed(slot)) file(slot, pending_.bucket_of(slot), pending_.ready(slot));
    }
    const int depth = std::exchange(together_, 0);
    settle();
    together_ = depth;
  }
}

template <Domain D>
[[gnu::noinline]] void Engine<D>::set_timer(Id slot, std::optional<Time> due) {
  if (!due && !extras(slot)) return;
  Extras<Key>& more = edit_extras(slot);
  if (more.due == due) return;
  if (std::exchange(more.due, due)) timers_.erase(records_[slot].extras, TimerOrder{this});
  if (due) timers_.push(records_[slot].extras, TimerOrder{this});
}

// These three require an admitted workload.
template <Domain D>
std::optional<Time> Engine<D>::pods_deadline(Id slot) const {
  const auto& config = options().wait_for_pods_ready;
  const Record& record = records_[slot];
  if (!config || !record.active || record.evicted || record.pods == PodsState::kReady) return std::nullopt;
  if (record.pods != PodsState::kWaitForRecovery) return after(holder(slot).admitted_at, config->timeout);
  const Seconds timeout = config->recovery_timeout.value_or(config->timeout);
  return timeout.count() > 0 ? std::optional(after(extras(slot)->pods_since, timeout)) : std::nullopt;
}

template <Domain D>
std::optional<Time> Engine<D>::execution_deadline(Id slot) const {
  const Record& record = records_[slot];
  if (record.time_limit.count() == 0 || record.deactivation_target || record.demoted || record.budget_renewed)
    return std::nullopt;
  return deadline(record.time_limit, record.past, holder(slot).admitted_at);
}

// When the minimum runtime has just passed, it also wakes whoever may have been waiting for that.
template <Domain D>
std::optional<Time> Engine<D>::shelter_end(Id slot) {
  Record& record = records_[slot];
  const Time end = after(holder(slot).admitted_at, improvements().minimum_runtime);
  if (record.sheltered && end <= now_) request_retry(holder(slot).queue);
  record.sheltered = end > now_;
  return end;
}

}  // namespace allot::detail
