// The order of a cycle's entries (docs/rules/cycle.md 4).
#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "allot/base/detail/pairing_heap.hpp"
#include "allot/policy/hooks.hpp"
#include "allot/quota/detail/assignment.hpp"
#include "allot/quota/detail/trial.hpp"

namespace allot::detail {

/// A head with its assignment.
struct Entry {
  const Assignment* assignment = nullptr;
  Time queued_at{};
  Id queue = kNone;
  std::int32_t priority = 0;
  Id slot = kNone;        ///< Only for a `Scheduler`.
  bool entitled = false;  ///< It has preempted for its room, and goes before all others.
  Verdict verdict = Verdict::kNoFit;
};

/// Kueue leaves a full tie to chance. Here the queue with the smaller name goes first.
[[nodiscard]] inline bool senior(std::span<const Entry> entries, Id first, Id second) {
  const Entry& a = entries[first];
  const Entry& b = entries[second];
  return std::tie(b.priority, a.queued_at, a.queue, first) < std::tie(a.priority, b.queued_at, b.queue, second);
}

/// Picks entries of one tree by fair share. An entry's standing at a node depends only on the usage below that node,
/// so after a turn only the winner's path is judged again.
template <class = Lazy>
class Tournament {
 public:
  /// `contenders` are positions in `entries`, most senior first.
  void start(Trial& working, std::span<const Entry> entries, std::span<const Id> contenders) {
    working_ = &working;
    entries_ = entries;
    const auto& nodes = working.layout().nodes;
    if (seats_.size() < nodes.size()) seats_.resize(nodes.size());
    if (next_in_queue_.size() < entries.size()) next_in_queue_.resize(entries.size());
    for (std::size_t left = contenders.size(); left > 0; --left) {
      const Id entry = contenders[left - 1];
      Id node = entries[entry].queue;
      next_in_queue_[entry] = std::exchange(seats_[node].champion, entry);
      for (; nodes[node].parent != kNone && !std::exchange(seats_[node].entered, true); node = nodes[node].parent) {
        seats_[node].next_entered = std::exchange(seats_[nodes[node].parent].first_entered, node);
      }
    }
    root_ = nodes[entries[contenders[0]].queue].root;
    seat(root_);
  }

  /// The entry whose turn it is, or none.
  [[nodiscard]] Id winner() const { return seats_[root_].champion; }

  /// Call it once the winner's turn has changed the working usage.
  void retire_winner() {
    const auto& nodes = working_->layout().nodes;
    Id node = entries_[winner()].queue;
    seats_[node].champion = next_in_queue_[winner()];
    for (; nodes[node].parent != kNone; node = nodes[node].parent) {
      Seat& above = seats_[nodes[node].parent];
      above.rivals.erase(node, Order{this});
      if (seats_[node].champion != kNone) challenge(node);
      above.champion = above.rivals.empty() ? kNone : seats_[above.rivals.top()].champion;
    }
  }

 private:
  // A tournament that has run to its end leaves every seat as it found it.
  struct Seat {
    NodeShare share{};  // with its champion's usage added
    bool borrows = false;
    bool entered = false;
    Id champion = kNone;
    Id first_entered = kNone;
    Id next_entered = kNone;
    PairingHeap rivals{};
    HeapLinks links{};
  };

  struct Order {
    Tournament* owner;

    [[nodiscard]] HeapLinks& links(Id node) const { return owner->seats_[node].links; }
    [[nodiscard]] bool less(Id first, Id second) const {
      const Seat& a = owner->seats_[first];
      const Seat& b = owner->seats_[second];
      if (a.borrows != b.borrows) return b.borrows;
      return a.share != b.share ? a.share < b.share : senior(owner->entries_, a.champion, b.champion);
    }
  };

  void seat(Id node) {
    Seat& own = seats_[node];
    own.entered = false;
    for (Id child = std::exchange(own.first_entered, kNone); child != kNone; child = seats_[child].next_entered) {
      seat(child);
      challenge(child);
    }
    if (!own.rivals.empty()) own.champion = seats_[own.rivals.top()].champion;
  }

  void challenge(Id node) {
    const Layout& layout = working_->layout();
    Seat& own = seats_[node];
    const auto& usage = entries_[own.champion].assignment->usage;
    const Trial::Mark mark = working_->mark();
    working_->add(usage);
    own.share = share_of(*working_, node);
    own.borrows = std::any_of(usage.begin(), usage.end(), [&](const CellAmount& used) {
      return used.amount > 0 && borrows(*working_, layout.find_cell(node, layout.cells[used.cell].pair));
    });
    working_->roll_back(mark);
    seats_[layout.nodes[node].parent].rivals.push(node, Order{this});
  }

  Trial* working_ = nullptr;
  std::span<const Entry> entries_;
  Id root_ = kNone;
  std::vector<Seat> seats_;
  std::vector<Id> next_in_queue_;
};

}  // namespace allot::detail
