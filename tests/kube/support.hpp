// Objects from YAML, so that a row of a table is one line.
#pragma once

#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "allot/kube/kube.hpp"

#include "reader/manifest/decode.hpp"

namespace allot::kube::testing {

inline constexpr Time kNow{Seconds(1'000'000)};

template <class Object>
Object from_yaml(const std::string& text) {
  return cli::decode<Object>(cli::parse_document(text).root());
}

inline Quantity quantity(std::string_view text) {
  const Result<Quantity> parsed = Quantity::parse(text);
  REQUIRE(parsed.ok());
  return *parsed;
}

/// The workload `team/w`, with one pod set. `pod` holds fields of its pod, and `more` fields of the pod set.
inline Workload workload_with(const std::string& pod, const std::string& more = "") {
  return from_yaml<Workload>(
      "metadata: {name: w, namespace: team}\nspec: {queueName: main, podSets: [{template: {spec: {" + pod + "}}, " +
      more + "}]}");
}

inline std::string requesting(const std::string& requests) {
  return "containers: [{name: c, resources: {requests: {" + requests + "}}}]";
}

/// The suspended Job `team/train`, in the queue `main`, with pods of one CPU.
inline Job queued_job(std::int32_t parallelism) {
  Job job = from_yaml<Job>(
      "metadata: {name: train, namespace: team, uid: u1, labels: {kueue.x-k8s.io/queue-name: main}}\n"
      "spec: {suspend: true, template: {spec: {" +
      requesting("cpu: 1") + "}}}");
  job.spec.parallelism = parallelism;
  return job;
}

inline Catalog with_spot_flavor(Configuration configuration = {}) {
  Catalog catalog(std::move(configuration));
  catalog.apply(from_yaml<ResourceFlavor>("{metadata: {name: spot}, spec: {nodeLabels: {pool: spot}}}"));
  return catalog;
}

/// On the flavor `spot`, with one CPU for each pod.
inline Workload admitted(Workload workload, const std::vector<std::int32_t>& counts) {
  Status status = to_status(workload, kNow);
  status.admission = allot::Admission{.queue = "cq"};
  for (std::size_t index = 0; index < counts.size(); ++index) {
    status.admission->pod_sets.push_back(
        {workload.spec.pod_sets.at(index).name, counts[index], {{"cpu", "spot", Amount{1000} * counts[index]}}});
  }
  status.admitted_at = status.reserved_at = kNow;
  set_status(workload, status, kNow);
  return workload;
}

inline std::string paths(const std::vector<Error>& errors) {
  std::string text;
  for (const Error& error : errors) text += (text.empty() ? "" : " ") + error.path;
  return text;
}

}  // namespace allot::kube::testing
