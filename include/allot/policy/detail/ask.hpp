// A workload's pod sets as one queue sees them. It is the last place that looks at names or constraints.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "allot/base/detail/short_text.hpp"
#include "allot/quota/detail/books.hpp"

namespace allot::detail {

/// One resource that a pod set asks for.
struct Want {
  std::uint64_t order = 0;  ///< See `resource_order`.
  Amount per_pod = 0;
  Amount amount = 0;          ///< For the pod set's entry in `Ask::counts`.
  std::uint16_t request = 0;  ///< Its position in the pod set's requests.
  std::uint8_t group = 0;
  std::uint8_t column = 0;
  bool implicit = false;  ///< `pods`.
};

inline constexpr std::uint8_t kUncovered = 0xff;

/// The resources of one group that a pod set asks for, which get their flavor together; or one uncovered resource;
/// or, with no wants, a pod set in a queue that has no quota at all.
struct Scan {
  std::uint64_t eligible = 0;  ///< A bit for each flavor of the group.
  std::uint64_t malformed = 0;
  Run wants{};
  Id grid = 0;  ///< This and the next two are the group's.
  std::uint8_t flavors = 0;
  std::uint8_t columns = 0;
  std::uint8_t group = kUncovered;
  std::uint8_t pod_set = 0;
};

/// All workloads of a shape share one. Scans stand in the order in which Kueue makes them.
struct Ask {
  SmallVector<std::int32_t, 2> counts;
  SmallVector<Scan, 1> scans;
  SmallVector<Want, 3> wants;
};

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
[[nodiscard]] inline Amount request_for(const Want& want, std::int32_t effective, std::int32_t count) {
  if (want.implicit) return count;
  const Amount total = times(want.per_pod, effective);
  if (count == effective || effective == 0) return total;
  return times(total == kUnlimited ? total / effective : want.per_pod, count);
}

/// The requests that no quota of the queue covers.
[[gnu::noinline]] inline void add_uncovered(const Layout& layout, const QueuePolicy& policy,
                                            std::span<const ResourceAmount> requests, SmallVector<Want, 3>& wants) {
  const auto covered = policy.covered.of(layout.covered);
  for (std::size_t position = 0; position < requests.size(); ++position) {
    const ResourceAmount& request = requests[position];
    const auto covers = [&](const Covered& each) { return layout.resource_names[each.resource] == request.resource; };
    if (request.amount == 0 || std::any_of(covered.begin(), covered.end(), covers)) continue;
    wants.push_back({.order = resource_order(request.resource),
                     .request = static_cast<std::uint16_t>(position),
                     .group = kUncovered});
  }
}

/// Appends one pod set's wants, sorted by `Want::order`.
[[gnu::flatten]] inline void add_wants(const Layout& layout, const QueuePolicy& policy,
                                       std::span<const ResourceAmount> requests, std::int32_t count,
                                       bool ignore_undeclared, SmallVector<Want, 3>& wants) {
  const std::size_t first = wants.size();
  std::size_t found = 0;
  for (const Covered& covered : policy.covered.of(layout.covered)) {
    const std::string_view name = layout.resource_names[covered.resource];
    std::size_t position = 0;
    while (position < requests.size() && !same_text(requests[position].resource, name)) ++position;
    const bool implicit = position == requests.size();
    if (implicit && name != kPodsResource) continue;
    found += implicit ? 0 : 1;
    const Amount per_pod = implicit ? 1 : requests[position].amount;
    wants.emplace_back(covered.order, per_pod, times(per_pod, count), static_cast<std::uint16_t>(position),
                       covered.group, covered.column, implicit);
  }
  if (found == requests.size() || ignore_undeclared) return;
  add_uncovered(layout, policy, requests, wants);
  // There are a handful, too few for `std::sort` to be worth its time to compile.
  for (std::size_t sorted = first + 1; sorted < wants.size(); ++sorted) {
    for (std::size_t at = sorted; at > first && wants[at].order < wants[at - 1].order; --at)
      std::swap(wants[at], wants[at - 1]);
  }
}

template <Domain D>
void aim_at(const Books<D>& books, const Group& group, const typename D::Constraints& constraints, Scan& scan) {
  scan.grid = group.grid;
  scan.flavors = static_cast<std::uint8_t>(group.flavors.count);
  scan.columns = static_cast<std::uint8_t>(group.columns);
  const auto& flavors = books.catalog->flavors;
  std::uint64_t bit = 1;
  for (const Id flavor : group.flavors.of(books.layout().flavor_lists)) {
    const auto verdict =
        flavor < flavors.size() ? D::judge(constraints, flavors[flavor].traits) : Eligibility::kIneligible;
    if (verdict == Eligibility::kEligible) scan.eligible |= bit;
    if (verdict == Eligibility::kMalformed) scan.malformed |= bit;
    bit <<= 1U;
  }
}

template <Domain D>
[[gnu::noinline]] void resolve(const Books<D>& books, Id queue, const std::vector<PodSet<D>>& pod_sets, Ask& ask) {
  const Layout& layout = books.layout();
  const QueuePolicy& policy = layout.policies[queue];
  auto& wants = ask.wants;
  ask.counts.clear();
  ask.scans.clear();
  wants.clear();
  for (std::size_t index = 0; index < pod_sets.size(); ++index) {
    const auto pod_set = static_cast<std::uint8_t>(index);
    const std::int32_t count = effective_count(pod_sets[index]);
    ask.counts.push_back(count);
    Id next = size_of(wants);
    add_wants(layout, policy, pod_sets[index].requests, count, books.options.ignore_undeclared_resources, wants);
    if (policy.groups.count == 0 && next == wants.size()) ask.scans.push_back({.pod_set = pod_set});

    // The first resource of a group brings the group's others forward.
    while (next < wants.size()) {
      Scan& scan = ask.scans.emplace_back();
      scan.wants = {next, 1};
      scan.group = wants[next].group;
      scan.pod_set = pod_set;
      if (scan.group != kUncovered) {
        for (Id later = next + 1; later < wants.size(); ++later) {
          if (wants[later].group != scan.group) continue;
          for (Id at = later; at > scan.wants.end(); --at) std::swap(wants[at], wants[at - 1]);
          ++scan.wants.count;
        }
        aim_at(books, layout.groups[policy.groups.first + scan.group], pod_sets[index].constraints, scan);
      }
      next = scan.wants.end();
    }
  }
}

/// All that a decision reads of a pending workload.
struct Applicant {
  Id queue = kNone;
  std::int32_t priority = 0;
  Time queued_at{};
  Time now{};
  std::uint64_t cycle = 0;  ///< Applicants with the same number, other than 0, are decided on the same usage.
  Id old_slice = kNone;     ///< A holder in the same queue.
  const Ask* ask = nullptr;
  std::span<const PodCounts> pods{};
  std::span<const ScanStart> starts{};
  std::span<const Id> evicted_before{};  ///< The slots of workloads that it must not evict again.
};

}  // namespace allot::detail
