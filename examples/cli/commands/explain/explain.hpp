// `allot explain`: which rule decided a workload's fate, and what would change it.
#pragma once

#include <string>

#include "flags.hpp"

namespace allot::cli {

struct ExplainArguments {
  CommonOptions common{};
  std::string workload{};  ///< Of a Workload or its job, with or without `namespace/`.
};

Exit run_explain(const ExplainArguments& options);
[[nodiscard]] Command explain_command();

}  // namespace allot::cli
