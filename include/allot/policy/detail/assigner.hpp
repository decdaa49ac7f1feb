// One workload's whole decision: flavors, victims and size (docs/rules/flavors.md).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "allot/policy/detail/flavor_scan.hpp"

namespace allot::detail {

struct AssignerMemory {
  FinderMemory finder;
  ScanBuffers scan;
  SmallVector<CellAmount, 8> demand;
  std::array<std::int32_t, kMaxPodSets> counts{};
  Assignment probed_size;
  Assignment rescanned;
  ScanStarts starts;
};

/// What `count` pods ask for. Kueue scales the total and not the pod's amount, which differs once it has saturated.
[[nodiscard]] inline Amount request_for(const Want& want, const PodCounts& pods, std::int32_t count) {
  if (want.implicit) return count;
  const Amount total = times(want.per_pod, pods.effective);
  if (count == pods.effective || pods.effective == 0) return total;
  return times(total == kUnlimited ? total / pods.effective : want.per_pod, count);
}

template <class Probe>
class Assigner {
 public:
  Assigner(const Ledger& ledger, const Options& options, const Applicant& applicant, AssignerMemory& memory,
           Probe& probe)
      : ledger_(ledger),
        options_(options),
        applicant_(applicant),
        ask_(*applicant.ask),
        memory_(memory),
        probe_(probe),
        finder_(ledger, options, applicant, memory.finder, probe),
        scan_(ledger, options, applicant, memory.scan, finder_, probe),
        starts_(usable(applicant.starts) ? applicant.starts : std::span<const ScanStart>()) {}

  void decide(Assignment& result) {
    decide_once(result);
    if (!result.succeeds() && options_.improvements.complete_flavor_scans) scan_to_the_end(result);
  }

  /// At the full size, and without targets.
  void assign_flavors(Assignment& result) {
    for (std::size_t i = 0; i < applicant_.pods.size(); ++i) memory_.counts[i] = applicant_.pods[i].effective;
    assign(result);
  }

  void find_victims(Assignment& result) {
    if (result.mode != Mode::kPreempt) return;
    gather_demand(result);
    finder_.find(result.needed, memory_.demand, result.targets);
  }

  /// Leaves `result` alone if no size succeeds. Success is not monotonic, so the probes must be exactly Kueue's.
  void search_partial_admission(Assignment& result) {
    std::int64_t slack = 0;
    for (const PodCounts& pods : applicant_.pods) slack += pods.count - pods.minimum;
    if (slack == 0) return;
    for (std::int64_t low = 0, high = slack + 1; low < high;) {
      const std::int64_t step = (low + high) / 2;
      for (std::size_t i = 0; i < applicant_.pods.size(); ++i) {
        const PodCounts& pods = applicant_.pods[i];
        memory_.counts[i] =
            pods.count - static_cast<std::int32_t>(absl::int128(pods.count - pods.minimum) * step / slack);
      }
      assign(memory_.probed_size);
      find_victims(memory_.probed_size);
      if (memory_.probed_size.succeeds()) {
        result = memory_.probed_size;
        high = step;
      } else {
        low = step + 1;
      }
    }
  }

 private:
  void decide_once(Assignment& result) {
    assign_flavors(result);
    find_victims(result);
    if (!result.succeeds()) search_partial_admission(result);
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

  [[nodiscard]] const Group& group_of(const Scan& scan) const {
    return ledger_.layout().groups[ledger_.layout().policies[applicant_.queue].groups.first + scan.group];
  }

  [[nodiscard]] Id start_of(const Scan& scan, std::span<const ScanStart> starts) const {
    for (const ScanStart& start : starts) {
      if (start.pod_set == scan.pod_set && start.resource == ask_.wants[scan.wants.first].order) return start.flavor;
    }
    return 0;
  }

  // A memory that points past a list of flavors that has been shortened is dropped.
  [[nodiscard]] bool usable(std::span<const ScanStart> starts) const {
    return starts.empty() || std::all_of(ask_.scans.begin(), ask_.scans.end(), [&](const Scan& scan) {
             return scan.group == kUncovered || start_of(scan, starts) < group_of(scan).flavors.count;
           });
  }

  // At the counts in `memory_`.
  [[gnu::flatten, gnu::noinline]] void assign(Assignment& result) {
    result.reset();
    result.replaces = applicant_.old_slice;
    const auto counts = std::span(memory_.counts).first(applicant_.pods.size());
    if constexpr (Probe::kTraces) {
      if (probe_.tracing) probe_.trace(AttemptTrace{counts, !starts_.empty()});
    }
    const bool has_no_quota = ledger_.layout().policies[applicant_.queue].groups.count == 0;
    auto scan = ask_.scans.begin();
    for (std::size_t index = 0; index < counts.size(); ++index) {
      const std::int32_t count = applicant_.pods[index].effective == 0 ? 0 : counts[index];
      const auto first = scan;
      while (scan != ask_.scans.end() && scan->pod_set == index) ++scan;
      if (!assign_pod_set({first, scan}, count, result)) return;
      if (has_no_quota && count > 0) return fail(Fit::kWrongFlavor, result);
      result.counts.push_back(count);
    }
  }

  // A pod set that fails leaves nothing in the result, but those before it do.
  bool assign_pod_set(std::span<const Scan> scans, std::int32_t count, Assignment& result) {
    const Progress before{result};
    Fit worst_failure = Fit::kFits;
    for (const Scan& scan : scans) {
      const auto wants = scan.wants.of(ask_.wants);
      if (scan.group == kUncovered) {
        if (count == 0) continue;
        if constexpr (Probe::kTraces) {
          if (probe_.tracing) probe_.trace(UncoveredTrace{scan.pod_set, wants[0].request});
        }
      } else {
        for (std::size_t i = 0; i < wants.size(); ++i) {
          memory_.scan.requests[i] = request_for(wants[i], applicant_.pods[scan.pod_set], count);
        }
        const ScanResult found = scan_.run(scan, start_of(scan, starts_), std::span(result.usage).first(before.usage));
        worst_failure = std::max(worst_failure, found.mildest_failure);
        if (found.winner != kNone) {
          record(scan, found, result);
          continue;
        }
      }
      before.restore(result);
      fail(worst_failure, result);
      return false;
    }
    if (before.usage > 0) merge_usage(before.usage, result);
    return true;
  }

  struct Progress {
    explicit Progress(const Assignment& a)
        : grants(a.grants.size()), usage(a.usage.size()), starts(a.starts.size()), borrowing(a.borrowing) {}
    void restore(Assignment& a) const {
      a.grants.shrink_to(grants);
      a.usage.shrink_to(usage);
      a.starts.shrink_to(starts);
      a.borrowing = borrowing;
    }
    std::size_t grants, usage, starts;
    int borrowing;
  };

  // docs/rules/flavors.md 10. Where Kueue has no code, for an uncovered resource, it is `kNoMatchingFlavor`.
  static void fail(Fit failure, Assignment& result) {
    result.mode = Mode::kNoFit;
    result.reason = WaitReason::kNoMatchingFlavor;
    if (failure == Fit::kMayNotPreempt) result.reason = WaitReason::kWaitingForQuota;
    if (failure == Fit::kTooLarge) result.reason = WaitReason::kExceedsMaxQuota;
  }

  void record(const Scan& scan, const ScanResult& found, Assignment& result) const {
    const bool flavors_left = found.end < group_of(scan).flavors.count;
    if (found.verdict.fit != Fit::kFits) result.mode = Mode::kPreempt;
    for (Id i = 0; i < scan.wants.count; ++i) {
      const Want& want = ask_.wants[scan.wants.first + i];
      const Try& won = found.tries[i];
      result.grants.push_back({memory_.scan.requests[i], won.cell, scan.pod_set, scan.group,
                               static_cast<std::uint8_t>(found.winner), want.column});
      result.usage.push_back({won.cell, won.extra});
      result.borrowing = std::max(result.borrowing, won.standing.height);
      if (flavors_left) result.starts.push_back({want.order, scan.pod_set, static_cast<std::uint8_t>(found.end)});
      if (won.standing.fit == Fit::kFits) continue;
      result.needed.push_back(won.cell);
      if (options_.improvements.preempt_despite_borrowing) result.mode = Mode::kPreempt;
    }
  }

  // Folds the last pod set's usage, from `first_new` on, into the earlier entries of the same cells.
  static void merge_usage(std::size_t first_new, Assignment& result) {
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

  // docs/rules/preemption.md 1. Grants stand in the order of the wants that got a flavor.
  void gather_demand(const Assignment& result) {
    auto& demand = memory_.demand;
    demand.clear();
    if (options_.improvements.search_for_full_usage) {
      for (const CellAmount& used : result.usage) {
        if (used.amount > 0) demand.push_back(used);
      }
      return;
    }
    const Grant* grant = result.grants.begin();
    for (const Want& want : ask_.wants) {
      if (want.group == kUncovered) continue;
      Amount amount = grant->amount;
      if (applicant_.old_slice != kNone) {
        const PodCounts& pods = applicant_.pods[grant->pod_set];
        amount =
            request_for(want, pods, pods.effective - ledger_.holder(applicant_.old_slice).pods[grant->pod_set].count);
      }
      if (amount != 0 && !want.implicit) accumulate(demand, grant->cell, amount);
      ++grant;
    }
  }

  const Ledger& ledger_;
  const Options& options_;
  const Applicant& applicant_;
  const Ask& ask_;
  AssignerMemory& memory_;
  Probe& probe_;
  VictimFinder<Probe> finder_;
  FlavorScan<Probe> scan_;
  std::span<const ScanStart> starts_;
};

}  // namespace allot::detail
