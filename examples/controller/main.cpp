// Schedules the Jobs and Workloads of a cluster from its watch events, and prints what it writes: docs/controller.md.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <poll.h>
#include <unistd.h>

#include "controller.hpp"

namespace {

constexpr const char* kUsage = R"(Usage: allot-controller [--write COMMAND] [--now TIME] [LISTING...] < EVENTS

  LISTING          everything that exists at the start: kubectl get -o json
  EVENTS           kubectl get --watch --output-watch-events -o json
  --write COMMAND  a shell command that does $ACTION (create, patch, patch-status or delete) with the JSON in $PATCH
                   to the $KIND called $NAME in $NAMESPACE, and prints the new resourceVersion, or fails;
                   without it, writes are only printed, and count as stored
  --now TIME       stops the clock at a time such as 2026-01-01T00:00:00Z
)";

struct Arguments {
  std::string write_command;
  std::optional<allot::Time> stopped_clock;
  std::vector<std::string> listings;

  [[nodiscard]] allot::Time now() const {
    return stopped_clock.value_or(std::chrono::floor<allot::Seconds>(std::chrono::system_clock::now()));
  }
};

std::optional<Arguments> parse_arguments(const std::vector<std::string>& words) {
  Arguments result;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_value = word + 1 != words.end();
    absl::Time time;
    if (!word->starts_with('-')) {
      result.listings.push_back(*word);
    } else if (*word == "--write" && has_value) {
      result.write_command = *++word;
    } else if (*word == "--now" && has_value && absl::ParseTime(absl::RFC3339_sec, word[1], &time, nullptr)) {
      ++word;
      result.stopped_clock = allot::Time(allot::Seconds(absl::ToUnixSeconds(time)));
    } else {
      return std::nullopt;
    }
  }
  return result;
}

/// What the command prints, or nothing if it fails.
std::optional<std::string> run_write_command(const std::string& command, const controller::Write& write) {
  setenv("ACTION", std::string(write.action).c_str(), 1);
  setenv("KIND", std::string(write.kind).c_str(), 1);
  setenv("NAMESPACE", write.ns.c_str(), 1);
  setenv("NAME", write.name.c_str(), 1);
  setenv("PATCH", write.json.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the user's, and objects reach it only as variables.
  std::FILE* pipe = popen(("exec </dev/null; " + command).c_str(), "r");
  if (pipe == nullptr) return std::nullopt;
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
  absl::StripAsciiWhitespace(&output);
  return pclose(pipe) == 0 ? std::optional(output) : std::nullopt;
}

/// Whether standard input has something to read before `until`.
bool wait_for_input(allot::Time now, std::optional<allot::Time> until) {
  const std::chrono::milliseconds wait =
      std::clamp(until.value_or(now + std::chrono::hours(1)) - now, allot::Seconds(0), allot::Seconds(3600));
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  return poll(&input, 1, static_cast<int>(wait.count())) > 0;
}

int run(const Arguments& arguments) {
  controller::Controller controller([&](const controller::Write& write) {
    auto version = arguments.write_command.empty() ? "" : run_write_command(arguments.write_command, write);
    if (version) std::cout << write.json << '\n' << std::flush;
    return version;
  });

  allot::cli::Diagnostics diagnostics;
  const auto show_diagnostics = [&] {
    std::cerr << to_string(diagnostics);
    return std::exchange(diagnostics, {}).ok();
  };
  allot::cli::ManifestReader reader(diagnostics, {.endless = true, .keep_json = true});
  std::vector<allot::cli::Manifest> listing;
  for (const std::string& path : arguments.listings) {
    reader.read(path, [&](allot::cli::Manifest&& manifest) { listing.push_back(std::move(manifest)); });
  }
  if (!show_diagnostics()) return 2;
  controller.start(listing, arguments.now());
  controller.reconcile(arguments.now());

  // Timers and retries run while the reader waits for the next event.
  bool input_ok = true;
  const auto read = [&](char* bytes, std::size_t size) {
    input_ok &= show_diagnostics();
    while (!wait_for_input(arguments.now(), controller.next_reconcile())) controller.reconcile(arguments.now());
    return static_cast<std::size_t>(std::max<ssize_t>(0, ::read(STDIN_FILENO, bytes, size)));
  };
  reader.read(allot::cli::Input("<stdin>", read), [&](allot::cli::Manifest&& event) {
    controller.see(event, arguments.now());
    controller.reconcile(arguments.now());
  });
  if (!show_diagnostics() || !input_ok) return 2;
  if (!controller.all_written()) std::cerr << "some statuses could not be written\n";
  return controller.all_written() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (const auto arguments = parse_arguments({argv + 1, argv + argc})) return run(*arguments);
    std::cerr << kUsage;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
