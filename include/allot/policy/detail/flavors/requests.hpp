// A workload's pod sets as one queue sees them. It is the last place that looks at names or constraints.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/placement/gang.hpp"
#include "allot/quota/detail/state_data.hpp"

namespace allot::detail {

/// One resource that a pod set asks for.
struct ResourceRequest {
  std::uint64_t order = 0;  ///< See `resource_order`.
  Amount per_pod = 0;
  Amount amount = 0;          ///< For the pod set's entry in `Requests::counts`.
  std::uint16_t request = 0;  ///< Its position in the pod set's requests.
  std::uint8_t group = 0;
  std::uint8_t column = 0;
  bool implicit = false;  ///< `pods`.
};

inline constexpr std::uint8_t kUncovered = 0xff;

/// The resources of one group that a pod set asks for, which get their flavor together; or one uncovered resource;
/// or, with no resources, a pod set without requests in a queue that has no quota at all.
struct GroupRequest {
  std::uint64_t eligible = 0;  ///< A bit for each flavor of the group.
  std::uint64_t malformed = 0;
  Extent resources{};
  std::uint32_t grid = 0;  ///< This and the next two are the group's.
  std::uint8_t flavors = 0;
  std::uint8_t columns = 0;
  std::uint8_t index = kUncovered;  ///< Among the groups of the queue.
  std::uint8_t pod_set = 0;
  std::uint32_t members : 31 = 0;  ///< With pod set groups, a bit for each pod set that it asks for.
  bool pinned : 1 = false;         ///< Its other flavors are not refused, but passed over.
};

/// One pod set's part in what its group asks for.
struct MemberRequest {
  ResourceRequest own{};
  std::uint32_t merged = 0;  ///< In `Requests::resources`.
  std::uint8_t pod_set = 0;
};

/// All workloads of a shape share one. The groups stand in the order in which Kueue scans them.
struct Requests {
  bool topological = false;
  SmallVector<std::int32_t, 2> counts;
  SmallVector<GroupRequest, 1> groups;
  SmallVector<ResourceRequest, 3> resources;

  // All below is empty unless it is `topological`.
  std::uint32_t to_place = 0;  ///< A bit for each pod set that has a topology request, explicit or implied.
  std::uint32_t asking = 0;    ///< The same for those that name a resource.
  std::vector<Gang> gangs;     ///< For each of the former and each topology flavor of the queue.
  std::vector<std::uint32_t> pod_set_groups;  ///< Their members. With any group, a pod set on its own is one too.
  std::vector<MemberRequest> members;

  [[nodiscard]] bool has_choice_of_flavors() const {
    return std::any_of(groups.begin(), groups.end(), [](auto& each) { return std::popcount(each.eligible) > 1; });
  }

  [[gnu::noinline]] void clear_topology() {
    topological = false;
    to_place = asking = 0;
    gangs.clear();
    pod_set_groups.clear();
    members.clear();
  }
};

/// The position of the flavor that an assignment gave for a request, as a bit; 0 if it gave none.
[[nodiscard]] inline std::uint64_t chosen_flavor(const Assignment& assignment, const GroupRequest& request) {
  const std::uint32_t members = request.members | 1U << request.pod_set;
  for (const FlavorAssignment& each : assignment.flavors) {
    if (each.group == request.index && (members >> each.pod_set & 1U) != 0) return std::uint64_t{1} << each.flavor;
  }
  return 0;
}

struct PodCounts {
  std::int32_t count = 0;
  std::int32_t minimum = 0;
  std::int32_t effective = 0;  ///< Without the reclaimable pods.
};

template <Domain D>
[[nodiscard]] PodCounts counts_of(const PodSet<D>& pod_set) {
  return {pod_set.count, pod_set.min_count.value_or(pod_set.count), effective_count(pod_set)};
}

/// What `count` pods ask for. Kueue scales the total and not the pod's amount, which differs once it has saturated.
[[nodiscard]] inline Amount request_for(const ResourceRequest& resource, std::int32_t effective, std::int32_t count) {
  if (resource.implicit) return count;
  const Amount total = times(resource.per_pod, effective);
  if (count == effective || effective == 0) return total;
  return times(total == kUnlimited ? total / effective : resource.per_pod, count);
}

/// The requests that no quota of the queue covers.
[[gnu::noinline]] inline void add_uncovered(const QuotaTree& tree, const QueuePolicy& policy,
                                            std::span<const ResourceAmount> requests,
                                            SmallVector<ResourceRequest, 3>& resources) {
  const auto covered = policy.covered.of(tree.covered);
  for (std::size_t position = 0; position < requests.size(); ++position) {
    const ResourceAmount& request = requests[position];
    const auto covers = [&](const Covered& each) { return tree.resource_names[each.resource] == request.resource; };
    if (request.amount == 0 || std::any_of(covered.begin(), covered.end(), covers)) continue;
    resources.push_back({.order = resource_order(request.resource),
                         .request = static_cast<std::uint16_t>(position),
                         .group = kUncovered});
  }
}

/// Appends one pod set's resources, sorted by `ResourceRequest::order`.
[[gnu::flatten]] inline void add_resources(const QuotaTree& tree, const QueuePolicy& policy,
                                           std::span<const ResourceAmount> requests, std::int32_t count,
                                           bool ignore_undeclared, SmallVector<ResourceRequest, 3>& resources) {
  const std::size_t first = resources.size();
  std::size_t found = 0;
  for (const Covered& covered : policy.covered.of(tree.covered)) {
    const std::string_view name = tree.resource_names[covered.resource];
    std::size_t position = 0;
    while (position < requests.size() && requests[position].resource != name) ++position;
    const bool implicit = position == requests.size();
    if (implicit && name != kPodsResource) continue;
    found += implicit ? 0 : 1;
    const Amount per_pod = implicit ? 1 : requests[position].amount;
    resources.emplace_back(covered.order, per_pod, times(per_pod, count), static_cast<std::uint16_t>(position),
                           covered.group, covered.column, implicit);
  }
  if (found == requests.size() || ignore_undeclared) return;
  add_uncovered(tree, policy, requests, resources);
  // There are a handful, too few for `std::sort` to be worth its time to compile.
  for (std::size_t sorted = first + 1; sorted < resources.size(); ++sorted) {
    for (std::size_t at = sorted; at > first && resources[at].order < resources[at - 1].order; --at)
      std::swap(resources[at], resources[at - 1]);
  }
}

template <Domain D>
void aim_at(const StateData<D>& stored, const Group& group, const typename D::Constraints& constraints,
            GroupRequest& request) {
  request.grid = group.grid;
  request.flavors = static_cast<std::uint8_t>(group.flavors.count);
  request.columns = static_cast<std::uint8_t>(group.columns);
  const auto& flavors = stored.configured->flavors;
  std::uint64_t bit = 1;
  for (const FlavorId flavor : group.flavors.of(stored.tree().flavor_lists)) {
    const auto verdict = flavors.has(flavor) ? D::judge(constraints, flavors[flavor].traits) : Eligibility::kIneligible;
    if (verdict == Eligibility::kEligible) request.eligible |= bit;
    if (verdict == Eligibility::kMalformed) request.malformed |= bit;
    bit <<= 1U;
  }
}

template <Domain D>
[[gnu::noinline]] void resolve_quota(const StateData<D>& stored, NodeId queue, const std::vector<PodSet<D>>& pod_sets,
                                     Requests& resolved) {
  const QuotaTree& tree = stored.tree();
  const QueuePolicy& policy = tree.policies[queue];
  auto& resources = resolved.resources;
  resolved.counts.clear();
  resolved.groups.clear();
  resources.clear();
  for (std::size_t index = 0; index < pod_sets.size(); ++index) {
    const auto pod_set = static_cast<std::uint8_t>(index);
    const std::int32_t count = effective_count(pod_sets[index]);
    resolved.counts.push_back(count);
    std::uint32_t next = size_of(resources);
    add_resources(tree, policy, pod_sets[index].requests, count, stored.options.ignore_undeclared_resources, resources);
    if (policy.groups.count == 0 && pod_sets[index].requests.empty()) resolved.groups.push_back({.pod_set = pod_set});

    // The first resource of a group brings the group's others forward.
    while (next < resources.size()) {
      GroupRequest& request = resolved.groups.emplace_back();
      request.resources = {next, 1};
      request.index = resources[next].group;
      request.pod_set = pod_set;
      if (request.index != kUncovered) {
        for (std::uint32_t later = next + 1; later < resources.size(); ++later) {
          if (resources[later].group != request.index) continue;
          for (std::uint32_t at = later; at > request.resources.end(); --at)
            std::swap(resources[at], resources[at - 1]);
          ++request.resources.count;
        }
        aim_at(stored, tree.groups[policy.groups.first + request.index], pod_sets[index].constraints, request);
      }
      next = request.resources.end();
    }
  }
}

}  // namespace allot::detail
