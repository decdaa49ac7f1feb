// When a request first fits, by the time limits of those who hold quota: docs/time.md.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "allot/model/outlook.hpp"
#include "allot/policy/decide.hpp"
#include "allot/policy/detail/time/timeline.hpp"

namespace allot {

template <Domain D = Simple>
struct EarliestStart {
  Outlook outlook = Outlook::kNever;
  std::optional<Time> at{};  ///< If it is known.
  /// If it is known, the holders without whose ends it has no room then, in the order of their ends. If it is unknown,
  /// those without a limit who hold what it asks for.
  std::vector<typename D::Key> waits_for{};

  bool operator==(const EarliestStart&) const = default;
};

namespace detail {

[[nodiscard]] inline bool shares_a_pair(const QuotaTree& tree, const Reservation& holder, const QuotaFit& fit) {
  return std::ranges::any_of(holder.quotas, [&](const ReservedQuota& held) {
    return held.amount > 0 && std::ranges::any_of(fit.usage, [&](const CellAmount& asked) {
             return asked.amount > 0 && tree.cells[asked.cell].pair == tree.cells[held.cell].pair;
           });
  });
}

/// Of those who have left the timeline, the ones who cannot come back, the latest being tried first.
template <class = Lazy>
[[nodiscard]] std::vector<ReservationId> needed_ends(const QuotaCache& cache, std::span<const NodeId> roots,
                                                     ReservationId old_slice, const QuotaFit& fit,
                                                     Timeline<>& timeline) {
  const DeadlineOrder& order = cache.deadlines();
  std::vector<ReservationId> ended;
  for (const NodeId root : roots) {
    for (ReservationId id = order.first(root); id != kNone && timeline.has_left(id); id = order.next(id)) {
      if (id != old_slice) ended.push_back(id);
    }
  }
  if (roots.size() > 1) std::ranges::sort(ended, {}, [&](ReservationId id) { return std::pair(order.at(id), id); });
  if (old_slice != kNone) timeline.dismiss(old_slice);
  std::for_each(ended.rbegin(), ended.rend(), [&](ReservationId& id) {
    timeline.occupy(id);
    if (timeline.holds(fit)) {
      id = kNone;
    } else {
      timeline.vacate(id);
    }
  });
  std::erase_if(ended, [](ReservationId id) { return id == kNone; });
  return ended;
}

/// The holders of the trees that have no latest end.
template <class = Lazy>
[[nodiscard]] std::vector<ReservationId> endless_holders(const QuotaCache& cache, std::span<const NodeId> roots) {
  const QuotaTree& tree = cache.tree();
  std::vector<ReservationId> found;
  for (const NodeId root : roots) {
    for (NodeId queue = tree.first_queue(root); queue != kNone; queue = tree.next_queue(queue, root)) {
      for (ReservationId id = cache.candidates(queue).members.first(); id != kNone;
           id = cache.reservation(id).links.next) {
        if (!cache.deadlines().contains(id)) found.push_back(id);
      }
    }
  }
  return found;
}

}  // namespace detail

/// The first moment from `request.now` on at which the workload fits without evicting anyone, if nothing else starts
/// and every holder stops at its latest end. One with a `min_count` fits when that many pods do. A request that
/// `decide` would refuse, or whose queue is inactive, never starts.
///
/// A known start costs by the ends before it. An unknown one costs by the holders of the tree.
template <Domain D>
[[nodiscard]] EarliestStart<D> earliest_start(const State<D>& state, const Request<D>& request, Scratch& scratch) {
  const detail::StateData<D>& stored = detail::Access::inner(state);
  const detail::QuotaCache& cache = stored.cache;
  const Workload<D>& workload = request.workload;
  auto& memory = detail::Access::inner(scratch);
  detail::DecisionData<D> checked;
  if (!detail::open_decision(stored, request, false, checked)) return {};

  detail::SmallVector<detail::PodCounts, detail::kMaxPodSets> pods;
  for (const PodSet<D>& pod_set : workload.pod_sets) pods.push_back(detail::counts_of(pod_set));
  detail::resolve(stored, checked.queue, workload.pod_sets, memory.requests);
  const detail::WorkloadInfo info{.queue = checked.queue,
                                  .old_slice = detail::find_old_slice(stored, workload.replaces, checked.queue),
                                  .requests = &memory.requests,
                                  .pods = pods};
  detail::Booking booking;
  if (!detail::fit_quota(cache, detail::NoUsage{&cache.tree()}, info, true, booking.fit)) return {};

  // Trees share no quota, but they may share machines.
  detail::SmallVector<detail::NodeId, 2> roots;
  if (memory.requests.gangs.empty()) {
    roots.push_back(cache.tree().nodes[checked.queue].root);
  } else {
    for (const detail::NodeId node : cache.tree().nodes.ids()) {
      if (cache.tree().nodes[node].root == node) roots.push_back(node);
    }
  }
  detail::Timeline<>& timeline = memory.timeline;
  timeline.open(cache, stored.options, roots, request.now);
  EarliestStart<D> result;
  std::vector<detail::ReservationId> holders;
  if (timeline.find_start(info, Seconds::max(), true, nullptr, booking)) {
    result = {.outlook = Outlook::kKnown, .at = booking.start};
    holders = detail::needed_ends(cache, roots, info.old_slice, booking.fit, timeline);
  } else {
    holders = detail::endless_holders(cache, roots);
    std::erase(holders, info.old_slice);
    for (const detail::ReservationId id : holders) timeline.vacate(id);
    if (timeline.find_room(info, true, booking.fit)) result.outlook = Outlook::kUnknown;
    std::erase_if(holders, [&](detail::ReservationId id) {
      return result.outlook == Outlook::kNever ||
             !detail::shares_a_pair(cache.tree(), cache.reservation(id), booking.fit);
    });
  }
  timeline.close();
  result.waits_for.reserve(holders.size());
  for (const detail::ReservationId id : holders) result.waits_for.push_back(stored.key(cache.reservation(id).workload));
  return result;
}

/// With a `Scratch` of its own, which costs allocations.
template <Domain D>
[[nodiscard]] EarliestStart<D> earliest_start(const State<D>& state, const Request<D>& request) {
  Scratch scratch;
  return earliest_start(state, request, scratch);
}

}  // namespace allot
