// The model's objects, policies and reasons in Kubernetes' words.
#pragma once

#include <string>
#include <string_view>

#include "allot/analysis/reason_words.hpp"
#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/model/cohort_tree.hpp"

#include "output/json_writer.hpp"

namespace allot::cli {

[[nodiscard]] std::string_view kind_word(ObjectKind kind);
/// `ClusterQueue team`, `LocalQueue default/main`.
[[nodiscard]] std::string name_of(const ObjectName& object);
/// `kind`, `name` and, if it has one, `namespace`.
void write_name(JsonWriter& json, const ObjectName& object);

[[nodiscard]] std::string_view policy_word(PreemptionPolicy policy);

[[nodiscard]] std::string selector_text(const kube::Requirement& rule);
[[nodiscard]] std::string taint_text(const kube::Taint& taint);

/// `it is stopped (Stopped)`: Kueue's code never stands alone.
template <class Reason>
[[nodiscard]] std::string in_words(Reason reason) {
  return std::string(words_for(reason).meaning).append(" (").append(to_string(reason)).append(")");
}

/// `it is stopped (Stopped); set its stopPolicy to None`.
template <class Reason>
[[nodiscard]] std::string with_way_out(Reason reason) {
  const std::string_view way_out = words_for(reason).way_out;
  return in_words(reason).append(way_out.empty() ? "" : "; ").append(way_out);
}

}  // namespace allot::cli
