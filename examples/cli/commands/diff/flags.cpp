#include <memory>

#include "commands/diff/diff.hpp"

namespace allot::cli {

Command diff_command() {
  const auto options = std::make_shared<DiffOptions>();
  CommonOptions& common = options->common;
  std::vector<Flag> flags{
      paths_flag(common, "The cluster as it is: files, folders or -"),
      list_flag("--apply", "PATH", "Objects to add or change, jobs included", options->apply, Arity::kRepeated),
      list_flag("--replace", "PATH", "All flavors, cohorts and queues: the rest is removed", options->replace,
                Arity::kRepeated),
      choice_flag(
          "--fail-on", {kDiffConditions.begin(), kDiffConditions.end()}, "Exit with 1 if the change causes this",
          [options](std::size_t chosen) { options->fail_on.set(chosen); }, Arity::kList),
      output_flag(common, {Format::kText, Format::kJson, Format::kMarkdown}),
      switch_flag("--all", "In text, list everything however long", options->all),
  };
  return {.name = "diff",
          .summary = "What a change of quotas or a new job would do, and only that",
          .example = "allot diff dump.yaml --replace queues/ --fail-on evicted,stranded",
          .flags = with_playing_flags(std::move(flags), common),
          .run = [options] { return run_diff(*options); },
          .paths = &common.paths};
}

}  // namespace allot::cli
