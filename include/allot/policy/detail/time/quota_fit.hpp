// Whether a workload fits into some view of the usage, at its smallest size and without evicting anyone.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "allot/policy/detail/workload_info.hpp"

namespace allot::detail {

/// A flavor for each resource of each pod set.
struct QuotaFit {
  SmallVector<FlavorAssignment, 3> flavors{};
  SmallVector<CellAmount, 3> usage{};  ///< Whole, even for a slice.
  int borrowing = 0;
  Placed placed{};  ///< Left to `Timeline`.
};

/// The usage if nothing ran.
struct NoUsage {
  const QuotaTree* quotas;

  [[nodiscard]] const QuotaTree& tree() const { return *quotas; }
  [[nodiscard]] static Amount use(CellId /*cell*/) { return 0; }
  [[nodiscard]] static Amount excess(ExcessId /*entry*/) { return 0; }
};

/// Pod sets that are placed as a group keep their size.
[[nodiscard]] inline std::int32_t smallest_count(const WorkloadInfo& info, std::size_t pod_set) {
  const PodCounts& pods = info.pods[pod_set];
  return info.requests->pod_set_groups.empty() ? std::min(pods.minimum, pods.effective) : pods.effective;
}

/// Takes flavors as a scan does where no victims are sought: the first that has room, or under `kTryNextFlavor` the one
/// that borrows least. `height(cell, amount)` says how far it would borrow, or nothing if there is no room.
/// `starts` has the flavor at which each group's scan begins, and is left with where it would go on.
template <class Height>
[[nodiscard]] bool scan_flavors(const QuotaCache& cache, const WorkloadInfo& info, const Height& height,
                                std::span<std::uint32_t> starts, QuotaFit& fit) {
  const QuotaTree& tree = cache.tree();
  const bool takes_first = tree.policies[info.queue].fungibility.when_can_borrow == FlavorSearch::kMayStopSearch;
  fit.flavors.clear();
  fit.usage.clear();
  fit.borrowing = 0;
  for (const GroupRequest& group : info.requests->groups) {
    const auto index = static_cast<std::size_t>(&group - info.requests->groups.begin());
    const auto fail = [&] {
      for (std::size_t other = 0; other < starts.size(); ++other) {
        if (info.requests->groups[other].pod_set >= group.pod_set) starts[other] = 0;
      }
      return false;
    };
    const std::int32_t effective = info.pods[group.pod_set].effective;
    const std::int32_t count = smallest_count(info, group.pod_set);
    if (group.index == kUncovered) {
      if (count > 0) return fail();
      continue;
    }
    const auto resources = group.resources.of(info.requests->resources);
    const auto cell_of = [&](std::uint32_t flavor, const ResourceRequest& resource) {
      return tree.grids[group.grid + flavor * group.columns + resource.column];
    };
    const auto amount_of = [&](const ResourceRequest& resource) {
      return count == effective ? resource.amount : request_for(resource, effective, count);
    };
    // A slice stays on the flavors of the one that it replaces.
    const auto may_use = [&](CellId cell) {
      return info.old_slice == kNone ||
             std::ranges::any_of(cache.reservation(info.old_slice).quotas, [&](const ReservedQuota& held) {
               return held.pod_set == group.pod_set && held.cell == cell;
             });
    };
    const auto judge = [&](std::uint32_t flavor) -> std::optional<int> {
      int highest = 0;
      for (const ResourceRequest& resource : resources) {
        const CellId cell = cell_of(flavor, resource);
        Amount amount = amount_of(resource);
        for (const CellAmount& earlier : fit.usage)
          amount = earlier.cell == cell ? plus(amount, earlier.amount) : amount;
        const std::optional<int> found = may_use(cell) ? height(cell, amount) : std::nullopt;
        if (!found) return std::nullopt;
        highest = std::max(highest, *found);
      }
      return highest;
    };

    std::optional<int> least;
    std::uint32_t winner = 0;
    std::uint32_t flavor = starts[index];
    for (; flavor < group.flavors && !(least && (takes_first || *least == 0)); ++flavor) {
      if ((group.malformed >> flavor & 1U) != 0) return fail();
      const std::optional<int> found = (group.eligible >> flavor & 1U) != 0 ? judge(flavor) : std::nullopt;
      if (!found || (least && *least <= *found)) continue;
      least = found;
      winner = flavor;
    }
    if (!least) return fail();
    starts[index] = flavor < group.flavors ? flavor : 0;
    fit.borrowing = std::max(fit.borrowing, *least);
    for (const ResourceRequest& resource : resources) {
      fit.flavors.emplace_back(amount_of(resource), cell_of(winner, resource), group.pod_set, group.index,
                               static_cast<std::uint8_t>(winner), resource.column);
      accumulate(fit.usage, cell_of(winner, resource), amount_of(resource));
    }
  }
  return true;
}

/// Where a later pod set has no room, the earlier ones go on to their next flavors, as they do in a decision.
template <class Height>
[[nodiscard]] bool choose_flavors(const QuotaCache& cache, const WorkloadInfo& info, const Height& height,
                                  QuotaFit& fit) {
  SmallVector<std::uint32_t, 4> starts;
  while (starts.size() < info.requests->groups.size()) starts.push_back(0);
  for (std::size_t tries = 0; tries <= kMaxFlavorsInGroup; ++tries) {
    if (scan_flavors(cache, info, height, starts, fit)) return true;
    if (std::ranges::all_of(starts, [](std::uint32_t start) { return start == 0; })) break;
  }
  return false;
}

/// The old slice, if there is one, must have left `usage`.
template <Usage U>
[[nodiscard]] bool fit_quota(const QuotaCache& cache, const U& usage, const WorkloadInfo& info, bool may_borrow,
                             QuotaFit& fit, std::span<const FlavorId> barred = {}) {
  const auto height = [&](CellId cell, Amount amount) -> std::optional<int> {
    if (!barred.empty() && std::ranges::count(barred, cache.tree().flavor_id(cell)) > 0) return std::nullopt;
    const auto [source, has_room] = supply(usage, cell, amount);
    return has_room && (may_borrow || source == cell) ? std::optional(height_at(cache.tree(), source)) : std::nullopt;
  };
  return choose_flavors(cache, info, height, fit);
}

/// Whether it asks for no more than what its queue owns and does not use, whoever may have borrowed that.
[[nodiscard]] inline bool claims_own_quota(const QuotaCache& cache, const WorkloadInfo& info, QuotaFit& fit) {
  const auto height = [&](CellId cell, Amount amount) {
    return would_borrow(cache, cell, amount) ? std::nullopt : std::optional(0);
  };
  return choose_flavors(cache, info, height, fit);
}

}  // namespace allot::detail
