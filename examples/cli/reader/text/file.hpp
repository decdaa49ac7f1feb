// The bytes of a file or of standard input, through zlib.
#pragma once

#include <string>

#include "reader/text/input.hpp"

namespace allot::cli::detail {

inline constexpr const char* kTooLarge = "is larger than the limit of 2 GiB for one input; split it up";

/// Undoes gzip. A file that is past the limit is refused here, before anything is parsed. `name` is for messages.
[[nodiscard]] Input::Read open_file(const std::string& path, const std::string& name);

}  // namespace allot::cli::detail
