// What Kueue refuses in its Configuration: docs/rules/validation.md 9.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/validate/queues.hpp"

namespace allot::kube {
namespace detail {

inline void check_duration(Report& report, const Path& path, Seconds duration) {
  if (duration < Seconds{0}) report.fail(path, "is ", duration.count(), "s; expected 0s or more");
}

inline void check_wait_for_pods_ready(Report& report, const WaitForPodsReady& wait) {
  const Path path("waitForPodsReady");
  const Path requeuing = path / "requeuingStrategy";
  check_duration(report, path / "timeout", wait.timeout);
  check_duration(report, path / "recoveryTimeout", wait.recovery_timeout.value_or(Seconds{0}));
  report.at_least(requeuing / "backoffLimitCount", wait.backoff_limit.value_or(0), 0);
  report.at_least(requeuing / "backoffBaseSeconds", wait.backoff_base.count(), 0);
  report.at_least(requeuing / "backoffMaxSeconds", wait.backoff_max.count(), 0);
}

inline void check_device_mappings(Report& report, const std::vector<DeviceClassMapping>& mappings) {
  const Path path("resources.deviceClassMappings");
  report.entries(path, mappings.size(), 0, 16);
  report.distinct(path, mappings, &DeviceClassMapping::name);
  for (std::size_t index = 0; index < mappings.size(); ++index) {
    report.label_key(path[index] / "name", mappings[index].name);
    report.entries(path[index] / "deviceClassNames", mappings[index].device_class_names.size(), 1, 8);
  }
}

inline void check_admission_fair_sharing(Report& report, const AdmissionFairSharing& sharing) {
  const Path path("admissionFairSharing");
  const Path weights = path / "resourceWeights";
  check_duration(report, path / "usageHalfLifeTime", sharing.half_life);
  check_duration(report, path / "usageSamplingInterval", sharing.sampling_interval);
  for (const ResourceWeight& listed : sharing.resource_weights) {
    if (listed.weight < 0) report.fail(weights / listed.resource, "is negative; expected 0 or more");
  }
}

}  // namespace detail

/// All failures, with their paths in v1beta2.
[[nodiscard]] inline std::vector<Error> validate(const Configuration& configuration) {
  detail::Report report;
  if (configuration.wait_for_pods_ready) detail::check_wait_for_pods_ready(report, *configuration.wait_for_pods_ready);
  if (const auto& sharing = configuration.admission_fair_sharing)
    detail::check_admission_fair_sharing(report, *sharing);
  const ResourceSettings& resources = configuration.resources;
  report.distinct("resources.transformations", resources.transformations, &ResourceTransformation::input);
  detail::check_device_mappings(report, resources.device_class_mappings);
  if (resources.ignore_undeclared && !resources.exclude_resource_prefixes.empty()) {
    report.fail("resources.quotaCheckStrategy",
                "is IgnoreUndeclared together with excludeResourcePrefixes; keep one of the two");
  }
  if (const auto& selector = configuration.managed_jobs_namespace_selector) {
    detail::check_label_selector(report, "managedJobsNamespaceSelector", *selector);
  }
  detail::check_duration(report, "multiKueue.workerLostTimeout", configuration.multi_kueue.worker_lost_timeout);
  detail::check_duration(report, "multiKueue.gcInterval", configuration.multi_kueue.gc_interval);
  report.at_least("multiKueue.incrementalDispatcherConfig.stepSize", configuration.multi_kueue.step_size, 1);
  return std::move(report).errors();
}

}  // namespace allot::kube
