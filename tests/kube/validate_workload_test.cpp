#include "support.hpp"

namespace allot::kube::testing {
namespace {

struct Edit {
  void (*change)(Workload&);
  const char* refused;
};

Workload running_workload() {
  Workload workload = workload_with(requesting("cpu: 1"), "count: 4");
  workload.spec.priority = 1;
  workload.spec.priority_class_ref = PriorityClassRef{.name = "low"};
  workload.status.admission_checks = {{.name = "budget", .state = CheckState::kReady}};
  workload.status.reclaimable_pods = {{"main", 1}};
  return admitted(workload, {4});
}

PodTemplate& pod_of(Workload& workload) { return workload.spec.pod_sets[0].pod_template; }
PodSetAssignment& assignment_of(Workload& workload) { return workload.status.admission->pod_set_assignments[0]; }

}  // namespace

TEST_CASE("each rule of a Workload is reported on its field") {
  const std::vector<Edit> edits{
      {[](Workload&) {}, ""},
      {[](Workload& w) { w.metadata.annotations[std::string(kAdmissionGatesAnnotation)] = "a.io/b, a.io/b"; },
       "metadata.annotations[kueue.x-k8s.io/admission-gated-by]"},
      {[](Workload& w) { w = {.metadata = w.metadata}; }, "spec.podSets"},
      {[](Workload& w) { w = {w.metadata, {.pod_sets = {{}, {}}}}; }, "spec.podSets[1]"},
      {[](Workload& w) { w = {w.metadata, {.pod_sets = {{.name = "a.b", .count = -1}}}}; },
       "spec.podSets[0].name spec.podSets[0].count"},
      {[](Workload& w) { w.spec.pod_sets[0].min_count = 4; }, ""},
      {[](Workload& w) { w.spec.pod_sets[0].min_count = 5; }, "spec.podSets[0].minCount"},
      {[](Workload& w) { w.spec.pod_sets[0].min_count = 0; }, "spec.podSets[0].minCount"},
      {[](Workload& w) { pod_of(w).labels["-"] = ""; }, "spec.podSets[0].template.metadata.labels"},
      {[](Workload& w) { pod_of(w).annotations["Example.COM/a"] = std::string(262'144 - 13, 'x'); }, ""},
      {[](Workload& w) { pod_of(w).annotations["a"] = std::string(262'144, 'x'); },
       "spec.podSets[0].template.metadata.annotations"},
      {[](Workload& w) { pod_of(w).spec.resources = Resources{.limits = {{"cpu", Quantity(-1)}}}; },
       "spec.podSets[0].template.spec.resources.limits[cpu]"},
      {[](Workload& w) { w.spec.pod_sets[0].topology_request = TopologyRequest{.pod_set_slice_size = 2}; },
       "spec.podSets[0].topologyRequest.podSetSliceSize"},
      {[](Workload& w) { w.spec.queue_name = "a_b"; }, "spec.queueName"},
      {[](Workload& w) { w.spec.priority.reset(); }, "spec.priority"},
      {[](Workload& w) { w.spec.maximum_execution_time_seconds = 0; }, "spec.maximumExecutionTimeSeconds"},
      {[](Workload& w) { w.spec.preemption_gates = {"a", "a"}; }, "spec.preemptionGates[1]"},
      {[](Workload& w) { w.status.admission.reset(); }, "status.admission"},
      {[](Workload& w) { w.status.admission->pod_set_assignments.clear(); }, "status.admission.podSetAssignments"},
      {[](Workload& w) { assignment_of(w).name = "other"; }, "status.admission.podSetAssignments[0].name"},
      {[](Workload& w) { assignment_of(w).count = 3; }, "status.admission.podSetAssignments[0].resourceUsage[cpu]"},
      {[](Workload& w) { w.status.reclaimable_pods = {{"main", 5}, {"x", 0}}; },
       "status.reclaimablePods[main].count status.reclaimablePods[x].name"},
      {[](Workload& w) { w.status.admission_checks[0].retry_count = -1; }, "status.admissionChecks[0].retryCount"},
      {[](Workload& w) { w.status.admission_checks[0].pod_set_updates = {{.name = "main", .tolerations = {{}}}}; },
       "status.admissionChecks[0].podSetUpdates[0].tolerations[0].operator"},
      {[](Workload& w) { w.status.conditions[0].reason = "no good"; }, "status.conditions[0].reason"},
      {[](Workload& w) { w.status.requeue_state = RequeueState{-1}; }, "status.requeueState.count"},
  };
  for (const Edit& edit : edits) {
    Workload workload = running_workload();
    edit.change(workload);
    CHECK(paths(validate(workload)) == edit.refused);
  }
}

TEST_CASE("a message says what was found and what would do") {
  CHECK(validate(workload_with("", "count: 2, minCount: 3")) ==
        std::vector<Error>{{ErrorCode::kInvalid, "spec.podSets[0].minCount", "is 3; expected 1 to count (2)"}});
}

TEST_CASE("several pod sets may have a minimum only on request") {
  const Workload workload{{.name = "w"}, {.pod_sets = {{"a", 4, 2}, {"b", 4, 1}}}};
  CHECK(paths(validate(workload)) == "spec.podSets");
  CHECK(validate(workload, {.shrink_several_pod_sets = true}).empty());
}

TEST_CASE("what may change in an admitted Workload") {
  const std::vector<Edit> edits{
      {[](Workload& w) { w.spec.pod_sets[0].count = 3; }, ""},
      {[](Workload& w) { w.spec.pod_sets[0].count = 5; }, "spec.podSets.0"},
      {[](Workload& w) { w.spec.priority_class_ref->name = "high"; }, ""},
      {[](Workload& w) { w.spec.priority_class_ref->kind = PriorityClassKind::kPriorityClass; },
       "spec.priorityClassRef"},
      {[](Workload& w) { w.spec.priority_class_ref.reset(); }, "spec.priorityClassRef"},
      {[](Workload& w) { w.spec.queue_name = "other"; }, "spec.queueName"},
      {[](Workload& w) { w.spec.maximum_execution_time_seconds = 5; }, "spec.maximumExecutionTimeSeconds"},
      {[](Workload& w) { w.status.reclaimable_pods.clear(); }, "status.reclaimablePods[main]"},
      {[](Workload& w) { assignment_of(w).flavors["cpu"] = "other"; }, "status.admission"},
      {[](Workload& w) { assignment_of(w).topology_assignment = TopologyAssignment{{"rack"}, {{{"r1"}, 1}}}; }, ""},
      {[](Workload& w) { w.status.admission_checks[0].pod_set_updates = {{"main"}}; },
       "status.admissionChecks[0].podSetUpdates"},
      {[](Workload& w) { w.metadata.annotations[std::string(kAdmissionGatesAnnotation)] = "a.io/b"; },
       "metadata.annotations[kueue.x-k8s.io/admission-gated-by]"},
  };
  for (const Edit& edit : edits) {
    Workload workload = running_workload();
    edit.change(workload);
    CHECK(paths(validate_update(running_workload(), workload)) == edit.refused);
  }
}

}  // namespace allot::kube::testing
