// Names that point at nothing.
#pragma once

#include <string>

#include "reader/text/diagnostics.hpp"
#include "waves/waves.hpp"

namespace allot::cli {

/// A path that starts with `spec.podSets`, in the words of the object that the workload was made from.
[[nodiscard]] std::string path_in(const InputObject& origin, const std::string& path);

/// One warning for each object that is named but is in no wave, at the first place that names it. Unless `strict`, an
/// input that says nothing of machines is not asked for its Topologies.
void check_references(const Waves& waves, bool strict, Diagnostics& diagnostics);

}  // namespace allot::cli
