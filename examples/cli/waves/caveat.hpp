// What a reader has to know before trusting an answer: docs/waves.md lists them.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace allot::cli {

struct Caveat {
  std::string code{};
  std::string message{};
  bool incomplete = false;               ///< The answer may be wrong for it, so the exit status is not 0.
  std::vector<std::string> workloads{};  ///< Those that it is about. None: all.
  bool warned = false;                   ///< Standard error has it already.
};

/// "a, b and c", or the first few and how many more.
[[nodiscard]] std::string some_of(std::span<const std::string> names);

}  // namespace allot::cli
