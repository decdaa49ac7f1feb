// The state of every workload, by the id that `StateData` gives it.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/base/detail/small_vector.hpp"
#include "allot/engine/detail/workloads/shapes.hpp"
#include "allot/engine/detail/workloads/workload_state.hpp"

namespace allot::detail {

template <Domain D>
class WorkloadTable {
 public:
  using More = Extras<typename D::Key>;

  [[gnu::always_inline]] WorkloadState& operator[](WorkloadId id) { return states_[id]; }
  [[gnu::always_inline]] const WorkloadState& operator[](WorkloadId id) const { return states_[id]; }

  /// Takes over one use of `shared`, which comes from `shapes().acquire`.
  WorkloadState& add(WorkloadId id, PodSetsId shared) {
    WorkloadState& added = states_.reach(id);
    added.pod_sets = shared;
    return added;
  }
  void remove(WorkloadId id) {
    WorkloadState& state = states_[id];
    set_progress(state, false, false);
    shapes_.release(state.pod_sets);
    if (aside_until(id)) step_back_in(id);
    if (state.extras != kNone) extras_.release(state.extras);
    state = {};
  }

  [[nodiscard]] bool contains(WorkloadId id) const {
    return states_.ids().contains(id) && states_[id].pod_sets != kNone;
  }
  [[nodiscard]] std::vector<WorkloadId> ids() const {
    std::vector<WorkloadId> result;
    for (const WorkloadId id : states_.ids()) {
      if (contains(id)) result.push_back(id);
    }
    return result;
  }

  Shapes<D>& shapes() { return shapes_; }
  [[nodiscard]] const Shapes<D>& shapes() const { return shapes_; }
  [[nodiscard, gnu::always_inline]] const SharedPodSets<D>& pod_sets(WorkloadId id) const {
    return shapes_[states_[id].pod_sets];
  }

  Names<PriorityClassId>& class_names() { return class_names_; }
  [[nodiscard]] const Names<PriorityClassId>& class_names() const { return class_names_; }

  /// Null for a workload that has none.
  [[nodiscard, gnu::always_inline]] const More* extras(WorkloadId id) const {
    return states_[id].extras == kNone ? nullptr : &extras_[states_[id].extras];
  }
  More& edit_extras(WorkloadId id) {
    ExtrasId& own = states_[id].extras;
    if (own == kNone) extras_[own = extras_.acquire()].reset();
    return extras_[own];
  }

  [[nodiscard, gnu::always_inline]] std::span<const CheckStatus> checks(WorkloadId id) const {
    const More* more = extras(id);
    return more ? std::span<const CheckStatus>(more->checks) : std::span<const CheckStatus>();
  }
  [[nodiscard]] std::string_view cluster(WorkloadId id) const {
    return extras(id) ? std::string_view(extras(id)->cluster) : "";
  }
  [[nodiscard]] std::optional<Time> backoff_end(WorkloadId id) const {
    return extras(id) && extras(id)->backoff ? extras(id)->backoff->until : std::nullopt;
  }
  [[nodiscard]] std::optional<Time> aside_until(WorkloadId id) const {
    return extras(id) ? extras(id)->aside_until : std::nullopt;
  }
  [[nodiscard]] bool backing_off(WorkloadId id, Time now) const { return backoff_end(id) > now; }

  /// It may be in a queue, but no retry makes it ready.
  [[nodiscard, gnu::always_inline]] bool held_back(WorkloadId id, Time now) const {
    const WorkloadState& state = states_[id];
    return state.hold || (state.extras != kNone && (backing_off(id, now) || aside_until(id)));
  }

  void step_aside(WorkloadId id, Time until) {
    edit_extras(id).aside_until = until;
    aside_.insert(id);
  }
  void step_back_in(WorkloadId id) {
    edit_extras(id).aside_until.reset();
    aside_.erase(id);
  }
  [[nodiscard]] std::vector<WorkloadId> stepped_aside() const { return {aside_.begin(), aside_.end()}; }

  void set_progress(WorkloadState& state, bool unready, bool in_transit) {
    if (state.unready != unready) unready_ = unready ? unready_ + 1 : unready_ - 1;
    if (state.in_transit != in_transit) in_transit_ = in_transit ? in_transit_ + 1 : in_transit_ - 1;
    const bool starting = in_transit && !state.evicted;
    if (state.starting != starting) starting_ = starting ? starting_ + 1 : starting_ - 1;
    state.unready = unready;
    state.in_transit = in_transit;
    state.starting = starting;
  }
  [[nodiscard]] bool any_unready() const { return unready_ > 0; }
  [[nodiscard]] bool any_in_transit() const { return in_transit_ > 0; }
  [[nodiscard]] bool any_starting() const { return starting_ > 0; }

  /// Asks for the lifecycle rules to run for it.
  void mark_due(WorkloadId id) {
    if (states_[id].due) return;
    states_[id].due = true;
    due_.push_back(id);
  }
  [[nodiscard]] bool any_due() const { return !due_.empty(); }

  /// Each once, in the order of marking. `visit` may mark the workload at hand again, to no effect, but no other.
  template <class Visitor>
  void take_due(const Visitor& visit) {
    for (const WorkloadId id : due_) {
      if (!states_[id].due) continue;
      visit(id);
      states_[id].due = false;
    }
    due_.clear();
  }

 private:
  Column<WorkloadId, WorkloadState> states_;
  Slab<ExtrasId, More> extras_;
  Shapes<D> shapes_;
  Names<PriorityClassId> class_names_;
  std::set<WorkloadId> aside_;
  SmallVector<WorkloadId, 8> due_;
  std::size_t unready_ = 0;
  std::size_t in_transit_ = 0;
  std::size_t starting_ = 0;
};

}  // namespace allot::detail
