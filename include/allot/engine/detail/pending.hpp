// The pending workloads of every queue, kept by shape (docs/rules/cycle.md 1, 6 and 7).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/pairing_heap.hpp"
#include "allot/base/detail/prefetch.hpp"
#include "allot/policy/detail/ask.hpp"

namespace allot::detail {

/// The pending side of one ClusterQueue. Its id outlasts changes of configuration, which renumber the nodes.
struct Line {
  Id node = kNone;
  Id seat = kNone;  ///< Its position among all lines, which stand tree by tree.
  Id sticky = kNone;
  PairingHeap lanes{};      ///< Those that have a ready workload, by the first of them.
  Id first_parked = kNone;  ///< The buckets that a retry has work in.
  Id next_to_retry = kNone;
  Id first_bucket = kNone;
  std::uint64_t generation = 0;  ///< docs/rules/cycle.md 8.
};

/// A workload that is about to have its turn.
struct Caller {
  Id slot = kNone;
  Id queue = kNone;
  Id bucket = kNone;
};

struct BucketKey {
  Id line = kNone;
  Id shape = kNone;
  std::int32_t priority = 0;
  Id owner = kNone;  ///< The one workload of a bucket that is not shared.

  bool operator==(const BucketKey&) const = default;
  [[nodiscard]] std::size_t hash() const {
    return absl::HashOf(std::uint64_t{line} << 32U | shape, std::uint64_t{owner} << 32U | static_cast<Id>(priority));
  }
};

/// The workloads of one shape in one queue.
struct alignas(64) Bucket {
  BucketKey key{};
  Id size = 0;
  Id next = kNone;
  Id previous = kNone;
  Id next_parked = kNone;
  bool awaits_retry = false;
  std::optional<WaitReason> blocked{};
  std::uint64_t ask_revision = 0;  ///< Of the configuration that `ask` was resolved for; 0 if it was not.
  Ask ask{};
};

/// Parking a shape and retrying it each meld two heaps, and touch no workload. So a workload cannot carry its own
/// mark: it is ready or parked by whichever came later, its own filing or the last sweep of its lane.
///
/// A bucket has two lanes. The second has the workloads that a retry must leave parked.
template <class = Lazy>
class Pending {
 public:
  Slab<Line, FlatColumn> lines;
  std::vector<Id> freed_shapes;  ///< Of buckets that have gone, for the owner of the forms to release.

  [[nodiscard]] bool filed(Id slot) const { return tickets_[slot].lane != kNone; }
  [[nodiscard]] bool ready(Id slot) const { return ready(tickets_[slot]); }
  [[nodiscard]] Time queued_at(Id slot) const { return tickets_[slot].queued_at; }
  [[nodiscard]] Id bucket_of(Id slot) const { return tickets_[slot].lane / 2; }
  [[nodiscard]] bool stuck(Id slot) const { return tickets_[slot].lane % 2 != 0; }
  Bucket& bucket(Id id) { return buckets_[id]; }
  [[nodiscard]] const Bucket& bucket(Id id) const { return buckets_[id]; }

  void make_room_for(Id slot) { tickets_.reach(slot); }

  /// The bucket, and whether it is new. A workload must be filed in a new one before anything else is done.
  std::pair<Id, bool> find_or_add(const BucketKey& key, Id guess) {
    if (guess != kNone && buckets_[guess].key == key) return {guess, false};
    const std::size_t hash = key.hash();
    if (const Id known = index_.find(hash, [&](Id id) { return buckets_[id].key == key; }); known != kNone)
      return {known, false};
    return {add(key, hash), true};
  }

  /// Files a workload, or moves it.
  void file(const Ledger& ledger, Id slot, Id bucket_id, bool stuck, Time queued_at, bool is_ready) {
    ++buckets_[bucket_id].size;
    Ticket& ticket = tickets_[slot];
    if (ticket.lane != kNone) remove_to_refile(ledger, slot);
    const Id lane = bucket_id * 2 + (stuck ? 1 : 0);
    ticket.queued_at = queued_at;
    ticket.stamp = stamp(is_ready);
    ticket.lane = lane;
    (is_ready ? lanes_[lane].ready : lanes_[lane].parked).push(slot, TicketOrder{this, &ledger});
    if (is_ready) {
      reposition(ledger, lane);
    } else if (!stuck) {
      await_retry(ledger, bucket_id);
    }
  }

  void withdraw(const Ledger& ledger, Id slot) {
    if (Id& sticky = lines[lanes_[tickets_[slot].lane].line].sticky; sticky == slot) sticky = kNone;
    remove(ledger, slot);
  }

  /// Parks every ready workload of the bucket.
  void block(const Ledger& ledger, Id bucket_id, WaitReason reason) {
    buckets_[bucket_id].blocked = reason;
    for (const Id id : {bucket_id * 2, bucket_id * 2 + 1}) {
      Lane& lane = lanes_[id];
      if (lane.ready.empty()) continue;
      lane.parked.absorb(lane.ready, TicketOrder{this, &ledger});
      lane.stamp = stamp(false);
      reposition(ledger, id);
    }
    await_retry(ledger, bucket_id);
  }

  /// Visits only the buckets that were parked in since the tree's last retry.
  void retry(const Ledger& ledger, Id root) {
    for (Id line = std::exchange(first_to_retry_[root], kNone); line != kNone; line = lines[line].next_to_retry) {
      retry_line(ledger, line);
    }
  }

  /// The line must have no workloads left.
  void close_line(const Ledger& ledger, Id line) {
    retry_line(ledger, line);
    lines[line] = {};
    lines.release(line);
  }

  /// After a new layout. `by_node` has each queue's line.
  void renumber(const Ledger& ledger, std::span<const Id> by_node) {
    const std::size_t words = (by_node.size() + 63) / 64;
    has_ready_.assign(words, 0);
    serving_.assign(words, 0);
    const auto& nodes = ledger.layout().nodes;
    first_to_retry_.assign(nodes.size(), kNone);
    // A counting sort by root.
    std::vector<Id> tree_end(nodes.size());
    for (Id node = 0; node < by_node.size(); ++node) ++tree_end[nodes[node].root];
    std::partial_sum(tree_end.begin(), tree_end.end(), tree_end.begin());
    std::vector<Id> free_end = tree_end;
    seats_.resize(by_node.size());
    for (Id node = size_of(by_node); node-- > 0;) {
      Line& line = lines[by_node[node]];
      line.node = node;
      line.seat = --free_end[nodes[node].root];
      seats_[line.seat] = {by_node[node], tree_end[nodes[node].root]};
      set_bit(has_ready_, line.seat, !line.lanes.empty());
      set_serving(by_node[node], !nodes[node].inactive);
      if (line.first_parked != kNone) list_for_retry(ledger, by_node[node]);
    }
  }

  /// Whether the line offers its head.
  void set_serving(Id line, bool serving) { set_bit(serving_, lines[line].seat, serving); }

  /// The first seat from `seat` on whose line offers a head, or none.
  [[nodiscard]] Id next_with_a_head(Id seat) const {
    std::uint64_t wanted = ~std::uint64_t{0} << (seat % 64);
    for (Id word = seat / 64; word < has_ready_.size(); ++word, wanted = ~std::uint64_t{0}) {
      const std::uint64_t bits = has_ready_[word] & serving_[word] & wanted;
      if (bits != 0) return word * 64 + static_cast<Id>(std::countr_zero(bits));
    }
    return kNone;
  }
  [[nodiscard]] bool has_heads() const { return next_with_a_head(0) != kNone; }
  [[nodiscard]] Id line_at(Id seat) const { return seats_[seat].line; }
  [[nodiscard]] Id end_of_tree(Id seat) const { return seats_[seat].tree_end; }

  /// Requires a ready workload.
  [[nodiscard]] Caller head(const Line& line) const {
    if (line.sticky != kNone && ready(line.sticky)) return {line.sticky, line.node, bucket_of(line.sticky)};
    return {lanes_[line.lanes.top()].first, line.node, line.lanes.top() / 2};
  }

  /// Starts fetching what a turn will read.
  void prefetch_turn(const Caller& caller) const {
    const Bucket& shape = buckets_[caller.bucket];
    prefetch(tickets_[caller.slot], shape.key, shape.ask.scans, shape.ask.wants.first_inline());
  }

  /// Starts fetching what `withdraw` will read.
  void prefetch_successor(Id slot) const {
    if (const Id child = tickets_[slot].links.child; child != kNone) prefetch(tickets_[child]);
  }

  /// The first ready workload of each lane, in the order of the queue.
  void list_firsts(const Ledger& ledger, Id line, std::vector<Id>& firsts) const {
    firsts.clear();
    lines[line].lanes.list(firsts, [&](Id lane) { return lanes_[lane].links; });
    for (Id& entry : firsts) entry = lanes_[entry].first;
    std::sort(firsts.begin(), firsts.end(), [&](Id a, Id b) { return ahead(ledger, a, b); });
  }

  /// Appends every workload of the line, in no order.
  void list_all(Id line, std::vector<Id>& slots) const {
    const auto links = [&](Id slot) { return tickets_[slot].links; };
    for (Id id = lines[line].first_bucket; id != kNone; id = buckets_[id].next) {
      for (const Id lane : {id * 2, id * 2 + 1}) {
        lanes_[lane].ready.list(slots, links);
        lanes_[lane].parked.list(slots, links);
      }
    }
  }

  /// The order of two workloads of one queue, the sticky one apart.
  [[nodiscard]] bool ahead(const Ledger& ledger, Id first, Id second) const {
    const std::int32_t a = lanes_[tickets_[first].lane].priority;
    const std::int32_t b = lanes_[tickets_[second].lane].priority;
    return a != b ? a > b : older(ledger, first, second);
  }

 private:
  struct Ticket {
    Time queued_at{};
    std::uint64_t stamp = 0;
    HeapLinks links{};
    Id lane = kNone;
  };
  struct Seat {
    Id line = kNone;
    Id tree_end = 0;
  };
  struct Lane {
    PairingHeap ready{};
    PairingHeap parked{};
    std::uint64_t stamp = 0;
    HeapLinks links{};
    Id first = kNone;  // what it is placed by in its line; none if it is not there
    Id line = kNone;
    std::int32_t priority = 0;
  };

  struct TicketOrder {
    Pending* owner;
    const Ledger* ledger;
    [[nodiscard]] HeapLinks& links(Id slot) const { return owner->tickets_[slot].links; }
    [[nodiscard]] bool less(Id a, Id b) const { return owner->older(*ledger, a, b); }
  };
  struct LaneOrder {
    Pending* owner;
    const Ledger* ledger;
    [[nodiscard]] HeapLinks& links(Id lane) const { return owner->lanes_[lane].links; }
    [[nodiscard]] bool less(Id first, Id second) const {
      const Lane& a = owner->lanes_[first];
      const Lane& b = owner->lanes_[second];
      return a.priority != b.priority ? a.priority > b.priority : owner->older(*ledger, a.first, b.first);
    }
  };

  [[nodiscard]] bool ready(const Ticket& ticket) const {
    return (std::max(ticket.stamp, lanes_[ticket.lane].stamp) & 1U) != 0;
  }

  [[nodiscard]] bool older(const Ledger& ledger, Id first, Id second) const {
    const Time a = tickets_[first].queued_at;
    const Time b = tickets_[second].queued_at;
    return a != b ? a < b : ledger.uid_before(first, second);
  }

  std::uint64_t stamp(bool is_ready) { return (clock_ += 2) + (is_ready ? 1 : 0); }

  static void set_bit(std::vector<std::uint64_t>& bits, Id index, bool value) {
    const std::uint64_t bit = std::uint64_t{1} << (index % 64);
    bits[index / 64] = value ? bits[index / 64] | bit : bits[index / 64] & ~bit;
  }

  [[gnu::noinline]] Id add(BucketKey key, std::size_t hash) {
    const Id id = buckets_.acquire();
    Bucket& added = buckets_[id];
    added.key = key;
    added.ask_revision = 0;
    added.previous = kNone;
    added.next = std::exchange(lines[key.line].first_bucket, id);
    if (added.next != kNone) buckets_[added.next].previous = id;
    lanes_.reach(id * 2 + 1) = {.line = key.line, .priority = key.priority};
    lanes_[id * 2] = lanes_[id * 2 + 1];
    index_.insert(hash, id);
    return id;
  }

  void remove(const Ledger& ledger, Id slot) {
    Ticket& ticket = tickets_[slot];
    const bool was_ready = ready(ticket);
    const Id lane = std::exchange(ticket.lane, kNone);
    (was_ready ? lanes_[lane].ready : lanes_[lane].parked).erase(slot, TicketOrder{this, &ledger});
    if (was_ready) reposition(ledger, lane);
    --buckets_[lane / 2].size;
    drop_if_unused(lane / 2);
  }
  [[gnu::noinline]] void remove_to_refile(const Ledger& ledger, Id slot) { remove(ledger, slot); }

  void reposition(const Ledger& ledger, Id id) {
    if (Lane& lane = lanes_[id]; lane.first != lane.ready.top()) move_lane(ledger, id, lane);
  }

  [[gnu::flatten, gnu::noinline]] void move_lane(const Ledger& ledger, Id id, Lane& lane) {
    Line& line = lines[lane.line];
    const bool was_empty = line.lanes.empty();
    if (std::exchange(lane.first, lane.ready.top()) != kNone) line.lanes.erase(id, LaneOrder{this, &ledger});
    if (lane.first != kNone) line.lanes.push(id, LaneOrder{this, &ledger});
    if (line.lanes.empty() != was_empty) set_bit(has_ready_, line.seat, was_empty);
  }

  void list_for_retry(const Ledger& ledger, Id line) {
    lines[line].next_to_retry = std::exchange(first_to_retry_[ledger.layout().nodes[lines[line].node].root], line);
  }

  void await_retry(const Ledger& ledger, Id id) {
    Bucket& parked = buckets_[id];
    if (std::exchange(parked.awaits_retry, true)) return;
    parked.next_parked = std::exchange(lines[parked.key.line].first_parked, id);
    if (parked.next_parked == kNone) list_for_retry(ledger, parked.key.line);
  }

  void retry_line(const Ledger& ledger, Id line) {
    for (Id id = std::exchange(lines[line].first_parked, kNone); id != kNone; id = buckets_[id].next_parked) {
      buckets_[id].awaits_retry = false;
      buckets_[id].blocked.reset();
      Lane& lane = lanes_[id * 2];
      lane.ready.absorb(lane.parked, TicketOrder{this, &ledger});
      lane.stamp = stamp(true);
      reposition(ledger, id * 2);
      drop_if_unused(id);
    }
  }

  void drop_if_unused(Id id) {
    if (buckets_[id].size == 0 && !buckets_[id].awaits_retry) drop(id);
  }

  [[gnu::noinline]] void drop(Id id) {
    Bucket& unused = buckets_[id];
    (unused.previous == kNone ? lines[unused.key.line].first_bucket : buckets_[unused.previous].next) = unused.next;
    if (unused.next != kNone) buckets_[unused.next].previous = unused.previous;
    index_.erase(unused.key.hash(), id);
    freed_shapes.push_back(unused.key.shape);
    unused.key = {};
    buckets_.release(id);
  }

  Column<Ticket> tickets_;
  Slab<Bucket, FlatColumn> buckets_;
  FlatColumn<Lane> lanes_;
  Index index_;
  std::uint64_t clock_ = 0;
  std::vector<Seat> seats_;
  std::vector<std::uint64_t> has_ready_;  // a bit for each seat
  std::vector<std::uint64_t> serving_;
  std::vector<Id> first_to_retry_;  // by root: the lines that have a `first_parked`
};

}  // namespace allot::detail
