// One pass over a workload's pod sets, with a flavor scan for each of their groups (docs/rules/flavors.md 3).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "allot/policy/detail/flavors/flavor_scan.hpp"
#include "allot/policy/detail/placement/topology_step.hpp"

namespace allot::detail {

[[nodiscard]] inline std::uint32_t start_of(const Requests& requests, const GroupRequest& group,
                                            std::span<const ScanStart> starts) {
  for (const ScanStart& start : starts) {
    if (start.pod_set == group.pod_set && start.resource == requests.resources[group.resources.first].order)
      return start.flavor;
  }
  return 0;
}

template <class Probe>
class PodSetScan {
 public:
  PodSetScan(const QuotaCache& cache, const Options& options, const WorkloadInfo& info, ScanBuffers& buffers,
             TopologyMemory& topology, Preemptor<Probe>& preemptor, Probe& probe)
      : options_(options),
        info_(info),
        topology_(topology),
        probe_(probe),
        scan_(cache, options, info, buffers, preemptor, probe) {}

  [[gnu::flatten, gnu::noinline]] void run(const Requests& requests, std::span<const ScanStart> starts,
                                           Assignment& result) {
    result.reset();
    result.replaces = info_.old_slice;
    if constexpr (Probe::kTraces) {
      if (probe_.tracing) probe_.trace(AttemptTrace{requests.counts, !starts.empty()});
    }
    const GroupRequest* group = requests.groups.begin();
    for (const std::int32_t count : requests.counts) {
      const std::size_t earlier = result.usage.size();
      const int earlier_borrowing = result.borrowing;
      Fit failure = Fit::kFits;
      for (; group != requests.groups.end() && group->pod_set == result.counts.size(); ++group) {
        const ResourceRequest* resources = requests.resources.begin() + group->resources.first;
        if (group->index != kUncovered) {
          const ScanResult found =
              scan_.run(*group, resources, start_of(requests, *group, starts), {result.usage.begin(), earlier});
          failure = std::max(failure, found.mildest_failure);
          if (found.winner == kNoFlavor) return fail(failure, earlier, earlier_borrowing, result);
          record(*group, resources, found, result);
          if (requests.topological) {
            topology_.scans.emplace_back(result.usage.end()[-1].cell, group->pod_set, found.fit, found.mildest_failure);
          }
        } else if (count > 0 || group->members != 0) {
          if constexpr (Probe::kTraces) {
            if (probe_.tracing && group->resources.count > 0)
              probe_.trace(UncoveredTrace{group->pod_set, resources->request});
          }
          return fail(failure, earlier, earlier_borrowing, result);
        }
      }
      if (earlier > 0) merge_usage(earlier, result);
      result.counts.push_back(count);
    }
  }

 private:
  // A pod set that fails leaves nothing in the result, but those before it do. The reasons are those of
  // docs/rules/flavors.md 10; where Kueue has none, for an uncovered resource, it is `kNoMatchingFlavor`.
  static void fail(Fit failure, std::size_t earlier_usage, int earlier_borrowing, Assignment& result) {
    result.flavors.shrink_to(result.flavors.size() - (result.usage.size() - earlier_usage));
    result.usage.shrink_to(earlier_usage);
    while (!result.starts.empty() && result.starts.end()[-1].pod_set == result.counts.size()) {
      result.starts.shrink_to(result.starts.size() - 1);
    }
    result.borrowing = earlier_borrowing;
    result.mode = Mode::kNoFit;
    result.reason = WaitReason::kNoMatchingFlavor;
    if (failure == Fit::kMayNotPreempt) result.reason = WaitReason::kWaitingForQuota;
    if (failure == Fit::kTooLarge) result.reason = WaitReason::kExceedsMaxQuota;
  }

  void record(const GroupRequest& group, const ResourceRequest* resource, const ScanResult& found,
              Assignment& result) const {
    if (found.fit != Fit::kFits) result.mode = Mode::kPreempt;
    for (const Try& won : scan_.row(group, found.winner)) {
      result.usage.emplace_back(won.cell, won.extra);
      result.borrowing = std::max(result.borrowing, won.standing.height);
      if (won.standing.fit != Fit::kFits) {
        result.needed.push_back(won.cell);
        if (options_.improvements.preempt_despite_borrowing) result.mode = Mode::kPreempt;
      }
      if (found.end < group.flavors) {
        result.starts.emplace_back(resource->order, group.pod_set, static_cast<std::uint8_t>(found.end));
      }
      result.flavors.emplace_back(resource->amount, won.cell, group.pod_set, group.index,
                                  static_cast<std::uint8_t>(found.winner), resource->column);
      ++resource;
    }
  }

  // Folds the last pod set's usage, from `first_new` on, into the earlier entries of the same cells.
  [[gnu::noinline]] static void merge_usage(std::size_t first_new, Assignment& result) {
    auto& usage = result.usage;
    const auto earlier = std::span(usage).first(first_new);
    const auto folds = [&](const CellAmount& added) {
      const auto same = std::find_if(earlier.begin(), earlier.end(), [&](auto& e) { return e.cell == added.cell; });
      if (same != earlier.end()) same->amount = plus(same->amount, added.amount);
      return same != earlier.end();
    };
    usage.shrink_to(
        static_cast<std::size_t>(std::remove_if(usage.begin() + first_new, usage.end(), folds) - usage.begin()));
  }

  const Options& options_;
  const WorkloadInfo& info_;
  TopologyMemory& topology_;
  Probe& probe_;
  FlavorScan<Probe> scan_;
};

}  // namespace allot::detail
