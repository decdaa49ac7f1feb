#include "world.hpp"

#include <map>

#include "allot/kube/convert.hpp"

#include "reader/manifest/decode.hpp"

namespace allot::test {

Tree all_flavors() {
  Tree tree;
  for (const char* name : kFlavors) {
    Flavor<kube::Domain>& flavor = tree.flavors.emplace_back();
    flavor.name = name;
    flavor.traits.node_labels["kind"] = name;
  }
  return tree;
}

kube::Constraints only_on(const std::string& flavor) {
  static std::map<std::string, kube::Constraints> known;
  if (!known.contains(flavor)) {
    const auto document = cli::parse_document(
        R"({"metadata": {"name": "w"}, "spec": {"podSets": [{"template": {"spec": {"nodeSelector": {"kind": ")" +
        flavor + R"("}}}}]}})");
    const kube::Catalog catalog(kube::Configuration{});
    known[flavor] = kube::to_model(cli::decode<kube::Workload>(document.root()), catalog).pod_sets.at(0).constraints;
  }
  return known[flavor];
}

Queue make_queue(const std::string& name, const std::string& cohort, std::vector<ResourceGroup> groups) {
  Queue queue;
  queue.name = name;
  queue.cohort = cohort;
  queue.resource_groups = std::move(groups);
  queue.namespace_selector = kube::LabelSelector{};
  return queue;
}

std::string describe(const KubeEvent& event) {
  std::string text = std::string(to_string(event.type())) + " " + event.workload();
  const auto add = [&](std::string_view word) { text.append(" ").append(word); };
  if (const auto reason = event.wait_reason()) add(to_string(*reason));
  if (const auto cause = event.cause()) add(to_string(*cause));
  if (const auto eviction = event.eviction()) {
    add(eviction->preemption ? to_string(*eviction->preemption) : to_string(eviction->reason));
  }
  if (event.by() != nullptr) add("by " + *event.by());
  if (const auto past = event.past_runtime()) add(std::to_string(past->count()) + "s");
  for (const PodSetAssignment& pod_set : event.admission().value_or(Admission{}).pod_sets) {
    for (const Charge& charge : pod_set.charges) {
      add(charge.flavor + "/" + charge.resource + "=" + std::to_string(charge.amount));
    }
  }
  return text;
}

std::vector<Node> all_nodes(const KubeScheduler& scheduler) {
  std::vector<Node> nodes;
  for (const Node root : roots(scheduler.state())) nodes.push_back(root);
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Node child : children(nodes[next])) nodes.push_back(child);
  }
  return nodes;
}

std::string queue_of(const Job& job, const Tree& configuration) {
  for (const LocalQueue& door : configuration.local_queues) {
    if (door.ns == job.ns && door.name == job.local_queue) return door.cluster_queue;
  }
  return job.queue;
}

Snapshot::Snapshot(const KubeScheduler& scheduler)
    : configuration(scheduler.configuration()), next_timer(scheduler.next_timer()) {
  for (const std::string& key : scheduler.keys()) {
    workloads.push_back(*scheduler.workload(key));
    statuses.push_back(*scheduler.status(key));
    parked.push_back(scheduler.parked(key));
  }
  for (const Queue& queue : configuration.queues) pending.push_back(scheduler.pending(queue.name));
  for (const Node& node : all_nodes(scheduler)) {
    for (const QuotaFigures& figures : node.quotas()) used.push_back(figures.used);
  }
}

}  // namespace allot::test
