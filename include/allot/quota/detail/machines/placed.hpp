// A workload's placements in dense form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/base/detail/ids.hpp"
#include "allot/base/detail/small_vector.hpp"
#include "allot/model/amount.hpp"
#include "allot/model/topology.hpp"

namespace allot::detail {

enum class MachineResourceId : std::uint32_t {};
enum class MachineId : std::uint32_t {};
enum class PoolId : std::uint32_t {};  ///< A topology flavor.
// These two hold until the machine store next changes.
enum class DomainId : std::uint32_t {};
enum class SiteId : std::uint32_t {};

inline constexpr MachineResourceId kPodSlots{0};

/// No machine counts as having more of a resource, so that sums stay exact.
inline constexpr Amount kLargestCapacity = Amount{1} << 53U;
inline constexpr Amount kUnlimitedPods = Amount{1} << 32U;

struct MachineAmount {
  MachineResourceId resource = kNone;  ///< None: no machine has it.
  Amount amount = 0;

  bool operator==(const MachineAmount&) const = default;

  /// A negative number of pods gives back exactly what the positive one takes.
  [[nodiscard]] Amount for_pods(std::int32_t pods) const {
    return std::clamp(times(amount, pods), -2 * kLargestCapacity, 2 * kLargestCapacity);
  }
};

/// What one pod takes: its positive requests, and last its slot.
using Footprint = SmallVector<MachineAmount, 4>;

struct SitePods {
  SiteId site = kNone;
  std::int32_t pods = 0;
};

struct PlacedPodSet {
  PoolId pool = kNone;
  Extent footprint{};
  Extent stated{};           ///< The placement as it is shown.
  Extent claimed{};          ///< The room that it takes. For a replacement, only the new pods.
  std::uint32_t levels = 0;  ///< In a reservation: which of the store's lists of levels.
  std::uint8_t pod_set = 0;
  bool has_placement = false;
  bool has_requests = true;
  DelayedPlacement delayed = DelayedPlacement::kNone;
};

/// Of the pod sets that are placed, or delayed.
struct Placed {
  std::vector<PlacedPodSet> pod_sets;
  std::vector<MachineAmount> footprints;
  std::vector<SitePods> sites;

  [[nodiscard]] bool empty() const { return pod_sets.empty(); }
  void clear() {
    pod_sets.clear();
    footprints.clear();
    sites.clear();
  }

  [[nodiscard]] const PlacedPodSet* find(std::size_t pod_set) const {
    const auto found = std::ranges::find(pod_sets, pod_set, &PlacedPodSet::pod_set);
    return found == pod_sets.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool delayed() const {
    return std::ranges::any_of(pod_sets, [](const PlacedPodSet& each) {
      return each.delayed == DelayedPlacement::kPending && !each.has_placement;
    });
  }

  [[nodiscard]] std::int32_t pods_on(const PlacedPodSet& pod_set, SiteId site) const {
    std::int64_t pods = 0;
    for (const SitePods& entry : pod_set.stated.of(sites)) pods += entry.site == site ? entry.pods : 0;
    return static_cast<std::int32_t>(std::min<std::int64_t>(pods, INT32_MAX));
  }
};

}  // namespace allot::detail
