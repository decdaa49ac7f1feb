// What a pod asks for, and whether it may: docs/rules/jobs.md 3.3 and 3.4, docs/rules/quota.md 2.1.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/catalog.hpp"
#include "allot/kube/detail/pod_view.hpp"
#include "allot/kube/jobs/detail/devices.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/amount.hpp"
#include "allot/model/error.hpp"

namespace allot::kube {
namespace detail {

inline void transform(Totals& totals, const std::vector<ResourceTransformation>& rules) {
  Totals generated;
  Totals replaced;
  for (const ResourceTransformation& rule : rules) {
    const Quantity* input = totals.find(rule.input);
    if (input == nullptr) continue;
    const Quantity* multiplier = totals.find(rule.multiply_by);
    const Quantity base = multiplier == nullptr ? *input : *input * *multiplier;
    for (const auto& [name, factor] : rule.outputs) generated.add(name, base * factor);
    if (rule.replace) replaced.add(rule.input, *input);
  }
  totals.drop_if([&replaced](std::string_view name) { return replaced.find(name) != nullptr; });
  for (const auto& [name, quantity] : generated) totals.add(name, std::max(quantity, Quantity()));
}

inline void refill_amount(ResourceAmount& out, std::string_view name, const Quantity& quantity) {
  refill(out.resource, name);
  out.amount = std::max<Amount>(quantity.to_amount(name), 0);
}

/// Step 7.
inline void to_amounts(Totals& totals, const ResourceSettings& settings, std::vector<ResourceAmount>& out) {
  for (const std::string& prefix : settings.exclude_resource_prefixes) {
    totals.drop_if([&prefix](std::string_view name) { return name.starts_with(prefix); });
  }
  if (!settings.transformations.empty()) transform(totals, settings.transformations);
  out.resize(totals.size());
  auto amount = out.begin();
  for (const auto& [name, quantity] : totals) refill_amount(*amount++, name, quantity);
}

/// Steps 1 to 7. Returns whether some request is above its limit.
inline bool refill_requests(const PodView& pod, const ResourceSettings& settings, std::vector<ResourceAmount>& out) {
  const PodSpec& spec = *pod.spec;
  if (spec.containers.size() != 1 || !spec.init_containers.empty() || spec.resources || !pod.overhead->empty() ||
      !settings.exclude_resource_prefixes.empty() || !settings.transformations.empty()) {
    Totals totals;
    const bool above_limit = pod.sum(totals);
    to_amounts(totals, settings, out);
    return above_limit;
  }
  // Most pods have one container and nothing to add up.
  bool above_limit = false;
  std::size_t used = 0;
  for_each_request(spec.containers.front().resources, pod.container_limits,
                   [&](std::string_view name, const Quantity& request, const Quantity* limit) {
                     above_limit |= limit != nullptr && request > *limit;
                     if (used == out.size()) out.emplace_back();
                     refill_amount(out[used++], name, request);
                   });
  if (used != out.size()) out.resize(used);
  return above_limit;
}

/// Calls `visit(path, container)` for the init containers and the containers.
template <class Visit>
void for_each_container(const Path& path, const PodSpec& spec, Visit visit) {
  for (const auto& [field, list] :
       {std::pair{"initContainers", &spec.init_containers}, {"containers", &spec.containers}}) {
    for (std::size_t index = 0; index < list->size(); ++index) visit((path / field)[index], (*list)[index]);
  }
}

inline void check_limits(const Path& path, const PodView& pod, std::vector<Error>& errors) {
  const auto check = [&errors](const Path& place, const Resources& resources, const LimitRangeItem* defaults) {
    for_each_request(resources, defaults, [&](std::string_view name, const Quantity& request, const Quantity* limit) {
      if (limit == nullptr || request.to_amount(name) <= limit->to_amount(name)) return;
      errors.push_back(
          {ErrorCode::kInvalid, place.text(),
           concat("requests ", to_string(request), " of ", name, "; expected at most its limit, ", to_string(*limit))});
    });
  };
  for_each_container(path, *pod.spec, [&](const Path& place, const Container& container) {
    check(place, container.resources, pod.container_limits);
  });
  if (pod.spec->resources) check(path / "resources", *pod.spec->resources, pod.pod_limits);
}

inline void check_bounds(const Path& path, const PodView& pod, std::vector<Error>& errors) {
  const auto check = [&errors](const Path& place, const LimitRangeItem& bounds, std::string_view name,
                               const Quantity& low, const Quantity& high) {
    const auto fail = [&](const Quantity& asked, std::string_view side, const Quantity& bound) {
      errors.push_back({ErrorCode::kLimit, place.text(),
                        concat("asks for ", to_string(asked), " of ", name, "; the namespace's LimitRange expects ",
                               side, to_string(bound))});
    };
    const Quantity* max = bounds.max.find(name);
    const Quantity* min = bounds.min.find(name);
    if (max != nullptr && high.to_amount(name) > max->to_amount(name)) fail(high, "at most ", *max);
    if (min != nullptr && low.to_amount(name) < min->to_amount(name)) fail(low, "at least ", *min);
  };
  for_each_container(path, *pod.spec, [&](const Path& place, const Container& container) {
    for_each_request(container.resources, pod.container_limits,
                     [&](std::string_view name, const Quantity& request, const Quantity* limit) {
                       const auto [low, high] = std::minmax(request, limit == nullptr ? request : *limit);
                       check(place, *pod.container_limits, name, low, high);
                     });
  });
  Totals totals;
  pod.sum(totals);
  for (const auto& [name, total] : totals) check(path, *pod.pod_limits, name, total, total);
}

}  // namespace detail

/// What one such pod is charged in the namespace `ns`, by resource name.
[[nodiscard]] inline std::vector<ResourceAmount> pod_requests(const PodSpec& pod, std::string_view ns,
                                                              const Catalog& catalog) {
  std::vector<ResourceAmount> requests;
  detail::refill_requests(detail::PodView(pod, detail::CatalogAccess::limits(catalog, ns), catalog),
                          catalog.configuration().resources, requests);
  return requests;
}

/// Why a valid Workload will never be admitted: requests above their limits (`kInvalid`) or, if there are none,
/// outside the bounds of a LimitRange (`kLimit`) or, failing that too, devices that cannot be charged.
[[nodiscard]] inline std::vector<Error> check_requests(const Workload& workload, const Catalog& catalog) {
  const detail::NamespaceLimits* limits = detail::CatalogAccess::limits(catalog, workload.metadata.ns);
  std::vector<Error> errors;
  const auto check_all = [&](auto check) {
    for (std::size_t index = 0; index < workload.spec.pod_sets.size(); ++index) {
      check(detail::Path("spec.podSets")[index] / "template.spec",
            detail::PodView(workload.spec.pod_sets[index].pod_template.spec, limits, catalog), errors);
    }
  };
  check_all(detail::check_limits);
  if (errors.empty() && limits != nullptr) check_all(detail::check_bounds);
  if (!errors.empty() || !detail::uses_devices(workload, catalog)) return errors;
  for (std::size_t index = 0; index < workload.spec.pod_sets.size(); ++index) {
    if (const auto charges = detail::device_charges(workload, index, catalog); !charges)
      errors.push_back(charges.error());
  }
  return errors;
}

}  // namespace allot::kube
