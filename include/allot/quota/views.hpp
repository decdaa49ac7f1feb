// Lazy ranges over a `State`. Each is valid until the state changes.
#pragma once

#include <utility>

#include <range/v3/view/facade.hpp>

#include "allot/quota/state.hpp"

namespace allot {
namespace detail {

/// The ids from `first` on, as `Walk::next` gives them, each shown by `Walk::read`.
template <class Walk>
class Chain : public ranges::view_facade<Chain<Walk>, ranges::finite> {
 public:
  Chain() = default;
  Chain(Walk walk, Id first) : start_{walk, first} {}

 private:
  friend ranges::range_access;
  struct Cursor {
    Walk walk{};
    Id id = kNone;

    [[nodiscard]] auto read() const { return walk.read(id); }
    [[nodiscard]] bool equal(const Cursor& other) const { return id == other.id; }
    void next() { id = walk.next(id); }
  };

  [[nodiscard]] Cursor begin_cursor() const { return start_; }
  [[nodiscard]] Cursor end_cursor() const { return {start_.walk, kNone}; }

  Cursor start_;
};

struct NodeWalk {
  const Ledger* ledger = nullptr;

  [[nodiscard]] Node read(Id id) const { return Access::make<Node>(ledger, id); }
  [[nodiscard]] const TreeNode& at(Id id) const { return ledger->layout().nodes[id]; }
};

template <Id TreeNode::* kLink>
struct LinkWalk : NodeWalk {
  [[nodiscard]] Id next(Id id) const { return at(id).*kLink; }
};

struct RootWalk : NodeWalk {
  [[nodiscard]] Id from(Id id) const {
    const Id end = ledger->layout().queue_count() + ledger->layout().cohort_names.size();
    while (id < end && at(id).parent != kNone) ++id;
    return id < end ? id : kNone;
  }
  [[nodiscard]] Id next(Id id) const { return from(id + 1); }
};

struct QueueWalk : NodeWalk {
  Id top = kNone;

  [[nodiscard]] Id next(Id id) const { return ledger->layout().next_queue(id, top); }
};

template <Domain D>
struct HolderWalk {
  const Books<D>* books = nullptr;

  [[nodiscard]] Running<D> read(Id id) const { return Access::make<Running<D>>(books, &books->ledger.holder(id)); }
  [[nodiscard]] Id next(Id id) const { return books->ledger.holder(id).links.next; }
};

}  // namespace detail

/// The `Node` at the top of each tree. A queue without a cohort is one.
template <Domain D>
[[nodiscard]] auto roots(const State<D>& state) {
  const detail::RootWalk walk{{&detail::Access::inner(state).ledger}};
  return detail::Chain(walk, walk.from(0));
}

/// From the parent up to the root.
[[nodiscard]] inline auto ancestors(const Node& node) {
  const auto [ledger, id] = detail::Access::inner(node);
  const detail::LinkWalk<&detail::TreeNode::parent> walk{{ledger}};
  return detail::Chain(walk, walk.next(id));
}

/// Queues, then cohorts, each by name.
[[nodiscard]] inline auto children(const Node& node) {
  const auto [ledger, id] = detail::Access::inner(node);
  const detail::LinkWalk<&detail::TreeNode::next_sibling> walk{{ledger}};
  return detail::Chain(walk, walk.at(id).first_child);
}

/// The queues of a subtree; of a queue, itself.
[[nodiscard]] inline auto queues(const Node& node) {
  const auto [ledger, id] = detail::Access::inner(node);
  return detail::Chain(detail::QueueWalk{{ledger}, id}, ledger->layout().first_queue(id));
}

/// A `Running` for each workload that holds quota in a queue of `state`, likeliest victim first.
template <Domain D>
[[nodiscard]] auto running(const State<D>& state, const Node& queue) {
  const auto [ledger, id] = detail::Access::inner(queue);
  return detail::Chain(detail::HolderWalk<D>{&detail::Access::inner(state)},
                       queue.is_queue() ? ledger->exposure(id).members.first() : detail::kNone);
}

}  // namespace allot
