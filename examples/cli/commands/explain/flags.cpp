#include <memory>

#include "commands/explain/explain.hpp"

namespace allot::cli {

Command explain_command() {
  const auto options = std::make_shared<ExplainArguments>();
  CommonOptions& common = options->common;
  return {.name = "explain",
          .summary = "Which rule decided a workload's fate, and what would change it",
          .example = "allot explain --workload train dump.yaml",
          .flags = with_playing_flags(
              {paths_flag(common),
               required(text_flag("--workload", "NAME", "A workload or its job, with or without namespace/ (required)",
                                  options->workload)),
               output_flag(common)},
              common),
          .run = [options] { return run_explain(*options); },
          .paths = &common.paths};
}

}  // namespace allot::cli
