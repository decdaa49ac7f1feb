// One workload from submit to finish, through the C interface and straight on a `kube::Cluster`.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>

#include "allot/c/allot.h"

#include "compiled/cluster.hpp"
#include "reader/manifest/manifest.hpp"

namespace allot::bench {
namespace {

constexpr std::string_view kQueue = R"(
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: h100}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors: [{name: h100, resources: [{name: cpu, nominalQuota: 64}, {name: nvidia.com/gpu, nominalQuota: 8}]}]
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: vision}, spec: {clusterQueue: vision}})";

void demand(bool condition) {
  if (!condition) std::abort();
}

// Both sides are given their job ready-made, and read which flavors it got.
void submit_to_finish_in_c(benchmark::State& timer) {
  allot_cluster* cluster = nullptr;
  demand(allot_create(nullptr, &cluster) == nullptr &&
         allot_apply(cluster, kQueue.data(), kQueue.size(), 0) == nullptr);
  const std::array requests{allot_request{"cpu", 4000}, allot_request{"nvidia.com/gpu", 1}};
  const allot_pod_set pods{sizeof pods, nullptr, 4,       0, requests.data(), requests.size(),
                           nullptr,     0,       nullptr, 0, nullptr,         nullptr};
  const allot_job job{sizeof job, nullptr, "train", "vision", &pods, 1, 0, 0, 0, nullptr};
  const allot_news finished{sizeof finished, ALLOT_SUCCEEDED, 0, "default/train", nullptr};
  const allot_news deleted{sizeof deleted, ALLOT_DELETED, 0, "default/train", nullptr};
  std::int64_t now = 0;
  for ([[maybe_unused]] auto iteration : timer) {
    const allot_outcome* outcome = nullptr;
    ++now;
    demand(allot_submit(cluster, &job, now) == nullptr && allot_run(cluster, ALLOT_CYCLE, now, &outcome) == nullptr);
    demand(outcome->event_count == 2 && outcome->events[0]->charge_count == 2);
    demand(allot_report(cluster, &finished, now) == nullptr && allot_report(cluster, &deleted, now) == nullptr);
  }
  allot_destroy(cluster);
}
BENCHMARK(submit_to_finish_in_c);

void submit_to_finish_in_cpp(benchmark::State& timer) {
  kube::Cluster cluster;
  Time now{};
  cli::Diagnostics diagnostics;
  cli::ManifestReader(diagnostics).read(cli::Input::from_text("queue", kQueue), [&](cli::Manifest&& manifest) {
    demand(cluster.apply(manifest.object, now).ok());
  });
  kube::Workload job{.metadata = {.name = "train", .ns = "default"},
                     .spec = {.pod_sets = {{.count = 4}}, .queue_name = "vision"}};
  job.spec.pod_sets[0].pod_template.spec.containers.emplace_back().resources.requests = {
      {"cpu", kube::Quantity(4)}, {"nvidia.com/gpu", kube::Quantity(1)}};
  const std::string key = "default/train";
  for ([[maybe_unused]] auto iteration : timer) {
    std::size_t charges = 0;
    demand(cluster.submit(job, now += Seconds{1}).ok());
    cluster.cycle(now, [&](const cli::KubeEvent& event) {
      if (const auto admission = event.admission()) charges += admission->pod_sets[0].charges.size();
    });
    demand(charges == 2 && cluster.scheduler().finish(key, now).ok() && cluster.scheduler().erase(key, now).ok());
  }
}
BENCHMARK(submit_to_finish_in_cpp);

}  // namespace
}  // namespace allot::bench

BENCHMARK_MAIN();
