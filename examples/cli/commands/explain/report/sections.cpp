// The parts of an explanation between its first sentence and its remedies.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <absl/strings/str_join.h>

#include "commands/explain/report/words.hpp"

namespace allot::cli::explaining {
namespace {

using Lines = std::vector<std::string>;

void add_indented(Lines& lines, const Lines& more) {
  for (const std::string& line : more) lines.push_back("  " + line);
}

void add_loans(Lines& lines, const std::vector<Loan>& loans, std::string_view verb) {
  for (const Loan& loan : loans) {
    const auto figure = [&](Amount amount) { return format_amount(loan.charge.resource, amount); };
    Lines owners;
    for (const Stake& owner : loan.owners)
      owners.push_back(StrFormat("%s (%s)", name_of(owner.node), figure(owner.amount)));
    lines.push_back(StrFormat("It %s %s within Cohort %s%s.", verb, amounts_of({loan.charge}), loan.cohort,
                              owners.empty() ? ", which is over its quota" : ", from the quota of " + listed(owners)));
    if (loan.nominal == 0 || loan.nominal == loan.subtree) continue;
    lines.push_back(StrFormat("Cohort %s's own %s adds to its members' %s and is no cap: %s of %s are in use.",
                              loan.cohort, figure(loan.nominal), figure(loan.subtree - loan.nominal), figure(loan.used),
                              figure(loan.subtree)));
  }
}

Lines admission_lines(const ExplainReport& report) {
  const Explanation<Kube>& facts = report.facts;
  Lines lines;
  if (facts.cause != Cause::kAdmitted && facts.cause != Cause::kChecksPending) return lines;
  if (!facts.status.admission) return lines;
  for (const PodSetAssignment& pod_set : facts.status.admission->pod_sets) {
    lines.push_back(StrFormat("%s: %s, charged %s", pod_set.name,
                              count_of(static_cast<std::size_t>(pod_set.count), "pod"), amounts_of(pod_set.charges)));
  }
  for (const PodSetCount& done : facts.status.reclaimable) {
    lines.push_back(
        StrFormat("%s of %s no longer need quota.", count_of(static_cast<std::size_t>(done.count), "pod"), done.name));
  }
  add_loans(lines, facts.loans, "borrows");
  return lines;
}

std::string_view preemption_words(PreemptionReason reason) {
  if (reason == PreemptionReason::kInClusterQueue) return "outranks it in its own queue";
  if (reason == PreemptionReason::kInCohortReclamation) return "took back quota that it had borrowed";
  if (reason == PreemptionReason::kInCohortFairSharing) return "has the lower fair share";
  return "borrows too, at a higher priority";
}

Lines eviction_lines(const ExplainReport& report) {
  const Explanation<Kube>& facts = report.facts;
  const auto& record = facts.history.last_eviction;
  Lines lines;
  if (facts.cause == Cause::kDeactivated && !(record && record->by)) return lines;
  if (!record) {
    if (const auto& eviction = facts.status.eviction) {
      lines.push_back(StrFormat("It was evicted at %s, %s.", format_time(eviction->at),
                                eviction->preemption ? "by a workload " + in_words(*eviction->preemption)
                                                     : "as " + eviction_words(*eviction)));
    }
  } else if (record->by && record->eviction.preemption) {
    lines.push_back(StrFormat("%s (ClusterQueue %s, priority %d) %s (%s).", *record->by, record->by_queue,
                              record->by_priority, preemption_words(*record->eviction.preemption),
                              to_string(*record->eviction.preemption)));
    add_loans(lines, record->loans, "had borrowed");
  } else {
    lines.push_back(StrFormat("It was evicted, as %s.", eviction_words(record->eviction)));
  }
  if (facts.history.eviction_count > 1 && facts.cause != Cause::kLoop) {
    lines.push_back(StrFormat("It has been evicted %d times.", facts.history.eviction_count));
  }
  return lines;
}

std::string failed_turn(const ExplainReport& report, const TurnRecord<Kube>& turn) {
  if (turn.attempts.empty() || turn.attempts.front().flavors.empty()) return "It did not fit.";
  const auto& flavors = turn.attempts.front().flavors;
  const auto& pod_sets = report.facts.workload.pod_sets;
  const std::size_t failed = flavors.back().pod_set;
  Lines taken;
  for (const FlavorRecord& flavor : flavors) {
    if (!flavor.chosen || flavor.pod_set == failed || failed >= pod_sets.size()) continue;
    taken.push_back(StrFormat("%s took %s", pod_sets[flavor.pod_set].name, flavor.flavor));
  }
  if (taken.empty() || turn.verdict != Verdict::kNoFit) return "It did not fit.";
  return StrFormat("It did not fit: %s, which left no flavor for %s.", listed(taken), pod_sets[failed].name);
}

std::string rival_line(const Rival<Kube>& rival) {
  return StrFormat("%s came first, and %s %s.", rival.key,
                   rival.verdict == Verdict::kNoCandidates ? "though it cannot start, held" : "took",
                   amounts_of(rival.held));
}

std::string evicting_turn(const TurnRecord<Kube>& turn) {
  if (turn.victims.empty()) return "It waited for its victims to stop.";
  std::map<PreemptionReason, Lines> by_reason;
  for (const Victim<Kube>& victim : turn.victims) by_reason[victim.reason].push_back(victim.key);
  Lines parts;
  parts.reserve(by_reason.size());
  for (const auto& [reason, keys] : by_reason)
    parts.push_back(StrFormat("%s, as the one %s", listed(keys), in_words(reason)));
  return StrFormat("It evicted %s.", absl::StrJoin(parts, "; and "));
}

Lines turn_lines(const ExplainReport& report, const TurnRecord<Kube>& turn, bool in_detail) {
  Lines lines;
  if (turn.verdict == Verdict::kReserves) {
    const bool shrank = !turn.attempts.empty() && turn.attempts.back().counts != turn.attempts.front().counts;
    in_detail |= shrank;
    lines.push_back(
        StrFormat("It got %s%s", amounts_of(turn.wanted), shrank ? ", as its full size did not fit." : "."));
  } else if (turn.verdict == Verdict::kPreempts) {
    lines.push_back(evicting_turn(turn));
  } else if (turn.verdict <= Verdict::kNoCandidates) {
    lines.push_back(failed_turn(report, turn));
  } else if (turn.verdict <= Verdict::kNoRoomLeft) {
    lines.emplace_back(turn.verdict == Verdict::kNoRoomLeft ? "It was skipped: no room was left at its turn."
                                                            : "It was skipped: another had picked one of its victims.");
    for (const Rival<Kube>& rival : turn.rivals) lines.push_back("  " + rival_line(rival));
  } else {
    lines.emplace_back("It was turned away before any flavor was tried.");
  }

  if (in_detail) add_indented(lines, flavor_lines(report, turn));
  return lines;
}

Lines history_lines(const ExplainReport& report) {
  const std::vector<TurnRecord<Kube>>& turns = report.facts.history.turns;
  Lines lines;
  if (report.facts.cause != Cause::kAdmitted && report.facts.cause != Cause::kChecksPending) return lines;
  const auto lost = [](const FlavorRecord& flavor) { return !flavor.chosen; };
  bool failed_before = false;
  for (const TurnRecord<Kube>& turn : turns) {
    const bool passed_over = !turn.attempts.empty() && std::ranges::any_of(turn.attempts.front().flavors, lost);
    const bool plain = turn.verdict == Verdict::kReserves && turn.attempts.size() <= 1 && !passed_over;
    if (plain && turns.size() == 1) break;
    const bool first_failure = (turn.verdict == Verdict::kNoFit || turn.verdict == Verdict::kNoCandidates) &&
                               !std::exchange(failed_before, true);
    Lines more = turn_lines(report, turn, first_failure || (passed_over && turns.size() == 1));
    more.front().insert(0, turn.times == 1 ? StrFormat("Try %d: ", turn.number)
                                           : StrFormat("Tries %d to %d: ", turn.number, turn.number + turn.times - 1));
    lines.insert(lines.end(), more.begin(), more.end());
  }
  return lines;
}

std::string_view head_words(Cause cause) {
  if (cause == Cause::kTooLarge) return "can never fit";
  if (cause == Cause::kNoPlacement) return "has no place on the nodes";
  if (cause == Cause::kNoVictims || cause == Cause::kMayNotPreempt) return "lacks room and cannot preempt";
  if (cause == Cause::kNoEligibleFlavor || cause == Cause::kUncoveredResource) return "has no flavor that suits it";
  return "cannot start";
}

Lines blocker_lines(const ExplainReport& report) {
  const Explanation<Kube>& facts = report.facts;
  Lines lines;
  if (facts.cause == Cause::kBehindHead) {
    const Cause head = facts.head_cause.value_or(Cause::kUndecided);
    lines.push_back(
        StrFormat("%s %s (%s); explain it to see more.", facts.others.front(), head_words(head), to_string(head)));
    if (facts.other_count > 1) lines.push_back(StrFormat("%d workloads are ahead in all.", facts.other_count));
  }
  if ((facts.cause == Cause::kNoVictims || facts.cause == Cause::kMayNotPreempt) && facts.ahead > 0) {
    lines.push_back(
        StrFormat("Any new room is offered first to %s before it in its queue.", count_of(facts.ahead, "workload")));
  }
  if (facts.cause == Cause::kRoomHeld) {
    for (const Rival<Kube>& rival : facts.turns.front().rivals) lines.push_back(rival_line(rival));
  }
  return lines;
}

Lines loop_lines(const ExplainReport& report) {
  Lines lines;
  if (report.facts.cause != Cause::kLoop) return lines;
  for (const TurnRecord<Kube>& turn : report.facts.turns) {
    for (const std::string& line : turn_lines(report, turn, false)) {
      if (!line.starts_with(' ') && std::ranges::count(lines, line) == 0) lines.push_back(line);
    }
  }

  return lines;
}

Lines idle_lines(const ExplainReport& report) {
  Lines lines;
  for (const IdleQuota& idle : report.facts.idle) {
    lines.push_back(
        idle.unlisted ? StrFormat("%s in %s: ClusterQueue %s does not list that flavor", amounts_of({idle.charge}),
                                  name_of(idle.node), report.facts.queue)
                      : StrFormat("%s: kept by the lendingLimit of %s", amounts_of({idle.charge}), name_of(idle.node)));
  }
  return lines;
}

void add_present_turns(const ExplainReport& report, std::vector<Section>& all) {
  const Explanation<Kube>& facts = report.facts;
  if (facts.cause < Cause::kUncoveredResource || facts.turns.empty()) return;
  const bool has_no_turn =
      facts.cause == Cause::kBehindHead || (facts.cause >= Cause::kMissedRetry && facts.cause != Cause::kNoPlacement);
  for (const TurnRecord<Kube>& turn : facts.turns) {
    const bool first = &turn == &facts.turns.front();
    const char* const title = has_no_turn ? "Flavors, if it had a turn now" : "Flavors";
    all.push_back({first ? title : "Flavors at the next turn, which goes on from there", flavor_lines(report, turn)});
  }
  all.push_back({"Preemption", preemption_lines(report, facts.turns.front())});
}

}  // namespace

std::vector<Section> sections(const ExplainReport& report) {
  std::vector<Section> all{{"Admission", admission_lines(report)},
                           {"Eviction", eviction_lines(report)},
                           {"Its tries", history_lines(report)},
                           {"Each time round", loop_lines(report)},
                           {"Ahead of it", blocker_lines(report)},
                           {"Usage of its queue's LocalQueues, of which the least goes first", usage_lines(report)}};
  add_present_turns(report, all);
  all.push_back({"Placement", placement_lines(report)});
  all.push_back({"Idle, but out of its reach", idle_lines(report)});
  std::erase_if(all, [](const Section& section) { return section.lines.empty(); });
  return all;
}

}  // namespace allot::cli::explaining
