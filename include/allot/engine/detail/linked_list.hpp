// A list of ids in no particular order. The elements hold the links, and `links(id)` returns them.
#pragma once

#include <utility>

#include "allot/base/detail/ids.hpp"

namespace allot::detail {

template <DenseId I>
struct Neighbours {
  I next = kNone;
  I previous = kNone;
};

template <DenseId I, class Links>
void link_first(I& first, I id, const Links& links) {
  const I next = std::exchange(first, id);
  links(id) = {next, kNone};
  if (next != kNone) links(next).previous = id;
}

template <DenseId I, class Links>
void unlink(I& first, I id, const Links& links) {
  const Neighbours<I> own = links(id);
  (own.previous == kNone ? first : links(own.previous).next) = own.next;
  if (own.next != kNone) links(own.next).previous = own.previous;
}

}  // namespace allot::detail
