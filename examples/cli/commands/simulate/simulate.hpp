// `allot simulate`: docs/simulate.md.
#pragma once

#include <string>
#include <vector>

#include "allot/analysis/simulation.hpp"

#include "commands/simulate/job_settings.hpp"
#include "flags.hpp"

namespace allot::cli {

struct SimulateOptions {
  CommonOptions common{};
  std::string trace{};
  std::vector<std::string> mappings{};
  std::vector<std::string> compare{};
  std::vector<std::string> compare_improve{};
  std::string report{};
  std::string jobs{};
  JobSettings settings{};
  SimulationOptions simulation{};
};

[[nodiscard]] Exit run_simulate(const SimulateOptions& options);
[[nodiscard]] Command simulate_command();

}  // namespace allot::cli
