#include "commands/plan/reasons.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>

#include "allot/kube/requests.hpp"

#include "compiled/queries.hpp"
#include "output/format.hpp"
#include "output/machines.hpp"
#include "output/names.hpp"

namespace allot::cli {
namespace {

Reason worded(std::string_view code, const ReasonWords& words) {
  return {code, "", std::string(words.meaning), words.way_out};
}

bool has_device_fault(const WaveRunner& runner, const std::string& key) {
  const std::vector<Error> errors = kube::check_requests(runner.manifest(key), runner.catalog());
  return !errors.empty() && errors.front().path.find(".resourceClaims[") != std::string::npos;
}

}  // namespace

Reason plain_reason(const Status& status) {
  if (status.finished) return worded(to_string(*status.finished), words_for(*status.finished));
  if (status.deactivated) {
    const auto cause = status.eviction ? status.eviction->cause : std::nullopt;
    Reason reason = worded(to_string(WaitReason::kDeactivated), words_for(cause.value_or(DeactivationCause::kOther)));
    if (cause) reason.cause = to_string(*cause);
    return reason;
  }
  if (status.waiting) return worded(to_string(*status.waiting), words_for(*status.waiting));
  return {.words = status.demoted ? "demoted at its deadline" : ""};
}

Reason reason_of(const WaveRunner::Stuck& job) {
  const std::string_view code = to_string(WaitReason::kMisconfigured);
  const Error& error = job.error;
  if (error.code != ErrorCode::kNotFound)
    return {code, "", "its Workload would be invalid", "mend the field that the warning names"};
  const bool of_class = error.message.find("PriorityClass") != std::string::npos;
  return {code, "", of_class ? "its priority class is missing" : error.path + " " + error.message,
          "create what the job names, or correct the name"};
}

Reason ReasonFinder::of(const KubeWorkload& workload, const Status& status, const std::string& queue) {
  return phase(status) == Phase::kPending ? of_waiting(workload, status, queue) : plain_reason(status);
}

Reason ReasonFinder::of_waiting(const KubeWorkload& workload, const Status& status, const std::string& queue) {
  const KubeScheduler& scheduler = runner_.scheduler();
  const auto because = [&status](std::string words, std::string_view way_out) {
    return Reason{to_string(*status.waiting), "", std::move(words), way_out};
  };
  if (workload.local_queue.empty()) return because("it names no queue", "give it the name of a LocalQueue");
  if (queue.empty())
    return because("no LocalQueue " + workload.local_queue, "create the LocalQueue, or correct its name");
  const std::optional<allot::Node> node = scheduler.state().queue(queue);
  if (!node) return because("no ClusterQueue " + queue, "create the ClusterQueue, or use another LocalQueue");
  if (node->under_cycle()) return because("its cohorts form a cycle", "remove one parentName");
  if (const auto why = node->inactive())
    return because("its ClusterQueue is inactive, as " + std::string(words_for(*why).meaning), words_for(*why).way_out);
  if (status.backoff && status.backoff->until > scheduler.now())
    return because("backs off for " + format_duration(*status.backoff->until - scheduler.now()),
                   "wait for the backoff to end");
  if (status.waiting == WaitReason::kSuspended)
    return because("its LocalQueue is stopped", "set its stopPolicy to None");
  if (status.waiting == WaitReason::kMisconfigured) {
    if (workload.misconfigured && has_device_fault(runner_, workload.key)) {
      return because("its devices cannot be charged", "map their class, or mend the claim: allot explain says which");
    }
    return workload.misconfigured ? because("a request breaks a limit", "change the request or the limit")
                                  : because("its ClusterQueue does not select its namespace",
                                            "label the namespace, or widen the namespaceSelector");
  }
  if (status.waiting == WaitReason::kWaitingForQuota) return of_short(workload, status, queue);
  if (status.waiting == WaitReason::kTopologyPlacementFailed) {
    Reason reason = plain_reason(status);
    reason.words += unlabelled_nodes_of(queue);
    return reason;
  }
  if (status.waiting != WaitReason::kPendingEvaluation) return plain_reason(status);
  if (status.hold) return because("an eviction keeps it out of its queue", "submit it again");
  if (std::ranges::any_of(status.checks, [](const CheckStatus& check) { return check.state >= CheckState::kRetry; }))
    return because("an admission check has failed", "see that check's message");
  const std::string& head = head_of(queue);
  if (head.empty() || head == workload.key) return plain_reason(status);
  return because("behind " + head, "let the head of the queue start, or set queueingStrategy to BestEffortFIFO");
}

// Kueue has one code for want of quota and for want of room on the nodes.
Reason ReasonFinder::of_short(const KubeWorkload& workload, const Status& status, const std::string& queue) {
  const KubeScheduler& scheduler = runner_.scheduler();
  Reason reason = plain_reason(status);
  const std::vector<std::string> flavors =
      scheduler.state().machine_count() == 0 ? std::vector<std::string>() : topology_flavors_of(queue);
  if (flavors.empty()) return reason;
  if (!on_quota_alone_) {
    Options options = scheduler.state().options();
    options.skip_placement = true;
    on_quota_alone_.emplace(scheduler).set_options(options, scheduler.now());
  }
  const auto decision = decide_alone(on_quota_alone_->state(), workload, queue, scheduler.now(), scratch_);
  if (decision.outcome() == Outcome::kWait) return reason;
  const auto is_placed = [&flavors](const PodSetAssignment& pod_set) {
    return std::ranges::find_first_of(pod_set.charges, flavors, {}, &Charge::flavor) != pod_set.charges.end();
  };
  if (std::ranges::none_of(decision.admission().pod_sets, is_placed)) return reason;
  // If it would have a place, it only waits for its next turn.
  if (decide_alone(scheduler.state(), workload, queue, scheduler.now(), scratch_).outcome() != Outcome::kWait)
    return reason;
  reason.words = decision.outcome() == Outcome::kAdmit ? "its quota is free, but the nodes have no room for it"
                                                       : "evictions would free its quota, but no room on the nodes";
  reason.way_out = "wait for room on the nodes, add nodes, or ask for a wider level";
  return reason;
}

std::vector<std::string> ReasonFinder::topology_flavors_of(const std::string& queue) const {
  std::vector<std::string> names;
  for (const kube::ResourceGroup& group : runner_.catalog().find<kube::ClusterQueue>(queue)->spec.resource_groups) {
    for (const kube::FlavorQuotas& row : group.flavors) {
      const auto* const flavor = runner_.catalog().find<kube::ResourceFlavor>(row.name);
      if (flavor != nullptr && !flavor->spec.topology_name.empty()) names.push_back(row.name);
    }
  }
  return names;
}

// Empty, or it begins with `; `.
const std::string& ReasonFinder::unlabelled_nodes_of(const std::string& queue) {
  const auto [words, is_new] = unlabelled_nodes_.try_emplace(queue);
  if (!is_new) return words->second;
  for (const std::string& flavor : topology_flavors_of(queue)) {
    const TopologySurvey survey = survey_flavor(runner_.scheduler().state(), flavor).value_or(TopologySurvey());
    for (const ExcludedMachines& group : survey.excluded) {
      if (group.why.reason != Exclusion::kMissingLevel) continue;
      return words->second = absl::StrFormat("; %s, and %s", describe(group), kEveryLevel);
    }
  }
  return words->second;
}

// Empty unless the queue is StrictFIFO.
const std::string& ReasonFinder::head_of(const std::string& queue) {
  const auto [head, is_new] = heads_.try_emplace(queue);
  const auto* const spec = runner_.catalog().find<kube::ClusterQueue>(queue);
  if (is_new && spec != nullptr && spec->spec.queueing_strategy == QueueingStrategy::kStrictFifo) {
    if (std::vector<std::string> waiting = runner_.scheduler().pending(queue); !waiting.empty())
      head->second = waiting.front();
  }
  return head->second;
}

std::string to_string(const Reason& reason) {
  if (reason.code.empty()) return reason.words;
  return absl::StrFormat("%s (%s)", reason.words, reason.cause.empty() ? reason.code : reason.cause);
}

std::string event_reason_in_words(std::string_view code) {
  constexpr std::string_view kDueTo = "DeactivatedDueTo";
  if (const auto reason = from_string<EvictionReason>(code)) return in_words(*reason);
  const auto cause = from_string<DeactivationCause>(code.substr(code.starts_with(kDueTo) ? kDueTo.size() : 0));
  return cause ? in_words(*cause) : std::string(code);
}

}  // namespace allot::cli
