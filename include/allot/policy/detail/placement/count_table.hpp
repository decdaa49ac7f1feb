// The counts of one shape of pod, and how a leaf is counted (docs/rules/topology.md 3.1).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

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

/// Which leaves suit a filter. Counts for different requests share it.
struct SuitedLeaves {
  FilterRef filter;
  PoolId pool = kNone;
  std::uint64_t version = 0;
  IdVector<DomainId, std::uint8_t> leaves;

  void catch_up(const MachineStore& store) {
    const Pool& domains = store.pools()[pool];
    const Room& machines = domains.room(Occupancy::kEmpty);
    leaves.resize(domains.size());
    const auto judge = [&](DomainId leaf) {
      const auto listed = domains.machines(leaf);
      leaves[leaf] = !listed.empty() && !filter->objection(*store.inventory()[listed[0]].machine) ? 1 : 0;
    };
    if (!machines.changes_since(version, judge)) std::ranges::for_each(domains.leaves(), judge);
    version = machines.version();
  }
};

/// Null stands for no filter.
using SuitsRef = std::shared_ptr<SuitedLeaves>;

[[nodiscard]] inline bool filters_by(const SuitsRef& suits, const FilterRef& filter) {
  return suits ? same_filter(suits->filter, filter) : !filter;
}

/// On most machines one resource runs out first, whatever else the pods ask for. So a table may count by that `pace`
/// alone. It notes how much of each other resource a pod could have on every leaf, and serves all that ask no more.
class CountTable {
 public:
  static constexpr std::size_t kNoPace = SIZE_MAX;

  /// A position in the footprint. Devices are asked for in ones, and CPU and memory in thousands or more.
  [[nodiscard]] static std::size_t likely_pace(const CountQuery& query) {
    const Footprint& footprint = query.workers->footprint;
    if (query.leader != nullptr || footprint.size() < 3) return kNoPace;
    const auto* least = std::ranges::min_element(footprint.begin(), footprint.end() - 1, {}, &MachineAmount::amount);
    return static_cast<std::size_t>(least - footprint.begin());
  }

  void reset(const Pool& pool, const CountQuery& query, std::size_t pace, SuitsRef suits, SuitsRef leader_suits) {
    query_ = query;
    pool_ = query.workers->pool;
    layers_ = query.workers->layers;
    footprint_ = query.workers->footprint;
    leader_ = query.leader == nullptr ? Footprint() : *query.leader;
    pace_ = pace;
    suits_ = std::move(suits);
    leader_suits_ = std::move(leader_suits);
    counts_.reset(pool, layers_, query.leader != nullptr);
    forget_limits();
  }

  [[nodiscard]] PoolId pool() const { return pool_; }
  [[nodiscard]] Occupancy occupancy() const { return query_.occupancy; }
  [[nodiscard]] const SuitsRef& suits() const { return suits_; }
  [[nodiscard]] DomainCounts& counts() { return counts_; }

  [[nodiscard]] bool is_for(const CountQuery& query, std::size_t pace) const {
    const Gang& workers = *query.workers;
    const bool same_pods = pace == kNoPace ? std::ranges::equal(footprint_, workers.footprint)
                                           : std::ranges::equal(footprint_, workers.footprint, {},
                                                                &MachineAmount::resource, &MachineAmount::resource) &&
                                                 footprint_[pace] == workers.footprint[pace];
    const bool same_leader = query.leader == nullptr ? leader_.empty()
                                                     : std::ranges::equal(leader_, *query.leader) &&
                                                           filters_by(leader_suits_, *query.leader_filter);
    return pace_ == pace && same_pods && same_leader && pool_ == workers.pool && query_.occupancy == query.occupancy &&
           layers_ == workers.layers && query_.bound == query.bound && query_.barred == query.barred &&
           filters_by(suits_, workers.filter);
  }

  /// For a query that it `is_for`.
  [[nodiscard]] bool serves(const CountQuery& query) const {
    return std::ranges::equal(query.workers->footprint, footprint_, std::less_equal(), &MachineAmount::amount,
                              &MachineAmount::amount);
  }

  /// Before every leaf is counted again.
  void forget_limits() {
    for (std::size_t index = 0; pace_ != kNoPace && index < footprint_.size(); ++index) {
      if (index != pace_) footprint_[index].amount = kUnlimited;
    }
  }

  /// On the lasting room with `changes`.
  void recount(const MachineStore& store, const AmountTable<DomainId>& changes, std::span<const DomainId> leaves) {
    for (SuitedLeaves* suits : {suits_.get(), leader_suits_.get()}) {
      if (suits != nullptr) suits->catch_up(store);
    }
    const Pool& pool = store.pools()[pool_];
    const auto sources_of = [&](const Footprint& footprint) {
      Sources sources;
      for (const MachineAmount& each : footprint) {
        const auto* led = std::ranges::find(leader_, each.resource, &MachineAmount::resource);
        sources.push_back({pool.room(query_.occupancy).amounts().column(each.resource), changes.column(each.resource),
                           each.amount, led == leader_.end() ? 0 : led->amount});
      }
      return sources;
    };
    const Sources workers = sources_of(footprint_);
    const Sources leader = sources_of(leader_);
    for (const DomainId leaf : leaves) {
      const bool in_bounds =
          leaf != query_.barred && (query_.bound_depth == 0 || pool.ancestor(leaf, query_.bound_depth) == query_.bound);
      const auto suited = [&](const SuitsRef& known) {
        return in_bounds && (known ? known->leaves[leaf] != 0 : pool.open(leaf));
      };
      const bool usable = suited(suits_);
      const auto pods = [&] { return pace_ == kNoPace ? pods_on(workers, leaf, false) : pods_by_pace(workers, leaf); };
      counts_.set_leaf(leaf, usable ? pods() : 0);
      if (leader_.empty()) continue;
      const bool leads = suited(leader_suits_) && pods_on(leader, leaf, false) > 0;
      const std::int64_t left = usable && leads ? pods_on(workers, leaf, true) : 0;
      counts_.set_leaf_beside_leader(leaf, leads ? left : DomainCounts::kCannotLead);
    }
  }

 private:
  struct Source {
    AmountTable<DomainId>::Column lasting;
    AmountTable<DomainId>::Column changes;
    Amount per_pod = 0;
    Amount for_leader = 0;

    [[nodiscard]] Amount left(DomainId leaf) const { return wrapping_sum(lasting[leaf], changes[leaf]); }
  };
  using Sources = SmallVector<Source, 4>;

  [[nodiscard]] static std::int64_t pods_on(const Sources& sources, DomainId leaf, bool beside_leader) {
    const auto left_of = [&](const Source& source) {
      return beside_leader ? minus(source.left(leaf), source.for_leader) : source.left(leaf);
    };
    // Most leaves of a busy cluster are full, which takes no division to see.
    bool full = false;
    for (const Source& source : sources) full |= left_of(source) < source.per_pod;
    if (full) return 0;
    std::int64_t pods = INT32_MAX;
    for (const Source& source : sources) {
      if (source.per_pod > 0) pods = std::min(pods, left_of(source) / source.per_pod);
    }
    return pods;
  }

  [[nodiscard]] std::int64_t pods_by_pace(const Sources& sources, DomainId leaf) {
    const Amount left = sources[pace_].left(leaf);
    if (left < sources[pace_].per_pod) return 0;
    const std::int64_t pods = std::min<std::int64_t>(INT32_MAX, left / sources[pace_].per_pod);
    for (std::size_t index = 0; index < sources.size(); ++index) {
      if (index == pace_) continue;
      Amount& limit = footprint_[index].amount;
      if (const Amount room = sources[index].left(leaf); room < times(limit, pods)) limit = room / pods;
    }
    return pods;
  }

  CountQuery query_;  // its pointers are not followed
  PoolId pool_ = kNone;
  Layers layers_;
  Footprint footprint_;  // with a pace, the other amounts are the most that it serves
  Footprint leader_;     // empty without one
  std::size_t pace_ = kNoPace;
  SuitsRef suits_;
  SuitsRef leader_suits_;
  DomainCounts counts_;
};

}  // namespace allot::detail
