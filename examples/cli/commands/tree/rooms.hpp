// `allot tree --topology`: the domains of each topology flavor, with their free room.
#pragma once

#include "commands/tree/tree.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {

[[nodiscard]] Exit show_topologies(const WaveRunner& runner, const TreeOptions& options);

}  // namespace allot::cli
