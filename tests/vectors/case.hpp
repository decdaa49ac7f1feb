// What the ops share: a case's input as `kube` objects, and the conventions of its output.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "allot/kube/kube.hpp"

#include "reader/document/document.hpp"
#include "reader/manifest/decode.hpp"

namespace allot::vectors {

using Json = nlohmann::json;
using cli::decode;
using cli::Node;

[[nodiscard]] kube::Catalog catalog_of(Node in);
/// `workloads`, or the one `workload`.
[[nodiscard]] std::vector<kube::Workload> workloads_of(Node in);
[[nodiscard]] std::optional<Time> time_of(Node node);
[[nodiscard]] Time now_of(Node in);
[[nodiscard]] std::string time_text(Time time);

/// Calls `use` with the case's Job or JobSet.
template <class Use>
Json with_job(Node in, Use use) {
  const Node job = in["job"];
  return job["kind"].text() == "JobSet" ? use(decode<kube::JobSet>(job)) : use(decode<kube::Job>(job));
}

/// Leaves the key out if the value is null, false or empty.
void set_if(Json& out, const char* key, Json value);
template <class T>
[[nodiscard]] Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

[[nodiscard]] Json fields_of(const std::vector<Error>& errors);
[[nodiscard]] Json failure(const std::vector<Error>& errors, Json out = Json::object());
[[nodiscard]] Json verdict(const std::vector<Error>& errors);
[[nodiscard]] Json counts_of(const kube::Workload& workload);
/// Its name, queue, priority and time limit.
[[nodiscard]] Json workload_json(const kube::Workload& workload);
[[nodiscard]] Json tolerations_json(const std::vector<kube::Toleration>& tolerations);
/// Null unless the condition is true.
[[nodiscard]] Json reason_of(const kube::Workload& workload, std::string_view type);

Json create_op(Node in);
Json pass_op(Node in);
Json equivalent_op(Node in);
Json progress_op(Node in);
Json update_op(Node in);
Json default_op(Node in);

Json make_op(Node in);
Json kind_progress_op(Node in);
Json devices_op(Node in);

Json dispatch_op(Node in);
Json drift_op(Node in);
Json incremental_op(Node in);
Json rounds_op(Node in);
Json evict_op(Node in);
Json schedule_op(Node in);

}  // namespace allot::vectors
