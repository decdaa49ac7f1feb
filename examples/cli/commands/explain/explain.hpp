// `allot explain`: which rule decided a workload's fate, and what would change it.
#pragma once

#include <string>

#include "command.hpp"

namespace allot::cli {

struct ExplainCommand {
  CommonOptions common{};
  std::string workload{};  ///< Of a Workload or its job, with or without `namespace/`.
};

Exit run_explain(const ExplainCommand& options);

}  // namespace allot::cli
