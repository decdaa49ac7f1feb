// The pure decisions. Each reads a const `State`, so any number of threads may call them at once, each with its own
// `Scratch`.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "allot/base/detail/prefetch.hpp"
#include "allot/policy/detail/flavors/flavor_assigner.hpp"
#include "allot/policy/detail/ordering/entry_processor.hpp"
#include "allot/quota/state.hpp"

namespace allot {

/// A question to `decide`. It refers to the workload, which must outlive it.
template <Domain D = Simple>
struct Request {
  const Workload<D>& workload;
  Time now{};
  ScanMemory memory{};  ///< From the last decision for this workload. Empty: scan from the first flavor.
};

template <Domain D>
Request(const Workload<D>&, Time = {}, ScanMemory = {}) -> Request<D>;

/// Working memory. It carries nothing from one call to the next but its capacity, and serves any `State`.
class Scratch {
 private:
  friend detail::Access;
  struct Inner {
    detail::AssignerMemory assigner;
    detail::EntryProcessor<> entry_processor;
    detail::Requests requests;
  } inner_;
};

namespace detail {

/// The reservation of the slice that a workload replaces, if that holds quota in the same queue.
template <Domain D>
[[nodiscard, gnu::noinline]] ReservationId find_old_slice(const StateData<D>& stored,
                                                          const std::optional<typename D::Key>& key, NodeId queue) {
  const ReservationId reservation = key ? stored.find_counted(*key) : kNone;
  return reservation != kNone && stored.cache.reservation(reservation).queue == queue ? reservation : kNone;
}

/// Fills in all of a decision but its assignment and victims. Returns whether there is anything to assign.
template <Domain D>
bool open_decision(const StateData<D>& stored, const Request<D>& request, DecisionData<D>& data) {
  const Workload<D>& workload = request.workload;
  const auto misconfigured = [&](Error error) {
    data.assignment.reason = WaitReason::kMisconfigured;
    data.error = std::move(error);
    return false;
  };
  data.key = workload.key;
  const NodeId queue = stored.tree().find_queue(workload.queue);
  if (stored.tree().is_configured_queue(queue)) prefetch(stored.tree().policies[queue], stored.tree().nodes[queue]);
  if (auto result = check_pod_sets(workload.pod_sets); !result) return misconfigured(result.error());
  if (auto result = check_terms(workload); !result) return misconfigured(result.error());
  if (!stored.tree().is_configured_queue(queue)) {
    return misconfigured({ErrorCode::kNotFound, "queue", "there is no ClusterQueue " + in_quotes(workload.queue)});
  }
  data.configured = stored.configured;
  data.queue = queue;
  if (!workload.uid.empty()) data.uid = workload.uid;
  data.priority = workload.priority;
  data.now = request.now;
  data.queued_at = workload.created.value_or(request.now);
  data.time_limit = workload.time_limit.value_or(Seconds{});
  for (const PodSet<D>& pod_set : workload.pod_sets) {
    data.pod_sets.emplace_back(Extent{size_of(data.names), size_of(pod_set.name)}, effective_count(pod_set));
    for (const char letter : pod_set.name) data.names.push_back(letter);
  }
  data.assignment.reason = WaitReason::kSuspended;
  return !stored.tree().nodes[queue].inactive && !stored.tree().nodes[queue].broken;
}

/// Runs `step(assigner, assignment)` between the conversions to and from the dense form.
template <Domain D, class H, class Step>
[[nodiscard]] Decision<D> run_step(const State<D>& state, const Request<D>& request, Scratch& scratch, H& hooks,
                                   const Step& step) {
  const StateData<D>& stored = Access::inner(state);
  const Workload<D>& workload = request.workload;
  auto& memory = Access::inner(scratch);
  Decision<D> decision;
  DecisionData<D>& data = Access::inner(decision);
  if (!open_decision(stored, request, data)) return decision;

  SmallVector<PodCounts, kMaxPodSets> pods;
  for (const PodSet<D>& pod_set : workload.pod_sets) pods.push_back(counts_of(pod_set));
  resolve(stored, data.queue, workload.pod_sets, memory.requests);
  const WorkloadInfo info{
      .queue = data.queue,
      .priority = data.priority,
      .queued_at = data.queued_at,
      .now = request.now,
      .old_slice = workload.replaces ? find_old_slice(stored, workload.replaces, data.queue) : kNone,
      .requests = &memory.requests,
      .pods = pods,
      .starts = Access::inner(request.memory)};
  auto probe = make_probe(stored, hooks);
  FlavorAssigner assigner(stored.cache, stored.options, info, memory.assigner, probe);
  step(assigner, data.assignment);

  if (info.old_slice != kNone) data.replaces = workload.replaces;
  if (data.assignment.targets.empty()) return decision;
  data.victims.reserve(data.assignment.targets.size());
  for (const Target& target : data.assignment.targets) {
    data.victims.push_back({stored.key(stored.cache.reservation(target.reservation).workload), target.reason});
  }
  return decision;
}

}  // namespace detail

/// Flavors for the full size. Where they lack room it says `needs_preemption`, and names no victims.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> assign_flavors(const State<D>& state, const Request<D>& request, Scratch& scratch,
                                         H&& hooks = {}) {
  return detail::run_step(state, request, scratch, hooks,
                          [](auto& assigner, auto& result) { assigner.assign_flavors(result); });
}

/// `assign_flavors`, and then the victims that would make room on those flavors.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> find_victims(const State<D>& state, const Request<D>& request, Scratch& scratch,
                                       H&& hooks = {}) {
  return detail::run_step(state, request, scratch, hooks, [](auto& assigner, auto& result) {
    assigner.assign_flavors(result);
    assigner.find_victims(result);
  });
}

/// Kueue's binary search for the largest size between `min_count` and `count` that fits or has victims. If it finds
/// none, or there is no `min_count`, the workload waits for quota and has no flavors.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> search_partial_admission(const State<D>& state, const Request<D>& request, Scratch& scratch,
                                                   H&& hooks = {}) {
  return detail::run_step(state, request, scratch, hooks, [](auto& assigner, auto& result) {
    result.reason = WaitReason::kWaitingForQuota;
    assigner.search_partial_admission(result);
  });
}

/// The whole decision for one workload: `find_victims`, and if it must still wait, `search_partial_admission`.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> decide(const State<D>& state, const Request<D>& request, Scratch& scratch, H&& hooks = {}) {
  return detail::run_step(state, request, scratch, hooks,
                          [](auto& assigner, auto& result) { assigner.decide(result); });
}

/// With a `Scratch` of its own, which costs allocations.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> decide(const State<D>& state, const Request<D>& request, H&& hooks = {}) {
  Scratch scratch;
  return decide(state, request, scratch, hooks);
}

/// A decision's turn among others.
struct Turn {
  std::size_t decision = 0;  ///< Its position in the input.
  Verdict verdict = Verdict::kReserves;

  bool operator==(const Turn&) const = default;
};

/// The order in which Kueue would act on decisions that were all made on `state` as it is now, and which of them
/// survive the earlier ones. Those that are stale, or were refused outright, come last as `kTurnedAway`.
template <Domain D>
[[nodiscard]] std::vector<Turn> order_entries(const State<D>& state,
                                              std::type_identity_t<std::span<const Decision<D>>> decisions,
                                              Scratch& scratch) {
  const detail::StateData<D>& stored = detail::Access::inner(state);
  const auto is_current = [&](const detail::DecisionData<D>& data) {
    const detail::Assignment& assignment = data.assignment;
    const bool suspended = assignment.mode == detail::Mode::kNoFit && assignment.reason == WaitReason::kSuspended;
    if (data.configured != stored.configured || suspended) return false;
    for (std::size_t i = 0; i < data.victims.size(); ++i) {
      if (stored.find_counted(data.victims[i].key) != assignment.targets[i].reservation) return false;
    }
    return !data.replaces || stored.find_counted(*data.replaces) == assignment.replaces;
  };
  std::vector<detail::Entry> entries;
  std::vector<std::size_t> positions;
  std::vector<Turn> turns;
  for (std::size_t position = 0; position < decisions.size(); ++position) {
    const detail::DecisionData<D>& data = detail::Access::inner(decisions[position]);
    if (is_current(data)) {
      entries.push_back({&data.assignment, data.queued_at, data.queue, data.priority});
      positions.push_back(position);
    } else {
      turns.push_back({position, Verdict::kTurnedAway});
    }
  }
  const auto turned_away = static_cast<std::ptrdiff_t>(turns.size());
  for (const detail::EntryId entry :
       detail::Access::inner(scratch).entry_processor.run(stored.cache, stored.options, entries, true)) {
    turns.push_back({positions[index_of(entry)], entries[index_of(entry)].verdict});
  }
  std::rotate(turns.begin(), turns.begin() + turned_away, turns.end());
  return turns;
}

}  // namespace allot
