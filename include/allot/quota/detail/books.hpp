// All of a `State`: the ledger, and the user's types around it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/model/detail/validate.hpp"
#include "allot/quota/detail/assignment.hpp"
#include "allot/quota/detail/catalog.hpp"
#include "allot/quota/detail/ledger.hpp"

namespace allot::detail {

[[nodiscard, gnu::cold, gnu::noinline]] inline Error unknown_workload(std::string path = "key") {
  return {ErrorCode::kNotFound, std::move(path), "no workload has this key"};
}

template <class = Lazy>
void sort_charges(std::vector<Charge>& charges) {
  std::sort(charges.begin(), charges.end(), [](const Charge& a, const Charge& b) { return a.resource < b.resource; });
}

/// Whether the amounts have room once `old_slice`, a holder or none, has given up what it has.
template <class Amounts>
[[nodiscard]] bool fits_in_place_of(const Ledger& ledger, const Amounts& amounts, Id old_slice) {
  SmallVector<CellAmount, 8> growth;
  for (const auto& entry : amounts) accumulate(growth, entry.cell, entry.amount);
  if (old_slice != kNone) {
    for (const Holding& old : ledger.holder(old_slice).holdings) accumulate(growth, old.cell, -old.amount);
  }
  return fits(ledger, growth);
}

/// A slot is a workload's dense id. A `Scheduler` gives one to its pending workloads too.
template <Domain D>
class Books {
 public:
  using Key = typename D::Key;

  Options options;
  std::shared_ptr<const Catalog<D>> catalog = std::make_shared<const Catalog<D>>();
  Ledger ledger;

  [[nodiscard]] const Layout& layout() const { return ledger.layout(); }

  [[nodiscard, gnu::flatten]] Id find(const Key& key) const { return find(key, absl::HashOf(key)); }
  [[nodiscard]] const Key& key(Id slot) const { return members_[slot].key; }
  [[nodiscard]] Id holder_of(Id slot) const { return members_[slot].holder; }
  [[nodiscard]] Id size() const { return members_.size(); }
  [[nodiscard]] Id slot_end() const { return members_.end(); }

  /// The holder of a workload, if its usage counts.
  [[nodiscard]] Id find_counted(const Key& key) const {
    const Id slot = find(key);
    const Id holder = slot == kNone ? kNone : holder_of(slot);
    return holder != kNone && ledger.holder(holder).counted ? holder : kNone;
  }

  /// The key's hash. What is done between this and `enrol` hides the wait for the index's memory.
  [[nodiscard, gnu::flatten]] std::size_t announce(const Key& key) const {
    const std::size_t hash = absl::HashOf(key);
    index_.expect(hash);
    return hash;
  }

  /// The new slot, or none if `refusal` has a reason.
  [[nodiscard, gnu::flatten]] Id enrol(const Key& key, std::size_t hash, std::string_view uid) {
    if (size() >= kMaxWorkloads || find(key, hash) != kNone) return kNone;
    const Id slot = members_.acquire();
    members_[slot].key = key;
    index_.insert(hash, slot);
    ledger.set_uid(slot, make_uid(uid, key, arrivals_++));
    return slot;
  }
  [[nodiscard, gnu::cold, gnu::noinline]] Error refusal(const Key& key) const {
    if (find(key) == kNone) return past_limit("key", "workloads", kMaxWorkloads);
    return {ErrorCode::kAlreadyExists, "key", "another workload has this key"};
  }

  void dismiss(Id slot) {
    if (holder_of(slot) != kNone) close(slot);
    index_.erase(absl::HashOf(key(slot)), slot);
    [[maybe_unused]] const Key freed = std::exchange(members_[slot].key, Key{});
    ledger.set_uid(slot, {});
    members_.release(slot);
  }

  /// The next four make and unmake a holder. A new one is not counted yet.
  Id open(Id slot, Id queue, const Assignment& assignment) {
    const Id id = members_[slot].holder = ledger.open(slot, queue);
    Holder& holder = ledger.edit(id);
    for (const std::int32_t count : assignment.counts) holder.pods.emplace_back(count, count);
    for (const Grant& grant : assignment.grants) {
      holder.holdings.emplace_back(grant.cell, grant.pod_set, grant.amount, grant.amount);
    }
    return id;
  }

  /// Requires `check_admission`.
  Id open(Id slot, const Admission& admission, const std::vector<PodSet<D>>& pod_sets) {
    const Id queue = ledger.intern_queue(admission.queue);
    const Id id = members_[slot].holder = ledger.open(slot, queue);
    Holder& holder = ledger.edit(id);
    for (const PodSet<D>& pod_set : pod_sets) {
      const auto assigned = std::find_if(admission.pod_sets.begin(), admission.pod_sets.end(),
                                         [&](const PodSetAssignment& entry) { return entry.name == pod_set.name; });
      for (const Charge& charge : assigned->charges) {
        const Id cell = ledger.intern_cell(queue, charge.flavor, charge.resource);
        holder.holdings.emplace_back(cell, size_of(holder.pods), charge.amount, charge.amount);
      }
      holder.pods.emplace_back(assigned->count, assigned->count);
    }
    return id;
  }

  /// Requires `restored_pod_sets`, and a status with an admission.
  Id open(Id slot, const Status& status, const std::vector<PodSet<D>>& pod_sets) {
    const Id id = open(slot, *status.admission, pod_sets);
    Holder& holder = ledger.edit(id);
    holder.seniority.reserved_at = status.reserved_at;
    holder.admitted = status.admitted_at.has_value();
    holder.admitted_at = status.admitted_at.value_or(Time{});
    for (std::size_t i = 0; i < pod_sets.size(); ++i) ledger.set_needed_pods(id, i, effective_count(pod_sets[i]));
    return id;
  }

  void close(Id slot) { ledger.close(std::exchange(members_[slot].holder, kNone)); }

  [[nodiscard]] Admission admission(Id id, const std::vector<PodSet<D>>& pod_sets) const {
    const Holder& holder = ledger.holder(id);
    Admission result{layout().name_of(holder.queue), {}};
    for (std::size_t i = 0; i < pod_sets.size(); ++i)
      result.pod_sets.push_back({pod_sets[i].name, holder.pods[i].granted, {}});
    for (const Holding& holding : holder.holdings) {
      result.pod_sets[holding.pod_set].charges.push_back(
          {layout().resource_of(holding.cell), layout().flavor_of(holding.cell), holding.granted});
    }
    for (PodSetAssignment& pod_set : result.pod_sets) sort_charges(pod_set.charges);
    return result;
  }

  [[nodiscard]] bool occupied(Id queue) const { return ledger.exposure(queue).members.first() != kNone; }

  /// A checked batch, ready to be taken over. Without a catalog, it changes nothing.
  struct Revision {
    std::shared_ptr<const Catalog<D>> catalog;
    Layout layout;
  };

  [[nodiscard]] Result<Revision> revise(const CohortTree<D>& batch) const {
    if (auto result = check_tree(batch); !result) return result.error();
    const bool concerns_quota = !batch.flavors.empty() || !batch.cohorts.empty() || !batch.queues.empty() ||
                                !batch.checks.empty() || !batch.removed.empty();
    if (!concerns_quota) return Revision{};
    Catalog<D> next = *catalog;
    const auto in_use = [&](std::string_view name) {
      const Id queue = layout().find_queue(name);
      return queue != kNone && occupied(queue);
    };
    if (!next.apply(batch, in_use)) return Revision{};
    auto built = LayoutBuilder<>::build(next);
    if (!built) return built.error();
    return Revision{std::make_shared<const Catalog<D>>(std::move(next)), std::move(*built)};
  }

  /// Returns the old layout.
  Layout adopt(Revision revision) {
    catalog = std::move(revision.catalog);
    return ledger.lay_out(std::move(revision.layout), options.fair_sharing.has_value());
  }

  /// The batch that removes a terminating queue whose last holder has gone, if `queue` is one.
  [[nodiscard, gnu::noinline]] std::optional<CohortTree<D>> farewell(Id queue) const {
    if (queue >= layout().queue_count() || !catalog->queues.leaving(queue) || occupied(queue)) return std::nullopt;
    return CohortTree<D>{.removed = {{ObjectKind::kClusterQueue, layout().name_of(queue)}}};
  }

 private:
  struct Member {
    Key key{};
    Id holder = kNone;
  };

  [[nodiscard]] Id find(const Key& key, std::size_t hash) const {
    return index_.find(hash, [&](Id slot) { return same(members_[slot].key, key); });
  }

  Slab<Member> members_;
  Index index_;
  std::uint64_t arrivals_ = 0;
};

/// The library's own way into its public classes.
struct Access {
  template <class T>
  static auto& inner(T& object) {
    return object.inner_;
  }
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace allot::detail
