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
    change_upwards(id, [&](const Cell& cell, Amount& use) {
      const Amount spare = surplus(cell.kept, use);
      use = plus(use, amount);
      if (amount <= spare) return false;
      if (spare != 0) amount = minus(amount, spare);
      return true;
    });
  }

  [[gnu::flatten, gnu::noinline]] void remove(Id id, Amount amount) {
    change_upwards(id, [&](const Cell& cell, Amount& use) {
      const Amount borrowed = surplus(use, cell.kept);
      use = minus(use, amount);
      amount = std::min(amount, borrowed);
      return borrowed > 0;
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

  // `change(cell, use)` returns whether the parent is affected too.
  template <class Change>
  void change_upwards(Id id, const Change& change) {
    const Cell* const cells = layout_->cells.data();
    Amount* const values = values_.data();
    for (;;) {
      const Cell& cell = cells[id];
      log_.emplace_back(id, values[id]);
      const Amount before = values[id] == kUnchanged ? cell.use : values[id];
      Amount now = before;
      const bool goes_on = change(cell, now);
      values[id] = std::max(now, kUnchanged + 1);
      if (cell.parent == kNone) return;
      if (tracks_excess_) track_excess(cell, before, now);
      if (!goes_on) return;
      id = cell.parent;
    }
  }

  void track_excess(const Cell& cell, Amount before, Amount now) {
    if (cell.excess == kNone || std::max(before, now) <= cell.total) return;
    const Amount growth = minus(surplus(now, cell.total), surplus(before, cell.total));
    const Amount sum = plus(excess(cell.excess), growth);
    const Id index = first_excess_ + cell.excess;
    log_.emplace_back(index, std::exchange(values_[index], std::max(sum, kUnchanged + 1)));
  }

  const Layout* layout_ = nullptr;
  bool tracks_excess_ = false;
  Id first_excess_ = 0;
  std::vector<Amount> values_;  // the cells' use, then the excesses
  SmallVector<Undo, 64> log_;
};

}  // namespace allot::detail
