// For `no_repeated_preemption`. There are only so many pairs of workloads, so if one evicts another once in a period
// in which their tree is left alone, the tree's preemptions must come to an end.
#pragma once

#include <cstdint>

#include "allot/engine/detail/ids.hpp"

namespace allot::detail {

/// Numbers the periods of each tree, by its root. No number comes twice for a tree.
class CalmPeriods {
 public:
  [[nodiscard]] std::uint64_t current(NodeId root) const {
    return since_.has(root) && since_[root] > all_since_ ? since_[root] : all_since_;
  }
  void disturb(NodeId root) { since_.reach(root) = ++disturbances_; }
  void disturb_all() { all_since_ = ++disturbances_; }

 private:
  IdVector<NodeId, std::uint64_t> since_;
  std::uint64_t all_since_ = 0;
  std::uint64_t disturbances_ = 0;
};

}  // namespace allot::detail
