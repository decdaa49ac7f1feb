// The formulas of docs/rules/quota.md 4 and 5 and of the fair share, over any view of the usage.
#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>

#include "allot/quota/detail/quota_tree.hpp"

namespace allot::detail {

/// The lasting usage of a `QuotaCache`, or a `UsageOverlay` on top of it.
template <class U>
concept Usage = requires(const U& usage, CellId cell, ExcessId entry) {
  { usage.tree() } -> std::same_as<const QuotaTree&>;
  { usage.use(cell) } -> std::same_as<Amount>;
  { usage.excess(entry) } -> std::same_as<Amount>;
};

struct CellAmount {
  CellId cell = kNone;
  Amount amount = 0;

  bool operator==(const CellAmount&) const = default;
};

/// `max(0, a - b)`.
[[nodiscard]] constexpr Amount surplus(Amount a, Amount b) { return a > b ? minus(a, b) : 0; }

/// What the cell may still take from its parent.
[[nodiscard]] inline Amount borrowing_cap(const Cell& cell, Amount use) {
  return plus(minus(cell.lent, surplus(use, cell.kept)), cell.borrowing_limit);
}

/// What the cell could take if nothing ran. It is not stored, since one quota bears on all the cells of its tree.
[[nodiscard]] inline Amount potential(const QuotaTree& tree, CellId id) {
  Amount kept = 0;
  Amount least = kUnlimited;
  for (;;) {
    const Cell& cell = tree.cells[id];
    if (cell.parent == kNone) return std::min(least, plus(kept, cell.total));
    if (cell.borrowing_limit != kUnlimited) least = std::min(least, plus(kept, plus(cell.total, cell.borrowing_limit)));
    if (cell.kept != 0) kept = plus(kept, cell.kept);
    id = cell.parent;
  }
}

/// Negative where a node above is in debt.
template <Usage U>
[[nodiscard]] inline Amount balance(const U& usage, CellId id) {
  // Each level gives min(its parent's balance, its cap) + its spare, which unrolls into one minimum on the way up.
  Amount spare = 0;
  Amount least = kUnlimited;
  for (;;) {
    const Cell& cell = usage.tree().cells[id];
    const Amount use = usage.use(id);
    if (cell.parent == kNone) return std::min(least, plus(spare, minus(cell.total, use)));
    if (use < cell.kept) spare = plus(spare, minus(cell.kept, use));
    if (cell.borrowing_limit != kUnlimited) least = std::min(least, plus(spare, borrowing_cap(cell, use)));
    id = cell.parent;
  }
}

template <Usage U>
[[nodiscard]] Amount available(const U& usage, CellId cell) {
  return std::max<Amount>(0, balance(usage, cell));
}

template <Usage U>
[[nodiscard]] bool borrows(const U& usage, CellId cell) {
  return usage.use(cell) > usage.tree().cells[cell].total;
}

template <Usage U>
[[nodiscard]] bool would_borrow(const U& usage, CellId cell, Amount extra) {
  return plus(usage.use(cell), extra) > usage.tree().cells[cell].total;
}

/// The lowest cell, from `id` up, that has quota for an extra amount; or else the root's.
template <Usage U>
[[nodiscard]] CellId source_of(const U& usage, CellId id, Amount extra) {
  for (;;) {
    const Cell& cell = usage.tree().cells[id];
    if (cell.parent == kNone || !would_borrow(usage, id, extra)) return id;
    extra = minus(extra, surplus(cell.kept, usage.use(id)));
    id = cell.parent;
  }
}

[[nodiscard]] inline int height_at(const QuotaTree& tree, CellId cell) {
  return tree.nodes[tree.cells[cell].node].height;
}
[[nodiscard]] inline bool below_root(const QuotaTree& tree, CellId cell) { return tree.cells[cell].parent != kNone; }

struct Supply {
  CellId source = kNone;
  bool fits = false;
};

template <Usage U>
[[nodiscard, gnu::cold, gnu::noinline]] CellId saturating_source(const U& usage, CellId cell, Amount extra) {
  return source_of(usage, cell, extra);
}
template <Usage U>
[[nodiscard, gnu::cold, gnu::noinline]] bool saturating_fit(const U& usage, CellId cell, Amount extra) {
  return extra <= available(usage, cell);
}

/// `source_of` and `available` in one walk. Terms below 2^55 cannot saturate in a tree of less than 128 levels, so each
/// of `balance`'s minima comes down to one comparison of plain integers.
template <Usage U>
[[nodiscard, gnu::always_inline]] inline Supply supply(const U& usage, CellId first, Amount extra) {
  const auto& cells = usage.tree().cells;
  const auto huge = [](Amount term) { return static_cast<std::uint64_t>(term) >> 55U != 0; };
  CellId source = kNone;
  bool fits = true;
  Amount rest = extra;
  for (CellId id = first; !huge(extra);) {
    const Cell& cell = cells[id];
    const Amount use = usage.use(id);
    if (huge(use)) [[unlikely]] {
      break;
    }
    const Amount wanted = use + rest;
    if (cell.parent == kNone) return {source == kNone ? id : source, (fits && wanted <= cell.total) || extra == 0};
    if (wanted > cell.total) {
      fits &= wanted - cell.total <= cell.borrowing_limit;
    } else if (source == kNone) {
      source = id;
    }
    if (use < cell.kept) {
      if (huge(cell.kept)) break;
      rest -= cell.kept - use;
    }
    id = cell.parent;
  }
  return {saturating_source(usage, first, extra), saturating_fit(usage, first, extra)};
}

template <Usage U, class Amounts>
[[nodiscard]] bool fits(const U& usage, const Amounts& amounts) {
  for (const CellAmount& wanted : amounts) {
    if (!supply(usage, wanted.cell, wanted.amount).fits) return false;
  }
  return true;
}

/// For usage that has a positive amount added to this cell: whether that had no room. It may miss that.
template <Usage U>
[[nodiscard]] bool overdrawn(const U& usage, CellId id) {
  for (;;) {
    const Cell& cell = usage.tree().cells[id];
    const Amount use = usage.use(id);
    if (static_cast<std::uint64_t>(use) >> 55U != 0) return false;
    if (cell.parent == kNone) return use > cell.total;
    if (use <= cell.kept) return false;
    if (use > cell.total && use - cell.total > cell.borrowing_limit) return true;
    id = cell.parent;
  }
}

/// The cell whose borrowing limit decides `balance`, or else the root's.
template <Usage U>
[[nodiscard]] CellId balance_bound_at(const U& usage, CellId id) {
  for (;;) {
    const Cell& cell = usage.tree().cells[id];
    if (cell.parent == kNone || borrowing_cap(cell, usage.use(id)) < balance(usage, cell.parent)) return id;
    id = cell.parent;
  }
}

/// The cell whose borrowing limit decides `potential`, or else the root's.
[[nodiscard]] inline CellId potential_bound_at(const QuotaTree& tree, CellId id) {
  for (;;) {
    const Cell& cell = tree.cells[id];
    if (cell.parent == kNone || potential(tree, id) < plus(cell.kept, potential(tree, cell.parent))) return id;
    id = cell.parent;
  }
}

/// docs/rules/preemption.md 5.
struct NodeShare {
  double value = 0;
  double ratio = 0;  ///< Before weighting. It tells infinite shares apart.
  bool borrowing = false;

  [[gnu::always_inline]] friend std::partial_ordering operator<=>(const NodeShare& a, const NodeShare& b) {
    constexpr double kInfinite = std::numeric_limits<double>::infinity();
    return a.value == kInfinite && b.value == kInfinite ? a.ratio <=> b.ratio : a.value <=> b.value;
  }
  friend bool operator==(const NodeShare& a, const NodeShare& b) { return std::is_eq(a <=> b); }
};

/// `lendable_at(entry)` is what a cohort could lend of the resource of one of its excesses.
template <Usage U, class LendableAt>
[[nodiscard]] NodeShare share_of(const U& usage, NodeId id, const LendableAt& lendable_at) {
  const TreeNode& node = usage.tree().nodes[id];
  NodeShare share;
  for (const ExcessId entry : node.excesses) {
    const Amount excess = usage.excess(entry);
    if (excess <= 0) continue;
    share.borrowing = true;
    // Ties between shares decide evictions, so the operations stay in Kueue's order.
    if (const Amount lendable = lendable_at(usage.tree().excesses[entry].above); lendable > 0) {
      share.ratio = std::max(share.ratio, static_cast<double>(excess) * 1000.0 / static_cast<double>(lendable));
    }
  }
  if (share.ratio > 0)
    share.value = node.weight == 0 ? std::numeric_limits<double>::infinity() : share.ratio / node.weight;
  return share;
}

template <Usage U>
[[nodiscard]] NodeShare share_of(const U& usage, NodeId id) {
  return share_of(usage, id, [&](ExcessId entry) { return usage.tree().excesses[entry].lendable; });
}

}  // namespace allot::detail
