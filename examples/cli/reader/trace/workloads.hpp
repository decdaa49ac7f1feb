// A dump of finished Workloads as a trace.
#pragma once

#include <functional>
#include <string>

#include "reader/manifest/manifest.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli::detail {

/// Whether the input begins as Kubernetes objects do, in YAML or JSON. It consumes nothing.
[[nodiscard]] bool holds_objects(Input& input);

/// `read` feeds the objects of `file` to the handler.
[[nodiscard]] Trace read_workloads(const std::string& file, const TraceOptions& options, Diagnostics& diagnostics,
                                   const std::function<void(ManifestReader&, const ManifestHandler&)>& read);

}  // namespace allot::cli::detail
