// Who should go when usage is above what the tree allows, as it can be after a cut in quota or a `restore`.
#pragma once

#include <vector>

#include "allot/policy/detail/preemption/over_quota.hpp"
#include "allot/quota/state.hpp"

namespace allot {

/// The workloads whose leaving brings every queue and cohort within its quota and borrowing limit, none of them
/// needlessly. They are taken in the order of victims, only from borrowers, and under fair sharing from the highest
/// share first. Those that are evicted already come first, and are listed if they are needed.
///
/// Preemption policies play no part. A workload that `may_evict` or `Improvements::minimum_runtime` protects stays,
/// even if its queue is then left over its quota. Kueue itself evicts nobody after a cut.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] std::vector<Victim<D>> find_over_quota(const State<D>& state, Time now, H&& hooks = {}) {
  const detail::StateData<D>& stored = detail::Access::inner(state);
  const auto probe = detail::make_probe(stored, hooks);
  const auto may_take = [&](const detail::Reservation& candidate) {
    return !detail::too_young(candidate, stored.options, now) && probe.allows(candidate);
  };
  return detail::victims_of(stored, detail::OverQuotaSearch<>(stored.cache, may_take).run());
}

}  // namespace allot
