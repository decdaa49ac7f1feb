// What makes a type of job queueable. docs/jobs.md has an example.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/names.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/reasons.hpp"
#include "allot/model/status.hpp"

namespace allot::kube {

/// docs/rules/jobs.md 8.
struct Progress {
  bool active = false;  ///< Some of its pods still exist.
  bool pods_ready = false;
  std::optional<FinishReason> finished{};
  std::vector<PodSetCount> reclaimable{};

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
///   null at creation;
/// - the last word on a stop: `void on_stop(const J& before, J&, const Workload*)`;
/// - several clusters: see `RemoteJobAdapter`.
template <class J>
struct JobTraits {};

// Each member is a requirement of its own, so that the compiler names the one that is missing.
template <class J>
concept JobAdapter =
    std::copyable<J> && std::equality_comparable<J> && requires(J& job, const J& seen, std::size_t index) {
      { JobTraits<J>::kApiVersion } -> std::convertible_to<std::string_view>;
      { JobTraits<J>::kKind } -> std::convertible_to<std::string_view>;
      { JobTraits<J>::metadata(job) } -> std::same_as<ObjectMeta&>;
      { JobTraits<J>::metadata(seen) } -> std::same_as<const ObjectMeta&>;
      { JobTraits<J>::pod_sets(seen) } -> std::same_as<std::vector<PodSet>>;
      { JobTraits<J>::pod_template(job, index) } -> std::same_as<PodTemplate&>;
      { JobTraits<J>::suspended(seen) } -> std::same_as<bool>;
      { JobTraits<J>::set_suspended(job, true) };
      { JobTraits<J>::progress(seen) } -> std::same_as<Progress>;
    };

/// A job that can run on another cluster. `kController` is the `managedBy` of its own controller. It may add:
///
/// - `void prepare_remote(J&)`, to drop from the remote job what only the manager's cluster can have set;
/// - `bool defer_status(J&, const J& remote, Time now)`, to put off taking the remote job's status.
template <class J>
concept RemoteJobAdapter = JobAdapter<J> && requires(J& job, const J& seen) {
  { JobTraits<J>::kController } -> std::convertible_to<std::string_view>;
  { JobTraits<J>::managed_by(job) } -> std::same_as<std::string&>;
  { JobTraits<J>::managed_by(seen) } -> std::same_as<const std::string&>;
  JobTraits<J>::status(job) = JobTraits<J>::status(seen);
  JobTraits<J>::status(job) = {};
};

namespace detail {

template <class J>
concept ElasticJob = requires(J& job) { JobTraits<J>::parallelism(job); };

template <JobAdapter J>
[[nodiscard]] bool scales(const J& job) {
  return ElasticJob<J> && is_elastic(JobTraits<J>::metadata(job));
}

[[nodiscard]] constexpr std::string_view group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? std::string_view() : api_version.substr(0, slash);
}

template <JobAdapter J>
[[nodiscard]] bool is_kind(const OwnerReference& owner) {
  return owner.kind == JobTraits<J>::kKind && group_of(owner.api_version) == group_of(JobTraits<J>::kApiVersion);
}

[[nodiscard]] inline std::string_view prebuilt_name(const ObjectMeta& metadata) {
  const std::string_view name = value_of(metadata.annotations, kPrebuiltWorkloadAnnotation);
  return name.empty() ? value_of(metadata.labels, kPrebuiltWorkloadAnnotation) : name;
}

inline void put(Labels& labels, std::string_view key, std::string_view value) {
  labels.insert_or_assign(std::string(key), std::string(value));
}

inline void drop(Labels& labels, std::string_view key) {
  if (const auto found = labels.find(key); found != labels.end()) labels.erase(found);
}

}  // namespace detail
}  // namespace allot::kube
