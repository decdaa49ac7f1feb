// When workloads that hold quota have another turn, for a placement (docs/rules/topology.md 9).
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "allot/model/time.hpp"
#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

template <class = Lazy>
class SecondPasses {
 public:
  [[nodiscard]] bool empty() const { return passes_.empty(); }
  [[nodiscard]] bool any_due(Time now) const { return !empty() && by_time_.begin()->first <= now; }

  /// The first that is not due yet.
  [[nodiscard]] std::optional<Time> next_after(Time now) const {
    const auto next = by_time_.upper_bound({now, kNone});
    return next == by_time_.end() ? std::nullopt : std::optional(next->first);
  }

  void list_due(Time now, std::vector<WorkloadId>& due) const {
    for (auto pass = by_time_.begin(); pass != by_time_.end() && pass->first <= now; ++pass)
      due.push_back(pass->second);
  }

  /// One that is waiting already keeps its time.
  void need(WorkloadId id, Time now) {
    if (!passes_.contains(id)) schedule(id, {.due = after(now, Seconds{1})});
  }

  void forget(WorkloadId id) {
    const auto found = passes_.find(id);
    if (found == passes_.end()) return;
    by_time_.erase({found->second.due, id});
    passes_.erase(found);
  }

  /// `usage` is any number that changes whenever the usage does.
  void fail(WorkloadId id, Time now, std::uint64_t usage) {
    constexpr int kLongestWait = 30;
    const int failures = std::min(passes_[id].failures + 1, 5);
    schedule(id, {after(now, Seconds{std::min(1 << failures, kLongestWait)}), failures, usage});
  }

  /// For a caller that holds the clock still: all are due now, but those that have failed on this very usage.
  void hasten(Time now, std::uint64_t usage) {
    for (const auto& [id, pass] : std::map(passes_)) {
      if (pass.due > now && (pass.failures == 0 || pass.usage != usage)) schedule(id, {now, pass.failures, pass.usage});
    }
  }

 private:
  struct Pass {
    Time due{};
    int failures = 0;
    std::uint64_t usage = 0;
  };

  void schedule(WorkloadId id, const Pass& pass) {
    forget(id);
    passes_[id] = pass;
    by_time_.emplace(pass.due, id);
  }

  std::map<WorkloadId, Pass> passes_;
  std::set<std::pair<Time, WorkloadId>> by_time_;
};

}  // namespace allot::detail
