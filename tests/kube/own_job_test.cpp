// A third type of job, adapted from outside the library.
#include "support.hpp"

namespace {

struct Render {
  allot::kube::ObjectMeta metadata;
  allot::kube::PodTemplate pod;
  std::int32_t nodes = 1;
  bool paused = false;
  bool done = false;

  bool operator==(const Render&) const = default;
};

}  // namespace

template <>
struct allot::kube::JobTraits<Render> {
  static constexpr std::string_view kApiVersion = "example.com/v1";
  static constexpr std::string_view kKind = "Render";

  static auto& metadata(auto& job) { return job.metadata; }
  static std::vector<PodSet> pod_sets(const Render& job) { return {{.count = job.nodes, .pod_template = job.pod}}; }
  static PodTemplate& pod_template(Render& job, std::size_t /*index*/) { return job.pod; }
  static bool suspended(const Render& job) { return job.paused; }
  static void set_suspended(Render& job, bool value) { job.paused = value; }
  static Progress progress(const Render& job) {
    return {.finished = job.done ? std::optional(FinishReason::kSucceeded) : std::nullopt};
  }
};
static_assert(allot::kube::JobAdapter<Render>);

namespace allot::kube::testing {

static_assert(!RemoteJobAdapter<Render> && !JobAdapter<Workload>);

TEST_CASE("a job type of one's own is queued, started, preempted and finished") {
  const Catalog catalog = with_spot_flavor();
  const Job model = queued_job(1);
  Render job{model.metadata, model.spec.pod_template, 3};
  set_defaults(job, catalog);
  REQUIRE(validate(job).empty());
  REQUIRE(job.paused);
  const Render submitted = job;

  std::vector<Workload> workloads{reconcile(job, {}, catalog, kNow).created.value()};
  CHECK(workloads[0].metadata.name.starts_with("render-train-"));
  CHECK(to_model(job, workloads[0], catalog).pod_sets.at(0).count == 3);

  workloads[0] = admitted(workloads[0], {3});
  job = reconcile(job, workloads, catalog, kNow).job.value();
  CHECK_FALSE(job.paused);
  CHECK(job.pod.spec.node_selector == Labels{{"pool", "spot"}});

  evict(workloads[0], {.reason = EvictionReason::kPreempted, .at = kNow});
  const JobWrites<Render> stopped = reconcile(job, workloads, catalog, kNow);
  CHECK(stopped.job == submitted);
  CHECK_FALSE(has_reservation(stopped.updated.at(0)));

  job = submitted;
  job.done = true;
  CHECK(is_finished(reconcile(job, stopped.updated, catalog, kNow).updated.at(0)));

  job.metadata.annotations[std::string(kElasticAnnotation)] = "true";
  CHECK(paths(validate(job)) == "metadata.annotations[kueue.x-k8s.io/elastic-job]");
}

}  // namespace allot::kube::testing
