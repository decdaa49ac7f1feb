// Proposing the quotas, limits and departures that would make room for a workload. Nothing here is a remedy yet.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <range/v3/algorithm/stable_sort.hpp>
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/map.hpp>

#include "allot/analysis/detail/explain/shortage.hpp"

namespace allot::detail {

template <Domain D>
[[nodiscard]] bool same_field(const Edit<D>& a, const Edit<D>& b) {
  return a.kind == b.kind && a.object == b.object && a.flavor == b.flavor && a.resource == b.resource;
}

enum class Lever : std::uint8_t {
  kMoreQuota,   ///< The queue gets what the workload lacks.
  kOwnUsage,    ///< Its nominal quota grows to its usage with the workload, so that it may reclaim.
  kOwnRequest,  ///< Its nominal quota grows to the request, so that victims are sought.
  kLimits,      ///< The limits that bind give way.
};

template <Domain D>
class QuotaPlanner {
 public:
  using Key = typename D::Key;

  /// `workload.queue` is set.
  QuotaPlanner(const Scheduler<D>& scheduler, const CohortTree<D>& known, const Workload<D>& workload)
      : scheduler_(scheduler), known_(known), workload_(workload), state_(scheduler.state()) {}

  /// A failed pod set hides those after it, and one limit the next, so it traces and mends in rounds.
  [[nodiscard]] std::vector<Edit<D>> plan(Lever lever) && {
    constexpr int kMaxRounds = 12;
    for (int round = 0; round < kMaxRounds; ++round) {
      const Solo<D> solo = trace_decision(scheduler_, state_, workload_);
      const Outcome outcome = solo.decision.outcome();
      const bool enough = outcome == Outcome::kAdmit || (outcome == Outcome::kPreempt && lever != Lever::kMoreQuota);
      if (solo.turn.attempts.empty()) break;
      const FlavorRecord* flavor =
          closest_flavor(solo.turn.attempts.front(), *find_named(known_.queues, workload_.queue));
      if (flavor == nullptr || (enough && round > 0)) break;
      bool changed = false;
      for (const ResourceRecord& resource : flavor->resources) changed |= mend(lever, flavor->flavor, resource);
      if (!changed || !state_.apply(batch())) break;
    }
    return std::move(raises_);
  }

  /// Few running workloads whose end leaves it room: the largest first, then without those that are not needed.
  /// Empty if there are none, and absent if there are too many to look for.
  [[nodiscard]] std::optional<std::vector<Key>> departures() && {
    constexpr std::size_t kMaxDepartures = 4096;
    std::vector<Key> gone;
    while (!fits()) {
      const Solo<D> solo = trace_decision(scheduler_, state_, workload_);
      const ClusterQueue<D>& queue = *find_named(known_.queues, workload_.queue);
      const FlavorRecord* flavor =
          solo.turn.attempts.empty() ? nullptr : closest_flavor(solo.turn.attempts.front(), queue);
      if (flavor != nullptr && flavor->fit == Fit::kTooLarge) return std::vector<Key>();
      if (flavor == nullptr || !lacks_room(*flavor)) {
        // Quota does not say whose machines it needs, so all go, and those that can come back do.
        for (const Key& key : placed_holders()) {
          if (state_.release(key)) gone.push_back(key);
        }
        if (!fits()) return std::vector<Key>();
        if (gone.size() > kMaxDepartures) return std::nullopt;
        break;
      }
      const std::size_t before = gone.size();
      const auto resource = std::ranges::find_if(flavor->resources, [](auto& r) { return shortfall(r) > 0; });
      for (const Key& key : users(flavor->flavor, *resource)) {
        if (gone.size() == kMaxDepartures) return std::nullopt;
        if (!state_.release(key)) continue;
        gone.push_back(key);
        if (available(*state_.queue(workload_.queue), flavor->flavor, resource->resource) >= resource->request) break;
      }
      if (gone.size() == before) return std::vector<Key>();
    }
    std::erase_if(gone, [&](const Key& key) { return may_stay(key); });
    return gone;
  }

 private:
  bool mend(Lever lever, const std::string& flavor, const ResourceRecord& resource) {
    const ObjectName queue{ObjectKind::kClusterQueue, workload_.queue};
    Amount lack = 0;
    if (lever == Lever::kOwnUsage) lack = minus(plus(resource.used, resource.request), resource.nominal);
    if (lever == Lever::kOwnRequest) lack = minus(resource.request, resource.nominal);
    if (lever == Lever::kMoreQuota || lever == Lever::kLimits) lack = deficit(resource);
    if (lack <= 0) return false;
    if (lever != Lever::kLimits) return raise(EditKind::kNominalQuota, queue, flavor, resource, resource.nominal, lack);
    if (const Bound& bound = resource.available_bound; bound.borrowing_limit) {
      return raise(EditKind::kBorrowingLimit, bound.node, flavor, resource, *bound.borrowing_limit, lack);
    }
    std::vector<IdleQuota> kept;
    const Node node = *state_.queue(workload_.queue);
    gather_kept(node.root(), node, {resource.resource, flavor}, kept);
    keep_largest(kept);
    if (kept.empty()) return false;
    const ObjectName& lender = kept.front().node;
    const auto owner = lender.kind == ObjectKind::kCohort ? state_.cohort(lender.name) : state_.queue(lender.name);
    const QuotaFigures quota = *owner->quota(flavor, resource.resource);
    return raise(EditKind::kLendingLimit, lender, flavor, resource, quota.subtree - quota.kept,
                 std::min(lack, kept.front().charge.amount));
  }

  // What is available stops at 0, but a node that is over its quota has a debt to pay first.
  [[nodiscard]] static Amount deficit(const ResourceRecord& resource) {
    if (shortfall(resource) == 0) return 0;
    const Bound& bound = resource.available_bound;
    const Amount debt = minus(bound.used, plus(bound.subtree, bound.borrowing_limit.value_or(0)));
    return plus(shortfall(resource), resource.available == 0 ? std::max<Amount>(debt, 0) : 0);
  }

  bool raise(EditKind kind, const ObjectName& node, const std::string& flavor, const ResourceRecord& resource,
             Amount from, Amount by) {
    if (plus(from, by) == kUnlimited) return false;
    Edit<D> edit{kind, node, flavor, resource.resource, {}, from};
    auto known = std::ranges::find_if(raises_, [&](const Edit<D>& other) { return same_field(other, edit); });
    if (known == raises_.end()) known = raises_.insert(known, std::move(edit));
    known->to = from + by;
    return true;
  }

  [[nodiscard]] CohortTree<D> batch() const {
    CohortTree<D> result;
    for (const Edit<D>& raised : raises_) add_to_batch(raised, known_, result);
    return result;
  }

  [[nodiscard]] bool fits() {
    const Decision<D> decision = decide(state_, Request<D>{workload_, scheduler_.now()}, scratch_);
    return decision.outcome() == Outcome::kAdmit;
  }

  bool may_stay(const Key& key) {
    if (!state_.restore(*scheduler_.workload(key), *scheduler_.status(key))) return false;
    return fits() || !state_.release(key);
  }

  // Of all trees, as they may share machines. Who ends last comes first.
  [[nodiscard]] std::vector<Key> placed_holders() const {
    std::vector<std::pair<Time, Key>> found;
    if (known_.topologies.empty()) return {};
    for (const Key& key : scheduler_.keys()) {
      const std::optional<Running<D>> holder = state_.running(key);
      if (!holder || workload_.replaces == key) continue;
      const Admission admission = *scheduler_.status(key)->admission;
      if (std::ranges::any_of(admission.pod_sets, [](const auto& pod_set) { return pod_set.placement.has_value(); }))
        found.emplace_back(holder->deadline().value_or(Time::max()), key);
    }
    ranges::stable_sort(found, std::greater(), &std::pair<Time, Key>::first);
    return found | ranges::views::values | ranges::to<std::vector>();
  }

  // Those under the node that binds. One that is large enough by itself comes first, the smallest such.
  [[nodiscard]] std::vector<Key> users(const std::string& flavor, const ResourceRecord& resource) const {
    const ObjectName& bound = resource.available_bound.node;
    const Node top = *(bound.kind == ObjectKind::kCohort ? state_.cohort(bound.name) : state_.queue(bound.name));
    const Amount lack = deficit(resource);
    std::vector<std::pair<Amount, Key>> found;
    for (const Node& queue : queues(top)) {
      const auto quota = queue.quota(flavor, resource.resource);
      const Amount shared = !quota ? 0 : minus(quota->used, queue.name() == workload_.queue ? 0 : quota->kept);
      if (shared <= 0) continue;
      for (const Running<D>& user : running(state_, queue)) {
        for (const Charge& charge : user.charges()) {
          if (charge.flavor != flavor || charge.resource != resource.resource || charge.amount <= 0) continue;
          if (workload_.replaces != user.key()) found.emplace_back(std::min(charge.amount, shared), user.key());
        }
      }
    }
    ranges::stable_sort(found, std::less(), [lack](const auto& user) {
      return std::pair(user.first < lack, user.first < lack ? -user.first : user.first);
    });
    return found | ranges::views::values | ranges::to<std::vector>();
  }

  const Scheduler<D>& scheduler_;
  const CohortTree<D>& known_;
  const Workload<D>& workload_;
  State<D> state_;
  Scratch scratch_;
  std::vector<Edit<D>> raises_;
};

}  // namespace allot::detail
