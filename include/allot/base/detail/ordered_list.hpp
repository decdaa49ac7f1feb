// A sorted list of ids that never allocates, which a B-tree would on every split.
#pragma once

#include <cstdint>

#include "allot/base/detail/ids.hpp"

namespace allot::detail {

template <DenseId I>
struct ListLinks {
  I next = kNone;
  I previous = kNone;
  I parent = kNone;
  I left = kNone;
  I right = kNone;
};

/// A treap finds the place of a new element in logarithmic time; reading follows `ListLinks::next`. The elements
/// hold the links, and `links(id)` returns them.
template <DenseId I>
class OrderedList {
 public:
  [[nodiscard]] I first() const { return first_; }

  /// `goes_before(other)` compares the new element with one in the list.
  template <class Links, class GoesBefore>
  void insert(I id, const Links& links, const GoesBefore& goes_before) {
    ListLinks<I> place;
    I* edge = &root_;
    // The newest of the lowest priority goes first, and most are that.
    if (first_ != kNone && goes_before(first_)) {
      place.parent = place.next = first_;
      edge = &links(first_).left;
    }
    while (*edge != kNone) {
      place.parent = *edge;
      if (goes_before(place.parent)) {
        place.next = place.parent;
        edge = &links(place.parent).left;
      } else {
        place.previous = place.parent;
        edge = &links(place.parent).right;
      }
    }
    *edge = id;
    ListLinks<I>& own = links(id) = place;
    (own.previous == kNone ? first_ : links(own.previous).next) = id;
    if (own.next != kNone) links(own.next).previous = id;
    while (own.parent != kNone && rank(id) > rank(own.parent)) rotate_up(id, links);
  }

  /// Compares nothing, so the element's key may have changed already.
  template <class Links>
  void erase(I id, const Links& links) {
    const ListLinks<I>& own = links(id);
    while (own.left != kNone && own.right != kNone) {
      rotate_up(rank(own.left) > rank(own.right) ? own.left : own.right, links);
    }
    const I child = own.left != kNone ? own.left : own.right;
    edge_to(id, links) = child;
    if (child != kNone) links(child).parent = own.parent;
    (own.previous == kNone ? first_ : links(own.previous).next) = own.next;
    if (own.next != kNone) links(own.next).previous = own.previous;
  }

 private:
  // Stands in for a random number. It shapes the tree only, never the order.
  static std::uint32_t rank(I id) {
    const std::uint32_t mixed = index_of(id) * 0x9e3779b1U;
    return (mixed ^ (mixed >> 15U)) * 0x85ebca6bU;
  }

  template <class Links>
  I& edge_to(I id, const Links& links) {
    const I parent = links(id).parent;
    if (parent == kNone) return root_;
    return links(parent).left == id ? links(parent).left : links(parent).right;
  }

  template <class Links>
  void rotate_up(I id, const Links& links) {
    ListLinks<I>& own = links(id);
    const I parent = own.parent;
    ListLinks<I>& above = links(parent);
    edge_to(parent, links) = id;
    const bool from_left = above.left == id;
    I& inner = from_left ? own.right : own.left;
    (from_left ? above.left : above.right) = inner;
    if (inner != kNone) links(inner).parent = parent;
    inner = parent;
    own.parent = above.parent;
    above.parent = id;
  }

  I root_ = kNone;
  I first_ = kNone;
};

}  // namespace allot::detail
