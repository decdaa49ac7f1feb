// A DeviceClass and a ResourceClaimTemplate.
#include "reader/jobs/decode_jobs.hpp"

namespace allot::cli::detail {
namespace {

kube::DeviceRequest decode_device_request(const Field& field) {
  // In v1beta1 these stand in the request itself.
  const Field exactly = field["exactly"] ? field["exactly"] : field;
  exactly["selectors"].not_modelled("whether enough devices match a CEL selector");
  const std::int64_t count = exactly["count"].int64().value_or(1);
  if (count < 1) exactly["count"].refuse(code::kInvalidValue, "1 or more");
  return {.device_class_name = exactly["deviceClassName"].name(),
          .count = count,
          .all = exactly["allocationMode"].choice<bool>({{"ExactCount", false}, {"All", true}}).value_or(false),
          .admin_access = exactly["adminAccess"].boolean().value_or(false),
          .first_available = field.node()["firstAvailable"].size() > 0};
}

}  // namespace

kube::DeviceClass decode_device_class(const Field& object, Version /*version*/) {
  return {.metadata = decode_envelope(object, Scope::kCluster),
          .extended_resource_name = object["spec"].mostly({"extendedResourceName"})["extendedResourceName"].name()};
}

kube::ResourceClaimTemplate decode_resource_claim_template(const Field& object, Version /*version*/) {
  return {.metadata = decode_envelope(object, Scope::kNamespace),
          .requests = object["spec"]["spec"]["devices"]["requests"].capped(32).list(decode_device_request)};
}

}  // namespace allot::cli::detail
