// The clock and the pods of a simulation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/analysis/detail/simulate/accounts.hpp"
#include "allot/analysis/settle.hpp"
#include "allot/engine/detail/workloads/timers.hpp"

namespace allot::detail {

template <Domain D, class Source>
class Simulator {
 public:
  Simulator(Scheduler<D>& scheduler, Source& arrivals, const SimulationOptions& options)
      : scheduler_(scheduler),
        arrivals_(arrivals),
        options_(options),
        accounts_(scheduler.configuration(), std::max<std::size_t>(options.max_samples, 2)),
        opened_(scheduler.now()),
        order_(arrivals.size()),
        looped_(arrivals.size()) {
    settling_.max_cycles = options.max_cycles;
    settling_.checks_ready = true;
    settling_.order_reservations = false;
    settling_.keep_resting = true;
    settling_.release_victims = options.grace_period <= Seconds{};
    std::iota(order_.begin(), order_.end(), std::size_t{0});
    const auto sooner = [this](std::size_t a, std::size_t b) {
      return std::pair(arrival_of(a), a) < std::pair(arrival_of(b), b);
    };
    if (!std::is_sorted(order_.begin(), order_.end(), sooner)) std::sort(order_.begin(), order_.end(), sooner);
    result_.jobs.resize(order_.size());
    now_ = result_.start = result_.end = order_.empty() ? opened_ : arrival_of(order_.front());
    for (const Key& key : scheduler.keys()) {
      const std::optional<Status> status = scheduler.status(key);
      if (status->eviction && status->admission) stopping_.emplace_back(now_, key);
    }
  }

  /// Plays the next instant. False if there is none.
  bool step() {
    const std::optional<Time> next = next_instant();
    if (!next || result_.rest == Rest::kUndecided) return false;
    now_ = std::max(now_, *next);
    // Before the timers: a job that needs exactly its time limit finishes.
    while (ends_.any_due(now_)) complete(jobs_[ends_.first()]);
    const auto observer = [this](const Event<D>& event) { see(event); };
    scheduler_.advance(now_, observer);
    scheduler_.together([this] {
      // Refusals do no harm here: a victim may have left before it had stopped.
      for (; !stopping_.empty() && stopping_.front().first <= now_; stopping_.pop_front()) {
        static_cast<void>(scheduler_.release(stopping_.front().second, now_));
      }
      for (const Key& key : leavers_) static_cast<void>(scheduler_.erase(key, now_));
      leavers_.clear();
      while (arrived_ < order_.size() && arrival_of(order_[arrived_]) == now_) arrive(order_[arrived_++]);
    });
    const Settlement<D> settlement = settle(scheduler_, settling_, observer);
    if (settlement.rest != Rest::kSettled) result_.rest = settlement.rest;
    for (const Key& key : settlement.loop) {
      if (const Job* job = find(id_of(key), key)) looped_[job->index] = true;
    }
    return true;
  }

  [[nodiscard]] SimulationProgress progress() const { return {now_, arrived_, arrived_ - present_}; }

  [[nodiscard]] Simulation finish() {
    for (const WorkloadId id : jobs_.ids()) {
      const Job& job = jobs_[id];
      if (job.stage != Stage::kWaiting) continue;
      const std::optional<Status> status = scheduler_.status(job.key);
      result_.stranded.push_back({job.index, status ? status->waiting : std::nullopt});
    }
    for (; arrived_ < order_.size(); ++arrived_) {
      const auto queue = accounts_.queue_of(arrivals_.workload(order_[arrived_]));
      if (queue) result_.jobs[order_[arrived_]] = {.queue = *queue, .outcome = JobOutcome::kNeverStarted};
    }
    const auto by_index = [](const auto& a, const auto& b) { return a.index < b.index; };
    std::sort(result_.stranded.begin(), result_.stranded.end(), by_index);
    std::sort(result_.refused.begin(), result_.refused.end(), by_index);
    for (std::size_t index = 0; index < looped_.size(); ++index) {
      if (looped_[index]) result_.loop.push_back(index);
    }
    if (!result_.loop.empty() && result_.rest == Rest::kSettled) result_.rest = Rest::kLoops;
    accounts_.close(result_);
    return std::move(result_);
  }

 private:
  using Key = typename D::Key;

  // Jobs can take turns at evicting each other for ever while the clock moves, which `settle` cannot see. One that is
  // evicted this often while no job comes, goes or saves any work is taken out.
  static constexpr std::uint32_t kMostFruitlessEvictions = 1000;
  static constexpr std::uint32_t kEvictionsOfALoop = 3;

  enum class Stage : std::uint8_t { kGone, kWaiting, kRunning, kStopping };

  struct Job {
    Key key{};
    std::size_t index = 0;
    Time since{};              // When its stage began.
    Seconds left{};            // Of its run time.
    std::size_t turnover = 0;  // `turnover_` at its last eviction.
    std::vector<typename Accounts<D>::Held> held{};
    absl::flat_hash_map<std::size_t, std::uint32_t> evictions_by{};  // Each preemptor's index.
    WorkloadId id = kNone;
    std::uint32_t fruitless_evictions = 0;
    Stage stage = Stage::kGone;
  };

  [[nodiscard]] Time arrival_of(std::size_t index) const { return std::max<Time>(arrivals_.at(index), opened_); }

  [[nodiscard]] std::optional<Time> next_instant() const {
    if (!leavers_.empty()) return now_;
    if (arrived_ == order_.size() && present_ == 0) return std::nullopt;
    std::optional<Time> next = scheduler_.next_timer();
    const auto consider = [&next](Time time) { next = std::min(next.value_or(time), time); };
    if (arrived_ < order_.size()) consider(arrival_of(order_[arrived_]));
    if (const auto end = ends_.next()) consider(*end);
    if (!stopping_.empty()) consider(stopping_.front().first);
    return next;
  }

  void arrive(std::size_t index) {
    const Workload<D>& workload = arrivals_.workload(index);
    const std::optional<std::uint32_t> queue = accounts_.queue_of(workload);
    const Seconds runtime = arrivals_.runtime(index);
    const Result<> taken = [&]() -> Result<> {
      if (!queue) return Error{ErrorCode::kNotFound, "queue", "leads to no ClusterQueue"};
      if (runtime < Seconds{}) return Error{ErrorCode::kInvalid, "runtime", "is negative"};
      return scheduler_.submit(workload, now_);
    }();
    if (!taken) return result_.refused.push_back({index, taken.error()});

    ++turnover_;
    result_.jobs[index] = {.queue = *queue, .outcome = JobOutcome::kNeverStarted};
    ++present_;
    const WorkloadId id = id_of(workload.key);
    Job& job = jobs_.reach(id);
    job.id = id;
    job.key = workload.key;
    job.index = index;
    job.left = runtime;
    enter(job, Stage::kWaiting);
  }

  void see(const Event<D>& event) {
    if (event.type() == EventType::kWaits || event.type() == EventType::kUpdated) return;
    if (event.type() == EventType::kEvicted && !settling_.release_victims) {
      stopping_.emplace_back(after(now_, options_.grace_period), event.workload());
    }
    const EventData& data = Access::inner(event).data;
    Job* const job = find(data.workload, event.workload());
    if (job == nullptr) return;
    if (event.type() == EventType::kReserved) {
      accounts_.give_back(job->held, mark_time());
      accounts_.take(report(*job).queue, *event.admission(), mark_time(), job->held);
    } else if (event.type() == EventType::kAdmitted) {
      start(*job);
    } else if (event.type() == EventType::kReleased) {
      interrupt(*job, Stage::kWaiting);
      accounts_.give_back(job->held, mark_time());
    } else if (event.type() == EventType::kDeactivated) {
      if (event.cause() == DeactivationCause::kMaximumExecutionTimeExceeded) end(*job, JobOutcome::kTimedOut);
      interrupt(*job, Stage::kStopping);
      leave(*job);
    } else if (const auto eviction = event.eviction(); eviction && eviction->reason != EvictionReason::kDeactivated) {
      evict(*job, event.by() == nullptr ? nullptr : find(data.by, *event.by()));
    }
  }

  void start(Job& job) {
    if (job.stage != Stage::kWaiting) return;
    JobReport& record = report(job);
    record.outcome = JobOutcome::kUnfinished;
    record.start = now_;
    record.wait += between(job.since, now_);
    enter(job, Stage::kRunning);
  }

  void evict(Job& job, const Job* by) {
    interrupt(job, Stage::kStopping);
    if (by != nullptr && ++job.evictions_by[by->index] >= kEvictionsOfALoop) {
      ++report(job).loop_evictions;
      looped_[job.index] = looped_[by->index] = true;
    } else {
      ++report(job).evictions;
    }
    if (std::exchange(job.turnover, turnover_) != turnover_) job.fruitless_evictions = 0;
    if (++job.fruitless_evictions < kMostFruitlessEvictions) return;
    looped_[job.index] = true;
    leave(job);
  }

  // What it has done since its last checkpoint is lost, and so is the time that it takes to stop.
  void interrupt(Job& job, Stage next) {
    if (job.stage != Stage::kWaiting) {
      const Seconds spent = between(job.since, now_);
      const bool saves = job.stage == Stage::kRunning && options_.checkpoint_interval > Seconds{};
      const Seconds saved = saves ? spent - spent % options_.checkpoint_interval : Seconds{};
      if (saved > Seconds{}) ++turnover_;
      job.left -= saved;
      accounts_.lose(report(job).queue, job.held, spent - saved);
      enter(job, next);
    }
  }

  void complete(Job& job) {
    end(job, JobOutcome::kFinished);
    leave(job);
  }

  void end(const Job& job, JobOutcome outcome) {
    report(job).outcome = outcome;
    report(job).end = now_;
  }

  // Forgets the job. The scheduler is told later, as it may be the caller.
  void leave(Job& job) {
    ++turnover_;
    accounts_.give_back(job.held, mark_time());
    enter(job, Stage::kGone);
    job.evictions_by = {};
    --present_;
    leavers_.push_back(job.key);
  }

  void enter(Job& job, Stage stage) {
    if ((job.stage == Stage::kWaiting) != (stage == Stage::kWaiting)) {
      accounts_.change_backlog(report(job).queue, mark_time(), stage == Stage::kWaiting ? 1 : -1);
    }
    ends_.set(job.id, stage == Stage::kRunning ? std::optional(after(now_, job.left)) : std::nullopt,
              [this](WorkloadId a, WorkloadId b) { return jobs_[a].index < jobs_[b].index; });
    job.stage = stage;
    job.since = now_;
  }

  [[nodiscard]] WorkloadId id_of(const Key& key) const { return Access::inner(scheduler_.state()).find(key); }

  // By the time that an event is seen, its id may have gone to a newcomer.
  [[nodiscard]] Job* find(WorkloadId id, const Key& key) {
    return jobs_.ids().contains(id) && jobs_[id].stage != Stage::kGone && jobs_[id].key == key ? &jobs_[id] : nullptr;
  }

  [[nodiscard]] JobReport& report(const Job& job) { return result_.jobs[job.index]; }

  Seconds mark_time() {
    result_.end = now_;
    return between(result_.start, now_);
  }

  Scheduler<D>& scheduler_;
  Source& arrivals_;
  SimulationOptions options_;
  SettleOptions settling_;
  Accounts<D> accounts_;
  Time opened_;
  Time now_;
  std::vector<std::size_t> order_;
  std::vector<bool> looped_;  // By index.
  std::size_t arrived_ = 0;
  std::size_t present_ = 0;
  std::size_t turnover_ = 0;  // Counts the jobs that have come, have gone or have saved work.
  Column<WorkloadId, Job> jobs_;
  Timers<WorkloadId> ends_;
  std::deque<std::pair<Time, Key>> stopping_;  // Victims, by the time at which their pods are gone.
  std::vector<Key> leavers_;
  Simulation result_;
};

}  // namespace allot::detail
