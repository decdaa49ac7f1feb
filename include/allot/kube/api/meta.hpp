// What all Kubernetes objects share. Throughout `kube`, an empty string or list stands for an absent one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/domain.hpp"
#include "allot/model/time.hpp"

namespace allot::kube {

struct OwnerReference {
  std::string api_version{};
  std::string kind{};
  std::string name{};
  std::string uid{};
  bool controller = false;

  friend bool operator==(const OwnerReference&, const OwnerReference&) = default;
};

struct ObjectMeta {
  std::string name{};
  std::string ns{};
  std::string uid{};
  std::optional<Time> creation_timestamp{};
  Labels annotations{};
  Labels labels{};
  std::vector<OwnerReference> owner_references{};
  std::string generate_name{};
  std::string resource_version{};
  std::int64_t generation = 0;
  std::optional<Time> deletion_timestamp{};

  friend bool operator==(const ObjectMeta&, const ObjectMeta&) = default;
};

enum class ConditionStatus : std::uint8_t { kUnknown = 0, kTrue = 1, kFalse = 2 };

struct Condition {
  std::string type{};
  ConditionStatus status = ConditionStatus::kUnknown;
  std::string reason{};
  std::optional<Time> last_transition_time{};
  std::string message{};

  friend bool operator==(const Condition&, const Condition&) = default;
};

/// One of the `matchExpressions` of a label selector or of a node affinity.
struct Requirement {
  std::string key{};
  std::string op{};  ///< `In`, `NotIn`, `Exists` or `DoesNotExist`; for nodes also `Gt` and `Lt`.
  std::vector<std::string> values{};

  friend bool operator==(const Requirement&, const Requirement&) = default;
};

struct LabelSelector {
  Labels match_labels{};
  std::vector<Requirement> match_expressions{};

  friend bool operator==(const LabelSelector&, const LabelSelector&) = default;
};

/// Empty if the key is absent.
[[nodiscard]] inline std::string_view value_of(const Labels& labels, std::string_view key) {
  if (labels.empty()) return {};
  const auto found = labels.find(key);
  return found == labels.end() ? std::string_view() : found->second;
}

/// The owner that controls the object, or null.
[[nodiscard]] inline const OwnerReference* controller_of(const ObjectMeta& metadata) {
  const auto found = std::ranges::find(metadata.owner_references, true, &OwnerReference::controller);
  return found == metadata.owner_references.end() ? nullptr : &*found;
}

/// `namespace/name`: the key of a workload in `kube::Domain`.
[[nodiscard]] inline std::string key_of(const ObjectMeta& metadata) { return metadata.ns + '/' + metadata.name; }

[[nodiscard]] inline const Condition* find_condition(std::span<const Condition> conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

/// The condition of that type if its status is true, else null.
[[nodiscard]] inline const Condition* true_condition(std::span<const Condition> conditions, std::string_view type) {
  const Condition* found = find_condition(conditions, type);
  return found != nullptr && found->status == ConditionStatus::kTrue ? found : nullptr;
}

}  // namespace allot::kube
