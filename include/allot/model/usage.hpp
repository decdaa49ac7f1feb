// Admission fair sharing: within a ClusterQueue, the LocalQueues that have used least of late go first (docs/usage.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "allot/model/time.hpp"

namespace allot {

/// What one unit of a resource counts for. A resource that is not listed has weight 1.
struct ResourceWeight {
  std::string resource{};
  double weight = 1.0;
  bool in_thousandths = false;  ///< A thousand of its `Amount` make one unit, as for `kube`'s cpu.

  bool operator==(const ResourceWeight&) const = default;
};

/// It orders the queues that are `usage_based`.
struct AdmissionFairSharing {
  Seconds half_life{};                ///< Zero: nothing is remembered.
  Seconds sampling_interval{5 * 60};  ///< Zero: the default.
  std::vector<ResourceWeight> resource_weights{};

  bool operator==(const AdmissionFairSharing&) const = default;
};

/// An average over time, in the resource's units. Nine decimal places count.
struct ResourceUsage {
  std::string resource{};
  double amount = 0;

  bool operator==(const ResourceUsage&) const = default;
};

/// The account of a LocalQueue. Both lists are sorted by resource, and leave out zeros.
struct LocalQueueUsage {
  /// What orders it: the weighted sum of both lists, divided by its weight. Infinite if that is 0 or less.
  double usage = 0;
  std::vector<ResourceUsage> consumed{};
  std::vector<ResourceUsage> penalties{};  ///< For reservations that have not been admitted yet.
  std::optional<Time> last_update{};       ///< Absent until it has been running, with an active ClusterQueue.

  bool operator==(const LocalQueueUsage&) const = default;
};

}  // namespace allot
