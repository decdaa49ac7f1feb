// Reading a workload that holds quota.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "allot/quota/node.hpp"

namespace allot {

/// A view: valid until the state changes.
template <Domain D = Simple>
class Running {
 public:
  [[nodiscard]] const typename D::Key& key() const { return books_->key(holder_->slot); }
  [[nodiscard]] Node queue() const { return detail::Access::make<Node>(&books_->ledger, holder_->queue); }
  [[nodiscard]] std::int32_t priority() const { return holder_->priority; }
  [[nodiscard]] bool evicted() const { return holder_->evicted; }
  [[nodiscard]] Time reserved_at() const { return holder_->seniority.reserved_at; }

  /// Absent while it waits for admission checks.
  [[nodiscard]] std::optional<Time> admitted_at() const {
    return holder_->admitted ? std::optional(holder_->admitted_at) : std::nullopt;
  }
  [[nodiscard]] std::optional<Seconds> time_limit() const {
    return holder_->time_limit.count() > 0 ? std::optional(holder_->time_limit) : std::nullopt;
  }

  /// What it is charged now, summed over its pod sets.
  [[nodiscard]] std::vector<Charge> charges() const {
    std::vector<detail::CellAmount> sums;
    for (const detail::Holding& holding : holder_->holdings) detail::accumulate(sums, holding.cell, holding.amount);
    std::vector<Charge> result;
    result.reserve(sums.size());
    for (const auto& [cell, amount] : sums) {
      result.push_back({books_->layout().resource_of(cell), books_->layout().flavor_of(cell), amount});
    }
    detail::sort_charges(result);
    return result;
  }

 private:
  friend detail::Access;
  Running(const detail::Books<D>* books, const detail::Holder* holder) : books_(books), holder_(holder) {}

  const detail::Books<D>* books_;
  const detail::Holder* holder_;
};

}  // namespace allot
