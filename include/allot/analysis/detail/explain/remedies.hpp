// The search for the smallest changes that let a workload start: one of each kind.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "allot/analysis/detail/explain/diagnosis.hpp"
#include "allot/analysis/detail/explain/obstacle_edits.hpp"
#include "allot/analysis/detail/explain/remedy_trials.hpp"
#include "allot/analysis/detail/explain/room_rounds.hpp"

namespace allot::detail {

/// For a workload that is in its queue, and lacks room or a turn.
template <Domain D>
class RoomSearch {
 public:
  using Key = typename D::Key;
  using Edits = std::vector<Edit<D>>;
  using Found = std::optional<Remedy<D>>;

  /// `facts` were found on `settled`.
  RoomSearch(WhatIf<D>& what_if, RemedyTrials<D>& trials, const Scheduler<D>& settled, const Explanation<D>& facts)
      : what_if_(what_if),
        trials_(trials),
        settled_(settled),
        facts_(facts),
        rounds_(what_if, trials, settled, facts),
        known_(settled.configuration()),
        workload_(*settled.workload(facts.workload.key)),
        queue_{ObjectKind::kClusterQueue, facts.queue} {
    workload_.queue = facts.queue;
  }

  void run(std::vector<Remedy<D>>& remedies) {
    constexpr std::array kSearches{
        &RoomSearch::clear_the_way, &RoomSearch::list_flavor,   &RoomSearch::raise_limits,   &RoomSearch::own_quota,
        &RoomSearch::more_quota,    &RoomSearch::change_policy, &RoomSearch::raise_priority, &RoomSearch::shrink,
        &RoomSearch::end_others,    &RoomSearch::wait};
    for (std::size_t index = 0; index < kSearches.size(); ++index) {
      what_if_.share_among(std::min<std::size_t>(3, kSearches.size() - index));
      Found found = (this->*kSearches[index])();
      if (!found || std::ranges::find(remedies, found->edits, &Remedy<D>::edits) != remedies.end()) continue;
      remedies.push_back(std::move(*found));
    }
  }

 private:
  [[nodiscard]] static Edit<D> set_policy(EditKind kind, const ObjectName& queue, PreemptionPolicy policy) {
    return {kind, queue, {}, {}, {}, 0, 0, policy};
  }
  [[nodiscard]] static Edit<D> end(std::vector<Key> keys) {
    return {EditKind::kEnd, {}, {}, {}, {}, 0, 0, PreemptionPolicy::kNever, std::move(keys)};
  }
  [[nodiscard]] Edit<D> set_priority(Amount to) const {
    return {EditKind::kPriority, {}, {}, {}, {}, workload_.priority, to};
  }

  Found clear_the_way() {
    if (facts_.cause == Cause::kBehindHead) return trials_.attempt({{EditKind::kBestEffortFifo, queue_}});
    Edits edits;
    if (facts_.cause == Cause::kRoomHeld) {
      for (const Key& rival : facts_.others) {
        edits.push_back({EditKind::kBestEffortFifo, {ObjectKind::kClusterQueue, settled_.cluster_queue(rival)}});
      }
    }
    if (facts_.cause == Cause::kPodsNotReady) edits.push_back(end(facts_.others));
    return trials_.prune(trials_.attempt(edits));
  }

  Found list_flavor() {
    for (const IdleQuota& idle : facts_.idle) {
      if (!idle.unlisted) continue;
      if (Found found = trials_.attempt({{EditKind::kListFlavor, queue_, idle.charge.flavor, idle.charge.resource}}))
        return found;
    }
    return std::nullopt;
  }

  Found raise_limits() { return rounds_.raise(Lever::kLimits); }
  Found more_quota() { return rounds_.raise(Lever::kMoreQuota); }
  Found wait() { return rounds_.wait(); }

  Found own_quota() {
    const Preemption& policy = find_named(known_.queues, facts_.queue)->preemption;
    Found found;
    if (policy.within_cluster_queue != PreemptionPolicy::kNever) found = rounds_.raise_once(Lever::kOwnRequest);
    if (!found && policy.reclaim_within_cohort != PreemptionPolicy::kNever)
      found = rounds_.raise_once(Lever::kOwnUsage);
    // If nobody has to go, `more_quota` finds the same or less.
    return found && !found->forecast.evicts.empty() ? trials_.prune(std::move(found)) : std::nullopt;
  }

  // The widest policies, then whatever of them is not needed is dropped or narrowed.
  Found change_policy() {
    if (!facts_.closest || facts_.cause == Cause::kTooLarge) return std::nullopt;
    Found found = trials_.prune(trials_.attempt(widest_policies()));
    if (!found) found = with_priority(widest_policies());
    for (std::size_t index = 0; found && index < trials_.own_edits(*found).size(); ++index) {
      Edits narrower = trials_.own_edits(*found);
      if (narrower[index].policy <= PreemptionPolicy::kLowerPriority) continue;
      narrower[index].policy = PreemptionPolicy::kLowerPriority;
      if (Found smaller = trials_.attempt(narrower)) found = std::move(smaller);
    }
    return found;
  }

  [[nodiscard]] Edits widest_policies() const {
    using enum PreemptionPolicy;
    const ClusterQueue<D>& queue = *find_named(known_.queues, facts_.queue);
    const Preemption& policy = queue.preemption;
    Edits edits;
    if (policy.within_cluster_queue != kLowerOrNewerEqualPriority) {
      edits.push_back(set_policy(EditKind::kWithinClusterQueue, queue_, kLowerOrNewerEqualPriority));
    }
    if (queue.cohort.empty()) return edits;
    if (policy.reclaim_within_cohort != kAny) edits.push_back(set_policy(EditKind::kReclaimWithinCohort, queue_, kAny));
    if (settled_.state().options().fair_sharing) return edits;
    if (policy.borrow_within_cohort == kNever)
      edits.push_back(set_policy(EditKind::kBorrowWithinCohort, queue_, kLowerPriority));
    if (policy.max_priority_threshold) edits.push_back({EditKind::kNoPriorityThreshold, queue_});
    return edits;
  }

  Found with_priority(Edits policies) {
    if (policies.empty() || priorities().empty()) return std::nullopt;
    policies.push_back(set_priority(priorities().back()));
    Found found = trials_.prune(trials_.attempt(policies));
    if (!found) return std::nullopt;
    policies = trials_.own_edits(*found);
    if (policies.back().kind != EditKind::kPriority) return found;
    policies.pop_back();
    if (policies.empty()) return std::nullopt;  // `raise_priority` finds that
    Found lower = least_priority(std::move(policies));
    return lower ? lower : found;
  }

  Found raise_priority() {
    if (facts_.cause == Cause::kTooLarge || facts_.cause == Cause::kNoEligibleFlavor) return std::nullopt;
    return least_priority({});
  }

  Found least_priority(Edits besides) {
    Found found = trials_.least(std::ssize(priorities()) - 1, [&](std::int64_t step) {
      Edits edits = besides;
      edits.push_back(set_priority(priorities()[static_cast<std::size_t>(step)]));
      return edits;
    });
    const PriorityClass* const lowest = found ? lowest_class_from(found->edits.back().to) : nullptr;
    if (lowest == nullptr) return found;
    besides.push_back(set_priority(lowest->value));
    if (trials_.attempt(besides)) found->edits.back().target = lowest->name;
    return found;
  }

  [[nodiscard]] const PriorityClass* lowest_class_from(Amount priority) const {
    const PriorityClass* lowest = nullptr;
    for (const PriorityClass& each : known_.priority_classes) {
      if (each.value >= priority && (lowest == nullptr || each.value < lowest->value)) lowest = &each;
    }
    return lowest;
  }

  // Those just above a workload that it may have to outrank, ascending.
  const std::vector<Amount>& priorities() {
    if (priorities_) return *priorities_;
    std::vector<Amount>& above = priorities_.emplace();
    const auto add = [&](std::int32_t priority) {
      if (priority < workload_.priority || priority == std::numeric_limits<std::int32_t>::max()) return;
      above.push_back(Amount{priority} + 1);
    };
    for (const Node& queue : queues(settled_.state().queue(facts_.queue)->root())) {
      for (const Running<D>& other : running(settled_.state(), queue)) add(other.priority());
    }
    for (const Key& other : facts_.others) add(settled_.workload(other)->priority);
    std::ranges::sort(above);
    above.erase(std::unique(above.begin(), above.end()), above.end());
    return above;
  }

  Found shrink() {
    if (facts_.cause == Cause::kNoEligibleFlavor) return std::nullopt;
    const auto largest = std::ranges::max_element(workload_.pod_sets, {}, &PodSet<D>::count);
    const PodSet<D>& blamed = facts_.closest ? workload_.pod_sets[facts_.closest->pod_set] : *largest;
    Found found = fewer_pods(blamed);
    if (!found && &blamed != &*largest) found = fewer_pods(*largest);
    return found || !facts_.closest ? found : smaller_pods(blamed, *facts_.closest);
  }

  Found fewer_pods(const PodSet<D>& pod_set) {
    const std::int32_t fewest = std::max(pod_set.reclaimable + 1, pod_set.min_count.value_or(1));
    const bool sliced = pod_set.topology && !pod_set.topology->slices.empty();
    const std::int64_t unit = sliced ? std::max(1, pod_set.topology->slices.front().size) : 1;
    const std::int64_t most = (pod_set.count - 1) / unit * unit;
    if (most < fewest) return std::nullopt;
    return trials_.least((most - fewest) / unit, [&](std::int64_t step) {
      return Edits{{EditKind::kCount, {}, {}, {}, pod_set.name, pod_set.count, most - step * unit}};
    });
  }

  Found smaller_pods(const PodSet<D>& pod_set, const FlavorRecord& flavor) {
    const Amount pods = std::max(1, effective_count(pod_set));
    Edits edits;
    for (const ResourceRecord& resource : flavor.resources) {
      if (shortfall(resource) == 0) continue;
      const auto asked = std::ranges::find(pod_set.requests, resource.resource, &ResourceAmount::resource);
      if (asked == pod_set.requests.end()) return std::nullopt;
      const Amount to = asked->amount - ((shortfall(resource) - 1) / pods + 1);
      if (to <= 0) return std::nullopt;
      edits.push_back({EditKind::kRequest, {}, {}, resource.resource, pod_set.name, asked->amount, to});
    }
    return trials_.attempt(edits);
  }

  Found end_others() {
    std::vector<Key> others = facts_.others;
    std::erase(others, workload_.key);
    return trials_.least(std::ssize(others) - 1,
                         [&](std::int64_t step) { return Edits{end({others.begin(), others.begin() + step + 1})}; });
  }

  WhatIf<D>& what_if_;
  RemedyTrials<D>& trials_;
  const Scheduler<D>& settled_;
  const Explanation<D>& facts_;
  RoomRounds<D> rounds_;
  const CohortTree<D> known_;
  Workload<D> workload_;
  const ObjectName queue_;
  std::optional<std::vector<Amount>> priorities_;
};

[[nodiscard]] constexpr bool is_in_its_queue(Cause cause) {
  return cause == Cause::kLoop || cause >= Cause::kNoEligibleFlavor;
}

/// Clears obstacles one by one, as each may hide another, and then looks for room. `facts` were found on `settled`.
template <Domain D>
[[nodiscard]] std::vector<Remedy<D>> find_remedies(WhatIf<D>& what_if, const Scheduler<D>& scheduler,
                                                   Scheduler<D> settled, Explanation<D> facts,
                                                   const SettleOptions& options) {
  constexpr int kMaxObstacles = 5;
  const Workload<D> workload = facts.workload;
  RemedyTrials<D> trials(what_if, scheduler, workload.key);
  std::vector<Remedy<D>> remedies;
  std::vector<Edit<D>> previous;
  for (int cleared = 0; cleared < kMaxObstacles; ++cleared) {
    const std::vector<Edit<D>> edits = facts.cause == Cause::kChecksPending
                                           ? pass_checks<D>(*settled.status(workload.key), CheckState::kPending)
                                           : obstacle_edits(facts, settled);
    if (edits.empty() || edits == std::exchange(previous, edits)) break;
    std::optional<Scheduler<D>> changed;
    if (auto found = trials.attempt(edits, &changed)) return {std::move(*found)};
    if (!changed) return {};
    // Any edit of the configuration is a retry too.
    if (edits.front().kind != EditKind::kRetry) trials.prepend(edits);
    settled = std::move(*changed);
    facts = {};
    facts.workload = workload;
    Diagnosis<D>(settled, workload.key, options, facts).run(false);
    if (cleared + 1 == kMaxObstacles && !is_in_its_queue(facts.cause)) what_if.note_cut_short();
  }
  if (is_in_its_queue(facts.cause)) RoomSearch<D>(what_if, trials, settled, facts).run(remedies);
  return remedies;
}

}  // namespace allot::detail
