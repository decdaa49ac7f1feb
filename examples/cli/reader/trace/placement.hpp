// The cells that say where a job may run. These throw `CellError`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/pod.hpp"

namespace allot::cli::detail {

/// In lower case.
[[nodiscard]] std::vector<std::string> parse_flavors(std::string_view cell);
[[nodiscard]] Labels parse_node_selector(std::string_view cell);
[[nodiscard]] std::vector<kube::Toleration> parse_tolerations(std::string_view cell);
[[nodiscard]] std::string parse_topology_level(std::string_view cell);

}  // namespace allot::cli::detail
