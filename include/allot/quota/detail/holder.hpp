// What the ledger keeps of each admission, and of each node.
#pragma once

#include <cstdint>

#include "allot/base/detail/ordered_list.hpp"
#include "allot/base/detail/small_vector.hpp"
#include "allot/model/time.hpp"
#include "allot/quota/detail/arithmetic.hpp"

namespace allot::detail {

/// One resource of one pod set of an admission.
struct Holding {
  Id cell = kNone;
  std::uint32_t pod_set = 0;
  Amount amount = 0;   ///< For the pods that still need it.
  Amount granted = 0;  ///< As admitted.
};

struct HeldPods {
  std::int32_t count = 0;
  std::int32_t granted = 0;
};

/// The candidate order (docs/rules/preemption.md 3) as three numbers. Only the rest of the uid is missing.
struct Seniority {
  static constexpr std::uint64_t kNotEvicted = std::uint64_t{1} << 40U;

  std::uint64_t rank = 0;  ///< Eviction and priority. The bits between them are free for a search's classes.
  Time reserved_at{};
  std::uint64_t uid_prefix = 0;

  [[nodiscard]] static constexpr std::uint64_t rank_of(bool evicted, std::int64_t priority) {
    return (evicted ? 0 : kNotEvicted) + static_cast<std::uint64_t>(priority - INT32_MIN);
  }

  /// `tie` decides between equals.
  template <class Tie>
  [[nodiscard, gnu::always_inline]] bool before(const Seniority& other, const Tie& tie) const {
    if (rank != other.rank) return rank < other.rank;
    if (reserved_at != other.reserved_at) return reserved_at > other.reserved_at;
    return uid_prefix != other.uid_prefix ? uid_prefix < other.uid_prefix : tie();
  }
};

/// A workload that has an admission.
struct Holder {
  ListLinks links{};
  std::int32_t priority = 0;
  std::uint64_t pair_bits = 0;  ///< See `pair_bit`.
  Seniority seniority{};        ///< Its `rank` follows `priority` and `evicted` while it is counted.
  Id queue = kNone;
  Id slot = kNone;  ///< Of the workload; none while this entry is free.
  bool evicted = false;
  bool counted = false;  ///< False once it is finished or deactivated: the admission stays, the usage does not.
  bool admitted = false;
  Time admitted_at{};
  Time queued_at{};
  Seconds time_limit{};  ///< Zero: none.
  SmallVector<Holding, 3> holdings{};
  SmallVector<HeldPods, 2> pods{};
};

/// A one-word filter for "does it use this pair?", exact while there are at most 64 pairs.
[[nodiscard]] constexpr std::uint64_t pair_bit(Id pair) { return std::uint64_t{1} << (pair % 64); }

/// What a node has below it that others could take.
struct Exposure {
  /// For a queue, its holders in candidate order. For a cohort, the children that borrow and have a `first`: by
  /// that, and under fair sharing by descending share before that.
  OrderedList members{};
  ListLinks links{};  ///< In the parent's `members`.
  Id first = kNone;   ///< The holder that the first members lead to; none if the node is not in the parent's list.
  Id borrowed_cells = 0;
  std::uint64_t borrowed_bits = 0;  ///< The `pair_bit`s of those cells; with more than 64 pairs, maybe others too.
  Seniority seniority{};            ///< That of `first`.
  NodeShare share{};                ///< Kept only under fair sharing.
};

}  // namespace allot::detail
