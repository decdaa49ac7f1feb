// The adapter of the batch/v1 Job.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/selectors.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/detail/replicated.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"
#include "allot/kube/jobs/kinds/job.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/model/options.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::string_view kStoppingAnnotation = "kueue.x-k8s.io/stopping";

/// Kubernetes puts these, and `batch.kubernetes.io/job-name`, on the pod template.
inline constexpr auto kGeneratedLabels =
    std::to_array<std::string_view>({"job-name", "controller-uid", "batch.kubernetes.io/controller-uid"});

[[nodiscard]] inline std::int32_t pod_count(const JobSpec& spec) {
  return std::min(spec.parallelism, spec.completions.value_or(spec.parallelism));
}

/// Cut to 32 bits, as Kueue does.
[[nodiscard]] inline std::optional<std::int32_t> min_parallelism(const Labels& annotations) {
  const std::optional<std::int64_t> value = parse_integer(value_of(annotations, kMinParallelismAnnotation));
  return value ? std::optional(static_cast<std::int32_t>(*value)) : std::nullopt;
}

[[nodiscard]] inline bool equal_completions(const Labels& annotations) {
  return parse_boolean(value_of(annotations, kEqualCompletionsAnnotation)).value_or(false);
}

inline void set_parallelism(JobSpec& spec, const Labels& annotations, std::int32_t parallelism) {
  if (spec.parallelism == parallelism) return;
  spec.parallelism = parallelism;
  if (equal_completions(annotations)) spec.completions = parallelism;
}

/// A Job, or the template of a replicated job, as the rules of its two annotations see it.
struct Sizing {
  const Labels* annotations;
  const JobSpec* spec;
  bool suspended;
};

inline void check_sizing(Report& report, const Path& annotations, const Path& spec, const Sizing* before,
                         const Sizing& job, bool elastic) {
  const std::optional<std::string_view> minimum = label_of(*job.annotations, kMinParallelismAnnotation);
  // A job that was admitted at its minimum would otherwise refuse every update.
  if (minimum && (before == nullptr || value_of(*before->annotations, kMinParallelismAnnotation) != *minimum)) {
    const std::int32_t count = pod_count(*job.spec);
    const bool valid = parse_integer(*minimum).value_or(0) > 0 && min_parallelism(*job.annotations) < count;
    report.expect(valid, annotations[kMinParallelismAnnotation], *minimum,
                  concat("a whole number above 0 and below the number of pods (", count, ")"));
    if (elastic) report.fail(annotations[kMinParallelismAnnotation], "is set; expected none on an elastic job");
  }
  if (const std::optional<std::string_view> equal = label_of(*job.annotations, kEqualCompletionsAnnotation)) {
    report.expect(parse_boolean(*equal).has_value(), annotations[kEqualCompletionsAnnotation], *equal, "true or false");
  }
  if (equal_completions(*job.annotations)) {
    if (!job.spec->indexed) report.fail(annotations[kEqualCompletionsAnnotation], "needs completionMode: Indexed");
    if (job.spec->completions.value_or(1) != job.spec->parallelism) {
      report.fail(spec / "completions", "is ", job.spec->completions.value_or(1), "; expected parallelism (",
                  job.spec->parallelism, "), as ", kEqualCompletionsAnnotation, " is true");
    }
  }
  if (before == nullptr) return;
  if (before->annotations->contains(kMinParallelismAnnotation) && !before->suspended &&
      before->spec->parallelism != job.spec->parallelism) {
    report.forbid(spec / "parallelism", "cannot change while a job with a minimum parallelism runs; suspend it first");
  }
  if (!before->suspended && !job.suspended &&
      equal_completions(*before->annotations) != equal_completions(*job.annotations)) {
    report.forbid(annotations[kEqualCompletionsAnnotation], "cannot change while the job runs; suspend it first");
  }
}

/// The number of distinct indexes below `limit` in two lists such as `1,3-5`.
[[nodiscard]] inline std::int64_t count_indexes(const JobStatus& status, std::int64_t limit) {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  for (const std::string* list : {&status.completed_indexes, &status.failed_indexes}) {
    for (const std::string_view part : split_list(*list)) {
      const std::size_t dash = part.find('-');
      const std::optional<std::int64_t> first = parse_integer(part.substr(0, dash));
      const std::optional<std::int64_t> last =
          dash == std::string_view::npos ? first : parse_integer(part.substr(dash + 1));
      if (first && last && *first <= *last) ranges.emplace_back(*first, std::min(*last, limit - 1) + 1);
    }
  }
  std::ranges::sort(ranges);
  std::int64_t count = 0;
  std::int64_t reached = 0;
  for (const auto& [begin, end] : ranges) {
    count += std::max<std::int64_t>(end - std::max(begin, reached), 0);
    reached = std::max(reached, end);
  }
  return count;
}

}  // namespace detail

template <>
struct JobTraits<Job> {
  static constexpr std::string_view kApiVersion = detail::job_kind("Job").api_version;
  static constexpr std::string_view kKind = "Job";
  static constexpr std::string_view kController = detail::job_kind("Job").controller;

  static auto& metadata(auto& job) { return job.metadata; }
  static auto& managed_by(auto& job) { return job.spec.managed_by; }
  static auto& status(auto& job) { return job.status; }
  static auto& parallelism(auto& job) { return job.spec.parallelism; }
  static PodTemplate& pod_template(Job& job, std::size_t /*index*/) { return job.spec.pod_template; }

  /// Kueue stops a Job in several writes, and marks it until the last.
  static bool suspended(const Job& job) {
    return job.spec.suspend && value_of(job.metadata.annotations, detail::kStoppingAnnotation) != "true";
  }
  static void set_suspended(Job& job, bool value) { job.spec.suspend = value; }

  static std::vector<PodSet> pod_sets(const Job& job) {
    std::vector<PodSet> result(1);
    result.front().count = detail::pod_count(job.spec);
    result.front().pod_template = job.spec.pod_template;
    result.front().topology_request = detail::indexed_by(detail::kCompletionIndexLabel);
    for (const std::string_view key : detail::kGeneratedLabels) detail::drop(result.front().pod_template.labels, key);
    return result;
  }

  static std::optional<Minimum> minimum(const Job& job, std::size_t /*index*/, const Improvements& /*improvements*/) {
    const std::optional<std::int32_t> count = detail::min_parallelism(job.metadata.annotations);
    return count ? std::optional(Minimum{.count = *count}) : std::nullopt;
  }

  static void resize(Job& job, std::size_t /*index*/, std::int32_t count) {
    detail::set_parallelism(job.spec, job.metadata.annotations, count);
  }

  static Progress progress(const Job& job) {
    const JobStatus& now = job.status;
    Progress result{
        .active = now.active != 0,
        .pods_ready = std::int64_t{now.ready} + now.succeeded + now.uncounted_succeeded >= detail::pod_count(job.spec),
        .finished = detail::first_end(now.conditions, "Complete")};
    const std::int32_t width = job.spec.parallelism;
    const std::int64_t completions = job.spec.completions.value_or(width);
    const std::int64_t done = job.spec.indexed ? detail::count_indexes(now, completions) : now.succeeded;
    const std::int64_t left = std::max<std::int64_t>(completions - done, 0);
    if (width > 1 && done > 0 && left < width) {
      result.reclaimable.push_back({.count = static_cast<std::int32_t>(width - left)});
    }
    return result;
  }

  static std::vector<Error> validate(const Job* before, const Job& job, const Improvements& /*improvements*/) {
    detail::Report report;
    const auto sizing = [](const Job& of) {
      return detail::Sizing{&of.metadata.annotations, &of.spec, of.spec.suspend};
    };
    const detail::Sizing old = sizing(before == nullptr ? job : *before);
    const bool elastic = is_elastic(job.metadata);
    detail::check_sizing(report, "metadata.annotations", "spec", before == nullptr ? nullptr : &old, sizing(job),
                         elastic);
    for (const std::string_view key : {detail::kRequiredTopology, detail::kPreferredTopology}) {
      if (!elastic || !job.spec.pod_template.annotations.contains(key)) continue;
      report.fail(detail::Path("spec.template.metadata.annotations") / key, "is set; expected none on an elastic job");
    }
    detail::check_topology_annotations(report, "spec.template.metadata.annotations", job.spec.pod_template.annotations,
                                       detail::pod_count(job.spec));
    return std::move(report).errors();
  }

  static void describe(const Job& job, AnyJob& any) {
    const JobSpec& spec = job.spec;
    any.parallelism = {spec.parallelism};
    // These three are Kubernetes' rules.
    any.fixed = {{"spec.template", detail::resources_text(spec.pod_template.spec)},
                 {"spec.completionMode", spec.indexed ? "Indexed" : "NonIndexed"},
                 {"spec.completions", spec.indexed || !spec.completions ? "" : std::to_string(*spec.completions)}};
    if (job.metadata.annotations.contains(kMinParallelismAnnotation)) {
      any.fixed.push_back({"spec.parallelism", std::to_string(spec.parallelism), true});
    }
  }

  static void on_stop(const Job& before, Job& job, const Workload* /*workload*/) {
    const auto keep = [&](std::string_view key) {
      if (const auto value = detail::label_of(before.spec.pod_template.labels, key)) {
        detail::put(job.spec.pod_template.labels, key, *value);
      }
    };
    std::ranges::for_each(detail::kGeneratedLabels, keep);
    keep("batch.kubernetes.io/job-name");
    job.status.start_time.reset();
    detail::drop(job.metadata.annotations, detail::kStoppingAnnotation);
  }

  static void prepare_remote(Job& job) {
    job.spec.selector.reset();
    for (const std::string_view key : detail::kGeneratedLabels) detail::drop(job.spec.pod_template.labels, key);
  }

  /// Kubernetes refuses the status of a running Job on a suspended one.
  static bool defer_status(Job& job, const Job& remote, Time now) {
    if (!job.spec.suspend || remote.spec.suspend || progress(remote).finished) return false;
    if (true_condition(job.status.conditions, "Suspended") == nullptr) {
      set_condition(job.status.conditions, "Suspended", true, "JobSuspended", now);
    }
    return true;
  }
};
static_assert(RemoteJobAdapter<Job>);

}  // namespace allot::kube
