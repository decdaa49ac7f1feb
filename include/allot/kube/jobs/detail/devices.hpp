// What a Workload is charged for devices under dynamic resource allocation: docs/rules/job-types.md 11.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "allot/kube/api/devices.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/detail/pod_view.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/workload.hpp"
#include "allot/model/amount.hpp"
#include "allot/model/error.hpp"

namespace allot::kube::detail {

/// Empty if the class is not mapped.
[[nodiscard]] inline std::string_view mapped_name(std::string_view device_class, const Catalog& catalog) {
  for (const DeviceClassMapping& mapping : catalog.configuration().resources.device_class_mappings) {
    if (std::ranges::find(mapping.device_class_names, device_class) != mapping.device_class_names.end()) {
      return mapping.name;
    }
  }
  return {};
}

/// Of the classes that stand behind an extended resource, the newest. Null if there is none.
[[nodiscard]] inline const DeviceClass* backing_class(std::string_view resource, const Catalog& catalog) {
  if (!catalog.configuration().gates.dra_extended_resource) return nullptr;
  const DeviceClass* best = nullptr;
  for (const auto& [name, candidate] : CatalogAccess::device_classes(catalog)) {
    if (candidate.extended_resource_name != resource) continue;
    if (best == nullptr || std::tie(candidate.metadata.creation_timestamp, best->metadata.name) >
                               std::tie(best->metadata.creation_timestamp, name)) {
      best = &candidate;
    }
  }
  return best;
}

[[nodiscard]] inline bool uses_devices(const Workload& workload, const Catalog& catalog) {
  const auto backed = [&catalog](const Container& container) {
    return std::ranges::any_of(container.resources.requests, [&catalog](const ResourceList::Entry& request) {
      return request.quantity.sign() > 0 && backing_class(request.name, catalog) != nullptr;
    });
  };
  const bool classes = !CatalogAccess::device_classes(catalog).empty();
  return std::ranges::any_of(workload.spec.pod_sets, [&](const PodSet& pod_set) {
    const PodSpec& pod = pod_set.pod_template.spec;
    return !pod.resource_claims.empty() || (classes && (std::ranges::any_of(pod.containers, backed) ||
                                                        std::ranges::any_of(pod.init_containers, backed)));
  });
}

/// What devices change in the charge for one pod.
struct DeviceCharges {
  Totals replaced;  ///< The backed resources.
  Totals added;
};

/// Why Kueue does not charge a request. Empty if it does.
[[nodiscard]] inline std::string why_not_charged(const DeviceRequest& request, const Catalog& catalog) {
  if (request.first_available) return "has firstAvailable, which Kueue cannot charge; expected exactly";
  if (request.admin_access) return "has adminAccess, which Kueue does not admit; remove it";
  if (request.all) return "has allocationMode: All, which Kueue cannot charge; expected a count";
  if (!mapped_name(request.device_class_name, catalog).empty()) return {};
  return concat(
      "asks for the device class ", quote(request.device_class_name),
      ", which is not mapped to a resource; add it to resources.deviceClassMappings in Kueue's configuration");
}

inline Result<> charge_claims(const Path& path, const PodSpec& pod, std::string_view ns, const Catalog& catalog,
                              DeviceCharges& charges) {
  const FeatureGates& gates = catalog.configuration().gates;
  if (!gates.dra && !gates.dra_rejects_when_off) return {};
  for (std::size_t index = 0; index < pod.resource_claims.size(); ++index) {
    const std::string& name = pod.resource_claims[index].template_name;
    const auto refuse = [&](ErrorCode code, const auto&... words) {
      return Error{code, (path / "resourceClaims")[index].text(), concat(words...)};
    };
    if (!gates.dra)
      return refuse(ErrorCode::kInvalid, "claims devices; expected the gate KueueDRAIntegration to be on");
    if (name.empty()) return refuse(ErrorCode::kInvalid, "names a ResourceClaim; expected resourceClaimTemplateName");
    const auto* claim = catalog.find<ResourceClaimTemplate>(ns, name);
    if (claim == nullptr) {
      return refuse(ErrorCode::kNotFound, "names ", quote(name), "; expected a ResourceClaimTemplate that exists");
    }
    for (const DeviceRequest& request : claim->requests) {
      const std::string why = why_not_charged(request, catalog);
      if (!why.empty()) return refuse(ErrorCode::kInvalid, "names ", quote(name), ", which ", why);
      charges.added.add(mapped_name(request.device_class_name, catalog), Quantity(request.count));
    }
  }
  return {};
}

/// A sidecar counts here as an ordinary init container.
inline Result<> charge_extended(const Path& path, const PodView& pod, const Catalog& catalog, DeviceCharges& charges) {
  bool whole = true;
  for (const std::vector<Container>* containers : {&pod.spec->containers, &pod.spec->init_containers}) {
    for (const Container& container : *containers) {
      for_each_request(container.resources, pod.container_limits,
                       [&](std::string_view name, const Quantity& request, const Quantity* /*limit*/) {
                         if (request.sign() <= 0 || backing_class(name, catalog) == nullptr) return;
                         whole &= Quantity(request.to_amount(name)) == request;
                         if (containers == &pod.spec->containers) return charges.replaced.add(name, request);
                         charges.replaced.raise(name, request);
                       });
    }
  }
  if (!whole) return Error{ErrorCode::kInvalid, path.text(), "asks for a fraction of a device; expected whole ones"};
  for (const auto& [name, quantity] : charges.replaced) {
    const std::string_view mapped = mapped_name(backing_class(name, catalog)->metadata.name, catalog);
    charges.added.add(mapped.empty() ? name : mapped, quantity);
  }
  return {};
}

/// For one pod set of a Workload that uses devices. An error makes the Workload inadmissible.
[[nodiscard]] inline Result<DeviceCharges> device_charges(const Workload& workload, std::size_t index,
                                                          const Catalog& catalog) {
  const Path pod_sets("spec.podSets");
  const Path pod_set = pod_sets[index];
  const Path path = pod_set / "template.spec";
  const std::string& ns = workload.metadata.ns;
  const PodView pod(workload.spec.pod_sets[index].pod_template.spec, CatalogAccess::limits(catalog, ns), catalog);
  DeviceCharges charges;
  if (const Result<> done = charge_claims(path, *pod.spec, ns, catalog, charges); !done) return done.error();
  if (const Result<> done = charge_extended(path, pod, catalog, charges); !done) return done.error();
  return charges;
}

/// `requests` is in the order of the names, and stays so.
inline void add_device_charges(const DeviceCharges& charges, std::vector<ResourceAmount>& requests) {
  std::erase_if(requests,
                [&](const ResourceAmount& entry) { return charges.replaced.find(entry.resource) != nullptr; });
  for (const auto& [name, quantity] : charges.added) {
    auto place = std::ranges::lower_bound(requests, name, {},
                                          [](const ResourceAmount& entry) { return std::string_view(entry.resource); });
    if (place == requests.end() || place->resource != name) place = requests.insert(place, {std::string(name), 0});
    place->amount = allot::plus(place->amount, std::max<Amount>(quantity.to_amount(name), 0));
  }
}

}  // namespace allot::kube::detail
