// Nested braces that leave fields out. g++ 12 has crashed on these, and failed to link them: see kReadyForBraces. The
// second shows only if nothing else in the program constructs the same vectors, so this one does nothing else.
#include "allot/model/cohort_tree.hpp"
#include "allot/model/workload.hpp"

int main() {
  const allot::CohortTree<> tree{.queues = {{"vision", "lab"}, {.name = "speech"}}};
  const allot::Workload<> workload{.pod_sets = {{.count = 2}}};
  return tree.queues[1].checks.empty() && workload.pod_sets[0].requests.empty() ? 0 : 1;
}
