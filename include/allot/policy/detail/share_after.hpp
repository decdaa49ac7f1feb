// A node's fair share if one workload came or went. Searches and tournaments ask that far more often than they act on
// it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "allot/quota/detail/usage_overlay.hpp"

namespace allot::detail {

struct ShareAfter {
  NodeShare share{};
  bool borrows = false;  ///< One of the pairs that the workload uses.
};

struct ExcessChange {
  ExcessId entry;
  Amount amount;
};

/// The usage with some excesses changed, for `share_of` alone.
struct ChangedExcesses {
  const UsageOverlay& usage;
  std::span<const ExcessChange> changes;

  [[nodiscard]] const QuotaTree& tree() const { return usage.tree(); }
  [[nodiscard]] Amount use(CellId cell) const { return usage.use(cell); }
  [[nodiscard]] Amount excess(ExcessId entry) const {
    Amount result = usage.excess(entry);
    for (const ExcessChange& change : changes) result = change.entry == entry ? plus(result, change.amount) : result;
    return result;
  }
};

template <bool kComes, class Amounts>
[[nodiscard, gnu::noinline]] ShareAfter share_by_trying(UsageOverlay& usage, NodeId node, const Amounts& amounts) {
  const UsageOverlay::Mark mark = usage.mark();
  kComes ? usage.add(amounts) : usage.remove(amounts);
  const ShareAfter result{share_of(usage, node), std::ranges::any_of(amounts, [&](const auto& used) {
                            return used.amount > 0 &&
                                   borrows(usage, usage.tree().find_cell(node, usage.tree().cells[used.cell].pair));
                          })};
  usage.roll_back(mark);
  return result;
}

/// `share_after`, with room in `changes` for one of each amount.
template <bool kComes, class Amounts>
[[nodiscard, gnu::always_inline]] inline ShareAfter share_by_walking(UsageOverlay& usage, NodeId node,
                                                                     const Amounts& amounts,
                                                                     std::span<ExcessChange> changes) {
  bool borrows = false;
  auto used = amounts.begin();
  for (ExcessChange& found : changes) {
    Amount change = kComes ? used->amount : -used->amount;
    for (CellId id = used->cell;;) {
      const Cell& cell = usage.tree().cells[id];
      const Amount before = usage.use(id);
      if (static_cast<std::uint64_t>(before | used->amount) >> 60U != 0) [[unlikely]] {
        return share_by_trying<kComes>(usage, node, amounts);
      }
      const Amount now = before + change;
      if (cell.node == node) {
        borrows |= used->amount > 0 && now > cell.total;
        found = {cell.excess, std::max(now, cell.total) - std::max(before, cell.total)};
        break;
      }
      change = std::max(now, cell.kept) - std::max(before, cell.kept);
      id = cell.parent;
    }
    ++used;
  }
  return {share_of(ChangedExcesses{usage, changes}, node), borrows};
}

/// `amounts` are of a queue at or below `node`, which is no root, and no two are of one cell. Each then travels up by
/// itself, and nothing need be written.
template <bool kComes, class Amounts>
[[nodiscard, gnu::flatten]] ShareAfter share_after(UsageOverlay& usage, NodeId node, const Amounts& amounts) {
  std::array<ExcessChange, 8> changes;
  // Most questions are about one pair, and then the loops fold away.
  if (amounts.size() == 1) return share_by_walking<kComes>(usage, node, amounts, {changes.data(), 1});
  return amounts.size() <= changes.size()
             ? share_by_walking<kComes>(usage, node, amounts, {changes.data(), amounts.size()})
             : share_by_trying<kComes>(usage, node, amounts);
}

}  // namespace allot::detail
