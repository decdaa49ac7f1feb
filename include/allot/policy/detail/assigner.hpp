// One workload's whole decision: flavors, victims and size (docs/rules/flavors.md).
#pragma once

#include <algorithm>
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
  Ask resized;
  Assignment probed_size;
  Assignment rescanned;
  ScanStarts starts;
};

/// One serves many decisions: each call reads the applicant afresh.
template <class Probe>
class Assigner {
 public:
  Assigner(const Ledger& ledger, const Options& options, const Applicant& applicant, AssignerMemory& memory,
           Probe& probe)
      : ledger_(ledger),
        options_(options),
        applicant_(applicant),
        memory_(memory),
        probe_(probe),
        finder_(ledger, options, applicant, memory.finder, probe),
        scan_(ledger, options, applicant, memory.scan, finder_, probe) {}

  void decide(Assignment& result) {
    assign_flavors(result);
    if (result.mode == Mode::kFit) return;
    make_room(result);
    if (!result.succeeds() && options_.improvements.complete_flavor_scans) scan_to_the_end(result);
  }

  /// At the full size, and without targets.
  void assign_flavors(Assignment& result) {
    begin();
    assign(*applicant_.ask, result);
  }

  /// For the result of `assign_flavors`.
  void find_victims(Assignment& result) {
    if (result.mode != Mode::kPreempt) return;
    gather_demand(result);
    finder_.find(result.needed, memory_.demand, result.targets);
  }

  /// Leaves `result` alone if no size succeeds.
  void search_partial_admission(Assignment& result) {
    begin();
    shrink(result);
  }

 private:
  void begin() {
    finder_.forget();
    starts_ = {};
    if (!applicant_.starts.empty() && usable(applicant_.starts)) starts_ = applicant_.starts;
  }

  [[gnu::noinline]] void make_room(Assignment& result) {
    find_victims(result);
    if (!result.succeeds()) shrink(result);
  }

  void shrink(Assignment& result) {
    std::int64_t slack = 0;
    for (const PodCounts& pods : applicant_.pods) slack += pods.count - pods.minimum;
    if (slack != 0) probe_sizes(slack, result);
  }

  // Success is not monotonic, so the probes must be exactly Kueue's.
  [[gnu::noinline]] void probe_sizes(std::int64_t slack, Assignment& result) {
    Ask& ask = memory_.resized = *applicant_.ask;
    for (std::int64_t low = 0, high = slack + 1; low < high;) {
      const std::int64_t step = (low + high) / 2;
      for (std::size_t i = 0; i < applicant_.pods.size(); ++i) {
        const PodCounts& pods = applicant_.pods[i];
        const auto fewer = static_cast<std::int32_t>(absl::int128(pods.count - pods.minimum) * step / slack);
        ask.counts[i] = pods.effective == 0 ? 0 : pods.count - fewer;
      }
      for (const Scan& scan : ask.scans) {
        for (Want& want : scan.wants.of(ask.wants)) {
          want.amount = request_for(want, applicant_.pods[scan.pod_set].effective, ask.counts[scan.pod_set]);
        }
      }
      assign(ask, memory_.probed_size);
      find_victims(memory_.probed_size);
      if (memory_.probed_size.succeeds()) {
        result = memory_.probed_size;
        high = step;
      } else {
        low = step + 1;
      }
    }
  }

  void decide_once(Assignment& result) {
    assign(*applicant_.ask, result);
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

  [[nodiscard]] Id start_of(const Scan& scan, std::span<const ScanStart> starts) const {
    for (const ScanStart& start : starts) {
      if (start.pod_set == scan.pod_set && start.resource == applicant_.ask->wants[scan.wants.first].order)
        return start.flavor;
    }
    return 0;
  }

  // A memory that points past a list of flavors that has been shortened is dropped.
  [[nodiscard, gnu::noinline]] bool usable(std::span<const ScanStart> starts) const {
    return std::all_of(applicant_.ask->scans.begin(), applicant_.ask->scans.end(), [&](const Scan& scan) {
      return scan.group == kUncovered || start_of(scan, starts) < scan.flavors;
    });
  }

  [[gnu::flatten, gnu::noinline]] void assign(const Ask& ask, Assignment& result) {
    result.reset();
    result.replaces = applicant_.old_slice;
    if constexpr (Probe::kTraces) {
      if (probe_.tracing) probe_.trace(AttemptTrace{ask.counts, !starts_.empty()});
    }
    const Scan* scan = ask.scans.begin();
    for (const std::int32_t count : ask.counts) {
      const std::size_t earlier = result.usage.size();
      const int earlier_borrowing = result.borrowing;
      Fit failure = Fit::kFits;
      for (; scan != ask.scans.end() && scan->pod_set == result.counts.size(); ++scan) {
        const Want* wants = ask.wants.begin() + scan->wants.first;
        if (scan->group != kUncovered) {
          const ScanResult found = scan_.run(*scan, wants, start_of(*scan, starts_), {result.usage.begin(), earlier});
          failure = std::max(failure, found.mildest_failure);
          if (found.winner == kNone) return fail(failure, earlier, earlier_borrowing, result);
          record(*scan, wants, found, result);
        } else if (count > 0) {
          if constexpr (Probe::kTraces) {
            if (probe_.tracing && scan->wants.count > 0) probe_.trace(UncoveredTrace{scan->pod_set, wants->request});
          }
          return fail(failure, earlier, earlier_borrowing, result);
        }
      }
      if (earlier > 0) merge_usage(earlier, result);
      result.counts.push_back(count);
    }
  }

  // A pod set that fails leaves nothing in the result, but those before it do. The reasons are those of
  // docs/rules/flavors.md 10; where Kueue has none, for an uncovered resource, it is `kNoMatchingFlavor`.
  static void fail(Fit failure, std::size_t earlier_usage, int earlier_borrowing, Assignment& result) {
    result.grants.shrink_to(result.grants.size() - (result.usage.size() - earlier_usage));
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

  void record(const Scan& scan, const Want* want, const ScanResult& found, Assignment& result) const {
    if (found.fit != Fit::kFits) result.mode = Mode::kPreempt;
    for (const Try& won : scan_.row(scan, found.winner)) {
      result.usage.emplace_back(won.cell, won.extra);
      result.borrowing = std::max(result.borrowing, won.standing.height);
      if (won.standing.fit != Fit::kFits) {
        result.needed.push_back(won.cell);
        if (options_.improvements.preempt_despite_borrowing) result.mode = Mode::kPreempt;
      }
      if (found.end < scan.flavors) {
        result.starts.emplace_back(want->order, scan.pod_set, static_cast<std::uint8_t>(found.end));
      }
      result.grants.emplace_back(want->amount, won.cell, scan.pod_set, scan.group,
                                 static_cast<std::uint8_t>(found.winner), want->column);
      ++want;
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
    for (const Want& want : applicant_.ask->wants) {
      if (want.group == kUncovered) continue;
      Amount amount = grant->amount;
      if (applicant_.old_slice != kNone) {
        const std::int32_t pods = applicant_.pods[grant->pod_set].effective;
        amount = request_for(want, pods, pods - ledger_.holder(applicant_.old_slice).pods[grant->pod_set].count);
      }
      if (amount != 0 && !want.implicit) accumulate(demand, grant->cell, amount);
      ++grant;
    }
  }

  const Ledger& ledger_;
  const Options& options_;
  const Applicant& applicant_;
  AssignerMemory& memory_;
  Probe& probe_;
  VictimFinder<Probe> finder_;
  FlavorScan<Probe> scan_;
  std::span<const ScanStart> starts_;
};

}  // namespace allot::detail
