// Reading the tree: a queue or cohort, and the pure functions of its quota.
#pragma once

#include <algorithm>
#include <cassert>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "allot/quota/detail/state_data.hpp"

namespace allot {

/// One node's figures for one resource on one flavor. docs/rules/quota.md 4 has the formulas.
struct QuotaFigures {
  std::string_view flavor{};
  std::string_view resource{};
  Amount nominal = 0;    ///< Its own quota.
  Amount subtree = 0;    ///< That, plus what its children lend to it.
  Amount kept = 0;       ///< The part of `subtree` that a lending limit keeps from others.
  Amount used = 0;       ///< For a cohort, what its children use beyond what they keep.
  Amount borrowed = 0;   ///< `used` above `subtree`.
  Amount available = 0;  ///< What it could take now, borrowing included.
  Amount potential = 0;  ///< What it could take if nothing ran.
  std::optional<Amount> borrowing_limit{};
};

/// A weighted dominant share: the higher, the sooner a borrower is preempted and the later it is served.
class Share {
 public:
  /// Thousandths of what the parent can lend, divided by the weight. Infinite for a borrower of weight 0.
  [[nodiscard]] double value() const { return inner_.value; }
  [[nodiscard]] bool borrowing() const { return inner_.borrowing; }

  friend std::partial_ordering operator<=>(const Share& a, const Share& b) { return a.inner_ <=> b.inner_; }
  friend bool operator==(const Share& a, const Share& b) { return a.inner_ == b.inner_; }

 private:
  friend detail::Access;
  detail::NodeShare inner_;
};

/// A queue or a cohort of a `State`. It is a view: valid until the state's configuration changes or the state moves.
/// A build with assertions stops at a read after such a change.
class Node {
 public:
  [[nodiscard]] std::string_view name() const { return tree().name_of(inner_.id); }
  [[nodiscard]] bool is_queue() const { return node().is_queue; }
  [[nodiscard]] double weight() const { return node().weight; }
  [[nodiscard]] std::optional<InactiveReason> inactive() const { return node().inactive; }

  /// On or under a cycle of cohorts. Such a node has no parent or children here, and admits nothing.
  [[nodiscard]] bool under_cycle() const { return node().broken; }

  [[nodiscard]] std::optional<Node> parent() const {
    return node().parent == detail::kNone ? std::nullopt : std::optional(Node(inner_.cache, node().parent));
  }
  [[nodiscard]] Node root() const { return {inner_.cache, node().root}; }

  /// For each pair that is listed or used in its subtree, by flavor and resource.
  template <class = detail::Lazy>
  [[nodiscard]] std::vector<QuotaFigures> quotas() const {
    std::vector<QuotaFigures> result;
    for (const detail::CellId cell : node().cells) result.push_back(figures(cell));
    for (const detail::CellId cell : tree().stray_cells()) {
      if (tree().cells[cell].node == inner_.id && tree().cells[cell].use > 0) result.push_back(figures(cell));
    }
    std::sort(result.begin(), result.end(), [](const QuotaFigures& a, const QuotaFigures& b) {
      return std::tie(a.flavor, a.resource) < std::tie(b.flavor, b.resource);
    });
    return result;
  }

  [[nodiscard]] std::optional<QuotaFigures> quota(std::string_view flavor, std::string_view resource) const {
    const detail::CellId cell = tree().find_cell(inner_.id, flavor, resource);
    return cell == detail::kNone ? std::nullopt : std::optional(figures(cell));
  }

  friend bool operator==(const Node& a, const Node& b) {
    return a.inner_.cache == b.inner_.cache && a.inner_.id == b.inner_.id;
  }

 private:
  friend detail::Access;
  struct Inner {
    const detail::QuotaCache* cache;
    detail::NodeId id;
  };

  Node(const detail::QuotaCache* cache, detail::NodeId id) : inner_{cache, id}, revision_(cache->revision()) {}

  [[nodiscard]] const detail::QuotaTree& tree() const {
    assert(revision_ == inner_.cache->revision() && "a Node is read after the configuration has changed");
    return inner_.cache->tree();
  }
  [[nodiscard]] const Inner& checked() const {
    static_cast<void>(tree());
    return inner_;
  }
  [[nodiscard]] const detail::TreeNode& node() const { return tree().nodes[inner_.id]; }

  [[nodiscard]] QuotaFigures figures(detail::CellId id) const {
    const detail::Cell& cell = tree().cells[id];
    return {.flavor = tree().flavor_of(id),
            .resource = tree().resource_of(id),
            .nominal = tree().nominals.has(id) ? tree().nominals[id] : 0,
            .subtree = cell.total,
            .kept = cell.kept,
            .used = cell.use,
            .borrowed = cell.parent == detail::kNone ? 0 : detail::surplus(cell.use, cell.total),
            .available = node().broken ? 0 : detail::available(*inner_.cache, id),
            .potential = node().broken ? 0 : detail::potential(tree(), id),
            .borrowing_limit = cell.borrowing_limit == kUnlimited ? std::nullopt : std::optional(cell.borrowing_limit)};
  }

  Inner inner_;
  [[maybe_unused]] std::uint64_t revision_;
};

/// What the node could take now, borrowing included. It is 0 for a pair that the node does not have.
[[nodiscard]] inline Amount available(const Node& node, std::string_view flavor, std::string_view resource) {
  const auto& inner = detail::Access::checked(node);
  const detail::CellId cell = inner.cache->tree().find_cell(inner.id, flavor, resource);
  return cell == detail::kNone || node.under_cycle() ? 0 : detail::available(*inner.cache, cell);
}

/// The height of the lowest node whose subtree quota has room for `extra` more, or else of the root. A queue's own
/// height is 0. Absent for a pair that the node does not have.
[[nodiscard]] inline std::optional<int> borrowing_height(const Node& node, std::string_view flavor,
                                                         std::string_view resource, Amount extra) {
  const auto& inner = detail::Access::checked(node);
  const detail::CellId cell = inner.cache->tree().find_cell(inner.id, flavor, resource);
  return cell == detail::kNone
             ? std::nullopt
             : std::optional(detail::height_at(inner.cache->tree(), detail::source_of(*inner.cache, cell, extra)));
}

/// It does not matter whether fair sharing is on.
[[nodiscard]] inline Share fair_share(const Node& node) {
  const auto& inner = detail::Access::checked(node);
  Share share;
  detail::Access::inner(share) = detail::share_of(*inner.cache, inner.id, [&](detail::ExcessId entry) {
    const detail::QuotaTree& tree = inner.cache->tree();
    const detail::Excess& above = tree.excesses[entry];
    return tree.lendable_is_stale ? detail::find_lendable(tree, tree.nodes[inner.id].parent, above.resource)
                                  : above.lendable;
  });
  return share;
}

}  // namespace allot
