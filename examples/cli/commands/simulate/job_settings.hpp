// What the command line says of all jobs of a trace.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "allot/kube/api/pod.hpp"

namespace allot::cli {

/// New names by old ones, which are in lower case. `*` stands for every name that leads nowhere.
using QueueRenames = std::map<std::string, std::string>;

struct JobSettings {
  QueueRenames renames{};
  std::vector<kube::Toleration> tolerations{};
};

}  // namespace allot::cli
