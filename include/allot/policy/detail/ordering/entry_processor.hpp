// Settles the conflicts between heads that were all decided on the same usage (docs/rules/cycle.md 4 and 5).
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "allot/model/options.hpp"
#include "allot/policy/detail/capacity.hpp"
#include "allot/policy/detail/ordering/tournament.hpp"

namespace allot::detail {

/// What an entry that needs preemption and has no targets holds of one cell, against later entries.
[[nodiscard]] inline Amount room_set_aside(const Cell& cell, Amount use, Amount wanted, bool borrowing) {
  if (!borrowing) return std::max<Amount>(0, std::min(wanted, minus(cell.total, use)));
  if (cell.borrowing_limit == kUnlimited) return wanted;
  return std::min(wanted, minus(plus(cell.total, cell.borrowing_limit), use));
}

/// Whether the entry's queue counts on getting its quota back later, and so holds nothing.
[[nodiscard]] inline bool sets_room_aside(const QuotaTree& tree, NodeId queue) {
  return tree.policies[queue].preemption.reclaim_within_cohort != PreemptionPolicy::kAny;
}

[[nodiscard]] inline bool may_overcommit(const Options& options) { return !options.improvements.no_overcommit; }

[[nodiscard]] inline bool blocks_admission(const Options& options) {
  return options.wait_for_pods_ready && options.wait_for_pods_ready->block_admission;
}

/// For entries whose assignments cannot be made again.
struct KeepAssignments {
  void operator()(EntryId /*entry*/, std::span<const CellAmount> /*added*/) const {}
};

struct ConfirmAll {
  bool operator()(EntryId /*entry*/) const { return true; }
};

template <class = Lazy>
class EntryProcessor {
 public:
  /// Gives each entry its verdict, and returns their positions in the order of their turns. Without
  /// `lists_all`, that may leave out the entries whose turn can make no difference.
  ///
  /// An entry whose machines earlier ones have taken may fit on others: `reassign(entry, added)` may then redo its
  /// assignment in place, on `room` and on the usage that the turns so far have `added` (docs/rules/topology.md 8).
  /// `confirm(entry)` has the last word on one that would reserve or preempt.
  template <class Reassign = KeepAssignments, class Confirm = ConfirmAll>
  std::span<const EntryId> run(const QuotaCache& cache, const Options& options, std::span<Entry> entries,
                               bool lists_all, RoomOverlay& room, const Reassign& reassign = {},
                               const Confirm& confirm = {}) {
    cache_ = &cache;
    options_ = &options;
    entries_ = entries;
    working_.bind(cache);
    added_.clear();
    const auto is_placed = [](const Entry& entry) { return !entry.assignment->placed.empty(); };
    if (cache.machines().has_pools() && std::any_of(entries.begin(), entries.end(), is_placed)) {
      working_.include({cache, options.improvements, room});
    }
    turns_.clear();
    claimed_.clear();
    const bool blocks = blocks_admission(options);
    line_up(lists_all || blocks);
    for (const Place* first = places_.begin(); first != places_.end();) {
      const Place* last = first;
      while (last != places_.end() && last->rank >> kRootShift == first->rank >> kRootShift) ++last;
      run_tree({first, last}, reassign, confirm);
      first = last;
      if (!working_.quota_only() && last != places_.end()) continue;
      working_.roll_back();
      claimed_.clear();
    }
    // Trees do not affect each other, unless one reservation holds up all later ones.
    if (blocks && !cache.fair()) {
      for (Place& place : places_) place.rank &= (std::uint64_t{1} << kRootShift) - 1;
      sort_places();
      std::transform(places_.begin(), places_.end(), turns_.begin(), [](const Place& place) { return place.entry; });
    }
    return turns_;
  }

 private:
  static constexpr unsigned kRootShift = 41;

  struct Place {
    std::uint64_t rank;  // root, entitlement, borrowing and priority in one number
    Time queued_at;
    EntryId entry;
  };

  void line_up(bool all) {
    const QuotaTree& tree = cache_->tree();
    places_.clear();
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      Entry& entry = entries_[index];
      const Assignment& assignment = *entry.assignment;
      // In a tournament even one that takes nothing stands for its cohort, unless that is the root.
      const bool stands_for_others = cache_->fair() && tree.nodes[entry.queue].depth > 1;
      if (!all && !stands_for_others && !assignment.succeeds() && assignment.placed.empty() &&
          (assignment.mode == Mode::kNoFit || !sets_room_aside(tree, entry.queue))) {
        entry.verdict = assignment.mode == Mode::kNoFit ? Verdict::kNoFit : Verdict::kNoCandidates;
        continue;
      }
      // Trees that share machines are in one order, where there is one.
      const std::uint64_t root = working_.quota_only() || cache_->fair() ? index_of(tree.nodes[entry.queue].root) : 0;
      const auto borrowing = static_cast<std::uint64_t>(cache_->fair() ? 0 : assignment.borrowing);
      const auto urgency = static_cast<std::uint64_t>(std::int64_t{INT32_MAX} - entry.priority);
      places_.emplace_back(root << kRootShift | std::uint64_t{!entry.entitled} << 40U | borrowing << 32U | urgency,
                           entry.queued_at, id_at<EntryId>(index));
    }
    sort_places();
  }

  [[gnu::noinline]] void sort_places() {
    std::sort(places_.begin(), places_.end(), [this](const Place& a, const Place& b) {
      if (a.rank != b.rank) return a.rank < b.rank;
      return a.queued_at != b.queued_at ? a.queued_at < b.queued_at
                                        : senior(cache_->tree(), entries_, a.entry, b.entry);
    });
  }

  template <class Reassign, class Confirm>
  [[gnu::noinline]] void run_tree(std::span<const Place> places, const Reassign& reassign, const Confirm& confirm) {
    contenders_.clear();
    last_turn_ = turns_.size() + places.size() + (working_.quota_only() ? 0 : 1);
    for (const Place& place : places) {
      if (cache_->fair() && !entries_[index_of(place.entry)].entitled && places.size() > 1) {
        contenders_.push_back(place.entry);
      } else {
        take_turn(place.entry, reassign, confirm);
      }
    }
    if (!contenders_.empty()) {
      for (tournament_.start(working_.usage(), entries_, contenders_); tournament_.winner() != kNone;
           tournament_.retire_winner()) {
        take_turn(tournament_.winner(), reassign, confirm);
      }
    }
  }

  template <class Reassign, class Confirm>
  [[gnu::flatten, gnu::noinline]] void take_turn(EntryId id, const Reassign& reassign, const Confirm& confirm) {
    turns_.push_back(id);
    Entry& entry = entries_[index_of(id)];
    const bool has_room = working_.has_room(entry.assignment->placed);
    const bool crowded_out = !has_room && think_again(id, reassign);
    // Its room may only have been set aside for this cycle, and then no retry would come.
    const bool stays_ready = crowded_out && options_->improvements.no_stuck_placements;
    entry.verdict = stays_ready ? Verdict::kNoRoomLeft : process(id, has_room, confirm);
  }

  // Returns whether it had a way to start, and has none after that.
  template <class Reassign>
  [[gnu::noinline]] bool think_again(EntryId id, const Reassign& reassign) {
    const Assignment& assignment = *entries_[index_of(id)].assignment;
    const std::size_t claimed_before = claimed_.size();
    const auto displace = [&](ReservationId reservation) {
      if (std::find(claimed_.begin(), claimed_.end(), reservation) == claimed_.end()) claimed_.push_back(reservation);
    };
    for (const Target& target : assignment.targets) displace(target.reservation);
    if (assignment.replaces != kNone) displace(assignment.replaces);
    const bool lacks_only_room = without_claimed(
        assignment, [&] { return working_.has_quota(assignment) && !working_.has_room(assignment.placed); });
    claimed_.shrink_to(claimed_before);
    const bool succeeded = assignment.succeeds();
    if (lacks_only_room) reassign(id, added_);
    return succeeded && !assignment.succeeds();
  }

  void add(CellId cell, Amount amount) {
    working_.usage().add(cell, amount);
    if (!working_.quota_only() && amount > 0) added_.push_back({cell, amount});
  }

  template <class Confirm>
  Verdict process(EntryId id, bool had_room, const Confirm& confirm) {
    const NodeId queue = entries_[index_of(id)].queue;
    const Assignment& assignment = *entries_[index_of(id)].assignment;
    if (assignment.mode == Mode::kNoFit) return Verdict::kNoFit;
    if (!assignment.succeeds()) {
      if (sets_room_aside(cache_->tree(), queue)) {
        for (const auto& [cell, amount] : assignment.usage) {
          add(cell,
              room_set_aside(cache_->tree().cells[cell], working_.usage().use(cell), amount, assignment.borrowing > 0));
        }
        working_.add(assignment.placed);
      }
      return Verdict::kNoCandidates;
    }
    const std::size_t claimed_before = claimed_.size();
    Verdict verdict = assignment.mode == Mode::kFit ? Verdict::kReserves : Verdict::kPreempts;
    if (!claim(assignment)) {
      verdict = Verdict::kVictimClaimed;
    } else if (!passes_recheck(assignment, had_room) || !confirm(id)) {
      verdict = Verdict::kNoRoomLeft;
    } else {
      if (turns_.size() >= last_turn_) return verdict;
      for (const auto& [cell, amount] : assignment.usage) add(cell, amount);
      working_.add(assignment.placed);
      return verdict;
    }
    claimed_.shrink_to(claimed_before);
    return verdict;
  }

  bool claim(const Assignment& assignment) {
    if (assignment.targets.empty() && assignment.replaces == kNone) return true;
    const auto earlier_end = static_cast<std::ptrdiff_t>(claimed_.size());
    bool claims_old_slice = assignment.replaces != kNone;
    for (const Target& target : assignment.targets) {
      claimed_.push_back(target.reservation);
      claims_old_slice &= target.reservation != assignment.replaces;
    }
    if (claims_old_slice) claimed_.push_back(assignment.replaces);
    const auto own = claimed_.begin() + earlier_end;
    return std::find_first_of(own, claimed_.end(), claimed_.begin(), own) == claimed_.end();
  }

  bool passes_recheck(const Assignment& assignment, bool had_room) {
    // Removing the claimed only makes room, so there is no need to for an entry that fits beside them.
    const auto fits = [&] {
      return working_.has_quota(assignment) && (had_room || working_.has_room(assignment.placed));
    };
    return fits() || (!claimed_.empty() && without_claimed(assignment, fits));
  }

  // One that would start at once cannot count on what victims still hold, unless it is to decide as Kueue does.
  template <class Test>
  [[gnu::noinline]] bool without_claimed(const Assignment& assignment, const Test& test) {
    const Improvements& improvements = options_->improvements;
    const bool exact =
        improvements.no_overcommit || (improvements.no_overbooked_machines && !assignment.placed.empty());
    return assignment.mode == Mode::kFit && exact ? test() : working_.without(claimed_, assignment, test);
  }

  const QuotaCache* cache_ = nullptr;
  const Options* options_ = nullptr;
  std::span<Entry> entries_;
  std::size_t last_turn_ = 0;  // of the tree at hand: nobody reads the usage after it
  Capacity working_;
  Tournament<> tournament_;
  SmallVector<Place, 16> places_;
  SmallVector<EntryId, 16> contenders_;
  SmallVector<ReservationId, 16> claimed_;
  SmallVector<EntryId, 16> turns_;
  SmallVector<CellAmount, 16> added_;  // only with machines
};

}  // namespace allot::detail
