// Which ClusterQueue a workload belongs to.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "allot/engine/scheduler.hpp"

namespace allot::detail {

/// Reading the LocalQueues copies the whole configuration, so they are read at first need and kept.
template <Domain D>
class QueueFinder {
 public:
  explicit QueueFinder(const Scheduler<D>& scheduler) : scheduler_(&scheduler) {}

  /// The one that it holds quota in, or else the one that it asks for. Empty if its LocalQueue is missing.
  [[nodiscard]] std::string queue_of(const typename D::Key& key) {
    if (const auto running = scheduler_->state().running(key)) return std::string(running->queue().name());
    const std::optional<Workload<D>> workload = scheduler_->workload(key);
    if (!workload || !workload->queue.empty()) return workload ? workload->queue : std::string();
    const std::pair name(workload->ns, workload->local_queue);
    if (!targets_.contains(name)) {
      for (const LocalQueue& queue : scheduler_->configuration().local_queues) {
        targets_[{queue.ns, queue.name}] = queue.cluster_queue;
      }
    }
    const auto found = targets_.find(name);
    return found == targets_.end() ? std::string() : found->second;
  }

  [[nodiscard]] bool same_tree(const typename D::Key& a, const typename D::Key& b) {
    const std::optional<Node> first = scheduler_->state().queue(queue_of(a));
    const std::optional<Node> second = scheduler_->state().queue(queue_of(b));
    return first && second && first->root() == second->root();
  }

  /// A LocalQueue may have been created again for another queue. Returns how many it had read.
  std::size_t forget() { return std::exchange(targets_, {}).size(); }

 private:
  const Scheduler<D>* scheduler_;
  std::map<std::pair<std::string, std::string>, std::string> targets_;
};

}  // namespace allot::detail
