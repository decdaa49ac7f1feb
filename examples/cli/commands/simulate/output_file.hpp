// A file that takes the place of an earlier one only when it is whole. The errors continue the file's name.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>

#include "allot/model/error.hpp"

namespace allot::cli {

/// Whether `save_file` could write there. It leaves nothing behind.
[[nodiscard]] Result<> try_saving(const std::string& path);

[[nodiscard]] Result<> save_file(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace allot::cli
