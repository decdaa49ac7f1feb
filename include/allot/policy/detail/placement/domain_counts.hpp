// How many pods of one shape each domain of a pool holds (docs/rules/topology.md 4.1 and 5.1).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "allot/policy/detail/placement/gang.hpp"

namespace allot::detail {

struct Holds {
  std::int64_t pods = 0;
  std::int64_t slices = 0;  ///< Zero below the slice level.
};

/// Kept up to date from the leaves that change, so that a placement reads only the domains that could matter.
class DomainCounts {
 public:
  static constexpr std::int64_t kCannotLead = -1;
  static constexpr std::int64_t kManyPods = 63;

  /// Makes every count 0.
  void reset(const Pool& pool, const Layers& layers, bool with_leader) {
    leaf_depth_ = pool.leaf_depth();
    slice_depth_ = layers.count > 0 ? layers.items[0].depth : leaf_depth_;
    slice_size_ = layers.slice_size();
    sliced_ = layers.count > 0;
    with_leader_ = with_leader;
    units_.fill(1);
    for (std::uint32_t layer = layers.count; layer-- > 1;) {
      for (std::uint32_t depth = slice_depth_ + 1; depth <= layers.items[layer].depth; ++depth) {
        units_[depth] = layers.items[layer].size;
      }
    }
    watch_ = {};
    entries_.clear();
    briefs_.clear();
    slices_.clear();
    led_.clear();
    follow(pool);
  }

  /// Call it whenever the pool may have grown or moved.
  void follow(const Pool& pool) {
    pool_ = &pool;
    if (entries_.size() == pool.size()) return;
    entries_.resize(pool.size());
    briefs_.resize(pool.size());
    if (sliced_) slices_.resize(pool.size());
    if (with_leader_) led_.resize(pool.size());
  }

  [[nodiscard]] const Pool& pool() const { return *pool_; }
  [[nodiscard]] bool with_leader() const { return with_leader_; }
  [[nodiscard]] std::uint32_t slice_depth() const { return slice_depth_; }
  [[nodiscard]] std::int64_t slice_size() const { return slice_size_; }
  [[nodiscard]] std::int64_t unit(std::uint32_t depth) const { return units_[depth]; }

  [[nodiscard]] Holds holds(DomainId domain) const {
    const std::int64_t pods = entries_[domain].pods;
    return {pods, sliced_ ? slices_[domain] : pods};
  }

  /// What is left beside the leader; absent if the domain cannot lead.
  [[nodiscard]] std::optional<Holds> beside_leader(DomainId domain, std::uint32_t depth) {
    if (led_[domain].stale) seat_leader(domain, depth);
    const Holds& left = led_[domain].holds;
    return left.pods == kCannotLead ? std::nullopt : std::optional(left);
  }

  void set_leaf(DomainId leaf, std::int64_t pods) {
    const auto brief = static_cast<std::uint8_t>(std::min(pods, kManyPods));
    if (std::exchange(briefs_[leaf], brief) != brief || pods >= kManyPods) carry_up(leaf, pods);
  }

  void set_leaf_beside_leader(DomainId leaf, std::int64_t pods) {
    led_[leaf].holds = {pods, slice_depth_ == leaf_depth_ ? pods / slice_size_ : 0};
    for (DomainId above = pool_->parent(leaf); above != kNone; above = pool_->parent(above)) led_[above].stale = true;
  }

  /// A bit for each number of pods that some leaf may hold. The last stands for `kManyPods` or more.
  [[nodiscard]] std::uint64_t leaf_sizes() const { return entries_[Pool::kRoot].sizes; }

  /// Visits, in path order, the leaves of those sizes, until `visit` returns true.
  template <class Visit>
  bool find_leaves(std::uint64_t sizes, const Visit& visit, DomainId domain = Pool::kRoot, std::uint32_t depth = 0) {
    std::uint64_t present = 0;
    for (const DomainId child : pool_->children(domain)) {
      if ((entries_[child].sizes & sizes) != 0 &&
          (depth + 1 == leaf_depth_ ? visit(child) : find_leaves(sizes, visit, child, depth + 1))) {
        return true;
      }
      present |= entries_[child].sizes;
    }
    entries_[domain].sizes = present;
    return false;
  }

  /// Visits, in path order, the domains of a depth that hold at least that many slices, until `visit` returns true.
  template <class Visit>
  bool find_domains(std::uint32_t wanted_depth, std::int64_t slices, const Visit& visit, DomainId domain = Pool::kRoot,
                    std::uint32_t depth = 0) const {
    for (const DomainId child : pool_->children(domain)) {
      if (holds(child).slices < slices) continue;
      if (depth + 1 == wanted_depth ? visit(child) : find_domains(wanted_depth, slices, visit, child, depth + 1)) {
        return true;
      }
    }
    return false;
  }

  /// Whether some domain of a depth holds that many slices. A victim search asks this again after every change, so
  /// from then on such domains are counted as they come and go.
  [[nodiscard]] bool some_domain_holds(std::uint32_t depth, std::int64_t slices) {
    if (watch_.depth != depth || watch_.slices != slices) {
      watch_ = {depth, slices, 0};
      const auto count = [&](DomainId domain) {
        watch_.domains += holds(domain).slices >= slices ? 1 : 0;
        return false;
      };
      if (depth == leaf_depth_) {
        find_leaves(~std::uint64_t{0} << std::min(slices * slice_size_, kManyPods), count);
      } else {
        find_domains(depth, slices, count);
      }
    }
    return watch_.domains > 0;
  }

 private:
  struct Entry {
    std::int64_t pods = 0;
    std::uint64_t sizes = 0;  // exact for a leaf; above, bits are only ever cleared by a search that finds them idle
  };
  struct Led {
    Holds holds{kCannotLead, 0};
    bool stale = false;
  };
  struct Watch {
    std::uint32_t depth = 0;
    std::int64_t slices = 0;
    std::int64_t domains = 0;
  };

  [[nodiscard]] std::int64_t usable(std::int64_t pods, std::uint32_t depth) const {
    return units_[depth] == 1 ? pods : pods - pods % units_[depth];
  }

  void carry_up(DomainId domain, std::int64_t pods) {
    const std::uint64_t size = pods == 0 ? 0 : std::uint64_t{1} << std::min(pods, kManyPods);
    entries_[domain].sizes = 0;
    sliced_ ? carry_up<true>(domain, pods, size) : carry_up<false>(domain, pods, size);
  }

  template <bool kSliced>
  void carry_up(DomainId domain, std::int64_t pods, std::uint64_t size) {
    const auto holds = [this](DomainId id) {
      return Holds{entries_[id].pods, kSliced ? slices_[id] : entries_[id].pods};
    };
    Holds change{pods - entries_[domain].pods, 0};
    for (std::uint32_t depth = leaf_depth_;; --depth) {
      const Holds before = holds(domain);
      entries_[domain].pods += change.pods;
      entries_[domain].sizes |= size;
      if constexpr (kSliced) {
        slices_[domain] = depth == slice_depth_ ? entries_[domain].pods / slice_size_ : before.slices + change.slices;
      }
      if (depth == 0) return;
      const Holds now = holds(domain);
      if (depth == watch_.depth)
        watch_.domains += int{now.slices >= watch_.slices} - int{before.slices >= watch_.slices};
      if constexpr (kSliced)
        change = {usable(now.pods, depth) - usable(before.pods, depth), now.slices - before.slices};
      domain = pool_->parent(domain);
    }
  }

  void seat_leader(DomainId domain, std::uint32_t depth) {
    std::optional<Holds> loss;
    for (const DomainId child : pool_->children(domain)) {
      const std::optional<Holds> left = beside_leader(child, depth + 1);
      if (!left) continue;
      const Holds alone = holds(child);
      const Holds lost{usable(alone.pods, depth + 1) - usable(left->pods, depth + 1), alone.slices - left->slices};
      loss = loss ? Holds{std::min(loss->pods, lost.pods), std::min(loss->slices, lost.slices)} : lost;
    }
    led_[domain] = {};
    if (!loss) return;
    const Holds alone = holds(domain);
    const std::int64_t pods = alone.pods - loss->pods;
    led_[domain].holds = {pods, depth == slice_depth_ ? pods / slice_size_ : alone.slices - loss->slices};
  }

  const Pool* pool_ = nullptr;
  IdVector<DomainId, Entry> entries_;
  IdVector<DomainId, std::uint8_t> briefs_;  // a leaf's pods up to `kManyPods`: small enough to stay in the cache
  IdVector<DomainId, std::int64_t> slices_;
  IdVector<DomainId, Led> led_;
  std::array<std::int64_t, kMaxLevels + 2> units_{};  // by depth
  Watch watch_;
  std::uint32_t leaf_depth_ = 0;
  std::uint32_t slice_depth_ = 0;
  std::int64_t slice_size_ = 1;
  bool sliced_ = false;
  bool with_leader_ = false;
};

}  // namespace allot::detail
