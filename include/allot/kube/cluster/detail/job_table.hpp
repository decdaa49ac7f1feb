// The jobs of a cluster, and who owns whom.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/cluster/change.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/model/reasons.hpp"

namespace allot::kube::detail {

enum class JobId : std::uint32_t {};

// Two kinds that no object has. Each stands for what one Workload is made from.
inline constexpr std::string_view kPodGroupKind = "pod group";
inline constexpr std::string_view kReplicaKind = "replica";

/// A job, or an owner that is only known by the references to it.
struct JobRecord {
  std::string identity{};  ///< `kind/namespace/name`.
  std::string uid{};
  PackedObject object{};   ///< With its defaults. Empty unless it has been applied.
  std::string workload{};  ///< The key of its workload, or of its newest slice.
  std::vector<JobId> children{};
  std::optional<JobId> parent{};
  Time created{};
  Origin origin = 0;
  std::int32_t slices = 1;
  std::int32_t workloads = 0;  ///< Those that refer to it, finished ones too.
  std::optional<FinishReason> finished{};
  bool exists = false;     ///< It is in the batch at hand, or has been applied.
  bool qualified = false;  ///< As in `Change`.
  bool predicted = false;  ///< Its parent's controller would create it.
  bool runs_remotely = false;

  [[nodiscard]] std::string_view kind() const { return std::string_view(identity).substr(0, identity.find('/')); }
  [[nodiscard]] std::string_view key() const { return std::string_view(identity).substr(kind().size() + 1); }
  [[nodiscard]] std::string_view ns() const { return key().substr(0, key().find('/')); }
  [[nodiscard]] std::string_view name() const { return key().substr(ns().size() + 1); }

  /// For a workload that is made from it. No object's name has a colon.
  [[nodiscard]] std::string workload_key(bool with_kind) const {
    return with_kind ? concat(ns(), "/", lower_case(kind() == kPodGroupKind ? "group" : kind()), ":", name())
                     : std::string(key());
  }
};

/// `name` without a last part of `least` to `most` of the characters that Kubernetes generates. Empty if it has none.
[[nodiscard]] inline std::string_view without_suffix(std::string_view name, std::size_t least, std::size_t most) {
  const std::size_t dash = name.find_last_not_of("bcdfghjklmnpqrstvwxz2456789");
  if (dash == std::string_view::npos || name[dash] != '-') return {};
  const std::size_t size = name.size() - dash - 1;
  return size >= least && size <= most ? name.substr(0, dash) : std::string_view();
}

/// Records stay where they are until a `sweep`.
template <class = void>
class JobTable {
 public:
  /// Kueue follows owners no further.
  static constexpr int kMostOwners = 10;

  JobRecord& operator[](JobId id) { return records_[static_cast<std::size_t>(id)]; }
  const JobRecord& operator[](JobId id) const { return records_[static_cast<std::size_t>(id)]; }

  [[nodiscard]] std::optional<JobId> find(std::string_view kind, std::string_view ns, std::string_view name) const {
    const auto found = index_.find(identity_of(kind, ns, name));
    return found == index_.end() ? std::nullopt : std::optional(found->second);
  }

  JobId find_or_add(std::string_view kind, std::string_view ns, std::string_view name) {
    std::string identity = identity_of(kind, ns, name);
    const auto [place, is_new] = index_.try_emplace(identity);
    if (is_new) place->second = add(std::move(identity));
    return place->second;
  }

  /// Its name is free for another job.
  void forget(JobId id) {
    const auto found = index_.find((*this)[id].identity);
    if (found != index_.end() && found->second == id) index_.erase(found);
  }

  /// It may have lost its last use.
  void suspect(JobId id) { suspects_.push_back(id); }

  /// Frees the records that nothing refers to, so that a cluster which runs for long does not grow.
  void sweep() {
    while (!suspects_.empty()) {
      std::set<JobId> parents;
      for (const JobId id : std::exchange(suspects_, {})) {
        JobRecord& record = (*this)[id];
        if (record.identity.empty() || record.exists || record.workloads > 0 || !record.children.empty()) continue;
        if (record.parent) parents.insert(*record.parent);
        forget(id);
        record = {};
        free_.push_back(id);
      }
      for (const JobId parent : parents) {
        std::erase_if((*this)[parent].children, [this](JobId child) { return (*this)[child].identity.empty(); });
        suspect(parent);
      }
    }
  }

  /// An earlier job of the same name is another owner.
  JobId owner_for(const OwnerReference& reference, std::string_view ns) {
    JobId id = find_or_add(reference.kind, ns, reference.name);
    if (!(*this)[id].uid.empty() && !reference.uid.empty() && (*this)[id].uid != reference.uid) {
      id = add((*this)[id].identity);
    }
    if (!(*this)[id].exists) {
      if (!reference.uid.empty()) (*this)[id].uid = reference.uid;
      guess_deployment(id);
    }
    return id;
  }

  /// A job keeps its first owner. One that would close a cycle is passed over.
  void set_parent(JobId id, JobId parent) {
    const std::vector<JobId> above = ancestors(parent);
    if ((*this)[id].parent || id == parent || std::ranges::find(above, id) != above.end()) return;
    (*this)[id].parent = parent;
    (*this)[parent].children.push_back(id);
  }

  /// Its group outranks a pod's controller.
  void move_under(JobId id, JobId group) {
    const std::optional<JobId> parent = std::exchange((*this)[id].parent, group);
    if (parent == group) return;
    (*this)[group].children.push_back(id);
    if (!parent) return;
    std::erase((*this)[*parent].children, id);
    suspect(*parent);
  }

  /// Nearest first.
  [[nodiscard]] std::vector<JobId> ancestors(JobId id) const {
    std::vector<JobId> result;
    for (auto next = (*this)[id].parent; next && result.size() < kMostOwners; next = (*this)[*next].parent) {
      result.push_back(*next);
    }
    return result;
  }

  /// Parents before their children.
  [[nodiscard]] std::vector<JobId> descendants(JobId id) const {
    std::vector<JobId> result = (*this)[id].children;
    std::size_t next = 0;
    for (int depth = 1; depth < kMostOwners; ++depth) {
      for (const std::size_t end = result.size(); next < end; ++next) {
        const std::vector<JobId>& children = (*this)[result[next]].children;
        result.insert(result.end(), children.begin(), children.end());
      }
    }
    return result;
  }

  [[nodiscard]] JobId top(JobId id) const { return (*this)[id].parent ? ancestors(id).back() : id; }

  /// The metadata of the jobs above it that have been applied, nearest first.
  [[nodiscard]] std::vector<ObjectMeta> owners(JobId id) const {
    std::vector<ObjectMeta> result;
    for (const JobId above : ancestors(id)) {
      const JobRecord& record = (*this)[above];
      if (record.object.empty()) continue;
      result.push_back(record.object.metadata());
      result.back().uid = record.uid;
    }
    return result;
  }

  /// Whether the Workload of a job above it stands for it.
  [[nodiscard]] bool is_covered(JobId id) const {
    return std::ranges::any_of(ancestors(id), [this](JobId above) { return !(*this)[above].workload.empty(); });
  }

 private:
  static std::string identity_of(std::string_view kind, std::string_view ns, std::string_view name) {
    std::string identity;
    identity.reserve(kind.size() + ns.size() + name.size() + 2);
    identity.append(kind).append("/").append(ns).append("/").append(name);
    return identity;
  }

  JobId add(std::string identity) {
    if (free_.empty()) {
      free_.push_back(JobId{static_cast<std::uint32_t>(records_.size())});
      records_.emplace_back();
    }
    const JobId id = free_.back();
    free_.pop_back();
    (*this)[id].identity = std::move(identity);
    suspect(id);
    return id;
  }

  // Dumps seldom have ReplicaSets, and often no Pods. Their generated names tell the Deployment.
  void guess_deployment(JobId id) {
    const JobRecord& record = (*this)[id];
    if (record.parent || (record.kind() != "Pod" && record.kind() != "ReplicaSet")) return;
    const std::string_view set = record.kind() == "Pod" ? without_suffix(record.name(), 5, 5) : record.name();
    const std::string_view name = without_suffix(set, 6, 10);
    if (!name.empty()) set_parent(id, find_or_add("Deployment", record.ns(), name));
  }

  std::deque<JobRecord> records_;
  absl::flat_hash_map<std::string, JobId> index_;
  std::vector<JobId> suspects_;
  std::vector<JobId> free_;
};

}  // namespace allot::kube::detail
