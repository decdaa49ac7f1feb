// Amounts by resource and place, and a record of the places that changed.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/quota/detail/machines/placed.hpp"

namespace allot::detail {

/// A column for each resource, as long as its last entry that was ever used. All others are 0.
template <DenseId I>
class AmountTable {
 public:
  [[nodiscard]] std::span<const Amount> column(MachineResourceId resource) const {
    return columns_.has(resource) ? std::span<const Amount>(columns_[resource]) : std::span<const Amount>();
  }
  [[nodiscard]] static Amount entry(std::span<const Amount> column, I id) {
    return index_of(id) < column.size() ? column[index_of(id)] : 0;
  }
  [[nodiscard]] Amount at(MachineResourceId resource, I id) const { return entry(column(resource), id); }
  [[nodiscard]] IdRange<MachineResourceId> resources() const { return columns_.ids(); }

  void add(MachineResourceId resource, I id, Amount amount) {
    if (!columns_.has(resource) || index_of(id) >= columns_[resource].size()) [[unlikely]] {
      columns_.reach(resource).resize(std::size_t{index_of(id)} + 1);
    }
    Amount& sum = columns_[resource][index_of(id)];
    sum = wrapping_sum(sum, amount);
  }

  void add(std::span<const MachineAmount> amounts, I id, std::int32_t pods) {
    for (const MachineAmount& each : amounts) {
      if (each.resource != kNone) add(each.resource, id, each.for_pods(pods));
    }
  }

  /// Even absurd amounts then come off again without a trace.
  [[nodiscard]] static Amount wrapping_sum(Amount a, Amount b) {
    return static_cast<Amount>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  }

 private:
  IdVector<MachineResourceId, std::vector<Amount>> columns_;
};

/// What each leaf of a pool has left. Whoever keeps counts of it catches up by reading the latest changes, so a change
/// costs the same however many keep counts, and however many machines there are.
class Room {
 public:
  [[nodiscard]] const AmountTable<DomainId>& amounts() const { return amounts_; }

  void add(std::span<const MachineAmount> amounts, DomainId leaf, std::int32_t pods) {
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
