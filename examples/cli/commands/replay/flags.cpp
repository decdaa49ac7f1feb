#include <iostream>
#include <memory>

#include "commands/replay/replay.hpp"

namespace allot::cli {

Command replay_command() {
  const auto options = std::make_shared<CommonOptions>();
  CommonOptions& common = *options;
  return {
      .name = "replay",
      .summary = "The events of scenario files, as a line of JSON for each",
      .example = "allot replay scenario.yaml",
      .flags = {paths_flag(common, "Scenario files, or -"), output_flag(common, {Format::kJson}), improve_flag(common)},
      .run =
          [options] {
            Diagnostics diagnostics;
            replay(options->paths, options->improvements, std::cout, diagnostics);
            return report(diagnostics) ? Exit::kDone : Exit::kBadInput;
          },
      .paths = &common.paths};
}

}  // namespace allot::cli
