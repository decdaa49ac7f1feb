// One turn in words: each flavor with its numbers, and what became of the candidates for preemption.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "commands/explain/report/words.hpp"

namespace allot::cli::explaining {
namespace {

std::string binding_now(const ResourceRecord& resource) {
  const Bound& bound = resource.available_bound;
  const auto figure = [&](Amount amount) { return format_amount(resource.resource, amount); };
  const std::string usage =
      StrFormat("%s uses %s of its %s", name_of(bound.node), figure(bound.used), figure(bound.subtree));
  return bound.borrowing_limit ? StrFormat("%s, with borrowingLimit %s", usage, figure(*bound.borrowing_limit)) : usage;
}

std::string binding_ever(const ResourceRecord& resource) {
  const Bound& bound = resource.potential_bound;
  const auto figure = [&](Amount amount) { return format_amount(resource.resource, amount); };
  const std::string quota = StrFormat("%s has %s", name_of(bound.node), figure(bound.subtree));
  if (bound.borrowing_limit) return StrFormat("%s, with borrowingLimit %s", quota, figure(*bound.borrowing_limit));
  return quota + (bound.node.kind == ObjectKind::kCohort ? " to share" : ", and no cohort");
}

std::string shortage_line(const ResourceRecord& resource) {
  const auto figure = [&](Amount amount) { return format_amount(resource.resource, amount); };
  const std::string needs =
      StrFormat("  %s: needs %s%s", resource.resource, figure(resource.request),
                resource.earlier > 0 ? StrFormat(" (%s of it for earlier pod sets)", figure(resource.earlier)) : "");
  if (resource.fit == Fit::kTooLarge) {
    return StrFormat("%s, at most %s possible, %s too much; %s", needs, figure(resource.potential),
                     figure(resource.request - resource.potential), binding_ever(resource));
  }
  return StrFormat("%s, %s available, %s short; %s", needs, figure(resource.available),
                   figure(resource.request - resource.available), binding_now(resource));
}

std::string flavor_verdict(const ExplainReport& report, const FlavorRecord& flavor) {
  if (flavor.fit == Fit::kWrongFlavor) return exclusion(report, flavor);
  constexpr auto kWords =
      std::to_array<std::string_view>({"fits", "fits by reclaiming quota", "fits by preempting in its own queue",
                                       "no room, and no victims", "no room, and no victims are sought", "too small"});
  if (flavor.fit == Fit::kFits && flavor.chosen && report.placement.now) return "fits its quota";
  const std::string words(kWords.at(static_cast<std::size_t>(flavor.fit)));
  return flavor.fit < Fit::kNoCandidates && !flavor.chosen ? words + ", but another flavor is preferred" : words;
}

std::string affinity_exclusion(const kube::Placement& placement, const Labels& labels, bool malformed) {
  std::vector<std::string> rules;
  for (const kube::NodeSelectorTerm& term : placement.required_node_affinity) {
    for (const kube::Requirement& rule : term.match_expressions) {
      const auto label = labels.find(rule.key);
      if (label == labels.end() || kube::matches({{}, {rule}}, labels)) continue;
      rules.push_back(StrFormat("%s (the flavor has %s)", selector_text(rule), label->second));
    }
  }
  return StrFormat("the node affinity %s %s", malformed ? "is malformed, which fails the pod set:" : "wants",
                   listed(rules));
}

std::string priority_reason(const ExplainReport& report, const CandidateGroup<Kube>& group) {
  const Preemption& policy = report.queue().preemption;
  return StrFormat("priority %d%s is not below its %d (%s: %s)", group.lowest_priority,
                   group.count > 1 ? " or more" : "", report.facts.workload.priority,
                   group.own_queue ? "withinClusterQueue" : "reclaimWithinCohort",
                   policy_word(group.own_queue ? policy.within_cluster_queue : policy.reclaim_within_cohort));
}

std::string borrowing_reason(const ExplainReport& report) {
  const Preemption& policy = report.queue().preemption;
  if (policy.borrow_within_cohort == PreemptionPolicy::kNever)
    return "it would borrow too, and borrowWithinCohort is Never";
  return StrFormat("it would borrow too, and borrowWithinCohort reaches only priorities below %d%s",
                   report.facts.workload.priority,
                   policy.max_priority_threshold ? StrFormat(", up to %d", *policy.max_priority_threshold) : "");
}

std::string why_not_sought(const ExplainReport& report, const FlavorRecord& flavor) {
  std::vector<std::string> above;
  for (const ResourceRecord& resource : flavor.resources) {
    if (resource.fit != Fit::kMayNotPreempt) continue;
    above.push_back(StrFormat("%s against %s", amount_of(resource.resource, resource.request),
                              format_amount(resource.resource, resource.nominal)));
  }
  return StrFormat(
      "A request above the nominal quota (%s) must borrow, and a borrower seeks no victims while %s is Never.",
      listed(above), report.options().fair_sharing ? "reclaimWithinCohort" : "borrowWithinCohort");
}

// The search for the real victims if there was one, and else the probes of the flavor that came closest.
std::vector<const SearchRecord<Kube>*> telling_searches(const ExplainReport& report,
                                                        const AttemptRecord<Kube>& attempt) {
  std::vector<const SearchRecord<Kube>*> searches;
  for (const SearchRecord<Kube>& search : attempt.searches) {
    if (search.joint) return {&search};
    if (report.facts.closest && search.needed.front().flavor == report.facts.closest->flavor)
      searches.push_back(&search);
  }
  std::erase_if(searches, [](const auto* search) { return search->found; });
  return searches;
}

void add_search(const ExplainReport& report, const SearchRecord<Kube>& search, std::vector<std::string>& lines) {
  lines.push_back(StrFormat("Search for %s: %s", amounts_of(search.needed), search.found ? "found victims" : "failed"));
  if (std::ranges::any_of(search.needed, [](const Charge& c) { return c.resource == "pods" && c.amount == 0; })) {
    lines.emplace_back("  (Kueue does not count the resource pods when it picks victims.)");
  }
  if (search.candidates.empty()) lines.emplace_back("  nothing that it could preempt uses that quota");
  std::vector<CandidateGroup<Kube>> groups = search.candidates;
  std::ranges::sort(groups, {}, [](const auto& group) { return std::pair(group.fate, !group.own_queue); });
  for (const CandidateGroup<Kube>& group : groups) {
    lines.push_back(StrFormat("  %s: %s", listed(group.examples, group.count), reason(report, group)));
  }
}

}  // namespace

std::string exclusion(const ExplainReport& report, const FlavorRecord& flavor) {
  if (flavor.eligibility == Eligibility::kEligible) return "not the flavor of the slice that it replaces";
  const kube::ResourceFlavorSpec& spec = report.flavor(flavor.flavor);
  const auto& pod_sets = report.facts.workload.pod_sets;
  if (flavor.pod_set >= pod_sets.size()) return "not eligible";
  const kube::Placement placement = pod_sets[flavor.pod_set].constraints.placement();
  if (std::string why = topology_exclusion(report, flavor); !why.empty()) return why;
  if (const kube::Taint* taint = kube::untolerated_taint(placement, spec)) {
    return "the pods do not tolerate its taint " + taint_text(*taint);
  }
  for (const auto& [key, value] : placement.node_selector) {
    const auto label = spec.node_labels.find(key);
    if (label == spec.node_labels.end() || label->second == value) continue;
    return StrFormat("the nodeSelector wants %s=%s, and the flavor has %s", key, value, label->second);
  }
  return affinity_exclusion(placement, spec.node_labels, flavor.eligibility == Eligibility::kMalformed);
}

std::string reason(const ExplainReport& report, const CandidateGroup<Kube>& group) {
  switch (group.fate) {
    case Fate::kVictim:
      return "chosen";
    case Fate::kSpared:
      return "spared, as the others suffice";
    case Fate::kNotReached:
      return "not needed";
    case Fate::kNotEnough:
      return "could be evicted, but that is not enough";
    case Fate::kPolicyNever:
      return group.own_queue ? "in its own queue, and withinClusterQueue is Never"
                             : "borrowing, but reclaimWithinCohort is Never";
    case Fate::kPriority:
      return priority_reason(report, group);
    case Fate::kNotBorrowing:
      return "within the quota of their own queue or cohort";
    case Fate::kGaveEnough:
      return "no longer borrowing once earlier candidates are gone";
    case Fate::kWouldBorrow:
      return borrowing_reason(report);
    case Fate::kShare:
      return StrFormat("with it running, its side's fair share would be too high against theirs (%s has %.0f)",
                       group.queue, group.share);
    case Fate::kInactiveQueue:
      return "in an inactive queue, whose workloads are never preempted";
    case Fate::kTooYoung:
      return "within the minimum runtime";
    case Fate::kEvictedBefore:
      return "already evicted by it once";
    case Fate::kVetoed:
      break;
  }
  return "spared by a hook of the scheduler";
}

std::vector<std::string> flavor_lines(const ExplainReport& report, const TurnRecord<Kube>& turn) {
  if (turn.attempts.empty()) return {};
  const auto& pod_sets = report.facts.workload.pod_sets;
  const AttemptRecord<Kube>& attempt = turn.attempts.front();
  std::vector<std::string> lines;
  for (const FlavorRecord& flavor : attempt.flavors) {
    const bool named = pod_sets.size() > 1 && flavor.pod_set < pod_sets.size();
    lines.push_back(StrFormat("%s%s: %s", flavor.flavor, named ? " for " + pod_sets[flavor.pod_set].name : "",
                              flavor_verdict(report, flavor)));
    for (const ResourceRecord& resource : flavor.resources) {
      if (flavor.fit != Fit::kWrongFlavor && resource.request > resource.available)
        lines.push_back(shortage_line(resource));
    }
  }
  if (!attempt.uncovered.empty()) lines.push_back(attempt.uncovered + " is in none of the queue's resourceGroups");
  const bool failed = turn.verdict == Verdict::kNoFit || turn.verdict == Verdict::kNoCandidates;
  if (failed && turn.attempts.back().counts != attempt.counts) lines.emplace_back("It fails at its minCount too.");
  return lines;
}

std::vector<std::string> preemption_lines(const ExplainReport& report, const TurnRecord<Kube>& turn) {
  std::vector<std::string> lines;
  if (turn.attempts.empty()) return lines;
  const auto& closest = report.facts.closest;
  if (closest && closest->fit == Fit::kTooLarge) return lines;
  if (closest && closest->fit == Fit::kMayNotPreempt) return {why_not_sought(report, *closest)};
  for (const SearchRecord<Kube>* search : telling_searches(report, turn.attempts.front()))
    add_search(report, *search, lines);
  return lines;
}

}  // namespace allot::cli::explaining
