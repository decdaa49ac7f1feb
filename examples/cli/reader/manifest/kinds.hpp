// The decoders of the kinds, and of the parts that they share.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reader/manifest/decode.hpp"
#include "reader/manifest/field.hpp"

namespace allot::cli::detail {

/// Of Kueue's own API groups.
enum class Version : std::uint8_t { kV1Alpha1, kV1Beta1, kV1Beta2 };

struct Kind {
  std::string_view name;
  std::string_view group;
  std::array<std::string_view, 3> versions;  ///< The newest first.
  Object (*decode_fields)(const Field& object, Version version) = nullptr;
  const kube::JobKind* job = nullptr;  ///< In place of `decode_fields`.

  /// The improvements widen what is valid.
  [[nodiscard]] Object decode(const Field& object, Version version,
                              const Improvements& improvements = Improvements::none()) const;
};

/// In the order of `Object`, whose last type has many.
[[nodiscard]] std::span<const Kind> kinds();
[[nodiscard]] const Kind* find_kind(std::string_view name);

struct ApiVersion {
  std::string_view group;
  std::string_view version;
};

[[nodiscard]] ApiVersion split_api_version(std::string_view text);
[[nodiscard]] std::string newest_api_version(const Kind& kind);
/// Reports a version that `kind` does not have, and takes the newest for it and for an absent one.
[[nodiscard]] Version decode_version(const Kind& kind, std::string_view api_version, const Field& object);

enum class Scope : std::uint8_t { kCluster, kNamespace };

/// Also checks the top-level keys of an object that has only `spec` and `status` besides.
[[nodiscard]] kube::ObjectMeta decode_envelope(const Field& object, Scope scope);
[[nodiscard]] kube::ObjectMeta decode_metadata(const Field& field, Scope scope);
[[nodiscard]] kube::Condition decode_condition(const Field& field);
[[nodiscard]] kube::LabelSelector decode_selector(const Field& field);
[[nodiscard]] kube::Toleration decode_toleration(const Field& field);
[[nodiscard]] kube::Taint decode_taint(const Field& field);
[[nodiscard]] TopologyAssignment decode_topology_assignment(const Field& field, Version version);
[[nodiscard]] kube::ResourceList decode_resource_list(const Field& field);
[[nodiscard]] kube::Resources decode_resources(const Field& field);
[[nodiscard]] kube::Container decode_container(const Field& field);
[[nodiscard]] std::vector<kube::NodeSelectorTerm> decode_required_affinity(const Field& affinity);
[[nodiscard]] kube::PodSpec decode_pod_spec(const Field& field);
[[nodiscard]] kube::PodTemplate decode_pod_template(const Field& field);
/// Text that is equal exactly when the values are: keys are sorted, and what is empty is left out, as are `except`.
[[nodiscard]] std::string opaque(Node node, Words except = {});

[[nodiscard]] kube::Configuration decode_configuration(const Field& object, Version version);
/// Fair sharing as a scenario has it: the strategies may be left out.
[[nodiscard]] kube::Configuration decode_scenario_configuration(const Field& config);

[[nodiscard]] kube::LimitRange decode_limit_range(const Field& object, Version version);
[[nodiscard]] kube::RuntimeClass decode_runtime_class(const Field& object, Version version);
[[nodiscard]] kube::PriorityClass decode_priority_class(const Field& object, Version version);
[[nodiscard]] kube::Namespace decode_namespace(const Field& object, Version version);
[[nodiscard]] kube::WorkloadPriorityClass decode_workload_priority_class(const Field& object, Version version);
[[nodiscard]] kube::ResourceFlavor decode_resource_flavor(const Field& object, Version version);
[[nodiscard]] kube::Topology decode_topology(const Field& object, Version version);
[[nodiscard]] kube::Node decode_node(const Field& object, Version version);
[[nodiscard]] kube::AdmissionCheck decode_admission_check(const Field& object, Version version);
[[nodiscard]] kube::Cohort decode_cohort(const Field& object, Version version);
[[nodiscard]] kube::ClusterQueue decode_cluster_queue(const Field& object, Version version);
[[nodiscard]] kube::LocalQueue decode_local_queue(const Field& object, Version version);
[[nodiscard]] kube::Workload decode_workload(const Field& object, Version version);
[[nodiscard]] CheckState decode_check_state(const Field& field);

}  // namespace allot::cli::detail
