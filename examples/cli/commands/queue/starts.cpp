#include "commands/queue/starts.hpp"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/time/time.h>

#include "compiled/over_time.hpp"
#include "output/format.hpp"

namespace allot::cli {
namespace {

std::string_view why_never(std::optional<WaitReason> reason) {
  switch (reason.value_or(WaitReason::kPendingEvaluation)) {
    case WaitReason::kExceedsMaxQuota:
      return "it is larger than all that its queue could get";
    case WaitReason::kNoMatchingFlavor:
      return "no flavor of its queue suits it, or has all that it asks for";
    case WaitReason::kTopologyPlacementFailed:
      return "its pods would not fit even on empty nodes";
    case WaitReason::kSuspended:
      return "its queue is stopped or inactive";
    case WaitReason::kDeactivated:
      return "it is deactivated";
    case WaitReason::kAdmissionGated:
      return "it is held back by a gate";
    default:
      return "it has no room even when nothing runs";
  }
}

std::string why_turned_away(const KubeScheduler& scheduler, const std::string& key) {
  const KubeWorkload workload = *scheduler.workload(key);
  const std::string queue = scheduler.cluster_queue(key);
  if (queue.empty())
    return workload.local_queue.empty() ? "it names no LocalQueue" : "there is no LocalQueue " + workload.local_queue;
  if (!scheduler.state().queue(queue)) return "there is no ClusterQueue " + queue;
  return workload.misconfigured ? "its requests are not allowed" : "its queue does not select its namespace";
}

// What keeps a workload waiting whoever ends. Empty if there is nothing of the kind.
std::string why_held(const Status& status) {
  for (const CheckStatus& check : status.checks) {
    if (check.state == CheckState::kRejected) return absl::StrFormat("the admission check %s rejected it", check.name);
    if (status.admission && check.state != CheckState::kReady)
      return "it has quota, and waits for the admission check " + check.name;
  }
  if (status.admission) return "it has quota, and waits for a place on the nodes";
  return status.hold && !status.backoff && !status.deactivated ? "an eviction keeps it out of its queue" : "";
}

}  // namespace

Starts::Starts(const WaveRunner& runner, const StartForecastOptions& options)
    : runner_(runner), forecast_(forecast_kube(runner.scheduler(), options)) {
  // The forecast has checks say yes at once. Until they do, such a job has not started, and nobody knows when it will.
  for (const std::string& key : runner.scheduler().keys()) {
    const auto holder = runner.scheduler().state().running(key);
    if (holder && !holder->admitted_at() && !holder->evicted())
      forecast_.workloads.push_back({.workload = key, .outlook = Outlook::kUnknown});
  }
  by_key_.reserve(all().size());
  for (const KubeStart& start : all()) by_key_[start.workload] = &start;
}

const KubeStart* Starts::find(const std::string& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

// By their jobs' names, and with a namespace only if that is another one.
std::string Starts::names(const KubeStart& start, const std::vector<std::string>& keys, std::size_t more) const {
  constexpr std::size_t kMostInASentence = 3;
  const std::string_view ns = std::string_view(start.workload).substr(0, start.workload.find('/') + 1);
  std::vector<std::string> words(std::min(keys.size(), kMostInASentence));
  for (std::size_t index = 0; index < words.size(); ++index) {
    words[index] = runner_.owner(keys[index]);
    if (words[index].starts_with(ns)) words[index].erase(0, ns.size());
  }
  if (const std::size_t others = keys.size() - words.size() + more; others > 0)
    words.push_back(absl::StrFormat("%d more", others));
  if (words.size() == 1) return words.front();
  return absl::StrFormat("%s and %s", absl::StrJoin(words.begin(), words.end() - 1, ", "), words.back());
}

std::vector<std::string> Starts::ends_before(const KubeStart& start) const {
  std::vector<std::string> keys = start.waits_for;
  absl::flat_hash_set<std::string> seen(keys.begin(), keys.end());
  seen.insert(start.workload);
  for (std::size_t next = 0; next < keys.size(); ++next) {
    const KubeStart* const earlier = find(keys[next]);
    if (earlier == nullptr || !earlier->at) continue;
    for (const std::string& key : earlier->waits_for) {
      if (seen.insert(key).second) keys.push_back(key);
    }
  }
  std::ranges::reverse(keys);
  return keys;
}

std::string Starts::when(const KubeStart& start) const {
  if (!start.at) return std::string(to_string(start.outlook));
  const Seconds left = *start.at - runner_.scheduler().now();
  if (left == Seconds{}) return "now";
  if (!runner_.waves().dated()) return "in " + format_duration(left);
  const absl::Time time = absl::FromUnixSeconds(start.at->time_since_epoch().count());
  return absl::StrFormat("%s (in %s)", absl::FormatTime("%E4Y-%m-%d %H:%M", time, absl::UTCTimeZone()),
                         format_duration(left));
}

std::string Starts::why(const KubeStart& start) const {
  const bool several = start.waits_for.size() + start.other_holders > 1;
  if (start.behind) return absl::StrFormat("behind %s in a StrictFIFO queue", names(start, {*start.behind}, 0));
  if (start.outlook == Outlook::kNever && start.reason == WaitReason::kMisconfigured)
    return why_turned_away(runner_.scheduler(), start.workload);
  if (!start.at) {
    if (std::string held = why_held(*runner_.scheduler().status(start.workload)); !held.empty()) return held;
  }
  if (start.outlook == Outlook::kNever) return std::string(why_never(start.reason));
  if (start.waits_for.empty() && start.at) return "at its turn";
  if (start.waits_for.empty()) {
    return rest() == Rest::kUndecided ? "the forecast stopped early" : "nothing ends that would give it a turn";
  }
  const std::string holders = names(start, start.waits_for, start.other_holders);
  if (start.at) return absl::StrFormat("when %s %s", holders, several ? "end" : "ends");
  return absl::StrFormat("%s %s no time limit", holders, several ? "have" : "has");
}

std::string Starts::sentence(const KubeStart& start) const {
  const std::string left = format_duration(*start.at - runner_.scheduler().now());
  const std::string time =
      runner_.waves().dated() ? absl::StrFormat("at %s, in %s", format_time(*start.at), left) : "in " + left;
  const std::vector<std::string> ends = ends_before(start);
  if (ends.empty()) return absl::StrFormat("If nothing else arrives, it starts %s.", time);
  return absl::StrFormat("If nothing else arrives, it starts when %s: by the time limits, %s.",
                         names(start, ends, 0) + (ends.size() > 1 ? " have ended" : " has ended"), time);
}

void Starts::write_fields(JsonWriter& json, const KubeStart& start) const {
  json.field("outlook", to_string(start.outlook));
  if (start.at) {
    json.field("start", format_time(*start.at))
        .field("startsInSeconds", (*start.at - runner_.scheduler().now()).count());
  }
  json.field("waitsFor", start.waits_for);
  if (start.other_holders > 0) json.field("otherHolders", start.other_holders);
  if (start.behind) json.field("behind", *start.behind);
}

}  // namespace allot::cli
