#include "commands/tree/loans.hpp"

#include <algorithm>
#include <limits>

#include <absl/container/flat_hash_set.h>

#include "allot/quota/views.hpp"

#include "compiled/queries.hpp"

namespace allot::cli {
namespace {

using KubeState = State<kube::Domain>;

ObjectName name_of_node(const allot::Node& node) {
  return {node.is_queue() ? ObjectKind::kClusterQueue : ObjectKind::kCohort, std::string(node.name())};
}

QuotaFigures figures_of(const allot::Node& node, const LentQuota& pair) {
  return node.quota(pair.flavor, pair.resource).value_or(QuotaFigures{});
}

Amount lent_by(const SurveyedNode& entry, const LentQuota& pair) {
  const auto found = std::ranges::find_if(entry.quotas, [&](const SurveyedQuota& quota) {
    return quota.flavor == pair.flavor && quota.resource == pair.resource;
  });
  return found == entry.quotas.end() ? 0 : found->lent;
}

struct Reclaim {
  Amount amount = 0;
  absl::flat_hash_set<std::string> victims{};
};

/// Asks the real `decide` for the largest request within the queue's own quota that evicting others would admit.
class ReclaimProbe {
 public:
  ReclaimProbe(const KubeScheduler& scheduler, ClusterQueue<kube::Domain> queue)
      : state_(scheduler.state()), now_(scheduler.now()), batch_{.flavors = state_.configuration().flavors} {
    queue.preemption = {.reclaim_within_cohort = queue.preemption.reclaim_within_cohort};
    batch_.queues.push_back(std::move(queue));
  }

  Reclaim run(const LentQuota& pair) {
    Reclaim best;
    if (pair.resource == "pods" || !open_only(pair.flavor)) return best;
    const allot::Node queue = *state_.queue(batch_.queues[0].name);
    Amount owned = 0;
    for (allot::Node node = queue; node.parent(); node = *node.parent())
      owned = std::max(owned, minus(figures_of(node, pair).subtree, figures_of(node, pair).used));
    Workload<kube::Domain> probe{.key = "/probe",
                                 .queue = batch_.queues[0].name,
                                 .pod_sets = {{}},
                                 .priority = std::numeric_limits<std::int32_t>::max()};
    Amount works = pair.available;
    Amount most = std::min({owned, figures_of(queue, pair).potential, kUnlimited - 1});
    for (Amount amount = most; works < most; amount = most - (most - works) / 2) {
      probe.pod_sets[0].requests = {{pair.resource, amount}};
      const Decision<kube::Domain> decision = decide(state_, Request<kube::Domain>{probe, now_}, scratch_);
      if (decision.outcome() != Outcome::kPreempt) {
        most = amount - 1;
        continue;
      }
      works = amount;
      best = {amount - pair.available};
      for (const Victim<kube::Domain>& victim : decision.victims()) best.victims.insert(victim.key);
    }
    return best;
  }

 private:
  // The probe has no tolerations and no place among the nodes: this flavor asks for neither, and the others refuse it.
  bool open_only(const std::string& name) {
    for (Flavor<kube::Domain>& flavor : batch_.flavors) {
      flavor = {.name = flavor.name};
      if (flavor.name != name) flavor.traits.node_taints.push_back({"closed", "", "NoSchedule"});
    }
    return state_.apply(batch_).ok();
  }

  KubeState state_;
  Time now_;
  CohortTree<kube::Domain> batch_;
  Scratch scratch_;
};

void gather_borrowers(const KubeScheduler& scheduler, const allot::Node& node, const Reclaim& reclaim,
                      LentQuota& pair) {
  Amount rest = figures_of(node, pair).borrowed;
  if (rest == 0) return;
  for (const allot::Node child : children(node)) gather_borrowers(scheduler, child, reclaim, pair);
  for (const Running<kube::Domain>& holder : running(scheduler.state(), node)) {
    const bool victim = reclaim.victims.contains(holder.key());
    if (rest == 0 && !victim) continue;
    for (const Charge& charge : holder.charges()) {
      if (charge.flavor != pair.flavor || charge.resource != pair.resource || charge.amount == 0) continue;
      Borrower& added = pair.holders.emplace_back(Borrower{holder.key(), std::string(node.name()), holder.priority(),
                                                           charge.amount, std::min(rest, charge.amount)});
      if (const auto since = holder.admitted_at()) added.ran = std::max(Seconds{}, scheduler.now() - *since);
      added.victim = victim;
      rest -= added.borrowed;
    }
  }
}

}  // namespace

Loans find_loans(const KubeScheduler& scheduler, const Survey& nodes, std::size_t position) {
  const SurveyedNode& own = nodes[position];
  Loans loans{name_of_node(own.node)};
  std::optional<ReclaimProbe> probe;
  for (const ClusterQueue<kube::Domain>& queue : scheduler.state().configuration().queues) {
    if (!own.node.is_queue() || queue.name != own.node.name()) continue;
    loans.reclaims = queue.preemption.reclaim_within_cohort;
    probe.emplace(scheduler, queue);
  }
  for (const SurveyedQuota& quota : own.quotas) {
    LentQuota pair{
        .flavor = std::string(quota.flavor), .resource = std::string(quota.resource), .available = quota.available};
    const SurveyedNode* lender = &own;
    while (lender->parent && lent_by(*lender, pair) == 0) lender = &nodes[*lender->parent];
    pair.lender = name_of_node(lender->node);
    pair.lent = lent_by(*lender, pair);
    if (pair.lent == 0) continue;
    const Reclaim reclaim = probe ? probe->run(pair) : Reclaim();
    if (probe) pair.reclaimable = reclaim.amount;
    // What goes into a cohort's pool is used by its other members, or lent further up.
    for (; lender->parent && lent_by(*lender, pair) > 0; lender = &nodes[*lender->parent]) {
      for (const allot::Node member : children(nodes[*lender->parent].node))
        gather_borrowers(scheduler, member, reclaim, pair);
    }
    loans.quotas.push_back(std::move(pair));
  }
  return loans;
}

}  // namespace allot::cli
