// Where each workload's last flavor scans ended (docs/rules/flavors.md 7).
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "allot/base/detail/slab.hpp"
#include "allot/engine/detail/ids.hpp"
#include "allot/quota/detail/assignment.hpp"

namespace allot::detail {

struct LastAssignment {
  ScanStarts starts{};
  std::uint64_t cycle = 0;
  std::uint64_t generation = 0;  ///< Of its queue.
};

/// A workload holds the id of its own, which is none unless it has flavors left.
class LastAssignments {
 public:
  const LastAssignment& operator[](LastAssignmentId id) const { return stored_[id]; }

  [[nodiscard]] bool empty() const { return stored_.size() == 0; }
  [[nodiscard]] std::uint64_t cycle() const { return cycle_; }
  void begin_cycle() { ++cycle_; }

  void remember(LastAssignmentId& id, std::span<const ScanStart> starts, std::uint64_t generation) {
    starts.empty() ? forget(id) : store(id, starts, generation);
  }
  void forget(LastAssignmentId& id) {
    if (id != kNone) stored_.release(std::exchange(id, kNone));
  }

  /// Nothing if it is stale: from before the last cycle, and its queue has changed since.
  [[nodiscard]] std::span<const ScanStart> recall(LastAssignmentId id, std::uint64_t generation) const {
    const LastAssignment& last = stored_[id];
    if (last.cycle + 1 != cycle_ && last.generation != generation) return {};
    return last.starts;
  }

 private:
  [[gnu::noinline]] void store(LastAssignmentId& id, std::span<const ScanStart> starts, std::uint64_t generation) {
    if (id == kNone) id = stored_.acquire();
    LastAssignment& last = stored_[id];
    last.starts.assign(starts);
    last.cycle = cycle_;
    last.generation = generation;
  }

  Slab<LastAssignmentId, LastAssignment> stored_;
  std::uint64_t cycle_ = 0;
};

}  // namespace allot::detail
