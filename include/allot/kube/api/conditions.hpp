// The state of a Workload, as its conditions and annotations tell it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/names.hpp"
#include "allot/kube/workload.hpp"

namespace allot::kube {

/// An admission without a `QuotaReserved` condition counts, as in a manifest that was written by hand.
[[nodiscard]] inline bool has_reservation(const Workload& workload) {
  const Condition* reserved = find_condition(workload.status.conditions, "QuotaReserved");
  return workload.status.admission && (reserved == nullptr || reserved->status == ConditionStatus::kTrue);
}

[[nodiscard]] inline bool is_admitted(const Workload& workload) {
  return true_condition(workload.status.conditions, "Admitted") != nullptr;
}

[[nodiscard]] inline bool is_evicted(const Workload& workload) {
  return true_condition(workload.status.conditions, "Evicted") != nullptr;
}

[[nodiscard]] inline bool is_finished(const Workload& workload) {
  return true_condition(workload.status.conditions, "Finished") != nullptr;
}

/// For the metadata of a job or of a Workload.
[[nodiscard]] inline bool is_elastic(const ObjectMeta& metadata) {
  return value_of(metadata.annotations, kElasticAnnotation) == "true";
}

/// Adds or changes a condition. Its time changes only with its status, and its message goes with its reason.
inline Condition& set_condition(std::vector<Condition>& conditions, std::string_view type, bool value,
                                std::string_view reason, Time now) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  const ConditionStatus status = value ? ConditionStatus::kTrue : ConditionStatus::kFalse;
  if (found == conditions.end()) {
    return conditions.emplace_back(Condition{std::string(type), status, std::string(reason), now});
  }
  if (found->status != status) found->last_transition_time = now;
  if (found->status != status || found->reason != reason) found->message.clear();
  found->status = status;
  found->reason = reason;
  return *found;
}

namespace detail {

[[nodiscard]] inline bool is_replacement(const Workload& workload) {
  return workload.metadata.annotations.contains(kReplacementForAnnotation);
}

[[nodiscard]] inline std::int32_t clamp32(std::int64_t value) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max()));
}

/// The item of that name, or null.
template <class Items>
[[nodiscard]] auto* named(Items& items, std::string_view name) {
  const auto found = std::ranges::find_if(items, [name](const auto& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

}  // namespace detail
}  // namespace allot::kube
