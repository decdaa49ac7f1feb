// Whether two workloads can bear on each other.
#pragma once

#include <optional>

#include "allot/engine/scheduler.hpp"

namespace allot::detail {

template <Domain D>
[[nodiscard]] bool same_tree(const Scheduler<D>& scheduler, const typename D::Key& a, const typename D::Key& b) {
  const std::optional<Node> first = scheduler.state().queue(scheduler.cluster_queue(a));
  const std::optional<Node> second = scheduler.state().queue(scheduler.cluster_queue(b));
  return first && second && first->root() == second->root();
}

}  // namespace allot::detail
