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
};

constexpr auto kSwitches = std::to_array<Switch>({
    {"no-overcommit", &Improvements::no_overcommit},
    {"keep-preempted-room", &Improvements::keep_preempted_room},
    {"no-repeated-preemption", &Improvements::no_repeated_preemption},
    {"search-for-full-usage", &Improvements::search_for_full_usage},
    {"preempt-despite-borrowing", &Improvements::preempt_despite_borrowing},
    {"retry-on-every-change", &Improvements::retry_on_every_change},
    {"complete-flavor-scans", &Improvements::complete_flavor_scans},
    {"park-only-equals", &Improvements::park_only_equals},
    {"fresh-reactivation", &Improvements::fresh_reactivation},
    {"release-during-retry-delay", &Improvements::release_during_retry_delay},
    {"deactivate-stranded-jobs", &Improvements::deactivate_stranded_jobs},
    {"preempt-above-nominal", &Improvements::preempt_above_nominal},
    {"strict-fifo-per-flavor", &Improvements::strict_fifo_per_flavor},
    {"cohort-reclaims-own-quota", &Improvements::cohort_reclaims_own_quota},
    {"shrink-several-pod-sets", &Improvements::shrink_several_pod_sets},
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
  for (const auto& [candidate, field] : kSwitches) {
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
  for (const auto& [name, field] : kSwitches) {
    if (improvements.*field) words.emplace_back(name);
  }
  if (const auto priority = improvements.demote_at_deadline)
    words.push_back(absl::StrFormat("%s=%d", kDemote, *priority));
  if (const auto seconds = improvements.minimum_runtime.count(); seconds > 0) {
    words.push_back(absl::StrFormat("%s=%d", kMinimumRuntime, seconds));
  }
  return words;
}

std::vector<std::string> improvement_choices() {
  std::vector<std::string> choices;
  choices.reserve(kSwitches.size() + 2);
  for (const Switch& known : kSwitches) choices.emplace_back(known.name);
  choices.push_back(absl::StrFormat("%s=PRIORITY", kDemote));
  choices.push_back(absl::StrFormat("%s=DURATION", kMinimumRuntime));
  return choices;
}

}  // namespace allot::cli
