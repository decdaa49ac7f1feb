// The groups that pending workloads wait in: one for each shape in each queue (docs/rules/cycle.md 6.1).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <absl/hash/hash.h>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/engine/detail/ids.hpp"
#include "allot/engine/detail/linked_list.hpp"
#include "allot/policy/detail/flavors/requests.hpp"

namespace allot::detail {

struct ShapeKey {
  PendingQueueId queue = kNone;
  PodSetsId shape = kNone;
  std::int32_t priority = 0;
  WorkloadId owner = kNone;  ///< The one workload of a group that is not shared.
  /// Under admission fair sharing, each LocalQueue has its own place in the order, and so its own part of the group.
  LocalQueueId local_queue = kNone;

  bool operator==(const ShapeKey&) const = default;
  [[nodiscard]] std::size_t hash() const {
    const auto both = [](std::uint32_t high, std::uint32_t low) { return std::uint64_t{high} << 32U | low; };
    return absl::HashOf(both(index_of(queue), index_of(shape)),
                        both(index_of(owner) ^ index_of(local_queue), static_cast<std::uint32_t>(priority)));
  }
};

struct alignas(64) ShapeGroup {
  ShapeKey key{};
  std::uint32_t users = 0;  ///< Its workloads and its parts.
  ShapeGroupId next_parked = kNone;
  bool awaits_retry = false;
  bool irregular = false;  ///< It has had a workload whose turn its shape does not foretell.
  std::optional<WaitReason> blocked{};
  Neighbours<ShapeGroupId> in_queue{};
  std::uint64_t requests_revision = 0;  ///< Of the configuration that `requests` were resolved for; 0 if they were not.
  Requests requests{};
  std::uint64_t serial = 0;  ///< Higher for a newer group.
};

/// Finds them by key. A group lasts while it has users or awaits a retry.
template <class = Lazy>
class ShapeGroups {
 public:
  [[gnu::always_inline]] ShapeGroup& operator[](ShapeGroupId id) { return groups_[id]; }
  [[gnu::always_inline]] const ShapeGroup& operator[](ShapeGroupId id) const { return groups_[id]; }

  /// Calls `on_added(id)` for each group that it makes. A new one must get a user before anything else is done.
  template <class OnAdded>
  ShapeGroupId find_or_add(const ShapeKey& key, ShapeGroupId guess, const OnAdded& on_added) {
    if (guess != kNone && groups_[guess].key == key) return guess;
    const std::size_t hash = key.hash();
    const ShapeGroupId known = index_.find(hash, [&](ShapeGroupId id) { return groups_[id].key == key; });
    return known != kNone ? known : add(key, hash, on_added);
  }

  void mark_irregular(ShapeGroupId id) {
    if (!std::exchange(groups_[id].irregular, true)) ++by_queue_[groups_[id].key.queue].irregular;
  }
  // These two require a queue that has a group. `in_queue` leads on to older ones.
  [[nodiscard]] bool any_irregular(PendingQueueId queue) const { return by_queue_[queue].irregular > 0; }
  [[nodiscard]] ShapeGroupId newest_in(PendingQueueId queue) const { return by_queue_[queue].id; }

  void drop_if_unused(ShapeGroupId id) {
    if (groups_[id].users == 0 && !groups_[id].awaits_retry) drop(id);
  }

  /// Hands over the shape of each group that has gone since the last call.
  template <class Visitor>
  void take_freed_shapes(const Visitor& visit) {
    for (const PodSetsId shape : freed_shapes_) visit(shape);
    freed_shapes_.clear();
  }
  [[nodiscard]] bool any_freed_shapes() const { return !freed_shapes_.empty(); }

  /// The group that `id` is a part of, or else itself.
  [[nodiscard]] ShapeGroupId whole(ShapeGroupId id) const {
    return groups_[id].key.local_queue == kNone ? id : splits_[id].whole;
  }

  template <class Visitor>
  void for_each_part(ShapeGroupId id, const Visitor& visit) const {
    if (!splits_.has(id)) return;
    for (id = splits_[id].first_part; id != kNone; id = splits_[id].in_whole.next) visit(id);
  }
  template <class Visitor>
  void for_each_in(PendingQueueId queue, const Visitor& visit) const {
    if (!by_queue_.has(queue)) return;
    for (ShapeGroupId id = by_queue_[queue].id; id != kNone; id = groups_[id].in_queue.next) visit(id);
  }
  template <class Visitor>
  void for_each_in(LocalQueueId queue, const Visitor& visit) const {
    if (!by_local_queue_.has(queue)) return;
    for (ShapeGroupId id = by_local_queue_[queue].id; id != kNone; id = splits_[id].in_local_queue.next) visit(id);
  }

 private:
  struct First {
    ShapeGroupId id = kNone;
  };
  struct QueueGroups {
    ShapeGroupId id = kNone;
    std::uint32_t irregular = 0;
  };
  struct Split {
    ShapeGroupId whole = kNone;
    ShapeGroupId first_part = kNone;
    Neighbours<ShapeGroupId> in_whole{};
    Neighbours<ShapeGroupId> in_local_queue{};
  };

  auto queue_links() {
    return [this](ShapeGroupId id) -> Neighbours<ShapeGroupId>& { return groups_[id].in_queue; };
  }
  auto split_links(Neighbours<ShapeGroupId> Split::* list) {
    return [this, list](ShapeGroupId id) -> Neighbours<ShapeGroupId>& { return splits_[id].*list; };
  }

  template <class OnAdded>
  [[gnu::noinline]] ShapeGroupId add(ShapeKey key, std::size_t hash, const OnAdded& on_added) {
    const ShapeGroupId id = groups_.acquire();
    groups_[id].key = key;
    groups_[id].requests_revision = 0;
    groups_[id].serial = ++serials_;
    link_first(by_queue_.reach(key.queue).id, id, queue_links());
    index_.insert(hash, id);
    if (key.local_queue != kNone) {
      const ShapeGroupId shared = find_or_add({key.queue, key.shape, key.priority, key.owner}, kNone, on_added);
      ++groups_[shared].users;
      splits_.reach(shared);
      splits_.reach(id).whole = shared;
      link_first(splits_[shared].first_part, id, split_links(&Split::in_whole));
      link_first(by_local_queue_.reach(key.local_queue).id, id, split_links(&Split::in_local_queue));
    }
    on_added(id);
    return id;
  }

  [[gnu::noinline]] void drop(ShapeGroupId id) {
    const ShapeKey key = groups_[id].key;
    unlink(by_queue_[key.queue].id, id, queue_links());
    if (std::exchange(groups_[id].irregular, false)) --by_queue_[key.queue].irregular;
    index_.erase(key.hash(), id);
    freed_shapes_.push_back(key.shape);
    groups_[id].key = {};
    groups_.release(id);
    if (key.local_queue == kNone) return;
    const ShapeGroupId shared = splits_[id].whole;
    unlink(splits_[shared].first_part, id, split_links(&Split::in_whole));
    unlink(by_local_queue_[key.local_queue].id, id, split_links(&Split::in_local_queue));
    --groups_[shared].users;
    drop_if_unused(shared);
  }

  Slab<ShapeGroupId, ShapeGroup, IdVector> groups_;
  Index<ShapeGroupId> index_;
  IdVector<PendingQueueId, QueueGroups> by_queue_;
  IdVector<LocalQueueId, First> by_local_queue_;
  IdVector<ShapeGroupId, Split> splits_;  // only as far as groups have been split
  std::vector<PodSetsId> freed_shapes_;
  std::uint64_t serials_ = 0;
};

}  // namespace allot::detail
