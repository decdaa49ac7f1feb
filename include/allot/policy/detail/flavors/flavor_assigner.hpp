// One workload's whole decision: flavors, victims and size (docs/rules/flavors.md).
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "allot/policy/detail/flavors/plan_search.hpp"
#include "allot/policy/detail/flavors/pod_set_scan.hpp"
#include "allot/policy/detail/placement/resolve.hpp"
#include "allot/policy/detail/placement/topology_step.hpp"

namespace allot::detail {

struct AssignerMemory {
  PreemptorMemory preemptor;
  ScanBuffers flavor_scan;
  SmallVector<CellAmount, 8> demand;
  Requests resized;
  Requests narrowed;
  Assignment probed_size;
  Assignment rescanned;
  ScanStarts starts;
  TopologyMemory topology;
  Requests pinned;
  Requests elsewhere;
  Assignment roomier;
};

/// One serves many decisions: each call reads the workload afresh.
template <class Probe>
class FlavorAssigner {
 public:
  FlavorAssigner(const QuotaCache& cache, const Options& options, const WorkloadInfo& info, AssignerMemory& memory,
                 Probe& probe)
      : cache_(cache),
        options_(options),
        info_(info),
        memory_(memory),
        probe_(probe),
        preemptor_(cache, options, info, memory.preemptor, probe),
        scan_(cache, options, info, memory.flavor_scan, memory.topology, preemptor_, probe) {}

  void decide(Assignment& result) {
    assign_flavors(result);
    if (result.mode == Mode::kFit && info_.accepts == nullptr) return;
    make_room(result);
    if (!result.succeeds() && options_.improvements.complete_flavor_scans) scan_to_the_end(result);
  }

  /// Second thoughts (docs/rules/topology.md 8): the whole decision again, on the flavors of `result`. It points
  /// `info`, which is the one that this reads, at requests of its own.
  [[gnu::noinline]] void decide_again(WorkloadInfo& info, Assignment& result) {
    info.requests = &(memory_.pinned = *info.requests);
    info.starts = {};
    for (GroupRequest& group : memory_.pinned.groups) {
      group.eligible = chosen_flavor(result, group);
      group.malformed = 0;
      group.pinned = true;
    }
    decide(result);
  }

  /// For a workload that holds its quota already.
  [[gnu::noinline]] void second_pass(Assignment& result) {
    begin();
    const TopologyStep step = topology(*info_.requests);
    step.begin_second_pass(result);
    step.after_scans(result);
    search(result);
  }

  /// At the full size, and without targets.
  void assign_flavors(Assignment& result) {
    begin();
    assign(*info_.requests, result);
  }

  /// For the result of `assign_flavors`.
  void find_victims(Assignment& result) { complete(*info_.requests, result); }

  /// Leaves `result` alone if no size succeeds.
  void search_partial_admission(Assignment& result) {
    begin();
    shrink(result);
  }

 private:
  void begin() {
    preemptor_.begin();
    starts_ = {};
    if (!info_.starts.empty() && usable(info_.starts)) starts_ = info_.starts;
  }

  void search(Assignment& result) {
    if (result.mode != Mode::kPreempt) return;
    if (info_.requests->topological || info_.held != kNone) return search_with_machines(result);
    gather_demand(result);
    preemptor_.find(result.needed, memory_.demand, result.targets);
  }

  [[nodiscard]] TopologyStep topology(const Requests& requests) const {
    return {cache_, options_, info_, requests, memory_.topology};
  }

  [[gnu::noinline]] void search_with_machines(Assignment& result) {
    const TopologyStep step = topology(*info_.requests);
    if (!step.gather_demand(result, memory_.demand)) gather_demand(result);
    Placer& placer = memory_.topology.placer;
    if (placer.wants().empty()) return preemptor_.find(result.needed, memory_.demand, result.targets);
    preemptor_.find_with_machines(result.needed, memory_.demand, placer, result.targets);
    step.after_search(result);
  }

  // A flavor that is free comes before preempting on the first, unless the queue says otherwise.
  [[gnu::noinline]] void look_for_room(const Requests& requests, Assignment& result) {
    const auto fungibility = cache_.tree().policies[info_.queue].fungibility;
    const auto starts = std::exchange(starts_, {});
    for (const bool preempts : {false, true}) {
      if (result.succeeds() && (preempts || fungibility.when_can_preempt == FlavorSearch::kMayStopSearch)) break;
      const auto replan = [&](Assignment& next) {
        assign(memory_.elsewhere, next);
        if (preempts) search(next);
      };
      const auto any = [](const Assignment& /*plan*/) { return true; };
      memory_.elsewhere = requests;
      memory_.roomier = result;
      if (PlanSearch(memory_.elsewhere, any, replan).find_another(memory_.roomier)) result = memory_.roomier;
    }
    starts_ = starts;
  }

  // From flavors to a whole plan that the filter accepts.
  void complete(const Requests& requests, Assignment& result) {
    search(result);
    if (requests.topological && result.mode != Mode::kFit && options_.improvements.try_flavors_for_room &&
        memory_.topology.lacks_room && requests.has_choice_of_flavors()) {
      look_for_room(requests, result);
    }
    if (info_.accepts != nullptr && result.succeeds() && !(*info_.accepts)(result)) try_other_flavors(requests, result);
  }

  [[gnu::noinline]] void try_other_flavors(const Requests& requests, Assignment& result) {
    memory_.narrowed = requests;
    const auto starts = std::exchange(starts_, {});
    const auto replan = [&](Assignment& next) {
      assign(memory_.narrowed, next);
      search(next);
    };
    if (!PlanSearch(memory_.narrowed, *info_.accepts, replan).find_another(result)) {
      result.reset();
      result.mode = Mode::kNoFit;
      result.reason = WaitReason::kWaitingForQuota;
      result.rejected = true;
    }
    starts_ = starts;
  }

  [[gnu::noinline]] void make_room(Assignment& result) {
    find_victims(result);
    if (!result.succeeds()) shrink(result);
  }

  void shrink(Assignment& result) {
    std::int64_t slack = 0;
    for (const PodCounts& pods : info_.pods) slack += pods.count - pods.minimum;
    if (slack != 0) probe_sizes(slack, result);
  }

  // Success is not monotonic, so the probes must be exactly Kueue's.
  [[gnu::noinline]] void probe_sizes(std::int64_t slack, Assignment& result) {
    Requests& requests = memory_.resized = *info_.requests;
    for (std::int64_t low = 0, high = slack + 1; low < high;) {
      const std::int64_t step = (low + high) / 2;
      for (std::size_t i = 0; i < info_.pods.size(); ++i) {
        const PodCounts& pods = info_.pods[i];
        const auto fewer = static_cast<std::int32_t>(absl::int128(pods.count - pods.minimum) * step / slack);
        requests.counts[i] = pods.effective == 0 ? 0 : pods.count - fewer;
      }
      for (const GroupRequest& group : requests.groups) {
        for (ResourceRequest& resource : group.resources.of(requests.resources)) {
          resource.amount = request_for(resource, info_.pods[group.pod_set].effective, requests.counts[group.pod_set]);
        }
      }
      if (requests.topological) sum_groups(requests, info_.pods);
      assign(requests, memory_.probed_size);
      complete(requests, memory_.probed_size);
      if (memory_.probed_size.succeeds()) {
        result = memory_.probed_size;
        high = step;
      } else {
        low = step + 1;
      }
    }
  }

  void decide_once(Assignment& result) {
    assign(*info_.requests, result);
    make_room(result);
  }

  // Makes at once the tries that Kueue spreads over cycles, beginning at the first flavor. With several pod sets
  // they can go round for ever, hence the bound. If all fail, the first one stands.
  [[gnu::noinline]] void scan_to_the_end(Assignment& result) {
    if (!std::exchange(starts_, {}).empty()) decide_once(result);
    memory_.starts = result.starts;
    for (std::size_t tries = 0; !result.succeeds() && !memory_.starts.empty() && tries < kMaxFlavorsInGroup; ++tries) {
      starts_ = memory_.starts;
      decide_once(memory_.rescanned);
      if (memory_.rescanned.succeeds()) result = memory_.rescanned;
      memory_.starts = memory_.rescanned.starts;
    }
    if (!result.succeeds()) result.starts.clear();
  }

  // A memory that points past a list of flavors that has been shortened is dropped.
  [[nodiscard, gnu::noinline]] bool usable(std::span<const ScanStart> starts) const {
    return std::all_of(info_.requests->groups.begin(), info_.requests->groups.end(), [&](const GroupRequest& group) {
      return group.index == kUncovered || start_of(*info_.requests, group, starts) < group.flavors;
    });
  }

  void assign(const Requests& requests, Assignment& result) {
    if (requests.topological) memory_.topology.scans.clear();
    scan_.run(requests, starts_, result);
    if (requests.topological) topology(requests).after_scans(result);
  }

  // docs/rules/preemption.md 1. The flavors stand in the order of the resources that got a flavor.
  void gather_demand(const Assignment& result) {
    auto& demand = memory_.demand;
    demand.clear();
    if (options_.improvements.search_for_full_usage) {
      for (const CellAmount& used : result.usage) {
        if (used.amount > 0) demand.push_back(used);
      }
      return;
    }
    const FlavorAssignment* chosen = result.flavors.begin();
    for (const ResourceRequest& resource : info_.requests->resources) {
      if (resource.group == kUncovered) continue;
      Amount amount = chosen->amount;
      if (info_.old_slice != kNone) {
        const std::int32_t pods = info_.pods[chosen->pod_set].effective;
        amount = request_for(resource, pods, pods - cache_.reservation(info_.old_slice).pods[chosen->pod_set].count);
      }
      if (amount != 0 && !resource.implicit) accumulate(demand, chosen->cell, amount);
      ++chosen;
    }
  }

  const QuotaCache& cache_;
  const Options& options_;
  const WorkloadInfo& info_;
  AssignerMemory& memory_;
  Probe& probe_;
  Preemptor<Probe> preemptor_;
  PodSetScan<Probe> scan_;
  std::span<const ScanStart> starts_;
};

}  // namespace allot::detail
