// `allot check`: what Kueue would reject, and what is valid but will not do what was meant.
#pragma once

#include <string>
#include <vector>

#include "flags.hpp"

namespace allot::cli {

struct CheckOptions {
  CommonOptions common{};
  std::vector<std::string> fail_on{};  ///< `warning`, or codes.
  std::vector<std::string> ignore{};
};

[[nodiscard]] Exit run_check(const CheckOptions& options);
[[nodiscard]] Command check_command();

}  // namespace allot::cli
