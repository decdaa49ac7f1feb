// Dynamic resource allocation, as far as Kueue reads it: docs/rules/job-types.md 11.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "allot/kube/api/meta.hpp"

namespace allot::kube {

struct DeviceClass {
  ObjectMeta metadata{};
  std::string extended_resource_name{};

  friend bool operator==(const DeviceClass&, const DeviceClass&) = default;
};

/// The fields of a request's `exactly`.
struct DeviceRequest {
  std::string device_class_name{};
  std::int64_t count = 1;
  bool all = false;  ///< `allocationMode: All`.
  bool admin_access = false;
  bool first_available = false;  ///< The request has `firstAvailable` in place of `exactly`.

  friend bool operator==(const DeviceRequest&, const DeviceRequest&) = default;
};

struct ResourceClaimTemplate {
  ObjectMeta metadata{};
  std::vector<DeviceRequest> requests{};  ///< `spec.spec.devices.requests`.

  friend bool operator==(const ResourceClaimTemplate&, const ResourceClaimTemplate&) = default;
};

/// The resource under which quotas count the devices of some classes.
struct DeviceClassMapping {
  std::string name{};
  std::vector<std::string> device_class_names{};

  friend bool operator==(const DeviceClassMapping&, const DeviceClassMapping&) = default;
};

}  // namespace allot::kube
