// The warnings that only `allot check` gives.
#pragma once

#include "reader/text/diagnostics.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {

namespace code {
inline constexpr const char* kNoNamespace = "namespace-not-selected";
inline constexpr const char* kDrift = "managed-by-drift";
}  // namespace code

/// The library's lint rules with their lines, and the rules that concern Kubernetes alone. All waves must be applied.
void add_warnings(const WaveRunner& runner, Diagnostics& diagnostics);

}  // namespace allot::cli
