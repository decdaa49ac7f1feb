// Taking part in a decision: vetoing victims and plans, and watching each step.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "allot/policy/plan.hpp"
#include "allot/quota/running.hpp"

namespace allot {

/// How a request for one resource fares on one flavor. For a whole flavor it is that of its worst resource.
enum class Fit : std::uint8_t {
  kFits = 0,
  kReclaims = 1,       ///< After evicting workloads of other queues.
  kPreempts = 2,       ///< After evicting some of its own queue.
  kNoCandidates = 3,   ///< It needs preemption, and a search found no victims that would do.
  kMayNotPreempt = 4,  ///< There is no room, and it would borrow too far away for victims to be sought.
  kTooLarge = 5,       ///< It is above the queue's potential.
  kWrongFlavor = 6,    ///< The flavor is not eligible, or is not the one that the old slice runs on.
};

/// What a victim search made of a workload that uses a pair it needs.
enum class Fate : std::uint8_t {
  kVictim = 0,
  kSpared = 1,        ///< Taken, then put back: the others suffice.
  kNotReached = 2,    ///< The search had succeeded before its turn.
  kNotEnough = 3,     ///< Taken, but all that could be taken did not make room.
  kPolicyNever = 4,   ///< The preemptor's queue does not preempt there.
  kPriority = 5,      ///< Its priority is too high for the policy.
  kNotBorrowing = 6,  ///< Its queue, or a cohort above it, is within its quota.
  kGaveEnough = 7,    ///< The same, once earlier candidates were taken.
  kWouldBorrow = 8,   ///< The preemptor would borrow itself, and `borrow_within_cohort` does not allow this victim.
  kShare = 9,         ///< Fair sharing: its side's share is not high enough.
  kInactiveQueue = 10,
  kTooYoung = 11,       ///< See `Improvements::minimum_runtime`.
  kEvictedBefore = 12,  ///< See `Improvements::no_repeated_preemption`.
  kVetoed = 13,
};

/// What a cycle did with a head (docs/rules/cycle.md 3 and 5).
enum class Verdict : std::uint8_t {
  kReserves = 0,
  kPreempts = 1,
  kNoFit = 2,
  kNoCandidates = 3,    ///< It may hold room against later heads of the cycle.
  kVictimClaimed = 4,   ///< Skipped: an earlier head has one of its victims.
  kNoRoomLeft = 5,      ///< Skipped: it does not fit beside the earlier heads.
  kWrongNamespace = 6,  ///< Turned away, like the next, before any flavor was tried.
  kTurnedAway = 7,
};

template <>
struct detail::Spelling<Fit> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"Fits", "Reclaims", "Preempts", "NoCandidates", "MayNotPreempt", "TooLarge", "WrongFlavor"});
};
template <>
struct detail::Spelling<Fate> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"Victim", "Spared", "NotReached", "NotEnough", "PolicyNever", "Priority", "NotBorrowing", "GaveEnough",
       "WouldBorrow", "Share", "InactiveQueue", "TooYoung", "EvictedBefore", "Vetoed"});
};
template <>
struct detail::Spelling<Verdict> {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"Reserves", "Preempts", "NoFit", "NoCandidates", "VictimClaimed", "NoRoomLeft", "WrongNamespace", "TurnedAway"});
};

// The views in these traces last for the call alone. The structs only ever gain fields at their end.

/// One pass over the pod sets begins: at the full size, at a probed size, or from other flavors.
struct AttemptTrace {
  std::span<const std::int32_t> counts{};
  bool resumed = false;  ///< Some scan starts past the first flavor.
};

struct ResourceTrace {
  std::string_view resource{};
  Amount request = 0;  ///< With what earlier pod sets took of the pair, and less what an old slice holds.
  Amount nominal = 0;
  Amount used = 0;
  Amount available = 0;
  Amount potential = 0;
  Fit fit = Fit::kFits;
  int height = 0;
  Node available_bound_at;  ///< The node whose borrowing limit binds; the root if it is the tree's quota that does.
  Node potential_bound_at;
};

/// One flavor that a scan visited. They are reported when the scan is over, after its victim searches.
struct FlavorTrace {
  std::size_t pod_set = 0;
  std::string_view flavor{};
  Eligibility eligibility = Eligibility::kEligible;
  Fit fit = Fit::kFits;
  bool chosen = false;
  std::span<const ResourceTrace> resources{};  ///< Empty unless it is eligible.
};

/// A pod set fails because its queue has no quota for a resource.
struct UncoveredTrace {
  std::size_t pod_set = 0;
  std::size_t request = 0;  ///< The position in `PodSet::requests`, which a `Scheduler` keeps sorted by name.
};

/// A victim search is over. Its candidates follow.
struct SearchTrace {
  std::span<const Charge> needed{};  ///< The pairs that lack room, each with the amount asked for.
  bool joint = false;                ///< The search for the real victims, not a flavor scan's probe of one pair.
  bool found = false;
};

/// A head's turn in a cycle, in the order of the turns.
struct TurnTrace {
  Verdict verdict = Verdict::kReserves;
  std::span<const Charge> wanted{};
  std::span<const Charge> held{};  ///< What it takes, or holds against later heads for this cycle.
};

/// Hooks that do nothing, and cost nothing.
struct NoHooks {};

namespace detail {

template <class H, class D>
concept Vetoes = requires(H& hooks, const Running<D>& candidate) {
  { hooks.may_evict(candidate) } -> std::convertible_to<bool>;
};
template <class H, class D>
concept VetsPlans = requires(H& hooks, const Plan<D>& plan) {
  { hooks.accepts(plan) } -> std::convertible_to<bool>;
};
template <class H>
concept TracesAttempts = requires(H& hooks, const AttemptTrace& trace) { hooks.on_attempt(trace); };
template <class H>
concept TracesFlavors = requires(H& hooks, const FlavorTrace& trace) { hooks.on_flavor(trace); };
template <class H>
concept TracesUncovered = requires(H& hooks, const UncoveredTrace& trace) { hooks.on_uncovered(trace); };
template <class H>
concept TracesSearches = requires(H& hooks, const SearchTrace& trace) { hooks.on_search(trace); };
template <class H, class D>
concept TracesCandidates = requires(H& hooks, const Running<D>& candidate) { hooks.on_candidate(candidate, Fate{}); };
template <class H, class D>
concept TracesHeads = requires(H& hooks, const typename D::Key& key) {
  { hooks.on_head(key) } -> std::convertible_to<bool>;
};
template <class H, class D>
concept TracesTurns =
    requires(H& hooks, const typename D::Key& key, const TurnTrace& trace) { hooks.on_turn(key, trace); };

template <class H, class D>
concept HasAHook = Vetoes<H, D> || VetsPlans<H, D> || TracesAttempts<H> || TracesFlavors<H> || TracesUncovered<H> ||
                   TracesSearches<H> || TracesCandidates<H, D> || TracesHeads<H, D> || TracesTurns<H, D>;

struct HookNames {
  int may_evict, accepts, on_attempt, on_flavor, on_uncovered, on_search, on_candidate, on_head, on_turn;
};

/// In this, a hook's name is ambiguous exactly if `H` has a member of that name, overloaded, generic or private.
template <class H>
struct BesideHookNames : HookNames {};
template <class H>
  requires(std::is_class_v<H> && !std::is_final_v<H>)
struct BesideHookNames<H> : H, HookNames {};

/// A member with a hook's name and another signature would silently never be called.
template <class H, class D, class Own = std::remove_cvref_t<H>, class Both = BesideHookNames<Own>>
concept EveryHookIsCallable =
    (Vetoes<H, D> || (
                         requires { &Both::may_evict; } && !requires { &Own::may_evict; })) &&
    (VetsPlans<H, D> || (
                            requires { &Both::accepts; } && !requires { &Own::accepts; })) &&
    (TracesAttempts<H> || (
                              requires { &Both::on_attempt; } && !requires { &Own::on_attempt; })) &&
    (TracesFlavors<H> || (
                             requires { &Both::on_flavor; } && !requires { &Own::on_flavor; })) &&
    (TracesUncovered<H> || (
                               requires { &Both::on_uncovered; } && !requires { &Own::on_uncovered; })) &&
    (TracesSearches<H> || (
                              requires { &Both::on_search; } && !requires { &Own::on_search; })) &&
    (TracesCandidates<H, D> || (
                                   requires { &Both::on_candidate; } && !requires { &Own::on_candidate; })) &&
    (TracesHeads<H, D> || (
                              requires { &Both::on_head; } && !requires { &Own::on_head; })) &&
    (TracesTurns<H, D> || (
                              requires { &Both::on_turn; } && !requires { &Own::on_turn; }));

}  // namespace detail

/// Any of these members:
///
///     bool may_evict(const Running<D>&);  // asked any number of times; the answer must not vary within a decision
///     bool accepts(const Plan<D>&);       // if not, the decision goes on to other flavors, then to smaller sizes
///     void on_attempt(const AttemptTrace&);
///     void on_flavor(const FlavorTrace&);
///     void on_uncovered(const UncoveredTrace&);
///     void on_search(const SearchTrace&);
///     void on_candidate(const Running<D>&, Fate);
///     bool on_head(const Key&);  // Scheduler only: whether to trace the steps of this head's decision
///     void on_turn(const Key&, const TurnTrace&);  // Scheduler only
///
/// Tracing changes no decision, but switches off the shortcuts that would leave steps unexamined.
template <class H, class D>
concept Hooks =
    std::same_as<std::remove_cvref_t<H>, NoHooks> || (detail::HasAHook<H, D> && detail::EveryHookIsCallable<H, D>);

}  // namespace allot
