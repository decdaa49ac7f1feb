// Every rule that one object has to pass on its own.
#pragma once

#include <vector>

#include "allot/model/error.hpp"
#include "allot/model/options.hpp"

#include "reader/manifest/decode.hpp"

namespace allot::cli::detail {

[[nodiscard]] std::vector<Error> validate(const Object& object, const Improvements& improvements);

}  // namespace allot::cli::detail
