// Lazy ranges over a `State`. Each is valid until the state changes.
#pragma once

#include <cassert>
#include <cstdint>
#include <utility>

#include <range/v3/view/facade.hpp>

#include "allot/quota/state.hpp"

namespace allot {
namespace detail {

/// The ids from `first` on, as `Walk::next` gives them, each shown by `Walk::read`.
template <class Walk>
class Chain : public ranges::view_facade<Chain<Walk>, ranges::finite> {
  using I = typename Walk::I;

 public:
  Chain() = default;
  Chain(Walk walk, I first) : start_{walk, first} {}

 private:
  friend ranges::range_access;
  struct Cursor {
    Walk walk{};
    I id = kNone;

    [[nodiscard]] auto read() const { return checked().read(id); }
    [[nodiscard]] bool equal(const Cursor& other) const { return id == other.id; }
    void next() { id = checked().next(id); }

    [[nodiscard]] const Walk& checked() const {
      assert(!walk.stale() && "a range is read after the state has changed");
      return walk;
    }
  };

  [[nodiscard]] Cursor begin_cursor() const { return start_; }
  [[nodiscard]] Cursor end_cursor() const { return {start_.walk, kNone}; }

  Cursor start_;
};

struct NodeWalk {
  using I = NodeId;
  const QuotaCache* cache = nullptr;
  std::uint64_t version = cache == nullptr ? 0 : cache->revision();

  [[nodiscard]] bool stale() const { return version != cache->revision(); }

  [[nodiscard]] Node read(NodeId id) const { return Access::make<Node>(cache, id); }
  [[nodiscard]] const TreeNode& at(NodeId id) const { return cache->tree().nodes[id]; }
};

template <NodeId TreeNode::* kLink>
struct LinkWalk : NodeWalk {
  [[nodiscard]] NodeId next(NodeId id) const { return at(id).*kLink; }
};

struct QueueWalk : NodeWalk {
  NodeId top = kNone;

  [[nodiscard]] NodeId next(NodeId id) const { return cache->tree().next_queue(id, top); }
};

template <Domain D>
struct ReservationWalk {
  using I = ReservationId;
  const StateData<D>* stored = nullptr;
  std::uint64_t version = stored == nullptr ? 0 : stored->cache.changes();

  [[nodiscard]] bool stale() const { return version != stored->cache.changes(); }

  [[nodiscard]] Running<D> read(I id) const { return Access::make<Running<D>>(stored, &stored->cache.reservation(id)); }
  [[nodiscard]] I next(I id) const { return stored->cache.reservation(id).links.next; }
};

}  // namespace detail

/// The `Node` at the top of each tree. A queue without a cohort is one.
template <Domain D>
[[nodiscard]] auto roots(const State<D>& state) {
  const detail::LinkWalk<&detail::TreeNode::next_sibling> walk{{&detail::Access::inner(state).cache}};
  return detail::Chain(walk, walk.cache->tree().first_root);
}

/// From the parent up to the root.
[[nodiscard]] inline auto ancestors(const Node& node) {
  const auto [cache, id] = detail::Access::checked(node);
  const detail::LinkWalk<&detail::TreeNode::parent> walk{{cache}};
  return detail::Chain(walk, walk.next(id));
}

/// Queues, then cohorts, each by name.
[[nodiscard]] inline auto children(const Node& node) {
  const auto [cache, id] = detail::Access::checked(node);
  const detail::LinkWalk<&detail::TreeNode::next_sibling> walk{{cache}};
  return detail::Chain(walk, walk.at(id).first_child);
}

/// The queues of a subtree; of a queue, itself.
[[nodiscard]] inline auto queues(const Node& node) {
  const auto [cache, id] = detail::Access::checked(node);
  return detail::Chain(detail::QueueWalk{{cache}, id}, cache->tree().first_queue(id));
}

/// A `Running` for each workload that holds quota in a queue of `state`, likeliest victim first.
template <Domain D>
[[nodiscard]] auto running(const State<D>& state, const Node& queue) {
  const auto [cache, id] = detail::Access::checked(queue);
  return detail::Chain(detail::ReservationWalk<D>{&detail::Access::inner(state)},
                       queue.is_queue() ? cache->candidates(id).members.first() : detail::kNone);
}

}  // namespace allot
