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

#include "allot/base/detail/index.hpp"
#include "allot/model/cohort_tree.hpp"
#include "allot/model/reasons.hpp"

namespace allot::detail {

/// A run of elements in one of the layout's arrays.
struct Run {
  Id first = 0;
  Id count = 0;

  [[nodiscard]] Id end() const { return first + count; }
  template <class Array>
  [[nodiscard]] auto of(Array& array) const {
    return std::span(std::to_address(array.begin()) + first, count);
  }
};

/// The terms are those of docs/rules/quota.md 4. All but `use` follow from the configuration alone. It is one cache
/// line.
struct alignas(64) Cell {
  Amount use = 0;
  Amount total = 0;  ///< For a queue, its nominal quota.
  Amount kept = 0;
  Amount lent = 0;
  Amount borrowing_limit = kUnlimited;
  Amount potential = 0;
  Id parent = kNone;  ///< The parent node's cell for the same pair.
  Id node = kNone;
  Id pair = kNone;
  Id excess = kNone;  ///< Its entry in `Layout::excesses`. None for a root, and for a pair that is used but not listed.
};

/// What a node borrows of one resource, over all flavors, and what its parent could lend.
struct Excess {
  Amount amount = 0;
  Amount lendable = 0;
};

struct TreeNode {
  Id parent = kNone;
  Id root = kNone;
  Run cells{};            ///< Sorted by pair.
  Id first_pair = kNone;  ///< Set if those pairs are consecutive, as they mostly are.
  Run excesses{};
  Id first_child = kNone;
  Id next_sibling = kNone;
  Id name = kNone;
  double weight = 1.0;
  std::uint8_t depth = 0;
  std::uint8_t height = 0;
  bool is_queue = false;
  bool broken = false;  ///< On or under a cohort cycle. It is laid out as a tree of its own.
  std::optional<InactiveReason> inactive{};
};

/// One resource group of a queue.
struct Group {
  Run flavors{};  ///< In `Layout::flavor_lists`.
  Id grid = 0;    ///< In `Layout::grids`: the queue's cells, a row for each flavor.
  Id columns = 0;
};

/// A resource that a queue has quota for.
struct Covered {
  std::uint64_t order = 0;  ///< See `resource_order`.
  Id resource = kNone;
  std::uint8_t group = 0;
  std::uint8_t column = 0;
};

struct QueuePolicy {
  Run groups{};
  Run covered{};  ///< Sorted by `order`.
  Preemption preemption{};
  Fungibility fungibility{};
  bool strict = false;
  bool has_checks = false;
  bool has_multi_cluster_check = false;
};

struct Pair {
  Id flavor = kNone;
  Id resource = kNone;
};

/// Kueue visits resources by the FNV-1a hash of their names, and that order shows in its reasons for waiting.
[[nodiscard]] constexpr std::uint64_t resource_order(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return hash;
}

/// Nodes are numbered queues first, by name, so that ties by id are ties by name; then come the cohorts. Last come
/// strays: queues and cells that the configuration lacks but a restored admission uses. They last until the next batch.
struct Layout {
  std::vector<TreeNode> nodes;
  std::vector<Cell> cells;
  std::vector<Amount> nominals;  ///< Beside the cells, strays apart. No decision reads it.
  std::vector<Excess> excesses;
  std::vector<QueuePolicy> policies;  ///< One for each configured queue.
  std::vector<Group> groups;
  std::vector<Covered> covered;
  std::vector<Id> flavor_lists;  ///< The id of a configured flavor is its position in the catalog.
  std::vector<Id> grids;
  std::vector<Pair> pairs;
  Names queue_names, cohort_names, flavor_names, resource_names;

  [[nodiscard]] Id queue_count() const { return size_of(policies); }

  /// Strays included.
  [[nodiscard]] Id find_queue(std::string_view name) const {
    const Id found = queue_names.find(name);
    return found == kNone || found < queue_count() ? found : found + cohort_names.size();
  }
  [[nodiscard]] Id find_cohort(std::string_view name) const {
    const Id found = cohort_names.find(name);
    return found == kNone ? kNone : queue_count() + found;
  }
  [[nodiscard]] const std::string& name_of(Id node) const {
    return (nodes[node].is_queue ? queue_names : cohort_names)[nodes[node].name];
  }
  [[nodiscard]] const std::string& flavor_of(Id cell) const { return flavor_names[pairs[cells[cell].pair].flavor]; }
  [[nodiscard]] const std::string& resource_of(Id cell) const {
    return resource_names[pairs[cells[cell].pair].resource];
  }

  /// These two walk the queues at or below `top`, depth first.
  [[nodiscard]] Id first_queue(Id top) const { return nodes[top].is_queue ? top : next_queue(top, top); }
  [[nodiscard]] Id next_queue(Id node, Id top) const {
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

  [[nodiscard]] Id find_pair(Id flavor, Id resource) const {
    return pair_index_.find(absl::HashOf(flavor, resource),
                            [&](Id pair) { return pairs[pair].flavor == flavor && pairs[pair].resource == resource; });
  }
  [[nodiscard]] Id find_pair(std::string_view flavor, std::string_view resource) const {
    return find_pair(flavor_names.find(flavor), resource_names.find(resource));
  }
  Id intern_pair(std::string_view flavor, std::string_view resource) {
    const Pair pair{flavor_names.intern(flavor), resource_names.intern(resource)};
    if (const Id known = find_pair(pair.flavor, pair.resource); known != kNone) return known;
    pair_index_.insert(absl::HashOf(pair.flavor, pair.resource), size_of(pairs));
    pairs.push_back(pair);
    return size_of(pairs) - 1;
  }

  [[nodiscard]] Id find_cell(Id node, Id pair) const {
    const TreeNode& owner = nodes[node];
    if (owner.first_pair != kNone && pair - owner.first_pair < owner.cells.count) [[likely]] {
      return owner.cells.first + (pair - owner.first_pair);
    }
    return search_cell(node, pair);
  }

  Id intern_queue(std::string_view name) {
    if (const Id known = find_queue(name); known != kNone) return known;
    const Id node = size_of(nodes);
    nodes.push_back(
        {.root = node, .name = queue_names.intern(name), .is_queue = true, .inactive = InactiveReason::kTerminating});
    return node;
  }

  Id intern_cell(Id node, Id pair) {
    if (const Id known = find_cell(node, pair); known != kNone) return known;
    const Id parent = nodes[node].parent == kNone ? kNone : intern_cell(nodes[node].parent, pair);
    const Id cell = size_of(cells);
    cells.push_back(
        {.potential = parent == kNone ? 0 : cells[parent].potential, .parent = parent, .node = node, .pair = pair});
    stray_index_.insert(absl::HashOf(node, pair), cell);
    stray_cells_.push_back(cell);
    return cell;
  }
  [[nodiscard]] std::span<const Id> stray_cells() const { return stray_cells_; }

 private:
  [[nodiscard, gnu::noinline]] Id search_cell(Id node, Id pair) const {
    const auto listed = nodes[node].cells.of(cells);
    const auto found = std::partition_point(listed.begin(), listed.end(), [&](const Cell& c) { return c.pair < pair; });
    if (found != listed.end() && found->pair == pair)
      return nodes[node].cells.first + static_cast<Id>(found - listed.begin());
    if (stray_cells_.empty()) return kNone;
    return stray_index_.find(absl::HashOf(node, pair),
                             [&](Id cell) { return cells[cell].node == node && cells[cell].pair == pair; });
  }

  Index pair_index_;
  Index stray_index_;
  std::vector<Id> stray_cells_;
};

}  // namespace allot::detail
