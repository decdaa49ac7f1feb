#include <vector>

#include "../../examples/custom_scheduler/farm.hpp"
#include "all_headers.hpp"

// Each concept has two real models, so it is known to be general.
static_assert(allot::Domain<allot::Simple> && allot::Domain<allot::kube::Domain> && allot::Domain<farm::Domain>);
static_assert(allot::WorkloadAdapter<allot::Workload<>, allot::Simple> &&
              allot::WorkloadAdapter<farm::Render, farm::Domain>);
static_assert(allot::Observer<std::vector<allot::Event<>>, allot::Simple> &&
              allot::Observer<void (*)(const allot::Event<>&), allot::Simple>);
static_assert(allot::Hooks<allot::NoHooks, allot::Simple> && allot::Hooks<allot::Recorder<farm::Domain>, farm::Domain>);
static_assert(allot::kube::JobAdapter<allot::kube::Job> && allot::kube::JobAdapter<allot::kube::JobSet>);
static_assert(allot::Dispatcher<allot::AllAtOnceDispatcher> && allot::Dispatcher<allot::IncrementalDispatcher>);

bool admits_one_workload() {
  allot::State<> state;
  const allot::ResourceGroup group{{{"standard", {{"cpu", 1}}}}};
  const allot::Workload<> workload{.key = 1, .queue = "main", .pod_sets = {{.requests = {{"cpu", 1}}}}};
  return state.apply({.flavors = {{"standard"}}, .queues = {{.name = "main", .resource_groups = {group}}}}) &&
         state.reserve(allot::decide(state, allot::Request{workload})) && state.running(1);
}
