// Small random clusters for a `State`: two flavors of two resources, under two levels of cohorts.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "support/builders.hpp"

namespace allot::test {

class RandomTrees {
 public:
  static constexpr int kQueues = 4;

  explicit RandomTrees(std::uint32_t seed) : random_(seed) {}

  int below(int end) { return static_cast<int>(random_() % static_cast<std::uint32_t>(end)); }

  std::vector<ResourceGroup> quotas(bool has_parent) {
    ResourceGroup result;
    for (const char* flavor : {"f", "g"}) {
      FlavorQuotas& row = result.flavors.emplace_back(FlavorQuotas{flavor});
      for (const char* resource : {"cpu", "memory"}) {
        Quota& quota = row.quotas.emplace_back(Quota{resource, below(2) == 0 ? 0 : below(7)});
        if (has_parent && below(8) == 0) quota.borrowing_limit = below(6);
        if (has_parent && below(8) == 0) quota.lending_limit = below(4);
      }
    }
    return {result};
  }

  Queue any_queue(const std::string& name, const char* cohort) {
    using enum PreemptionPolicy;
    Queue result = queue(name, cohort, quotas(*cohort != 0),
                         {below(2) == 0 ? kNever : kLowerPriority, below(4) == 0 ? kLowerPriority : kAny});
    if (below(4) == 0) result.preemption.borrow_within_cohort = kLowerPriority;
    if (below(4) == 0)
      result.fungibility = {FlavorSearch::kTryNextFlavor, FlavorSearch::kTryNextFlavor,
                            FlavorPreference::kPreemptionOverBorrowing};
    result.weight = 1 + below(2);
    return result;
  }

  /// The queues are "q0" and so on, by turns in "left" and "right".
  Tree any_tree() {
    std::vector<Queue> specs;
    specs.reserve(kQueues);
    for (int index = 0; index < kQueues; ++index)
      specs.push_back(any_queue("q" + std::to_string(index), index % 2 == 0 ? "left" : "right"));
    return tree(specs, {{"left", "all", quotas(true)}, {"right", "all", quotas(true)}});
  }

  Job any_job(int number) {
    Job result{
        std::to_string(number), "q" + std::to_string(below(kQueues)), {pods(1, 1 + below(4))}, below(2), at(number)};
    if (below(2) == 0) result.pod_sets[0].requests.push_back({"memory", 1 + below(4)});
    if (below(2) == 0) result.pod_sets[0].constraints = below(2) == 0 ? "f" : "g";
    return result;
  }

  /// Admits those of `count` jobs that fit, and returns all.
  std::vector<Job> fill(State<Zones>& state, int count) {
    std::vector<Job> jobs;
    jobs.reserve(static_cast<std::size_t>(count));
    for (int number = 0; number < count; ++number) {
      const auto decision = decide(state, Request<Zones>{jobs.emplace_back(any_job(number)), at(number)}, scratch_);
      std::ignore = state.reserve(decision);
    }
    return jobs;
  }

 private:
  std::mt19937 random_;
  Scratch scratch_;
};

/// Whether every queue and cohort that `any_tree` makes is within its quota and borrowing limit.
inline bool within_quota(const State<Zones>& state) {
  for (const char* name : {"all", "left", "right", "q0", "q1", "q2", "q3"}) {
    const Node each = node(state, name);
    for (const QuotaFigures& pair : each.quotas()) {
      if (pair.used - pair.subtree > (each.parent() ? pair.borrowing_limit.value_or(kUnlimited) : 0)) return false;
    }
  }
  return true;
}

}  // namespace allot::test
