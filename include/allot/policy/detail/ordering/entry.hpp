// What a cycle knows of each head once it has been decided.
#pragma once

#include <cstdint>
#include <span>

#include "allot/policy/hooks.hpp"
#include "allot/quota/detail/assignment.hpp"

namespace allot::detail {

/// A position among the entries of a cycle.
enum class EntryId : std::uint32_t {};

/// A head with its assignment.
struct Entry {
  const Assignment* assignment = nullptr;
  Time queued_at{};
  NodeId queue = kNone;
  std::int32_t priority = 0;
  WorkloadId workload = kNone;  ///< Only for a `Scheduler`.
  bool entitled = false;        ///< It has preempted for its room, and goes before all others.
  Verdict verdict = Verdict::kNoFit;
};

/// Kueue leaves a full tie to chance. Here the queue with the smaller name goes first.
[[nodiscard]] inline bool senior(const QuotaTree& tree, std::span<const Entry> entries, EntryId first, EntryId second) {
  const Entry& a = entries[index_of(first)];
  const Entry& b = entries[index_of(second)];
  if (a.priority != b.priority) return a.priority > b.priority;
  if (a.queued_at != b.queued_at) return a.queued_at < b.queued_at;
  return a.queue != b.queue ? tree.name_before(a.queue, b.queue) : first < second;
}

}  // namespace allot::detail
