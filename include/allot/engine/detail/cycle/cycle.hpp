// One scheduling cycle (docs/rules/cycle.md 2 to 6).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "allot/engine/detail/backfill/backfill.hpp"
#include "allot/engine/detail/call_state.hpp"
#include "allot/engine/detail/cycle/heads.hpp"
#include "allot/engine/detail/cycle/paused_cycle.hpp"
#include "allot/engine/detail/machines/second_turn.hpp"

namespace allot::detail {

/// It has only working memory. What that carries from one cycle to the next changes no decision.
template <Domain D>
class Cycle {
 public:
  /// Everything but the lifecycle rules and the retries. Returns the number of heads.
  template <class H>
  std::size_t run(Parts<D>& parts, PausedCycle<D>& paused, H& hooks) {
    SeatId seat = paused.empty() ? parts.queues.seats().next_with_a_head(SeatId{}) : kNone;
    if (!parts.second_passes.empty()) parts.second_passes.list_due(parts.now, passes_);
    if (seat == kNone && passes_.empty()) return 0;
    auto probe = make_probe(parts.data(), hooks);
    parts.last_assignments.begin_cycle();
    WorkloadInfo info{.now = parts.now, .epoch = epoch_of(parts)};
    WorkloadId nominee = kNone;
    const auto judge = [&](const Assignment& plan) {
      return hooks_accept(hooks, parts.data(), parts.data().key(nominee), info.queue, plan, false);
    };
    const PlanFilter filter(judge);
    if constexpr (VetsPlans<H, D>) info.accepts = &filter;
    FlavorAssigner assigner(parts.cache(), parts.options(), info, assigner_memory_, probe);
    std::size_t count = 0;
    const auto trace = [&]([[maybe_unused]] WorkloadId id) {
      nominee = id;
      if constexpr (TracesHeads<H, D>) probe.tracing = hooks.on_head(parts.data().key(id));
    };
    const auto decide = [&](const Head& head, Assignment& assignment) {
      trace(head.workload);
      assigner.decide(assignment);
    };
    const auto pass = [&](WorkloadId id, Assignment& assignment) {
      trace(id);
      describe_second_pass(parts, id, own_requests_, info);
      assigner.second_pass(assignment);
      info.held = kNone;
      info.replaces_machine = false;
    };
    // docs/rules/topology.md 8. The searches read the cache, so that must show the turns so far.
    const auto think_again = [&](EntryId id, std::span<const CellAmount> added) {
      const Entry& entry = entries_[index_of(id)];
      suppose(parts.data().cache, added);
      const ScopedValue<std::uint64_t> other_usage(info.epoch, 0);
      if (parts.reserved(entry.workload)) return pass(entry.workload, assignments_[index_of(id)]);
      trace(entry.workload);
      describe_head(parts, {entry.workload, entry.queue, parts.pending().group_of(entry.workload)}, own_requests_,
                    info);
      assigner.decide_again(info, assignments_[index_of(id)]);
    };
    // Groups of trees do not affect each other, and one at a time stays in the cache from its first step to its last.
    do {
      if (parts.improvements().backfill && seat != kNone) [[unlikely]] {
        seat = nominate_with_backfill(parts, seat, info, decide);
      } else {
        seat = heads_.gather(parts, seat, blocks_admission(parts.options()) || !passes_.empty());
        nominate(parts, info, decide);
      }
      count += heads_.list().size() + passes_.size();
      if (!passes_.empty()) nominate_second_passes(parts, info, pass);
      std::span<const EntryId> turns;
      {
        const Supposition supposition{parts.data().cache, supposed_};
        turns = processor_.run(parts.cache(), parts.options(), entries_, TracesTurns<H, D>,
                               assigner_memory_.topology.placer.room(), think_again, confirmation(parts, hooks));
      }
      if constexpr (TracesTurns<H, D>) report_turns(parts, turns, hooks);
      carry_out(parts, paused, turns);
    } while (seat != kNone && paused.empty());
    return count;
  }

 private:
  // Takes back what `suppose` has put in the cache, also if a hook throws.
  struct Supposition {
    QuotaCache& cache;
    SmallVector<CellAmount, 16>& amounts;

    ~Supposition() {
      for (const auto& [cell, amount] : amounts) cache.suppose(cell, -amount);
      amounts.clear();
    }
  };

  // An epoch lasts until something changes that a victim search reads. Nothing counts the changes of a victim's age, or
  // of its LocalQueue's usage.
  std::uint64_t epoch_of(const Parts<D>& parts) {
    const std::pair counts(parts.cache().revision(), parts.cache().changes());
    const bool uncounted = parts.improvements().minimum_runtime > Seconds{} || parts.usage.enabled();
    if (std::exchange(counts_, counts) != counts || uncounted) ++epoch_;
    return epoch_;
  }

  [[gnu::noinline]] void suppose(QuotaCache& cache, std::span<const CellAmount> added) {
    for (const CellAmount& more : added.subspan(supposed_.size())) {
      cache.suppose(more.cell, more.amount);
      supposed_.push_back(more);
    }
  }

  // Each head becomes an entry, or is turned away. `decide` works on `info`.
  template <class Decide>
  void nominate(Parts<D>& parts, WorkloadInfo& info, const Decide& decide) {
    const std::span<const Head> heads = heads_.list();
    entries_.clear();
    turned_away_.clear();
    if (assignments_.size() < heads.size() + passes_.size()) make_room();
    Assignment* assignment = assignments_.data();
    for (std::size_t index = 0; index < heads.size(); ++index) {
      heads_.prefetch_turns(parts, index);
      const Head& head = heads[index];
      if (const std::optional<HeadOutcome> refusal = turn_away(parts, head)) {
        turned_away_.push_back(*refusal);
        continue;
      }
      describe_head(parts, head, own_requests_, info);
      decide(head, *assignment);
      entries_.emplace_back(assignment++, info.queued_at, head.queue, info.priority, head.workload,
                            bool{parts.workloads[head.workload].entitled});
    }
    ordinary_ = entries_.size();
  }

  // For the group of trees at `seat`. Returns the seat of the next head.
  [[gnu::noinline]] SeatId nominate_with_backfill(Parts<D>& parts, SeatId seat, WorkloadInfo& info,
                                                  typename Backfill<D>::Decide decide) {
    const bool planned = backfill_.choose(parts, parts.queues.seats().group_at(seat), info, decide);
    const SeatId next = heads_.gather(parts, seat, false);
    if (planned && backfill_.chosen() != nullptr) heads_.replace_with(*backfill_.chosen());
    nominate(parts, info, [&](const Head& head, Assignment& assignment) {
      planned ? backfill_.decide_head(head, info, decide, assignment) : decide(head, assignment);
    });
    return next;
  }

  [[gnu::noinline]] void make_room() { assignments_.resize(heads_.list().size() + passes_.size()); }

  // They go before all others. Under fair sharing Kueue has one entry for each queue, and lets them compete.
  template <class Decide>
  [[gnu::noinline]] void nominate_second_passes(Parts<D>& parts, const WorkloadInfo& info, const Decide& decide) {
    const bool compete = parts.cache().fair() && !parts.improvements().no_stuck_placements;
    for (const WorkloadId id : passes_) {
      std::optional<WaitReason> refusal = refuse_second_pass(parts, id);
      const NodeId queue = parts.reservation(id).queue;
      if (!refusal && compete && std::ranges::find(entries_, queue, &Entry::queue) != entries_.end()) {
        refusal = WaitReason::kPendingEvaluation;
      }
      if (refusal) {
        postpone_second_pass(parts, id, *refusal);
        continue;
      }
      Assignment& assignment = assignments_[entries_.size()];
      decide(id, assignment);
      entries_.emplace_back(&assignment, info.queued_at, queue, info.priority, id, !compete);
    }
  }

  // Returns the other turns. A second pass takes no quota, so no pause holds it up.
  [[gnu::noinline]] std::span<const EntryId> end_second_passes(Parts<D>& parts, std::span<const EntryId> turns) {
    for (const Entry& entry : std::span<const Entry>(entries_).subspan(ordinary_)) end_second_pass(parts, entry);
    passes_.clear();
    ordinary_turns_.clear();
    for (const EntryId turn : turns) {
      if (index_of(turn) < ordinary_) ordinary_turns_.push_back(turn);
    }
    return ordinary_turns_;
  }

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
    if (!passes_.empty()) turns = end_second_passes(parts, turns);
    if (blocks_admission(parts.options())) {
      const std::size_t now = turns_before_pause(entries_, turns, parts.workloads.any_unready());
      paused.defer(parts, entries_, turns.subspan(now));
      turns = turns.first(now);
    }
    // Heads go back first: their memory notes the generation from before this cycle's reservations and evictions.
    for (const HeadOutcome& each : turned_away_) put_back(parts, parts.queue_of(each.workload), each, {}, false);
    for (const Entry& entry : std::span<const Entry>(entries_).first(ordinary_)) {
      if (entry.verdict == Verdict::kReserves) {
        parts.data().prefetch_opening(entry.workload);
        prefetch(parts.workloads[entry.workload].created);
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

  std::uint64_t epoch_ = 0;
  std::pair<std::uint64_t, std::uint64_t> counts_;  // the cache's, when the epoch began
  AssignerMemory assigner_memory_;
  EntryProcessor<> processor_;
  Heads<D> heads_;
  Backfill<D> backfill_;
  SmallVector<HeadOutcome, 8> turned_away_;
  std::vector<Assignment> assignments_;  // never shrunk, so that their buffers last
  SmallVector<Entry, 8> entries_;        // beside `assignments_`
  std::size_t ordinary_ = 0;             // the entries before those of second passes
  std::vector<WorkloadId> passes_;
  std::vector<EntryId> ordinary_turns_;
  Requests own_requests_;  // of the workload at hand, if it cannot share its shape's
  SmallVector<CellAmount, 16> supposed_;
};

}  // namespace allot::detail
