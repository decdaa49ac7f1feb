// Outcomes that are right by Kueue's rules, and that its users did not expect.
#pragma once

#include <vector>

#include "compiled/cluster.hpp"
#include "waves/caveat.hpp"

namespace allot::cli {

/// Each is about one job, as the cluster stands. By code, and then by workload.
[[nodiscard]] std::vector<Caveat> find_notes(const kube::Cluster& cluster);

}  // namespace allot::cli
