// What all commands share. A command is a function of a plain options struct, which its flags fill.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "allot/analysis/settlement.hpp"
#include "allot/model/options.hpp"
#include "allot/model/time.hpp"

#include "reader/text/diagnostics.hpp"

namespace allot::cli {

enum class Exit : std::uint8_t {
  kDone = 0,
  kFailed = 1,    ///< `check` found an error, or a `--fail-on` condition holds.
  kBadInput = 2,  ///< Or bad usage. Nothing has been written to standard output.
  kLoop = 3,
  kUndecided = 4,
  kIncomplete = 5,  ///< There is an answer, but it lacks some of the input.
};

enum class Format : std::uint8_t { kText, kJson, kDot, kMermaid, kMarkdown, kGithub };

struct CommonOptions {
  std::vector<std::string> paths{};
  Format format = Format::kText;
  std::optional<Time> now{};
  Improvements improvements = Improvements::none();
  SettleOptions settle{};
  std::string ns = "default";  ///< For objects that name no namespace.
  bool strict = false;         ///< As in `ManifestOptions`.
  bool gate = false;           ///< The exit status decides something, so an empty input is bad input.
  /// So many paths at most are the cluster as it is. Any others are changes, whatever they hold.
  std::size_t present_paths = std::numeric_limits<std::size_t>::max();
};

[[nodiscard]] constexpr Exit exit_status(Rest rest) {
  if (rest == Rest::kSettled) return Exit::kDone;
  return rest == Rest::kLoops ? Exit::kLoop : Exit::kUndecided;
}

/// Writes the diagnostics to standard error, and returns whether there is no error among them.
bool report(const Diagnostics& diagnostics);

/// Reports a fault of the command line.
[[nodiscard]] Exit usage_error(const std::string& message);

}  // namespace allot::cli
