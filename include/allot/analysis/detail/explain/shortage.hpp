// Reading a traced decision: which flavor comes nearest, and what it lacks.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "allot/analysis/detail/explain/edits.hpp"
#include "allot/analysis/explain_recorder.hpp"

namespace allot::detail {

/// A trace of the real `decide`, as if the workload had a turn all alone.
template <Domain D>
struct Solo {
  Decision<D> decision;
  TurnRecord<D> turn;
};

/// `workload.queue` is set. `state` is that of `scheduler`, or a variant of it.
template <Domain D>
[[nodiscard]] Solo<D> trace_decision(const Scheduler<D>& scheduler, const State<D>& state, const Workload<D>& workload,
                                     const ScanMemory& memory = {}) {
  Recorder<D> recorder(scheduler, workload.key);
  Solo<D> solo{decide(state, Request<D>{workload, scheduler.now(), memory}, recorder), {}};
  Verdict verdict = solo.decision.needs_preemption() ? Verdict::kNoCandidates : Verdict::kNoFit;
  if (solo.decision.outcome() == Outcome::kAdmit) verdict = Verdict::kReserves;
  if (solo.decision.outcome() == Outcome::kPreempt) verdict = Verdict::kPreempts;
  recorder.on_turn(workload.key, TurnTrace{verdict});
  solo.turn = recorder.history().turns.front();
  solo.turn.victims.assign(solo.decision.victims().begin(), solo.decision.victims().end());
  return solo;
}

[[nodiscard]] inline Amount shortfall(const ResourceRecord& resource) {
  return std::max<Amount>(0, minus(resource.request, resource.available));
}

/// The flavors that the last scan of an attempt visited.
template <Domain D>
[[nodiscard]] std::span<const FlavorRecord> last_scan(const AttemptRecord<D>& attempt, const ClusterQueue<D>& queue) {
  const std::vector<FlavorRecord>& flavors = attempt.flavors;
  if (flavors.empty()) return {};
  const auto group = std::ranges::find_if(queue.resource_groups,
                                          [&](const ResourceGroup& g) { return lists(g, flavors.back().flavor); });
  std::size_t first = flavors.size();
  while (first > 0 && flavors[first - 1].pod_set == flavors.back().pod_set &&
         lists(*group, flavors[first - 1].flavor)) {
    --first;
  }
  return std::span(flavors).subspan(first);
}

/// By the kind of its failure, then by the parts of its requests that it lacks.
template <class = void>
[[nodiscard]] const FlavorRecord* nearest(std::span<const FlavorRecord> scan) {
  const auto distance = [](const FlavorRecord& flavor) {
    double lacking = 0;
    for (const ResourceRecord& resource : flavor.resources) {
      if (shortfall(resource) > 0)
        lacking += static_cast<double>(shortfall(resource)) / static_cast<double>(resource.request);
    }
    return std::pair(flavor.fit, lacking);
  };
  const auto best = std::ranges::min_element(scan, {}, distance);
  return best == scan.end() || best->fit == Fit::kWrongFlavor ? nullptr : &*best;
}

[[nodiscard]] inline bool lacks_room(const FlavorRecord& flavor) {
  return std::ranges::any_of(flavor.resources, [](const ResourceRecord& r) { return shortfall(r) > 0; });
}

/// The flavor that an attempt founders on: in the scan that failed, or else the winner that has the least hope.
template <Domain D>
[[nodiscard]] const FlavorRecord* closest_flavor(const AttemptRecord<D>& attempt, const ClusterQueue<D>& queue) {
  if (!attempt.uncovered.empty()) return nullptr;
  const auto scan = last_scan(attempt, queue);
  if (std::ranges::none_of(scan, &FlavorRecord::chosen)) {
    return scan.empty() || scan.back().eligibility == Eligibility::kMalformed ? nullptr : nearest(scan);
  }
  const FlavorRecord* worst = nullptr;
  for (const FlavorRecord& flavor : attempt.flavors) {
    if (flavor.chosen && lacks_room(flavor) && (worst == nullptr || flavor.fit > worst->fit)) worst = &flavor;
  }
  return worst;
}

/// What lending limits in a subtree keep idle, apart from those above `queue`, which keep it for that queue too.
template <class = void>
void gather_kept(const Node& node, const Node& queue, const Charge& pair, std::vector<IdleQuota>& idle) {
  const auto quota = node.quota(pair.flavor, pair.resource);
  if (!quota || node == queue) return;
  const auto above = ancestors(queue);
  const bool shared = std::ranges::any_of(above, [&](const Node& ancestor) { return ancestor == node; });
  if (!shared && quota->kept > quota->used && quota->kept != kUnlimited) {
    idle.push_back({{pair.resource, pair.flavor, quota->kept - quota->used}, object_name(node)});
  }
  for (const Node& child : children(node)) gather_kept(child, queue, pair, idle);
}

/// The eligible flavors that the tree has idle for the resource, and that the queue does not list.
template <Domain D>
void gather_unlisted(const Node& queue, const CohortTree<D>& known, const PodSet<D>& pod_set, std::string_view resource,
                     std::vector<IdleQuota>& idle) {
  const auto& groups = find_named(known.queues, queue.name())->resource_groups;
  for (const Flavor<D>& flavor : known.flavors) {
    if (std::ranges::any_of(groups, [&](const ResourceGroup& group) { return lists(group, flavor.name); })) continue;
    if (pod_set.topology && pod_set.topology->is_explicit() && flavor.topology.empty()) continue;
    for (const Node& cohort : ancestors(queue)) {
      const auto quota = cohort.quota(flavor.name, resource);
      if (!quota) continue;
      if (quota->available > 0 && D::judge(pod_set.constraints, flavor.traits) == Eligibility::kEligible) {
        idle.push_back({{std::string(resource), flavor.name, quota->available}, object_name(cohort), true});
      }
      break;
    }
  }
}

template <class = void>
void keep_largest(std::vector<IdleQuota>& idle) {
  const auto order = [](const IdleQuota& q) {
    return std::tie(q.charge.resource, q.charge.flavor, q.node.name, q.node.kind);
  };
  std::sort(idle.begin(), idle.end(), [&](const IdleQuota& a, const IdleQuota& b) {
    if (a.unlisted != b.unlisted) return a.unlisted;
    return a.charge.amount != b.charge.amount ? a.charge.amount > b.charge.amount : order(a) < order(b);
  });
  idle.resize(std::min(idle.size(), kFewExamples));
}

}  // namespace allot::detail
