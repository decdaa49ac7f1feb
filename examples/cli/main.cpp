// The command line. Only this file knows CLI11: each command is a function of a plain options struct.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/time/time.h>
#include <unistd.h>

#include "allot/version.hpp"

#include "command.hpp"
#include "commands/check/check.hpp"
#include "commands/explain/explain.hpp"
#include "commands/plan/plan.hpp"
#include "commands/replay/replay.hpp"
#include "commands/simulate/simulate.hpp"
#include "commands/tree/tree.hpp"
#include "improvements.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

template <class T>
using Choices = std::vector<std::pair<std::string_view, T>>;

template <class T>
T choose(const std::string& option, const std::string& word, const Choices<T>& choices) {
  std::vector<std::string_view> words;
  for (const auto& [candidate, value] : choices) {
    if (candidate == word) return value;
    words.push_back(candidate);
  }
  throw CLI::ValidationError(option, "is " + quote(word) + "; expected " + one_of(words));
}

/// An option that takes one of a few words.
template <class T>
void add_choice(CLI::App& command, const std::string& names, T& target, const Choices<T>& choices,
                const std::string& help) {
  const std::string option = names.substr(names.rfind("--"));
  const auto word = [](std::string* out, const auto& choice) { out->append(choice.first); };
  command
      .add_option_function<std::string>(
          names, [=, &target](const std::string& given) { target = choose(option, given, choices); }, help)
      ->type_name(absl::StrJoin(choices, "|", word));
}

/// An option that takes words with commas between them, and may be repeated.
CLI::Option* add_list(CLI::App& command, const std::string& name,
                      const std::function<void(const std::vector<std::string>&)>& take, const std::string& help) {
  return command.add_option_function<std::vector<std::string>>(name, take, help)
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_paths(
    CLI::App& command, CommonOptions& options,
    const std::string& help = "Files, folders or - for standard input. Each is a wave, applied after the last") {
  command.add_option("PATH", options.paths, help)->type_name("");
}

void add_output(CLI::App& command, CommonOptions& options, const Choices<Format>& more = {}) {
  Choices<Format> choices{{"text", Format::kText}, {"json", Format::kJson}};
  choices.insert(choices.end(), more.begin(), more.end());
  add_choice(command, "-o,--output", options.format, choices, "The form of the answer (default: text)");
}

void add_improve(CLI::App& command, CommonOptions& options) {
  const auto take = [&options](const std::vector<std::string>& words) {
    const Result<Improvements> parsed = parse_improvements(words);
    if (!parsed) throw CLI::ValidationError(parsed.error().path, parsed.error().message);
    options.improvements = *parsed;
  };
  add_list(command, "--improve", take, "Depart from Kueue: recommended, all, or the names below")
      ->option_text("NAME,...");
  command.footer("Improvements:\n  " + absl::StrJoin(improvement_choices(), "\n  "));
}

void add_now(CLI::App& command, CommonOptions& options) {
  const auto take = [&options](const std::string& text) {
    absl::Time time;
    if (text.find('-') != 4 || !absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) {
      throw CLI::ValidationError("--now",
                                 "is " + quote(text) + "; expected a time with its zone, such as 2026-01-31T08:00:00Z");
    }
    options.now = Time{Seconds{absl::ToUnixSeconds(time)}};
  };
  command.add_option_function<std::string>("--now", take, "When timers fire (default: the latest time in the input)")
      ->type_name("TIME");
}

void add_max_cycles(CLI::App& command, CommonOptions& options, const std::string& stage) {
  const auto take = [&options](const std::string& text) {
    if (!absl::SimpleAtoi(text, &options.settle.max_cycles) || options.settle.max_cycles == 0) {
      throw CLI::ValidationError("--max-cycles", "is " + quote(text) + "; expected a whole number above 0");
    }
  };
  command
      .add_option_function<std::string>(
          "--max-cycles", take,
          "Give up on " + stage + " after so many cycles (default: " + std::to_string(options.settle.max_cycles) + ")")
      ->type_name("N");
}

/// For the commands that play the waves.
void add_settling(CLI::App& command, CommonOptions& options) {
  add_now(command, options);
  add_choice<bool>(command, "--checks", options.settle.checks_ready, {{"pending", false}, {"ready", true}},
                   "What admission checks answer (default: pending)");
  add_max_cycles(command, options, "a wave");
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "allot " ALLOT_VERSION);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(34);
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
  }

  /// `Options` has a `CommonOptions common`. `declare(command, options)` adds the command's options.
  template <class Options>
  void add(const std::string& name, const std::string& help, Exit (*answer)(const Options&),
           const std::type_identity_t<std::function<void(CLI::App&, Options&)>>& declare) {
    const auto options = std::make_shared<Options>();
    CLI::App* const command = app_.add_subcommand(name, help)->group("Commands");
    declare(*command, *options);
    runners_[command] = [options, answer] {
      const Result<> paths = check_paths(options->common.paths);
      return paths ? answer(*options) : usage_error(paths.error().message);
    };
    names_.push_back(name);
  }

  Exit run(int argc, char** argv) {
    app_.footer(
        "Example:\n  allot plan queues.yaml jobs/\n\nExit status: 0 done; 1 check found an error, or --fail-on holds; "
        "2 bad input or usage;\n"
        "3 a preemption loop; 4 undecided. For a command's options: allot COMMAND --help");
    if (argc > 1 && argv[1][0] != '-' && std::ranges::find(names_, argv[1]) == names_.end())
      return no_such_command(argv[1]);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return Exit::kDone;
    } catch (const CLI::ParseError& error) {
      return usage_error(error.what() + std::string(" (see --help)"));
    }
    if (!app_.get_subcommands().empty()) return runners_.at(app_.get_subcommands().front())();
    std::cerr << app_.help();
    return Exit::kBadInput;
  }

 private:
  static Result<> check_paths(std::vector<std::string>& paths) {
    if (paths.empty() && isatty(STDIN_FILENO) != 0) return Error{.message = "no input; give a file, a folder or -"};
    if (paths.empty()) paths.emplace_back("-");
    if (std::ranges::count(paths, "-") > 1)
      return Error{.message = "- is given twice; standard input can be read once"};
    return {};
  }

  [[nodiscard]] Exit no_such_command(std::string_view word) const {
    const std::vector<std::string_view> names(names_.begin(), names_.end());
    const auto meant = near_miss(word, names);
    return usage_error(quote(word) + " is no command; " +
                       (meant ? "did you mean " + std::string(*meant) + "?" : "expected " + one_of(names)));
  }

  CLI::App app_{"What will Kueue admit or preempt, and why? Answers from manifests, without a cluster.", "allot"};
  std::vector<std::string> names_;
  std::map<const CLI::App*, std::function<Exit()>> runners_;
};

struct ReplayOptions {
  CommonOptions common{};
};

Exit run_replay(const ReplayOptions& options) {
  Diagnostics diagnostics;
  replay(options.common.paths, options.common.improvements, std::cout, diagnostics);
  return report(diagnostics) ? Exit::kDone : Exit::kBadInput;
}

void declare_plan(CLI::App& command, PlanOptions& options) {
  add_paths(command, options.common);
  add_output(command, options.common);
  const auto take = [&options](const std::vector<std::string>& words) {
    const Choices<bool*> conditions{{"evicted", &options.fail_on_evicted}, {"pending", &options.fail_on_pending}};
    for (const std::string& word : words) *choose("--fail-on", word, conditions) = true;
  };
  add_list(command, "--fail-on", take, "Exit with 1 if any workload is evicted, or is pending at the end")
      ->option_text("evicted,pending");
  add_settling(command, options.common);
  add_improve(command, options.common);
}

void declare_tree(CLI::App& command, TreeOptions& options) {
  add_paths(command, options.common);
  add_output(command, options.common, {{"dot", Format::kDot}, {"mermaid", Format::kMermaid}});
  add_list(
      command, "--resource", [&options](const auto& names) { options.resources = names; }, "Only these resources")
      ->option_text("NAME,...");
  add_list(
      command, "--flavor", [&options](const auto& names) { options.flavors = names; }, "Only these flavors")
      ->option_text("NAME,...");
  add_settling(command, options.common);
  add_improve(command, options.common);
}

void declare_check(CLI::App& command, CheckOptions& options) {
  add_paths(command, options.common);
  add_output(command, options.common);
  add_now(command, options.common);
  add_improve(command, options.common);
}

void declare_simulate(CLI::App& command, SimulateOptions& options) {
  add_paths(command, options.common, "The configuration: files, folders or - for standard input");
  command.add_option("--trace", options.trace, "Arrivals and run times, in CSV or the Standard Workload Format")
      ->type_name("FILE")
      ->required();
  command.add_option("--map", options.mappings, "Read a field or resource from this column; may be repeated")
      ->option_text("FIELD=COLUMN")
      ->allow_extra_args(false);
  command.add_option("--compare", options.compare, "A second configuration; repeat it for several paths")
      ->option_text("PATH")
      ->allow_extra_args(false);
  add_list(
      command, "--compare-improve", [&options](const auto& names) { options.compare_improve = names; },
      "Improvements that only the second configuration has")
      ->option_text("NAME,...");
  command.add_option("--report", options.report, "Also write a page with usage and backlog over time")
      ->type_name("FILE.html");
  add_output(command, options.common);
  add_max_cycles(command, options.common, "an instant");
  add_improve(command, options.common);
}

void add_commands(CommandLine& line) {
  line.add("plan", "What is admitted, who is evicted, who waits, and why", run_plan, declare_plan);
  line.add("explain", "Which rule decided a workload's fate, and what would change it", run_explain,
           [](CLI::App& command, ExplainCommand& options) {
             add_paths(command, options.common);
             command.add_option("--workload", options.workload, "A workload or its job, with or without namespace/")
                 ->type_name("NAME")
                 ->required();
             add_output(command, options.common);
             add_settling(command, options.common);
             add_improve(command, options.common);
           });
  line.add("tree", "Who owns, uses, borrows and lends what", run_tree, declare_tree);
  line.add("check", "What Kueue would reject, and what will not do what was meant", run_check, declare_check);
  line.add("simulate", "Waits, utilisation and lost work over a trace of jobs", run_simulate, declare_simulate);
  line.add("replay", "The events of scenario files, as a line of JSON for each", run_replay,
           [](CLI::App& command, ReplayOptions& options) {
             add_paths(command, options.common, "Scenario files, or - for standard input");
             add_choice<Format>(command, "-o,--output", options.common.format, {{"json", Format::kJson}},
                                "The only form");
             add_improve(command, options.common);
           });
}

Exit run(int argc, char** argv) {
  CommandLine line;
  add_commands(line);
  const Exit status = line.run(argc, argv);
  return std::cout.flush() ? status : usage_error("standard output could not be written");
}

}  // namespace
}  // namespace allot::cli

int main(int argc, char** argv) {
  using allot::cli::usage_error;
  try {
    return static_cast<int>(allot::cli::run(argc, argv));
  } catch (const std::bad_alloc&) {
    return static_cast<int>(usage_error("the input needs more memory than there is"));
  } catch (const std::exception& error) {
    return static_cast<int>(usage_error(error.what()));
  }
}
