// Tentative changes to the usage. The ledger stays const, so many threads can try things at once.
#pragma once

#include <algorithm>
#include <cstddef>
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
    for (;;) {
      const Cell& cell = layout_->cells[id];
      const Amount before = use(id);
      set_use(id, before, plus(before, amount));
      const Amount spare = surplus(cell.kept, before);
      if (cell.parent == kNone || amount <= spare) return;
      amount = minus(amount, spare);
      id = cell.parent;
    }
  }

  [[gnu::flatten, gnu::noinline]] void remove(Id id, Amount amount) {
    for (;;) {
      const Cell& cell = layout_->cells[id];
      const Amount before = use(id);
      set_use(id, before, minus(before, amount));
      if (cell.parent == kNone || before <= cell.kept) return;
      amount = std::min(amount, minus(before, cell.kept));
      id = cell.parent;
    }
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
    for (std::size_t entry = log_.size(); entry-- > mark;) values_[log_[entry].index] = log_[entry].value;
    log_.shrink_to(mark);
  }

 private:
  struct Undo {
    Id index;
    Amount value;
  };
  static constexpr Amount kUnchanged = kLowest;

  [[gnu::noinline]] void grow(std::size_t size) { values_.resize(size, kUnchanged); }

  void set(Id index, Amount value) {
    log_.emplace_back(index, values_[index]);
    values_[index] = std::max(value, kUnchanged + 1);
  }

  void set_use(Id id, Amount before, Amount now) {
    set(id, now);
    const Cell& cell = layout_->cells[id];
    if (!tracks_excess_ || cell.excess == kNone || std::max(before, now) <= cell.total) return;
    const Amount growth = minus(surplus(now, cell.total), surplus(before, cell.total));
    set(first_excess_ + cell.excess, plus(excess(cell.excess), growth));
  }

  const Layout* layout_ = nullptr;
  bool tracks_excess_ = false;
  Id first_excess_ = 0;
  std::vector<Amount> values_;  // the cells' use, then the excesses
  SmallVector<Undo, 64> log_;
};

}  // namespace allot::detail
