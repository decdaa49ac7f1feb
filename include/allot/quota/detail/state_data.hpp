// All of a `State`: the cache, and the user's types around it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/base/detail/copy_on_write.hpp"
#include "allot/base/detail/index.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/model/detail/machine_rules.hpp"
#include "allot/model/detail/validate_tree.hpp"
#include "allot/model/detail/validate_workload.hpp"
#include "allot/model/options.hpp"
#include "allot/quota/detail/amendment.hpp"
#include "allot/quota/detail/assignment.hpp"
#include "allot/quota/detail/configured.hpp"
#include "allot/quota/detail/machines/pool_specs.hpp"
#include "allot/quota/detail/quota_cache.hpp"
#include "allot/quota/detail/recent_holders.hpp"

namespace allot::detail {

[[nodiscard, gnu::cold, gnu::noinline]] inline Error unknown_workload(std::string path = "key") {
  return {ErrorCode::kNotFound, std::move(path), "no workload has this key"};
}

[[nodiscard, gnu::cold, gnu::noinline]] inline Error key_taken() {
  return {ErrorCode::kAlreadyExists, "key", "another workload has this key"};
}

template <class = Lazy>
void sort_charges(std::vector<Charge>& charges) {
  std::sort(charges.begin(), charges.end(), [](const Charge& a, const Charge& b) { return a.resource < b.resource; });
}

/// Whether the amounts have room once `old_slice`, a reservation or none, has given up what it has.
template <class Amounts>
[[nodiscard]] bool fits_in_place_of(const QuotaCache& cache, const Amounts& amounts, ReservationId old_slice) {
  SmallVector<CellAmount, 8> growth;
  for (const auto& entry : amounts) accumulate(growth, entry.cell, entry.amount);
  if (old_slice != kNone) {
    for (const ReservedQuota& old : cache.reservation(old_slice).quotas) accumulate(growth, old.cell, -old.amount);
  }
  return fits(cache, growth);
}

/// A `Scheduler` gives ids to its pending workloads too.
template <Domain D>
class StateData {
 public:
  using Key = typename D::Key;

  Options options;
  std::shared_ptr<const Configured<D>> configured = std::make_shared<Configured<D>>();
  QuotaCache cache;

  [[nodiscard]] const QuotaTree& tree() const { return cache.tree(); }

  [[nodiscard, gnu::flatten]] WorkloadId find(const Key& key) const { return find(key, absl::HashOf(key)); }
  [[nodiscard]] const Key& key(WorkloadId workload) const { return members_[workload].key; }
  [[nodiscard]] ReservationId reservation_of(WorkloadId workload) const { return members_[workload].reservation; }
  [[nodiscard]] std::uint32_t size() const { return members_.size(); }
  /// The free ones too.
  [[nodiscard]] IdRange<WorkloadId> workload_ids() const { return members_.ids(); }

  /// The reservation of a workload, if its usage counts.
  [[nodiscard]] ReservationId find_counted(const Key& key) const {
    const WorkloadId workload = find(key);
    const ReservationId reservation = workload == kNone ? kNone : reservation_of(workload);
    return reservation != kNone && cache.reservation(reservation).counted ? reservation : kNone;
  }

  /// Returns the key's hash. What is done between this and `add` hides the wait for the index's memory.
  [[gnu::flatten]] std::size_t expect_key(const Key& key) const {
    const std::size_t hash = absl::HashOf(key);
    index_.expect(hash);
    return hash;
  }

  /// `find`, for a workload that is about to change. It starts loading the reservation, and `expect(id)` the rest.
  template <class Expect>
  [[nodiscard, gnu::flatten, gnu::noinline]] WorkloadId find_to_change(const Key& key, const Expect& expect) const {
    const std::size_t hash = expect_key(key);
    if (const RecentHolders::Holder* holder = holders_.find(static_cast<std::uint32_t>(hash))) {
      const Member& member = members_[holder->workload];
      prefetch_whole(member);
      prefetch_whole(cache.reservation(holder->reservation));
      expect(holder->workload);
      if (member.reservation == holder->reservation && member.key == key) return holder->workload;
    }
    const WorkloadId workload = find(key, hash);
    if (workload == kNone) return kNone;
    expect(workload);
    if (reservation_of(workload) != kNone) prefetch_whole(cache.reservation(reservation_of(workload)));
    return workload;
  }

  /// Starts loading what `open` will read.
  void prefetch_opening(WorkloadId workload) const { prefetch(members_[workload].reservation, cache.uid(workload)); }

  /// The new id, or none if `refusal` has a reason.
  [[nodiscard, gnu::flatten]] WorkloadId add(const Key& key, std::size_t hash, std::string_view uid) {
    if (size() >= kMaxWorkloads || find(key, hash) != kNone) return kNone;
    const WorkloadId workload = members_.acquire();
    members_[workload].key = key;
    members_[workload].hash = static_cast<std::uint32_t>(hash);
    index_.insert(hash, workload);
    cache.set_uid(workload, make_uid(uid, key, arrivals_++));
    return workload;
  }
  [[nodiscard, gnu::cold, gnu::noinline]] Error refusal(const Key& key) const {
    return find(key) == kNone ? past_limit("key", "workloads", kMaxWorkloads) : key_taken();
  }

  void remove(WorkloadId workload) {
    if (reservation_of(workload) != kNone) close(workload);
    index_.erase(members_[workload].hash, workload);
    [[maybe_unused]] const Key freed = std::exchange(members_[workload].key, Key{});
    cache.set_uid(workload, {});
    members_.release(workload);
  }

  /// The next four make and unmake a reservation. A new one is not counted yet.
  ReservationId open(WorkloadId workload, NodeId queue, const Assignment& assignment) {
    const ReservationId id = open_empty(workload, queue);
    Reservation& reservation = cache.edit(id);
    for (const std::int32_t count : assignment.counts) reservation.pods.emplace_back(count, count);
    for (const FlavorAssignment& assigned : assignment.flavors) {
      reservation.quotas.emplace_back(assigned.cell, assigned.pod_set, assigned.amount, assigned.amount);
    }
    if (!assignment.placed.empty()) cache.assign_machines(id, assignment.placed);
    return id;
  }

  /// Requires `check_admission`.
  ReservationId open(WorkloadId workload, const Admission& admission, const std::vector<PodSet<D>>& pod_sets) {
    const NodeId queue = cache.intern_queue(admission.queue);
    const ReservationId id = open_empty(workload, queue);
    Reservation& reservation = cache.edit(id);
    for (const PodSet<D>& pod_set : pod_sets) {
      const auto assigned = std::find_if(admission.pod_sets.begin(), admission.pod_sets.end(),
                                         [&](const PodSetAssignment& entry) { return entry.name == pod_set.name; });
      for (const Charge& charge : assigned->charges) {
        const CellId cell = cache.intern_cell(queue, charge.flavor, charge.resource);
        reservation.quotas.emplace_back(cell, size_of(reservation.pods), charge.amount, charge.amount);
      }
      if (assigned->placement || assigned->delayed != DelayedPlacement::kNone) {
        cache.restore_machines(id, reservation.pods.size(), *assigned, machine_requests(pod_set));
      }
      reservation.pods.emplace_back(assigned->count, assigned->count);
    }
    return id;
  }

  /// Requires `restored_pod_sets`, and a status with an admission.
  ReservationId open(WorkloadId workload, const Status& status, const std::vector<PodSet<D>>& pod_sets) {
    const ReservationId id = open(workload, *status.admission, pod_sets);
    Reservation& reservation = cache.edit(id);
    reservation.order.reserved_at = status.reserved_at;
    reservation.admitted = status.admitted_at.has_value();
    reservation.past_runtime = status.past_runtime;
    reservation.demoted = status.demoted;
    reservation.admitted_at = status.admitted_at.value_or(Time{});
    for (std::size_t i = 0; i < pod_sets.size(); ++i) cache.set_needed_pods(id, i, effective_count(pod_sets[i]));
    return id;
  }

  void close(WorkloadId workload) { cache.close(std::exchange(members_[workload].reservation, kNone)); }

  [[nodiscard]] Admission admission(ReservationId id, const std::vector<PodSet<D>>& pod_sets) const {
    const Reservation& reservation = cache.reservation(id);
    Admission result{tree().name_of(reservation.queue), {}};
    for (std::size_t i = 0; i < pod_sets.size(); ++i)
      result.pod_sets.push_back({pod_sets[i].name, reservation.pods[i].granted, {}});
    for (const ReservedQuota& quota : reservation.quotas) {
      result.pod_sets[quota.pod_set].charges.push_back(
          {tree().resource_of(quota.cell), tree().flavor_of(quota.cell), quota.granted});
    }
    for (PodSetAssignment& pod_set : result.pod_sets) sort_charges(pod_set.charges);
    if (reservation.on_machines) cache.machines().describe(*cache.machines().placed(id), false, result.pod_sets);
    return result;
  }

  [[nodiscard]] bool occupied(NodeId queue) const { return cache.candidates(queue).members.first() != kNone; }

  /// Absent if the batch is not valid or cannot be applied in place: it is then for `revise`.
  [[nodiscard]] std::optional<Amendment<D>> plan_amendment(const CohortTree<D>& batch) const {
    return check_tree(batch) ? Amendment<D>::plan(*configured, tree(), batch) : std::nullopt;
  }

  std::vector<AmendedNode<D>> amend(const Amendment<D>& amendment) {
    if (amendment.empty()) return {};
    return amendment.apply(edit_own(configured), cache);
  }

  /// A checked batch, ready to be taken over. Without a configured, it changes nothing.
  struct Revision {
    std::shared_ptr<const Configured<D>> configured;
    QuotaTree tree;
  };

  [[nodiscard]] Result<Revision> revise(const CohortTree<D>& batch) const {
    if (auto result = check_tree(batch); !result) return result.error();
    const bool concerns_quota = !batch.flavors.empty() || !batch.cohorts.empty() || !batch.queues.empty() ||
                                !batch.checks.empty() || !batch.removed.empty() || !batch.topologies.empty();
    if (!concerns_quota) return Revision{};
    if (auto result = check_levels_stay(*configured, batch); !result) return result.error();
    Configured<D> next = *configured;
    const auto in_use = [&](std::string_view name) {
      const NodeId queue = tree().find_queue(name);
      return queue != kNone && occupied(queue);
    };
    if (!next.apply(batch, in_use)) return Revision{};
    auto built = QuotaTreeBuilder<>::build(next, options);
    if (!built) return built.error();
    return Revision{std::make_shared<Configured<D>>(std::move(next)), std::move(*built)};
  }

  /// Returns the old tree.
  QuotaTree adopt(Revision revision) {
    configured = std::move(revision.configured);
    cache.edit_machines().configure(pool_specs(*configured, options));
    return cache.move_to(std::move(revision.tree), options.fair_sharing.has_value());
  }

  /// The batch that removes a terminating queue whose last reservation has gone, if `queue` is one.
  [[nodiscard, gnu::noinline]] std::optional<CohortTree<D>> removal_if_drained(NodeId queue) const {
    if (!tree().is_configured_queue(queue) || !configured->queues.leaving(queue) || occupied(queue))
      return std::nullopt;
    return CohortTree<D>{.removed = {{ObjectKind::kClusterQueue, tree().name_of(queue)}}};
  }

 private:
  struct Member {
    Key key{};
    ReservationId reservation = kNone;
    std::uint32_t hash = 0;  // as much of it as the index reads
  };

  ReservationId open_empty(WorkloadId workload, NodeId queue) {
    Member& member = members_[workload];
    member.reservation = cache.open(workload, queue);
    holders_.note({member.hash, workload, member.reservation}, size());
    return member.reservation;
  }

  [[nodiscard]] WorkloadId find(const Key& key, std::size_t hash) const {
    return index_.find(hash, [&](WorkloadId workload) { return members_[workload].key == key; });
  }

  Slab<WorkloadId, Member> members_;
  Index<WorkloadId> index_;
  RecentHolders holders_;
  std::uint64_t arrivals_ = 0;
};

/// The library's own way into its public classes.
struct Access {
  template <class T>
  static auto& inner(T& object) {
    return object.inner_;
  }
  /// Of a view, which must not be stale.
  template <class T>
  static auto& checked(const T& view) {
    return view.checked();
  }
  template <class T>
  static auto& history(T& object) {
    return object.history_;
  }
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace allot::detail
