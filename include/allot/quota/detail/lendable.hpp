// What a cohort could lend of a resource: the sum of its potentials over all the tree's pairs of that resource.
//
// For a pair without a cell its potential is its parent's, so the sum is the parent's sum, corrected by the cells that
// it does have.
#pragma once

#include <algorithm>

#include <absl/numeric/int128.h>

#include "allot/quota/detail/arithmetic.hpp"

namespace allot::detail {

[[nodiscard]] inline Amount saturate(absl::int128 sum) {
  return sum >= kUnlimited ? kUnlimited : static_cast<Amount>(sum);
}

/// Stores it, from its parent's.
inline void update_lendable(QuotaTree& tree, NodeId cohort) {
  const TreeNode& node = tree.nodes[cohort];
  for (const ExcessId entry : node.excesses) {
    const ExcessId above = tree.excesses[entry].above;
    tree.exact_lendable.reach(entry) = above == kNone ? 0 : absl::int128(tree.exact_lendable[above]);
  }
  for (const CellId id : node.cells) {
    const Cell& cell = tree.cells[id];
    const Amount above = cell.parent == kNone ? 0 : tree.cohort_potentials[cell.parent];
    const Amount own =
        cell.parent == kNone ? cell.total : std::min(plus(cell.kept, above), plus(cell.total, cell.borrowing_limit));
    tree.cohort_potentials.reach(id) = own;
    tree.exact_lendable[tree.excess_of_cell[id]] += absl::int128(own) - above;
  }
  for (const ExcessId entry : node.excesses) tree.excesses[entry].lendable = saturate(tree.exact_lendable[entry]);
}

/// Works it out afresh.
[[nodiscard]] inline Amount find_lendable(const QuotaTree& tree, NodeId cohort, ResourceId resource) {
  absl::int128 sum = 0;
  for (; cohort != kNone; cohort = tree.nodes[cohort].parent) {
    for (const CellId id : tree.nodes[cohort].cells) {
      const Cell& cell = tree.cells[id];
      if (tree.pairs[cell.pair].resource != resource) continue;
      sum += absl::int128(potential(tree, id)) - (cell.parent == kNone ? 0 : potential(tree, cell.parent));
    }
  }
  return saturate(sum);
}

}  // namespace allot::detail
