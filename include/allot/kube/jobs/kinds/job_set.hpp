// The adapter of the JobSet.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/detail/replicated.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"
#include "allot/kube/jobs/kinds/batch_job.hpp"
#include "allot/kube/jobs/kinds/job.hpp"

namespace allot::kube {

template <>
struct JobTraits<JobSet> {
  static constexpr std::string_view kApiVersion = detail::job_kind("JobSet").api_version;
  static constexpr std::string_view kKind = "JobSet";
  static constexpr std::string_view kController = detail::job_kind("JobSet").controller;

  static auto& metadata(auto& set) { return set.metadata; }
  static auto& managed_by(auto& set) { return set.spec.managed_by; }
  static auto& status(auto& set) { return set.status; }
  static PodTemplate& pod_template(JobSet& set, std::size_t index) {
    return set.spec.replicated_jobs[index].spec.pod_template;
  }
  static bool suspended(const JobSet& set) { return set.spec.suspend; }
  static void set_suspended(JobSet& set, bool value) { set.spec.suspend = value; }

  static std::vector<PodSet> pod_sets(const JobSet& set) {
    std::vector<PodSet> result;
    result.reserve(set.spec.replicated_jobs.size());
    for (const ReplicatedJob& job : set.spec.replicated_jobs) {
      result.push_back(detail::replicated_pod_set(replicas(job), job.spec.pod_template));
    }
    return result;
  }

  /// The replicas all stay, and each runs fewer pods.
  static std::optional<Minimum> minimum(const JobSet& set, std::size_t index, const Improvements& improvements) {
    const ReplicatedJob& job = set.spec.replicated_jobs[index];
    const std::optional<std::int32_t> each = detail::min_parallelism(job.annotations);
    if (!improvements.shrink_several_pod_sets || !each || job.replicas < 1) return std::nullopt;
    return Minimum{.count = detail::clamp32(std::int64_t{job.replicas} * *each), .step = job.replicas};
  }

  static void resize(JobSet& set, std::size_t index, std::int32_t count) {
    ReplicatedJob& job = set.spec.replicated_jobs[index];
    detail::set_parallelism(job.spec, job.annotations, count / std::max(job.replicas, 1));
  }

  static Progress progress(const JobSet& set) {
    Progress result;
    if (true_condition(set.status.conditions, "Failed") != nullptr) result.finished = FinishReason::kFailed;
    if (true_condition(set.status.conditions, "Completed") != nullptr) result.finished = FinishReason::kSucceeded;
    detail::count_replicas(set.spec.replicated_jobs, replicas, set.status.replicated_jobs_status, result);
    return result;
  }

  static std::vector<Error> validate(const JobSet* before, const JobSet& set, const Improvements& improvements) {
    detail::Report report;
    detail::TopologyChecks checks(report);
    const auto sizing = [](const JobSet& of, std::size_t index) {
      const ReplicatedJob& job = of.spec.replicated_jobs[index];
      return detail::Sizing{&job.annotations, &job.spec, of.spec.suspend};
    };
    for (std::size_t index = 0; index < set.spec.replicated_jobs.size(); ++index) {
      const ReplicatedJob& job = set.spec.replicated_jobs[index];
      const detail::Path jobs("spec.replicatedJobs");
      checks.add(jobs[index] / "template.spec.template", job.spec.pod_template.annotations, replicas(job).pods());
      if (!improvements.shrink_several_pod_sets) continue;
      const bool existed = before != nullptr && index < before->spec.replicated_jobs.size();
      const detail::Sizing old = sizing(existed ? *before : set, index);
      detail::check_sizing(report, jobs[index] / "template.metadata.annotations", jobs[index] / "template.spec",
                           existed ? &old : nullptr, sizing(set, index), false);
    }
    checks.check_groups();
    return std::move(report).errors();
  }

  static void describe(const JobSet& set, AnyJob& any) {
    any.parallelism.reserve(set.spec.replicated_jobs.size());
    for (const ReplicatedJob& job : set.spec.replicated_jobs) any.parallelism.push_back(job.spec.parallelism);
  }

  /// Nothing is restored in a JobSet that was suspended already, or has another number of pod sets.
  static void on_stop(const JobSet& before, JobSet& set, const Workload* workload) {
    const bool fits = workload != nullptr && workload->spec.pod_sets.size() == set.spec.replicated_jobs.size();
    if (before.spec.suspend || !fits) set.spec.replicated_jobs = before.spec.replicated_jobs;
  }

 private:
  static detail::Replicas replicas(const ReplicatedJob& job) {
    return {job.name, job.replicas, detail::pod_count(job.spec)};
  }
};
static_assert(RemoteJobAdapter<JobSet>);

}  // namespace allot::kube
