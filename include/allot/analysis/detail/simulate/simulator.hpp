// The clock and the pods of a simulation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "allot/analysis/detail/simulate/tally.hpp"
#include "allot/analysis/settle.hpp"

namespace allot::detail {

template <Domain D>
class Simulator {
 public:
  Simulator(Scheduler<D>& scheduler, const std::vector<Arrival<D>>& arrivals, const SimulationOptions& options)
      : scheduler_(scheduler),
        arrivals_(arrivals),
        settling_{.max_cycles = options.max_cycles, .checks_ready = true, .order_reservations = false},
        samples_(std::max<std::size_t>(options.max_samples, 2)),
        now_(scheduler.now()) {
    open_tallies(scheduler.configuration());
    order_.reserve(arrivals.size());
    for (std::size_t i = 0; i < arrivals.size(); ++i) order_.emplace_back(std::max(arrivals[i].at, now_), i);
    std::sort(order_.begin(), order_.end());
    result_.start = result_.end = order_.empty() ? now_ : order_.front().first;
  }

  /// Plays the next instant. False if there is none.
  bool step() {
    const std::optional<Time> next = next_instant();
    if (!next || result_.rest == Rest::kUndecided) return false;
    now_ = *next;
    // Before the timers: a job that needs exactly its time limit finishes.
    while (!ends_.empty() && ends_.begin()->first == now_) complete(ends_.begin()->second);
    const auto observer = [this](const Event<D>& event) { see(event); };
    scheduler_.advance(now_, observer);
    scheduler_.together([this] {
      erase_leavers();
      while (arrived_ < order_.size() && order_[arrived_].first == now_) arrive(order_[arrived_++].second);
    });
    const Settlement<D> settlement = settle(scheduler_, settling_, observer);
    if (settlement.rest != Rest::kSettled) result_.rest = settlement.rest;
    for (const Key& key : settlement.loop) {
      if (const Job* job = find(key)) loop_.insert(job->index);
    }
    return true;
  }

  [[nodiscard]] SimulationProgress progress() const { return {now_, arrived_, arrived_ - jobs_.size()}; }

  [[nodiscard]] Simulation finish() {
    for (const auto& [key, job] : jobs_) {
      record_wait(job);
      const std::optional<Status> status = scheduler_.status(key);
      if (!job.running) result_.stranded.push_back({job.index, status ? status->waiting : std::nullopt});
    }
    for (; arrived_ < order_.size(); ++arrived_) {
      if (Sheet* queue = queue_of(arrivals_[order_[arrived_].second].workload)) count_job(*queue);
    }
    const auto by_index = [](const auto& a, const auto& b) { return a.index < b.index; };
    std::sort(result_.stranded.begin(), result_.stranded.end(), by_index);
    std::sort(result_.refused.begin(), result_.refused.end(), by_index);
    result_.loop.assign(loop_.begin(), loop_.end());
    if (!loop_.empty() && result_.rest == Rest::kSettled) result_.rest = Rest::kLoops;

    const Seconds span = between(result_.start, result_.end);
    result_.step = step_for(span, samples_);
    for (auto& [name, queue] : queues_) result_.queues.push_back(queue.close(span, samples_));
    result_.total = total_.close(span, samples_);
    return std::move(result_);
  }

 private:
  using Key = typename D::Key;
  using Sheet = Tally<std::conditional_t<std::is_void_v<D>, void, double>>;  // Dependent, so compiled only if used.

  // With a minimum runtime, jobs can take turns at evicting each other for ever while the clock moves, which `settle`
  // cannot see. One that is evicted this often while no job comes or goes is taken out.
  static constexpr std::size_t kMostFruitlessEvictions = 1000;

  struct Job {
    std::size_t index = 0;
    Sheet* queue = nullptr;
    Time since{};  // When it began to wait, or to run.
    Seconds waited{};
    bool running = false;
    bool started = false;
    std::size_t fruitless_evictions = 0;
    std::size_t turnover = 0;  // `turnover_` at its last eviction.
    std::optional<Admission> admission{};
  };

  void open_tallies(const CohortTree<D>& tree) {
    for (const Cohort& cohort : tree.cohorts) total_.add_quota(cohort.resource_groups);
    for (const ClusterQueue<D>& queue : tree.queues) {
      Sheet& sheet = queues_[queue.name];
      sheet.report.name = queue.name;
      both(sheet, [&](Sheet& tally) { tally.add_quota(queue.resource_groups); });
    }
    for (const LocalQueue& door : tree.local_queues) {
      const auto found = queues_.find(door.cluster_queue);
      if (found != queues_.end()) local_queues_[{door.ns, door.name}] = &found->second;
    }
  }

  [[nodiscard]] Sheet* queue_of(const Workload<D>& workload) {
    if (workload.queue.empty()) {
      const auto found = local_queues_.find({workload.ns, workload.local_queue});
      return found == local_queues_.end() ? nullptr : found->second;
    }
    const auto found = queues_.find(workload.queue);
    return found == queues_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] std::optional<Time> next_instant() const {
    if (!leavers_.empty()) return now_;
    if (arrived_ == order_.size() && jobs_.empty()) return std::nullopt;
    std::optional<Time> next = scheduler_.next_timer();
    const auto consider = [&next](Time time) { next = std::min(next.value_or(time), time); };
    if (arrived_ < order_.size()) consider(order_[arrived_].first);
    if (!ends_.empty()) consider(ends_.begin()->first);
    return next;
  }

  Result<> submit(const Arrival<D>& arrival, const Sheet* queue) {
    if (queue == nullptr) return Error{ErrorCode::kNotFound, "queue", "leads to no ClusterQueue"};
    if (arrival.runtime < Seconds{}) return Error{ErrorCode::kInvalid, "runtime", "is negative"};
    return scheduler_.submit(arrival.workload, now_);
  }

  void arrive(std::size_t index) {
    const Arrival<D>& arrival = arrivals_[index];
    Sheet* const queue = queue_of(arrival.workload);
    if (const Result<> taken = submit(arrival, queue); !taken) {
      result_.refused.push_back({index, taken.error()});
      return;
    }
    ++turnover_;
    count_job(*queue);
    Job& job = jobs_[arrival.workload.key];
    job.index = index;
    job.queue = queue;
    job.since = now_;
    change_backlog(job, 1);
  }

  void see(const Event<D>& event) {
    if (event.type() == EventType::kWaits) return;
    Job* const job = find(event.workload());
    if (job == nullptr) return;
    if (event.type() == EventType::kReserved) {
      free_quota(*job);
      job->admission = event.admission();
      change_usage(*job, 1);
    } else if (event.type() == EventType::kAdmitted) {
      start(*job);
    } else if (event.type() == EventType::kReleased) {
      interrupt(*job);
      free_quota(*job);
    } else if (event.type() == EventType::kDeactivated) {
      interrupt(*job);
      if (event.cause() == DeactivationCause::kMaximumExecutionTimeExceeded && job->started) {
        both(*job->queue, [](Sheet& tally) { ++tally.report.timed_out; });
      }
      leave(*job);
    } else if (const auto eviction = event.eviction(); eviction && eviction->reason != EvictionReason::kDeactivated) {
      evict(*job);
    }
  }

  void start(Job& job) {
    if (job.running) return;
    job.running = job.started = true;
    job.waited += between(std::exchange(job.since, now_), now_);
    change_backlog(job, -1);
    ends_.insert(end_of(job));
  }

  void evict(Job& job) {
    interrupt(job);
    both(*job.queue, [](Sheet& tally) { ++tally.report.evictions; });
    if (std::exchange(job.turnover, turnover_) != turnover_) job.fruitless_evictions = 0;
    if (++job.fruitless_evictions < kMostFruitlessEvictions) return;
    loop_.insert(job.index);
    leave(job);
  }

  /// The run is lost, and the job waits again.
  void interrupt(Job& job) {
    if (!std::exchange(job.running, false)) return;
    ends_.erase(end_of(job));
    const Seconds lost = between(std::exchange(job.since, now_), now_);
    both(*job.queue, [&](Sheet& tally) {
      tally.report.lost_runtime = Seconds{plus(tally.report.lost_runtime.count(), lost.count())};
    });
    for_each_charge(job, [&](auto& resource, Amount amount) {
      resource.lost += static_cast<double>(amount) * static_cast<double>(lost.count());
    });
    change_backlog(job, 1);
  }

  void complete(std::size_t index) {
    Job& job = jobs_.find(arrivals_[index].workload.key)->second;
    ends_.erase(end_of(job));
    both(*job.queue, [](Sheet& tally) { ++tally.report.finished; });
    leave(job);
  }

  /// Forgets the job. The scheduler is told later, as it may be the caller.
  void leave(Job& job) {
    ++turnover_;
    free_quota(job);
    change_backlog(job, job.running ? 0 : -1);
    record_wait(job);
    leavers_.push_back(job.index);
    jobs_.erase(arrivals_[leavers_.back()].workload.key);
  }

  void erase_leavers() {
    for (const std::size_t index : leavers_) {
      [[maybe_unused]] const Result<> erased = scheduler_.erase(arrivals_[index].workload.key, now_);
      assert(erased.ok());
    }
    leavers_.clear();
  }

  [[nodiscard]] Job* find(const Key& key) {
    const auto found = jobs_.find(key);
    return found == jobs_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] std::pair<Time, std::size_t> end_of(const Job& job) const {
    return {after(job.since, arrivals_[job.index].runtime), job.index};
  }

  void both(Sheet& queue, const auto& change) {
    change(queue);
    change(total_);
  }

  void for_each_charge(const Job& job, const auto& visit) {
    if (!job.admission) return;
    for (const PodSetAssignment& pod_set : job.admission->pod_sets) {
      for (const Charge& charge : pod_set.charges) {
        both(*job.queue, [&](Sheet& tally) { visit(tally.resources[charge.resource], charge.amount); });
      }
    }
  }

  void count_job(Sheet& queue) {
    both(queue, [](Sheet& tally) { ++tally.report.jobs; });
  }

  void record_wait(const Job& job) {
    if (job.started) both(*job.queue, [&](Sheet& tally) { tally.waits.push_back(job.waited); });
  }

  void change_backlog(const Job& job, Amount by) {
    const Seconds at = mark_time();
    both(*job.queue, [&](Sheet& tally) { tally.backlog.change(at, by, samples_); });
  }

  void change_usage(const Job& job, Amount sign) {
    for_each_charge(
        job, [&](auto& resource, Amount amount) { resource.usage.change(mark_time(), sign * amount, samples_); });
  }

  void free_quota(Job& job) {
    change_usage(job, -1);
    job.admission.reset();
  }

  Seconds mark_time() {
    result_.end = now_;
    return between(result_.start, now_);
  }

  Scheduler<D>& scheduler_;
  const std::vector<Arrival<D>>& arrivals_;
  SettleOptions settling_;
  std::size_t samples_;
  Time now_;
  std::vector<std::pair<Time, std::size_t>> order_;
  std::size_t arrived_ = 0;
  std::size_t turnover_ = 0;  // Jobs that have come, plus those that have gone.
  std::unordered_map<Key, Job, absl::Hash<Key>> jobs_;
  std::set<std::pair<Time, std::size_t>> ends_;
  std::vector<std::size_t> leavers_;
  std::set<std::size_t> loop_;
  std::map<std::string, Sheet> queues_;
  std::map<std::pair<std::string, std::string>, Sheet*> local_queues_;
  Sheet total_;
  Simulation result_;
};

}  // namespace allot::detail
