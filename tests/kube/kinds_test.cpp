// What the recorded vectors of the kinds leave out: starting and stopping, managedBy, and groups that are not whole.
#include <algorithm>
#include <string>
#include <vector>

#include "support.hpp"

namespace allot::kube::testing {
namespace {

Catalog with_all_kinds() { return with_spot_flavor({.job_kinds = all_job_kinds()}); }

ObjectMeta in_main(const std::string& name) {
  return {.name = name, .ns = "team", .uid = "u-" + name, .labels = {{std::string(kQueueNameLabel), "main"}}};
}

PodTemplate one_cpu() { return queued_job(1).spec.pod_template; }

Ray small_ray_job() {
  return {
      .metadata = in_main("r"),
      .kind = RayKind::kJob,
      .cluster = RayClusterSpec{.head = one_cpu(), .worker_groups = {{"big", 2, 1, one_cpu()}}, .fault_tolerant = true},
      .suspend = true,
      .shutdown_after_job_finishes = true};
}

KubeflowJob small_mpi_job() {
  return {.metadata = in_main("m"),
          .kind = KubeflowKind::kMpi,
          .replica_specs = {{"Worker", 3, one_cpu()}, {"worker", 9, one_cpu()}, {"Launcher", 1, one_cpu()}},
          .suspend = true};
}

template <class J>
void check_start_and_stop(J job, const Catalog& catalog, const std::vector<std::int32_t>& counts) {
  const Workload workload = admitted(*make_workload(job, catalog), counts);
  REQUIRE(start(job, workload, catalog).ok());
  CHECK_FALSE(JobTraits<J>::suspended(job));
  for (const PodSet& pod_set : JobTraits<J>::pod_sets(job)) {
    CHECK(value_of(pod_set.pod_template.spec.node_selector, "pool") == "spot");
    CHECK(value_of(pod_set.pod_template.labels, "kueue.x-k8s.io/podset") == pod_set.name);
  }
  CHECK(equivalent(job, workload, catalog));
  stop(job, &workload, catalog);
  CHECK(JobTraits<J>::suspended(job));
  CHECK(make_workload(job, catalog)->spec == workload.spec);
}

TEST_CASE("each kind starts on its flavors, and a stop undoes that") {
  Catalog catalog = with_all_kinds();
  catalog.apply(
      TrainingRuntime{.metadata = {.name = "torch"}, .replicated_jobs = {{"node", "trainer", 1, 1, one_cpu()}}});
  check_start_and_stop(small_ray_job(), catalog, {1, 2, 1});
  check_start_and_stop(small_mpi_job(), catalog, {1, 3});
  const SparkApplication spark{.metadata = in_main("s"), .executor = {.core_request = "1"}, .instances = 2};
  check_start_and_stop(to_any(spark), catalog, {1, 2});
  check_start_and_stop(to_any(TrainJob{.metadata = in_main("t"), .runtime = {.name = "torch", .num_nodes = 4}}),
                       catalog, {4});
}

TEST_CASE("a pod is gated at its creation, and starting lifts the gate") {
  const Catalog catalog = with_all_kinds();
  AnyJob pod = to_any(Pod{.metadata = in_main("p"), .spec = one_cpu().spec});
  CHECK_FALSE(is_managed(pod, catalog));
  set_defaults(pod, catalog);
  CHECK(to_pod(pod).spec.scheduling_gates == std::vector<std::string>{"kueue.x-k8s.io/admission"});
  const std::vector workloads{admitted(*reconcile(pod, {}, catalog, kNow).created, {1})};
  const Pod started = to_pod(*reconcile(pod, workloads, catalog, kNow).job);
  CHECK(started.spec.scheduling_gates.empty());
  CHECK(value_of(started.spec.node_selector, "pool") == "spot");
  CHECK(value_of(started.metadata.labels, "kueue.x-k8s.io/podset") == "main");
}

TEST_CASE("managedBy is set in the kinds that have it") {
  Catalog catalog = with_all_kinds();
  catalog.apply(
      from_yaml<AdmissionCheck>("{metadata: {name: far}, spec: {controllerName: kueue.x-k8s.io/multikueue}}"));
  catalog.apply(from_yaml<ClusterQueue>(
      "{metadata: {name: cq}, spec: {admissionChecksStrategy: {admissionChecks: [{name: far}]}}}"));
  catalog.apply(from_yaml<LocalQueue>("{metadata: {name: main, namespace: team}, spec: {clusterQueue: cq}}"));
  struct Row {
    AnyJob job;
    std::string before;
    std::string_view after;
  };
  for (Row row : {Row{to_any(small_ray_job()), "", kMultiKueue},
                  Row{to_any(small_mpi_job()), "kubeflow.org/mpi-operator", kMultiKueue},
                  Row{to_any(small_mpi_job()), "kubeflow.org/training-operator", "kubeflow.org/training-operator"},
                  Row{to_any(SparkApplication{.metadata = in_main("s")}), "", ""}}) {
    row.job.managed_by = row.before;
    set_defaults(row.job, catalog);
    CHECK(row.job.managed_by == row.after);
  }
}

TEST_CASE("a RayJob that failed its validation gives up its quota") {
  const Catalog catalog = with_all_kinds();
  AnyJob job = to_any(small_ray_job());
  const std::vector workloads{admitted(*make_workload(job, catalog), {1, 2, 1})};
  job.progress.on_hold = true;
  const Workload held = reconcile(job, workloads, catalog, kNow).updated.at(0);
  CHECK_FALSE(has_reservation(held));
  CHECK(to_model(held, catalog).gated);
  CHECK_FALSE(reconcile(job, {}, catalog, kNow).created);
}

TEST_CASE("a group counts its usable pods, up to its total") {
  const auto member = [](const std::string& name, const char* cpu, const char* phase = "Pending") {
    Pod pod{.metadata = in_main(name), .spec = one_cpu().spec, .state = {.phase = phase}};
    pod.metadata.labels.emplace(kPodGroupNameLabel, "g");
    pod.metadata.annotations.emplace(kPodGroupCountAnnotation, "2");
    pod.spec.containers[0].resources.requests["cpu"] = quantity(cpu);
    return to_any(pod);
  };
  const Catalog catalog = with_all_kinds();
  const AnyJob a = member("a", "1");
  const AnyJob b = member("b", "1");
  const AnyJob failed = member("0", "1", "Failed");
  AnyJob large = member("1", "2");
  CHECK(make_group_workload(std::vector{&failed, &a}, catalog).error().code == ErrorCode::kNotFound);
  CHECK(make_group_workload(std::vector<const AnyJob*>{&large, &a}, catalog)->spec.pod_sets.size() == 2);

  large.suspended = true;  // Gated pods are the first of the surplus.
  const Workload workload = *make_group_workload(std::vector<const AnyJob*>{&large, &a, &failed, &b}, catalog);
  REQUIRE(workload.spec.pod_sets.size() == 1);
  CHECK(workload.spec.pod_sets[0].count == 2);
  CHECK_FALSE(lacks_pods(std::vector{&a, &b}, workload));
  CHECK(lacks_pods(std::vector{&a, &failed}, workload));

  large.metadata.labels[std::string(kQueueNameLabel)] = "other";
  CHECK(make_group_workload(std::vector<const AnyJob*>{&large, &a}, catalog).error().code == ErrorCode::kInvalid);
}

TEST_CASE("a walk over owners passes kinds that are not queued, and ends at a cycle or a gap") {
  const auto below = [](ObjectMeta child, const char* version, const char* kind, const ObjectMeta& owner) {
    child.owner_references = {{version, kind, owner.name, owner.uid, true}};
    return child;
  };
  const Catalog catalog(Configuration{.job_kinds = {"batch/Job", "example.com/Flow"}});
  const ObjectMeta flow = in_main("flow");
  const ObjectMeta set = below(in_main("set"), "example.com/v1", "Flow", flow);
  const ObjectMeta job = below(in_main("job"), "jobset.x-k8s.io/v1alpha2", "JobSet", set);
  const std::vector whole{set, flow};
  CHECK(managed_ancestor(job, catalog, whole) == &whole[1]);
  CHECK(top_owner_name(job, whole) == "flow");
  CHECK(missing_owner(job, catalog, whole) == nullptr);

  const std::vector broken{set};
  CHECK(managed_ancestor(job, catalog, broken) == nullptr);
  CHECK(missing_owner(job, catalog, broken)->name == "flow");

  const ObjectMeta own_owner = below(flow, "example.com/v1", "Flow", flow);
  CHECK(owners_of(own_owner, catalog, [&](const OwnerReference& /*owner*/) { return &own_owner; }).size() == 10);
}

template <int kFault>
struct Faulty {
  ObjectMeta metadata;
  PodTemplate pod;

  bool operator==(const Faulty&) const = default;
};

template <class J>
struct RequiredMembers {
  static constexpr std::string_view kApiVersion = "example.com/v1";
  static constexpr std::string_view kKind = "Faulty";
  static auto& metadata(auto& job) { return job.metadata; }
  static std::vector<PodSet> pod_sets(const J& /*job*/) { return {}; }
  static PodTemplate& pod_template(J& job, std::size_t /*index*/) { return job.pod; }
  static bool suspended(const J& /*job*/) { return true; }
  static void set_suspended(J& /*job*/, bool /*value*/) {}
  static Progress progress(const J& /*job*/) { return {}; }
};

}  // namespace
}  // namespace allot::kube::testing

namespace allot::kube {

using testing::Faulty;

template <>
struct JobTraits<Faulty<0>> : testing::RequiredMembers<Faulty<0>> {};
template <>
struct JobTraits<Faulty<1>> : testing::RequiredMembers<Faulty<1>> {
  static std::optional<Minimum> minimum(const auto& /*job*/, std::size_t /*index*/) { return {}; }
  static void resize(auto& /*job*/, std::size_t /*index*/, std::int32_t /*count*/) {}
};
template <>
struct JobTraits<Faulty<2>> : testing::RequiredMembers<Faulty<2>> {
  static std::vector<Error> validate(const auto& /*job*/) { return {}; }
};
template <>
struct JobTraits<Faulty<3>> : testing::RequiredMembers<Faulty<3>> {
  static void on_stop(auto& /*job*/) {}
};

// An optional member with a wrong signature would never be called.
static_assert(JobAdapter<Faulty<0>> && !JobAdapter<Faulty<1>> && !JobAdapter<Faulty<2>> && !JobAdapter<Faulty<3>>);

}  // namespace allot::kube
