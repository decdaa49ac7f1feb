#include "improvements.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include "durations.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

constexpr std::string_view kBackfill = "backfill";
constexpr std::int32_t kDeepestBackfill = 100;
constexpr std::string_view kDemote = "demote-at-deadline";
constexpr std::string_view kMinimumRuntime = "minimum-runtime";

std::string word_for(const ImprovementSwitch& known) {
  std::string word(known.name);
  std::ranges::replace(word, '_', '-');
  return word;
}

Error bad_word(std::string_view word, std::string_view advice) {
  return {ErrorCode::kInvalid, "--improve", absl::StrFormat("is %s; %s", quote(word), advice)};
}

Error unknown_word(std::string_view name) {
  const std::vector<std::string> choices = improvement_choices();
  std::vector<std::string_view> names(choices.begin(), choices.end());
  for (std::string_view& known : names) known = known.substr(0, known.find('='));
  const auto meant = near_miss(name, names);
  return bad_word(name, meant ? absl::StrFormat("did you mean %s?", *meant) : "expected " + one_of(names));
}

Result<> turn_on(std::string_view word, Improvements& improvements) {
  const std::string_view name = word.substr(0, word.find('='));
  const std::string value(word.substr(std::min(word.size(), name.size() + 1)));
  if (name == kBackfill && name != word) {
    std::int32_t& depth = improvements.backfill_depth;
    improvements.backfill = true;
    if (absl::SimpleAtoi(value, &depth) && depth >= 1 && depth <= kDeepestBackfill) return {};
    return bad_word(word, absl::StrFormat("expected a depth of 1 to %d, as in backfill=4", kDeepestBackfill));
  }
  if (name == kDemote) {
    if (absl::SimpleAtoi(value, &improvements.demote_at_deadline.emplace())) return {};
    return bad_word(word, "expected a priority, as in demote-at-deadline=-100");
  }
  if (name == kMinimumRuntime) {
    const std::optional<Seconds> runtime = parse_length_of_time(value);
    if (!runtime) return bad_word(word, "expected a duration, as in minimum-runtime=600 or minimum-runtime=10m");
    improvements.minimum_runtime = *runtime;
    return {};
  }
  bool known = false;
  for (const ImprovementSwitch& each : kImprovementSwitches) {
    if (name == word_for(each) || name == "all" || (name == "recommended" && Improvements::recommended().*each.field)) {
      known = improvements.*each.field = true;
    }
  }
  if (!known) return unknown_word(name);
  return name == word ? Result<>() : bad_word(word, absl::StrFormat("%s takes no value", name));
}

}  // namespace

Result<Improvements> parse_improvements(std::span<const std::string> words) {
  Improvements improvements = Improvements::none();
  for (const std::string& word : words) {
    if (const Result<> result = turn_on(trim(word), improvements); !result) return result.error();
  }
  return improvements;
}

std::vector<std::string> improvement_words(const Improvements& improvements) {
  std::vector<std::string> words;
  for (const ImprovementSwitch& each : kImprovementSwitches) {
    if (improvements.*each.field) words.push_back(word_for(each));
  }
  if (improvements.backfill && improvements.backfill_depth != 1) {
    absl::StrAppendFormat(&*std::ranges::find(words, kBackfill), "=%d", improvements.backfill_depth);
  }
  if (const auto priority = improvements.demote_at_deadline)
    words.push_back(absl::StrFormat("%s=%d", kDemote, *priority));
  if (const auto seconds = improvements.minimum_runtime.count(); seconds > 0) {
    words.push_back(absl::StrFormat("%s=%d", kMinimumRuntime, seconds));
  }
  return words;
}

std::vector<std::string> improvement_choices() {
  std::vector<std::string> choices{"recommended", "all"};
  std::ranges::transform(kImprovementSwitches, std::back_inserter(choices), word_for);
  choices.push_back(absl::StrFormat("%s=DEPTH", kBackfill));
  choices.push_back(absl::StrFormat("%s=PRIORITY", kDemote));
  choices.push_back(absl::StrFormat("%s=DURATION", kMinimumRuntime));
  return choices;
}

}  // namespace allot::cli
