#include <memory>

#include "commands/tree/tree.hpp"

namespace allot::cli {

Command tree_command() {
  const auto options = std::make_shared<TreeOptions>();
  CommonOptions& common = options->common;
  return {
      .name = "tree",
      .summary = "Who owns, uses, borrows and lends what",
      .example = "allot tree dump.yaml --queue vision --resource nvidia.com/gpu",
      .flags = with_playing_flags(
          {paths_flag(common), output_flag(common, {Format::kText, Format::kJson, Format::kDot, Format::kMermaid}),
           text_flag("--queue", "NAME", "Only this queue or cohort, and who holds what it lends", options->queue),
           switch_flag("--topology", "Draw the nodes of each topology flavor, with their free room", options->topology),
           list_flag("--resource", "NAME,...", "Only these resources", options->resources),
           list_flag("--flavor", "NAME,...", "Only these flavors", options->flavors)},
          common),
      .run = [options] { return run_tree(*options); },
      .paths = &common.paths};
}

}  // namespace allot::cli
