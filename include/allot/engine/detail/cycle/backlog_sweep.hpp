// After a retry, Kueue gives every waiting shape a turn. Once none in a group of trees can fit or preempt, all that
// those turns would do is to park them, and that can be done at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "allot/engine/detail/config_diff.hpp"
#include "allot/engine/detail/cycle/heads.hpp"
#include "allot/engine/detail/queues/request_floors.hpp"

namespace allot::detail {

template <Domain D>
class BacklogSweep {
 public:
  /// For the group of trees of `member`, between cycles. It does nothing unless it is sure.
  void run(Parts<D>& parts, NodeId member) {
    // A turn would also erase a scan memory, and a paused cycle is still to be told of retries.
    if (!parts.last_assignments.empty() || blocks_admission(parts.options())) return;
    const Seats& seats = parts.queues.seats();
    const IdRange<SeatId> group = parts.queues.group_seats(member);
    const auto next = [&](SeatId seat) { return seats.next_with_a_head(seat); };
    for (SeatId seat = next(group.first); group.contains(seat); seat = next(next_id(seat))) {
      if (!hopeless(parts, parts.queues.head_at(seat))) return;
    }
    for (SeatId seat = next(group.first); group.contains(seat); seat = next(next_id(seat))) {
      parts.queues.sweep(parts.cache(), seats.queue_at(seat));
    }
  }

 private:
  struct Backlog {
    RequestFloors<> floors;
    std::vector<ShapeGroupId> others;  // the groups that no floor speaks for; some may have gone since
    std::uint64_t revision = 0;
    std::uint64_t newest = 0;  // the `serial` of the last group looked at
    std::size_t size = 0;
    std::size_t misses = 0;
  };

  bool hopeless(Parts<D>& parts, const Head& head) {
    const PendingQueues<>& pending = parts.pending();
    const PendingQueueId queue = parts.queues.pending_id(head.queue);
    if (parts.tree().policies[head.queue].strict || parts.tree().nodes[head.queue].broken ||
        pending.sticky(queue) != kNone || pending.groups().any_irregular(queue)) {
      return false;
    }
    Backlog& backlog = backlogs_.reach(queue);
    // Shapes that have gone keep the floors down. Starting afresh costs no more than the turns that misses have cost.
    if (backlog.revision != parts.queues.figures_revision() || backlog.misses > backlog.size) {
      backlog.floors.clear();
      backlog.others.clear();
      backlog.revision = parts.queues.figures_revision();
      backlog.newest = backlog.size = backlog.misses = 0;
    }
    look_at_new_groups(parts, head.queue, backlog);
    const bool result = backlog.floors.hopeless(parts.cache(), head.queue, parts.workloads[head.workload].priority) &&
                        std::ranges::none_of(backlog.others, [&](ShapeGroupId id) {
                          return pending.groups()[id].key.queue == queue && pending.any_ready(id);
                        });
    backlog.misses += result ? 0 : 1;
    return result;
  }

  static void look_at_new_groups(Parts<D>& parts, NodeId queue, Backlog& backlog) {
    const ShapeGroups<>& groups = parts.pending().groups();
    ShapeGroupId id = groups.newest_in(parts.queues.pending_id(queue));
    const std::uint64_t known = std::exchange(backlog.newest, groups[id].serial);
    const bool places = backlog.newest > known && uses_topology(*parts.data().configured, queue);
    for (; id != kNone && groups[id].serial > known; id = groups[id].in_queue.next) {
      const PodSet<D>& pod_set = parts.workloads.shapes()[groups[id].key.shape].pod_sets[0];
      const bool plain = !places && groups[id].key.local_queue == kNone && !pod_set.min_count && !pod_set.topology;
      if (!plain || !backlog.floors.add(parts.tree(), requests_of(parts, {kNone, queue, id})))
        backlog.others.push_back(id);
      ++backlog.size;
    }
  }

  IdVector<PendingQueueId, Backlog> backlogs_;
};

}  // namespace allot::detail
