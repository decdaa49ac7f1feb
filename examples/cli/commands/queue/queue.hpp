// `allot queue`: docs/time.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flags.hpp"

namespace allot::cli {

struct QueueOptions {
  CommonOptions common{};
  bool one_namespace = false;  ///< Only the jobs of `common.ns` are listed.
  std::vector<std::string> queues{};
  std::optional<Seconds> assumed_runtime{};
};

[[nodiscard]] Exit run_queue(const QueueOptions& options);
[[nodiscard]] Command queue_command();

}  // namespace allot::cli
