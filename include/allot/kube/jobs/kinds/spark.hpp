// The SparkApplication: docs/rules/job-types.md 9.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"

namespace allot::kube {

/// The driver, or an executor.
struct SparkPod {
  std::string core_request{};
  std::string core_limit{};
  std::string memory{};  ///< As Java writes it, such as `512m`.
  std::string memory_limit{};
  std::string gpu_name{};
  std::int64_t gpu_quantity = 0;
  PodTemplate pod{};  ///< All the rest. Its containers are the `sidecars`.

  friend bool operator==(const SparkPod&, const SparkPod&) = default;
};

struct SparkApplication {
  ObjectMeta metadata{};
  SparkPod driver{};
  SparkPod executor{};
  std::int32_t instances = 0;
  std::string mode = "cluster";
  bool dynamic_allocation = false;
  bool suspend = false;
  std::string state{};               ///< `status.applicationState.state`.
  std::int32_t ready_executors = 0;  ///< The entries of `status.executorState` that are `RUNNING` or `COMPLETED`.

  friend bool operator==(const SparkApplication&, const SparkApplication&) = default;
};

namespace detail {

/// Java's `m` and `mb` are `Mi`. Kueue knows the suffixes in upper case too, and then fails to convert them.
[[nodiscard]] inline Result<Quantity> spark_memory(std::string_view text) {
  constexpr std::string_view kLower = "kmgtp";
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string_view suffix = text.substr(number.size());
  const std::string lower = lower_case(suffix);
  const std::size_t unit = lower.empty() ? std::string_view::npos : kLower.find(lower.front());
  if (number.empty() || unit == std::string_view::npos || (lower.size() > 1 && lower.substr(1) != "b")) {
    return Quantity::parse(text);
  }
  if (suffix != lower) return Error{ErrorCode::kInvalid, "", concat(quote(text), " needs its suffix in lower case")};
  return Quantity::parse(concat(number, kBinarySuffixes[unit + 1]));
}

[[nodiscard]] inline Resources spark_resources(const SparkPod& pod, Report& report, const Path& path) {
  Resources resources;
  const auto set = [&](ResourceList& list, std::string_view name, std::string_view field, const std::string& text) {
    if (text.empty()) return;
    const Result<Quantity> quantity = name == "cpu" ? Quantity::parse(text) : spark_memory(text);
    if (quantity) {
      list[name] = *quantity;
    } else {
      report.fail(path / field, quantity.error().message);
    }
  };
  set(resources.requests, "cpu", "coreRequest", pod.core_request);
  set(resources.limits, "cpu", "coreLimit", pod.core_limit);
  set(resources.requests, "memory", "memory", pod.memory);
  set(resources.limits, "memory", "memoryLimit", pod.memory_limit);
  if (pod.gpu_quantity > 0 && !pod.gpu_name.empty()) resources.limits[pod.gpu_name] = Quantity(pod.gpu_quantity);
  return resources;
}

[[nodiscard]] inline PodSet spark_pod_set(const char* name, std::int32_t count, const SparkPod& pod) {
  PodSet pod_set{.name = name, .count = count, .pod_template = pod.pod};
  std::vector<Container>& containers = pod_set.pod_template.spec.containers;
  Report unheard;  // `validate` reports it.
  containers.insert(containers.begin(),
                    {.resources = spark_resources(pod, unheard, name), .name = concat("spark-kubernetes-", name)});
  return pod_set;
}

}  // namespace detail

template <>
struct JobTraits<SparkApplication> {
  static JobKind kind(const SparkApplication& /*app*/) { return detail::job_kind("SparkApplication"); }
  static auto& metadata(auto& app) { return app.metadata; }
  static bool suspended(const SparkApplication& app) { return app.suspend; }
  static void set_suspended(SparkApplication& app, bool value) { app.suspend = value; }
  static PodTemplate& pod_template(SparkApplication& app, std::size_t index) {
    return (index == 0 ? app.driver : app.executor).pod;
  }

  static std::vector<PodSet> pod_sets(const SparkApplication& app) {
    return {detail::spark_pod_set("driver", 1, app.driver),
            detail::spark_pod_set("executor", app.instances, app.executor)};
  }

  static Progress progress(const SparkApplication& app) {
    const bool running = app.state == "RUNNING";
    Progress result{.active = running, .pods_ready = running && app.ready_executors >= app.instances};
    if (app.state == "COMPLETED") result.finished = FinishReason::kSucceeded;
    if (app.state == "FAILED" || app.state == "SUBMISSION_FAILED") result.finished = FinishReason::kFailed;
    return result;
  }

  static std::vector<Error> validate(const SparkApplication* /*before*/, const SparkApplication& app,
                                     const Improvements& /*improvements*/) {
    detail::Report report;
    const auto check = [&report](const detail::Path& path, const SparkPod& pod, std::int32_t count) {
      (void)detail::spark_resources(pod, report, path);
      detail::check_topology_annotations(report, path / "annotations", pod.pod.annotations, count);
    };
    check("spec.driver", app.driver, 1);
    check("spec.executor", app.executor, app.instances);
    detail::refuse_prebuilt(report, app.metadata);
    return std::move(report).errors();
  }

  static std::vector<Error> validate_queued(const SparkApplication& app) {
    detail::Report report;
    report.expect(app.mode == "cluster", "spec.mode", app.mode, "cluster, the only mode that Kueue queues");
    if (app.dynamic_allocation) {
      report.fail("spec.dynamicAllocation.enabled", "is true; expected false, since Kueue needs a fixed size");
    }
    return std::move(report).errors();
  }
};
static_assert(JobAdapter<SparkApplication>);

}  // namespace allot::kube
