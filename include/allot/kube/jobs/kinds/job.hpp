// A batch/v1 Job and a jobset.x-k8s.io/v1alpha2 JobSet, as far as Kueue reads or writes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/api/training.hpp"

namespace allot::kube {

struct JobSpec {
  std::int32_t parallelism = 1;
  std::optional<std::int32_t> completions{};
  bool indexed = false;  ///< `completionMode: Indexed`.
  bool suspend = false;
  std::string managed_by{};
  PodTemplate pod_template{};
  std::optional<LabelSelector> selector{};

  friend bool operator==(const JobSpec&, const JobSpec&) = default;
};

struct JobStatus {
  std::vector<Condition> conditions{};
  std::optional<Time> start_time{};
  std::int32_t active = 0;
  std::int32_t ready = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  std::int32_t uncounted_succeeded = 0;  ///< The length of `uncountedTerminatedPods.succeeded`.
  std::string completed_indexes{};
  std::string failed_indexes{};

  friend bool operator==(const JobStatus&, const JobStatus&) = default;
};

struct Job {
  ObjectMeta metadata{};
  JobSpec spec{};
  JobStatus status{};

  friend bool operator==(const Job&, const Job&) = default;
};

struct ReplicatedJob {
  std::string name{};
  std::int32_t replicas = 1;
  JobSpec spec{};        ///< `template.spec`.
  Labels annotations{};  ///< `template.metadata.annotations`.

  friend bool operator==(const ReplicatedJob&, const ReplicatedJob&) = default;
};

struct JobSetSpec {
  std::vector<ReplicatedJob> replicated_jobs{};
  bool suspend = false;
  std::string managed_by{};

  friend bool operator==(const JobSetSpec&, const JobSetSpec&) = default;
};

struct JobSetStatus {
  std::vector<Condition> conditions{};
  std::vector<ReplicatedJobStatus> replicated_jobs_status{};

  friend bool operator==(const JobSetStatus&, const JobSetStatus&) = default;
};

struct JobSet {
  ObjectMeta metadata{};
  JobSetSpec spec{};
  JobSetStatus status{};

  friend bool operator==(const JobSet&, const JobSet&) = default;
};

}  // namespace allot::kube
