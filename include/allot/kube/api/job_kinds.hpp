// The kinds of job that Kueue knows: docs/rules/job-types.md 1.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace allot::kube {

/// How an object comes by its Workload.
enum class JobStyle : std::uint8_t {
  kSuspended = 0,  ///< It is suspended until its Workload is admitted.
  kPod = 1,        ///< It is gated until its Workload, or that of its group, is admitted.
  kServing = 2,    ///< Its pods are gated, and their one Workload is made from its templates.
  kParent = 3,     ///< It has none, but what it creates may have: see `children_of`.
  kOwner = 4,      ///< It is only a link in a chain of owners.
};

/// Whether a kind may carry the annotation `elastic-job`.
enum class Elasticity : std::uint8_t {
  kNone = 0,
  kGatesPods = 1,     ///< Its pod templates get the gate `elastic-job`.
  kThroughChild = 2,  ///< The object that it creates gets the gates.
};

struct JobKind {
  std::string_view api_version{};
  std::string_view kind{};
  std::string_view framework{};   ///< Its name in `integrations.frameworks`. Empty if it cannot be named there.
  std::string_view controller{};  ///< The `managedBy` of its own controller. Empty if it has no such field.
  JobStyle style = JobStyle::kSuspended;
  Elasticity elasticity = Elasticity::kNone;
};

namespace detail {

inline constexpr std::string_view kRayOperator = "ray.io/kuberay-operator";
inline constexpr std::string_view kTrainingOperator = "kubeflow.org/training-operator";

[[nodiscard]] constexpr std::string_view group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? std::string_view() : api_version.substr(0, slash);
}

}  // namespace detail

inline constexpr auto kJobKinds = std::to_array<JobKind>({
    {"batch/v1", "Job", "batch/job", "kubernetes.io/job-controller", JobStyle::kSuspended, Elasticity::kGatesPods},
    {"jobset.x-k8s.io/v1alpha2", "JobSet", "jobset.x-k8s.io/jobset", "jobset.sigs.k8s.io/jobset-controller"},
    {"v1", "Pod", "pod", "", JobStyle::kPod},
    {"apps/v1", "Deployment", "deployment", "", JobStyle::kParent},
    {"apps/v1", "StatefulSet", "statefulset", "", JobStyle::kServing},
    {"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkerset.x-k8s.io/leaderworkerset", "",
     JobStyle::kParent},
    {"ray.io/v1", "RayJob", "ray.io/rayjob", detail::kRayOperator, JobStyle::kSuspended, Elasticity::kThroughChild},
    {"ray.io/v1", "RayCluster", "ray.io/raycluster", detail::kRayOperator, JobStyle::kSuspended,
     Elasticity::kGatesPods},
    {"ray.io/v1", "RayService", "ray.io/rayservice", detail::kRayOperator, JobStyle::kSuspended,
     Elasticity::kGatesPods},
    {"kubeflow.org/v2beta1", "MPIJob", "kubeflow.org/mpijob", "kubeflow.org/mpi-operator"},
    {"kubeflow.org/v1", "PyTorchJob", "kubeflow.org/pytorchjob", detail::kTrainingOperator},
    {"kubeflow.org/v1", "TFJob", "kubeflow.org/tfjob", detail::kTrainingOperator},
    {"kubeflow.org/v1", "XGBoostJob", "kubeflow.org/xgboostjob", detail::kTrainingOperator},
    {"kubeflow.org/v1", "PaddleJob", "kubeflow.org/paddlejob", detail::kTrainingOperator},
    {"kubeflow.org/v1", "JAXJob", "kubeflow.org/jaxjob", detail::kTrainingOperator},
    {"trainer.kubeflow.org/v1alpha1", "TrainJob", "trainer.kubeflow.org/trainjob",
     "trainer.kubeflow.org/trainjob-controller"},
    {"workload.codeflare.dev/v1beta2", "AppWrapper", "workload.codeflare.dev/appwrapper",
     "workload.codeflare.dev/appwrapper-controller"},
    {"sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkoperator.k8s.io/sparkapplication"},
    {"batch/v1", "CronJob", "", "", JobStyle::kParent},
    {"apps/v1", "ReplicaSet", "", "", JobStyle::kOwner},
});

/// The row of `kJobKinds` for that kind, in any version of its API group. Null if there is none.
[[nodiscard]] constexpr const JobKind* find_job_kind(std::string_view api_version, std::string_view kind) {
  const auto* found = std::ranges::find(kJobKinds, kind, &JobKind::kind);
  const bool known = found != kJobKinds.end() && detail::group_of(found->api_version) == detail::group_of(api_version);
  return known ? found : nullptr;
}

/// `group/Kind`, as in `Configuration::job_kinds`. A Pod's is `/Pod`.
[[nodiscard]] inline std::string group_and_kind(const JobKind& kind) {
  return std::string(detail::group_of(kind.api_version)).append("/").append(kind.kind);
}

/// The `Configuration::job_kinds` that queues every kind.
[[nodiscard]] inline std::vector<std::string> all_job_kinds() {
  std::vector<std::string> kinds;
  for (const JobKind& kind : kJobKinds) {
    if (!kind.framework.empty()) kinds.push_back(group_and_kind(kind));
  }
  return kinds;
}

namespace detail {

/// A name that is not in the list does not compile.
consteval JobKind job_kind(std::string_view kind) { return *std::ranges::find(kJobKinds, kind, &JobKind::kind); }

}  // namespace detail
}  // namespace allot::kube
