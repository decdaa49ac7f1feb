// Kueue's configuration in the words of what installs Kueue.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reader/jobs/gates.hpp"
#include "reader/manifest/field.hpp"

namespace allot::cli::detail {

/// The scalar that holds it among the values of Kueue's chart. They may be those of a subchart, or stand in an object
/// such as a HelmRelease.
[[nodiscard]] Node find_in_helm_values(Node document);

/// The feature gates among the same values.
[[nodiscard]] std::vector<GateSetting> gates_in_helm_values(const Field& document);

/// The feature gates in the arguments of a Deployment, if it is Kueue's own.
[[nodiscard]] std::vector<GateSetting> gates_in_arguments(const Field& deployment);

/// The Configuration that OpenShift's operator writes for its `Kueue` object, as text. Nothing for any other object.
[[nodiscard]] std::optional<std::string> from_openshift(const Field& object);

}  // namespace allot::cli::detail
