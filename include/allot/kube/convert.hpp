// From Kubernetes objects to the model. They are taken to be valid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/base/detail/prefetch.hpp"
#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/names.hpp"
#include "allot/kube/api/queues.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/detail/machines.hpp"
#include "allot/kube/domain.hpp"
#include "allot/kube/jobs/detail/devices.hpp"
#include "allot/kube/requests.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/cohort_tree.hpp"
#include "allot/model/options.hpp"
#include "allot/model/workload.hpp"

namespace allot::kube {
namespace detail {

/// docs/rules/quota.md 1.
[[nodiscard]] inline Amount quota_amount(std::string_view resource, const Quantity& quantity) {
  return resource == "cpu" && quantity >= Quantity(kUnlimited / 1000) ? kUnlimited : quantity.to_amount(resource);
}

[[nodiscard]] inline Quota to_quota(const ResourceQuota& quota) {
  const auto limit = [&quota](const std::optional<Quantity>& quantity) {
    return quantity ? std::optional(quota_amount(quota.name, *quantity)) : std::nullopt;
  };
  return {.resource = quota.name,
          .nominal = quota_amount(quota.name, quota.nominal_quota),
          .borrowing_limit = limit(quota.borrowing_limit),
          .lending_limit = limit(quota.lending_limit)};
}

[[nodiscard]] inline std::vector<allot::ResourceGroup> to_groups(const std::vector<ResourceGroup>& groups) {
  std::vector<allot::ResourceGroup> result(groups.size());
  for (std::size_t index = 0; index < groups.size(); ++index) {
    for (const FlavorQuotas& flavor : groups[index].flavors) {
      std::vector<Quota>& quotas =
          result[index].flavors.emplace_back(allot::FlavorQuotas{.flavor = flavor.name}).quotas;
      quotas.reserve(flavor.resources.size());
      for (const ResourceQuota& quota : flavor.resources) quotas.push_back(to_quota(quota));
    }
  }
  return result;
}

[[nodiscard]] inline bool on_hold(const WorkloadStatus& status) {
  const Condition* reserved = find_condition(status.conditions, "QuotaReserved");
  return reserved != nullptr && reserved->status == ConditionStatus::kFalse && reserved->reason == "OnHold";
}

/// docs/rules/cycle.md 1.
[[nodiscard]] inline bool gated(const Workload& workload) {
  if (workload.metadata.annotations.empty() && workload.status.conditions.empty()) return false;
  return !value_of(workload.metadata.annotations, kAdmissionGatesAnnotation).empty() || on_hold(workload.status) ||
         true_condition(workload.status.conditions, "WaitingForReplacementPods") != nullptr;
}

inline void refill_identity(const ObjectMeta& metadata, allot::Workload<Domain>& out) {
  const std::size_t slash = metadata.ns.size();
  if (const std::size_t size = slash + 1 + metadata.name.size(); out.key.size() != size) out.key.resize(size);
  metadata.ns.copy(out.key.data(), slash);
  out.key[slash] = '/';
  metadata.name.copy(out.key.data() + slash + 1, metadata.name.size());
  refill(out.ns, metadata.ns);
  refill(out.uid, metadata.uid);
  out.created = metadata.creation_timestamp;

  const std::string_view replaced = value_of(metadata.annotations, kReplacementForAnnotation);
  if (replaced.size() > slash && replaced[slash] == '/' && replaced.starts_with(metadata.ns)) {
    out.replaces = replaced;
  } else {
    out.replaces.reset();
  }
}

/// A conversion reads many cache lines, at the ends of up to three pointers. This starts loading those that are
/// `kDepth` pointers away, so that they arrive together.
template <int kDepth>
void prefetch_parts(const Workload& workload) {
  using allot::detail::prefetch_whole;
  if constexpr (kDepth == 0) return prefetch_whole(workload);
  for (const PodSet& pod_set : workload.spec.pod_sets) {
    if constexpr (kDepth == 1) {
      prefetch_whole(pod_set);
      continue;
    }
    for (const Container& container : pod_set.pod_template.spec.containers) {
      if constexpr (kDepth == 2) {
        prefetch_whole(container);
      } else {
        for (const ResourceList::Entry& request : container.resources.requests) prefetch_whole(request);
      }
    }
  }
}

/// Returns whether a request is above its limit.
inline bool refill_pod_set(const PodSet& pod_set, const PodView& pod, const ResourceSettings& settings,
                           allot::PodSet<Domain>& out) {
  refill(out.name, pod_set.name);
  out.count = pod_set.count;
  out.min_count = pod_set.min_count;
  write_fingerprint(pod_set, pod, ConstraintsAccess::bytes(out.constraints));
  if (pod_set.topology_request) {
    refill_topology(*pod_set.topology_request, out.topology);
  } else {
    out.topology.reset();
  }
  // Exclusions and transformations are about quota alone.
  if (settings.exclude_resource_prefixes.empty() && settings.transformations.empty()) {
    out.footprint.reset();
  } else {
    refill_requests(pod, {}, out.footprint ? *out.footprint : out.footprint.emplace());
  }
  return refill_requests(pod, settings, out.requests);
}

}  // namespace detail

[[nodiscard]] inline Options to_options(const Configuration& configuration) {
  std::optional<AdmissionFairSharing> by_usage = configuration.admission_fair_sharing;
  if (by_usage) {
    std::vector<ResourceWeight>& weights = by_usage->resource_weights;
    const auto cpu = std::ranges::find(weights, "cpu", &ResourceWeight::resource);
    (cpu == weights.end() ? weights.emplace_back(ResourceWeight{"cpu"}) : *cpu).in_thousandths = true;
  }
  return {.fair_sharing = configuration.fair_sharing,
          .wait_for_pods_ready = configuration.wait_for_pods_ready,
          .ignore_undeclared_resources = configuration.resources.ignore_undeclared,
          .improvements = configuration.improvements,
          .admission_fair_sharing = std::move(by_usage)};
}

[[nodiscard]] inline Flavor<Domain> to_model(const ResourceFlavor& flavor) {
  return {.name = flavor.metadata.name,
          .traits = flavor.spec,
          .topology = flavor.spec.topology_name,
          .machine_labels = flavor.spec.node_labels};
}

[[nodiscard]] inline allot::Cohort to_model(const Cohort& cohort) {
  return {.name = cohort.metadata.name,
          .parent = cohort.spec.parent_name,
          .resource_groups = detail::to_groups(cohort.spec.resource_groups),
          .weight = cohort.spec.weight.to_double()};
}

[[nodiscard]] inline allot::ClusterQueue<Domain> to_model(const ClusterQueue& queue) {
  const ClusterQueueSpec& spec = queue.spec;
  return {.name = queue.metadata.name,
          .cohort = spec.cohort_name,
          .resource_groups = detail::to_groups(spec.resource_groups),
          .preemption = spec.preemption,
          .fungibility = spec.flavor_fungibility,
          .strategy = spec.queueing_strategy,
          .weight = spec.weight.to_double(),
          .stop_policy = spec.stop_policy,
          .checks = spec.admission_checks.value_or(std::vector<CheckRule>()),
          .namespace_selector = spec.namespace_selector,
          .usage_based = spec.admission_mode == "UsageBasedAdmissionFairSharing"};
}

[[nodiscard]] inline allot::LocalQueue to_model(const LocalQueue& queue) {
  allot::LocalQueue result{.ns = queue.metadata.ns,
                           .name = queue.metadata.name,
                           .cluster_queue = queue.spec.cluster_queue,
                           .stop_policy = queue.spec.stop_policy,
                           .weight = queue.spec.weight.to_double()};
  for (const auto& [resource, quantity] : queue.consumed_resources)
    result.consumed.push_back({resource, std::max(quantity.to_double(), 0.0)});
  return result;
}

[[nodiscard]] inline allot::AdmissionCheck to_model(const AdmissionCheck& check) {
  allot::AdmissionCheck result{.name = check.metadata.name,
                               .active = true_condition(check.conditions, "Active") != nullptr};
  if (check.spec.controller_name == kMultiKueue) result.kind = CheckKind::kMultiCluster;
  if (check.spec.controller_name == "kueue.x-k8s.io/provisioning-request") result.kind = CheckKind::kProvisioning;
  return result;
}

[[nodiscard]] inline allot::Namespace to_model(const Namespace& ns) {
  return {.name = ns.metadata.name, .labels = ns.metadata.labels};
}

[[nodiscard]] inline allot::PriorityClass to_model(const WorkloadPriorityClass& priority_class) {
  return {.name = priority_class.metadata.name, .value = priority_class.value};
}

namespace detail {

/// All that `refill_identity` leaves.
inline void refill_terms(const Workload& workload, const Catalog& catalog, allot::Workload<Domain>& out) {
  const WorkloadSpec& spec = workload.spec;
  const NamespaceLimits* limits = CatalogAccess::limits(catalog, workload.metadata.ns);
  bool suspect = limits != nullptr;
  if (out.pod_sets.size() != spec.pod_sets.size()) out.pod_sets.resize(spec.pod_sets.size());
  for (std::size_t index = 0; index < spec.pod_sets.size(); ++index) {
    const PodSet& pod_set = spec.pod_sets[index];
    suspect |= refill_pod_set(pod_set, PodView(pod_set.pod_template.spec, limits, catalog),
                              catalog.configuration().resources, out.pod_sets[index]);
    const auto done = std::ranges::find(workload.status.reclaimable_pods, pod_set.name, &PodSetCount::name);
    out.pod_sets[index].reclaimable =
        done == workload.status.reclaimable_pods.end() ? 0 : std::min(done->count, pod_set.count);
  }
  if (uses_devices(workload, catalog)) [[unlikely]] {
    suspect = true;
    for (std::size_t index = 0; index < spec.pod_sets.size(); ++index) {
      const Result<DeviceCharges> charges = device_charges(workload, index, catalog);
      allot::PodSet<Domain>& pod_set = out.pod_sets[index];
      if (!pod_set.footprint) pod_set.footprint = pod_set.requests;  // no node lists what a device is charged as
      if (charges) add_device_charges(*charges, pod_set.requests);
    }
  }
  out.queue.clear();
  refill(out.local_queue, spec.queue_name);
  out.priority = spec.priority.value_or(0);
  // A pod PriorityClass is looked up once: its later changes do not reach the workload.
  const auto& ref = spec.priority_class_ref;
  const bool follows_class = ref && ref->kind == PriorityClassKind::kWorkloadPriorityClass;
  refill(out.priority_class, follows_class ? std::string_view(ref->name) : std::string_view());
  out.time_limit = std::optional<Seconds>(spec.maximum_execution_time_seconds);
  out.active = spec.active;
  out.gated = gated(workload);
  out.misconfigured = suspect && !check_requests(workload, catalog).empty();
  out.runs_remotely = false;
}

}  // namespace detail

/// Sets every field of `out`. Reusing it for workloads of like structure allocates nothing.
inline void to_model(const Workload& workload, const Catalog& catalog, allot::Workload<Domain>& out) {
  detail::prefetch_parts<0>(workload);
  detail::prefetch_parts<1>(workload);
  detail::refill_identity(workload.metadata, out);
  detail::prefetch_parts<2>(workload);
  detail::refill_terms(workload, catalog, out);
}

[[nodiscard]] inline allot::Workload<Domain> to_model(const Workload& workload, const Catalog& catalog) {
  allot::Workload<Domain> result;
  to_model(workload, catalog, result);
  return result;
}

}  // namespace allot::kube
