// The domain of Kubernetes: workloads go by `namespace/name`, and flavors are judged by labels and taints.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/queues.hpp"
#include "allot/kube/api/selectors.hpp"
#include "allot/kube/detail/fingerprint.hpp"
#include "allot/model/domain.hpp"

namespace allot::kube {

/// Where a pod set may run.
struct Placement {
  Labels node_selector{};
  std::vector<Toleration> tolerations{};
  std::vector<NodeSelectorTerm> required_node_affinity{};
  bool topology = false;  ///< It asks for topology-aware placement.

  friend bool operator==(const Placement&, const Placement&) = default;
};

namespace detail {
struct ConstraintsAccess;
}

/// A pod set's placement, and all else in its template that sets shapes apart (docs/rules/cycle.md 6.1). `to_model`
/// makes it. It is packed into one short string, since it is hashed for each workload but judged only for each shape.
class Constraints {
 public:
  [[nodiscard]] Placement placement() const {
    detail::ByteReader bytes(bytes_);
    const std::uint64_t parts = bytes.number();
    Placement result{.topology = (parts & detail::kAsksTopology) != 0};
    if ((parts & detail::kHasPlacement) != 0) {
      bytes(result.node_selector, result.tolerations, result.required_node_affinity);
    }
    return result;
  }

  friend bool operator==(const Constraints& a, const Constraints& b) { return a.bytes_ == b.bytes_; }
  template <class H>
  friend H AbslHashValue(H state, const Constraints& constraints) {
    return H::combine(std::move(state), constraints.bytes_);
  }

 private:
  friend detail::ConstraintsAccess;

  std::string bytes_;
};

struct detail::ConstraintsAccess {
  static std::string& bytes(Constraints& constraints) { return constraints.bytes_; }
  static bool asks_topology(const Constraints& constraints) {
    return (ByteReader(constraints.bytes_).number() & kAsksTopology) != 0;
  }
};

/// The first taint of the flavor that keeps the pods away, or null.
[[nodiscard]] inline const Taint* untolerated_taint(const Placement& placement, const ResourceFlavorSpec& flavor) {
  const auto found = std::ranges::find_if(flavor.node_taints, [&](const Taint& taint) {
    const auto covers = [&taint](const Toleration& toleration) { return tolerates(toleration, taint); };
    return (taint.effect == "NoSchedule" || taint.effect == "NoExecute") &&
           std::ranges::none_of(placement.tolerations, covers) && std::ranges::none_of(flavor.tolerations, covers);
  });
  return found == flavor.node_taints.end() ? nullptr : &*found;
}

struct Domain {
  using Key = std::string;
  using Constraints = kube::Constraints;
  using Traits = ResourceFlavorSpec;
  using NamespaceSelector = std::optional<LabelSelector>;  ///< Absent: no namespace. Empty: all.

  /// docs/rules/flavors.md 4.
  [[nodiscard]] static Eligibility judge(const Constraints& constraints, const Traits& flavor) {
    if (detail::ConstraintsAccess::asks_topology(constraints) || !flavor.topology_name.empty()) {
      return Eligibility::kIneligible;
    }
    if (flavor.node_labels.empty() && flavor.node_taints.empty()) return Eligibility::kEligible;
    const Placement placement = constraints.placement();
    if (untolerated_taint(placement, flavor) != nullptr) return Eligibility::kIneligible;
    for (const auto& [key, value] : flavor.node_labels) {
      if (detail::label_of(placement.node_selector, key).value_or(value) != value) return Eligibility::kIneligible;
    }
    return detail::judge_affinity(placement.required_node_affinity, flavor.node_labels);
  }

  /// The label `kubernetes.io/metadata.name` need not be among `labels`.
  [[nodiscard]] static bool admits(const NamespaceSelector& selector, std::string_view name, const Labels& labels) {
    return selector && detail::selects_namespace(*selector, name, labels);
  }
};
static_assert(allot::Domain<Domain>);

}  // namespace allot::kube
