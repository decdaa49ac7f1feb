// What an administrator configures: flavors, quotas, queues and the cohorts above them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/model/amount.hpp"
#include "allot/model/domain.hpp"
#include "allot/model/topology.hpp"
#include "allot/model/usage.hpp"

namespace allot {

static_assert(detail::kReadyForBraces<Labels, std::vector<Topology>>);

/// One kind of hardware or capacity.
template <Domain D = Simple>
struct Flavor {
  std::string name{};
  typename D::Traits traits{};
  std::string topology{};   ///< With one, quota is not enough: the pods must also have room on machines.
  Labels machine_labels{};  ///< Those of its machines. An empty value also matches a missing label.

  bool operator==(const Flavor&) const = default;
};

struct Quota {
  std::string resource{};
  Amount nominal = 0;
  std::optional<Amount> borrowing_limit{};  ///< How far the node may go above its own subtree's quota.
  std::optional<Amount> lending_limit{};    ///< How much of that quota others may use.

  bool operator==(const Quota&) const = default;
};

struct FlavorQuotas {
  std::string flavor{};
  std::vector<Quota> quotas{};

  bool operator==(const FlavorQuotas&) const = default;
};

/// Resources that a pod set gets from one flavor together. The flavors stand in order of preference, and each lists
/// the same resources in the same order.
struct ResourceGroup {
  std::vector<FlavorQuotas> flavors{};

  bool operator==(const ResourceGroup&) const = default;
};

/// An inner node. Its own quota adds to its members'. A cohort that is only named as a parent exists implicitly.
struct Cohort {
  std::string name{};
  std::string parent{};
  std::vector<ResourceGroup> resource_groups{};
  double weight = 1.0;  ///< For fair sharing.

  bool operator==(const Cohort&) const = default;
};

enum class PreemptionPolicy : std::uint8_t {
  kNever = 0,
  kLowerPriority = 1,
  kLowerOrNewerEqualPriority = 2,  ///< Only for `within_cluster_queue`.
  kAny = 3,                        ///< Only for `reclaim_within_cohort`.
};

/// Whom a queue's pending workloads may evict.
struct Preemption {
  PreemptionPolicy within_cluster_queue = PreemptionPolicy::kNever;
  PreemptionPolicy reclaim_within_cohort = PreemptionPolicy::kNever;
  PreemptionPolicy borrow_within_cohort = PreemptionPolicy::kNever;  ///< `kLowerPriority` needs a reclaim policy.
  std::optional<std::int32_t> max_priority_threshold{};              ///< Limits `borrow_within_cohort`.

  bool operator==(const Preemption&) const = default;
};

enum class FlavorSearch : std::uint8_t { kMayStopSearch = 0, kTryNextFlavor = 1 };
enum class FlavorPreference : std::uint8_t { kBorrowingOverPreemption = 0, kPreemptionOverBorrowing = 1 };

/// Whether a flavor that needs borrowing or preemption is good enough.
struct Fungibility {
  FlavorSearch when_can_borrow = FlavorSearch::kMayStopSearch;
  FlavorSearch when_can_preempt = FlavorSearch::kTryNextFlavor;
  std::optional<FlavorPreference> preference{};  ///< Needs both fields above to be `kTryNextFlavor`.

  bool operator==(const Fungibility&) const = default;
};

enum class QueueingStrategy : std::uint8_t { kBestEffortFifo = 0, kStrictFifo = 1 };
enum class StopPolicy : std::uint8_t { kNone = 0, kHold = 1, kHoldAndDrain = 2 };

/// An admission check that a queue's workloads must pass.
struct CheckRule {
  std::string name{};
  std::vector<std::string> on_flavors{};  ///< Empty: all flavors of the queue.

  bool operator==(const CheckRule&) const = default;
};

static_assert(detail::kReadyForBraces<std::vector<CheckRule>>);

/// A leaf of the tree: the place where workloads wait and hold quota.
template <Domain D = Simple>
struct ClusterQueue {
  std::string name{};
  std::string cohort{};
  std::vector<ResourceGroup> resource_groups{};
  Preemption preemption{};
  Fungibility fungibility{};
  QueueingStrategy strategy = QueueingStrategy::kBestEffortFifo;
  double weight = 1.0;  ///< For fair sharing.
  StopPolicy stop_policy = StopPolicy::kNone;
  std::vector<CheckRule> checks{};
  typename detail::Namespaces<D>::Selector namespace_selector{};
  bool usage_based = false;  ///< Ordered by `Options::admission_fair_sharing`, if that is on.

  bool operator==(const ClusterQueue&) const = default;
};

enum class CheckKind : std::uint8_t { kOther = 0, kMultiCluster = 1, kProvisioning = 2 };

struct AdmissionCheck {
  std::string name{};
  bool active = true;
  CheckKind kind = CheckKind::kOther;

  bool operator==(const AdmissionCheck&) const = default;
};

/// A namespace's door to a ClusterQueue.
struct LocalQueue {
  std::string ns{};
  std::string name{};
  std::string cluster_queue{};
  StopPolicy stop_policy = StopPolicy::kNone;
  double weight = 1.0;                    ///< For admission fair sharing, like the next.
  std::vector<ResourceUsage> consumed{};  ///< What its account opens with. It has no effect on one that is open.

  bool operator==(const LocalQueue&) const = default;
};

/// A namespace that is never applied exists, without labels.
struct Namespace {
  std::string name{};
  Labels labels{};

  bool operator==(const Namespace&) const = default;
};

/// Creating or changing one sets the priority of every workload that names it.
struct PriorityClass {
  std::string name{};
  std::int32_t value = 0;

  bool operator==(const PriorityClass&) const = default;
};

enum class ObjectKind : std::uint8_t {
  kFlavor = 0,
  kCohort = 1,
  kClusterQueue = 2,
  kAdmissionCheck = 3,
  kLocalQueue = 4,
  kNamespace = 5,
  kPriorityClass = 6,
  kTopology = 7,
};

struct ObjectName {
  ObjectKind kind = ObjectKind::kClusterQueue;
  std::string name{};
  std::string ns{};  ///< For a LocalQueue.

  bool operator==(const ObjectName&) const = default;
};

static_assert(detail::kReadyForBraces<std::vector<Cohort>, std::vector<AdmissionCheck>, std::vector<LocalQueue>,
                                      std::vector<Namespace>, std::vector<PriorityClass>, std::vector<ObjectName>>);

/// A whole configuration, or a change to one. It is applied whole or not at all: each object is created or replaces
/// the one of its name, objects that are not mentioned stay, and the order within a list does not matter.
template <Domain D = Simple>
struct CohortTree {
  std::vector<Flavor<D>> flavors{};
  std::vector<Cohort> cohorts{};
  std::vector<ClusterQueue<D>> queues{};
  std::vector<AdmissionCheck> checks{};
  std::vector<LocalQueue> local_queues{};
  std::vector<Namespace> namespaces{};
  std::vector<PriorityClass> priority_classes{};
  /// A queue stays, inactive, while workloads hold quota in it. A flavor or check stays while a queue names it.
  /// Applying the object again in a later batch calls off a removal that is waiting.
  std::vector<ObjectName> removed{};
  std::vector<Topology> topologies{};  ///< One stays while a flavor names it.

  bool operator==(const CohortTree&) const = default;
};

}  // namespace allot
