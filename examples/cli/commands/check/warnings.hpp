// The warnings that only `allot check` gives.
#pragma once

#include "reader/text/diagnostics.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {

namespace code {
inline constexpr const char* kNoNamespace = "namespace-not-selected";
inline constexpr const char* kDrift = "managed-by-drift";
inline constexpr const char* kQuotaAboveNodes = "quota-above-nodes";
inline constexpr const char* kNodesNotCounted = "nodes-not-counted";
}  // namespace code

/// The library's lint rules with their lines, and the rules that concern Kubernetes alone. All waves must be applied.
void add_warnings(const WaveRunner& runner, Diagnostics& diagnostics);

/// Those of them that compare quota with the nodes. There are none if the input has no Node.
void check_capacity(const WaveRunner& runner, Diagnostics& diagnostics);

}  // namespace allot::cli
