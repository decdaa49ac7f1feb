// A Job and a JobSet.
#include <array>

#include <absl/strings/str_format.h>

#include "allot/kube/api/names.hpp"

#include "reader/manifest/kinds.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

constexpr std::array kJobLabels{kube::kQueueNameLabel, kube::kPriorityClassLabel, kube::kMaxExecTimeLabel};
constexpr std::array kJobAnnotations{kube::kAdmissionGatesAnnotation, kube::kMinParallelismAnnotation,
                                     kube::kEqualCompletionsAnnotation, kube::kElasticAnnotation};

// Kueue passes over a key that is misspelt or misplaced, and the job then runs unqueued or at the wrong priority.
void check_kueue_keys(const Field& metadata, std::string_view part, std::span<const std::string_view> own,
                      std::string_view other_part, std::span<const std::string_view> others) {
  metadata[part].for_members([&](std::string_view key, const Field& value) {
    if (const auto meant = near_miss(key, own)) {
      value.warn(code::kUnknownField, absl::StrFormat("means nothing to Kueue; did you mean %s?", *meant));
    } else if (std::ranges::find(others, key) != others.end() && !metadata[other_part][key]) {
      value.warn(code::kIgnored, absl::StrFormat("is ignored here; Kueue reads it from metadata.%s", other_part));
    }
  });
}

kube::ObjectMeta decode_job_metadata(const Field& object) {
  check_kueue_keys(object["metadata"], "labels", kJobLabels, "annotations", kJobAnnotations);
  check_kueue_keys(object["metadata"], "annotations", kJobAnnotations, "labels", kJobLabels);
  return decode_envelope(object, Scope::kNamespace);
}

kube::JobSpec decode_job_spec(const Field& field) {
  field.only({"template", "parallelism", "completions", "completionMode", "suspend", "managedBy", "selector",
              "activeDeadlineSeconds", "backoffLimit", "backoffLimitPerIndex", "manualSelector", "maxFailedIndexes",
              "podFailurePolicy", "podReplacementPolicy", "successPolicy", "ttlSecondsAfterFinished"});
  return {.parallelism = field["parallelism"].int32().value_or(1),
          .completions = field["completions"].int32(),
          .indexed = field["completionMode"].choice<bool>({{"NonIndexed", false}, {"Indexed", true}}).value_or(false),
          .suspend = field["suspend"].boolean().value_or(false),
          .managed_by = field["managedBy"].name(),
          .pod_template = decode_pod_template(field["template"]),
          .selector = field["selector"].optional(decode_selector)};
}

kube::JobStatus decode_job_status(const Field& field) {
  field.mostly({"conditions", "startTime", "active", "ready", "succeeded", "failed", "uncountedTerminatedPods",
                "completedIndexes", "failedIndexes"});
  return {.conditions = field["conditions"].list(decode_condition),
          .start_time = field["startTime"].time(),
          .active = field["active"].int32().value_or(0),
          .ready = field["ready"].int32().value_or(0),
          .succeeded = field["succeeded"].int32().value_or(0),
          .failed = field["failed"].int32().value_or(0),
          .uncounted_succeeded = static_cast<std::int32_t>(field["uncountedTerminatedPods"]["succeeded"].node().size()),
          .completed_indexes = field["completedIndexes"].text(),
          .failed_indexes = field["failedIndexes"].text()};
}

kube::ReplicatedJob decode_replicated_job(const Field& field) {
  const Field job = field.only({"name", "replicas", "template", "groupName", "dependsOn"})["template"];
  job.only({"metadata", "spec"});
  return {.name = field["name"].name(),
          .replicas = field["replicas"].int32().value_or(1),
          .spec = decode_job_spec(job["spec"]),
          .annotations = job["metadata"]["annotations"].annotations()};
}

kube::ReplicatedJobStatus decode_replicated_job_status(const Field& field) {
  field.mostly({"name", "active", "ready", "succeeded", "failed", "suspended"});
  return {.name = field["name"].name(),
          .active = field["active"].int32().value_or(0),
          .ready = field["ready"].int32().value_or(0),
          .succeeded = field["succeeded"].int32().value_or(0),
          .failed = field["failed"].int32().value_or(0),
          .suspended = field["suspended"].int32().value_or(0)};
}

}  // namespace

kube::Job decode_job(const Field& object, Version /*version*/) {
  kube::Job job{.metadata = decode_job_metadata(object),
                .spec = decode_job_spec(object["spec"]),
                .status = decode_job_status(object["status"])};
  const Field on_pods = object["spec"]["template"]["metadata"]["labels"][kube::kQueueNameLabel];
  if (on_pods && !job.metadata.labels.contains(kube::kQueueNameLabel) && job.metadata.owner_references.empty()) {
    on_pods.warn(code::kIgnored, "does not queue the Job from its pod template; put it in the Job's metadata.labels");
  }
  return job;
}

kube::JobSet decode_job_set(const Field& object, Version /*version*/) {
  const Field spec = object["spec"];
  const Field status = object["status"];
  spec.only({"replicatedJobs", "suspend", "managedBy", "network", "successPolicy", "failurePolicy", "startupPolicy",
             "coordinator", "ttlSecondsAfterFinished", "volumeClaimPolicies"});
  status.mostly({"conditions", "replicatedJobsStatus"});
  return {.metadata = decode_job_metadata(object),
          .spec = {.replicated_jobs = spec["replicatedJobs"].capped(18).list(decode_replicated_job),
                   .suspend = spec["suspend"].boolean().value_or(false),
                   .managed_by = spec["managedBy"].name()},
          .status = {.conditions = status["conditions"].list(decode_condition),
                     .replicated_jobs_status = status["replicatedJobsStatus"].list(decode_replicated_job_status)}};
}

}  // namespace allot::cli::detail
