// Quota against the nodes that are to honour it.
#include <algorithm>
#include <map>
#include <set>

#include <absl/strings/str_format.h>

#include "commands/check/warnings.hpp"
#include "compiled/queries.hpp"
#include "output/format.hpp"
#include "output/machines.hpp"

namespace allot::cli {
namespace {

using KubeTree = CohortTree<kube::Domain>;

struct Promise {
  Amount nominal = 0;
  std::size_t holders = 0;
  std::set<std::string> flavors{};
};

using Promises = std::map<std::string, Promise>;  // By resource.

// By the first of the flavors that select the very same nodes.
std::map<std::string, Promises> promises_of(const KubeTree& known, const std::set<std::string>& left_out) {
  std::map<std::pair<Labels, std::string>, std::string> by_nodes;
  std::map<std::string, std::string> first_of;
  for (const auto& flavor : known.flavors) {
    if (left_out.contains(flavor.name)) continue;
    first_of[flavor.name] =
        by_nodes.try_emplace({flavor.traits.node_labels, flavor.topology}, flavor.name).first->second;
  }
  std::map<std::string, Promises> promises;
  const auto add = [&](const auto& holder) {
    for (const ResourceGroup& group : holder.resource_groups) {
      for (const FlavorQuotas& row : group.flavors) {
        if (!first_of.contains(row.flavor)) continue;
        for (const Quota& quota : row.quotas) {
          if (quota.nominal == 0 || quota.nominal == kUnlimited) continue;  // Neither is a promise.
          Promise& promise = promises[first_of[row.flavor]][quota.resource];
          promise.nominal = plus(promise.nominal, quota.nominal);
          promise.flavors.insert(row.flavor);
          ++promise.holders;
        }
      }
    }
  };
  std::ranges::for_each(known.cohorts, add);
  std::ranges::for_each(known.queues, add);
  return promises;
}

// Their nodes are made on demand, or are in another cluster.
std::set<std::string> flavors_provided_elsewhere(const KubeTree& known) {
  std::set<std::string> flavors;
  for (const auto& queue : known.queues) {
    for (const CheckRule& rule : queue.checks) {
      const auto check = std::ranges::find(known.checks, rule.name, &AdmissionCheck::name);
      if (check == known.checks.end() || check->kind == CheckKind::kOther) continue;
      flavors.insert(rule.on_flavors.begin(), rule.on_flavors.end());
      if (!rule.on_flavors.empty()) continue;
      for (const ResourceGroup& group : queue.resource_groups) {
        for (const FlavorQuotas& row : group.flavors) flavors.insert(row.flavor);
      }
    }
  }
  return flavors;
}

// Such a resource exists in quotas alone.
bool is_made_up(const std::string& resource, const kube::ResourceSettings& settings) {
  return std::ranges::count(settings.device_class_mappings, resource, &kube::DeviceClassMapping::name) > 0 ||
         std::ranges::any_of(settings.transformations,
                             [&](const auto& rule) { return rule.outputs.find(resource) != nullptr; });
}

// As a topology's root would be.
DomainRoom room_by_labels(const std::vector<Machine>& machines, const Labels& wanted) {
  DomainRoom all;
  std::map<std::string, Amount> sums;
  for (const Machine& machine : machines) {
    if (machine.health != MachineHealth::kReady || !machine.schedulable) continue;
    if (!std::ranges::includes(machine.labels, wanted)) continue;
    ++all.machines;
    for (const auto& [resource, amount] : machine.capacity) sums[resource] = plus(sums[resource], amount);
  }
  all.resources.reserve(sums.size());
  for (const auto& [resource, sum] : sums) all.resources.push_back({.resource = resource, .capacity = sum});
  return all;
}

std::string overpromise(const std::string& resource, const Promise& promise, const DomainRoom& all) {
  const auto found = std::ranges::find(all.resources, resource, &ResourceRoom::resource);
  const ResourceRoom room = found == all.resources.end() ? ResourceRoom() : *found;
  const Amount usable = std::max<Amount>(minus(room.capacity, room.others), 0);
  if (promise.nominal <= usable) return "";
  const auto figure = [&resource](Amount amount) { return format_amount(resource, amount); };
  const std::string nodes =
      all.machines == 0 ? "no node counts for it"
                        : absl::StrFormat("its %s %s %s%s", count_of(all.machines, "usable node"),
                                          all.machines == 1 ? "has" : "have", figure(room.capacity),
                                          room.others > 0 ? ", of which other pods take " + figure(room.others) : "");
  std::string shared;
  if (promise.flavors.size() > 1) {
    shared = absl::StrFormat(" and others that select the same nodes (%s)",
                             some_of(std::vector(promise.flavors.begin(), promise.flavors.end())));
  } else if (promise.holders > 1) {
    shared = absl::StrFormat(", over %d queues and cohorts", promise.holders);
  }
  return absl::StrFormat(
      "nominal quota promises %s %s on this flavor%s, but %s; lower the quota by %s or add nodes, "
      "unless an autoscaler does",
      figure(promise.nominal), resource, shared, nodes, figure(promise.nominal - usable));
}

}  // namespace

void check_capacity(const WaveRunner& runner, Diagnostics& diagnostics) {
  const State<kube::Domain>& state = runner.scheduler().state();
  if (state.machine_count() == 0) return;
  const std::vector<Machine> machines = state.machines();
  const KubeTree known = runner.scheduler().configuration();
  const std::set<std::string> elsewhere = flavors_provided_elsewhere(known);
  auto promises = promises_of(known, elsewhere);
  for (const auto& flavor : known.flavors) {
    const InputObject* const item = runner.waves().find(Kind::kResourceFlavor, flavor.name);
    if (item == nullptr || elsewhere.contains(flavor.name)) continue;
    const TopologySurvey survey = flavor.topology.empty()
                                      ? TopologySurvey{.all = room_by_labels(machines, flavor.traits.node_labels)}
                                      : survey_flavor(state, flavor.name).value_or(TopologySurvey());
    if (!flavor.topology.empty() && survey.topology.empty()) continue;  // Its missing Topology is reported.
    for (const ExcludedMachines& group : survey.excluded) {
      if (group.why.reason != Exclusion::kMissingLevel) continue;
      diagnostics.add(item->source.diagnose(Severity::kWarning, code::kNodesNotCounted, "spec.topologyName",
                                            absl::StrFormat("%s; %s of the topology", describe(group), kEveryLevel)));
    }
    for (const auto& [resource, promise] : promises[flavor.name]) {
      std::string message = overpromise(resource, promise, survey.all);
      if (message.empty() || is_made_up(resource, runner.catalog().configuration().resources)) continue;
      const InputObject* const named = runner.waves().find(Kind::kResourceFlavor, *promise.flavors.begin());
      diagnostics.add((named != nullptr ? named : item)
                          ->source.diagnose(Severity::kWarning, code::kQuotaAboveNodes, "spec", std::move(message)));
    }
  }
}

}  // namespace allot::cli
