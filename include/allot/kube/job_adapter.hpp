// What makes a type of job queueable. docs/jobs.md has an example.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/api/job_kinds.hpp"
#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/names.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/error.hpp"
#include "allot/model/options.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/status.hpp"

namespace allot::kube {

/// docs/rules/jobs.md 8.
struct Progress {
  bool active = false;  ///< Some of its pods still exist.
  bool pods_ready = false;
  std::optional<FinishReason> finished{};
  std::vector<PodSetCount> reclaimable{};
  bool on_hold = false;  ///< It is to hold no quota for now, though it has not finished.

  friend bool operator==(const Progress&, const Progress&) = default;
};

/// How far a pod set may shrink.
struct Minimum {
  std::int32_t count = 1;
  std::int32_t step = 1;  ///< The job can only run multiples of this. An admitted count is rounded down to one.

  friend bool operator==(const Minimum&, const Minimum&) = default;
};

/// Specialise this with the static members that `JobAdapter` names. These may be added, where `index` is a pod set's:
///
/// - partial admission: `std::optional<Minimum> minimum(const J&, std::size_t index, const Improvements&)` and
///   `void resize(J&, std::size_t index, std::int32_t count)`;
/// - elastic scaling: `std::int32_t& parallelism(J&)`, also for a const job;
/// - rules of its own: `std::vector<Error> validate(const J* before, const J&, const Improvements&)`, where `before` is
///   null at creation, and `std::vector<Error> validate_queued(const J&)` for those that only hold if it is queued;
/// - a PriorityClass that outranks those of its pods: `std::string_view priority_class(const J&)`;
/// - the last word on a stop: `void on_stop(const J& before, J&, const Workload*)`;
/// - a type that stands for several kinds: `JobKind kind(const J&)`, in place of the constants;
/// - several clusters: see `RemoteJobAdapter`.
template <class J>
struct JobTraits {};

namespace detail {

/// In a class that derives from this and from some traits, a name that both have is ambiguous. That finds a member
/// whatever its signature, so that a wrong one is an error and is not passed over.
struct OptionalMembers {
  int minimum, resize, parallelism, validate, validate_queued, priority_class, on_stop, kind, managed_by,
      prepare_remote, defer_status;
};

template <class J>
struct Absent : JobTraits<J>, OptionalMembers {};

template <class J>
concept HasKind = requires(const J& seen) {
  { JobTraits<J>::kind(seen) } -> std::convertible_to<JobKind>;
};

template <class J>
concept HasConstants = requires {
  { JobTraits<J>::kApiVersion } -> std::convertible_to<std::string_view>;
  { JobTraits<J>::kKind } -> std::convertible_to<std::string_view>;
};

template <class J>
concept Shrinks = requires(J& job, const J& seen, std::size_t index, const Improvements& improvements) {
  { JobTraits<J>::minimum(seen, index, improvements) } -> std::convertible_to<std::optional<Minimum>>;
  JobTraits<J>::resize(job, index, std::int32_t());
};

template <class J>
concept HasParallelism = requires(J& job, const J& seen) {
  { JobTraits<J>::parallelism(job) } -> std::same_as<std::int32_t&>;
  { JobTraits<J>::parallelism(seen) } -> std::convertible_to<std::int32_t>;
};

template <class J>
concept Validates = requires(const J& seen, const Improvements& improvements) {
  { JobTraits<J>::validate(&seen, seen, improvements) } -> std::convertible_to<std::vector<Error>>;
};

template <class J>
concept ValidatesQueued = requires(const J& seen) {
  { JobTraits<J>::validate_queued(seen) } -> std::convertible_to<std::vector<Error>>;
};

template <class J>
concept HasPriorityClass = requires(const J& seen) {
  { JobTraits<J>::priority_class(seen) } -> std::same_as<std::string_view>;
};

template <class J>
concept HearsOfStop =
    requires(J& job, const J& seen, const Workload* workload) { JobTraits<J>::on_stop(seen, job, workload); };

template <class J>
concept HasController = HasKind<J> || requires {
  { JobTraits<J>::kController } -> std::convertible_to<std::string_view>;
};

template <class J>
concept RunsRemotely = HasController<J> && requires(J& job, const J& seen) {
  { JobTraits<J>::managed_by(job) } -> std::same_as<std::string&>;
  { JobTraits<J>::managed_by(seen) } -> std::same_as<const std::string&>;
  JobTraits<J>::status(job) = JobTraits<J>::status(seen);
  JobTraits<J>::status(job) = {};
};

template <class J>
concept PreparesRemote = requires(J& job) { JobTraits<J>::prepare_remote(job); };

template <class J>
concept DefersStatus = requires(J& job, const J& seen) {
  { JobTraits<J>::defer_status(job, seen, Time()) } -> std::same_as<bool>;
};

// clang-format off
template <class J>
concept OptionalMembersFit =
    (Shrinks<J> || requires { &Absent<J>::minimum; &Absent<J>::resize; }) &&
    (HasParallelism<J> || requires { &Absent<J>::parallelism; }) &&
    (Validates<J> || requires { &Absent<J>::validate; }) &&
    (ValidatesQueued<J> || requires { &Absent<J>::validate_queued; }) &&
    (HasPriorityClass<J> || requires { &Absent<J>::priority_class; }) &&
    (HearsOfStop<J> || requires { &Absent<J>::on_stop; }) &&
    (HasKind<J> || requires { &Absent<J>::kind; }) &&
    (RunsRemotely<J> || requires { &Absent<J>::managed_by; }) &&
    (PreparesRemote<J> || requires { &Absent<J>::prepare_remote; }) &&
    (DefersStatus<J> || requires { &Absent<J>::defer_status; });
// clang-format on

}  // namespace detail

// Each member is a requirement of its own, so that the compiler names the one that is missing.
template <class J>
concept JobAdapter =
    std::copyable<J> && std::equality_comparable<J> && (detail::HasConstants<J> || detail::HasKind<J>) &&
    requires(J& job, const J& seen, std::size_t index) {
      { JobTraits<J>::metadata(job) } -> std::same_as<ObjectMeta&>;
      { JobTraits<J>::metadata(seen) } -> std::same_as<const ObjectMeta&>;
      { JobTraits<J>::pod_sets(seen) } -> std::same_as<std::vector<PodSet>>;
      { JobTraits<J>::pod_template(job, index) } -> std::same_as<PodTemplate&>;
      { JobTraits<J>::suspended(seen) } -> std::same_as<bool>;
      { JobTraits<J>::set_suspended(job, true) };
      { JobTraits<J>::progress(seen) } -> std::same_as<Progress>;
    } && detail::OptionalMembersFit<J>;

/// A job that can run on another cluster. Its traits have `kController`, the `managedBy` of its own controller, and
/// `managed_by` and `status`, which return references. They may add:
///
/// - `void prepare_remote(J&)`, to drop from the remote job what only the manager's cluster can have set;
/// - `bool defer_status(J&, const J& remote, Time now)`, to put off taking the remote job's status.
template <class J>
concept RemoteJobAdapter = JobAdapter<J> && detail::RunsRemotely<J>;

/// Its views last as long as the job.
template <JobAdapter J>
[[nodiscard]] JobKind job_kind_of(const J& job) {
  using Traits = JobTraits<J>;
  if constexpr (detail::HasKind<J>) {
    return Traits::kind(job);
  } else {
    JobKind kind{.api_version = Traits::kApiVersion, .kind = Traits::kKind};
    if constexpr (RemoteJobAdapter<J>) kind.controller = Traits::kController;
    if constexpr (detail::HasParallelism<J>) kind.elasticity = Elasticity::kGatesPods;
    return kind;
  }
}

/// Whether the job asks to be elastic, and its kind can be.
template <JobAdapter J>
[[nodiscard]] bool is_elastic_job(const J& job) {
  return is_elastic(JobTraits<J>::metadata(job)) && job_kind_of(job).elasticity != Elasticity::kNone;
}

namespace detail {

[[nodiscard]] inline bool is_kind(const OwnerReference& owner, const JobKind& kind) {
  return owner.kind == kind.kind && group_of(owner.api_version) == group_of(kind.api_version);
}

/// A job whose pod sets come from an object in the catalog has `bool is_complete(const J&)` and
/// `Result<> complete(J&, const Catalog&)`.
template <class J>
concept Completes = requires(const J& seen) { JobTraits<J>::is_complete(seen); };

[[nodiscard]] inline std::string_view annotation_or_label(const ObjectMeta& metadata, std::string_view key) {
  const std::string_view value = value_of(metadata.annotations, key);
  return value.empty() ? value_of(metadata.labels, key) : value;
}

[[nodiscard]] inline std::string_view prebuilt_name(const ObjectMeta& metadata) {
  return annotation_or_label(metadata, kPrebuiltWorkloadAnnotation);
}

inline void refuse_prebuilt(Report& report, const ObjectMeta& metadata) {
  if (prebuilt_name(metadata).empty()) return;
  report.fail("metadata", "has ", kPrebuiltWorkloadAnnotation, ", but this kind cannot adopt a Workload; remove it");
}

inline void put(Labels& labels, std::string_view key, std::string_view value) {
  labels.insert_or_assign(std::string(key), std::string(value));
}

inline void drop(Labels& labels, std::string_view key) {
  if (const auto found = labels.find(key); found != labels.end()) labels.erase(found);
}

inline void add_gate(std::vector<std::string>& gates, std::string_view gate) {
  if (std::ranges::find(gates, gate) == gates.end()) gates.emplace_back(gate);
}

/// By the first of two conditions that is true.
[[nodiscard]] inline std::optional<FinishReason> first_end(const std::vector<Condition>& conditions,
                                                           std::string_view succeeded) {
  for (const Condition& condition : conditions) {
    if (condition.status != ConditionStatus::kTrue) continue;
    if (condition.type == succeeded) return FinishReason::kSucceeded;
    if (condition.type == "Failed") return FinishReason::kFailed;
  }
  return std::nullopt;
}

}  // namespace detail
}  // namespace allot::kube
