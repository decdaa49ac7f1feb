// Which of the `Improvements` would change a workload's fate.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "allot/analysis/detail/explain/what_if.hpp"

namespace allot::detail {

/// The other two act only on a reactivation, and on what is valid.
[[nodiscard]] constexpr bool bears_on_quota(const ImprovementSwitch& one) {
  return one.field != &Improvements::fresh_reactivation && one.field != &Improvements::shrink_several_pod_sets;
}

/// Whether the switch keeps that cause from arising, though any retry ends it.
[[nodiscard]] constexpr bool mends(const ImprovementSwitch& one, Cause cause) {
  return (one.field == &Improvements::retry_on_every_change && cause == Cause::kMissedRetry) ||
         (one.field == &Improvements::complete_flavor_scans && cause == Cause::kScanResumed);
}

template <Domain D>
[[nodiscard]] bool same_fate(const Forecast<D>& a, const Forecast<D>& b) {
  return a.loops == b.loops && (a.loops || a.phase == b.phase);
}

/// That switch acts at the moment of a reactivation, so the copy goes through one.
template <Domain D>
[[nodiscard]] std::vector<SwitchEffect<D>> reactivate_afresh(WhatIf<D>& what_if, const typename D::Key& key,
                                                             Options options) {
  if (std::exchange(options.improvements.fresh_reactivation, true)) return {};
  const auto forecast = what_if.run([&](Scheduler<D>& copy) {
    copy.set_options(options, copy.now());
    const Result<> off = copy.set_active(key, false, copy.now());
    return off ? copy.set_active(key, true, copy.now()) : off;
  });
  if (!forecast || !forecast->starts()) return {};
  return {{"fresh_reactivation", *forecast}};
}

template <Domain D>
[[nodiscard]] std::vector<SwitchEffect<D>> find_switch_effects(WhatIf<D>& what_if, const typename D::Key& key,
                                                               const Options& present, Cause cause) {
  if (cause == Cause::kHeld) return reactivate_afresh(what_if, key, present);
  const auto with = [&](const auto& turn_on) {
    Options options = present;
    turn_on(options.improvements);
    return what_if.run([&](Scheduler<D>& copy) {
      copy.set_options(options, copy.now());
      return Result<>();
    });
  };
  // Any new options wake everyone. This switch does nothing else to a scheduler, so it shows what waking alone does.
  const auto control = with([](Improvements& all) { all.shrink_several_pod_sets = !all.shrink_several_pod_sets; });
  if (!control) return {};
  const auto differs_with_all = [&](bool faults) {
    auto forecast = with([&](Improvements& all) {
      for (const ImprovementSwitch& one : kImprovementSwitches)
        all.*one.field |= bears_on_quota(one) && Improvements::recommended().*one.field == faults;
    });
    return forecast && !same_fate(*forecast, *control) ? forecast : std::nullopt;
  };
  const auto with_faults_removed = differs_with_all(true);
  const bool policies_matter = differs_with_all(false).has_value();

  std::vector<SwitchEffect<D>> effects;
  bool one_is_enough = false;
  for (const ImprovementSwitch& one : kImprovementSwitches) {
    const bool is_fault = Improvements::recommended().*one.field;
    const bool promising = mends(one, cause) || (is_fault ? with_faults_removed.has_value() : policies_matter);
    // Backfill ends a loop only as `keep_preempted_room` does.
    if (one.field == &Improvements::backfill && control->loops) continue;
    if (!bears_on_quota(one) || !promising || present.improvements.*one.field) continue;
    auto forecast = with([&](Improvements& all) { all.*one.field = true; });
    if (!forecast || (mends(one, cause) ? !forecast->starts() : same_fate(*forecast, *control))) continue;
    effects.push_back({std::string(one.name), std::move(*forecast)});
    one_is_enough |= is_fault;
  }
  if (with_faults_removed && !one_is_enough) effects.push_back({"recommended", *with_faults_removed});
  return effects;
}

}  // namespace allot::detail
