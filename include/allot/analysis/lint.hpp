// What is valid, but will not do what was meant.
#pragma once

#include <optional>
#include <vector>

#include "allot/analysis/detail/lint/fit.hpp"
#include "allot/analysis/detail/lint/tree.hpp"
#include "allot/analysis/lint_finding.hpp"

namespace allot {

/// The findings about a configuration: cohorts first, then queues, each by name. Usage plays no part.
template <Domain D>
[[nodiscard]] std::vector<LintFinding> lint(const State<D>& state, const LintOptions& options = {}) {
  return detail::TreeLinter<D>(state, options).run();
}

/// Why the workload could not be admitted to `workload.queue` even at its least size and with nothing else running.
/// The finding's object is that queue, and its path is within the workload. There is none if the queue is missing or
/// inactive, and the absence of one is no promise that the workload fits.
template <Domain D>
[[nodiscard]] std::optional<LintFinding> lint(const State<D>& state, const Workload<D>& workload,
                                              const LintOptions& options = {}) {
  const std::optional<Node> queue = state.queue(workload.queue);
  if (!queue || queue->inactive() || queue->under_cycle()) return std::nullopt;
  return detail::FitLinter<D>(state, *queue, workload, options).run();
}

}  // namespace allot
