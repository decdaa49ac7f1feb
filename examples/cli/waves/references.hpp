// Names that point at nothing.
#pragma once

#include "reader/text/diagnostics.hpp"
#include "waves/waves.hpp"

namespace allot::cli {

/// One warning for each object that is named but is in no wave, at the first place that names it.
void check_references(const Waves& waves, Diagnostics& diagnostics);

}  // namespace allot::cli
