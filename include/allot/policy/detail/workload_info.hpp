// A pending workload, in dense form.
#pragma once

#include <cstdint>
#include <span>

#include <absl/functional/function_ref.h>

#include "allot/policy/detail/flavors/requests.hpp"

namespace allot::detail {

/// Whether a plan for which there is quota may be chosen.
using PlanFilter = absl::FunctionRef<bool(const Assignment&)>;

/// All that a decision reads of a pending workload.
struct WorkloadInfo {
  NodeId queue = kNone;
  std::int32_t priority = 0;
  Time queued_at{};
  Time now{};
  std::uint64_t epoch = 0;          ///< Those with the same number, other than 0, meet the same usage and candidates.
  ReservationId old_slice = kNone;  ///< A reservation in the same queue.
  const Requests* requests = nullptr;
  std::span<const PodCounts> pods{};
  std::span<const ScanStart> starts{};
  std::span<const WorkloadId> evicted_before{};  ///< The workloads that it must not evict again.
  const PlanFilter* accepts = nullptr;

  // For a second pass.
  ReservationId held = kNone;
  bool replaces_machine = false;
  SiteId unhealthy = kNone;  ///< That machine, if any placement names it.
};

}  // namespace allot::detail
