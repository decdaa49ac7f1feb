// The list of commands, and the only file that knows CLI11.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "allot/version.hpp"

#include "commands/check/check.hpp"
#include "commands/diff/diff.hpp"
#include "commands/explain/explain.hpp"
#include "commands/help/help.hpp"
#include "commands/plan/plan.hpp"
#include "commands/queue/queue.hpp"
#include "commands/replay/replay.hpp"
#include "commands/simulate/simulate.hpp"
#include "commands/tree/tree.hpp"
#include "flags.hpp"
#include "output/progress.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(plan_command());
  commands.push_back(diff_command());
  commands.push_back(explain_command());
  commands.push_back(queue_command());
  commands.push_back(tree_command());
  commands.push_back(check_command());
  commands.push_back(simulate_command());
  commands.push_back(replay_command());
  commands.push_back(improvements_command());
  commands.push_back(completion_command(all_commands));
  return commands;
}

void declare(CLI::App& parser, const Flag& flag) {
  const auto take = [&flag](const Flag::Values& values) {
    if (const Result<> taken = flag.take(values); !taken)
      throw CLI::ValidationError(flag.names.substr(flag.names.rfind(',') + 1), taken.error().message);
    return true;
  };
  if (flag.arity == Arity::kSwitch) {
    parser.add_flag_callback(flag.names, [take] { take({}); }, flag.help);
    return;
  }
  const bool positional = !flag.names.starts_with('-');
  CLI::Option* const option = parser.add_option(flag.names, take, flag.help)->required(flag.required);
  if (!positional) option->option_text(flag.value);
  if (flag.arity != Arity::kOne) option->expected(1, -1)->allow_extra_args(positional)->take_all();
  if (flag.arity == Arity::kList) option->delimiter(',');
}

Exit run_command(const Command& command) {
  if (std::vector<std::string>* const paths = command.paths) {
    if (paths->empty() && isatty(STDIN_FILENO) != 0) return usage_error("no input; give a file, a folder or -");
    if (paths->empty()) paths->emplace_back("-");
    if (std::ranges::count(*paths, "-") > 1) return usage_error("- is given twice; standard input can be read once");
    // The line would wipe what is being typed.
    if (std::ranges::count(*paths, "-") > 0 && isatty(STDIN_FILENO) != 0) return command.run();
  }
  const ProgressDisplay progress;
  return command.run();
}

Exit no_such_command(std::string_view word, const std::vector<Command>& commands) {
  std::vector<std::string_view> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  const auto meant = near_miss(word, names);
  return usage_error(quote(word) + " is no command; " +
                     (meant ? "did you mean " + std::string(*meant) + "?" : "expected " + one_of(names)));
}

Exit parse_and_run(int argc, char** argv) {
  const std::vector<Command> commands = all_commands();
  const auto named = [&](const std::string& name) { return std::ranges::find(commands, name, &Command::name); };
  if (argc > 1 && argv[1][0] != '-' && named(argv[1]) == commands.end()) return no_such_command(argv[1], commands);

  CLI::App parser("What will Kueue admit or preempt, and why? Answers from manifests, without a cluster.", "allot");
  parser.set_version_flag("--version", "allot " ALLOT_VERSION);
  parser.require_subcommand(0, 1);
  parser.get_formatter()->column_width(32);
  parser.get_formatter()->label("SUBCOMMAND", "COMMAND");
  parser.footer(
      "Example:\n  allot plan queues.yaml jobs/\n\nFor a command's options: allot COMMAND --help\n"
      "Exit status: 0 done; 1 check found an error, or --fail-on holds; 2 bad input or usage;\n"
      "3 a preemption loop; 4 undecided; 5 the answer is incomplete.");
  for (const Command& command : commands) {
    CLI::App* const own = parser.add_subcommand(command.name, command.summary)->group("Commands");
    own->footer(command.example.empty() ? "" : "Example:\n  " + command.example);
    for (const Flag& flag : command.flags) declare(*own, flag);
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return Exit::kDone;
  } catch (const CLI::ParseError& error) {
    return usage_error(error.what() + std::string(" (see --help)"));
  }
  if (!parser.get_subcommands().empty()) return run_command(*named(parser.get_subcommands().front()->get_name()));
  std::cerr << parser.help();
  return Exit::kBadInput;
}

}  // namespace
}  // namespace allot::cli

int main(int argc, char** argv) {
  using allot::cli::usage_error;
  // Abseil's tables do not survive an unwinding `bad_alloc`.
  std::set_new_handler([] {
    std::fputs("allot: the input needs more memory than there is\n", stderr);
    std::_Exit(static_cast<int>(allot::cli::Exit::kBadInput));
  });
  try {
    const allot::cli::Exit status = allot::cli::parse_and_run(argc, argv);
    return static_cast<int>(std::cout.flush() ? status : usage_error("standard output could not be written"));
  } catch (const std::exception& error) {
    return static_cast<int>(usage_error(error.what()));
  }
}
