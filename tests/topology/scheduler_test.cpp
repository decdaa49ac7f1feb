// Second passes, failed machines and restarts, through the public calls. The recorded cases cover the rules.
#include <string>
#include <vector>

#include "allot/analysis/settle.hpp"
#include "allot/engine/stored_status.hpp"

#include "topology/site.hpp"

namespace allot::topology_test {
namespace {

Scheduler<> scheduler_with(const CohortTree<>& tree, const Options& options = Options::kueue()) {
  Scheduler<> scheduler(options);
  must(scheduler.apply(tree, at(0)));
  for (const Machine& each : seven_machines()) must(scheduler.set_machine(each, at(0)));
  return scheduler;
}

std::string cycle_at(Scheduler<>& scheduler, std::int64_t second) {
  std::string story;
  scheduler.cycle(at(second), [&](const Event<>& event) {
    if (event.type() == EventType::kUpdated) return;
    story.append(story.empty() ? "" : ", ").append(to_string(event.type()));
    const std::optional<Admission> admission = event.admission();
    if (admission && admission->pod_sets[0].placement)
      story.append(" ").append(text(*admission->pod_sets[0].placement));
  });
  return story;
}

CohortTree<> provisioned() {
  CohortTree<> tree = one_flavor();
  tree.checks.push_back({"provision", true, CheckKind::kProvisioning});
  tree.queues[0].checks.push_back({"provision"});
  return tree;
}

TEST_CASE("a failed machine is replaced a second later, also across a restart") {
  Scheduler<> scheduler = scheduler_with(one_flavor());
  const Workload<> workload = job(1, {gang(6, {.required = "block", .slices = {{"rack", 6}}})});
  must(scheduler.submit(workload, at(0)));
  CHECK(cycle_at(scheduler, 0) == "reserved e2 f2 g2, admitted");
  must(scheduler.remove_machine("e", at(5)));
  CHECK(scheduler.status(1)->unhealthy_machine == "e");
  CHECK_FALSE(scheduler.has_heads());
  CHECK(scheduler.next_timer() == at(6));

  Scheduler<> restarted = scheduler_with(one_flavor());
  must(restarted.remove_machine("e", at(5)));
  must(restarted.restore(workload, *decode_status(encode_status(*scheduler.status(1))), at(5)));
  CHECK(survey_topology(restarted.state(), "f") == survey_topology(scheduler.state(), "f"));
  for (Scheduler<>* each : {&scheduler, &restarted}) {
    CHECK(cycle_at(*each, 6) == "placed f2 g4");
    CHECK(each->status(1)->unhealthy_machine.empty());
    CHECK_FALSE(each->next_timer());
  }
}

TEST_CASE("a machine that recovers is not replaced") {
  Scheduler<> scheduler = scheduler_with(one_flavor());
  must(scheduler.submit(job(1, {gang(1, {})}), at(0)));
  CHECK(cycle_at(scheduler, 0) == "reserved d1, admitted");
  Machine sick = machine("d", "b1", "r2", 1);
  sick.health = MachineHealth::kNotReady;
  must(scheduler.set_machine(sick, at(1)));
  CHECK(scheduler.status(1)->unhealthy_machine.empty());
  must(scheduler.fail_machine("d", at(1)));
  CHECK(scheduler.status(1)->unhealthy_machine == "d");
  must(scheduler.set_machine(machine("d", "b1", "r2", 1), at(1)));
  CHECK(cycle_at(scheduler, 9).empty());
}

TEST_CASE("a delayed placement goes where the check says") {
  Scheduler<> scheduler = scheduler_with(provisioned());
  must(scheduler.submit(job(1, {gang(3, {.required = "rack"})}), at(0)));
  CHECK(cycle_at(scheduler, 0) == "reserved");
  CHECK(scheduler.status(1)->admission->pod_sets[0].delayed == DelayedPlacement::kPending);
  must(scheduler.set_check(1, "provision", CheckState::kReady, at(3), std::nullopt, {{"", {{"rack", "r3"}}}}));
  CHECK(cycle_at(scheduler, 3).empty());
  CHECK(cycle_at(scheduler, 4) == "placed g3, admitted");
  CHECK(scheduler.status(1)->admission->pod_sets[0].delayed == DelayedPlacement::kReady);
}

TEST_CASE("settle makes second passes although its clock stands still") {
  Scheduler<> scheduler = scheduler_with(provisioned());
  must(scheduler.submit(job(1, {gang(3, {.required = "rack"})}), at(0)));
  must(scheduler.submit(job(2, {gang(9, {.required = "rack"})}), at(0)));
  std::vector<Event<>> events;
  CHECK(settle(scheduler, {.checks_ready = true}, events).rest == Rest::kSettled);
  CHECK(phase(*scheduler.status(1)) == Phase::kAdmitted);
  CHECK(phase(*scheduler.status(2)) == Phase::kReserved);
}

TEST_CASE("no_stuck_placements places a workload whose check was taken off its queue") {
  for (const bool improved : {false, true}) {
    Options options = Options::kueue();
    options.improvements.no_stuck_placements = improved;
    Scheduler<> scheduler = scheduler_with(provisioned(), options);
    must(scheduler.submit(job(1, {gang(1, {})}), at(0)));
    CHECK(cycle_at(scheduler, 0) == "reserved");
    must(scheduler.apply(one_flavor(), at(1)));
    CHECK(cycle_at(scheduler, 2) == (improved ? "placed d1, admitted" : ""));
  }
}

TEST_CASE("a second pass runs while block_admission has paused the cycle") {
  Options options = Options::kueue();
  options.wait_for_pods_ready = WaitForPodsReady{.block_admission = true};
  Scheduler<> scheduler = scheduler_with(provisioned(), options);
  for (const std::uint64_t key : {1U, 2U}) must(scheduler.submit(job(key, {gang(1, {})}), at(0)));
  CHECK(cycle_at(scheduler, 0) == "reserved");
  CHECK(cycle_at(scheduler, 0) == "waits");
  must(scheduler.set_check(1, "provision", CheckState::kReady, at(1)));
  CHECK(cycle_at(scheduler, 2) == "placed d1, admitted");
}

}  // namespace
}  // namespace allot::topology_test
