// What a user asks for.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/model/domain.hpp"
#include "allot/model/time.hpp"
#include "allot/model/topology.hpp"

namespace allot {

static_assert(detail::kReadyForBraces<std::vector<ResourceAmount>, std::optional<std::int32_t>, std::optional<Time>,
                                      std::optional<Seconds>, std::optional<TopologyRequest>,
                                      std::optional<std::vector<ResourceAmount>>>);

/// Identical pods. A queue that has quota for the resource `pods` charges one for each; a request may not name it.
template <Domain D = Simple>
struct PodSet {
  std::string name = "main";
  std::int32_t count = 1;
  std::vector<ResourceAmount> requests{};   ///< Of one pod.
  std::optional<std::int32_t> min_count{};  ///< Allows partial admission, down to this size.
  typename D::Constraints constraints{};
  std::int32_t reclaimable = 0;  ///< Pods that are done, and need no quota any more.
  std::optional<TopologyRequest> topology{};
  std::optional<std::vector<ResourceAmount>> footprint{};  ///< What one pod takes of a machine. Absent: `requests`.

  bool operator==(const PodSet&) const = default;
};

/// The pods that still need quota.
template <Domain D>
[[nodiscard]] std::int32_t effective_count(const PodSet<D>& pod_set) {
  return pod_set.count - std::min(pod_set.reclaimable, pod_set.count);
}

/// Pod sets that start together or not at all.
template <Domain D = Simple>
struct Workload {
  typename D::Key key{};
  std::string queue{};  ///< The ClusterQueue. For a `Scheduler`, leave it empty to go through `local_queue`.
  std::vector<PodSet<D>> pod_sets{};
  std::int32_t priority = 0;
  std::optional<Time> created{};        ///< Its place in the queue. Absent: the time of the call.
  std::optional<Seconds> time_limit{};  ///< The maximum execution time, over all its admissions.
  /// The last tie-break, smaller first. Empty: the key if that is an integer or a string, else the order of arrival.
  std::string uid{};
  std::optional<typename D::Key> replaces{};  ///< The running slice of an elastic job that this one succeeds.

  // Only a `Scheduler` reads the fields below.
  std::string ns{};
  std::string local_queue{};
  std::string priority_class{};  ///< Later changes of this `PriorityClass` reach the workload.
  bool active = true;
  bool gated = false;          ///< Someone else keeps it out of its queue for now.
  bool misconfigured = false;  ///< It queues, but is turned away at its turn: a request above its limit, say.
  bool runs_remotely = false;  ///< Only a multi-cluster check will ever start its pods.

  bool operator==(const Workload&) const = default;
};

/// Specialise this for your own job struct, with `static Workload<D> to_workload(const Job&)`.
template <class Job>
struct WorkloadTraits;

template <Domain D>
struct WorkloadTraits<Workload<D>> {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers use the result only while they hold the job.
  static const Workload<D>& to_workload(const Workload<D>& workload) { return workload; }
};

/// A type that can stand wherever a `Workload<D>` is submitted. It is converted once.
template <class Job, class D>
concept WorkloadAdapter = requires(const Job& job) {
  { WorkloadTraits<Job>::to_workload(job) } -> std::convertible_to<const Workload<D>&>;
};

}  // namespace allot
