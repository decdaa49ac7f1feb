// The pure decisions. Each reads a const `State`, so any number of threads may call them at once, each with its own
// `Scratch`.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "allot/base/detail/prefetch.hpp"
#include "allot/policy/detail/flavors/flavor_assigner.hpp"
#include "allot/policy/detail/ordering/entry_processor.hpp"
#include "allot/policy/detail/time/timeline.hpp"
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

/// Working memory, which serves any `State` and changes no answer. It remembers how many pods the machines of the last
/// one hold, so keep it from call to call.
/// It serves one call at a time: a hook that decides needs another.
class Scratch {
 private:
  friend detail::Access;
  struct Inner {
    detail::AssignerMemory assigner;
    detail::EntryProcessor<> entry_processor;
    detail::Requests requests;
    detail::UsageOverlay claims;
    std::vector<detail::WorkloadId> rivals;
    std::vector<detail::Gang> gangs;
    detail::Placed placed;
    detail::Timeline<> timeline;
    bool in_use = false;
  } inner_;
};

namespace detail {

/// Marks a `Scratch` as in use for as long as it lives.
class ScratchLease {
 public:
  explicit ScratchLease(Scratch& scratch) : in_use_(Access::inner(scratch).in_use) {
    assert(!in_use_ && "a Scratch is used by two calls at once");
    in_use_ = true;
  }
  ScratchLease(const ScratchLease&) = delete;
  ScratchLease& operator=(const ScratchLease&) = delete;
  ~ScratchLease() { in_use_ = false; }

 private:
  bool& in_use_;
};

/// The reservation of the slice that a workload replaces, if that holds quota in the same queue.
template <Domain D>
[[nodiscard, gnu::noinline]] ReservationId find_old_slice(const StateData<D>& stored,
                                                          const std::optional<typename D::Key>& key, NodeId queue) {
  const ReservationId reservation = key ? stored.find_counted(*key) : kNone;
  return reservation != kNone && stored.cache.reservation(reservation).queue == queue ? reservation : kNone;
}

/// Fills in all of a decision but its assignment and victims. Returns whether there is anything to assign.
template <Domain D>
bool open_decision(const StateData<D>& stored, const Request<D>& request, bool must_be_new, DecisionData<D>& data) {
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
  if (must_be_new && stored.find_counted(workload.key) != kNone) return misconfigured(key_taken());
  // Most decisions end at the first flavor, whose cells mostly come first.
  const IdRange<CellId> cells = stored.tree().nodes[queue].cells;
  for (const CellId cell : IdRange<CellId>{cells.first, std::min(cells.count, 4U)}) prefetch(stored.tree().cells[cell]);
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

/// Takes in what the state remembers of the workload. Returns whether it has any time left to run.
template <Domain D>
[[gnu::noinline]] bool recall(const State<D>& state, DecisionData<D>& data, std::vector<WorkloadId>& rivals) {
  const StateHistory<D>& history = Access::history(state);
  for (const auto& key : history.rivals(data.key)) rivals.push_back(Access::inner(state).find(key));
  if (data.time_limit.count() == 0 || history.runtime(data.key) < data.time_limit) return true;
  const std::optional<std::int32_t> demoted = state.options().improvements.demote_at_deadline;
  data.priority = std::min(data.priority, demoted.value_or(data.priority));
  data.assignment.reason = WaitReason::kDeactivated;
  return demoted.has_value();
}

/// Runs `step(assigner, assignment)` for a decision that is open, and fills in the rest of it.
template <Domain D, class H, class Step>
void close_decision(const State<D>& state, const Request<D>& request, const Requests& requests,
                    std::span<const PodCounts> pods, Scratch& scratch, H& hooks, const Step& step,
                    DecisionData<D>& data) {
  const StateData<D>& stored = Access::inner(state);
  const Workload<D>& workload = request.workload;
  auto& memory = Access::inner(scratch);
  const StateHistory<D>& history = Access::history(state);
  memory.rivals.clear();
  if (!history.empty() && !recall(state, data, memory.rivals)) return;

  bool room_is_kept = false;
  const auto judge = [&](const Assignment& plan) {
    const bool spares =
        !history.has_claims() || history.spares_claims(stored, data.key, data.queue, plan, memory.claims);
    room_is_kept |= !spares;
    return spares && hooks_accept(hooks, stored, data.key, data.queue, plan, false);
  };
  const PlanFilter filter(judge);
  WorkloadInfo info;  // an initialiser list would first clear all of it, which is slow
  info.queue = data.queue;
  info.priority = data.priority;
  info.queued_at = data.queued_at;
  info.now = request.now;
  info.old_slice = workload.replaces ? find_old_slice(stored, workload.replaces, data.queue) : kNone;
  info.requests = &requests;
  info.pods = pods;
  info.starts = Access::inner(request.memory);
  info.evicted_before = memory.rivals;
  info.accepts = VetsPlans<H, D> || history.has_claims() ? &filter : nullptr;
  auto probe = make_probe(stored, hooks);
  FlavorAssigner assigner(stored.cache, stored.options, info, memory.assigner, probe);
  [[maybe_unused]] const std::uint64_t changes = stored.cache.changes() + stored.cache.revision();
  step(assigner, data.assignment);
  assert(changes == stored.cache.changes() + stored.cache.revision() && "a hook has changed the state");

  if (room_is_kept && data.assignment.rejected) {
    data.assignment.rejected = false;
    data.assignment.reason = WaitReason::kWaitingForPreemptedWorkloads;
  }

  if (!data.assignment.placed.empty() && data.assignment.succeeds()) {
    data.placement =
        std::make_shared<const DecidedPlacement>(stored.cache.machines(), data.assignment.placed, pods.size());
  } else if (!data.assignment.placed.empty()) {
    data.assignment.placed.clear();
  }
  if (info.old_slice != kNone) data.replaces = workload.replaces;
  if (!data.assignment.targets.empty()) data.victims = victims_of(stored, data.assignment.targets);
}

template <Domain D, class H, class Step>
[[nodiscard]] Decision<D> run_step(const State<D>& state, const Request<D>& request, Scratch& scratch, H& hooks,
                                   const Step& step, bool names_victims = true) {
  const ScratchLease lease(scratch);
  Decision<D> decision;
  DecisionData<D>& data = Access::inner(decision);
  if (!open_decision(Access::inner(state), request, names_victims, data)) return decision;
  SmallVector<PodCounts, kMaxPodSets> pods;
  for (const PodSet<D>& pod_set : request.workload.pod_sets) pods.push_back(counts_of(pod_set));
  Requests& requests = Access::inner(scratch).requests;
  resolve(Access::inner(state), data.queue, request.workload.pod_sets, requests);
  close_decision(state, request, requests, pods, scratch, hooks, step, data);
  return decision;
}

inline constexpr auto kWholeDecision = [](auto& assigner, Assignment& result) { assigner.decide(result); };

}  // namespace detail

/// Flavors for the full size. Where they lack room it says `needs_preemption`, and names no victims. It asks
/// neither `accepts` nor whether the room is kept for another.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> assign_flavors(const State<D>& state, const Request<D>& request, Scratch& scratch,
                                         H&& hooks = {}) {
  return detail::run_step(
      state, request, scratch, hooks, [](auto& assigner, auto& result) { assigner.assign_flavors(result); }, false);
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
  return detail::run_step(state, request, scratch, hooks, detail::kWholeDecision);
}

/// With a `Scratch` of its own, which costs allocations.
template <Domain D, Hooks<D> H = NoHooks>
[[nodiscard]] Decision<D> decide(const State<D>& state, const Request<D>& request, H&& hooks = {}) {
  Scratch scratch;
  return decide(state, request, scratch, std::forward<H>(hooks));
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
    if (data.configured != stored.configured || suspended || !data.has_its_victims(stored) ||
        !data.has_its_machines(stored))
      return false;
    return !data.replaces || stored.find_counted(*data.replaces) == assignment.replaces;
  };
  const detail::ScratchLease lease(scratch);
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
  for (const detail::EntryId entry : detail::Access::inner(scratch).entry_processor.run(
           stored.cache, stored.options, entries, true,
           detail::Access::inner(scratch).assigner.topology.placer.room())) {
    turns.push_back({positions[index_of(entry)], entries[index_of(entry)].verdict});
  }
  std::rotate(turns.begin(), turns.begin() + turned_away, turns.end());
  return turns;
}

}  // namespace allot
