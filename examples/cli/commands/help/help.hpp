// The commands that tell about the command itself.
#pragma once

#include <vector>

#include "flags.hpp"

namespace allot::cli {

/// `allot improvements`: what `--improve` takes.
[[nodiscard]] Command improvements_command();

/// `allot completion bash|zsh`: a script that completes the flags of `commands()`.
[[nodiscard]] Command completion_command(std::vector<Command> (*commands)());

}  // namespace allot::cli
