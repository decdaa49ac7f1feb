// Who has lately got a reservation, by the hash of their key.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

/// Most changes concern a workload that holds quota, and in a large state each step from its key to its reservation
/// waits for memory. This names both at once. It may forget anybody, and hears of no reservation's end, so what it
/// says is to be checked.
class RecentHolders {
 public:
  /// A smaller state stays in the cache, and keeps none.
  static constexpr std::uint32_t kManyWorkloads = 8192;

  struct Holder {
    std::uint32_t hash = 0;
    WorkloadId workload = kNone;
    ReservationId reservation = kNone;
  };

  /// `workloads` is how many there are in all.
  void note(const Holder& holder, std::uint32_t workloads) {
    if (workloads < kManyWorkloads) return;
    if (slots_.size() < workloads / kWorkloadsPerSlot) grow(workloads);
    slots_[holder.hash & (slots_.size() - 1)] = holder;
  }

  [[nodiscard]] const Holder* find(std::uint32_t hash) const {
    if (slots_.empty()) return nullptr;
    const Holder& holder = slots_[hash & (slots_.size() - 1)];
    return holder.hash == hash && holder.workload != kNone ? &holder : nullptr;
  }

 private:
  static constexpr std::uint32_t kWorkloadsPerSlot = 3;

  [[gnu::noinline]] void grow(std::uint32_t workloads) {
    slots_.assign(std::bit_ceil(workloads / kWorkloadsPerSlot), Holder{});
  }

  std::vector<Holder> slots_;  // a power of two
};

}  // namespace allot::detail
