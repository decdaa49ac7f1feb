// A job of any kind as one plain value, so that what handles jobs is written and compiled once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/training.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/detail/runtime.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube {

/// A field that an update may not change.
struct FixedField {
  std::string path{};
  std::string value{};         ///< Opaque. A change from or to an empty one is allowed.
  bool while_running = false;  ///< It may change while the job is suspended.

  friend bool operator==(const FixedField&, const FixedField&) = default;
};

/// What Kueue reads of an object of any kind in `kJobKinds`, or of any `JobAdapter`. `to_any` makes one. It has at
/// most one Workload; an object that leads to several has `children_of`.
struct AnyJob {
  ObjectMeta metadata{};
  std::string api_version{};
  std::string kind{};
  JobStyle style = JobStyle::kSuspended;
  Elasticity elasticity = Elasticity::kNone;
  std::string controller{};  ///< As in `JobKind`.
  std::string managed_by{};
  bool suspended = false;  ///< For a pod, gated. For a kind that only has gated pods, none of them is ready.
  std::vector<PodSet> pod_sets{};
  std::vector<std::int32_t> parallelism{};         ///< For each pod set of a Job or JobSet: that of its Jobs.
  std::vector<std::optional<Minimum>> minimums{};  ///< For each pod set, or empty.
  bool minimums_are_improved = false;              ///< They need `Improvements::shrink_several_pod_sets`.
  std::string priority_class{};                    ///< A PriorityClass that outranks those of its pods.
  Progress progress{};
  std::vector<Error> refusals{};            ///< By the rules of its kind.
  std::vector<Error> refusals_if_queued{};  ///< By those that only hold if it asks for a queue.
  std::vector<FixedField> fixed{};

  std::optional<PodState> pod{};                   ///< For a Pod.
  std::optional<RuntimeUse> runtime{};             ///< For a TrainJob, until `resolve_runtime`.
  std::vector<ReplicatedJobStatus> jobs_status{};  ///< The same.
  std::vector<AnyJob> child{};                     ///< For a parent: the one model of its children.
  std::int32_t replicas = 0;                       ///< How many of them it makes.

  friend bool operator==(const AnyJob&, const AnyJob&) = default;
};

/// Gives a TrainJob its pod sets, and completes its progress. Fails with `kNotFound` while its runtime is missing. It
/// does nothing to another kind, and every function that takes a catalog does it by itself.
inline Result<> resolve_runtime(AnyJob& job, const Catalog& catalog) {
  if (!job.runtime) return {};
  Result<std::vector<RuntimeJob>> jobs = detail::runtime_jobs(*job.runtime, job.metadata.ns, catalog);
  if (!jobs) return jobs.error();
  const auto replicas = [](const RuntimeJob& of) { return detail::Replicas{of.name, of.replicas, of.parallelism}; };
  detail::count_replicas(*jobs, replicas, job.jobs_status, job.progress);
  detail::Report report;
  for (RuntimeJob& replicated : *jobs) {
    detail::check_topology_annotations(report, "spec.runtimeRef", replicated.pod_template.annotations,
                                       replicas(replicated).pods());
    job.pod_sets.push_back(detail::replicated_pod_set(replicas(replicated), std::move(replicated.pod_template)));
  }
  report.add(job.refusals);
  job.refusals = std::move(report).errors();
  job.runtime.reset();
  return {};
}

template <>
struct JobTraits<AnyJob> {
  static JobKind kind(const AnyJob& job) {
    return {.api_version = job.api_version,
            .kind = job.kind,
            .controller = job.controller,
            .style = job.style,
            .elasticity = job.elasticity};
  }

  static auto& metadata(auto& job) { return job.metadata; }
  static auto& managed_by(auto& job) { return job.managed_by; }
  static auto& status(auto& job) { return job.progress; }
  static std::vector<PodSet> pod_sets(const AnyJob& job) { return job.pod_sets; }
  static PodTemplate& pod_template(AnyJob& job, std::size_t index) { return job.pod_sets[index].pod_template; }
  static bool suspended(const AnyJob& job) { return job.suspended; }
  static void set_suspended(AnyJob& job, bool value) { job.suspended = value; }
  static Progress progress(const AnyJob& job) { return job.progress; }
  static std::string_view priority_class(const AnyJob& job) { return job.priority_class; }

  static std::optional<Minimum> minimum(const AnyJob& job, std::size_t index, const Improvements& improvements) {
    const bool allowed = !job.minimums_are_improved || improvements.shrink_several_pod_sets;
    return allowed && index < job.minimums.size() ? job.minimums[index] : std::nullopt;
  }
  static void resize(AnyJob& job, std::size_t index, std::int32_t count) {
    PodSet& pod_set = job.pod_sets[index];
    pod_set.count = count;
    if (index >= job.parallelism.size()) return;
    const std::int32_t jobs = pod_set.topology_request ? pod_set.topology_request->sub_group_count.value_or(1) : 1;
    job.parallelism[index] = count / std::max(jobs, 1);
  }

  static std::vector<Error> validate(const AnyJob* before, const AnyJob& job, const Improvements& /*improvements*/) {
    std::vector<Error> errors = job.refusals;
    if (before == nullptr) return errors;
    for (const FixedField& was : before->fixed) {
      const auto now = std::ranges::find(job.fixed, was.path, &FixedField::path);
      if (now == job.fixed.end() || now->value == was.value || now->value.empty() || was.value.empty()) continue;
      if (was.while_running && before->suspended) continue;
      errors.push_back({ErrorCode::kWrongState, was.path,
                        was.while_running ? "cannot change while the job runs; suspend it first"
                                          : detail::concat("cannot change; create the ", job.kind, " again")});
    }
    return errors;
  }
  static std::vector<Error> validate_queued(const AnyJob& job) { return job.refusals_if_queued; }

  // See `detail::Completes`.
  static bool is_complete(const AnyJob& job) { return !job.runtime; }
  static Result<> complete(AnyJob& job, const Catalog& catalog) { return resolve_runtime(job, catalog); }
};
static_assert(RemoteJobAdapter<AnyJob>);

namespace detail {

[[nodiscard]] inline AnyJob blank_job(const JobKind& kind, ObjectMeta metadata) {
  return {.metadata = std::move(metadata),
          .api_version = std::string(kind.api_version),
          .kind = std::string(kind.kind),
          .style = kind.style,
          .elasticity = kind.elasticity,
          .controller = std::string(kind.controller)};
}

/// Opaque: what the containers ask for. The server fills in other fields, so those of a manifest and of a dump differ.
[[nodiscard]] inline std::string resources_text(const PodSpec& pod) {
  std::string text;
  for (const std::vector<Container>* containers : {&pod.init_containers, &pod.containers}) {
    for (const Container& container : *containers) {
      for (const ResourceList* list : {&container.resources.requests, &container.resources.limits}) {
        for (const auto& [name, quantity] : *list) text += concat(name, "=", quantity.to_amount(name), ",");
        text += ';';
      }
    }
    text += '|';
  }
  return text;
}

template <JobAdapter J>
void copy_minimums(const J& job, AnyJob& any) {
  Improvements improved;
  improved.shrink_several_pod_sets = true;
  for (std::size_t index = 0; index < any.pod_sets.size(); ++index) {
    const std::optional<Minimum> minimum = JobTraits<J>::minimum(job, index, improved);
    if (!minimum) continue;
    any.minimums.resize(any.pod_sets.size());
    any.minimums[index] = minimum;
    any.minimums_are_improved |= !JobTraits<J>::minimum(job, index, Improvements());
  }
}

}  // namespace detail

/// The improvements bear only on which jobs are refused. Traits may add to the result in
/// `void describe(const J&, AnyJob&)`.
template <JobAdapter J>
[[nodiscard]] AnyJob to_any(const J& job, const Improvements& improvements = {}) {
  using Traits = JobTraits<J>;
  AnyJob any = detail::blank_job(job_kind_of(job), Traits::metadata(job));
  any.suspended = Traits::suspended(job);
  any.pod_sets = Traits::pod_sets(job);
  any.progress = Traits::progress(job);
  if constexpr (RemoteJobAdapter<J>) any.managed_by = Traits::managed_by(job);
  if constexpr (detail::Shrinks<J>) detail::copy_minimums(job, any);
  if constexpr (detail::HasPriorityClass<J>) any.priority_class = Traits::priority_class(job);
  if constexpr (detail::Validates<J>) {
    // A job that runs in a cluster is no new one: partial admission may have lowered its size to the minimum.
    const bool runs = !any.metadata.uid.empty() && !any.suspended;
    any.refusals = Traits::validate(runs ? &job : nullptr, job, improvements);
  }
  if constexpr (detail::ValidatesQueued<J>) any.refusals_if_queued = Traits::validate_queued(job);
  if constexpr (requires { Traits::describe(job, any); }) Traits::describe(job, any);
  return any;
}

[[nodiscard]] inline AnyJob to_any(const AnyJob& job, const Improvements& /*improvements*/ = {}) { return job; }

}  // namespace allot::kube
