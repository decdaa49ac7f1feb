// Pods that share one Workload, and what an eviction does to a pod: docs/rules/job-types.md 4.2 and 10.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/kube/catalog.hpp"
#include "allot/kube/detail/fingerprint.hpp"
#include "allot/kube/detail/sha1.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/make_workload.hpp"

namespace allot::kube {

/// The pods of one group that `is_managed` holds for, in any order. There is at least one.
using PodGroup = std::span<const AnyJob* const>;

/// The name of the group that a pod is in, which is also that of their Workload. Empty for any other job.
[[nodiscard]] inline std::string_view group_name(const AnyJob& job) {
  return job.pod ? detail::annotation_or_label(job.metadata, kPodGroupNameLabel) : std::string_view();
}

enum class AfterEviction : std::uint8_t {
  kRequeues = 0,
  kFinishes = 1,    ///< A plain pod is deleted, and its Workload finishes with `OwnerNotFound`.
  kIsReplaced = 2,  ///< The same, but its controller makes another, which queues as a newcomer.
  kAwaitsPods = 3,  ///< A group's pods are deleted, and its Workload is not queued until someone makes new ones.
};

[[nodiscard]] inline AfterEviction after_eviction(const AnyJob& job) {
  using enum AfterEviction;
  if (!job.pod) return kRequeues;
  const bool remade = controller_of(job.metadata) != nullptr;
  if (group_name(job).empty()) return remade ? kIsReplaced : kFinishes;
  return remade ? kRequeues : kAwaitsPods;
}

namespace detail {

[[nodiscard]] inline std::int64_t group_size(const AnyJob& pod) {
  return parse_integer(value_of(pod.metadata.annotations, kPodGroupCountAnnotation)).value_or(0);
}

[[nodiscard]] inline bool says(const AnyJob& pod, std::string_view annotation, std::string_view value) {
  return value_of(pod.metadata.annotations, annotation) == value;
}

[[nodiscard]] inline bool admits_fast(const AnyJob& pod) {
  return says(pod, "kueue.x-k8s.io/pod-group-fast-admission", "true");
}

[[nodiscard]] inline bool is_usable(const AnyJob& pod) {
  return pod.pod->phase != "Failed" && !(pod.metadata.deletion_timestamp && pod.pod->node_name.empty());
}

[[nodiscard]] inline const std::string& pod_name(const AnyJob* pod) { return pod->metadata.name; }

/// Kueue's digest is of fields that are opaque here. Without it, pods get the same roles under other names.
[[nodiscard]] inline std::string role_of(const AnyJob& pod) {
  const std::string_view role = value_of(pod.metadata.annotations, kRoleHashAnnotation);
  if (!role.empty()) return std::string(role);
  const PodSet bare{.pod_template = pod.pod_sets.front().pod_template};
  std::string bytes;
  write_fingerprint(bare, PodView(bare.pod_template.spec, nullptr, Catalog()), bytes);
  return sha1_prefix(std::move(bytes), 8);
}

/// The usable pods, without the surplus, by name.
[[nodiscard]] inline std::vector<const AnyJob*> members_of(PodGroup pods, std::int64_t total) {
  std::vector<const AnyJob*> members(pods.begin(), pods.end());
  std::erase_if(members, [](const AnyJob* pod) { return !is_usable(*pod); });
  if (std::ssize(members) > total) {
    std::ranges::sort(members, {}, [](const AnyJob* pod) {
      return std::tie(pod->suspended, pod->metadata.creation_timestamp, pod->metadata.name);
    });
    members.resize(static_cast<std::size_t>(std::max<std::int64_t>(total, 0)));
  }
  std::ranges::sort(members, {}, pod_name);
  return members;
}

inline Result<> check_agreement(PodGroup pods, const AnyJob& first) {
  for (const AnyJob* pod : pods) {
    if (pod->pod->phase == "Failed") continue;
    const bool same_queue =
        value_of(pod->metadata.labels, kQueueNameLabel) == value_of(first.metadata.labels, kQueueNameLabel);
    if (same_queue && group_size(*pod) == group_size(first)) continue;
    return Error{ErrorCode::kInvalid,
                 same_queue ? Path("metadata.annotations")[kPodGroupCountAnnotation].text()
                            : Path("metadata.labels")[kQueueNameLabel].text(),
                 concat("differs between the pods ", quote(first.metadata.name), " and ", quote(pod->metadata.name),
                        "; expected the same in all pods of the group")};
  }
  return {};
}

}  // namespace detail

/// The Workload of a group. Fails with `kNotFound` while pods or the priority class are missing. `validate` the result.
[[nodiscard]] inline Result<Workload> make_group_workload(PodGroup pods, const Catalog& catalog) {
  const AnyJob& first = **std::ranges::min_element(pods, {}, [](const AnyJob* pod) {
    return std::pair(!detail::is_usable(*pod), std::string_view(pod->metadata.name));
  });
  if (const Result<> agreed = detail::check_agreement(pods, first); !agreed) return agreed.error();
  const std::int64_t total = detail::group_size(first);
  const bool fast = detail::admits_fast(first);
  const std::vector<const AnyJob*> members = detail::members_of(pods, total);
  if (members.empty() || (!fast && std::ssize(members) < total)) {
    return Error{ErrorCode::kNotFound, detail::Path("metadata.annotations")[kPodGroupCountAnnotation].text(),
                 detail::concat("is ", total, ", but the group has ", members.size(),
                                members.size() == 1 ? " pod" : " pods", "; expected the others")};
  }
  Workload workload{.metadata = {.name = std::string(group_name(first))}};
  std::map<std::string, PodSet> roles;
  for (const AnyJob* pod : members) {
    workload.metadata.owner_references.push_back({pod->api_version, pod->kind, pod->metadata.name, pod->metadata.uid});
    if (fast && !roles.empty()) continue;
    const auto [role, is_new] = roles.try_emplace(detail::role_of(*pod));
    if (is_new) role->second = std::move(detail::pod_sets_of(*pod, catalog).front());
    role->second.name = detail::lower_case(role->first);
    role->second.count = fast ? detail::clamp32(total) : role->second.count + (is_new ? 0 : 1);
  }
  workload.spec.pod_sets.reserve(roles.size());
  for (auto& role : roles) workload.spec.pod_sets.push_back(std::move(role.second));
  if (const Result<> filled = detail::fill_from(first.metadata, "", catalog, workload); !filled) return filled.error();
  detail::drop(workload.metadata.labels, kJobUidLabel);
  detail::put(workload.metadata.annotations, detail::kGroupWorkloadAnnotation, "true");
  return workload;
}

/// Without `now`, a pod that is being deleted is within its grace period.
[[nodiscard]] inline Progress group_progress(PodGroup pods, std::optional<Time> now = std::nullopt) {
  const AnyJob& first = **std::ranges::min_element(pods, {}, detail::pod_name);
  Progress result{.pods_ready = std::ssize(pods) >= detail::group_size(first)};
  std::map<std::string, std::int32_t> done;
  std::int64_t succeeded = 0;
  bool all_ended = true;
  bool retriable = true;
  for (const AnyJob* pod : pods) {
    const std::string& phase = pod->pod->phase;
    const std::optional<Time>& deleted = pod->metadata.deletion_timestamp;
    result.active |= phase == "Running" && !(deleted && now > deleted);
    result.pods_ready &= pod->progress.pods_ready;
    all_ended &= phase == "Succeeded" || phase == "Failed";
    retriable &= !detail::says(*pod, "kueue.x-k8s.io/retriable-in-group", "false");
    if (phase != "Succeeded") continue;
    ++succeeded;
    ++done[detail::lower_case(detail::role_of(*pod))];
  }
  if (detail::says(first, "kueue.x-k8s.io/pod-group-serving", "true")) return result;
  // Kueue gives this reason even if every pod failed.
  if (succeeded >= detail::group_size(first) || (all_ended && !retriable)) result.finished = FinishReason::kSucceeded;
  result.reclaimable.reserve(done.size());
  for (const auto& [role, count] : done) result.reclaimable.push_back({role, count});
  return result;
}

/// Whether the group's Workload is to have `WaitingForReplacementPods`, as one of its roles lacks usable pods.
[[nodiscard]] inline bool lacks_pods(PodGroup pods, const Workload& workload) {
  std::map<std::string, std::int32_t> usable;
  for (const AnyJob* pod : pods) {
    if (detail::is_usable(*pod)) ++usable[detail::lower_case(detail::role_of(*pod))];
  }
  const bool fast = std::ranges::any_of(pods, [](const AnyJob* pod) { return detail::admits_fast(*pod); });
  return std::ranges::any_of(workload.spec.pod_sets,
                             [&](const PodSet& role) { return usable[role.name] < (fast ? 1 : role.count); });
}

}  // namespace allot::kube
