// Runs a scheduler on until nothing more ends, and notes who starts when.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "allot/analysis/detail/simulate/handovers.hpp"
#include "allot/analysis/expected_start.hpp"
#include "allot/analysis/settle.hpp"

namespace allot::detail {

template <Domain D>
class Forecaster {
 public:
  using Key = typename D::Key;
  using Estimate = absl::FunctionRef<std::optional<Seconds>(const Key&)>;

  Forecaster(Scheduler<D>& scheduler, const StartForecastOptions& options, Estimate estimate)
      : scheduler_(scheduler), estimate_(estimate) {
    settling_.max_cycles = options.max_cycles;
    settling_.checks_ready = settling_.keep_resting = true;
    settling_.order_reservations = false;
  }

  [[nodiscard]] StartForecast<D> run() {
    meet_workloads();
    const auto observer = [this](const Event<D>& event) { see(event); };
    for (std::optional<Time> next = scheduler_.now(); next && waiting_ > 0; next = next_instant()) {
      scheduler_.advance(*next, observer);
      for (; !ends_.empty() && ends_.begin()->first <= *next; ends_.erase(ends_.begin())) {
        const Key& key = ends_.begin()->second;
        const auto found = workloads_.find(key);
        if (found != workloads_.end() && found->second.end == ends_.begin()->first) end(key);
      }
      scheduler_.together([&] {
        for (const Key& key : ended_) static_cast<void>(scheduler_.erase(key, *next));
      });
      ended_.clear();
      result_.rest = std::max(result_.rest, settle(scheduler_, settling_, observer).rest);
      if (result_.rest == Rest::kUndecided) return std::move(result_);
    }
    if (waiting_ > 0) judge_the_rest();
    return std::move(result_);
  }

 private:
  using Room = Handovers<D>;

  // With a minimum runtime, workloads can take turns at evicting each other for ever while the clock moves.
  static constexpr std::size_t kMostEvictions = 1000;

  struct Known {
    std::optional<std::size_t> row{};  // In the result.
    typename Room::Shares shares{};
    std::optional<Time> end{};  // By its estimate.
    std::size_t evictions = 0;
  };

  void meet_workloads() {
    scheduler_.advance(scheduler_.now(), [](const Event<D>& /*past*/) {});
    for (const Key& key : scheduler_.keys()) {
      const Status status = *scheduler_.status(key);
      if (status.finished) continue;
      Known& known = workloads_[key];
      if (!status.admission) {
        known.row = result_.workloads.size();
        result_.workloads.emplace_back().workload = key;
        ++waiting_;
      } else if (!status.deactivated) {
        known.shares = room_.shares_of(scheduler_.state(), *status.admission);
        if (status.admitted_at) plan_end(key, known, *status.admitted_at, status.demoted);
      }
    }
  }

  void plan_end(const Key& key, Known& known, Time admitted_at, bool demoted) {
    const std::optional<Running<D>> running = scheduler_.state().running(key);
    const std::optional<Seconds> runtime =
        running && (demoted || !running->time_limit()) ? estimate_(key) : std::nullopt;
    if (runtime) ends_.emplace(known.end.emplace(after(admitted_at, *runtime)), key);
  }

  [[nodiscard]] std::optional<Time> next_instant() const {
    if (!ended_.empty()) return scheduler_.now();
    if (ends_.empty()) return scheduler_.next_timer();
    const Time end = std::max(ends_.begin()->first, scheduler_.now());
    return std::min(end, scheduler_.next_timer().value_or(end));
  }

  void see(const Event<D>& event) {
    if (event.type() == EventType::kWaits || event.type() == EventType::kUpdated) return;
    const auto found = workloads_.find(event.workload());
    if (found == workloads_.end()) return;
    Known& known = found->second;
    ExpectedStart<D>* const row = known.row ? &result_.workloads[*known.row] : nullptr;
    if (event.type() == EventType::kReserved) {
      known.shares = room_.shares_of(scheduler_.state(), *event.admission());
      std::vector<Key> givers = Room::take(known.shares);
      std::erase(givers, event.workload());
      if (row != nullptr && !row->at) row->waits_for = std::move(givers);
    } else if (event.type() == EventType::kAdmitted) {
      plan_end(event.workload(), known, event.at(), false);
      if (row == nullptr || row->at) return;
      row->outlook = Outlook::kKnown;
      row->at = event.at();
      --waiting_;
    } else if (event.type() == EventType::kEvicted) {
      known.end.reset();
      // A start that is undone at once is none. It hands back what it was handed.
      if (row != nullptr && row->at == event.at()) {
        if (!row->waits_for.empty()) Room::free(row->waits_for.front(), known.shares);
        *row = ExpectedStart<D>{.workload = event.workload()};
        ++waiting_;
      }
      known.shares.clear();
      if (++known.evictions < kMostEvictions) return;
      result_.rest = std::max(result_.rest, Rest::kLoops);
      end(event.workload());
    } else if (event.type() == EventType::kDeactivated || event.type() == EventType::kDemoted ||
               event.type() == EventType::kReplaced) {
      end(event.workload());
    }
  }

  // The scheduler is told later, as it may be the caller.
  void end(const Key& key) {
    const auto found = workloads_.find(key);
    Room::free(key, found->second.shares);
    ended_.push_back(key);
    workloads_.erase(found);
  }

  // Those who still wait have an unknown start if they would fit once all others had gone, and else none.
  void judge_the_rest() {
    const std::vector<Key> keys = scheduler_.keys();
    for (ExpectedStart<D>& row : result_.workloads) {
      const std::optional<Status> status = row.at ? std::nullopt : scheduler_.status(row.workload);
      if (status) row.reason = status->waiting;
    }
    State<D> idle = scheduler_.state();
    for (const Key& key : keys) {
      if (!idle.running(key)) continue;
      if (const auto known = workloads_.find(key); known != workloads_.end()) {
        Room::keep(key, scheduler_.cluster_queue(key), known->second.shares);
      }
    }
    for (const Key& key : keys) static_cast<void>(idle.release(key));
    Scratch scratch;
    for (ExpectedStart<D>& row : result_.workloads) {
      if (row.reason) judge(row, idle, scratch);
    }
    for (const ClusterQueue<D>& queue : idle.configuration().queues) {
      if (queue.strategy == QueueingStrategy::kStrictFifo) follow_head(queue.name);
    }
  }

  void judge(ExpectedStart<D>& row, const State<D>& idle, Scratch& scratch) {
    using enum WaitReason;
    row.outlook = Outlook::kNever;
    row.waits_for.clear();
    if (row.reason == kSuspended || row.reason == kMisconfigured || row.reason == kDeactivated) return;
    const Status status = *scheduler_.status(row.workload);
    const bool rejected = std::ranges::count(status.checks, CheckState::kRejected, &CheckStatus::state) > 0;
    if (row.reason == kAdmissionGated || rejected || (status.hold && !(status.backoff && status.backoff->until)))
      return;
    Workload<D> workload = *scheduler_.workload(row.workload);
    workload.queue = scheduler_.cluster_queue(row.workload);
    workload.replaces.reset();
    const Decision<D> decision = decide(idle, Request<D>{workload, scheduler_.now()}, scratch);
    if (decision.outcome() != Outcome::kAdmit) {
      row.reason = decision.reason();
      return;
    }
    row.outlook = Outlook::kUnknown;
    row.other_holders = Room::keepers(workload.queue, room_.shares_of(idle, decision.admission()),
                                      ExpectedStart<D>::kMostHolders, row.waits_for);
  }

  void follow_head(const std::string& queue) {
    const ExpectedStart<D>* head = nullptr;
    for (const Key& key : scheduler_.pending(queue)) {
      const auto known = workloads_.find(key);
      if (known == workloads_.end() || !known->second.row) continue;
      ExpectedStart<D>& row = result_.workloads[*known->second.row];
      if (row.at) continue;
      if (head == nullptr) head = &row;
      if (head == &row || row.outlook == Outlook::kNever) continue;
      row.behind = head->workload;
      row.outlook = head->outlook;
      row.waits_for = head->waits_for;
      row.other_holders = head->other_holders;
    }
  }

  Scheduler<D>& scheduler_;
  Estimate estimate_;
  SettleOptions settling_;
  absl::flat_hash_map<Key, Known, absl::Hash<Key>> workloads_;
  std::multimap<Time, Key> ends_;  // By estimates. That of an evicted workload stays, and is passed over.
  std::vector<Key> ended_;
  std::size_t waiting_ = 0;
  Room room_;
  StartForecast<D> result_;
};

}  // namespace allot::detail
