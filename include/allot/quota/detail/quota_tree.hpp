// The tree in dense form. A pair is a (flavor, resource), and a cell is one node's figures for one pair.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/numeric/int128.h>

#include "allot/base/detail/index.hpp"
#include "allot/model/cohort_tree.hpp"
#include "allot/model/reasons.hpp"
#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

/// The terms are those of docs/rules/quota.md 4. All but `use` follow from the configuration alone. It is one cache
/// line.
struct alignas(64) Cell {
  Amount use = 0;
  Amount total = 0;  ///< For a queue, its nominal quota.
  Amount kept = 0;
  Amount lent = 0;
  Amount borrowing_limit = kUnlimited;
  Amount lending_limit = kUnlimited;
  CellId parent = kNone;  ///< The parent node's cell for the same pair.
  NodeId node = kNone;
  FlavorResourceId pair = kNone;
  ExcessId excess =
      kNone;  ///< Its entry in `QuotaTree::excesses`. None for a root, and for a pair that is used but not listed.
};

/// What a node borrows of one resource, over all flavors, and what it could lend.
struct Excess {
  Amount amount = 0;
  Amount lendable = 0;     ///< Only for a cohort.
  ExcessId above = kNone;  ///< The parent's entry for the same resource.
  ResourceId resource = kNone;
};

enum class NameId : std::uint32_t {};

struct TreeNode {
  NodeId parent = kNone;
  NodeId root = kNone;
  IdRange<CellId> cells{};              ///< Sorted by pair.
  FlavorResourceId first_pair = kNone;  ///< Set if those pairs are consecutive, as they mostly are.
  IdRange<ExcessId> excesses{};
  NodeId first_child = kNone;
  NodeId next_sibling = kNone;  ///< For a root, the next root.
  NameId name = kNone;
  double weight = 1.0;
  std::uint8_t depth = 0;
  std::uint8_t height = 0;
  bool is_queue = false;
  bool broken = false;  ///< On or under a cohort cycle. It is laid out as a tree of its own.
  std::optional<InactiveReason> inactive{};
  bool stray = false;  ///< Or vacant: it is no part of the configuration.
};

/// One resource group of a queue.
struct Group {
  Extent flavors{};        ///< In `QuotaTree::flavor_lists`.
  std::uint32_t grid = 0;  ///< In `QuotaTree::grids`: the queue's cells, a row for each flavor.
  std::uint32_t columns = 0;
};

/// A resource that a queue has quota for.
struct Covered {
  std::uint64_t order = 0;  ///< See `resource_order`.
  ResourceId resource = kNone;
  std::uint8_t group = 0;
  std::uint8_t column = 0;
};

struct QueuePolicy {
  Extent groups{};
  Extent covered{};  ///< Sorted by `order`.
  Preemption preemption{};
  Fungibility fungibility{};
  bool strict = false;
  bool has_checks = false;
  bool has_multi_cluster_check = false;
  bool usage_based = false;
  bool has_topology_flavor = false;
};

struct FlavorResource {
  FlavorId flavor = kNone;
  ResourceId resource = kNone;
};

/// Kueue visits resources by the FNV-1a hash of their names, and that order shows in its reasons for waiting.
[[nodiscard]] constexpr std::uint64_t resource_order(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return hash;
}

/// Nodes are numbered queues first, with some vacant ids for queues that are added later; then come the cohorts. Last
/// come strays: queues and cells that the configuration lacks but a restored admission uses. They last until the next
/// batch.
struct QuotaTree {
  IdVector<NodeId, TreeNode> nodes;
  IdVector<CellId, Cell> cells;
  IdVector<CellId, Amount> nominals;  ///< Beside the cells, strays apart. No decision reads it.
  IdVector<ExcessId, Excess> excesses;
  IdVector<NodeId, QueuePolicy> policies;  ///< One for each configured queue.
  std::vector<Group> groups;
  std::vector<Covered> covered;
  std::vector<FlavorId> flavor_lists;  ///< The id of a configured flavor is its position in `Configured::flavors`.
  std::vector<CellId> grids;
  IdVector<FlavorResourceId, FlavorResource> pairs;
  Names<NameId> queue_names, cohort_names;
  Names<FlavorId> flavor_names;
  Names<ResourceId> resource_names;
  NodeId first_root = kNone;
  NodeId first_added_queue{};  ///< The queues before it are numbered by name.
  NodeId first_cohort{};

  // For `update_lendable`.
  std::vector<NodeId> cohorts_top_down;
  IdVector<CellId, ExcessId> excess_of_cell;
  IdVector<CellId, Amount> cohort_potentials;
  IdVector<ExcessId, absl::int128> exact_lendable;
  bool lendable_is_stale = false;  ///< Only without fair sharing, when no decision reads it.

  [[nodiscard]] std::uint32_t queue_count() const { return size_of(policies); }
  [[nodiscard]] IdRange<NodeId> queue_ids() const { return policies.ids(); }
  [[nodiscard]] bool is_configured_queue(NodeId node) const { return policies.has(node); }

  [[nodiscard]] bool has_strays() const { return !stray_cells_.empty() || queue_names.size() > queue_count(); }

  /// For two configured queues.
  [[nodiscard]] bool name_before(NodeId a, NodeId b) const {
    return std::max(a, b) < first_added_queue ? a < b : name_of(a) < name_of(b);
  }

  /// Strays included.
  [[nodiscard]] NodeId find_queue(std::string_view name) const {
    const NodeId found{index_of(queue_names.find(name))};
    return found == kNone || is_configured_queue(found)
               ? found
               : next_id(first_cohort, cohort_names.size() + index_of(found) - queue_count());
  }
  [[nodiscard]] NodeId find_cohort(std::string_view name) const {
    const NameId found = cohort_names.find(name);
    return found == kNone ? kNone : next_id(first_cohort, index_of(found));
  }
  [[nodiscard]] const std::string& name_of(NodeId node) const {
    return (nodes[node].is_queue ? queue_names : cohort_names)[nodes[node].name];
  }
  [[nodiscard]] FlavorId flavor_id(CellId cell) const { return pairs[cells[cell].pair].flavor; }
  [[nodiscard]] const std::string& flavor_of(CellId cell) const { return flavor_names[flavor_id(cell)]; }
  [[nodiscard]] const std::string& resource_of(CellId cell) const {
    return resource_names[pairs[cells[cell].pair].resource];
  }

  /// These two walk the queues at or below `top`, depth first.
  [[nodiscard]] NodeId first_queue(NodeId top) const { return nodes[top].is_queue ? top : next_queue(top, top); }
  [[nodiscard]] NodeId next_queue(NodeId node, NodeId top) const {
    do {
      if (nodes[node].first_child != kNone) {
        node = nodes[node].first_child;
        continue;
      }
      while (node != top && nodes[node].next_sibling == kNone) node = nodes[node].parent;
      if (node == top) return kNone;
      node = nodes[node].next_sibling;
    } while (!nodes[node].is_queue);
    return node;
  }

  [[nodiscard]] FlavorResourceId find_pair(FlavorId flavor, ResourceId resource) const {
    return pair_index_.find(absl::HashOf(flavor, resource), [&](FlavorResourceId pair) {
      return pairs[pair].flavor == flavor && pairs[pair].resource == resource;
    });
  }
  [[nodiscard]] FlavorResourceId find_pair(std::string_view flavor, std::string_view resource) const {
    return find_pair(flavor_names.find(flavor), resource_names.find(resource));
  }
  FlavorResourceId intern_pair(std::string_view flavor, std::string_view resource) {
    const FlavorResource pair{flavor_names.intern(flavor), resource_names.intern(resource)};
    if (const FlavorResourceId known = find_pair(pair.flavor, pair.resource); known != kNone) return known;
    pair_index_.insert(absl::HashOf(pair.flavor, pair.resource), pairs.end_id());
    pairs.push_back(pair);
    return id_at<FlavorResourceId>(pairs.size() - 1);
  }

  [[nodiscard]] CellId find_cell(NodeId node, FlavorResourceId pair) const {
    const TreeNode& owner = nodes[node];
    const std::uint32_t offset = index_of(pair) - index_of(owner.first_pair);
    if (owner.first_pair != kNone && offset < owner.cells.count) [[likely]] {
      return next_id(owner.cells.first, offset);
    }
    return search_cell(node, pair);
  }

  [[nodiscard]] CellId find_cell(NodeId node, std::string_view flavor, std::string_view resource) const {
    const FlavorResourceId pair = find_pair(flavor, resource);
    return pair == kNone ? kNone : find_cell(node, pair);
  }

  NodeId intern_queue(std::string_view name) {
    if (const NodeId known = find_queue(name); known != kNone) return known;
    const NodeId node = nodes.end_id();
    nodes.push_back({.root = node,
                     .name = queue_names.intern(name),
                     .is_queue = true,
                     .inactive = InactiveReason::kTerminating,
                     .stray = true});
    return node;
  }

  CellId intern_cell(NodeId node, FlavorResourceId pair) {
    if (const CellId known = find_cell(node, pair); known != kNone) return known;
    const CellId parent = nodes[node].parent == kNone ? kNone : intern_cell(nodes[node].parent, pair);
    const CellId cell = cells.end_id();
    cells.push_back({.parent = parent, .node = node, .pair = pair});
    stray_index_.insert(absl::HashOf(node, pair), cell);
    stray_cells_.push_back(cell);
    return cell;
  }
  [[nodiscard]] std::span<const CellId> stray_cells() const { return stray_cells_; }

 private:
  [[nodiscard, gnu::noinline]] CellId search_cell(NodeId node, FlavorResourceId pair) const {
    const auto listed = std::span(cells).subspan(index_of(nodes[node].cells.first), nodes[node].cells.count);
    const auto found = std::partition_point(listed.begin(), listed.end(), [&](const Cell& c) { return c.pair < pair; });
    if (found != listed.end() && found->pair == pair) return static_cast<CellId>(&*found - &*cells.begin());
    if (stray_cells_.empty()) return kNone;
    return stray_index_.find(absl::HashOf(node, pair),
                             [&](CellId cell) { return cells[cell].node == node && cells[cell].pair == pair; });
  }

  Index<FlavorResourceId> pair_index_;
  Index<CellId> stray_index_;
  std::vector<CellId> stray_cells_;
};

}  // namespace allot::detail
