// What is refused in a job: docs/rules/jobs.md 2.2 and 7.3, and docs/rules/multicluster.md 1.2.
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/selectors.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/defaults.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/validate/workload.hpp"
#include "allot/model/options.hpp"

namespace allot::kube {
namespace detail {

inline void check_job_metadata(Report& report, const ObjectMeta& metadata) {
  const Path labels("metadata.labels");
  const Path annotations("metadata.annotations");
  if (const auto queue = label_of(metadata.labels, kQueueNameLabel)) report.subdomain(labels[kQueueNameLabel], *queue);
  if (const auto limit = label_of(metadata.labels, kMaxExecTimeLabel)) {
    report.expect(parse_integer(*limit).value_or(0) > 0, labels[kMaxExecTimeLabel], *limit,
                  "a whole number of seconds above 0");
  }
  if (const std::string_view name = prebuilt_name(metadata); !name.empty()) {
    const bool annotated = !value_of(metadata.annotations, kPrebuiltWorkloadAnnotation).empty();
    report.subdomain((annotated ? annotations : labels)[kPrebuiltWorkloadAnnotation], name);
  }
  check_admission_gates(report, metadata);
}

template <JobAdapter J>
void check_queued(Report& report, const J& job) {
  if constexpr (ValidatesQueued<J>) report.add(JobTraits<J>::validate_queued(job));
}

template <JobAdapter J>
void check_job(Report& report, const J* before, const J& job, const Improvements& improvements) {
  const ObjectMeta& metadata = JobTraits<J>::metadata(job);
  const JobKind kind = job_kind_of(job);
  const JobKind* known = find_job_kind(kind.api_version, kind.kind);
  if (known != nullptr && known->framework.empty()) return;  // Kueue has no webhook for it.
  check_job_metadata(report, metadata);
  if (is_elastic(metadata) && kind.elasticity == Elasticity::kNone) {
    report.fail(Path("metadata.annotations")[kElasticAnnotation], "is true, but a ", kind.kind,
                " cannot be elastic; remove it");
  }
  if constexpr (Validates<J>) report.add(JobTraits<J>::validate(before, job, improvements));
  if (!value_of(metadata.labels, kQueueNameLabel).empty()) check_queued(report, job);
}

/// For the kinds that are queued through their pods.
inline void check_serving_change(Report& report, const ObjectMeta& before, bool idle, const ObjectMeta& after) {
  const std::string_view queue = value_of(after.labels, kQueueNameLabel);
  if (queue == value_of(before.labels, kQueueNameLabel) || (idle && !queue.empty())) return;
  report.forbid(Path("metadata.labels")[kQueueNameLabel],
                queue.empty() ? "cannot be removed" : "cannot change while a pod is ready; scale to 0 first");
}

inline void check_metadata_change(Report& report, const ObjectMeta& before, bool was_suspended, const ObjectMeta& after,
                                  bool suspended, const Catalog& catalog) {
  constexpr std::string_view kRunning = "cannot change while the job runs; suspend it first";
  const Path labels("metadata.labels");
  const Path annotations("metadata.annotations");
  const auto changed = [&](std::string_view key) {
    return value_of(before.labels, key) != value_of(after.labels, key);
  };
  const auto emptied = [&](std::string_view key) { return changed(key) && value_of(after.labels, key).empty(); };

  if (changed(kQueueNameLabel) && !suspended) {
    report.forbid(labels[kQueueNameLabel], kRunning);
  } else if (emptied(kQueueNameLabel) && catalog.find<LocalQueue>(after.ns, "default") != nullptr) {
    report.forbid(labels[kQueueNameLabel], "cannot be removed in a namespace that has a default queue");
  }
  if (changed(kMaxExecTimeLabel) && !(was_suspended && suspended)) report.forbid(labels[kMaxExecTimeLabel], kRunning);
  if (emptied(kPriorityClassLabel)) {
    report.forbid(labels[kPriorityClassLabel], "cannot be removed; name another class instead");
  } else if (changed(kPriorityClassLabel) && value_of(before.labels, kPriorityClassLabel).empty() && !suspended) {
    report.forbid(labels[kPriorityClassLabel], "cannot be added while the job runs; suspend it first");
  }
  if (prebuilt_name(before) != prebuilt_name(after) && !suspended && !is_elastic(before)) {
    report.forbid(annotations[kPrebuiltWorkloadAnnotation], kRunning);
  }
  if (is_elastic(before) != is_elastic(after)) {
    report.forbid(annotations[kElasticAnnotation], "cannot be switched on or off; create the job again");
  }
  check_no_new_gates(report, before, after);
}

}  // namespace detail

/// All that is wrong with a new job, after `set_defaults`. Kubernetes' own rules are not among them.
template <JobAdapter J>
[[nodiscard]] std::vector<Error> validate(const J& job, const Improvements& improvements = {}) {
  detail::Report report;
  detail::check_job<J>(report, nullptr, job, improvements);
  return std::move(report).errors();
}

/// The same, with what depends on the cluster. A kind that is not queued there has no rules. A TrainJob whose runtime
/// is missing gives `kNotFound`.
template <JobAdapter J, std::same_as<Catalog> C>
[[nodiscard]] std::vector<Error> validate(const J& job, const C& catalog) {
  using Traits = JobTraits<J>;
  if (!detail::is_integrated(job_kind_of(job), catalog) &&
      !detail::has_suspending_parent(job_kind_of(job), Traits::metadata(job))) {
    return {};
  }
  if constexpr (detail::Completes<J>) {
    if (!Traits::is_complete(job)) {
      J whole = job;
      const Result<> done = Traits::complete(whole, catalog);
      return done ? validate(whole, catalog) : std::vector{done.error()};
    }
  }
  const Configuration& configuration = catalog.configuration();
  detail::Report report;
  detail::check_job<J>(report, nullptr, job, configuration.improvements);
  if (configuration.manage_jobs_without_queue_name && value_of(Traits::metadata(job).labels, kQueueNameLabel).empty()) {
    detail::check_queued(report, job);
  }
  return std::move(report).errors();
}

/// All that is wrong with `after`, or with the change to it. Of Kubernetes' own rules, it has that on `managedBy`
/// and, for an `AnyJob`, those on its `fixed` fields.
template <JobAdapter J>
[[nodiscard]] std::vector<Error> validate_update(const J& before, const J& after, const Catalog& catalog) {
  using Traits = JobTraits<J>;
  detail::Report report;
  detail::check_job(report, &before, after, catalog.configuration().improvements);
  const JobKind kind = job_kind_of(after);
  if (kind.style == JobStyle::kSuspended || kind.style == JobStyle::kPod) {
    detail::check_metadata_change(report, Traits::metadata(before), Traits::suspended(before), Traits::metadata(after),
                                  Traits::suspended(after), catalog);
  } else if (kind.style != JobStyle::kOwner && detail::is_integrated(kind, catalog)) {
    detail::check_serving_change(report, Traits::metadata(before), Traits::suspended(before), Traits::metadata(after));
  }
  if constexpr (RemoteJobAdapter<J>) {
    if (Traits::managed_by(before) != Traits::managed_by(after)) {
      report.forbid("spec.managedBy", "cannot change; create the job again");
    }
  }
  return std::move(report).errors();
}

}  // namespace allot::kube
