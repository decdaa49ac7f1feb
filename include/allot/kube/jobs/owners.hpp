// Chains of owners, which count once: docs/rules/job-types.md 2.
//
// `owners` holds the metadata of the objects above a job, as `owners_of` gives it. Others may be among them.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/job_kinds.hpp"
#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/names.hpp"
#include "allot/kube/catalog.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::size_t kMaxOwnerSteps = 10;

[[nodiscard]] inline bool is_listed(std::string_view api_version, std::string_view kind, const Catalog& catalog) {
  const std::string_view group = group_of(api_version);
  return std::ranges::any_of(catalog.configuration().job_kinds, [&](std::string_view entry) {
    return entry.size() == group.size() + 1 + kind.size() && entry.ends_with(kind) && entry.starts_with(group) &&
           entry[group.size()] == '/';
  });
}

[[nodiscard]] inline bool asks_for_queue(const ObjectMeta& job, const Catalog& catalog) {
  return catalog.configuration().manage_jobs_without_queue_name || !value_of(job.labels, kQueueNameLabel).empty();
}

/// The object's controller, if a walk goes on through its kind.
[[nodiscard]] inline const OwnerReference* next_owner(const ObjectMeta& metadata, const Catalog& catalog) {
  const OwnerReference* owner = controller_of(metadata);
  if (owner == nullptr) return nullptr;
  const JobKind* kind = find_job_kind(owner->api_version, owner->kind);
  const bool known = kind != nullptr && (!kind->framework.empty() || kind->style == JobStyle::kOwner);
  return known || is_listed(owner->api_version, owner->kind, catalog) ? owner : nullptr;
}

/// Calls `visit(reference, metadata)` for each ancestor, upwards. Returns the reference that it could not follow.
template <class Visit>
const OwnerReference* walk_owners(const ObjectMeta& job, const Catalog& catalog, std::span<const ObjectMeta> owners,
                                  Visit visit) {
  const ObjectMeta* reached = &job;
  for (std::size_t steps = 0; steps < kMaxOwnerSteps; ++steps) {
    const OwnerReference* owner = next_owner(*reached, catalog);
    if (owner == nullptr) break;
    // Objects of different kinds may share a name and, if written by hand, have no UID.
    const auto next = std::ranges::find_if(owners, [&](const ObjectMeta& other) {
      return &other != reached && other.name == owner->name && other.uid == owner->uid && other.ns == job.ns;
    });
    if (next == owners.end()) return owner;
    reached = &*next;
    visit(*owner, *reached);
  }
  return nullptr;
}

}  // namespace detail

/// The ancestors of an object, nearest first. `find` gives the object of that kind and name in its namespace, or null.
template <std::invocable<const OwnerReference&> Find>
[[nodiscard]] std::vector<ObjectMeta> owners_of(const ObjectMeta& job, const Catalog& catalog, Find find) {
  std::vector<ObjectMeta> owners;
  while (owners.size() < detail::kMaxOwnerSteps) {
    const OwnerReference* owner = detail::next_owner(owners.empty() ? job : owners.back(), catalog);
    if (owner == nullptr) break;
    const auto found = find(*owner);
    if (!found || found->uid != owner->uid) break;
    owners.push_back(*found);
  }
  return owners;
}

/// The topmost job above this one that is queued, or null. Its Workload stands for both.
[[nodiscard]] inline const ObjectMeta* managed_ancestor(const ObjectMeta& job, const Catalog& catalog,
                                                        std::span<const ObjectMeta> owners) {
  const ObjectMeta* managed = nullptr;
  detail::walk_owners(job, catalog, owners, [&](const OwnerReference& owner, const ObjectMeta& metadata) {
    if (detail::is_listed(owner.api_version, owner.kind, catalog) && detail::asks_for_queue(metadata, catalog)) {
      managed = &metadata;
    }
  });
  return managed;
}

/// The reference at which the chain breaks off, as `owners` lacks its object. Null if the chain is whole.
[[nodiscard]] inline const OwnerReference* missing_owner(const ObjectMeta& job, const Catalog& catalog,
                                                         std::span<const ObjectMeta> owners) {
  return detail::walk_owners(job, catalog, owners, [](const auto& /*owner*/, const auto& /*metadata*/) {});
}

/// The name by which people know the job: its topmost owner's, or else its own. `owners` is from `owners_of`.
[[nodiscard]] inline std::string top_owner_name(const ObjectMeta& job, std::span<const ObjectMeta> owners) {
  const ObjectMeta& top = owners.empty() ? job : owners.back();
  const OwnerReference* above = controller_of(top);
  const JobKind* kind = above == nullptr ? nullptr : find_job_kind(above->api_version, above->kind);
  if (kind == nullptr) return top.name;
  if (kind->style != JobStyle::kOwner) return kind->framework.empty() ? top.name : above->name;
  // Dumps often lack the ReplicaSets. A Deployment names its own after itself and this label.
  const std::string hash = std::string("-").append(value_of(top.labels, "pod-template-hash"));
  return above->name.substr(0, above->name.size() - (above->name.ends_with(hash) ? hash.size() : 0));
}

}  // namespace allot::kube
