// Tells when a tree's state recurs. States are compared by 64-bit hashes.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "allot/analysis/settlement.hpp"
#include "allot/engine/scheduler.hpp"

namespace allot::detail {

template <Domain D>
class Settler {
 public:
  Settler(Scheduler<D>& scheduler, const SettleOptions& options)
      : engine_(Access::inner(scheduler)), options_(options) {}

  void see(const Event<D>& event) {
    const Note& note = Access::inner(event);
    if (note.type != EventType::kWaits) to_play_.push_back(note.slot);
    if (!in_round_) return;
    const Id queue = engine_.reserved(note.slot) ? engine_.holder(note.slot).queue : engine_.queue_of(note.slot);
    if (queue == kNone) return;
    const Id root = engine_.layout().nodes[queue].root;
    Tree& tree = trees_[root];
    if (!std::exchange(tree.in_round, true)) round_roots_.push_back(root);
    if (note.type == EventType::kWaits) {
      tree.heads += hash_pending(note.slot);
      return;
    }
    tree.moved = true;
    if (note.type == EventType::kReserved || note.type == EventType::kReleased) tree.holders ^= absl::HashOf(note.slot);
    if (note.type != EventType::kEvicted || note.by == kNone) return;
    tree.evicted = true;
    tree.parties.insert(tree.parties.end(), {note.slot, note.by});
  }

  /// Does what pods and check controllers would. Returns whether there was anything to look at.
  bool play_the_cluster() {
    // Undelivered events may be of workloads that have been erased since, and restored ones have had no event.
    if (!std::exchange(started_, true)) to_play_ = engine_.in_transit_ > 0 ? engine_.slots() : std::vector<Id>();
    if (to_play_.empty()) return false;
    for (const Id slot : to_play_) play(slot);
    to_play_.clear();
    engine_.settle();
    return true;
  }

  bool begin_round() {
    // Removing a drained queue renumbers the nodes. That cannot happen twice, so no loop is lost by starting afresh.
    if (std::exchange(revision_, engine_.revision_) != engine_.revision_) {
      trees_.clear();
      round_roots_.clear();
      resting_.clear();
    }
    if (!engine_.has_heads()) return false;
    if (result_.cycles == options_.max_cycles) {
      result_.rest = Rest::kUndecided;
      return false;
    }
    ++result_.cycles;
    if (options_.order_reservations) {
      engine_.reservation_floor_ = after(std::max(engine_.reservation_floor_, engine_.now()), Seconds{1});
    }
    in_round_ = true;
    return true;
  }

  void end_round() {
    // A paused cycle is one round with its continuations.
    if (!engine_.deferred_.empty() || revision_ != engine_.revision_) return;
    for (const Id root : round_roots_) {
      Tree& tree = trees_[root];
      if (tree.moved) tree.quiet_states.clear();
      // In a quiet stretch nothing is retried, so parking only ever adds, and the heads are all that can recur.
      const bool settled = !tree.moved && !tree.quiet_states.insert(tree.heads).second;
      if (settled || (tree.evicted && loops(root, tree))) set_serving(resting_.emplace_back(root), false);
      tree.in_round = tree.moved = tree.evicted = false;
      tree.heads = 0;
    }
    round_roots_.clear();
  }

  Settlement<D> finish() {
    for (const Id root : resting_) set_serving(root, true);
    std::sort(looping_.begin(), looping_.end());
    looping_.erase(std::unique(looping_.begin(), looping_.end()), looping_.end());
    for (const Id slot : looping_) result_.loop.push_back(engine_.books().key(slot));
    if constexpr (std::totally_ordered<typename D::Key>) std::sort(result_.loop.begin(), result_.loop.end());
    if (!looping_.empty()) result_.rest = Rest::kLoops;
    return std::move(result_);
  }

 private:
  struct Tree {
    // Of the round at hand.
    bool in_round = false;
    bool moved = false;
    bool evicted = false;
    std::uint64_t heads = 0;

    std::unordered_set<std::uint64_t> quiet_states;
    std::uint64_t holders = 0;  // a hash of who has gained or lost quota
    std::unordered_set<std::uint64_t> holders_seen;
    std::unordered_map<std::uint64_t, std::size_t> states;  // after each evicting round: the size of `parties` then
    std::vector<Id> parties;
  };

  void play(Id slot) {
    const Record& record = engine_.records_[slot];
    if (!engine_.reserved(slot) || record.finished) return;
    if (record.evicted) {
      [[maybe_unused]] const Result<> released = engine_.release(slot);
      assert(released.ok());
    } else if (engine_.admitted(slot)) {
      if (engine_.options().wait_for_pods_ready) engine_.set_pods_ready(slot, true);
    } else if (options_.checks_ready) {
      for (const CheckStatus& check : engine_.checks(slot)) {
        if (check.state != CheckState::kPending) continue;
        [[maybe_unused]] const Result<> answered =
            engine_.set_check(slot, check.name, CheckState::kReady, std::nullopt);
        assert(answered.ok());
      }
    }
  }

  template <class Visitor>
  void for_each_queue(Id root, const Visitor& visit) const {
    const Layout& layout = engine_.layout();
    for (Id queue = layout.first_queue(root); queue != kNone; queue = layout.next_queue(queue, root)) {
      if (queue < layout.queue_count()) visit(queue);
    }
  }

  void set_serving(Id root, bool serving) {
    for_each_queue(root, [&](Id queue) {
      engine_.pending_.set_serving(engine_.line_of_[queue], serving && !engine_.layout().nodes[queue].inactive);
    });
  }

  bool loops(Id root, Tree& tree) {
    // Hashing a large tree after every eviction would be quadratic. It cannot have recurred unless its holders have,
    // and waiting for that only costs one more period.
    constexpr Id kFewWorkloads = 200;
    if (engine_.books().size() > kFewWorkloads && tree.holders_seen.insert(tree.holders).second) return false;
    const auto [earlier, is_new] = tree.states.emplace(hash_tree(root), tree.parties.size());
    if (!is_new)
      looping_.insert(looping_.end(), tree.parties.begin() + static_cast<std::ptrdiff_t>(earlier->second),
                      tree.parties.end());
    return !is_new;
  }

  [[nodiscard]] std::uint64_t hash_pending(Id slot) const {
    if (!engine_.pending_.filed(slot)) return 0;
    const Record& record = engine_.records_[slot];
    const Pending<>& pending = engine_.pending_;
    const Bucket& bucket = pending.bucket(pending.bucket_of(slot));
    const Line& line = pending.lines[bucket.key.line];
    std::uint64_t hash =
        absl::HashOf(slot, pending.ready(slot), bucket.blocked.has_value(), line.sticky == slot, bool{record.entitled});
    if (record.memory == kNone) return hash;
    const Memory& memory = engine_.memories_[record.memory];
    for (const ScanStart& start : memory.starts) hash = absl::HashOf(hash, start.resource, start.pod_set, start.flavor);
    return absl::HashOf(hash, memory.generation == line.generation, memory.cycle == engine_.cycles_);
  }

  // Victims from before the tree's last disturbance are no longer spared, so they are no part of its state.
  [[nodiscard]] std::uint64_t hash_victims(Id slot, Id root) const {
    const auto* more = engine_.extras(slot);
    if (!more || more->victims.empty() || more->victims_since != engine_.calm_since_[root]) return 0;
    return absl::HashOf(slot, more->victims.size(), more->victims_since);
  }

  [[nodiscard]] std::uint64_t hash_tree(Id root) const {
    const Ledger& ledger = engine_.ledger();
    std::vector<Id> waiting;
    std::vector<std::pair<Time, Id>> running;
    for_each_queue(root, [&](Id queue) {
      engine_.pending_.list_all(engine_.line_of_[queue], waiting);
      for (Id id = ledger.exposure(queue).members.first(); id != kNone; id = ledger.holder(id).links.next) {
        running.emplace_back(ledger.holder(id).seniority.reserved_at, ledger.holder(id).slot);
      }
    });
    std::uint64_t hash = 0;
    for (const Id slot : waiting) hash += hash_pending(slot) + hash_victims(slot, root);
    std::sort(running.begin(), running.end());
    Time previous = Time::min();
    for (const auto& [reserved_at, slot] : running) {
      const Holder& holder = engine_.holder(slot);
      hash = absl::HashOf(hash, slot, holder.admitted, hash_victims(slot, root),
                          std::exchange(previous, reserved_at) == reserved_at);
      for (const Holding& holding : holder.holdings) hash = absl::HashOf(hash, holding.cell, holding.granted);
      for (const HeldPods& pods : holder.pods) hash = absl::HashOf(hash, pods.granted);
    }
    return hash;
  }

  Engine<D>& engine_;
  SettleOptions options_;
  Settlement<D> result_;
  bool started_ = false;
  bool in_round_ = false;
  std::uint64_t revision_ = 0;
  std::vector<Id> to_play_;
  std::unordered_map<Id, Tree> trees_;  // by root
  std::vector<Id> round_roots_;
  std::vector<Id> resting_;
  std::vector<Id> looping_;
};

}  // namespace allot::detail
