#include "commands/simulate/directory.hpp"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "reader/text/text.hpp"

namespace allot::cli {

QueueDirectory::QueueDirectory(const CohortTree<kube::Domain>& tree, const QueueRenames& renames)
    : tree_(tree), renames_(renames) {
  for (const auto& queue : tree.queues) queues_[queue.name] = &queue;
  for (const LocalQueue& door : tree.local_queues) {
    doors_[door.name].push_back(&door);
    doors_[door.ns + "/" + door.name].push_back(&door);
    doors_to_.emplace(door.cluster_queue, &door);
  }
  for (const Namespace& ns : tree.namespaces) labels_[ns.name] = ns.labels;
}

Result<QueueAddress> QueueDirectory::find(const TraceShape& shape) const {
  std::vector<std::string> names{lower_case(shape.queue)};
  if (!shape.pod_sets.empty())
    names.insert(names.end(), {shape.queue.substr(shape.queue.find('/') + 1), shape.cluster_queue});
  for (const std::string& name : names) {
    if (const auto renamed = renames_.find(name); renamed != renames_.end()) return find(renamed->second);
  }
  Result<QueueAddress> address = find(shape.queue);
  if (address) return address;
  // A Workload also tells where it ran, which serves if its LocalQueue is not among the manifests.
  if (queues_.contains(shape.cluster_queue)) return find(shape.cluster_queue);
  const auto others = renames_.find("*");
  return others == renames_.end() ? address : find(others->second);
}

Result<QueueAddress> QueueDirectory::find(const std::string& given) const {
  if (given.empty()) {
    if (queues_.size() == 1) return address_of(tree_.queues.front());
    return Error{.message = absl::StrFormat("is missing, and there are %d ClusterQueues; name a column with "
                                            "--map queue=COLUMN, and fill it in every row",
                                            queues_.size())};
  }
  const std::string name = lower_case(given);
  const auto doors = doors_.find(name);
  if (const auto queue = queues_.find(name); queue != queues_.end()) {
    const bool names_door =
        doors != doors_.end() && doors->second.size() == 1 && doors->second[0]->cluster_queue == name;
    if (!queue->second->usage_based || !names_door) return address_of(*queue->second);
  }
  if (doors == doors_.end()) return unknown(given);
  const LocalQueue& door = *doors->second.front();
  for (const LocalQueue* other : doors->second) {
    if (other->cluster_queue == door.cluster_queue) continue;
    return Error{.message = absl::StrFormat("is %s, a LocalQueue of several namespaces; write %s/%s or %s/%s",
                                            quote(given), door.ns, door.name, other->ns, other->name)};
  }
  const auto queue = queues_.find(door.cluster_queue);
  if (queue != queues_.end()) return QueueAddress{queue->second, door.ns, door.name};
  return Error{.message = absl::StrFormat("is %s, whose ClusterQueue %s is not in the configuration", quote(given),
                                          quote(door.cluster_queue))};
}

// A trace has no namespaces, so take one that the queue serves.
QueueAddress QueueDirectory::address_of(const ClusterQueue<kube::Domain>& queue) const {
  const auto serves = [&](const std::string& ns) {
    const auto found = labels_.find(ns);
    return kube::Domain::admits(queue.namespace_selector, ns, found == labels_.end() ? Labels{} : found->second);
  };
  for (auto [door, end] = doors_to_.equal_range(queue.name); door != end; ++door) {
    if (!serves(door->second->ns)) continue;
    // Usage is counted by LocalQueue, so there the jobs have to go through one.
    return {.queue = &queue, .ns = door->second->ns, .local_queue = queue.usage_based ? door->second->name : ""};
  }
  const auto served = std::ranges::find_if(tree_.namespaces, serves, &Namespace::name);
  return {.queue = &queue, .ns = served == tree_.namespaces.end() ? "default" : served->name};
}

Error QueueDirectory::unknown(const std::string& given) const {
  constexpr std::size_t kMostListed = 8;
  std::vector<std::string_view> names;
  names.reserve(queues_.size() + doors_.size());
  for (const auto& [name, queue] : queues_) names.push_back(name);
  std::string advice = "; give it another name with --rename-queue OLD=NEW";
  if (names.size() <= kMostListed) advice = absl::StrFormat("; expected %s, or --rename-queue OLD=NEW", one_of(names));
  for (const auto& [name, doors] : doors_) names.push_back(name);
  if (const auto meant = near_miss(given, names)) advice = absl::StrFormat("; did you mean %s?", *meant);
  return {.message = absl::StrFormat("is %s, which is no ClusterQueue or LocalQueue%s", quote(given), advice)};
}

}  // namespace allot::cli
