// Two teams own four GPUs each. One borrows the other's, and has to give them back.
#include <iostream>

#include "allot/allot.hpp"

int main() {
  const allot::ResourceGroup gpus{.flavors = {{.flavor = "a100", .quotas = {{.resource = "gpu", .nominal = 4}}}}};
  const allot::Preemption reclaim{.reclaim_within_cohort = allot::PreemptionPolicy::kAny};
  const allot::CohortTree<> tree{.flavors = {{.name = "a100"}},
                                 .queues = {{"vision", "lab", {gpus}, reclaim}, {"speech", "lab", {gpus}, reclaim}}};
  const allot::Time now{};
  allot::Scheduler<> scheduler;  // safe defaults; allot::Options::kueue() would give Kueue's faults too
  if (!scheduler.apply(tree, now)) return 1;

  const auto print = [](const auto& event) { std::cout << event.workload() << ' ' << to_string(event.type()) << '\n'; };
  for (const allot::Workload<>& job : {allot::Workload<>{1, "vision", {{.count = 6, .requests = {{"gpu", 1}}}}},
                                       allot::Workload<>{2, "speech", {{.count = 4, .requests = {{"gpu", 1}}}}}}) {
    if (!scheduler.submit(job, now)) return 1;
    allot::settle(scheduler, {}, print);
  }
}
