// The final state of each workload, gathered from the scheduler and the manifests.
#include <algorithm>

#include <absl/strings/str_format.h>

#include "allot/kube/jobs/kinds/job_set.hpp"
#include "allot/kube/jobs/run.hpp"
#include "allot/policy/deadline.hpp"

#include "commands/plan/report.hpp"
#include "output/format.hpp"

namespace allot::cli {
namespace {

JobSettings::Part part_of(std::string name, const kube::JobSpec& spec) {
  return {std::move(name), spec.parallelism, spec.pod_template.spec.node_selector, spec.pod_template.spec.tolerations};
}

std::vector<JobSettings::Part> parts_of(const kube::Job& job) { return {part_of("main", job.spec)}; }

std::vector<JobSettings::Part> parts_of(const kube::JobSet& set) {
  std::vector<JobSettings::Part> parts;
  parts.reserve(set.spec.replicated_jobs.size());
  for (const kube::ReplicatedJob& job : set.spec.replicated_jobs) parts.push_back(part_of(job.name, job.spec));
  return parts;
}

std::vector<PodSetOutcome> requested_pod_sets(const KubeWorkload& workload) {
  std::vector<PodSetOutcome> result;
  for (const PodSet<kube::Domain>& pod_set : workload.pod_sets) {
    const std::int32_t count = allot::effective_count(pod_set);
    std::vector<Charge>& charges = result.emplace_back(PodSetOutcome{pod_set.name, count, count}).charges;
    for (const auto& [resource, amount] : pod_set.requests)
      charges.push_back({resource, "", allot::times(amount, count)});
  }
  return result;
}

// Pods that are done, or were scaled away, stay in the admission but are no longer charged: docs/rules/quota.md 2.4.
void take_admission(const Admission& admission, std::vector<PodSetOutcome>& pod_sets) {
  for (const PodSetAssignment& assigned : admission.pod_sets) {
    PodSetOutcome& pod_set = *std::ranges::find(pod_sets, assigned.name, &PodSetOutcome::name);
    pod_set.count = std::min(pod_set.requested, assigned.count);
    pod_set.charges = assigned.charges;
    if (pod_set.count == assigned.count) continue;
    for (Charge& charge : pod_set.charges) charge.amount = charge.amount / assigned.count * pod_set.count;
  }
}

class OutcomeFinder {
 public:
  OutcomeFinder(const WaveRunner& runner, const PlanReport& plan)
      : runner_(runner), scheduler_(runner.scheduler()), plan_(plan) {}

  WorkloadOutcome of_workload(const std::string& key) {
    const InputObject* const item = runner_.item(key);
    if (item->job != kNoJob) prefetch_bytes(*item);
    const KubeWorkload workload = *scheduler_.workload(key);
    Status status = *scheduler_.status(key);
    WorkloadOutcome outcome{
        .key = key,
        .item = item,
        .phase = phase(status),
        .local_queue = workload.local_queue,
        .cluster_queue = status.admission ? status.admission->queue : queue_behind(workload.ns, workload.local_queue),
        .priority = workload.priority,
        .pod_sets = requested_pod_sets(workload),
        .cluster = status.cluster,
        .replaces = workload.replaces.value_or("")};
    outcome.holds_quota = outcome.phase == Phase::kAdmitted || outcome.phase == Phase::kReserved;
    if (outcome.holds_quota) take_admission(*status.admission, outcome.pod_sets);
    if (const auto found = plan_.evictions.find(key); found != plan_.evictions.end())
      outcome.evictions = &found->second;
    if (workload.time_limit && !status.finished && !status.demoted) {
      outcome.time_left = remaining_time(*workload.time_limit, status, scheduler_.now());
    }
    give_reason(workload, status, outcome);
    if (!status.finished) outcome.job = settings_of(workload, outcome);
    if (outcome.holds_quota) outcome.checks = std::move(status.checks);
    return outcome;
  }

  [[nodiscard]] WorkloadOutcome of_stuck_job(const std::string& key, const WaveRunner::Stuck& stuck) const {
    const std::string queue(kube::value_of(stuck.job->metadata().labels, kube::kQueueNameLabel));
    return {.key = key,
            .item = stuck.job,
            .reason = std::string(to_string(WaitReason::kMisconfigured)),
            .detail = stuck.error.code == ErrorCode::kNotFound ? "its priority class is missing"
                                                               : "its Workload would be invalid",
            .local_queue = queue,
            .cluster_queue = queue_behind(stuck.job->ns(), queue)};
  }

 private:
  [[nodiscard]] std::string queue_behind(std::string_view ns, std::string_view name) const {
    const auto* const queue = runner_.catalog().find<kube::LocalQueue>(ns, name);
    return queue == nullptr ? "" : queue->spec.cluster_queue;
  }

  void give_reason(const KubeWorkload& workload, const Status& status, WorkloadOutcome& outcome) {
    if (status.finished) {
      outcome.reason = to_string(*status.finished);
    } else if (outcome.phase == Phase::kInactive) {
      outcome.reason = to_string(WaitReason::kDeactivated);
      if (status.eviction && status.eviction->cause) outcome.detail = to_string(*status.eviction->cause);
    } else if (outcome.phase == Phase::kPending) {
      outcome.reason = to_string(*status.waiting);
      outcome.detail = why_it_waits(workload, status, outcome);
    } else if (status.demoted) {
      outcome.detail = "demoted at its deadline";
    }
  }

  std::string why_it_waits(const KubeWorkload& workload, const Status& status, const WorkloadOutcome& outcome) {
    if (outcome.local_queue.empty()) return "it names no queue";
    if (outcome.cluster_queue.empty()) return "no LocalQueue " + outcome.local_queue;
    const std::optional<allot::Node> queue = scheduler_.state().queue(outcome.cluster_queue);
    if (!queue) return "no ClusterQueue " + outcome.cluster_queue;
    if (queue->under_cycle()) return "its cohorts form a cycle";
    if (queue->inactive()) return absl::StrFormat("its ClusterQueue is inactive (%s)", to_string(*queue->inactive()));
    if (status.backoff && status.backoff->until > scheduler_.now()) {
      return "backs off for " + format_duration(*status.backoff->until - scheduler_.now());
    }
    switch (*status.waiting) {
      case WaitReason::kSuspended:
        return "its LocalQueue is stopped";
      case WaitReason::kMisconfigured:
        return workload.misconfigured ? "a request breaks a limit" : "its ClusterQueue does not select its namespace";
      case WaitReason::kPendingEvaluation: {
        const std::string& head = head_of(outcome.cluster_queue);
        return head.empty() || head == outcome.key || status.hold ? "" : "behind " + head;
      }
      default:
        return "";
    }
  }

  /// Empty unless the queue is StrictFIFO.
  const std::string& head_of(const std::string& queue) {
    const auto [head, is_new] = heads_.try_emplace(queue);
    const auto* const spec = runner_.catalog().find<kube::ClusterQueue>(queue);
    if (is_new && spec != nullptr && spec->spec.queueing_strategy == QueueingStrategy::kStrictFifo) {
      if (std::vector<std::string> waiting = scheduler_.pending(queue); !waiting.empty())
        head->second = waiting.front();
    }
    return head->second;
  }

  [[nodiscard]] std::optional<JobSettings> settings_of(const KubeWorkload& queued,
                                                       const WorkloadOutcome& outcome) const {
    JobSettings settings{.job = runner_.job_item(outcome.key)};
    if (settings.job == nullptr) return std::nullopt;
    // While a larger slice waits, the job runs on the old one.
    const std::optional<Status> old_slice = queued.replaces ? scheduler_.status(*queued.replaces) : std::nullopt;
    const bool on_old_slice = old_slice && phase(*old_slice) == Phase::kAdmitted;
    // Stopping a job gives it its workload's template, and size if it can shrink. One made from the job has the same.
    const bool is_as_queued =
        outcome.item == settings.job && !on_old_slice &&
        std::ranges::none_of(queued.pod_sets, [](const auto& pods) { return pods.min_count.has_value(); });
    AnyJob job = runner_.job(*settings.job);
    std::visit(
        [&](auto& typed) {
          typed.spec.suspend |= is_as_queued;
          if (!is_as_queued || outcome.phase == Phase::kAdmitted) {
            const kube::Workload workload = runner_.manifest(on_old_slice ? outcome.replaces : outcome.key);
            if (!is_as_queued) kube::stop(typed, &workload, runner_.catalog());
            const Result<> started =
                is_admitted(workload) ? kube::start(typed, workload, runner_.catalog()) : Result<>();
            if (!started) settings.error = started.error().path + " " + started.error().message;
          }
          settings.suspend = typed.spec.suspend;
          settings.managed_by = typed.spec.managed_by;
          settings.parts = parts_of(typed);
        },
        job);
    return settings;
  }

  const WaveRunner& runner_;
  const KubeScheduler& scheduler_;
  const PlanReport& plan_;
  absl::flat_hash_map<std::string, std::string> heads_;
};

}  // namespace

void for_each_outcome(const WaveRunner& runner, const PlanReport& plan,
                      const std::function<void(const WorkloadOutcome&)>& visit) {
  std::vector<std::string> keys = runner.scheduler().keys();
  for (const auto& [key, stuck] : runner.stuck()) keys.push_back(key);
  std::ranges::sort(keys);
  OutcomeFinder finder(runner, plan);
  for (const std::string& key : keys) {
    const auto stuck = runner.stuck().find(key);
    visit(stuck == runner.stuck().end() ? finder.of_workload(key) : finder.of_stuck_job(key, stuck->second));
  }
}

}  // namespace allot::cli
