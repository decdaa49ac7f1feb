// A heap of ids that melds in constant time and never allocates.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "allot/base/detail/ids.hpp"

namespace allot::detail {

template <DenseId I>
struct HeapLinks {
  I child = kNone;
  I next = kNone;
  I previous = kNone;  ///< The parent, for a first child.
};

/// The elements hold the links. An `Order` has `HeapLinks& links(I)` and `bool less(I, I)`.
template <DenseId I>
class PairingHeap {
 public:
  [[nodiscard]] I top() const { return top_; }
  [[nodiscard]] bool empty() const { return top_ == kNone; }

  template <class Order>
  void push(I id, const Order& order) {
    order.links(id) = {};
    // Elements mostly come in order. Hung below one another, they leave without any restructuring.
    if (last_ != kNone && !order.less(id, last_)) {
      adopt(last_, id, order);
    } else {
      top_ = join(top_, id, order);
    }
    last_ = id;
  }

  /// Takes all the elements of `other`.
  template <class Order>
  void absorb(PairingHeap& other, const Order& order) {
    top_ = join(top_, std::exchange(other.top_, kNone), order);
    if (other.last_ != kNone) last_ = std::exchange(other.last_, kNone);
  }

  /// Never compares `id` itself, so its key may have changed already.
  template <class Order>
  void erase(I id, const Order& order) {
    if (id == last_) last_ = kNone;
    const HeapLinks<I>& own = order.links(id);
    const bool several = own.child != kNone && order.links(own.child).next != kNone;
    const I orphans = several ? join_siblings(own.child, order) : own.child;
    if (id == top_) {
      top_ = orphans;
      return;
    }
    HeapLinks<I>& before = order.links(own.previous);
    (before.child == id ? before.child : before.next) = own.next;
    if (own.next != kNone) order.links(own.next).previous = own.previous;
    top_ = join(top_, orphans, order);
  }

  /// Appends the elements, in no order.
  template <class Links>
  void list(std::vector<I>& ids, const Links& links) const {
    std::size_t next = ids.size();
    if (!empty()) ids.push_back(top_);
    for (; next < ids.size(); ++next) {
      for (I child = links(ids[next]).child; child != kNone; child = links(child).next) ids.push_back(child);
    }
  }

 private:
  // The `next` and `previous` of a root mean nothing.
  template <class Order>
  static I join(I a, I b, const Order& order) {
    if (a == kNone) return b;
    if (b == kNone) return a;
    if (order.less(b, a)) std::swap(a, b);
    adopt(a, b, order);
    return a;
  }

  template <class Order>
  static void adopt(I parent, I child, const Order& order) {
    const I sibling = std::exchange(order.links(parent).child, child);
    order.links(child).previous = parent;
    order.links(child).next = sibling;
    if (sibling != kNone) order.links(sibling).previous = child;
  }

  // In pairs from the left, then into one from the right: the two passes are what makes erasing logarithmic.
  template <class Order>
  [[gnu::flatten, gnu::noinline]] static I join_siblings(I first, const Order& order) {
    I pairs = kNone;
    while (first != kNone) {
      const I second = order.links(first).next;
      const I rest = second == kNone ? kNone : order.links(second).next;
      const I pair = join(first, second, order);
      order.links(pair).next = std::exchange(pairs, pair);
      first = rest;
    }
    I root = kNone;
    while (pairs != kNone) {
      const I pair = std::exchange(pairs, order.links(pairs).next);
      root = join(root, pair, order);
    }
    return root;
  }

  I top_ = kNone;
  I last_ = kNone;  // the latest pushed, while it is in the heap
};

}  // namespace allot::detail
