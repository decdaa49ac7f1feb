// Every kind of Kubernetes object that bears on a decision.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>
#include <variant>

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/devices.hpp"
#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/api/queues.hpp"
#include "allot/kube/api/topology.hpp"
#include "allot/kube/api/training.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/workload.hpp"

namespace allot::kube {

/// Applied in this order, objects find what they refer to. Later releases may add kinds anywhere in it.
using Object = std::variant<Configuration, Namespace, LimitRange, RuntimeClass, PriorityClass, WorkloadPriorityClass,
                            DeviceClass, ResourceClaimTemplate, TrainingRuntime, Topology, ResourceFlavor, Node,
                            AdmissionCheck, Cohort, ClusterQueue, LocalQueue, Workload, AnyJob>;

namespace detail {

template <class T, class... Kinds>
consteval std::size_t index_among(const std::variant<Kinds...>* /*list*/) {
  std::size_t index = 0;
  (void)((std::same_as<T, Kinds> || (++index, false)) || ...);
  return index;
}

}  // namespace detail

/// What `Object::index` gives for a `T`.
template <class T>
inline constexpr std::size_t kIndexOf = detail::index_among<T>(static_cast<const Object*>(nullptr));

/// Null for a Configuration.
[[nodiscard]] inline const ObjectMeta* metadata_of(const Object& object) {
  return std::visit(
      [](const auto& typed) -> const ObjectMeta* {
        if constexpr (requires { typed.metadata; }) return &typed.metadata;
        return nullptr;
      },
      object);
}

[[nodiscard]] inline ObjectMeta* metadata_of(Object& object) {
  return const_cast<ObjectMeta*>(metadata_of(std::as_const(object)));
}

/// Whether the object was read from an API server, which has given it its defaults and accepted it.
[[nodiscard]] inline bool is_stored(const ObjectMeta& metadata) {
  return !metadata.uid.empty() || !metadata.resource_version.empty();
}

}  // namespace allot::kube
