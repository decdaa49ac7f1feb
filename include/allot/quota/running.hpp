// Reading a workload that holds quota.
#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "allot/quota/node.hpp"

namespace allot {

/// A view: valid until the workload gives up its quota or the state moves. A build with assertions stops at a read
/// after the former.
template <Domain D = Simple>
class Running {
 public:
  [[nodiscard]] const typename D::Key& key() const { return state_->key(held().workload); }
  [[nodiscard]] Node queue() const { return detail::Access::make<Node>(&state_->cache, held().queue); }
  [[nodiscard]] std::int32_t priority() const { return held().priority; }
  [[nodiscard]] bool evicted() const { return held().evicted; }
  [[nodiscard]] Time reserved_at() const { return held().order.reserved_at; }

  /// Absent while it waits for admission checks.
  [[nodiscard]] std::optional<Time> admitted_at() const {
    return held().admitted ? std::optional(held().admitted_at) : std::nullopt;
  }
  [[nodiscard]] std::optional<Seconds> time_limit() const {
    return held().time_limit.count() > 0 ? std::optional(held().time_limit) : std::nullopt;
  }

  /// The execution time of its earlier admissions.
  [[nodiscard]] Seconds past_runtime() const { return held().past_runtime; }

  /// When its time limit runs out. Absent without one, while it waits for checks, and once it is demoted.
  [[nodiscard]] std::optional<Time> deadline() const { return held().deadline(); }

  /// What it is charged now, summed over its pod sets.
  [[nodiscard]] std::vector<Charge> charges() const {
    std::vector<detail::CellAmount> sums;
    for (const detail::ReservedQuota& quota : held().quotas) detail::accumulate(sums, quota.cell, quota.amount);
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
      : state_(state), reservation_(reservation), serial_(reservation->serial) {}

  [[nodiscard]] const detail::Reservation& held() const {
    assert(serial_ == reservation_->serial && "a Running is read after its workload has given up its quota");
    return *reservation_;
  }

  const detail::StateData<D>* state_;
  const detail::Reservation* reservation_;
  [[maybe_unused]] std::uint32_t serial_;
};

}  // namespace allot
