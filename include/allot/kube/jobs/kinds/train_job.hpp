// The TrainJob, whose pods come from a runtime: docs/rules/job-types.md 7.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "allot/kube/api/training.hpp"
#include "allot/kube/jobs/any_job.hpp"

namespace allot::kube {

struct TrainJob {
  ObjectMeta metadata{};
  RuntimeUse runtime{};
  bool suspend = false;
  std::string managed_by{};
  std::vector<Condition> conditions{};
  std::vector<ReplicatedJobStatus> jobs_status{};

  friend bool operator==(const TrainJob&, const TrainJob&) = default;
};

[[nodiscard]] inline AnyJob to_any(const TrainJob& train, const Improvements& /*improvements*/ = {}) {
  AnyJob job = detail::blank_job(detail::job_kind("TrainJob"), train.metadata);
  job.suspended = train.suspend;
  job.managed_by = train.managed_by;
  job.runtime = train.runtime;
  job.jobs_status = train.jobs_status;
  job.progress.active = std::ranges::any_of(train.jobs_status, [](const auto& jobs) { return jobs.active > 0; });
  if (true_condition(train.conditions, "Failed") != nullptr) job.progress.finished = FinishReason::kFailed;
  if (true_condition(train.conditions, "Complete") != nullptr) job.progress.finished = FinishReason::kSucceeded;
  job.fixed = {{"spec.runtimeRef", train.runtime.name}};
  return job;
}

}  // namespace allot::kube
