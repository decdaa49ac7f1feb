// The options and the results of `lint`.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "allot/model/cohort_tree.hpp"
#include "allot/model/reasons.hpp"

namespace allot {

enum class LintRule : std::uint8_t {
  kCohortCycle = 0,
  kInactiveQueue = 1,   ///< For any reason but that it was stopped or removed.
  kUnlistedFlavor = 2,  ///< A queue could borrow a resource that it covers, on a flavor that it does not list.
  kAddedQuota = 3,      ///< Both a cohort and its members have quota, which adds up.
  kUnusableQuota = 4,   ///< No queue of the tree lists what a cohort has quota for.
  kIdlePolicy = 5,      ///< A setting that cannot change any decision.
  kNeverFits = 6,
};

template <>
struct detail::Spelling<LintRule> {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"cohort-cycle", "inactive-queue", "unlisted-flavor", "added-quota",
                                       "unusable-quota", "idle-policy", "never-fits"});
};

struct LintFinding {
  LintRule rule = LintRule::kCohortCycle;
  ObjectName object{};
  std::string path{};     ///< The field, such as `preemption.reclaim_within_cohort`. Empty: the object as a whole.
  std::string message{};  ///< For people. Its wording may change.

  bool operator==(const LintFinding&) const = default;
};

struct LintOptions {
  /// How a message writes an amount.
  std::string (*format_amount)(std::string_view resource, Amount amount) =
      [](std::string_view /*resource*/, Amount amount) { return std::to_string(amount); };
};

}  // namespace allot
