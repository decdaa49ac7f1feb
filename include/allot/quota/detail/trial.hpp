// Tentative changes to the usage. The ledger stays const, so many threads can try things at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "allot/quota/detail/ledger.hpp"

namespace allot::detail {

/// An overlay with an undo log. Between uses everything is rolled back, so one `Trial` serves any ledger.
class Trial {
 public:
  using Mark = std::size_t;

  void bind(const Ledger& ledger) {
    layout_ = &ledger.layout();
    tracks_excess_ = ledger.fair();
    first_excess_ = size_of(layout_->cells);
    const std::size_t size = layout_->cells.size() + (tracks_excess_ ? layout_->excesses.size() : 0);
    if (values_.size() < size) [[unlikely]] {
      grow(size);
    }
  }

  /// Changes made while this is off cost less, and do not show in any share. It can be on only under fair sharing.
  void track_shares(bool on) { tracks_excess_ = on; }

  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] Amount use(Id cell) const {
    return values_[cell] == kUnchanged ? layout_->cells[cell].use : values_[cell];
  }
  [[nodiscard]] Amount excess(Id entry) const {
    const Amount value = values_[first_excess_ + entry];
    return value == kUnchanged ? layout_->excesses[entry].amount : value;
  }

  /// docs/rules/quota.md 4.1. A negative amount changes the first cell alone.
  [[gnu::flatten, gnu::noinline]] void add(Id id, Amount amount) {
    change_upwards(id, amount, []<class Math>(Math, Amount kept, Amount& use, Amount& rest) {
      const Amount spare = kept > use ? Math::minus(kept, use) : 0;
      use = Math::plus(use, rest);
      if (rest <= spare) return false;
      rest = Math::minus(rest, spare);
      return true;
    });
  }

  [[gnu::flatten, gnu::noinline]] void remove(Id id, Amount amount) {
    change_upwards(id, amount, []<class Math>(Math, Amount kept, Amount& use, Amount& rest) {
      const Amount before = std::exchange(use, Math::minus(use, rest));
      if (before <= kept) return false;
      rest = std::min(rest, Math::minus(before, kept));
      return true;
    });
  }

  template <class Amounts>
  void add(const Amounts& amounts) {
    for (const auto& entry : amounts) add(entry.cell, entry.amount);
  }
  template <class Amounts>
  void remove(const Amounts& amounts) {
    for (const auto& entry : amounts) remove(entry.cell, entry.amount);
  }

  [[nodiscard]] Mark mark() const { return log_.size(); }
  void roll_back(Mark mark = 0) {
    Amount* const values = values_.data();
    for (const Undo *undo = log_.end(), *first = log_.begin() + mark; undo != first;) {
      --undo;
      values[undo->index] = undo->value;
    }
    log_.shrink_to(mark);
  }

 private:
  struct Undo {
    Id index;
    Amount value;
  };
  static constexpr Amount kUnchanged = kLowest;

  [[gnu::noinline]] void grow(std::size_t size) { values_.resize(size, kUnchanged); }

  struct Saturating {
    static Amount plus(Amount a, Amount b) { return std::max(detail::plus(a, b), kUnchanged + 1); }
    static Amount minus(Amount a, Amount b) { return std::max(detail::minus(a, b), kUnchanged + 1); }
  };
  struct Plain {
    static Amount plus(Amount a, Amount b) { return a + b; }
    static Amount minus(Amount a, Amount b) { return a - b; }
  };

  // `change` works on one cell, and returns whether its parent is affected too.
  template <class Change>
  void change_upwards(Id id, Amount amount, const Change& change) {
    do {
      const Cell& cell = layout_->cells[id];
      const Amount before = use(id);
      const Amount excess_before = tracks_excess_ && cell.excess != kNone ? excess(cell.excess) : 0;
      // No sum of three such terms can saturate.
      const bool small = static_cast<std::uint64_t>(before | amount | cell.kept | excess_before) >> 60U == 0;
      id = small ? step(Plain{}, id, before, excess_before, amount, change)
                 : step(Saturating{}, id, before, excess_before, amount, change);
    } while (id != kNone);
  }

  // Returns the next cell to change, or none.
  template <class Math, class Change>
  Id step(Math math, Id id, Amount before, Amount excess_before, Amount& amount, const Change& change) {
    const Cell& cell = layout_->cells[id];
    Amount now = before;
    const bool goes_on = change(math, cell.kept, now, amount);
    set(id, now);
    if (tracks_excess_ && cell.excess != kNone && std::max(before, now) > cell.total) {
      const auto above = [&](Amount used) { return used > cell.total ? Math::minus(used, cell.total) : 0; };
      set(first_excess_ + cell.excess, Math::plus(excess_before, Math::minus(above(now), above(before))));
    }
    return goes_on ? cell.parent : kNone;
  }

  void set(Id index, Amount value) { log_.emplace_back(index, std::exchange(values_[index], value)); }

  const Layout* layout_ = nullptr;
  bool tracks_excess_ = false;
  Id first_excess_ = 0;
  std::vector<Amount> values_;  // the cells' use, then the excesses
  SmallVector<Undo, 64> log_;
};

}  // namespace allot::detail
