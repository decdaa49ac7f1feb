// What the default options promise on machines, over random histories. Kueue's decisions break each promise.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "allot/analysis/settle.hpp"

#include "topology/site.hpp"

namespace allot::topology_test {
namespace {

struct Broken {
  bool overbooked = false;
  bool left_parked = false;
  bool blocked = false;
  bool cannot_run = false;
};

// Three flavors on the same eight machines, of which one stops at racks, for four queues in three trees.
class MachineHistory {
 public:
  MachineHistory(unsigned seed, Options options) : random_(seed) {
    if (below(3) == 0) options.fair_sharing = FairSharing{};
    scheduler_ = Scheduler<>(options);
    CohortTree<> tree;
    tree.topologies = {{"deep", {"block", "rack", "machine"}}, {"flat", {"rack", "machine"}}, {"coarse", {"rack"}}};
    tree.flavors = {{"f", {}, "deep"}, {"g", {}, "flat", {{"block", "b0"}}}, {"h", {}, "coarse"}};
    const std::vector<std::vector<std::string>> lists{{"f"}, {"g"}, {"g", "f"}, {"h"}};
    for (const char* name : {"q0", "q1", "q2", "q3"}) {
      ClusterQueue<>& queue = tree.queues.emplace_back(queue_on(name, flavors_[name] = pick(lists), 6 + below(20)));
      if (tree.queues.size() <= 2) queue.cohort = "both";
      if (below(2) == 0) queue.preemption.reclaim_within_cohort = PreemptionPolicy::kAny;
      if (below(2) == 0) queue.fungibility.when_can_borrow = FlavorSearch::kTryNextFlavor;
    }
    must(scheduler_.apply(tree, now_));
    for (int index = 0; index < 8; ++index) {
      Machine added = machine("m" + std::to_string(index), "b" + std::to_string(index / 4),
                              "r" + std::to_string(index / 2), 3 + below(4));
      added.capacity.push_back({"pods", 2 + below(4)});
      if (below(8) == 0) added.taints["repair"] = "";
      must(scheduler_.set_machine(machines_[added.name] = added, now_));
    }
  }

  Broken run() {
    for (std::uint64_t key = 0; key < 30; ++key) {
      now_ += Seconds{1};
      must(scheduler_.submit(random_workload(key), now_));
      if (below(2) == 0) must(scheduler_.finish(random_() % (key + 1), now_));
      const Machine& any = machines_["m" + std::to_string(below(8))];
      if (below(4) == 0)
        must(below(3) == 0 ? scheduler_.remove_machine(any.name, now_) : scheduler_.set_machine(any, now_));
      if (below(3) != 0) continue;
      scheduler_.cycle(now_, [&](const Event<>& event) { look_at(event); });
      count_pods();
      if (below(2) == 0) come_to_rest();
    }
    return broken_;
  }

 private:
  std::int32_t below(unsigned end) { return static_cast<std::int32_t>(random_() % end); }
  template <class T>
  const T& pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  Workload<> random_workload(std::uint64_t key) {
    const TopologyRequest request = pick<TopologyRequest>({{},
                                                           {.required = "rack"},
                                                           {.preferred = "rack"},
                                                           {.required = "rack", .slices = {{"rack", 2}}},
                                                           {.required = "rack", .group = "g"}});
    Workload<> workload = job(key, {gang(1 + below(4), request, 1 + below(3))}, below(3));
    workload.queue = "q" + std::to_string(below(4));
    if (request.group.empty()) return workload;
    workload.pod_sets.push_back(gang(1, request, 1, "leader"));
    if (below(3) == 0) workload.pod_sets.back().requests.clear();
    return workload;
  }

  // Every pod has a machine that takes it, and the pods that require a rack share one.
  void look_at(const Event<>& event) {
    const std::optional<Admission> admission = event.admission();
    if (!admission) return;
    std::set<std::string> racks;
    for (const PodSetAssignment& pod_set : admission->pod_sets) {
      std::int32_t pods = 0;
      for (const auto& [values, count] : pod_set.placement.value().domains) {
        const auto found = machines_.find(values.back());
        if (found == machines_.end() || !found->second.taints.empty()) continue;
        pods += count;
        racks.insert(found->second.labels["rack"]);
      }
      broken_.cannot_run |= pods != pod_set.count;
    }
    const bool together = !scheduler_.workload(event.workload())->pod_sets[0].topology->required.empty();
    broken_.cannot_run |= together && racks.size() > 1;
  }

  void count_pods() {
    std::map<std::string, std::pair<Amount, Amount>> used;
    for (const std::uint64_t key : scheduler_.keys()) {
      const Status status = *scheduler_.status(key);
      if (!status.admission || status.finished) continue;
      for (const PodSetAssignment& pod_set : status.admission->pod_sets) {
        for (const auto& [values, count] : pod_set.placement.value().domains) {
          used[values.back()].first += pod_set.charges[0].amount / pod_set.count * count;
          used[values.back()].second += count;
        }
      }
    }
    for (const auto& [name, each] : machines_) {
      broken_.overbooked |= used[name].first > each.capacity[0].amount || used[name].second > each.capacity[1].amount;
    }
  }

  void come_to_rest() {
    static_cast<void>(settle(scheduler_, {}, [&](const Event<>& event) { look_at(event); }));
    count_pods();
    for (const auto& [queue, flavors] : flavors_) {
      for (const std::uint64_t key : scheduler_.pending(queue)) {
        const Workload<> workload = *scheduler_.workload(key);
        Amount gpus = 0;
        for (const PodSet<>& pods : workload.pod_sets)
          gpus += pods.requests.empty() ? 0 : pods.requests[0].amount * pods.count;
        const bool could_start = std::ranges::any_of(flavors, [&](const std::string& flavor) {
          return available(*scheduler_.state().queue(workload.queue), flavor, "gpu") >= gpus &&
                 !place(scheduler_.state(), workload, flavor, scratch_, {.explain = false}).failure;
        });
        (scheduler_.parked(key) ? broken_.left_parked : broken_.blocked) |= could_start;
      }
    }
  }

  std::mt19937 random_;
  Scheduler<> scheduler_;
  Scratch scratch_;
  Time now_ = at(0);
  std::map<std::string, Machine> machines_;
  std::map<std::string, std::vector<std::string>> flavors_;  // by queue
  Broken broken_;
};

TEST_CASE("the pods of an incomplete slice do not leave their rack when their machine goes") {
  Scheduler<> scheduler;
  must(scheduler.apply(one_flavor(), at(0)));
  for (const auto& [name, rack] : {std::pair{"a", "r1"}, {"b", "r1"}, {"c", "r2"}, {"d", "r2"}}) {
    must(scheduler.set_machine(machine(name, "b1", rack, 2), at(0)));
  }
  const auto settled = [&] {
    static_cast<void>(settle(scheduler, {}, [](const Event<>& /*event*/) {}));
    return text(*scheduler.status(1)->admission.value().pod_sets[0].placement);
  };
  must(scheduler.submit(job(1, {gang(3, {.required = "rack", .slices = {{"rack", 2}}})}), at(0)));
  CHECK(settled() == "a2 b1");
  must(scheduler.remove_machine("b", at(1)));
  CHECK(settled() == "c2 d1");
}

TEST_CASE("the promises on machines hold by default, and Kueue breaks each") {
  const char* const wanted = std::getenv("ALLOT_HISTORIES");
  const auto histories = static_cast<unsigned>(wanted == nullptr ? 60 : std::stoul(wanted));
  std::map<std::string, int> by_kueue;
  for (unsigned seed = 0; seed < histories; ++seed) {
    CAPTURE(seed);
    Options options;
    options.improvements.victims_by_location = seed % 2 == 0;
    const Broken safe = MachineHistory(seed, options).run();
    CHECK_FALSE(safe.overbooked);
    CHECK_FALSE(safe.left_parked);
    CHECK_FALSE(safe.blocked);
    CHECK_FALSE(safe.cannot_run);
    const Broken kueue = MachineHistory(seed, Options::kueue()).run();
    by_kueue["overbooked"] += kueue.overbooked ? 1 : 0;
    by_kueue["left parked"] += kueue.left_parked ? 1 : 0;
    by_kueue["blocked"] += kueue.blocked ? 1 : 0;
    by_kueue["cannot run"] += kueue.cannot_run ? 1 : 0;
  }
  for (const auto& entry : by_kueue) {
    CAPTURE(entry.first);
    CHECK(entry.second > 0);
  }
}

}  // namespace
}  // namespace allot::topology_test
