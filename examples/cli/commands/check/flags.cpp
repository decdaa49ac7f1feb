#include <memory>

#include "commands/check/check.hpp"

namespace allot::cli {

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  CommonOptions& common = options->common;
  return {.name = "check",
          .summary = "What Kueue would reject, and what will not do what was meant",
          .example = "allot check queues/",
          .flags = with_reading_flags({paths_flag(common), output_flag(common)}, common),
          .run = [options] { return run_check(*options); },
          .paths = &common.paths};
}

}  // namespace allot::cli
