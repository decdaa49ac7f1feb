// Without a topology, Kueue admits by quota and never looks at the nodes.
#pragma once

#include <vector>

#include "compiled/cluster.hpp"
#include "waves/waves.hpp"

namespace allot::cli {

/// One caveat for each resource and flavor of which more is admitted than the input's Nodes have.
[[nodiscard]] std::vector<Caveat> find_node_shortages(const Waves& waves, const kube::Cluster& cluster);

}  // namespace allot::cli
