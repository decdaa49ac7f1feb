// A sorted list of ids that never allocates, which a B-tree would on every split.
#pragma once

#include <cstdint>

#include "allot/base/detail/slab.hpp"

namespace allot::detail {

struct ListLinks {
  Id next = kNone;
  Id previous = kNone;
  Id parent = kNone;
  Id left = kNone;
  Id right = kNone;
};

/// A treap finds the place of a new element in logarithmic time; reading follows `ListLinks::next`. The elements
/// hold the links, and `links(id)` returns them.
class OrderedList {
 public:
  [[nodiscard]] Id first() const { return first_; }

  /// `goes_before(other)` compares the new element with one in the list.
  template <class Links, class GoesBefore>
  void insert(Id id, const Links& links, const GoesBefore& goes_before) {
    ListLinks place;
    Id* edge = &root_;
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
    ListLinks& own = links(id) = place;
    (own.previous == kNone ? first_ : links(own.previous).next) = id;
    if (own.next != kNone) links(own.next).previous = id;
    while (own.parent != kNone && rank(id) > rank(own.parent)) rotate_up(id, links);
  }

  /// Compares nothing, so the element's key may have changed already.
  template <class Links>
  void erase(Id id, const Links& links) {
    const ListLinks& own = links(id);
    while (own.left != kNone && own.right != kNone) {
      rotate_up(rank(own.left) > rank(own.right) ? own.left : own.right, links);
    }
    const Id child = own.left != kNone ? own.left : own.right;
    edge_to(id, links) = child;
    if (child != kNone) links(child).parent = own.parent;
    (own.previous == kNone ? first_ : links(own.previous).next) = own.next;
    if (own.next != kNone) links(own.next).previous = own.previous;
  }

 private:
  // Stands in for a random number. It shapes the tree only, never the order.
  static std::uint32_t rank(Id id) {
    id *= 0x9e3779b1U;
    return (id ^ (id >> 15U)) * 0x85ebca6bU;
  }

  template <class Links>
  Id& edge_to(Id id, const Links& links) {
    const Id parent = links(id).parent;
    if (parent == kNone) return root_;
    return links(parent).left == id ? links(parent).left : links(parent).right;
  }

  template <class Links>
  void rotate_up(Id id, const Links& links) {
    ListLinks& own = links(id);
    const Id parent = own.parent;
    ListLinks& above = links(parent);
    edge_to(parent, links) = id;
    const bool from_left = above.left == id;
    Id& inner = from_left ? own.right : own.left;
    (from_left ? above.left : above.right) = inner;
    if (inner != kNone) links(inner).parent = parent;
    inner = parent;
    own.parent = above.parent;
    above.parent = id;
  }

  Id root_ = kNone;
  Id first_ = kNone;
};

}  // namespace allot::detail
