// `allot check`: what Kueue would reject, and what is valid but will not do what was meant.
#pragma once

#include "flags.hpp"

namespace allot::cli {

struct CheckOptions {
  CommonOptions common{};
};

[[nodiscard]] Exit run_check(const CheckOptions& options);
[[nodiscard]] Command check_command();

}  // namespace allot::cli
