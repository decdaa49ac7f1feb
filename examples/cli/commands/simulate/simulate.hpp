// `allot simulate`: docs/simulate.md.
#pragma once

#include <string>
#include <vector>

#include "flags.hpp"

namespace allot::cli {

struct SimulateOptions {
  CommonOptions common{};
  std::string trace{};
  std::vector<std::string> mappings{};
  std::vector<std::string> compare{};
  std::vector<std::string> compare_improve{};
  std::string report{};
};

[[nodiscard]] Exit run_simulate(const SimulateOptions& options);
[[nodiscard]] Command simulate_command();

}  // namespace allot::cli
