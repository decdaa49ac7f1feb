// The phrases that explanations are made of.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <absl/strings/str_format.h>

#include "commands/explain/report.hpp"
#include "output/format.hpp"

namespace allot::cli::explaining {

using absl::StrFormat;

/// `a, b and c`. Of more than a few, or of `total` if that is more: `a, b, c and 7 more`.
[[nodiscard]] std::string listed(const std::vector<std::string>& items, std::size_t total = 0);

/// `16 cpu`.
[[nodiscard]] std::string amount_of(std::string_view resource, Amount amount);
/// `16 cpu and 2 gpu on flavor a, 1 disk on flavor b`.
[[nodiscard]] std::string amounts_of(const std::vector<Charge>& charges);

[[nodiscard]] std::string_view kind_word(ObjectKind kind);
/// `ClusterQueue team`, `LocalQueue default/main`.
[[nodiscard]] std::string name_of(const ObjectName& object);
[[nodiscard]] std::vector<std::string> names_of(const std::vector<ObjectName>& objects);

[[nodiscard]] std::string_view policy_word(PreemptionPolicy policy);
/// As `--improve` takes it.
[[nodiscard]] std::string switch_word(std::string field);

[[nodiscard]] std::string selector_text(const kube::Requirement& rule);
[[nodiscard]] std::string selector_text(const kube::LabelSelector& selector);
[[nodiscard]] std::string taint_text(const kube::Taint& taint);

/// `4 pods`, or `2 of its 4 pods`.
[[nodiscard]] std::string size_of(const Admission& admission, const KubeWorkload& workload);
/// `flavor a`, `flavors a and b`, or `no flavor`.
[[nodiscard]] std::string flavors_of(const Admission& admission);

/// The LocalQueue whose name is a slip away from the one that the workload asks for. Empty if there is none.
[[nodiscard]] std::string local_queue_meant(const ExplainReport& report);

[[nodiscard]] std::vector<std::string> keys_of(const std::vector<Victim<Kube>>& victims);
/// The names of the checks that are in one of the two states.
[[nodiscard]] std::vector<std::string> checks_in(const Status& status, CheckState state, CheckState other);

}  // namespace allot::cli::explaining
