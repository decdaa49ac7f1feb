// Kueue's feature gates, wherever they are set: docs/rules/job-types.md 12.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "allot/kube/api/configuration.hpp"

#include "reader/manifest/field.hpp"

namespace allot::cli {

/// For a gate that `check_gates` has handed over. Call it last: a gate can undo other settings.
void flip_gate(std::string_view gate, kube::Configuration& configuration);

namespace detail {

struct GateSetting {
  Field place;
  std::string name;
  bool enabled;
};

[[nodiscard]] bool is_gate(std::string_view name);

/// Offers `take` each gate that is not at its default and can be obeyed. Warns of those that it turns down, and of
/// all others that change decisions.
void check_gates(std::span<const GateSetting> settings, const std::function<bool(std::string_view)>& take);

}  // namespace detail
}  // namespace allot::cli
