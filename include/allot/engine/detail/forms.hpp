// Pod sets are stored once, however many workloads have them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "allot/policy/detail/ask.hpp"

namespace allot::detail {

template <Domain D>
struct Form {
  std::vector<PodSet<D>> pod_sets;
  SmallVector<PodCounts, 2> pods;
  std::size_t hash = 0;
  /// The form that stands for all that the queue cannot tell from this one (docs/rules/cycle.md 6.1): effective
  /// counts, and requests sorted by name. Mostly that is the form itself.
  Id shape = kNone;
  Id users = 0;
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
    }
    return state;
  }
};

/// `a == b`, but with the numbers first, and no call for each name.
template <Domain D>
[[nodiscard, gnu::flatten]] bool same_pod_sets(const std::vector<PodSet<D>>& a, const std::vector<PodSet<D>>& b) {
  const auto same_request = [](const ResourceAmount& x, const ResourceAmount& y) {
    return x.amount == y.amount && same_text(x.resource, y.resource);
  };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](const PodSet<D>& x, const PodSet<D>& y) {
    return x.count == y.count && x.min_count == y.min_count && x.reclaimable == y.reclaimable &&
           std::equal(x.requests.begin(), x.requests.end(), y.requests.begin(), y.requests.end(), same_request) &&
           same_text(x.name, y.name) && x.constraints == y.constraints;
  });
}

template <Domain D>
class Forms {
 public:
  const Form<D>& operator[](Id id) const { return forms_[id]; }

  /// Counts one more user. Pod sets that are known already are not validated again.
  [[nodiscard]] Result<Id> acquire(const std::vector<PodSet<D>>& pod_sets) {
    // Workloads come in runs of one kind, and comparing is quicker than hashing.
    if (last_ == kNone || !same_pod_sets(forms_[last_].pod_sets, pod_sets)) {
      const std::size_t hash = absl::HashOf(HashedPodSets<D>{pod_sets});
      const Id known = find(pod_sets, hash);
      if (known != kNone && forms_[known].checked) {
        last_ = known;
      } else if (auto result = admit(pod_sets, hash, known); !result) {
        return result.error();
      }
    }
    retain(last_);
    return last_;
  }

  void retain(Id id) { ++forms_[id].users; }

  void release(Id id) {
    if (--forms_[id].users == 0) drop(id);
  }

 private:
  [[gnu::noinline]] Result<> admit(const std::vector<PodSet<D>>& pod_sets, std::size_t hash, Id known) {
    if (auto result = check_pod_sets(pod_sets); !result) return result;
    last_ = known == kNone ? add(pod_sets, hash) : known;
    forms_[last_].checked = true;
    return {};
  }

  [[gnu::noinline]] void drop(Id id) {
    Form<D>& form = forms_[id];
    if (form.shape != id) release(form.shape);
    if (last_ == id) last_ = kNone;
    index_.erase(form.hash, id);
    form = {};
    forms_.release(id);
  }

  [[nodiscard]] Id find(const std::vector<PodSet<D>>& pod_sets, std::size_t hash) const {
    return index_.find(hash, [&](Id id) { return same_pod_sets(forms_[id].pod_sets, pod_sets); });
  }

  Id add(const std::vector<PodSet<D>>& pod_sets, std::size_t hash) {
    const Id id = forms_.acquire();
    Form<D>& form = forms_[id];
    form.pod_sets = pod_sets;
    form.hash = hash;
    form.shape = id;
    index_.insert(hash, id);
    for (const PodSet<D>& pod_set : pod_sets) form.pods.push_back(counts_of(pod_set));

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
    form.shape = find(plain, plain_hash);
    if (form.shape == kNone) form.shape = add(plain, plain_hash);
    retain(form.shape);
    return id;
  }

  Slab<Form<D>> forms_;
  Index index_;
  Id last_ = kNone;
};

}  // namespace allot::detail
