#include <memory>

#include "commands/check/check.hpp"
#include "commands/check/codes.hpp"

namespace allot::cli {

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  CommonOptions& common = options->common;
  Flag ignore = list_flag("--ignore", "CODE,...", "Leave out the warnings of these codes", options->ignore);
  Flag fail_on =
      list_flag("--fail-on", "warning|CODE,...", "Exit with 1 for any warning, or for these", options->fail_on);
  ignore.words = fail_on.words = diagnostic_codes();
  fail_on.words.emplace_back("warning");
  return {
      .name = "check",
      .summary = "What Kueue would reject, and what will not do what was meant",
      .example = "allot check queues/ --fail-on warning --ignore added-quota",
      .flags = with_reading_flags(
          {paths_flag(common), output_flag(common, {Format::kText, Format::kJson, Format::kGithub}), fail_on, ignore},
          common),
      .run = [options] { return run_check(*options); },
      .paths = &common.paths};
}

}  // namespace allot::cli
