// Trees into `kube` objects.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/api/queues.hpp"
#include "allot/kube/api/topology.hpp"
#include "allot/kube/jobs/kinds/job.hpp"
#include "allot/kube/workload.hpp"

#include "reader/document/document.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli {

/// Every kind that is read. Applied in this order, objects find what they refer to.
using Object =
    std::variant<kube::Configuration, kube::Namespace, kube::LimitRange, kube::RuntimeClass, kube::PriorityClass,
                 kube::WorkloadPriorityClass, kube::Topology, kube::ResourceFlavor, kube::Node, kube::AdmissionCheck, kube::Cohort,
                 kube::ClusterQueue, kube::LocalQueue, kube::Workload, kube::JobSet, kube::Job>;

/// As in a manifest's `kind`.
[[nodiscard]] std::string_view kind_of(const Object& object);

/// Null for a Configuration.
[[nodiscard]] const kube::ObjectMeta* metadata_of(const Object& object);
[[nodiscard]] kube::ObjectMeta* metadata_of(Object& object);

/// `node` as an object of that kind, whatever its own `kind` says, and in the newest API version unless it names
/// another. Absent fields take their defaults. Nothing is validated: an error means that a value does not fit its
/// field.
[[nodiscard]] std::optional<Object> decode_as(std::string_view kind, Node node, std::string_view file,
                                              Diagnostics& diagnostics);

/// The same for `T`, one of the types of `Object`. Throws `ReadError` with the first error, and drops warnings.
template <class T>
[[nodiscard]] T decode(Node node) {
  Diagnostics diagnostics;
  if (auto object = decode_as(kind_of(T{}), node, "", diagnostics)) return std::get<T>(std::move(*object));
  throw ReadError(*std::ranges::find(diagnostics.all(), Severity::kError, &Diagnostic::severity));
}

}  // namespace allot::cli
