#include "reader/scenario/scenario.hpp"

#include "support.hpp"

namespace allot::test {

TEST_CASE("a scenario's steps keep their fields, times and lines") {
  cli::Diagnostics diagnostics;
  std::vector<cli::Scenario> read;
  cli::read_scenarios(
      ALLOT_TEST_DATA "/../fuzz/seeds/scenarios", [&](cli::Scenario&& one) { read.push_back(std::move(one)); },
      diagnostics);
  CHECK(to_string(diagnostics) == "");
  REQUIRE(read.size() == 2);
  CHECK(read[0].config.fair_sharing == FairSharing{});
  const std::vector<cli::Step>& steps = read[0].steps;
  REQUIRE(steps.size() == 9);
  CHECK(std::holds_alternative<kube::Cohort>(steps[0].with->objects.at(0)));
  CHECK(kube::key_of(steps[0].with->workloads.at(0).metadata) == "default/w");
  CHECK(steps[1].events == std::vector<cli::RecordedEvent>{{.type = "reserved",
                                                            .workload = "default/w",
                                                            .cluster_queue = "a",
                                                            .pod_sets = {{"main", 3, {{"cpu", "f"}}}}}});
  CHECK(steps[2].line == 10);
  CHECK((steps[2].with->check == "budget" && steps[2].with->state == CheckState::kRetry &&
         steps[2].with->requeue_after == Seconds{5}));
  CHECK(steps[3].with->counts == std::vector<PodSetCount>{{"main", 2}});
  CHECK(steps[4].with->priority == -7);
  CHECK((steps[5].with->active && steps[5].at == Time{Seconds{1767225604}}));
  CHECK((steps[6].with->ready && steps[7].with->cluster_name == "west"));
  CHECK((steps[8].op == cli::Op::kRelease && steps[8].events.at(0).past_seconds == 7));
  CHECK(read[1].steps.at(1).at == Time{Seconds{60}});
}

TEST_CASE("a scenario with an error is reported, and the next one is read") {
  for (const auto& row : std::vector<std::pair<std::string, std::string>>{
           {"{version: 2, steps: 1}", "1 unsupported-version version"},
           {"{name: a}", "1 missing-field steps"},
           {"steps: [{op: tick, at: 2},\n  {op: tick, at: 1}]", "2 invalid-value steps[1].at"},
           {"steps: [{op: Cycle}]", "1 invalid-value steps[0].op"},
           {"steps: [{op: finish, workload: w}]", "1 invalid-value steps[0].workload"},
           {"steps: [{op: setActive, workload: a/w}]", "1 missing-field steps[0].active"},
           {"steps: [{op: resize, workload: a/w, counts: {main: -1}}]", "1 invalid-value steps[0].counts.main"},
           {"steps: [{op: apply, objects: [{kind: Job}]}]", "1 invalid-value steps[0].objects[0].kind"},
           {"steps: [{op: apply, objects: [{kind: Cohort,\n  metadata: {name: A}}]}]",
            "2 invalid-value steps[0].objects[0].metadata.name"}}) {
    CAPTURE(row.first);
    const std::string text = row.first + "\n---\n{name: next, steps: []}";
    cli::Diagnostics diagnostics;
    std::string names;
    cli::read_scenarios(
        cli::Input::from_text("f", text), [&](cli::Scenario&& one) { names += '[' + one.name + ']'; }, diagnostics);
    CHECK(summary(diagnostics) == row.second);
    CHECK(names == "[next]");
  }
}

TEST_CASE("recorded scenarios are read from their compressed files") {
  cli::Diagnostics diagnostics;
  std::size_t events = 0;
  const auto count = [&](cli::Scenario&& scenario) {
    for (const cli::Step& step : scenario.steps) events += step.events.size();
  };
  cli::read_scenarios(ALLOT_TEST_DATA "/cases/reports.jsonl.gz", count, diagnostics);
  CHECK(to_string(diagnostics) == "");
  CHECK(events == 135);
}

}  // namespace allot::test
