#include "reader/manifest/decode.hpp"

#include <absl/strings/str_format.h>

#include "reader/jobs/decode_jobs.hpp"
#include "reader/manifest/kinds.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace detail {
namespace {

template <auto kDecode>
Object as_object(const Field& object, Version version) {
  return kDecode(object, version);
}

constexpr std::string_view kKueue = "kueue.x-k8s.io";

constexpr std::string_view kDevices = "resource.k8s.io";
constexpr std::string_view kTrainer = "trainer.kubeflow.org";

constexpr auto kOwnKinds = std::to_array<Kind>({
    {"Configuration", "config.kueue.x-k8s.io", {"v1beta2", "v1beta1"}, as_object<decode_configuration>},
    {"Namespace", "", {"v1"}, as_object<decode_namespace>},
    {"LimitRange", "", {"v1"}, as_object<decode_limit_range>},
    {"RuntimeClass", "node.k8s.io", {"v1", "v1beta1"}, as_object<decode_runtime_class>},
    {"PriorityClass", "scheduling.k8s.io", {"v1", "v1beta1"}, as_object<decode_priority_class>},
    {"WorkloadPriorityClass", kKueue, {"v1beta2", "v1beta1"}, as_object<decode_workload_priority_class>},
    {"DeviceClass", kDevices, {"v1", "v1beta2", "v1beta1"}, as_object<decode_device_class>},
    {"ResourceClaimTemplate", kDevices, {"v1", "v1beta2", "v1beta1"}, as_object<decode_resource_claim_template>},
    {"TrainingRuntime", kTrainer, {"v1alpha1"}, as_object<decode_training_runtime>},
    {"Topology", kKueue, {"v1beta2", "v1beta1", "v1alpha1"}, as_object<decode_topology>},
    {"ResourceFlavor", kKueue, {"v1beta2", "v1beta1"}, as_object<decode_resource_flavor>},
    {"Node", "", {"v1"}, as_object<decode_node>},
    {"AdmissionCheck", kKueue, {"v1beta2", "v1beta1"}, as_object<decode_admission_check>},
    {"Cohort", kKueue, {"v1beta2", "v1beta1", "v1alpha1"}, as_object<decode_cohort>},
    {"ClusterQueue", kKueue, {"v1beta2", "v1beta1"}, as_object<decode_cluster_queue>},
    {"LocalQueue", kKueue, {"v1beta2", "v1beta1"}, as_object<decode_local_queue>},
    {"Workload", kKueue, {"v1beta2", "v1beta1"}, as_object<decode_workload>},
    {"ClusterTrainingRuntime", kTrainer, {"v1alpha1"}, as_object<decode_cluster_training_runtime>},
});
static_assert(kOwnKinds[kube::kIndexOf<kube::Workload>].name == "Workload");

constexpr auto kKinds = [] {
  std::array<Kind, kOwnKinds.size() + kube::kJobKinds.size()> all{};
  auto* next = std::ranges::copy(kOwnKinds, all.begin()).out;
  for (const kube::JobKind& job : kube::kJobKinds) {
    const std::size_t version = job.api_version.find('/') + 1;
    const std::string_view group = job.api_version.substr(0, std::max<std::size_t>(version, 1) - 1);
    *next++ = {job.kind, group, {job.api_version.substr(version), group == "ray.io" ? "v1alpha1" : ""}, nullptr, &job};
  }
  return all;
}();

template <class T>
T decode_typed(Node node, T (*decode_fields)(const Field&, Version)) {
  Diagnostics diagnostics;
  Findings findings(node, {}, diagnostics);
  T object = decode_fields(Field(node, findings), {});
  if (!findings.ok()) throw ReadError(*std::ranges::find(diagnostics.all(), Severity::kError, &Diagnostic::severity));
  return object;
}

std::string spell_api_version(std::string_view group, std::string_view version) {
  return absl::StrFormat("%s%s%s", group, group.empty() ? "" : "/", version);
}

}  // namespace

Object Kind::decode(const Field& object, Version version, const Improvements& improvements) const {
  return job != nullptr ? decode_any_job(object, *job, improvements) : decode_fields(object, version);
}

std::span<const Kind> kinds() { return kKinds; }

const Kind* find_kind(std::string_view name) {
  const auto* const found = std::ranges::find(kKinds, name, &Kind::name);
  return found == kKinds.end() ? nullptr : found;
}

ApiVersion split_api_version(std::string_view text) {
  const std::size_t slash = text.rfind('/');
  if (slash == std::string_view::npos) return {"", text};
  return {text.substr(0, slash), text.substr(slash + 1)};
}

std::string newest_api_version(const Kind& kind) { return spell_api_version(kind.group, kind.versions[0]); }

Version decode_version(const Kind& kind, std::string_view api_version, const Field& object) {
  if (api_version.empty()) return Version::kV1Beta2;
  const auto [group, version] = split_api_version(api_version);
  if (group == kind.group && !version.empty() && std::ranges::find(kind.versions, version) != kind.versions.end()) {
    return version == "v1alpha1" ? Version::kV1Alpha1 : version == "v1beta1" ? Version::kV1Beta1 : Version::kV1Beta2;
  }
  const std::string newest = newest_api_version(kind);
  std::vector<std::string_view> known{newest};
  std::copy(kind.versions.begin() + 1, std::ranges::find(kind.versions, ""), std::back_inserter(known));
  object["apiVersion"].fail(code::kUnsupportedVersion, absl::StrFormat("is %s; expected %s for a %s",
                                                                       quote(api_version), one_of(known), kind.name));
  return Version::kV1Beta2;
}

}  // namespace detail

std::string_view kind_of(const Object& object) {
  if (const auto* job = std::get_if<kube::AnyJob>(&object)) return job->kind;
  const auto* runtime = std::get_if<kube::TrainingRuntime>(&object);
  return runtime != nullptr && runtime->metadata.ns.empty() ? "ClusterTrainingRuntime"
                                                            : detail::kinds()[object.index()].name;
}

template <>
kube::Job decode(Node node) {
  return detail::decode_typed(node, detail::decode_job);
}

template <>
kube::JobSet decode(Node node) {
  return detail::decode_typed(node, detail::decode_job_set);
}

template <>
kube::Pod decode(Node node) {
  return detail::decode_typed(node, detail::decode_pod);
}

std::optional<Object> decode_as(std::string_view kind, Node node, std::string_view file, Diagnostics& diagnostics) {
  detail::Findings findings(node, {file}, diagnostics);
  const detail::Field field(node, findings);
  const detail::Kind* const found = detail::find_kind(kind);
  if (found == nullptr) {
    field.fail(code::kUnknownKind, quote(kind) + " is not a kind that can be read");
    return std::nullopt;
  }
  Object object = found->decode(field, decode_version(*found, node["apiVersion"].text(), field));
  if (!findings.ok()) return std::nullopt;
  return object;
}

}  // namespace allot::cli
