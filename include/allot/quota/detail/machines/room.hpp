// The room on the leaves of a pool, and a record of those that changed.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/quota/detail/machines/amount_table.hpp"

namespace allot::detail {

/// What each leaf of a pool has left. Whoever keeps counts of it catches up by reading the latest changes, so a change
/// costs the same however many keep counts, and however many machines there are.
class Room {
 public:
  [[nodiscard]] const AmountTable<DomainId>& amounts() const { return amounts_; }

  template <class Amounts>
  void add(const Amounts& amounts, DomainId leaf, std::int32_t pods) {
    amounts_.add(amounts, leaf, pods);
    touch(leaf);
  }

  void touch(DomainId leaf) {
    if (index_of(leaf) >= journal_.size()) [[unlikely]] {
      journal_.assign(std::bit_ceil(std::size_t{index_of(leaf)} + 1), leaf);
      oldest_ = version_;
    }
    journal_[version_++ & (journal_.size() - 1)] = leaf;
  }

  /// Never 0.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  /// Calls `visit` for each leaf that has changed since, if it still knows them all.
  template <class Visit>
  [[nodiscard]] bool changes_since(std::uint64_t version, const Visit& visit) const {
    if (version < oldest_ || version_ - version > journal_.size()) return false;
    for (; version < version_; ++version) visit(journal_[version & (journal_.size() - 1)]);
    return true;
  }

 private:
  AmountTable<DomainId> amounts_;
  std::vector<DomainId> journal_;  // a ring, about as long as looking at every leaf would take
  std::uint64_t version_ = 1;
  std::uint64_t oldest_ = 1;
};

}  // namespace allot::detail
