// The fields that the controller writes, as JSON. What is empty is left out.
#pragma once

#include <nlohmann/json.hpp>

#include "allot/kube/jobs/kinds/job.hpp"
#include "allot/kube/workload.hpp"

namespace controller {

using Json = nlohmann::json;

/// Its metadata and spec, but for the pod sets.
[[nodiscard]] Json encode(const allot::kube::Workload& workload);
/// `pod_template` is their Job's, as it is stored: the structs lack the fields that no decision reads.
[[nodiscard]] Json encode_pod_sets(const allot::kube::Workload& workload, const Json& pod_template);
[[nodiscard]] Json encode(const allot::kube::WorkloadStatus& status);
/// Its annotations and spec.
[[nodiscard]] Json encode(const allot::kube::Job& job);

/// The merge patch that leads from one object to the other.
[[nodiscard]] Json difference(const Json& before, const Json& after);

}  // namespace controller
