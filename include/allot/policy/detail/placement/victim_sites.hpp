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
/// rule on who may be evicted holds as it is, and the result never has more pods than the first.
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
    std::int64_t least = pods_of(cache, targets);
    for (const Prospect& prospect : prospects_) {
      if (least <= 1) break;
      among_.clear();
      add_tenants(cache.machines().pools(), largest.gang->pool, prospect.domain);
      if (among_.empty()) continue;
      std::sort(among_.begin(), among_.end());
      search(among_, found_);
      if (found_.empty()) continue;
      const std::int64_t pods = pods_of(cache, found_);
      if (pods >= least) continue;
      least = pods;
      targets = found_;
      best_ = among_;
    }
    return best_;
  }

 private:
  static constexpr std::size_t kMaxDomains = 32;

  struct Prospect {
    std::int64_t free = 0;
    std::size_t position = 0;
    DomainId domain = kNone;
  };

  // Those that are stopping already cost nothing.
  static std::int64_t pods_of(const QuotaCache& cache, const Targets& targets) {
    std::int64_t sum = 0;
    for (const Target& target : targets) {
      const Reservation& victim = cache.reservation(target.reservation);
      if (victim.evicted) continue;
      for (const ReservedPods& pods : victim.pods) sum += pods.count;
    }
    return sum;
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
