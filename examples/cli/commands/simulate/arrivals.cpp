#include "commands/simulate/arrivals.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/strings/str_format.h>

#include "allot/kube/convert.hpp"

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

// No selector tells apart flavors that have no labels. So each gets this taint with its name, and a job tolerates it
// on the flavors that it may use.
constexpr const char* kFlavorMark = "allot.simulate/flavor";

kube::PodSet pod_set_of(const TraceShape& shape) {
  kube::PodSet pod_set{.count = shape.count};
  kube::PodSpec& pod = pod_set.pod_template.spec;
  kube::ResourceList& requests = pod.containers.emplace_back().resources.requests;
  for (const auto& [resource, amount] : shape.requests)
    requests[resource] = kube::Quantity::from_amount(resource, amount);
  pod.node_selector = shape.node_selector;
  pod.tolerations = shape.tolerations;
  if (!shape.required_topology.empty() || !shape.preferred_topology.empty()) {
    pod_set.topology_request = {.required = shape.required_topology, .preferred = shape.preferred_topology};
  }
  // As Kubernetes' ExtendedResourceToleration has it: who asks for GPUs tolerates the taint that keeps others off them.
  for (const ResourceAmount& request : shape.requests) {
    if (request.resource.find('/') != std::string::npos)
      pod.tolerations.push_back({.key = request.resource, .op = "Exists"});
  }
  return pod_set;
}

// A level that a job's own flavors lack is an answer: it never starts. One that the cluster lacks is a slip.
Result<> check_level(const TraceShape& shape, const std::vector<Topology>& topologies) {
  const bool required = !shape.required_topology.empty();
  const std::string& level = required ? shape.required_topology : shape.preferred_topology;
  if (level.empty()) return {};
  std::set<std::string_view> levels;
  for (const Topology& topology : topologies) levels.insert(topology.levels.begin(), topology.levels.end());
  if (levels.contains(level)) return {};
  const std::string field = required ? "topology" : "preferred_topology";
  return Error{
      .path = field,
      .message = absl::StrFormat(
          "is %s, which is no level of a Topology; expected %s, or --map %s= for none", quote(level),
          levels.empty() ? "a Topology among the manifests" : one_of(std::vector(levels.begin(), levels.end())),
          field)};
}

}  // namespace

TraceArrivals::TraceArrivals(const Trace& trace, const std::string& file, CohortTree<kube::Domain>& tree,
                             const kube::Catalog& catalog, const JobSettings& settings, Diagnostics& diagnostics)
    : trace_(trace),
      file_(file),
      catalog_(catalog),
      settings_(settings),
      diagnostics_(diagnostics),
      bare_catalog_(catalog.configuration()),
      marks_flavors_(std::ranges::any_of(trace.shapes, [](const TraceShape& shape) { return !shape.flavors.empty(); })),
      shapes_(trace.shapes.size()) {
  for (Flavor<kube::Domain>& flavor : tree.flavors) {
    if (marks_flavors_) flavor.traits.node_taints.push_back({kFlavorMark, flavor.name, "NoSchedule"});
  }
  const QueueDirectory directory(tree, settings.renames);
  for (const TraceRow& row : trace.rows) {
    if (shapes_[row.shape]) continue;
    if (diagnostics.full()) break;
    const TraceShape& shape = trace.shapes[row.shape];
    const std::pair<std::string_view, std::string_view> name(shape.queue, shape.cluster_queue);
    auto known = addresses_.find(name);
    if (known == addresses_.end()) {
      known = addresses_.emplace(name, directory.find(shape)).first;
      if (!known->second) {
        diagnostics.add({.code = shape.queue.empty() ? code::kMissingField : code::kInvalidValue,
                         .file = file,
                         .line = row.line,
                         .field = "queue",
                         .message = known->second.error().message});
      }
    }
    if (const Result<> level = check_level(shape, tree.topologies); !level) {
      diagnostics.add({.code = code::kInvalidValue,
                       .file = file,
                       .line = row.line,
                       .field = level.error().path,
                       .message = level.error().message});
    }
    shapes_[row.shape] = known->second ? convert(shape, *known->second, row.line) : Converted{};
  }
}

TraceArrivals::Converted TraceArrivals::convert(const TraceShape& shape, const QueueAddress& address,
                                                std::uint32_t line) {
  const bool is_row = shape.pod_sets.empty();
  kube::Workload manifest;
  manifest.metadata.ns = address.ns;
  manifest.spec.pod_sets = is_row ? std::vector{pod_set_of(shape)} : shape.pod_sets;
  for (kube::PodSet& pod_set : manifest.spec.pod_sets) {
    kube::PodSpec& pod = pod_set.pod_template.spec;
    pod.tolerations.insert(pod.tolerations.end(), settings_.tolerations.begin(), settings_.tolerations.end());
    if (marks_flavors_) allow_flavors(shape, address, line, pod);
  }
  // A row says all that its pods get, so no LimitRange adds to that.
  Workload<kube::Domain> model = kube::to_model(manifest, is_row ? bare_catalog_ : catalog_);
  return {&address, std::move(model.pod_sets), model.misconfigured};
}

// A flavor that is named binds its resource group alone, and its own taints are no obstacle.
void TraceArrivals::allow_flavors(const TraceShape& shape, const QueueAddress& address, std::uint32_t line,
                                  kube::PodSpec& pod) {
  const auto is_named = [&](const FlavorQuotas& quotas) {
    return std::ranges::find(shape.flavors, quotas.flavor) != shape.flavors.end();
  };
  std::vector<std::string_view> listed;
  bool any_named = false;
  for (const ResourceGroup& group : address.queue->resource_groups) {
    const bool bound = std::ranges::any_of(group.flavors, is_named);
    any_named |= bound;
    for (const FlavorQuotas& quotas : group.flavors) {
      listed.push_back(quotas.flavor);
      if (bound && !is_named(quotas)) continue;
      pod.tolerations.push_back({.key = kFlavorMark, .value = quotas.flavor});
      const auto* const flavor = bound ? catalog_.find<kube::ResourceFlavor>(quotas.flavor) : nullptr;
      if (flavor == nullptr) continue;
      for (const kube::Taint& taint : flavor->spec.node_taints)
        pod.tolerations.push_back({.key = taint.key, .value = taint.value});
    }
  }
  if (any_named || shape.flavors.empty()) return;
  pod.tolerations.clear();
  // That a queue lacks a flavor is an answer: the job never starts. That the cluster does is a slip.
  const auto exists = [this](const std::string& name) { return catalog_.find<kube::ResourceFlavor>(name) != nullptr; };
  if (std::ranges::any_of(shape.flavors, exists)) return;
  diagnostics_.add(
      {.code = code::kInvalidValue,
       .file = file_,
       .line = line,
       .field = "flavor",
       .message = absl::StrFormat("is %s, which is no ResourceFlavor; expected %s, or --map flavor= for any",
                                  quote(shape.flavors.front()), one_of(listed))});
}

const Workload<kube::Domain>& TraceArrivals::workload(std::size_t index) {
  constexpr std::size_t kKeyFigures = 8;
  const TraceRow& row = trace_.rows[index];
  const Converted& shape = *shapes_[row.shape];
  // Names may repeat. The key also breaks ties, which should go by the order of the file.
  const std::string number = std::to_string(index);
  workload_.key.assign(kKeyFigures - number.size(), '0').append(number);
  workload_.ns = shape.address->ns;
  workload_.local_queue = shape.address->local_queue;
  workload_.queue = workload_.local_queue.empty() ? std::string_view(shape.address->queue->name) : "";
  workload_.priority = row.priority;
  workload_.time_limit = row.time_limit > Seconds{} ? std::optional(row.time_limit) : std::nullopt;
  workload_.pod_sets = shape.pod_sets;
  workload_.misconfigured = shape.misconfigured;
  return workload_;
}

KubeArrivals TraceArrivals::source() {
  return {.count = trace_.rows.size(),
          .at = [this](std::size_t index) { return trace_.rows[index].submit; },
          .runtime = [this](std::size_t index) { return trace_.rows[index].runtime; },
          .workload = [this](std::size_t index) -> const Workload<kube::Domain>& { return workload(index); }};
}

void TraceArrivals::warn_of_uncovered(const Simulation& simulation) const {
  std::set<std::string_view> seen;
  for (const ResourceReport& resource : simulation.total.resources) seen.insert(resource.resource);
  for (const StrandedArrival& stranded : simulation.stranded) {
    const TraceRow& row = trace_.rows[stranded.index];
    const bool has_columns = trace_.shapes[row.shape].pod_sets.empty();
    for (const PodSet<kube::Domain>& pod_set : shapes_[row.shape]->pod_sets) {
      for (const ResourceAmount& request : pod_set.requests) {
        if (request.amount == 0 || !seen.insert(request.resource).second) continue;
        diagnostics_.add({.severity = Severity::kWarning,
                          .code = code::kInvalidValue,
                          .file = file_,
                          .line = row.line,
                          .field = request.resource,
                          .message = has_columns ? absl::StrFormat("no queue has quota for it; add some, or leave it "
                                                                   "out with --map %s=",
                                                                   request.resource)
                                                 : "no queue has quota for it; add some, or give the Configuration "
                                                   "that excludes it"});
      }
    }
  }
}

}  // namespace allot::cli
