// The domain of the tests.
#pragma once

#include <string>
#include <string_view>

#include "allot/model/domain.hpp"

namespace allot::test {

/// The one domain of these tests, so that the engine is compiled once.
struct Zones {
  using Key = std::string;
  using Constraints = std::string;        ///< Empty: any zone. "a": that zone alone. "!a": malformed for that zone.
  using Traits = std::string;             ///< The flavor's zone.
  using NamespaceSelector = std::string;  ///< A label that the namespace must have, if any.

  static Eligibility judge(const std::string& wanted, const std::string& zone) {
    if (wanted == "!" + zone) return Eligibility::kMalformed;
    return wanted.empty() || wanted[0] == '!' || wanted == zone ? Eligibility::kEligible : Eligibility::kIneligible;
  }
  static bool admits(const std::string& label, std::string_view /*name*/, const Labels& labels) {
    return label.empty() || labels.contains(label);
  }
};

}  // namespace allot::test
