// The least that needs all a route must give: C++20, our headers, range-v3, and Abseil's compiled code.
#include "allot/quota/views.hpp"

int main() {
  allot::State<> state;
  if (!state.apply({.queues = {{.name = "vision", .cohort = "lab"}}})) return 1;
  for (const allot::Node root : allot::roots(state)) return root.name() == "lab" ? 0 : 1;
  return 1;
}
