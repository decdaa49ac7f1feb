#include "compiled/cluster.hpp"

#include <string>
#include <vector>

#include "support.hpp"

namespace allot::kube::testing {
namespace {

const SettleOptions kToRest;
const auto kUnwatched = [](const Event<Domain>& /*event*/) {};

ClusterQueue queue_of(const std::string& cpus) {
  return from_yaml<ClusterQueue>(
      "metadata: {name: cq}\nspec: {namespaceSelector: {}, preemption: {withinClusterQueue: LowerPriority}, "
      "resourceGroups: [{coveredResources: [cpu], flavors: [{name: spot, resources: [{name: cpu, nominalQuota: " +
      cpus + "}]}]}]}");
}

LocalQueue door_to(const std::string& queue) {
  return {.metadata = {.name = "main", .ns = "team"}, .spec = {.cluster_queue = queue}};
}

Cluster four_cpus() {
  Cluster cluster;
  const ResourceFlavor spot{.metadata = {.name = "spot"}, .spec = {.node_labels = {{"pool", "spot"}}}};
  REQUIRE(cluster.configure({door_to("cq"), queue_of("4"), spot}, kNow).ok());
  return cluster;
}

Job new_job(std::int32_t parallelism) {
  Job job = queued_job(parallelism);
  job.metadata.uid.clear();
  job.spec.suspend = false;
  return job;
}

Phase phase_in(const Cluster& cluster, const std::string& key) {
  return phase(cluster.scheduler().status(key).value());
}

TEST_CASE("a cluster starts a job, and a copy of it is a what-if") {
  Cluster cluster = four_cpus();
  const Job job = new_job(3);
  std::vector<Event<Domain>> events;

  REQUIRE(cluster.apply(job, kNow).ok());
  cluster.cycle(kNow, events);
  const AnyJob started = cluster.job("team/train")->job;  // Unsuspended, with its flavor's node selector.

  Cluster what_if = cluster;
  REQUIRE(what_if.erase(to_any(job), kNow).ok());

  CHECK(!started.suspended);
  CHECK(started.pod_sets[0].pod_template.spec.node_selector == Labels{{"pool", "spot"}});
  CHECK(is_admitted(cluster.manifest("team/train").value()));
  CHECK(!what_if.manifest("team/train"));
  CHECK(what_if.scheduler().keys().empty());
}

TEST_CASE("a victim's job is to be stopped while it still holds quota") {
  Cluster cluster = four_cpus();
  REQUIRE(cluster.apply(new_job(3), kNow).ok());
  cluster.cycle(kNow, kUnwatched);
  Workload urgent = workload_with(requesting("cpu: 4"));
  urgent.spec.priority = 9;
  REQUIRE(cluster.submit(urgent, kNow).ok());
  CHECK(cluster.cycle(kNow, kUnwatched).preempted == 1);
  CHECK(cluster.job("team/train")->job.suspended);
  CHECK(cluster.job("team/train")->job.pod_sets[0].pod_template.spec.node_selector.empty());
  REQUIRE(cluster.scheduler().release("team/train", kNow).ok());
  cluster.settle(kToRest, kUnwatched);
  CHECK(phase_in(cluster, "team/w") == Phase::kAdmitted);
  CHECK(!cluster.manifest("team/w"));
}

TEST_CASE("a job and its Workload count once, in either order") {
  const Job job = queued_job(3);
  const Workload own = admitted(*make_workload(job, Catalog()), {3});
  for (const std::vector<Object>& objects : {std::vector<Object>{to_any(job), own}, {own, to_any(job)}}) {
    Cluster cluster = four_cpus();
    for (const Object& object : objects) REQUIRE(cluster.apply(object, kNow).ok());
    CHECK(cluster.scheduler().keys() == std::vector{key_of(own.metadata)});
    CHECK(cluster.keys_called("train") == cluster.scheduler().keys());
    CHECK(cluster.owner(key_of(own.metadata)) == "team/train");
  }
}

TEST_CASE("what a cluster refuses changes nothing") {
  Cluster cluster = four_cpus();
  CHECK(cluster.apply(door_to("other"), kNow).error().path == "spec.clusterQueue");
  CHECK(cluster.catalog().find<LocalQueue>("team", "main")->spec.cluster_queue == "cq");

  std::vector<Change> chain{{.object = PackedObject(queue_of("9"))}};
  for (Origin level = 1; level < 120; ++level) {
    const Cohort cohort{{.name = "c" + std::to_string(level)}, {.parent_name = "c" + std::to_string(level + 1)}};
    chain.push_back({.object = PackedObject(cohort), .origin = level});
  }
  const std::vector<Notice> notices = cluster.apply(chain, kNow);
  REQUIRE(notices.size() == 1);
  CHECK(notices[0].refused());
  CHECK(notices[0].error.message.find("\"c" + std::to_string(notices[0].origin) + '"') != std::string::npos);
  CHECK(*cluster.catalog().find<ClusterQueue>("cq") == queue_of("4"));
}

TEST_CASE("a stuck job waits for its priority class") {
  Cluster cluster = four_cpus();
  Job job = new_job(1);
  job.metadata.labels.emplace(kPriorityClassLabel, "high");
  REQUIRE(cluster.apply(job, kNow).ok());
  CHECK(cluster.stuck().at("team/train").error.code == ErrorCode::kNotFound);
  REQUIRE(cluster.apply(WorkloadPriorityClass{.metadata = {.name = "high"}, .value = 7}, kNow).ok());
  CHECK(cluster.stuck().empty());
  CHECK(cluster.manifest("team/train")->spec.priority == 7);
}

TEST_CASE("an update takes what others write, and keeps the scheduler's decision") {
  Cluster cluster = four_cpus();
  const Workload before = workload_with(requesting("cpu: 1"));
  REQUIRE(cluster.submit(before, kNow).ok());
  cluster.settle(kToRest, kUnwatched);
  Workload after = before;
  after.spec.priority = 5;
  REQUIRE(cluster.update(before, after, kNow).ok());
  CHECK(phase_in(cluster, "team/w") == Phase::kAdmitted);
  CHECK(cluster.scheduler().workload("team/w")->priority == 5);
}

TEST_CASE("a list of Workloads is submitted up to the first that is refused") {
  std::vector workloads(8, workload_with(requesting("cpu: 1")));
  for (std::size_t index = 0; index < workloads.size(); ++index)
    workloads[index].metadata.name += std::to_string(index);
  Cluster whole = four_cpus();
  REQUIRE(whole.submit_all(workloads, kNow).ok());
  CHECK(whole.scheduler().keys().size() == 8);

  workloads[2].metadata.name = "w0";
  Cluster cut = four_cpus();
  CHECK(cut.submit_all(workloads, kNow).error().code == ErrorCode::kAlreadyExists);
  CHECK(cut.scheduler().keys() == std::vector<std::string>{"team/w0", "team/w1"});
}

TEST_CASE("a packed object comes back as it was") {
  Workload workload =
      admitted(workload_with(requesting("cpu: 1500m, memory: 1e30") + ", tolerations: [{key: a}]"), {1});
  workload.spec.priority = -3;
  workload.metadata.annotations = {{"long", std::string(5000, 'x')}, {"empty", ""}};
  AnyJob parent = to_any(queued_job(2));
  parent.child = {to_any(queued_job(1))};
  const Configuration configuration{
      .wait_for_pods_ready = WaitForPodsReady{.backoff_limit = 2}, .ns = "", .job_kinds = {}};
  for (const Object& object : std::vector<Object>{workload, parent, configuration, queue_of("8Ei"), Namespace()}) {
    CHECK(PackedObject(object).unpack() == object);
  }
  CHECK(PackedObject(workload).metadata() == workload.metadata);
}

}  // namespace
}  // namespace allot::kube::testing
