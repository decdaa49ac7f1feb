#include <algorithm>
#include <limits>

#include "plain.hpp"

namespace allot::test {
namespace {

Usage usage_of(const Job& job, const Admission& admission) {
  Usage usage;
  for (std::size_t index = 0; index < admission.pod_sets.size(); ++index) {
    const PodSetAssignment& assigned = admission.pod_sets[index];
    const int pods = std::clamp(job.pod_sets[index].count - job.pod_sets[index].reclaimable, 0, assigned.count);
    for (const Charge& charge : assigned.charges) {
      usage[{charge.flavor, charge.resource}] += assigned.count == 0 ? 0 : charge.amount / assigned.count * pods;
    }
  }
  return usage;
}

Time queue_order_time(const Job& job, const Status& status, const Options& options) {
  const EvictionReason reason = status.eviction.value_or(Eviction{}).reason;
  const bool keeps_place = options.wait_for_pods_ready && options.wait_for_pods_ready->requeue_by_creation;
  const bool goes_back =
      reason == EvictionReason::kAdmissionCheck || (reason == EvictionReason::kPodsReadyTimeout && !keeps_place);
  return goes_back ? status.eviction->at : *job.created;
}

}  // namespace

PlainTree::PlainTree(const KubeScheduler& scheduler) {
  const Tree tree = scheduler.state().configuration();
  for (const Cohort& cohort : tree.cohorts) add_node(cohort.name, cohort.parent, cohort.weight, cohort.resource_groups);
  for (const Queue& queue : tree.queues) add_node(queue.name, queue.cohort, queue.weight, queue.resource_groups);
  for (const std::string& key : scheduler.keys()) {
    const Status status = *scheduler.status(key);
    if (!status.admission || status.finished || status.deactivated) continue;
    const Job job = *scheduler.workload(key);
    holders.push_back({key, status.admission->queue, job.priority, status.eviction.has_value(), status.reserved_at,
                       queue_order_time(job, status, scheduler.state().options()), usage_of(job, *status.admission)});
    add(holders.back().queue, holders.back().usage, 1);
  }
}

void PlainTree::add_node(Name name, Name parent, double weight, const std::vector<ResourceGroup>& groups) {
  PlainNode& node = nodes_[name];
  node.parent = parent;
  node.weight = weight;
  if (!parent.empty()) nodes_[parent].children.push_back(name);
  for (const ResourceGroup& group : groups) {
    for (const FlavorQuotas& row : group.flavors) {
      for (const Quota& listed : row.quotas) node.quotas[{row.flavor, listed.resource}] = listed;
    }
  }
}

void PlainTree::add(Name queue, const Usage& usage, Amount sign) {
  for (const auto& [pair, amount] : usage) nodes_[queue].use[pair] += sign * amount;
}

Lines PlainTree::path(Name node) const {
  Lines nodes{node};
  while (!parent(nodes.back()).empty()) nodes.push_back(parent(nodes.back()));
  return nodes;
}

Quota PlainTree::quota(Name node, const Pair& pair) const {
  const auto& quotas = nodes_.at(node).quotas;
  const auto found = quotas.find(pair);
  return found == quotas.end() ? Quota{} : found->second;
}

Amount PlainTree::total(Name node, const Pair& pair) const {
  Amount sum = quota(node, pair).nominal;
  for (Name child : children(node)) sum += total(child, pair) - kept(child, pair);
  return sum;
}

Amount PlainTree::kept(Name node, const Pair& pair) const {
  const auto limit = quota(node, pair).lending_limit;
  return limit ? std::max<Amount>(0, total(node, pair) - *limit) : 0;
}

Amount PlainTree::use(Name node, const Pair& pair) const {
  const Usage& own = nodes_.at(node).use;
  Amount sum = own.contains(pair) ? own.at(pair) : 0;
  for (Name child : children(node)) sum += std::max<Amount>(0, use(child, pair) - kept(child, pair));
  return sum;
}

Amount PlainTree::spare(Name node, const Pair& pair) const {
  return std::max<Amount>(0, kept(node, pair) - use(node, pair));
}

Amount PlainTree::balance(Name node, const Pair& pair) const {
  if (parent(node).empty()) return total(node, pair) - use(node, pair);
  Amount above = balance(parent(node), pair);
  if (const auto limit = quota(node, pair).borrowing_limit) {
    above = std::min(above, total(node, pair) - std::max(kept(node, pair), use(node, pair)) + *limit);
  }
  return spare(node, pair) + above;
}

Amount PlainTree::available(Name node, const Pair& pair) const { return std::max<Amount>(0, balance(node, pair)); }

Amount PlainTree::potential(Name node, const Pair& pair) const {
  if (parent(node).empty()) return total(node, pair);
  const Amount reach = kept(node, pair) + potential(parent(node), pair);
  const auto limit = quota(node, pair).borrowing_limit;
  return limit ? std::min(reach, total(node, pair) + *limit) : reach;
}

std::set<Pair> PlainTree::listed(Name node) const {
  std::set<Pair> pairs;
  for (const auto& entry : nodes_.at(node).quotas) pairs.insert(entry.first);
  for (Name child : children(node)) pairs.merge(listed(child));
  return pairs;
}

std::map<std::string, Amount> PlainTree::excess(Name node) const {
  std::map<std::string, Amount> by_resource;
  if (parent(node).empty()) return by_resource;
  for (const Pair& pair : listed(node)) {
    if (const Amount over = use(node, pair) - total(node, pair); over > 0) by_resource[pair.second] += over;
  }
  return by_resource;
}

std::pair<double, double> PlainTree::share(Name node) const {
  double ratio = 0;
  for (const auto& [resource, over] : excess(node)) {
    Amount lendable = 0;
    for (const Pair& pair : listed(path(node).back())) {
      if (pair.second == resource) lendable += potential(parent(node), pair);
    }
    if (lendable > 0) ratio = std::max(ratio, static_cast<double>(over) * 1000.0 / static_cast<double>(lendable));
  }
  const double weight = nodes_.at(node).weight;
  if (ratio == 0) return {0, 0};
  return weight == 0 ? std::pair(std::numeric_limits<double>::infinity(), ratio) : std::pair(ratio / weight, 0.0);
}

}  // namespace allot::test
