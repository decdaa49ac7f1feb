// The codes that `--fail-on` and `--ignore` take.
#pragma once

#include <string>
#include <vector>

namespace allot::cli {

/// Of all diagnostics and lint rules, sorted.
[[nodiscard]] std::vector<std::string> diagnostic_codes();

}  // namespace allot::cli
