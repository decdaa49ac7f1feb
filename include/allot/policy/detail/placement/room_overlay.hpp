// Tentative changes to the room on machines, and the counts of the shapes in use. The store stays const.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "allot/policy/detail/placement/domain_counts.hpp"

namespace allot::detail {

/// What is to be counted.
struct CountQuery {
  const Gang* workers = nullptr;
  Occupancy occupancy = Occupancy::kPresent;
  const Footprint* leader = nullptr;
  const FilterRef* leader_filter = nullptr;  ///< With `leader`.
  DomainId bound = Pool::kRoot;              ///< The leaves outside it hold nothing.
  std::uint32_t bound_depth = 0;
  DomainId barred = kNone;  ///< So does this leaf.
};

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

  [[nodiscard]] Amount room(Occupancy occupancy, PoolLeaf at, MachineResourceId resource) const {
    const Amount lasting = store_->pools()[at.pool].room(occupancy).amounts().at(resource, at.leaf);
    const std::size_t sheet = sheet_of(at.pool, occupancy);
    return sheet < changes_.size() ? Table::wrapping_sum(lasting, changes_[sheet].at(resource, at.leaf)) : lasting;
  }

  /// Takes room for `pods`, or gives it back if they are negative; from one pool, or with none from all that have the
  /// site. `footprint` must last until this is rolled back.
  void take(Occupancy occupancy, PoolId only, SiteId site, std::span<const MachineAmount> footprint,
            std::int32_t pods) {
    for (const auto [pool, leaf] : store_->pools().site(site).leaves) {
      if (only != kNone && pool != only) continue;
      const std::size_t sheet = sheet_of(pool, occupancy);
      if (sheet >= changes_.size()) changes_.resize(sheet + 1);
      changes_[sheet].add(footprint, leaf, -pods);
      log_.push_back({footprint, static_cast<std::uint32_t>(sheet), leaf, pods});
    }
  }

  [[nodiscard]] Mark mark() const { return log_.size(); }

  void roll_back(Mark mark) {
    if (mark == log_.size()) return;
    for (const Change& change : std::span(log_).subspan(mark)) {
      changes_[change.sheet].add(change.footprint, change.leaf, change.pods);
    }
    for (Kept* kept : in_trial_) {
      if (kept->logged <= mark) continue;
      for (const Change& change : std::span(log_).subspan(mark, kept->logged - mark)) {
        if (change.sheet == kept->sheet) kept->undone.push_back(change.leaf);
      }
      kept->logged = mark;
    }
    log_.resize(mark);
    if (mark == 0) in_trial_.clear();
  }

  /// Holds until the next call.
  [[nodiscard]] DomainCounts& counts(const CountQuery& query) {
    Kept& kept = find(query);
    kept.last_use = ++uses_;
    catch_up(kept);
    return kept.counts;
  }

 private:
  using Table = AmountTable<DomainId>;

  struct Change {
    std::span<const MachineAmount> footprint;
    std::uint32_t sheet = 0;
    DomainId leaf = kNone;
    std::int32_t pods = 0;
  };

  // Which leaves suit a filter. Counts for different requests share it.
  struct Suits {
    FilterRef filter;
    PoolId pool = kNone;
    std::uint64_t version = 0;
    IdVector<DomainId, std::uint8_t> leaves;
  };

  struct Kept {
    CountQuery query;  // its pointers are not followed
    PoolId pool = kNone;
    std::size_t sheet = 0;
    Layers layers;
    Footprint footprint;
    Footprint leader;              // empty without one
    std::shared_ptr<Suits> suits;  // null without a filter
    std::shared_ptr<Suits> leader_suits;
    DomainCounts counts;
    std::uint64_t version = 0;  // of the room
    Mark logged = 0;
    std::vector<DomainId> undone;  // leaves whose change it has counted, and that have been rolled back since
    std::uint64_t last_use = 0;
  };

  struct Source {
    std::span<const Amount> lasting;
    std::span<const Amount> changes;
    Amount per_pod = 0;
    Amount for_leader = 0;
  };

  static std::size_t sheet_of(PoolId pool, Occupancy occupancy) {
    return std::size_t{index_of(pool)} * 2 + static_cast<std::size_t>(occupancy);
  }

  static bool filters_by(const std::shared_ptr<Suits>& suits, const FilterRef& filter) {
    return suits ? same_filter(suits->filter, filter) : !filter;
  }

  static bool answers(const Kept& kept, const CountQuery& query) {
    const Gang& workers = *query.workers;
    const bool same_leader = query.leader == nullptr ? kept.leader.empty()
                                                     : std::ranges::equal(kept.leader, *query.leader) &&
                                                           filters_by(kept.leader_suits, *query.leader_filter);
    return kept.sheet == sheet_of(workers.pool, query.occupancy) && kept.layers == workers.layers &&
           kept.query.bound == query.bound && kept.query.barred == query.barred && same_leader &&
           std::ranges::equal(kept.footprint, workers.footprint) && filters_by(kept.suits, workers.filter);
  }

  Kept& find(const CountQuery& query) {
    const Gang& workers = *query.workers;
    std::uint64_t hash = sheet_of(workers.pool, query.occupancy);
    for (const MachineAmount& each : workers.footprint) {
      hash = (hash + static_cast<std::uint64_t>(each.amount)) * 0x9e3779b97f4a7c15U;
    }
    if (last_ < tables_.size() && hashes_[last_] == hash && answers(*tables_[last_], query)) return *tables_[last_];
    for (last_ = 0; last_ < hashes_.size(); ++last_) {
      if (hashes_[last_] == hash && answers(*tables_[last_], query)) return *tables_[last_];
    }
    return add(query, hash);
  }

  // About 128 MB at most, for the shapes that were used last.
  [[gnu::noinline]] Kept& add(const CountQuery& query, std::uint64_t hash) {
    const Gang& workers = *query.workers;
    const Pool& pool = store_->pools()[workers.pool];
    if (tables_.size() < std::clamp<std::size_t>((std::size_t{1} << 23U) / pool.size(), 8, 512)) {
      tables_.push_back(std::make_unique<Kept>());
      hashes_.emplace_back();
    } else {
      const auto oldest = std::ranges::min_element(tables_, {}, [](const auto& each) { return each->last_use; });
      last_ = static_cast<std::size_t>(oldest - tables_.begin());
    }
    hashes_[last_] = hash;
    Kept& kept = *tables_[last_];
    kept.query = query;
    kept.pool = workers.pool;
    kept.sheet = sheet_of(workers.pool, query.occupancy);
    kept.layers = workers.layers;
    kept.footprint = workers.footprint;
    kept.leader = query.leader == nullptr ? Footprint() : *query.leader;
    kept.suits = suits_of(workers.pool, workers.filter);
    kept.leader_suits = query.leader == nullptr ? nullptr : suits_of(workers.pool, *query.leader_filter);
    kept.version = 0;
    kept.counts.reset(pool, kept.layers, query.leader != nullptr);
    return kept;
  }

  [[nodiscard]] std::shared_ptr<Suits> suits_of(PoolId pool, const FilterRef& filter) const {
    if (!filter) return nullptr;
    for (const auto& kept : tables_) {
      if (kept->suits && kept->suits->pool == pool && filters_by(kept->suits, filter)) return kept->suits;
    }
    return std::make_shared<Suits>(Suits{filter, pool, 0, {}});
  }

  void catch_up(Suits& suits) const {
    const Pool& pool = store_->pools()[suits.pool];
    const Room& machines = pool.room(Occupancy::kEmpty);
    suits.leaves.resize(pool.size());
    const auto judge = [&](DomainId leaf) {
      const auto listed = pool.machines(leaf);
      suits.leaves[leaf] = !listed.empty() && !suits.filter->objection(*store_->inventory()[listed[0]].machine) ? 1 : 0;
    };
    if (!machines.changes_since(suits.version, judge)) std::ranges::for_each(pool.leaves(), judge);
    suits.version = machines.version();
  }

  [[gnu::flatten]] void catch_up(Kept& kept) {
    const Pool& pool = store_->pools()[kept.pool];
    const Room& lasting = pool.room(kept.query.occupancy);
    kept.counts.follow(pool);
    if (kept.version == lasting.version() && kept.logged == log_.size() && kept.undone.empty()) return;
    for (Suits* suits : {kept.suits.get(), kept.leader_suits.get()}) {
      if (suits != nullptr) catch_up(*suits);
    }
    sources_.clear();
    for (const auto [resource, amount] : kept.footprint) {
      const auto* led = std::ranges::find(kept.leader, resource, &MachineAmount::resource);
      const auto changes = kept.sheet < changes_.size() ? changes_[kept.sheet].column(resource) : std::span<Amount>();
      sources_.push_back(
          {lasting.amounts().column(resource), changes, amount, led == kept.leader.end() ? 0 : led->amount});
    }
    const auto recount = [&](DomainId leaf) { count_leaf(kept, pool, leaf); };
    if (lasting.changes_since(kept.version, recount)) {
      for (const DomainId leaf : kept.undone) recount(leaf);
      for (const Change& change : std::span(log_).subspan(kept.logged)) {
        if (change.sheet == kept.sheet) recount(change.leaf);
      }
    } else {
      for (const DomainId leaf : pool.leaves()) recount(leaf);
    }
    if (!log_.empty() && std::ranges::find(in_trial_, &kept) == in_trial_.end()) in_trial_.push_back(&kept);
    kept.undone.clear();
    kept.logged = log_.size();
    kept.version = lasting.version();
  }

  // Section 3.1.
  [[nodiscard]] std::int64_t pods_on(DomainId leaf, bool beside_leader) const {
    const auto left_of = [&](const Source& source) {
      const Amount left = Table::wrapping_sum(Table::entry(source.lasting, leaf), Table::entry(source.changes, leaf));
      return beside_leader ? minus(left, source.for_leader) : left;
    };
    // Most leaves of a busy cluster are full, which takes no division to see.
    bool full = false;
    for (const Source& source : sources_) full |= left_of(source) < source.per_pod;
    if (full) return 0;
    std::int64_t pods = INT32_MAX;
    for (const Source& source : sources_) pods = std::min(pods, left_of(source) / source.per_pod);
    return pods;
  }

  void count_leaf(Kept& kept, const Pool& pool, DomainId leaf) const {
    const CountQuery& query = kept.query;
    const auto suits = [&](const std::shared_ptr<Suits>& known) {
      return known ? known->leaves[leaf] != 0 : pool.open(leaf);
    };
    const bool in_bounds =
        leaf != query.barred && (query.bound_depth == 0 || pool.ancestor(leaf, query.bound_depth) == query.bound);
    const bool usable = in_bounds && suits(kept.suits);
    kept.counts.set_leaf(leaf, usable ? pods_on(leaf, false) : 0);
    if (kept.leader.empty()) return;
    const bool leads = in_bounds && suits(kept.leader_suits) && std::ranges::all_of(kept.leader, [&](const auto& each) {
                         return room(query.occupancy, {kept.pool, leaf}, each.resource) >= each.amount;
                       });
    const std::int64_t left = usable && leads ? pods_on(leaf, true) : 0;
    kept.counts.set_leaf_beside_leader(leaf, leads ? left : DomainCounts::kCannotLead);
  }

  const MachineStore* store_ = nullptr;
  std::shared_ptr<const char> identity_;
  std::vector<Table> changes_;  // by sheet: one of a pool's two rooms
  std::vector<Change> log_;
  std::vector<std::unique_ptr<Kept>> tables_;
  std::vector<std::uint64_t> hashes_;  // beside `tables_`
  std::vector<Kept*> in_trial_;        // those that have counted some of the log
  std::vector<Source> sources_;        // of the counts that are catching up
  std::size_t last_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace allot::detail
