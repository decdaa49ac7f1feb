// Ids that are found by a name which several may share.
#pragma once

#include <cstddef>
#include <string_view>

#include "allot/base/detail/index.hpp"
#include "allot/engine/detail/linked_list.hpp"

namespace allot::detail {

/// The names are stored elsewhere: `name_of(id)` returns one, which must not change while the id is listed.
template <DenseId I>
class ListsByName {
 public:
  template <class NameOf>
  void add(I id, const NameOf& name_of) {
    links_.reach(id);
    edit(name_of(id), name_of, [&](I& first) { link_first(first, id, links()); });
  }
  template <class NameOf>
  void remove(I id, const NameOf& name_of) {
    edit(name_of(id), name_of, [&](I& first) { unlink(first, id, links()); });
  }

  /// The newest first.
  template <class NameOf, class Visitor>
  void for_each(std::string_view name, const NameOf& name_of, const Visitor& visit) const {
    for (I id = find(name, hash_text(name), name_of); id != kNone; id = links_[id].next) visit(id);
  }

 private:
  auto links() {
    return [this](I id) -> Neighbours<I>& { return links_[id]; };
  }

  template <class NameOf>
  [[nodiscard]] I find(std::string_view name, std::size_t hash, const NameOf& name_of) const {
    return firsts_.find(hash, [&](I id) { return name_of(id) == name; });
  }

  template <class NameOf, class Change>
  void edit(std::string_view name, const NameOf& name_of, const Change& change) {
    const std::size_t hash = hash_text(name);
    I first = find(name, hash, name_of);
    if (first != kNone) firsts_.erase(hash, first);
    change(first);
    if (first != kNone) firsts_.insert(hash, first);
  }

  Index<I> firsts_;
  IdVector<I, Neighbours<I>> links_;
};

}  // namespace allot::detail
