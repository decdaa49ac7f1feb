// `allot replay`.
#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "allot/model/options.hpp"

#include "flags.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli {

/// Prints one line of JSON for each scenario in `paths`, with the events of every step. After an error it prints none.
void replay(std::span<const std::string> paths, const Improvements& improvements, std::ostream& out,
            Diagnostics& diagnostics);
[[nodiscard]] Command replay_command();

}  // namespace allot::cli
