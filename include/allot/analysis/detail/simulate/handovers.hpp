// Whose room a workload takes. Quota has no name on it, so a start is matched with the latest ends that freed enough.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/quota/state.hpp"

namespace allot::detail {

template <Domain D>
class Handovers {
 public:
  using Key = typename D::Key;

  /// One resource on one flavor in one tree.
  struct Supply {
    std::vector<std::pair<Key, Amount>> freed;  // and not taken since, the latest last
    std::vector<Key> holders;
    std::map<std::string, std::vector<Key>> holders_by_queue;
  };
  struct Share {
    Supply* supply;
    Amount amount;
  };
  /// What a workload holds. The resource of which that is the largest part stands first.
  using Shares = std::vector<Share>;

  [[nodiscard]] Shares shares_of(const State<D>& state, const Admission& admission) {
    const std::optional<Node> queue = state.queue(admission.queue);
    Shares shares;
    if (!queue) return shares;
    double largest = 0;
    for (const PodSetAssignment& pod_set : admission.pod_sets) {
      for (const Charge& charge : pod_set.charges) {
        const std::optional<QuotaFigures> quota = queue->quota(charge.flavor, charge.resource);
        if (charge.amount == 0 || !quota) continue;
        Supply* const supply =
            &supplies_[std::tuple(std::string(queue->root().name()), charge.flavor, charge.resource)];
        auto share = std::ranges::find(shares, supply, &Share::supply);
        if (share == shares.end()) share = shares.insert(share, {supply, 0});
        share->amount = plus(share->amount, charge.amount);
        const double part =
            static_cast<double>(share->amount) / static_cast<double>(std::max<Amount>(quota->potential, 1));
        if (part <= largest) continue;
        largest = part;
        std::iter_swap(shares.begin(), share);
      }
    }
    return shares;
  }

  static void free(const Key& key, const Shares& shares) {
    for (const auto& [supply, amount] : shares) supply->freed.emplace_back(key, amount);
  }

  /// Those who freed its first resource, the last first.
  static std::vector<Key> take(const Shares& shares) {
    std::vector<Key> givers;
    for (const Share& share : shares) {
      auto& freed = share.supply->freed;
      for (Amount wanted = share.amount; wanted > 0 && !freed.empty();) {
        if (&share == &shares.front()) givers.push_back(freed.back().first);
        const Amount taken = std::min(wanted, freed.back().second);
        wanted -= taken;
        freed.back().second -= taken;
        if (freed.back().second == 0) freed.pop_back();
      }
    }
    return givers;
  }

  /// For a workload that has no end.
  static void keep(const Key& key, const std::string& queue, const Shares& shares) {
    for (const Share& share : shares) {
      share.supply->holders.push_back(key);
      share.supply->holders_by_queue[queue].push_back(key);
    }
  }

  /// Lists at most `most` of those who keep the first resource, the queue's own first. Returns how many are left.
  static std::size_t keepers(const std::string& queue, const Shares& shares, std::size_t most, std::vector<Key>& keys) {
    if (shares.empty()) return 0;
    Supply& supply = *shares.front().supply;
    for (const std::vector<Key>* list : {&supply.holders_by_queue[queue], &supply.holders}) {
      for (auto key = list->begin(); key != list->end() && keys.size() < most; ++key) {
        if (std::ranges::find(keys, *key) == keys.end()) keys.push_back(*key);
      }
    }
    return supply.holders.size() - keys.size();
  }

 private:
  std::map<std::tuple<std::string, std::string, std::string>, Supply> supplies_;
};

}  // namespace allot::detail
