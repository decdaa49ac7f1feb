// What topologies and pod set groups add to a workload's requests (docs/rules/topology.md 6.1, flavors.md 3).
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/policy/detail/flavors/requests.hpp"

namespace allot::detail {

/// Gives each group the sum of what its members ask for, at the present counts.
inline void sum_groups(Requests& requests, std::span<const PodCounts> pods) {
  for (const MemberRequest& member : requests.members) requests.resources[member.merged].amount = 0;
  for (MemberRequest& member : requests.members) {
    member.own.amount = request_for(member.own, pods[member.pod_set].effective, requests.counts[member.pod_set]);
    Amount& sum = requests.resources[member.merged].amount;
    sum = plus(sum, member.own.amount);
  }
}

template <Domain D>
class TopologyResolver {
 public:
  TopologyResolver(const StateData<D>& stored, NodeId queue, const std::vector<PodSet<D>>& pod_sets, Requests& requests)
      : stored_(stored),
        tree_(stored.tree()),
        queue_(queue),
        policy_(tree_.policies[queue]),
        pod_sets_(pod_sets),
        requests_(requests) {
    for_each_flavor([&](FlavorId flavor) { topology_only_ &= places(flavor); });
  }

  void run(std::span<const CheckStatus> checks) {
    bool grouped = false;
    for (std::size_t index = 0; index < pod_sets_.size(); ++index) {
      grouped |= group_of(pod_sets_, index) != index;
      if (!pod_sets_[index].requests.empty()) requests_.asking |= 1U << index;
      if (!topology_only_ && !is_explicit(index)) continue;
      requests_.to_place |= 1U << index;
      for_each_flavor([&](FlavorId flavor) {
        if (places(flavor)) add_gang(flavor, index, checks);
      });
    }
    for (GroupRequest& request : requests_.groups) {
      if (request.index != kUncovered) restrict(request.pod_set, request);
    }
    if (grouped && policy_.groups.count > 0) merge_groups();
    requests_.topological = requests_.to_place != 0 || !requests_.pod_set_groups.empty();
    if (!requests_.topological) requests_.asking = 0;
  }

 private:
  template <class Visit>
  void for_each_flavor(const Visit& visit) const {
    for (const Group& group : policy_.groups.of(tree_.groups)) {
      for (const FlavorId flavor : group.flavors.of(tree_.flavor_lists)) visit(flavor);
    }
  }

  [[nodiscard]] bool is_explicit(std::size_t pod_set) const {
    return pod_sets_[pod_set].topology && pod_sets_[pod_set].topology->is_explicit();
  }
  [[nodiscard]] bool names_topology(FlavorId flavor) const {
    return stored_.configured->flavors.has(flavor) && !stored_.configured->flavors[flavor].topology.empty();
  }
  [[nodiscard]] PoolId pool_of(FlavorId flavor) const {
    return stored_.cache.machines().pools().find(tree_.flavor_names[flavor]);
  }
  [[nodiscard]] bool places(FlavorId flavor) const {
    return names_topology(flavor) && (stored_.options.skip_placement || pool_of(flavor) != kNone);
  }

  void add_gang(FlavorId flavor, std::size_t pod_set, std::span<const CheckStatus> checks) {
    Gang& gang = requests_.gangs.emplace_back();
    gang.flavor = flavor;
    gang.pod_set = static_cast<std::uint8_t>(pod_set);
    if (const PoolId pool = pool_of(flavor); pool != kNone) {
      make_gang(stored_.cache.machines(), pool, stored_.configured->flavors[flavor].traits, pod_sets_, pod_set, checks,
                gang);
    }
    gang.delays = std::ranges::any_of(stored_.configured->queues[queue_].checks, [&](const CheckRule& rule) {
      const AdmissionCheck* check = stored_.configured->checks.find(rule.name);
      const auto& named = rule.on_flavors;
      return check != nullptr && check->kind == CheckKind::kProvisioning &&
             (named.empty() || std::ranges::find(named, tree_.flavor_names[flavor]) != named.end());
    });
  }

  [[nodiscard]] bool passes(std::size_t pod_set, FlavorId flavor, std::uint8_t group) const {
    if (!is_explicit(pod_set)) return topology_only_ || !names_topology(flavor);
    if (!names_topology(flavor)) {
      const auto& named = machine_requests(pod_sets_[pod_set]);
      return std::ranges::none_of(policy_.covered.of(tree_.covered), [&](const Covered& covered) {
        return covered.group == group && std::ranges::find(named, tree_.resource_names[covered.resource],
                                                           &ResourceAmount::resource) != named.end();
      });
    }
    return std::ranges::any_of(requests_.gangs, [&](const Gang& gang) {
      return gang.pod_set == pod_set && gang.flavor == flavor &&
             (gang.pool == kNone || gang.matches(stored_.cache.machines().pools()[gang.pool]));
    });
  }

  void restrict(std::size_t pod_set, GroupRequest& request) const {
    std::uint64_t bit = 1;
    for (const FlavorId flavor : tree_.groups[policy_.groups.first + request.index].flavors.of(tree_.flavor_lists)) {
      if (!passes(pod_set, flavor, request.index)) {
        request.eligible &= ~bit;
        request.malformed &= ~bit;
      }
      bit <<= 1U;
    }
  }

  // Each group's scans stand at its first member, which asks for the sum.
  [[gnu::cold]] void merge_groups() {
    const auto scans = requests_.groups;
    const auto resources = requests_.resources;
    requests_.groups.clear();
    requests_.resources.clear();
    std::vector<PodCounts> pods;
    pods.reserve(pod_sets_.size());
    for (std::size_t first = 0; first < pod_sets_.size(); ++first) {
      pods.push_back(counts_of(pod_sets_[first]));
      std::uint32_t members = 0;
      for (std::size_t index = first; index < pod_sets_.size(); ++index) {
        if (group_of(pod_sets_, index) == first) members |= 1U << index;
      }
      if (members == 0) continue;
      requests_.pod_set_groups.push_back(members);
      std::vector<MemberRequest> asked;
      for (const GroupRequest& scan : scans) {
        const bool counts = scan.index != kUncovered || requests_.counts[scan.pod_set] > 0;
        if ((members >> scan.pod_set & 1U) == 0 || !counts) continue;
        for (const ResourceRequest& own : scan.resources.of(resources)) asked.push_back({own, 0, scan.pod_set});
      }
      std::ranges::sort(asked, {}, [](const MemberRequest& each) { return std::pair(each.own.order, each.pod_set); });
      while (!asked.empty()) merge_scan(members, asked);
    }
    sum_groups(requests_, pods);
  }

  // Takes from `asked` all that gets its flavor together with the first.
  void merge_scan(std::uint32_t members, std::vector<MemberRequest>& asked) {
    const std::uint8_t index = asked[0].own.group;
    GroupRequest merged{.resources = {size_of(requests_.resources), 0},
                        .index = index,
                        .pod_set = static_cast<std::uint8_t>(std::countr_zero(members)),
                        .members = members & 0x7fffffffU};
    for (MemberRequest member : asked) {
      if (member.own.group != index) continue;
      if (merged.resources.count == 0 || requests_.resources.end()[-1].order != member.own.order) {
        requests_.resources.push_back(member.own);
        ++merged.resources.count;
      }
      member.merged = merged.resources.end() - 1;
      if (index != kUncovered) requests_.members.push_back(member);
    }
    std::erase_if(asked, [&](const MemberRequest& member) { return member.own.group == index; });
    std::uint64_t eligible = ~std::uint64_t{0};
    std::uint64_t malformed = 0;
    for (std::uint32_t left = index == kUncovered ? 0 : members; left != 0; left &= left - 1) {
      const auto member = static_cast<std::size_t>(std::countr_zero(left));
      merged.eligible = merged.malformed = 0;
      aim_at(stored_, tree_.groups[policy_.groups.first + index], pod_sets_[member].constraints, merged);
      restrict(member, merged);
      merged.malformed = malformed |= eligible & merged.malformed;
      merged.eligible = eligible &= merged.eligible;
    }
    requests_.groups.push_back(merged);
  }

  const StateData<D>& stored_;
  const QuotaTree& tree_;
  const NodeId queue_;
  const QueuePolicy& policy_;
  const std::vector<PodSet<D>>& pod_sets_;
  Requests& requests_;
  bool topology_only_ = true;
};

template <Domain D>
[[gnu::noinline]] void resolve_topology(const StateData<D>& stored, NodeId queue,
                                        const std::vector<PodSet<D>>& pod_sets, std::span<const CheckStatus> checks,
                                        Requests& requests) {
  TopologyResolver<D>(stored, queue, pod_sets, requests).run(checks);
}

/// It holds until the configuration changes, or the machines get a resource that none had. `checks` may add to the
/// constraints.
template <Domain D>
void resolve(const StateData<D>& stored, NodeId queue, const std::vector<PodSet<D>>& pod_sets, Requests& requests,
             std::span<const CheckStatus> checks = {}) {
  resolve_quota(stored, queue, pod_sets, requests);
  if (requests.topological) requests.clear_topology();
  bool concerned = stored.tree().policies[queue].has_topology_flavor;
  for (const PodSet<D>& pod_set : pod_sets) concerned |= pod_set.topology.has_value();
  if (concerned) resolve_topology(stored, queue, pod_sets, checks, requests);
}

}  // namespace allot::detail
