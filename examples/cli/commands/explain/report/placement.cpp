#include "commands/explain/report/placement.hpp"

#include <algorithm>
#include <map>

#include <absl/strings/str_join.h>

#include "commands/explain/report/words.hpp"
#include "compiled/queries.hpp"
#include "output/machines.hpp"

namespace allot::cli::explaining {
namespace {

constexpr std::string_view kTwoKinds =
    "in a queue with both kinds of flavor, a job that asks for a topology gets only those that have one, and any other "
    "job only those that have none";

const AttemptRecord<Kube>* full_attempt(const ExplainReport& report) {
  const auto& turns = report.facts.turns;
  return turns.empty() || turns.front().attempts.empty() ? nullptr : &turns.front().attempts.front();
}

bool has_topology(const ExplainReport& report, const std::string& flavor) {
  return !report.flavor(flavor).topology_name.empty();
}

std::vector<std::string> levels_of(const ExplainReport& report, const std::string& flavor) {
  const auto found = std::ranges::find(report.known.topologies, report.flavor(flavor).topology_name, &Topology::name);
  return found == report.known.topologies.end() ? std::vector<std::string>() : found->levels;
}

// A record names only the first few, and then nothing can be said of evicting them all.
std::vector<std::string> evictable_in(const AttemptRecord<Kube>& attempt) {
  std::vector<std::string> keys;
  for (const SearchRecord<Kube>& search : attempt.searches) {
    for (const CandidateGroup<Kube>& group : search.candidates) {
      if (!search.joint || group.fate != Fate::kNotEnough) continue;
      if (group.count > group.examples.size()) return {};
      keys.insert(keys.end(), group.examples.begin(), group.examples.end());
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

void try_evictions(const ExplainReport& report, std::span<const std::string> flavors, PlacementFacts& facts) {
  KubeScheduler emptier = report.cluster.scheduler();
  std::map<std::string, Amount> freed;
  for (const std::string& key : facts.evictable) {
    const Admission admission = emptier.status(key).value_or(Status()).admission.value_or(Admission());
    for (const PodSetAssignment& pod_set : admission.pod_sets) {
      for (const Charge& charge : pod_set.charges) {
        if (charge.flavor == facts.now->flavor) freed[charge.resource] = plus(freed[charge.resource], charge.amount);
      }
    }
    (void)emptier.finish(key, emptier.now());
  }
  facts.freed.reserve(freed.size());
  for (const auto& [resource, amount] : freed) facts.freed.push_back({resource, amount});
  facts.after_evictions = why_not_placed(emptier.state(), report.facts.workload, flavors);
}

// The resource of which the free room makes the fewest pods.
const ResourceFit* scarcest(const PlacementFailure& failure) {
  const auto found = std::ranges::min_element(failure.resources, {}, [](const ResourceFit& fit) {
    return std::pair(fit.most_on_one / fit.per_pod, fit.free / fit.per_pod);
  });
  return found == failure.resources.end() ? nullptr : &*found;
}

std::string leaf_noun(const PlacementFailure& failure) {
  return failure.levels.empty() ? "node" : level_noun(failure.levels.back().level);
}

std::string on_each(const ExplainReport& report, const PlacementFailure& failure, const ResourceFit& fit) {
  const bool even = fit.free == times(fit.most_on_one, static_cast<Amount>(report.placement.nodes));
  return StrFormat("%s %s on each %s", even ? "only" : "at most", format_amount(fit.resource, fit.most_on_one),
                   leaf_noun(failure));
}

std::string pods_of(const ExplainReport& report, const PlacementFailure& failure) {
  const auto& pod_sets = report.facts.workload.pod_sets;
  return StrFormat("its %s%s", count_of(static_cast<std::size_t>(failure.wanted), "pod"),
                   pod_sets.size() > 1 ? " of " + pod_sets[failure.pod_set].name : "");
}

std::string lack_of_room(const ExplainReport& report, const PlacementFailure& failure) {
  const std::string pods = pods_of(report, failure);
  const std::int64_t short_by = failure.wanted - failure.held;
  if (!failure.level.empty() && failure.total > failure.held) {
    return StrFormat("%s must share one %s (%s), and the best has room for %d, which is %d too few%s", pods,
                     level_noun(failure.level), failure.level, failure.held, short_by,
                     failure.total >= failure.wanted
                         ? StrFormat("; there is room for %d in all, but it is scattered", failure.total)
                         : "");
  }
  std::size_t unsuited = 0;
  for (const ExcludedMachines& group : failure.excluded) {
    const Exclusion why = group.why.reason;
    if (why == Exclusion::kTaint || why == Exclusion::kSelector || why == Exclusion::kAffinity)
      unsuited += group.machines.size();
  }
  if (unsuited > 0 && unsuited >= report.placement.nodes)
    return StrFormat("no node of flavor %s suits %s", failure.flavor, pods);
  const ResourceFit* const fit = scarcest(failure);
  if (fit != nullptr && fit->free / fit->per_pod >= failure.wanted && fit->most_on_one < fit->per_pod) {
    return StrFormat("a pod needs %s on one %s, and the %s that are free are scattered, %s",
                     amount_of(fit->resource, fit->per_pod), leaf_noun(failure),
                     format_amount(fit->resource, fit->free), on_each(report, failure, *fit));
  }
  return StrFormat("the nodes of flavor %s have room for %d of %s, which is %d too few%s", failure.flavor, failure.held,
                   pods, short_by,
                   fit == nullptr
                       ? ""
                       : StrFormat(": a pod needs %s, and %s are free%s", amount_of(fit->resource, fit->per_pod),
                                   format_amount(fit->resource, fit->free),
                                   fit->free / fit->per_pod >= failure.wanted ? ", but scattered" : ""));
}

std::string slices_of(const ExplainReport& report, const PlacementFailure& failure) {
  const auto& request = report.facts.workload.pod_sets[failure.pod_set].topology;
  if (!request || request->slices.empty()) return "";
  std::vector<std::string> layers;
  layers.reserve(request->slices.size());
  for (const SliceLayer& layer : request->slices)
    layers.push_back(StrFormat("of %d within one %s", layer.size, level_noun(layer.level)));
  return "; they count only in whole slices " + listed(layers);
}

// Nodes of other hardware are no news, unless they are all there is.
std::vector<ExcludedMachines> telling_exclusions(const PlacementFailure& failure) {
  std::vector<ExcludedMachines> groups = failure.excluded;
  std::erase_if(groups, [](const ExcludedMachines& group) { return group.why.reason == Exclusion::kOtherFlavor; });
  return groups.empty() && failure.fault == PlacementFault::kNoMachines ? failure.excluded : groups;
}

std::string exclusions_text(const PlacementFailure& failure) {
  const std::vector<ExcludedMachines> groups = telling_exclusions(failure);
  std::vector<std::string> parts(groups.size());
  std::ranges::transform(groups, parts.begin(), [](const ExcludedMachines& group) { return cli::describe(group); });
  const bool levels =
      std::ranges::any_of(groups, [](const auto& group) { return group.why.reason == Exclusion::kMissingLevel; });
  return listed(parts) + (levels ? StrFormat(", and %s", kEveryLevel) : "");
}

std::string failure_text(const ExplainReport& report, const PlacementFailure& failure) {
  switch (failure.fault) {
    case PlacementFault::kNoTopology:
      return StrFormat("the Topology of flavor %s does not exist", failure.flavor);
    case PlacementFault::kNoMachines:
      return StrFormat("no node counts for flavor %s", failure.flavor);
    case PlacementFault::kBadRequest:
      return StrFormat(
          "its topology request does not suit the levels of flavor %s (%s), or its slices do not nest in them",
          failure.flavor, absl::StrJoin(levels_of(report, failure.flavor), " > "));
    case PlacementFault::kNoLeader:
      return StrFormat("%s have room, but not together with the leader of their group", pods_of(report, failure));
    case PlacementFault::kNoRoom:
      break;
  }
  return lack_of_room(report, failure) + slices_of(report, failure);
}

std::string eviction_text(const ExplainReport& report) {
  const PlacementFacts& facts = report.placement;
  const PlacementFailure& failure = *facts.after_evictions;
  const ResourceFit* const fit = scarcest(failure);
  const auto freed = std::ranges::find(facts.freed, fit == nullptr ? "" : fit->resource, &ResourceAmount::resource);
  if (freed == facts.freed.end()) return StrFormat("evicting %s would not make room", listed(facts.evictable));
  return StrFormat("evicting %s would free %s of quota, but %s", listed(facts.evictable),
                   amount_of(freed->resource, freed->amount),
                   fit->most_on_one < fit->per_pod
                       ? on_each(report, failure, *fit)
                       : StrFormat("make room for only %d of %s", failure.held, pods_of(report, failure)));
}

std::vector<std::string> failure_lines(const ExplainReport& report, const PlacementFailure& failure) {
  std::vector<std::string> lines{StrFormat("%s: %s", failure.flavor, failure_text(report, failure))};
  for (const LevelFit& fit : failure.levels) {
    lines.push_back(fit.pods == 0 ? StrFormat("  %s: none has room for a pod", fit.level)
                                  : StrFormat("  %s: the best is %s, with room for %d", fit.level,
                                              absl::StrJoin(fit.domain, "/"), fit.pods));
  }
  for (const ResourceFit& fit : failure.resources) {
    if (failure.levels.empty()) break;
    lines.push_back(StrFormat("  %s: %s for each pod; %s free, at most %s on one %s", fit.resource,
                              format_amount(fit.resource, fit.per_pod), format_amount(fit.resource, fit.free),
                              format_amount(fit.resource, fit.most_on_one), leaf_noun(failure)));
  }
  for (const ExcludedMachines& group : telling_exclusions(failure))
    lines.push_back("Not counted: " + cli::describe(group));
  return lines;
}

void write_failure(JsonWriter& json, const ExplainReport& report, const PlacementFailure& failure) {
  json.field("message", failure_text(report, failure)).field("flavor", failure.flavor);
  json.field("podSet", report.facts.workload.pod_sets[failure.pod_set].name).field_unless_empty("level", failure.level);
  json.field("wanted", failure.wanted).field("held", failure.held).field("total", failure.total);
  json.objects("levels", failure.levels, [&json](const LevelFit& fit) {
    json.field("level", fit.level).field("domain", fit.domain).field("pods", fit.pods);
  });
  json.objects("resources", failure.resources, [&json](const ResourceFit& fit) {
    json.field("resource", fit.resource).key("perPod").literal(format_number(fit.resource, fit.per_pod));
    json.key("free").literal(format_number(fit.resource, fit.free));
    json.key("mostOnOne").literal(format_number(fit.resource, fit.most_on_one));
  });
  write_excluded(json, telling_exclusions(failure));
}

bool asks_for_topology(const PodSet<Kube>& pod_set) { return pod_set.topology && pod_set.topology->is_explicit(); }

bool has_both_kinds(const ExplainReport& report) {
  bool with = false;
  bool without = false;
  for (const ResourceGroup& group : report.queue().resource_groups) {
    for (const FlavorQuotas& row : group.flavors) (has_topology(report, row.flavor) ? with : without) = true;
  }
  return with && without;
}

bool is_other_kind(const ExplainReport& report, const FlavorRecord& flavor) {
  return asks_for_topology(report.facts.workload.pod_sets[flavor.pod_set]) != has_topology(report, flavor.flavor) &&
         has_both_kinds(report);
}

}  // namespace

PlacementFacts find_placement_facts(const ExplainReport& report) {
  const AttemptRecord<Kube>* const attempt = full_attempt(report);
  if (attempt == nullptr || report.facts.status.admission || report.options().skip_placement) return {};
  const Workload<Kube>& workload = report.facts.workload;
  std::vector<std::string> flavors(workload.pod_sets.size());
  for (const FlavorRecord& flavor : attempt->flavors) {
    if (!flavor.chosen || !has_topology(report, flavor.flavor)) continue;
    const auto& request = workload.pod_sets[flavor.pod_set].topology;
    // One scan stands for a whole group.
    for (std::size_t index = 0; index < flavors.size(); ++index) {
      const auto& other = workload.pod_sets[index].topology;
      if (index == flavor.pod_set || (request && other && !other->group.empty() && other->group == request->group)) {
        flavors[index] = flavor.flavor;
      }
    }
  }
  if (std::ranges::all_of(flavors, &std::string::empty)) return {};
  const State<Kube>& state = report.cluster.scheduler().state();
  PlacementFacts facts{.now = why_not_placed(state, workload, flavors)};
  if (!facts.now) return facts;
  facts.on_empty_nodes = why_not_placed(state, workload, flavors, {.on_empty_machines = true});
  facts.nodes = survey_flavor(state, facts.now->flavor).value_or(TopologySurvey()).all.machines;
  if (!facts.on_empty_nodes) facts.evictable = evictable_in(*attempt);
  if (!facts.evictable.empty()) try_evictions(report, flavors, facts);
  return facts;
}

std::string no_placement(const ExplainReport& report) {
  const PlacementFacts& facts = report.placement;
  if (!facts.now) return "its pod sets do not each get exactly one flavor with a topology";
  if (facts.after_evictions) return StrFormat("%s, and %s", failure_text(report, *facts.now), eviction_text(report));
  const PlacementFailure& failure = facts.on_empty_nodes.value_or(*facts.now);
  const std::string excluded = exclusions_text(failure);
  const bool for_room =
      facts.on_empty_nodes && facts.on_empty_nodes != facts.now && failure.fault == PlacementFault::kNoRoom;
  return StrFormat("%s%s%s%s", for_room ? "even if no other workload ran, " : "", failure_text(report, failure),
                   excluded.empty() ? "" : "; ", excluded);
}

std::string placement_advice(const ExplainReport& report) {
  const PlacementFacts& facts = report.placement;
  if (!facts.on_empty_nodes) return "wait for room on the nodes, or ask for a wider or only a preferred level";
  if (!telling_exclusions(*facts.on_empty_nodes).empty())
    return "mend the labels, taints or state of the nodes that do not count";
  return "add nodes, ask for fewer or smaller pods, or ask for a wider or only a preferred level";
}

std::string topology_exclusion(const ExplainReport& report, const FlavorRecord& flavor) {
  const PodSet<Kube>& pod_set = report.facts.workload.pod_sets[flavor.pod_set];
  const bool placed = has_topology(report, flavor.flavor);
  if (is_other_kind(report, flavor)) return StrFormat("it has %s topology; %s", placed ? "a" : "no", kTwoKinds);
  if (!asks_for_topology(pod_set)) return "";
  if (!placed) return "the pods ask for a topology, and it has no topologyName";
  const std::vector<std::string> levels = levels_of(report, flavor.flavor);
  std::vector<std::string> wanted{pod_set.topology->required, pod_set.topology->preferred};
  for (const SliceLayer& layer : pod_set.topology->slices) wanted.push_back(layer.level);
  for (const std::string& level : wanted) {
    if (level.empty() || levels.empty() || std::ranges::count(levels, level) > 0) continue;
    return StrFormat("its topology has no level %s, only %s", level, listed(levels));
  }
  return "";
}

std::string idle_on_other_kind(const ExplainReport& report) {
  const AttemptRecord<Kube>* const attempt = full_attempt(report);
  const std::optional<allot::Node> queue = report.cluster.scheduler().state().queue(report.facts.queue);
  if (attempt == nullptr || !queue || report.facts.status.admission) return "";
  for (const FlavorRecord& flavor : attempt->flavors) {
    if (flavor.eligibility == Eligibility::kEligible || !is_other_kind(report, flavor)) continue;
    std::vector<std::string> idle;
    for (const ResourceAmount& request : report.facts.workload.pod_sets[flavor.pod_set].requests) {
      const Amount amount = available(*queue, flavor.flavor, request.resource);
      if (amount > 0) idle.push_back(amount_of(request.resource, amount));
    }
    if (!idle.empty()) return StrFormat("; flavor %s has %s idle, but %s", flavor.flavor, listed(idle), kTwoKinds);
  }
  return "";
}

std::vector<std::string> placement_lines(const ExplainReport& report) {
  const PlacementFacts& facts = report.placement;
  std::vector<std::string> lines;
  if (const std::optional<Admission>& admission = report.facts.status.admission;
      admission && !report.facts.status.finished) {
    const PlacementWords words(report.cluster.scheduler().state());
    for (const PodSetAssignment& pod_set : admission->pod_sets) {
      if (const std::string where = words.of(pod_set); !where.empty())
        lines.push_back(StrFormat("%s is %s%s", pod_set.name, pod_set.placement ? "on " : "", where));
    }
  }
  if (!facts.now) return lines;
  lines = failure_lines(report, *facts.now);
  if (facts.after_evictions) lines.push_back("Preemption does not help: " + eviction_text(report));
  if (facts.now->fault != PlacementFault::kNoRoom) return lines;
  if (!facts.on_empty_nodes) {
    lines.emplace_back("It would have a place if no other workload ran");
  } else if (facts.on_empty_nodes != facts.now) {
    lines.push_back("Even if no other workload ran, " + failure_text(report, *facts.on_empty_nodes));
  }
  return lines;
}

void write_placement_facts(JsonWriter& json, const ExplainReport& report) {
  const PlacementFacts& facts = report.placement;
  if (!facts.now) return;
  json.key("noPlacement").object([&] {
    for (const auto& [name, failure] : {std::pair{"now", &facts.now},
                                        {"onEmptyNodes", &facts.on_empty_nodes},
                                        {"afterEvictions", &facts.after_evictions}}) {
      if (*failure) json.key(name).object([&, shown = failure] { write_failure(json, report, **shown); });
    }
    json.field_unless_empty("evictable", facts.evictable);
  });
}

}  // namespace allot::cli::explaining
