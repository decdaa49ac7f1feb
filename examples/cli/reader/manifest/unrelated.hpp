// Files that a folder holds for other tools.
#pragma once

#include <string>

#include "reader/text/diagnostics.hpp"

namespace allot::cli::detail {

/// Passes on `faults`, which reading `file` gave, and returns true; unless they only show that the file is none of
/// ours. A template of a Helm chart never gives an error, but a warning if it is about queues.
[[nodiscard]] bool report_if_related(const std::string& file, const Diagnostics& faults, Diagnostics& diagnostics);

}  // namespace allot::cli::detail
