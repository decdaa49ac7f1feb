// Which jobs are queued, and what is set on them at creation: docs/rules/jobs.md 2 and 2.1.
//
// `owners` holds the metadata of the jobs above a job, in any order. Others may be among them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/selectors.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/multikueue/managed_by.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube {
namespace detail {

[[nodiscard]] inline bool namespace_selected(std::string_view name, const Catalog& catalog) {
  const Configuration& configuration = catalog.configuration();
  if (!configuration.managed_jobs_namespace_selector) return name != "kube-system" && name != configuration.ns;
  const auto* known = catalog.find<Namespace>(name);
  const Labels none;
  return selects_namespace(*configuration.managed_jobs_namespace_selector, name,
                           known == nullptr ? none : known->metadata.labels);
}

/// The controller of the object, if it is of a kind that is queued.
[[nodiscard]] inline const OwnerReference* owning_job(const ObjectMeta& metadata, const Catalog& catalog) {
  const OwnerReference* owner = controller_of(metadata);
  if (owner == nullptr) return nullptr;
  const std::vector<std::string>& kinds = catalog.configuration().job_kinds;
  return std::ranges::find(kinds, concat(group_of(owner->api_version), "/", owner->kind)) == kinds.end() ? nullptr
                                                                                                         : owner;
}

[[nodiscard]] inline bool asks_for_queue(const ObjectMeta& job, const Catalog& catalog) {
  return catalog.configuration().manage_jobs_without_queue_name || !value_of(job.labels, kQueueNameLabel).empty();
}

inline void add_gate(std::vector<std::string>& gates, std::string_view gate) {
  if (std::ranges::find(gates, gate) == gates.end()) gates.emplace_back(gate);
}

}  // namespace detail

/// The topmost job above this one that is queued, or null. Its Workload stands for both.
[[nodiscard]] inline const ObjectMeta* managed_ancestor(const ObjectMeta& job, const Catalog& catalog,
                                                        std::span<const ObjectMeta> owners) {
  const ObjectMeta* managed = nullptr;
  const ObjectMeta* reached = &job;
  for (std::size_t steps = 0; steps < owners.size(); ++steps) {  // Owners can form a cycle.
    const OwnerReference* owner = detail::owning_job(*reached, catalog);
    if (owner == nullptr) break;
    const auto next = std::ranges::find_if(owners, [&](const ObjectMeta& other) {
      return other.name == owner->name && other.uid == owner->uid && other.ns == job.ns;
    });
    if (next == owners.end()) break;
    reached = &*next;
    if (detail::asks_for_queue(*reached, catalog)) managed = reached;
  }
  return managed;
}

/// Whether the job gets a Workload of its own.
template <JobAdapter J>
[[nodiscard]] bool is_managed(const J& job, const Catalog& catalog, std::span<const ObjectMeta> owners = {}) {
  const ObjectMeta& metadata = JobTraits<J>::metadata(job);
  return detail::asks_for_queue(metadata, catalog) && detail::namespace_selected(metadata.ns, catalog) &&
         managed_ancestor(metadata, catalog, owners) == nullptr;
}

/// Fills in the default queue, suspends the job, sets `managedBy` and gates an elastic job's pods. At creation only.
template <JobAdapter J>
void set_defaults(J& job, const Catalog& catalog, std::span<const ObjectMeta> owners = {}) {
  using Traits = JobTraits<J>;
  ObjectMeta& metadata = Traits::metadata(job);
  const bool selected = detail::namespace_selected(metadata.ns, catalog);
  const auto has_queue = [&metadata] { return !value_of(metadata.labels, kQueueNameLabel).empty(); };
  if (!has_queue() && selected && catalog.find<LocalQueue>(metadata.ns, "default") != nullptr &&
      detail::owning_job(metadata, catalog) == nullptr) {
    detail::put(metadata.labels, kQueueNameLabel, "default");
  }
  if ((has_queue() || (selected && detail::asks_for_queue(metadata, catalog))) &&
      managed_ancestor(metadata, catalog, owners) == nullptr) {
    Traits::set_suspended(job, true);
  }
  if constexpr (RemoteJobAdapter<J>) detail::default_managed_by(job, catalog);
  if (!detail::scales(job)) return;
  for (std::size_t index = Traits::pod_sets(job).size(); index-- > 0;) {
    detail::add_gate(Traits::pod_template(job, index).spec.scheduling_gates, kElasticAnnotation);
  }
}

}  // namespace allot::kube
