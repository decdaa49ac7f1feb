// Proposing the quotas, limits and departures that would make room for a workload. Nothing here is a remedy yet.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "allot/analysis/detail/explain/shortage.hpp"

namespace allot::detail {

/// An edit of an amount, and by how much to go on if others take what it adds.
template <Domain D>
struct Raise {
  Edit<D> edit;
  Amount step = 1;
};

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
  [[nodiscard]] std::vector<Raise<D>> plan(Lever lever) && {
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
  [[nodiscard]] std::vector<Key> departures() && {
    constexpr std::size_t kMaxDepartures = 64;
    std::vector<Key> gone;
    for (Solo<D> solo = trace_decision(scheduler_, state_, workload_); !fits();
         solo = trace_decision(scheduler_, state_, workload_)) {
      if (solo.turn.attempts.empty() || gone.size() == kMaxDepartures) return {};
      const FlavorRecord* flavor =
          closest_flavor(solo.turn.attempts.front(), *find_named(known_.queues, workload_.queue));
      if (flavor == nullptr || flavor->fit == Fit::kTooLarge) return {};
      const std::size_t before = gone.size();
      const auto resource = std::ranges::find_if(flavor->resources, [](auto& r) { return shortfall(r) > 0; });
      if (resource == flavor->resources.end()) return {};
      for (const Key& key : users(flavor->flavor, *resource)) {
        if (gone.size() == kMaxDepartures || !state_.release(key)) return {};
        gone.push_back(key);
        if (available(*state_.queue(workload_.queue), flavor->flavor, resource->resource) >= resource->request) break;
      }
      if (gone.size() == before) return {};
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
    auto known = std::ranges::find_if(raises_, [&](const Raise<D>& r) {
      return r.edit.kind == kind && r.edit.object == node && r.edit.flavor == flavor &&
             r.edit.resource == resource.resource;
    });
    if (known == raises_.end()) {
      constexpr Amount kFinestSteps = 16;
      const Amount unit = std::gcd(std::gcd(resource.request, by), resource.used);
      known = raises_.insert(known, {{kind, node, flavor, resource.resource, {}, from},
                                     resource.request / unit > kFinestSteps ? resource.request : unit});
    }
    known->edit.to = from + by;
    return true;
  }

  [[nodiscard]] CohortTree<D> batch() const {
    CohortTree<D> result;
    for (const Raise<D>& raised : raises_) add_to_batch(raised.edit, known_, result);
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
    std::vector<std::size_t> order(found.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::sort(order, {}, [&](std::size_t index) {
      const Amount amount = found[index].first;
      return std::tuple(amount < lack, amount < lack ? -amount : amount, index);
    });
    std::vector<Key> keys;
    keys.reserve(order.size());
    for (const std::size_t index : order) keys.push_back(std::move(found[index].second));
    return keys;
  }

  const Scheduler<D>& scheduler_;
  const CohortTree<D>& known_;
  const Workload<D>& workload_;
  State<D> state_;
  Scratch scratch_;
  std::vector<Raise<D>> raises_;
};

}  // namespace allot::detail
