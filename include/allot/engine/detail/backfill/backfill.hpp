// Who has the turn in a group of trees under `Improvements::backfill` (docs/time.md).
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>

#include "allot/engine/detail/backfill/planner.hpp"

namespace allot::detail {

/// It goes through the waiting workloads in scheduling order, protecting those that cannot start, until one can start
/// or preempt and delays none of them. That one is the cycle's only head. If there is none, the usual heads have their
/// turns, which tells them why they wait. So the cycle itself does all that follows from a decision.
template <Domain D>
class Backfill {
 public:
  /// The cycle's decision for the head that `info` describes.
  using Decide = absl::FunctionRef<void(const Head&, Assignment&)>;

  /// False if time has no say in these trees, so that the cycle goes as without backfill.
  [[nodiscard]] bool choose(Parts<D>& parts, IdRange<SeatId> seats, WorkloadInfo& info, Decide decide) {
    if (!planner_.open(parts, seats)) return false;
    parts_ = &parts;
    chosen_.reset();
    taker_ = kNone;
    BackfillPlan& plan = planner_.plan();
    const BackfillPlan::Basis basis{parts.now, parts.cache().changes(), parts.protections.clock()};
    planner_.open_timeline(present_);
    if (plan.exhausted == basis) {
      for (const CellAmount& quota : plan.held) present_.occupy(quota);
      return true;
    }
    plan.held.clear();
    planner_.replan();
    line_up(seats);
    while (!order_.empty() && !chosen_) {
      consider(order_.next(parts), info, decide);
      order_.close_queue(parts, [this](const Head& head) { return planner_.is_owner(head); });
    }
    planner_.close();
    plan.exhausted = chosen_ ? std::nullopt : std::optional(basis);
    return true;
  }

  [[nodiscard]] const Head* chosen() const { return chosen_ ? &chosen_->contender.head : nullptr; }

  /// For each head of the cycle, after `choose`.
  void decide_head(const Head& head, WorkloadInfo& info, Decide decide, Assignment& assignment) {
    const Attempt attempt = chosen_ ? *chosen_ : Attempt{{head, planner_.is_owner(head)}, true};
    decide_within_plan(attempt, info, decide, assignment);
    planner_.close();
    if (!assignment.succeeds() || awaits_victims(assignment)) return;
    planner_.drop_displaced({head, assignment.borrowing == 0});
    taker_ = head.workload;
    // Others may be able to follow it, and all of them may be parked.
    parts_->queues.request_group_retry(head.queue);
  }

 private:
  struct Attempt {
    Contender contender;
    bool may_preempt;
  };

  void line_up(IdRange<SeatId> seats) {
    const Parts<D>& parts = *parts_;
    const PendingQueues<>& pending = parts.pending();
    order_.clear();
    for (const SeatId seat : seats) {
      const NodeId queue = parts.queues.seats().queue_at(seat);
      const PendingQueueId line = parts.queues.pending_id(queue);
      if (parts.tree().nodes[queue].inactive) continue;
      order_.open_queue();
      for (const Protection& each : planner_.plan().protections) {
        if (parts.queue_of(each.workload) == queue) order_.add(parts, head_of(parts, each.workload));
      }
      const bool blocked = parts.tree().policies[queue].strict && pending.any_ready(line) &&
                           turn_away(parts, parts.queues.head_at(seat));
      if (!blocked) {
        const WorkloadId sticky = pending.sticky(line);
        if (sticky != kNone && !pending.stuck(sticky) && takes_part(head_of(parts, sticky))) {
          order_.add(parts, head_of(parts, sticky));
        }
        pending.groups().for_each_in(line,
                                     [&](ShapeGroupId group) { add_next({kNone, queue, group}, Seconds::max()); });
      }
      order_.close_queue(parts, [this](const Head& head) { return planner_.is_owner(head); });
    }
  }

  [[nodiscard]] bool takes_part(const Head& head) const {
    return !planner_.is_protected(head.workload) && !turn_away(*parts_, head);
  }

  // Lines up the first of a shape that stands behind `last`, and has at most `longest` left to run.
  void add_next(const Head& last, Seconds longest) {
    const PendingQueues<>& pending = parts_->pending();
    Seconds& shortest = parts_->protections.shortest(last.group);
    if (shortest > longest) return;
    const WorkloadId sticky = pending.sticky(parts_->queues.pending_id(last.queue));
    Seconds least = Seconds::max();
    const WorkloadId found = pending.first_of(parts_->cache(), last.group, stack_, [&](WorkloadId id) {
      const Seconds left = time_left(parts_->workloads[id]);
      least = std::min(least, left);
      return left <= longest && id != sticky && takes_part({id, last.queue, last.group}) &&
             (last.workload == kNone || pending.ahead(parts_->cache(), last.workload, id));
    });
    if (found == kNone) {
      shortest = least;
    } else {
      order_.add(*parts_, {found, last.queue, last.group});
    }
  }

  void consider(const typename SchedulingOrder<D>::Turn& turn, WorkloadInfo& info, Decide decide) {
    const Parts<D>& parts = *parts_;
    const Head& head = turn.contender.head;
    const QueuePolicy& policy = parts.tree().policies[head.queue];
    const bool strict_head = policy.strict && turn.first_of_queue;
    const bool has_policy = policy.preemption.within_cluster_queue != PreemptionPolicy::kNever ||
                            policy.preemption.reclaim_within_cohort != PreemptionPolicy::kNever;
    const Attempt attempt{turn.contender, (strict_head || !policy.strict) && parts.pending().ready(head.workload)};
    const auto try_to_start = [&] {
      describe_head(*parts_, head, own_requests_, info);
      decide_within_plan(attempt, info, decide, trial_);
    };
    delayed_.reset();
    if ((attempt.may_preempt && has_policy) || present_.find_room(planner_.describe(head), true, fit_)) {
      try_to_start();
      if (trial_.succeeds() && !awaits_victims(trial_)) {
        chosen_ = attempt;
        return;
      }
      if (trial_.succeeds()) {
        for (const CellAmount& quota : trial_.usage) hold(quota);
        if (strict_head) block_queue();
        return;
      }
    }
    if (planner_.is_protected(head.workload)) return;

    const std::optional<Time> delayed = delayed_;
    const bool has_place = planner_.has_place_for(turn.contender);
    const bool known = (has_place || strict_head) && planner_.start_is_known(head);
    if (strict_head && !known) {
      try_to_start();
      set_room_aside(head.queue);
      return block_queue();
    }
    // The sticky one stands in line beside the first of its shape.
    const bool stands_for_shape = head.workload != parts.pending().sticky(parts.queues.pending_id(head.queue));
    if (has_place && known && planner_.protect(turn.contender)) {
      if (stands_for_shape) add_next(head, Seconds::max());
    } else if (delayed && stands_for_shape && !policy.has_checks) {
      add_next(head, between(parts.now, *delayed));
    }
  }

  void block_queue() {
    order_.block_queue(*parts_, [this](WorkloadId id) { return planner_.is_protected(id); });
  }

  void hold(const CellAmount& quota) {
    if (quota.amount <= 0) return;
    planner_.plan().held.push_back(quota);
    present_.occupy(quota);
  }

  // What the head of `trial_` would hold against later heads without backfill.
  void set_room_aside(NodeId queue) {
    if (trial_.mode != Mode::kPreempt || !sets_room_aside(parts_->tree(), queue)) return;
    for (const auto& [cell, amount] : trial_.usage) {
      hold({cell, room_set_aside(parts_->tree().cells[cell], parts_->cache().use(cell), amount, trial_.borrowing > 0)});
    }
  }

  [[nodiscard]] bool awaits_victims(const Assignment& assignment) const {
    return !assignment.targets.empty() && std::ranges::all_of(assignment.targets, [this](const Target& target) {
      return parts_->cache().reservation(target.reservation).evicted;
    });
  }

  void decide_within_plan(const Attempt& attempt, WorkloadInfo& info, Decide decide, Assignment& assignment) {
    const PlanFilter* const users_filter = info.accepts;
    bool user_rejected = false;
    const auto accepts = [&](const Assignment& plan) {
      if (!allows(attempt, plan)) return false;
      const bool accepted = users_filter == nullptr || (*users_filter)(plan);
      user_rejected |= !accepted;
      return accepted;
    };
    const PlanFilter filter(accepts);
    info.accepts = &filter;
    decide(attempt.contender.head, assignment);
    info.accepts = users_filter;
    // It may be parked with its shape: `choose` finds the shorter ones among the parked too.
    assignment.rejected &= user_rejected;
  }

  [[nodiscard]] bool allows(const Attempt& attempt, const Assignment& assignment) {
    const bool preempts = !assignment.targets.empty();
    if (preempts && !attempt.may_preempt) return false;
    if (awaits_victims(assignment)) return true;
    // Each is judged alone, so only one of a cycle may go ahead.
    if (taker_ != kNone || (!preempts && !planner_.plan().held.empty() && !present_.has_quota_for(assignment)))
      return false;
    const std::optional<Time> delayed = planner_.delayed_by(attempt.contender, assignment);
    delayed_ = std::max(delayed_, delayed);
    return !delayed;
  }

  Parts<D>* parts_ = nullptr;
  Planner<D> planner_;
  SchedulingOrder<D> order_;
  Timeline<> present_;  // it stays at the present, and has the room that is held
  std::optional<Attempt> chosen_;
  WorkloadId taker_ = kNone;
  std::optional<Time> delayed_;  // the latest protected start that a plan for the workload at hand would have delayed
  Requests own_requests_;
  Assignment trial_;
  QuotaFit fit_;
  std::vector<WorkloadId> stack_;
};

}  // namespace allot::detail
