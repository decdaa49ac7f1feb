#include "commands/simulate/arrivals.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <absl/strings/str_format.h>

#include "allot/kube/requests.hpp"

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

// The fields of a workload that say where it queues.
struct Address {
  std::string queue{};
  std::string ns{};
  std::string local_queue{};
};

class Directory {
 public:
  explicit Directory(const CohortTree<kube::Domain>& tree) : tree_(tree) {
    for (const auto& queue : tree.queues) queues_[queue.name] = &queue;
    for (const LocalQueue& door : tree.local_queues) {
      doors_[door.name].push_back(&door);
      doors_[door.ns + "/" + door.name].push_back(&door);
      doors_to_[door.cluster_queue].push_back(&door);
    }
    for (const Namespace& ns : tree.namespaces) labels_[ns.name] = ns.labels;
  }

  [[nodiscard]] Result<Address> find(const std::string& given) {
    if (given.empty()) {
      if (queues_.size() == 1) return address_of(tree_.queues.front());
      return Error{.message = absl::StrFormat("is missing, and there are %d ClusterQueues; name a column with "
                                              "--map queue=COLUMN, and fill it in every row",
                                              queues_.size())};
    }
    const std::string name = lower_case(given);
    if (const auto queue = queues_.find(name); queue != queues_.end()) return address_of(*queue->second);
    const auto doors = doors_.find(name);
    if (doors == doors_.end()) return unknown(given);
    const LocalQueue& door = *doors->second.front();
    for (const LocalQueue* other : doors->second) {
      if (other->cluster_queue == door.cluster_queue) continue;
      return Error{.message = absl::StrFormat("is %s, a LocalQueue of several namespaces; write %s/%s or %s/%s",
                                              quote(given), door.ns, door.name, other->ns, other->name)};
    }
    if (queues_.contains(door.cluster_queue)) return Address{.ns = door.ns, .local_queue = door.name};
    return Error{.message = absl::StrFormat("is %s, whose ClusterQueue %s is not in the configuration", quote(given),
                                            quote(door.cluster_queue))};
  }

 private:
  // A trace has no namespaces, so take one that the queue serves.
  [[nodiscard]] Address address_of(const ClusterQueue<kube::Domain>& queue) {
    const auto serves = [&](const std::string& ns) {
      const auto found = labels_.find(ns);
      return kube::Domain::admits(queue.namespace_selector, ns, found == labels_.end() ? Labels{} : found->second);
    };
    for (const LocalQueue* door : doors_to_[queue.name]) {
      if (serves(door->ns)) return {.queue = queue.name, .ns = door->ns};
    }
    const auto served = std::ranges::find_if(tree_.namespaces, serves, &Namespace::name);
    return {.queue = queue.name, .ns = served == tree_.namespaces.end() ? "default" : served->name};
  }

  [[nodiscard]] Error unknown(const std::string& given) const {
    constexpr std::size_t kMostListed = 8;
    std::vector<std::string_view> names;
    names.reserve(queues_.size() + doors_.size());
    for (const auto& [name, queue] : queues_) names.push_back(name);
    std::string advice = names.size() <= kMostListed ? "; expected " + one_of(names) : "";
    if (names.size() == 1) advice += ", or --map queue= to send all jobs there";
    for (const auto& [name, doors] : doors_) names.push_back(name);
    if (const auto meant = near_miss(given, names)) advice = absl::StrFormat("; did you mean %s?", *meant);
    return {.message = absl::StrFormat("is %s, which is no ClusterQueue or LocalQueue%s", quote(given), advice)};
  }

  const CohortTree<kube::Domain>& tree_;
  std::map<std::string, const ClusterQueue<kube::Domain>*> queues_;
  std::map<std::string, std::vector<const LocalQueue*>> doors_;
  std::map<std::string, std::vector<const LocalQueue*>> doors_to_;
  std::map<std::string, Labels> labels_;
};

// What quota is charged for a pod of the row.
std::vector<ResourceAmount> charged(const TraceRow& row, const kube::ResourceSettings& settings) {
  if (settings.exclude_resource_prefixes.empty() && settings.transformations.empty()) return row.requests;
  kube::detail::Totals totals;
  for (const auto& [resource, amount] : row.requests)
    totals.add(resource, kube::Quantity::from_amount(resource, amount));
  std::vector<ResourceAmount> requests;
  kube::detail::to_amounts(totals, settings, requests);
  return requests;
}

Arrival<kube::Domain> to_arrival(const TraceRow& row, std::size_t index, const Address& address, Time origin,
                                 const kube::ResourceSettings& settings) {
  Arrival<kube::Domain> arrival;
  arrival.at = Time{row.submit - origin};
  arrival.runtime = row.runtime;
  Workload<kube::Domain>& workload = arrival.workload;
  // Names may repeat. The key also breaks ties, which should go by the order of the file.
  workload.key = absl::StrFormat("%08d", index);
  workload.queue = address.queue;
  workload.ns = address.ns;
  workload.local_queue = address.local_queue;
  workload.priority = row.priority;
  workload.time_limit = row.time_limit;
  PodSet<kube::Domain>& pods = workload.pod_sets.emplace_back();
  pods.count = row.count;
  pods.requests = charged(row, settings);
  return arrival;
}

}  // namespace

std::vector<Arrival<kube::Domain>> to_arrivals(const Trace& trace, const std::string& file, const Cluster& cluster,
                                               Diagnostics& diagnostics) {
  std::vector<Arrival<kube::Domain>> arrivals;
  if (trace.rows.empty()) return arrivals;
  arrivals.reserve(trace.rows.size());
  const Time origin = std::ranges::min_element(trace.rows, {}, &TraceRow::submit)->submit;
  Directory directory(cluster.tree);
  std::map<std::string_view, Result<Address>> addresses;
  for (const TraceRow& row : trace.rows) {
    auto known = addresses.find(row.queue);
    if (known == addresses.end()) {
      if (diagnostics.full()) break;
      known = addresses.emplace(row.queue, directory.find(row.queue)).first;
      if (!known->second) {
        diagnostics.add({.code = row.queue.empty() ? code::kMissingField : code::kInvalidValue,
                         .file = file,
                         .line = row.line,
                         .field = "queue",
                         .message = known->second.error().message});
      }
    }
    if (!known->second) continue;
    arrivals.push_back(to_arrival(row, arrivals.size(), *known->second, origin, cluster.configuration.resources));
  }
  return arrivals;
}

void warn_of_uncovered(const Trace& trace, const std::string& file, const std::vector<Arrival<kube::Domain>>& arrivals,
                       const Simulation& simulation, Diagnostics& diagnostics) {
  std::set<std::string_view> seen;
  for (const ResourceReport& resource : simulation.total.resources) seen.insert(resource.resource);
  for (const StrandedArrival& stranded : simulation.stranded) {
    const TraceRow& row = trace.rows[stranded.index];
    for (const ResourceAmount& request : arrivals[stranded.index].workload.pod_sets.front().requests) {
      if (!seen.insert(request.resource).second) continue;
      diagnostics.add(
          {.severity = Severity::kWarning,
           .code = code::kInvalidValue,
           .file = file,
           .line = row.line,
           .field = request.resource,
           .message = "no queue has quota for it; add some, or leave it out with --map " + request.resource + "="});
    }
  }
}

}  // namespace allot::cli
