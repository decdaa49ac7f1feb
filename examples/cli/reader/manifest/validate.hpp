// Every rule that one object has to pass on its own.
#pragma once

#include <vector>

#include "allot/model/error.hpp"
#include "allot/model/options.hpp"

#include "reader/manifest/decode.hpp"

namespace allot::cli::detail {

[[nodiscard]] std::vector<Error> validate(const Object& object, const Improvements& improvements);

/// The API server's rules for the pods of a Pod, Deployment, StatefulSet or CronJob. Those of a Job are in `validate`.
[[nodiscard]] std::vector<Error> validate_pods(const Object& object);

}  // namespace allot::cli::detail
