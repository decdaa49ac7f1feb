// Bytes into UTF-8, through ICU.
#pragma once

#include <string>

#include "reader/text/input.hpp"

namespace allot::cli::detail {

/// Converts from the encoding that a byte order mark names, and drops the mark. Other bytes pass as they are, so that
/// a parser can name the line of one that is wrong. `source` gives all that it is asked for, until it ends.
[[nodiscard]] Input::Read as_utf8(std::string name, Input::Read source);

}  // namespace allot::cli::detail
