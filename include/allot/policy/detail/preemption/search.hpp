// What the two victim searches share (docs/rules/preemption.md 1 to 3 and 4.3).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "allot/policy/detail/capacity.hpp"
#include "allot/policy/detail/preemption/bound.hpp"
#include "allot/policy/detail/preemption/usage_order.hpp"
#include "allot/policy/detail/probe.hpp"
#include "allot/policy/detail/workload_info.hpp"

namespace allot::detail {

/// See `Improvements::minimum_runtime`.
[[nodiscard]] inline bool too_young(const Reservation& reservation, const Options& options, Time now) {
  const Seconds shelter = options.improvements.minimum_runtime;
  return shelter.count() > 0 && reservation.admitted && !reservation.evicted &&
         now < after(reservation.admitted_at, shelter);
}

/// What one search looks for.
struct Goal {
  std::span<const CellId> needed{};  ///< Cells of the preemptor's queue.
  std::span<const CellAmount> demand{};
  bool joint = false;
  Placer* placer = nullptr;                ///< If the workload must also find room on machines.
  std::span<const ReservationId> among{};  ///< Sorted. If it has any, nobody else is a candidate.
};

struct SearchMemory {
  Capacity capacity;
  UsageOverlay bound;
  UsageOrder<> by_usage;
  SmallVector<Target, 16> taken;
  std::vector<ReservationId> ever_taken;  // only while tracing
  SmallVector<FlavorResourceId, 8> needed_pairs;
  std::array<NodeId, kMaxDepth + 1> path{};  // the preemptor's queue and its ancestors, by depth
  bool spared_former_victim = false;         // so what the last search found holds for its preemptor alone
};

template <class Probe>
class Search {
 protected:
  Search(const QuotaCache& quota_cache, const Options& settings, const WorkloadInfo& preemptor, const Goal& wanted,
         SearchMemory& buffers, Probe& hooks)
      : cache(quota_cache),
        tree(cache.tree()),
        options(settings),
        info(preemptor),
        goal(wanted),
        policy(tree.policies[info.queue].preemption),
        own_limit(PriorityLimit::of(policy.within_cluster_queue, info.priority)),
        foreign_limit(PriorityLimit::of(policy.reclaim_within_cohort, info.priority)),
        depth(tree.nodes[info.queue].depth),
        memory(buffers),
        capacity(buffers.capacity),
        overlay(capacity.usage()),
        probe(hooks) {
    capacity.bind(cache);
    memory.by_usage.begin_search();
    if (goal.placer != nullptr) capacity.include({cache, options.improvements, goal.placer->room()}, goal.placer);
    memory.taken.clear();
    memory.ever_taken.clear();
    memory.spared_former_victim = false;
    memory.needed_pairs.clear();
    for (const CellId cell : goal.needed) {
      memory.needed_pairs.push_back(tree.cells[cell].pair);
      needed_bits |= pair_bit(tree.cells[cell].pair);
    }
    if (!cache.fair()) ignore_shares();
    for (NodeId node = info.queue; node != kNone; node = tree.nodes[node].parent) {
      memory.path[tree.nodes[node].depth] = node;
    }
  }

  /// Shares depend on every pair. Without them, a search need only follow the pairs that it asks for.
  void ignore_shares() {
    std::uint64_t watched = needed_bits;
    for (const CellAmount& asked : goal.demand) watched |= pair_bit(tree.cells[asked.cell].pair);
    capacity.watch_only(watched);
  }

  [[nodiscard]] bool on_path(NodeId node) const {
    const int at = tree.nodes[node].depth;
    return at <= depth && memory.path[static_cast<std::size_t>(at)] == node;
  }

  /// The node just below the lowest cohort that holds both `node` and the preemptor.
  [[nodiscard]] NodeId branch_of(NodeId node) const {
    while (!on_path(tree.nodes[node].parent)) node = tree.nodes[node].parent;
    return node;
  }

  /// Whether the node is over its quota for a needed pair.
  [[nodiscard]] bool over(const QuotaCache& usage, NodeId node) const {
    if ((usage.candidates(node).borrowed_bits & needed_bits) == 0) return false;
    return exact_bits_ || over<QuotaCache>(usage, node);
  }
  template <Usage U>
  [[nodiscard]] bool over(const U& usage, NodeId node) const {
    for (const FlavorResourceId pair : memory.needed_pairs) {
      const CellId cell = tree.find_cell(node, pair);
      if (cell != kNone && borrows(usage, cell)) return true;
    }
    return false;
  }

  /// The first reservation from `id` on, in the cache's list for its queue, that may be taken.
  [[nodiscard, gnu::flatten, gnu::noinline]] ReservationId next_candidate(ReservationId id,
                                                                          const PriorityLimit& limit) const {
    const std::uint64_t end = limit.end();
    while (id != kNone) {
      const Reservation& reservation = cache.reservation(id);
      if (reservation.order.rank >= end) return kNone;
      if (uses_needed(reservation) && in_range(id) && !protection(reservation, limit)) return id;
      id = reservation.links.next;
    }
    return kNone;
  }

  /// These two walk the candidates of a queue in the order in which they are taken.
  [[nodiscard]] ReservationId first_candidate(NodeId queue, const PriorityLimit& limit) const {
    if (ordered_by_usage(cache, queue)) return next_by_usage(sort_by_usage(queue), limit);
    return next_candidate(cache.candidates(queue).members.first(), limit);
  }
  [[nodiscard]] ReservationId candidate_after(ReservationId id, const PriorityLimit& limit) const {
    const Reservation& reservation = cache.reservation(id);
    if (ordered_by_usage(cache, reservation.queue)) return next_by_usage(memory.by_usage.next(id), limit);
    return next_candidate(reservation.links.next, limit);
  }

  void take(ReservationId reservation, PreemptionReason reason) {
    capacity.remove(reservation);
    memory.taken.push_back({reservation, reason});
    if (tracing(probe)) memory.ever_taken.push_back(reservation);
  }

  /// Whether the search cannot succeed. That is worked out once, and only for one that is getting long.
  /// `limit_at(depth)` is the limit for those that branch off the preemptor's path below that depth.
  template <class LimitAt>
  [[nodiscard]] bool gives_up(const LimitAt& limit_at, bool may_borrow) {
    constexpr std::size_t kLongSearch = 24;
    if (memory.taken.size() != kLongSearch || tracing(probe)) {
      bounded_ = false;
      return false;
    }
    // The bound knows of quota alone, so it has nothing to say if only machines are lacking.
    if (std::exchange(bounded_, true) || (may_borrow && fits(overlay, goal.demand))) return false;
    SearchBound bound(cache, goal.demand, memory.bound);
    bound.take_from_queue(info.queue, own_limit);
    hopeless = !may_borrow && bound.borrows();
    for (int at = depth - 1; at >= 0 && !hopeless && !bound.suffices(); --at) {
      const auto level = static_cast<std::size_t>(at);
      bound.take_from_borrowers(memory.path[level], memory.path[level + 1], needed_bits, limit_at(at));
    }
    return hopeless = hopeless || !bound.suffices();
  }

  /// Spares whom it can. The targets stay removed from the capacity.
  template <class Fits>
  void fill_back(const Fits& still_fits, Targets& targets) {
    const Target* target = memory.taken.end() - 1;
    targets.push_back(*target);
    while (target != memory.taken.begin()) {
      --target;
      const Capacity::Mark mark = capacity.mark();
      capacity.add(target->reservation);
      if (still_fits()) continue;
      capacity.roll_back(mark);
      targets.push_back(*target);
    }
  }

  /// Tells the tracer of everyone who uses a needed pair. A search never looks at most of them, so the tests that it
  /// applies lazily are applied here to all. `foreign_fate` adds those that are particular to the search.
  template <class ForeignFate>
  void report([[maybe_unused]] const Targets& targets, [[maybe_unused]] const ForeignFate& foreign_fate) {
    if constexpr (Probe::kTraces) {
      if (!probe.tracing) return;
      std::vector<CellAmount> needed;
      for (const CellId cell : goal.needed) needed.push_back({cell, 0});
      for (CellAmount& entry : needed) {
        for (const CellAmount& asked : goal.demand) entry.amount += asked.cell == entry.cell ? asked.amount : 0;
      }
      probe.trace(SearchTrace{named(tree, needed), goal.joint, !targets.empty()});
      std::sort(memory.ever_taken.begin(), memory.ever_taken.end());
      const NodeId root = memory.path[0];
      for (NodeId queue = tree.first_queue(root); queue != kNone; queue = tree.next_queue(queue, root)) {
        for (ReservationId id = cache.candidates(queue).members.first(); id != kNone;
             id = cache.reservation(id).links.next) {
          if (uses_needed(cache.reservation(id))) probe.trace(cache.reservation(id), fate(id, targets, foreign_fate));
        }
      }
    }
  }

  const QuotaCache& cache;
  const QuotaTree& tree;
  const Options& options;
  const WorkloadInfo& info;
  const Goal& goal;
  const Preemption& policy;
  const PriorityLimit own_limit;
  const PriorityLimit foreign_limit;
  const int depth;
  SearchMemory& memory;
  Capacity& capacity;
  UsageOverlay& overlay;
  Probe& probe;
  std::uint64_t needed_bits = 0;
  bool hopeless = false;

 private:
  [[nodiscard, gnu::noinline]] ReservationId sort_by_usage(NodeId queue) const {
    const PriorityLimit& widest = queue == info.queue ? own_limit : foreign_limit;
    return memory.by_usage.first(cache, queue, !options.improvements.consistent_usage_order, [&](const auto& add) {
      for (ReservationId id = next_candidate(cache.candidates(queue).members.first(), widest); id != kNone;
           id = next_candidate(cache.reservation(id).links.next, widest)) {
        add(id);
      }
    });
  }
  [[nodiscard, gnu::noinline]] ReservationId next_by_usage(ReservationId id, const PriorityLimit& limit) const {
    while (id != kNone && protection(cache.reservation(id), limit)) id = memory.by_usage.next(id);
    return id;
  }

  [[nodiscard]] bool in_range(ReservationId id) const {
    return goal.among.empty() || std::binary_search(goal.among.begin(), goal.among.end(), id);
  }

  [[nodiscard]] bool uses_needed(const Reservation& reservation) const {
    if ((reservation.pair_bits & needed_bits) == 0) return false;
    if (exact_bits_) return true;
    const auto& pairs = memory.needed_pairs;
    return std::any_of(reservation.quotas.begin(), reservation.quotas.end(), [&](const ReservedQuota& quota) {
      return std::find(pairs.begin(), pairs.end(), tree.cells[quota.cell].pair) != pairs.end();
    });
  }

  [[nodiscard]] std::optional<Fate> protection(const Reservation& reservation, const PriorityLimit& limit) const {
    const bool newer =
        limit.newer_equal && reservation.priority == limit.below && reservation.queued_at > info.queued_at;
    if (reservation.priority >= limit.below && !newer) return Fate::kPriority;
    if (too_young(reservation, options, info.now)) return Fate::kTooYoung;
    for (const WorkloadId workload : info.evicted_before) {
      if (workload != reservation.workload || reservation.evicted) continue;
      memory.spared_former_victim = true;
      return Fate::kEvictedBefore;
    }
    return probe.allows(reservation) ? std::nullopt : std::optional(Fate::kVetoed);
  }

  template <class ForeignFate>
  [[nodiscard]] Fate fate(ReservationId id, const Targets& targets, const ForeignFate& foreign_fate) const {
    if (std::any_of(targets.begin(), targets.end(), [&](const Target& t) { return t.reservation == id; }))
      return Fate::kVictim;
    if (std::binary_search(memory.ever_taken.begin(), memory.ever_taken.end(), id)) {
      return targets.empty() ? Fate::kNotEnough : Fate::kSpared;
    }
    const Reservation& reservation = cache.reservation(id);
    const bool own = reservation.queue == info.queue;
    const Fate particular = own ? Fate::kNotReached : foreign_fate(reservation);
    // No policy would give the preemptor a workload that is within its own quota, so that is the better reason.
    if (particular == Fate::kNotBorrowing) return particular;
    if (tree.nodes[reservation.queue].inactive) return Fate::kInactiveQueue;
    if ((own ? policy.within_cluster_queue : policy.reclaim_within_cohort) == PreemptionPolicy::kNever)
      return Fate::kPolicyNever;
    if (const auto reason = protection(reservation, own ? own_limit : foreign_limit)) return *reason;
    return targets.empty() || particular == Fate::kWouldBorrow ? particular : Fate::kNotReached;
  }

  const bool exact_bits_ = cache.pair_bits_are_exact();
  bool bounded_ = false;
};

}  // namespace allot::detail
