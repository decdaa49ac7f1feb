// Changing a copy of a scheduler, and seeing where one workload ends up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include <absl/container/flat_hash_set.h>

#include "allot/analysis/explanation.hpp"
#include "allot/analysis/settle.hpp"

namespace allot::detail {

/// Settles `copy`, and adds the number of its events to `events`. Absent if that is undecided.
template <Domain D>
[[nodiscard]] std::optional<Forecast<D>> settle_and_see(Scheduler<D>& copy, const typename D::Key& key,
                                                        const SettleOptions& options, std::size_t& events) {
  Forecast<D> forecast;
  using Keys = absl::flat_hash_set<typename D::Key, absl::Hash<typename D::Key>>;
  Keys own_victims;
  Keys others;
  const Settlement<D> settlement = settle(copy, options, [&](const Event<D>& event) {
    ++events;
    if (event.type() != EventType::kEvicted || event.workload() == key) return;
    if (event.by() == nullptr || !(*event.by() == key)) {
      if (others.insert(event.workload()).second) forecast.also_evicted.push_back(event.workload());
    } else if (own_victims.insert(event.workload()).second) {
      forecast.evicts.push_back(event.workload());
    }
  });
  std::erase_if(forecast.also_evicted, [&](const auto& other) { return own_victims.contains(other); });
  std::optional<Status> status = copy.status(key);
  if (!status || settlement.rest == Rest::kUndecided) return std::nullopt;
  forecast.phase = phase(*status);
  forecast.loops = std::ranges::find(settlement.loop, key) != settlement.loop.end();
  if (forecast.phase == Phase::kReserved || forecast.phase == Phase::kAdmitted) forecast.admission = status->admission;
  return forecast;
}

/// Runs trials on copies of one scheduler, for as long as the effort lasts.
template <Domain D>
class WhatIf {
 public:
  WhatIf(const Scheduler<D>& scheduler, const typename D::Key& key, const ExplainOptions& options)
      : scheduler_(scheduler),
        key_(key),
        options_(options),
        copy_cost_(scheduler.keys().size() + scheduler.state().machine_count() + kOverhead) {}

  /// `change` takes a `Scheduler<D>&` and returns a `Result<>`. `settled` receives the copy.
  template <class Change>
  [[nodiscard]] std::optional<Forecast<D>> run(const Change& change, std::optional<Scheduler<D>>* settled = nullptr) {
    if (!afford_copy()) return std::nullopt;
    Scheduler<D> copy = scheduler_;
    if (!change(copy)) return std::nullopt;
    std::size_t events = 0;
    std::optional<Forecast<D>> forecast = settle_and_see(copy, key_, options_.settle, events);
    spent_ += events * kEventCost;
    cut_short_ |= !forecast;
    if (settled != nullptr) settled->emplace(std::move(copy));
    return forecast;
  }

  [[nodiscard]] bool afford_copy() {
    const bool affordable = spent_ < allowance_;
    cut_short_ |= !affordable;
    spent_ += affordable ? copy_cost_ : 0;
    return affordable;
  }

  /// The next search gets an equal part of what is left, so that a costly one does not starve those after it.
  void share_among(std::size_t searches) {
    allowance_ = spent_ + (options_.effort - std::min(spent_, options_.effort)) / searches;
  }

  [[nodiscard]] std::size_t copies_left() const { return (allowance_ - std::min(spent_, allowance_)) / copy_cost_; }

  /// For a search that stops at a bound of its own.
  void note_cut_short() { cut_short_ = true; }
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  static constexpr std::size_t kOverhead = 1000;
  static constexpr std::size_t kEventCost = 10;

  const Scheduler<D>& scheduler_;
  const typename D::Key& key_;
  const ExplainOptions& options_;
  std::size_t copy_cost_;
  std::size_t spent_ = 0;
  std::size_t allowance_ = options_.effort;
  bool cut_short_ = false;
};

}  // namespace allot::detail
