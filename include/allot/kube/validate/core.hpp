// What the API server itself refuses in Kubernetes' own kinds, as far as their fields bear on queues.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/pod.hpp"
#include "allot/kube/jobs/kinds/job.hpp"
#include "allot/kube/validate/detail/pod.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube {
namespace detail {

inline void check_limit_item(Report& report, const Path& path, const LimitRangeItem& item) {
  report.expect(item.type == "Container" || item.type == "Pod" || item.type == "PersistentVolumeClaim" ||
                    item.type.find('/') != std::string::npos,
                path / "type", item.type, "Container, Pod or PersistentVolumeClaim");
  using Bound = std::pair<std::string_view, const ResourceList*>;
  const Bound request{"defaultRequest", &item.default_request};
  const Bound limit{"default", &item.default_limit};
  const Bound least{"min", &item.min};
  const Bound most{"max", &item.max};
  if (item.type == "Pod") {
    for (const auto& [field, list] : {limit, request}) {
      if (!list->empty()) report.fail(path / field, "is set; expected none for the type Pod, so use Container");
    }
  }
  // Defaults are derived from one another, so only the first fault of a resource is the author's.
  std::vector<std::string_view> reported;
  for (const auto& [low, high] :
       {std::pair{least, most}, {limit, most}, {least, limit}, {request, most}, {least, request}, {request, limit}}) {
    for (const auto& [name, quantity] : *low.second) {
      const Quantity* bound = high.second->find(name);
      if (bound == nullptr || quantity <= *bound || std::ranges::find(reported, name) != reported.end()) continue;
      reported.push_back(name);
      report.fail((path / low.first)[name], "is ", to_string(quantity), "; expected at most ", high.first, " (",
                  to_string(*bound), ")");
    }
  }
}

}  // namespace detail

/// All that is wrong with the template of a pod that is to be created. `path` is where it stands in its object.
[[nodiscard]] inline std::vector<Error> validate_pod(const std::string& path, const PodTemplate& pod) {
  detail::Report report;
  detail::check_pod_template(report, path.c_str(), pod);
  return std::move(report).errors();
}

/// Kubernetes' rules for a new Job. `validate` has Kueue's.
[[nodiscard]] inline std::vector<Error> validate_core(const Job& job) {
  detail::Report report;
  const JobSpec& spec = job.spec;
  // The name becomes the value of a label, unless the selector is the author's own.
  if (!spec.selector) report.length("metadata.name", job.metadata.name, 0, 63);
  if (spec.indexed && !spec.completions) {
    report.fail("spec.completions", "is missing; expected the number of indexes, as completionMode is Indexed");
  }
  if (spec.indexed && spec.parallelism > 100'000) {
    report.fail("spec.parallelism", "is ", spec.parallelism, "; expected at most 100000 in an Indexed Job");
  }
  if (const std::string_view manager = spec.managed_by; !manager.empty()) {
    const std::size_t slash = std::min(manager.find('/'), manager.size());
    report.expect(manager.size() <= 63 && slash + 1 < manager.size() && is_subdomain(manager.substr(0, slash)),
                  "spec.managedBy", manager,
                  "a domain and a path within 63 characters, such as kueue.x-k8s.io/multikueue");
  }
  detail::check_pod_template(report, "spec.template", spec.pod_template);
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const LimitRange& range) {
  detail::Report report;
  const detail::Path path("spec.limits");
  report.distinct(path, range.limits, &LimitRangeItem::type);
  for (std::size_t index = 0; index < range.limits.size(); ++index) {
    detail::check_limit_item(report, path[index], range.limits[index]);
  }
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate(const PriorityClass& priority_class) {
  detail::Report report;
  const std::string& name = priority_class.metadata.name;
  const std::int32_t value = priority_class.value;
  if (name.starts_with("system-")) {
    const bool built_in = (name == "system-cluster-critical" && value == 2'000'000'000) ||
                          (name == "system-node-critical" && value == 2'000'001'000);
    report.expect(built_in, "metadata.name", name, "a name without the prefix system-, which is reserved");
  } else if (value > 1'000'000'000) {
    report.fail("value", "is ", value, "; expected at most 1000000000");
  }
  return std::move(report).errors();
}

[[nodiscard]] inline std::vector<Error> validate_update(const PriorityClass& before, const PriorityClass& after) {
  detail::Report report;
  report.add(validate(after));
  if (before.value != after.value) report.forbid("value", "cannot change; delete the object and create it again");
  return std::move(report).errors();
}

}  // namespace allot::kube
