// The Workload of a job: docs/rules/jobs.md 3 and 9.1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/catalog.hpp"
#include "allot/kube/convert.hpp"
#include "allot/kube/detail/sha1.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"
#include "allot/kube/multikueue/managed_by.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/model/error.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::string_view kGroupWorkloadAnnotation = "kueue.x-k8s.io/is-group-workload";

/// A variable that is listed twice keeps its first place and its last definition.
inline void merge_repeats(std::vector<EnvVar>& env) {
  if (env.size() < 2) return;
  std::map<std::string_view, std::size_t> places;
  std::vector<EnvVar> merged;
  for (const EnvVar& variable : env) {
    const auto [place, is_new] = places.try_emplace(variable.name, merged.size());
    (is_new ? merged.emplace_back() : merged[place->second]) = variable;
  }
  env = std::move(merged);
}

template <JobAdapter J>
[[nodiscard]] std::optional<Minimum> minimum_of(const J& job, std::size_t index, const Catalog& catalog) {
  if constexpr (Shrinks<J>) {
    if (!catalog.configuration().gates.partial_admission) return std::nullopt;
    return JobTraits<J>::minimum(job, index, catalog.configuration().improvements);
  } else {
    return std::nullopt;
  }
}

template <JobAdapter J>
[[nodiscard]] std::vector<PodSet> pod_sets_of(const J& job, const Catalog& catalog) {
  std::vector<PodSet> pod_sets = JobTraits<J>::pod_sets(job);
  for (std::size_t index = 0; index < pod_sets.size(); ++index) {
    PodSet& pod_set = pod_sets[index];
    if (const std::optional<Minimum> minimum = minimum_of(job, index, catalog)) pod_set.min_count = minimum->count;
    read_topology(pod_set.pod_template.annotations, pod_set.topology_request);
    if (!catalog.configuration().gates.topology_aware_scheduling) pod_set.topology_request.reset();
    for (Container& container : pod_set.pod_template.spec.containers) merge_repeats(container.env);
    for (Container& container : pod_set.pod_template.spec.init_containers) merge_repeats(container.env);
  }
  return pod_sets;
}

/// A time that does not fit 32 bits is no limit.
[[nodiscard]] inline std::optional<std::int32_t> time_limit_of(const ObjectMeta& job) {
  const std::optional<std::int64_t> seconds = parse_integer(value_of(job.labels, kMaxExecTimeLabel));
  return seconds && *seconds == clamp32(*seconds) ? std::optional(clamp32(*seconds)) : std::nullopt;
}

template <JobAdapter J>
[[nodiscard]] std::string_view priority_class_of(const J& job) {
  if constexpr (HasPriorityClass<J>) {
    return JobTraits<J>::priority_class(job);
  } else {
    return {};
  }
}

/// docs/rules/jobs.md 3.2. `pod_class` outranks the classes of the pod sets.
inline Result<> set_priority(WorkloadSpec& spec, const ObjectMeta& job, std::string_view pod_class,
                             const Catalog& catalog) {
  const auto use = [&spec](PriorityClassKind kind, const auto& found) -> Result<> {
    spec.priority_class_ref = PriorityClassRef{kind, found.metadata.name};
    spec.priority = found.value;
    return {};
  };
  if (const std::string_view name = value_of(job.labels, kPriorityClassLabel); !name.empty()) {
    if (const auto* found = catalog.find<WorkloadPriorityClass>(name)) {
      return use(PriorityClassKind::kWorkloadPriorityClass, *found);
    }
    return Error{ErrorCode::kNotFound, Path("metadata.labels")[kPriorityClassLabel].text(),
                 concat("is ", quote(name), "; expected the name of a WorkloadPriorityClass that exists")};
  }
  for (const PodSet& pod_set : spec.pod_sets) {
    if (pod_class.empty()) pod_class = pod_set.pod_template.spec.priority_class_name;
  }
  if (!pod_class.empty()) {
    if (const auto* found = catalog.find<PriorityClass>(pod_class))
      return use(PriorityClassKind::kPriorityClass, *found);
    return Error{ErrorCode::kNotFound, "priorityClassName",
                 concat("is ", quote(pod_class), "; expected the name of a PriorityClass that exists")};
  }
  if (const PriorityClass* found = CatalogAccess::default_priority_class(catalog)) {
    return use(PriorityClassKind::kPriorityClass, *found);
  }
  spec.priority_class_ref.reset();
  spec.priority = 0;
  return {};
}

inline void copy_metadata(const ObjectMeta& job, const Catalog& catalog, ObjectMeta& workload) {
  workload.ns = job.ns;
  for (const std::string& key : catalog.configuration().label_keys_to_copy) {
    if (const auto found = job.labels.find(key); found != job.labels.end()) workload.labels.insert(*found);
  }
  if (is_label_value(job.uid)) put(workload.labels, kJobUidLabel, job.uid);
  for (const auto& [key, value] : job.annotations) {
    if (key.starts_with("provreq.kueue.x-k8s.io/") || (key == kAdmissionGatesAnnotation && !value.empty())) {
      workload.annotations.emplace(key, value);
    }
  }
}

/// All that a Workload with its pod sets takes from the job's metadata.
inline Result<> fill_from(const ObjectMeta& job, std::string_view pod_class, const Catalog& catalog,
                          Workload& workload) {
  workload.spec.queue_name = value_of(job.labels, kQueueNameLabel);
  workload.spec.maximum_execution_time_seconds = time_limit_of(job);
  copy_metadata(job, catalog, workload.metadata);
  return set_priority(workload.spec, job, pod_class, catalog);
}

/// The name that all slices of one job share.
[[nodiscard]] inline std::string_view slice_name(const ObjectMeta& slice) {
  const std::string_view name = value_of(slice.annotations, kSliceNameAnnotation);
  return name.empty() ? slice.name : name;
}

template <JobAdapter J>
[[nodiscard]] OwnerReference reference_to(const J& job) {
  const ObjectMeta& metadata = JobTraits<J>::metadata(job);
  const JobKind kind = job_kind_of(job);
  const bool serving = kind.style == JobStyle::kServing;
  // A replica of a LeaderWorkerSet is no object, so the set owns its Workload.
  const OwnerReference* set = serving ? controller_of(metadata) : nullptr;
  const std::string& name = set != nullptr && is_kind(*set, kind) ? set->name : metadata.name;
  return {std::string(kind.api_version), std::string(kind.kind), name, metadata.uid, !serving};
}

/// `make_workload` for a caller that has no use for Kueue's name, whose digest is half of the cost.
template <JobAdapter J>
[[nodiscard]] Result<Workload> make_named_workload(const std::string& name, const J& job, const Catalog& catalog,
                                                   const Workload* replaced = nullptr) {
  if constexpr (Completes<J>) {
    if (!JobTraits<J>::is_complete(job)) {
      J whole = job;
      if (const Result<> done = JobTraits<J>::complete(whole, catalog); !done) return done.error();
      return make_named_workload(name, whole, catalog, replaced);
    }
  }
  Workload workload{.metadata = {.name = name, .owner_references = {reference_to(job)}},
                    .spec = {.pod_sets = pod_sets_of(job, catalog)}};
  const Result<> filled = fill_from(JobTraits<J>::metadata(job), priority_class_of(job), catalog, workload);
  if (!filled) return filled.error();
  if (job_kind_of(job).style == JobStyle::kServing)
    put(workload.metadata.annotations, kGroupWorkloadAnnotation, "true");
  if (is_elastic_job(job)) {
    Labels& annotations = workload.metadata.annotations;
    put(annotations, kElasticAnnotation, "true");
    put(annotations, kSliceNameAnnotation, slice_name((replaced != nullptr ? *replaced : workload).metadata));
    if (replaced != nullptr) put(annotations, kReplacementForAnnotation, key_of(replaced->metadata));
  }
  return workload;
}

}  // namespace detail

/// The name that Kueue gives the job's Workload. For an elastic job it changes with `metadata.generation`.
template <JobAdapter J>
[[nodiscard]] std::string workload_name(const J& job) {
  const ObjectMeta& metadata = JobTraits<J>::metadata(job);
  const JobKind kind = job_kind_of(job);
  std::string identity =
      detail::concat(kind.kind, "\n", detail::group_of(kind.api_version), "\n", metadata.name, "\n", metadata.uid);
  if (is_elastic_job(job)) identity += detail::concat("\n", metadata.generation);
  const std::string prefix = detail::concat(detail::lower_case(kind.kind), "-", metadata.name).substr(0, 247);
  return detail::concat(prefix, "-", detail::sha1_prefix(std::move(identity)));
}

/// Fails with `kNotFound` while its priority class or its runtime does not exist. `replaced` is the slice that an
/// elastic job outgrows. A valid job can have an invalid Workload, so `validate` the result.
template <JobAdapter J>
[[nodiscard]] Result<Workload> make_workload(const J& job, const Catalog& catalog, const Workload* replaced = nullptr) {
  return detail::make_named_workload(workload_name(job), job, catalog, replaced);
}

/// Like `to_model(workload, catalog)`, with what only the job knows: `runs_remotely`, and whether it is on hold.
template <JobAdapter J>
[[nodiscard]] allot::Workload<Domain> to_model(const J& job, const Workload& workload, const Catalog& catalog) {
  allot::Workload<Domain> result = to_model(workload, catalog);
  result.runs_remotely = detail::may_be_dispatched(job, catalog);
  result.gated |= JobTraits<J>::progress(job).on_hold;
  return result;
}

}  // namespace allot::kube
