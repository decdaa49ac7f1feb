// A batch of changes, as a Kueue sees it that has features switched off.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "allot/kube/cluster/change.hpp"
#include "allot/kube/jobs/gates.hpp"
#include "allot/kube/object.hpp"

namespace allot::kube::detail {

/// Empty if all gates are at their defaults. A Configuration among the changes overrules `gates`.
template <class = void>
[[nodiscard]] std::vector<Change> gated_changes(std::span<const Change> changes, FeatureGates gates) {
  for (const Change& change : changes) {
    if (change.object.index() != kIndexOf<Configuration>) continue;
    gates = change.erased ? FeatureGates() : change.object.as<Configuration>().gates;
  }
  if (gates == FeatureGates()) return {};
  std::vector<Change> gated(changes.begin(), changes.end());
  for (Change& change : gated) {
    Object object = change.object.unpack();
    std::visit(
        [&gates](auto& typed) {
          if constexpr (requires { kube::obey_gates(typed, gates); }) kube::obey_gates(typed, gates);
        },
        object);
    change.object = PackedObject(object);
  }
  return gated;
}

}  // namespace allot::kube::detail
