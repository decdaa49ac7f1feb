// `allot diff`: what a change would do to a cluster, and nothing that would have happened without it.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <vector>

#include "flags.hpp"

namespace allot::cli {

inline constexpr std::array kDiffConditions{"evicted", "stranded", "over-quota", "loop"};

struct DiffOptions {
  CommonOptions common{};  ///< Its paths are the cluster as it is.
  std::vector<std::string> apply{};
  std::vector<std::string> replace{};
  std::bitset<kDiffConditions.size()> fail_on{};
  bool all = false;
};

[[nodiscard]] Exit run_diff(const DiffOptions& options);
[[nodiscard]] Command diff_command();

}  // namespace allot::cli
