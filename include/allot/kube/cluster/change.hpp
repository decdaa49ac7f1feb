// What goes into a `Cluster`, and what it has to say about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/packed.hpp"
#include "allot/model/error.hpp"
#include "allot/model/time.hpp"

namespace allot::kube {

/// A number of the caller's choice that says where an object came from.
using Origin = std::uint32_t;

struct Change {
  PackedObject object{};
  bool erased = false;  ///< Then only its kind and name are read.
  /// Its place in the queue, if it is new. Absent: its `creationTimestamp`, or else after all that came before.
  std::optional<Time> created{};
  Origin origin = 0;
  /// A job's workload is called `kind:name`, as it is anyway if the job's name is taken.
  bool qualified = false;
};

enum class NoticeKind : std::uint8_t {
  kInvalid = 0,          ///< Refused: the object cannot be taken.
  kImmutable = 1,        ///< Refused: the object cannot change in this way.
  kRecreated = 2,        ///< Kueue deletes a workload that holds quota, and makes another.
  kNotQueued = 3,        ///< Kueue does not manage this job.
  kRenamed = 4,          ///< The job's name is taken, so its workload has another.
  kWorkloadUnknown = 5,  ///< The job runs, but its Workload was not applied. It is taken for a new one.
};

struct Notice {
  NoticeKind kind = NoticeKind::kInvalid;
  Origin origin = 0;
  Error error{};  ///< Its path is a field of the object.

  [[nodiscard]] bool refused() const { return kind == NoticeKind::kInvalid || kind == NoticeKind::kImmutable; }
};

/// A job that asks for a queue, but for which Kueue can make no Workload.
struct StuckJob {
  Origin origin = 0;
  std::string owner{};  ///< As `Cluster::owner`.
  std::string local_queue{};
  Error error{};  ///< `kNotFound` if it waits for another object.
};

/// A job as Kueue leaves it: started with its flavors' node labels at its admitted size, or suspended.
struct ManagedJob {
  AnyJob job{};
  std::optional<Error> error{};  ///< Why it cannot start although it is admitted.
};

}  // namespace allot::kube
