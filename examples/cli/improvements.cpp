#include "improvements.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/time/time.h>

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

struct Switch {
  std::string_view name;
  bool Improvements::* field;
  std::string_view effect;
};

constexpr auto kSwitches = std::to_array<Switch>({
    {"no-overcommit", &Improvements::no_overcommit, "Room that victims or old slices still occupy is not given out"},
    {"keep-preempted-room", &Improvements::keep_preempted_room,
     "Room that a workload preempted for goes to that workload"},
    {"no-repeated-preemption", &Improvements::no_repeated_preemption,
     "One workload evicts another once, until something else changes"},
    {"search-for-full-usage", &Improvements::search_for_full_usage,
     "The search for victims frees all that is charged, pods included"},
    {"preempt-despite-borrowing", &Improvements::preempt_despite_borrowing,
     "A resource that borrows does not hide one that needs preemption"},
    {"retry-on-every-change", &Improvements::retry_on_every_change, "Any change in a tree wakes its parked workloads"},
    {"complete-flavor-scans", &Improvements::complete_flavor_scans,
     "A workload fails only after a scan from the first flavor"},
    {"park-only-equals", &Improvements::park_only_equals,
     "A workload with prospects of its own is not parked with its shape"},
    {"fresh-reactivation", &Improvements::fresh_reactivation, "Reactivation always works, and renews the time limit"},
    {"release-during-retry-delay", &Improvements::release_during_retry_delay,
     "A check's retry delay passes without quota"},
    {"deactivate-stranded-jobs", &Improvements::deactivate_stranded_jobs,
     "A MultiKueue job whose queue has no MultiKueue check is deactivated"},
    {"preempt-above-nominal", &Improvements::preempt_above_nominal,
     "withinClusterQueue also serves workloads above the nominal quota"},
    {"strict-fifo-per-flavor", &Improvements::strict_fifo_per_flavor,
     "A StrictFIFO head blocks only those who could use its flavors"},
    {"cohort-reclaims-own-quota", &Improvements::cohort_reclaims_own_quota,
     "Under fair sharing, a cohort within its quota reclaims whatever its share"},
    {"shrink-several-pod-sets", &Improvements::shrink_several_pod_sets,
     "Partial admission of several pod sets, and of JobSets"},
});
constexpr std::string_view kDemote = "demote-at-deadline";
constexpr std::string_view kMinimumRuntime = "minimum-runtime";

Error bad_word(std::string_view word, std::string_view advice) {
  return {ErrorCode::kInvalid, "--improve", absl::StrFormat("is %s; %s", quote(word), advice)};
}

Error unknown_word(std::string_view name) {
  std::vector<std::string_view> names{"recommended", "all", kDemote, kMinimumRuntime};
  for (const Switch& known : kSwitches) names.push_back(known.name);
  const auto meant = near_miss(name, names);
  return bad_word(name, meant ? absl::StrFormat("did you mean %s?", *meant) : "expected " + one_of(names));
}

std::optional<Seconds> parse_runtime(const std::string& text) {
  absl::Duration duration;
  if (!absl::ParseDuration(text, &duration) && !absl::ParseDuration(text + "s", &duration)) return std::nullopt;
  if (duration < absl::ZeroDuration() || duration == absl::InfiniteDuration()) return std::nullopt;
  return Seconds{absl::ToInt64Seconds(absl::Ceil(duration, absl::Seconds(1)))};
}

Result<> turn_on(std::string_view word, Improvements& improvements) {
  const std::string_view name = word.substr(0, word.find('='));
  const std::string value(word.substr(std::min(word.size(), name.size() + 1)));
  if (name == kDemote) {
    if (absl::SimpleAtoi(value, &improvements.demote_at_deadline.emplace())) return {};
    return bad_word(word, "expected a priority, as in demote-at-deadline=-100");
  }
  if (name == kMinimumRuntime) {
    const std::optional<Seconds> runtime = parse_runtime(value);
    if (!runtime) return bad_word(word, "expected a duration, as in minimum-runtime=600 or minimum-runtime=10m");
    improvements.minimum_runtime = *runtime;
    return {};
  }
  bool known = false;
  for (const auto& [candidate, field, effect] : kSwitches) {
    if (name == candidate || name == "all" || (name == "recommended" && Improvements::recommended().*field)) {
      known = improvements.*field = true;
    }
  }
  if (!known) return unknown_word(name);
  return name == word ? Result<>() : bad_word(word, absl::StrFormat("%s takes no value", name));
}

}  // namespace

Result<Improvements> parse_improvements(std::span<const std::string> words) {
  Improvements improvements;
  for (const std::string& word : words) {
    if (const Result<> result = turn_on(trim(word), improvements); !result) return result.error();
  }
  return improvements;
}

std::vector<std::string> improvement_words(const Improvements& improvements) {
  std::vector<std::string> words;
  for (const auto& [name, field, effect] : kSwitches) {
    if (improvements.*field) words.emplace_back(name);
  }
  if (const auto priority = improvements.demote_at_deadline)
    words.push_back(absl::StrFormat("%s=%d", kDemote, *priority));
  if (const auto seconds = improvements.minimum_runtime.count(); seconds > 0) {
    words.push_back(absl::StrFormat("%s=%d", kMinimumRuntime, seconds));
  }
  return words;
}

std::vector<ImprovementChoice> improvement_choices() {
  std::vector<ImprovementChoice> choices{
      {"recommended", "Each one that is recommended: Kueue's policy without its faults"},
      {"all", "Each one that takes no value"}};
  choices.reserve(choices.size() + kSwitches.size() + 2);
  for (const auto& [name, field, effect] : kSwitches)
    choices.push_back({std::string(name), effect, Improvements::recommended().*field});
  choices.push_back(
      {absl::StrFormat("%s=PRIORITY", kDemote), "Past its time limit a workload runs on, at this priority"});
  choices.push_back(
      {absl::StrFormat("%s=DURATION", kMinimumRuntime), "An admitted workload is no victim for this long"});
  return choices;
}

}  // namespace allot::cli
