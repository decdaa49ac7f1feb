// One scheduling cycle (docs/rules/cycle.md 2 to 6).
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "allot/engine/detail/cycle/heads.hpp"
#include "allot/engine/detail/cycle/paused_cycle.hpp"

namespace allot::detail {

/// It has only working memory, and carries nothing from one cycle to the next but the capacity of that.
template <Domain D>
class Cycle {
 public:
  /// Everything but the lifecycle rules and the retries. Returns the number of heads.
  template <class H>
  std::size_t run(Parts<D>& parts, PausedCycle<D>& paused, H& hooks) {
    SeatId seat = parts.queues.seats().next_with_a_head(SeatId{});
    if (seat == kNone) return 0;
    auto probe = make_probe(parts.data(), hooks);
    WorkloadInfo info{.now = parts.now, .cycle = parts.last_assignments.begin_cycle()};
    const Head* nominee = nullptr;
    const auto judge = [&](const Assignment& plan) {
      return hooks_accept(hooks, parts.data(), parts.data().key(nominee->workload), nominee->queue, plan, false);
    };
    const PlanFilter filter(judge);
    if constexpr (VetsPlans<H, D>) info.accepts = &filter;
    FlavorAssigner assigner(parts.cache(), parts.options(), info, assigner_memory_, probe);
    std::size_t count = 0;
    // Groups of trees do not affect each other, and one at a time stays in the cache from its first step to its last.
    while (seat != kNone) {
      seat = heads_.gather(parts, seat);
      count += heads_.list().size();
      nominate(parts, info, [&](const Head& head, Assignment& assignment) {
        if constexpr (TracesHeads<H, D>) probe.tracing = hooks.on_head(parts.data().key(head.workload));
        nominee = &head;
        assigner.decide(assignment);
      });
      const auto turns = processor_.run(parts.cache(), parts.options(), entries_, TracesTurns<H, D>, KeepAssignments{},
                                        confirmation(parts, hooks));
      if constexpr (TracesTurns<H, D>) report_turns(parts, turns, hooks);
      carry_out(parts, paused, turns);
    }
    return count;
  }

 private:
  // Each head becomes an entry, or is turned away. `decide` works on `info`.
  template <class Decide>
  void nominate(Parts<D>& parts, WorkloadInfo& info, const Decide& decide) {
    const std::span<const Head> heads = heads_.list();
    entries_.clear();
    turned_away_.clear();
    if (assignments_.size() < heads.size()) make_room();
    Assignment* assignment = assignments_.data();
    for (std::size_t index = 0; index < heads.size(); ++index) {
      heads_.prefetch_turns(parts, index);
      const Head& head = heads[index];
      if (const std::optional<HeadOutcome> refusal = turn_away(parts, head)) {
        turned_away_.push_back(*refusal);
        continue;
      }
      describe_head(parts, head, info);
      decide(head, *assignment);
      entries_.emplace_back(assignment++, info.queued_at, head.queue, info.priority, head.workload,
                            bool{parts.workloads[head.workload].entitled});
    }
  }
  [[gnu::noinline]] void make_room() { assignments_.resize(heads_.list().size()); }

  template <class H>
  [[nodiscard]] auto confirmation([[maybe_unused]] const Parts<D>& parts, [[maybe_unused]] H& hooks) const {
    if constexpr (VetsPlans<H, D>) {
      return [this, &parts, &hooks](EntryId id) {
        const Entry& entry = entries_[index_of(id)];
        return hooks_accept(hooks, parts.data(), parts.data().key(entry.workload), entry.queue, *entry.assignment,
                            true);
      };
    } else {
      return ConfirmAll{};
    }
  }

  template <class H>
  void report_turns(const Parts<D>& parts, std::span<const EntryId> turns, H& hooks) const {
    const QuotaTree& tree = parts.tree();
    for (const HeadOutcome& each : turned_away_)
      hooks.on_turn(parts.data().key(each.workload), TurnTrace{each.verdict});
    for (const EntryId turn : turns) {
      const Entry& entry = entries_[index_of(turn)];
      const Assignment& assignment = *entry.assignment;
      std::vector<CellAmount> held;
      for (const auto& [cell, amount] : assignment.usage) {
        if (entry.verdict == Verdict::kReserves || entry.verdict == Verdict::kPreempts) {
          held.push_back({cell, amount});
        } else if (entry.verdict == Verdict::kNoCandidates && sets_room_aside(tree, entry.queue)) {
          held.push_back(
              {cell, room_set_aside(tree.cells[cell], parts.cache().use(cell), amount, assignment.borrowing > 0)});
        }
      }
      hooks.on_turn(parts.data().key(entry.workload),
                    TurnTrace{entry.verdict, named(tree, assignment.usage), named(tree, held)});
    }
  }

  void carry_out(Parts<D>& parts, PausedCycle<D>& paused, std::span<const EntryId> turns) {
    if (blocks_admission(parts.options())) {
      const std::size_t now = turns_before_pause(entries_, turns, parts.workloads.any_unready());
      paused.defer(parts, entries_, turns.subspan(now));
      turns = turns.first(now);
    }
    // Heads go back first: their memory notes the generation from before this cycle's reservations and evictions.
    for (const HeadOutcome& each : turned_away_) put_back(parts, parts.queue_of(each.workload), each, {}, false);
    for (const Entry& entry : entries_) {
      if (entry.verdict == Verdict::kReserves) {
        prefetch(parts.cache().uid(entry.workload), parts.workloads[entry.workload].created);
        parts.pending().prefetch_successor(entry.workload);
      } else if (paused.empty() || !parts.workloads[entry.workload].deferred) {
        put_back(parts, entry.queue, outcome_of(entry), entry.assignment->starts, false);
      }
    }
    for (const EntryId turn : turns) {
      const Entry& entry = entries_[index_of(turn)];
      if (entry.verdict == Verdict::kPreempts) {
        for (const Target& target : entry.assignment->targets) preempt(parts, entry.workload, target);
      } else if (entry.verdict == Verdict::kReserves) {
        parts.data().open(entry.workload, entry.queue, *entry.assignment);
        reserve(parts, entry.workload, entry.assignment->replaces);
      }
    }
    if (!paused.empty()) paused.resume(parts);
  }

  AssignerMemory assigner_memory_;
  EntryProcessor<> processor_;
  Heads<D> heads_;
  SmallVector<HeadOutcome, 8> turned_away_;
  std::vector<Assignment> assignments_;  // never shrunk, so that their buffers last
  SmallVector<Entry, 8> entries_;        // beside `assignments_`
};

}  // namespace allot::detail
