// The integrations, device classes and feature gates of Kueue's Configuration: docs/rules/job-types.md 1, 11 and 12.
#include <algorithm>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "reader/jobs/decode_jobs.hpp"
#include "reader/jobs/gates.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

void decode_gates(const Field& gates, kube::Configuration& configuration) {
  std::vector<GateSetting> settings;
  gates.for_members([&settings](std::string_view name, const Field& value) {
    if (const std::optional<bool> enabled = value.boolean()) settings.push_back({value, std::string(name), *enabled});
  });
  check_gates(settings, [&configuration](std::string_view name) {
    flip_gate(name, configuration);
    return true;
  });
}

void add_kind(const Field& place, std::string kind, std::vector<std::string>& kinds) {
  if (std::ranges::find(kinds, kind) == kinds.end()) return kinds.push_back(std::move(kind));
  place.reject(code::kInvalidValue, "names a kind for the second time, so Kueue does not start");
}

std::vector<std::string> decode_frameworks(const Field& integrations, bool allows_spark) {
  std::vector<std::string_view> known;
  for (const kube::JobKind& kind : kube::kJobKinds) {
    if (!kind.framework.empty()) known.push_back(kind.framework);
  }
  std::vector<std::string> kinds;
  integrations["frameworks"].capped(known.size()).for_items([&](const Field& item) {
    const std::string name = item.name();
    const auto* kind = std::ranges::find(kube::kJobKinds, name, &kube::JobKind::framework);
    if (name.empty() || kind == kube::kJobKinds.end()) {
      const std::optional<std::string_view> meant = near_miss(name, known);
      return item.reject(code::kInvalidValue,
                         absl::StrFormat("is %s, which Kueue v0.19.2 does not have, so it does not start; expected %s",
                                         quote(name), meant ? std::string(*meant) : one_of(known)));
    }
    if (kind->kind == "SparkApplication" && !allows_spark) {
      item.warn(code::kInvalidValue, "needs the feature gate SparkApplicationIntegration, here or in Kueue's flags");
    }
    add_kind(item, kube::group_and_kind(*kind), kinds);
  });
  if (integrations.node()["frameworks"].size() == 0) kinds = {"batch/Job"};
  integrations["externalFrameworks"].capped(100).for_items([&](const Field& item) {
    const std::vector<std::string> parts = absl::StrSplit(item.name(), absl::MaxSplits('.', 2));
    if (parts.size() < 3)
      return item.refuse(code::kInvalidValue, "Kind.version.group, such as Workflow.v1.example.com");
    add_kind(item, absl::StrFormat("%s/%s", parts[2], parts[0]), kinds);
  });
  return kinds;
}

kube::DeviceClassMapping decode_mapping(const Field& field) {
  field.only({"name", "deviceClassNames", "sources"});
  field["sources"].not_modelled("charging for a partition of a device");
  return {.name = field["name"].name(), .device_class_names = field["deviceClassNames"].capped(8).names()};
}

}  // namespace

void decode_job_settings(const Field& object, kube::Configuration& configuration) {
  const Field gates = object["featureGates"];
  const Field integrations = object["integrations"].mostly({"frameworks", "externalFrameworks", "labelKeysToCopy"});
  configuration.job_kinds = decode_frameworks(integrations, gates["SparkApplicationIntegration"].boolean() == true);
  configuration.resources.device_class_mappings =
      object["resources"]["deviceClassMappings"].capped(16).list(decode_mapping);
  decode_gates(gates, configuration);
}

}  // namespace allot::cli::detail
