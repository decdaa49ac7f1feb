// What a Deployment, a LeaderWorkerSet or a CronJob puts in the queue: docs/rules/job-types.md 1 and 4.3.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/catalog.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/defaults.hpp"

namespace allot::kube {

/// More `replicas` are refused. A cluster of Kubernetes has at most this many pods.
inline constexpr std::int32_t kMaxReplicas = 150'000;

namespace detail {

inline void hand_down(const AnyJob& parent, ObjectMeta& child) {
  if (parent.child.front().style == JobStyle::kServing) {  // A replica is no object, and speaks for its parent.
    child.uid = parent.metadata.uid;
    child.labels = parent.metadata.labels;
    child.annotations = parent.metadata.annotations;
  }
  for (const std::string_view key : {kQueueNameLabel, kPriorityClassLabel}) {
    const std::string_view value = value_of(parent.metadata.labels, key);
    if (!value.empty()) put(child.labels, key, value);
  }
  put(child.annotations, kSuspendingParent, lower_case(parent.kind));
}

}  // namespace detail

/// The jobs that the parent's controller creates and that get Workloads, with their defaults: a Deployment's pods and
/// a LeaderWorkerSet's replicas, named `NAME-0` and so on, and one Job of a CronJob, under the CronJob's name.
[[nodiscard]] inline std::vector<AnyJob> children_of(const AnyJob& parent, const Catalog& catalog,
                                                     std::span<const ObjectMeta> owners = {}) {
  if (parent.child.empty()) return {};
  const ObjectMeta& from = parent.metadata;
  AnyJob model = parent.child.front();
  model.metadata.name = from.name;
  model.metadata.ns = from.ns;
  model.metadata.owner_references = {{parent.api_version, parent.kind, from.name, from.uid, true}};
  if (detail::is_queued(job_kind_of(parent), from, catalog, owners)) detail::hand_down(parent, model.metadata);
  std::vector<ObjectMeta> above{from};
  above.insert(above.end(), owners.begin(), owners.end());
  set_defaults(model, catalog, above);
  if (!is_managed(model, catalog, above)) return {};
  std::vector<AnyJob> children(static_cast<std::size_t>(std::clamp(parent.replicas, 0, kMaxReplicas)), model);
  for (std::size_t index = 0; index < children.size() && model.style != JobStyle::kSuspended; ++index) {
    children[index].metadata.name = detail::concat(from.name, "-", index);
  }
  return children;
}

}  // namespace allot::kube
