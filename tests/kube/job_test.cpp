#include "support.hpp"

namespace allot::kube::testing {
namespace {

JobSet two_part_set() {
  const std::string pod = "template: {spec: {" + requesting("cpu: 1") + "}}";
  return from_yaml<JobSet>(R"(
metadata: {name: grid, namespace: team, uid: u0, labels: {kueue.x-k8s.io/queue-name: main}}
spec:
  suspend: true
  replicatedJobs:
  - {name: driver, template: {spec: {)" +
                           pod + R"(}}}
  - name: workers
    replicas: 3
    template:
      metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}}
      spec: {parallelism: 5, )" +
                           pod + "}");
}

Job child_of(const JobSet& set) {
  Job job = queued_job(1);
  job.spec.suspend = false;
  job.metadata.owner_references = {{"jobset.x-k8s.io/v1alpha2", "JobSet", set.metadata.name, set.metadata.uid, true}};
  return job;
}

template <class J>
JobWrites<J> pass(const J& job, const std::vector<Workload>& workloads, const std::vector<ObjectMeta>& owners = {}) {
  return reconcile(job, workloads, with_spot_flavor(), kNow, owners);
}

template <class J>
bool idle(const JobWrites<J>& writes) {
  return !writes.job && !writes.created && writes.updated.empty() && writes.deleted.empty() && !writes.error;
}

}  // namespace

TEST_CASE("a long name is cut, and its suffix covers all of it") {
  Job job = queued_job(1);
  job.metadata.name = std::string(253, 'a');
  CHECK(workload_name(job) == "job-" + std::string(243, 'a') + "-e4ce4");
}

TEST_CASE("a Workload takes the configured labels, and each variable once") {
  Job job = queued_job(1);
  job.metadata.labels.insert({{"cost", "a"}, {"other", "b"}});
  job.spec.pod_template.spec.containers[0].env = {{"A", "1"}, {"B", "2"}, {"A", "3"}};
  job.spec.pod_template.annotations["kueue.x-k8s.io/podset-required-topology"] = "rack";
  const Workload workload = *make_workload(job, Catalog({.label_keys_to_copy = {"cost", "absent"}}));
  CHECK(workload.metadata.labels == Labels{{"cost", "a"}, {"kueue.x-k8s.io/job-uid", "u1"}});
  CHECK(workload.spec.pod_sets[0].pod_template.spec.containers[0].env == std::vector<EnvVar>{{"A", "3"}, {"B", "2"}});
  CHECK(workload.spec.pod_sets[0].topology_request ==
        TopologyRequest{.required = "rack", .pod_index_label = "batch.kubernetes.io/job-completion-index"});
}

TEST_CASE("a namespace is selected by its labels") {
  Catalog catalog({.managed_jobs_namespace_selector = LabelSelector{{{"batch", "yes"}}}});
  CHECK_FALSE(is_managed(queued_job(1), catalog));
  catalog.apply(Namespace{{.name = "team", .labels = {{"batch", "yes"}}}});
  CHECK(is_managed(queued_job(1), catalog));
}

TEST_CASE("a job under a managed ancestor follows the ancestor's Workload") {
  const JobSet set = two_part_set();
  const Job child = child_of(set);
  const Workload pending = *make_workload(set, {});
  CHECK_FALSE(is_managed(child, {}, {&set.metadata, 1}));
  CHECK(idle(pass(child, {admitted(pending, {1, 15})}, {set.metadata})));
  for (const std::vector<Workload>& workloads : {std::vector<Workload>{}, {pending}}) {
    const JobWrites<Job> writes = pass(child, workloads, {set.metadata});
    REQUIRE(writes.job);
    CHECK(writes.job->spec.suspend);
    CHECK(idle(pass(*writes.job, {admitted(pending, {1, 15})}, {set.metadata})));  // Resuming is the JobSet's business.
  }
}

TEST_CASE("ancestors are followed through known kinds, and not for ever") {
  const auto owned_by = [](const char* name, const char* owner, const char* kind = "Job") {
    return ObjectMeta{.name = name, .owner_references = {{"batch/v1", kind, owner, "", true}}};
  };
  const std::vector<ObjectMeta> chain{{.name = "top", .labels = {{std::string(kQueueNameLabel), "main"}}},
                                      owned_by("middle", "top")};
  CHECK(managed_ancestor(owned_by("leaf", "middle"), {}, chain) == chain.data());
  CHECK(managed_ancestor(owned_by("leaf", "middle", "CronJob"), {}, chain) == nullptr);
  const std::vector<ObjectMeta> cycle{owned_by("a", "b"), owned_by("b", "a")};
  CHECK(managed_ancestor(cycle[0], {}, cycle) == nullptr);
}

TEST_CASE("a job with a prebuilt Workload adopts it, and never gets another") {
  Job job = queued_job(2);
  Workload prebuilt = admitted(*make_workload(job, {}), {2});
  prebuilt.metadata = {.name = "given", .ns = "team"};
  job.metadata.annotations[std::string(kPrebuiltWorkloadAnnotation)] = "given";
  CHECK(idle(pass(job, {})));

  const JobWrites<Job> adopted = pass(job, {prebuilt});
  REQUIRE(adopted.job);
  CHECK_FALSE(adopted.job->spec.suspend);
  CHECK(controller_of(adopted.updated.at(0).metadata)->uid == "u1");
  CHECK(pass(*adopted.job, {}).job->spec.suspend);

  Workload taken = prebuilt;
  taken.metadata.owner_references = {{"batch/v1", "Job", "other", "u9", true}};
  CHECK(idle(pass(job, {taken})));

  job.spec.parallelism = 3;
  CHECK(to_status(pass(job, {prebuilt}).updated.at(0), kNow).finished == FinishReason::kOutOfSync);
}

TEST_CASE("pod readiness is recorded before the job starts, and a release adds up the time") {
  const Catalog catalog = with_spot_flavor({.wait_for_pods_ready = WaitForPodsReady{}});
  Job job = queued_job(2);
  std::vector<Workload> workloads{admitted(*make_workload(job, catalog), {2})};
  const JobWrites<Job> first = reconcile(job, workloads, catalog, kNow);
  CHECK_FALSE(first.job);
  workloads = first.updated;
  CHECK(to_status(workloads.at(0), kNow).pods == PodsState::kWaitForStart);
  job = reconcile(job, workloads, catalog, kNow).job.value();

  evict(workloads[0], {.reason = EvictionReason::kPodsReadyTimeout, .at = kNow + Seconds(25)});
  const Status released = to_status(reconcile(job, workloads, catalog, kNow + Seconds(30)).updated.at(0), kNow);
  CHECK_FALSE(released.admission);
  CHECK(released.past_runtime == Seconds(30));
  CHECK(released.hold == Hold{EvictionReason::kPodsReadyTimeout});

  Status renewed = to_status(workloads[0], kNow);
  renewed.budget_renewed = true;
  set_status(workloads[0], renewed, kNow);
  renewed = to_status(reconcile(job, workloads, catalog, kNow + Seconds(30)).updated.at(0), kNow);
  CHECK(renewed.past_runtime == Seconds(0));
  CHECK_FALSE(renewed.budget_renewed);
}

TEST_CASE("a Workload with other pod sets restores a Job by position, and a JobSet not at all") {
  Workload other{.spec = {.pod_sets = {{"a"}, {"b"}, {"c"}}}};
  other.spec.pod_sets[0].pod_template.labels = {{"from", "a"}};
  Job job = queued_job(1);
  stop(job, &other, {});
  CHECK(job.spec.pod_template.labels == Labels{{"from", "a"}});
  JobSet set = two_part_set();
  set.spec.suspend = false;
  stop(set, &other, {});
  CHECK(set == two_part_set());
}

TEST_CASE("the Workloads of a job that is gone are finished") {
  const Job job = queued_job(1);
  const std::vector<Workload> workloads{*make_workload(job, {}), *make_workload(two_part_set(), {})};
  const std::vector<Workload> updated = finish_orphans(job.metadata, workloads, kNow);
  REQUIRE(updated.size() == 1);
  CHECK(to_status(updated[0], kNow).finished == FinishReason::kOwnerNotFound);
  CHECK(finish_orphans(job.metadata, updated, kNow).empty());
}

TEST_CASE("an elastic job's new pods wait until their slice is admitted") {
  Job job = queued_job(2);
  job.metadata.annotations[std::string(kElasticAnnotation)] = "true";
  std::vector<Workload> slices{admitted(*make_workload(job, {}), {2})};
  job.spec.parallelism = 5;
  ++job.metadata.generation;
  slices.push_back(pass(job, slices).created.value());
  CHECK(granted_pods(slices) == 2);
  slices[1] = admitted(slices[1], {5});
  CHECK(granted_pods(slices) == 5);
}

TEST_CASE("a JobSet shrinks only on request, in whole pods for each replica") {
  JobSet set = two_part_set();
  CHECK_FALSE(make_workload(set, {})->spec.pod_sets[1].min_count);

  const Catalog catalog = with_spot_flavor({.improvements = {.shrink_several_pod_sets = true}});
  const Workload workload = admitted(*make_workload(set, catalog), {1, 11});
  CHECK(workload.spec.pod_sets[1].min_count == 6);
  REQUIRE(start(set, workload, catalog).ok());
  CHECK(set.spec.replicated_jobs[1].spec.parallelism == 3);
  CHECK(equivalent(set, workload, catalog));

  JobSet grown = set;
  grown.spec.replicated_jobs[1].spec.parallelism = 4;
  CHECK_FALSE(equivalent(grown, workload, catalog));
  CHECK(paths(validate_update(set, grown, catalog)) == "spec.replicatedJobs[1].template.spec.parallelism");

  stop(set, &workload, catalog);
  CHECK(set == two_part_set());

  set.spec.replicated_jobs[1].spec.parallelism = 2;
  CHECK(validate(set).empty());
  CHECK(paths(validate(set, {.shrink_several_pod_sets = true})) ==
        "spec.replicatedJobs[1].template.metadata.annotations[kueue.x-k8s.io/job-min-parallelism]");
}

TEST_CASE_TEMPLATE("managedBy is set once, and drift is named", J, Job, JobSet) {
  Catalog catalog;
  const auto set_checks = [&catalog](std::vector<CheckRule> checks) {
    catalog.apply(ClusterQueue{{.name = "cq"}, {.admission_checks = std::move(checks)}});
  };
  catalog.apply(LocalQueue{{.name = "main", .ns = "team"}, {"cq"}});
  catalog.apply(AdmissionCheck{{.name = "dispatch"}, {std::string(kMultiKueue)}});
  const J local{.metadata = queued_job(1).metadata};
  CHECK(find_drift(local, catalog) == Drift::kNone);

  set_checks({{"dispatch"}});
  J remote = local;
  set_defaults(remote, catalog);
  CHECK(to_model(remote, Workload(), catalog).runs_remotely);
  CHECK_FALSE(to_model(local, Workload(), catalog).runs_remotely);
  CHECK(paths(validate_update(local, remote, catalog)) == "spec.managedBy");
  CHECK(paths(validate_update(remote, local, catalog)) == "spec.managedBy");
  CHECK(find_drift(remote, catalog) == Drift::kNone);
  CHECK(find_drift(local, catalog) == Drift::kNotDelegated);

  set_checks({{"budget"}});
  CHECK(find_drift(remote, catalog) == Drift::kStranded);
  CHECK(find_drift(local, catalog) == Drift::kNone);
  catalog.erase<LocalQueue>("team", "main");
  CHECK(find_drift(remote, catalog) == Drift::kNone);
}

}  // namespace allot::kube::testing
