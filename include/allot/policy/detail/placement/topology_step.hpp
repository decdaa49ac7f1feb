// What follows the flavor scans of a workload that has groups or needs a placement (docs/rules/topology.md 6.2 and 9).
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/placement/placer.hpp"
#include "allot/policy/detail/placement/working_room.hpp"
#include "allot/policy/detail/workload_info.hpp"
#include "allot/policy/hooks.hpp"

namespace allot::detail {

/// How one flavor scan ended.
struct ScanNote {
  CellId winner = kNone;  ///< One of its cells.
  std::uint8_t pod_set = 0;
  Fit fit = Fit::kFits;
  Fit mildest_failure = Fit::kFits;
};

struct TopologyMemory {
  Placer placer;
  SmallVector<ScanNote, 4> scans;
  bool lacks_room = false;  ///< The last assignment had flavors, and was not placed on them at once.
};

/// It has no state of its own, and is made where it is needed.
struct TopologyStep {
  const QuotaCache& cache;
  const Options& options;
  const WorkloadInfo& info;
  const Requests& requests;
  TopologyMemory& memory;

  /// Leaves the placer with the pod sets that are to be placed.
  [[gnu::noinline]] void after_scans(Assignment& result) const {
    memory.placer.begin(cache.machines(), options.improvements);
    memory.lacks_room = false;
    if (!requests.pod_set_groups.empty() && info.held == kNone) split_groups(result);
    if (result.mode == Mode::kNoFit || !find_wants(result) || memory.placer.wants().empty()) return;
    if (info.replaces_machine) {
      const bool moved = memory.placer.replace(*cache.machines().placed(info.held), info.unhealthy, result.placed);
      if (!moved) give_up(WaitReason::kTopologyPlacementFailed, result);
      return;
    }
    if (result.mode == Mode::kFit && memory.placer.place(Occupancy::kPresent, result.placed)) return;
    memory.lacks_room = true;
    if (!memory.placer.fits(Occupancy::kEmpty)) {
      const Gang& gang = *memory.placer.failed().gang;
      return give_up(reason_for(gang.pod_set, gang.flavor), result);
    }
    result.mode = Mode::kPreempt;
    for (const FlavorAssignment& assigned : result.flavors) {
      const auto wanted = [&](const Want& want) { return want.gang->pod_set == assigned.pod_set; };
      if (std::ranges::any_of(memory.placer.wants(), wanted) &&
          std::ranges::find(result.needed, assigned.cell) == result.needed.end()) {
        result.needed.push_back(assigned.cell);
      }
    }
  }

  /// Without targets, the placement is the room that it would like.
  [[gnu::noinline]] void after_search(Assignment& result) const {
    const WorkingRoom room(cache, options.improvements, memory.placer.room());
    const RoomOverlay::Mark mark = room.mark();
    for (const Target& target : result.targets) room.add(target.reservation, -1);
    static_cast<void>(
        memory.placer.place(result.targets.empty() ? Occupancy::kEmpty : Occupancy::kPresent, result.placed));
    room.roll_back(mark);
  }

  /// A second pass keeps its flavors and counts, and needs no more quota.
  void begin_second_pass(Assignment& result) const {
    result.reset();
    memory.scans.clear();
    const Reservation& held = cache.reservation(info.held);
    for (const ReservedPods& pods : held.pods) result.counts.push_back(pods.count);
    for (const ReservedQuota& quota : held.quotas) {
      result.flavors.emplace_back(quota.amount, quota.cell, static_cast<std::uint8_t>(quota.pod_set));
    }
  }

  /// Returns false if the demand is that of any other workload.
  [[nodiscard]] bool gather_demand(const Assignment& result, SmallVector<CellAmount, 8>& demand) const {
    const bool grouped = !requests.members.empty() && !options.improvements.search_for_full_usage;
    if (info.held == kNone && !grouped) return false;
    demand.clear();
    info.held == kNone ? gather_group_demand(result, demand) : gather_second_demand(result, demand);
    return true;
  }

 private:
  // Kueue's search asks for a second pass's quota once more.
  void gather_second_demand(const Assignment& result, SmallVector<CellAmount, 8>& demand) const {
    for (const FlavorAssignment& assigned : result.flavors) {
      if (assigned.amount == 0) continue;
      accumulate(demand, assigned.cell, options.improvements.no_stuck_placements ? 0 : assigned.amount);
    }
  }

  // docs/rules/preemption.md 1, for a workload with groups.
  void gather_group_demand(const Assignment& result, SmallVector<CellAmount, 8>& demand) const {
    for (const MemberRequest& member : requests.members) {
      const auto* assigned = std::ranges::find_if(result.flavors, [&](const FlavorAssignment& each) {
        return each.pod_set == member.pod_set && each.group == member.own.group && each.column == member.own.column;
      });
      Amount amount = assigned->amount;
      if (info.old_slice != kNone) {
        const std::int32_t pods = info.pods[member.pod_set].effective;
        amount = request_for(member.own, pods, pods - cache.reservation(info.old_slice).pods[member.pod_set].count);
      }
      if (amount != 0 && !member.own.implicit) accumulate(demand, assigned->cell, amount);
    }
  }

  [[nodiscard]] bool has_topology(FlavorId flavor) const {
    return cache.machines().pools().find(cache.tree().flavor_names[flavor]) != kNone ||
           std::ranges::find(requests.gangs, flavor, &Gang::flavor) != requests.gangs.end();
  }

  [[nodiscard]] std::uint32_t members_with(std::size_t pod_set) const {
    for (const std::uint32_t members : requests.pod_set_groups) {
      if ((members >> pod_set & 1U) != 0) return members;
    }
    return 1U << pod_set;
  }

  // Hands what the first member of each group got to those who asked for it (docs/rules/flavors.md 3).
  void split_groups(Assignment& result) const {
    const auto merged = result.flavors;
    const auto starts = result.starts;
    const bool keeps_memory = options.improvements.no_stuck_placements;
    result.flavors.clear();
    if (!keeps_memory) result.starts.clear();
    for (std::size_t index = 0; index < result.counts.size(); ++index) {
      const auto pod_set = static_cast<std::uint8_t>(index);
      const int first = std::countr_zero(members_with(pod_set));
      const bool asks = (requests.asking >> pod_set & 1U) != 0 ||
                        std::ranges::find(requests.members, pod_set, &MemberRequest::pod_set) != requests.members.end();
      const std::size_t before = result.flavors.size();
      for (const FlavorAssignment& won : merged) {
        if (won.pod_set != first) continue;
        const auto is_it = [&](const MemberRequest& member) {
          return member.own.group == won.group && member.own.column == won.column &&
                 (!asks || member.pod_set == pod_set);
        };
        const auto member = std::ranges::find_if(requests.members, is_it);
        if (member == requests.members.end() || (!asks && !has_topology(cache.tree().flavor_id(won.cell)))) continue;
        result.flavors.emplace_back(asks ? member->own.amount : 0, won.cell, pod_set, won.group, won.flavor,
                                    won.column);
        for (const ScanStart& start : starts) {
          if (keeps_memory || start.pod_set != first || start.resource != member->own.order) continue;
          result.starts.emplace_back(start.resource, pod_set, start.flavor);
        }
      }
      const auto preempts = [&](const ScanNote& scan) { return scan.pod_set == first && scan.fit != Fit::kFits; };
      if (result.flavors.size() == before && !keeps_memory && std::ranges::any_of(memory.scans, preempts)) {
        give_up(reason_for(pod_set, kNone), result);
      }
    }
  }

  // Marks the pod sets whose placement is delayed. Returns false if one has no topology flavor, or several.
  [[nodiscard]] bool find_wants(Assignment& result) const {
    const Placed* held = info.held == kNone ? nullptr : cache.machines().placed(info.held);
    for (std::size_t pod_set = 0; info.held == kNone && pod_set < result.counts.size(); ++pod_set) {
      // Kueue goes no further than a pod set whose requests were all skipped.
      const bool skipped =
          std::ranges::find(result.flavors, pod_set, &FlavorAssignment::pod_set) == result.flavors.end();
      if (skipped && (requests.asking >> pod_set & 1U) != 0 && !options.improvements.runnable_placements) return false;
    }
    for (std::size_t pod_set = 0; pod_set < result.counts.size(); ++pod_set) {
      if ((requests.to_place >> pod_set & 1U) == 0 || result.counts[pod_set] == 0) continue;
      const PlacedPodSet* old = held == nullptr ? nullptr : held->find(pod_set);
      const bool has_place = old != nullptr && old->has_placement;
      if (has_place && (!info.replaces_machine || held->pods_on(*old, info.unhealthy) == 0)) continue;
      const Gang* gang = only_gang(result, pod_set);
      if (gang == nullptr) {
        give_up(reason_for(pod_set, kNone), result);
      } else if (options.skip_placement || gang->pool == kNone) {
        continue;
      } else if (cache.tree().policies[info.queue].has_multi_cluster_check || (gang->delays && info.held == kNone)) {
        result.placed.pod_sets.push_back(
            {.pool = gang->pool, .pod_set = gang->pod_set, .delayed = DelayedPlacement::kPending});
      } else if (has_place || !info.replaces_machine) {
        memory.placer.want(*gang, result.counts[pod_set]);
      }
    }
    return result.mode != Mode::kNoFit;
  }

  [[nodiscard]] const Gang* only_gang(const Assignment& result, std::size_t pod_set) const {
    const Gang* found = nullptr;
    for (const Gang& gang : requests.gangs) {
      const auto on_it = [&](const FlavorAssignment& each) {
        return each.pod_set == pod_set && cache.tree().flavor_id(each.cell) == gang.flavor;
      };
      if (gang.pod_set != pod_set || std::ranges::none_of(result.flavors, on_it)) continue;
      if (found != nullptr) return nullptr;
      found = &gang;
    }
    return found;
  }

  static int severity(WaitReason reason) {
    if (reason == WaitReason::kTopologyPlacementFailed) return 0;
    return static_cast<int>(reason);
  }

  // Section 6.3. Where Kueue has no reason, it is the one that fits.
  [[nodiscard]] WaitReason reason_for(std::size_t pod_set, FlavorId without_room) const {
    Fit worst = Fit::kFits;
    for (const ScanNote& scan : memory.scans) {
      if (scan.pod_set != std::countr_zero(members_with(pod_set)) ||
          cache.tree().flavor_id(scan.winner) == without_room)
        continue;
      worst = std::max(worst, scan.mildest_failure);
    }
    if (worst == Fit::kMayNotPreempt) return WaitReason::kWaitingForQuota;
    if (worst == Fit::kTooLarge) return WaitReason::kExceedsMaxQuota;
    return worst == Fit::kFits && without_room != kNone ? WaitReason::kTopologyPlacementFailed
                                                        : WaitReason::kNoMatchingFlavor;
  }

  static void give_up(WaitReason reason, Assignment& result) {
    if (result.mode != Mode::kNoFit || severity(reason) > severity(result.reason)) result.reason = reason;
    result.mode = Mode::kNoFit;
    result.placed.clear();
  }
};

}  // namespace allot::detail
