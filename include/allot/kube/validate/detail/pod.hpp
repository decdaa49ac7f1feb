// The API server's rules for the parts of a pod that decide what it is charged and where it may run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/pod.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube::detail {

[[nodiscard]] inline bool is_extended_resource(std::string_view name) {
  return name.find('/') != std::string_view::npos && name.find("kubernetes.io/") == std::string_view::npos;
}

inline void check_pod_amount(Report& report, const Path& path, std::string_view name, const Quantity& amount) {
  const bool standard =
      name == "cpu" || name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
  if (!standard && (name.find('/') == std::string_view::npos || !is_label_key(name))) {
    report.fail(path, "is no resource of a pod; expected cpu, memory, ephemeral-storage, hugepages-SIZE, ",
                "or a name with a domain such as nvidia.com/gpu");
  } else if (amount.sign() < 0) {
    report.fail(path, "is ", to_string(amount), "; expected 0 or more");
  } else if (is_extended_resource(name) && Quantity(amount.to_amount(name)) > amount) {
    report.fail(path, "is ", to_string(amount), "; expected a whole number, as a device cannot be divided");
  }
}

inline void check_pod_resources(Report& report, const Path& path, const Resources& resources) {
  const Path requests = path / "requests";
  for (const auto& [name, limit] : resources.limits) check_pod_amount(report, (path / "limits")[name], name, limit);
  for (const auto& [name, request] : resources.requests) {
    check_pod_amount(report, requests[name], name, request);
    const Quantity* limit = resources.limits.find(name);
    const bool exact = is_extended_resource(name) || name.starts_with("hugepages-");
    if (limit == nullptr) {
      if (exact) report.fail(requests[name], "has no limit; add the same amount under limits");
    } else if (exact ? request != *limit : request > *limit) {
      report.fail(requests[name], "is ", to_string(request), exact ? "; expected exactly" : "; expected at most",
                  " its limit, ", to_string(*limit));
    }
  }
}

/// The most that the containers request at one time. Sidecars run beside all that start after them.
[[nodiscard]] inline Quantity peak_request(const PodSpec& pod, std::string_view name) {
  Quantity running;
  Quantity peak;
  for (const std::vector<Container>* containers : {&pod.init_containers, &pod.containers}) {
    for (const Container& container : *containers) {
      const Quantity* request = container.resources.requests.find(name);
      if (request == nullptr) continue;
      const Quantity with_it = running + *request;
      peak = std::max(peak, with_it);
      if (container.sidecar || containers == &pod.containers) running = with_it;
    }
  }
  return peak;
}

inline void check_pod_level(Report& report, const Path& path, const PodSpec& pod, const Resources& whole) {
  check_pod_resources(report, path, whole);
  for (const auto& [field, list] : {std::pair{"requests", &whole.requests}, {"limits", &whole.limits}}) {
    for (const auto& [name, amount] : *list) {
      if (name != "cpu" && name != "memory" && !name.starts_with("hugepages-")) {
        report.fail((path / field)[name], "cannot be set for a pod as a whole; move it to a container");
      } else if (const Quantity peak = peak_request(pod, name); list == &whole.requests && peak > amount) {
        report.fail((path / field)[name], "is ", to_string(amount), "; expected at least what the containers request, ",
                    to_string(peak));
      }
    }
  }
}

inline void check_node_requirement(Report& report, const Path& path, const Requirement& requirement) {
  const auto& [key, op, values] = requirement;
  report.label_key(path / "key", key);
  if (op == "In" || op == "NotIn") {
    if (values.empty()) report.fail(path / "values", "is empty; expected at least one value with ", op);
  } else if (op == "Exists" || op == "DoesNotExist") {
    if (!values.empty()) report.fail(path / "values", "is given; expected none with ", op);
  } else if (op == "Gt" || op == "Lt") {
    report.entries(path / "values", values.size(), 1, 1);
  } else {
    report.expect(false, path / "operator", op, "In, NotIn, Exists, DoesNotExist, Gt or Lt");
  }
}

inline void check_pod_placement(Report& report, const Path& spec, const PodSpec& pod) {
  report.labels(spec / "nodeSelector", pod.node_selector);
  for (std::size_t index = 0; index < pod.tolerations.size(); ++index) {
    report.toleration((spec / "tolerations")[index], pod.tolerations[index]);
  }
  const Path terms = spec / "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
  for (std::size_t term = 0; term < pod.required_node_affinity.size(); ++term) {
    const std::vector<Requirement>& requirements = pod.required_node_affinity[term].match_expressions;
    for (std::size_t index = 0; index < requirements.size(); ++index) {
      check_node_requirement(report, (terms[term] / "matchExpressions")[index], requirements[index]);
    }
  }
}

inline void check_pod_template(Report& report, const Path& path, const PodTemplate& pod) {
  report.labels(path / "metadata.labels", pod.labels);
  report.annotations(path / "metadata.annotations", pod.annotations);
  const Path spec = path / "spec";
  for (const auto& [field, list] :
       {std::pair{"initContainers", &pod.spec.init_containers}, {"containers", &pod.spec.containers}}) {
    for (std::size_t index = 0; index < list->size(); ++index) {
      check_pod_resources(report, (spec / field)[index] / "resources", (*list)[index].resources);
    }
  }
  if (pod.spec.resources) check_pod_level(report, spec / "resources", pod.spec, *pod.spec.resources);
  check_pod_placement(report, spec, pod.spec);
}

}  // namespace allot::kube::detail
