// Gives protected workloads their starts, and judges others by them (docs/time.md).
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "allot/engine/detail/backfill/scheduling_order.hpp"

namespace allot::detail {

/// Whether the workload still waits as it did when it was protected.
template <Domain D>
[[nodiscard]] bool in_force(const Parts<D>& parts, const Protection& protection) {
  const WorkloadId id = protection.workload;
  return parts.pending().contains(id) && !parts.pending().stuck(id) &&
         parts.protections.arrival(id) <= protection.since && !turn_away(parts, head_of(parts, id));
}

/// It changes with the configuration, and with it the meaning of a plan's cells and sites.
template <Domain D>
[[nodiscard]] std::uint64_t plan_revision(const Parts<D>& parts) {
  return parts.queues.revision() + parts.cache().revision() + parts.cache().machines().rebuilds();
}

template <Domain D>
[[nodiscard]] std::optional<Time> promised_start(const Parts<D>& parts, WorkloadId id) {
  if (!parts.improvements().backfill || id == kNone || !parts.pending().contains(id)) return std::nullopt;
  const NodeId first = parts.queues.seats().queue_at(parts.queues.group_seats(parts.queue_of(id)).first);
  const BackfillPlan* const plan = parts.protections.find_plan(first);
  if (plan == nullptr || plan->revision != plan_revision(parts)) return std::nullopt;
  const auto found = std::ranges::find(plan->protections, id, &Protection::workload);
  return found != plan->protections.end() && in_force(parts, *found) ? std::optional(found->start) : std::nullopt;
}

/// Working memory for one group of trees in one cycle. Nothing may start or stop between a question and `close`.
template <Domain D>
class Planner {
 public:
  /// False if no holder has a latest end, and so nobody has a start to protect.
  [[nodiscard]] bool open(Parts<D>& parts, IdRange<SeatId> seats) {
    parts_ = &parts;
    const NodeId first = parts.queues.seats().queue_at(seats.first);
    plan_ = &parts.protections.plan(first);
    roots_.clear();
    parts.queues.tree_groups().for_each_root(parts.tree().nodes[first].root,
                                             [this](NodeId root) { roots_.push_back(root); });
    const auto has_ends = [&](NodeId root) { return parts.cache().deadlines().first(root) != kNone; };
    if (std::exchange(plan_->revision, plan_revision(parts)) != plan_revision(parts)) {
      plan_->protections.clear();
      plan_->exhausted.reset();
    }
    std::erase_if(plan_->protections, [&](const Protection& each) { return !in_force(parts, each); });
    return !plan_->protections.empty() || std::ranges::any_of(roots_, has_ends);
  }

  /// Before anything starts or stops. Questions may follow.
  void close() {
    ahead_.close();
    horizon_.close();
    ahead_is_open_ = horizon_is_open_ = false;
  }

  [[nodiscard]] BackfillPlan& plan() const { return *plan_; }
  void open_timeline(Timeline<>& timeline) const {
    timeline.open(parts_->cache(), parts_->options(), roots_, parts_->now);
  }

  [[nodiscard]] bool is_protected(WorkloadId id) const {
    return std::ranges::find(plan_->protections, id, &Protection::workload) != plan_->protections.end();
  }

  [[nodiscard]] const WorkloadInfo& describe(const Head& head) {
    describe_head(*parts_, head, own_requests_, info_);
    return info_;
  }
  [[nodiscard]] bool is_owner(const Head& head) {
    const bool has_rivals = parts_->tree().nodes[head.queue].parent != kNone || roots_.size() > 1;
    return has_rivals && claims_own_quota(parts_->cache(), describe(head), fit_);
  }

  /// Moves each start as far forward as the others allow. Each can keep the room that it has, so none moves back unless
  /// the configuration or a holder has broken its word. Who is planned within its own quota stays so, since a borrower
  /// would have to give way to owners.
  void replan() {
    std::vector<Protection>& all = plan_->protections;
    for (std::size_t index = 0; index < all.size();) {
      Protection& own = all[index];
      const auto is_other = [&own](const Protection& each) { return &each != &own; };
      if (search(head_of(*parts_, own.workload), own.fit.borrowing > 0, &own.fit, is_other)) {
        static_cast<Booking&>(all[index++]) = found_;
      } else {
        all.erase(all.begin() + static_cast<std::ptrdiff_t>(index));
      }
    }
  }

  /// Whether it will have room once enough holders have reached their limits.
  [[nodiscard]] bool start_is_known(const Head& head) {
    // Room only grows on this timeline, so each question goes on from where the last one ended.
    if (!std::exchange(horizon_is_open_, true)) open_timeline(horizon_);
    const WorkloadInfo& info = describe(head);
    return fit_quota(parts_->cache(), NoUsage{&parts_->tree()}, info, true, fit_) &&
           horizon_.find_start(info, Seconds{}, true, nullptr, found_);
  }

  [[nodiscard]] bool has_place_for(const Contender& who) {
    const auto stays = [&](const Protection& each) { return !displaces(who, each); };
    return std::ranges::count_if(plan_->protections, stays) < std::max(parts_->improvements().backfill_depth, 1);
  }

  /// False if the protected workloads before it leave it no start.
  bool protect(const Contender& who) {
    if (!search(who.head, true, nullptr, [&](const Protection& each) { return !displaces(who, each); })) return false;
    const Protection added{found_, who.head.workload, parts_->protections.clock()};
    drop_displaced(who);
    plan_->protections.push_back(added);
    return true;
  }

  /// They are protected again, around it, when their turn comes.
  void drop_displaced(const Contender& who) {
    std::erase_if(plan_->protections, [&](const Protection& each) { return displaces(who, each); });
    ahead_is_open_ = false;
  }

  /// The start of the first protected workload that the assignment would delay, if it were carried out now.
  [[nodiscard]] std::optional<Time> delayed_by(const Contender& who, const Assignment& assignment) {
    // Nobody knows how long checks or victims will take.
    const bool starts_now = assignment.targets.empty() && !parts_->tree().policies[who.head.queue].has_checks;
    const Time until = starts_now ? after(parts_->now, time_left(parts_->workloads[who.head.workload])) : Time::max();
    const Contender claimant{who.head, assignment.borrowing == 0};
    const auto counts = [&](const Booking& booking) {
      const auto& each = static_cast<const Protection&>(booking);
      return each.workload != who.head.workload && !displaces(claimant, each);
    };
    if (std::ranges::none_of(plan_->protections, [&](auto& each) { return each.start < until && counts(each); })) {
      return std::nullopt;
    }
    if (!std::exchange(ahead_is_open_, true)) {
      open_timeline(ahead_);
      for (const Protection& each : plan_->protections) ahead_.book(each);
      ahead_.approach_bookings();
    }
    const auto before = ahead_.mark();
    for (const Target& target : assignment.targets) ahead_.dismiss(target.reservation);
    if (assignment.replaces != kNone) ahead_.dismiss(assignment.replaces);
    ahead_.occupy(assignment);
    // One that is protected alone may move to other flavors. Of several, the later are planned around these.
    const Booking* const delayed = ahead_.first_without_room(until, counts, [&](const Booking& booking) {
      const Head head = head_of(*parts_, static_cast<const Protection&>(booking).workload);
      return plan_->protections.size() == 1 ? ahead_.find_room(describe(head), booking.fit.borrowing > 0, fit_)
                                            : ahead_.holds(booking.fit);
    });
    ahead_.roll_back(before);
    return delayed == nullptr ? std::nullopt : std::optional(delayed->start);
  }

 private:
  // A protection gives way to a preemptor that comes for its room, to another queue's claim on its own quota if it
  // borrows, and to a newcomer that goes before it.
  [[nodiscard]] bool displaces(const Contender& who, const Protection& protection) {
    if (who.head.workload == protection.workload) return false;
    const Head other = head_of(*parts_, protection.workload);
    const bool same_queue = other.queue == who.head.queue;
    if (parts_->workloads[who.head.workload].entitled) return true;
    if (who.owner && !same_queue && protection.fit.borrowing > 0) return true;
    return parts_->protections.arrival(who.head.workload) > protection.since &&
           goes_before(*parts_, who, {other, !same_queue && is_owner(other)});
  }

  // Leaves the result in `found_`.
  template <class Around>
  [[nodiscard]] bool search(const Head& head, bool may_borrow, const QuotaFit* former, const Around& around) {
    ahead_is_open_ = false;
    open_timeline(ahead_);
    for (const Protection& each : plan_->protections) {
      if (around(each)) ahead_.book(each);
    }
    const bool has_checks = parts_->tree().policies[head.queue].has_checks;
    const Seconds duration = has_checks ? Seconds::max() : time_left(parts_->workloads[head.workload]);
    const bool found = ahead_.find_start(describe(head), duration, may_borrow, former, found_);
    ahead_.close();
    return found;
  }

  Parts<D>* parts_ = nullptr;
  BackfillPlan* plan_ = nullptr;
  SmallVector<NodeId, 2> roots_;
  Timeline<> ahead_;    // with the bookings
  Timeline<> horizon_;  // without them
  bool ahead_is_open_ = false;
  bool horizon_is_open_ = false;
  Requests own_requests_;
  WorkloadInfo info_;
  QuotaFit fit_;
  Booking found_;
};

}  // namespace allot::detail
