// The inputs that a path on the command line stands for.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reader/text/diagnostics.hpp"
#include "reader/text/input.hpp"

namespace allot::cli::detail {

[[nodiscard]] bool is_folder(const std::string& path);

/// The YAML and JSON files in and below a folder, in the byte order of their paths. Names that begin with a dot are
/// passed over. Throws `ReadError`.
[[nodiscard]] std::vector<std::string> files_below(const std::string& folder);

/// A file, `-`, or the files below a folder. What cannot be opened is reported.
void for_each_input(const std::string& path, Diagnostics& diagnostics, const std::function<void(Input)>& read);

}  // namespace allot::cli::detail
