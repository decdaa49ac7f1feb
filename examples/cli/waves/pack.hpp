// Objects as bytes. A dump's objects cannot be converted until all of the input is known, since a Configuration or a
// LimitRange may come last, and as structs they would take several times the size of the file.
#pragma once

#include <string>
#include <string_view>

#include "reader/decode.hpp"

namespace allot::cli {

/// Of any kind but Configuration. The bytes mean nothing outside this process.
[[nodiscard]] std::string pack(const Object& object);
[[nodiscard]] Object unpack(std::string_view bytes);

}  // namespace allot::cli
