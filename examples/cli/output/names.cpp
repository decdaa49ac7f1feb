#include "output/names.hpp"

#include <array>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

namespace allot::cli {

std::string_view kind_word(ObjectKind kind) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"ResourceFlavor", "Cohort", "ClusterQueue", "AdmissionCheck", "LocalQueue",
                                       "Namespace", "WorkloadPriorityClass", "Topology"});
  return kWords.at(static_cast<std::size_t>(kind));
}

std::string name_of(const ObjectName& object) {
  return absl::StrFormat("%s %s%s%s", kind_word(object.kind), object.ns, object.ns.empty() ? "" : "/", object.name);
}

void write_name(JsonWriter& json, const ObjectName& object) {
  json.field("kind", kind_word(object.kind)).field("name", object.name).field_unless_empty("namespace", object.ns);
}

std::string_view policy_word(PreemptionPolicy policy) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"Never", "LowerPriority", "LowerOrNewerEqualPriority", "Any"});
  return kWords.at(static_cast<std::size_t>(policy));
}

std::string selector_text(const kube::Requirement& rule) {
  if (rule.values.empty()) return absl::StrFormat("%s %s", rule.key, rule.op);
  return absl::StrFormat("%s %s (%s)", rule.key, rule.op, absl::StrJoin(rule.values, ", "));
}

std::string taint_text(const kube::Taint& taint) {
  return absl::StrFormat("%s%s%s:%s", taint.key, taint.value.empty() ? "" : "=", taint.value, taint.effect);
}

}  // namespace allot::cli
