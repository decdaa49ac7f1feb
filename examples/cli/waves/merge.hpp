// What `kubectl apply` makes of a manifest, when the object exists.
#pragma once

#include "waves/input_object.hpp"

namespace allot::cli {

/// Fields that the manifest has are set. Of the others, only those that the last applied manifest had are removed, so
/// what a patch or a controller has set stays. Requires `manifest.earlier`, and a `live` of the same kind.
[[nodiscard]] kube::Object merge_applied(const InputObject& manifest, const kube::Object& live);

}  // namespace allot::cli
