// The inputs that a path on the command line stands for.
#pragma once

#include <functional>
#include <string>

#include "reader/text/diagnostics.hpp"
#include "reader/text/input.hpp"

namespace allot::cli::detail {

/// A file, `-`, or the YAML and JSON files in and below a folder, in the byte order of their paths. Names that begin
/// with a dot are passed over. What cannot be opened is reported.
void for_each_input(const std::string& path, Diagnostics& diagnostics, const std::function<void(Input)>& read);

}  // namespace allot::cli::detail
