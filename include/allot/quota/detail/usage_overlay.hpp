// Tentative changes to the usage. The cache stays const, so many threads can try things at once.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "allot/model/detail/limits.hpp"
#include "allot/quota/detail/quota_cache.hpp"

namespace allot::detail {

/// An overlay with an undo log. One serves any cache.
class UsageOverlay {
 public:
  using Mark = std::size_t;

  /// Starts from the lasting usage, even if an exception from a hook has cut the last use short.
  void bind(const QuotaCache& cache) {
    roll_back();
    tree_ = &cache.tree();
    tracks_excess_ = cache.fair();
    first_excess_ = size_of(tree_->cells);
    const std::size_t size = tree_->cells.size() + (tracks_excess_ ? tree_->excesses.size() : 0);
    if (values_.size() < size) [[unlikely]] {
      grow(size);
    }
  }

  /// Changes made while this is off cost less, and do not show in any share. It can be on only under fair sharing.
  void track_shares(bool on) { tracks_excess_ = on; }

  [[nodiscard]] const QuotaTree& tree() const { return *tree_; }
  [[nodiscard]] Amount use(CellId cell) const {
    const Amount value = values_[index_of(cell)];
    return value == kUnchanged ? tree_->cells[cell].use : value;
  }
  [[nodiscard]] Amount excess(ExcessId entry) const {
    const Amount value = values_[first_excess_ + index_of(entry)];
    return value == kUnchanged ? tree_->excesses[entry].amount : value;
  }

  /// docs/rules/quota.md 4.1. A negative amount changes the first cell alone.
  [[gnu::flatten, gnu::noinline]] void add(CellId id, Amount amount) {
    change_upwards(id, amount, []<class Math>(Math, Amount kept, Amount& use, Amount& rest) {
      const Amount spare = kept > use ? Math::minus(kept, use) : 0;
      use = Math::plus(use, rest);
      if (rest <= spare) return false;
      rest = Math::minus(rest, spare);
      return true;
    });
  }

  [[gnu::flatten, gnu::noinline]] void remove(CellId id, Amount amount) {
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
    std::uint32_t index;
    Amount value;
  };
  static constexpr Amount kUnchanged = kLowest;

  [[gnu::noinline]] void grow(std::size_t size) { values_.resize(size, kUnchanged); }

  struct Saturating {
    static Amount plus(Amount a, Amount b) { return std::max(allot::plus(a, b), kUnchanged + 1); }
    static Amount minus(Amount a, Amount b) { return std::max(allot::minus(a, b), kUnchanged + 1); }
  };
  struct Plain {
    static Amount plus(Amount a, Amount b) { return a + b; }
    static Amount minus(Amount a, Amount b) { return a - b; }
  };

  // `change` works on one cell, and returns whether its parent is affected too.
  template <class Change>
  void change_upwards(CellId id, Amount amount, const Change& change) {
    id = tracks_excess_ ? walk<Plain, true>(id, amount, change) : walk<Plain, false>(id, amount, change);
    if (id != kNone) [[unlikely]] {
      walk_saturating(id, amount, change);
    }
  }

  template <class Change>
  [[gnu::cold, gnu::noinline]] void walk_saturating(CellId id, Amount amount, Change change) {
    tracks_excess_ ? walk<Saturating, true>(id, amount, change) : walk<Saturating, false>(id, amount, change);
  }

  // Returns none, or the cell at which plain arithmetic might saturate.
  template <class Math, bool kShares, class Change>
  CellId walk(CellId id, Amount& amount, const Change& change) {
    const Cell* const cells = &*tree_->cells.begin();
    Amount* const values = values_.data();
    Undo* undo = log_.end_with_room(2 * (kMaxDepth + 1));
    const auto set = [&](std::uint32_t index, Amount value) { *undo++ = {index, std::exchange(values[index], value)}; };
    do {
      const Cell& cell = cells[index_of(id)];
      const Amount before = values[index_of(id)] == kUnchanged ? cell.use : values[index_of(id)];
      const bool in_share = kShares && cell.excess != kNone;
      const Amount excess_before = in_share ? excess(cell.excess) : 0;
      // No sum of three such terms can saturate.
      if (std::same_as<Math, Plain> && static_cast<std::uint64_t>(before | amount | excess_before) >> 60U != 0) break;
      Amount now = before;
      const bool goes_on = change(Math{}, cell.kept, now, amount);
      set(index_of(id), now);
      if (in_share && std::max(before, now) > cell.total) {
        const auto above = [&](Amount used) { return Math::minus(std::max(used, cell.total), cell.total); };
        set(first_excess_ + index_of(cell.excess), Math::plus(excess_before, Math::minus(above(now), above(before))));
      }
      id = goes_on ? cell.parent : kNone;
    } while (id != kNone);
    log_.extend_to(undo);
    return id;
  }

  const QuotaTree* tree_ = nullptr;
  bool tracks_excess_ = false;
  std::uint32_t first_excess_ = 0;
  std::vector<Amount> values_;  // the cells' use, then the excesses
  SmallVector<Undo, 1> log_;
};

}  // namespace allot::detail
