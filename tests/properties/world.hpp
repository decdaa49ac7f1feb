// Short ways to write configurations and workloads, and to read a scheduler back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "allot/quota/views.hpp"

#include "engine.hpp"

namespace allot::test {

using cli::KubeEvent;
using cli::KubeScheduler;
using Tree = CohortTree<kube::Domain>;
using Queue = ClusterQueue<kube::Domain>;
using Job = Workload<kube::Domain>;
using Lines = std::vector<std::string>;

inline constexpr auto kFlavors = std::to_array<const char*>({"f1", "f2", "f3"});

/// Each of `kFlavors`, with a node label of its own.
Tree all_flavors();

/// Constraints that only this flavor meets.
kube::Constraints only_on(const std::string& flavor);

/// It serves every namespace.
Queue make_queue(const std::string& name, const std::string& cohort, std::vector<ResourceGroup> groups);

/// Every field of an event but its time.
std::string describe(const KubeEvent& event);

/// Parents before their children.
std::vector<Node> all_nodes(const KubeScheduler& scheduler);

/// The ClusterQueue that a workload names, itself or through its LocalQueue. Empty if there is none.
std::string queue_of(const Job& job, const Tree& configuration);

/// All that the public interface shows of a scheduler.
struct Snapshot {
  explicit Snapshot(const KubeScheduler& scheduler);
  bool operator==(const Snapshot&) const = default;

  Tree configuration;
  std::vector<Job> workloads;
  std::vector<Status> statuses;
  std::vector<bool> parked;
  std::vector<Lines> pending;
  std::vector<Amount> used;
  std::optional<Time> next_timer;
};

}  // namespace allot::test
