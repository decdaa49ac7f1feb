// The least that the shapes of a queue ask for. If that has no room and no victims, none of them has.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/flavors/requests.hpp"
#include "allot/policy/detail/preemption/shortcuts.hpp"

namespace allot::detail {

/// There is a floor for each set of resources and flavors that is asked for. Floors only fall, until they are cleared.
template <class = Lazy>
class RequestFloors {
 public:
  void clear() { floors_.clear(); }

  /// Takes in a shape whose failure is certain to end its scan and read `kWaitingForQuota`. Returns false for others.
  bool add(const QuotaTree& tree, const Requests& requests) {
    if (requests.counts.size() != 1 || requests.groups.size() != 1) return false;
    const GroupRequest& group = requests.groups[0];
    if (group.index == kUncovered || group.malformed != 0) return false;
    const auto too_large = [&](const ResourceRequest& asked, CellId id) { return asked.amount > potential(tree, id); };
    if (fails_on_every_flavor(tree, requests, too_large)) return false;

    for (Requests& floor : floors_) {
      if (floor.groups[0].index != group.index || floor.groups[0].eligible != group.eligible ||
          !std::ranges::equal(floor.resources, requests.resources, {}, &ResourceRequest::column,
                              &ResourceRequest::column)) {
        continue;
      }
      for (std::size_t i = 0; i < floor.resources.size(); ++i) {
        floor.resources[i].amount = std::min(floor.resources[i].amount, requests.resources[i].amount);
      }
      return true;
    }
    constexpr std::size_t kMostFloors = 16;
    if (floors_.size() == kMostFloors) return false;
    floors_.push_back(requests);
    return true;
  }

  /// Whether no shape that was added, of `priority` or below, can fit or preempt in its queue. It may miss that.
  [[nodiscard]] bool hopeless(const QuotaCache& cache, NodeId queue, std::int32_t priority) const {
    const QuotaTree& tree = cache.tree();
    const Preemption& policy = tree.policies[queue].preemption;
    if (has_own_candidates(cache, {.queue = queue, .priority = priority})) return false;
    const bool reclaims = policy.reclaim_within_cohort != PreemptionPolicy::kNever && tree.nodes[queue].parent != kNone;
    if (reclaims && (cache.fair() || policy.borrow_within_cohort != PreemptionPolicy::kNever)) return false;

    // A queue that would borrow from the root reclaims from nobody. Kueue's search does not look at `pods`.
    const auto short_of = [&](const ResourceRequest& asked, CellId id) {
      const Supply found = supply(cache, id, asked.amount);
      return !found.fits && (!reclaims || (!asked.implicit && !below_root(tree, found.source)));
    };
    return std::ranges::all_of(floors_,
                               [&](const Requests& floor) { return fails_on_every_flavor(tree, floor, short_of); });
  }

 private:
  // A flavor fails if one of its resources does.
  template <class Fails>
  static bool fails_on_every_flavor(const QuotaTree& tree, const Requests& requests, const Fails& fails) {
    const GroupRequest& group = requests.groups[0];
    for (std::uint32_t flavor = 0; flavor < group.flavors; ++flavor) {
      const auto resource_fails = [&](const ResourceRequest& asked) {
        return fails(asked, tree.grids[group.grid + flavor * group.columns + asked.column]);
      };
      if ((group.eligible >> flavor & 1U) != 0 && std::ranges::none_of(requests.resources, resource_fails))
        return false;
    }
    return true;
  }

  std::vector<Requests> floors_;
};

}  // namespace allot::detail
