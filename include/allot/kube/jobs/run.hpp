// Starting and stopping a job, and comparing it with its Workload: docs/rules/jobs.md 5 to 8.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/defaults.hpp"
#include "allot/kube/jobs/make_workload.hpp"
#include "allot/model/error.hpp"

namespace allot::kube {
namespace detail {

inline constexpr std::string_view kWorkloadAnnotation = "kueue.x-k8s.io/workload";

inline Result<> unite(std::string_view field, Labels& into, const Labels& from) {
  for (const auto& [key, value] : from) {
    const std::string& known = into.try_emplace(key, value).first->second;
    if (known == value) continue;
    return Error{ErrorCode::kInvalid, std::string(field),
                 concat("has ", quote(key), " as ", quote(known), ", but the admission needs ", quote(value))};
  }
  return {};
}

inline void add_tolerations(std::vector<Toleration>& into, const std::vector<Toleration>& from) {
  const auto op = [](const Toleration& t) { return t.op.empty() ? std::string_view("Equal") : std::string_view(t.op); };
  for (const Toleration& added : from) {
    const auto same = [&](const Toleration& known) {
      return known.key == added.key && op(known) == op(added) && known.value == added.value &&
             known.effect == added.effect;
    };
    if (std::ranges::none_of(into, same)) into.push_back(added);
  }
}

inline Result<> merge(PodTemplate& into, const PodTemplate& from) {
  if (Result<> done = unite("annotations", into.annotations, from.annotations); !done) return done;
  if (Result<> done = unite("labels", into.labels, from.labels); !done) return done;
  if (Result<> done = unite("nodeSelector", into.spec.node_selector, from.spec.node_selector); !done) return done;
  add_tolerations(into.spec.tolerations, from.spec.tolerations);
  for (const std::string& gate : from.spec.scheduling_gates) add_gate(into.spec.scheduling_gates, gate);
  return {};
}

/// What an admission adds to one pod set.
struct Addition {
  PodTemplate pod{};
  std::int32_t count = 0;
};

inline void add_identity(const Workload& workload, const PodSet& pod_set, PodTemplate& pod) {
  const std::string& queue = workload.status.admission->cluster_queue;
  put(pod.labels, "kueue.x-k8s.io/podset", pod_set.name);
  put(pod.labels, "kueue.x-k8s.io/local-queue-name", workload.spec.queue_name);
  if (is_dns_label(queue)) put(pod.labels, "kueue.x-k8s.io/cluster-queue-name", queue);
  if (workload.metadata.labels.contains(kOriginLabel)) {
    put(pod.labels, "kueue.x-k8s.io/multikueue-worker-workload-pod", "true");
  }
  put(pod.annotations, kWorkloadAnnotation, workload.metadata.name);
  if (is_elastic(workload.metadata)) put(pod.annotations, kSliceNameAnnotation, slice_name(workload.metadata));
}

[[nodiscard]] inline Result<Addition> addition_for(const Workload& workload, const PodSet& pod_set,
                                                   const Catalog& catalog) {
  const PodSetAssignment* assignment = named(workload.status.admission->pod_set_assignments, pod_set.name);
  if (assignment == nullptr) {
    return Error{ErrorCode::kInvalid, "status.admission.podSetAssignments",
                 concat("has no entry for ", quote(pod_set.name))};
  }
  Addition addition{.count = assignment->count.value_or(pod_set.count)};
  PodTemplate& pod = addition.pod;
  for (const auto& [resource, name] : assignment->flavors) {
    const auto* flavor = catalog.find<ResourceFlavor>(name);
    if (flavor == nullptr) {
      return Error{ErrorCode::kNotFound, "flavors",
                   concat("has ", quote(name), "; expected a ResourceFlavor that exists")};
    }
    pod.spec.node_selector.insert(flavor->spec.node_labels.begin(), flavor->spec.node_labels.end());
    add_tolerations(pod.spec.tolerations, flavor->spec.tolerations);
  }
  add_identity(workload, pod_set, pod);
  if (assignment->topology_assignment) {
    add_gate(pod.spec.scheduling_gates, "kueue.x-k8s.io/topology");
    const TopologyRequest request = pod_set.topology_request.value_or(TopologyRequest());
    if (request.required.empty() && request.preferred.empty() && !request.unconstrained) {
      put(pod.annotations, kUnconstrainedTopology, "true");
    }
  }
  for (const AdmissionCheckState& check : workload.status.admission_checks) {
    const PodSetUpdate* update = named(check.pod_set_updates, pod_set.name);
    if (update == nullptr) continue;
    const PodTemplate more{.spec = {.tolerations = update->tolerations, .node_selector = update->node_selector},
                           .labels = update->labels,
                           .annotations = update->annotations};
    if (const Result<> merged = merge(pod, more); !merged) return merged.error();
  }
  return addition;
}

[[nodiscard]] inline Result<std::vector<Addition>> additions_for(const Workload& workload, const Catalog& catalog) {
  std::vector<Addition> additions;
  for (const PodSet& pod_set : workload.spec.pod_sets) {
    Result<Addition> addition = addition_for(workload, pod_set, catalog);
    if (!addition) return addition.error();
    additions.push_back(*std::move(addition));
  }
  return additions;
}

inline Result<> apply(const Addition& addition, const Workload& workload, PodTemplate& pod) {
  if (is_elastic(workload.metadata)) {  // These name an earlier slice.
    drop(pod.annotations, kWorkloadAnnotation);
    drop(pod.annotations, kSliceNameAnnotation);
  }
  return merge(pod, addition.pod);
}

template <JobAdapter J>
[[nodiscard]] std::int32_t runnable_count(const J& job, std::size_t index, std::int32_t count, const Catalog& catalog) {
  return count - count % std::max(minimum_of(job, index, catalog).value_or(Minimum()).step, 1);
}

template <JobAdapter J>
Result<> complete(J& job, const Catalog& catalog) {
  if constexpr (Completes<J>) {
    return JobTraits<J>::complete(job, catalog);
  } else {
    return {};
  }
}

/// Only a pod set that has a minimum is ever resized.
template <JobAdapter J>
void resize(J& job, std::size_t index, std::int32_t count, const Catalog& catalog) {
  if constexpr (Shrinks<J>) {
    if (minimum_of(job, index, catalog)) JobTraits<J>::resize(job, index, runnable_count(job, index, count, catalog));
  }
}

/// The Workload's pod sets as `start` would leave them in the job, which has as many. None if it could not.
template <JobAdapter J>
[[nodiscard]] std::optional<std::vector<PodSet>> running_form(const J& job, const Workload& workload,
                                                              const Catalog& catalog) {
  if (!has_reservation(workload)) return std::nullopt;
  const Result<std::vector<Addition>> additions = additions_for(workload, catalog);
  if (!additions) return std::nullopt;
  std::vector<PodSet> pod_sets = workload.spec.pod_sets;
  for (std::size_t index = 0; index < pod_sets.size(); ++index) {
    const Addition& addition = (*additions)[index];
    if (!apply(addition, workload, pod_sets[index].pod_template)) return std::nullopt;
    if (pod_sets[index].min_count) pod_sets[index].count = runnable_count(job, index, addition.count, catalog);
  }
  return pod_sets;
}

[[nodiscard]] inline bool agree(const std::vector<PodSet>& left, const std::vector<PodSet>& right, bool admitted) {
  return std::ranges::equal(left, right, [admitted](const PodSet& a, const PodSet& b) {
    const PodSpec& x = a.pod_template.spec;
    const PodSpec& y = b.pod_template.spec;
    return a.count == b.count && a.min_count == b.min_count && x.containers == y.containers &&
           x.init_containers == y.init_containers && (admitted || x.tolerations == y.tolerations);
  });
}

}  // namespace detail

/// Unsuspends the job at its admitted size, with the node labels and tolerations of its flavors. A failure leaves it
/// as it was: `kInvalid` is a conflict with its template, and final; `kNotFound` is a missing flavor.
template <JobAdapter J>
Result<> start(J& job, const Workload& workload, const Catalog& catalog) {
  using Traits = JobTraits<J>;
  if (!has_reservation(workload)) return Error{ErrorCode::kWrongState, "status.admission", "is missing; wait for one"};
  const Result<std::vector<detail::Addition>> additions = detail::additions_for(workload, catalog);
  if (!additions) return additions.error();
  J started = job;
  if (Result<> whole = detail::complete(started, catalog); !whole) return whole;
  if (const std::size_t own = Traits::pod_sets(started).size(); own != additions->size()) {
    return Error{ErrorCode::kInvalid, "spec.podSets",
                 detail::concat("has ", additions->size(), " entries; expected as many as the job has (", own, ")")};
  }
  for (std::size_t index = 0; index < additions->size(); ++index) {
    const detail::Addition& addition = (*additions)[index];
    if (Result<> merged = detail::apply(addition, workload, Traits::pod_template(started, index)); !merged)
      return merged;
    detail::resize(started, index, addition.count, catalog);
  }
  Traits::set_suspended(started, false);
  job = std::move(started);
  return {};
}

/// Suspends the job and, if it has a Workload to go by, undoes what `start` did.
template <JobAdapter J>
void stop(J& job, const Workload* workload, const Catalog& catalog) {
  using Traits = JobTraits<J>;
  const J before = job;
  Traits::set_suspended(job, true);
  const std::size_t restored =
      workload == nullptr ? 0 : std::min(workload->spec.pod_sets.size(), Traits::pod_sets(job).size());
  for (std::size_t index = 0; index < restored; ++index) {
    const PodSet& original = workload->spec.pod_sets[index];
    PodTemplate& pod = Traits::pod_template(job, index);
    pod.labels = original.pod_template.labels;
    pod.annotations = original.pod_template.annotations;
    pod.spec.node_selector = original.pod_template.spec.node_selector;
    pod.spec.tolerations = original.pod_template.spec.tolerations;
    pod.spec.scheduling_gates = original.pod_template.spec.scheduling_gates;
    detail::resize(job, index, original.count, catalog);
  }
  if constexpr (detail::HearsOfStop<J>) Traits::on_stop(before, job, workload);
}

/// Whether the Workload still stands for the job, as it was submitted or as it was started.
template <JobAdapter J>
[[nodiscard]] bool equivalent(const J& job, const Workload& workload, const Catalog& catalog) {
  const ObjectMeta& metadata = JobTraits<J>::metadata(job);
  if constexpr (detail::Completes<J>) {
    if (!JobTraits<J>::is_complete(job)) {
      J whole = job;
      return detail::complete(whole, catalog) && equivalent(whole, workload, catalog);
    }
  }
  const auto is_job = [self = detail::reference_to(job)](const OwnerReference& owner) {
    return owner.name == self.name && owner.uid == self.uid && owner.controller == self.controller;
  };
  if (std::ranges::none_of(workload.metadata.owner_references, is_job)) return false;
  if (detail::time_limit_of(metadata) != workload.spec.maximum_execution_time_seconds) return false;
  const std::vector<PodSet> own = detail::pod_sets_of(job, catalog);
  if (own.size() != workload.spec.pod_sets.size()) return false;
  const bool admitted = is_admitted(workload);
  const std::optional<std::vector<PodSet>> running = detail::running_form(job, workload, catalog);
  if (running && detail::agree(own, *running, admitted)) return true;
  return (!running || JobTraits<J>::suspended(job)) && detail::agree(own, workload.spec.pod_sets, admitted);
}

/// The job's progress, with no more reclaimable pods than the Workload has.
template <JobAdapter J>
[[nodiscard]] Progress progress(const J& job, const Workload& workload) {
  Progress result = JobTraits<J>::progress(job);
  for (PodSetCount& entry : result.reclaimable) {
    if (const PodSet* pod_set = detail::named(workload.spec.pod_sets, entry.name)) {
      entry.count = std::min(entry.count, pod_set->count);
    }
  }
  return result;
}

/// Sets the `PodsReady` condition, and returns whether its status or reason changed.
inline bool record_pods_ready(Workload& workload, bool ready, Time now) {
  const Condition* known = find_condition(workload.status.conditions, "PodsReady");
  const bool was_ready = known != nullptr && known->status == ConditionStatus::kTrue;
  const std::string before = known == nullptr ? "" : known->reason;
  const bool admitted = is_admitted(workload);
  std::string_view reason = "WaitForStart";
  if (admitted && ready) {
    reason = before == "WaitForRecovery" || before == "Recovered" ? "Recovered" : "Started";
  } else if (admitted && (was_ready || before == "WaitForRecovery")) {
    reason = "WaitForRecovery";
  }
  set_condition(workload.status.conditions, "PodsReady", admitted && ready, reason, now);
  return reason != before || was_ready != (admitted && ready);
}

}  // namespace allot::kube
