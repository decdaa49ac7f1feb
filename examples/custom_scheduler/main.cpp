// A render farm with its own loop and its own placement. It asks allot only who may have which quota.
#include <cstdlib>
#include <iostream>
#include <map>
#include <optional>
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

/// Quota and machines. Both are values, so a copy is a trial that is either kept or dropped.
struct Floor {
  allot::State<Domain> state;
  std::vector<Machine> machines;

  void stop(const Shot& shot) {
    must(state.release(shot));
    vacate(machines, shot);
  }

  std::optional<std::string> start(const Render& render, const allot::Decision<Domain>& decision) {
    must(state.reserve(decision));
    auto names = place(machines, render, decision.flavor("gpu"));
    if (!names) must(state.release(render.shot));  // There is quota, but it is scattered over the machines.
    return names;
  }
};

class Farm {
 public:
  Farm(const allot::CohortTree<Domain>& tree, std::vector<Machine> machines) {
    must(floor_.state.apply(tree));
    floor_.machines = std::move(machines);
  }

  void submit(const Render& render) {
    renders_[render.shot] = render;
    attempt(render);
  }

  void report(const Shot& shot, int percent_done) {
    std::cout << shot << " is " << percent_done << "% done\n";
    renders_.at(shot).percent_done = percent_done;
    if (percent_done < 100) return;
    floor_.stop(shot);
    renders_.erase(shot);
    for (const Shot& waiting : std::exchange(waiting_, {})) attempt(renders_.at(waiting));
  }

 private:
  void attempt(const Render& render) {
    now_ += allot::Seconds(1);
    const allot::Workload<Domain> workload = allot::WorkloadTraits<Render>::to_workload(render);
    const allot::Request<Domain> request{workload, now_};
    const auto decision = allot::decide(floor_.state, request, scratch_, SpareNearlyDone{renders_});
    if (decision.outcome() == allot::Outcome::kWait) {
      std::cout << render.shot << " waits: " << to_string(*decision.reason()) << '\n';
      waiting_.push_back(render.shot);
    } else if (const auto names = decision.outcome() == allot::Outcome::kAdmit ? floor_.start(render, decision)
                                                                               : preempt(render, request, decision)) {
      std::cout << render.shot << " starts on " << *names << '\n';
    } else {
      std::cout << render.shot << " waits: no machine has room, so the decision is rolled back\n";
      waiting_.push_back(render.shot);
    }
  }

  /// Nobody is stopped unless the render can then be placed.
  std::optional<std::string> preempt(const Render& render, const allot::Request<Domain>& request,
                                     const allot::Decision<Domain>& decision) {
    Floor trial = floor_;
    for (const auto& victim : decision.victims()) trial.stop(victim.key);
    const auto second = allot::assign_flavors(trial.state, request, scratch_);
    auto names = second.outcome() == allot::Outcome::kAdmit ? trial.start(render, second) : std::nullopt;
    if (!names) return std::nullopt;
    floor_ = std::move(trial);
    for (const auto& victim : decision.victims()) {
      std::cout << victim.key << " is stopped for " << render.shot << ": " << to_string(victim.reason) << '\n';
      renders_.at(victim.key).percent_done = 0;
      waiting_.insert(waiting_.begin(), victim.key);
    }
    return names;
  }

  Floor floor_;
  allot::Scratch scratch_;
  allot::Time now_{};
  std::map<Shot, Render> renders_;
  std::vector<Shot> waiting_;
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

  farm.submit({.shot = {"film", 1}, .workers = 2, .gpus_per_worker = 2, .scene_gb = 60});  // needs the large cards
  farm.submit({.shot = {"ads", 1}, .gpus_per_worker = 3});
  farm.submit({.shot = {"ads", 2}, .gpus_per_worker = 3});   // borrows from film
  farm.submit({.shot = {"film", 2}, .gpus_per_worker = 2});  // two GPUs are free, but on two machines
  farm.report({"ads", 2}, 95);
  farm.submit({.shot = {"film", 3}, .gpus_per_worker = 4});  // without the veto, ads/2 would go: it started last
  farm.report({"ads", 2}, 100);
}
