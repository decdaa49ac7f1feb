// A SparkApplication.
#include "allot/kube/jobs/kinds/spark.hpp"

#include "reader/jobs/parts.hpp"

namespace allot::cli::detail {
namespace {

Labels overlaid(Labels top, Labels below) {
  top.merge(below);
  return top;
}

kube::SparkPod decode_spark_pod(const Field& field) {
  const Field metadata = field["template"]["metadata"];
  if (field["cores"] && !field["coreRequest"] && !field["coreLimit"]) {
    field["cores"].warn(code::kIgnored, "is not read by Kueue, which charges no CPU for it; set coreRequest");
  }
  return {.core_request = field["coreRequest"].name(),
          .core_limit = field["coreLimit"].name(),
          .memory = field["memory"].name(),
          .memory_limit = field["memoryLimit"].name(),
          .gpu_name = field["gpu"]["name"].name(),
          .gpu_quantity = field["gpu"]["quantity"].int64().value_or(0),
          .pod = {.spec = {.containers = field["sidecars"].list(decode_container),
                           .init_containers = field["initContainers"].list(decode_container),
                           .tolerations = field["tolerations"].list(decode_toleration),
                           .required_node_affinity = decode_required_affinity(field["affinity"]),
                           .node_selector = field["nodeSelector"].labels(),
                           .priority_class_name = field["priorityClassName"].name()},
                  .labels = overlaid(field["labels"].labels(), metadata["labels"].labels()),
                  .annotations = overlaid(field["annotations"].annotations(), metadata["annotations"].annotations())}};
}

}  // namespace

kube::AnyJob decode_spark(const Field& object, const kube::JobKind& /*kind*/, const Improvements& improvements) {
  const Field spec = object["spec"].mostly({"driver", "executor", "dynamicAllocation", "suspend"});
  kube::SparkApplication app{.metadata = decode_job_metadata(object),
                             .driver = decode_spark_pod(spec["driver"]),
                             .executor = decode_spark_pod(spec["executor"]),
                             .instances = decode_count(spec["executor"]["instances"], 0),
                             .mode = spec["mode"].name("cluster"),
                             .dynamic_allocation = spec["dynamicAllocation"]["enabled"].boolean().value_or(false),
                             .suspend = spec["suspend"].boolean().value_or(false),
                             .state = object["status"]["applicationState"]["state"].name()};
  for (const Node executor : object.node()["status"]["executorState"]) {
    if (executor.text() == "RUNNING" || executor.text() == "COMPLETED") ++app.ready_executors;
  }
  return kube::to_any(app, improvements);
}

}  // namespace allot::cli::detail
