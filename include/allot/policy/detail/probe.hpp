// Between the dense algorithms and the user's hooks.
#pragma once

#include <span>
#include <vector>

#include "allot/policy/hooks.hpp"

namespace allot::detail {

/// One type for every domain, so that decisions without hooks are compiled once.
struct NoProbe {
  static constexpr bool kTraces = false;
  [[nodiscard]] static bool allows(const Reservation& /*reservation*/) { return true; }
};

template <class = Lazy>
[[nodiscard]] std::vector<Charge> named(const QuotaTree& tree, std::span<const CellAmount> amounts) {
  std::vector<Charge> charges;
  charges.reserve(amounts.size());
  for (const auto& [cell, amount] : amounts) charges.push_back({tree.resource_of(cell), tree.flavor_of(cell), amount});
  return charges;
}

template <Domain D, class H>
struct HookProbe {
  static constexpr bool kTraces =
      TracesAttempts<H> || TracesFlavors<H> || TracesUncovered<H> || TracesSearches<H> || TracesCandidates<H, D>;

  const StateData<D>* stored;
  H* hooks;
  bool tracing = true;

  [[nodiscard]] bool allows([[maybe_unused]] const Reservation& reservation) const {
    if constexpr (Vetoes<H, D>) return hooks->may_evict(Access::make<Running<D>>(stored, &reservation));
    return true;
  }

  // Else the flattened scans and searches would take in all of a hook's code, at each place that calls it.
  [[gnu::noinline]] void trace([[maybe_unused]] const AttemptTrace& step) const {
    if constexpr (TracesAttempts<H>) hooks->on_attempt(step);
  }
  [[gnu::noinline]] void trace([[maybe_unused]] const FlavorTrace& step) const {
    if constexpr (TracesFlavors<H>) hooks->on_flavor(step);
  }
  [[gnu::noinline]] void trace([[maybe_unused]] const UncoveredTrace& step) const {
    if constexpr (TracesUncovered<H>) hooks->on_uncovered(step);
  }
  [[gnu::noinline]] void trace([[maybe_unused]] const SearchTrace& step) const {
    if constexpr (TracesSearches<H>) hooks->on_search(step);
  }
  [[gnu::noinline]] void trace([[maybe_unused]] const Reservation& reservation, [[maybe_unused]] Fate fate) const {
    if constexpr (TracesCandidates<H, D>) hooks->on_candidate(Access::make<Running<D>>(stored, &reservation), fate);
  }
};

template <Domain D, class H>
[[nodiscard]] auto make_probe([[maybe_unused]] const StateData<D>& stored, [[maybe_unused]] H& hooks) {
  if constexpr (!Vetoes<H, D> && !TracesHeads<H, D> && !HookProbe<D, H>::kTraces) {
    return NoProbe{};
  } else {
    return HookProbe<D, H>{&stored, &hooks};
  }
}

/// Asks the hook `accepts`, if there is one.
template <Domain D, class H>
[[nodiscard]] bool hooks_accept([[maybe_unused]] H& hooks, const StateData<D>& stored, const typename D::Key& key,
                                NodeId queue, const Assignment& assignment, bool binding) {
  [[maybe_unused]] const auto plan = Access::make<Plan<D>>(&stored, &key, queue, &assignment, binding);
  if constexpr (VetsPlans<H, D>) return hooks.accepts(plan);
  return true;
}

template <class Probe>
[[nodiscard]] constexpr bool tracing([[maybe_unused]] const Probe& probe) {
  if constexpr (Probe::kTraces) return probe.tracing;
  return false;
}

}  // namespace allot::detail
