#include <memory>

#include "commands/plan/plan.hpp"

namespace allot::cli {

Command plan_command() {
  const auto options = std::make_shared<PlanOptions>();
  CommonOptions& common = options->common;
  return {.name = "plan",
          .summary = "What is admitted, who is evicted, who waits, and why",
          .example = "allot plan dump.yaml new-job.yaml",
          .flags = with_playing_flags(
              {paths_flag(common), output_flag(common),
               switch_flag("--all", "List finished and unchanged workloads, however many", options->all),
               choice_flag(
                   "--fail-on", {"evicted", "pending"}, "Exit with 1 if any workload is evicted, or ends pending",
                   [options](std::size_t chosen) {
                     (chosen == 0 ? options->fail_on_evicted : options->fail_on_pending) = true;
                   },
                   Arity::kList)},
              common),
          .run = [options] { return run_plan(*options); },
          .paths = &common.paths};
}

}  // namespace allot::cli
