#include <iostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "scenario/replay.hpp"

int main(int argc, char** argv) {
  CLI::App app("What will be admitted or preempted, and why?", "allot");
  std::vector<std::string> paths;
  app.require_subcommand(1)
      ->add_subcommand("replay", "The events of scenario files")
      ->add_option("PATH", paths)
      ->required();
  CLI11_PARSE(app, argc, argv);

  allot::cli::Diagnostics diagnostics;
  allot::cli::replay(paths, {}, std::cout, diagnostics);
  std::cerr << to_string(diagnostics);
  return diagnostics.ok() ? 0 : 2;
}
