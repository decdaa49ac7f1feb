// Objects of kinds that are not read, but that may still matter to the answer.
#pragma once

#include <string_view>

#include "reader/manifest/field.hpp"

namespace allot::cli::detail {

/// Warns of a kind or API group that is nearly one of ours, of a job that Kueue would queue, and of feature gates in
/// the arguments of Kueue's own Deployment.
void check_foreign(const Field& object, std::string_view kind, std::string_view api_version);

}  // namespace allot::cli::detail
