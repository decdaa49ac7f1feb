// The CronJob, which Kueue does not know. Its Jobs are ordinary ones: docs/rules/job-types.md 1.
#pragma once

#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/kinds/batch_job.hpp"

namespace allot::kube {

struct CronJob {
  ObjectMeta metadata{};
  bool suspend = false;
  Job job_template{};

  friend bool operator==(const CronJob&, const CronJob&) = default;
};

/// Its child is its next Job. One that a cluster has stored has none, since the Jobs that exist are in the dump too.
[[nodiscard]] inline AnyJob to_any(const CronJob& cron, const Improvements& improvements = {}) {
  AnyJob job = detail::blank_job(detail::job_kind("CronJob"), cron.metadata);
  job.child.push_back(to_any(cron.job_template, improvements));
  job.replicas = cron.suspend || !cron.metadata.uid.empty() ? 0 : 1;
  return job;
}

}  // namespace allot::kube
