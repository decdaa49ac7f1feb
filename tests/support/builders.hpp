// Short ways to write trees and workloads, and to read results as text.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "allot/policy/decide.hpp"

#include "support/zones.hpp"

namespace allot::test {

using Queue = ClusterQueue<Zones>;
using Tree = CohortTree<Zones>;
using Job = Workload<Zones>;
using Pods = PodSet<Zones>;

inline constexpr Preemption kWithinQueue{.within_cluster_queue = PreemptionPolicy::kLowerPriority};
inline constexpr Preemption kReclaimAny{.reclaim_within_cohort = PreemptionPolicy::kAny};
inline constexpr Options kFair{.fair_sharing = FairSharing{}, .improvements = Improvements::none()};

constexpr Time at(std::int64_t seconds) { return Time{Seconds{seconds}}; }

inline std::string text(const Error& error) {
  static constexpr std::array kCodes{"invalid", "not found", "exists", "wrong state", "stale", "limit"};
  return kCodes.at(static_cast<std::size_t>(error.code)) + (": " + error.path);
}
inline std::string text(const Result<>& result) { return result ? "ok" : text(result.error()); }
inline bool refused(const Result<>& result, ErrorCode code) { return !result && result.error().code == code; }
inline void must(const Result<>& result) { REQUIRE(text(result) == "ok"); }

inline void append(std::string& list, std::string_view word, std::string_view separator = " ") {
  list.append(list.empty() ? "" : separator).append(word);
}

/// `value` after `change`.
template <class T, class Change>
T with(T value, const Change& change) {
  change(value);
  return value;
}

/// One resource, with a nominal quota on each flavor.
inline ResourceGroup group(const std::vector<std::pair<std::string, Amount>>& flavors, const char* resource = "cpu") {
  ResourceGroup result;
  for (const auto& [flavor, nominal] : flavors) result.flavors.push_back({flavor, {{resource, nominal}}});
  return result;
}

/// Quotas on the flavor "f".
inline std::vector<ResourceGroup> on_f(const std::vector<Quota>& quotas) { return {{{{"f", quotas}}}}; }

inline Queue queue(const std::string& name, const char* cohort, std::vector<ResourceGroup> groups,
                   Preemption preemption = {}) {
  return {name, cohort, std::move(groups), preemption};
}
inline Queue queue(const std::string& name, const char* cohort, Amount cpu, Preemption preemption = {}) {
  return queue(name, cohort, on_f({{"cpu", cpu}}), preemption);
}
inline Queue strict(Queue spec) {
  spec.strategy = QueueingStrategy::kStrictFifo;
  return spec;
}
inline Queue stopped(Queue spec, StopPolicy policy = StopPolicy::kHold) {
  spec.stop_policy = policy;
  return spec;
}

/// With every flavor that a queue names, each in the zone of its name.
inline Tree tree(const std::vector<Queue>& specs, const std::vector<Cohort>& cohorts = {}) {
  std::set<std::string> names;
  for (const Queue& spec : specs) {
    for (const ResourceGroup& resources : spec.resource_groups) {
      for (const FlavorQuotas& row : resources.flavors) names.insert(row.flavor);
    }
  }
  Tree result{{}, cohorts, specs};
  for (const std::string& name : names) result.flavors.push_back({name, name});
  return result;
}

inline Tree removal(ObjectKind kind, const char* name, const char* ns = "") {
  Tree result;
  result.removed.push_back({kind, name, ns});
  return result;
}

inline Pods pods(std::int32_t count, Amount cpu, const char* name = "main") { return {name, count, {{"cpu", cpu}}}; }
inline Job job(const char* key, const char* queue_name, std::vector<Pods> pod_sets, std::int32_t priority = 0) {
  return {key, queue_name, std::move(pod_sets), priority};
}
inline Job job(const char* key, const char* queue_name, Amount cpu, std::int32_t priority = 0) {
  return job(key, queue_name, std::vector{pods(1, cpu)}, priority);
}
inline Job asking(const char* key, const char* queue_name, const std::vector<ResourceAmount>& requests) {
  return job(key, queue_name, std::vector{Pods{"main", 1, requests}});
}

/// A workload that was admitted earlier, with all its requests on one flavor.
struct Held {
  Held(Job spec, const char* flavor = "f", std::int64_t since = 0) : workload(std::move(spec)) {
    status.admission = Admission{workload.queue};
    status.admitted_at = status.reserved_at = at(since);
    for (const Pods& pod_set : workload.pod_sets) {
      PodSetAssignment assigned{pod_set.name, pod_set.count};
      for (const auto& [resource, amount] : pod_set.requests) {
        assigned.charges.push_back({resource, flavor, amount * pod_set.count});
      }
      status.admission->pod_sets.push_back(assigned);
    }
  }

  Job workload;
  Status status;
};

inline State<Zones> state_of(const Tree& batch, const std::vector<Held>& held = {},
                             const Options& options = Options::kueue()) {
  State<Zones> state(options);
  must(state.apply(batch));
  for (const Held& one : held) must(state.restore(one.workload, one.status));
  return state;
}

inline Node node(const State<Zones>& state, std::string_view name) {
  const auto found = state.queue(name) ? state.queue(name) : state.cohort(name);
  REQUIRE(found.has_value());
  return *found;
}

inline Amount used(const State<Zones>& state, std::string_view name) {
  return node(state, name).quota("f", "cpu").value().used;
}

inline Decision<Zones> decision_for(const State<Zones>& state, const Job& workload, const ScanMemory& memory = {}) {
  return decide(state, Request<Zones>{workload, at(100), memory});
}

/// Such as "2 cpu=4@f, 1 cpu=1@f": each pod set's count and charges.
inline std::string text(const Admission& admission) {
  std::string result;
  for (const PodSetAssignment& pod_set : admission.pod_sets) {
    append(result, std::to_string(pod_set.count), ", ");
    for (const Charge& c : pod_set.charges)
      append(result, c.resource + "=" + std::to_string(c.amount) + "@" + c.flavor);
  }
  return result;
}

/// The admission, the victims by name, or the reason to wait.
inline std::string text(const Decision<Zones>& decision) {
  if (decision.outcome() == Outcome::kAdmit) return text(decision.admission());
  if (decision.outcome() == Outcome::kWait) {
    return decision.needs_preemption() ? "no victims" : std::string(to_string(decision.reason().value()));
  }
  std::set<std::string> victims;
  for (const auto& victim : decision.victims())
    victims.insert(victim.key + ":" + std::string(to_string(victim.reason)));
  std::string result;
  for (const std::string& victim : victims) append(result, victim);
  return result;
}

inline std::string decided(const State<Zones>& state, const Job& workload) {
  return text(decision_for(state, workload));
}

}  // namespace allot::test
