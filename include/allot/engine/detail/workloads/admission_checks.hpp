// A workload's list of admission checks, sorted by name (docs/rules/lifecycle.md 6).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/model/cohort_tree.hpp"
#include "allot/model/status.hpp"

namespace allot::detail {

[[nodiscard]] inline bool any_check_is(std::span<const CheckStatus> checks, CheckState state) {
  for (const CheckStatus& check : checks) {
    if (check.state == state) return true;
  }
  return false;
}

[[nodiscard]] inline bool any_check_failed(std::span<const CheckStatus> checks) {
  for (const CheckStatus& check : checks) {
    if (check.state == CheckState::kRetry || check.state == CheckState::kRejected) return true;
  }
  return false;
}

[[nodiscard]] inline bool all_checks_ready(std::span<const CheckStatus> checks) {
  for (const CheckStatus& check : checks) {
    if (check.state != CheckState::kReady) return false;
  }
  return true;
}

/// The latest time that a check has asked to be retried at, if that is still ahead.
[[nodiscard]] inline std::optional<Time> retry_time(std::span<const CheckStatus> checks, Time now) {
  Time latest = now;
  for (const CheckStatus& check : checks) {
    if (check.state == CheckState::kRetry && check.requeue_after) {
      latest = std::max(latest, after(check.since, *check.requeue_after));
    }
  }
  return latest == now ? std::nullopt : std::optional(latest);
}

inline void reset_checks(std::span<CheckStatus> checks, Time now) {
  for (CheckStatus& check : checks) {
    if (check.state == CheckState::kPending) continue;
    check.retry_count = check.state == CheckState::kRetry ? std::min(check.retry_count, INT32_MAX - 1) + 1 : 0;
    check.state = CheckState::kPending;
    check.since = now;
    check.requeue_after.reset();
    check.updates.clear();
  }
}

/// The check of that name, and whether it had to be added.
template <class = Lazy>
std::pair<CheckStatus*, bool> find_or_add_check(std::vector<CheckStatus>& checks, std::string_view name, Time now) {
  const auto place = std::partition_point(checks.begin(), checks.end(), [&](auto& check) { return check.name < name; });
  if (place != checks.end() && place->name == name) return {&*place, false};
  return {&*checks.insert(place, {.name = std::string(name), .since = now}), true};
}

/// Returns whether that is news.
template <class = Lazy>
bool answer_check(std::vector<CheckStatus>& checks, std::string_view name, CheckState state,
                  std::optional<Seconds> requeue_after, Time now) {
  const auto [check, added] = find_or_add_check(checks, name, now);
  if (!added && check->state == state && check->requeue_after == requeue_after) return false;
  if (std::exchange(check->state, state) != state) check->since = now;
  check->requeue_after = requeue_after;
  return true;
}

/// `applies(rule)` says whether a rule of the queue concerns this workload.
template <class Applies>
[[nodiscard]] bool lists_all_checks(std::span<const CheckStatus> checks, std::span<const CheckRule> rules,
                                    const Applies& applies) {
  return std::all_of(rules.begin(), rules.end(), [&](const CheckRule& rule) {
    return std::any_of(checks.begin(), checks.end(), [&](auto& check) { return check.name == rule.name; }) ||
           !applies(rule);
  });
}

/// Leaves just the checks that apply. Returns whether the list changed.
template <class Applies>
bool sync_checks(std::vector<CheckStatus>& checks, std::span<const CheckRule> rules, const Applies& applies, Time now) {
  const auto unwanted = [&](const CheckStatus& check) {
    return std::none_of(rules.begin(), rules.end(),
                        [&](auto& rule) { return rule.name == check.name && applies(rule); });
  };
  bool changed = std::erase_if(checks, unwanted) > 0;
  for (const CheckRule& rule : rules) {
    if (applies(rule)) changed |= find_or_add_check(checks, rule.name, now).second;
  }
  return changed;
}

}  // namespace allot::detail
