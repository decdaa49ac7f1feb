// Lengths of time on the command line.
#pragma once

#include <optional>
#include <string>

#include "flags.hpp"

namespace allot::cli {

/// `600`, `10m`, `1h30m` or `2d4h`, rounded up to seconds. Nothing if it is none of these, or negative.
[[nodiscard]] std::optional<Seconds> parse_length_of_time(const std::string& text);

[[nodiscard]] Flag duration_flag(std::string names, std::string help, Seconds& target);

}  // namespace allot::cli
