// `allot check`: what Kueue would reject, and what is valid but will not do what was meant.
#pragma once

#include "command.hpp"

namespace allot::cli {

struct CheckOptions {
  CommonOptions common{};
};

[[nodiscard]] Exit run_check(const CheckOptions& options);

}  // namespace allot::cli
