// `allot tree`: who owns, uses, borrows and lends what.
#pragma once

#include <string>
#include <vector>

#include "flags.hpp"

namespace allot::cli {

struct TreeOptions {
  CommonOptions common{};
  std::vector<std::string> resources{};  ///< Empty: all, like the next.
  std::vector<std::string> flavors{};
  std::string queue{};  ///< Or a cohort. Empty: all.
  bool topology = false;
};

[[nodiscard]] Exit run_tree(const TreeOptions& options);
[[nodiscard]] Command tree_command();

}  // namespace allot::cli
