// The order in which a cycle visits the queues, and which of them have a head.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/engine/detail/ids.hpp"

namespace allot::detail {

/// Each queue has a seat, and those of a group of trees are consecutive. With a bit for each, finding the next head
/// passes 64 idle queues at a time.
class Seats {
 public:
  void clear() {
    seats_.clear();
    words_.clear();
  }

  /// Seats the queues of one group, which are neither active nor ready yet, and keeps `spare` more seats for it.
  IdRange<SeatId> add_group(std::span<const NodeId> queues, std::uint32_t spare = 0) {
    const IdRange<SeatId> group{seats_.end_id(), size_of(queues)};
    seats_.resize(seats_.size() + queues.size() + spare, {.first = group.first});
    for (std::uint32_t index = 0; index < group.count; ++index)
      seats_[next_id(group.first, index)].queue = queues[index];
    seats_[group.first].count = group.count;
    words_.resize((seats_.size() + 63) / 64);
    return group;
  }

  /// Gives the queue a spare seat of the group at `seat`, or none if there is none left.
  SeatId take_spare(SeatId seat, NodeId queue) {
    const IdRange<SeatId> group = group_at(seat);
    const SeatId spare = *group.end();
    if (!seats_.has(spare) || seats_[spare].first != group.first) return kNone;
    rouse(seat);
    seats_[spare].queue = queue;
    ++seats_[group.first].count;
    return spare;
  }

  /// Empties the seats of the group at `seat` for good, and returns its queues.
  std::vector<NodeId> remove_group(SeatId seat) {
    std::vector<NodeId> queues;
    queues.reserve(group_at(seat).count + 1);
    for (const SeatId each : group_at(seat)) {
      queues.push_back(seats_[each].queue);
      set_ready(each, false);
    }
    return queues;
  }

  [[nodiscard]] NodeId queue_at(SeatId seat) const { return seats_[seat].queue; }
  [[nodiscard]] IdRange<SeatId> group_at(SeatId seat) const {
    return {seats_[seat].first, seats_[seats_[seat].first].count};
  }

  void set_ready(SeatId seat, bool ready) { set(&Word::ready, seat, ready); }
  void set_active(SeatId seat, bool active) { set(&Word::active, seat, active); }

  /// A group that rests offers no heads.
  void rest(SeatId seat) { set_resting(seat, true); }
  void rouse(SeatId seat) {
    if ((words_[index_of(seat) / 64].resting & bit(seat)) != 0) [[unlikely]] {
      set_resting(seat, false);
    }
  }
  void rouse_all() {
    for (Word& word : words_) word.resting = 0;
  }

  /// The first seat from `seat` on whose queue offers a head, or none.
  [[nodiscard]] SeatId next_with_a_head(SeatId seat) const {
    std::uint64_t wanted = ~(bit(seat) - 1);
    for (std::size_t index = index_of(seat) / 64; index < words_.size(); ++index, wanted = ~std::uint64_t{0}) {
      const Word& word = words_[index];
      const std::uint64_t bits = word.ready & word.active & ~word.resting & wanted;
      if (bits != 0) return id_at<SeatId>(index * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
    }
    return kNone;
  }

 private:
  struct Seat {
    NodeId queue = kNone;
    SeatId first = kNone;     // of its group
    std::uint32_t count = 0;  // of the group that it is the first of
  };
  struct Word {
    std::uint64_t ready = 0;
    std::uint64_t active = 0;
    std::uint64_t resting = 0;
  };

  static std::uint64_t bit(SeatId seat) { return std::uint64_t{1} << (index_of(seat) % 64); }

  void set(std::uint64_t Word::* field, SeatId seat, bool value) {
    std::uint64_t& bits = words_[index_of(seat) / 64].*field;
    bits = value ? bits | bit(seat) : bits & ~bit(seat);
  }
  [[gnu::noinline]] void set_resting(SeatId seat, bool resting) {
    for (const SeatId each : group_at(seat)) set(&Word::resting, each, resting);
  }

  IdVector<SeatId, Seat> seats_;
  std::vector<Word> words_;
};

}  // namespace allot::detail
