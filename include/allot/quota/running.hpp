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
  [[nodiscard]] const typename D::Key& key() const { return state_->key(reservation_->workload); }
  [[nodiscard]] Node queue() const { return detail::Access::make<Node>(&state_->cache, reservation_->queue); }
  [[nodiscard]] std::int32_t priority() const { return reservation_->priority; }
  [[nodiscard]] bool evicted() const { return reservation_->evicted; }
  [[nodiscard]] Time reserved_at() const { return reservation_->order.reserved_at; }

  /// Absent while it waits for admission checks.
  [[nodiscard]] std::optional<Time> admitted_at() const {
    return reservation_->admitted ? std::optional(reservation_->admitted_at) : std::nullopt;
  }
  [[nodiscard]] std::optional<Seconds> time_limit() const {
    return reservation_->time_limit.count() > 0 ? std::optional(reservation_->time_limit) : std::nullopt;
  }

  /// What it is charged now, summed over its pod sets.
  [[nodiscard]] std::vector<Charge> charges() const {
    std::vector<detail::CellAmount> sums;
    for (const detail::ReservedQuota& quota : reservation_->quotas) detail::accumulate(sums, quota.cell, quota.amount);
    std::vector<Charge> result;
    result.reserve(sums.size());
    for (const auto& [cell, amount] : sums) {
      result.push_back({state_->tree().resource_of(cell), state_->tree().flavor_of(cell), amount});
    }
    detail::sort_charges(result);
    return result;
  }

 private:
  friend detail::Access;
  Running(const detail::StateData<D>* state, const detail::Reservation* reservation)
      : state_(state), reservation_(reservation) {}

  const detail::StateData<D>* state_;
  const detail::Reservation* reservation_;
};

}  // namespace allot
