// The ready and the parked workloads of every ClusterQueue, in order (docs/rules/cycle.md 1, 6 and 7).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "allot/base/detail/pairing_heap.hpp"
#include "allot/base/detail/prefetch.hpp"
#include "allot/engine/detail/queues/queue_order.hpp"
#include "allot/engine/detail/queues/shape_groups.hpp"
#include "allot/quota/detail/quota_cache.hpp"

namespace allot::detail {

/// A workload that is about to have its turn.
struct Head {
  WorkloadId workload = kNone;
  NodeId queue = kNone;
  ShapeGroupId group = kNone;
};

/// Where and how a workload waits.
struct QueuePlace {
  ShapeGroupId group = kNone;
  Time queued_at{};
  bool ready = false;
  bool stuck = false;  ///< A retry must leave it parked.
};

/// Parking a shape and retrying it each meld two heaps, and touch no workload. So a workload cannot carry its own
/// mark: it is ready or parked by whichever came later, its own placing or the last move of its lane.
///
/// A whole queue is parked and retried in the same way, by melding heaps of lanes. A group of such a queue is blocked
/// in earnest only when something touches it.
///
/// A group has two lanes, the second for the stuck. The cache that the members take has the uids, which break ties.
template <class = Lazy>
class PendingQueues {
 public:
  PendingQueueId open() { return queues_.acquire(); }
  /// The queue must have no workloads left.
  void close(const QuotaCache& cache, PendingQueueId queue) {
    retry(cache, queue);
    queues_[queue] = {};
    queues_.release(queue);
  }

  /// Before a workload's id is used in any other call.
  void make_room_for(WorkloadId id) { entries_.reach(id); }

  [[nodiscard]] bool contains(WorkloadId id) const { return entries_[id].lane != kNone; }
  // These require a workload that it contains.
  [[nodiscard]] bool ready(WorkloadId id) const { return ready(entries_[id]) && !swept(entries_[id].lane); }
  [[nodiscard]] bool stuck(WorkloadId id) const { return index_of(entries_[id].lane) % 2 != 0; }
  [[nodiscard]] Time queued_at(WorkloadId id) const { return entries_[id].queued_at; }
  [[nodiscard]] ShapeGroupId group_of(WorkloadId id) const { return group_of(entries_[id].lane); }
  [[nodiscard]] PendingQueueId queue_of(WorkloadId id) const { return lanes_[entries_[id].lane].queue; }

  [[nodiscard]] bool parked(WorkloadId id) const { return contains(id) && !ready(id); }
  [[nodiscard]] bool any_ready(PendingQueueId queue) const { return !queues_[queue].lanes.empty(); }
  [[nodiscard]] bool awaits_retry(PendingQueueId queue) const {
    return queues_[queue].first_parked != kNone || !queues_[queue].swept.empty();
  }

  [[nodiscard]] bool any_ready(ShapeGroupId group) const {
    return !swept(lane_of(group, false)) &&
           (lanes_[lane_of(group, false)].first != kNone || lanes_[lane_of(group, true)].first != kNone);
  }
  /// Why its workloads are parked without a turn, if they are.
  [[nodiscard]] std::optional<WaitReason> blocked(ShapeGroupId group) const {
    return swept(lane_of(group, false)) ? WaitReason::kWaitingForQuota : groups_[group].blocked;
  }

  [[nodiscard]] WorkloadId sticky(PendingQueueId queue) const { return queues_[queue].sticky; }
  void set_sticky(PendingQueueId queue, WorkloadId id) { queues_[queue].sticky = id; }

  ShapeGroups<>& groups() { return groups_; }
  [[nodiscard]] const ShapeGroups<>& groups() const { return groups_; }

  /// Calls `retain(shape)` for each group that it makes. `usage` is that of the key's LocalQueue.
  template <class Retain>
  ShapeGroupId group_for(const ShapeKey& key, double usage, ShapeGroupId guess, const Retain& retain) {
    return groups_.find_or_add(key, guess, [&](ShapeGroupId id) {
      for (const LaneId lane : {lane_of(id, true), lane_of(id, false)}) {
        lanes_.reach(lane) = {groups_[id].key.local_queue == kNone ? 0 : usage, key.priority, key.queue};
      }
      groups_[id].blocked = groups_[groups_.whole(id)].blocked;
      if (groups_[id].blocked) await_retry(id);
      retain(key.shape);
    });
  }

  /// Puts a workload in, or moves it.
  void place(const QuotaCache& cache, WorkloadId id, const QueuePlace& where) {
    unsweep(cache, where.group);
    ++groups_[where.group].users;
    PendingEntry& entry = entries_[id];
    if (entry.lane != kNone) take_out_to_move(cache, id);
    entry = {.queued_at = where.queued_at, .stamp = stamp(where.ready), .lane = lane_of(where.group, where.stuck)};
    Lane& lane = lanes_[entry.lane];
    (where.ready ? lane.ready : lane.parked).push(id, EntryOrder{this, &cache});
    if (where.ready) {
      reposition(cache, entry.lane);
    } else if (!where.stuck) {
      await_retry(where.group);
    }
  }

  void remove(const QuotaCache& cache, WorkloadId id) {
    if (WorkloadId& marked = queues_[queue_of(id)].sticky; marked == id) marked = kNone;
    take_out(cache, id);
  }

  /// Parks every ready workload of a shape, and has `blocked` say so until the next retry.
  void block(const QuotaCache& cache, ShapeGroupId group, WaitReason reason) {
    unsweep(cache, group);
    const ShapeGroupId whole = groups_.whole(group);
    block_one(cache, whole, reason);
    groups_.for_each_part(whole, [&](ShapeGroupId part) { block_one(cache, part, reason); });
  }

  /// Blocks every shape that has a ready workload, for want of quota, in constant time. No ready workload may be stuck,
  /// or in a part of a group.
  void sweep(const QuotaCache& cache, PendingQueueId id) {
    PendingQueue& queue = queues_[id];
    queue.swept.absorb(queue.lanes, LaneOrder{this, &cache});
    queue.swept_at = stamp(false);
    ever_swept_ = true;
  }

  /// Visits only the groups that were parked in since the last retry.
  void retry(const QuotaCache& cache, PendingQueueId queue) {
    if (std::exchange(queues_[queue].swept_at, 0) != 0)
      queues_[queue].lanes.absorb(queues_[queue].swept, LaneOrder{this, &cache});
    for (ShapeGroupId id = std::exchange(queues_[queue].first_parked, kNone); id != kNone;) {
      ShapeGroup& group = groups_[id];
      group.awaits_retry = false;
      group.blocked.reset();
      Lane& lane = lanes_[lane_of(id, false)];
      lane.ready.absorb(lane.parked, EntryOrder{this, &cache});
      lane.stamp = stamp(true);
      reposition(cache, lane_of(id, false));
      groups_.drop_if_unused(std::exchange(id, group.next_parked));
    }
  }

  /// Moves a LocalQueue's workloads to their new place.
  void set_usage(const QuotaCache& cache, LocalQueueId local_queue, double usage) {
    groups_.for_each_in(local_queue, [&](ShapeGroupId group) {
      for (const LaneId id : {lane_of(group, false), lane_of(group, true)}) {
        lanes_[id].usage = usage;
        if (lanes_[id].first != kNone) move_lane(cache, id);
      }
    });
  }

  /// Requires a ready workload.
  [[nodiscard]] Head head(PendingQueueId id, NodeId node) const {
    const PendingQueue& queue = queues_[id];
    const Lane& top = lanes_[queue.lanes.top()];
    if (queue.sticky != kNone && ready(queue.sticky) && sticky_goes_before(rank_of(queue.sticky), top.rank())) {
      return {queue.sticky, node, group_of(queue.sticky)};
    }
    return {top.first, node, group_of(queue.lanes.top())};
  }

  /// The first ready workload of each lane, in the order of the queue, the sticky one apart.
  void list_firsts(const QuotaCache& cache, PendingQueueId queue, std::vector<WorkloadId>& firsts) const {
    firsts.clear();
    groups_.for_each_in(queue, [&](ShapeGroupId group) {
      for (const LaneId lane : {lane_of(group, false), lane_of(group, true)}) {
        if (lanes_[lane].first != kNone && !swept(lane)) firsts.push_back(lanes_[lane].first);
      }
    });
    std::sort(firsts.begin(), firsts.end(), [&](WorkloadId a, WorkloadId b) { return ahead(cache, a, b); });
  }

  /// The first of a group that is `wanted`, ready or parked but not stuck. If there is none, all have been asked.
  template <class Wanted>
  [[nodiscard]] WorkloadId first_of(const QuotaCache& cache, ShapeGroupId group, std::vector<WorkloadId>& stack,
                                    const Wanted& wanted) const {
    const Lane& lane = lanes_[lane_of(group, false)];
    WorkloadId best = kNone;
    for (stack.assign({lane.ready.top(), lane.parked.top()}); !stack.empty();) {
      const WorkloadId id = stack.back();
      stack.pop_back();
      // All that hang below one in a heap stand behind it.
      if (id == kNone || (best != kNone && older(cache, best, id))) continue;
      if (wanted(id)) {
        best = id;
        continue;
      }
      for (WorkloadId child = entries_[id].links.child; child != kNone; child = entries_[child].links.next) {
        stack.push_back(child);
      }
    }
    return best;
  }

  /// These two append workloads, ready or not, in no order.
  void list(ShapeGroupId group, std::vector<WorkloadId>& ids) const {
    const auto links = [&](WorkloadId id) { return entries_[id].links; };
    for (const LaneId lane : {lane_of(group, false), lane_of(group, true)}) {
      lanes_[lane].ready.list(ids, links);
      lanes_[lane].parked.list(ids, links);
    }
  }
  void list(PendingQueueId queue, std::vector<WorkloadId>& ids) const {
    groups_.for_each_in(queue, [&](ShapeGroupId group) { list(group, ids); });
  }

  /// The order of two workloads of one queue, the sticky one apart.
  [[nodiscard]] bool ahead(const QuotaCache& cache, WorkloadId a, WorkloadId b) const {
    return ranks_before(rank_of(a), rank_of(b), [&] { return older(cache, a, b); });
  }
  /// The same, with the sticky one in its place.
  [[nodiscard]] bool has_turn_before(const QuotaCache& cache, WorkloadId a, WorkloadId b) const {
    const WorkloadId marked = sticky(queue_of(a));
    if (b == marked) return !sticky_goes_before(rank_of(b), rank_of(a));
    return a == marked ? sticky_goes_before(rank_of(a), rank_of(b)) : ahead(cache, a, b);
  }

  /// Starts fetching what a turn will read.
  void prefetch_turn(const Head& next) const {
    const ShapeGroup& group = groups_[next.group];
    prefetch(entries_[next.workload], group.key, group.requests.groups, group.requests.resources.first_inline());
  }
  /// Starts fetching what `remove` will read.
  void prefetch_successor(WorkloadId id) const {
    if (const WorkloadId child = entries_[id].links.child; child != kNone) prefetch(entries_[child]);
  }

 private:
  struct PendingQueue {
    WorkloadId sticky = kNone;
    PairingHeap<LaneId> lanes{};        // those that have a ready workload, by the first of them
    ShapeGroupId first_parked = kNone;  // the groups that a retry has work in
    PairingHeap<LaneId> swept{};
    std::uint64_t swept_at = 0;  // 0 after a retry
  };
  struct PendingEntry {
    Time queued_at{};
    std::uint64_t stamp = 0;
    HeapLinks<WorkloadId> links{};
    LaneId lane = kNone;
  };
  struct alignas(64) Lane {
    double usage = 0;
    std::int32_t priority = 0;
    PendingQueueId queue = kNone;
    PairingHeap<WorkloadId> ready{};
    PairingHeap<WorkloadId> parked{};
    std::uint64_t stamp = 0;
    std::uint64_t moved_at = 0;  // in its queue
    HeapLinks<LaneId> links{};
    WorkloadId first = kNone;  // what it is placed by in its queue; none if it is not there

    [[nodiscard]] QueueRank rank() const { return {usage, priority}; }
  };
  static_assert(sizeof(Lane) == 64, "a lane is one cache line");

  struct EntryOrder {
    PendingQueues* owner;
    const QuotaCache* cache;
    [[nodiscard]] HeapLinks<WorkloadId>& links(WorkloadId id) const { return owner->entries_[id].links; }
    [[nodiscard]] bool less(WorkloadId a, WorkloadId b) const { return owner->older(*cache, a, b); }
  };
  struct LaneOrder {
    PendingQueues* owner;
    const QuotaCache* cache;
    [[nodiscard]] HeapLinks<LaneId>& links(LaneId id) const { return owner->lanes_[id].links; }
    [[nodiscard]] bool less(LaneId first, LaneId second) const {
      const Lane& a = owner->lanes_[first];
      const Lane& b = owner->lanes_[second];
      return ranks_before(a.rank(), b.rank(), [&] { return owner->older(*cache, a.first, b.first); });
    }
  };

  static LaneId lane_of(ShapeGroupId group, bool is_stuck) { return LaneId{index_of(group) * 2 + (is_stuck ? 1 : 0)}; }
  static ShapeGroupId group_of(LaneId lane) { return ShapeGroupId{index_of(lane) / 2}; }

  [[nodiscard]] QueueRank rank_of(WorkloadId id) const { return lanes_[entries_[id].lane].rank(); }
  [[nodiscard]] bool ready(const PendingEntry& entry) const {
    return (std::max(entry.stamp, lanes_[entry.lane].stamp) & 1U) != 0;
  }
  [[nodiscard]] bool older(const QuotaCache& cache, WorkloadId a, WorkloadId b) const {
    return queued_before(entries_[a].queued_at, entries_[b].queued_at, [&] { return cache.uid_before(a, b); });
  }

  std::uint64_t stamp(bool is_ready) { return (clock_ += 2) + (is_ready ? 1 : 0); }

  [[nodiscard]] bool swept(LaneId id) const {
    const Lane& lane = lanes_[id];
    return ever_swept_ && lane.first != kNone && lane.moved_at < queues_[lane.queue].swept_at;
  }
  void unsweep(const QuotaCache& cache, ShapeGroupId group) {
    if (swept(lane_of(group, false))) [[unlikely]] {
      block_swept(cache, group);
    }
  }
  [[gnu::noinline]] void block_swept(const QuotaCache& cache, ShapeGroupId group) {
    Lane& lane = lanes_[lane_of(group, false)];
    queues_[lane.queue].swept.erase(lane_of(group, false), LaneOrder{this, &cache});
    lane.first = kNone;
    block_one(cache, group, WaitReason::kWaitingForQuota);
  }

  void take_out(const QuotaCache& cache, WorkloadId id) {
    PendingEntry& entry = entries_[id];
    unsweep(cache, group_of(entry.lane));
    const bool was_ready = ready(entry);
    const LaneId lane = std::exchange(entry.lane, kNone);
    (was_ready ? lanes_[lane].ready : lanes_[lane].parked).erase(id, EntryOrder{this, &cache});
    if (was_ready) reposition(cache, lane);
    --groups_[group_of(lane)].users;
    groups_.drop_if_unused(group_of(lane));
  }
  [[gnu::noinline]] void take_out_to_move(const QuotaCache& cache, WorkloadId id) { take_out(cache, id); }

  void block_one(const QuotaCache& cache, ShapeGroupId group, WaitReason reason) {
    groups_[group].blocked = reason;
    for (const LaneId id : {lane_of(group, false), lane_of(group, true)}) {
      Lane& lane = lanes_[id];
      if (lane.ready.empty()) continue;
      lane.parked.absorb(lane.ready, EntryOrder{this, &cache});
      lane.stamp = stamp(false);
      reposition(cache, id);
    }
    await_retry(group);
  }

  void reposition(const QuotaCache& cache, LaneId id) {
    if (lanes_[id].first != lanes_[id].ready.top()) move_lane(cache, id);
  }

  [[gnu::flatten, gnu::noinline]] void move_lane(const QuotaCache& cache, LaneId id) {
    Lane& lane = lanes_[id];
    PairingHeap<LaneId>& heap = queues_[lane.queue].lanes;
    if (std::exchange(lane.first, lane.ready.top()) != kNone) heap.erase(id, LaneOrder{this, &cache});
    if (lane.first != kNone) heap.push(id, LaneOrder{this, &cache});
    lane.moved_at = clock_;
  }

  void await_retry(ShapeGroupId id) {
    ShapeGroup& group = groups_[id];
    if (std::exchange(group.awaits_retry, true)) return;
    group.next_parked = std::exchange(queues_[group.key.queue].first_parked, id);
  }

  Slab<PendingQueueId, PendingQueue, IdVector> queues_;
  Column<WorkloadId, PendingEntry> entries_;
  ShapeGroups<> groups_;
  IdVector<LaneId, Lane> lanes_;
  std::uint64_t clock_ = 0;
  bool ever_swept_ = false;
};

}  // namespace allot::detail
