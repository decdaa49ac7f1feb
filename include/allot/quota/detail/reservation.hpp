// What the cache keeps of each admission, and of each node.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "allot/base/detail/ordered_list.hpp"
#include "allot/base/detail/small_vector.hpp"
#include "allot/model/time.hpp"
#include "allot/quota/detail/arithmetic.hpp"
#include "allot/quota/detail/victim_order.hpp"

namespace allot::detail {

/// One resource of one pod set of an admission.
struct ReservedQuota {
  CellId cell = kNone;
  std::uint32_t pod_set = 0;
  Amount amount = 0;   ///< For the pods that still need it.
  Amount granted = 0;  ///< As admitted.
};

struct ReservedPods {
  std::int32_t count = 0;
  std::int32_t granted = 0;
};

/// A workload that has an admission.
struct Reservation {
  ListLinks<ReservationId> links{};
  std::int32_t priority = 0;
  std::uint64_t pair_bits = 0;  ///< See `pair_bit`.
  VictimOrderKey order{};       ///< Its `rank` follows `priority` and `evicted` while it is counted.
  NodeId queue = kNone;
  WorkloadId workload = kNone;       ///< None while this entry is free.
  LocalQueueId local_queue = kNone;  ///< Only under a `Scheduler`.
  std::uint32_t serial = 0;          ///< Changes when it ends, which tells a `Running` that it is stale.
  bool evicted = false;
  bool counted = false;  ///< False once it is finished or deactivated: the admission stays, the usage does not.
  bool admitted = false;
  bool on_machines = false;  ///< The machine store has its placements.
  bool delayed = false;      ///< One of them is still to be made.
  bool demoted = false;      ///< It runs on past its time limit.
  Time admitted_at{};
  Time queued_at{};
  Seconds time_limit{};    ///< Zero: none.
  Seconds past_runtime{};  ///< Of its earlier admissions.
  SmallVector<ReservedQuota, 3> quotas{};
  SmallVector<ReservedPods, 2> pods{};

  /// Over all its admissions.
  [[nodiscard]] Seconds runtime(Time now) const {
    const Seconds running = admitted ? std::max(Seconds{}, between(admitted_at, now)) : Seconds{};
    return Seconds{plus(past_runtime.count(), running.count())};
  }

  /// When its time limit runs out, if it is admitted and one binds it.
  [[nodiscard]] std::optional<Time> deadline() const {
    if (!admitted || demoted || time_limit.count() == 0) return std::nullopt;
    return after(admitted_at, Seconds{minus(time_limit.count(), past_runtime.count())});
  }
};

/// A one-word filter for "does it use this pair?", exact while there are at most 64 pairs.
[[nodiscard]] constexpr std::uint64_t pair_bit(FlavorResourceId pair) {
  return std::uint64_t{1} << (index_of(pair) % 64);
}

/// What a node has below it that others could take.
struct CandidateList {
  OrderedList<ReservationId> members{};  ///< Of a queue, in victim order.
  /// Of a cohort, the children that borrow and have a `first`: by that, and under fair sharing by descending share
  /// before that.
  OrderedList<NodeId> borrowers{};
  ListLinks<NodeId> links{};    ///< In the parent's `borrowers`.
  ReservationId first = kNone;  ///< The first victim at or below it; none if it is not in the parent's list.
  std::uint32_t borrowed_cells = 0;
  std::uint64_t borrowed_bits = 0;  ///< The `pair_bit`s of those cells; with more than 64 pairs, maybe others too.
  VictimOrderKey order{};           ///< That of `first`.
  NodeShare share{};                ///< Kept only under fair sharing.
};

}  // namespace allot::detail
