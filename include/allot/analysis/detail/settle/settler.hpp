// Plays the cluster's part between cycles, and tells when the state of a group of trees recurs.
#pragma once

#include <algorithm>
#include <cassert>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "allot/analysis/settlement.hpp"
#include "allot/engine/detail/state_hash.hpp"
#include "allot/engine/scheduler.hpp"

namespace allot::detail {

template <Domain D>
class Settler {
 public:
  Settler(Scheduler<D>& scheduler, const SettleOptions& options)
      : scheduler_(scheduler), engine_(Access::inner(scheduler)), parts_(engine_.parts()), options_(options) {
    if (!options.keep_resting) engine_.rouse_all();
  }
  Settler(const Settler&) = delete;
  Settler& operator=(const Settler&) = delete;
  ~Settler() {
    // A new configuration has roused all, and may have given the ids to others.
    if (revision_ != parts_.queues.revision()) return;
    for (const NodeId queue : to_rouse_) engine_.rouse(queue);
  }

  void see(const Event<D>& event) {
    const EventData& data = Access::inner(event).data;
    if (data.type != EventType::kWaits) to_play_.push_back(data.workload);
    if (!in_round_ || !parts_.workloads.contains(data.workload)) return;
    const NodeId queue = parts_.home_of(data.workload);
    if (!parts_.tree().is_configured_queue(queue)) return;
    const NodeId first = parts_.queues.seats().queue_at(parts_.queues.group_seats(queue).first);
    Group& group = !round_.empty() && round_.back().first == first ? *round_.back().second : groups_[first];
    if (!std::exchange(group.in_round, true)) round_.emplace_back(first, &group);
    if (data.type == EventType::kWaits) {
      group.heads += hash_pending(parts_, data.workload);
      group.scanning |= parts_.workloads[data.workload].last_assignment != kNone;
      return;
    }
    group.moved = true;
    group.released |= data.type == EventType::kReleased;
    if (data.type == EventType::kReserved || data.type == EventType::kReleased)
      group.holders ^= absl::HashOf(data.workload);
    if (data.type != EventType::kEvicted || data.by == kNone) return;
    group.evicted = true;
    group.parties.insert(group.parties.end(), {data.workload, data.by});
  }

  /// Does what pods and check controllers would. Returns whether there was anything to look at.
  bool play_the_cluster() {
    // Restored workloads have had no event.
    if (!std::exchange(started_, true)) {
      const bool any = options_.release_victims ? parts_.workloads.any_in_transit() : parts_.workloads.any_starting();
      to_play_ = any ? parts_.workloads.ids() : std::vector<WorkloadId>();
    }
    if (to_play_.empty()) return false;
    scheduler_.together([this] {
      for (const WorkloadId id : to_play_) play(id);
    });
    to_play_.clear();
    return true;
  }

  bool begin_round() {
    // Removing a drained queue renumbers the nodes. That cannot happen twice, so no loop is lost by starting afresh.
    if (std::exchange(revision_, parts_.queues.revision()) != parts_.queues.revision()) {
      groups_.clear();
      round_.clear();
      to_rouse_.clear();
    }
    if (engine_.deciding()) return false;
    engine_.hasten_second_passes();
    if (!engine_.has_heads()) return false;
    if (result_.cycles == options_.max_cycles) {
      result_.rest = Rest::kUndecided;
      return false;
    }
    ++result_.cycles;
    if (options_.order_reservations) engine_.date_next_reservations_later();
    in_round_ = true;
    return true;
  }

  void end_round() {
    // A paused cycle is one round with its continuations.
    if (engine_.paused() || revision_ != parts_.queues.revision()) return;
    for (const auto& [queue, found] : round_) {
      Group& group = *found;
      if (group.moved) group.quiet_states.clear();
      // In a quiet stretch nothing is retried, so parking only ever adds, and the heads are all that can recur.
      const bool settled = !group.moved && !group.quiet_states.insert(group.heads).second;
      if (settled || (group.evicted && loops(queue, group))) {
        engine_.rest(queue);
        // Each turn of a head that goes round its flavors changes where the next begins, so none can be left out.
        if (!settled || !options_.keep_resting || group.scanning) to_rouse_.push_back(queue);
      } else if (options_.keep_resting && !group.moved) {
        engine_.sweep_backlog(queue);
      }
      group.in_round = group.evicted = false;
      group.scanning &= !std::exchange(group.moved, false);
      group.heads = 0;
    }
    round_.clear();
  }

  Settlement<D> finish() {
    std::sort(looping_.begin(), looping_.end());
    looping_.erase(std::unique(looping_.begin(), looping_.end()), looping_.end());
    for (const WorkloadId id : looping_) {
      if (parts_.workloads.contains(id)) result_.loop.push_back(parts_.data().key(id));
    }
    if constexpr (std::totally_ordered<typename D::Key>) std::sort(result_.loop.begin(), result_.loop.end());
    if (!looping_.empty()) result_.rest = Rest::kLoops;
    return std::move(result_);
  }

 private:
  struct Group {
    // Of the round at hand.
    bool in_round = false;
    bool moved = false;
    bool evicted = false;
    std::uint64_t heads = 0;

    bool released = false;  // ever
    bool scanning = false;  // a head of this quiet stretch had flavors left
    std::unordered_set<std::uint64_t> quiet_states;
    std::uint64_t holders = 0;  // a hash of who has gained or lost quota
    std::unordered_set<std::uint64_t> holders_seen;
    std::unordered_map<std::uint64_t, std::size_t> states;  // after each evicting round: the size of `parties` then
    std::vector<WorkloadId> parties;
  };

  static void expect_accepted([[maybe_unused]] const Result<>& result) { assert(result.ok()); }

  void play(WorkloadId id) {
    if (!parts_.reserved(id) || !parts_.workloads[id].in_transit || engine_.deciding()) return;
    const typename D::Key& key = parts_.data().key(id);
    if (parts_.workloads[id].evicted) {
      if (options_.release_victims) expect_accepted(scheduler_.release(key, parts_.now));
    } else if (parts_.admitted(id)) {
      if (options_.pods_ready) expect_accepted(scheduler_.set_pods_ready(key, true, parts_.now));
    } else if (options_.checks_ready) {
      for (const CheckStatus& check : parts_.workloads.checks(id)) {
        if (check.state != CheckState::kPending) continue;
        expect_accepted(scheduler_.set_check(key, check.name, CheckState::kReady, parts_.now));
      }
    }
  }

  bool loops(NodeId queue, Group& group) {
    // While every victim still holds its quota, each eviction is a new state.
    if (!options_.release_victims && !group.released) return false;
    // Hashing a large tree after every eviction would be quadratic. It cannot have recurred unless its holders have,
    // and waiting for that only costs one more period.
    constexpr std::uint32_t kFewWorkloads = 200;
    if (parts_.data().size() > kFewWorkloads && group.holders_seen.insert(group.holders).second) return false;
    const auto [earlier, is_new] = group.states.emplace(hash_group(parts_, queue), group.parties.size());
    if (is_new) return false;
    looping_.insert(looping_.end(), group.parties.begin() + static_cast<std::ptrdiff_t>(earlier->second),
                    group.parties.end());
    return true;
  }

  Scheduler<D>& scheduler_;
  Engine<D>& engine_;
  const Parts<D>& parts_;
  SettleOptions options_;
  Settlement<D> result_;
  bool started_ = false;
  bool in_round_ = false;
  std::uint64_t revision_ = 0;
  std::vector<WorkloadId> to_play_;
  std::unordered_map<NodeId, Group> groups_;  // like the next two, by the first queue of each
  std::vector<std::pair<NodeId, Group*>> round_;
  std::vector<NodeId> to_rouse_;
  std::vector<WorkloadId> looping_;
};

}  // namespace allot::detail
