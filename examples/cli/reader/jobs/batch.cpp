// A Job, a JobSet and a CronJob.
#include <algorithm>
#include <iterator>

#include "allot/kube/api/names.hpp"
#include "allot/kube/jobs/kinds/batch_job.hpp"
#include "allot/kube/jobs/kinds/cron_job.hpp"
#include "allot/kube/jobs/kinds/job_set.hpp"
#include "allot/kube/validate/core.hpp"

#include "reader/jobs/parts.hpp"

namespace allot::cli::detail {
namespace {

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

// What the API server demands, though a decision can be made without it.
void check_required_in_job(const Field& spec) {
  const Field containers = spec.required("template", "a pod template")["spec"].required("containers", "at least one");
  if (containers && containers.node().size() == 0) containers.refuse(code::kInvalidValue, "at least one container");
  for (const std::string_view key : {"parallelism", "completions"}) (void)decode_count(spec[key], 0);
}

void round_to_thousandths(kube::ResourceList& list) {
  for (const auto& [name, quantity] : list) {
    const Amount thousandths = quantity.to_amount("cpu");
    const kube::Quantity rounded = kube::Quantity::from_amount("cpu", thousandths);
    if (thousandths > 0 && thousandths < kUnlimited && rounded != quantity) list[name] = rounded;
  }
}

// The defaults that Kubernetes derives from other fields when it stores a Job: docs/rules/jobs.md 2.
void derive_job_defaults(kube::Job& job, const Field& spec) {
  if (!spec["parallelism"] && !job.spec.completions) job.spec.completions = 1;
  kube::PodTemplate& pod = job.spec.pod_template;
  for (std::vector<kube::Container>* containers : {&pod.spec.containers, &pod.spec.init_containers}) {
    for (kube::Container& container : *containers) {
      round_to_thousandths(container.resources.requests);
      round_to_thousandths(container.resources.limits);
    }
  }
  if (job.metadata.labels.empty()) job.metadata.labels = pod.labels;
  const Field on_pods = spec["template"]["metadata"]["labels"][kube::kQueueNameLabel];
  if (on_pods && !job.metadata.labels.contains(kube::kQueueNameLabel) && job.metadata.owner_references.empty()) {
    on_pods.warn(code::kIgnored,
                 "does not queue a Job that has labels of its own; put it in the Job's metadata.labels");
  }
}

}  // namespace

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

std::vector<kube::ReplicatedJob> decode_replicated_jobs(const Field& list) {
  return list.capped(18).list(decode_replicated_job);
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

kube::Job decode_job(const Field& object, Version /*version*/) {
  return {.metadata = decode_job_metadata(object),
          .spec = decode_job_spec(object["spec"]),
          .status = decode_job_status(object["status"])};
}

kube::JobSet decode_job_set(const Field& object, Version /*version*/) {
  const Field spec = object["spec"];
  const Field status = object["status"];
  spec.only({"replicatedJobs", "suspend", "managedBy", "network", "successPolicy", "failurePolicy", "startupPolicy",
             "coordinator", "ttlSecondsAfterFinished", "volumeClaimPolicies"});
  status.mostly({"conditions", "replicatedJobsStatus"});
  return {.metadata = decode_job_metadata(object),
          .spec = {.replicated_jobs = decode_replicated_jobs(spec["replicatedJobs"]),
                   .suspend = spec["suspend"].boolean().value_or(false),
                   .managed_by = spec["managedBy"].name()},
          .status = {.conditions = status["conditions"].list(decode_condition),
                     .replicated_jobs_status = status["replicatedJobsStatus"].list(decode_replicated_job_status)}};
}

kube::AnyJob decode_batch_job(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  kube::Job job = decode_job(object, {});
  derive_job_defaults(job, object["spec"]);
  check_required_in_job(object["spec"]);
  kube::AnyJob any = kube::to_any(job, improvements);
  // What a server has stored has passed its rules, which a later Kubernetes may have widened.
  if (job.metadata.uid.empty()) std::ranges::move(kube::validate_core(job), std::back_inserter(any.refusals));
  return any;
}

kube::AnyJob decode_any_job_set(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  const kube::JobSet set = decode_job_set(object, {});
  object["spec"]["replicatedJobs"].capped(18).for_items([](const Field& job) {
    check_required_in_job(job.required("template", "a Job template")["spec"]);
    (void)decode_count(job["replicas"], 1);
  });
  return kube::to_any(set, improvements);
}

kube::AnyJob decode_cron_job(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  const Field job = object["spec"].mostly({"jobTemplate", "suspend"})["jobTemplate"];
  kube::CronJob cron{.metadata = decode_envelope(object, Scope::kNamespace),
                     .suspend = object["spec"]["suspend"].boolean().value_or(false),
                     .job_template = {.metadata = {.annotations = job["metadata"]["annotations"].annotations(),
                                                   .labels = job["metadata"]["labels"].labels()},
                                      .spec = decode_job_spec(job["spec"])}};
  derive_job_defaults(cron.job_template, job["spec"]);
  const Field own = object["metadata"]["labels"][kube::kQueueNameLabel];
  if (own && !cron.job_template.metadata.labels.contains(kube::kQueueNameLabel)) {
    own.warn(code::kIgnored, "does not queue the Jobs of a CronJob; put it in spec.jobTemplate.metadata.labels");
  }
  return kube::to_any(cron, improvements);
}

}  // namespace allot::cli::detail
