// What a manager cluster sees on its workers, and what it does there: docs/rules/multicluster.md 4 and 8.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/error.hpp"

namespace allot::kube {

/// One worker, with its objects of the Workload's and the job's name. Those of an unreachable worker are ignored.
template <RemoteJobAdapter J>
struct WorkerView {
  std::string name{};
  bool reachable = true;
  std::optional<Time> lost_since{};  ///< Absent: from now.
  const Workload* copy = nullptr;
  const J* job = nullptr;
};

enum class ActionKind : std::uint8_t {
  // On the manager: write the status of `workload`.
  kSetCheck = 0,  ///< The check becomes `Retry` or `Rejected`.
  kNominate = 1,
  kPlace = 2,  ///< `worker` has won: the check is `Ready`, and `clusterName` is set.
  kFinish = 3,
  // On the manager: write the status of `job`.
  kCopyJobStatus = 4,  ///< From `worker`.
  kMarkJobSuspended = 5,
  // On `worker`, with `workload`.
  kCreateCopy = 6,
  kUpdateCopy = 7,
  kDeactivateCopy = 8,  ///< A write of its status.
  kDeleteCopy = 9,
  // On `worker`, with `job`.
  kCreateJob = 10,
  kUpdateJob = 11,
  kDeleteJob = 12,
};

/// Whether the write goes to the action's worker, and not to the manager.
[[nodiscard]] constexpr bool on_worker(ActionKind kind) {
  return kind >= ActionKind::kCreateCopy && kind <= ActionKind::kDeleteJob;
}

/// One write, with the object as it is to be written or deleted.
template <RemoteJobAdapter J>
struct Action {
  ActionKind kind = ActionKind::kSetCheck;
  std::string worker{};
  std::optional<Workload> workload{};
  std::optional<J> job{};
};

template <RemoteJobAdapter J>
struct Dispatch {
  std::vector<Action<J>> actions{};  ///< In order.
  std::optional<Seconds> look_again{};
  std::optional<Time> round_start{};  ///< The dispatcher's memory. Hand it to the next pass.
  std::optional<Error> error{};       ///< The actions still stand. Try again, with a backoff.
};

namespace detail {

[[nodiscard]] inline ObjectMeta remote_metadata(const ObjectMeta& local, std::string_view origin) {
  ObjectMeta remote{.name = local.name, .ns = local.ns, .annotations = local.annotations, .labels = local.labels};
  put(remote.labels, kOriginLabel, origin);
  return remote;
}

[[nodiscard]] inline Workload remote_copy(const Workload& workload, std::string_view origin) {
  Workload copy{.metadata = remote_metadata(workload.metadata, origin), .spec = workload.spec};
  drop(copy.metadata.labels, kJobUidLabel);
  return copy;
}

template <RemoteJobAdapter J>
[[nodiscard]] J remote_job(J job, const Workload& workload, std::string_view origin) {
  using Traits = JobTraits<J>;
  ObjectMeta& metadata = Traits::metadata(job);
  metadata = remote_metadata(metadata, origin);
  put(metadata.annotations, kPrebuiltWorkloadAnnotation, workload.metadata.name);
  Traits::managed_by(job).clear();
  Traits::status(job) = {};
  if constexpr (detail::PreparesRemote<J>) Traits::prepare_remote(job);
  return job;
}

}  // namespace detail

/// Whether a copy on a worker should be deleted, with its job. `original` is the manager's Workload of its name, or
/// null.
[[nodiscard]] inline bool is_leftover(const Workload& copy, const Workload* original,
                                      const MultiKueueSettings& settings) {
  return value_of(copy.metadata.labels, kOriginLabel) == settings.origin &&
         (original == nullptr || original->metadata.deletion_timestamp);
}

}  // namespace allot::kube
