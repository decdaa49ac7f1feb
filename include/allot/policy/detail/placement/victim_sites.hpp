// Chooses victims by where they run: `Improvements::victims_by_location`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include <absl/functional/function_ref.h>

#include "allot/policy/detail/placement/placer.hpp"
#include "allot/quota/detail/assignment.hpp"
#include "allot/quota/detail/quota_cache.hpp"

namespace allot::detail {

/// Runs the ordinary search again for each of the most promising domains, among the workloads that run there. So every
/// rule on who may be evicted holds as it is, and the result is never worse than the first.
class VictimSites {
 public:
  using Search = absl::FunctionRef<void(std::span<const ReservationId> among, Targets& found)>;

  /// Returns the candidates of the search that gave the new `targets`; none if they stay.
  std::span<const ReservationId> improve(const QuotaCache& cache, Placer& placer, Targets& targets, Search search) {
    best_.clear();
    if (targets.empty()) return {};
    const auto wants = placer.wants();
    const Want& largest = *std::ranges::max_element(wants, {}, &Want::count);
    if (!largest.gang->required) return {};
    list_domains(placer, largest);
    const Cost first = cost_of(cache, targets);
    Cost least = first;
    for (const Prospect& prospect : prospects_) {
      if (least.pods <= 1) break;
      among_.clear();
      add_tenants(cache.machines().pools(), largest.gang->pool, prospect.domain);
      if (among_.empty()) continue;
      std::sort(among_.begin(), among_.end());
      search(among_, found_);
      if (found_.empty()) continue;
      const Cost cost = cost_of(cache, found_);
      if (cost.priority > first.priority || cost.pods >= least.pods) continue;
      least = cost;
      targets = found_;
      best_ = among_;
    }
    return best_;
  }

 private:
  static constexpr std::size_t kMaxDomains = 32;

  struct Cost {
    std::int64_t pods = 0;
    std::int64_t priority = INT64_MIN;  // the highest
  };
  struct Prospect {
    std::int64_t free = 0;
    std::size_t position = 0;
    DomainId domain = kNone;
  };

  // Those that are stopping already cost nothing.
  static Cost cost_of(const QuotaCache& cache, const Targets& targets) {
    Cost cost;
    for (const Target& target : targets) {
      const Reservation& victim = cache.reservation(target.reservation);
      if (victim.evicted) continue;
      for (const ReservedPods& pods : victim.pods) cost.pods += pods.count;
      cost.priority = std::max<std::int64_t>(cost.priority, victim.priority);
    }
    return cost;
  }

  // Of those that are large enough, the ones that lack least.
  void list_domains(Placer& placer, const Want& want) {
    prospects_.clear();
    const std::int64_t slices = want.count / want.gang->layers.slice_size();
    placer.room().counts({want.gang, Occupancy::kEmpty}).find_domains(want.gang->named_depth, slices, [&](DomainId id) {
      prospects_.push_back({0, prospects_.size(), id});
      return false;
    });
    const DomainCounts& present = placer.room().counts({want.gang, Occupancy::kPresent});
    for (Prospect& each : prospects_) each.free = present.holds(each.domain).pods;
    const auto kept = static_cast<std::ptrdiff_t>(std::min(prospects_.size(), kMaxDomains));
    std::partial_sort(prospects_.begin(), prospects_.begin() + kept, prospects_.end(),
                      [](auto& a, auto& b) { return std::tie(b.free, a.position) < std::tie(a.free, b.position); });
    prospects_.erase(prospects_.begin() + kept, prospects_.end());
  }

  void add_tenants(const Pools& pools, PoolId pool, DomainId domain) {
    for (const DomainId child : pools[pool].children(domain)) add_tenants(pools, pool, child);
    if (pools[pool].site(domain) == kNone) return;
    const auto& tenants = pools.site(pools[pool].site(domain)).tenants;
    among_.insert(among_.end(), tenants.begin(), tenants.end());
  }

  std::vector<Prospect> prospects_;
  std::vector<ReservationId> among_;
  std::vector<ReservationId> best_;
  Targets found_;
};

}  // namespace allot::detail
