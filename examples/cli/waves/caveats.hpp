// The caveats of a run, in the command's output and exit status.
#pragma once

#include <iosfwd>
#include <span>

#include "command.hpp"
#include "output/json_writer.hpp"
#include "waves/caveat.hpp"

namespace allot::cli {

/// A line for each that standard error does not have, up to three of one code. Returns whether there was any.
bool print_caveats(std::span<const Caveat> caveats, std::ostream& out);

/// The fields `complete` and `caveats`.
void write_caveats(JsonWriter& json, std::span<const Caveat> caveats);

/// `status`, or `kIncomplete` in place of `kDone` if the answer is.
[[nodiscard]] Exit exit_status(std::span<const Caveat> caveats, Exit status);

}  // namespace allot::cli
