#pragma once

#include <string>

#include "allot/kube/workload.hpp"

namespace controller {

/// One line of JSON: the merge patch from `stored` to `wanted`. It names the Workload, and the resource version that
/// it is meant for.
[[nodiscard]] std::string make_patch(const allot::kube::Workload& stored, const allot::kube::Workload& wanted);

}  // namespace controller
