// The phrases that explanations are made of.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <absl/strings/str_format.h>

#include "commands/explain/report/report.hpp"
#include "output/format.hpp"
#include "output/names.hpp"

namespace allot::cli::explaining {

using absl::StrFormat;

/// `a, b and c`. Of more than a few, or of `total` if that is more: `a, b, c and 7 more`.
[[nodiscard]] std::string listed(const std::vector<std::string>& items, std::size_t total = 0);

/// `16 cpu`.
[[nodiscard]] std::string amount_of(std::string_view resource, Amount amount);
/// `16 cpu and 2 gpu on flavor a, 1 disk on flavor b`.
[[nodiscard]] std::string amounts_of(const std::vector<Charge>& charges);

[[nodiscard]] std::vector<std::string> names_of(const std::vector<ObjectName>& objects);

/// As `--improve` takes it.
[[nodiscard]] std::string switch_word(std::string field);

[[nodiscard]] std::string selector_words(const kube::LabelSelector& selector);

/// `4 pods`, or `2 of its 4 pods`.
[[nodiscard]] std::string size_of(const Admission& admission, const Workload<Kube>& workload);
/// `flavor a`, `flavors a and b`, or `no flavor`.
[[nodiscard]] std::string flavors_of(const Admission& admission);

/// The LocalQueue whose name is a slip away from the one that the workload asks for. Empty if there is none.
[[nodiscard]] std::string local_queue_meant(const ExplainReport& report);

/// `its pods were not ready in time (PodsReadyTimeout)`.
[[nodiscard]] std::string eviction_words(const Eviction& eviction);
/// The names of the checks that are in one of the two states.
[[nodiscard]] std::vector<std::string> checks_in(const Status& status, CheckState state, CheckState other);

}  // namespace allot::cli::explaining
