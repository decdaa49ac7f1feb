// Following one workload through real cycles.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "allot/analysis/detail/explain/loans.hpp"
#include "allot/analysis/detail/same_tree.hpp"
#include "allot/analysis/explain_records.hpp"
#include "allot/engine/scheduler.hpp"

namespace allot {

/// Pass it to `Scheduler::cycle` or `settle` as both the observer and the hooks, and then to `explain`.
///
/// A traced search reports on every workload of the tree. So that a head which is blocked for thousands of cycles does
/// not slow them all, some of its turns are recorded without their attempts once tracing has grown costly.
template <Domain D = Simple>
class Recorder {
 public:
  using Key = typename D::Key;

  /// It reads `scheduler` while that runs, so the scheduler must outlive it and stay where it is.
  Recorder(const Scheduler<D>& scheduler, Key key) : scheduler_(&scheduler), key_(std::move(key)) {}
  Recorder(const Scheduler<D>&&, Key) = delete;

  [[nodiscard]] const Scheduler<D>& scheduler() const { return *scheduler_; }
  [[nodiscard]] const Key& key() const { return key_; }
  [[nodiscard]] const History<D>& history() const { return history_; }

  void operator()(const Event<D>& event) {
    if (event.type() != EventType::kEvicted) return;
    if (event.workload() == key_) {
      record_eviction(event);
    } else if (event.by() != nullptr && *event.by() == key_ && !history_.turns.empty()) {
      if (!victims_.insert(event.workload()).second) return;
      history_.turns.back().victims.push_back(
          {event.workload(), event.eviction()->preemption.value_or(PreemptionReason{})});
    }
  }

  bool on_head(const Key& key) {
    credit_ = std::min(kMaxCredit, credit_ + kCreditPerHead);
    if (!(key == key_)) return false;
    turn_due_ = true;
    turn_ = {};
    queue_ = {};
    return credit_ > 0;
  }

  void on_attempt(const AttemptTrace& trace) {
    if (turn_.attempts.size() == kMaxAttempts) turn_.attempts.pop_back();
    AttemptRecord<D>& attempt = turn_.attempts.emplace_back();
    attempt.counts.assign(trace.counts.begin(), trace.counts.end());
    attempt.resumed = trace.resumed;
  }

  void on_flavor(const FlavorTrace& trace) {
    FlavorRecord flavor{trace.pod_set, std::string(trace.flavor), trace.eligibility, trace.fit, trace.chosen};
    for (const ResourceTrace& resource : trace.resources) {
      flavor.resources.push_back({std::string(resource.resource), resource.request,
                                  taken(trace.flavor, resource.resource), resource.nominal, resource.used,
                                  resource.available, resource.potential, resource.fit,
                                  bound(resource.available_bound_at, trace.flavor, resource.resource),
                                  bound(resource.potential_bound_at, trace.flavor, resource.resource)});
    }
    turn_.attempts.back().flavors.push_back(std::move(flavor));
  }

  void on_uncovered(const UncoveredTrace& trace) {
    const auto workload = scheduler_->workload(key_);
    turn_.attempts.back().uncovered = workload->pod_sets[trace.pod_set].requests[trace.request].resource;
  }

  void on_search(const SearchTrace& trace) {
    SearchRecord<D>& search = turn_.attempts.back().searches.emplace_back();
    search.needed.assign(trace.needed.begin(), trace.needed.end());
    search.joint = trace.joint;
    search.found = trace.found;
    if (queue_.empty()) queue_ = scheduler_->cluster_queue(key_);
  }

  void on_candidate(const Running<D>& candidate, Fate fate) {
    --credit_;
    auto& groups = turn_.attempts.back().searches.back().candidates;
    const bool own = candidate.queue().name() == queue_;
    auto group = std::ranges::find_if(groups, [&](const auto& g) { return g.fate == fate && g.own_queue == own; });
    if (group == groups.end()) {
      group = groups.insert(group, {fate,
                                    own,
                                    0,
                                    candidate.priority(),
                                    {},
                                    std::string(candidate.queue().name()),
                                    fair_share(candidate.queue()).value()});
    }
    group->lowest_priority = std::min(group->lowest_priority, candidate.priority());
    if (group->count++ < detail::kFewExamples) group->examples.push_back(candidate.key());
  }

  void on_turn(const Key& key, const TurnTrace& trace) {
    if (key == key_) return close_turn(trace);
    if (turn_due_ && !trace.held.empty())
      earlier_.push_back({key, trace.verdict, {trace.held.begin(), trace.held.end()}});
  }

 private:
  static constexpr std::size_t kFirstTurns = 3;
  static constexpr std::size_t kMaxTurns = 8;
  static constexpr std::size_t kMaxAttempts = 34;        // the full size, and a binary search over 32 bits
  static constexpr std::int64_t kMaxCredit = 4'000'000;  // in candidates
  static constexpr std::int64_t kCreditPerHead = 20;

  [[nodiscard]] static Bound bound(const Node& node, std::string_view flavor, std::string_view resource) {
    const QuotaFigures quota = node.quota(flavor, resource).value_or(QuotaFigures{});
    return {detail::object_name(node), quota.subtree, quota.used, node.parent() ? quota.borrowing_limit : std::nullopt};
  }

  [[nodiscard]] Amount taken(std::string_view flavor, std::string_view resource) const {
    Amount amount = 0;
    for (const FlavorRecord& earlier : turn_.attempts.back().flavors) {
      for (const ResourceRecord& asked : earlier.resources) {
        if (earlier.chosen && earlier.flavor == flavor && asked.resource == resource) amount = asked.request;
      }
    }
    return amount;
  }

  [[nodiscard]] bool competes(const Rival<D>& rival) {
    const bool overlaps = std::ranges::any_of(rival.held, [&](const Charge& held) {
      return held.amount > 0 && std::ranges::any_of(turn_.wanted, [&](const Charge& wanted) {
               return wanted.flavor == held.flavor && wanted.resource == held.resource;
             });
    });
    return overlaps && detail::same_tree(*scheduler_, key_, rival.key);
  }

  void close_turn(const TurnTrace& trace) {
    turn_.verdict = trace.verdict;
    turn_.wanted.assign(trace.wanted.begin(), trace.wanted.end());
    if (trace.verdict == Verdict::kNoRoomLeft || trace.verdict == Verdict::kVictimClaimed) {
      for (Rival<D>& rival : earlier_) {
        if (turn_.rivals.size() < detail::kFewExamples && competes(rival)) turn_.rivals.push_back(std::move(rival));
      }
    }
    earlier_.clear();
    turn_due_ = false;
    turn_.number = ++history_.turn_count;
    keep(std::exchange(turn_, {}));
  }

  void keep(TurnRecord<D> turn) {
    auto& turns = history_.turns;
    const auto resumed = [](const TurnRecord<D>& t) { return !t.attempts.empty() && t.attempts.front().resumed; };
    if (!turns.empty() && turns.back().verdict == turn.verdict && turn.verdict != Verdict::kReserves &&
        (turn.attempts.empty() || resumed(turn) == resumed(turns.back()))) {
      turn.number = turns.back().number;
      turn.times = ++turns.back().times;
      if (turn.attempts.empty()) return;
      turn.victims = std::move(turns.back().victims);
      turns.back() = std::move(turn);
      return;
    }
    victims_.clear();
    if (turns.size() == kMaxTurns) turns.erase(turns.begin() + kFirstTurns);
    turns.push_back(std::move(turn));
  }

  // An evicted workload holds its quota until its release, so the state still shows whose that is.
  void record_eviction(const Event<D>& event) {
    EvictionRecord<D> record;
    record.eviction = *event.eviction();
    if (const auto running = scheduler_->state().running(key_)) record.loans = detail::loans_of(*running);
    if (const auto preemptor = event.by() != nullptr ? scheduler_->workload(*event.by()) : std::nullopt) {
      record.by = preemptor->key;
      record.by_queue = scheduler_->cluster_queue(preemptor->key);
      record.by_priority = preemptor->priority;
    }
    history_.last_eviction = std::move(record);
    ++history_.eviction_count;
  }

  const Scheduler<D>* scheduler_;
  Key key_;
  History<D> history_;
  absl::flat_hash_set<Key, absl::Hash<Key>> victims_;  // Of the latest run of turns.
  std::int64_t credit_ = kMaxCredit;

  // Of the cycle at hand.
  bool turn_due_ = false;
  TurnRecord<D> turn_;
  std::string queue_;
  std::vector<Rival<D>> earlier_;
};

}  // namespace allot
