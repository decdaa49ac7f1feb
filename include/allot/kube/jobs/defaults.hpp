// Which jobs are queued, and what is set on them at creation: docs/rules/jobs.md 2, docs/rules/job-types.md 1 and 4.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "allot/kube/api/selectors.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/owners.hpp"
#include "allot/kube/multikueue/managed_by.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::string_view kManagedLabel = "kueue.x-k8s.io/managed";
/// The framework of the Deployment, StatefulSet or LeaderWorkerSet that is queued through this pod.
inline constexpr std::string_view kSuspendingParent = "kueue.x-k8s.io/pod-suspending-parent";

[[nodiscard]] inline bool namespace_selected(std::string_view name, const Catalog& catalog) {
  const Configuration& configuration = catalog.configuration();
  if (!configuration.managed_jobs_namespace_selector) return name != "kube-system" && name != configuration.ns;
  const auto* known = catalog.find<Namespace>(name);
  const Labels none;
  return selects_namespace(*configuration.managed_jobs_namespace_selector, name,
                           known == nullptr ? none : known->metadata.labels);
}

/// A kind that Kueue does not know has no switch: whoever passes one in wants it queued.
[[nodiscard]] inline bool is_integrated(const JobKind& kind, const Catalog& catalog) {
  return is_listed(kind.api_version, kind.kind, catalog) || find_job_kind(kind.api_version, kind.kind) == nullptr;
}

/// Such an object is queued whatever its ancestors are.
[[nodiscard]] inline bool has_suspending_parent(const JobKind& kind, const ObjectMeta& metadata) {
  return (kind.style == JobStyle::kPod || kind.style == JobStyle::kServing) &&
         metadata.annotations.contains(kSuspendingParent);
}

/// Whether Kueue takes charge of the object, through a Workload of its own or through its children.
[[nodiscard]] inline bool is_queued(const JobKind& kind, const ObjectMeta& metadata, const Catalog& catalog,
                                    std::span<const ObjectMeta> owners) {
  if (!namespace_selected(metadata.ns, catalog)) return false;
  if (has_suspending_parent(kind, metadata)) return true;
  return asks_for_queue(metadata, catalog) && is_integrated(kind, catalog) &&
         managed_ancestor(metadata, catalog, owners) == nullptr;
}

/// The pods of a StatefulSet or LeaderWorkerSet join a Workload that their parent has.
[[nodiscard]] inline bool joins_its_parent(const ObjectMeta& pod) {
  const std::string_view parent = value_of(pod.annotations, kSuspendingParent);
  return parent == job_kind("StatefulSet").framework || parent == job_kind("LeaderWorkerSet").framework;
}

inline void default_queue(const JobKind& kind, ObjectMeta& metadata, const Catalog& catalog,
                          std::span<const ObjectMeta> owners) {
  if (!value_of(metadata.labels, kQueueNameLabel).empty() ||
      catalog.find<LocalQueue>(metadata.ns, "default") == nullptr || !namespace_selected(metadata.ns, catalog)) {
    return;
  }
  const OwnerReference* owner = controller_of(metadata);
  const bool owned = kind.style == JobStyle::kPod
                         ? managed_ancestor(metadata, catalog, owners) != nullptr
                         : owner != nullptr && is_listed(owner->api_version, owner->kind, catalog);
  if (!owned) put(metadata.labels, kQueueNameLabel, "default");
}

/// Returns whether the job is to be suspended.
inline bool default_metadata(const JobKind& kind, ObjectMeta& metadata, const Catalog& catalog,
                             std::span<const ObjectMeta> owners) {
  if (!has_suspending_parent(kind, metadata)) default_queue(kind, metadata, catalog, owners);
  const bool queued = is_queued(kind, metadata, catalog, owners);
  if (kind.style == JobStyle::kPod) {
    if (queued) put(metadata.labels, kManagedLabel, "true");
    return queued;
  }
  // A job that names a queue is suspended even where nothing will resume it.
  return kind.style == JobStyle::kSuspended && (queued || (!value_of(metadata.labels, kQueueNameLabel).empty() &&
                                                           managed_ancestor(metadata, catalog, owners) == nullptr));
}

}  // namespace detail

/// Whether the job gets a Workload, of its own or with its group of pods.
template <JobAdapter J>
[[nodiscard]] bool is_managed(const J& job, const Catalog& catalog, std::span<const ObjectMeta> owners = {}) {
  const ObjectMeta& metadata = JobTraits<J>::metadata(job);
  const JobKind kind = job_kind_of(job);
  if (kind.style == JobStyle::kParent || kind.style == JobStyle::kOwner) return false;
  if (kind.style == JobStyle::kPod) {
    // A pod is taken on at its creation or never.
    const bool taken = JobTraits<J>::suspended(job) || value_of(metadata.labels, detail::kManagedLabel) == "true";
    if (!taken || detail::joins_its_parent(metadata)) return false;
  }
  return detail::is_queued(kind, metadata, catalog, owners);
}

/// Fills in the default queue, suspends the job, sets `managedBy` and gates an elastic job's pods. At creation only.
template <JobAdapter J>
void set_defaults(J& job, const Catalog& catalog, std::span<const ObjectMeta> owners = {}) {
  using Traits = JobTraits<J>;
  ObjectMeta& metadata = Traits::metadata(job);
  const JobKind kind = job_kind_of(job);
  if (!detail::is_integrated(kind, catalog) && !detail::has_suspending_parent(kind, metadata)) return;
  if (detail::default_metadata(kind, metadata, catalog, owners)) Traits::set_suspended(job, true);
  if constexpr (RemoteJobAdapter<J>) detail::default_managed_by(job, catalog);
  if (kind.elasticity != Elasticity::kGatesPods || !is_elastic(metadata)) return;
  for (std::size_t index = Traits::pod_sets(job).size(); index-- > 0;) {
    detail::add_gate(Traits::pod_template(job, index).spec.scheduling_gates, kElasticAnnotation);
  }
}

}  // namespace allot::kube
