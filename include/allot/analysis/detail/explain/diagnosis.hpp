// Finding the rule that keeps a pending workload waiting. It asks the scheduler and the tracer, and decides nothing.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "allot/analysis/detail/explain/shortage.hpp"
#include "allot/analysis/detail/explain/what_if.hpp"

namespace allot::detail {

template <Domain D>
void set_others(Explanation<D>& result, std::vector<typename D::Key> others) {
  constexpr std::size_t kMaxOthers = 20;
  result.other_count = others.size();
  others.resize(std::min(others.size(), kMaxOthers));
  result.others = std::move(others);
}

template <Domain D>
[[nodiscard]] std::vector<typename D::Key> in_same_tree(const Scheduler<D>& scheduler, const typename D::Key& key,
                                                        std::vector<typename D::Key> others) {
  std::erase_if(others, [&](const auto& other) { return !same_tree(scheduler, key, other); });
  return others;
}

/// What a scheduler that has settled does in each further cycle.
template <Domain D>
struct SteadyState {
  Settlement<D> settlement;
  History<D> history;
  bool moved = false;  ///< Someone gained or lost quota.
};

template <Domain D>
[[nodiscard]] SteadyState<D> watch(Scheduler<D>& scheduler, const typename D::Key& key, const SettleOptions& options) {
  Recorder<D> recorder(scheduler, key);
  bool moved = false;
  const auto observe = [&](const Event<D>& event) {
    moved |= event.type() != EventType::kWaits;
    recorder(event);
  };
  Settlement<D> settlement = settle(scheduler, options, observe, recorder);
  return {std::move(settlement), recorder.history(), moved};
}

template <Domain D>
class Diagnosis {
 public:
  using Key = typename D::Key;

  Diagnosis(const Scheduler<D>& settled, const Key& key, const SettleOptions& options, Explanation<D>& result)
      : scheduler_(settled),
        key_(key),
        options_(options),
        result_(result),
        known_(settled.configuration()),
        workload_(*settled.workload(key)),
        status_(*settled.status(key)) {}

  /// Sets the cause and its facts. `ask_head` looks into why a head that blocks the workload waits itself.
  void run(bool ask_head = true) {
    result_.queue = scheduler_.cluster_queue(key_);
    std::optional<Cause> cause = outside_its_queue();
    if (!cause) cause = turned_away();
    result_.cause = cause ? *cause : in_its_queue();
    if (result_.cause != Cause::kBehindHead || !ask_head) return;
    Explanation<D> head;
    const Key first = result_.others.front();
    Diagnosis(scheduler_, first, options_, head).run(false);
    result_.head_cause = head.cause;
  }

 private:
  std::optional<Cause> outside_its_queue() {
    if (status_.finished) return Cause::kFinished;
    if (status_.deactivated) return Cause::kDeactivated;
    if (status_.admission) return status_.admitted_at ? Cause::kAdmitted : Cause::kChecksPending;
    if (workload_.queue.empty()) {
      const LocalQueue* door = find_local_queue(known_.local_queues, workload_.ns, workload_.local_queue);
      if (door == nullptr) return Cause::kNoLocalQueue;
      if (door->stop_policy != StopPolicy::kNone) return Cause::kLocalQueueStopped;
    }
    const std::optional<Node> node = scheduler_.state().queue(result_.queue);
    if (!node) return Cause::kNoClusterQueue;
    queue_ = find_named(known_.queues, result_.queue);
    result_.inactive = node->inactive();
    if (result_.inactive) {
      name_what_is_missing();
      return Cause::kQueueInactive;
    }
    if (!node->under_cycle()) return std::nullopt;
    name_the_cycle();
    return Cause::kCohortCycle;
  }

  void name_what_is_missing() {
    if (result_.inactive == InactiveReason::kFlavorNotFound) {
      for (const ResourceGroup& group : queue_->resource_groups) {
        for (const FlavorQuotas& row : group.flavors) {
          if (!find_named(known_.flavors, row.flavor)) result_.objects.push_back({ObjectKind::kFlavor, row.flavor});
        }
      }
    }
    if (result_.inactive == InactiveReason::kTopologyNotFound) return name_missing_topologies();
    if (result_.inactive < InactiveReason::kAdmissionCheckNotFound) return;
    for (const CheckRule& rule : queue_->checks) {
      const AdmissionCheck* check = find_named(known_.checks, rule.name);
      bool at_fault = check == nullptr;
      if (result_.inactive == InactiveReason::kAdmissionCheckInactive) at_fault = check != nullptr && !check->active;
      if (result_.inactive > InactiveReason::kAdmissionCheckInactive)
        at_fault = check && check->kind != CheckKind::kOther;
      if (at_fault) result_.objects.push_back({ObjectKind::kAdmissionCheck, rule.name});
    }
  }

  void name_the_cycle() {
    std::map<std::string, std::string, std::less<>> parents;
    for (const Cohort& cohort : known_.cohorts) parents[cohort.name] = cohort.parent;
    // After as many steps as there are cohorts, the walk is on the cycle.
    std::string name = queue_->cohort;
    for (std::size_t step = 0; step < known_.cohorts.size(); ++step) name = parents[name];
    do {
      result_.objects.push_back({ObjectKind::kCohort, name});
      name = parents[name];
    } while (name != result_.objects.front().name);
  }

  [[nodiscard]] std::optional<Cause> turned_away() const {
    if (status_.waiting == WaitReason::kMisconfigured) {
      return workload_.misconfigured ? Cause::kMisconfigured : Cause::kWrongNamespace;
    }
    if (workload_.gated) return Cause::kGated;
    // One that is released during its backoff is not even parked.
    const bool aside = scheduler_.parked(key_) || std::ranges::count(scheduler_.pending(result_.queue), key_) == 0;
    if (aside && status_.backoff && status_.backoff->until > scheduler_.now()) return Cause::kBackoff;
    if (std::ranges::any_of(status_.checks, [](const CheckStatus& c) { return c.state >= CheckState::kRetry; })) {
      return Cause::kCheckFailed;
    }
    if (aside && status_.hold) return Cause::kHeld;
    return std::nullopt;
  }

  Cause in_its_queue() {
    const std::vector<Key> waiting = scheduler_.pending(result_.queue);
    result_.ahead = static_cast<std::size_t>(std::ranges::find(waiting, key_) - waiting.begin());
    const std::optional<Cause> own = trace_alone();
    Scheduler<D> further = scheduler_;
    const SteadyState<D> steady = watch(further, key_, options_);
    if (steady.settlement.rest == Rest::kUndecided) return Cause::kUndecided;
    const std::optional<Cause> cause = scheduler_.parked(key_) ? parked(own) : ready(steady, own);
    // In a tree that never rests, what holds at one moment is not the reason.
    if (std::vector<Key> loop = in_same_tree(scheduler_, key_, steady.settlement.loop);
        !loop.empty() && (!own || !cause)) {
      set_others(result_, std::move(loop));
      return Cause::kLoop;
    }
    return cause.value_or(Cause::kUndecided);
  }

  // Why it could not start even if it were the only head. Nothing, if it could.
  std::optional<Cause> trace_alone() {
    constexpr std::size_t kMaxTries = 4;
    Workload<D> direct = workload_;
    direct.queue = result_.queue;
    Solo<D> solo = trace_decision(scheduler_, scheduler_.state(), direct);
    result_.turns.push_back(solo.turn);
    if (solo.decision.outcome() != Outcome::kWait || solo.turn.attempts.empty()) return std::nullopt;
    const Cause cause = read_failure(solo.turn);
    while (solo.decision.memory().has_flavors_left() && result_.turns.size() < kMaxTries) {
      solo = trace_decision(scheduler_, scheduler_.state(), direct, solo.decision.memory());
      if (!solo.turn.attempts.front().resumed) break;
      result_.turns.push_back(solo.turn);
    }
    return cause;
  }

  Cause read_failure(const TurnRecord<D>& turn) {
    const AttemptRecord<D>& attempt = turn.attempts.front();
    if (!attempt.uncovered.empty() || attempt.flavors.empty()) return Cause::kUncoveredResource;
    find_closest(attempt);
    if (!result_.closest) return chose_a_topology(attempt) ? Cause::kNoPlacement : Cause::kNoEligibleFlavor;
    if (turn.verdict == Verdict::kNoCandidates) return Cause::kNoVictims;
    return result_.closest->fit == Fit::kTooLarge ? Cause::kTooLarge : Cause::kMayNotPreempt;
  }

  // Every scan found a flavor, so what failed came after them.
  [[nodiscard]] bool chose_a_topology(const AttemptRecord<D>& attempt) const {
    return std::ranges::any_of(last_scan(attempt, *queue_), &FlavorRecord::chosen) &&
           std::ranges::any_of(attempt.flavors, [this](const FlavorRecord& flavor) {
             return flavor.chosen && !find_named(known_.flavors, flavor.flavor)->topology.empty();
           });
  }

  void name_missing_topologies() {
    for (const Flavor<D>& flavor : known_.flavors) {
      const auto has_it = [&flavor](const ResourceGroup& group) { return lists(group, flavor.name); };
      if (flavor.topology.empty() || find_named(known_.topologies, flavor.topology)) continue;
      if (std::ranges::any_of(queue_->resource_groups, has_it)) {
        result_.objects.push_back({ObjectKind::kTopology, flavor.topology});
      }
    }
  }

  void find_closest(const AttemptRecord<D>& attempt) {
    const Node node = *scheduler_.state().queue(result_.queue);
    if (const FlavorRecord* closest = closest_flavor(attempt, *queue_)) {
      result_.closest = *closest;
      for (const ResourceRecord& resource : closest->resources) {
        if (shortfall(resource) == 0) continue;
        gather_unlisted(node, known_, workload_.pod_sets[closest->pod_set], resource.resource, result_.idle);
        if (resource.available_bound.borrowing_limit) continue;
        gather_kept(node.root(), node, {resource.resource, closest->flavor}, result_.idle);
      }
    } else if (!attempt.flavors.empty() && !workload_.replaces && !chose_a_topology(attempt)) {
      const PodSet<D>& pod_set = workload_.pod_sets[attempt.flavors.back().pod_set];
      for (const ResourceGroup& group : queue_->resource_groups) {
        if (!lists(group, attempt.flavors.back().flavor)) continue;
        for (const ResourceAmount& request : pod_set.requests) {
          if (covers(group, request.resource)) gather_unlisted(node, known_, pod_set, request.resource, result_.idle);
        }
      }
    }
    keep_largest(result_.idle);
  }

  std::optional<Cause> ready(const SteadyState<D>& steady, std::optional<Cause> own) {
    if (!scheduler_.has_heads()) {
      set_others(result_, unready());
      return own ? own : Cause::kPodsNotReady;
    }
    if (steady.history.turns.empty()) {
      std::vector<Key> ahead = scheduler_.pending(result_.queue);
      ahead.erase(std::ranges::find(ahead, key_), ahead.end());
      if (ahead.empty()) return std::nullopt;
      set_others(result_, std::move(ahead));
      return Cause::kBehindHead;
    }
    if (const std::optional<Cause> skip = skipped(steady.history)) return skip;
    if (!own) own = failed_for_real(steady);
    return own ? own : failed_on_later_flavors(steady.history);
  }

  // A scheduler knows more than `decide` is told, such as that an eviction sent the workload to the back of its queue.
  std::optional<Cause> failed_for_real(const SteadyState<D>& steady) {
    for (const TurnRecord<D>& turn : steady.history.turns) {
      const bool failed = turn.verdict == Verdict::kNoFit || turn.verdict == Verdict::kNoCandidates;
      if (steady.moved || !failed || turn.attempts.empty() || turn.attempts.front().resumed) continue;
      result_.turns = {turn};
      return read_failure(turn);
    }
    return std::nullopt;
  }

  std::optional<Cause> skipped(const History<D>& history) {
    for (const TurnRecord<D>& turn : history.turns) {
      if (turn.verdict != Verdict::kNoRoomLeft && turn.verdict != Verdict::kVictimClaimed) continue;
      result_.turns = {turn};
      if (!turn.attempts.empty()) find_closest(turn.attempts.front());
      std::vector<Key> rivals;
      rivals.reserve(turn.rivals.size());
      for (const Rival<D>& rival : turn.rivals) rivals.push_back(rival.key);
      set_others(result_, std::move(rivals));
      return turn.rivals.empty() ? Cause::kEndlessSkip : Cause::kRoomHeld;
    }
    return std::nullopt;
  }

  std::optional<Cause> failed_on_later_flavors(const History<D>& history) {
    if (history.turns.empty() || history.turns.back().attempts.empty()) return std::nullopt;
    if (!history.turns.back().attempts.front().resumed) return std::nullopt;
    result_.turns.push_back(history.turns.back());
    return Cause::kScanResumed;
  }

  // It may have been parked on another state, so a copy is woken to see whether that still stands.
  std::optional<Cause> parked(std::optional<Cause> own) {
    if (own && result_.turns.size() == 1) return own;
    Scheduler<D> woken = scheduler_;
    Edit<D> retry;
    retry.object = {ObjectKind::kClusterQueue, result_.queue};
    if (!make_edit(woken, key_, retry)) return own;
    const SteadyState<D> retried = watch(woken, key_, options_);
    const History<D>& fresh = retried.history;
    const bool starts = woken.status(key_)->admission.has_value();
    if (!own) own = failed_for_real(retried);
    if (own) return starts ? Cause::kMissedRetry : own;
    if (const auto cause = failed_on_later_flavors(starts ? result_.history : fresh)) return cause;
    if (!starts && fresh.turns.empty() && woken.parked(key_) && name_its_twin(woken)) return Cause::kParkedWithShape;
    return Cause::kMissedRetry;
  }

  bool name_its_twin(const Scheduler<D>& woken) {
    const auto alike = [](const PodSet<D>& a, const PodSet<D>& b) {
      return effective_count(a) == effective_count(b) && a.requests == b.requests && a.constraints == b.constraints;
    };
    for (const Key& key : woken.pending(result_.queue)) {
      if (key == key_) break;
      const Workload<D> other = *woken.workload(key);
      if (other.priority != workload_.priority || !std::ranges::equal(other.pod_sets, workload_.pod_sets, alike))
        continue;
      set_others(result_, {key});
      // If it fails only because the retry let others in, the room was there and the retry was what was missing.
      Workload<D> direct = workload_;
      direct.queue = result_.queue;
      return trace_decision(woken, woken.state(), direct).decision.outcome() != Outcome::kWait;
    }
    return false;
  }

  [[nodiscard]] std::vector<Key> unready() const {
    std::vector<Key> keys = scheduler_.keys();
    std::erase_if(keys, [&](const Key& key) {
      return !scheduler_.state().running(key) || scheduler_.status(key)->pods == PodsState::kReady;
    });
    return keys;
  }

  const Scheduler<D>& scheduler_;
  const Key& key_;
  const SettleOptions& options_;
  Explanation<D>& result_;
  const CohortTree<D> known_;
  const Workload<D> workload_;
  const Status status_;
  const ClusterQueue<D>* queue_ = nullptr;
};

}  // namespace allot::detail
