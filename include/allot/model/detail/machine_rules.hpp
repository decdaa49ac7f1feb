// How a domain judges machines, or the rules for one that says nothing of them.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "allot/model/domain.hpp"
#include "allot/model/topology.hpp"
#include "allot/model/workload.hpp"

namespace allot::detail {

/// Only admission checks select machines, and every taint keeps everybody away.
template <class D>
struct MachineRules {
  using MachineFilter = Labels;

  static std::optional<Labels> machine_filter(const typename D::Constraints& /*constraints*/,
                                              const typename D::Traits& /*flavor*/,
                                              std::span<const PodSetUpdate> updates) {
    Labels wanted;
    for (const PodSetUpdate& update : updates) {
      for (const auto& label : update.machine_labels) {
        if (wanted.insert(label).first->second != label.second) return std::nullopt;
      }
    }
    return wanted;
  }

  static std::optional<Objection> objection(const Labels& wanted, const Machine& machine) {
    if (!machine.taints.empty()) return Objection{Exclusion::kTaint, machine.taints.begin()->first};
    for (const auto& [key, value] : wanted) {
      const auto found = machine.labels.find(key);
      if (found == machine.labels.end() || found->second != value) return Objection{Exclusion::kSelector, key};
    }
    return std::nullopt;
  }

  static bool tolerates_for_good(const Labels& /*wanted*/, std::string_view /*taint*/, std::string_view /*value*/) {
    return false;
  }
};

template <class D>
  requires requires { typename D::MachineFilter; }
struct MachineRules<D> : D {};

template <Domain D>
[[nodiscard]] const std::vector<ResourceAmount>& machine_requests(const PodSet<D>& pod_set) {
  return pod_set.footprint ? *pod_set.footprint : pod_set.requests;
}

/// Whether a machine suits a pod set that has no constraints, as most have none.
template <Domain D>
[[nodiscard]] bool open_to_all(const Machine& machine) {
  return !MachineRules<D>::objection({}, machine);
}

}  // namespace allot::detail
