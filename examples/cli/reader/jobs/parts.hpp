// What the decoders of jobs share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/kinds/job.hpp"
#include "allot/kube/jobs/kinds/kubeflow.hpp"

#include "reader/jobs/decode_jobs.hpp"

namespace allot::cli::detail {

using JobDecoder = kube::AnyJob(const Field& object, const kube::JobKind& kind, const Improvements& improvements);

JobDecoder decode_batch_job, decode_any_job_set, decode_cron_job;
JobDecoder decode_any_pod, decode_apps_kind, decode_leader_worker_set;
JobDecoder decode_ray, decode_kubeflow, decode_train_job, decode_app_wrapper, decode_spark;

/// Also warns of a label or annotation of Kueue's that is misspelt or misplaced.
[[nodiscard]] kube::ObjectMeta decode_job_metadata(const Field& object);
/// A number of pods, which cannot be negative.
[[nodiscard]] std::int32_t decode_count(const Field& field, std::int32_t otherwise);
[[nodiscard]] kube::JobSpec decode_job_spec(const Field& field);
[[nodiscard]] std::vector<kube::ReplicatedJob> decode_replicated_jobs(const Field& list);
[[nodiscard]] kube::ReplicatedJobStatus decode_replicated_job_status(const Field& field);
/// Without its metadata and status.
[[nodiscard]] kube::KubeflowJob decode_kubeflow_spec(const Field& spec, kube::KubeflowKind kind);

/// Kueue's name for the role of a pod: docs/rules/job-types.md 4.2. `pod` is `spec` as decoded, with its defaults.
[[nodiscard]] std::string role_hash(Node spec, const kube::PodSpec& pod);

}  // namespace allot::cli::detail
