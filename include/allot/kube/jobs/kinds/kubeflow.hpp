// The six kinds of kubeflow.org, which differ only in names: docs/rules/job-types.md 6.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/job_adapter.hpp"
#include "allot/kube/jobs/detail/topology_annotations.hpp"

namespace allot::kube {

enum class KubeflowKind : std::uint8_t { kPyTorch = 0, kTf = 1, kXgBoost = 2, kPaddle = 3, kJax = 4, kMpi = 5 };

struct KubeflowNames {
  JobKind kind;
  std::string_view replica_specs;         ///< The map of roles in `spec`.
  std::array<std::string_view, 5> roles;  ///< In the order of their pod sets. Any other is not charged.
};

/// In the order of `KubeflowKind`.
inline constexpr auto kKubeflowKinds = std::to_array<KubeflowNames>({
    {detail::job_kind("PyTorchJob"), "pytorchReplicaSpecs", {"Master", "Worker"}},
    {detail::job_kind("TFJob"), "tfReplicaSpecs", {"Chief", "Master", "PS", "Worker", "Evaluator"}},
    {detail::job_kind("XGBoostJob"), "xgbReplicaSpecs", {"Master", "Worker"}},
    {detail::job_kind("PaddleJob"), "paddleReplicaSpecs", {"Master", "Worker"}},
    {detail::job_kind("JAXJob"), "jaxReplicaSpecs", {"Worker"}},
    {detail::job_kind("MPIJob"), "mpiReplicaSpecs", {"Launcher", "Worker"}},
});

struct ReplicaSpec {
  std::string role{};
  std::int32_t replicas = 1;
  PodTemplate pod_template{};

  friend bool operator==(const ReplicaSpec&, const ReplicaSpec&) = default;
};

struct KubeflowStatus {
  std::vector<Condition> conditions{};
  bool active = false;  ///< An entry of `replicaStatuses` has active pods.

  friend bool operator==(const KubeflowStatus&, const KubeflowStatus&) = default;
};

struct KubeflowJob {
  ObjectMeta metadata{};
  KubeflowKind kind = KubeflowKind::kPyTorch;
  std::vector<ReplicaSpec> replica_specs{};  ///< In any order.
  bool suspend = false;
  std::string managed_by{};
  std::string priority_class{};         ///< Of `runPolicy.schedulingPolicy`.
  bool run_launcher_as_worker = false;  ///< Of an MPIJob.
  KubeflowStatus status{};

  friend bool operator==(const KubeflowJob&, const KubeflowJob&) = default;
};

template <>
struct JobTraits<KubeflowJob> {
  static JobKind kind(const KubeflowJob& job) { return names(job).kind; }
  static auto& metadata(auto& job) { return job.metadata; }
  static auto& managed_by(auto& job) { return job.managed_by; }
  static auto& status(auto& job) { return job.status; }
  static bool suspended(const KubeflowJob& job) { return job.suspend; }
  static void set_suspended(KubeflowJob& job, bool value) { job.suspend = value; }
  static std::string_view priority_class(const KubeflowJob& job) { return job.priority_class; }

  static PodTemplate& pod_template(KubeflowJob& job, std::size_t index) {
    return job.replica_specs[charged(job)[index]].pod_template;
  }

  static std::vector<PodSet> pod_sets(const KubeflowJob& job) {
    std::vector<PodSet> result;
    for (const std::size_t index : charged(job)) {
      const ReplicaSpec& spec = job.replica_specs[index];
      result.emplace_back(PodSet{.name = detail::lower_case(spec.role),
                                 .count = spec.replicas,
                                 .pod_template = spec.pod_template,
                                 .topology_request = detail::indexed_by("training.kubeflow.org/replica-index")});
    }
    if (job.run_launcher_as_worker && result.size() == 2 &&
        !result.front().pod_template.annotations.contains(detail::kPodSetGroup)) {
      detail::put(result.back().pod_template.annotations, detail::kPodIndexOffset, "1");
    }
    return result;
  }

  static Progress progress(const KubeflowJob& job) {
    return {.active = job.status.active,
            .pods_ready = true_condition(job.status.conditions, "Running") != nullptr,
            .finished = detail::first_end(job.status.conditions, "Succeeded")};
  }

  static std::vector<Error> validate(const KubeflowJob* /*before*/, const KubeflowJob& job,
                                     const Improvements& /*improvements*/) {
    detail::Report report;
    detail::TopologyChecks checks(report);
    for (const std::size_t index : charged(job)) {
      const ReplicaSpec& spec = job.replica_specs[index];
      checks.add(detail::Path("spec") / names(job).replica_specs / spec.role / "template",
                 spec.pod_template.annotations, spec.replicas);
    }
    if (job.kind == KubeflowKind::kMpi) checks.check_groups();
    if (job.kind == KubeflowKind::kJax) detail::refuse_prebuilt(report, job.metadata);
    return std::move(report).errors();
  }

 private:
  static const KubeflowNames& names(const KubeflowJob& job) {
    return kKubeflowKinds[static_cast<std::size_t>(job.kind)];
  }

  /// For each pod set, its place in `replica_specs`.
  static std::vector<std::size_t> charged(const KubeflowJob& job) {
    std::vector<std::size_t> places;
    for (const std::string_view role : names(job).roles) {
      const auto found = std::ranges::find(job.replica_specs, role, &ReplicaSpec::role);
      if (role.empty() || found == job.replica_specs.end()) continue;
      places.push_back(static_cast<std::size_t>(found - job.replica_specs.begin()));
    }
    return places;
  }
};
static_assert(RemoteJobAdapter<KubeflowJob>);

}  // namespace allot::kube
