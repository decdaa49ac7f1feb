// Who has a turn in a cycle, and with what (docs/rules/cycle.md 2 and 3).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "allot/base/detail/prefetch.hpp"
#include "allot/engine/detail/cycle/put_back.hpp"
#include "allot/policy/decide.hpp"

namespace allot::detail {

/// What the head's shape asks of its queue. It is worked out once for the whole group.
template <Domain D>
const Requests& requests_of(Parts<D>& parts, const Head& head) {
  ShapeGroup& group = parts.queues.groups()[head.group];
  const std::uint64_t revision = parts.queues.revision() + parts.cache().machines().resources().size();
  if (group.requests_revision != revision) {
    group.requests_revision = revision;
    resolve(parts.data(), head.queue, parts.workloads.shapes()[group.key.shape].pod_sets, group.requests);
  }
  return group.requests;
}

/// The outcome of a head that is refused before any flavor is tried.
template <Domain D>
[[nodiscard, gnu::always_inline]] inline std::optional<HeadOutcome> turn_away(const Parts<D>& parts, const Head& head) {
  using enum WaitReason;
  const WorkloadId id = head.workload;
  if (any_check_failed(parts.workloads.checks(id))) return HeadOutcome{id, Verdict::kTurnedAway, kPendingEvaluation};
  if (parts.tree().nodes[head.queue].broken) return HeadOutcome{id, Verdict::kTurnedAway, kSuspended};
  // All workloads of a namespace that the queue does not serve are stuck, so the others need not read their LocalQueue.
  if (parts.pending().stuck(id) && !parts.local_queue(id).accepted) {
    return HeadOutcome{id, Verdict::kWrongNamespace, kMisconfigured};
  }
  if (parts.workloads[id].misconfigured) return HeadOutcome{id, Verdict::kTurnedAway, kMisconfigured};
  return std::nullopt;
}

/// What checks have added to a workload's constraints is no part of its shape.
template <Domain D>
[[gnu::noinline]] void resolve_with_updates(const Parts<D>& parts, const Head& head, Requests& own,
                                            WorkloadInfo& info) {
  const std::span<const CheckStatus> checks = parts.workloads.checks(head.workload);
  if (std::all_of(checks.begin(), checks.end(), [](const CheckStatus& check) { return check.updates.empty(); })) return;
  const auto& shapes = parts.workloads.shapes();
  resolve(parts.data(), head.queue, shapes[parts.workloads.pod_sets(head.workload).shape].pod_sets, own, checks);
  info.requests = &own;
}

/// Fills in all of `info` but the time and the cycle. It may refer to `own`.
template <Domain D>
[[gnu::flatten]] void describe_head(Parts<D>& parts, const Head& head, Requests& own, WorkloadInfo& info) {
  const WorkloadState& workload = parts.workloads[head.workload];
  info.requests = &requests_of(parts, head);
  info.queued_at = parts.pending().queued_at(head.workload);
  info.queue = head.queue;
  info.priority = workload.priority;
  info.pods = parts.workloads.shapes()[workload.pod_sets].pods;
  info.starts = {};
  if (workload.last_assignment != kNone) {
    info.starts = parts.last_assignments.recall(workload.last_assignment, parts.queues.generation(head.queue));
  }
  info.old_slice = kNone;
  info.evicted_before = {};
  if (workload.extras == kNone) return;
  const auto& more = *parts.workloads.extras(head.workload);
  if (info.requests->topological) resolve_with_updates(parts, head, own, info);
  info.old_slice = find_old_slice(parts.data(), more.replaces, head.queue);
  if (more.victims_since == parts.calm.current(parts.tree().nodes[head.queue].root)) info.evicted_before = more.victims;
}

/// The heads that are decided on the same usage. A queue may yield several.
template <Domain D>
class Heads {
 public:
  [[nodiscard]] std::span<const Head> list() const { return heads_; }

  /// Those of the group of trees at `seat`, or of `all`. Returns the seat of the next head.
  [[gnu::flatten, gnu::noinline]] SeatId gather(Parts<D>& parts, SeatId seat, bool all) {
    const Seats& seats = parts.queues.seats();
    const SeatId end = all ? kNone : *seats.group_at(seat).end();
    for (heads_.clear(); seat < end; seat = seats.next_with_a_head(next_id(seat))) {
      const Head head = parts.queues.head_at(seat);
      heads_.emplace_back(head.workload, head.queue, head.group);
      if (parts.improvements().strict_fifo_per_flavor && parts.tree().policies[head.queue].strict) {
        add_heads_of_free_flavors(parts, head);
      }
    }
    return seat;
  }

  void replace_with(const Head& only) {
    heads_.clear();
    heads_.push_back(only);
  }

  /// For the heads a little ahead of `next`: first what leads to the queue's cheapest victim, then that and the head.
  [[gnu::always_inline]] void prefetch_turns(const Parts<D>& parts, std::size_t next) const {
    const QuotaCache& cache = parts.cache();
    if (next + 6 < heads_.size()) prefetch(cache.candidates(heads_[next + 6].queue));
    if (next + 3 >= heads_.size()) return;
    const Head& head = heads_[next + 3];
    const WorkloadState& workload = parts.workloads[head.workload];
    prefetch(workload.priority, workload.last_turn, parts.data().key(head.workload));
    parts.pending().prefetch_turn(head);
    const ReservationId victim = cache.candidates(head.queue).members.first();
    if (victim != kNone) prefetch(cache.reservation(victim).order);
  }

 private:
  // A workload that can use none of the flavors open to those ahead of it takes nothing from them, and is a head too.
  [[gnu::noinline]] void add_heads_of_free_flavors(Parts<D>& parts, Head first) {
    std::array<std::uint64_t, kMaxGroups> spoken_for{};
    const auto claim = [&](const Head& head) {
      const auto earlier = spoken_for;
      bool free = true;
      for (const GroupRequest& request : requests_of(parts, head).groups) {
        if (request.index == kUncovered) continue;
        free &= (earlier[request.index] & request.eligible) == 0;
        spoken_for[request.index] |= request.eligible;
      }
      return free;
    };
    claim(first);
    parts.pending().list_firsts(parts.cache(), parts.queues.pending_id(first.queue), firsts_);
    for (const WorkloadId id : firsts_) {
      const Head other{id, first.queue, parts.pending().group_of(id)};
      if (id != first.workload && claim(other)) heads_.push_back(other);
    }
  }

  SmallVector<Head, 8> heads_;
  std::vector<WorkloadId> firsts_;
};

}  // namespace allot::detail
