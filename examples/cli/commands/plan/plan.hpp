// `allot plan`: what is admitted, who is evicted, and who waits.
#pragma once

#include "flags.hpp"

namespace allot::cli {

struct PlanOptions {
  CommonOptions common{};
  bool fail_on_evicted = false;
  bool fail_on_pending = false;
  bool all = false;
};

[[nodiscard]] Exit run_plan(const PlanOptions& options);
[[nodiscard]] Command plan_command();

}  // namespace allot::cli
