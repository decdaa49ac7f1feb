// Looks for other flavors once a filter has turned a plan down.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "allot/policy/detail/workload_info.hpp"

namespace allot::detail {

/// Each rejected plan splits what is left into disjoint parts: the same flavors up to some group, and another one
/// there. So no plan comes up twice, and the later groups change first.
class PlanSearch {
 public:
  /// Several groups multiply their flavors.
  static constexpr int kMaxPlans = 256;

  /// `replan(result)` decides again for `requests`, whose eligible flavors this narrows.
  PlanSearch(Requests& requests, PlanFilter accepts, absl::FunctionRef<void(Assignment&)> replan)
      : groups_(requests.groups), pod_sets_(requests.counts.size()), accepts_(accepts), replan_(replan) {}

  /// `result` holds the rejected plan, and on success the accepted one.
  [[nodiscard]] bool find_another(Assignment& result, std::size_t first_free = 0) {
    SmallVector<std::uint64_t, 8> open;
    for (GroupRequest& group : groups_) {
      open.push_back(group.eligible);
      if (group.index == kUncovered) continue;
      group.eligible = chosen_flavor(result, group);
    }
    for (std::size_t left = groups_.size(); left > first_free; --left) {
      std::uint64_t& eligible = groups_[left - 1].eligible;
      eligible = open[left - 1] & ~eligible;
      if (eligible != 0 && ++plans_ < kMaxPlans) {
        replan_(result);
        if (result.succeeds() && accepts_(result)) return true;
        if (result.counts.size() == pod_sets_ && find_another(result, left - 1)) return true;
      }
      eligible = open[left - 1];
    }
    return false;
  }

 private:
  std::span<GroupRequest> groups_;
  std::size_t pod_sets_;
  PlanFilter accepts_;
  absl::FunctionRef<void(Assignment&)> replan_;
  int plans_ = 0;
};

}  // namespace allot::detail
