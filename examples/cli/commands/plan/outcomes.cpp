// The final state of each workload, gathered from the scheduler and the manifests.
#include <algorithm>

#include "allot/policy/deadline.hpp"

#include "commands/plan/report.hpp"

namespace allot::cli {
namespace {

std::vector<StartedJob::Part> parts_of(const kube::AnyJob& job) {
  std::vector<StartedJob::Part> parts;
  parts.reserve(job.pod_sets.size());
  for (const kube::PodSet& pods : job.pod_sets) {
    const kube::PodSpec& pod = pods.pod_template.spec;
    const std::int32_t parallelism = parts.size() < job.parallelism.size() ? job.parallelism[parts.size()] : pods.count;
    parts.push_back({pods.name, parallelism, pod.node_selector, pod.tolerations});
  }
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
    pod_set.placement = assigned.placement;
    pod_set.delayed = assigned.delayed;
    if (pod_set.count == assigned.count) continue;
    for (Charge& charge : pod_set.charges) charge.amount = charge.amount / assigned.count * pod_set.count;
  }
}

class OutcomeFinder {
 public:
  OutcomeFinder(const WaveRunner& runner, const PlanReport& plan)
      : runner_(runner), scheduler_(runner.scheduler()), plan_(plan), reasons_(runner) {}

  WorkloadOutcome of_workload(const std::string& key) {
    const InputObject* const item = runner_.item(key);
    const KubeWorkload workload = *scheduler_.workload(key);
    Status status = *scheduler_.status(key);
    WorkloadOutcome outcome{
        .key = key,
        .owner = runner_.owner(key),
        .item = item,
        .phase = phase(status),
        .local_queue = workload.local_queue,
        .cluster_queue = status.admission ? status.admission->queue : queue_behind(workload.ns, workload.local_queue),
        .priority = workload.priority,
        .pod_sets = pod_set_outcomes(workload, status),
        .cluster = status.cluster,
        .replaces = workload.replaces.value_or("")};
    outcome.holds_quota = outcome.phase == Phase::kAdmitted || outcome.phase == Phase::kReserved;
    if (const auto found = plan_.evictions.find(key); found != plan_.evictions.end())
      outcome.evictions = &found->second;
    if (workload.time_limit && !status.finished && !status.demoted) {
      outcome.time_left = remaining_time(*workload.time_limit, status, scheduler_.now());
    }
    outcome.reason = reasons_.of(workload, status, outcome.cluster_queue);
    if (!status.finished) outcome.job = settings_of(key);
    if (outcome.holds_quota) outcome.checks = std::move(status.checks);
    return outcome;
  }

  [[nodiscard]] WorkloadOutcome of_stuck_job(const std::string& key, const WaveRunner::Stuck& stuck) const {
    const std::string& queue = stuck.local_queue;
    return {.key = key,
            .owner = stuck.owner,
            .item = stuck.job,
            .reason = reason_of(stuck),
            .local_queue = queue,
            .cluster_queue = queue_behind(stuck.job->ns(), queue)};
  }

 private:
  [[nodiscard]] std::string queue_behind(std::string_view ns, std::string_view name) const {
    const auto* const queue = runner_.catalog().find<kube::LocalQueue>(ns, name);
    return queue == nullptr ? "" : queue->spec.cluster_queue;
  }

  [[nodiscard]] std::optional<StartedJob> settings_of(const std::string& key) const {
    const InputObject* const origin = runner_.job_item(key);
    // The pods of a Deployment, say, are only gated: Kueue sets nothing on the object that was applied.
    const std::optional<kube::ManagedJob> managed = origin != nullptr ? runner_.job(key) : std::nullopt;
    if (!managed || managed->job.style != kube::JobStyle::kSuspended) return std::nullopt;
    StartedJob settings{.job = origin, .suspend = managed->job.suspended, .managed_by = managed->job.managed_by};
    settings.parts = parts_of(managed->job);
    if (managed->error) settings.error = managed->error->path + " " + managed->error->message;
    return settings;
  }

  const WaveRunner& runner_;
  const KubeScheduler& scheduler_;
  const PlanReport& plan_;
  ReasonFinder reasons_;
};

}  // namespace

std::vector<std::string> all_keys(const WaveRunner& runner) {
  std::vector<std::string> keys = runner.scheduler().keys();
  for (const auto& [key, stuck] : runner.stuck()) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

std::vector<PodSetOutcome> pod_set_outcomes(const KubeWorkload& workload, const Status& status) {
  std::vector<PodSetOutcome> pod_sets = requested_pod_sets(workload);
  if (phase(status) == Phase::kAdmitted || phase(status) == Phase::kReserved)
    take_admission(*status.admission, pod_sets);
  return pod_sets;
}

void for_each_outcome(const WaveRunner& runner, const PlanReport& plan, std::span<const std::string> keys,
                      const std::function<void(const WorkloadOutcome&)>& visit) {
  OutcomeFinder finder(runner, plan);
  for (const std::string& key : keys) {
    const auto stuck = runner.stuck().find(key);
    visit(stuck == runner.stuck().end() ? finder.of_workload(key) : finder.of_stuck_job(key, stuck->second));
  }
}

}  // namespace allot::cli
