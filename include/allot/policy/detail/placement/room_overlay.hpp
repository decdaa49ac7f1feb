// Tentative changes to the room on machines, and the counts of the shapes in use. The store stays const.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "allot/policy/detail/placement/count_table.hpp"

namespace allot::detail {

/// Counts outlast a decision. When they are next wanted, they catch up with the store's journal and with the undo
/// log here, so only the shapes that are asked about pay for a change.
class RoomOverlay {
 public:
  using Mark = std::size_t;

  RoomOverlay() = default;
  RoomOverlay(const RoomOverlay& /*other*/) {}
  RoomOverlay(RoomOverlay&&) noexcept = default;
  RoomOverlay& operator=(const RoomOverlay& other) { return *this = RoomOverlay(other); }
  RoomOverlay& operator=(RoomOverlay&&) noexcept = default;
  ~RoomOverlay() = default;

  /// Changes must be rolled back before the store changes, or another is bound.
  void bind(const MachineStore& store) {
    store_ = &store;
    if (identity_ == store.identity().token()) return;
    identity_ = store.identity().token();
    tables_.clear();
    hashes_.clear();
    changes_.clear();
  }

  [[nodiscard]] const MachineStore& store() const { return *store_; }

  [[nodiscard]] Amount room(Occupancy occupancy, PoolLeaf at, MachineResourceId resource) {
    write_down();
    const Amount lasting = store_->pools()[at.pool].room(occupancy).amounts().at(resource, at.leaf);
    const std::size_t sheet = sheet_of(at.pool, occupancy);
    return sheet < changes_.size() ? wrapping_sum(lasting, changes_[sheet].at(resource, at.leaf)) : lasting;
  }

  /// Takes the room of these pods, or with a `sign` of -1 gives it back; from one pool, or with none from all that have
  /// the site. `footprint` must last until this is rolled back, and `sites` until then or `write_down`.
  void take(Occupancy occupancy, PoolId only, std::span<const SitePods> sites, std::span<const MachineAmount> footprint,
            std::int32_t sign) {
    takings_.push_back({sites, footprint, only, sign, occupancy});
  }

  /// Many takings are rolled back before anyone asks for room, as the quota has said no. So they reach the leaves late.
  void write_down() {
    while (written_ < takings_.size()) write_down(takings_[written_++]);
  }

  [[nodiscard]] Mark mark() const { return takings_.size(); }

  void roll_back(Mark mark) {
    if (mark < written_) undo(mark);
    takings_.resize(mark);
  }

  /// Holds until the next call.
  [[nodiscard]] DomainCounts& counts(const CountQuery& query) {
    write_down();
    if (const std::size_t pace = CountTable::likely_pace(query); pace != CountTable::kNoPace) {
      // Catching up mostly narrows what a table serves, so one that does not serve is spared it.
      Kept& shared = find(query, pace);
      if (shared.table.serves(query) && catch_up(shared).serves(query)) return shared.table.counts();
    }
    return catch_up(find(query, CountTable::kNoPace)).counts();
  }

 private:
  struct Taking {
    std::span<const SitePods> sites;
    std::span<const MachineAmount> footprint;
    PoolId only = kNone;
    std::int32_t sign = 0;
    Occupancy occupancy = Occupancy::kPresent;
    std::size_t first_change = 0;
  };

  struct Change {
    std::uint32_t sheet = 0;
    DomainId leaf = kNone;
    std::int32_t pods = 0;
  };

  struct Kept {
    CountTable table;
    std::uint64_t version = 0;  // of the room
    std::size_t logged = 0;
    std::vector<DomainId> undone;  // leaves whose change it has counted, and that have been rolled back since
    std::uint64_t last_use = 0;

    [[nodiscard]] std::size_t sheet() const { return sheet_of(table.pool(), table.occupancy()); }
  };

  static std::size_t sheet_of(PoolId pool, Occupancy occupancy) {
    return std::size_t{index_of(pool)} * 2 + static_cast<std::size_t>(occupancy);
  }

  [[gnu::noinline]] void write_down(Taking& taking) {
    taking.first_change = log_.size();
    const PodRows footprint(taking.footprint);
    for (const auto [site, pods] : taking.sites) {
      for (const auto [pool, leaf] : store_->pools().site(site).leaves) {
        if (taking.only != kNone && pool != taking.only) continue;
        const std::size_t sheet = sheet_of(pool, taking.occupancy);
        if (sheet >= changes_.size()) changes_.resize(sheet + 1);
        changes_[sheet].add(footprint, leaf, -taking.sign * pods);
        log_.emplace_back() = {static_cast<std::uint32_t>(sheet), leaf, taking.sign * pods};
      }
    }
  }

  [[gnu::noinline]] void undo(Mark mark) {
    std::size_t first = log_.size();
    while (written_ > mark) {
      const Taking& taking = takings_[--written_];
      const PodRows footprint(taking.footprint);
      for (; first > taking.first_change; --first) {
        const Change& change = log_[first - 1];
        changes_[change.sheet].add(footprint, change.leaf, change.pods);
      }
    }
    for (Kept* kept : in_trial_) {
      if (kept->logged <= first) continue;
      const std::size_t sheet = kept->sheet();
      for (const Change& change : std::span(log_).subspan(first, kept->logged - first)) {
        if (change.sheet == sheet) kept->undone.push_back(change.leaf);
      }
      kept->logged = first;
    }
    log_.resize(first);
    if (first == 0) in_trial_.clear();
  }

  Kept& find(const CountQuery& query, std::size_t pace) {
    const Gang& workers = *query.workers;
    const std::span<const MachineAmount> pod = workers.footprint;
    std::uint64_t hash = sheet_of(workers.pool, query.occupancy);
    for (const MachineAmount& each : pace == CountTable::kNoPace ? pod : pod.subspan(pace, 1)) {
      hash = (hash + static_cast<std::uint64_t>(each.amount)) * 0x9e3779b97f4a7c15U;
    }
    std::size_t& last = last_[pace == CountTable::kNoPace ? 0 : 1];
    const auto found = [&] { return hashes_[last] == hash && tables_[last]->table.is_for(query, pace); };
    if (last >= tables_.size() || !found()) {
      for (last = 0; last < tables_.size() && !found();) ++last;
      if (last == tables_.size()) last = add(query, pace, hash);
    }
    tables_[last]->last_use = ++uses_;
    return *tables_[last];
  }

  // About 128 MB at most, for the shapes that were used last.
  [[gnu::noinline]] std::size_t add(const CountQuery& query, std::size_t pace, std::uint64_t hash) {
    const Gang& workers = *query.workers;
    const Pool& pool = store_->pools()[workers.pool];
    std::size_t place = tables_.size();
    if (place < std::clamp<std::size_t>((std::size_t{1} << 23U) / pool.size(), 8, 512)) {
      tables_.push_back(std::make_unique<Kept>());
      hashes_.emplace_back();
    } else {
      const auto oldest = std::ranges::min_element(tables_, {}, [](const auto& each) { return each->last_use; });
      place = static_cast<std::size_t>(oldest - tables_.begin());
    }
    hashes_[place] = hash;
    Kept& kept = *tables_[place];
    kept.table.reset(pool, query, pace, suits_of(workers.pool, workers.filter),
                     query.leader == nullptr ? nullptr : suits_of(workers.pool, *query.leader_filter));
    kept.version = 0;
    if (kept.sheet() >= changes_.size()) changes_.resize(kept.sheet() + 1);
    return place;
  }

  [[nodiscard]] SuitsRef suits_of(PoolId pool, const FilterRef& filter) const {
    if (!filter) return nullptr;
    for (const auto& kept : tables_) {
      const SuitsRef& known = kept->table.suits();
      if (known && known->pool == pool && filters_by(known, filter)) return known;
    }
    return std::make_shared<SuitedLeaves>(SuitedLeaves{filter, pool, 0, {}});
  }

  [[gnu::flatten, gnu::noinline]] CountTable& catch_up(Kept& kept) {
    const Pool& pool = store_->pools()[kept.table.pool()];
    const Room& lasting = pool.room(kept.table.occupancy());
    kept.table.counts().follow(pool);
    if (kept.version == lasting.version() && kept.logged == log_.size() && kept.undone.empty()) return kept.table;
    const std::size_t sheet = kept.sheet();
    // Each leaf that has changed joins those that were undone, so that one loop counts them all.
    std::vector<DomainId>& stale = kept.undone;
    const bool known = lasting.changes_since(kept.version, [&](DomainId leaf) { stale.push_back(leaf); });
    for (const Change& change : std::span(log_).subspan(known ? kept.logged : log_.size())) {
      if (change.sheet == sheet) stale.push_back(change.leaf);
    }
    if (!known) kept.table.forget_limits();
    kept.table.recount(*store_, changes_[sheet], known ? stale : pool.leaves());
    if (!log_.empty() && std::ranges::find(in_trial_, &kept) == in_trial_.end()) in_trial_.push_back(&kept);
    stale.clear();
    kept.logged = log_.size();
    kept.version = lasting.version();
    return kept.table;
  }

  const MachineStore* store_ = nullptr;
  std::shared_ptr<const char> identity_;
  std::vector<AmountTable<DomainId>> changes_;  // by sheet: one of a pool's two rooms
  std::vector<Taking> takings_;
  std::size_t written_ = 0;  // the takings that `log_` and `changes_` have
  std::vector<Change> log_;
  std::vector<std::unique_ptr<Kept>> tables_;
  std::vector<std::uint64_t> hashes_;  // beside `tables_`
  std::vector<Kept*> in_trial_;        // those that have counted some of the log
  std::array<std::size_t, 2> last_{};  // the tables found last, without and with a pace
  std::uint64_t uses_ = 0;
};

}  // namespace allot::detail
