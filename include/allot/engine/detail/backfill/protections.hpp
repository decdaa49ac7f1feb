// What backfill remembers from one cycle to the next: who is protected, and for when (docs/time.md).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "allot/engine/detail/ids.hpp"
#include "allot/engine/detail/workloads/workload_state.hpp"
#include "allot/policy/detail/time/timeline.hpp"

namespace allot::detail {

/// How long it may run once it is admitted.
[[nodiscard]] inline Seconds time_left(const WorkloadState& workload) {
  if (workload.time_limit == Seconds{} || workload.demoted) return Seconds::max();
  return std::max(Seconds{minus(workload.time_limit.count(), workload.past.count())}, Seconds{});
}

/// A protection lasts, so that its promise does not depend on an order that changes with the usage.
struct Protection : Booking {
  WorkloadId workload = kNone;
  std::uint64_t since = 0;  ///< Those with a later `Protections::arrival` came after it was given.
};

/// Of one group of trees.
struct BackfillPlan {
  /// All that a search for a workload to start depends on.
  struct Basis {
    Time now{};
    std::uint64_t usage = 0;
    std::uint64_t queues = 0;

    bool operator==(const Basis&) const = default;
  };

  std::vector<Protection> protections{};
  std::vector<CellAmount> held{};    ///< Room that is free, and kept for a head that waits for more.
  std::optional<Basis> exhausted{};  ///< On this, nobody could start.
  std::uint64_t revision = 0;        ///< Of the configuration whose cells these are.
};

/// It is told of placings only while backfill is on.
class Protections {
 public:
  /// `anew`: it has entered a queue, or its shape or priority has changed.
  [[gnu::noinline]] void placed(WorkloadId id, ShapeGroupId group, Seconds left, bool anew) {
    ++clock_;
    if (anew) arrivals_.reach(id) = clock_;
    shortest(group) = std::min(shortest(group), left);
  }
  void removed() { ++clock_; }

  [[nodiscard]] std::uint64_t clock() const { return clock_; }
  [[nodiscard]] std::uint64_t arrival(WorkloadId id) const { return arrivals_.has(id) ? arrivals_[id] : 0; }

  /// No workload of the group has less time left.
  [[nodiscard]] Seconds& shortest(ShapeGroupId group) { return shortest_.reach(group); }

  /// A group of trees goes by its first queue.
  [[nodiscard]] BackfillPlan& plan(NodeId queue) { return plans_.reach(queue); }
  [[nodiscard]] const BackfillPlan* find_plan(NodeId queue) const {
    return plans_.has(queue) ? &plans_[queue] : nullptr;
  }

 private:
  std::uint64_t clock_ = 0;
  IdVector<WorkloadId, std::uint64_t> arrivals_;
  IdVector<ShapeGroupId, Seconds> shortest_;
  IdVector<NodeId, BackfillPlan> plans_;
};

}  // namespace allot::detail
