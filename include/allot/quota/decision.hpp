// What `decide` answers, and `State::reserve` takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/quota/detail/machines/decided_placement.hpp"
#include "allot/quota/detail/state_data.hpp"

namespace allot {

enum class Outcome : std::uint8_t {
  kWait = 0,
  kAdmit = 1,    ///< There is room now.
  kPreempt = 2,  ///< There will be room once the victims are gone.
};

template <>
struct detail::Spelling<Outcome> {
  static constexpr auto kWords = std::to_array<std::string_view>({"Wait", "Admit", "Preempt"});
};

template <Domain D = Simple>
struct Victim {
  typename D::Key key{};
  PreemptionReason reason = PreemptionReason::kInClusterQueue;

  bool operator==(const Victim&) const = default;
};

/// Where a decision's flavor scans ended. Handed to the next `Request`, it makes them go on from there, as Kueue's do.
class ScanMemory {
 public:
  /// Whether another try would look at flavors that the last one did not reach.
  [[nodiscard]] bool has_flavors_left() const { return !inner_.empty(); }

 private:
  friend detail::Access;
  detail::ScanStarts inner_;
};

namespace detail {

template <Domain D>
[[nodiscard]] std::vector<Victim<D>> victims_of(const StateData<D>& stored, std::span<const Target> targets) {
  std::vector<Victim<D>> victims;
  victims.reserve(targets.size());
  for (const Target& target : targets) {
    victims.push_back({stored.key(stored.cache.reservation(target.reservation).workload), target.reason});
  }
  return victims;
}

template <Domain D>
struct DecisionData {
  struct Pods {
    Extent name;  // in `names`
    std::int32_t needed;
  };

  std::shared_ptr<const Configured<D>> configured;  // gives the names, and tells whether the dense ids still hold
  NodeId queue = kNone;
  Assignment assignment;
  std::vector<Victim<D>> victims;
  std::optional<Error> error;

  // What a reservation needs to know of the workload.
  typename D::Key key{};
  std::optional<typename D::Key> replaces;
  std::string uid;
  std::int32_t priority = 0;
  Time now{};
  Time queued_at{};
  Seconds time_limit{};
  SmallVector<Pods, 2> pod_sets;
  SmallVector<char, 16> names;
  std::shared_ptr<const DecidedPlacement> placement;  // null if it has none

  [[nodiscard]] bool has_its_machines(const StateData<D>& stored) const {
    return !placement || placement->holds_in(stored.cache.machines(), assignment.placed);
  }

  /// Whether each victim still has the reservation that the decision saw.
  [[nodiscard]] bool has_its_victims(const StateData<D>& stored) const {
    for (std::size_t i = 0; i < victims.size(); ++i) {
      if (stored.find_counted(victims[i].key) != assignment.targets[i].reservation) return false;
    }
    return true;
  }
};

}  // namespace detail

/// A value: it stays readable whatever becomes of the state and the request that it was made from.
template <Domain D = Simple>
class Decision {
 public:
  [[nodiscard]] Outcome outcome() const {
    if (inner_.assignment.mode == detail::Mode::kFit) return Outcome::kAdmit;
    return inner_.victims.empty() ? Outcome::kWait : Outcome::kPreempt;
  }

  /// Why it cannot start now. Absent for `kAdmit`.
  [[nodiscard]] std::optional<WaitReason> reason() const {
    if (inner_.assignment.mode == detail::Mode::kFit) return std::nullopt;
    if (inner_.assignment.mode == detail::Mode::kNoFit) return inner_.assignment.reason;
    return inner_.victims.empty() ? WaitReason::kWaitingForQuota : WaitReason::kWaitingForPreemptedWorkloads;
  }

  /// Set if the request was not valid, named no queue of the state, or has a key that holds quota. The reason is then
  /// `kMisconfigured`.
  [[nodiscard]] const std::optional<Error>& error() const { return inner_.error; }

  /// It has flavors, but they have no room for it without preemption.
  [[nodiscard]] bool needs_preemption() const { return inner_.assignment.mode == detail::Mode::kPreempt; }

  /// There is quota for it, but the hook `accepts` turned down every plan.
  [[nodiscard]] bool rejected() const { return inner_.assignment.rejected; }

  /// Workloads that were evicted earlier and still hold their quota are among them.
  [[nodiscard]] std::span<const Victim<D>> victims() const { return inner_.victims; }

  /// The height of the highest cohort that it borrows from; 0 if it does not borrow.
  [[nodiscard]] int borrowing_height() const { return inner_.assignment.borrowing; }

  /// The number of pods of a pod set, by position; 0 for one that got no flavors.
  [[nodiscard]] std::int32_t count(std::size_t pod_set = 0) const {
    return pod_set < inner_.assignment.counts.size() ? inner_.assignment.counts[pod_set] : 0;
  }

  /// The flavor for a resource of a pod set; empty if it got none.
  [[nodiscard]] std::string_view flavor(std::string_view resource, std::size_t pod_set = 0) const {
    for (const detail::FlavorAssignment& assigned : inner_.assignment.flavors) {
      if (assigned.pod_set == pod_set && row(assigned).quotas[assigned.column].resource == resource)
        return row(assigned).flavor;
    }
    return {};
  }

  /// Where the pods of a pod set run, for `kPreempt` once the victims are gone. Null if it is not placed.
  [[nodiscard]] const TopologyAssignment* placement(std::size_t pod_set = 0) const {
    if (!inner_.placement || pod_set >= inner_.assignment.counts.size()) return nullptr;
    const std::optional<TopologyAssignment>& found = (*inner_.placement)[pod_set].placement;
    return found ? &*found : nullptr;
  }

  /// All counts, flavors, amounts and placements at once.
  [[nodiscard]] Admission admission() const {
    Admission result;
    if (inner_.queue != detail::kNone) result.queue = inner_.configured->queues[inner_.queue].name;
    for (const std::int32_t pods : inner_.assignment.counts) {
      const auto name = inner_.pod_sets[result.pod_sets.size()].name.of(inner_.names);
      result.pod_sets.push_back({std::string(name.data(), name.size()), pods, {}});
    }
    for (const detail::FlavorAssignment& assigned : inner_.assignment.flavors) {
      result.pod_sets[assigned.pod_set].charges.push_back(
          {row(assigned).quotas[assigned.column].resource, row(assigned).flavor, assigned.amount});
    }
    for (PodSetAssignment& pod_set : result.pod_sets) detail::sort_charges(pod_set.charges);
    for (std::size_t index = 0; inner_.placement && index < result.pod_sets.size(); ++index) {
      result.pod_sets[index].placement = (*inner_.placement)[index].placement;
      result.pod_sets[index].delayed = (*inner_.placement)[index].delayed;
    }
    return result;
  }

  [[nodiscard]] const typename D::Key& workload() const { return inner_.key; }

  /// The running slice that a reservation would end.
  [[nodiscard]] const std::optional<typename D::Key>& replaces() const { return inner_.replaces; }

  [[nodiscard]] ScanMemory memory() const {
    ScanMemory result;
    // A workload that preempts must come back to the flavors that it made room on.
    if (inner_.victims.empty()) detail::Access::inner(result) = inner_.assignment.starts;
    return result;
  }

 private:
  friend detail::Access;

  [[nodiscard]] const FlavorQuotas& row(const detail::FlavorAssignment& assigned) const {
    return inner_.configured->queues[inner_.queue].resource_groups[assigned.group].flavors[assigned.flavor];
  }

  detail::DecisionData<D> inner_;
};

}  // namespace allot
