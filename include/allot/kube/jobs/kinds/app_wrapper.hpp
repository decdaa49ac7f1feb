// The AppWrapper, which queues several objects as one: docs/rules/job-types.md 8.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "allot/kube/job_adapter.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube {

struct AppWrapperStatus {
  std::vector<Condition> conditions{};
  std::string phase{};

  friend bool operator==(const AppWrapperStatus&, const AppWrapperStatus&) = default;
};

struct AppWrapper {
  ObjectMeta metadata{};
  std::vector<PodSet> pod_sets{};  ///< Those of its components, in order and as written. Their names are not read.
  bool suspend = false;
  std::string managed_by{};
  AppWrapperStatus status{};

  friend bool operator==(const AppWrapper&, const AppWrapper&) = default;
};

template <>
struct JobTraits<AppWrapper> {
  static JobKind kind(const AppWrapper& /*wrapper*/) { return detail::job_kind("AppWrapper"); }
  static auto& metadata(auto& wrapper) { return wrapper.metadata; }
  static auto& managed_by(auto& wrapper) { return wrapper.managed_by; }
  static auto& status(auto& wrapper) { return wrapper.status; }
  static bool suspended(const AppWrapper& wrapper) { return wrapper.suspend; }
  static void set_suspended(AppWrapper& wrapper, bool value) { wrapper.suspend = value; }
  static PodTemplate& pod_template(AppWrapper& wrapper, std::size_t index) {
    return wrapper.pod_sets[index].pod_template;
  }

  static std::vector<PodSet> pod_sets(const AppWrapper& wrapper) {
    std::vector<PodSet> result = wrapper.pod_sets;
    for (std::size_t index = 0; index < result.size(); ++index) {
      result[index].name = detail::concat(detail::lower_case(wrapper.metadata.name), "-", index);
      // The AppWrapper's own code copies only a part of each template.
      PodSpec& pod = result[index].pod_template.spec;
      pod.runtime_class_name.clear();
      pod.resources.reset();
      pod.resource_claims.clear();
      for (Container& container : pod.init_containers) container.sidecar = false;
    }
    return result;
  }

  static Progress progress(const AppWrapper& wrapper) {
    const auto holds = [&wrapper](const char* type) {
      return true_condition(wrapper.status.conditions, type) != nullptr;
    };
    Progress result{.active = holds("QuotaReserved"), .pods_ready = holds("PodsReady")};
    if (wrapper.status.phase == "Succeeded") result.finished = FinishReason::kSucceeded;
    if (wrapper.status.phase == "Failed" && !holds("ResourcesDeployed")) result.finished = FinishReason::kFailed;
    return result;
  }
};
static_assert(RemoteJobAdapter<AppWrapper>);

}  // namespace allot::kube
