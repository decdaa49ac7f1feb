#include "support.hpp"

namespace allot::kube::testing {
namespace {

struct Manager {
  Catalog catalog;
  Job job = queued_job(2);
  Workload workload;
  std::vector<WorkerView<Job>> workers{{"west"}, {"east"}, {"north"}};

  Manager() {
    catalog.apply(AdmissionCheck{{.name = "dispatch"}, {std::string(kMultiKueue)}});
    job.spec.managed_by = kMultiKueue;
    workload = *make_workload(job, catalog);
    workload.status.admission_checks = {{"dispatch"}};
    workload = admitted(workload, {2});
    workload.status.conditions.pop_back();  // Reserved, and not yet admitted.
  }
};

std::string copies_made(const Dispatch<Job>& pass) {
  std::string names;
  for (const Action<Job>& action : pass.actions) {
    if (action.kind == ActionKind::kCreateCopy) names += action.worker + " ";
  }
  return names;
}

struct LastWorker {
  static Nomination nominate(std::span<const Worker> workers, const Nomination& /*last*/, Time /*now*/) {
    return {.clusters = {workers.back().name}};
  }
};

}  // namespace

TEST_CASE_FIXTURE(Manager, "the check works with any dispatcher, and carries its round") {
  CHECK(copies_made(dispatch(workload, &job, workers, catalog, kNow, LastWorker())) == "north ");

  const IncrementalDispatcher rounds{.step_size = 1};
  const Dispatch<Job> first = dispatch(workload, &job, workers, catalog, kNow, rounds);
  CHECK(copies_made(first) == "west ");
  workload = first.actions.at(0).workload.value();
  workers[0].copy = &first.actions.at(1).workload.value();
  const Dispatch<Job> early =
      dispatch(workload, &job, workers, catalog, kNow + Seconds(100), rounds, first.round_start);
  CHECK(early.actions.empty());
  CHECK(early.look_again == Seconds(201));
  CHECK(copies_made(dispatch(workload, &job, workers, catalog, kNow + Seconds(301), rounds, early.round_start)) ==
        "east ");
}

TEST_CASE_FIXTURE(Manager, "a slice that has its worker is offered to no other, whatever the dispatcher") {
  workload.metadata.annotations[std::string(kElasticAnnotation)] = "true";
  workload.status.cluster_name = "east";
  for (const Dispatch<Job>& pass : {dispatch(workload, &job, workers, catalog, kNow),
                                    dispatch(workload, &job, workers, catalog, kNow, IncrementalDispatcher()),
                                    dispatch(workload, &job, workers, catalog, kNow, LastWorker())}) {
    CHECK(pass.actions.size() == 1);
    CHECK(copies_made(pass) == "east ");
  }
}

TEST_CASE_FIXTURE(Manager, "the objects on a worker carry the origin, and nothing of the manager's own") {
  const Dispatch<Job> spread = dispatch(workload, &job, workers, catalog, kNow);
  workload = spread.actions.at(0).workload.value();
  const Workload copy = spread.actions.at(1).workload.value();
  const Labels origin{{std::string(kOriginLabel), "multikueue"}};
  CHECK(copy == Workload{{.name = workload.metadata.name, .ns = "team", .labels = origin}, workload.spec});

  CHECK_FALSE(is_leftover(copy, &workload, {}));
  CHECK(is_leftover(copy, nullptr, {}));
  CHECK_FALSE(is_leftover(copy, nullptr, {.origin = "another-manager"}));

  Job expected = queued_job(2);
  expected.metadata.uid.clear();
  expected.metadata.labels.insert(*origin.begin());
  expected.metadata.annotations[std::string(kPrebuiltWorkloadAnnotation)] = workload.metadata.name;
  job.spec.selector = LabelSelector{};
  job.spec.pod_template.labels["controller-uid"] = "u1";
  job.status.ready = 1;
  const Workload winner = admitted(copy, {2});
  workers[1].copy = &winner;
  CHECK(dispatch(workload, &job, workers, catalog, kNow).actions.at(0).job == expected);
}

TEST_CASE_FIXTURE(Manager, "a Workload whose job is gone is rejected") {
  const Dispatch<Job> pass = dispatch<Job>(workload, nullptr, workers, catalog, kNow);
  CHECK(pass.actions.at(0).workload->status.admission_checks.at(0).state == CheckState::kRejected);
}

}  // namespace allot::kube::testing
