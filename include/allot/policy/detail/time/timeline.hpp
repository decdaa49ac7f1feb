// The room of some trees as it will be if every holder stops at its latest end (docs/time.md).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "allot/model/options.hpp"
#include "allot/policy/detail/placement/placer.hpp"
#include "allot/policy/detail/placement/working_room.hpp"
#include "allot/policy/detail/time/quota_fit.hpp"
#include "allot/quota/detail/usage_overlay.hpp"

namespace allot::detail {

/// Room that is planned for a workload that still waits.
struct Booking {
  Time start{};
  Time end = Time::max();
  QuotaFit fit{};
};

/// It only moves forward, or back to a mark. Neither the cache nor a booking may change from `open` to `close`.
template <class = Lazy>
class Timeline {
 public:
  struct Mark {
    UsageOverlay::Mark usage;
    RoomOverlay::Mark room;
    SmallVector<ReservationId, 2> ends;
    std::size_t steps;
    std::size_t dismissed;
    Time swept;
  };

  /// At the present usage, before even the overdue have left.
  void open(const QuotaCache& cache, const Options& options, std::span<const NodeId> roots, Time now) {
    close();
    cache_ = &cache;
    options_ = &options;
    usage_.bind(cache);
    usage_.track_shares(false);
    ends_.clear();
    for (const NodeId root : roots) ends_.push_back(cache.deadlines().first(root));
    steps_.clear();
    dismissed_.clear();
    steps_taken_ = 0;
    swept_ = Time::min();
    now_ = now;
  }

  void close() { placer_.room().roll_back(0); }

  /// Before it moves. The booking must stay where it is.
  void book(const Booking& booking) {
    for (const Step step : {Step{booking.start, true, &booking}, Step{booking.end, false, &booking}}) {
      if (step.at == Time::max()) continue;
      steps_.push_back(step);
      // What ends at a moment goes before what begins then.
      const auto before = [](const Step& a, const Step& b) {
        return a.at != b.at ? a.at < b.at : !a.begins && b.begins;
      };
      std::rotate(std::upper_bound(steps_.begin(), steps_.end() - 1, step, before), steps_.end() - 1, steps_.end());
    }
  }

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] bool has_left(ReservationId id) const {
    return is_dismissed(id) || (cache_->deadlines().contains(id) && cache_->deadlines().at(id) <= swept_);
  }

  /// The holder leaves ahead of its end.
  void dismiss(ReservationId id) {
    if (has_left(id)) return;
    vacate(id);
    dismissed_.push_back(id);
  }

  // These change the room at the moment at hand, and from then on.
  void vacate(ReservationId id) {
    usage_.remove(cache_->reservation(id).quotas);
    if (cache_->reservation(id).on_machines) machines().add(id, -1);
  }
  void occupy(ReservationId id) {
    usage_.add(cache_->reservation(id).quotas);
    if (cache_->reservation(id).on_machines) machines().add(id, 1);
  }
  void vacate(const QuotaFit& fit) {
    usage_.remove(fit.usage);
    if (!fit.placed.empty()) machines().add(fit.placed, -1);
  }
  void occupy(const QuotaFit& fit) {
    usage_.add(fit.usage);
    if (!fit.placed.empty()) machines().add(fit.placed);
  }
  void occupy(const Assignment& assignment) {
    usage_.add(assignment.flavors);
    if (!assignment.placed.empty()) machines().add(assignment.placed);
  }
  void occupy(const CellAmount& quota) { usage_.add(quota.cell, quota.amount); }

  /// Whether the room that was chosen earlier is free.
  [[nodiscard]] bool holds(const QuotaFit& fit) {
    return fits(usage_, fit.usage) && (fit.placed.empty() || machines().holds(fit.placed));
  }
  [[nodiscard]] bool has_quota_for(const Assignment& assignment) const { return fits(usage_, assignment.usage); }

  /// Looks for room at the moment at hand.
  [[nodiscard]] bool find_room(const WorkloadInfo& info, bool may_borrow, QuotaFit& fit) {
    if (info.old_slice == kNone || has_left(info.old_slice)) return fit_and_place(info, may_borrow, fit);
    const Mark before = mark();
    vacate(info.old_slice);
    const bool found = fit_and_place(info, may_borrow, fit);
    roll_back(before);
    return found;
  }

  /// Goes to the next moment at which room comes or goes. False if there is none.
  bool step() {
    Time next = steps_taken_ < steps_.size() ? steps_[steps_taken_].at : Time::max();
    for (const ReservationId id : ends_) next = id == kNone ? next : std::min(next, cache_->deadlines().at(id));
    if (next == Time::max()) return false;
    now_ = std::max(now_, next);
    pass_ends(now_);
    for (; steps_taken_ < steps_.size() && steps_[steps_taken_].at <= now_; ++steps_taken_) take(steps_[steps_taken_]);
    return true;
  }

  /// Goes to where the first booking is about to begin.
  void approach_bookings() {
    if (!steps_.empty()) pass_ends(steps_[0].at);
  }

  /// Goes on through the bookings that `count` and begin before `until`. Returns the first that `has_room` denies.
  template <class Counts, class HasRoom>
  [[nodiscard]] const Booking* first_without_room(Time until, const Counts& counts, const HasRoom& has_room) {
    for (; steps_taken_ < steps_.size() && steps_[steps_taken_].at < until; ++steps_taken_) {
      const Step& step = steps_[steps_taken_];
      if (!counts(*step.booking)) continue;
      pass_ends(step.at);
      if (step.begins && !has_room(*step.booking)) return step.booking;
      take(step);
    }
    return nullptr;
  }

  /// Moves to the first moment from which the workload has room for `duration` and takes none from a booking. Room that
  /// it had booked before, `former`, is tried if the usual choice will not do.
  [[nodiscard]] bool find_start(const WorkloadInfo& info, Seconds duration, bool may_borrow, const QuotaFit* former,
                                Booking& found) {
    if (!steps_.empty() && steps_[0].at <= now_) step();
    do {
      found.start = now_;
      found.end = after(now_, std::max(duration, Seconds{1}));
      if (find_room(info, may_borrow, found.fit) && spares_bookings(found)) return true;
      if (former == nullptr || steps_.empty() || !holds(*former)) continue;
      found.fit = *former;
      if (spares_bookings(found)) return true;
    } while (step());
    return false;
  }

  [[nodiscard]] Mark mark() {
    return {usage_.mark(), placer_.room().mark(), ends_, steps_taken_, dismissed_.size(), swept_};
  }
  void roll_back(const Mark& mark) {
    usage_.roll_back(mark.usage);
    placer_.room().roll_back(mark.room);
    ends_ = mark.ends;
    steps_taken_ = mark.steps;
    dismissed_.shrink_to(mark.dismissed);
    swept_ = mark.swept;
  }

 private:
  struct Step {
    Time at;
    bool begins;
    const Booking* booking;
  };

  [[nodiscard]] bool is_dismissed(ReservationId id) const {
    return std::ranges::find(dismissed_, id) != dismissed_.end();
  }

  void pass_ends(Time time) {
    const DeadlineOrder& order = cache_->deadlines();
    for (ReservationId& id : ends_) {
      for (; id != kNone && order.at(id) <= time; id = order.next(id)) {
        if (!is_dismissed(id)) vacate(id);
      }
    }
    swept_ = std::max(swept_, time);
  }

  void take(const Step& step) { step.begins ? occupy(step.booking->fit) : vacate(step.booking->fit); }

  [[nodiscard]] WorkingRoom machines() { return {*cache_, options_->improvements, placer_.room()}; }

  // A flavor whose machines have no room is left out of the next try.
  [[nodiscard]] bool fit_and_place(const WorkloadInfo& info, bool may_borrow, QuotaFit& fit) {
    SmallVector<FlavorId, 4> barred;
    fit.placed.clear();
    while (fit_quota(*cache_, usage_, info, may_borrow, fit, barred)) {
      if (!info.requests->topological || options_->skip_placement) return true;
      want_places(info, fit);
      if (placer_.wants().empty() || placer_.place(Occupancy::kPresent, fit.placed)) return true;
      barred.push_back(placer_.failed().gang->flavor);
    }
    return false;
  }

  // Nobody knows where pods will go whose placement waits for a check.
  void want_places(const WorkloadInfo& info, const QuotaFit& fit) {
    placer_.begin(cache_->machines(), options_->improvements);
    if (cache_->tree().policies[info.queue].has_multi_cluster_check) return;
    for (const Gang& gang : info.requests->gangs) {
      const bool chosen = std::ranges::any_of(info.requests->groups, [&](const GroupRequest& group) {
        const std::uint32_t members = group.members | 1U << group.pod_set;
        return (members >> gang.pod_set & 1U) != 0 &&
               std::ranges::any_of(fit.flavors, [&](const FlavorAssignment& each) {
                 return each.pod_set == group.pod_set && cache_->tree().flavor_id(each.cell) == gang.flavor;
               });
      });
      const std::int32_t count = smallest_count(info, gang.pod_set);
      if (chosen && !gang.delays && count > 0) placer_.want(gang, count);
    }
  }

  [[nodiscard]] bool spares_bookings(const Booking& wanted) {
    if (steps_taken_ == steps_.size()) return true;
    const Mark before = mark();
    occupy(wanted.fit);
    const bool spares = first_without_room(
                            wanted.end, [](const Booking& /*any*/) { return true; },
                            [this](const Booking& booking) { return holds(booking.fit); }) == nullptr;
    roll_back(before);
    return spares;
  }

  const QuotaCache* cache_ = nullptr;
  const Options* options_ = nullptr;
  UsageOverlay usage_;
  Placer placer_;
  SmallVector<ReservationId, 2> ends_;  // the next of each tree
  SmallVector<Step, 4> steps_;          // of the bookings, in order
  SmallVector<ReservationId, 4> dismissed_;
  std::size_t steps_taken_ = 0;
  Time swept_{};  // holders that end by then have left
  Time now_{};
};

}  // namespace allot::detail
