// What the tracer saw of a workload's turns, as plain values. These structs only ever gain fields at their end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "allot/model/cohort_tree.hpp"
#include "allot/policy/hooks.hpp"
#include "allot/quota/decision.hpp"

namespace allot {

/// The node that keeps a queue from taking more.
struct Bound {
  ObjectName node{};
  Amount subtree = 0;
  Amount used = 0;
  std::optional<Amount> borrowing_limit{};  ///< Absent: the node is the root, and its quota is all there is.
};

/// A `ResourceTrace` that owns its data.
struct ResourceRecord {
  std::string resource{};
  Amount request = 0;
  Amount earlier = 0;  ///< The part of `request` that earlier pod sets put on this flavor.
  Amount nominal = 0;
  Amount used = 0;
  Amount available = 0;
  Amount potential = 0;
  Fit fit = Fit::kFits;
  Bound available_bound{};
  Bound potential_bound{};
};

struct FlavorRecord {
  std::size_t pod_set = 0;
  std::string flavor{};
  Eligibility eligibility = Eligibility::kEligible;
  Fit fit = Fit::kFits;
  bool chosen = false;
  std::vector<ResourceRecord> resources{};  ///< Empty unless it is eligible.
};

/// The workloads that met one fate in a victim search, either in the preemptor's queue or in the others.
template <Domain D = Simple>
struct CandidateGroup {
  Fate fate = Fate::kVictim;
  bool own_queue = false;
  std::size_t count = 0;
  std::int32_t lowest_priority = 0;
  std::vector<typename D::Key> examples{};  ///< The first few.
  std::string queue{};                      ///< That of the first.
  double share = 0;                         ///< The fair share of `queue`.
};

template <Domain D = Simple>
struct SearchRecord {
  std::vector<Charge> needed{};
  bool joint = false;  ///< The search for the real victims, not a flavor scan's probe of one pair.
  bool found = false;
  std::vector<CandidateGroup<D>> candidates{};
};

/// One pass over the pod sets.
template <Domain D = Simple>
struct AttemptRecord {
  std::vector<std::int32_t> counts{};
  bool resumed = false;  ///< Some scan began past the first flavor.
  std::vector<FlavorRecord> flavors{};
  std::vector<SearchRecord<D>> searches{};
  std::string uncovered{};  ///< A resource that the queue has no quota for.
};

/// A head of the same tree that came earlier in the cycle, and took or held room that the workload wanted.
template <Domain D = Simple>
struct Rival {
  typename D::Key key{};
  Verdict verdict = Verdict::kReserves;
  std::vector<Charge> held{};
};

/// A turn, or the latest of a run of turns that ended alike.
template <Domain D = Simple>
struct TurnRecord {
  Verdict verdict = Verdict::kTurnedAway;
  std::size_t number = 1;  ///< Of the run's first turn, among all that were recorded.
  std::size_t times = 1;
  /// The full size first, then the probes of partial admission. Empty if the turn was not traced.
  std::vector<AttemptRecord<D>> attempts{};
  std::vector<Charge> wanted{};
  std::vector<Rival<D>> rivals{};    ///< The first few, if it was skipped.
  std::vector<Victim<D>> victims{};  ///< Those that it evicted.
};

/// An amount of quota that belongs to a node.
struct Stake {
  ObjectName node{};
  Amount amount = 0;
};

/// Quota that a workload uses beyond its queue's own. A cohort pools its members' quota, so no single one lends it.
struct Loan {
  Charge charge{};
  std::string cohort{};  ///< The lowest one whose subtree has it.
  Amount nominal = 0;    ///< That cohort's own quota.
  Amount subtree = 0;    ///< That, plus what its members lend to it.
  Amount used = 0;
  std::vector<Stake> owners{};  ///< Who put in quota that they do not use themselves: the largest few.
};

template <Domain D = Simple>
struct EvictionRecord {
  Eviction eviction{};
  std::optional<typename D::Key> by{};
  std::string by_queue{};
  std::int32_t by_priority = 0;
  std::vector<Loan> loans{};  ///< What it had borrowed.
};

/// What a `Recorder` has seen. It keeps few turns, each with all its victims.
template <Domain D = Simple>
struct History {
  std::vector<TurnRecord<D>> turns{};  ///< The first few runs and the latest few.
  std::size_t turn_count = 0;
  std::optional<EvictionRecord<D>> last_eviction{};
  std::size_t eviction_count = 0;
};

}  // namespace allot
