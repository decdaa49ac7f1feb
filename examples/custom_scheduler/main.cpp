// A render farm with its own loop and its own placement. It asks allot only who may have which quota.
#include <cstdlib>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "allot/policy/decide.hpp"

#include "farm.hpp"
#include "machines.hpp"

namespace farm {
namespace {

std::ostream& operator<<(std::ostream& out, const Shot& shot) { return out << shot.show << '/' << shot.number; }

void must(const allot::Result<>& result) {
  if (result) return;
  std::cerr << result.error().path << ": " << result.error().message << '\n';
  std::exit(EXIT_FAILURE);
}

struct FarmHooks {
  const std::map<Shot, Render>& renders;
  const std::vector<Machine>& machines;

  /// Too much work would be lost with a render that is nearly done.
  [[nodiscard]] bool may_evict(const allot::Running<Domain>& candidate) const {
    return renders.at(candidate.key()).percent_done < 90;
  }

  /// Nobody is stopped unless every worker then has a machine.
  [[nodiscard]] bool accepts(const allot::Plan<Domain>& plan) const {
    std::vector<Machine> trial = machines;
    for (const auto& victim : plan.victims()) vacate(trial, victim.key);
    return place(trial, renders.at(plan.workload()), plan.flavor("gpu")).has_value();
  }
};
static_assert(allot::Hooks<FarmHooks, Domain>);

class Farm {
 public:
  Farm(const allot::CohortTree<Domain>& tree, std::vector<Machine> machines) : machines_(std::move(machines)) {
    must(state_.apply(tree));
  }

  void submit(const Render& render) {
    renders_[render.shot] = render;
    attempt(render);
  }

  void report(const Shot& shot, int percent_done) {
    std::cout << shot << " is " << percent_done << "% done\n";
    renders_.at(shot).percent_done = percent_done;
    if (percent_done < 100) return;
    stopped(shot);
    renders_.erase(shot);
    retry();
  }

  /// The renders that were told to stop have done so. They queue again, ahead of the others.
  void end_grace_period() {
    for (const Shot& shot : std::exchange(stopping_, {})) {
      std::cout << shot << " has stopped\n";
      stopped(shot);
      renders_.at(shot).percent_done = 0;
      waiting_.insert(waiting_.begin(), shot);
    }
    retry();
  }

 private:
  void attempt(const Render& render) {
    now_ += allot::Seconds(1);
    const allot::Workload<Domain> workload = allot::WorkloadTraits<Render>::to_workload(render);
    const auto decision = allot::decide(state_, {workload, now_}, scratch_, FarmHooks{renders_, machines_});
    must(state_.commit(decision));
    for (const auto& victim : decision.victims()) {
      if (stopping_.insert(victim.key).second) std::cout << victim.key << " must stop for " << render.shot << '\n';
    }
    if (decision.outcome() == allot::Outcome::kAdmit) {
      std::cout << render.shot << " starts on " << place(machines_, render, decision.flavor("gpu")).value_or("")
                << '\n';
      return;
    }
    std::cout << render.shot
              << " waits: " << (decision.rejected() ? "no machine would have room" : to_string(*decision.reason()))
              << '\n';
    waiting_.push_back(render.shot);
  }

  void stopped(const Shot& shot) {
    must(state_.release(shot, now_));
    vacate(machines_, shot);
  }

  void retry() {
    for (const Shot& waiting : std::exchange(waiting_, {})) attempt(renders_.at(waiting));
  }

  allot::State<Domain> state_;
  allot::Scratch scratch_;
  allot::Time now_{};
  std::vector<Machine> machines_;
  std::map<Shot, Render> renders_;
  std::vector<Shot> waiting_;
  std::set<Shot> stopping_;
};

allot::ClusterQueue<Domain> show(const char* name, allot::Amount standard, allot::Amount large) {
  return {.name = name,
          .cohort = "studio",
          .resource_groups = {{{{"standard", {{"gpu", standard}}}, {"large", {{"gpu", large}}}}}},
          .preemption = {.reclaim_within_cohort = allot::PreemptionPolicy::kAny}};
}

}  // namespace
}  // namespace farm

int main() {
  farm::Farm farm(
      {.flavors = {{"standard", 24}, {"large", 80}}, .queues = {farm::show("film", 4, 4), farm::show("ads", 4, 0)}},
      {{"ada", "standard", 4}, {"bob", "standard", 4}, {"cyd", "large", 4}});

  farm.submit({.shot = {"ads", 1}, .workers = 2, .gpus_per_worker = 3});  // borrows from film
  farm.submit({.shot = {"film", 1}, .gpus_per_worker = 2});  // two standard GPUs are free, but on two machines
  farm.report({"ads", 1}, 100);

  farm.submit({.shot = {"ads", 2}, .gpus_per_worker = 3});
  farm.submit({.shot = {"ads", 3}, .workers = 2, .gpus_per_worker = 1});
  farm.submit({.shot = {"ads", 4}, .gpus_per_worker = 2});
  farm.report({"ads", 4}, 95);
  farm.submit({.shot = {"film", 2}, .gpus_per_worker = 4});  // stopping ads/2 would free the quota, but no machine
  farm.report({"ads", 4}, 100);
  farm.end_grace_period();
}
