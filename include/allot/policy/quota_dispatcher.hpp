// A dispatcher that asks each worker's quota first, instead of racing them all.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "allot/policy/decide.hpp"
#include "allot/policy/nomination.hpp"
#include "allot/quota/state.hpp"

namespace allot {

/// What the manager knows of one worker.
template <Domain D = Simple>
struct WorkerQuota {
  std::string name{};
  const State<D>* state = nullptr;
  std::string queue{};  ///< The ClusterQueue that the workload would enter there. Empty: its own `queue`.
};

namespace detail {

/// What it costs to start on a worker. Smaller is better, field by field.
struct Offer {
  bool preempts = false;
  std::int64_t missing_pods = 0;
  int borrowing = 0;
  double lost_work = 0;  // The victims' sizes times the seconds they have run.
  double lost_size = 0;

  auto operator<=>(const Offer&) const = default;
};

/// In multiples of the newcomer, by the resource in which it is largest: amounts of different resources do not add up.
[[nodiscard]] inline double relative_size(const std::vector<Charge>& victim, const Admission& newcomer) {
  double size = 0;
  for (const Charge& held : victim) {
    double asked = 0;
    for (const PodSetAssignment& pod_set : newcomer.pod_sets) {
      for (const Charge& charge : pod_set.charges) {
        if (charge.resource == held.resource) asked += static_cast<double>(charge.amount);
      }
    }
    if (asked > 0) size = std::max(size, static_cast<double>(held.amount) / asked);
  }
  return size;
}

template <Domain D>
[[nodiscard]] Offer offer_of(const State<D>& state, const Workload<D>& workload, const Decision<D>& decision,
                             Time now) {
  Offer offer{.preempts = decision.outcome() == Outcome::kPreempt, .borrowing = decision.borrowing_height()};
  for (std::size_t index = 0; index < workload.pod_sets.size(); ++index) {
    offer.missing_pods += workload.pod_sets[index].count - decision.count(index);
  }
  if (!offer.preempts) return offer;
  const Admission admission = decision.admission();
  for (const Victim<D>& victim : decision.victims()) {
    const std::optional<Running<D>> running = state.running(victim.key);
    if (!running || running->evicted()) continue;  // Its work is lost either way.
    const double size = relative_size(running->charges(), admission);
    const Seconds ran = std::max(between(running->admitted_at().value_or(now), now), Seconds());
    offer.lost_work += size * static_cast<double>(ran.count());
    offer.lost_size += size;
  }
  return offer;
}

}  // namespace detail

/// Nominates the one worker where the workload starts best: without preemption, then with the most pods, then with the
/// least borrowing, then with the least work evicted, then first in order. If none has room, all that ever could are
/// nominated, with those whose state is unknown. It refers to its arguments, which must outlive it.
template <Domain D = Simple>
class QuotaDispatcher {
 public:
  /// A choice stands for `round`, or until its workers are lost: the copy that it causes changes the states it was
  /// based on, and a new choice at each pass would evict on one worker after another.
  QuotaDispatcher(const Workload<D>& workload, std::span<const WorkerQuota<std::type_identity_t<D>>> quotas,
                  Seconds round = Seconds(5 * 60))
      : workload_(&workload), quotas_(quotas), round_(round) {}

  [[nodiscard]] Nomination nominate(std::span<const Worker> workers, const Nomination& last, Time now) const {
    Nomination kept{.round_start = last.round_start};
    for (const Worker& worker : workers) {
      const bool listed = std::ranges::find(last.clusters, worker.name) != last.clusters.end();
      if (worker.reachable && listed) kept.clusters.push_back(worker.name);
    }
    const Time end = detail::after(last.round_start.value_or(now), round_);
    if (kept.clusters.empty() || !last.round_start || now >= end) return choose(workers, now);
    kept.look_again = detail::between(now, end);
    return kept;
  }

 private:
  [[nodiscard]] Nomination choose(std::span<const Worker> workers, Time now) const {
    Nomination waiting{.round_start = now, .look_again = round_};
    Nomination chosen = waiting;
    std::optional<detail::Offer> best;
    Workload<D> workload = *workload_;
    Scratch scratch;
    for (const Worker& worker : workers) {
      if (!worker.reachable) continue;
      const auto quota = std::ranges::find(quotas_, worker.name, &WorkerQuota<D>::name);
      if (quota == quotas_.end() || quota->state == nullptr) {
        waiting.clusters.push_back(worker.name);
        continue;
      }
      if (const auto copy = quota->state->running(workload.key)) {
        if (copy->evicted()) {
          waiting.clusters.push_back(worker.name);  // It can have no quota there until it has stopped.
          continue;
        }
        chosen.clusters = {worker.name};  // It has its quota there, and only waits for that worker's checks.
        return chosen;
      }
      workload.queue = quota->queue.empty() ? workload_->queue : quota->queue;
      const Decision<D> decision = decide(*quota->state, Request<D>{workload, now}, scratch);
      if (decision.outcome() == Outcome::kWait) {
        if (may_fit_later(*quota->state, workload, decision, now, scratch)) waiting.clusters.push_back(worker.name);
      } else if (const detail::Offer offer = detail::offer_of(*quota->state, workload, decision, now);
                 !best || offer < *best) {
        best = offer;
        chosen.clusters = {worker.name};
      }
    }
    waiting.exhausted = waiting.clusters.empty();
    return best ? chosen : waiting;
  }

  /// A decision's reason is about the full size, but the smallest is enough.
  static bool may_fit_later(const State<D>& state, Workload<D> workload, const Decision<D>& decision, Time now,
                            Scratch& scratch) {
    if (decision.reason() == WaitReason::kWaitingForPreemptedWorkloads) return true;
    if (decision.reason() != WaitReason::kExceedsMaxQuota) return decision.reason() == WaitReason::kWaitingForQuota;
    for (PodSet<D>& pod_set : workload.pod_sets) {
      pod_set.count = pod_set.min_count.value_or(pod_set.count);
      pod_set.reclaimable = std::min(pod_set.reclaimable, pod_set.count);
    }
    return assign_flavors(state, Request<D>{workload, now}, scratch).reason() == WaitReason::kWaitingForQuota;
  }

  const Workload<D>* workload_;
  std::span<const WorkerQuota<D>> quotas_;
  Seconds round_;
};
static_assert(Dispatcher<QuotaDispatcher<>>);

}  // namespace allot
