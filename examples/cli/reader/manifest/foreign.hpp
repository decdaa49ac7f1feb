// Objects of kinds that are not read, but that may still matter to the answer.
#pragma once

#include <string_view>

#include "reader/manifest/field.hpp"
#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {

/// Warns of a kind or API group that is nearly one of ours, and of an object that Kueue would queue.
void check_foreign(const Field& object, std::string_view kind, std::string_view api_version);

/// Whether it is of a kind that any application has, such as a Deployment, and says nothing of Kueue.
[[nodiscard]] bool is_bystander(const Kind& kind, Node object);

}  // namespace allot::cli::detail
