// The waiting workloads of a group of trees as one line, as backfill goes through them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "allot/engine/detail/cycle/heads.hpp"
#include "allot/policy/detail/time/quota_fit.hpp"

namespace allot::detail {

struct Contender {
  Head head{};
  bool owner = false;  ///< See `claims_own_quota`.
};

/// Within a queue it is the queue's order. Between queues it is a cycle's: who has preempted, who does not borrow, the
/// lower share where their paths part, the higher priority, the older.
template <Domain D>
[[nodiscard]] bool goes_before(const Parts<D>& parts, const Contender& first, const Contender& second) {
  const WorkloadId a = first.head.workload;
  const WorkloadId b = second.head.workload;
  if (first.head.queue == second.head.queue) return a != b && parts.pending().has_turn_before(parts.cache(), a, b);
  if (parts.workloads[a].entitled != parts.workloads[b].entitled) return parts.workloads[a].entitled;
  if (first.owner != second.owner) return first.owner;
  if (parts.cache().fair()) {
    const auto& nodes = parts.tree().nodes;
    NodeId one = first.head.queue;
    NodeId other = second.head.queue;
    while (nodes[one].parent != nodes[other].parent) {
      NodeId& deeper = nodes[one].depth < nodes[other].depth ? other : one;
      deeper = nodes[deeper].parent;
    }
    const NodeShare& mine = parts.cache().candidates(one).share;
    const NodeShare& theirs = parts.cache().candidates(other).share;
    if (mine != theirs) return mine < theirs;
  }
  if (parts.workloads[a].priority != parts.workloads[b].priority) {
    return parts.workloads[a].priority > parts.workloads[b].priority;
  }
  return queued_before(parts.pending().queued_at(a), parts.pending().queued_at(b),
                       [&] { return parts.cache().uid_before(a, b); });
}

template <Domain D>
[[nodiscard]] Head head_of(const Parts<D>& parts, WorkloadId id) {
  return {id, parts.queue_of(id), parts.pending().group_of(id)};
}

/// Merges the queues lazily. What one workload of a shape cannot do, the others of that shape mostly cannot either, so
/// it holds only one of each shape, and its user adds the next where that can make a difference.
template <Domain D>
class SchedulingOrder {
 public:
  struct Turn {
    Contender contender;
    bool first_of_queue;
  };

  void clear() {
    used_ = 0;
    waiting_.clear();
  }

  /// Begins a queue. Those who are added belong to it, or after `next` to the queue of the one that it gave.
  void open_queue() {
    if (lines_.size() == used_) lines_.emplace_back();
    Line& line = lines_[open_ = used_++];
    line.heads.clear();
    line.first = true;
  }

  void add(const Parts<D>& parts, const Head& head) {
    lines_[open_].heads.push_back(head);
    std::ranges::push_heap(lines_[open_].heads, later_in_queue(parts));
  }

  /// Ends what `open_queue` or `next` began. `owner(head)` says whether it claims its queue's own quota.
  template <class Owner>
  void close_queue(const Parts<D>& parts, const Owner& owner) {
    Line& line = lines_[open_];
    if (line.heads.empty()) return;
    line.front = {line.heads.front(), owner(line.heads.front())};
    waiting_.push_back(open_);
    std::ranges::push_heap(waiting_, later_among_queues(parts));
  }

  [[nodiscard]] bool empty() const { return waiting_.empty(); }

  [[nodiscard]] Turn next(const Parts<D>& parts) {
    std::ranges::pop_heap(waiting_, later_among_queues(parts));
    Line& line = lines_[open_ = waiting_.back()];
    waiting_.pop_back();
    std::ranges::pop_heap(line.heads, later_in_queue(parts));
    line.heads.pop_back();
    return {line.front, std::exchange(line.first, false)};
  }

  /// Drops the rest of the open queue, but for those whom `stays` names.
  template <class Stays>
  void block_queue(const Parts<D>& parts, const Stays& stays) {
    std::erase_if(lines_[open_].heads, [&](const Head& head) { return !stays(head.workload); });
    std::ranges::make_heap(lines_[open_].heads, later_in_queue(parts));
  }

 private:
  struct Line {
    std::vector<Head> heads;  // a heap
    Contender front;
    bool first = true;
  };

  static auto later_in_queue(const Parts<D>& parts) {
    return [&parts](const Head& a, const Head& b) { return goes_before(parts, {b}, {a}); };
  }
  [[nodiscard]] auto later_among_queues(const Parts<D>& parts) const {
    return
        [this, &parts](std::size_t a, std::size_t b) { return goes_before(parts, lines_[b].front, lines_[a].front); };
  }

  std::vector<Line> lines_;  // never shrunk, so that their buffers last
  std::size_t used_ = 0;
  std::size_t open_ = 0;
  std::vector<std::size_t> waiting_;  // a heap of lines
};

}  // namespace allot::detail
