// Chooses the leaves for one pod set, or one group, from the counts (docs/rules/topology.md 4.2 to 4.4 and 5.2).
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/policy/detail/placement/domain_counts.hpp"

namespace allot::detail {

/// A chosen domain.
struct DomainShare {
  DomainId domain = kNone;
  std::uint32_t position = 0;  ///< In the list that it was chosen from.
  std::int64_t amount = 0;     ///< Slices down to the slice level, and pods from there on.
  bool leads = false;
};

/// Every list is made in path order, so positions break ties and no names are compared.
class Packer {
 public:
  /// Without a leader, the counts alone tell whether `pack` would succeed.
  [[nodiscard]] static bool has_room(DomainCounts& counts, const Gang& gang, std::int64_t slices) {
    if (counts.holds(Pool::kRoot).slices < slices) return false;
    return !gang.required || slices == 0 || counts.some_domain_holds(gang.named_depth, slices);
  }

  /// Requires a gang that is well formed.
  [[nodiscard]] bool pack(DomainCounts& counts, const Gang& gang, std::int64_t slices) {
    counts_ = &counts;
    free_ = gang.free();
    chosen_.clear();
    if (slices == 0 && !counts.with_leader()) return true;
    if (counts.holds(Pool::kRoot).slices < slices) return false;
    std::uint32_t depth = gang.start_depth(counts.pool());
    while (!choose_tightest(depth, slices)) {
      if (gang.required) return false;
      if (free_ || depth == 1) {
        if (!spread_over_level(depth, slices)) return false;
        break;
      }
      --depth;
    }
    descend(depth, slices);
    return true;
  }

  /// After `pack`, in path order. A leaf may have no pods.
  [[nodiscard]] std::span<DomainShare> leaves() { return chosen_; }

 private:
  struct Option {
    DomainId domain = kNone;
    std::uint32_t position = 0;
    Holds alone{};
    std::int64_t capacity = 0;
    std::optional<Holds> led{};
    std::int64_t led_capacity = 0;
  };

  // Step 1 of 4.3.
  bool choose_tightest(std::uint32_t depth, std::int64_t slices) {
    const std::int64_t pods = slices * counts_->slice_size();
    DomainId best = kNone;
    Holds least;
    const auto consider = [&](DomainId domain) {
      const auto holds = counts_->with_leader() ? counts_->beside_leader(domain, depth) : counts_->holds(domain);
      if (!holds || holds->slices < slices) return false;
      if (best == kNone || std::tie(holds->slices, holds->pods) < std::tie(least.slices, least.pods)) {
        best = domain;
        least = *holds;
      }
      return least.pods == pods;
    };
    if (depth < counts_->pool().leaf_depth() || counts_->with_leader()) {
      counts_->find_domains(depth, slices, consider);
    } else {
      std::uint64_t sizes = counts_->leaf_sizes() & ~std::uint64_t{0} << std::min(pods, DomainCounts::kManyPods);
      for (; sizes != 0 && best == kNone; sizes &= sizes - 1) {
        const int size = std::countr_zero(sizes);
        counts_->find_leaves(std::uint64_t{1} << size,
                             [&](DomainId leaf) { return consider(leaf) || size < DomainCounts::kManyPods; });
      }
    }
    if (best != kNone) chosen_.push_back({best, 0, slices, counts_->with_leader()});
    return best != kNone;
  }

  // Step 3 of 4.3.
  bool spread_over_level(std::uint32_t depth, std::int64_t slices) {
    options_.clear();
    if (free_ && depth == counts_->pool().leaf_depth() && !counts_->with_leader()) {
      gather_scraps(slices);
      for (const DomainId leaf : scraps_) offer(leaf, depth, false);
    } else {
      counts_->find_domains(depth, counts_->with_leader() ? 0 : 1, [&](DomainId domain) {
        offer(domain, depth, counts_->with_leader());
        return false;
      });
    }
    return share_out(slices, counts_->with_leader(), true, chosen_);
  }

  // The free style fills the smallest leaves first, so the larger ones need not be listed.
  void gather_scraps(std::int64_t slices) {
    scraps_.clear();
    const std::int64_t smallest = std::min(counts_->slice_size(), DomainCounts::kManyPods);
    for (std::uint64_t sizes = counts_->leaf_sizes() & ~std::uint64_t{0} << smallest; sizes != 0 && slices > 0;
         sizes &= sizes - 1) {
      const int size = std::countr_zero(sizes);
      found_.clear();
      counts_->find_leaves(std::uint64_t{1} << size, [&](DomainId leaf) {
        found_.push_back(leaf);
        slices -= counts_->holds(leaf).slices;
        return slices <= 0 && size < DomainCounts::kManyPods;
      });
      merged_.clear();
      std::merge(scraps_.begin(), scraps_.end(), found_.begin(), found_.end(), std::back_inserter(merged_),
                 [&](DomainId a, DomainId b) { return counts_->pool().before(a, b); });
      scraps_.swap(merged_);
    }
  }

  // A domain that can take nothing changes no choice, and is left out.
  [[gnu::always_inline]] void offer(DomainId domain, std::uint32_t depth, bool with_leader) {
    const auto capacity = [&](const Holds& holds) {
      if (depth <= counts_->slice_depth()) return holds.slices;
      return counts_->unit(depth) == 1 ? holds.pods : holds.pods / counts_->unit(depth);
    };
    const Holds alone = counts_->holds(domain);
    if (alone.pods == 0 && !with_leader) return;
    const std::optional<Holds> led = with_leader ? counts_->beside_leader(domain, depth) : std::nullopt;
    const std::int64_t room = capacity(alone);
    if (room == 0 && !led) return;
    // Filled in place, as copying a fresh one stalls on its stores.
    Option& option = options_.emplace_back();
    option.domain = domain;
    option.position = size_of(options_) - 1;
    option.alone = alone;
    option.capacity = room;
    if (led) option.led_capacity = capacity(option.led.emplace(*led));
  }

  // Section 4.4.
  void descend(std::uint32_t depth, std::int64_t slices) {
    const Pool& pool = counts_->pool();
    while (depth < counts_->slice_depth()) {
      ++depth;
      options_.clear();
      for (const DomainShare& parent : chosen_) {
        for (const DomainId child : pool.children(parent.domain)) offer(child, depth, counts_->with_leader());
      }
      chosen_.clear();
      share_out(slices, counts_->with_leader(), false, chosen_);
    }
    for (DomainShare& share : chosen_) share.amount *= counts_->slice_size();
    while (depth < pool.leaf_depth()) {
      const std::int64_t unit = counts_->unit(++depth);
      below_.clear();
      for (const DomainShare& parent : chosen_) {
        if (parent.amount == 0 && !parent.leads) continue;
        options_.clear();
        for (const DomainId child : pool.children(parent.domain)) offer(child, depth, parent.leads);
        share_out(parent.amount / unit, parent.leads, false, below_);
      }
      for (DomainShare& share : below_) share.amount *= unit;
      chosen_.swap(below_);
    }
  }

  [[nodiscard]] auto key(const Holds& holds, std::uint32_t position) const {
    return std::tuple(free_ ? holds.slices : -holds.slices, holds.pods, position);
  }

  // Sections 4.2 and 5.2. It appends to `shares`, in path order.
  bool share_out(std::int64_t amount, bool with_leader, bool at_top, std::vector<DomainShare>& shares) {
    const auto first = static_cast<std::ptrdiff_t>(shares.size());
    if (with_leader) {
      Option* seat = find_seat(amount, at_top);
      if (seat == nullptr) return false;
      shares.push_back({seat->domain, seat->position, std::min(amount, seat->led_capacity), true});
      amount -= shares.back().amount;
      *seat = options_.back();
      options_.pop_back();
    }
    // Mostly a few of many are taken, so a heap does less than a sort. Equal machines are in order already.
    const auto later = [&](const Option& a, const Option& b) {
      return key(b.alone, b.position) < key(a.alone, a.position);
    };
    std::span<Option> left(options_);
    const bool sorted = std::is_sorted(left.rbegin(), left.rend(), later);
    if (amount > 0 && !sorted) std::make_heap(left.begin(), left.end(), later);
    while (amount > 0 && !left.empty()) {
      const Option* taker = left.data();
      if (taker->capacity >= amount) {
        for (const Option& other : left) {
          if (other.capacity < amount || other.capacity > taker->capacity) continue;
          if (other.capacity < taker->capacity || later(*taker, other)) taker = &other;
        }
      }
      shares.push_back({taker->domain, taker->position, std::min(amount, taker->capacity), false});
      amount -= shares.back().amount;
      if (!sorted) std::pop_heap(left.begin(), left.end(), later);
      left = sorted ? left.subspan(1) : left.first(left.size() - 1);
    }
    std::sort(shares.begin() + first, shares.end(), [](auto& a, auto& b) { return a.position < b.position; });
    return amount == 0;
  }

  [[nodiscard]] Option* find_seat(std::int64_t amount, bool at_top) {
    std::int64_t spare = -amount;
    for (const Option& option : options_) spare += option.capacity;
    const auto rank = [&](const Option& option) { return key(at_top ? *option.led : option.alone, option.position); };
    Option* seat = nullptr;
    for (Option& option : options_) {
      if (!option.led || option.capacity - option.led_capacity > spare) continue;
      if (seat == nullptr || rank(option) < rank(*seat)) seat = &option;
    }
    if (seat == nullptr || free_ || seat->led_capacity < amount) return seat;
    Option* tightest = seat;
    for (Option& option : options_) {
      if (!option.led || option.led_capacity < amount || option.led_capacity > tightest->led_capacity) continue;
      const bool earlier = tightest != seat && rank(option) < rank(*tightest);
      if (option.led_capacity < tightest->led_capacity || earlier) tightest = &option;
    }
    return tightest;
  }

  DomainCounts* counts_ = nullptr;
  bool free_ = false;
  std::vector<Option> options_;
  std::vector<DomainShare> chosen_;
  std::vector<DomainShare> below_;
  std::vector<DomainId> scraps_;
  std::vector<DomainId> found_;
  std::vector<DomainId> merged_;
};

}  // namespace allot::detail
