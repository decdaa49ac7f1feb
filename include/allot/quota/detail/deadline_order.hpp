// The reservations of each tree in the order of their latest ends, so that a question about time costs by the ends
// that it passes. Those without a time limit cost nothing here.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "allot/base/detail/ordered_list.hpp"
#include "allot/model/time.hpp"
#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

class DeadlineOrder {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] ReservationId first(NodeId root) const { return lists_.has(root) ? lists_[root].first() : kNone; }
  [[nodiscard]] bool contains(ReservationId id) const { return entries_.has(id) && entries_[id].root != kNone; }

  // These two require a reservation that it contains.
  [[nodiscard]] ReservationId next(ReservationId id) const { return entries_[id].links.next; }
  [[nodiscard]] Time at(ReservationId id) const { return entries_[id].at; }

  /// Without a deadline, it is taken out. Equal ones stand in the order in which they were set. Returns whether
  /// anything changed.
  [[gnu::noinline]] bool set(ReservationId id, NodeId root, std::optional<Time> deadline) {
    const auto links = [this](ReservationId each) -> ListLinks<ReservationId>& { return entries_[each].links; };
    if (contains(id) ? entries_[id].at == deadline : !deadline) return false;
    if (contains(id)) {
      lists_[std::exchange(entries_[id].root, kNone)].erase(id, links);
      --size_;
    }
    if (!deadline) return true;
    entries_.reach(id) = {.at = *deadline, .root = root};
    lists_.reach(root).insert(id, links, [&](ReservationId other) { return *deadline < entries_[other].at; });
    ++size_;
    return true;
  }

 private:
  struct Entry {
    Time at{};
    ListLinks<ReservationId> links{};
    NodeId root = kNone;
  };

  IdVector<ReservationId, Entry> entries_;
  IdVector<NodeId, OrderedList<ReservationId>> lists_;
  std::size_t size_ = 0;
};

}  // namespace allot::detail
