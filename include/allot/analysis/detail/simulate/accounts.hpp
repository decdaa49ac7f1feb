// The tallies of a simulation, one for each queue and one for all, and the way from a workload to its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/analysis/detail/simulate/tally.hpp"
#include "allot/model/status.hpp"

namespace allot::detail {

/// Times count from the start of the simulation.
template <Domain D, class Number = double>
class Accounts {
 public:
  /// What a job holds of one resource.
  struct Held {
    typename Tally<Number>::Resource* in_queue;
    typename Tally<Number>::Resource* in_total;
    Amount amount;
  };

  Accounts(const CohortTree<D>& tree, std::size_t samples) : samples_(samples) {
    for (const Cohort& cohort : tree.cohorts) total_.add_quota(cohort.resource_groups);
    queues_.reserve(tree.queues.size());
    for (const ClusterQueue<D>& queue : tree.queues) {
      by_name_[queue.name] = static_cast<std::uint32_t>(queues_.size());
      Tally<Number>& tally = queues_.emplace_back();
      tally.report.name = queue.name;
      tally.add_quota(queue.resource_groups);
      total_.add_quota(queue.resource_groups);
    }
    for (const LocalQueue& door : tree.local_queues) {
      const auto found = by_name_.find(door.cluster_queue);
      if (found != by_name_.end()) by_local_queue_[door.ns + "/" + door.name] = found->second;
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> queue_of(const Workload<D>& workload) const {
    const bool direct = !workload.queue.empty();
    const auto& names = direct ? by_name_ : by_local_queue_;
    const auto found = direct ? names.find(workload.queue) : names.find(workload.ns + "/" + workload.local_queue);
    return found == names.end() ? std::nullopt : std::optional(found->second);
  }

  void change_backlog(std::uint32_t queue, Seconds at, Amount by) {
    queues_[queue].backlog.change(at, by, samples_);
    total_.backlog.change(at, by, samples_);
  }

  void take(std::uint32_t queue, const Admission& admission, Seconds at, std::vector<Held>& held) {
    for (const PodSetAssignment& pod_set : admission.pod_sets) {
      for (const Charge& charge : pod_set.charges) {
        held.push_back({&queues_[queue].resources[charge.resource], &total_.resources[charge.resource], charge.amount});
        change_usage(held.back(), at, charge.amount);
      }
    }
  }

  void give_back(std::vector<Held>& held, Seconds at) {
    for (const Held& part : held) change_usage(part, at, -part.amount);
    held.clear();
  }

  void lose(std::uint32_t queue, const std::vector<Held>& held, Seconds time) {
    for (Tally<Number>* tally : {&queues_[queue], &total_}) {
      tally->report.lost_runtime = Seconds{plus(tally->report.lost_runtime.count(), time.count())};
    }
    for (const Held& part : held) {
      const Number work = static_cast<Number>(part.amount) * static_cast<Number>(time.count());
      part.in_queue->lost += work;
      part.in_total->lost += work;
    }
  }

  /// Fills in the figures, from the times and the jobs of `result`.
  void close(Simulation& result) {
    for (const JobReport& job : result.jobs) {
      if (job.outcome == JobOutcome::kRefused) continue;
      queues_[job.queue].count(job);
      total_.count(job);
    }
    const Seconds span = between(result.start, result.end);
    result.step = step_for(span, samples_);
    result.queues.reserve(queues_.size());
    for (Tally<Number>& queue : queues_) result.queues.push_back(queue.close(span, samples_));
    result.total = total_.close(span, samples_);
    measure_over(result, span);
  }

 private:
  void change_usage(const Held& part, Seconds at, Amount by) {
    part.in_queue->usage.change(at, by, samples_);
    part.in_total->usage.change(at, by, samples_);
  }

  std::size_t samples_;
  std::vector<Tally<Number>> queues_;
  Tally<Number> total_;
  absl::flat_hash_map<std::string, std::uint32_t> by_name_;
  absl::flat_hash_map<std::string, std::uint32_t> by_local_queue_;
};

}  // namespace allot::detail
