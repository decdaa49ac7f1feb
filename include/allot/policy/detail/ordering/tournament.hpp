// The order of a cycle's entries (docs/rules/cycle.md 4).
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "allot/base/detail/pairing_heap.hpp"
#include "allot/policy/detail/ordering/entry.hpp"
#include "allot/policy/detail/share_after.hpp"

namespace allot::detail {

/// Picks entries of one tree by fair share. An entry's standing at a node depends only on the usage below that node,
/// so after a turn only the winner's path is judged again.
template <class = Lazy>
class Tournament {
 public:
  /// `contenders` are positions in `entries`, most senior first.
  void start(UsageOverlay& working, std::span<const Entry> entries, std::span<const EntryId> contenders) {
    working_ = &working;
    entries_ = entries;
    const auto& nodes = working.tree().nodes;
    if (seats_.size() < nodes.size()) seats_.resize(nodes.size());
    if (next_in_queue_.size() < entries.size()) next_in_queue_.resize(entries.size());
    for (std::size_t left = contenders.size(); left > 0; --left) {
      const EntryId entry = contenders[left - 1];
      NodeId node = entries[index_of(entry)].queue;
      next_in_queue_[entry] = std::exchange(seats_[node].champion, entry);
      for (; nodes[node].parent != kNone && !std::exchange(seats_[node].entered, true); node = nodes[node].parent) {
        seats_[node].next_entered = std::exchange(seats_[nodes[node].parent].first_entered, node);
      }
    }
    root_ = nodes[entries[index_of(contenders[0])].queue].root;
    seat(root_);
  }

  /// The entry whose turn it is, or none.
  [[nodiscard]] EntryId winner() const { return seats_[root_].champion; }

  /// Call it once the winner's turn has changed the working usage.
  void retire_winner() {
    const auto& nodes = working_->tree().nodes;
    NodeId node = entries_[index_of(winner())].queue;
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
    EntryId champion = kNone;
    NodeId first_entered = kNone;
    NodeId next_entered = kNone;
    PairingHeap<NodeId> rivals{};
    HeapLinks<NodeId> links{};
  };

  struct Order {
    Tournament* owner;

    [[nodiscard]] HeapLinks<NodeId>& links(NodeId node) const { return owner->seats_[node].links; }
    [[nodiscard]] bool less(NodeId first, NodeId second) const {
      const Seat& a = owner->seats_[first];
      const Seat& b = owner->seats_[second];
      if (a.borrows != b.borrows) return b.borrows;
      return a.share != b.share ? a.share < b.share
                                : senior(owner->working_->tree(), owner->entries_, a.champion, b.champion);
    }
  };

  void seat(NodeId node) {
    Seat& own = seats_[node];
    own.entered = false;
    for (NodeId child = std::exchange(own.first_entered, kNone); child != kNone; child = seats_[child].next_entered) {
      seat(child);
      challenge(child);
    }
    if (!own.rivals.empty()) own.champion = seats_[own.rivals.top()].champion;
  }

  void challenge(NodeId node) {
    const QuotaTree& tree = working_->tree();
    Seat& own = seats_[node];
    const ShareAfter standing = share_after<true>(*working_, node, entries_[index_of(own.champion)].assignment->usage);
    own.share = standing.share;
    own.borrows = standing.borrows;
    seats_[tree.nodes[node].parent].rivals.push(node, Order{this});
  }

  UsageOverlay* working_ = nullptr;
  std::span<const Entry> entries_;
  NodeId root_ = kNone;
  IdVector<NodeId, Seat> seats_;
  IdVector<EntryId, EntryId> next_in_queue_;
};

}  // namespace allot::detail
