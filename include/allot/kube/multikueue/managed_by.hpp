// Who creates a job's pods: docs/rules/multicluster.md 1.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "allot/kube/api/names.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/job_adapter.hpp"

namespace allot::kube {
namespace detail {

[[nodiscard]] inline bool is_multi_kueue_check(std::string_view name, const Catalog& catalog) {
  const auto* check = catalog.find<AdmissionCheck>(name);
  return check != nullptr && check->spec.controller_name == kMultiKueue;
}

/// The ClusterQueue behind the job's LocalQueue, or null.
[[nodiscard]] inline const ClusterQueue* queue_of(const ObjectMeta& job, const Catalog& catalog) {
  const auto* local = catalog.find<LocalQueue>(job.ns, value_of(job.labels, kQueueNameLabel));
  return local == nullptr ? nullptr : catalog.find<ClusterQueue>(local->spec.cluster_queue);
}

[[nodiscard]] inline bool dispatches(const ClusterQueue* queue, const Catalog& catalog) {
  return queue != nullptr && queue->spec.admission_checks &&
         std::ranges::any_of(*queue->spec.admission_checks,
                             [&catalog](const CheckRule& rule) { return is_multi_kueue_check(rule.name, catalog); });
}

template <RemoteJobAdapter J>
void default_managed_by(J& job, const Catalog& catalog) {
  std::string& manager = JobTraits<J>::managed_by(job);
  const std::string_view controller = job_kind_of(job).controller;
  if (controller.empty() || !catalog.configuration().gates.multi_kueue) return;
  if (!manager.empty() && manager != controller) return;
  if (dispatches(queue_of(JobTraits<J>::metadata(job), catalog), catalog)) manager = kMultiKueue;
}

}  // namespace detail

/// Whether its `managedBy` is MultiKueue, so that no controller in this cluster creates its pods.
template <JobAdapter J>
[[nodiscard]] bool runs_remotely(const J& job) {
  if constexpr (RemoteJobAdapter<J>) {
    return JobTraits<J>::managed_by(job) == kMultiKueue;
  } else {
    return false;
  }
}

namespace detail {

/// Gated pods need no `managedBy`: on the manager their gates stay.
template <JobAdapter J>
[[nodiscard]] bool may_be_dispatched(const J& job, const Catalog& catalog) {
  if (job_kind_of(job).style == JobStyle::kSuspended) return runs_remotely(job);
  return dispatches(queue_of(JobTraits<J>::metadata(job), catalog), catalog);
}

}  // namespace detail

/// `managedBy` is fixed at creation, but queues change.
enum class Drift : std::uint8_t {
  kNone = 0,
  kNotDelegated = 1,  ///< Its queue has a MultiKueue check, which will reject it: the job must be created again.
  kStranded = 2,      ///< It is left to MultiKueue, but its queue has no such check: it will hold quota and never run.
};

/// A job whose queue does not exist has none.
template <JobAdapter J>
[[nodiscard]] Drift find_drift(const J& job, const Catalog& catalog) {
  const ClusterQueue* queue = detail::queue_of(JobTraits<J>::metadata(job), catalog);
  if (queue == nullptr || detail::dispatches(queue, catalog) == detail::may_be_dispatched(job, catalog))
    return Drift::kNone;
  return runs_remotely(job) ? Drift::kStranded : Drift::kNotDelegated;
}

}  // namespace allot::kube
