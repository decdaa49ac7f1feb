// The one sentence that an explanation leads with.
#include <algorithm>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "allot/kube/requests.hpp"

#include "commands/explain/report/words.hpp"

namespace allot::cli::explaining {
namespace {

/// What the closest flavor lacks: `2 cpu and 1Gi memory`.
std::string lack(const ExplainReport& report) {
  std::vector<std::string> amounts;
  for (const ResourceRecord& resource : report.facts.closest->resources) {
    if (resource.request <= resource.available) continue;
    amounts.push_back(amount_of(resource.resource, resource.request - resource.available));
  }
  return listed(amounts);
}

const ResourceRecord& worst_resource(const ExplainReport& report) {
  return *std::ranges::max_element(report.facts.closest->resources, {}, &ResourceRecord::fit);
}

std::string idle_elsewhere(const ExplainReport& report) {
  const std::vector<IdleQuota>& idle = report.facts.idle;
  if (idle.empty() || !idle.front().unlisted) return "";
  return StrFormat("; flavor %s has %s idle, but its queue does not list that flavor, so it cannot borrow it",
                   idle.front().charge.flavor, amount_of(idle.front().charge.resource, idle.front().charge.amount));
}

std::string too_large(const ExplainReport& report) {
  const ResourceRecord& resource = worst_resource(report);
  return StrFormat("it needs %s, which is %s more than ClusterQueue %s could get on flavor %s even if nothing else ran",
                   amount_of(resource.resource, resource.request),
                   format_amount(resource.resource, resource.request - resource.potential), report.facts.queue,
                   report.facts.closest->flavor);
}

std::string may_not_preempt(const ExplainReport& report) {
  const ResourceRecord& borrowed = worst_resource(report);
  const Preemption& policy = report.queue().preemption;
  if (policy.within_cluster_queue == PreemptionPolicy::kNever &&
      policy.reclaim_within_cohort == PreemptionPolicy::kNever) {
    return StrFormat("it is short of %s on flavor %s%s", lack(report), report.facts.closest->flavor,
                     idle_elsewhere(report).empty() ? ", and its queue never preempts" : "");
  }
  std::vector<std::string> owned;
  for (const ResourceRecord& resource : report.facts.closest->resources) {
    if (resource.fit != Fit::kFits && resource.request <= resource.nominal - resource.used)
      owned.push_back(resource.resource);
  }
  const std::string above =
      StrFormat("its %s is more than the nominal quota of %s", amount_of(borrowed.resource, borrowed.request),
                format_amount(borrowed.resource, borrowed.nominal));
  if (owned.empty()) return StrFormat("it is short of %s, and no victims are sought because %s", lack(report), above);
  return StrFormat("its queue owns the %s that it needs, but %s, so it counts as a borrower and may not preempt",
                   listed(owned), above);
}

std::string no_victims(const ExplainReport& report) {
  if (report.placement.after_evictions) return no_placement(report);
  const Preemption& policy = report.queue().preemption;
  const bool never = policy.within_cluster_queue == PreemptionPolicy::kNever &&
                     (policy.reclaim_within_cohort == PreemptionPolicy::kNever || report.queue().cohort.empty());
  return StrFormat("it is short of %s on flavor %s, and %s", lack(report), report.facts.closest->flavor,
                   never ? "its queue never preempts" : "those that it may preempt would not make room");
}

std::string uncovered(const ExplainReport& report) {
  const std::string& resource = report.facts.turns.front().attempts.front().uncovered;
  if (resource.empty()) return StrFormat("ClusterQueue %s has no resourceGroups", report.facts.queue);
  return StrFormat("it asks for %s, which ClusterQueue %s has no quota for", resource, report.facts.queue);
}

std::string no_local_queue(const ExplainReport& report) {
  const Workload<Kube>& workload = report.facts.workload;
  if (workload.local_queue.empty()) return "it names no LocalQueue";
  const std::string meant = local_queue_meant(report);
  return StrFormat("there is no LocalQueue %s in namespace %s%s", workload.local_queue, workload.ns,
                   meant.empty() ? "" : ", though there is " + meant);
}

std::string inactive_queue(const ExplainReport& report) {
  const std::string objects = listed(names_of(report.facts.objects));
  const std::string queue = "ClusterQueue " + report.facts.queue;
  switch (*report.facts.inactive) {
    case InactiveReason::kTerminating:
      return queue + " is being deleted";
    case InactiveReason::kStopped:
      return queue + " is stopped by its stopPolicy";
    case InactiveReason::kFlavorNotFound:
    case InactiveReason::kAdmissionCheckNotFound:
    case InactiveReason::kTopologyNotFound:
      return StrFormat("%s is inactive, as it names the missing %s", queue, objects);
    case InactiveReason::kAdmissionCheckInactive:
      return StrFormat("%s is inactive, as it names the inactive %s", queue, objects);
    default:
      return StrFormat("%s is inactive, as %s%s%s", queue, in_words(*report.facts.inactive),
                       objects.empty() ? "" : ": ", objects);
  }
}

std::string wrong_namespace(const ExplainReport& report) {
  const auto& selector = report.queue().namespace_selector;
  if (!selector)
    return StrFormat("ClusterQueue %s has no namespaceSelector, so it serves no namespace", report.facts.queue);
  return StrFormat("namespace %s does not match the namespaceSelector of ClusterQueue %s, which wants %s",
                   report.facts.workload.ns, report.facts.queue, selector_words(*selector));
}

std::string misconfigured(const ExplainReport& report) {
  const std::optional<kube::Workload> manifest = report.cluster.manifest(report.key());
  const std::vector<Error> errors =
      manifest ? kube::check_requests(*manifest, report.cluster.catalog()) : std::vector<Error>();
  return errors.empty() ? "its requests were not allowed when it was created"
                        : errors[0].path + " " + errors[0].message;
}

std::string deactivated(const ExplainReport& report) {
  const Status& status = report.facts.status;
  const auto cause = status.eviction && status.eviction->cause ? status.eviction->cause : status.deactivation_target;
  return cause ? std::string(words_for(*cause).meaning) : "its spec.active is false";
}

std::string held(const ExplainReport& report) {
  const auto& hold = report.facts.status.hold;
  return StrFormat("it has Requeued=False since %s, and nothing lifts that",
                   hold ? eviction_words({hold->reason, {}, {}, hold->cause}) : "an eviction");
}

std::string backoff(const ExplainReport& report) {
  const auto& wait = report.facts.status.backoff;
  if (!wait || !wait->until) return "it is backing off after an eviction";
  return StrFormat("it is backing off after an eviction until %s, which is %s from now", format_time(*wait->until),
                   format_duration(*wait->until - report.cluster.scheduler().now()));
}

std::string behind_head(const ExplainReport& report) {
  const bool strict = report.queue().strategy == QueueingStrategy::kStrictFifo;
  return StrFormat("it is behind %s, the head of %sClusterQueue %s, which %s", report.facts.others.front(),
                   strict ? "the StrictFIFO " : "", report.facts.queue,
                   strict ? "cannot start" : "is tried again in every cycle and never steps aside");
}

std::string endless_skip(const ExplainReport& report) {
  const std::string start = "it is skipped in every cycle, as ";
  if (!report.facts.closest) return start + "its assignment fails the cycle's last test of fit";
  const auto& attempts = report.facts.turns.front().attempts;
  const bool has_victims = std::ranges::any_of(attempts, [](const AttemptRecord<Kube>& attempt) {
    return std::ranges::any_of(attempt.searches, [](const auto& search) { return search.joint && search.found; });
  });
  return start + StrFormat("it is short of %s and %s", lack(report),
                           has_victims ? "the victims that Kueue picks for it free too little"
                                       : "a resource that fits by borrowing hides that it needs preemption");
}

std::string why_waiting(const ExplainReport& report) {
  const Explanation<Kube>& facts = report.facts;
  const std::string others = listed(facts.others, facts.other_count);
  switch (facts.cause) {
    case Cause::kNoLocalQueue:
      return no_local_queue(report);
    case Cause::kLocalQueueStopped:
      return StrFormat("LocalQueue %s/%s is stopped by its stopPolicy", facts.workload.ns, facts.workload.local_queue);
    case Cause::kNoClusterQueue:
      return StrFormat("its LocalQueue names ClusterQueue %s, which does not exist", facts.queue);
    case Cause::kQueueInactive:
      return inactive_queue(report);
    case Cause::kCohortCycle:
      return StrFormat("ClusterQueue %s is under a cycle of parents, made of %s", facts.queue,
                       listed(names_of(facts.objects)));
    case Cause::kWrongNamespace:
      return wrong_namespace(report);
    case Cause::kMisconfigured:
      return misconfigured(report);
    case Cause::kGated:
      return "it is kept out of its queue by an admission gate or a hold, until whoever set that lifts it";
    case Cause::kCheckFailed:
      return "it is turned away at each turn because of the admission check " +
             listed(checks_in(facts.status, CheckState::kRetry, CheckState::kRejected));
    case Cause::kBackoff:
      return backoff(report);
    case Cause::kHeld:
      return held(report);
    case Cause::kUncoveredResource:
      return uncovered(report);
    case Cause::kNoEligibleFlavor: {
      const FlavorRecord& last = facts.turns.front().attempts.front().flavors.back();
      return StrFormat("no flavor of ClusterQueue %s suits its pod set %s", facts.queue,
                       facts.workload.pod_sets[last.pod_set].name);
    }
    case Cause::kTooLarge:
      return too_large(report);
    case Cause::kMayNotPreempt:
      return may_not_preempt(report);
    case Cause::kNoVictims:
      return no_victims(report);
    case Cause::kBehindHead:
      return behind_head(report);
    case Cause::kRoomHeld:
      return StrFormat("in every cycle the room that it wants is held for %s, ahead of it in the cohort", others);
    case Cause::kEndlessSkip:
      return endless_skip(report);
    case Cause::kMissedRetry:
      return "it was parked when it could not start, and though that has changed, nothing has made Kueue try it again";
    case Cause::kScanResumed:
      return "its flavor scan went on from where an earlier one stopped and failed there, though an earlier flavor "
             "would do";
    case Cause::kParkedWithShape:
      return StrFormat("it is parked untried because %s, which has the same shape, does not fit", others);
    case Cause::kNoPlacement:
      return no_placement(report);
    case Cause::kPodsNotReady:
      return StrFormat("waitForPodsReady.blockAdmission admits nothing until the pods of %s are ready", others);
    default:
      return "the scheduler had not come to rest when --max-cycles was reached";
  }
}

std::string admitted(const ExplainReport& report) {
  const Admission& admission = *report.facts.status.admission;
  std::string text =
      StrFormat("is admitted to ClusterQueue %s with %s", admission.queue, size_of(admission, report.facts.workload));
  std::vector<std::string> victims;
  absl::flat_hash_set<std::string_view> seen;
  for (const TurnRecord<Kube>& turn : report.facts.history.turns) {
    for (const Victim<Kube>& victim : turn.victims) {
      if (seen.insert(victim.key).second) victims.push_back(victim.key);
    }
  }
  if (!victims.empty()) return text + ", after evicting " + listed(victims);
  return text + (report.facts.loans.empty() ? ", on the queue's own quota" : ", on borrowed quota");
}

std::string fate(const ExplainReport& report) {
  const Explanation<Kube>& facts = report.facts;
  const std::string others = listed(facts.others, facts.other_count);
  switch (facts.cause) {
    case Cause::kAdmitted:
      return admitted(report);
    case Cause::kFinished:
      return "has finished and holds no quota: " + with_way_out(facts.status.finished.value_or(FinishReason::kOther));
    case Cause::kAboutToStart:
      return "is about to start: it gets quota within the next cycles";
    case Cause::kChecksPending:
      return StrFormat("has quota in ClusterQueue %s, and waits for the admission check %s", facts.queue,
                       listed(checks_in(facts.status, CheckState::kPending, CheckState::kRetry)));
    case Cause::kLoop:
      return StrFormat("is %s a preemption loop: among %s, the same evictions and admissions repeat without end",
                       std::ranges::count(facts.others, report.key()) > 0 ? "in" : "held up by", others);
    case Cause::kDeactivated:
      return "is inactive: " + deactivated(report);
    default:
      break;
  }
  const auto& eviction = facts.history.last_eviction;
  const std::string past = eviction && eviction->by ? StrFormat("was preempted by %s, and ", *eviction->by) : "";
  const bool never = facts.cause == Cause::kTooLarge;
  return past + (never ? "can never fit: " : "is waiting: ") + why_waiting(report) + idle_elsewhere(report) +
         idle_on_other_kind(report);
}

}  // namespace

std::string summary(const ExplainReport& report) { return StrFormat("%s %s.", report.key(), fate(report)); }

}  // namespace allot::cli::explaining
