#include "commands/check/codes.hpp"

#include <algorithm>

#include "allot/analysis/lint_finding.hpp"

#include "commands/check/warnings.hpp"

namespace allot::cli {

std::vector<std::string> diagnostic_codes() {
  using namespace code;
  std::vector<std::string> codes{
      kAmbiguous,          kCutShort,         kDrift,       kDuplicateKey,    kEncoding,
      kExcludedMultiplier, kIgnored,          kImmutable,   kInvalidValue,    kLimit,
      kMissingField,       kMissingReference, kNoNamespace, kNodesNotCounted, kQuotaAboveNodes,
      kNotModelled,        kNotQueued,        kRecreated,   kRepeated,        kSyntax,
      kUnapplied,          kUnknownField,     kUnknownKind, kUnreadable,      kUnrendered,
      kUnsupportedVersion, kWrongType};
  for (int rule = 0; from_string<LintRule>(to_string(static_cast<LintRule>(rule))); ++rule)
    codes.emplace_back(to_string(static_cast<LintRule>(rule)));
  std::ranges::sort(codes);
  return codes;
}

}  // namespace allot::cli
