// Trees that share capacity, and so have their turns together.
#pragma once

#include <utility>

#include "allot/engine/detail/ids.hpp"

namespace allot::detail {

/// A tree goes by its root, and is a group of its own until it is joined.
class TreeGroups {
 public:
  /// The root that stands for the group.
  [[nodiscard]] NodeId group_of(NodeId root) const { return members_.has(root) ? members_[root].group : root; }

  /// Visits the roots of its group, beginning with `first`.
  template <class Visit>
  void for_each_root(NodeId first, const Visit& visit) const {
    NodeId root = first;
    do {
      visit(root);
    } while (members_.has(root) && (root = members_[root].next) != first);
  }

  /// It costs by the size of the second group.
  void join(NodeId first, NodeId second) {
    while (!members_.has(first) || !members_.has(second)) members_.push_back({members_.end_id(), members_.end_id()});
    const NodeId group = members_[first].group;
    if (members_[second].group == group) return;
    for (NodeId root = second; members_[root].group != group; root = members_[root].next) members_[root].group = group;
    std::swap(members_[first].next, members_[second].next);
  }

 private:
  struct Member {
    NodeId group;
    NodeId next;  // in a ring
  };
  IdVector<NodeId, Member> members_;
};

}  // namespace allot::detail
