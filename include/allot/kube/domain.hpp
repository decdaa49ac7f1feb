// The domain of Kubernetes: workloads go by `namespace/name`, and flavors are judged by labels and taints.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/queues.hpp"
#include "allot/kube/api/selectors.hpp"
#include "allot/kube/detail/fingerprint.hpp"
#include "allot/kube/detail/machines.hpp"
#include "allot/model/domain.hpp"
#include "allot/model/topology.hpp"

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
struct Domain;

/// A pod set's placement, and all else in its template that sets shapes apart (docs/rules/cycle.md 6.1). `to_model`
/// makes it. It is packed into one short string, since it is hashed for each workload but judged only for each shape.
class Constraints {
 public:
  // Not defaulted, since g++ 12 then sometimes leaves it undefined at link time.
  Constraints() noexcept {}

  [[nodiscard]] Placement placement() const {
    Labels selector;
    Placement result = read([&](std::string_view key, std::string_view value) { selector.emplace(key, value); });
    result.node_selector = std::move(selector);
    return result;
  }

  friend bool operator==(const Constraints& a, const Constraints& b) { return a.bytes_ == b.bytes_; }
  template <class H>
  friend H AbslHashValue(H state, const Constraints& constraints) {
    return H::combine(std::move(state), constraints.bytes_);
  }

 private:
  friend detail::ConstraintsAccess;
  friend Domain;

  // The node selector, which is all that most have, goes to `visit(key, value)` and is not copied.
  template <class Visit>
  [[nodiscard]] Placement read(const Visit& visit) const {
    detail::ByteReader bytes(bytes_);
    const std::uint64_t parts = bytes.number();
    Placement result{.topology = (parts & detail::kAsksTopology) != 0};
    if ((parts & detail::kHasPlacement) == 0) return result;
    bytes.labels(visit);
    bytes(result.tolerations, result.required_node_affinity);
    return result;
  }

  std::string bytes_;
};

struct detail::ConstraintsAccess {
  static std::string& bytes(Constraints& constraints) { return constraints.bytes_; }
};

/// The first taint of the flavor that keeps the pods away, or null.
[[nodiscard]] inline const Taint* untolerated_taint(const Placement& placement, const ResourceFlavorSpec& flavor) {
  const auto found = std::ranges::find_if(flavor.node_taints, [&](const Taint& taint) {
    const auto covers = [&taint](const Toleration& toleration) { return tolerates(toleration, taint); };
    return detail::repels(taint) && std::ranges::none_of(placement.tolerations, covers) &&
           std::ranges::none_of(flavor.tolerations, covers);
  });
  return found == flavor.node_taints.end() ? nullptr : &*found;
}

struct Domain {
  using Key = std::string;
  using Constraints = kube::Constraints;
  using Traits = ResourceFlavorSpec;
  using NamespaceSelector = std::optional<LabelSelector>;  ///< Absent: no namespace. Empty: all.
  using MachineFilter = Placement;

  /// docs/rules/flavors.md 4.
  [[nodiscard]] static Eligibility judge(const Constraints& constraints, const Traits& flavor) {
    if (flavor.node_labels.empty() && flavor.node_taints.empty()) return Eligibility::kEligible;
    bool contradicts = false;
    const Placement placement = constraints.read([&](std::string_view key, std::string_view value) {
      contradicts |= detail::label_of(flavor.node_labels, key).value_or(value) != value;
    });
    if (contradicts || untolerated_taint(placement, flavor) != nullptr) return Eligibility::kIneligible;
    return detail::judge_affinity(placement.required_node_affinity, flavor.node_labels);
  }

  /// docs/rules/topology.md 3.1. Absent if the affinity is malformed, or an update contradicts the pod or another.
  [[nodiscard]] static std::optional<Placement> machine_filter(const Constraints& constraints, const Traits& flavor,
                                                               std::span<const allot::PodSetUpdate> updates) {
    Placement filter = constraints.placement();
    filter.topology = false;
    filter.tolerations.insert(filter.tolerations.end(), flavor.tolerations.begin(), flavor.tolerations.end());
    for (const allot::PodSetUpdate& update : updates) {
      detail::ByteReader more(update.more);
      if (more.number() != 0 || detail::contradicts(update.machine_labels, filter.node_selector)) return std::nullopt;
      filter.node_selector.insert(update.machine_labels.begin(), update.machine_labels.end());
      std::vector<Toleration> added;
      more(added);
      filter.tolerations.insert(filter.tolerations.end(), added.begin(), added.end());
    }
    for (const NodeSelectorTerm& term : filter.required_node_affinity) {
      if (!std::ranges::all_of(term.match_expressions, detail::well_formed)) return std::nullopt;
    }
    return filter;
  }

  [[nodiscard]] static std::optional<Objection> objection(const Placement& filter, const Machine& machine) {
    for (const auto& [name, value] : machine.taints) {
      const Taint taint = detail::parse_taint(name, value);
      const auto covers = [&](const Toleration& toleration) { return tolerates(toleration, taint); };
      if (std::ranges::none_of(filter.tolerations, covers)) return Objection{Exclusion::kTaint, name};
    }
    for (const auto& [key, value] : filter.node_selector) {
      if (detail::label_of(machine.labels, key) != value) return Objection{Exclusion::kSelector, key};
    }
    const auto holds = [&](const NodeSelectorTerm& term) { return detail::term_holds(term, machine); };
    const auto& terms = filter.required_node_affinity;
    if (terms.empty() || std::ranges::any_of(terms, holds)) return std::nullopt;
    return Objection{Exclusion::kAffinity};
  }

  /// docs/rules/topology.md 10.
  [[nodiscard]] static bool tolerates_for_good(const Placement& filter, std::string_view name, std::string_view value) {
    const Taint taint = detail::parse_taint(name, value);
    return std::ranges::any_of(filter.tolerations, [&](const Toleration& each) {
      return !each.toleration_seconds && each.op != "Lt" && each.op != "Gt" && tolerates(each, taint);
    });
  }

  /// The label `kubernetes.io/metadata.name` need not be among `labels`.
  [[nodiscard]] static bool admits(const NamespaceSelector& selector, std::string_view name, const Labels& labels) {
    return selector && detail::selects_namespace(*selector, name, labels);
  }
};
static_assert(allot::Domain<Domain>);

}  // namespace allot::kube
