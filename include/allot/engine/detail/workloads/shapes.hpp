// Pod sets are stored once, however many workloads have them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/engine/detail/ids.hpp"
#include "allot/model/detail/validate_workload.hpp"
#include "allot/policy/detail/flavors/requests.hpp"

namespace allot::detail {

template <Domain D>
struct SharedPodSets {
  std::vector<PodSet<D>> pod_sets;
  SmallVector<PodCounts, 2> pods;
  std::size_t hash = 0;
  /// The pod sets that stand for all that a queue cannot tell from these (docs/rules/cycle.md 6.1): effective
  /// counts, and requests sorted by name. Mostly they are these themselves.
  PodSetsId shape = kNone;
  std::uint32_t users = 0;
  bool checked = false;  ///< A shape need not be valid as a workload's own pod sets.
};

template <Domain D>
struct HashedPodSets {
  const std::vector<PodSet<D>>& pod_sets;

  template <class H>
  friend H AbslHashValue(H state, const HashedPodSets& hashed) {
    for (const PodSet<D>& pod_set : hashed.pod_sets) {
      state = H::combine(std::move(state), pod_set.name, pod_set.count, pod_set.min_count.value_or(0),
                         pod_set.reclaimable, pod_set.constraints);
      for (const auto& [resource, amount] : pod_set.requests) state = H::combine(std::move(state), resource, amount);
      if (!pod_set.footprint) continue;
      for (const ResourceAmount& taken : *pod_set.footprint) state = H::combine(std::move(state), taken.amount);
    }
    return state;
  }
};

template <Domain D>
class Shapes {
 public:
  const SharedPodSets<D>& operator[](PodSetsId id) const { return stored_[id]; }

  /// Counts one more user. Pod sets that are known already are not validated again.
  [[nodiscard]] Result<PodSetsId> acquire(const std::vector<PodSet<D>>& pod_sets) {
    // Workloads come in runs of one kind, and comparing is quicker than hashing.
    if (last_ == kNone || stored_[last_].pod_sets != pod_sets) {
      const std::size_t hash = absl::HashOf(HashedPodSets<D>{pod_sets});
      const PodSetsId known = find(pod_sets, hash);
      if (known != kNone && stored_[known].checked) {
        last_ = known;
      } else if (auto result = admit(pod_sets, hash, known); !result) {
        return result.error();
      }
    }
    retain(last_);
    return last_;
  }

  [[nodiscard]] std::size_t size() const { return stored_.size(); }

  void retain(PodSetsId id) { ++stored_[id].users; }

  void release(PodSetsId id) {
    if (--stored_[id].users == 0) drop(id);
  }

 private:
  [[gnu::noinline]] Result<> admit(const std::vector<PodSet<D>>& pod_sets, std::size_t hash, PodSetsId known) {
    if (auto result = check_pod_sets(pod_sets); !result) return result;
    last_ = known == kNone ? add(pod_sets, hash) : known;
    stored_[last_].checked = true;
    return {};
  }

  [[gnu::noinline]] void drop(PodSetsId id) {
    SharedPodSets<D>& shared = stored_[id];
    if (shared.shape != id) release(shared.shape);
    if (last_ == id) last_ = kNone;
    index_.erase(shared.hash, id);
    shared = {};
    stored_.release(id);
  }

  [[nodiscard]] PodSetsId find(const std::vector<PodSet<D>>& pod_sets, std::size_t hash) const {
    return index_.find(hash, [&](PodSetsId id) { return stored_[id].pod_sets == pod_sets; });
  }

  PodSetsId add(const std::vector<PodSet<D>>& pod_sets, std::size_t hash) {
    const PodSetsId id = stored_.acquire();
    SharedPodSets<D>& shared = stored_[id];
    shared.pod_sets = pod_sets;
    shared.hash = hash;
    shared.shape = id;
    index_.insert(hash, id);
    for (const PodSet<D>& pod_set : pod_sets) shared.pods.push_back(counts_of(pod_set));

    const auto by_name = [](const ResourceAmount& a, const ResourceAmount& b) { return a.resource < b.resource; };
    const auto is_plain = [&](const PodSet<D>& pod_set) {
      return pod_set.reclaimable == 0 && std::is_sorted(pod_set.requests.begin(), pod_set.requests.end(), by_name);
    };
    if (std::all_of(pod_sets.begin(), pod_sets.end(), is_plain)) return id;
    std::vector<PodSet<D>> plain = pod_sets;
    for (PodSet<D>& pod_set : plain) {
      pod_set.count = effective_count(pod_set);
      pod_set.reclaimable = 0;
      std::sort(pod_set.requests.begin(), pod_set.requests.end(), by_name);
    }
    const std::size_t plain_hash = absl::HashOf(HashedPodSets<D>{plain});
    shared.shape = find(plain, plain_hash);
    if (shared.shape == kNone) shared.shape = add(plain, plain_hash);
    retain(shared.shape);
    return id;
  }

  Slab<PodSetsId, SharedPodSets<D>> stored_;
  Index<PodSetsId> index_;
  PodSetsId last_ = kNone;
};

}  // namespace allot::detail
