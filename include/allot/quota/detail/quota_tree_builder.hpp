// Works out all that depends on the configuration alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/model/detail/validate_tree.hpp"
#include "allot/model/options.hpp"
#include "allot/quota/detail/configured.hpp"
#include "allot/quota/detail/lendable.hpp"
#include "allot/quota/detail/queue_tables.hpp"
#include "allot/quota/detail/quota_tree.hpp"

namespace allot::detail {

template <class = Lazy>
class QuotaTreeBuilder {
 public:
  template <Domain D>
  [[nodiscard]] static Result<QuotaTree> build(const Configured<D>& configured, const Options& options = {}) {
    QuotaTreeBuilder builder;
    for (const FlavorId flavor : configured.flavors.ids()) {
      builder.tree_.flavor_names.intern(configured.flavors[flavor].name);
    }
    for (const NodeId position : configured.queues.ids()) {
      const ClusterQueue<D>& queue = configured.queues[position];
      builder.add_node(queue.name, queue.cohort, &queue.resource_groups, queue.weight, true).inactive =
          configured.queues.leaving(position) ? InactiveReason::kTerminating
                                              : why_inactive(configured, queue, options.skip_placement);
      builder.tree_.policies.push_back(policy_of(configured, queue));
    }
    builder.leave_vacancies(configured.queues.by_name());
    for (const ObjectId position : configured.cohorts.ids()) {
      const Cohort& cohort = configured.cohorts[position];
      builder.add_node(cohort.name, cohort.parent, &cohort.resource_groups, cohort.weight, false);
    }
    return builder.finish();
  }

 private:
  struct Source {
    std::string_view parent;
    const std::vector<ResourceGroup>* groups;  // null for an implicit cohort
    Extent own{};                              // in `own_`
  };

  TreeNode& add_node(std::string_view name, std::string_view parent, const std::vector<ResourceGroup>* groups,
                     double weight, bool is_queue) {
    sources_.push_back({parent, groups});
    const NameId name_id = (is_queue ? tree_.queue_names : tree_.cohort_names).intern(name);
    return tree_.nodes.emplace_back(TreeNode{.name = name_id, .weight = weight, .is_queue = is_queue});
  }

  // A queue that is added later takes one of these ids, and the tree need not be built anew. In proportion to the
  // queues, so that the builds that are needed all the same cost a constant for each.
  void leave_vacancies(std::span<const NodeId> queues_by_name) {
    queues_by_name_ = queues_by_name;
    if (std::ranges::is_sorted(queues_by_name)) tree_.first_added_queue = tree_.nodes.end_id();
    vacancies_ = tree_.nodes.size() / 4 + 1;
    for (std::size_t left = vacancies_; left > 0; --left) {
      tree_.nodes.push_back({.root = tree_.nodes.end_id(), .inactive = InactiveReason::kTerminating, .stray = true});
      sources_.push_back({{}, nullptr});
    }
    tree_.first_cohort = tree_.nodes.end_id();
  }

  Result<QuotaTree> finish() {
    link_parents();
    if (tree_.nodes.size() - vacancies_ > kMaxNodes) return past_limit("queues", "queues and cohorts", kMaxNodes);
    if (auto result = order_top_down(); !result) return result.error();
    const std::size_t cells = count_cells();
    if (cells > kMaxCells) return past_limit("queues", "quota cells", kMaxCells);
    tree_.cells.reserve(cells);
    for (std::size_t left = top_down_.size(); left > 0; --left) sum_up(top_down_[left - 1]);
    IdVector<ResourceId, ExcessId> latest(tree_.resource_names.size(), kNone);
    for (const NodeId node : top_down_) {
      lay_out_excesses(tree_, tree_.nodes[node], latest);
      if (tree_.nodes[node].is_queue) continue;
      tree_.cohorts_top_down.push_back(node);
      update_lendable(tree_, node);
    }
    for (const NodeId queue : tree_.queue_ids()) lay_out_groups(tree_, queue, *sources_[queue].groups);
    return std::move(tree_);
  }

  // Without making any. It stops once they are past the limit, and notes each node's own pairs for `sum_up`.
  std::size_t count_cells() {
    std::size_t count = 0;
    IdVector<NodeId, std::vector<FlavorResourceId>> below(tree_.nodes.size());
    for (std::size_t left = top_down_.size(); left > 0 && count <= kMaxCells; --left) {
      const NodeId node = top_down_[left - 1];
      std::vector<FlavorResourceId> pairs = std::move(below[node]);
      Source& source = sources_[node];
      source.own.first = size_of(own_);
      if (source.groups != nullptr) {
        for_each_quota(*source.groups, [&](const std::string& flavor, const Quota& quota) {
          own_.push_back({pairs.emplace_back(tree_.intern_pair(flavor, quota.resource)), kNone, &quota});
        });
      }
      source.own.count = size_of(own_) - source.own.first;
      if (!std::ranges::is_sorted(pairs)) std::ranges::sort(pairs);
      pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
      count += pairs.size();
      const NodeId parent = tree_.nodes[node].parent;
      if (parent != kNone) below[parent].insert(below[parent].end(), pairs.begin(), pairs.end());
    }
    return count;
  }

  // Queues by name, then cohorts.
  [[nodiscard]] NodeId listed_at(std::size_t place) const {
    return place < queues_by_name_.size() ? queues_by_name_[place] : id_at<NodeId>(place);
  }

  void link_parents() {
    for (std::size_t left = sources_.size(); left > 0; --left) {
      const NodeId node = listed_at(left - 1);
      const std::string_view name = sources_[node].parent;
      if (name.empty()) continue;
      if (tree_.find_cohort(name) == kNone) add_node(name, "", nullptr, 1.0, false);
      const NodeId parent = tree_.nodes[node].parent = tree_.find_cohort(name);
      tree_.nodes[node].next_sibling = std::exchange(tree_.nodes[parent].first_child, node);
    }
  }

  // What cannot be reached from a root is on or under a cycle.
  Result<> order_top_down() {
    auto& nodes = tree_.nodes;
    for (const NodeId node : nodes.ids()) {
      if (nodes[node].parent == kNone && !nodes[node].stray) top_down_.push_back(nodes[node].root = node);
    }
    for (std::size_t next = 0; next < top_down_.size(); ++next) {
      const TreeNode& parent = nodes[top_down_[next]];
      if (!parent.is_queue && parent.depth == kMaxDepth) {
        Error error = past_limit("cohorts", "levels of cohorts", kMaxDepth);
        error.message = in_quotes(tree_.name_of(top_down_[next])) + " " + error.message;
        return error;
      }
      for (NodeId child = parent.first_child; child != kNone; child = nodes[child].next_sibling) {
        nodes[child].root = parent.root;
        nodes[child].depth = static_cast<std::uint8_t>(parent.depth + 1);
        top_down_.push_back(child);
      }
    }
    for (const NodeId node : nodes.ids()) {
      if (nodes[node].root != kNone) continue;
      nodes[node].broken = true;
      nodes[node].parent = nodes[node].first_child = nodes[node].next_sibling = kNone;
      top_down_.push_back(nodes[node].root = node);
    }
    NodeId* link = &tree_.first_root;
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      const NodeId node = listed_at(place);
      if (nodes[node].parent != kNone || nodes[node].stray) continue;
      *link = node;
      link = &nodes[node].next_sibling;
    }
    return {};
  }

  // A cell for each pair that the node or a child has.
  void sum_up(NodeId id) {
    TreeNode& node = tree_.nodes[id];
    auto& cells = tree_.cells;
    const auto own = sources_[id].own.of(own_);
    parts_.assign(own.begin(), own.end());
    for (NodeId child = node.first_child; child != kNone; child = tree_.nodes[child].next_sibling) {
      const TreeNode& below = tree_.nodes[child];
      if (!below.inactive) node.height = std::max(node.height, static_cast<std::uint8_t>(below.height + 1));
      for (const CellId cell : below.cells) parts_.push_back({cells[cell].pair, cell, nullptr});
    }
    std::sort(parts_.begin(), parts_.end(), [](const Part& a, const Part& b) { return a.pair < b.pair; });

    node.cells.first = cells.end_id();
    for (auto part = parts_.begin(); part != parts_.end();) {
      Cell cell{.node = id, .pair = part->pair};
      Amount& nominal = tree_.nominals.emplace_back();

      for (; part != parts_.end() && part->pair == cell.pair; ++part) {
        if (part->own != nullptr) {
          nominal = part->own->nominal;
          cell.total = plus(cell.total, nominal);
          cell.borrowing_limit = part->own->borrowing_limit.value_or(kUnlimited);
          cell.lending_limit = part->own->lending_limit.value_or(kUnlimited);
        } else {
          cell.total = plus(cell.total, cells[part->child_cell].lent);
          cells[part->child_cell].parent = cells.end_id();
        }
      }
      split_total(cell);
      cells.push_back(cell);
    }
    close_cells(tree_, node);
  }

  // One contribution to a cell: the node's own quota, or a child's cell.
  struct Part {
    FlavorResourceId pair;
    CellId child_cell;
    const Quota* own;
  };

  QuotaTree tree_;
  IdVector<NodeId, Source> sources_;
  std::vector<NodeId> top_down_;
  std::vector<Part> parts_;
  std::vector<Part> own_;
  std::size_t vacancies_ = 0;
  std::span<const NodeId> queues_by_name_;
};

}  // namespace allot::detail
