// The pending queues as members of the tree: who has a head, and whose parked workloads are to be retried.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "allot/base/detail/small_vector.hpp"
#include "allot/engine/detail/queues/pending_queues.hpp"
#include "allot/engine/detail/queues/seats.hpp"
#include "allot/engine/detail/queues/tree_groups.hpp"

namespace allot::detail {

/// Queues go by their `NodeId`. Members that only note something also take none, or a queue that is not configured.
template <class = Lazy>
class QueueManager {
 public:
  [[nodiscard]] const PendingQueues<>& pending() const { return pending_; }
  [[nodiscard]] const Seats& seats() const { return seats_; }
  [[nodiscard]] const TreeGroups& tree_groups() const { return tree_groups_; }
  ShapeGroups<>& groups() { return pending_.groups(); }

  /// None unless it is a configured queue.
  [[nodiscard]] PendingQueueId pending_id(NodeId queue) const {
    return nodes_.has(queue) ? nodes_[queue].pending : kNone;
  }
  /// Those of its group of trees. Requires a configured queue.
  [[nodiscard]] IdRange<SeatId> group_seats(NodeId queue) const { return seats_.group_at(nodes_[queue].seat); }
  [[nodiscard]] bool has_heads() const { return seats_.next_with_a_head(SeatId{}) != kNone; }
  [[nodiscard]] Head head_at(SeatId seat) const {
    const NodeId queue = seats_.queue_at(seat);
    return pending_.head(nodes_[queue].pending, queue);
  }

  /// It grows when the scan memories of the queue's workloads may be out of date (docs/rules/cycle.md 8).
  [[nodiscard]] std::uint64_t generation(NodeId queue) const {
    const Member& member = nodes_[queue];
    return member.generation + (member.root == kNone ? 0 : nodes_[member.root].tree_generation);
  }
  void next_tree_generation(NodeId root) { ++nodes_[root].tree_generation; }
  void next_generation(NodeId queue) {
    if (nodes_.has(queue)) ++nodes_[queue].generation;
  }

  /// Kueue fixes this for the order of a queue when it first sees the queue.
  [[nodiscard]] bool began_usage_based(NodeId queue) const { return nodes_[queue].began_usage_based; }

  /// It grows when ids of the tree may have changed their meaning.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  /// It grows with that, and when quotas or policies change in place.
  [[nodiscard]] std::uint64_t figures_revision() const { return revision_ + amendments_; }
  void note_amendment() { ++amendments_; }

  // These are `PendingQueues`' members, with the seats and the lists for retries kept in step.
  void make_room_for(WorkloadId id) { pending_.make_room_for(id); }
  template <class Retain>
  ShapeGroupId group_for(const ShapeKey& key, double usage, ShapeGroupId guess, const Retain& retain) {
    return pending_.group_for(key, usage, guess, retain);
  }
  void place(const QuotaCache& cache, NodeId queue, WorkloadId id, const QueuePlace& where) {
    pending_.place(cache, id, where);
    refresh(queue);
  }
  void remove(const QuotaCache& cache, NodeId queue, WorkloadId id) {
    pending_.remove(cache, id);
    refresh(queue);
  }
  void block(const QuotaCache& cache, NodeId queue, ShapeGroupId group, WaitReason reason) {
    pending_.block(cache, group, reason);
    refresh(queue);
  }
  void sweep(const QuotaCache& cache, NodeId queue) {
    pending_.sweep(cache, nodes_[queue].pending);
    refresh(queue);
  }
  void set_sticky(NodeId queue, WorkloadId id) { pending_.set_sticky(nodes_[queue].pending, id); }
  void set_usage(const QuotaCache& cache, NodeId queue, LocalQueueId local_queue, double usage) {
    pending_.set_usage(cache, local_queue, usage);
    rouse(queue);
  }

  /// Asks for a retry of the queue's whole tree. A tree with a cycle of cohorts gets none.
  void request_retry(NodeId queue) {
    if (nodes_.has(queue) && nodes_[queue].root != kNone) request_tree(nodes_[queue].root);
  }
  /// The same for every tree that shares capacity with it.
  void request_group_retry(NodeId queue) {
    for_each_root_near(queue, [this](NodeId root) { request_tree(root); });
  }
  /// The next reservation in any of those trees is to ask for that.
  void retry_on_reservation(NodeId queue) {
    for_each_root_near(queue, [this](NodeId root) { nodes_[root].retries_on_reservation = true; });
  }
  /// A turn has reserved or evicted in the queue.
  void note_turn(NodeId queue) {
    rouse(queue);
    const NodeId root = nodes_.has(queue) ? nodes_[queue].root : kNone;
    if (root != kNone && std::exchange(nodes_[root].retries_on_reservation, false)) request_group_retry(queue);
  }
  void request_all_retries() {
    for (const NodeId node : nodes_.ids()) request_retry(node);
    rouse_all();
  }
  [[nodiscard]] std::span<const NodeId> requested_retries() const { return retries_; }
  [[nodiscard]] bool retry_requested(NodeId queue) const {
    return nodes_[queue].root != kNone && nodes_[nodes_[queue].root].retry_requested;
  }

  /// Whether a retry would have anything to do: anywhere, or in the queue's tree.
  [[nodiscard]] bool any_to_retry() const { return listed_ > 0; }
  [[nodiscard]] bool any_to_retry(NodeId queue) const {
    return nodes_[queue].root != kNone && nodes_[nodes_[queue].root].first_to_retry != kNone;
  }

  /// Visits only the queues that were parked in since their tree's last retry.
  void deliver_retries(const QuotaCache& cache) {
    for (const NodeId root : retries_) {
      nodes_[root].retry_requested = false;
      for (NodeId queue = std::exchange(nodes_[root].first_to_retry, kNone); queue != kNone;
           queue = nodes_[queue].next_to_retry) {
        nodes_[queue].listed = false;
        --listed_;
        pending_.retry(cache, nodes_[queue].pending);
        refresh(queue);
      }
    }
    retries_.clear();
  }

  /// The queue's group of trees offers no heads until something in it changes.
  void rest(NodeId queue) { seats_.rest(nodes_[queue].seat); }
  void rouse(NodeId queue) {
    if (nodes_.has(queue) && nodes_[queue].seat != kNone) seats_.rouse(nodes_[queue].seat);
  }
  void rouse_all() { seats_.rouse_all(); }

  /// For a queue that has no workloads left, and that the next `adopt` will not have.
  void close(const QuotaCache& cache, NodeId queue) {
    pending_.close(cache, std::exchange(nodes_[queue].pending, kNone));
  }

  /// After a new tree. `former(queue)` gives each queue's id in the old one, or none. Requested retries are dropped.
  template <class Former>
  void adopt(const QuotaTree& tree, const Former& former, TreeGroups joined) {
    const IdVector<NodeId, Member> old = std::exchange(nodes_, IdVector<NodeId, Member>(tree.nodes.size()));
    retries_.clear();
    listed_ = 0;
    ++revision_;
    for (const NodeId queue : tree.queue_ids()) {
      const NodeId was = former(queue);
      nodes_[queue].pending = was == kNone ? pending_.open() : old[was].pending;
      nodes_[queue].generation =
          was == kNone ? 0 : old[was].generation + (old[was].root == kNone ? 0 : old[old[was].root].tree_generation);
      nodes_[queue].began_usage_based = was == kNone ? tree.policies[queue].usage_based : old[was].began_usage_based;
      if (!tree.nodes[queue].broken) nodes_[queue].root = tree.nodes[queue].root;
    }
    regroup(tree, std::move(joined));
  }

  /// A queue that has joined the tree in place, beside `sibling` or as a tree of its own.
  void add_queue(const QuotaTree& tree, NodeId queue, NodeId sibling) {
    Member& member = nodes_[queue];
    member.pending = pending_.open();
    member.root = tree.nodes[queue].root;
    member.began_usage_based = tree.policies[queue].usage_based;
    if (sibling == kNone) return seat_group(tree, {&queue, 1});
    if (const SeatId seat = seats_.take_spare(nodes_[sibling].seat, queue); seat != kNone) return take_seat(tree, seat);
    // With as many seats again, moving costs a constant for each queue added.
    std::vector<NodeId> queues = seats_.remove_group(nodes_[sibling].seat);
    queues.push_back(queue);
    seat_group(tree, queues, size_of(queues));
  }

  /// Seats the queues afresh, for trees that have begun or ceased to share capacity.
  void regroup(const QuotaTree& tree, TreeGroups joined) {
    tree_groups_ = std::move(joined);
    const auto group_of = [&](NodeId queue) { return tree_groups_.group_of(tree.nodes[queue].root); };
    std::vector<NodeId> queues;
    queues.reserve(nodes_.size());
    for (const NodeId queue : tree.queue_ids()) queues.push_back(queue);
    std::sort(queues.begin(), queues.end(),
              [&](NodeId a, NodeId b) { return std::pair(group_of(a), a) < std::pair(group_of(b), b); });
    seats_.clear();
    for (auto first = queues.begin(); first != queues.end();) {
      const auto last = std::find_if(first, queues.end(), [&](NodeId id) { return group_of(id) != group_of(*first); });
      seat_group(tree, {first, last});
      first = last;
    }
  }

 private:
  struct Member {
    std::uint64_t generation = 0;
    std::uint64_t tree_generation = 0;  // of a root
    PendingQueueId pending = kNone;
    SeatId seat = kNone;
    NodeId root = kNone;  // none if its tree is never retried
    NodeId next_to_retry = kNone;
    NodeId first_to_retry = kNone;  // of a root: the queues that are `listed`
    bool began_usage_based = false;
    bool listed = false;                  // a retry has work in it
    bool retry_requested = false;         // of a root
    bool retries_on_reservation = false;  // of a root
  };

  void seat_group(const QuotaTree& tree, std::span<const NodeId> queues, std::uint32_t spare = 0) {
    for (const SeatId seat : seats_.add_group(queues, spare)) take_seat(tree, seat);
  }
  void take_seat(const QuotaTree& tree, SeatId seat) {
    const NodeId queue = seats_.queue_at(seat);
    nodes_[queue].seat = seat;
    seats_.set_active(seat, !tree.nodes[queue].inactive);
    refresh(queue);
  }

  template <class Visit>
  void for_each_root_near(NodeId queue, const Visit& visit) {
    if (nodes_.has(queue) && nodes_[queue].root != kNone) tree_groups_.for_each_root(nodes_[queue].root, visit);
  }

  void request_tree(NodeId root) {
    if (!std::exchange(nodes_[root].retry_requested, true)) retries_.push_back(root);
  }

  void refresh(NodeId queue) {
    Member& member = nodes_[queue];
    seats_.set_ready(member.seat, pending_.any_ready(member.pending));
    seats_.rouse(member.seat);
    if (member.listed || member.root == kNone || !pending_.awaits_retry(member.pending)) return;
    member.listed = true;
    ++listed_;
    member.next_to_retry = std::exchange(nodes_[member.root].first_to_retry, queue);
  }

  PendingQueues<> pending_;
  IdVector<NodeId, Member> nodes_;
  Seats seats_;
  TreeGroups tree_groups_;
  SmallVector<NodeId, 8> retries_;  // roots
  std::uint32_t listed_ = 0;
  std::uint64_t revision_ = 1;
  std::uint64_t amendments_ = 0;
};

}  // namespace allot::detail
